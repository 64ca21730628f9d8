//! Text to values. Nothing here trims spaces.

use super::hex_float::hex_to_decimal;
use crate::java::calendar::{SECONDS_PER_DAY, days_from_date};
use crate::java::decimal::power_of_ten;

/// Reads `[+-]digits` as Java's `parseLong` does.
#[inline]
pub(crate) fn parse_integer(text: &[u8]) -> Option<i64> {
    lexical_core::parse(text).ok()
}

/// Reads a `FLOAT` or `DOUBLE` as Java's `parseDouble` does.
#[inline]
pub(crate) fn parse_float<F: lexical_core::FromLexical>(text: &[u8]) -> Option<F> {
    let number = match text {
        [.., b'0'..=b'9' | b'.'] | b"NaN" | b"Infinity" | b"+Infinity" | b"-Infinity" => text,
        [number @ .., b'd' | b'D' | b'f' | b'F'] if matches!(number.last(), Some(b'0'..=b'9' | b'.')) => number,
        [b'+' | b'-', unsigned @ ..] if unsigned == b"NaN" => unsigned,
        _ => return None,
    };
    lexical_core::parse(number).ok().or_else(|| lexical_core::parse(hex_to_decimal(number)?.as_bytes()).ok())
}

/// Why text gave no decimal.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum DecimalFault {
    Malformed,
    /// A number with more whole digits than the type holds.
    Overflow,
}

/// Reads a number as Java's `BigDecimal` does, and rounds it half up to the unscaled value of a decimal.
pub(crate) fn parse_decimal(text: &[u8], precision: u8, scale: u8) -> Result<i128, DecimalFault> {
    let (negative, unsigned) = match text {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] => (false, rest),
        _ => (false, text),
    };
    let (whole, rest) = split_digits(unsigned);
    let (fraction, rest) = rest.strip_prefix(b".").map_or((&rest[..0], rest), split_digits);
    let exponent = match rest {
        _ if whole.is_empty() && fraction.is_empty() => return Err(DecimalFault::Malformed),
        [] => 0,
        [b'e' | b'E', digits @ ..] => lexical_core::parse::<i32>(digits).map_err(|_| DecimalFault::Malformed)?,
        _ => return Err(DecimalFault::Malformed),
    };
    let limit = power_of_ten(precision.into()).unwrap_or(i128::MAX);
    if let Some(missing) = usize::from(scale).checked_sub(fraction.len())
        && exponent == 0
        && whole.len() + usize::from(scale) <= 18
    {
        let read =
            |start, digits: &[u8]| digits.iter().fold(start, |all: i64, digit| all * 10 + i64::from(digit - b'0'));
        let unscaled = i128::from(read(read(0, whole), fraction)) * power_of_ten(missing as u32).unwrap_or(1);
        return if unscaled < limit {
            Ok(if negative { -unscaled } else { unscaled })
        } else {
            Err(DecimalFault::Overflow)
        };
    }
    let kept = whole.len() as i64 + i64::from(exponent) + i64::from(scale);
    let mut digits = whole.iter().chain(fraction).map(|digit| i128::from(digit - b'0'));
    let mut unscaled = 0_i128;
    for place in 0..kept {
        if unscaled == 0 && place as usize >= whole.len() + fraction.len() {
            break;
        }
        let shifted = unscaled.checked_mul(10).and_then(|value| value.checked_add(digits.next().unwrap_or(0)));
        unscaled = shifted.ok_or(DecimalFault::Overflow)?;
    }
    let rounds_up = kept >= 0 && digits.next().is_some_and(|digit| digit >= 5);
    unscaled = unscaled.saturating_add(rounds_up.into());
    if unscaled >= limit {
        return Err(DecimalFault::Overflow);
    }
    Ok(if negative { -unscaled } else { unscaled })
}

/// Splits text after its leading digits.
#[inline]
pub(crate) fn split_digits(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().position(|byte| !byte.is_ascii_digit()).unwrap_or(text.len()))
}

#[inline]
fn fixed_number<const N: usize>(digits: [u8; N]) -> Option<u32> {
    let value = digits.iter().fold(0, |value, digit| value * 10 + u32::from(digit.wrapping_sub(b'0')));
    digits.iter().all(u8::is_ascii_digit).then_some(value)
}

/// Reads exactly `yyyy-MM-dd`, as days since the epoch.
#[inline]
pub(crate) fn parse_date(text: &[u8]) -> Option<i32> {
    let &[y0, y1, y2, y3, b'-', m0, m1, b'-', d0, d1] = text else { return None };
    days_from_date(fixed_number([y0, y1, y2, y3])? as i32, fixed_number([m0, m1])?, fixed_number([d0, d1])?)
}

/// Reads exactly `HH:mm:ss[.fraction]`, as the second of the day and nanoseconds.
#[inline]
pub(crate) fn parse_clock(text: &[u8]) -> Option<(u32, u32)> {
    let &[h0, h1, b':', m0, m1, b':', s0, s1, ref fraction @ ..] = text else { return None };
    let (hour, minute, second) = (fixed_number([h0, h1])?, fixed_number([m0, m1])?, fixed_number([s0, s1])?);
    (hour < 24 && minute < 60 && second < 60).then_some((hour * 3600 + minute * 60 + second, parse_fraction(fraction)?))
}

/// Reads nothing, or a point and up to nine digits, as nanoseconds.
#[inline]
pub(crate) fn parse_fraction(text: &[u8]) -> Option<u32> {
    match *text {
        [] => Some(0),
        [b'.', a, b, c] => Some(fixed_number([a, b, c])? * 1_000_000),
        [b'.', ref digits @ ..] => {
            let mut padded = [b'0'; 9];
            padded.get_mut(..digits.len())?.copy_from_slice(digits);
            fixed_number(padded)
        }
        _ => None,
    }
}

/// Reads a date, a `separator` and a clock, as seconds since the epoch and nanoseconds.
#[inline]
pub(crate) fn parse_date_and_clock(text: &[u8], separator: u8) -> Option<(i64, u32)> {
    let (date, rest) = text.split_at_checked(10)?;
    let (second_of_day, nanos) = parse_clock(rest.strip_prefix(&[separator])?)?;
    Some((i64::from(parse_date(date)?) * SECONDS_PER_DAY + i64::from(second_of_day), nanos))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decimals_round_half_up_and_report_overflow() {
        let parse = |text: &str| parse_decimal(text.as_bytes(), 5, 2);
        assert_eq!(parse("-1.005"), Ok(-101));
        assert_eq!(parse("12e-4"), Ok(0));
        assert_eq!(parse(".5E2"), Ok(5000));
        assert_eq!(parse("0e2000000000"), Ok(0));
        assert_eq!(parse("999.995"), Err(DecimalFault::Overflow));
        assert_eq!(parse("1e2000000000"), Err(DecimalFault::Overflow));
        assert_eq!(parse("."), Err(DecimalFault::Malformed));
    }
}
