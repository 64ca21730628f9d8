//! What each operator does with its rows.

mod as_of;
mod cluster;
mod ordering;
mod over;
pub(crate) mod pattern;
mod session;
mod top_n;
mod unnest;
mod windows;

use std::fmt;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray, Int64Array, RecordBatch, UInt32Array};
use datafusion::arrow::compute::{cast, interleave, take_arrays};
use datafusion::arrow::datatypes::{DataType, SchemaRef};
use datafusion::error::Result;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryReservation};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::{PhysicalExpr, PhysicalSortExpr};
use datafusion::physical_plan::ExecutionPlan;
use futures::stream::BoxStream;
pub(crate) use over::{Fold, Frame, OverCall};
pub(crate) use unnest::Collection;
pub(crate) use windows::Windows;

use super::Arguments;
use crate::footprint::trimmed_texts;
use crate::keys::Keys;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "ballista", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Operator {
    /// Repeats a row for each element of its value. Adds the element, except for a count, and its position.
    Unnest { collection: Collection, keep_empty: bool },
    /// Repeats a row for each window that its value, a time, is in. Adds the window's start and end.
    Windows(Windows),
    /// Adds the start and end of a row's session. The order is the time.
    Sessions { gap: i64 },
    /// Drops rows that `limit` rows of the same key come before. It may keep others, and needs no shuffle.
    Prune { limit: usize },
    /// Keeps the first `limit` rows of each key, and adds their number.
    TopN { limit: usize },
    /// Adds the result of each call.
    Over(Vec<OverCall>),
    /// Gives the last row of each match, and adds the values that the measures need.
    Match(Arc<pattern::Pattern>),
    /// Joins a row to the last row of the second input that has its key and no later time. Adds whether one exists.
    AsOf,
    /// Changes nothing, but keeps filters on these columns from moving below it.
    Fence(Vec<String>),
}

pub(super) type Batches = BoxStream<'static, Result<RecordBatch>>;
pub(super) type PhysicalArguments = Arguments<Arc<dyn PhysicalExpr>, PhysicalSortExpr>;

impl PhysicalArguments {
    pub(super) fn exprs(&self) -> impl Iterator<Item = &Arc<dyn PhysicalExpr>> {
        self.keys.iter().chain(self.order.iter().map(|sort| &sort.expr)).chain(&self.values)
    }

    /// The number of each row's key.
    fn number<'k>(&self, batch: &RecordBatch, known: &'k mut Keys) -> Result<&'k [usize]> {
        known.number(&evaluate(&self.keys, batch)?, batch.num_rows())
    }
}

#[derive(Debug, Clone)]
pub(super) struct Input {
    pub plan: Arc<dyn ExecutionPlan>,
    pub arguments: PhysicalArguments,
}

/// What all partitions of a running operator share.
#[derive(Debug, Default)]
pub(super) struct Shared {
    versions: as_of::VersionsCell,
}

/// One partition of a running operator.
#[derive(Clone)]
pub(super) struct Task {
    pub name: &'static str,
    pub arguments: PhysicalArguments,
    pub second: Option<Input>,
    pub schema: SchemaRef,
    /// The collections of the input that nothing reads from the output.
    pub blank: Arc<[usize]>,
    pub shared: Arc<Shared>,
    pub context: Arc<TaskContext>,
}

impl Operator {
    pub(super) fn name(&self) -> &'static str {
        match self {
            Self::Unnest { .. } => "Unnest",
            Self::Windows(_) => "Windows",
            Self::Sessions { .. } => "Sessions",
            Self::Prune { .. } => "TopNPrune",
            Self::TopN { .. } => "TopN",
            Self::Over(_) => "Over",
            Self::Match(_) => "MatchRecognize",
            Self::AsOf => "TemporalJoin",
            Self::Fence(_) => "Fence",
        }
    }

    /// Whether what becomes of a row depends on the other rows of its key.
    pub(crate) fn relates_rows(&self) -> bool {
        self.needs_whole_keys() || matches!(self, Self::Prune { .. })
    }

    pub(super) fn needs_whole_keys(&self) -> bool {
        matches!(self, Self::Sessions { .. } | Self::TopN { .. } | Self::Over(_) | Self::Match(_))
    }

    pub(super) fn run(&self, rows: SendableRecordBatchStream, task: Task) -> Batches {
        match *self {
            Self::Unnest { collection, keep_empty } => unnest::run(collection, keep_empty, rows, task),
            Self::Windows(windows) => windows::run(windows, rows, task),
            Self::Sessions { gap } => session::run(gap, rows, task),
            Self::Prune { limit } => top_n::prune(limit, rows, task),
            Self::TopN { limit } => top_n::number(limit, rows, task),
            Self::Over(ref calls) => over::run(calls.clone(), rows, task),
            Self::Match(ref pattern) => pattern::run(pattern, rows, task),
            Self::AsOf => as_of::run(rows, task),
            Self::Fence(_) => Box::pin(rows),
        }
    }
}

impl fmt::Display for Operator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:", self.name())?;
        match self {
            Self::Unnest { keep_empty: true, .. } => f.write_str(" keep_empty"),
            Self::Windows(windows) => write!(f, " {windows:?}"),
            Self::Sessions { gap } => write!(f, " gap={gap}ms"),
            Self::Prune { limit } | Self::TopN { limit } => write!(f, " limit={limit}"),
            Self::Over(calls) => write!(f, " {calls:?}"),
            Self::Match(pattern) => write!(f, " {pattern}"),
            Self::Unnest { .. } | Self::AsOf | Self::Fence(_) => Ok(()),
        }
    }
}

impl Task {
    fn batch_size(&self) -> usize {
        self.context.session_config().batch_size()
    }

    fn reserve(&self, can_spill: bool) -> MemoryReservation {
        MemoryConsumer::new(self.name).with_can_spill(can_spill).register(self.context.memory_pool())
    }

    /// The first value argument.
    fn value(&self, batch: &RecordBatch) -> Result<ArrayRef> {
        self.arguments.values[0].evaluate(batch)?.into_array(batch.num_rows())
    }

    /// An output batch of input columns followed by added ones.
    fn output(
        &self,
        mut columns: Vec<ArrayRef>,
        added: impl IntoIterator<Item = ArrayRef>,
        rows: usize,
    ) -> Result<RecordBatch> {
        columns.extend(added);
        batch_of(&self.schema, columns, rows)
    }

    /// An output batch of the given rows of `batch`, followed by added columns.
    fn output_rows(
        &self,
        batch: &RecordBatch,
        rows: Vec<u32>,
        added: impl IntoIterator<Item = ArrayRef>,
    ) -> Result<RecordBatch> {
        let rows = UInt32Array::from(rows);
        self.output(take_arrays(batch.columns(), &rows, None)?, added, rows.len())
    }
}

pub(super) fn batch_of(schema: &SchemaRef, columns: Vec<ArrayRef>, rows: usize) -> Result<RecordBatch> {
    Ok(crate::format::batch_of(schema, columns, rows)?)
}

pub(super) fn evaluate<'a>(
    exprs: impl IntoIterator<Item = &'a Arc<dyn PhysicalExpr>>,
    batch: &RecordBatch,
) -> Result<Vec<ArrayRef>> {
    exprs.into_iter().map(|expr| expr.evaluate(batch)?.into_array(batch.num_rows())).collect()
}

/// Timestamps as counts of their unit. Nothing is copied.
pub(super) fn raw_times(times: &ArrayRef) -> Result<Int64Array> {
    Ok(cast(times, &DataType::Int64)?.as_primitive().clone())
}

/// A batch of rows of other batches, each given as a batch and a row. It keeps no more memory alive than it needs.
fn gather<'a>(
    schema: &SchemaRef,
    batches: impl IntoIterator<Item = &'a RecordBatch> + Clone,
    places: impl Iterator<Item = (u32, u32)>,
) -> Result<RecordBatch> {
    let places: Vec<_> = places.map(|(batch, row)| (batch as usize, row as usize)).collect();
    let column = |position: usize| -> Result<ArrayRef> {
        let sources: Vec<_> = batches.clone().into_iter().map(|batch| batch.column(position).as_ref()).collect();
        let gathered = interleave(&sources, &places)?;
        Ok(match gathered.as_string_view_opt() {
            Some(strings) if !strings.data_buffers().is_empty() => Arc::new(trimmed_texts(strings.clone())),
            _ => gathered,
        })
    };
    batch_of(schema, (0..schema.fields().len()).map(column).collect::<Result<_>>()?, places.len())
}
