//! Which files belong to a table.

use super::FileTable;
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

pub(super) fn is_hidden(name: &str) -> bool {
    name.starts_with(['.', '_'])
}

impl FileTable {
    /// The files in the order of their names, or `None` if there is nothing at the table's path.
    pub(super) fn list(&self, storage: &dyn Storage) -> Result<Option<Vec<DataFile>>> {
        let is_visible = |name: &str| !is_hidden(name) || self.partitioning.key_of(name).is_some();
        let Some(mut entries) = storage.list(&is_visible)? else { return Ok(None) };
        entries.sort_unstable_by(|a, b| a.relative.cmp(&b.relative));
        let (mut files, mut stray) = (Vec::with_capacity(entries.len()), None);
        for entry in entries {
            if !self.matches_pattern(storage, &entry.relative)? {
                continue;
            }
            match self.partitioning.values_in(&entry.relative) {
                Some(partition) => files.push(DataFile { entry, partition }),
                None => stray = stray.or(Some(entry)),
            }
        }
        if let Some(stray) = stray {
            let name = excerpt(self.location.display(&stray.relative).as_bytes());
            self.warnings
                .push(format!("Files outside the partition folders are not part of the table, such as {name}."));
        }
        Ok(Some(files))
    }

    /// Whether the pattern matches the whole path of a file, or that of a folder of the table above it.
    fn matches_pattern(&self, storage: &dyn Storage, relative: &str) -> Result<bool> {
        let Some(pattern) = &self.pattern else { return Ok(true) };
        for path in relative.match_indices('/').map(|(end, _)| &relative[..end]).chain([relative, ""]) {
            if pattern.matches(&storage.absolute(path))? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
