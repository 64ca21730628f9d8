//! Learns how long the values of each column are, before the operators that need to know have started.
//!
//! Where a column comes into being, the first rows are read ahead and measured. Other operators pass the widths on.

use std::sync::Arc;

use datafusion::arrow::datatypes::FieldRef;
use datafusion::common::runtime::SpawnedTask;
use datafusion::error::DataFusionError;
use datafusion::execution::TaskContext;
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_plan::ExecutionPlanProperties;
use datafusion::physical_plan::projection::ProjectionExec;
use foldhash::HashMap;
use futures::future::{self, BoxFuture, JoinAll, Shared};
use futures::{FutureExt, StreamExt, TryFutureExt, stream};
use parking_lot::Mutex;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use super::{Operator, Plan, SizedExec, gives_variable_width};
use crate::connector::preview;
use crate::footprint::{estimated_bytes, has_variable_width};
use crate::plan::exec::OperatorExec;
use crate::plan::operator::Batches;

/// The bytes of a value of each column. A column that is left out has no width to speak of.
pub(super) type Widths = Shared<BoxFuture<'static, Arc<[usize]>>>;

/// The first row alone may be NULL, or a header.
const SAMPLE_ROWS: usize = 16;

/// Whether an operator is known to gather rows into batches of `batch_size`.
pub(super) fn fills_batches(plan: &Plan) -> bool {
    const NAMES: &str = "AggregateExec BoundedWindowAggExec CrossJoinExec FilterExec HashJoinExec NestedLoopJoinExec \
        RepartitionExec SortExec SortExec(TopK) SortMergeJoinExec SortPreservingMergeExec";
    plan.is::<OperatorExec>() || NAMES.split(' ').any(|name| name == plan.name())
}

/// Whether an operator's columns are those of each of its inputs, by position.
fn keeps_columns(plan: &Plan) -> bool {
    const NAMES: &str =
        "CoalescePartitionsExec CooperativeExec GlobalLimitExec InterleaveExec LocalLimitExec RunOnceExec UnionExec";
    NAMES.split(' ').any(|name| name == plan.name())
}

/// Where an operator's columns of variable width come from.
pub(super) enum Origin {
    /// For each column, the inputs and their columns that it may hold.
    Inputs(Vec<Vec<(usize, usize)>>),
    /// It makes some itself. An unknown operator is taken to, since it may have to start its inputs in its own way.
    Itself,
}

impl Origin {
    pub(super) fn of(plan: &Plan) -> Self {
        let (schema, inputs) = (plan.schema(), plan.children());
        let mut by_name: HashMap<String, Vec<_>> = HashMap::default();
        for (input, child) in inputs.iter().enumerate().filter(|_| fills_batches(plan)) {
            for (column, field) in child.schema().fields().iter().enumerate() {
                by_name.entry(field.name().clone()).or_default().push((input, column));
            }
        }
        let sources = |(column, field): (usize, &FieldRef)| match plan.downcast_ref::<ProjectionExec>() {
            _ if !has_variable_width(field.data_type()) => Some(Vec::new()),
            Some(projection) => Some(vec![(0, projection.expr()[column].expr.downcast_ref::<Column>()?.index())]),
            None if keeps_columns(plan) => Some((0..inputs.len()).map(|input| (input, column)).collect()),
            None => by_name.get(field.name()).cloned(),
        };
        schema.fields().iter().enumerate().map(sources).collect::<Option<_>>().map_or(Self::Itself, Self::Inputs)
    }

    /// The widths of the columns that are passed on.
    pub(super) fn widths(&self, inputs: &[Arc<[usize]>]) -> Arc<[usize]> {
        let Self::Inputs(columns) = self else { return Arc::default() };
        let width = |(input, column): &(usize, usize)| inputs[*input].get(*column).copied();
        columns.iter().map(|sources| sources.iter().filter_map(width).max().unwrap_or(0)).collect()
    }
}

impl Operator {
    pub(super) fn input_widths(&self, context: &Arc<TaskContext>) -> JoinAll<Widths> {
        future::join_all(
            self.inputs.iter().map(|input| input.as_ref().map_or_else(none, |input| input.widths(context))),
        )
    }
}

fn none() -> Widths {
    future::ready(Arc::default()).boxed().shared()
}

impl SizedExec {
    #[recursive::recursive]
    fn widths(&self, context: &Arc<TaskContext>) -> Widths {
        let operator = Arc::clone(&self.operator);
        let learn = move || match operator.origin {
            // The first row of a stream with no end may never come.
            _ if !gives_variable_width(&operator.plan) || operator.plan.boundedness().is_unbounded() => none(),
            Origin::Inputs(_) => {
                operator.input_widths(context).map(move |inputs| operator.origin.widths(&inputs)).boxed().shared()
            }
            Origin::Itself => match preview(operator.plan.as_ref()).map(|copy| copy.execute(0, Arc::clone(context))) {
                Some(Ok(batches)) => {
                    let (sender, mut receiver) = unbounded_channel();
                    let read = read_ahead(batches.boxed(), operator.target.bytes, sender);
                    read.map(move |_| receiver.try_recv().unwrap_or_default()).boxed().shared()
                }
                _ => self.sample.start(&operator, context),
            },
        };
        self.widths.get_or_init(learn).clone()
    }
}

/// The partitions of an operator that have been started ahead of their reader.
#[derive(Default)]
pub(super) struct Sample(Mutex<Vec<Option<SpawnedTask<Batches>>>>);

impl Sample {
    /// The widths are those of the partition that first has rows. All start, since a filter may leave some with none.
    fn start(&self, operator: &Arc<Operator>, context: &Arc<TaskContext>) -> Widths {
        let (sender, mut receiver) = unbounded_channel();
        let start = |partition| {
            let batches = operator.start(partition, context);
            Some(SpawnedTask::spawn(read_ahead(batches, operator.target.bytes, sender.clone())))
        };
        *self.0.lock() = (0..operator.plan.output_partitioning().partition_count()).map(start).collect();
        async move { receiver.recv().await.unwrap_or_default() }.boxed().shared()
    }

    pub(super) fn take(&self, partition: usize) -> Option<Batches> {
        let task = self.0.lock().get_mut(partition)?.take()?;
        let started = task.join_unwind().map_err(|error| DataFusionError::ExecutionJoin(Box::new(error)));
        Some(started.try_flatten_stream().boxed())
    }
}

/// Reports the widths of the first rows, and gives the stream back whole.
async fn read_ahead(batches: Batches, enough_bytes: usize, report: UnboundedSender<Arc<[usize]>>) -> Batches {
    let (mut batches, mut head, mut rows, mut bytes) = (batches.fuse(), Vec::new(), 0, Vec::<usize>::new());
    while rows < SAMPLE_ROWS
        && bytes.iter().sum::<usize>() < enough_bytes
        && let Some(batch) = batches.next().await
    {
        let Ok(batch) = &*head.push_mut(batch) else { break };
        bytes.resize(batch.num_columns(), 0);
        for (total, column) in bytes.iter_mut().zip(batch.columns()) {
            *total += estimated_bytes(column, 0..column.len());
        }
        rows += batch.num_rows();
    }
    if !head.is_empty() {
        // Nobody listens once another partition has reported.
        let _ = report.send(bytes.iter().map(|total| total / rows.max(1)).collect());
    }
    stream::iter(head).chain(batches).boxed()
}
