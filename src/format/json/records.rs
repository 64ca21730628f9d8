//! The rows of a block of JSON: objects, each alone or in an array, on one line or on several.

use std::sync::Arc;

use super::JsonTable;
use super::bounds::{Extent, extent, indented_length};
use super::changelog::Changes;
use super::keys::KeyCheck;
use super::scan::Picker;
use crate::error::Result;
use crate::format::Change;
use crate::format::text::{Block, Cell, Faults, Records, excerpt};
use crate::types::RowField;

/// Why a record gives no rows. `None` is for one that is no JSON object.
pub(super) type BadLine = Option<String>;

/// The values that the query needs from each object of a block.
pub(super) struct Objects {
    picker: Picker,
    /// The needed columns and their names, in the order of a row's cells.
    columns: Vec<(usize, String)>,
    /// The places in `columns` of those that every object must have.
    required: Vec<usize>,
    cells: Vec<Cell>,
    places: Vec<usize>,
    /// Where the object of each row starts, while that is asked for.
    starts: Option<Vec<usize>>,
}

impl Objects {
    fn new(table: &[RowField], needed: &[usize], required: &[usize], keeps_starts: bool) -> Self {
        let columns: Vec<_> =
            needed.iter().filter_map(|&index| Some((index, table.get(index)?.name.clone()))).collect();
        let picker = Picker::new(columns.iter().map(|(_, name)| name.as_str()));
        let required = (0..columns.len()).filter(|slot| required.contains(&columns[*slot].0)).collect();
        Self { picker, columns, required, cells: Vec::new(), places: Vec::new(), starts: keeps_starts.then(Vec::new) }
    }

    pub(super) fn len(&self) -> usize {
        self.places.len()
    }

    fn truncate(&mut self, rows: usize) {
        self.places.truncate(rows);
        self.starts.iter_mut().for_each(|starts| starts.truncate(rows));
        self.cells.truncate(rows * self.columns.len());
    }

    /// Adds a row for the object at `start`, and gives the object's end.
    #[inline]
    pub(super) fn push(&mut self, text: &mut Vec<u8>, start: usize, place: usize) -> Result<usize, BadLine> {
        self.places.push(place);
        self.starts.iter_mut().for_each(|starts| starts.push(start));
        self.cells.resize(self.cells.len() + self.columns.len(), Cell::NULL);
        self.overlay(text, start)
    }

    /// Gives the last row the values that the object at `start` has.
    #[inline]
    pub(super) fn overlay(&mut self, text: &mut Vec<u8>, start: usize) -> Result<usize, BadLine> {
        let first = self.cells.len() - self.columns.len();
        let row = &mut self.cells[first..];
        let end = self.picker.pick(text, start, row).ok_or(None)?;
        if let Some(&missing) = self.required.iter().find(|slot| row[**slot].is_null()) {
            return Err(Some(format!("the field '{}' is missing.", self.columns[missing].1)));
        }
        Ok(end)
    }

    /// The place of a needed column among a row's cells.
    fn slot(&self, column: usize) -> Option<usize> {
        self.columns.binary_search_by_key(&column, |(index, _)| *index).ok()
    }

    /// Gives a column one value in the rows from `first` on.
    pub(super) fn fill(&mut self, first: usize, column: usize, value: Cell) {
        if let Some(slot) = self.slot(column) {
            self.cells.chunks_exact_mut(self.columns.len()).skip(first).for_each(|row| row[slot] = value);
        }
    }
}

/// What the text so far has left open.
#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Outside,
    /// In an array, where an item may come.
    BeforeItem,
    AfterItem,
    /// In a line whose rest is dropped.
    InBadLine,
}

pub(super) struct JsonRecords {
    objects: Objects,
    changes: Option<Changes>,
    state: State,
    /// Whether a fault has made us leave an array whose closing bracket may yet come.
    has_left_array: bool,
    key_check: Option<KeyCheck>,
}

impl JsonRecords {
    pub(super) fn new(table: &Arc<JsonTable>, needed: &[usize], checks_keys: bool) -> Self {
        Self {
            objects: Objects::new(table.stored(), needed, &table.required, checks_keys),
            changes: table.changelog.clone().map(|changelog| Changes::new(changelog, needed)),
            state: State::Outside,
            has_left_array: false,
            key_check: checks_keys.then(|| KeyCheck::new(Arc::clone(table))),
        }
    }

    /// Where the object of each row starts, if keys are checked.
    pub(super) fn object_starts(&self) -> &[usize] {
        self.objects.starts.as_deref().unwrap_or_default()
    }

    /// Consumes the whole records that start in the block's window.
    pub(super) fn read(&mut self, block: &mut Block, faults: &mut Faults, most_rows: usize) {
        self.objects.truncate(0);
        let (first, window) = (block.start, block.window_end());
        let invalid = simdutf8::compat::from_utf8(&block.bytes[first..window]).err();
        let utf8_end = invalid.map_or(window, |error| first + error.valid_up_to());
        while block.start < window && self.objects.len() < most_rows {
            let is_read = self.read_plain_object(block, utf8_end);
            if !is_read && (faults.must_stop() || !self.step(block, faults)) {
                break;
            }
        }
        if block.is_last && block.text().is_empty() && matches!(self.state, State::BeforeItem | State::AfterItem) {
            faults.row(first.max(block.end - 1), || "the file ends inside an array.".to_owned());
            self.state = State::Outside;
        }
    }

    /// Reads an object that is sound, on one line, and over before `limit`. It gives false for anything else.
    #[inline]
    fn read_plain_object(&mut self, block: &mut Block, limit: usize) -> bool {
        if block.bytes[block.start] != b'{' || !matches!(self.state, State::Outside | State::BeforeItem) {
            return false;
        }
        let rows = self.objects.len();
        match self.read_object(&mut block.bytes, block.start) {
            Ok(end) if end < limit => {
                self.end_item(block, end + usize::from(block.bytes[end] == b'\n'));
                true
            }
            _ => {
                self.objects.truncate(rows);
                false
            }
        }
    }

    #[inline]
    fn read_object(&mut self, text: &mut Vec<u8>, start: usize) -> Result<usize, BadLine> {
        match &mut self.changes {
            Some(changes) => changes.read(text, start, &mut self.objects),
            None => self.objects.push(text, start, start),
        }
    }

    #[inline]
    fn end_item(&mut self, block: &mut Block, end: usize) {
        block.start = end;
        if self.state == State::BeforeItem {
            self.state = State::AfterItem;
        }
    }

    fn leave_array(&mut self, next: State) {
        self.has_left_array |= self.state != State::Outside;
        self.state = next;
    }

    /// Reads whatever else comes next. It gives false if that needs more text.
    #[inline(never)]
    fn step(&mut self, block: &mut Block, faults: &mut Faults) -> bool {
        match (self.state, block.bytes[block.start]) {
            (State::InBadLine, b'\n') => self.state = State::Outside,
            (State::InBadLine, _) | (_, b' ' | b'\t' | b'\r' | b'\n') => {}
            (State::AfterItem, b',') | (State::Outside, b'[') => self.state = State::BeforeItem,
            (_, b',') => {}
            (State::Outside, b']') if self.has_left_array => self.has_left_array = false,
            (State::Outside, b']') => faults.row(block.start, || "a ']' closes no array.".to_owned()),
            (_, b']') => self.state = State::Outside,
            (State::AfterItem, _) => {
                faults.row(block.start, || "an array has no ',' or ']' after an item.".to_owned());
                self.leave_array(State::Outside);
                return true;
            }
            _ => return self.read_value(block, faults),
        }
        block.start += 1;
        true
    }

    /// Reads a value that spans lines or blocks, or has a fault. It gives false if that needs more text.
    fn read_value(&mut self, block: &mut Block, faults: &mut Faults) -> bool {
        let (start, rows) = (block.start, self.objects.len());
        let (end, outcome) = match extent(block) {
            Extent::Unfinished => return false,
            Extent::Whole(end) => (Some(end), self.read_whole(&mut block.bytes, start, end)),
            Extent::Broken if matches!(block.text(), [b'{', b'\n', ..] | [b'{', b'\r', b'\n', ..]) => {
                let Some(length) = indented_length(block) else { return false };
                (Some(start + length), Err(None))
            }
            Extent::Broken => (None, Err(None)),
        };
        if let Err(problem) = &outcome {
            self.objects.truncate(rows);
            faults.row(start, || problem.clone().unwrap_or_else(|| not_an_object(block, end)));
        }
        match end {
            // The fault of a whole item costs only itself.
            Some(end) if outcome.is_ok() || (self.state == State::BeforeItem && block.bytes[end - 1] != b'\n') => {
                self.end_item(block, end);
            }
            _ => {
                block.start = end.map_or(start, |end| end - 1);
                self.leave_array(State::InBadLine);
            }
        }
        true
    }

    fn read_whole(&mut self, text: &mut Vec<u8>, start: usize, end: usize) -> Result<(), BadLine> {
        let value = &mut text[start..end];
        simdutf8::basic::from_utf8(value).map_err(|_| Some("the text is not UTF-8.".to_owned()))?;
        // The scanner stops at a line feed. Lines are numbered from the file, so none is missed here.
        value.iter_mut().for_each(|byte| *byte = if *byte == b'\n' { b' ' } else { *byte });
        match &*value {
            // The tombstone that follows a delete.
            b"null" if self.changes.is_some() => Ok(()),
            _ => self.read_object(text, start).map(drop),
        }
    }
}

/// Describes the text at the start of the block, up to the first line end after `end`.
fn not_an_object(block: &Block, end: Option<usize>) -> String {
    let text = &block.text()[..block.text().len().min(1000)];
    let length = end.map_or(0, |end| end - 1 - block.start).min(text.len());
    let length = memchr::memchr(b'\n', &text[length..]).map_or(text.len(), |rest| length + rest);
    let words: Vec<_> = text[..length].split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).collect();
    format!("{} is not a valid JSON object.", excerpt(&words.join(&b' ')))
}

impl Records for JsonRecords {
    fn index(&mut self, block: &mut Block, faults: &mut Faults, most_rows: usize) -> Result<usize> {
        self.read(block, faults, most_rows);
        if let (Some(check), Some(starts)) = (&mut self.key_check, &self.objects.starts)
            && !faults.must_stop()
            && check.is_passed(block, starts)?
        {
            (self.key_check, self.objects.starts) = (None, None);
        }
        Ok(self.objects.len())
    }

    fn place(&self, row: usize) -> usize {
        self.objects.places[row]
    }

    fn cells(&self, column: usize, rows: &[u32], text: &mut Vec<u8>, out: &mut Vec<Cell>) {
        let Objects { columns, cells, .. } = &self.objects;
        match (self.objects.slot(column), &self.changes) {
            (Some(slot), _) => out.extend(rows.iter().map(|row| cells[*row as usize * columns.len() + slot])),
            (None, changes) => {
                let codes = ["0", "1", "2"].map(|code| Cell::append(text, |text| text.extend(code.bytes())));
                let change =
                    |row: u32| changes.as_ref().map_or(Change::Insertion, |changes| changes.kinds[row as usize]);
                out.extend(rows.iter().map(|row| codes[change(*row) as usize]));
            }
        }
    }
}
