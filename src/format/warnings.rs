//! Notices that arise while a statement runs.

use std::sync::Arc;

use indexmap::IndexSet;
use parking_lot::Mutex;

/// Collects the notices of running statements, such as how many rows were dropped. Clones share one collection.
#[derive(Debug, Clone, Default)]
pub struct Warnings(Arc<Mutex<Collected>>);

#[derive(Debug, Default)]
struct Collected {
    notices: IndexSet<String>,
    dropped_rows: u64,
    dropped_values: u64,
    example: Option<String>,
}

impl Warnings {
    /// Adds a notice of one line, unless it is there already.
    pub fn push(&self, notice: impl Into<String>) {
        self.0.lock().notices.insert(notice.into());
    }

    /// Counts rows that were skipped and values that became NULL. Only the first call's `example` is asked for.
    pub fn dropped(&self, rows: u64, values: u64, example: impl FnOnce() -> String) {
        let mut collected = self.0.lock();
        collected.dropped_rows += rows;
        collected.dropped_values += values;
        collected.example.get_or_insert_with(example);
    }

    /// Removes and returns the notices so far.
    pub fn take(&self) -> Vec<String> {
        let collected = std::mem::take(&mut *self.0.lock());
        let count = |n: u64, noun: &str| format!("{n} {noun}{}", if n == 1 { "" } else { "s" });
        let dropped = collected.example.map(|example| {
            let (rows, values) = (count(collected.dropped_rows, "row"), count(collected.dropped_values, "value"));
            format!("Parse errors were ignored: {rows} dropped, {values} set to NULL. For example: {example}")
        });
        collected.notices.into_iter().chain(dropped).collect()
    }
}
