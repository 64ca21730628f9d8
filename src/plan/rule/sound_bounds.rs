//! Rewrites the conditions that DataFusion would misread as it moves filters down.
//!
//! At each step it merges the bounds on a column. It takes each for `column < value` with a value that is not NULL, but
//! an earlier step may have put a constant in the place of any column.

use datafusion::common::ScalarValue;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::error::Result;
use datafusion::logical_expr::{BinaryExpr, Expr, LogicalPlan, Operator, binary_expr, lit};

/// One step takes in all the filters that lie directly on each other.
#[recursive::recursive]
pub(super) fn with_plain_bounds(plan: LogicalPlan) -> Result<Transformed<LogicalPlan>> {
    let LogicalPlan::Filter(filter) = &plan else { return Ok(Transformed::no(plan)) };
    let is_stacked = matches!(filter.input.as_ref(), LogicalPlan::Filter(_));
    let plan = plan.map_expressions(|condition| condition.transform_up(|part| Ok(plain_bound(part))))?;
    if is_stacked { plan.transform_data(|plan| plan.map_children(with_plain_bounds)) } else { Ok(plan) }
}

fn plain_bound(test: Expr) -> Transformed<Expr> {
    use Operator::{Eq, Gt, GtEq, Lt, LtEq};
    let Expr::BinaryExpr(BinaryExpr { left, op: op @ (Eq | Gt | GtEq | Lt | LtEq), right }) = &test else {
        return Transformed::no(test);
    };
    match (left.as_ref(), right.as_ref(), op.swap()) {
        (Expr::Column(_), Expr::Literal(value, _), _) | (Expr::Literal(value, _), Expr::Column(_), _)
            if value.is_null() =>
        {
            Transformed::yes(lit(ScalarValue::Boolean(None)))
        }
        (Expr::Literal(..), Expr::Column(_), Some(op)) => {
            Transformed::yes(binary_expr(*right.clone(), op, *left.clone()))
        }
        _ => Transformed::no(test),
    }
}
