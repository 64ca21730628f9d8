//! `SET` and `RESET`.

use std::sync::Arc;

use datafusion::config::ConfigField;

use super::TableEnvironment;
use crate::config::Settings;
use crate::error::{Result, invalid};
use crate::secrets::masked_value;

const PARALLELISM: &str = "parallelism.default";
const TARGET_PARTITIONS: &str = "datafusion.execution.target_partitions";
const BATCH_SIZE: &str = "datafusion.execution.batch_size";
/// Flink's own greatest parallelism.
const MAX_PARTITIONS: usize = 32_768;
const MAX_BATCH_ROWS: usize = 1 << 24;

/// Whether an option is Flink's way to say that no parallelism is chosen.
fn is_no_parallelism(key: &str, value: &str) -> bool {
    key == PARALLELISM && value == "-1"
}

#[cfg(feature = "ballista")]
pub(super) fn has_parallelism(settings: &Settings) -> bool {
    let mut options = settings.values().iter();
    options.any(|(key, value)| session_key(key) == Some(TARGET_PARTITIONS) && !is_no_parallelism(key, value))
}

/// DataFusion's name for an option, if it is one of DataFusion's.
fn session_key(key: &str) -> Option<&str> {
    if key == PARALLELISM { Some(TARGET_PARTITIONS) } else { Some(key).filter(|key| key.starts_with("datafusion.")) }
}

impl TableEnvironment {
    /// Sets an option, as `SET 'key' = 'value'` does.
    pub fn set(&self, key: &str, value: &str) -> Result<()> {
        self.change_settings(|settings| {
            settings.set(key, value)?;
            let Some(session_key) = session_key(key) else { return Ok(()) };
            if is_no_parallelism(key, value) {
                return self.reset_in_session(session_key);
            }
            let limits = [(TARGET_PARTITIONS, MAX_PARTITIONS), (BATCH_SIZE, MAX_BATCH_ROWS)];
            if let Some((_, most)) = limits.into_iter().find(|(limited, _)| *limited == session_key)
                && !value.parse().is_ok_and(|count| (1..=most).contains(&count))
            {
                return Err(invalid!("'{key}' must be a number from 1 to {most}, not '{value}'."));
            }
            self.set_in_session(session_key, value)
        })
    }

    /// Puts one option back, or all.
    pub(super) fn reset(&self, only: Option<&str>) -> Result<()> {
        let chosen = |key: &&String| only.is_none_or(|only| only == *key);
        self.change_settings(|settings| {
            for key in settings.values().keys().filter(chosen).cloned().collect::<Vec<_>>() {
                settings.reset(&key);
                session_key(&key).map_or(Ok(()), |key| self.reset_in_session(key))?;
            }
            Ok(())
        })?;
        self.shared
            .initial_settings
            .iter()
            .filter(|(key, _)| chosen(key))
            .try_for_each(|(key, value)| self.set(key, value))
    }

    fn change_settings(&self, change: impl FnOnce(&mut Settings) -> Result<()>) -> Result<()> {
        let _alone = self.shared.changing.lock();
        let mut settings = Settings::clone(&self.layer.settings());
        change(&mut settings)?;
        *self.layer.settings.write() = Arc::new(settings);
        Ok(())
    }

    fn reset_in_session(&self, key: &str) -> Result<()> {
        let initial = self.shared.initial_options.entries().into_iter().find(|entry| entry.key == key);
        match initial.and_then(|entry| entry.value) {
            Some(initial) => self.set_in_session(key, &initial),
            None => Ok(ConfigField::reset(self.context.state_ref().write().config_mut().options_mut(), key)?),
        }
    }

    fn set_in_session(&self, key: &str, value: &str) -> Result<()> {
        let result = self.context.state_ref().write().config_mut().options_mut().set(key, value);
        result.map_err(|error| invalid!("'{key}' cannot be set to '{}': {}", masked_value(key, value), error.message()))
    }
}
