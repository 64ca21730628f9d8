//! A scan as it travels: what to read of each file, and beside that a table of the splits.
//!
//! Ballista gives a task only its own partitions of an in-memory table, and so only its own splits.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray, BinaryArray, RecordBatch, UInt64Array};
use datafusion::arrow::compute::take;
use datafusion::arrow::datatypes::{SchemaRef, UInt64Type};
use datafusion::datasource::memory::MemorySourceConfig;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::EquivalenceProperties;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use futures::{StreamExt, stream};
use serde::{Deserialize, Serialize};

use super::Definition;
use crate::connector::filesystem::scan::{FileScanExec, Output, Scan, equivalences};
use crate::connector::filesystem::splits::Split;
use crate::connector::filesystem::storage::Entry;
use crate::error::Result;
use crate::format::{ReadRequest, RowFilter};
use crate::wire::{self, Expressions};

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct ShippedScan {
    table: Definition,
    columns: Vec<usize>,
    positions: bool,
    #[serde(with = "wire::schema")]
    read_schema: SchemaRef,
    /// The columns and the one condition of each filter.
    filters: Vec<(Vec<usize>, Expressions)>,
    outputs: Vec<Output>,
    #[serde(with = "wire::schema")]
    schema: SchemaRef,
}

/// A split has its file's entry, a start and an end. The values that are the same throughout the file follow.
const SPLIT_COLUMNS: usize = 3;

fn split_table(scan: &Scan, splits: &[Split]) -> Result<RecordBatch> {
    let numbers = |of: &dyn Fn(&Split) -> u64| -> ArrayRef { Arc::new(splits.iter().map(of).collect::<UInt64Array>()) };
    let entries =
        splits.iter().map(|split| wire::to_bytes(&scan.entries[split.file])).collect::<Result<Vec<_>, _>>()?;
    let mut columns = vec![
        Arc::new(BinaryArray::from_iter_values(entries)) as ArrayRef,
        numbers(&|split| split.range.start),
        numbers(&|split| split.range.end),
    ];
    for values in &scan.per_file {
        columns.push(take(values, &numbers(&|split| split.file as u64), None)?);
    }
    let named = columns.into_iter().enumerate().map(|(position, column)| (position.to_string(), column, true));
    Ok(RecordBatch::try_from_iter_with_nullable(named)?)
}

impl ShippedScan {
    /// The scan that a plan is, if executors can do it, and its splits.
    pub(crate) fn of(plan: &dyn ExecutionPlan) -> Result<Option<(Self, Arc<dyn ExecutionPlan>)>> {
        let Some(FileScanExec { scan, .. }) = plan.downcast_ref() else { return Ok(None) };
        let Some(table) = Definition::of(&scan.table) else { return Ok(None) };
        let filter = |RowFilter { columns, schema, predicate, .. }: &RowFilter| {
            (columns.clone(), Expressions { schema: Arc::clone(schema), exprs: vec![Arc::clone(predicate)] })
        };
        let shipped = Self {
            table,
            columns: scan.request.columns.clone(),
            positions: scan.request.positions,
            read_schema: Arc::clone(&scan.request.schema),
            filters: scan.request.filters.iter().map(filter).collect(),
            outputs: scan.outputs.clone(),
            schema: Arc::clone(&scan.schema),
        };
        let splits = scan.partitions.iter().map(|splits| Ok(vec![split_table(scan, splits)?]));
        let (splits, schema) = (splits.collect::<Result<Vec<_>>>()?, split_table(scan, &[])?.schema());
        Ok(Some((shipped, MemorySourceConfig::try_new_exec(&splits, schema, None)?)))
    }

    pub(crate) fn equivalences(&self) -> EquivalenceProperties {
        equivalences(&self.schema, &self.outputs)
    }

    /// Reads the splits of one partition.
    pub(crate) fn read(&self, splits: &RecordBatch, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let table = self.table.open()?.table;
        let storage = table.location.connect(&context.runtime_env())?;
        let [starts, ends] = [1, 2].map(|column| splits.column(column).as_primitive::<UInt64Type>().values());
        let entries = splits.column(0).as_binary::<i32>().iter().flatten().map(wire::from_bytes);
        let entries = entries.collect::<Result<Vec<Entry>, _>>()?;
        let filters = self.filters.iter().flat_map(|(columns, Expressions { schema, exprs })| {
            exprs.iter().cloned().map(|predicate| RowFilter::new(columns.clone(), Arc::clone(schema), predicate))
        });
        let scan = Scan {
            snapshot: None,
            files: entries.iter().map(|entry| table.input(storage.as_ref(), entry)).collect(),
            partitions: vec![(0..entries.len()).map(|file| Split { file, range: starts[file]..ends[file] }).collect()],
            entries,
            request: Arc::new(ReadRequest {
                columns: self.columns.clone(),
                positions: self.positions,
                schema: Arc::clone(&self.read_schema),
                filters: filters.collect(),
                batch_size: context.session_config().batch_size(),
            }),
            outputs: self.outputs.clone(),
            per_file: splits.columns()[SPLIT_COLUMNS..].to_vec(),
            schema: Arc::clone(&self.schema),
            is_local: storage.is_local(),
            row_width: None,
            table: Arc::clone(&table),
        };
        let log_warnings = stream::poll_fn(move |_| {
            table.warnings.take().iter().for_each(|warning| log::warn!("{}", warning.escape_debug()));
            None.into()
        });
        let batches = FileScanExec::new(scan).execute(0, context)?.chain(log_warnings);
        Ok(Box::pin(RecordBatchStreamAdapter::new(Arc::clone(&self.schema), batches)))
    }
}
