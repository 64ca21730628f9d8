//! Runs a window of common functions on our operator, which needs no sort by key and no value per row.

use datafusion::arrow::datatypes::{DataType, Field};
use datafusion::common::{DFSchema, ScalarValue};
use datafusion::logical_expr::expr::{NullTreatment, WindowFunction};
use datafusion::logical_expr::{
    Expr, ExprSchemable, LogicalPlan, Window, WindowFrameBound, WindowFrameUnits, lit, when,
};
use datafusion::optimizer::OptimizerConfig;

use crate::error::Result;
use crate::plan::operator::{Fold, Frame, Operator, OverCall};
use crate::plan::{Arguments, Node, build};

super::rule!(Over, "flink_over", replace);

fn replace(plan: &LogicalPlan, _: &dyn OptimizerConfig) -> Result<Option<LogicalPlan>> {
    let LogicalPlan::Window(window) = plan else { return Ok(None) };
    let Some((calls, arguments, added)) = translated(window)? else { return Ok(None) };
    Node::plan(Operator::Over(calls), vec![(window.input.as_ref().clone(), arguments)], added).map(Some)
}

/// The plan under the projection with which DataFusion prunes columns between two nodes, if there is one.
pub(super) fn below_pruning(plan: &LogicalPlan) -> &LogicalPlan {
    match plan {
        LogicalPlan::Projection(pruning) if pruning.expr.iter().all(|expr| expr.try_as_col().is_some()) => {
            &pruning.input
        }
        _ => plan,
    }
}

/// The operator's calls, its arguments and the columns that it adds.
type Translation = (Vec<OverCall>, Arguments, Vec<Field>);

pub(super) fn translated(window: &Window) -> Result<Option<Translation>> {
    let Some(functions) = window.window_expr.iter().map(build::over_call).collect::<Option<Vec<_>>>() else {
        return Ok(None);
    };
    // The operator holds one key in memory at a time, so a window with no keys stays with DataFusion, which streams it.
    let Some(first) = functions.first().map(|first| &first.params).filter(|first| !first.partition_by.is_empty())
    else {
        return Ok(None);
    };
    let (mut calls, mut values) = (Vec::new(), Vec::new());
    for function in &functions {
        let params = &function.params;
        let same_window = (&params.partition_by, &params.order_by) == (&first.partition_by, &first.order_by);
        let Some(call) = translate(function, window.input.schema()).filter(|_| same_window) else { return Ok(None) };
        let value = params.args.first().cloned().unwrap_or(lit(true));
        values.push(params.filter.as_deref().map_or(Ok(value.clone()), |filter| when(filter.clone(), value).end())?);
        calls.push(call);
    }
    let added =
        window.schema.fields()[window.input.schema().fields().len()..].iter().map(|field| field.as_ref().clone());
    let arguments = Arguments { keys: first.partition_by.clone(), order: first.order_by.clone(), values };
    Ok(Some((calls, arguments, added.collect())))
}

fn translate(function: &WindowFunction, input: &DFSchema) -> Option<OverCall> {
    let params = &function.params;
    let skips_nulls = params.null_treatment == Some(NullTreatment::IgnoreNulls);
    let fold = match (function.fun.name(), params.args.as_slice()) {
        _ if params.distinct => return None,
        ("row_number", []) => return Some(OverCall::RowNumber),
        ("rank", []) => return Some(OverCall::Rank),
        ("dense_rank", []) => return Some(OverCall::DenseRank),
        (name @ ("lag" | "lead"), [_, Expr::Literal(ScalarValue::Int64(Some(distance)), _)]) if !skips_nulls => {
            return Some(OverCall::Neighbour(if name == "lag" { distance.checked_neg()? } else { *distance }));
        }
        ("count", [_]) => Fold::Count,
        ("sum" | "frame_sum", [value])
            if matches!(value.get_type(input), Ok(DataType::Int64 | DataType::Float64 | DataType::Decimal128(..))) =>
        {
            Fold::Sum
        }
        ("min", [_]) => Fold::Min,
        ("max", [_]) => Fold::Max,
        ("first_value", [_]) if skips_nulls => Fold::First,
        ("last_value", [_]) if skips_nulls => Fold::Last,
        _ => return None,
    };
    let counts_rows = match params.window_frame.units {
        WindowFrameUnits::Rows => true,
        WindowFrameUnits::Range => false,
        WindowFrameUnits::Groups => return None,
    };
    let has_whole_key =
        || params.order_by.first().is_some_and(|key| key.expr.get_type(input).is_ok_and(|key| key == DataType::Int64));
    let distance = |bound: &WindowFrameBound| {
        let (distance, sign) = match bound {
            WindowFrameBound::CurrentRow => return Some(Some(0)),
            WindowFrameBound::Preceding(distance) => (distance, -1),
            WindowFrameBound::Following(distance) => (distance, 1),
        };
        match *distance {
            _ if distance.is_null() => Some(None),
            ScalarValue::UInt64(Some(rows)) if counts_rows => Some(Some(sign * i64::try_from(rows).ok()?)),
            ScalarValue::Int64(Some(span @ 0..)) if !counts_rows && has_whole_key() => Some(Some(sign * span)),
            _ => None,
        }
    };
    let (start, end) = (distance(&params.window_frame.start_bound)?, distance(&params.window_frame.end_bound)?);
    Some(OverCall::Aggregate(fold, Frame { counts_rows, start, end, tie_breakers: 0 }))
}
