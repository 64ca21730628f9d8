//! Runs the `INSERT`s of a statement: a thread for each partition, then one commit.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use datafusion::execution::TaskContext;
use datafusion::physical_plan::{ExecutionPlan, ExecutionPlanProperties};
use futures::StreamExt;
use tokio::runtime::Handle;
use tokio::sync::watch;

use super::Target;
use crate::connector::filesystem::{JointCommit, Snapshot};
use crate::connector::{Transaction, WriteRequest};
use crate::error::{Error, Result, failed};

/// A writer's thread also runs the operators below it, which may be nested deeply.
const STACK_SIZE: usize = 16 << 20;
/// How long a cancelled write may take to delete its files. One that waits for a pipe or a store is left behind.
const STOP_PATIENCE: Duration = Duration::from_secs(3);

pub(in crate::connector) struct Insert {
    pub target: Arc<Target>,
    pub input: Arc<dyn ExecutionPlan>,
    /// The partitions of the input that this process writes.
    pub partitions: Range<usize>,
}

/// Stops the writers when the query is dropped, as on Ctrl-C, or when one of them fails.
struct StopOnDrop(Option<watch::Sender<bool>>);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        if let Some(stop) = &self.0 {
            stop.send_replace(true);
        }
    }
}

/// Gives the number of rows written. The work is on threads of its own, so that a commit is never cut short.
///
/// Once `cancelled` is ready the write stops, unless it has reached its commit point. The outcome tells which.
pub(in crate::connector) async fn write_all(
    inserts: Vec<Insert>,
    snapshots: Vec<Arc<Snapshot>>,
    cancelled: impl Future<Output = ()>,
    context: Arc<TaskContext>,
) -> Result<u64> {
    let stop = watch::Sender::new(false);
    let on_cancel = StopOnDrop(Some(stop.clone()));
    let commit = Arc::new(JointCommit::new(snapshots));
    let is_committing = Arc::new(AtomicBool::new(false));
    let statement = Statement {
        inserts,
        commit,
        is_committing: Arc::clone(&is_committing),
        context,
        runtime: Handle::current(),
        stop,
    };
    let mut work = tokio::task::spawn_blocking(move || statement.run());
    let outcome = tokio::select! {
        outcome = &mut work => outcome,
        () = cancelled => {
            drop(on_cancel);
            match tokio::time::timeout(STOP_PATIENCE, &mut work).await {
                Ok(outcome) => outcome,
                Err(_) if is_committing.load(Ordering::SeqCst) => work.await,
                Err(_) => Ok(Err(cancellation())),
            }
        }
    };
    outcome.map_err(|error| failed!("The write failed: {error}"))?
}

fn cancellation() -> Error {
    failed!("The write was cancelled before its commit.")
}

struct Statement {
    inserts: Vec<Insert>,
    commit: Arc<JointCommit>,
    /// It is set before the last look at `stop`, so a write that is stopped without it never commits.
    is_committing: Arc<AtomicBool>,
    context: Arc<TaskContext>,
    runtime: Handle,
    stop: watch::Sender<bool>,
}

impl Statement {
    fn run(&self) -> Result<u64> {
        let mut transactions = Vec::new();
        let outcome = self.write_and_commit(&mut transactions);
        let Err(mut error) = outcome else {
            transactions.iter_mut().for_each(|transaction| transaction.finish());
            return outcome;
        };
        for transaction in transactions.iter_mut().rev() {
            if let Err(second) = transaction.roll_back() {
                error = Error::new(error.kind(), format!("{error} Undoing the write failed too: {second}"));
            }
        }
        Err(error)
    }

    fn write_and_commit(&self, transactions: &mut Vec<Box<dyn Transaction>>) -> Result<u64> {
        for Insert { target, .. } in &self.inserts {
            let request = WriteRequest { commit: Arc::clone(&self.commit), ..target.request.clone() };
            transactions.push(target.sink.begin(&request, &self.context)?);
        }
        // Each insert uses every core, so they take turns, unless one of them never ends.
        let is_endless = self.inserts.iter().any(|insert| insert.input.boundedness().is_unbounded());
        if is_endless && !self.inserts.iter().all(|insert| insert.target.sink.takes_endless_input()) {
            return Err(failed!("The statement set would never commit, because one of its queries is unbounded."));
        }
        let at_once = if is_endless { self.inserts.len() } else { 1 };
        let turns = self.inserts.chunks(at_once).zip(transactions.chunks(at_once));
        let rows = turns.map(|(inserts, transactions)| self.write(inserts, transactions)).sum::<Result<u64>>()?;
        transactions.iter_mut().try_for_each(|transaction| transaction.prepare())?;
        self.is_committing.store(true, Ordering::SeqCst);
        self.ensure_running()?;
        transactions.iter_mut().try_for_each(|transaction| transaction.commit())?;
        // Files come last, since their commit cannot be rolled back.
        self.commit.commit(&|| self.ensure_running())?;
        Ok(rows)
    }

    fn ensure_running(&self) -> Result<()> {
        if *self.stop.borrow() { Err(cancellation()) } else { Ok(()) }
    }

    fn write(&self, inserts: &[Insert], transactions: &[Box<dyn Transaction>]) -> Result<u64> {
        let rows = thread::scope(|scope| {
            let mut threads = Vec::new();
            for (insert, transaction) in inserts.iter().zip(transactions) {
                for partition in insert.partitions.clone() {
                    let work = move || {
                        let mut on_failure = StopOnDrop(Some(self.stop.clone()));
                        let rows = self.write_partition(insert, transaction.as_ref(), partition)?;
                        on_failure.0.take();
                        Ok(rows)
                    };
                    let thread = thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, work);
                    threads.push(thread.inspect_err(|_| self.stop.send_modify(|is_stopped| *is_stopped = true))?);
                }
            }
            let outcomes: Vec<_> = threads.into_iter().map(thread::ScopedJoinHandle::join).collect();
            outcomes
                .into_iter()
                .map(|outcome| outcome.unwrap_or_else(|_| Err(failed!("A writer panicked."))))
                .sum::<Result<u64>>()
        })?;
        self.ensure_running().map(|()| rows)
    }

    fn write_partition(
        &self,
        Insert { target, input, .. }: &Insert,
        transaction: &dyn Transaction,
        partition: usize,
    ) -> Result<u64> {
        let _in_runtime = self.runtime.enter();
        let mut batches = input.execute(partition, Arc::clone(&self.context))?;
        let (mut writer, mut stop, mut rows) = (transaction.writer(partition)?, self.stop.subscribe(), 0);
        loop {
            let next = self.runtime.block_on(async {
                tokio::select! {
                    biased;
                    _ = stop.wait_for(|is_stopped| *is_stopped) => None,
                    batch = batches.next() => Some(batch),
                }
            });
            let batch = match next {
                None => return Ok(rows),
                Some(None) => return writer.close().map(|()| rows),
                Some(Some(batch)) => target.constraints.apply(&batch?)?,
            };
            if batch.num_rows() > 0 {
                writer.write(&batch)?;
                rows += batch.num_rows() as u64;
            }
        }
    }
}
