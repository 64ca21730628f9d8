//! Time zones under the names that Java accepts.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use jiff::Timestamp;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

/// The names that only `java.util.TimeZone` knows.
const SHORT_NAMES: [(&str, &str); 28] = [
    ("ACT", "Australia/Darwin"),
    ("AET", "Australia/Sydney"),
    ("AGT", "America/Argentina/Buenos_Aires"),
    ("ART", "Africa/Cairo"),
    ("AST", "America/Anchorage"),
    ("BET", "America/Sao_Paulo"),
    ("BST", "Asia/Dhaka"),
    ("CAT", "Africa/Harare"),
    ("CNT", "America/St_Johns"),
    ("CST", "America/Chicago"),
    ("CTT", "Asia/Shanghai"),
    ("EAT", "Africa/Addis_Ababa"),
    ("ECT", "Europe/Paris"),
    ("EST", "-05:00"),
    ("HST", "-10:00"),
    ("IET", "America/Indiana/Indianapolis"),
    ("IST", "Asia/Kolkata"),
    ("JST", "Asia/Tokyo"),
    ("MIT", "Pacific/Apia"),
    ("MST", "-07:00"),
    ("NET", "Asia/Yerevan"),
    ("NST", "Pacific/Auckland"),
    ("PLT", "Asia/Karachi"),
    ("PNT", "America/Phoenix"),
    ("PRT", "America/Puerto_Rico"),
    ("PST", "America/Los_Angeles"),
    ("SST", "Pacific/Guadalcanal"),
    ("VST", "Asia/Ho_Chi_Minh"),
];

/// A time zone. Two are equal when their names are.
#[derive(Debug, Clone)]
pub(crate) struct Zone {
    name: Arc<str>,
    rules: TimeZone,
    /// The offset in seconds, where it never changes.
    fixed: Option<i64>,
}

impl Zone {
    /// Reads a region such as `Europe/Berlin`, or an offset such as `GMT-08:00` or `+05:30`.
    pub(crate) fn parse(name: &str) -> Option<Self> {
        Self::parse_within(name, 18)
    }

    /// Reads any name that `java.util.TimeZone` knows.
    pub(crate) fn parse_legacy(name: &str) -> Option<Self> {
        Self::parse_within(SHORT_NAMES.iter().find(|(short, _)| *short == name).map_or(name, |(_, long)| long), 23)
    }

    fn parse_within(name: &str, most_hours: i32) -> Option<Self> {
        let offset = ["GMT", "UTC", "UT"].iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name);
        let rules = match parse_offset(offset, most_hours).filter(|_| !name.is_empty()) {
            Some(offset) => TimeZone::fixed(offset),
            None => TimeZone::get(name).ok().filter(|zone| zone.iana_name() == Some(name))?,
        };
        Some(Self::new(name, rules))
    }

    pub(crate) fn utc() -> Self {
        Self { name: "UTC".into(), rules: TimeZone::UTC, fixed: Some(0) }
    }

    /// The zone of this machine.
    pub(crate) fn system() -> Self {
        let rules = TimeZone::try_system().unwrap_or(TimeZone::UTC);
        Self::new(rules.iana_name().unwrap_or("UTC"), rules.clone())
    }

    fn new(name: &str, rules: TimeZone) -> Self {
        let changes = rules.following(Timestamp::MIN).next().is_some();
        let fixed = (!changes).then(|| i64::from(rules.to_offset(Timestamp::UNIX_EPOCH).seconds()));
        Self { name: name.into(), rules, fixed }
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn is_always_utc(&self) -> bool {
        self.fixed == Some(0)
    }

    /// The seconds that the wall clock is ahead of UTC at an instant, given in seconds since the epoch.
    #[inline]
    pub(crate) fn offset_at_instant(&self, seconds: i64) -> i64 {
        self.fixed.unwrap_or_else(|| i64::from(self.rules.to_offset(clamped(seconds)).seconds()))
    }

    /// The seconds to take from a wall-clock time to get its instant. As in Java, a time that the clock skips
    /// moves forward, and one that it repeats is the first.
    #[inline]
    pub(crate) fn offset_at_wall_clock(&self, seconds: i64) -> i64 {
        self.fixed.unwrap_or_else(|| {
            let wall_clock = Offset::UTC.to_datetime(clamped(seconds));
            let (AmbiguousOffset::Unambiguous { offset }
            | AmbiguousOffset::Gap { before: offset, .. }
            | AmbiguousOffset::Fold { before: offset, .. }) = self.rules.to_ambiguous_timestamp(wall_clock).offset();
            i64::from(offset.seconds())
        })
    }

    /// The same for `SimpleDateFormat`, to which a time that the clock repeats is the second.
    pub(crate) fn later_offset_at_wall_clock(&self, seconds: i64) -> i64 {
        let first = self.offset_at_wall_clock(seconds);
        let later = self.offset_at_instant(seconds.saturating_sub(first).saturating_add(3 * 3600));
        if self.offset_at_instant(seconds.saturating_sub(later)) == later { later } else { first }
    }

    /// The short name in use at an instant, such as `CEST`.
    pub(crate) fn abbreviation(&self, seconds: i64) -> String {
        match self.rules.to_offset_info(clamped(seconds)).abbreviation() {
            numeric if numeric.starts_with(['+', '-']) && self.fixed.is_some() => self.name().to_owned(),
            name => name.to_owned(),
        }
    }
}

fn clamped(seconds: i64) -> Timestamp {
    Timestamp::from_second(seconds).unwrap_or(if seconds < 0 { Timestamp::MIN } else { Timestamp::MAX })
}

fn parse_offset(text: &str, most_hours: i32) -> Option<Offset> {
    let (sign, digits) = match text.split_at_checked(1) {
        None | Some(("Z", "")) if text.is_ascii() => return Some(Offset::UTC),
        Some(("+", digits)) => (1, digits),
        Some(("-", digits)) => (-1, digits),
        _ => return None,
    };
    // Without colons, each field after the hours has two digits.
    let fields: Vec<_> = match digits.contains(':') {
        true => digits.as_bytes().split(|byte| *byte == b':').collect(),
        false => digits.as_bytes().rchunks(2).rev().collect(),
    };
    let field = |place: usize, most: i32| match fields.get(place) {
        Some(digits) => lexical_core::parse::<u8>(digits).ok().map(i32::from).filter(|value| *value <= most),
        None => Some(0),
    };
    let seconds = field(0, most_hours)? * 3600 + field(1, 59)? * 60 + field(2, 59)?;
    Offset::from_seconds(sign * seconds).ok().filter(|_| (1..=3).contains(&fields.len()))
}

impl PartialEq for Zone {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Zone {}

impl Hash for Zone {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl Serialize for Zone {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.name() == "UTC" && !self.is_always_utc() {
            return Err(ser::Error::custom("This machine's time zone has no name. Set 'table.local-time-zone'."));
        }
        serializer.serialize_str(&self.name)
    }
}

impl<'de> Deserialize<'de> for Zone {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        Self::parse(&name).ok_or_else(|| de::Error::custom(format!("Unknown time zone '{name}'.")))
    }
}
