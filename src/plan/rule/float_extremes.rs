//! Finds the `MIN` and `MAX` of each group's floats among integers that have the same order.
//!
//! DataFusion starts each group at the largest finite number, so the least of infinities is finite. And it lets a NaN
//! replace any value and be replaced by any, so the result depends on the order of the rows.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray};
use datafusion::arrow::datatypes::{DataType, Float64Type, Int64Type};
use datafusion::logical_expr::{Expr, ExprSchemable, LogicalPlan, cast};
use datafusion::optimizer::OptimizerConfig;

use crate::error::Result;
use crate::kernel::{Call, applied_exactly, kernel};
use crate::plan::build;
use crate::types::TypeKind::{BigInt, Double};

super::rule!(FloatExtremes, "flink_float_extremes", replace);

/// For the groups that the optimizer makes.
fn replace(plan: &LogicalPlan, _: &dyn OptimizerConfig) -> Result<Option<LogicalPlan>> {
    with_integer_extremes(plan)
}

pub(in crate::plan) fn with_integer_extremes(plan: &LogicalPlan) -> Result<Option<LogicalPlan>> {
    let LogicalPlan::Aggregate(aggregate) = plan else { return Ok(None) };
    let (mut calls, mut results) = (aggregate.aggr_expr.clone(), build::columns_of(plan));
    let first_call = results.len() - calls.len();
    for (call, result) in calls.iter_mut().zip(&mut results[first_call..]).filter(|_| first_call > 0) {
        let float = result.get_type(plan.schema())?;
        if matches!(float, DataType::Float32 | DataType::Float64)
            && let Expr::AggregateFunction(mut extreme) = call.clone().unalias()
            && let ("min" | "max", [value]) = (extreme.func.name(), extreme.params.args.as_mut_slice())
        {
            let double = (cast(std::mem::take(value), DataType::Float64), Double);
            *value = applied_exactly(kernel!("FLOAT_RANK", ranks), vec![double], BigInt.nullable());
            let (table, name) = result.qualified_name();
            let rank = format!("{name}$rank");
            *call = Expr::AggregateFunction(extreme).alias(&rank);
            let double = applied_exactly(
                kernel!("RANKED_FLOAT", floats),
                vec![(build::column(&rank), BigInt)],
                Double.nullable(),
            );
            *result = cast(double, float).alias_qualified(table, name);
        }
    }
    if calls == aggregate.aggr_expr {
        return Ok(None);
    }
    let ranked = build::aggregate(aggregate.input.as_ref().clone(), aggregate.group_expr.clone(), calls)?;
    build::project(ranked, results).map(Some)
}

/// Reverses the order of negative numbers. Applied twice, it changes nothing.
fn flipped(bits: i64) -> i64 {
    bits ^ ((bits >> 63) & i64::MAX)
}

/// NaN of either sign is the greatest.
fn ranks(call: &Call) -> Result<ArrayRef> {
    let rank = |value: f64| flipped(if value.is_nan() { f64::NAN.abs() } else { value }.to_bits().cast_signed());
    Ok(Arc::new(call.column(0)?.as_primitive::<Float64Type>().unary::<_, Int64Type>(rank)))
}

fn floats(call: &Call) -> Result<ArrayRef> {
    let float = |rank| f64::from_bits(flipped(rank).cast_unsigned());
    Ok(Arc::new(call.column(0)?.as_primitive::<Int64Type>().unary::<_, Float64Type>(float)))
}

#[cfg(test)]
mod tests {
    use crate::plan::repair::stock;

    #[tokio::test]
    async fn datafusion_finds_a_finite_least_among_infinities() {
        let query = "SELECT MIN(d) < d FROM (VALUES (CAST('inf' AS DOUBLE))) t(d) GROUP BY d";
        assert_eq!(stock::rows(&[], query).await.unwrap(), ["true"]);
    }
}
