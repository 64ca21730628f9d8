//! Divides many numbers by one, through a product with its reciprocal (Granlund and Montgomery).

use datafusion::arrow::datatypes::i256;

/// A positive divisor.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Divisor {
    value: i128,
    /// The binary logarithm of the divisor, rounded up.
    bits: u32,
    /// Two to the power of `63 + bits`, over the divisor, rounded up. Zero if the divisor exceeds every `i64`.
    narrow_reciprocal: u64,
    /// The same with `127 + bits`.
    wide_reciprocal: u128,
}

impl Divisor {
    /// A value below 1 counts as 1.
    pub(crate) fn new(value: i128) -> Self {
        let value = value.max(1);
        let bits = value.unsigned_abs().next_power_of_two().trailing_zeros();
        let below_power = (i256::ONE << (127 + bits as u8)) - i256::ONE;
        let wide_reciprocal = (below_power / i256::from_i128(value)).to_parts().0 + 1;
        let narrow_reciprocal = if bits < 64 { wide_reciprocal.div_ceil(1 << 64) as u64 } else { 0 };
        Self { value, bits, narrow_reciprocal, wide_reciprocal }
    }

    #[inline(always)]
    pub(crate) fn value(&self) -> i128 {
        self.value
    }

    /// The quotient, rounded down.
    #[inline(always)]
    pub(crate) fn floor(&self, dividend: i64) -> i64 {
        // The complement of a negative number has the complement of its quotient.
        let sign = dividend >> 63;
        let product = u128::from((dividend ^ sign) as u64 * 2) * u128::from(self.narrow_reciprocal);
        ((product >> 64) as u64).wrapping_shr(self.bits) as i64 ^ sign
    }

    /// The quotient, rounded toward zero, by a divisor that fits in 64 bits.
    #[inline(always)]
    pub(crate) fn truncate(&self, dividend: i64) -> i64 {
        self.floor(dividend + ((dividend >> 63) & (self.value as i64 - 1)))
    }

    /// The quotient, rounded down.
    #[inline(always)]
    pub(crate) fn floor_wide(&self, dividend: i128) -> i128 {
        let sign = dividend >> 127;
        (high_half((dividend ^ sign) as u128 * 2, self.wide_reciprocal) >> self.bits) as i128 ^ sign
    }
}

/// The upper 128 bits of a product.
#[inline(always)]
fn high_half(a: u128, b: u128) -> u128 {
    const LOW: u128 = u64::MAX as u128;
    let first = (a >> 64) * (b & LOW) + (((a & LOW) * (b & LOW)) >> 64);
    let second = (a & LOW) * (b >> 64) + (first & LOW);
    (a >> 64) * (b >> 64) + (first >> 64) + (second >> 64)
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn quotients_are_those_of_division() {
        let mut random = StdRng::seed_from_u64(3);
        let near_powers = (0..127).flat_map(|bits| [-1, 0, 1].map(|step| (1_i128 << bits) + step));
        let drawn: Vec<i128> = (0..500).map(|_| random.random::<i128>() >> random.random_range(0..127)).collect();
        let numbers: Vec<_> = near_powers.chain(drawn).chain([i128::MAX]).flat_map(|n| [n, !n]).collect();
        for &value in numbers.iter().filter(|value| **value > 0) {
            let divisor = Divisor::new(value);
            let multiples = [i128::from(i64::MAX), i128::MAX].map(|limit| limit / value * value);
            for dividend in numbers.iter().copied().chain(multiples.into_iter().flat_map(|n| [n, n - 1, -n, -n - 1])) {
                assert_eq!(divisor.floor_wide(dividend), dividend.div_euclid(value), "{dividend} / {value}");
                if let (Ok(dividend), Ok(value)) = (i64::try_from(dividend), i64::try_from(value)) {
                    assert_eq!(divisor.floor(dividend), dividend.div_euclid(value), "{dividend} / {value}");
                    assert_eq!(divisor.truncate(dividend), dividend / value, "{dividend} / {value}");
                }
            }
        }
    }
}
