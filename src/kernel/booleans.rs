//! Arguments and results that are truth values.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray, BooleanArray};
use datafusion::arrow::buffer::{BooleanBuffer, Buffer};
use datafusion::arrow::datatypes::ArrowNativeType;

use super::{Call, Numbers};
use crate::cpu::vectorized;
use crate::error::Result;

pub(crate) struct Booleans {
    values: BooleanBuffer,
    mask: usize,
}

impl Booleans {
    #[inline]
    pub(crate) fn at(&self, row: usize) -> bool {
        self.values.value(row & self.mask)
    }

    /// One for true and zero for false.
    pub(crate) fn as_numbers(&self) -> Numbers<i8> {
        const EACH_BYTE: u64 = u64::MAX / 0xff;
        // Each byte keeps another bit of its copy, and the sum carries that to its top.
        let spread = |bits: &u8| (((u64::from(*bits) * EACH_BYTE) & 0x8040_2010_0804_0201) + 0x7f * EACH_BYTE) >> 7;
        let words: Vec<_> = self.values.sliced().iter().map(|bits| (spread(bits) & EACH_BYTE).to_le()).collect();
        Numbers::new(Buffer::from_vec(words).slice_with_length(0, self.values.len()), self.mask)
    }
}

impl Call<'_> {
    pub(crate) fn booleans(&self, position: usize) -> Booleans {
        Booleans { values: self.args[position].array.as_boolean().values().clone(), mask: self.args[position].mask }
    }

    /// A bit for each row, set where the argument is true, and not where it is NULL.
    pub(crate) fn where_true(&self, position: usize) -> Result<BooleanBuffer> {
        let column = self.column(position)?;
        let truths = column.as_boolean().values();
        Ok(column.nulls().map_or_else(|| truths.clone(), |nulls| truths & nulls.inner()))
    }

    /// A bit for each row, set where the value passes a test.
    #[inline]
    pub(crate) fn where_holds<T: ArrowNativeType>(
        &self,
        values: Numbers<T>,
        test: impl Fn(T) -> bool,
    ) -> BooleanBuffer {
        packed(&values.repeated(self.rows), test)
    }

    pub(crate) fn finish_booleans(&self, truths: BooleanBuffer) -> Result<ArrayRef> {
        Ok(Arc::new(BooleanArray::new(truths, self.skipped.clone())))
    }

    pub(crate) fn write_booleans(&self, compute: impl FnMut(usize) -> Result<Option<bool>>) -> Result<ArrayRef> {
        let (values, nulls) = self.collect(compute)?;
        Ok(Arc::new(BooleanArray::new(packed(&values, |value| value), nulls)))
    }
}

#[inline(always)]
fn packed<T: Copy>(values: &[T], test: impl Fn(T) -> bool) -> BooleanBuffer {
    let (whole, rest) = values.as_chunks::<32>();
    let mut words = vec![0_u32; whole.len() + 1];
    let word = |part: &[T]| part.iter().enumerate().fold(0, |word, (bit, value)| word | u32::from(test(*value)) << bit);
    words[whole.len()] = word(rest).to_le();
    vectorized(
        #[inline(always)]
        || {
            for (slot, part) in words.iter_mut().zip(whole) {
                *slot = word(part).to_le();
            }
        },
    );
    BooleanBuffer::new(Buffer::from_vec(words), 0, values.len())
}
