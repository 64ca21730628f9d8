//! DataFusion's rule that moves projections down, left out where it would break the plan, or compute what may fail on
//! rows that a filter, a limit or a `CASE` excludes.

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::config::ConfigOptions;
use datafusion::error::Result;
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_expr::expressions::CaseExpr;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_optimizer::projection_pushdown::ProjectionPushdown;
use datafusion::physical_optimizer::sanity_checker::SanityCheckPlan;
use datafusion::physical_plan::aggregates::AggregateExec;
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::joins::{NestedLoopJoinExec, SortMergeJoinExec};
use datafusion::physical_plan::limit::GlobalLimitExec;
use datafusion::physical_plan::projection::{ProjectionExec, remove_unnecessary_projections};
use datafusion::physical_plan::union::UnionExec;

use super::Plan;
use super::filter_guards::may_fail;

pub(super) fn push_down(plan: Plan, config: &ConfigOptions) -> Result<Plan> {
    // Such a join would lose columns, and its filter go on reading their old places.
    if plan.exists(|node| Ok(node.downcast_ref::<SortMergeJoinExec>().is_some_and(|join| join.filter().is_some())))? {
        return Ok(plan);
    }
    let pushed = if plan.exists(|node| Ok(lifts_guard(node)))? {
        let step =
            |node| if lifts_guard(&node) { Ok(Transformed::no(node)) } else { remove_unnecessary_projections(node) };
        Arc::clone(&plan).transform_down(step)?.data
    } else {
        ProjectionPushdown::new().optimize(Arc::clone(&plan), config)?
    };
    // A filter that takes in a projection forgets which computed values it makes constant, though sorts rely on that.
    Ok(SanityCheckPlan::new().optimize(pushed, config).unwrap_or(plan))
}

/// Whether the rule would take something that may fail out of a join's condition, or past an operator that drops rows.
fn lifts_guard(plan: &Plan) -> bool {
    if let Some(join) = plan.downcast_ref::<NestedLoopJoinExec>() {
        let is_guard = |part: &Arc<dyn PhysicalExpr>| Ok(part.is::<CaseExpr>() && may_fail(part));
        return join.filter().is_some_and(|filter| filter.expression().exists(is_guard).unwrap_or(true));
    }
    plan.downcast_ref::<ProjectionExec>().is_some_and(|projection| {
        projection.expr().iter().any(|column| may_fail(&column.expr)) && drops_rows(projection.input())
    })
}

/// Whether an operator drops rows, of those that a computed column can move below.
#[recursive::recursive]
fn drops_rows(plan: &Plan) -> bool {
    let inputs = plan.children();
    let is_passable = plan.is::<UnionExec>() || (inputs.len() == 1 && !plan.is::<AggregateExec>());
    let drops = plan.is::<FilterExec>() || plan.is::<GlobalLimitExec>() || plan.fetch().is_some();
    drops || (is_passable && inputs.into_iter().any(drops_rows))
}
