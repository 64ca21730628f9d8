//! The proleptic Gregorian calendar on day numbers, for loops where a date object per row is too slow.

use std::hint::select_unpredictable;

use super::Zone;

pub(crate) const NANOS_PER_SECOND: i64 = 1_000_000_000;
pub(crate) const SECONDS_PER_DAY: i64 = 86_400;
pub(crate) const MILLIS_PER_DAY: i64 = SECONDS_PER_DAY * 1000;
pub(crate) const NANOS_PER_DAY: i64 = SECONDS_PER_DAY * NANOS_PER_SECOND;

/// Days in 400 years, after which the calendar repeats.
const DAYS_PER_ERA: i64 = 146_097;
/// Days from 0000-03-01 to 1970-01-01. Years are counted from March, which puts the leap day last.
const EPOCH_SHIFT: i64 = 719_468;

/// Eras before year 0 from which years are counted: so many that no 32-bit count of days lies earlier.
const ERAS_BACK: i64 = 14_700;
const DAYS_FROM_MARCH_TO_JANUARY: u32 = 306;

#[inline(always)]
fn is_leap(year: i32) -> bool {
    year & if year % 25 == 0 { 15 } else { 3 } == 0
}

/// For a month from 1 to 12. It has no branch, since months seldom come in order.
#[inline(always)]
pub(crate) fn days_in_month(year: i32, month: u32) -> u32 {
    select_unpredictable(month == 2, 28 + u32::from(is_leap(year)), 30 + ((month ^ (month >> 3)) & 1))
}

/// The days since 1970-01-01 of a date, or `None` if there is no such date.
#[inline(always)]
pub(crate) fn days_from_date(year: i32, month: u32, day: u32) -> Option<i32> {
    if !(1..=12).contains(&month) || day == 0 || day > days_in_month(year, month) {
        return None;
    }
    let years = u32::try_from(i64::from(year) + 400 * ERAS_BACK - i64::from(month <= 2)).ok()?;
    let day_of_year = (979 * select_unpredictable(month <= 2, month + 12, month) - 2919) / 32 + day - 1;
    let days = i64::from(years) * 365 + i64::from(years / 4 - years / 100 + years / 400 + day_of_year);
    i32::try_from(days - ERAS_BACK * DAYS_PER_ERA - EPOCH_SHIFT).ok()
}

/// The year that started in the last March, and the days since, by the affine functions of Neri and Schneider.
#[inline(always)]
fn since_march(days: i32) -> (i32, u32) {
    const YEAR_FACTOR: u32 = 2_939_745;
    let quarter_days = (i64::from(days) + EPOCH_SHIFT + ERAS_BACK * DAYS_PER_ERA) as u64 * 4 + 3;
    let (century, of_century) = (quarter_days / DAYS_PER_ERA as u64, quarter_days % DAYS_PER_ERA as u64);
    let years = u64::from(YEAR_FACTOR) * (of_century | 3);
    ((100 * century + (years >> 32)) as i32 - 400 * ERAS_BACK as i32, years as u32 / YEAR_FACTOR / 4)
}

/// The year, month and day of a count of days since 1970-01-01.
#[inline(always)]
pub(crate) fn date_from_days(days: i32) -> (i32, u32, u32) {
    let (year, day_of_year) = since_march(days);
    let (months, is_next_year) = (2141 * day_of_year + 197_913, day_of_year >= DAYS_FROM_MARCH_TO_JANUARY);
    (year + i32::from(is_next_year), (months >> 16) - 12 * u32::from(is_next_year), (months & 0xffff) / 2141 + 1)
}

/// The day of the week, from 0 for Sunday.
#[inline]
pub(crate) fn weekday(days: i32) -> u32 {
    (i64::from(days) + 4).rem_euclid(7) as u32
}

/// The day of the year, from 1.
#[inline(always)]
pub(crate) fn day_of_year(days: i32) -> u32 {
    let (year, day) = since_march(days);
    let in_next_year = day.wrapping_sub(DAYS_FROM_MARCH_TO_JANUARY);
    1 + select_unpredictable(day >= DAYS_FROM_MARCH_TO_JANUARY, in_next_year, day + 59 + u32::from(is_leap(year)))
}

/// The same day some months later, or the last day of that month if it is shorter.
#[inline(always)]
pub(crate) fn add_months(days: i32, months: i64) -> Option<i32> {
    let (year, month, day) = date_from_days(days);
    let total = months.checked_add(i64::from(year) * 12 + i64::from(month) - 1)?;
    let (year, month) = (i32::try_from(total.div_euclid(12)).ok()?, total.rem_euclid(12) as u32 + 1);
    days_from_date(year, month, day.min(days_in_month(year, month)))
}

/// A time since 1970-01-01 00:00:00: on a wall clock, or in UTC.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Moment {
    pub seconds: i64,
    pub nanos: u32,
}

impl Moment {
    /// No moment that can be stored is this far from the epoch.
    pub(crate) const LIMIT_SECONDS: i64 = i64::MAX / 1_000_000;

    #[inline]
    pub(crate) fn from_seconds(seconds: i64) -> Self {
        Self { seconds, nanos: 0 }
    }

    #[inline]
    pub(crate) fn from_days(days: i64) -> Self {
        Self::from_seconds(days.saturating_mul(SECONDS_PER_DAY))
    }

    /// From a count of units, of which `per_second` make a second.
    #[inline]
    pub(crate) fn from_count(count: i64, per_second: i64) -> Self {
        let nanos = count.rem_euclid(per_second) * (NANOS_PER_SECOND / per_second);
        Self { seconds: count.div_euclid(per_second), nanos: nanos as u32 }
    }

    #[inline]
    pub(crate) fn from_nanos(nanos: i128) -> Self {
        // Dividing 128 bits is slow.
        i64::try_from(nanos).map(|nanos| Self::from_count(nanos, NANOS_PER_SECOND)).unwrap_or_else(|_| {
            let seconds = nanos.div_euclid(NANOS_PER_SECOND.into()).clamp(i64::MIN.into(), i64::MAX.into());
            Self { seconds: seconds as i64, nanos: nanos.rem_euclid(NANOS_PER_SECOND.into()) as u32 }
        })
    }

    /// Whether 64 bits of microseconds hold it, and so every storage type does.
    #[inline]
    pub(crate) fn is_representable(self) -> bool {
        self.seconds.unsigned_abs() < Self::LIMIT_SECONDS as u64
    }

    /// The whole units since the epoch, of which `per_second` make a second.
    #[inline]
    pub(crate) fn count(self, per_second: i64) -> i64 {
        self.seconds.saturating_mul(per_second).saturating_add(i64::from(self.nanos) / (NANOS_PER_SECOND / per_second))
    }

    #[inline]
    pub(crate) fn total_nanos(self) -> i128 {
        i128::from(self.seconds) * i128::from(NANOS_PER_SECOND) + i128::from(self.nanos)
    }

    #[inline]
    pub(crate) fn days(self) -> i32 {
        self.seconds.div_euclid(SECONDS_PER_DAY) as i32
    }

    /// The same time on 1970-01-01.
    #[inline]
    pub(crate) fn time_of_day(self) -> Self {
        Self { seconds: self.seconds.rem_euclid(SECONDS_PER_DAY), ..self }
    }

    #[inline]
    pub(crate) fn plus_seconds(self, seconds: i64) -> Self {
        Self { seconds: self.seconds.saturating_add(seconds), ..self }
    }

    #[inline]
    pub(crate) fn plus(self, other: Self) -> Self {
        let carried = Self::from_count((self.nanos + other.nanos).into(), NANOS_PER_SECOND);
        carried.plus_seconds(self.seconds).plus_seconds(other.seconds)
    }

    /// With no more than so many digits of the second.
    #[inline]
    pub(crate) fn truncated(self, digits: u8) -> Self {
        const STEPS: [u32; 9] = [1_000_000_000, 100_000_000, 10_000_000, 1_000_000, 100_000, 10_000, 1000, 100, 10];
        Self { nanos: self.nanos - STEPS.get(usize::from(digits)).map_or(0, |step| self.nanos % step), ..self }
    }

    #[inline]
    pub(crate) fn to_wall_clock(self, zone: &Zone) -> Self {
        self.plus_seconds(zone.offset_at_instant(self.seconds))
    }

    #[inline]
    pub(crate) fn to_instant(self, zone: &Zone) -> Self {
        self.plus_seconds(-zone.offset_at_wall_clock(self.seconds))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_jiff_from_year_1_to_9999() {
        let epoch = jiff::civil::date(1970, 1, 1);
        for days in (-719_162..=2_932_896).step_by(97) {
            let date = epoch + jiff::Span::new().days(days);
            let (year, month, day) = (i32::from(date.year()), date.month() as u32, date.day() as u32);
            assert_eq!(date_from_days(days), (year, month, day));
            assert_eq!(days_from_date(year, month, day), Some(days));
            assert_eq!(day_of_year(days), date.day_of_year() as u32);
            assert_eq!(days_in_month(year, month), date.days_in_month() as u32);
        }
        for days in [i32::MIN, i32::MAX] {
            let (year, month, day) = date_from_days(days);
            assert_eq!(days_from_date(year, month, day), Some(days));
        }
        assert_eq!(days_from_date(1900, 2, 29), None);
    }
}
