//! How Flink stores timestamps in Parquet.
//!
//! Unless `parquet.utc-timezone` is set, it goes through `java.sql.Timestamp`. That stores the instant at which the
//! machine's clock shows the value, and counts the days before 15 October 1582 by the Julian calendar.

use std::sync::{Arc, LazyLock};

use datafusion::arrow::array::{Array, ArrayRef, AsArray, Decimal128Array, FixedSizeBinaryArray, Int64Array};
use datafusion::arrow::compute::{binary, cast};
use datafusion::arrow::datatypes::{
    DataType, Decimal128Type, Int64Type, TimeUnit, TimestampMillisecondType, TimestampNanosecondType,
};

use crate::cast::display;
use crate::error::{Error, Result, failed};
use crate::java::Zone;
use crate::java::calendar::{Moment, NANOS_PER_SECOND, SECONDS_PER_DAY};
use crate::types::{TypeKind, timestamp};

/// The name that Flink gives a file's schema. It marks the files that follow these rules.
pub(super) const FLINK_SCHEMA: &str = "flink_schema";

/// 1582-10-15, and then 0000-03-01 of each calendar, as days since the epoch.
const GREGORIAN_START: i64 = -141_427;
const GREGORIAN_ORIGIN: i64 = -719_468;
const JULIAN_ORIGIN: i64 = -719_470;
/// Before 1900-01-01, in seconds since the epoch, Java knows no history and takes a zone's present standard time.
const HISTORY_START: i64 = -2_208_988_800;
/// The number that an `INT96` has for 1970-01-01.
const EPOCH_DAY: i64 = 2_440_588;
pub(super) const INT96_BYTES: i32 = 12;

/// What lies between a stored time and its value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Clock {
    Utc,
    /// The machine's time zone.
    Machine,
    /// That zone as `java.sql.Timestamp` sees it, and the Julian calendar.
    Java,
}

pub(super) fn machine_zone() -> &'static Zone {
    static ZONE: LazyLock<Zone> = LazyLock::new(Zone::system);
    &ZONE
}

/// By how many seconds a Julian date comes after the Gregorian one of the same name, in a century that starts in March.
fn julian_lag(century: i64) -> i64 {
    (century - century.div_euclid(4) - 2) * SECONDS_PER_DAY
}

fn standard_offset(zone: &Zone) -> i64 {
    const JANUARY_2030: i64 = 1_894_000_000;
    zone.offset_at_instant(JANUARY_2030).min(zone.offset_at_instant(JANUARY_2030 + 182 * SECONDS_PER_DAY))
}

impl Clock {
    /// The value of a stored time, both in seconds.
    fn value(self, stored: i64, zone: &Zone) -> i64 {
        let shown = match self {
            Self::Utc => stored,
            Self::Java if stored < HISTORY_START => stored + standard_offset(zone),
            _ => stored + zone.offset_at_instant(stored),
        };
        match shown.div_euclid(SECONDS_PER_DAY) {
            day @ ..GREGORIAN_START if self == Self::Java => {
                shown - julian_lag((day - JULIAN_ORIGIN).div_euclid(36_525))
            }
            _ => shown,
        }
    }

    /// The time to store for a value, unless the clock skips it.
    fn stored(self, value: i64, zone: &Zone) -> Option<i64> {
        let shown = match value.div_euclid(SECONDS_PER_DAY) {
            _ if self == Self::Utc => return Some(value),
            day @ ..GREGORIAN_START if self == Self::Java => {
                value + julian_lag((4 * (day - GREGORIAN_ORIGIN) + 3).div_euclid(146_097))
            }
            _ => value,
        };
        let with = |offset: i64| Some(shown - offset).filter(|stored| self.value(*stored, zone) == value);
        with(zone.later_offset_at_wall_clock(shown)).or_else(|| with(standard_offset(zone)))
    }

    /// The values of an array of stored times.
    pub(super) fn read(self, stored: &ArrayRef) -> Result<ArrayRef> {
        let zone = machine_zone();
        let shift = |seconds: i64| self.value(seconds, zone) - seconds;
        let per_second = match stored.data_type() {
            _ if self == Self::Utc => return Ok(Arc::clone(stored)),
            DataType::Timestamp(TimeUnit::Millisecond, _) => 1_000,
            DataType::Timestamp(TimeUnit::Microsecond, _) => 1_000_000,
            _ => {
                let moved = |nanos| nanos + i128::from(shift(Moment::from_nanos(nanos).seconds) * NANOS_PER_SECOND);
                return Ok(Arc::new(nanos(stored)?.unary::<_, Decimal128Type>(moved).with_data_type(timestamp::WIDE)));
            }
        };
        let moved = |count: i64| count.saturating_add(shift(count.div_euclid(per_second)) * per_second);
        let counts: Int64Array = cast(stored, &DataType::Int64)?.as_primitive::<Int64Type>().unary(moved);
        Ok(cast(&counts, stored.data_type())?)
    }

    /// Gives `store` the time to store for each value that is not NULL. It fails on one that the result cannot hold.
    fn write(self, values: &ArrayRef, kind: &TypeKind, mut store: impl FnMut(usize, Moment) -> bool) -> Result<()> {
        let zone = machine_zone();
        for (row, value) in nanos(values)?.iter().enumerate() {
            let Some(value) = value.map(Moment::from_nanos) else { continue };
            let Some(seconds) = self.stored(value.seconds, zone) else {
                let remedy = "Set 'parquet.utc-timezone' = 'true'";
                return Err(refusal(values, row, kind, &format!("the clock of {} skips it. {remedy}", zone.name())));
            };
            if !store(row, Moment { seconds, ..value }) {
                return Err(refusal(
                    values,
                    row,
                    kind,
                    "it is out of range. Use another 'parquet.timestamp.time.unit'",
                ));
            }
        }
        Ok(())
    }

    /// Timestamps as the bytes of `INT96`: the nanosecond of the day, and then the day.
    pub(super) fn write_int96(self, values: &ArrayRef, kind: &TypeKind) -> Result<ArrayRef> {
        let mut all = vec![[0; INT96_BYTES as usize]; values.len()];
        self.write(values, kind, |row, time| {
            let (nanos, day) = all[row].split_at_mut(8);
            nanos.copy_from_slice(&time.time_of_day().count(NANOS_PER_SECOND).to_le_bytes());
            let number = i32::try_from(time.seconds.div_euclid(SECONDS_PER_DAY) + EPOCH_DAY);
            number.map(|number| day.copy_from_slice(&number.to_le_bytes())).is_ok()
        })?;
        Ok(Arc::new(FixedSizeBinaryArray::try_new(INT96_BYTES, all.into_flattened().into(), values.nulls().cloned())?))
    }

    /// Timestamps as counts of a unit. Finer digits are cut.
    pub(super) fn write_int64(self, values: &ArrayRef, kind: &TypeKind, unit: TimeUnit) -> Result<ArrayRef> {
        let (mut counts, step) = (vec![0; values.len()], nanos_in(unit));
        self.write(values, kind, |row, time| {
            i64::try_from(time.total_nanos().div_euclid(step)).map(|count| counts[row] = count).is_ok()
        })?;
        Ok(cast(&Int64Array::new(counts.into(), values.nulls().cloned()), &DataType::Timestamp(unit, None))?)
    }
}

fn refusal(values: &ArrayRef, row: usize, kind: &TypeKind, why: &str) -> Error {
    display(&values.slice(row, 1), kind, &Zone::utc())
        .map_or_else(|error| error, |text| failed!("Cannot write {} as Parquet, because {why}.", text.value(0)))
}

fn nanos_in(unit: TimeUnit) -> i128 {
    match unit {
        TimeUnit::Second => 1_000_000_000,
        TimeUnit::Millisecond => 1_000_000,
        TimeUnit::Microsecond => 1_000,
        TimeUnit::Nanosecond => 1,
    }
}

/// Timestamps of any precision as nanoseconds since the epoch.
fn nanos(times: &ArrayRef) -> Result<Decimal128Array> {
    let &DataType::Timestamp(unit, _) = times.data_type() else {
        return times.as_primitive_opt().cloned().ok_or_else(|| failed!("{} is no timestamp.", times.data_type()));
    };
    let step = nanos_in(unit);
    Ok(cast(times, &DataType::Int64)?.as_primitive::<Int64Type>().unary(|count| i128::from(count) * step))
}

/// In nanoseconds, an `INT96` far from 1970 wraps round. A second reading in milliseconds tells by how much.
pub(super) fn unwrapped(fine: &ArrayRef, coarse: &ArrayRef) -> Result<ArrayRef> {
    let (Some(nanos), Some(millis)) =
        (fine.as_primitive_opt::<TimestampNanosecondType>(), coarse.as_primitive_opt::<TimestampMillisecondType>())
    else {
        return Ok(Arc::clone(fine));
    };
    let join = |nanos: i64, millis: i64| {
        i128::from(millis) * 1_000_000 + i128::from(nanos.wrapping_sub(millis.wrapping_mul(1_000_000)))
    };
    let whole: Decimal128Array = binary(nanos, millis, join)?;
    Ok(Arc::new(whole.with_data_type(timestamp::WIDE)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::java::calendar::days_from_date;

    fn midnight(year: i32, month: u32, day: u32) -> i64 {
        i64::from(days_from_date(year, month, day).unwrap()) * SECONDS_PER_DAY
    }

    #[test]
    fn early_days_are_stored_by_the_julian_calendar() {
        let stored = |year, month, day| Clock::Java.stored(midnight(year, month, day), &Zone::utc());
        assert_eq!(stored(1, 1, 1), Some(midnight(0, 12, 30)));
        assert_eq!(stored(1582, 10, 4), Some(midnight(1582, 10, 14)));
        assert_eq!(stored(1582, 10, 10), None);
        assert_eq!(stored(1582, 10, 15), Some(midnight(1582, 10, 15)));
        for year in 1..1582 {
            assert!(stored(year, 2, 28).and(stored(year, 3, 1)).is_some(), "in {year}");
        }
    }

    #[test]
    fn times_before_1900_are_in_todays_standard_time() {
        let (zone, day) = (Zone::parse("Europe/Berlin").unwrap(), midnight(1850, 6, 1));
        assert_eq!(Clock::Java.stored(day, &zone), Some(day - 3600));
    }

    #[test]
    fn the_hour_that_summer_time_skips_cannot_be_stored() {
        let (zone, day) = (Zone::parse("Europe/Berlin").unwrap(), midnight(2024, 3, 31));
        let stored = [1, 2, 3].map(|hour| Clock::Java.stored(day + hour * 3600, &zone));
        assert_eq!(stored, [Some(day), None, Some(day + 3600)]);
    }
}
