//! The `WITH` options of a table.

use std::collections::BTreeSet;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use encoding_rs::Encoding;
use indexmap::IndexMap;
use parking_lot::Mutex;

use crate::error::{Error, Result, invalid, suggestion};
use crate::java::regex::Regex;
use crate::secrets::masked_value;

/// The `WITH` options of a table. Asking for a key makes it a known one; a key that nobody asks for is an error.
#[derive(Clone)]
pub struct Options {
    values: Arc<IndexMap<String, String>>,
    known: Arc<Mutex<BTreeSet<String>>>,
    prefix: String,
}

impl std::fmt::Debug for Options {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_map().entries(self.values.iter().map(|(key, value)| (key, masked_value(key, value)))).finish()
    }
}

impl Options {
    pub(crate) fn new(values: IndexMap<String, String>) -> Self {
        Self { values: Arc::new(values), known: Arc::default(), prefix: String::new() }
    }

    /// The options whose keys start with `name` and a dot, under the rest of their keys.
    pub fn under(&self, name: &str) -> Self {
        Self { prefix: format!("{}{name}.", self.prefix), ..self.clone() }
    }

    #[cfg(feature = "ballista")]
    pub(crate) fn entries(&self) -> Vec<(String, String)> {
        self.values.iter().map(|(key, value)| (key.clone(), value.clone())).collect()
    }

    /// The key as the user writes it.
    pub(crate) fn full_key(&self, key: &str) -> String {
        format!("{}{key}", self.prefix)
    }

    /// The text of an option.
    pub fn get(&self, key: &str) -> Option<&str> {
        let key = self.full_key(key);
        let value = self.values.get(&key);
        self.known.lock().insert(key);
        value.map(String::as_str)
    }

    /// The text of an option that must be there.
    pub fn required(&self, key: &str) -> Result<&str> {
        self.get(key).ok_or_else(|| invalid!("The option '{}' is missing.", self.full_key(key)))
    }

    /// An option read by `parse`. `expected` ends the sentence "It must be ..." in the error.
    pub fn parse<T>(&self, key: &str, expected: &str, parse: impl FnOnce(&str) -> Option<T>) -> Result<Option<T>> {
        self.get(key).map(|text| parse(text).ok_or_else(|| self.refusal(key, expected))).transpose()
    }

    /// The error for an option whose value is not what was `expected`.
    pub(crate) fn refusal(&self, key: &str, expected: &str) -> Error {
        let value = masked_value(&self.full_key(key), self.get(key).unwrap_or_default());
        invalid!("The option '{}' cannot be '{value}'. It must be {expected}.", self.full_key(key))
    }

    /// An option that is `true` or `false`.
    pub fn flag(&self, key: &str) -> Result<Option<bool>> {
        self.choice(key, &[("true", true), ("false", false)])
    }

    /// An option that is a number.
    pub fn number<T: FromStr>(&self, key: &str) -> Result<Option<T>> {
        self.parse(key, &format!("a number that fits {}", std::any::type_name::<T>()), |text| text.trim().parse().ok())
    }

    /// An option that is one of some words, in any letter case.
    pub fn choice<T: Copy>(&self, key: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
        let words: Vec<String> = choices.iter().map(|(word, _)| format!("'{word}'")).collect();
        self.parse(key, &words.join(" or "), |text| {
            choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(text.trim())).map(|(_, value)| *value)
        })
    }

    /// A number of bytes, such as `128 MB`.
    pub(crate) fn size(&self, key: &str) -> Result<Option<u64>> {
        const UNITS: [(&str, u64); 5] = [
            (" b bytes", 1),
            ("k kb kibibytes", 1 << 10),
            ("m mb mebibytes", 1 << 20),
            ("g gb gibibytes", 1 << 30),
            ("t tb tebibytes", 1 << 40),
        ];
        self.parse(key, "a size such as '128 MB'", |text| quantity(text, &UNITS))
    }

    /// A length of time, such as `30 min`.
    pub(crate) fn duration(&self, key: &str) -> Result<Option<Duration>> {
        const UNITS: [(&str, u64); 7] = [
            ("ns nano nanos nanosecond nanoseconds", 1),
            ("µs micro micros microsecond microseconds", 1_000),
            (" ms milli millis millisecond milliseconds", 1_000_000),
            ("s sec secs second seconds", 1_000_000_000),
            ("m min minute minutes", 60_000_000_000),
            ("h hour hours", 3_600_000_000_000),
            ("d day days", 86_400_000_000_000),
        ];
        self.parse(key, "a duration such as '30 min'", |text| {
            let iso = || text.parse::<jiff::SignedDuration>().ok()?.try_into().ok();
            quantity(text, &UNITS).map(Duration::from_nanos).or_else(iso)
        })
    }

    /// A regular expression.
    pub(crate) fn pattern(&self, key: &str) -> Result<Option<Pattern>> {
        self.parse(key, "a regular expression", |text| {
            // Text such as `a)|(b` is no pattern, but would become one inside the group.
            Regex::compile(text)?;
            Regex::compile(&format!(r"\A(?:{text})\z")).map(Pattern)
        })
    }

    /// The option `charset`, which is UTF-8 unless set.
    pub(crate) fn charset(&self) -> Result<&'static Encoding> {
        let named = |name: &str| Encoding::for_label_no_replacement(name.as_bytes());
        Ok(self.parse("charset", "a character set such as 'windows-1252'", named)?.unwrap_or(encoding_rs::UTF_8))
    }

    /// Accepts options that only tune Flink's runtime.
    pub(crate) fn ignore(&self, keys: &[&str]) {
        self.known.lock().extend(keys.iter().map(|key| self.full_key(key)));
    }

    /// Fails on the first key that nobody has asked for.
    pub(crate) fn refuse_unknown(&self) -> Result<()> {
        let known = self.known.lock();
        match self.values.keys().find(|key| !known.contains(*key)) {
            Some(key) => Err(invalid!("Unknown option '{key}'.{}", suggestion(key, known.iter().map(String::as_str)))),
            None => Ok(()),
        }
    }
}

/// A regular expression of Java's that must match the whole of a text.
pub(crate) struct Pattern(Regex);

impl Pattern {
    pub(crate) fn matches(&self, text: &str) -> Result<bool> {
        Ok(self.0.find(text, 0, 0)?.is_some())
    }
}

impl std::fmt::Debug for Pattern {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Pattern")
    }
}

/// A whole number times its unit. Each unit lists its names between spaces.
fn quantity(text: &str, units: &[(&str, u64)]) -> Option<u64> {
    let text = text.trim();
    let (digits, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let is_named = |names: &str| names.split(' ').any(|name| name.eq_ignore_ascii_case(unit.trim()));
    digits.parse::<u64>().ok()?.checked_mul(units.iter().find(|(names, _)| is_named(names))?.1)
}
