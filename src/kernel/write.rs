//! Runs a closure that computes one row over a batch. `None` or `false` from it is NULL.

use datafusion::arrow::array::BooleanBufferBuilder;
use datafusion::arrow::buffer::NullBuffer;

use super::Call;
use crate::error::{Result, failed};

/// The most bytes that a function which can grow its input may produce at once. A batch that needs more is computed in
/// parts, so in the end this limits a single value.
const MAX_GENERATED_BYTES: usize = 256 << 20;

/// Refuses to let the text of a batch grow by so many bytes that it would pass the limit.
#[inline]
pub(crate) fn ensure_room(out: &[u8], additional: usize) -> Result<()> {
    if out.len().saturating_add(additional) > MAX_GENERATED_BYTES {
        return Err(too_much());
    }
    Ok(())
}

#[cold]
fn too_much() -> crate::Error {
    failed!("A function would generate a value of more than {} MiB.", MAX_GENERATED_BYTES >> 20).for_too_large_a_batch()
}

impl Call<'_> {
    #[inline]
    pub(crate) fn collect<T: Default + Clone>(
        &self,
        mut compute: impl FnMut(usize) -> Result<Option<T>>,
    ) -> Result<(Vec<T>, Option<NullBuffer>)> {
        let mut values = vec![T::default(); self.rows];
        let mut builder = BooleanBufferBuilder::new(self.rows);
        match &self.skipped {
            Some(skipped) => builder.append_buffer(skipped.inner()),
            None => builder.append_n(self.rows, true),
        }
        let (dense, valid) = (self.skipped.is_none(), builder.as_slice_mut());
        for (row, slot) in values.iter_mut().enumerate() {
            if dense || valid[row / 8] & 1 << (row % 8) != 0 {
                match compute(row)? {
                    Some(value) => *slot = value,
                    None => valid[row / 8] &= !(1 << (row % 8)),
                }
            }
        }
        Ok((values, Some(NullBuffer::new(builder.finish())).filter(|nulls| nulls.null_count() > 0)))
    }
}

/// The number of items that `append` adds, or `None` with nothing added.
#[inline(always)]
pub(super) fn appended<T>(
    items: &mut Vec<T>,
    append: impl FnOnce(&mut Vec<T>) -> Result<bool>,
) -> Result<Option<usize>> {
    let start = items.len();
    if append(items)? {
        return Ok(Some(items.len() - start));
    }
    items.truncate(start);
    Ok(None)
}
