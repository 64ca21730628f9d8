//! Printing by a date pattern.

use std::io::Write;

use smallvec::SmallVec;

use super::{DatePattern, Dialect, Item, MONTHS, WEEKDAYS};
use crate::error::{Result, failed};
use crate::java::Zone;
use crate::java::calendar::{Moment, date_from_days, day_of_year, weekday};
use crate::java::text::{write_integer, write_padded};

impl DatePattern {
    /// Appends a wall-clock time. A pattern that shows the zone needs it, with the instant in seconds.
    pub(crate) fn format(&self, out: &mut Vec<u8>, time: Moment, place: Option<(&Zone, i64)>) -> Result<()> {
        if self.layout.as_ref().is_some_and(|layout| layout.write(out, time)) {
            return Ok(());
        }
        let date = date_from_days(time.days());
        // Where each open optional section starts, and the depth of one that is being left out.
        let (mut sections, mut left_out) = (SmallVec::<usize, 4>::new(), None);
        let mut width = None;
        for item in &self.items {
            let (start, padded) = (out.len(), width.take());
            match *item {
                Item::Open => sections.push(out.len()),
                Item::Close => {
                    left_out = left_out.filter(|depth| *depth < sections.len());
                    sections.pop();
                }
                _ if left_out.is_some() => {}
                Item::Pad(count) => width = Some(count),
                Item::Text(ref text) if let [byte] = text.as_bytes() => out.push(*byte),
                Item::Text(ref text) => out.extend_from_slice(text.as_bytes()),
                Item::Field(letter @ (b'z' | b'Z' | b'X' | b'x' | b'O' | b'V'), count) => {
                    match (place, sections.last()) {
                        (Some(place), _) => write_zone(out, letter, count, place),
                        (None, Some(start)) => {
                            out.truncate(*start);
                            left_out = Some(sections.len());
                        }
                        (None, None) => {
                            return Err(failed!("The date pattern letter '{}' needs a time zone.", char::from(letter)));
                        }
                    }
                }
                Item::Field(letter, count) => self.write_field(out, letter, count, time, date),
            }
            if let Some(width) = padded.filter(|_| left_out.is_none()) {
                let missing = (start + width).checked_sub(out.len());
                let missing = missing.ok_or_else(|| failed!("A field of a date is wider than its pad of {width}."))?;
                out.splice(start..start, std::iter::repeat_n(b' ', missing));
            }
        }
        Ok(())
    }

    #[inline]
    fn write_field(&self, out: &mut Vec<u8>, letter: u8, count: usize, time: Moment, date: (i32, u32, u32)) {
        let ((year, month, day), legacy) = (date, self.dialect == Dialect::Legacy);
        let (days, second) = (time.days(), time.time_of_day().seconds as u32);
        let (hour, quarter) = (second / 3600, month.div_ceil(3));
        // A week belongs to the year of its last day.
        let saturday = || days.saturating_add(6 - weekday(days) as i32);
        let mut name = |name: &str| {
            let length = match count {
                5 if !legacy => 1,
                4.. => name.len(),
                _ => name.len().min(3),
            };
            out.extend_from_slice(&name.as_bytes()[..length]);
        };
        let number = match letter {
            b'G' if count == 4 && !legacy => return name(if year > 0 { "Anno Domini" } else { "Before Christ" }),
            b'G' => return name(if year > 0 { "AD" } else { "BC" }),
            b'a' => return name(if hour < 12 { "AM" } else { "PM" }),
            b'M' | b'L' if count >= 3 => return name(MONTHS[month as usize - 1]),
            b'E' => return name(WEEKDAYS[weekday(days) as usize]),
            b'e' | b'c' if count >= 3 => return name(WEEKDAYS[weekday(days) as usize]),
            b'Q' | b'q' if count == 3 => return name(["Q1", "Q2", "Q3", "Q4"][quarter as usize - 1]),
            b'Q' | b'q' if count == 4 => {
                return name(["1st quarter", "2nd quarter", "3rd quarter", "4th quarter"][quarter as usize - 1]);
            }
            b'Q' | b'q' if count == 5 => return write_integer(out, quarter),
            b'Q' | b'q' => quarter,
            b'u' if legacy => (weekday(days) + 6) % 7 + 1,
            b'y' | b'u' | b'Y' => {
                let year = if letter == b'Y' { date_from_days(saturday()).0 } else { year };
                let of_era = if year > 0 || letter == b'u' { year } else { 1 - year };
                if count != 2 && (of_era < 0 || (!legacy && count == 4 && of_era > 9999)) {
                    out.push(if of_era < 0 { b'-' } else { b'+' });
                }
                if count == 2 { of_era.unsigned_abs() % 100 } else { of_era.unsigned_abs() }
            }
            b'M' | b'L' => month,
            b'd' => day,
            b'D' => day_of_year(days),
            b'e' | b'c' => weekday(days) + 1,
            b'w' => day_of_year(saturday()).div_ceil(7),
            b'W' => (day + 6 - weekday(days)).div_ceil(7),
            b'F' if legacy => day.div_ceil(7),
            b'F' => (day - 1) % 7 + 1,
            b'H' => hour,
            b'k' => (hour + 23) % 24 + 1,
            b'K' => hour % 12,
            b'h' => (hour + 11) % 12 + 1,
            b'm' => second / 60 % 60,
            b's' => second % 60,
            b'S' if legacy => time.nanos / 1_000_000,
            b'S' => time.nanos / 10_u32.pow(9 - count as u32),
            b'A' => second * 1000 + time.nanos / 1_000_000,
            b'N' => {
                _ = write!(out, "{:0count$}", time.time_of_day().total_nanos());
                return;
            }
            _ => time.nanos,
        };
        write_padded(out, number, count);
    }
}

fn write_zone(out: &mut Vec<u8>, letter: u8, count: usize, (zone, instant): (&Zone, i64)) {
    let offset = zone.offset_at_instant(instant);
    match letter {
        b'z' => return out.extend(zone.abbreviation(instant).bytes()),
        b'X' if offset == 0 => return out.push(b'Z'),
        _ => out.push(if offset < 0 { b'-' } else { b'+' }),
    }
    let minutes = (offset.unsigned_abs() / 60) as u32;
    write_padded(out, minutes / 60, 2);
    if (letter, count) != (b'X', 1) {
        out.extend_from_slice(if (letter, count) == (b'X', 3) { b":" } else { b"" });
        write_padded(out, minutes % 60, 2);
    }
}
