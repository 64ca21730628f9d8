//! The event-time temporal join. The versions are held in memory once; the other side streams past them.

use std::hash::BuildHasher;
use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, BooleanArray, RecordBatch, UInt32Array};
use datafusion::arrow::buffer::NullBuffer;
use datafusion::arrow::compute::{concat_batches, take_arrays};
use datafusion::arrow::row::{RowConverter, Rows, SortField};
use datafusion::common::utils::memory::get_record_batch_memory_size;
use datafusion::common::{DataFusionError, internal_datafusion_err};
use datafusion::error::Result;
use datafusion::execution::SendableRecordBatchStream;
use datafusion::execution::memory_pool::MemoryReservation;
use foldhash::fast::RandomState;
use futures::{StreamExt, TryStreamExt, stream};
use hashbrown::HashTable;
use tokio::sync::OnceCell;

use super::cluster::sort_columns;
use super::ordering::{Arrangement, sort_keys};
use super::{Batches, Task, evaluate, raw_times};
use crate::footprint::compacted_batch;
use crate::keys::Keys;

/// A version's place and time, and its share of the tables of keys.
const INDEX_BYTES_PER_ROW: usize = 48;

pub(super) type VersionsCell = OnceCell<Result<Arc<Versions>, Arc<DataFusionError>>>;

#[derive(Debug)]
pub(super) struct Versions {
    batch: RecordBatch,
    /// The rows of `batch` key by key and in order of time, and those times.
    rows: Vec<u32>,
    times: Vec<i64>,
    /// Where each key starts in `rows`, and where the last one ends.
    offsets: Vec<usize>,
    converter: RowConverter,
    keys: Rows,
    key_numbers: HashTable<u32>,
    hasher: RandomState,
    _memory: MemoryReservation,
}

pub(super) fn run(rows: SendableRecordBatchStream, task: Task) -> Batches {
    let joined = async move {
        let load = async || Versions::load(&task).await.map(Arc::new).map_err(Arc::new);
        let versions = task.shared.versions.get_or_init(load).await.clone().map_err(DataFusionError::Shared)?;
        let mut latest = vec![0; versions.keys.num_rows()];
        Ok::<_, DataFusionError>(rows.map(move |batch| versions.join(&batch?, &mut latest, &task)))
    };
    stream::once(joined).try_flatten().boxed()
}

impl Versions {
    async fn load(task: &Task) -> Result<Self> {
        let input = task.second.as_ref().ok_or_else(|| internal_datafusion_err!("a temporal join has two inputs"))?;
        let (memory, mut batches) = (task.reserve(false), Vec::new());
        let mut stream = input.plan.execute(0, Arc::clone(&task.context))?;
        while let Some(batch) = stream.try_next().await? {
            let batch = compacted_batch(&batch)?;
            memory.try_grow(2 * get_record_batch_memory_size(&batch) + INDEX_BYTES_PER_ROW * batch.num_rows())?;
            batches.push(batch);
        }
        let batch = concat_batches(&stream.schema(), &batches)?;
        drop(batches);
        let mut index = Keys::default();
        input.arguments.number(&batch, &mut index)?;
        let (numbers, key_count) = (index.latest(), index.count());
        let (order, options) = sort_columns(&input.arguments, &batch)?;
        let Arrangement { mut rows, offsets } =
            Arrangement::new(numbers.iter().map(|key| *key as u32).zip(0_u32..), key_count);
        sort_keys(&mut rows, &offsets, &order, &options)?;
        let times = raw_times(&order[0])?;
        let times = rows.iter().map(|row| times.value(*row as usize)).collect();

        let first_rows: UInt32Array = offsets[..key_count].iter().map(|offset| rows[*offset]).collect();
        let keys = take_arrays(&evaluate(&input.arguments.keys, &batch)?, &first_rows, None)?;
        let converter = RowConverter::new(keys.iter().map(|key| SortField::new(key.data_type().clone())).collect())?;
        let (keys, hasher) = (converter.convert_columns(&keys)?, RandomState::default());
        let hash = |number: &u32| hasher.hash_one(keys.row(*number as usize).data());
        let mut key_numbers = HashTable::with_capacity(key_count);
        for number in 0..key_count as u32 {
            key_numbers.insert_unique(hash(&number), number, hash);
        }
        Ok(Self { batch, rows, times, offsets, converter, keys, key_numbers, hasher, _memory: memory })
    }

    /// `latest` holds, for each key, how many versions its previous row saw. The next row mostly sees the same.
    fn join(&self, batch: &RecordBatch, latest: &mut [usize], task: &Task) -> Result<RecordBatch> {
        let keys = evaluate(&task.arguments.keys, batch)?;
        let times = raw_times(&task.value(batch)?)?;
        let nulls =
            keys.iter().fold(times.nulls().cloned(), |nulls, key| NullBuffer::union(nulls.as_ref(), key.nulls()));
        let keys = self.converter.convert_columns(&keys)?;
        let mut version = |row: usize| {
            let (key, time) = (keys.row(row), times.value(row));
            let same_key = |number: &u32| self.keys.row(*number as usize) == key;
            let number = *self.key_numbers.find(self.hasher.hash_one(key.data()), same_key)? as usize;
            let start = self.offsets[number];
            let (times, seen) = (&self.times[start..self.offsets[number + 1]], &mut latest[number]);
            if times[..*seen].last().is_some_and(|last| *last > time)
                || times.get(*seen).is_some_and(|next| *next <= time)
            {
                *seen = times.partition_point(|since| *since <= time);
            }
            Some(self.rows[start + seen.checked_sub(1)?])
        };
        let is_known = |row: usize| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row));
        let picks: UInt32Array = (0..batch.num_rows()).map(|row| is_known(row).then(|| version(row))?).collect();
        let found: BooleanArray = datafusion::arrow::compute::is_not_null(&picks)?;
        let added = take_arrays(self.batch.columns(), &picks, None)?.into_iter().chain([Arc::new(found) as ArrayRef]);
        task.output(batch.columns().to_vec(), added, batch.num_rows())
    }
}
