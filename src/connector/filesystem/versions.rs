//! Ties a statement to one version of each table of files.

use std::any::Any;
use std::sync::Arc;

use datafusion::common::Result as PlanResult;
use datafusion::execution::runtime_env::RuntimeEnv;
use datafusion::physical_plan::ExecutionPlan;

use super::FileTable;
use super::journal::{Journal, Snapshot, sharing_snapshots};
use super::scan::FileScanExec;
use super::sink::FileSink;
use super::storage::Storage;
use crate::connector::Sink;
use crate::error::{Result, failed};

impl FileTable {
    /// The version of the table that the statement which is being planned sees.
    pub(super) async fn snapshot(&self, storage: Arc<dyn Storage>) -> Result<Arc<Snapshot>> {
        let (snapshot, path) = (Snapshot::for_statement(Journal { storage }).await, self.location.display(""));
        let snapshot = snapshot.map_err(|error| failed!("Cannot list {path}: {error}"))?;
        if let Some(trouble) = &snapshot.trouble {
            self.warnings.push(format!("In {path}: {trouble}."));
        }
        Ok(snapshot)
    }
}

/// Plans a statement. The tables that it overwrites are listed before it reads anything, so that its commit can tell what
/// others have written since.
pub(in crate::connector) async fn on_one_version<T>(
    overwritten: Vec<Arc<dyn Sink>>,
    runtime: &Arc<RuntimeEnv>,
    planning: impl Future<Output = PlanResult<T>>,
) -> PlanResult<T> {
    sharing_snapshots(async {
        for sink in &overwritten {
            if let Some(FileSink { table, .. }) = (sink.as_ref() as &dyn Any).downcast_ref() {
                table.snapshot(table.location.connect(runtime)?).await?;
            }
        }
        planning.await
    })
    .await
}

/// The versions that the statement which is being planned has seen, and any others that these plans read.
pub(in crate::connector) fn snapshots_of(plans: &[Arc<dyn ExecutionPlan>]) -> Vec<Arc<Snapshot>> {
    let (mut snapshots, mut pending) = (Snapshot::shared(), Vec::from_iter(plans));
    while let Some(plan) = pending.pop() {
        if let Some(read) = plan.downcast_ref::<FileScanExec>().and_then(|exec| exec.scan.snapshot.as_ref())
            && !snapshots.iter().any(|known| Arc::ptr_eq(known, read))
        {
            snapshots.push(Arc::clone(read));
        }
        pending.extend(plan.children());
    }
    snapshots
}
