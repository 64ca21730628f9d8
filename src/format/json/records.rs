//! The rows of a block of JSON lines.

use super::changelog::Changes;
use super::scan::{self, Picker, byte, skip_spaces};
use crate::error::Result;
use crate::format::Change;
use crate::format::text::{Block, Cell, Faults, Records, excerpt};
use crate::types::RowField;

/// Why a line gives no rows. `None` is for one that is no JSON object.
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
}

impl Objects {
    pub(super) fn new(table: &[RowField], needed: &[usize], required: &[usize]) -> Self {
        let columns: Vec<_> =
            needed.iter().filter_map(|&index| Some((index, table.get(index)?.name.clone()))).collect();
        let picker = Picker::new(columns.iter().map(|(_, name)| name.as_str()));
        let required = (0..columns.len()).filter(|slot| required.contains(&columns[*slot].0)).collect();
        Self { picker, columns, required, cells: Vec::new(), places: Vec::new() }
    }

    pub(super) fn len(&self) -> usize {
        self.places.len()
    }

    fn truncate(&mut self, rows: usize) {
        self.places.truncate(rows);
        self.cells.truncate(rows * self.columns.len());
    }

    /// Adds a row for the object at `start`, and gives the object's end.
    #[inline]
    pub(super) fn push(&mut self, text: &mut Vec<u8>, start: usize, place: usize) -> Result<usize, BadLine> {
        self.places.push(place);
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

pub(super) struct JsonRecords {
    pub objects: Objects,
    pub changes: Option<Changes>,
}

impl JsonRecords {
    #[inline]
    fn read_object(&mut self, text: &mut Vec<u8>, start: usize) -> Result<usize, BadLine> {
        match &mut self.changes {
            Some(changes) => changes.read(text, start, &mut self.objects),
            None => self.objects.push(text, start, start),
        }
    }

    /// Reads the objects of a line, which may stand in an array, and gives the start of the next line.
    fn read_line(&mut self, text: &mut Vec<u8>, mut at: usize) -> Result<usize, BadLine> {
        loop {
            at = skip_spaces(text, at);
            at = match byte(text, at) {
                b'\n' => return Ok(at + 1),
                b'{' => self.read_object(text, at)?,
                b'[' => {
                    let mut objects = Vec::new();
                    let end = scan::elements(text, at, &mut objects).ok_or(None)?;
                    objects.iter().try_for_each(|object| self.read_object(text, object.start as usize).map(drop))?;
                    end
                }
                // The tombstone that follows a delete.
                b'n' if self.changes.is_some() => scan::value_end(text, at).ok_or(None)?,
                _ => return Err(None),
            };
            at += usize::from(byte(text, at) == b',');
        }
    }
}

impl Records for JsonRecords {
    fn index(&mut self, block: &mut Block, faults: &mut Faults) -> Result<usize> {
        self.objects.truncate(0);
        let end = block.end_of_lines();
        let is_utf8 = |text: &[u8]| simdutf8::basic::from_utf8(text).is_ok();
        let line =
            |block: &Block| block.start..block.start + memchr::memchr(b'\n', block.text()).map_or(0, |at| at + 1);
        let all_utf8 = is_utf8(&block.bytes[block.start..end]);
        while block.start < end && !faults.must_stop() {
            let rows = self.objects.len();
            let next = match all_utf8 || is_utf8(&block.bytes[line(block)]) {
                true => self.read_line(&mut block.bytes, block.start),
                false => Err(Some("the text is not UTF-8.".to_owned())),
            };
            block.start = next.unwrap_or_else(|problem| {
                self.objects.truncate(rows);
                let shown = || excerpt(block.bytes[line(block)].trim_ascii());
                let not_json = || format!("{} is not JSON with one whole object a line.", shown());
                faults.row(block.start, || problem.unwrap_or_else(not_json));
                line(block).end
            });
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
