//! Arguments and results of a fixed width.
//!
//! [`Numbers::map`] and [`Numbers::zip`] run over whole columns with vector instructions. They are also given
//! whatever stands in the rows that are NULL, so they suit what is cheap and cannot fail.

use datafusion::arrow::array::{Array, ArrayData, ArrayRef, make_array};
use datafusion::arrow::buffer::{Buffer, NullBuffer, ScalarBuffer};
use datafusion::arrow::datatypes::ArrowNativeType;

use super::{Argument, Call};
use crate::cpu::vectorized;
use crate::error::Result;
use crate::types::TypeKind;

/// A value for each row, or the one of a constant.
#[derive(Clone)]
pub(crate) struct Numbers<T: ArrowNativeType> {
    values: ScalarBuffer<T>,
    mask: usize,
}

impl<T: ArrowNativeType> Numbers<T> {
    pub(super) fn new(values: impl Into<ScalarBuffer<T>>, mask: usize) -> Self {
        Self { values: values.into(), mask }
    }

    pub(super) fn column(values: Vec<T>) -> Self {
        Self::new(values, usize::MAX)
    }

    pub(crate) fn is_constant(&self) -> bool {
        self.mask == 0
    }

    pub(crate) fn constant(&self) -> Option<T> {
        self.is_constant().then(|| self.at(0))
    }

    #[inline(always)]
    pub(crate) fn at(&self, row: usize) -> T {
        self.values[row & self.mask]
    }

    pub(super) fn all(&self) -> &[T] {
        &self.values
    }

    #[inline(always)]
    pub(crate) fn map<U: ArrowNativeType>(&self, compute: impl Fn(T) -> U) -> Numbers<U> {
        let values = self.all();
        Numbers::new(fill(values.len(), values.iter().copied(), move |value| (compute(value), true)).0, self.mask)
    }

    /// As [`Self::map`], where `compute` also tells whether its result holds. `None` unless it does in every row.
    #[inline(always)]
    pub(crate) fn try_map<U: ArrowNativeType>(&self, compute: impl Fn(T) -> (U, bool)) -> Option<Numbers<U>> {
        let (values, all_hold) = fill(self.values.len(), self.all().iter().copied(), compute);
        all_hold.then(|| Numbers::new(values, self.mask))
    }

    #[inline(always)]
    pub(crate) fn zip<U: ArrowNativeType>(&self, other: &Self, compute: impl Fn(T, T) -> U) -> Numbers<U> {
        self.zip_checked(other, move |a, b| (compute(a, b), true)).0
    }

    /// As [`Self::try_map`], on pairs.
    #[inline(always)]
    pub(crate) fn try_zip<U: ArrowNativeType>(
        &self,
        other: &Self,
        compute: impl Fn(T, T) -> (U, bool),
    ) -> Option<Numbers<U>> {
        let (results, all_hold) = self.zip_checked(other, compute);
        all_hold.then_some(results)
    }

    #[inline(always)]
    fn zip_checked<U: ArrowNativeType>(&self, other: &Self, compute: impl Fn(T, T) -> (U, bool)) -> (Numbers<U>, bool) {
        let (left, right) = (self.all(), other.all());
        let (values, all_hold) = match (self.constant(), other.constant()) {
            (Some(a), _) => fill(right.len(), right.iter(), move |b| compute(a, *b)),
            (_, Some(b)) => fill(left.len(), left.iter(), move |a| compute(*a, b)),
            _ => fill(left.len(), left.iter().zip(right), move |(a, b)| compute(*a, *b)),
        };
        (Numbers::new(values, self.mask | other.mask), all_hold)
    }

    #[inline(always)]
    pub(super) fn fold(&self, start: T, combine: impl Fn(T, T) -> T) -> T {
        let values = self.all();
        vectorized(
            #[inline(always)]
            move || {
                let mut all = start;
                for value in values {
                    all = combine(all, *value);
                }
                all
            },
        )
    }

    /// The values of a column, or that of a constant so many times.
    pub(super) fn repeated(self, rows: usize) -> ScalarBuffer<T> {
        self.constant().filter(|_| rows != 1).map_or(self.values, |value| vec![value; rows].into())
    }
}

impl Numbers<i64> {
    /// As [`Self::map`]. Values that lie close together, as the days of a batch mostly do, are each computed once.
    #[inline(always)]
    pub(crate) fn map_by_table(&self, compute: impl Fn(i64) -> i64) -> Self {
        let (least, greatest) = (self.fold(i64::MAX, i64::min), self.fold(i64::MIN, i64::max));
        if greatest.abs_diff(least) >= self.values.len() as u64 / 4 {
            return self.map(compute);
        }
        let table = &Self::column((least..=greatest).collect()).map(compute).values[..];
        self.map(move |value| table[(value - least) as usize])
    }
}

/// The results for `count` inputs, and whether all of them hold.
#[inline(always)]
fn fill<T, U: ArrowNativeType>(
    count: usize,
    inputs: impl Iterator<Item = T>,
    compute: impl Fn(T) -> (U, bool),
) -> (Vec<U>, bool) {
    vectorized(
        #[inline(always)]
        move || {
            let mut results = Vec::with_capacity(count);
            let all_hold = extend(&mut results, inputs, compute);
            (results, all_hold)
        },
    )
}

/// Appends as many results as there is room for. Unlike `Vec::extend`, it is sure to be inlined and so vectorized.
#[inline(always)]
pub(super) fn extend<T, U>(
    results: &mut Vec<U>,
    inputs: impl Iterator<Item = T>,
    compute: impl Fn(T) -> (U, bool),
) -> bool {
    let (mut length, mut all_hold) = (results.len(), true);
    for (slot, input) in results.spare_capacity_mut().iter_mut().zip(inputs) {
        let (result, holds) = compute(input);
        slot.write(result);
        (length, all_hold) = (length + 1, all_hold & holds);
    }
    // SAFETY: each slot up to this length was written. Zeroing them first takes a quarter of a cheap kernel's time.
    unsafe { results.set_len(length) };
    all_hold
}

fn stored<T: ArrowNativeType>(array: &ArrayRef, mask: usize) -> Numbers<T> {
    let data = array.to_data();
    Numbers::new(ScalarBuffer::new(data.buffers()[0].clone(), data.offset(), data.len()), mask)
}

/// Whether an array holds integers or times of up to 64 bits, and no NULL.
pub(super) fn are_plain_integers(array: &ArrayRef) -> bool {
    (array.data_type().is_signed_integer() || array.data_type().is_temporal()) && array.null_count() == 0
}

/// The values of any type that is stored as an integer of up to 64 bits.
pub(super) fn stored_integers(array: &ArrayRef, mask: usize) -> Numbers<i64> {
    match array.data_type().primitive_width() {
        Some(1) => stored::<i8>(array, mask).map(i64::from),
        Some(2) => stored::<i16>(array, mask).map(i64::from),
        Some(4) => stored::<i32>(array, mask).map(i64::from),
        _ => stored(array, mask),
    }
}

impl Argument<'_> {
    /// The values as they are stored. Those of strings are their views.
    pub(crate) fn stored<T: ArrowNativeType>(&self) -> Numbers<T> {
        stored(&self.array, self.mask)
    }

    /// The bytes that a value takes, if all take the same.
    pub(crate) fn width(&self) -> Option<usize> {
        self.array.data_type().primitive_width()
    }
}

impl Call<'_> {
    /// Any integer type or interval.
    pub(crate) fn integers(&self, position: usize) -> Numbers<i64> {
        stored_integers(&self.args[position].array, self.args[position].mask)
    }

    pub(crate) fn integers_or(&self, position: usize, default: i64) -> Numbers<i64> {
        if self.has(position) { self.integers(position) } else { Numbers::new(vec![default], 0) }
    }

    /// `FLOAT` or `DOUBLE`.
    pub(crate) fn floats(&self, position: usize) -> Numbers<f64> {
        match &self.args[position] {
            single if *single.kind == TypeKind::Float => single.stored::<f32>().map(f64::from),
            double => double.stored(),
        }
    }

    /// Values of the width of the output's storage.
    pub(crate) fn finish<T: ArrowNativeType>(&self, values: Numbers<T>) -> Result<ArrayRef> {
        self.primitive(values.repeated(self.rows).into_inner(), self.skipped.clone())
    }

    /// Any output that is stored as an integer. A narrow one keeps the low bits.
    pub(crate) fn finish_integers(&self, values: Numbers<i64>) -> Result<ArrayRef> {
        match self.output.storage().primitive_width() {
            Some(1) => self.finish(values.map(|value| value as i8)),
            Some(2) => self.finish(values.map(|value| value as i16)),
            Some(4) => self.finish(values.map(|value| value as i32)),
            _ => self.finish(values),
        }
    }

    /// `FLOAT` or `DOUBLE`.
    pub(crate) fn finish_floats(&self, values: Numbers<f64>) -> Result<ArrayRef> {
        if *self.output == TypeKind::Float {
            self.finish(values.map(|value| value as f32))
        } else {
            self.finish(values)
        }
    }

    pub(super) fn primitive(&self, values: Buffer, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
        Ok(make_array(
            ArrayData::builder(self.output.storage()).len(self.rows).nulls(nulls).add_buffer(values).build()?,
        ))
    }

    /// Computes each row that is not skipped. The call that comes back skips those that gave NULL too.
    #[inline]
    pub(super) fn collect_numbers<T: ArrowNativeType>(
        &self,
        compute: impl FnMut(usize) -> Result<Option<T>>,
    ) -> Result<(Self, Numbers<T>)> {
        let (values, skipped) = self.collect(compute)?;
        Ok((Self { skipped, ..self.clone() }, Numbers::column(values)))
    }

    /// As [`Self::finish_integers`], row by row.
    pub(crate) fn write_integers(&self, compute: impl FnMut(usize) -> Result<Option<i64>>) -> Result<ArrayRef> {
        self.collect_numbers(compute).and_then(|(call, values)| call.finish_integers(values))
    }

    /// As [`Self::finish_floats`], row by row.
    pub(crate) fn write_floats(&self, compute: impl FnMut(usize) -> Result<Option<f64>>) -> Result<ArrayRef> {
        self.collect_numbers(compute).and_then(|(call, values)| call.finish_floats(values))
    }
}
