//! DataFusion's rule that moves projections down, left out where it would break the plan.

use std::sync::Arc;

use datafusion::common::tree_node::TreeNode;
use datafusion::config::ConfigOptions;
use datafusion::error::Result;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_optimizer::projection_pushdown::ProjectionPushdown;
use datafusion::physical_optimizer::sanity_checker::SanityCheckPlan;
use datafusion::physical_plan::joins::SortMergeJoinExec;

use super::Plan;

pub(super) fn push_down(plan: Plan, config: &ConfigOptions) -> Result<Plan> {
    // Such a join would lose columns, and its filter go on reading their old places.
    if plan.exists(|node| Ok(node.downcast_ref::<SortMergeJoinExec>().is_some_and(|join| join.filter().is_some())))? {
        return Ok(plan);
    }
    // A filter that takes in a projection forgets which computed values it makes constant, though sorts rely on that.
    let pushed = ProjectionPushdown::new().optimize(Arc::clone(&plan), config)?;
    Ok(SanityCheckPlan::new().optimize(pushed, config).unwrap_or(plan))
}
