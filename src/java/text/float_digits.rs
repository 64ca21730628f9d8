//! The digits that Java 17 prints for a float, where they are not the shortest that read back.

use num_bigint::BigUint;
use num_traits::ToPrimitive;

use crate::java::decimal::shortest;

/// The digits of a finite, positive number that has `bits` bits of precision, and their scale.
/// `None` where they are the shortest.
pub(super) fn unusual_digits(value: f64, bits: i32) -> Option<(u64, i32)> {
    let (mantissa, exponent, _) = num_traits::Float::integer_decode(value);
    let magnitude = i32::from(exponent) + 52;
    let smallest_normal = if bits == 24 { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE };
    if (bits..63).contains(&magnitude) {
        // An integer is printed in full, less the digits that lie wholly within a quarter of its last bit.
        let dropped = (1_u64 << (magnitude - bits - 1).max(0)).ilog10();
        let unit = 10_u64.pow(dropped);
        return Some(((value as u64 + unit / 2) / unit, -(dropped as i32)));
    }
    let is_power_of_two = mantissa.is_power_of_two();
    if value < smallest_normal || (magnitude < 63 && !is_power_of_two) {
        return None;
    }
    // Half the gap to the next number; Java takes the narrower gap below a power of two for both sides.
    generate(value, mantissa << 2, i32::from(exponent) - 2, 1 << (54 - bits - i32::from(is_power_of_two)))
}

/// Emits digits until they lie strictly within `margin` of `mantissa`, both in units of two to the `exponent`.
fn generate(value: f64, mantissa: u64, exponent: i32, margin: u64) -> Option<(u64, i32)> {
    let (digits, scale) = shortest(value);
    let mut scale = scale - digits.checked_ilog10()? as i32;
    let power = |base: u32, exponent: i32| BigUint::from(base).pow(exponent.max(0) as u32);
    let (up, unit) = (power(2, exponent) * power(10, scale), power(2, -exponent) * power(10, -scale));
    let (mut rest, mut margin, mut digits) = (&up * mantissa, up * margin, 0);
    loop {
        digits = digits * 10 + (&rest / &unit).to_u64()?;
        rest %= &unit;
        let (low, high) = (rest < margin, &rest + &margin > unit);
        if low || high {
            let nearer_above = (&rest * 2_u8).cmp(&unit).then((digits % 2).cmp(&0)).is_gt();
            return Some((digits + u64::from(high && (!low || nearer_above)), scale));
        }
        (rest, margin, scale) = (rest * 10_u8, margin * 10_u8, scale + 1);
    }
}
