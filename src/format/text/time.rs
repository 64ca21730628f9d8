//! Dates, times and timestamps in SQL's spelling and in ISO 8601's.

use super::{Cell, load, number};
use crate::java::Zone;
use crate::java::calendar::{SECONDS_PER_DAY, days_from_date};
use crate::java::text::{parse_date, parse_fraction, split_digits};

/// Reads `yyyy-MM-dd HH:mm:ss[.fraction]`, reusing the date and the minute of the value before.
#[derive(Debug)]
pub(super) struct UsualTimestamps {
    /// Whether each ends in `Z`.
    are_instants: bool,
    prefix: [u8; 16],
    start_of_day: i64,
    start_of_minute: i64,
}

impl UsualTimestamps {
    pub(super) fn new(are_instants: bool) -> Self {
        Self { are_instants, prefix: *b"1970-01-01 00:00", start_of_day: 0, start_of_minute: 0 }
    }

    /// Seconds since the epoch, and nanoseconds.
    #[inline(always)]
    pub(super) fn read(&mut self, text: &[u8], cell: Cell) -> Option<(i64, u32)> {
        let start = cell.start as usize;
        let rest = cell.len().checked_sub(19 + usize::from(self.are_instants))?;
        if self.are_instants && text[cell.end as usize - 1] != b'Z' {
            return None;
        }
        let prefix = load(text, start);
        if prefix != self.prefix {
            self.move_to(prefix)?;
        }
        let [b':', tens, ones, point] = load(text, start + 16) else { return None };
        let nanos = match rest {
            0 => 0,
            2..=10 if point == b'.' => {
                const SCALES: [u32; 9] = [100_000_000, 10_000_000, 1_000_000, 100_000, 10_000, 1000, 100, 10, 1];
                number::digits(text, start + 20, rest - 1)? as u32 * SCALES[rest - 2]
            }
            _ => return None,
        };
        Some((self.start_of_minute + two_digits(tens, ones, 60)?, nanos))
    }

    #[inline]
    fn move_to(&mut self, prefix: [u8; 16]) -> Option<()> {
        let [.., b' ' | b'T', h0, h1, b':', m0, m1] = prefix else { return None };
        let second_of_day = two_digits(h0, h1, 24)? * 3600 + two_digits(m0, m1, 60)? * 60;
        if prefix[..10] != self.prefix[..10] {
            self.start_of_day = i64::from(parse_date(&prefix[..10])?) * SECONDS_PER_DAY;
        }
        (self.prefix, self.start_of_minute) = (prefix, self.start_of_day + second_of_day);
        Some(())
    }
}

/// Reads `yyyy-MM-dd` as days since the epoch, with no branch on the month. It declines the 29th of February.
#[inline(always)]
pub(super) fn usual_date(text: &[u8], cell: Cell) -> Option<i32> {
    /// For each month, its length and the days from the 1st of March to its start.
    const MONTHS: [(u32, u32); 13] = [
        (0, 0),
        (31, 306),
        (28, 337),
        (31, 0),
        (30, 31),
        (31, 61),
        (30, 92),
        (31, 122),
        (31, 153),
        (30, 184),
        (31, 214),
        (30, 245),
        (31, 275),
    ];
    let (head, tail) = (number::word(text, cell.start as usize), number::word(text, cell.start as usize + 2));
    if cell.len() != 10 || head & 0xFF00_00FF_0000_0000 != u64::from_le_bytes(*b"\0\0\0\0-\0\0-") {
        return None;
    }
    let pairs = number::digit_pairs(head & 0xFFFF_FFFF | head >> 8 & 0xFFFF_0000_0000 | tail & 0xFFFF << 48, 8)?;
    let [century, year, month, day] = [0, 16, 32, 48].map(|shift| u32::from((pairs >> shift) as u8));
    let (length, start) = *MONTHS.get(month as usize)?;
    let years = (century * 100 + year).checked_sub(u32::from(month <= 2)).filter(|_| day.wrapping_sub(1) < length)?;
    Some((years * 365 + years / 4 - years / 100 + years / 400 + start + day) as i32 - 719_469)
}

#[inline(always)]
fn two_digits(tens: u8, ones: u8, limit: i64) -> Option<i64> {
    let (tens, ones) = (i64::from(tens.wrapping_sub(b'0')), i64::from(ones.wrapping_sub(b'0')));
    (ones < 10 && tens * 10 + ones < limit).then_some(tens * 10 + ones)
}

/// Takes a number of `min` to `max` digits from the front of the text.
fn take_number(text: &mut &[u8], min: usize, max: usize) -> Option<u32> {
    let (digits, rest) = split_digits(text);
    *text = rest;
    (min..=max).contains(&digits.len()).then(|| digits.iter().fold(0, |n, digit| n * 10 + u32::from(digit - b'0')))
}

fn take_byte(text: &mut &[u8], byte: u8) -> bool {
    text.strip_prefix(&[byte]).map(|rest| *text = rest).is_some()
}

fn take_date(text: &mut &[u8]) -> Option<i32> {
    let sign = if !take_byte(text, b'+') && take_byte(text, b'-') { -1 } else { 1 };
    let year = take_number(text, 4, 7)? as i32 * sign;
    let mut part = || take_byte(text, b'-').then(|| take_number(text, 1, 2))?;
    days_from_date(year, part()?, part()?)
}

/// Takes `H:mm[:ss[.fraction]]`, as the second of the day and nanoseconds.
fn take_clock(text: &mut &[u8]) -> Option<(u32, u32)> {
    let hour = take_number(text, 1, 2)?;
    let minute = take_byte(text, b':').then(|| take_number(text, 2, 2))??;
    let (mut second, mut nanos) = (0, 0);
    if take_byte(text, b':') {
        second = take_number(text, 2, 2)?;
        if let Some(digits) = text.strip_prefix(b".") {
            let (fraction, rest) = text.split_at(1 + split_digits(digits).0.len());
            (nanos, *text) = (parse_fraction(fraction)?, rest);
        }
    }
    (hour < 24 && minute < 60 && second < 60).then_some((hour * 3600 + minute * 60 + second, nanos))
}

/// Reads `Z`, `UTC` or an offset such as `+02`, `+0200` or `+02:00`, as seconds.
fn zone_offset(text: &[u8]) -> Option<i64> {
    let (sign, hours, minutes) = match *text {
        [b'Z' | b'z'] | [b'U', b'T', b'C'] => return Some(0),
        [sign, h0, h1] => (sign, two_digits(h0, h1, 19)?, 0),
        [sign, h0, h1, m0, m1] | [sign, h0, h1, b':', m0, m1] => {
            (sign, two_digits(h0, h1, 19)?, two_digits(m0, m1, 60)?)
        }
        _ => return None,
    };
    let seconds = hours * 3600 + minutes * 60;
    (sign == b'+').then_some(seconds).or((sign == b'-').then_some(-seconds))
}

/// Days since the epoch. Spreadsheets add a time of midnight to dates.
pub(super) fn date(text: &[u8]) -> Option<i32> {
    let (seconds, nanos) = timestamp(text, None)?;
    (nanos == 0 && seconds % SECONDS_PER_DAY == 0).then_some((seconds / SECONDS_PER_DAY) as i32)
}

/// The second of the day, and nanoseconds.
pub(super) fn clock(mut text: &[u8]) -> Option<(u32, u32)> {
    take_clock(&mut text).filter(|_| text.is_empty())
}

/// Seconds since the epoch, and nanoseconds. An instant is in `zone` unless it names an offset.
pub(super) fn timestamp(mut text: &[u8], zone: Option<&Zone>) -> Option<(i64, u32)> {
    let days = take_date(&mut text)?;
    let has_clock = take_byte(&mut text, b' ') || take_byte(&mut text, b'T') || take_byte(&mut text, b't');
    let (second_of_day, nanos) = if has_clock { take_clock(&mut text)? } else { (0, 0) };
    let wall_clock = i64::from(days) * SECONDS_PER_DAY + i64::from(second_of_day);
    let offset = match (zone, text.trim_ascii_start()) {
        (None, []) => 0,
        (Some(zone), []) => zone.offset_at_wall_clock(wall_clock),
        (Some(_), offset) if has_clock => zone_offset(offset)?,
        _ => return None,
    };
    Some((wall_clock - offset, nanos))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(3000))]
        #[test]
        fn short_cuts_agree_with_the_general_parser(
            day in "[0-9]{4}-[01][0-9]-[0-3][0-9]",
            times in prop::collection::vec("[ T][0-2][0-4]:[056][09]:[056][09](\\.[0-9]{1,9})?", 3),
        ) {
            let cell = |text: &str| Cell::new(0, text.len());
            let expected = date(day.as_bytes()).filter(|_| !day.ends_with("02-29") && day.as_str() >= "0000-03");
            prop_assert_eq!(usual_date(format!("{day:64}").as_bytes(), cell(&day)), expected);
            let mut usual = UsualTimestamps::new(false);
            for text in times.iter().map(|time| format!("{day}{time}")) {
                prop_assert_eq!(usual.read(format!("{text:64}").as_bytes(), cell(&text)), timestamp(text.as_bytes(), None));
            }
        }
    }
}
