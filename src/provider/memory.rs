//! A mocked table that is held in memory.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use datafusion::arrow::array::{Int8Array, Int64Array, RecordBatch, new_null_array};
use datafusion::arrow::compute::partition;
use datafusion::arrow::datatypes::{DataType, Field, Fields, Schema as ArrowSchema, SchemaRef};
use datafusion::catalog::TableProvider;
use datafusion::common::ScalarValue;
use datafusion::common::utils::get_row_at_idx;
use datafusion::datasource::MemTable;
use datafusion::execution::TaskContext;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryReservation};
use parking_lot::Mutex;

use crate::catalog::{ColumnKind, TableDefinition};
use crate::connector::{ARRIVAL, CHANGE, Sink, SinkWriter, Transaction, WriteRequest, written_columns};
use crate::error::Result;
use crate::footprint::compacted_batch;
use crate::format::Change;

/// The values of a table's partition keys. A table with no such keys is one partition.
type Partition = Vec<ScalarValue>;

/// Clones share their rows. As in an upsert sink, a row replaces an earlier one that has the same primary key.
#[derive(Debug, Clone)]
pub(super) struct MemoryTable {
    schema: SchemaRef,
    /// For each field, its place among the written columns. Virtual metadata has none, and is NULL.
    written_at: Vec<Option<usize>>,
    key: Vec<String>,
    partition_keys: Vec<String>,
    rows: Arc<Mutex<Vec<Rows>>>,
}

/// Rows of one partition, which count against the memory limit for as long as they are kept.
#[derive(Debug)]
struct Rows {
    partition: Partition,
    batch: RecordBatch,
    _memory: MemoryReservation,
}

impl MemoryTable {
    pub(super) fn new(table: &TableDefinition) -> Self {
        let declared = &table.schema;
        let stored: Vec<_> =
            declared.columns.iter().filter(|column| !matches!(column.kind, ColumnKind::Computed(_))).collect();
        let written = written_columns(declared);
        let written_at: Vec<_> =
            stored.iter().map(|column| written.iter().position(|field| field.name == column.name)).collect();
        let fields = stored.iter().zip(&written_at).map(|(column, place)| {
            column.data_type.storage_field(&column.name).with_nullable(column.data_type.nullable || place.is_none())
        });

        Self {
            schema: Arc::new(ArrowSchema::new(fields.collect::<Fields>())),
            key: declared.primary_key.as_ref().map(|key| key.columns.clone()).unwrap_or_default(),
            partition_keys: table.partition_keys.clone(),
            written_at,
            rows: Arc::default(),
        }
    }

    pub(super) fn has_shape_of(&self, other: &Self) -> bool {
        (&self.schema, &self.written_at, &self.key) == (&other.schema, &other.written_at, &other.key)
            && self.partition_keys == other.partition_keys
    }

    /// The rows in the order in which they were written. With a key they are a change log of upserts.
    pub(super) fn provider(&self) -> Result<Arc<dyn TableProvider>> {
        let rows = self.rows.lock();
        let has_changes = !self.key.is_empty() && !rows.is_empty();
        let hidden = [Some((ARRIVAL, DataType::Int64)), has_changes.then_some((CHANGE, DataType::Int8))];
        let hidden = hidden.into_iter().flatten().map(|(name, of)| Arc::new(Field::new(name, of, false)));
        let schema = Arc::new(ArrowSchema::new(self.schema.fields().iter().cloned().chain(hidden).collect::<Fields>()));
        let (mut batches, mut arrived) = (Vec::new(), 0);
        for Rows { batch, .. } in rows.iter() {
            let (mut columns, count) = (batch.columns().to_vec(), batch.num_rows());
            columns.push(Arc::new(Int64Array::from_iter_values(arrived..arrived + count as i64)));
            columns.extend(has_changes.then(|| Arc::new(Int8Array::from_value(Change::Insertion as i8, count)) as _));
            batches.push(RecordBatch::try_new(Arc::clone(&schema), columns)?);
            arrived += count as i64;
        }
        Ok(Arc::new(MemTable::try_new(schema, vec![batches])?))
    }
}

impl Sink for MemoryTable {
    fn begin(&self, request: &WriteRequest, context: &TaskContext) -> Result<Box<dyn Transaction>> {
        let value = |key: &String| Some(request.static_partition.iter().find(|(name, _)| name == key)?.1.clone());
        let named = self.partition_keys.iter().map(value).collect();
        let memory = MemoryConsumer::new("A mock in memory").register(context.memory_pool());
        let (table, overwrite) = (self.clone(), request.overwrite);
        Ok(Box::new(Insertion { table, overwrite, named, memory, by_task: Mutex::default() }))
    }

    fn can_overwrite(&self) -> bool {
        true
    }
}

struct Insertion {
    table: MemoryTable,
    overwrite: bool,
    /// The partition that the statement names in full. `OVERWRITE` empties it even if it receives no rows.
    named: Option<Partition>,
    memory: MemoryReservation,
    by_task: Mutex<BTreeMap<usize, Vec<Rows>>>,
}

impl Transaction for Insertion {
    fn writer(&self, task: usize) -> Result<Box<dyn SinkWriter + '_>> {
        Ok(Box::new(TaskWriter { insertion: self, task }))
    }

    /// The rows appear only here, so there is never anything to roll back.
    fn finish(&mut self) {
        let added: Vec<_> = std::mem::take(self.by_task.get_mut()).into_values().flatten().collect();
        let mut rows = self.table.rows.lock();
        if self.overwrite {
            let replaced: HashSet<_> = added.iter().map(|rows| &rows.partition).chain(&self.named).collect();
            rows.retain(|rows| !replaced.contains(&rows.partition));
        }
        rows.extend(added);
    }
}

struct TaskWriter<'a> {
    insertion: &'a Insertion,
    task: usize,
}

impl SinkWriter for TaskWriter<'_> {
    fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let MemoryTable { schema, written_at, partition_keys, .. } = &self.insertion.table;
        let columns = schema.fields().iter().zip(written_at).map(|(field, place)| match place {
            Some(index) => Arc::clone(batch.column(*index)),
            None => new_null_array(field.data_type(), batch.num_rows()),
        });
        let batch = RecordBatch::try_new(Arc::clone(schema), columns.collect())?;
        let keys: Vec<_> = partition_keys.iter().filter_map(|key| batch.column_by_name(key).cloned()).collect();
        let runs = if keys.is_empty() { Vec::from_iter(Some(0..batch.num_rows())) } else { partition(&keys)?.ranges() };
        let mut by_task = self.insertion.by_task.lock();
        for run in runs.into_iter().filter(|run| !run.is_empty()) {
            let (batch, memory) =
                (compacted_batch(&batch.slice(run.start, run.len()))?, self.insertion.memory.new_empty());
            memory.try_grow(batch.get_array_memory_size())?;
            let rows = Rows { partition: get_row_at_idx(&keys, run.start)?, batch, _memory: memory };
            by_task.entry(self.task).or_default().push(rows);
        }
        Ok(())
    }
}
