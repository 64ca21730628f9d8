//! Plans the nodes that Flink SQL adds to DataFusion's.

use std::sync::Arc;

use async_trait::async_trait;
use datafusion::catalog::Session;
use datafusion::common::Result;
use datafusion::execution::context::{QueryPlanner, SessionState};
use datafusion::execution::memory_pool::MemoryLimit;
use datafusion::logical_expr::physical_planning_context::PhysicalPlanningContext;
use datafusion::logical_expr::{LogicalPlan, UserDefinedLogicalNode};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_planner::{DefaultPhysicalPlanner, ExtensionPlanner, PhysicalPlanner};

use crate::connector::{plan_on_one_version, plan_write};
use crate::describe::plan_describe;
use crate::functions::with_late_kernels;
use crate::plan;

/// The planners of Flink's logical nodes, for a host that has a query planner of its own.
///
/// See [`EnvironmentBuilder::keep_query_planner`](crate::EnvironmentBuilder::keep_query_planner).
pub fn extension_planners() -> Vec<Arc<dyn ExtensionPlanner + Send + Sync>> {
    vec![Arc::new(NodePlanner)]
}

struct NodePlanner;

#[async_trait]
impl ExtensionPlanner for NodePlanner {
    async fn plan_extension(
        &self,
        planner: &dyn PhysicalPlanner,
        node: &dyn UserDefinedLogicalNode,
        _logical_inputs: &[&LogicalPlan],
        inputs: &[Arc<dyn ExecutionPlan>],
        session: &dyn Session,
        planning: &PhysicalPlanningContext,
    ) -> Result<Option<Arc<dyn ExecutionPlan>>> {
        let operator = plan::plan_operator(planner, node, inputs, session, planning)?;
        Ok(operator.or(plan_describe(node)?).or(plan_write(node, inputs)?))
    }
}

#[derive(Debug)]
pub(super) struct FlinkQueryPlanner;

#[async_trait]
impl QueryPlanner for FlinkQueryPlanner {
    async fn create_physical_plan(&self, plan: &LogicalPlan, session: &dyn Session) -> Result<Arc<dyn ExecutionPlan>> {
        plan_on_one_version(plan, session.runtime_env(), Self::plan(plan, session)).await
    }
}

impl FlinkQueryPlanner {
    async fn plan(plan: &LogicalPlan, session: &dyn Session) -> Result<Arc<dyn ExecutionPlan>> {
        let planner = DefaultPhysicalPlanner::with_extension_planners(extension_planners());
        let plan = &with_late_kernels(plan.clone())?;
        let (MemoryLimit::Finite(limit), Some(state)) =
            (session.runtime_env().memory_pool.memory_limit(), session.as_any().downcast_ref::<SessionState>())
        else {
            return planner.create_physical_plan(plan, session).await;
        };
        // The physical plan of an `EXPLAIN` holds only text.
        let explained = if let LogicalPlan::Explain(explain) = plan { Some(explain.plan.as_ref()) } else { None };
        let physical = planner.create_physical_plan(explained.unwrap_or(plan), session).await?;
        if !plan::hash_joins_fit(&physical, limit)? {
            let mut sorting = state.clone();
            sorting.config_mut().options_mut().optimizer.prefer_hash_join = false;
            // DataFusion cannot plan some sort-merge joins on a constant key. The hash join may yet fit.
            if let Ok(sorted) = planner.create_physical_plan(plan, &sorting).await {
                return Ok(sorted);
            }
        }
        if explained.is_some() { planner.create_physical_plan(plan, session).await } else { Ok(physical) }
    }
}
