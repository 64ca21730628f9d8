//! Refuses a file in which no key is a column, since it would give nothing but NULL.

use std::sync::Arc;

use super::JsonTable;
use super::records::JsonRecords;
use super::scan::{members, unquote};
use crate::error::Result;
use crate::format::text::{Block, Faults, TextFile, excerpt};

/// Watches the objects of a file until one has a column.
pub(super) struct KeyCheck {
    table: Arc<JsonTable>,
    /// The keys of the first object that has any, quoted.
    others: Vec<String>,
}

impl KeyCheck {
    pub(super) fn new(table: Arc<JsonTable>) -> Self {
        Self { table, others: Vec::new() }
    }

    /// Looks at the objects that start at some places, and gives whether the file is now known to have a column.
    pub(super) fn is_passed(&mut self, block: &mut Block, objects: &[usize]) -> Result<bool> {
        if self.has_column(&mut block.bytes, objects) {
            return Ok(true);
        }
        // A pipe has no size and cannot be read twice, so it is judged at its end.
        let is_pipe = block.source.file.size() == 0;
        if self.others.is_empty() || (is_pipe && !(block.is_last && block.text().is_empty())) {
            return Ok(false);
        }
        if !is_pipe && self.search(&block.source)? {
            return Ok(true);
        }
        let others = self.others.join(", ");
        Err(block.source.file.unreadable(format!(
            "it has none of the table's columns, but {others}. Keys are case-sensitive, and the columns of a nested \
             object are declared inside a ROW."
        )))
    }

    fn has_column(&mut self, text: &mut Vec<u8>, objects: &[usize]) -> bool {
        const MOST_SHOWN: usize = 10;
        objects.iter().any(|&start| {
            let mut keys = Vec::new();
            members(text, start, &mut keys, &mut Vec::new());
            keys.iter_mut().for_each(|key| *key = unquote(text, *key));
            let mut names = keys.iter().map(|key| &text[key.range()]);
            if self.others.is_empty() {
                self.others = names.clone().take(MOST_SHOWN).map(excerpt).collect();
            }
            names.any(|name| self.table.stored().iter().any(|column| column.name.as_bytes() == name))
        })
    }

    /// Reads ahead through the whole file, so that the verdict depends neither on a limit nor on how cores share it.
    fn search(&mut self, file: &TextFile) -> Result<bool> {
        let (mut block, mut records) = (file.open_at(0)?, JsonRecords::new(&self.table, &[], true));
        loop {
            let start = block.start;
            records.read(&mut block, &mut Faults { are_ignored: true, ..Faults::default() }, usize::MAX);
            if self.has_column(&mut block.bytes, records.object_starts()) {
                return Ok(true);
            }
            if !block.move_on(start)? {
                return Ok(false);
            }
        }
    }
}
