//! The operator that reads the files of a table.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use datafusion::arrow::array::{ArrayRef, RecordBatch, Scalar};
use datafusion::arrow::compute::concat_batches;
use datafusion::arrow::compute::kernels::numeric::add_wrapping;
use datafusion::arrow::datatypes::{DataType, SchemaRef};
use datafusion::common::stats::Precision;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{Result as PlanResult, ScalarValue, Statistics};
use datafusion::config::ConfigOptions;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_expr::{EquivalenceProperties, PhysicalExpr, PhysicalSortExpr};
use datafusion::physical_plan::coop::cooperative;
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType, SchedulingType};
use datafusion::physical_plan::filter_pushdown::{ChildPushdownResult, FilterPushdownPhase, FilterPushdownPropagation};
use datafusion::physical_plan::metrics::{
    BaselineMetrics, Count, ExecutionPlanMetricsSet, MetricBuilder, MetricsSet, RecordOutput,
};
use datafusion::physical_plan::statistics::StatisticsArgs;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, Partitioning, PlanProperties};

use super::splits::{Split, blocking};
use super::{FileTable, Snapshot};
use crate::connector::{BYTES_READ, BYTES_TO_READ, FILTER_SELECTIVITY, likely_row_bytes};
use crate::error::Result;
use crate::format::{Batches, InputFile, ReadRequest, RowFilter, batch_of};

/// Batches that hold less memory than this are joined, if they also have few rows.
const SMALL_BATCH_BYTES: usize = 4 << 20;
/// Tokio counts batches between yields, and a join may take seconds over each. Cancelling waits for a yield.
const LONGEST_TURN: Duration = Duration::from_millis(50);

/// Where a column of the output comes from.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "ballista", derive(serde::Serialize, serde::Deserialize))]
pub(super) enum Output {
    /// This column of the format's batches.
    Read(usize),
    /// The file's value in this array of [`Scan::per_file`].
    PerFile(usize),
    /// The format's positions, added to such a value.
    Arrival(usize),
}

/// Rows leave a scan in the order of their arrival.
pub(super) fn equivalences(schema: &SchemaRef, outputs: &[Output]) -> EquivalenceProperties {
    let arrival = outputs.iter().position(|output| matches!(output, Output::Arrival(_)));
    let order = arrival.map(|at| [PhysicalSortExpr::new_default(Arc::new(Column::new(schema.field(at).name(), at)))]);
    EquivalenceProperties::new_with_orderings(Arc::clone(schema), order)
}

#[derive(Debug, Clone)]
pub(super) struct Scan {
    pub table: Arc<FileTable>,
    /// It keeps the files readable. An executor has none, since the client's does that.
    pub snapshot: Option<Arc<Snapshot>>,
    pub files: Vec<InputFile>,
    #[cfg(feature = "ballista")]
    pub entries: Vec<super::Entry>,
    pub partitions: Vec<Vec<Split>>,
    pub request: Arc<ReadRequest>,
    pub outputs: Vec<Output>,
    /// Arrays with one value for each file.
    pub per_file: Vec<ArrayRef>,
    pub schema: SchemaRef,
    pub is_local: bool,
    /// The stored bytes for each row, if the format can tell.
    pub row_width: Option<f64>,
}

impl Scan {
    fn stored_bytes(&self, Split { file, range }: &Split) -> usize {
        range.end.min(self.files[*file].size()).saturating_sub(range.start) as usize
    }

    /// Adds to a format's batch the columns that come from its file.
    fn complete(&self, batch: &RecordBatch, file: usize) -> Result<RecordBatch> {
        let array = |output: &Output| -> Result<ArrayRef> {
            Ok(match output {
                Output::Read(column) => Arc::clone(batch.column(*column)),
                Output::PerFile(values) => {
                    ScalarValue::try_from_array(&self.per_file[*values], file)?.to_array_of_size(batch.num_rows())?
                }
                Output::Arrival(firsts) => add_wrapping(
                    batch.column(self.request.columns.len()),
                    &Scalar::new(self.per_file[*firsts].slice(file, 1)),
                )?,
            })
        };
        let arrays = self.outputs.iter().map(array).collect::<Result<_>>()?;
        batch_of(&self.schema, arrays, batch.num_rows())
    }

    /// A guess from the sizes of the files and the types of the columns. It reads nothing.
    fn statistics(&self, partition: Option<usize>) -> Statistics {
        let text_width = |kind: &DataType| match kind {
            DataType::Timestamp(..) => 22,
            DataType::Date32 => 11,
            _ => kind.primitive_width().map_or(20, |width| width.min(7) + 1),
        };
        let row_width: usize =
            self.table.stored.iter().map(|column| text_width(&column.data_type.kind.storage())).sum();
        let bytes = self.files.iter().map(InputFile::estimated_length).sum::<u64>() as usize;
        let share = if partition.is_some() { self.partitions.len() } else { 1 };
        let kept = if self.request.filters.iter().all(RowFilter::is_optional) { 1.0 } else { FILTER_SELECTIVITY };
        let rows = (bytes as f64 * kept / self.row_width.unwrap_or(row_width.max(1) as f64)) as usize / share + 1;
        Statistics::new_unknown(&self.schema)
            .with_num_rows(Precision::Inexact(rows))
            .with_total_byte_size(Precision::Inexact(rows.saturating_mul(likely_row_bytes(&self.schema))))
    }
}

#[derive(Debug)]
pub(super) struct FileScanExec {
    pub scan: Arc<Scan>,
    properties: Arc<PlanProperties>,
    metrics: ExecutionPlanMetricsSet,
}

impl FileScanExec {
    pub(super) fn new(scan: Scan) -> Self {
        let properties = PlanProperties::new(
            equivalences(&scan.schema, &scan.outputs),
            Partitioning::UnknownPartitioning(scan.partitions.len()),
            EmissionType::Incremental,
            Boundedness::Bounded,
        );
        let properties = Arc::new(properties.with_scheduling_type(SchedulingType::Cooperative));
        let metrics = ExecutionPlanMetricsSet::new();
        let total = scan.partitions.iter().flatten().map(|split| scan.stored_bytes(split)).sum();
        MetricBuilder::new(&metrics).global_counter(BYTES_TO_READ).add(total);
        Self { scan: Arc::new(scan), properties, metrics }
    }
}

impl DisplayAs for FileScanExec {
    fn fmt_as(&self, _format: DisplayFormatType, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scan = &self.scan;
        let columns: Vec<&str> = scan.schema.fields().iter().map(|field| field.name().as_str()).collect();
        write!(f, "FileScanExec: path={}, files={}", scan.table.location.display(""), scan.files.len())?;
        write!(f, ", partitions={}, columns=[{}]", scan.partitions.len(), columns.join(", "))?;
        scan.request.filters.iter().try_for_each(|filter| write!(f, ", filter={}", filter.predicate))
    }
}

impl ExecutionPlan for FileScanExec {
    fn name(&self) -> &str {
        "FileScanExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        Vec::new()
    }

    fn apply_expressions(
        &self,
        visit: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> PlanResult<TreeNodeRecursion>,
    ) -> PlanResult<TreeNodeRecursion> {
        let mut filters = self.scan.request.filters.iter();
        filters.try_fold(TreeNodeRecursion::Continue, |next, filter| next.visit_sibling(|| visit(&filter.predicate)))
    }

    fn with_new_children(
        self: Arc<Self>,
        _children: Vec<Arc<dyn ExecutionPlan>>,
    ) -> PlanResult<Arc<dyn ExecutionPlan>> {
        Ok(self)
    }

    /// The operators above still test every row.
    fn handle_child_pushdown_result(
        &self,
        _phase: FilterPushdownPhase,
        offered: ChildPushdownResult,
        _config: &ConfigOptions,
    ) -> PlanResult<FilterPushdownPropagation<Arc<dyn ExecutionPlan>>> {
        let scan = self.scan.with_runtime_filters(offered.parent_filters.iter().map(|parent| &parent.filter));
        let updated_node = scan.map(|scan| Arc::new(Self::new(scan)) as _);
        Ok(FilterPushdownPropagation { updated_node, ..FilterPushdownPropagation::all_unsupported(offered) })
    }

    fn metrics(&self) -> Option<MetricsSet> {
        Some(self.metrics.clone_inner())
    }

    fn statistics_from_inputs(
        &self,
        _inputs: &[Arc<Statistics>],
        args: &StatisticsArgs,
    ) -> PlanResult<Arc<Statistics>> {
        Ok(Arc::new(self.scan.statistics(args.partition())))
    }

    fn execute(&self, partition: usize, _context: Arc<TaskContext>) -> PlanResult<SendableRecordBatchStream> {
        let reader = PartitionReader {
            scan: Arc::clone(&self.scan),
            splits: self.scan.partitions.get(partition).cloned().unwrap_or_default().into(),
            current: None,
            small: Vec::new(),
            small_rows: 0,
            small_bytes: 0,
            ready: VecDeque::new(),
            metrics: BaselineMetrics::new(&self.metrics, partition),
            bytes_read: MetricBuilder::new(&self.metrics).counter(BYTES_READ, partition),
            bytes_opened: 0,
            turn_started: Instant::now(),
        };
        let batches = futures::stream::try_unfold(reader, |reader| async { Ok(reader.next().await?) });
        Ok(Box::pin(cooperative(RecordBatchStreamAdapter::new(self.schema(), Box::pin(batches)))))
    }
}

struct PartitionReader {
    scan: Arc<Scan>,
    splits: VecDeque<Split>,
    /// The index and the batches of the file that is open.
    current: Option<(usize, Batches)>,
    /// Batches of small files or of selective filters, which are waiting to be joined.
    small: Vec<RecordBatch>,
    small_rows: usize,
    small_bytes: usize,
    ready: VecDeque<RecordBatch>,
    metrics: BaselineMetrics,
    bytes_read: Count,
    /// The size of the splits so far, of which a format may skip parts.
    bytes_opened: usize,
    turn_started: Instant,
}

impl PartitionReader {
    async fn next(mut self) -> Result<Option<(RecordBatch, Self)>> {
        loop {
            if self.turn_started.elapsed() > LONGEST_TURN {
                tokio::task::yield_now().await;
                self.turn_started = Instant::now();
            }
            if let Some(batch) = self.ready.pop_front() {
                return Ok(Some((batch.record_output(&self.metrics), self)));
            }
            if self.current.is_none() && self.splits.is_empty() {
                return Ok(None);
            }
            // A local file is read on this task, so that its bytes and values stay in this core's cache.
            if self.scan.is_local {
                self.advance()?;
            } else {
                self = blocking(move || self.advance().map(|()| self)).await?;
            }
        }
    }

    /// Reads one batch, or moves on to the next file.
    fn advance(&mut self) -> Result<()> {
        let (scan, time) = (Arc::clone(&self.scan), self.metrics.elapsed_compute().clone());
        let _timer = time.timer();
        if self.current.is_none()
            && let Some(split) = self.splits.pop_front()
        {
            self.bytes_opened += scan.stored_bytes(&split);
            let part = scan.files[split.file].part(split.range).counting_in(&self.bytes_read);
            self.current = Some((split.file, scan.table.codec.read(&part, &scan.request)?));
        }
        match self.current.as_mut().and_then(|(file, batches)| Some((*file, batches.next()?))) {
            Some((file, batch)) => self.push(scan.complete(&batch?, file)?),
            None => {
                self.current = None;
                self.bytes_read.add(self.bytes_opened.saturating_sub(self.bytes_read.value()));
                if self.splits.is_empty() { self.join_small() } else { Ok(()) }
            }
        }
    }

    fn push(&mut self, batch: RecordBatch) -> Result<()> {
        let (rows, size) = (batch.num_rows(), self.scan.request.batch_size.max(1));
        if rows >= size / 4 {
            self.join_small()?;
            self.ready.extend((0..rows).step_by(size).map(|first| batch.slice(first, size.min(rows - first))));
        } else if rows > 0 {
            self.small_rows += rows;
            self.small_bytes += batch.get_array_memory_size();
            self.small.push(batch);
            if self.small_rows >= size * 3 / 4 || self.small_bytes >= SMALL_BATCH_BYTES {
                self.join_small()?;
            }
        }
        Ok(())
    }

    fn join_small(&mut self) -> Result<()> {
        if self.small.len() > 1 {
            self.small = vec![concat_batches(&self.scan.schema, &self.small)?];
        }
        self.ready.extend(self.small.pop());
        (self.small_rows, self.small_bytes) = (0, 0);
        Ok(())
    }
}
