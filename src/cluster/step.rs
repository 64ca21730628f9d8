//! The operators that only plans for a cluster have.

use std::fmt;
use std::sync::Arc;

use datafusion::arrow::array::{AsArray, RecordBatch};
use datafusion::arrow::datatypes::UInt64Type;
use datafusion::common::exec_err;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::error::{DataFusionError, Result as PlanResult};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::{EquivalenceProperties, OrderingRequirements, PhysicalExpr};
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, Distribution, ExecutionPlan, ExecutionPlanProperties, InputDistributionRequirements,
    Partitioning, PlanProperties, replace_children_if_necessary,
};
use futures::{StreamExt, TryStreamExt, stream};
use tokio::sync::watch;

use super::joins::shares_matches;
use crate::connector::{ShippedScan, ShippedWrite};
use crate::error::Result;
use crate::plan::repair::without_unsound_spill;

/// Ballista hands a task's error to the client only as text, so this is how the client knows to run the job again.
pub(super) const FETCH_FAILED: &str = "Cannot fetch a shuffle file";

#[derive(Debug, Clone)]
pub(super) enum Step {
    /// Reads the splits that its input lists.
    Scan(Arc<ShippedScan>),
    /// Writes the rows of its first input. The second gives each partition's number in the whole job.
    Write(Arc<ShippedWrite>),
    /// A join, under a name that Ballista does not know and so leaves alone.
    Join(Arc<dyn ExecutionPlan>),
    /// A plan that is encoded as a message of its own. Decoding gives the plan itself.
    Nested(Arc<dyn ExecutionPlan>),
    /// Passes its input on, and fails once the sender has been dropped. Only an executor adds it.
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    Until(watch::Receiver<()>),
    /// Passes on what a shuffle reader gives, and starts its errors with [`FETCH_FAILED`]. Only an executor adds it.
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    Fetch,
}

#[derive(Debug)]
pub(super) struct StepExec {
    pub step: Step,
    inputs: Vec<Arc<dyn ExecutionPlan>>,
    properties: Arc<PlanProperties>,
}

impl StepExec {
    pub(super) fn plan(mut step: Step, inputs: Vec<Arc<dyn ExecutionPlan>>) -> Result<Arc<dyn ExecutionPlan>> {
        let of_first_input = |equivalences| {
            let count = inputs.first().map_or(0, |input| input.output_partitioning().partition_count());
            let partitioning = Partitioning::UnknownPartitioning(count);
            Arc::new(PlanProperties::new(equivalences, partitioning, EmissionType::Incremental, Boundedness::Bounded))
        };
        let properties = match &mut step {
            Step::Scan(scan) => of_first_input(scan.equivalences()),
            Step::Write(_) => of_first_input(EquivalenceProperties::new(ShippedWrite::schema())),
            Step::Join(join) => {
                *join = without_unsound_spill(replace_children_if_necessary(Arc::clone(join), inputs.clone())?)?.data;
                Arc::clone(join.properties())
            }
            Step::Nested(plan) => Arc::clone(plan.properties()),
            Step::Until(_) | Step::Fetch => Arc::clone(inputs[0].properties()),
        };
        Ok(Arc::new(Self { step, inputs, properties }))
    }
}

impl DisplayAs for StepExec {
    fn fmt_as(&self, format: DisplayFormatType, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.step {
            Step::Join(plan) | Step::Nested(plan) => plan.fmt_as(format, f),
            Step::Scan(_) | Step::Write(_) | Step::Until(_) | Step::Fetch => f.write_str(self.name()),
        }
    }
}

impl ExecutionPlan for StepExec {
    fn name(&self) -> &str {
        match self.step {
            Step::Scan(_) => "ShippedScan",
            Step::Write(_) => "ShippedWrite",
            Step::Join(_) => "PlannedJoin",
            Step::Nested(_) => "Nested",
            Step::Until(_) => "UntilCancelled",
            Step::Fetch => "Fetch",
        }
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        self.inputs.iter().collect()
    }

    fn input_distribution_requirements(&self) -> InputDistributionRequirements {
        let each = match &self.step {
            Step::Join(join) if shares_matches(join.as_ref()) => Distribution::SinglePartition,
            Step::Join(join) => return join.input_distribution_requirements(),
            Step::Write(_) if self.inputs[1].output_partitioning().partition_count() == 1 => {
                Distribution::SinglePartition
            }
            _ => Distribution::UnspecifiedDistribution,
        };
        InputDistributionRequirements::new(vec![each; self.inputs.len()])
    }

    /// Without this, the scheduler would drop the sort below an `INSERT .. ORDER BY`.
    fn required_input_ordering(&self) -> Vec<Option<OrderingRequirements>> {
        let is_write = matches!(self.step, Step::Write(_));
        self.inputs.iter().map(|input| input.output_ordering().filter(|_| is_write).cloned().map(Into::into)).collect()
    }

    fn maintains_input_order(&self) -> Vec<bool> {
        match &self.step {
            Step::Join(join) => join.maintains_input_order(),
            _ => vec![false; self.inputs.len()],
        }
    }

    fn benefits_from_input_partitioning(&self) -> Vec<bool> {
        vec![false; self.inputs.len()]
    }

    fn apply_expressions(
        &self,
        _visit: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> PlanResult<TreeNodeRecursion>,
    ) -> PlanResult<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, inputs: Vec<Arc<dyn ExecutionPlan>>) -> PlanResult<Arc<dyn ExecutionPlan>> {
        Ok(Self::plan(self.step.clone(), inputs)?)
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> PlanResult<SendableRecordBatchStream> {
        let batches = match self.step.clone() {
            Step::Join(plan) | Step::Nested(plan) => return plan.execute(partition, context),
            Step::Fetch => {
                let marked = |error| DataFusionError::Execution(format!("{FETCH_FAILED}: {error}"));
                self.inputs[0].execute(partition, context).map_err(marked)?.map_err(marked).boxed()
            }
            Step::Until(stopped) => {
                let next = |(mut rows, mut stopped): (SendableRecordBatchStream, watch::Receiver<()>)| async move {
                    tokio::select! {
                        biased;
                        _ = stopped.changed() => exec_err!("The task was cancelled."),
                        batch = rows.try_next() => Ok(batch?.map(|batch| (batch, (rows, stopped)))),
                    }
                };
                stream::try_unfold((self.inputs[0].execute(partition, context)?, stopped), next).boxed()
            }
            Step::Scan(scan) => {
                let splits = self.inputs[0].execute(partition, Arc::clone(&context))?;
                let read = move |splits| Ok::<_, DataFusionError>(scan.read(&splits?, Arc::clone(&context))?);
                splits.map(move |splits: PlanResult<_>| read(splits)).try_flatten().boxed()
            }
            Step::Write(write) => {
                let (rows, numbers) =
                    (Arc::clone(&self.inputs[0]), self.inputs[1].execute(partition, Arc::clone(&context))?);
                let stage = move |number: RecordBatch| {
                    let task = number.column(0).as_primitive::<UInt64Type>().value(0) as usize;
                    let (write, rows, context) = (Arc::clone(&write), Arc::clone(&rows), Arc::clone(&context));
                    async move { Ok(write.stage(rows, (partition, task), context).await?) }
                };
                numbers.and_then(stage).boxed()
            }
        };
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), batches)))
    }
}
