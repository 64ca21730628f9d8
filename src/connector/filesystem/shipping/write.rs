//! An `INSERT` whose files the executors write, and the client commits.
//!
//! Each run of a task writes files under hidden names of its own, and reports them. Ballista passes on one report for
//! each partition, so the files of a run that failed or was repeated never become visible.

use std::any::Any;
use std::collections::HashSet;
use std::sync::Arc;

use datafusion::arrow::array::{AsArray, BinaryArray, RecordBatch};
use datafusion::arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion::execution::TaskContext;
use datafusion::physical_plan::ExecutionPlan;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::Definition;
use crate::config::Settings;
use crate::connector::filesystem::journal::{self, Added, new_id};
use crate::connector::filesystem::sink::{FileSink, FileWriter};
use crate::connector::filesystem::transaction::{FileTransaction, StagedFiles};
use crate::connector::write::{Insert, Target, WriteExec, write_all};
use crate::connector::{Constraints, Sink, SinkWriter, Transaction, WriteRequest};
use crate::error::Result;
use crate::format::batch_of;
use crate::wire;

/// What an executor needs to write the rows of an `INSERT`.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct ShippedWrite {
    table: Definition,
    id: String,
    constraints: Constraints,
}

/// What a task has written.
#[derive(Serialize, Deserialize)]
struct Report {
    files: Vec<Added>,
    rows: usize,
}

impl ShippedWrite {
    /// That of a batch of reports.
    pub(crate) fn schema() -> SchemaRef {
        Arc::new(Schema::new(vec![Field::new("report", DataType::Binary, false)]))
    }

    /// Writes a partition of `input`, which has the number `task` in the whole job, and gives the report.
    pub(crate) async fn stage(
        &self,
        input: Arc<dyn ExecutionPlan>,
        (partition, task): (usize, usize),
        context: Arc<TaskContext>,
    ) -> Result<RecordBatch> {
        let share = Share { sink: self.table.open()?, id: self.id.clone(), files: Arc::default(), task: Some(task) };
        let target = Target {
            table: self.table.name.clone(),
            sink: Arc::new(share.clone()),
            request: WriteRequest::default(),
            constraints: self.constraints.clone(),
        };
        let insert = Insert { target: Arc::new(target), input, partitions: partition..partition + 1 };
        let rows = write_all(vec![insert], Vec::new(), std::future::pending(), context).await? as usize;
        let report = wire::to_bytes(&Report { files: std::mem::take(&mut share.files.lock()), rows })?;
        batch_of(&Self::schema(), vec![Arc::new(BinaryArray::from_iter_values([report]))], 1)
    }
}

/// The client's end of a [`ShippedWrite`].
#[derive(Debug, Clone)]
pub(crate) struct Staging {
    pub write: Arc<ShippedWrite>,
    files: Arc<Mutex<Vec<Added>>>,
}

impl Staging {
    /// Notes the reported files for the commit. The batch that it gives has no columns, and the rows that they hold.
    pub(crate) fn adopt(&self, reports: &RecordBatch) -> Result<RecordBatch> {
        let mut rows = 0;
        for bytes in reports.column(0).as_binary::<i32>().iter().flatten() {
            let report: Report = wire::from_bytes(bytes)?;
            self.files.lock().extend(report.files);
            rows += report.rows;
        }
        batch_of(&Arc::new(Schema::empty()), Vec::new(), rows)
    }
}

/// If a plan is a write, the same with each input replaced by its `job`.
///
/// Given a [`Staging`], the job writes the files and gives what [`Staging::adopt`] does. Otherwise it gives the rows.
pub(crate) fn delegate_write(
    plan: &dyn ExecutionPlan,
    job: impl Fn(Arc<dyn ExecutionPlan>, Option<Staging>) -> Result<Arc<dyn ExecutionPlan>>,
) -> Result<Option<Arc<dyn ExecutionPlan>>> {
    let Some(write) = plan.downcast_ref::<WriteExec>() else { return Ok(None) };
    let delegate = |Insert { target, input, .. }| {
        let sink = (target.sink.as_ref() as &dyn Any).downcast_ref::<FileSink>();
        let Some((sink, table)) = sink.and_then(|sink| Some((sink.clone(), Definition::of(&sink.table)?))) else {
            return Ok((target, job(input, None)?));
        };
        let share = Share { sink, id: new_id(), files: Arc::default(), task: None };
        let write = Arc::new(ShippedWrite { table, id: share.id.clone(), constraints: target.constraints.clone() });
        let reports = job(input, Some(Staging { write, files: Arc::clone(&share.files) }))?;
        let (table, request) = (target.table.clone(), target.request.clone());
        let constraints = Constraints::new(Vec::new(), &Settings::default())?;
        Ok((Arc::new(Target { table, sink: Arc::new(share), request, constraints }), reports))
    };
    Ok(Some(write.with_inserts(write.inserts().into_iter().map(delegate).collect::<Result<_>>()?)))
}

/// One process's share in an `INSERT`.
#[derive(Debug, Clone)]
struct Share {
    sink: FileSink,
    id: String,
    /// The files that pass from the executors to the client.
    files: Arc<Mutex<Vec<Added>>>,
    /// `None` in the client.
    task: Option<usize>,
}

impl Sink for Share {
    fn begin(&self, request: &WriteRequest, context: &TaskContext) -> Result<Box<dyn Transaction>> {
        let (sink, id, files) = (self.sink.clone(), self.id.clone(), Arc::clone(&self.files));
        Ok(match self.task {
            Some(task) => Box::new(Writing { staged: StagedFiles::new(sink, id, context)?, files, task }),
            None => {
                let transaction = FileTransaction::begin(sink, id.clone(), request, context)?;
                Box::new(Committing { transaction, id, files })
            }
        })
    }
}

/// An executor's transaction, which hands its files over and does not publish them.
struct Writing {
    staged: StagedFiles,
    files: Arc<Mutex<Vec<Added>>>,
    task: usize,
}

impl Transaction for Writing {
    fn writer(&self, _partition: usize) -> Result<Box<dyn SinkWriter + '_>> {
        Ok(Box::new(FileWriter::new(&self.staged, self.task)))
    }

    fn prepare(&mut self) -> Result<()> {
        self.staged.sync()
    }

    fn commit(&mut self) -> Result<()> {
        self.files.lock().append(self.staged.files.get_mut());
        Ok(())
    }

    fn roll_back(&mut self) -> Result<()> {
        self.staged.sink.table.writing(self.staged.delete())
    }
}

/// The client's transaction, which writes no rows itself.
struct Committing {
    transaction: FileTransaction,
    id: String,
    files: Arc<Mutex<Vec<Added>>>,
}

impl Committing {
    /// Deletes the files that no report named. One that stays is hidden, and the next statement deletes it.
    fn sweep(&self) {
        let StagedFiles { storage, files, .. } = &self.transaction.staged;
        let reported: HashSet<String> = files.lock().iter().map(|file| file.staged.clone()).collect();
        let is_stray = |name: &str| journal::writer_of(name) == Some(&self.id) && !reported.contains(name);
        for stray in storage.list("", &is_stray).ok().flatten().unwrap_or_default() {
            // An empty path is the table's own.
            if is_stray(&stray.relative) {
                storage.delete(&stray.relative).ok();
            }
        }
    }
}

impl SinkWriter for &Committing {
    fn write(&mut self, _count: &RecordBatch) -> Result<()> {
        Ok(())
    }
}

impl Transaction for Committing {
    fn writer(&self, _task: usize) -> Result<Box<dyn SinkWriter + '_>> {
        Ok(Box::new(self))
    }

    fn prepare(&mut self) -> Result<()> {
        self.transaction.staged.files.get_mut().append(&mut self.files.lock());
        self.transaction.prepare()
    }

    fn roll_back(&mut self) -> Result<()> {
        self.transaction.roll_back().map(|()| self.sweep())
    }

    fn finish(&mut self) {
        self.sweep();
    }
}
