//! Kernels for expressions that DataFusion should optimize as its own, but computes slowly.

use datafusion::arrow::array::ArrayRef;
use datafusion::arrow::datatypes::{DataType, Field};
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{DFSchema, Result, ScalarValue};
use datafusion::logical_expr::expr_rewriter::NamePreserver;
use datafusion::logical_expr::{BinaryExpr, Case, Cast, Expr, ExprSchemable, LogicalPlan, Operator, lit};

use crate::kernel::{Call, applied_exactly, kernel, kernel_name};
use crate::types::{FlinkType, TypeKind};

/// The kernels that cannot fail and take a nanosecond or two a row.
const CHEAP_KERNELS: &[&str] = &[
    "CASE",
    "DECIMAL_DIFFERENCE",
    "DECIMAL_PRODUCT",
    "DECIMAL_SUM",
    "FLOAT_AT_MOST",
    "FLOAT_DIFFERENCE",
    "FLOAT_LESS",
    "FLOAT_PRODUCT",
    "FLOAT_QUOTIENT",
    "FLOAT_SUM",
    "IS_TRUE",
    "NAN_HIGH",
    "NAN_LOW",
    "NEGATIVE",
];

/// With more, it can pay to stop once every row has its value.
const MAX_EAGER_BRANCHES: usize = 64;

/// The plan must not be optimized again, since that can put what may fail in the place of a column.
pub(crate) fn with_late_kernels(plan: LogicalPlan) -> Result<LogicalPlan> {
    let rewrite = |node: LogicalPlan| {
        let schema = match &node {
            LogicalPlan::Projection(projection) => projection.input.schema().clone(),
            LogicalPlan::Filter(filter) => filter.input.schema().clone(),
            LogicalPlan::Aggregate(aggregate) => aggregate.input.schema().clone(),
            _ => return Ok(Transformed::no(node)),
        };
        let names = NamePreserver::new(&node);
        node.map_expressions(|expr| {
            if matches!(expr, Expr::GroupingSet(_)) || !expr.exists(|part| Ok(has_kernel(part)))? {
                return Ok(Transformed::no(expr));
            }
            let name = names.save(&expr);
            let replace = |part| Ok(as_kernel(&part, &schema).map_or_else(|| Transformed::no(part), Transformed::yes));
            Ok(expr.transform_up(replace)?.update_data(|expr| name.restore(expr)))
        })
    };
    Ok(plan.transform_up(rewrite)?.data)
}

fn has_kernel(expr: &Expr) -> bool {
    matches!(expr, Expr::Case(_) | Expr::IsTrue(_) | Expr::IsFalse(_) | Expr::IsNotTrue(_) | Expr::IsNotFalse(_))
}

fn as_kernel(expr: &Expr, schema: &DFSchema) -> Option<Expr> {
    // `CASE TRUE WHEN ..` only hides the usual form from the optimizer, and is slower.
    if let Expr::Case(case @ Case { expr: Some(subject), .. }) = expr
        && **subject == lit(true)
    {
        return Some(Expr::Case(Case { expr: None, ..case.clone() }));
    }
    let (Expr::IsTrue(operand) | Expr::IsFalse(operand) | Expr::IsNotTrue(operand) | Expr::IsNotFalse(operand)) = expr
    else {
        return eager_case(expr, schema);
    };
    operand.get_type(schema).ok().filter(|of| *of == DataType::Boolean)?;
    let negated_if = |negated: bool, test: Expr| if negated { Expr::Not(Box::new(test)) } else { test };
    let tested = negated_if(matches!(expr, Expr::IsFalse(_) | Expr::IsNotFalse(_)), operand.as_ref().clone());
    let kernel = kernel!("IS_TRUE", |call| call.seeing_nulls().finish_booleans(call.where_true(0)?));
    let test = applied_exactly(kernel, vec![(tested, TypeKind::Boolean)], TypeKind::Boolean.not_null());
    Some(negated_if(matches!(expr, Expr::IsNotTrue(_) | Expr::IsNotFalse(_)), test))
}

/// A `CASE` of cheap parts computes them on all rows, and blends them. DataFusion splits the batch at each branch.
fn eager_case(case: &Expr, schema: &DFSchema) -> Option<Expr> {
    let Expr::Case(Case { expr: None, when_then_expr: branches, else_expr }) = case else { return None };
    let parts = branches.iter().flat_map(|(condition, value)| [condition, value]).chain(else_expr);
    // The first condition is computed on all rows in any case.
    if branches.len() > MAX_EAGER_BRANCHES || !parts.clone().skip(1).all(|part| is_cheap(part, schema)) {
        return None;
    }
    let storage = case.get_type(schema).ok().filter(|of| of.is_primitive() || *of == DataType::Utf8View)?;
    let result = FlinkType::from_arrow(&Field::new("", storage.clone(), case.nullable(schema).ok()?))?;
    let otherwise = else_expr.is_none().then_some(lit(ScalarValue::try_from(&storage).ok()?));
    let kinds = branches.iter().flat_map(|_| [TypeKind::Boolean, result.kind.clone()]).chain([result.kind.clone()]);
    let args: Vec<_> = parts.map(|part| part.as_ref().clone()).chain(otherwise).zip(kinds).collect();
    let are_stored = args.iter().all(|(arg, kind)| arg.get_type(schema).is_ok_and(|of| of == kind.storage()));
    are_stored.then(|| applied_exactly(kernel!("CASE", first_true), args, result))
}

fn is_cheap(expr: &Expr, schema: &DFSchema) -> bool {
    let integer_width = |of: &DataType| of.primitive_width().filter(|_| of.is_signed_integer());
    let width_of = |operand: &Expr| integer_width(&operand.get_type(schema).ok()?);
    let is_dear = |part: &Expr| {
        Ok(!match part {
            Expr::Column(_) | Expr::Literal(..) | Expr::Alias(_) | Expr::Not(_) | Expr::InList(_) => true,
            Expr::IsNull(_) | Expr::IsNotNull(_) => true,
            Expr::BinaryExpr(BinaryExpr { op: Operator::Plus | Operator::Minus | Operator::Multiply, left, right }) => {
                width_of(left).and(width_of(right)).is_some()
            }
            Expr::BinaryExpr(BinaryExpr { op, .. }) => {
                use Operator::*;
                matches!(op, And | Or | Eq | NotEq | Lt | LtEq | Gt | GtEq | IsDistinctFrom | IsNotDistinctFrom)
            }
            Expr::Cast(Cast { expr, field }) => {
                width_of(expr).is_some_and(|narrow| Some(narrow) <= integer_width(field.data_type()))
            }
            _ => kernel_name(part).is_some_and(|name| CHEAP_KERNELS.contains(&name)),
        })
    };
    !expr.exists(is_dear).unwrap_or(true)
}

/// Takes conditions and values in turn, and then the value for the rows in which none is true.
fn first_true(call: &Call) -> crate::Result<ArrayRef> {
    let last = call.args.len() - 1;
    let chosen = (0..last).step_by(2).rev().try_fold(call.args[last].clone(), |later, condition| {
        call.blend(&call.where_true(condition)?, &call.args[condition + 1], &later)
    })?;
    call.seeing_nulls().finish_argument(&chosen)
}
