//! What a connector implements in order to be written.

use std::any::Any;
use std::fmt::Debug;
use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::common::ScalarValue;
use datafusion::execution::TaskContext;

use super::filesystem::JointCommit;
use crate::error::Result;

/// A table that is open for writing.
///
/// A statement begins a [`Transaction`] for each `INSERT`, and writes the rows on several threads. It then prepares
/// them all, commits them all and finishes them all. If a step before the last fails, it rolls them all back.
/// Every call is made on a thread that may block.
pub trait Sink: Any + Debug + Send + Sync {
    /// Starts one `INSERT`.
    fn begin(&self, request: &WriteRequest, context: &TaskContext) -> Result<Box<dyn Transaction>>;

    /// Whether `INSERT OVERWRITE` is allowed.
    fn can_overwrite(&self) -> bool {
        false
    }

    /// Whether rows take effect without a commit, so that the query need never end.
    fn takes_endless_input(&self) -> bool {
        false
    }
}

/// The clauses of an `INSERT` that a [`Sink`] acts on.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct WriteRequest {
    /// Whether it is `INSERT OVERWRITE`.
    pub overwrite: bool,
    /// The columns and values after `PARTITION`. The rows have these columns too.
    pub static_partition: Vec<(String, ScalarValue)>,
    /// The commit that the tables of files in a statement share.
    pub(crate) commit: Arc<JointCommit>,
}

/// One `INSERT` in progress.
pub trait Transaction: Send + Sync {
    /// The writer of one thread. Tasks are numbered from 0.
    fn writer(&self, task: usize) -> Result<Box<dyn SinkWriter + '_>>;

    /// Does all that can be done before the rows become visible.
    fn prepare(&mut self) -> Result<()> {
        Ok(())
    }

    /// Makes the rows visible, in a way that can still be rolled back.
    fn commit(&mut self) -> Result<()> {
        Ok(())
    }

    /// Undoes whatever has been done, even a commit.
    fn roll_back(&mut self) -> Result<()> {
        Ok(())
    }

    /// Lets go of what a rollback would have needed.
    fn finish(&mut self) {}
}

/// Takes the rows of one thread.
pub trait SinkWriter {
    /// Takes rows that have the table's physical columns, and its metadata columns that are not `VIRTUAL`.
    fn write(&mut self, batch: &RecordBatch) -> Result<()>;

    /// Follows the last batch, unless the statement has failed.
    fn close(&mut self) -> Result<()> {
        Ok(())
    }
}
