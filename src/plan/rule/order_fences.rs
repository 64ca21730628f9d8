//! Hides the order of rows from DataFusion, where it would leave out a sort or cut it short and so change the result.

use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::logical_expr::expr::{NullTreatment, WindowFunction};
use datafusion::logical_expr::{LogicalPlan, WindowFrameBound};
use datafusion::optimizer::OptimizerConfig;

use crate::error::Result;
use crate::plan::{Node, build};

super::rule!(OrderFences, "flink_order_fences", replace);

fn replace(plan: &LogicalPlan, _: &dyn OptimizerConfig) -> Result<Option<LogicalPlan>> {
    if let LogicalPlan::Limit(limit) = plan
        && let LogicalPlan::Aggregate(distinct) = limit.input.as_ref()
        && distinct.aggr_expr.is_empty()
        && reaches(&limit.input, |node| Ok(uses_order(node) || matches!(node, LogicalPlan::Join(_))))?
    {
        // DataFusion tells a `DISTINCT` to stop at the limit, and then fails if its rows turn out to be sorted.
        return Ok(Some(plan.clone().map_children(|distinct| Ok(Transformed::yes(with_fences(distinct)?)))?.data));
    }
    if !uses_order(plan) {
        return Ok(None);
    }
    // On rows in the opposite order, a window would run backwards and list its values so.
    let lists_values = has_call(plan, |call| call.fun.name() == "array_agg");
    let needs_fence = reaches(plan, |node| {
        Ok(misleads(node)
            || (lists_values && (sorts(node) || node.inputs().is_empty()))
            // A sort would move into the parts of a union, where each drops its constant keys and they no longer merge.
            || (sorts(plan) && matches!(node, LogicalPlan::Union(_))))
    })?;
    needs_fence.then(|| with_fences(plan.clone())).transpose()
}

fn with_fences(plan: LogicalPlan) -> Result<LogicalPlan> {
    Ok(plan.map_children(|input| Ok(Transformed::yes(build::fence(input, vec![])?)))?.data)
}

/// Whether a node passes `test`, of those whose order can reach `plan`.
fn reaches(plan: &LogicalPlan, test: impl Fn(&LogicalPlan) -> Result<bool>) -> Result<bool> {
    let mut found = false;
    plan.apply_children(|input| {
        input.apply(|node| {
            found = test(node)?;
            Ok(match node {
                _ if found => TreeNodeRecursion::Stop,
                // Our operators pass on no order but that of arrival, and a user of order has its own fence.
                _ if Node::of(node).is_some() || uses_order(node) => TreeNodeRecursion::Jump,
                _ => TreeNodeRecursion::Continue,
            })
        })
    })?;
    Ok(found)
}

/// Whether DataFusion believes something false of the order of a node's rows.
fn misleads(plan: &LogicalPlan) -> bool {
    match plan {
        // That a constant stays one where the join fills in NULL.
        LogicalPlan::Join(join) => join.join_type.is_outer(),
        // That a running extreme is sorted whichever end NULL belongs at, that stacked frames reach no further
        // past a `LIMIT` than the longest, and that `LEAD` reaches no further than its offset though it skips NULL.
        _ => has_call(plan, |call| {
            matches!(call.fun.name(), "min" | "max")
                || matches!(&call.params.window_frame.end_bound, WindowFrameBound::Following(end) if !end.is_null())
                || call.params.null_treatment == Some(NullTreatment::IgnoreNulls)
        }),
    }
}

fn sorts(plan: &LogicalPlan) -> bool {
    matches!(plan, LogicalPlan::Sort(_) | LogicalPlan::Window(_))
}

fn uses_order(plan: &LogicalPlan) -> bool {
    sorts(plan) || matches!(plan, LogicalPlan::Aggregate(_))
}

fn has_call(plan: &LogicalPlan, test: impl Fn(&WindowFunction) -> bool) -> bool {
    matches!(plan, LogicalPlan::Window(window) if window.window_expr.iter().filter_map(build::over_call).any(&test))
}
