//! The bytes that rows take.
//!
//! Arrow tells the size of an array's buffers. A slice keeps more of them than it uses, and after a join thousands of
//! rows share one text, which each then copies. Here a row counts for its own values.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use datafusion::arrow::array::{
    Array, ArrayData, ArrayRef, AsArray, MAX_INLINE_VIEW_LEN, OffsetSizeTrait, RecordBatch, RecordBatchOptions,
    StringViewArray, make_array,
};
use datafusion::arrow::buffer::Buffer;
use datafusion::arrow::datatypes::DataType;
use datafusion::common::scalar::copy_array_data;

use crate::error::Result;

/// An estimate reads the length of one text in so many. It is a prime, so that it seldom falls in step with the data.
const SAMPLE_STEP: usize = 31;
const FEWEST_SAMPLES: usize = 8;

pub(crate) fn has_variable_width(of: &DataType) -> bool {
    match of {
        DataType::Struct(fields) => fields.iter().any(|field| has_variable_width(field.data_type())),
        DataType::Null | DataType::Boolean => false,
        other => other.primitive_width().is_none(),
    }
}

pub(crate) fn exact_bytes(array: &dyn Array) -> usize {
    bytes_of(array, 0..array.len(), 1)
}

/// It takes a small part of the time that reading the rows does.
pub(crate) fn estimated_bytes(array: &dyn Array, rows: Range<usize>) -> usize {
    bytes_of(array, rows, SAMPLE_STEP)
}

/// An estimate for whole columns.
pub(crate) fn bytes_in(columns: &[ArrayRef]) -> usize {
    columns.iter().map(|column| estimated_bytes(column, 0..column.len())).sum()
}

fn bytes_of(array: &dyn Array, rows: Range<usize>, step: usize) -> usize {
    fn between<O: OffsetSizeTrait>(offsets: &[O], rows: &Range<usize>) -> Range<usize> {
        offsets[rows.start].as_usize()..offsets[rows.end].as_usize()
    }
    let of_views = |views: &[u128], buffers: &[Buffer]| {
        let step = if rows.len() < FEWEST_SAMPLES * step { 1 } else { step };
        let sampled = if buffers.is_empty() { &[] } else { &views[rows.clone()] };
        let lengths = sampled.iter().step_by(step).map(|view| *view as u32);
        let long: usize = lengths.filter(|length| *length > MAX_INLINE_VIEW_LEN).map(|length| length as usize).sum();
        size_of::<u128>() * rows.len() + long * step
    };
    let contents = match array.data_type() {
        DataType::Utf8View => return of_views(array.as_string_view().views(), array.as_string_view().data_buffers()),
        DataType::BinaryView => return of_views(array.as_binary_view().views(), array.as_binary_view().data_buffers()),
        DataType::Struct(_) => {
            return array.as_struct().columns().iter().map(|field| bytes_of(field, rows.clone(), step)).sum();
        }
        DataType::Utf8 => between(array.as_string::<i32>().offsets(), &rows).len(),
        DataType::LargeUtf8 => between(array.as_string::<i64>().offsets(), &rows).len(),
        DataType::Binary => between(array.as_binary::<i32>().offsets(), &rows).len(),
        DataType::LargeBinary => between(array.as_binary::<i64>().offsets(), &rows).len(),
        DataType::List(_) => {
            let lists = array.as_list::<i32>();
            bytes_of(lists.values(), between(lists.offsets(), &rows), step)
        }
        DataType::Map(..) => bytes_of(array.as_map().entries(), between(array.as_map().offsets(), &rows), step),
        other => return other.primitive_width().unwrap_or(1) * rows.len(),
    };
    size_of::<i32>() * rows.len() + contents
}

/// The same values, copied if they keep much memory alive that they do not use.
pub(crate) fn compacted(array: &ArrayRef) -> Result<ArrayRef> {
    const NEGLIGIBLE: usize = 4 << 10;
    if array.get_buffer_memory_size() <= 2 * estimated_bytes(array, 0..array.len()) + NEGLIGIBLE {
        return Ok(ArrayRef::clone(array));
    }
    Ok(make_array(without_unused_text(copy_array_data(&array.to_data()))?))
}

pub(crate) fn compacted_batch(batch: &RecordBatch) -> Result<RecordBatch> {
    let columns = batch.columns().iter().map(compacted).collect::<Result<_>>()?;
    let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
    Ok(RecordBatch::try_new_with_options(batch.schema(), columns, &options)?)
}

fn without_unused_text(data: ArrayData) -> Result<ArrayData> {
    if *data.data_type() == DataType::Utf8View {
        return Ok(trimmed_texts(StringViewArray::from(data)).into_data());
    }
    if data.child_data().is_empty() {
        return Ok(data);
    }
    let children = data.child_data().iter().cloned().map(without_unused_text).collect::<Result<_>>()?;
    Ok(data.into_builder().child_data(children).build()?)
}

/// The texts in buffers of their own, unless they share so much that the copy would be larger.
pub(crate) fn trimmed_texts(texts: StringViewArray) -> StringViewArray {
    let kept: usize = texts.data_buffers().iter().map(Buffer::capacity).sum();
    if kept > 0 && texts.total_buffer_bytes_used() < kept { texts.gc() } else { texts }
}

/// Counts the rows and bytes that something has produced, on all threads.
#[derive(Debug, Default)]
pub(crate) struct Meter {
    rows: AtomicUsize,
    bytes: AtomicUsize,
}

impl Meter {
    pub(crate) fn record(&self, columns: &[ArrayRef], rows: usize) {
        self.bytes.fetch_add(bytes_in(columns), Ordering::Relaxed);
        self.rows.fetch_add(rows, Ordering::Relaxed);
    }

    /// The rows and bytes so far.
    pub(crate) fn read(&self) -> (usize, usize) {
        (self.rows.load(Ordering::Relaxed), self.bytes.load(Ordering::Relaxed))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use datafusion::arrow::array::{ListArray, UInt32Array};
    use datafusion::arrow::buffer::OffsetBuffer;
    use datafusion::arrow::compute::take;
    use datafusion::arrow::datatypes::Field;

    use super::*;

    #[test]
    fn shared_text_counts_for_each_row_and_is_not_copied() {
        let text = StringViewArray::from_iter_values(["x".repeat(984)]);
        let shared = take(&text, &UInt32Array::from_value(0, 31_000), None).unwrap();
        assert_eq!((exact_bytes(&shared), estimated_bytes(&shared, 0..3100)), (31_000_000, 3_100_000));
        assert!(compacted(&shared.slice(0, 100)).unwrap().get_buffer_memory_size() < 100_000);
    }

    #[test]
    fn a_slice_of_lists_lets_go_of_the_others() {
        let texts = Arc::new(StringViewArray::from_iter_values((0..2000).map(|n| format!("{n:984}"))));
        let item = Arc::new(Field::new_list_field(DataType::Utf8View, true));
        let lists: ArrayRef = Arc::new(ListArray::new(item, OffsetBuffer::from_lengths([2; 1000]), texts, None));
        let (slice, copy) = (lists.slice(500, 3), compacted(&lists.slice(500, 3)).unwrap());
        assert_eq!((exact_bytes(&slice), &copy), (6012, &slice));
        assert!(copy.get_buffer_memory_size() < 8000);
    }
}
