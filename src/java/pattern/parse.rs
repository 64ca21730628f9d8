//! Reading by a date pattern.

use super::{DatePattern, Dialect, Item, MONTHS, WEEKDAYS};
use crate::java::calendar::{
    Moment, SECONDS_PER_DAY, add_months, date_from_days, days_from_date, days_in_month, weekday,
};
use crate::java::text::split_digits;

/// What has been read so far.
#[derive(Clone, Copy, Default)]
struct Fields {
    year: Option<i64>,
    month: Option<i64>,
    day: Option<i64>,
    day_of_year: Option<i64>,
    weekday: Option<i64>,
    hour: Option<i64>,
    hour_of_half_day: Option<i64>,
    afternoon: Option<i64>,
    minute: i64,
    second: i64,
    nanos: i64,
    offset: Option<i64>,
}

impl DatePattern {
    /// The wall-clock time in the text, and the seconds that it is ahead of UTC if the text says.
    pub(crate) fn parse(&self, text: &str) -> Option<(Moment, Option<i64>)> {
        match self.layout.as_ref().and_then(|layout| layout.read(text.as_bytes())) {
            Some((time, [])) => return Some((time, None)),
            Some((time, [next, ..])) if self.dialect == Dialect::Legacy && !next.is_ascii_digit() => {
                return Some((time, None));
            }
            _ => {}
        }
        let (mut fields, mut rest) = (Fields::default(), text.as_bytes());
        let (mut saved, mut items) = (Vec::new(), self.items.iter());
        while let Some(item) = items.next() {
            let after = match item {
                Item::Text(text) => rest.strip_prefix(text.as_bytes()),
                Item::Field(letter, count) => self.read_field(&mut fields, *letter, *count, rest, items.as_slice()),
                Item::Pad(width) => items.next().and_then(|field| self.read_padded(&mut fields, field, *width, rest)),
                Item::Open => {
                    saved.push((fields, rest));
                    continue;
                }
                Item::Close => saved.pop().and(Some(rest)),
            };
            if let Some(after) = after {
                rest = after;
                continue;
            }
            (fields, rest) = saved.pop()?;
            let mut depth = 1;
            items.find(|item| {
                depth += i32::from(matches!(item, Item::Open)) - i32::from(matches!(item, Item::Close));
                depth == 0
            });
        }
        let time = match self.dialect {
            Dialect::Modern => fields.resolve_strictly().filter(|_| rest.is_empty()),
            Dialect::Legacy => fields.resolve_leniently(),
        };
        Some((time?, fields.offset))
    }

    /// Reads a field that fills so many bytes with the spaces before it.
    fn read_padded<'t>(&self, fields: &mut Fields, field: &Item, width: usize, text: &'t [u8]) -> Option<&'t [u8]> {
        let (Item::Field(letter, count), (own, rest)) = (field, text.split_at_checked(width)?) else { return None };
        let spaces = own.iter().take_while(|byte| **byte == b' ').count();
        self.read_field(fields, *letter, *count, &own[spaces..], &[])?.is_empty().then_some(rest)
    }

    /// Reads a field, and gives the text after it.
    fn read_field<'t>(
        &self,
        fields: &mut Fields,
        letter: u8,
        count: usize,
        text: &'t [u8],
        later: &[Item],
    ) -> Option<&'t [u8]> {
        let legacy = self.dialect == Dialect::Legacy;
        let text = if legacy { text.trim_ascii_start() } else { text };
        if !is_number(letter, count) {
            let (slot, names, first): (_, &[&str], _) = match letter {
                b'M' | b'L' => (&mut fields.month, &MONTHS, 1),
                b'E' | b'e' | b'c' => (&mut fields.weekday, &WEEKDAYS, 0),
                b'a' => (&mut fields.afternoon, &["AM", "PM"], 0),
                b'G' => return text.strip_prefix(b"AD"),
                _ => return read_zone(text).map(|(offset, rest)| (fields.offset = offset, rest).1),
            };
            let (index, length) = self.read_name(names, count, text)?;
            *slot = Some(first + index as i64);
            return Some(&text[length..]);
        }
        let negative = legacy && text.starts_with(b"-");
        let text = &text[usize::from(negative)..];
        let length = self.digits_of(letter, count, split_digits(text).0.len(), later)?;
        let value = text[..length].iter().fold(0, |value, digit| value * 10 + i64::from(digit - b'0'));
        i32::try_from(value).ok()?;
        let value = if negative { -value } else { value };
        let within = |first: i64, last: i64| (legacy || (first..=last).contains(&value)).then_some(value);
        match letter {
            b'y' | b'Y' if legacy && count <= 2 && length == 2 => fields.year = Some(nearby_year(value)),
            b'u' if legacy => {}
            b'y' | b'u' if count == 2 && !legacy => fields.year = Some(2000 + value),
            b'y' => fields.year = Some(within(1, i64::MAX)?),
            b'u' => fields.year = Some(value),
            b'Y' if legacy => fields.year = Some(value),
            b'M' | b'L' => fields.month = Some(value),
            b'd' => fields.day = Some(within(1, 31)?),
            b'D' => fields.day_of_year = Some(value),
            b'H' => fields.hour = Some(within(0, 24)?),
            b'k' => fields.hour = Some(if within(0, 24)? == 24 { 0 } else { value }),
            b'h' => fields.hour_of_half_day = Some(if within(0, 12)? == 12 { 0 } else { value }),
            b'K' => fields.hour_of_half_day = Some(within(0, 11)?),
            b'm' => fields.minute = within(0, 59)?,
            b's' => fields.second = within(0, 59)?,
            b'S' => fields.nanos = value * if legacy { 1_000_000 } else { 10_i64.pow(9 - count as u32) },
            b'n' => fields.nanos = value,
            _ => {}
        }
        Some(&text[length..])
    }

    /// How many of the digits at hand belong to a field.
    fn digits_of(&self, letter: u8, count: usize, available: usize, later: &[Item]) -> Option<usize> {
        let mut adjoining = later.iter().map_while(|item| match item {
            Item::Field(letter, count) if is_number(*letter, *count) => Some(*count),
            _ => None,
        });
        let (least, length) = match (self.dialect, letter, count) {
            (Dialect::Legacy, ..) if adjoining.next().is_some() => (1, available.min(count)),
            (Dialect::Legacy, ..) => (1, available),
            (_, b'S', _) => (count, available.min(count)),
            (_, _, 1) | (_, b'D', 2) | (_, b'y' | b'u' | b'Y', 3) => (count, available.saturating_sub(adjoining.sum())),
            _ => (count, available.min(count)),
        };
        (least..=10).contains(&length).then_some(length)
    }

    /// The position in `names` of the one at the start of the text, and its length there.
    fn read_name(&self, names: &[&str], count: usize, text: &[u8]) -> Option<(usize, usize)> {
        let legacy = self.dialect == Dialect::Legacy;
        let find = |longest: usize| {
            names.iter().enumerate().find_map(|(index, name)| {
                let name = &name.as_bytes()[..name.len().min(longest)];
                let start = text.get(..name.len())?;
                (start == name || (legacy && start.eq_ignore_ascii_case(name))).then_some((index, name.len()))
            })
        };
        match count {
            _ if legacy => find(usize::MAX).or_else(|| find(3)),
            4 => find(usize::MAX),
            5 => find(1),
            _ => find(3),
        }
    }
}

fn is_number(letter: u8, count: usize) -> bool {
    match letter {
        b'M' | b'L' | b'e' | b'c' => count < 3,
        _ => !b"GEaXxZzOV".contains(&letter),
    }
}

/// The year with these last two digits that lies within 80 years before now and 20 after.
fn nearby_year(digits: i64) -> i64 {
    let earliest = i64::from(date_from_days(Moment::from_seconds(jiff::Timestamp::now().as_second()).days()).0) - 80;
    earliest + (digits - earliest).rem_euclid(100)
}

/// An offset or the name of a zone, and the text after it. Only some names tell their offset.
fn read_zone(text: &[u8]) -> Option<(Option<i64>, &[u8])> {
    const HOURS_AHEAD: [(&str, i64); 16] = [
        ("", 0),
        ("Z", 0),
        ("UT", 0),
        ("UTC", 0),
        ("GMT", 0),
        ("EST", -5),
        ("EDT", -4),
        ("CST", -6),
        ("CDT", -5),
        ("MST", -7),
        ("MDT", -6),
        ("PST", -8),
        ("PDT", -7),
        ("CET", 1),
        ("CEST", 2),
        ("JST", 9),
    ];
    let in_name = |byte: &&u8| byte.is_ascii_alphabetic() || b"/_".contains(byte);
    let (name, rest) = text.split_at(text.iter().take_while(in_name).count());
    let named = HOURS_AHEAD.iter().find(|(known, _)| known.as_bytes() == name).map(|(_, hours)| hours * 3600);
    let [sign @ (b'+' | b'-'), rest @ ..] = rest else { return (!name.is_empty()).then_some((named, rest)) };

    let (hours, rest) = two_digits(rest)?;
    let (minutes, rest) = two_digits(rest.trim_prefix(b":")).unwrap_or((0, rest));
    Some((Some((hours * 3600 + minutes * 60) * if *sign == b'-' { -1 } else { 1 }), rest))
}

fn two_digits(text: &[u8]) -> Option<(i64, &[u8])> {
    let [tens @ b'0'..=b'5', ones @ b'0'..=b'9', rest @ ..] = text else { return None };
    Some((i64::from((tens - b'0') * 10 + (ones - b'0')), rest))
}

impl Fields {
    fn at_time(&self, days: i64, hour: i64) -> Moment {
        let seconds = days * SECONDS_PER_DAY + hour * 3600 + self.minute * 60 + self.second;
        Moment::from_count(self.nanos, 1_000_000_000).plus_seconds(seconds)
    }

    /// Fields that are missing, or that make no sense alone, are those of 1970-01-01 00:00:00.
    fn resolve_strictly(&self) -> Option<Moment> {
        let year = self.year.unwrap_or(1970) as i32;
        let (month, day) = (self.month.unwrap_or(1) as u32, self.day.unwrap_or(1) as u32);
        let days = match (self.year, self.month.and(self.day), self.day_of_year) {
            (Some(_), Some(_), _) => days_from_date(year, month, day.min(days_in_month(year, month)))?,
            (Some(_), _, Some(nth)) => {
                let days = days_from_date(year, 1, 1)?.checked_add(nth as i32 - 1)?;
                (date_from_days(days).0 == year).then_some(days)?
            }
            _ => days_from_date(year, month, day)?,
        };
        let complete = self.year.and(self.month).and(self.day).is_some();
        let contradicted = complete && self.weekday.is_some_and(|named| named != i64::from(weekday(days)));
        let from_halves = self.hour_of_half_day.zip(self.afternoon).map(|(hour, afternoon)| hour + 12 * afternoon);
        let hour = self.hour.or(from_halves).unwrap_or(0);
        let past_midnight = hour == 24 && (self.minute, self.second, self.nanos) != (0, 0, 0);
        (!contradicted && !past_midnight).then(|| self.at_time(days.into(), hour))
    }

    fn resolve_leniently(&self) -> Option<Moment> {
        let month = add_months(days_from_date(self.year.unwrap_or(1970) as i32, 1, 1)?, self.month.unwrap_or(1) - 1)?;
        let hour = self.hour.unwrap_or(self.hour_of_half_day.unwrap_or(0) + 12 * self.afternoon.unwrap_or(0));
        Some(self.at_time(i64::from(month) + self.day.or(self.day_of_year).unwrap_or(1) - 1, hour))
    }
}
