//! Arithmetic on whole columns of decimals. A bound on their size takes the place of overflow checks in each row.

use std::hint::select_unpredictable;

use datafusion::arrow::array::ArrayRef;

use super::{Call, Numbers};
use crate::cpu::Divisor;
use crate::error::Result;
use crate::java::decimal::{Rounding, power_of_ten, rescale};
use crate::types::TypeKind;

/// Up to these bounds, a sum of two values still fits in 64 and in 128 bits.
const NARROW: i128 = i64::MAX as i128 / 2;
const WIDE: i128 = i128::MAX / 2;

/// Unscaled values. Each operation gives `None` if a result might be too large, and the caller then goes row by row.
pub(crate) struct Decimals {
    values: Numbers<i128>,
    /// No value is further from zero, but for whatever stands in the rows that are NULL.
    bound: i128,
    /// Whether the bound comes from the values, and not from their type.
    is_measured: bool,
}

impl Decimals {
    fn constant(value: i128) -> Self {
        Self { values: Numbers::new(vec![value], 0), bound: value.saturating_abs(), is_measured: true }
    }

    /// With a bound that is less than twice the greatest value, unless it is within `limit` already.
    fn tightened(mut self, limit: i128) -> Self {
        if self.bound > limit && !self.is_measured {
            let bits = self.values.fold(0, |bits, value| bits | (value ^ (value >> 127)));
            (self.bound, self.is_measured) = (self.bound.min(bits.saturating_add(1)), true);
        }
        self
    }

    /// These values, if none is further from zero than `limit`.
    pub(crate) fn within(self, limit: i128) -> Option<Self> {
        Some(self.tightened(limit)).filter(|all| all.bound <= limit)
    }

    pub(crate) fn into_values(self) -> Numbers<i128> {
        self.values
    }

    pub(crate) fn plus(self, other: Self) -> Option<Self> {
        self.summed(other, i128::wrapping_add)
    }

    pub(crate) fn minus(self, other: Self) -> Option<Self> {
        self.summed(other, i128::wrapping_sub)
    }

    fn summed(self, other: Self, operate: impl Fn(i128, i128) -> i128) -> Option<Self> {
        let (a, b) = (self.within(WIDE)?, other.within(WIDE)?);
        let (bound, is_measured) = (a.bound + b.bound, a.is_measured && b.is_measured);
        Some(Self { values: a.values.zip(&b.values, operate), bound, is_measured })
    }

    pub(crate) fn times(self, other: Self) -> Option<Self> {
        let limit = if self.bound.checked_mul(other.bound).is_some() { NARROW } else { 0 };
        let (a, b) = (self.tightened(limit), other.tightened(limit));
        let (bound, is_measured) = (a.bound.checked_mul(b.bound)?, a.is_measured && b.is_measured);
        let values = match a.bound.max(b.bound) {
            ..=NARROW => a.values.zip(&b.values, |a, b| i128::from(a as i64) * i128::from(b as i64)),
            _ => a.values.zip(&b.values, i128::wrapping_mul),
        };
        Some(Self { values, bound, is_measured })
    }

    /// The rounded quotients.
    pub(crate) fn over(self, divisor: Divisor, rounding: Rounding) -> Option<Self> {
        let Self { values, bound, is_measured } = self.tightened(NARROW);
        let (most, half) = (divisor.value() - 1, divisor.value() / 2);
        // What to add before rounding down: to a number that is not negative, and to one that is.
        let (above, below) = match rounding {
            Rounding::HalfUp => (half, most - half),
            Rounding::Down => (0, most),
            Rounding::Floor => (0, 0),
            Rounding::Ceiling => (most, most),
        };
        let values = match bound.max(most) {
            size if size <= NARROW => values.map(move |value| {
                let bias = select_unpredictable((value as i64) < 0, below as i64, above as i64);
                divisor.floor((value as i64).wrapping_add(bias)).into()
            }),
            size if size <= WIDE => values.map(
                #[inline(always)]
                move |value| divisor.floor_wide(value.wrapping_add(select_unpredictable(value < 0, below, above))),
            ),
            _ => return None,
        };
        Some(Self { values, bound: bound / divisor.value() + 1, is_measured })
    }

    /// The remainders, with the sign of the dividend, where 64 bits hold all numbers.
    pub(crate) fn modulo(self, divisor: Divisor) -> Option<Self> {
        let (all, step) = (self.within(NARROW)?, i64::try_from(divisor.value()).ok()?);
        let rest = move |value: i64| value.wrapping_sub(divisor.truncate(value).wrapping_mul(step));
        let values = all.values.map(move |value| rest(value as i64).into());
        Some(Self { values, bound: all.bound.min(divisor.value() - 1), ..all })
    }

    /// With `shift` more digits after the point, or fewer if that is negative.
    pub(crate) fn rescaled(self, shift: i32, rounding: Rounding) -> Option<Self> {
        let power = power_of_ten(shift.unsigned_abs())?;
        match shift {
            0 => Some(self),
            1.. => self.times(Self::constant(power)),
            _ => self.over(Divisor::new(power), rounding),
        }
    }
}

/// The greatest unscaled value of a decimal or integer type, or more.
fn greatest(kind: &TypeKind) -> i128 {
    power_of_ten(kind.exact_digits().map_or(0, |(precision, _)| precision.into())).map_or(i128::MAX, |power| power - 1)
}

impl Call<'_> {
    /// The unscaled values of a decimal or integer type, and their scale.
    pub(crate) fn decimals(&self, position: usize) -> (Numbers<i128>, u8) {
        match self.args[position].kind {
            TypeKind::Decimal(_, scale) => (self.args[position].stored(), *scale),
            _ => (self.integers(position).map(i128::from), 0),
        }
    }

    /// The same values, for arithmetic on the whole column.
    pub(crate) fn bounded_decimals(&self, position: usize) -> Decimals {
        let (values, bound) = (self.decimals(position).0, greatest(self.args[position].kind));
        values.constant().map_or(Decimals { values, bound, is_measured: false }, Decimals::constant)
    }

    /// Unscaled decimals, of which one with too many digits becomes NULL; or integers, which keep the low bits.
    pub(crate) fn finish_decimals(&self, results: Decimals) -> Result<ArrayRef> {
        let values = results.values.clone();
        if !self.output.is_integer() && results.within(greatest(self.output)).is_some() {
            return self.finish(values);
        }
        self.write_decimals(|row| Ok(Some(values.at(row))))
    }

    /// As [`Self::finish_decimals`], row by row.
    pub(crate) fn write_decimals(&self, mut compute: impl FnMut(usize) -> Result<Option<i128>>) -> Result<ArrayRef> {
        let is_integer = self.output.is_integer();
        let greatest = if is_integer { u128::MAX } else { greatest(self.output).unsigned_abs() };
        let (call, values) =
            self.collect_numbers(|row| Ok(compute(row)?.filter(|value| value.unsigned_abs() <= greatest)))?;
        if is_integer { call.finish_integers(values.map(|value| value as i64)) } else { call.finish(values) }
    }

    /// The first argument at the output's scale.
    pub(crate) fn write_rescaled(&self, rounding: Rounding) -> Result<ArrayRef> {
        let shift = i32::from(self.output.scale()) - i32::from(self.args[0].kind.scale());
        if let Some(results) = self.bounded_decimals(0).rescaled(shift, rounding) {
            return self.finish_decimals(results);
        }
        let (values, _) = self.decimals(0);
        self.write_decimals(|row| Ok(rescale(values.at(row), shift, rounding)))
    }
}

#[cfg(test)]
mod tests {
    use num_bigint::BigInt;
    use num_traits::Signed;
    use proptest::prelude::*;

    use super::*;

    const NINES: i128 = 10_i128.pow(38) - 1;

    /// Values of about one size, among them halves of a power of ten and their neighbours.
    fn column() -> impl Strategy<Value = Vec<i128>> {
        (0..127_u32).prop_flat_map(|shift| {
            let half = 5 * 10_i128.pow((NINES >> shift).max(10).ilog10() - 1);
            let near_half = (-3..=3_i128, -1..=1_i128).prop_map(move |(times, step)| times * half + step);
            prop::collection::vec(prop_oneof![(-NINES..=NINES).prop_map(move |n| n >> shift), near_half], 5)
        })
    }

    fn declared(values: &[i128]) -> Decimals {
        let digits = values.iter().map(|value| value.unsigned_abs().max(1).ilog10() + 1).max().unwrap();
        let bound = 10_i128.pow((digits + 3).min(38)) - 1;
        Decimals { values: Numbers::column(values.to_vec()), bound, is_measured: false }
    }

    /// Tells whether there were results.
    fn check(results: Option<Decimals>, exact: impl Fn(usize) -> BigInt) -> bool {
        let Some(Decimals { values, bound, .. }) = results else { return false };
        for (row, value) in values.all().iter().enumerate() {
            assert_eq!(BigInt::from(*value), exact(row));
            assert!(value.abs() <= bound);
        }
        true
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(3000))]

        #[test]
        fn results_are_exact_and_within_their_bound(a in column(), b in column(), digits in 0..39_u32, mode in 0..4_usize) {
            let big = |row: usize| BigInt::from(a[row]);
            let are_small = a.iter().chain(&b).all(|value| value.abs() < 1 << 60);
            let rounding = [Rounding::HalfUp, Rounding::Down, Rounding::Floor, Rounding::Ceiling][mode];
            let quotient = |row: usize, divisor: i128| {
                let rest: BigInt = big(row) % divisor;
                let away = [rest.abs() * 2 >= divisor.into(), false, rest.is_negative(), rest.is_positive()][mode];
                big(row) / divisor + a[row].signum() * i128::from(away)
            };
            let (power, divisor) = (10_i128.pow(digits), b[0].abs().max(1));
            let computed = [
                check(declared(&a).plus(declared(&b)), |row| big(row) + b[row]),
                check(declared(&a).minus(declared(&b)), |row| big(row) - b[row]),
                check(declared(&a).times(declared(&b)), |row| big(row) * b[row]),
                check(declared(&a).over(Divisor::new(divisor), rounding), |row| quotient(row, divisor)),
                check(declared(&a).modulo(Divisor::new(divisor)), |row| big(row) % divisor),
            ];
            prop_assert!(!are_small || computed == [true; 5]);
            check(declared(&a).rescaled(digits as i32, rounding), |row| big(row) * power);
            check(declared(&a).rescaled(-(digits as i32), rounding), |row| quotient(row, power));
        }
    }
}
