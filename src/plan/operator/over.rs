//! The common `OVER` functions, computed a column at a time.

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::Arc;

use datafusion::arrow::array::{
    Array, ArrayRef, ArrowPrimitiveType, AsArray, Int64Array, PrimitiveArray, UInt32Array, UInt64Array, make_comparator,
};
use datafusion::arrow::compute::{SortOptions, partition, take};
use datafusion::arrow::datatypes::{ArrowNativeTypeOp, DataType, Decimal128Type, Float64Type, Int64Type};
use datafusion::error::Result;
use datafusion::execution::SendableRecordBatchStream;

use super::cluster::{Clusters, map_clusters, sort_columns};
use super::{Batches, Task, evaluate};

/// The call at each position reads the value argument at that position.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "ballista", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum OverCall {
    RowNumber,
    Rank,
    DenseRank,
    /// The value this many rows further on.
    Neighbour(i64),
    Aggregate(Fold, Frame),
}

/// An aggregate of the values that are not NULL.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "ballista", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Fold {
    Count,
    /// Of `BIGINT`, `DOUBLE` or 128-bit decimals.
    Sum,
    Min,
    Max,
    First,
    Last,
}

/// The ends of a frame as distances from the current row, in the direction of the order. `None` is unbounded.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "ballista", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Frame {
    /// The distances count rows. Otherwise 0 is the row's peers, and others are between values of a `BIGINT` sort key.
    pub counts_rows: bool,
    pub start: Option<i64>,
    pub end: Option<i64>,
    /// How many of the last sort keys only put peers in order. All frames of an operator agree on that.
    pub tie_breakers: usize,
}

pub(super) fn run(calls: Vec<OverCall>, rows: SendableRecordBatchStream, task: Task) -> Batches {
    let tie_breakers = calls.iter().find_map(|call| match call {
        OverCall::Aggregate(_, frame) => Some(frame.tie_breakers),
        _ => None,
    });
    map_clusters(rows, task, move |clusters, task| {
        let (mut order, options) = sort_columns(&task.arguments, &clusters.batch)?;
        order.truncate(order.len() - tie_breakers.unwrap_or(0));
        let partitions = Partitions { clusters: &clusters, order, options, peers: OnceCell::new() };
        let values = evaluate(&task.arguments.values, &clusters.batch)?;
        let result_types = task.schema.fields()[clusters.batch.num_columns()..].iter().map(|field| field.data_type());
        let results = calls
            .iter()
            .zip(&values)
            .zip(result_types)
            .map(|((call, value), result)| partitions.compute(*call, value, result));
        task.output(clusters.batch.columns().to_vec(), results.collect::<Result<Vec<_>>>()?, clusters.batch.num_rows())
    })
}

struct Partitions<'a> {
    clusters: &'a Clusters,
    order: Vec<ArrayRef>,
    options: Vec<SortOptions>,
    /// For each row, the rows of its key that sort equal to it.
    peers: OnceCell<Vec<Range<u32>>>,
}

impl Partitions<'_> {
    /// A value for each row, from the row and the rows of its key.
    fn map_rows<T>(&self, mut value: impl FnMut(usize, &Range<usize>) -> T) -> Vec<T> {
        let mut values = Vec::with_capacity(self.clusters.batch.num_rows());
        self.clusters.ranges().for_each(|key| values.extend(key.clone().map(|row| value(row, &key))));
        values
    }

    fn peers(&self) -> Result<&[Range<u32>]> {
        if let Some(peers) = self.peers.get() {
            return Ok(peers);
        }
        let runs = if self.order.is_empty() { vec![] } else { partition(&self.order)?.ranges() };
        let mut runs = runs.iter().peekable();
        Ok(self.peers.get_or_init(|| {
            self.map_rows(|row, key| {
                while runs.next_if(|run| run.end <= row).is_some() {}
                let run = runs.peek().copied().unwrap_or(key);
                run.start.max(key.start) as u32..run.end.min(key.end) as u32
            })
        }))
    }

    fn compute(&self, call: OverCall, value: &ArrayRef, result: &DataType) -> Result<ArrayRef> {
        let numbers = match call {
            OverCall::RowNumber => self.map_rows(|row, key| (row - key.start) as u64 + 1),
            OverCall::Rank => {
                let peers = self.peers()?;
                self.map_rows(|row, key| u64::from(peers[row].start) - key.start as u64 + 1)
            }
            OverCall::DenseRank => {
                let (peers, mut rank) = (self.peers()?, 0);
                self.map_rows(|row, key| {
                    rank = if row == key.start { 1 } else { rank + u64::from(peers[row].start as usize == row) };
                    rank
                })
            }
            OverCall::Neighbour(distance) => {
                let neighbour = |row: usize, key: &Range<usize>| {
                    row.checked_add_signed(distance as isize).filter(|other| key.contains(other))
                };
                let rows = self.map_rows(|row, key| neighbour(row, key).map(|other| other as u32));
                return Ok(take(value, &UInt32Array::from(rows), None)?);
            }
            OverCall::Aggregate(fold, frame) => return aggregate(fold, &self.frames(frame)?, value, result),
        };
        Ok(Arc::new(UInt64Array::from(numbers)))
    }

    fn frames(&self, frame: Frame) -> Result<Vec<Range<u32>>> {
        let (starts, ends) =
            (self.edges(frame.counts_rows, frame.start, false)?, self.edges(frame.counts_rows, frame.end, true)?);
        Ok(starts.into_iter().zip(ends).map(|(start, end)| start..end).collect())
    }

    /// For each row, the first row of its frame, or the first row after it.
    fn edges(&self, counts_rows: bool, distance: Option<i64>, is_end: bool) -> Result<Vec<u32>> {
        let Some(distance) = distance else {
            return Ok(self.map_rows(|_, key| if is_end { key.end } else { key.start } as u32));
        };
        if counts_rows {
            let edge = |row: usize| row.saturating_add_signed(distance.saturating_add(is_end.into()) as isize);
            return Ok(self.map_rows(|row, key| edge(row).clamp(key.start, key.end) as u32));
        }
        let peers = self.peers()?;
        let peer_edge = |row: usize| if is_end { peers[row].end } else { peers[row].start };
        if distance == 0 {
            return Ok(self.map_rows(|row, _| peer_edge(row)));
        }
        let (positions, SortOptions { descending, nulls_first }) =
            (self.order[0].as_primitive::<Int64Type>(), self.options[0]);
        let position = |row: usize| match positions.is_valid(row) {
            true => i128::from(positions.value(row)) * if descending { -1 } else { 1 },
            false if nulls_first => i128::MIN,
            false => i128::MAX,
        };
        let mut edge = 0;
        Ok(self.map_rows(|row, key| {
            if positions.is_null(row) {
                return peer_edge(row);
            }
            let limit = position(row) + i128::from(distance) + i128::from(is_end);
            edge = edge.max(key.start);
            while edge < key.end && position(edge) < limit {
                edge += 1;
            }
            edge as u32
        }))
    }
}

fn aggregate(fold: Fold, frames: &[Range<u32>], value: &ArrayRef, result: &DataType) -> Result<ArrayRef> {
    let nulls = value.logical_nulls();
    let known = |row: u32| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row as usize)).then_some(row);
    let rows = match (fold, result) {
        (Fold::Count, _) => {
            let counts = slide(frames, |row| known(row).map(|_| 1), |a, b| a + b);
            return Ok(Arc::new(Int64Array::from_iter_values(counts.into_iter().map(|count| count.unwrap_or(0)))));
        }
        (Fold::Sum, DataType::Int64) => return Ok(sums::<Int64Type>(frames, value, result)),
        (Fold::Sum, DataType::Float64) => return Ok(sums::<Float64Type>(frames, value, result)),
        (Fold::Sum, _) => return Ok(sums::<Decimal128Type>(frames, value, result)),
        (Fold::First, _) => slide(frames, known, |first, _| first),
        (Fold::Last, _) => slide(frames, known, |_, last| last),
        (Fold::Min | Fold::Max, _) => {
            let compare = make_comparator(value, value, SortOptions::new(fold == Fold::Max, true))?;
            slide(frames, known, |a, b| if compare(a as usize, b as usize).is_le() { a } else { b })
        }
    };
    Ok(take(value, &UInt32Array::from(rows), None)?)
}

fn sums<T: ArrowPrimitiveType>(frames: &[Range<u32>], value: &ArrayRef, result: &DataType) -> ArrayRef {
    let values = value.as_primitive::<T>();
    let sums =
        slide(frames, |row| values.is_valid(row as usize).then(|| values.value(row as usize)), T::Native::add_wrapping);
    Arc::new(sums.into_iter().collect::<PrimitiveArray<T>>().with_data_type(result.clone()))
}

/// Folds each of some frames that never move backwards, in constant time a frame and without undoing a step.
///
/// A frame is cut at a pivot. The folds of all tails before the pivot are stored, and the part after it only grows.
fn slide<T: Copy>(
    frames: &[Range<u32>],
    value: impl Fn(u32) -> Option<T>,
    combine: impl Fn(T, T) -> T,
) -> Vec<Option<T>> {
    let merge = |a: Option<T>, b: Option<T>| a.zip(b).map(|(a, b)| combine(a, b)).or(a).or(b);
    let (mut tails, mut pivot, mut head, mut head_end) = (Vec::new(), 0, None, 0);
    let fold = |frame: &Range<u32>| {
        if frame.start >= head_end {
            (pivot, head, head_end) = (frame.start, None, frame.start);
        } else if frame.start > pivot {
            (pivot, head) = (head_end, None);
            tails.clear();
            (frame.start..pivot).rev().for_each(|row| tails.push(merge(value(row), tails.last().copied().flatten())));
        }
        head = (head_end..frame.end).fold(head, |head, row| merge(head, value(row)));
        head_end = head_end.max(frame.end);
        let tail = (frame.start < pivot).then(|| tails[(pivot - frame.start) as usize - 1]);
        merge(tail.flatten(), head)
    };
    frames.iter().map(fold).collect()
}
