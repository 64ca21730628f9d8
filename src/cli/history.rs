//! The file that keeps the shell's history from one run to the next.
//!
//! The shell works without it, so a missing or read-only file is no error.

use std::path::PathBuf;

use rustyline::Config;
use rustyline::history::{FileHistory, History};

use crate::secrets::{Source, masked};

/// It masks secrets. The editor's own history keeps them, so that a statement can be recalled and mended.
pub(super) struct HistoryFile {
    path: PathBuf,
    entries: FileHistory,
}

impl HistoryFile {
    pub(super) fn open(config: &Config) -> Option<Self> {
        let folder = dirs::state_dir().or_else(dirs::data_local_dir)?.join("datafusion-flink");
        std::fs::create_dir_all(&folder).ok()?;
        let (path, mut entries) = (folder.join("history"), FileHistory::with_config(config));
        let _ = entries.load(&path);
        // A file from an earlier release may hold secrets.
        if entries.iter().any(|entry| masked(entry, Source::Sql) != *entry) {
            let earlier = std::mem::replace(&mut entries, FileHistory::with_config(config));
            earlier.iter().for_each(|entry| _ = entries.add(&masked(entry, Source::Sql)));
            let _ = entries.save(&path);
        }
        Some(Self { path, entries })
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = &String> {
        self.entries.iter()
    }

    pub(super) fn append(&mut self, input: &str) {
        let _ = self.entries.add(&masked(input, Source::Sql)).and_then(|_| self.entries.append(&self.path));
    }
}
