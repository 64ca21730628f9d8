//! Lets a window be ordered by a time of day, an interval, bytes or a row.
//!
//! DataFusion refuses a `RANGE` frame whose first key has such a type, even with no distance to measure. Any type can be
//! the second key, so a constant goes first.

use datafusion::arrow::datatypes::DataType;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::logical_expr::{Expr, ExprSchemable, LogicalPlan, WindowFrameUnits, lit};

use crate::error::Result;
use crate::plan::build;

pub(in crate::plan) fn with_range_keys(plan: &LogicalPlan) -> Result<Option<LogicalPlan>> {
    use DataType::{Binary, Duration, Interval, Map, Struct, Time32};
    let LogicalPlan::Window(window) = plan else { return Ok(None) };
    let is_refused = window.window_expr.iter().filter_map(build::over_call).any(|call| {
        let first = call.params.order_by.first().map(|key| key.expr.get_type(window.input.schema()));
        call.params.window_frame.units == WindowFrameUnits::Range
            && matches!(first, Some(Ok(Binary | Duration(_) | Interval(_) | Map(..) | Struct(_) | Time32(_))))
    });
    if !is_refused {
        return Ok(None);
    }
    let with_constant = |part| match part {
        Expr::WindowFunction(mut call) => {
            call.params.order_by.insert(0, lit(0_i64).sort(true, true));
            Ok(Transformed::yes(Expr::WindowFunction(call)))
        }
        other => Ok(Transformed::no(other)),
    };
    Ok(Some(plan.clone().map_expressions(|call| call.transform_up(with_constant))?.data))
}

#[cfg(test)]
mod tests {
    use crate::plan::repair::stock;

    #[tokio::test]
    async fn datafusion_refuses_a_window_ordered_by_a_time() {
        let query = "SELECT COUNT(*) OVER (ORDER BY t) FROM (VALUES (TIME '10:00:00')) v(t)";
        assert!(stock::rows(&[], query).await.unwrap_err().to_string().contains("range queries"));
    }
}
