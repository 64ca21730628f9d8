//! Makes a nested loop join fail at the memory limit, where it would spill and give wrong rows.
//!
//! To spill, DataFusion runs the left side a second time, which operators with state do not survive. Each partition then
//! judges on its own which left rows have a match.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{JoinType, resources_err};
use datafusion::datasource::source::DataSourceExec;
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_plan::coalesce_partitions::CoalescePartitionsExec;
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::joins::NestedLoopJoinExec;
use datafusion::physical_plan::projection::ProjectionExec;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, Distribution, ExecutionPlan, ExecutionPlanProperties, InputDistributionRequirements,
    PlanProperties, replace_children_if_necessary,
};

use super::Plan;

pub(crate) fn without_unsound_spill(plan: Plan) -> Result<Transformed<Plan>> {
    let Some(join) = plan.downcast_ref::<NestedLoopJoinExec>() else { return Ok(Transformed::no(plan)) };
    let judges_left = matches!(
        join.join_type(),
        JoinType::Left | JoinType::Full | JoinType::LeftSemi | JoinType::LeftAnti | JoinType::LeftMark
    );
    let may_have_state = |node: &Plan| {
        let is_plain = node.is::<ProjectionExec>() || node.is::<FilterExec>() || node.is::<CoalescePartitionsExec>();
        // DataFusion's own scans take their files from a queue, which the first run empties.
        Ok(node.is::<DataSourceExec>() || !(is_plain || node.children().is_empty()))
    };
    let is_split = join.right().output_partitioning().partition_count() > 1;
    if (judges_left && is_split) || join.left().exists(may_have_state)? {
        let sides = vec![RunOnceExec::over(Arc::clone(join.left())), Arc::clone(join.right())];
        return replace_children_if_necessary(plan, sides).map(Transformed::yes);
    }
    Ok(Transformed::no(plan))
}

/// Its input has one partition.
#[derive(Debug)]
pub(crate) struct RunOnceExec {
    pub input: Plan,
    has_run: AtomicBool,
}

impl RunOnceExec {
    fn over(input: Plan) -> Plan {
        Arc::new(Self { input, has_run: AtomicBool::new(false) })
    }
}

impl DisplayAs for RunOnceExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl ExecutionPlan for RunOnceExec {
    fn name(&self) -> &str {
        "RunOnceExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        self.input.properties()
    }

    fn children(&self) -> Vec<&Plan> {
        vec![&self.input]
    }

    /// A host may optimize the plan again.
    fn input_distribution_requirements(&self) -> InputDistributionRequirements {
        InputDistributionRequirements::new(vec![Distribution::SinglePartition])
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, mut children: Vec<Plan>) -> Result<Plan> {
        Ok(Self::over(children.pop().unwrap_or_else(|| Arc::clone(&self.input))))
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        if self.has_run.swap(true, Ordering::Relaxed) {
            return resources_err!(
                "A join with no equal keys needs more than the memory limit, and cannot spill that to disk."
            );
        }
        self.input.execute(partition, context)
    }
}
