//! Turns `IS NOT DISTINCT FROM` in a join's condition into `=`.
//!
//! DataFusion has one switch a join for whether NULL keys match. It then moves keys into that join, and between it and
//! its neighbours, with no regard for the switch.

use datafusion::common::{DFSchema, ScalarValue};
use datafusion::functions::core::expr_fn::r#struct;
use datafusion::logical_expr::utils::split_conjunction;
use datafusion::logical_expr::{BinaryExpr, Expr, ExprSchemable, Join, LogicalPlan, Operator, lit, when};
use datafusion::optimizer::OptimizerConfig;

use crate::error::Result;
use crate::plan::build;

super::rule!(PlainKeys, "flink_plain_keys", replace);

/// For the conditions that the optimizer moves into a join.
fn replace(plan: &LogicalPlan, _: &dyn OptimizerConfig) -> Result<Option<LogicalPlan>> {
    Ok(with_plain_keys(plan)?.or_else(|| without_idle_keys(plan)))
}

/// Simplifying leaves `FALSE = FALSE` of a key that is never NULL. DataFusion gives both sides one name, and may then fail.
fn without_idle_keys(plan: &LogicalPlan) -> Option<LogicalPlan> {
    let LogicalPlan::Join(join @ Join { null_aware: false, .. }) = plan else { return None };
    let is_idle = |(left, right): &(Expr, Expr)| left == right && left.as_literal().is_some_and(|key| !key.is_null());
    let on: Vec<_> = join.on.iter().filter(|key| !is_idle(key)).cloned().collect();
    (on.len() < join.on.len()).then(|| LogicalPlan::Join(Join { on, ..join.clone() }))
}

pub(in crate::plan) fn with_plain_keys(plan: &LogicalPlan) -> Result<Option<LogicalPlan>> {
    let LogicalPlan::Join(join @ Join { filter: Some(filter), .. }) = plan else { return Ok(None) };
    let tests = split_conjunction(filter);
    if !tests.iter().any(|test| null_safe_sides(test).is_some()) {
        return Ok(None);
    }
    let (schema, mut plain) = (join.left.schema().join(join.right.schema())?, Vec::new());
    let test_count = tests.len();
    for test in tests {
        match null_safe_sides(test).and_then(|(left, right)| known_keys(left, &schema).zip(known_keys(right, &schema)))
        {
            Some((left, right)) => plain.extend(left.into_iter().zip(right).map(|(left, right)| left.eq(right))),
            None => plain.push(test.clone()),
        }
    }
    if plain.len() == test_count {
        return Ok(None);
    }
    Ok(Some(LogicalPlan::Join(Join { filter: build::all(plain), ..join.clone() })))
}

fn null_safe_sides(test: &Expr) -> Option<(&Expr, &Expr)> {
    let (test, wanted) = match test {
        Expr::Not(test) => (test.as_ref(), Operator::IsDistinctFrom),
        _ => (test, Operator::IsNotDistinctFrom),
    };
    let Expr::BinaryExpr(BinaryExpr { left, op, right }) = test else { return None };
    (*op == wanted && left.any_column_refs() && right.any_column_refs() && !test.is_volatile()).then_some((left, right))
}

/// Values that are never NULL, and that tell apart what `value` does.
fn known_keys(value: &Expr, schema: &DFSchema) -> Option<[Expr; 2]> {
    let data_type = value.get_type(schema).ok()?;
    if data_type.is_nested() {
        // Inside a struct, DataFusion takes NULL for equal to NULL.
        return Some([r#struct(vec![value.clone()]), value.clone().is_null()]);
    }
    let filler = ScalarValue::new_default(&data_type).ok().filter(|filler| !filler.is_null())?;
    let filled = when(value.clone().is_not_null(), value.clone()).otherwise(lit(filler)).ok()?;
    Some([filled, value.clone().is_null()])
}
