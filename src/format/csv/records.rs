//! The rows of a block of CSV, by the vector index where it serves and by the plain reader where not.

use std::sync::Arc;

use wide::u8x16;

use super::CsvTable;
use super::dialect::Scanned;
use super::header::Layout;
use super::index::Index;
use crate::error::Result;
use crate::format::text::{Block, Cell, Faults, MOST_VALUES, Records, load};

const NOT_UTF8: &str = "the text is not UTF-8. Name its character set with 'csv.charset'.";

pub(super) struct CsvRecords {
    table: Arc<CsvTable>,
    layout: Layout,
    /// The columns that the query reads.
    needed: Vec<usize>,
    index: Index,
    /// Whether the rows are in `index`, or else in the fields below.
    is_indexed: bool,
    /// The fields of each row, `layout.width` at a time.
    fields: Vec<Cell>,
    places: Vec<usize>,
    /// Whether the last row so far is nothing but delimiters.
    ends_empty: bool,
}

impl CsvRecords {
    pub(super) fn new(table: Arc<CsvTable>, layout: Layout, needed: Vec<usize>) -> Self {
        Self {
            table,
            layout,
            needed,
            index: Index::default(),
            is_indexed: false,
            fields: Vec::new(),
            places: Vec::new(),
            ends_empty: false,
        }
    }

    /// Whether the indexed rows have the number of fields that they should.
    fn index_fits(&self, text: &[u8]) -> bool {
        let Index { starts, rows, width, .. } = &self.index;
        let ends_empty = |row: usize| matches!(text[starts[(row + 1) * width - 1] as usize], b'\n' | b'\r');
        match width.checked_sub(self.layout.width) {
            Some(0) => true,
            Some(_) if self.table.allows_extra_fields => true,
            Some(1) => self.table.allows_trailing_comma && (0..*rows).all(ends_empty),
            _ => false,
        }
    }

    fn scan(&mut self, block: &mut Block, faults: &mut Faults, most_rows: usize) {
        self.fields.clear();
        self.places.clear();
        let (text, mut fields) = (&block.bytes[..block.end], Vec::new());
        let is_utf8 = |start: usize, end: usize| simdutf8::basic::from_utf8(&text[start..end]).is_ok();
        let (window, most_rows) = (block.window_end(), most_rows.min(MOST_VALUES.div_ceil(self.layout.width)));
        let lines_end = memchr::memrchr(b'\n', &text[block.start..window]).map(|last| block.start + last + 1);
        let checked_end = lines_end.filter(|end| is_utf8(block.start, *end)).unwrap_or(0);
        while block.start < window && self.places.len() < most_rows && !faults.must_stop() {
            let start = block.start;
            block.start = match self.layout.dialect.scan(text, start, block.is_last, &mut fields) {
                Scanned::Incomplete => break,
                Scanned::Comment(next) => next,
                Scanned::Malformed(next, problem) => {
                    faults.row(start, || problem.to_owned());
                    next
                }
                Scanned::Record(next) if next > checked_end && !is_utf8(start, next) => {
                    faults.row(start, || NOT_UTF8.to_owned());
                    next
                }
                Scanned::Record(next) => {
                    if self.is_row(&fields, text, start, faults) {
                        fields.resize(self.layout.width, Cell::NULL);
                        self.fields.extend_from_slice(&fields);
                        self.places.push(start);
                    }
                    next
                }
            };
        }
    }

    /// Spreadsheets leave such rows below a table. They are kept, since a row of NULLs is written in the same way.
    fn warn_of_empty_end(&mut self, block: &Block, rows: usize) {
        if let Some(last) = rows.checked_sub(1).filter(|_| self.layout.is_named && self.layout.width > 1) {
            let (text, delimiter) = (&block.bytes[self.place(last)..block.start], self.layout.dialect.delimiter);
            self.ends_empty = text.iter().all(|byte| delimiter.bytes().contains(byte) || matches!(byte, b'\r' | b'\n'));
        }
        if self.ends_empty && block.is_last && block.text().is_empty() && block.source.file.range().end == u64::MAX {
            self.table.text.warnings.push("A CSV file ends in lines of bare delimiters, which are read as empty rows.");
        }
    }

    /// Whether a record gives a row. A wrong number of fields is noted in `faults`.
    fn is_row(&self, fields: &[Cell], text: &[u8], at: usize, faults: &mut Faults) -> bool {
        let (table, found, expected) = (&self.table, fields.len(), self.layout.width);
        if found == expected {
            return true;
        }
        if super::header::is_blank(fields, text) {
            return false;
        }
        let counts = || format!("expected {expected} fields but found {found}");
        if found > expected {
            let is_trailing_comma = found == expected + 1 && fields[expected].len() == 0;
            let is_allowed = table.allows_extra_fields || (is_trailing_comma && table.allows_trailing_comma);
            if !is_allowed {
                faults.row(at, || format!("{}. 'csv.ignore-trailing-unmappable' drops extra fields.", counts()));
            }
            return is_allowed;
        }
        let is_missing = |column: &usize| self.layout.fields[*column] >= found;
        let lacks = |column: Option<usize>| {
            let name = column.map_or("", |column| &table.text.columns[column].name);
            format!("{}, so column '{name}' has no value.", counts())
        };
        if table.needs_every_field {
            faults.row(at, || lacks((0..table.text.columns.len()).find(is_missing)));
            return false;
        }
        let mut missing = self.needed.iter().copied().filter(is_missing);
        if let Some(first) = missing.next() {
            faults.values(1 + missing.count(), at, || lacks(Some(first)));
        }
        true
    }
}

impl Records for CsvRecords {
    fn index(&mut self, block: &mut Block, faults: &mut Faults, most_rows: usize) -> Result<usize> {
        self.is_indexed = self.index.build(block, &self.layout.dialect).is_some() && self.index_fits(&block.bytes);
        if self.is_indexed {
            block.start = self.place(self.index.rows);
        } else {
            self.scan(block, faults, most_rows);
        }
        let rows = if self.is_indexed { self.index.rows } else { self.places.len() };
        self.warn_of_empty_end(block, rows);
        Ok(rows)
    }

    fn place(&self, row: usize) -> usize {
        if self.is_indexed { self.index.starts[row * self.index.width] as usize } else { self.places[row] }
    }

    fn cells(&self, column: usize, rows: &[u32], text: &mut Vec<u8>, out: &mut Vec<Cell>) {
        let (dialect, field) = (&self.layout.dialect, self.layout.fields[column]);
        if !self.is_indexed {
            let raw = |row: &u32| self.fields[*row as usize * self.layout.width + field];
            return out.extend(rows.iter().map(|row| dialect.value(text, raw(row))));
        }
        let (starts, width, seen) = (&self.index.starts[field..], self.index.width, self.index.seen);
        let cell = |bounds: &[u32]| Cell { start: bounds[0], end: bounds[1] - 1 };
        if rows.len() == self.index.rows && width > 1 && starts.len() >= rows.len() * width {
            out.extend(starts[..rows.len() * width].chunks_exact(width).map(cell));
        } else {
            out.extend(rows.iter().map(|row| cell(&starts[*row as usize * width..][..2])));
        }
        if seen.carriage_returns && field + 1 == width {
            out.iter_mut()
                .for_each(|cell| cell.end -= u32::from(cell.len() > 0 && text[cell.end as usize - 1] == b'\r'));
        }
        match dialect.quote.filter(|_| seen.quotes).map(|quote| quote.first_byte()) {
            _ if dialect.trims => out.iter_mut().for_each(|cell| *cell = dialect.value(text, *cell)),
            Some(quote) if seen.doubled_quotes => {
                for cell in out {
                    if text[cell.start as usize] == quote {
                        *cell = undouble(text, Cell { start: cell.start + 1, end: cell.end - 1 }, quote);
                    }
                }
            }
            Some(quote) => {
                for cell in out {
                    let quotes = u32::from(text[cell.start as usize] == quote);
                    *cell = Cell { start: cell.start + quotes, end: cell.end - quotes };
                }
            }
            None => {}
        }
    }
}

/// The text between a field's quotes, with each doubled quote made single.
#[inline]
fn undouble(text: &mut Vec<u8>, inner: Cell, quote: u8) -> Cell {
    let quotes_in = |bytes: [u8; 16]| u8x16::from_array(bytes).simd_eq(u8x16::splat(quote)).to_bitmask();
    let (mut at, end, start) = (inner.start as usize, inner.end as usize, text.len());
    // The closing quote ends this search, if no other does.
    while quotes_in(load(text, at)) == 0 {
        at += 16;
    }
    if at + quotes_in(load(text, at)).trailing_zeros() as usize >= end {
        return inner;
    }
    at = inner.start as usize;
    while at < end {
        let bytes = load(text, at);
        let before_quote = quotes_in(bytes).trailing_zeros() as usize;
        let (kept, length) = ((before_quote + 1).min(16).min(end - at), text.len());
        text.extend_from_slice(&bytes);
        text.truncate(length + kept);
        at += kept + usize::from(before_quote < 16);
    }
    Cell::new(start, text.len())
}
