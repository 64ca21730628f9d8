//! The options that `SET` changes.

use std::collections::BTreeMap;

use crate::error::{Result, invalid};
use crate::java::Zone;

const TIME_ZONE: &str = "table.local-time-zone";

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
        if key == TIME_ZONE {
            self.zone = Zone::parse(value).ok_or_else(|| invalid!("Unknown time zone '{value}'."))?;
        }
        self.values.insert(key.to_owned(), value.to_owned());
        Ok(())
    }

    pub(crate) fn zone(&self) -> &Zone {
        &self.zone
    }

    pub(crate) fn is_batch_mode(&self) -> bool {
        self.get("execution.runtime-mode").is_some_and(|mode| mode.eq_ignore_ascii_case("batch"))
    }
}
