//! Keeps a `CASE` from evaluating a branch that may fail on the rows that an earlier branch took.
//!
//! DataFusion turns a `CASE` of truth values, or one of constants that is compared with a constant, into `AND` and `OR`,
//! which evaluate every part on every row. It leaves `CASE TRUE WHEN ..` alone, and that means the same.

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::error::Result;
use datafusion::logical_expr::expr_rewriter::NamePreserver;
use datafusion::logical_expr::{Case, Expr, LogicalPlan, lit};

use crate::kernel::may_fail;

/// It runs before each simplification, since other rules put what may fail in the place of a column.
pub(super) fn with_lazy_cases(plan: LogicalPlan) -> Result<Transformed<LogicalPlan>> {
    let names = NamePreserver::new(&plan);
    plan.map_expressions(|expr| {
        if !may_fail(&expr) || matches!(expr, Expr::GroupingSet(_)) {
            return Ok(Transformed::no(expr));
        }
        let name = names.save(&expr);
        Ok(expr.transform_up(|part| Ok(lazy(part)))?.update_data(|expr| name.restore(expr)))
    })
}

fn lazy(expr: Expr) -> Transformed<Expr> {
    match expr {
        Expr::Case(case @ Case { expr: None, .. }) if guards(&case) => {
            Transformed::yes(Expr::Case(Case { expr: Some(Box::new(lit(true))), ..case }))
        }
        other => Transformed::no(other),
    }
}

fn guards(case: &Case) -> bool {
    let parts = case.when_then_expr.iter().flat_map(|(condition, value)| [condition, value]).chain(&case.else_expr);
    parts.skip(1).any(|part| may_fail(part))
}

#[cfg(test)]
mod tests {
    use crate::plan::repair::stock;

    #[tokio::test]
    async fn datafusion_evaluates_a_later_branch_on_all_rows() {
        let query = "SELECT CASE WHEN n = 0 THEN 'none' WHEN 9 / n > 1 THEN 'few' ELSE 'many' END = 'few'
            FROM (VALUES (0), (1), (2)) t(n)";
        assert!(stock::rows(&[], query).await.unwrap_err().to_string().contains("Divide by zero"));
    }
}
