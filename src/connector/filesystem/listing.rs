//! Which files belong to a table.

use std::collections::{BTreeSet, HashMap};

use datafusion::arrow::array::ArrayRef;

use super::FileTable;
use super::journal::is_hidden;
use super::storage::{Entry, Storage};
use crate::error::Result;
use crate::format::text::excerpt;

/// A file of a table.
#[derive(Debug, Clone)]
pub(super) struct DataFile {
    pub entry: Entry,
    /// The text of each partition key.
    pub partition: Vec<Option<String>>,
}

impl FileTable {
    /// The table's files among those below its path.
    pub(super) fn files(&self, storage: &dyn Storage, entries: &[Entry]) -> Result<Vec<DataFile>> {
        let is_visible = |name: &str| !is_hidden(name) || self.partitioning.key_of(name).is_some();
        let (mut files, mut stray) = (Vec::with_capacity(entries.len()), None);
        for entry in entries {
            if !entry.relative.split('/').all(is_visible) || !self.matches_pattern(storage, &entry.relative)? {
                continue;
            }
            match self.partitioning.values_in(&entry.relative) {
                Some(partition) => files.push(DataFile { entry: entry.clone(), partition }),
                None => stray = stray.or(Some(entry)),
            }
        }
        if let Some(stray) = stray {
            let name = excerpt(self.location.display(&stray.relative).as_bytes());
            self.warnings
                .push(format!("Files outside the partition folders are not part of the table, such as {name}."));
        }
        Ok(files)
    }

    /// The table's files in the partitions of these folders, however their values are spelt.
    pub(super) fn files_in(
        &self,
        folders: &BTreeSet<String>,
        storage: &dyn Storage,
        entries: &[Entry],
    ) -> Result<Vec<Entry>> {
        let is_chosen = |texts: &Vec<Option<String>>| {
            let parse = |(key, text): (usize, &Option<String>)| {
                self.partitioning.parse(key, [text.as_deref()].into_iter(), &self.zone)
            };
            let values: Result<Vec<ArrayRef>> = texts.iter().enumerate().map(parse).collect();
            values
                .and_then(|values| self.partitioning.folders(&values).name(0))
                .is_ok_and(|name| folders.contains(&name))
        };
        let mut verdicts = HashMap::new();
        let chosen =
            |file: DataFile| verdicts.entry(file.partition).or_insert_with_key(is_chosen).then_some(file.entry);
        Ok(self.files(storage, entries)?.into_iter().filter_map(chosen).collect())
    }

    /// Whether the pattern matches the whole path of a file, or that of a folder of the table above it.
    pub(super) fn matches_pattern(&self, storage: &dyn Storage, relative: &str) -> Result<bool> {
        let Some(pattern) = &self.pattern else { return Ok(true) };
        for path in relative.match_indices('/').map(|(end, _)| &relative[..end]).chain([relative, ""]) {
            if pattern.matches(&storage.absolute(path))? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
