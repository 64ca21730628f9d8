//! The options that `SET` changes.

use std::collections::BTreeMap;

use crate::error::{Result, invalid};
use crate::java::Zone;

const TIME_ZONE: &str = "table.local-time-zone";
const RUNTIME_MODE: &str = "execution.runtime-mode";
const DESCRIBE_STYLE: &str = "table.describe.style";

/// The layouts of `DESCRIBE`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum DescribeStyle {
    /// Flink 1.11's table.
    #[default]
    Classic,
    Tree,
    Flink2,
}

impl DescribeStyle {
    fn parse(name: &str) -> Option<Self> {
        let styles = [("classic", Self::Classic), ("tree", Self::Tree), ("flink-2", Self::Flink2)];
        styles.into_iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, style)| style)
    }
}

/// The options of an environment. As in Flink, any key can be set; those that we read are checked when set.
#[derive(Debug, Clone)]
pub(crate) struct Settings {
    values: BTreeMap<String, String>,
    zone: Zone,
}

impl Default for Settings {
    fn default() -> Self {
        Self { values: BTreeMap::new(), zone: Zone::system() }
    }
}

impl Settings {
    pub(crate) fn get(&self, key: &str) -> Option<&str> {
        self.values.get(key).map(String::as_str)
    }

    pub(crate) fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let refuse = |allowed| Err(invalid!("'{key}' must be {allowed}, not '{value}'."));
        match key {
            "" => return Err(invalid!("An option's key cannot be empty.")),
            TIME_ZONE => self.zone = Zone::parse(value).ok_or_else(|| invalid!("Unknown time zone '{value}'."))?,
            RUNTIME_MODE
                if !["streaming", "batch", "automatic"].iter().any(|mode| mode.eq_ignore_ascii_case(value)) =>
            {
                return refuse("streaming, batch or automatic");
            }
            DESCRIBE_STYLE if DescribeStyle::parse(value).is_none() => return refuse("classic, tree or flink-2"),
            _ => {}
        }
        self.values.insert(key.to_owned(), value.to_owned());
        Ok(())
    }

    pub(crate) fn reset(&mut self, key: &str) {
        if self.values.remove(key).is_some() && key == TIME_ZONE {
            self.zone = Zone::system();
        }
    }

    /// The options that have been set, by key.
    pub(crate) fn values(&self) -> &BTreeMap<String, String> {
        &self.values
    }

    pub(crate) fn describe_style(&self) -> DescribeStyle {
        self.get(DESCRIBE_STYLE).and_then(DescribeStyle::parse).unwrap_or_default()
    }

    pub(crate) fn zone(&self) -> &Zone {
        &self.zone
    }

    pub(crate) fn is_batch_mode(&self) -> bool {
        self.get(RUNTIME_MODE).is_some_and(|mode| mode.eq_ignore_ascii_case("batch"))
    }
}
