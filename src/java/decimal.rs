//! `BigDecimal` arithmetic on unscaled values. `None` is a result that does not fit in 128 bits.

use std::hint::select_unpredictable;

use datafusion::arrow::datatypes::i256;
use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};

use super::text::parse_float;

const POWERS_OF_TEN: [i128; 39] = {
    let mut powers = [1; 39];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

#[inline]
pub(crate) fn power_of_ten(exponent: u32) -> Option<i128> {
    POWERS_OF_TEN.get(exponent as usize).copied()
}

/// What becomes of the digits that are dropped.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Rounding {
    HalfUp,
    Down,
    Floor,
    Ceiling,
}

/// A product. Factors with few enough bits need no overflow check, which is slow on 128 bits.
#[inline(always)]
pub(crate) fn times(a: i128, b: i128) -> Option<i128> {
    match (i64::try_from(a), i64::try_from(b)) {
        (Ok(a), Ok(b)) => Some(i128::from(a) * i128::from(b)),
        _ if a.unsigned_abs().leading_zeros() + b.unsigned_abs().leading_zeros() > 128 => Some(a.wrapping_mul(b)),
        _ => a.checked_mul(b),
    }
}

/// A quotient by a positive divisor.
#[inline(always)]
fn rounded_quotient(value: i128, divisor: i128, rounding: Rounding) -> i128 {
    let (quotient, rest) = match (i64::try_from(value), i64::try_from(divisor)) {
        (Ok(value), Ok(divisor)) => ((value / divisor).into(), (value % divisor).into()),
        _ => (value / divisor, value % divisor),
    };
    let away = match rounding {
        Rounding::HalfUp => i128::abs(rest) >= divisor - i128::abs(rest),
        Rounding::Down => false,
        Rounding::Floor => rest < 0,
        Rounding::Ceiling => rest > 0,
    };
    quotient + select_unpredictable(away, value >> 127 | 1, 0)
}

/// The value with `shift` more digits after the point, or fewer if that is negative.
#[inline(always)]
pub(crate) fn rescale(value: i128, shift: i32, rounding: Rounding) -> Option<i128> {
    match power_of_ten(shift.unsigned_abs()) {
        _ if shift == 0 || value == 0 => Some(value),
        factor if shift > 0 => times(value, factor?),
        Some(divisor) => Some(rounded_quotient(value, divisor, rounding)),
        None => Some(rounded_quotient(value.signum(), 10, rounding)),
    }
}

/// An unscaled value and its scale.
pub(crate) type Scaled = (i128, u8);

fn widened(value: i128, shift: u8) -> Option<i256> {
    i256::from_i128(value).checked_mul(i256::from_i128(power_of_ten(shift.into())?))
}

/// Drops digits of an exact result, rounding half up.
fn narrowed(exact: i256, dropped: u8) -> Option<i128> {
    let divisor = i256::from_i128(10).checked_pow(dropped.into())?;
    let half = divisor / i256::from_i128(2);
    (if exact.is_negative() { exact.checked_sub(half) } else { exact.checked_add(half) }? / divisor).to_i128()
}

#[inline]
pub(crate) fn add((a, s): Scaled, (b, t): Scaled, scale: u8) -> Option<i128> {
    let exact = s.max(t);
    let quick =
        || times(a, power_of_ten((exact - s).into())?)?.checked_add(times(b, power_of_ten((exact - t).into())?)?);
    match quick() {
        Some(sum) => rescale(sum, i32::from(scale) - i32::from(exact), Rounding::HalfUp),
        None => narrowed(widened(a, exact - s)?.checked_add(widened(b, exact - t)?)?, exact.checked_sub(scale)?),
    }
}

#[inline]
pub(crate) fn multiply((a, s): Scaled, (b, t): Scaled, scale: u8) -> Option<i128> {
    match times(a, b) {
        Some(product) => rescale(product, i32::from(scale) - i32::from(s + t), Rounding::HalfUp),
        None => narrowed(i256::from_i128(a).checked_mul(i256::from_i128(b))?, (s + t).checked_sub(scale)?),
    }
}

/// The first rounding of [`divide`] cannot change the quotient of a smaller dividend.
pub(crate) const PLAIN_DIVIDEND: i128 = POWERS_OF_TEN[36];

/// A quotient by a divisor other than zero. As in Flink it is rounded to 38 digits, and then to its scale.
#[inline(always)]
pub(crate) fn divide((a, s): Scaled, (b, t): Scaled, scale: u8) -> Option<i128> {
    let shift = i32::from(scale) + i32::from(t) - i32::from(s);
    let dividend = (shift >= 0).then(|| rescale(a, shift, Rounding::Down)).flatten();
    match dividend.filter(|dividend| dividend.unsigned_abs() < PLAIN_DIVIDEND as u128) {
        Some(dividend) => Some(rounded_quotient(dividend * b.signum(), b.checked_abs()?, Rounding::HalfUp)),
        None => Some(divide_long(a, b, shift)? * a.signum() * b.signum()),
    }
}

fn divide_long(a: i128, b: i128, shift: i32) -> Option<i128> {
    const EXTRA: u32 = 39;
    let ten_to = |exponent: u32| BigInt::from(10).pow(exponent);
    let long = BigInt::from(a).abs() * ten_to((shift + EXTRA as i32).try_into().ok()?) / BigInt::from(b).abs();
    let whole = (&long / ten_to(EXTRA)).to_i128()?;
    let spare = 38_u32.saturating_sub(whole.checked_ilog10().map_or(0, |log| log + 1));
    let drop = |value: BigInt, digits: u32| (value + ten_to(digits) / 2) / ten_to(digits);
    drop(drop(long, EXTRA - spare), spare).to_i128()
}

/// The remainder by a divisor other than zero, with the sign of the dividend.
#[inline]
pub(crate) fn remainder((a, s): Scaled, (b, t): Scaled, scale: u8) -> Option<i128> {
    let exact = s.max(t);
    let aligned = |value, from: u8| rescale(value, (exact - from).into(), Rounding::Down);
    let rest = match (aligned(a, s), aligned(b, t)) {
        (Some(a), Some(b)) if let (Ok(a), Ok(b)) = (i64::try_from(a), i64::try_from(b)) => a.wrapping_rem(b).into(),
        (Some(a), Some(b)) => a.checked_rem(b)?,
        _ => widened(a, exact - s)?.checked_rem(widened(b, exact - t)?)?.to_i128()?,
    };
    rescale(rest, i32::from(scale) - i32::from(exact), Rounding::HalfUp)
}

/// The nearest double. Flink divides where a decimal has at most 18 digits, which can round twice.
#[inline]
pub(crate) fn to_double(value: i128, precision: u8, scale: u8) -> f64 {
    if precision <= 18 || (value.unsigned_abs() < 1 << 53 && scale <= 18) {
        return value as i64 as f64 / POWERS_OF_TEN[usize::from(scale)] as i64 as f64;
    }
    nearest_double(value, scale.into())
}

fn nearest_double(value: i128, scale: i32) -> f64 {
    let (mut text, mut length) = ([0; 64], 0);
    for part in [itoa::Buffer::new().format(value), "e", itoa::Buffer::new().format(-scale)] {
        text[length..][..part.len()].copy_from_slice(part.as_bytes());
        length += part.len();
    }
    parse_float(&text[..length]).unwrap_or(f64::NAN)
}

/// The digits that a finite double prints as, and their scale.
pub(crate) fn shortest(value: f64) -> (i128, i32) {
    let (digits, scale) = read_digits(zmij::Buffer::new().format_finite(value));
    (if value < 0.0 { -i128::from(digits) } else { digits.into() }, scale)
}

/// The digits in the text of a float, and their scale.
pub(super) fn read_digits(text: &str) -> (u64, i32) {
    let (mantissa, exponent) = text.split_once('e').unwrap_or((text, "0"));
    let digits = mantissa.bytes().filter(u8::is_ascii_digit).fold(0, |all, digit| all * 10 + u64::from(digit - b'0'));
    let places = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len() as i32);
    (digits, places - exponent.parse().unwrap_or(0))
}

/// The rounded digits of a double without their sign, and the power of ten that shifted them. The error of the product
/// matters only close to where the rounding changes, and there this gives none.
#[inline]
fn round_by_product(value: f64, places: i32, rounding: Rounding) -> Option<(i64, f64)> {
    let factor = POWERS_OF_TEN[usize::try_from(places).ok().filter(|places| *places <= 15)?] as i64 as f64;
    let shifted = value.abs() * factor + if rounding == Rounding::HalfUp { 0.5 } else { 0.0 };
    let whole = shifted as i64;
    (shifted < 1e11 && (0.001..0.999).contains(&(shifted - whole as f64))).then_some((whole, factor))
}

/// Rounds the digits that a double prints as to so many places: half up, or else down.
#[inline]
pub(crate) fn round_double(value: f64, places: i32, rounding: Rounding) -> f64 {
    if let Some((whole, factor)) = round_by_product(value, places, rounding) {
        return (whole as f64 / factor).copysign(value) + 0.0;
    }
    match value.is_finite().then(|| shortest(value)) {
        Some((digits, scale)) if scale > places => {
            nearest_double(rescale(digits, places - scale, rounding).unwrap_or(0), places)
        }
        _ => value + 0.0,
    }
}

/// The decimal that a finite double prints as, rounded half up.
#[inline]
pub(crate) fn from_double(value: f64, scale: u8) -> Option<i128> {
    if let Some((whole, _)) = round_by_product(value, scale.into(), Rounding::HalfUp) {
        return Some(if value < 0.0 { -whole } else { whole }.into());
    }
    let (digits, from) = shortest(value);
    rescale(digits, i32::from(scale) - from, Rounding::HalfUp)
}

#[cfg(test)]
mod tests {
    use super::*;

    const NINES: i128 = POWERS_OF_TEN[38] - 1;

    #[test]
    fn intermediate_results_may_exceed_128_bits() {
        assert_eq!(add((POWERS_OF_TEN[30], 0), (5, 18), 6), Some(POWERS_OF_TEN[36]));
        assert_eq!(multiply((NINES, 38), (-NINES, 38), 37), Some(-POWERS_OF_TEN[37]));
        assert_eq!(divide((NINES, 0), (-NINES, 0), 6), Some(-1_000_000));
        assert_eq!(remainder((NINES, 0), (20, 1), 1), Some(10));
    }
}
