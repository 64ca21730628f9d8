//! Gives the rows whose sort key is NULL all their peers, in a `RANGE` frame that ends some distance before the row.
//!
//! DataFusion takes such a frame to hold earlier rows only, and so answers before the next batch brings more peers. For
//! those rows a frame that ends at the current row is the same, and there it waits.

use datafusion::logical_expr::expr::WindowFunction;
use datafusion::logical_expr::{
    Expr, ExprSchemable, LogicalPlan, WindowFrame, WindowFrameBound, WindowFrameUnits, when,
};

use crate::error::Result;
use crate::plan::build;

/// It must be applied once only.
pub(in crate::plan) fn with_null_peers(plan: &LogicalPlan) -> Result<Option<LogicalPlan>> {
    let LogicalPlan::Window(window) = plan else { return Ok(None) };
    let (mut calls, mut results) = (Vec::new(), build::columns_of(&window.input));
    for call in &window.window_expr {
        let name = call.schema_name().to_string();
        let splits_peers = |call: &&WindowFunction| {
            let frame = &call.params.window_frame;
            frame.units == WindowFrameUnits::Range
                && matches!(frame.end_bound, WindowFrameBound::Preceding(_))
                && call.params.order_by.iter().any(|key| key.expr.nullable(window.input.schema()).unwrap_or(true))
        };
        let Some(function) = build::over_call(call).filter(splits_peers) else {
            calls.push(call.clone());
            results.push(build::column(&name));
            continue;
        };
        let mut of_peers = function.clone();
        let start = function.params.window_frame.start_bound.clone();
        of_peers.params.window_frame =
            WindowFrame::new_bounds(WindowFrameUnits::Range, start, WindowFrameBound::CurrentRow);
        let [of_nulls, of_others] = [(of_peers, "nulls"), (function.clone(), "others")].map(|(call, rows)| {
            let name = format!("{name}${rows}");
            calls.push(Expr::from(call).alias(&name));
            build::column(&name)
        });
        let is_null = function.params.order_by[0].expr.clone().is_null();
        results.push(when(is_null, of_nulls).otherwise(of_others)?.alias(name));
    }
    if calls.len() == window.window_expr.len() {
        return Ok(None);
    }
    build::project(build::window(window.input.as_ref().clone(), calls)?, results).map(Some)
}

#[cfg(test)]
mod tests {
    use crate::plan::repair::stock;

    #[tokio::test]
    async fn datafusion_splits_null_peers_between_batches() {
        let query =
            "SELECT MIN(c) FROM (SELECT COUNT(*) OVER (ORDER BY k RANGE BETWEEN 3 PRECEDING AND 1 PRECEDING) AS c
            FROM (SELECT NULLIF(value, value) AS k FROM range(6)))";
        assert_eq!(stock::rows(&[("execution.batch_size", "2")], query).await.unwrap(), ["2"]);
    }
}
