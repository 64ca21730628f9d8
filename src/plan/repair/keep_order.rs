//! Keeps sorted rows in order through the projections at the top of a plan, such as the casts of an `INSERT`.
//!
//! DataFusion guards the order only right above the sort. To compute on more cores it then deals the batches out in turn.

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNodeRecursion};
use datafusion::error::Result;
use datafusion::physical_plan::projection::ProjectionExec;
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::{ExecutionPlanProperties, Partitioning};

use super::Plan;
use crate::connector::WriteExec;

/// Takes the nodes from the root down.
pub(super) fn without_dealing(node: Plan) -> Result<Transformed<Plan>> {
    Ok(match node.downcast_ref::<RepartitionExec>() {
        Some(dealer)
            if matches!(dealer.partitioning(), Partitioning::RoundRobinBatch(_)) && is_sorted(dealer.input()) =>
        {
            Transformed::new(Arc::clone(dealer.input()), true, TreeNodeRecursion::Jump)
        }
        _ if node.is::<ProjectionExec>() || node.is::<WriteExec>() => Transformed::no(node),
        _ => Transformed::new(node, false, TreeNodeRecursion::Jump),
    })
}

/// Whether the rows come in one sorted stream, if only by keys that a projection has dropped.
fn is_sorted(plan: &Plan) -> bool {
    let mut down = std::iter::successors(Some(plan), |plan| Some(plan.downcast_ref::<ProjectionExec>()?.input()));
    plan.output_partitioning().partition_count() == 1 && down.any(|plan| plan.output_ordering().is_some())
}
