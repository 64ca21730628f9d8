//! How timestamps of each precision are stored.

use datafusion::arrow::datatypes::{DataType, TimeUnit};

/// The storage of timestamps with 7 to 9 digits: seconds since the epoch, so the raw value counts nanoseconds.
pub(crate) const WIDE: DataType = DataType::Decimal128(WIDE_PRECISION, 9);
pub(crate) const WIDE_PRECISION: u8 = 29;

/// The unit that the raw values of a timestamp with this precision count.
pub(crate) fn unit(precision: u8) -> TimeUnit {
    match precision {
        0..=3 => TimeUnit::Millisecond,
        4..=6 => TimeUnit::Microsecond,
        _ => TimeUnit::Nanosecond,
    }
}
