//! The proleptic Gregorian calendar on day numbers, for loops where a date object per row is too slow.

pub(crate) const SECONDS_PER_DAY: i64 = 86_400;
pub(crate) const MILLIS_PER_DAY: i64 = SECONDS_PER_DAY * 1000;

/// Days in 400 years, after which the calendar repeats.
const DAYS_PER_ERA: i64 = 146_097;
/// Days from 0000-03-01 to 1970-01-01. Years are counted from March, which puts the leap day last.
const EPOCH_SHIFT: i64 = 719_468;

#[inline]
pub(crate) fn days_in_month(year: i32, month: u32) -> u32 {
    match month {
        2 => 28 + u32::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

/// The days since 1970-01-01 of a date, or `None` if there is no such date.
#[inline]
pub(crate) fn days_from_date(year: i32, month: u32, day: u32) -> Option<i32> {
    if !(1..=12).contains(&month) || day == 0 || day > days_in_month(year, month) {
        return None;
    }
    let year = i64::from(year) - i64::from(month <= 2);
    let (era, year_of_era) = (year.div_euclid(400), year.rem_euclid(400));
    let day_of_year = i64::from((153 * ((month + 9) % 12) + 2) / 5 + day - 1);
    let day_of_era = year_of_era * 365 + year_of_era / 4 - year_of_era / 100 + day_of_year;
    i32::try_from(era * DAYS_PER_ERA + day_of_era - EPOCH_SHIFT).ok()
}

/// The year, month and day of a count of days since 1970-01-01.
#[inline]
pub(crate) fn date_from_days(days: i32) -> (i32, u32, u32) {
    let shifted = i64::from(days) + EPOCH_SHIFT;
    let (era, day_of_era) = (shifted.div_euclid(DAYS_PER_ERA) as i32, shifted.rem_euclid(DAYS_PER_ERA) as u32);
    let year_of_era = (day_of_era - day_of_era / 1460 + day_of_era / 36_524 - day_of_era / 146_096) / 365;
    let day_of_year = day_of_era - (365 * year_of_era + year_of_era / 4 - year_of_era / 100);
    let months_since_march = (5 * day_of_year + 2) / 153;
    let month = (months_since_march + 2) % 12 + 1;
    let day = day_of_year - (153 * months_since_march + 2) / 5 + 1;
    (era * 400 + year_of_era as i32 + i32::from(month <= 2), month, day)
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
        }
        assert_eq!(days_from_date(1900, 2, 29), None);
    }
}
