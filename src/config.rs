//! The options that `SET` changes.

use std::collections::BTreeMap;

use crate::error::{Result, invalid};
use crate::java::Zone;
use crate::secrets::masked_value;

pub(crate) const TIME_ZONE: &str = "table.local-time-zone";
const RUNTIME_MODE: &str = "execution.runtime-mode";
const DESCRIBE_STYLE: &str = "table.describe.style";
const COLUMN_EXPANSION: &str = "table.column-expansion-strategy";
/// The values of [`COLUMN_EXPANSION`] for metadata columns without and with a `FROM`.
const EXCLUSIONS: [&str; 2] = ["EXCLUDE_DEFAULT_VIRTUAL_METADATA_COLUMNS", "EXCLUDE_ALIASED_VIRTUAL_METADATA_COLUMNS"];

/// The items of an option that is a list.
fn items(value: &str) -> impl Iterator<Item = &str> {
    value.split(';').map(str::trim).filter(|item| !item.is_empty())
}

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
#[derive(Clone)]
pub(crate) struct Settings {
    values: BTreeMap<String, String>,
    zone: Zone,
}

impl Default for Settings {
    fn default() -> Self {
        Self { values: BTreeMap::new(), zone: Zone::system() }
    }
}

impl std::fmt::Debug for Settings {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_map().entries(self.shown()).finish()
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
            TIME_ZONE if value == "default" => self.zone = Zone::system(),
            TIME_ZONE => self.zone = Zone::parse(value).ok_or_else(|| invalid!("Unknown time zone '{value}'."))?,
            RUNTIME_MODE
                if !["streaming", "batch", "automatic"].iter().any(|mode| mode.eq_ignore_ascii_case(value)) =>
            {
                return refuse("streaming, batch or automatic");
            }
            DESCRIBE_STYLE if DescribeStyle::parse(value).is_none() => return refuse("classic, tree or flink-2"),
            COLUMN_EXPANSION
                if !items(value).all(|item| EXCLUSIONS.iter().any(|known| known.eq_ignore_ascii_case(item))) =>
            {
                return Err(invalid!("'{key}' takes {}, or both with ';' between them.", EXCLUSIONS.join(" or ")));
            }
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

    /// The same, with their secrets masked.
    pub(crate) fn shown(&self) -> impl Iterator<Item = (String, String)> {
        self.values.iter().map(|(key, value)| (key.clone(), masked_value(key, value).into_owned()))
    }

    pub(crate) fn describe_style(&self) -> DescribeStyle {
        self.get(DESCRIBE_STYLE).and_then(DescribeStyle::parse).unwrap_or_default()
    }

    pub(crate) fn zone(&self) -> &Zone {
        &self.zone
    }

    /// Whether an option is set to this value, in any letter case.
    pub(crate) fn is(&self, key: &str, value: &str) -> bool {
        self.get(key).is_some_and(|set| set.eq_ignore_ascii_case(value))
    }

    pub(crate) fn is_batch_mode(&self) -> bool {
        self.is(RUNTIME_MODE, "batch")
    }

    pub(crate) fn is_hive_dialect(&self) -> bool {
        self.is("table.sql-dialect", "hive")
    }

    /// Whether `*` leaves out the virtual metadata columns that have a `FROM`, or those that have none.
    pub(crate) fn hides_virtual_columns(&self, with_key: bool) -> bool {
        let exclusion = EXCLUSIONS[usize::from(with_key)];
        self.get(COLUMN_EXPANSION).into_iter().flat_map(items).any(|item| item.eq_ignore_ascii_case(exclusion))
    }
}
