//! Takes each row from one of two arguments.

use std::hint::select_unpredictable;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, BooleanArray, MAX_INLINE_VIEW_LEN, new_null_array};
use datafusion::arrow::buffer::{BooleanBuffer, Buffer, NullBuffer};
use datafusion::arrow::compute::kernels::zip::zip;
use datafusion::arrow::compute::nullif;
use datafusion::arrow::datatypes::{ArrowNativeType, DataType};

use super::numbers::extend;
use super::write_text::views_into;
use super::{Argument, Call};
use crate::cpu::vectorized;
use crate::error::Result;

impl<'a> Call<'a> {
    /// The constant NULL of the output's type.
    pub(crate) fn null(&self) -> Argument<'a> {
        Argument::new(new_null_array(&self.output.storage(), 1), self.output, true)
    }

    /// A bit for each row, set where the argument is not NULL.
    pub(crate) fn where_present(&self, argument: &Argument) -> BooleanBuffer {
        match &argument.nulls {
            None => BooleanBuffer::new_set(self.rows),
            Some(_) if argument.is_constant() => BooleanBuffer::new_unset(self.rows),
            Some(nulls) => nulls.inner().clone(),
        }
    }

    /// `chosen` in the rows whose bit is set, and `other` in the rest. Both have the output's storage.
    ///
    /// Arrow's `zip` copies each run of rows by itself, which takes 7 ns a row or more where the runs are short.
    pub(crate) fn blend(
        &self,
        bits: &BooleanBuffer,
        chosen: &Argument<'a>,
        other: &Argument<'a>,
    ) -> Result<Argument<'a>> {
        if !bits.has_true() || !bits.has_false() {
            return Ok(if bits.has_true() { chosen } else { other }.clone());
        }
        let present = &(bits & &self.where_present(chosen)) | &(&!bits & &self.where_present(other));
        let is_all_null = |argument: &Argument| argument.is_constant() && argument.is_null(0);
        if is_all_null(chosen) || is_all_null(other) {
            let values = self.spread(if is_all_null(chosen) { other } else { chosen })?;
            return Ok(Argument::new(nullif(&values, &BooleanArray::from(!&present))?, self.output, false));
        }
        let nulls = Some(NullBuffer::new(present)).filter(|nulls| nulls.null_count() > 0);
        let array = match (chosen.width(), chosen.array.data_type()) {
            (Some(1), _) => self.primitive(blended::<i8>(bits, chosen, other, |same| same).into(), nulls)?,
            (Some(2), _) => self.primitive(blended::<i16>(bits, chosen, other, |same| same).into(), nulls)?,
            (Some(4), _) => self.primitive(blended::<i32>(bits, chosen, other, |same| same).into(), nulls)?,
            (Some(8), _) => self.primitive(blended::<i64>(bits, chosen, other, |same| same).into(), nulls)?,
            (Some(16), _) => self.primitive(blended::<i128>(bits, chosen, other, |same| same).into(), nulls)?,
            (_, DataType::Utf8View) => blended_texts(bits, chosen, other, nulls),
            _ => zip(&BooleanArray::from(bits.clone()), chosen, other)?,
        };
        Ok(Argument::new(array, self.output, false))
    }

    /// An argument as the result, with NULL in the rows that are skipped.
    pub(crate) fn finish_argument(&self, argument: &Argument) -> Result<ArrayRef> {
        let column = self.spread(argument)?;
        let Some(skipped) = &self.skipped else { return Ok(column) };
        Ok(nullif(&column, &BooleanArray::from(!skipped.inner()))?)
    }
}

fn blended_texts(bits: &BooleanBuffer, chosen: &Argument, other: &Argument, nulls: Option<NullBuffer>) -> ArrayRef {
    let [first, second] = [chosen, other].map(|argument| argument.array.as_string_view().data_buffers());
    // The columns of a text file point into the same buffers.
    let are_shared = second.len() <= first.len() && first.iter().zip(second).all(|(a, b)| Buffer::ptr_eq(a, b));
    let (added, shift) = if are_shared { (&second[..0], 0) } else { (second, (first.len() as u128) << 64) };
    let renumbered = move |view: u128| view + select_unpredictable(view as u32 > MAX_INLINE_VIEW_LEN, shift, 0);
    views_into(&[first, added].concat(), blended(bits, chosen, other, renumbered), nulls)
}

/// The stored values of `chosen` where a bit is set, else what `adjust` makes of those of `other`.
fn blended<T: ArrowNativeType>(
    bits: &BooleanBuffer,
    chosen: &Argument,
    other: &Argument,
    adjust: impl Fn(T) -> T,
) -> Vec<T> {
    const ROWS: usize = u64::BITS as usize;
    // A constant stands for any run of rows.
    let [chosen, other] = [chosen, other].map(|argument| (argument.stored::<T>().repeated(ROWS), argument.mask));
    vectorized(
        #[inline(always)]
        move || {
            let mut values = Vec::with_capacity(bits.len());
            for (start, word) in (0..bits.len()).step_by(ROWS).zip(bits.bit_chunks().iter_padded()) {
                let rows = ROWS.min(bits.len() - start);
                let pairs = chosen.0[start & chosen.1..][..rows].iter().zip(&other.0[start & other.1..][..rows]);
                extend(&mut values, pairs.enumerate(), |(bit, (a, b))| {
                    (select_unpredictable(word >> bit & 1 == 1, *a, adjust(*b)), true)
                });
            }
            values
        },
    )
}
