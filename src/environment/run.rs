//! Starts plans, and tells how far they have come.

use std::sync::Arc;

use datafusion::execution::{SendableRecordBatchStream, SessionState};
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_plan::metrics::MetricsSet;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{ExecutionPlan, execute_stream};
use futures::TryStreamExt;

use super::TableEnvironment;
use crate::connector::{BYTES_READ, BYTES_TO_READ};
use crate::error::Result;
use crate::plan::{ready_to_run, with_sized_batches};
use crate::provider::on_deep_stack;

async fn physical_plan(state: &SessionState, plan: &LogicalPlan) -> Result<Arc<dyn ExecutionPlan>> {
    let mut planning = std::pin::pin!(state.create_physical_plan(plan));
    Ok(std::future::poll_fn(|task| on_deep_stack(|| planning.as_mut().poll(task))).await?)
}

impl TableEnvironment {
    /// Starts a plan, and tells whether it may never end.
    pub(super) async fn run(&self, plan: &LogicalPlan) -> Result<(SendableRecordBatchStream, bool)> {
        let state = self.context.state();
        #[cfg(feature = "ballista")]
        if let Some(cluster) = &self.shared.cluster {
            let is_set = super::options::has_parallelism(&self.layer.settings());
            let state = crate::cluster::Cluster::planning_state(state, is_set);
            return self.start(cluster.delegate(physical_plan(&state, plan).await?, state.task_ctx()).await?, &state);
        }
        self.start(physical_plan(&state, plan).await?, &state)
    }

    fn start(&self, plan: Arc<dyn ExecutionPlan>, state: &SessionState) -> Result<(SendableRecordBatchStream, bool)> {
        let context = state.task_ctx();
        let plan = with_sized_batches(ready_to_run(plan)?, &context)?;
        *self.shared.latest_plan.lock() = Some(Arc::downgrade(&plan));
        let unbounded = plan.properties().boundedness.is_unbounded();
        let stream = execute_stream(Arc::clone(&plan), context)?;
        let schema = stream.schema();
        // The stream keeps the plan, whose counters tell how far it has come.
        let stream = stream.inspect_ok(move |_| _ = &plan);
        Ok((Box::pin(RecordBatchStreamAdapter::new(schema, stream)), unbounded))
    }

    /// If the statement that started last is a write in progress, asks it to stop and gives true. Unless it has reached
    /// its commit, it then fails.
    #[cfg(feature = "cli")]
    pub(crate) fn cancel_write(&self) -> bool {
        let plan = self.shared.latest_plan.lock().as_ref().and_then(std::sync::Weak::upgrade);
        // Under `EXPLAIN ANALYZE` the write is not the root.
        let mut nodes = plan.iter().flat_map(|root| root.children().into_iter().chain([root]));
        nodes.any(|node| node.downcast_ref().map(crate::connector::WriteExec::cancel).is_some())
    }

    /// Adds up a counter of the sources of the statement that started last, while it runs.
    fn count_in_sources(&self, counter: impl Fn(MetricsSet) -> Option<usize>) -> Option<usize> {
        let (mut pending, mut sum) = (vec![self.shared.latest_plan.lock().as_ref()?.upgrade()?], 0);
        while let Some(plan) = pending.pop() {
            if plan.children().is_empty() {
                sum += plan.metrics().and_then(&counter).unwrap_or(0);
            }
            pending.extend(plan.children().into_iter().cloned());
        }
        Some(sum)
    }

    /// How many rows the sources of the statement that started last have given, while it runs.
    pub fn rows_read(&self) -> Option<usize> {
        self.count_in_sources(|metrics| metrics.output_rows())
    }

    /// How much of its files the statement that started last has read, from 0 to 1, while it runs and if it reads any.
    pub fn share_read(&self) -> Option<f64> {
        let bytes = |name| self.count_in_sources(|metrics| Some(metrics.sum_by_name(name)?.as_usize()));
        let total = bytes(BYTES_TO_READ).filter(|total| *total > 0)?;
        Some(bytes(BYTES_READ)?.min(total) as f64 / total as f64)
    }
}
