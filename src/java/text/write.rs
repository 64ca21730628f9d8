//! Values as Java prints them. Each function appends ASCII to a buffer.

use crate::java::calendar::{SECONDS_PER_DAY, date_from_days};

#[inline]
pub(crate) fn write_integer(out: &mut Vec<u8>, value: impl itoa::Integer) {
    out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
}

/// Writes a number with zeros in front, up to `width` digits.
#[inline]
pub(crate) fn write_padded(out: &mut Vec<u8>, value: u32, width: usize) {
    if width == 2 && value < 100 {
        return out.extend_from_slice(&two_digits(value));
    }
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(value).as_bytes();
    out.resize(out.len() + width.saturating_sub(digits.len()), b'0');
    out.extend_from_slice(digits);
}

/// Writes a decimal with all the digits of its scale and no exponent.
#[inline]
pub(crate) fn write_decimal(out: &mut Vec<u8>, unscaled: i128, scale: u8) {
    let mut buffer = itoa::Buffer::new();
    let magnitude = unscaled.unsigned_abs();
    let digits = match u64::try_from(magnitude) {
        Ok(small) => buffer.format(small),
        Err(_) => buffer.format(magnitude),
    };
    write_plain(out, unscaled < 0, digits.as_bytes(), scale.into());
}

#[inline]
fn write_plain(out: &mut Vec<u8>, negative: bool, digits: &[u8], scale: usize) {
    if negative {
        out.push(b'-');
    }
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale));
    out.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
    if scale > 0 {
        out.push(b'.');
        out.resize(out.len() + scale - fraction.len(), b'0');
        out.extend_from_slice(fraction);
    }
}

/// Writes unscaled digits as `BigDecimal.toString` does: with an exponent if tiny, or if the scale is negative.
pub(crate) fn write_big_decimal(out: &mut Vec<u8>, negative: bool, digits: &[u8], scale: i64) {
    let exponent = digits.len() as i64 - 1 - scale;
    if scale >= 0 && exponent >= -6 {
        return write_plain(out, negative, digits, scale as usize);
    }
    write_plain(out, negative, digits, digits.len().saturating_sub(1));
    out.extend_from_slice(if exponent < 0 { b"E" } else { b"E+" });
    write_integer(out, exponent);
}

/// Writes a `FLOAT` or `DOUBLE` as Java's `toString` does: plainly from 0.001 up to 10^7, else as `1.5E10`.
pub(crate) fn write_float<F: zmij::Float + Into<f64>>(out: &mut Vec<u8>, value: F) {
    let wide: f64 = value.into();
    if !wide.is_finite() {
        let name = if wide.is_nan() {
            "NaN"
        } else if wide > 0.0 {
            "Infinity"
        } else {
            "-Infinity"
        };
        return out.extend_from_slice(name.as_bytes());
    }
    let mut buffer = zmij::Buffer::new();
    let shortest = buffer.format_finite(value);
    if wide == 0.0 || (1e-3..1e7).contains(&wide.abs()) {
        return out.extend_from_slice(shortest.as_bytes());
    }
    if wide < 0.0 {
        out.push(b'-');
    }
    let unsigned = shortest.trim_start_matches('-');
    let (mantissa, exponent) = unsigned.split_once('e').unwrap_or((unsigned, "0"));
    let digits = || mantissa.bytes().filter(|byte| *byte != b'.');
    let leading_zeros = digits().take_while(|digit| *digit == b'0').count();
    let significant = digits().count() - leading_zeros - digits().rev().take_while(|digit| *digit == b'0').count();
    let point = mantissa.find('.').unwrap_or(mantissa.len());
    let first = out.len();
    out.extend(digits().skip(leading_zeros).take(significant).chain((significant == 1).then_some(b'0')));
    out.insert(first + 1, b'.');
    out.push(b'E');
    write_integer(out, exponent.parse().unwrap_or(0) + point as i32 - leading_zeros as i32 - 1);
}

#[inline]
fn two_digits(value: u32) -> [u8; 2] {
    [b'0' + (value / 10) as u8, b'0' + (value % 10) as u8]
}

/// Writes `yyyy-MM-dd`.
#[inline]
pub(crate) fn write_date(out: &mut Vec<u8>, days: i32) {
    let (year, month, day) = date_from_days(days);
    if year < 0 {
        out.push(b'-');
    }
    write_padded(out, year.unsigned_abs(), 4);
    let ([m0, m1], [d0, d1]) = (two_digits(month), two_digits(day));
    out.extend_from_slice(&[b'-', m0, m1, b'-', d0, d1]);
}

/// Writes `HH:mm:ss`.
#[inline]
pub(crate) fn write_clock(out: &mut Vec<u8>, second_of_day: u32) {
    let [h0, h1] = two_digits(second_of_day / 3600 % 100);
    let ([m0, m1], [s0, s1]) = (two_digits(second_of_day / 60 % 60), two_digits(second_of_day % 60));
    out.extend_from_slice(&[h0, h1, b':', m0, m1, b':', s0, s1]);
}

/// Writes the fraction of a second with its point: at least `min_digits` digits, and no further trailing zeros.
#[inline]
pub(crate) fn write_fraction(out: &mut Vec<u8>, nanos: u32, min_digits: u8) {
    let (mut value, mut digits) =
        if min_digits <= 3 && nanos.is_multiple_of(1_000_000) { (nanos / 1_000_000, 3) } else { (nanos, 9) };
    while digits > min_digits && value.is_multiple_of(10) {
        (value, digits) = (value / 10, digits - 1);
    }
    if digits > 0 {
        out.push(b'.');
        write_padded(out, value, digits.into());
    }
}

/// Writes the date and the clock of a count of seconds since the epoch, with `separator` between them.
#[inline]
pub(crate) fn write_date_and_clock(out: &mut Vec<u8>, seconds: i64, separator: u8) {
    write_date(out, seconds.div_euclid(SECONDS_PER_DAY) as i32);
    out.push(separator);
    write_clock(out, seconds.rem_euclid(SECONDS_PER_DAY) as u32);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(write: impl FnOnce(&mut Vec<u8>)) -> String {
        let mut out = Vec::new();
        write(&mut out);
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn floats_switch_to_an_exponent_where_java_does() {
        let cases = [
            (1e7, "1.0E7"),
            (9999999.0, "9999999.0"),
            (0.001, "0.001"),
            (-0.00012, "-1.2E-4"),
            (1.25e300, "1.25E300"),
            (-0.0, "-0.0"),
        ];
        for (value, expected) in cases {
            assert_eq!(text(|out| write_float::<f64>(out, value)), expected);
        }
        assert_eq!(text(|out| write_float(out, 1.1e10_f32)), "1.1E10");
    }

    #[test]
    fn decimals_keep_their_scale() {
        assert_eq!(text(|out| write_decimal(out, -5, 3)), "-0.005");
        assert_eq!(text(|out| write_decimal(out, 1200, 2)), "12.00");
    }
}
