//! Top-N and deduplication: each partition prunes its rows before the shuffle, and the survivors are numbered.

use std::cmp::Ordering;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, RecordBatch, UInt64Array};
use datafusion::arrow::compute::SortOptions;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::common::utils::memory::get_record_batch_memory_size;
use datafusion::error::Result;
use datafusion::execution::SendableRecordBatchStream;
use datafusion::execution::memory_pool::MemoryReservation;
use futures::{StreamExt, TryStreamExt, stream};
use smallvec::SmallVec;

use super::cluster::{map_clusters, sort_columns};
use super::ordering::{Comparator, prefixes};
use super::{Batches, Task, gather};
use crate::keys::Keys;

pub(super) fn number(limit: usize, rows: SendableRecordBatchStream, task: Task) -> Batches {
    map_clusters(rows, task, move |clusters, task| {
        let kept = clusters.ranges().flat_map(|key| key.map(|row| row as u32).zip(1_u64..).take(limit));
        let (rows, numbers): (Vec<_>, Vec<_>) = kept.unzip();
        task.output_rows(&clusters.batch, rows, [Arc::new(UInt64Array::from(numbers)) as ArrayRef])
    })
}

pub(super) fn prune(limit: usize, rows: SendableRecordBatchStream, task: Task) -> Batches {
    let pruner = Pruner::new(limit, rows.schema(), task);
    let flushes = stream::try_unfold(Some((rows, pruner)), async |state| -> Result<_> {
        let Some((mut rows, mut pruner)) = state else { return Ok(None) };
        while let Some(batch) = rows.try_next().await? {
            if !pruner.add(batch)? {
                // The step after the shuffle can spill, so all that is held goes there.
                let fresh = Pruner::new(pruner.limit, rows.schema(), pruner.task.clone());
                return Ok(Some((pruner.gather()?, Some((rows, fresh)))));
            }
        }
        Ok(Some((pruner.gather()?, None)))
    });
    flushes.map_ok(|batches| stream::iter(batches).map(Ok)).try_flatten().boxed()
}

/// A row that is among the best of its key so far.
#[derive(Clone, Copy)]
struct Candidate {
    prefix: i64,
    batch: u32,
    row: u32,
}

/// The candidates of a key as a binary heap, with the worst first.
type Heap = SmallVec<Candidate, 1>;

struct Held {
    batch: RecordBatch,
    sort_columns: Vec<ArrayRef>,
}

struct Pruner {
    task: Task,
    schema: SchemaRef,
    limit: usize,
    options: Vec<SortOptions>,
    index: Keys,
    heaps: Vec<Heap>,
    held: Vec<Held>,
    candidates: usize,
    held_rows: usize,
    held_bytes: usize,
    memory: MemoryReservation,
}

/// Rows that have lost are freed once half of those held have, and at least this many batches are held.
const BATCHES_BEFORE_COMPACTING: usize = 32;

impl Pruner {
    fn new(limit: usize, schema: SchemaRef, task: Task) -> Self {
        Self {
            options: task.arguments.order.iter().map(|sort| sort.options).collect(),
            index: Keys::default(),
            memory: task.reserve(true),
            heaps: Vec::new(),
            held: Vec::new(),
            candidates: 0,
            held_rows: 0,
            held_bytes: 0,
            task,
            schema,
            limit,
        }
    }

    fn hold(&mut self, batch: RecordBatch) -> Result<()> {
        self.held_rows += batch.num_rows();
        self.held_bytes += get_record_batch_memory_size(&batch);
        self.held.push(Held { sort_columns: sort_columns(&self.task.arguments, &batch)?.0, batch });
        Ok(())
    }

    /// Takes in a batch, and says whether there is memory for more.
    fn add(&mut self, batch: RecordBatch) -> Result<bool> {
        let number = self.held.len();
        self.hold(batch)?;
        let newest = &self.held[number];
        let prefixes = match newest.sort_columns.first() {
            Some(first) => prefixes(first, self.options[0])?,
            None => vec![0; newest.batch.num_rows()],
        };
        self.task.arguments.number(&newest.batch, &mut self.index)?;
        self.heaps.resize_with(self.index.count(), Heap::new);
        let mut judge = Judge { held: &self.held, options: &self.options, comparators: Default::default() };
        for (row, (key, prefix)) in self.index.latest().iter().zip(prefixes).enumerate() {
            let (heap, candidate) =
                (&mut self.heaps[*key], Candidate { prefix, batch: number as u32, row: row as u32 });
            if heap.len() < self.limit {
                judge.push(heap, candidate)?;
                self.candidates += 1;
            } else if judge.compare(candidate, heap[0])?.is_lt() {
                judge.replace_worst(heap, candidate)?;
            }
        }
        if self.held_rows > (2 * self.candidates).max(BATCHES_BEFORE_COMPACTING * self.task.batch_size()) {
            self.compact()?;
        }
        let heap_bytes = self.heaps.capacity() * size_of::<Heap>() + self.candidates * size_of::<Candidate>();
        Ok(self.memory.try_resize(2 * self.held_bytes + heap_bytes + self.index.memory_size()).is_ok())
    }

    /// Replaces the held batches with ones that hold only candidates.
    fn compact(&mut self) -> Result<()> {
        let batches = self.gather()?;
        let batch_size = self.task.batch_size();
        for (position, candidate) in self.heaps.iter_mut().flatten().enumerate() {
            (candidate.batch, candidate.row) = ((position / batch_size) as u32, (position % batch_size) as u32);
        }
        (self.held, self.held_rows, self.held_bytes) = (Vec::new(), 0, 0);
        batches.into_iter().try_for_each(|batch| self.hold(batch))
    }

    fn gather(&self) -> Result<Vec<RecordBatch>> {
        let (mut places, mut batches) =
            (self.heaps.iter().flatten().map(|kept| (kept.batch, kept.row)).peekable(), Vec::new());
        while places.peek().is_some() {
            batches.push(gather(
                &self.schema,
                self.held.iter().map(|held| &held.batch),
                places.by_ref().take(self.task.batch_size()),
            )?);
        }
        Ok(batches)
    }
}

/// Compares candidates, and keeps heaps in order.
struct Judge<'a> {
    held: &'a [Held],
    options: &'a [SortOptions],
    /// Made for a pair of batches when their prefixes first tie.
    comparators: hashbrown::HashMap<(u32, u32), Comparator>,
}

impl Judge<'_> {
    #[inline]
    fn compare(&mut self, a: Candidate, b: Candidate) -> Result<Ordering> {
        if a.prefix == b.prefix { self.break_tie(a, b) } else { Ok(a.prefix.cmp(&b.prefix)) }
    }

    fn break_tie(&mut self, a: Candidate, b: Candidate) -> Result<Ordering> {
        let columns = |candidate: Candidate| &self.held[candidate.batch as usize].sort_columns;
        let comparator = match self.comparators.entry((a.batch, b.batch)) {
            hashbrown::hash_map::Entry::Occupied(known) => known.into_mut(),
            hashbrown::hash_map::Entry::Vacant(slot) => {
                slot.insert(Comparator::new(columns(a), columns(b), self.options)?)
            }
        };
        Ok(comparator.compare(a.row, b.row))
    }

    #[inline]
    fn push(&mut self, heap: &mut Heap, candidate: Candidate) -> Result<()> {
        let mut hole = heap.len();
        heap.push(candidate);
        while hole > 0 && self.compare(heap[(hole - 1) / 2], candidate)?.is_lt() {
            heap.swap(hole, (hole - 1) / 2);
            hole = (hole - 1) / 2;
        }
        Ok(())
    }

    #[inline]
    fn replace_worst(&mut self, heap: &mut [Candidate], candidate: Candidate) -> Result<()> {
        let mut hole = 0;
        while 2 * hole + 1 < heap.len() {
            let left = 2 * hole + 1;
            let worse = left + usize::from(left + 1 < heap.len() && self.compare(heap[left], heap[left + 1])?.is_lt());
            if self.compare(candidate, heap[worse])?.is_ge() {
                break;
            }
            heap[hole] = heap[worse];
            hole = worse;
        }
        heap[hole] = candidate;
        Ok(())
    }
}
