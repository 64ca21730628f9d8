//! `UNNEST`, and the repeating of rows that `EXCEPT ALL` and change logs need.

use std::sync::Arc;

use datafusion::arrow::array::{
    Array, ArrayRef, AsArray, Int32Array, RecordBatch, UInt32Array, make_array, new_null_array,
};
use datafusion::arrow::compute::take_arrays;
use datafusion::arrow::datatypes::{Int32Type, Int64Type};
use datafusion::error::Result;
use datafusion::execution::SendableRecordBatchStream;
use futures::{StreamExt, TryStreamExt, stream};

use super::{Batches, Task, batch_of};
use crate::types::null_key;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "ballista", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Collection {
    Array,
    /// An element is two columns, a key and a value.
    Map,
    Multiset,
    /// A `BIGINT` that says how often to give the row.
    Count,
}

struct Elements {
    collection: Collection,
    collections: ArrayRef,
}

impl Elements {
    fn values(&self) -> Vec<ArrayRef> {
        match self.collection {
            Collection::Array => vec![Arc::clone(self.collections.as_list::<i32>().values())],
            Collection::Map => null_key::entries(self.collections.as_map()).columns().to_vec(),
            Collection::Multiset => vec![Arc::clone(self.collections.as_map().keys())],
            Collection::Count => vec![],
        }
    }

    /// The elements of a row, as a range of runs.
    fn runs(&self, row: usize) -> std::ops::Range<usize> {
        let between = |offsets: &[i32]| offsets[row] as usize..offsets[row + 1] as usize;
        match self.collection {
            _ if self.collections.is_null(row) => 0..0,
            Collection::Array => between(self.collections.as_list::<i32>().value_offsets()),
            Collection::Map | Collection::Multiset => between(self.collections.as_map().value_offsets()),
            Collection::Count => row..row + 1,
        }
    }

    /// How often the element of a run occurs.
    fn length(&self, run: usize) -> i64 {
        match self.collection {
            Collection::Array | Collection::Map => 1,
            Collection::Multiset => self.collections.as_map().values().as_primitive::<Int32Type>().value(run).into(),
            Collection::Count => self.collections.as_primitive::<Int64Type>().value(run),
        }
    }

    /// The row, element and 1-based position of every output row.
    fn expand(self, keep_empty: bool) -> impl Iterator<Item = (u32, Option<u32>, Option<i32>)> {
        let (mut next_row, mut runs, mut run, mut repeats, mut position) = (0, 0..0, 0, 0, 0_i32);
        std::iter::from_fn(move || {
            while repeats <= 0 {
                if let Some(next) = runs.next() {
                    (run, repeats) = (next, self.length(next));
                } else if next_row < self.collections.len() {
                    (runs, position) = (self.runs(next_row), 0);
                    next_row += 1;
                    if keep_empty && runs.is_empty() {
                        return Some((next_row as u32 - 1, None, None));
                    }
                } else {
                    return None;
                }
            }
            (repeats, position) = (repeats - 1, position.wrapping_add(1));
            Some((next_row as u32 - 1, Some(run as u32), Some(position)))
        })
    }
}

fn with_empty_collections(batch: &RecordBatch, positions: &[usize]) -> Result<RecordBatch> {
    let mut columns = batch.columns().to_vec();
    for position in positions {
        let nulls = new_null_array(columns[*position].data_type(), batch.num_rows());
        // The column may be `NOT NULL`.
        columns[*position] = make_array(nulls.into_data().into_builder().nulls(None).build()?);
    }
    batch_of(batch.schema_ref(), columns, batch.num_rows())
}

pub(super) fn run(collection: Collection, keep_empty: bool, rows: SendableRecordBatchStream, task: Task) -> Batches {
    let expanded = rows.map(move |batch| -> Result<_> {
        let (batch, task) = (batch?, task.clone());
        let elements = Elements { collection, collections: task.value(&batch)? };
        let batch = with_empty_collections(&batch, &task.blank)?;
        let (values, mut unread) = (elements.values(), elements.expand(keep_empty));
        Ok(stream::iter(std::iter::from_fn(move || {
            let (rows, picks, positions): (Vec<_>, Vec<_>, Vec<_>) = unread.by_ref().take(task.batch_size()).collect();
            (!rows.is_empty()).then(|| {
                let mut added = take_arrays(&values, &UInt32Array::from(picks), None)?;
                added.push(Arc::new(Int32Array::from(positions)));
                task.output_rows(&batch, rows, added)
            })
        })))
    });
    expanded.try_flatten().boxed()
}
