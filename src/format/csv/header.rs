//! The start of a CSV file: title lines, the header, and signs that the table does not describe the file.

use std::sync::Arc;

use super::CsvTable;
use super::dialect::{Dialect, Mark, Scanned, next_line};
use super::names::{header_below_titles, header_fields, is_plainly_a_row, named_fields, resembles_header};
use crate::error::Result;
use crate::format::text::{Block, Cell, excerpt};

const COMMON_DELIMITERS: [char; 5] = [',', ';', '\t', '|', '\u{1}'];
/// What a spreadsheet may save in place of commas, without asking.
const SPREADSHEET_DELIMITERS: [char; 2] = [';', '\t'];

/// How the records of one file are written, and where the table's columns are in them.
#[derive(Debug)]
pub(super) struct Layout {
    pub dialect: Arc<Dialect>,
    /// The field of each column.
    pub fields: Vec<usize>,
    /// The number of fields in a record. Even an empty line has one.
    pub width: usize,
    /// Whether a header gave the fields.
    pub is_named: bool,
}

pub(super) fn is_blank(fields: &[Cell], text: &[u8]) -> bool {
    matches!(fields, [only] if text[only.range()].trim_ascii().is_empty())
}

/// A record near the start of a file.
struct Record {
    start: usize,
    end: usize,
    /// There are none if it is malformed.
    values: Vec<String>,
    /// Whether a space follows every delimiter.
    is_spaced: bool,
}

impl Record {
    /// The first record from `start` on that is no comment and not blank, or else the place where more text is needed.
    fn at(mut start: usize, table: &CsvTable, dialect: &Dialect, block: &mut Block) -> Result<Self, usize> {
        let mut fields = Vec::new();
        let end = loop {
            let text = &block.bytes[..block.end];
            match dialect.scan(text, start, block.is_last, &mut fields) {
                Scanned::Comment(next) => start = next,
                Scanned::Record(next) if table.text.columns.len() > 1 && is_blank(&fields, text) => start = next,
                Scanned::Record(end) => break end,
                Scanned::Malformed(end, _) => return Ok(Self { start, end, values: Vec::new(), is_spaced: false }),
                Scanned::Incomplete => return Err(start),
            }
        };
        let is_spaced = fields.len() > 1 && fields[1..].iter().all(|field| block.bytes[field.start as usize] == b' ');
        let value = |field: Cell| {
            let value = dialect.value(&mut block.bytes, field);
            String::from_utf8_lossy(&block.bytes[value.range()]).into_owned()
        };
        Ok(Self { start, end, values: fields.into_iter().map(value).collect(), is_spaced })
    }

    /// Consumes comments and blank lines, and gives the record that follows.
    fn first(table: &CsvTable, dialect: &Dialect, block: &mut Block) -> Result<Option<Self>> {
        loop {
            let found = Self::at(block.start, table, dialect, block);
            block.start = found.as_ref().map_or_else(|rest| *rest, |record| record.start);
            if found.is_ok() || !block.refill()? {
                return Ok(found.ok());
            }
        }
    }
}

/// The delimiter that a line such as `sep=;` tells Excel.
fn announced_delimiter(table: &CsvTable, line: &[u8]) -> Option<Mark> {
    let line = line.strip_prefix(b"\"").unwrap_or(line);
    let rest = line.split_at_checked(4).filter(|(word, _)| word.eq_ignore_ascii_case(b"sep="))?.1;
    let mut marks = COMMON_DELIMITERS.map(Mark::new).into_iter().chain([table.dialect.delimiter]);
    // Saved again, the line is padded like any other.
    marks.find(|mark| mark.is_at(rest, 0) && rest.iter().all(|b| mark.bytes().contains(b) || b"\",; \r\n".contains(b)))
}

/// Whether a file that starts with these records would not be read as just them.
pub(super) fn needs_header(table: &CsvTable, mut records: impl Iterator<Item = Vec<String>>) -> bool {
    let Some(first) = records.next().filter(|first| !is_plainly_a_row(table, first)) else { return false };
    header_fields(&table.text.columns, &first).is_some()
        || announced_delimiter(table, first.join(&table.dialect.delimiter.character.to_string()).as_bytes()).is_some()
        || resembles_header(table, &first)
        || header_below_titles(table, &first, records).is_some()
}

impl Layout {
    /// Consumes what comes before the first row.
    pub(super) fn read(table: &CsvTable, block: &mut Block) -> Result<Self> {
        for _ in 0..table.skip_lines {
            if !block.skip_line(|text| next_line(text, 0).map(|next| next - 1))? {
                break;
            }
        }
        let (dialect, width) = (Arc::clone(&table.dialect), table.text.columns.len());
        let mut layout = Self { dialect, fields: (0..width).collect(), width: width.max(1), is_named: false };
        let mut first = Record::first(table, &layout.dialect, block)?;
        if let Some(line) = first.as_ref().filter(|_| table.header != Some(false))
            && let Some(delimiter) = announced_delimiter(table, &block.bytes[line.start..line.end])
        {
            if table.has_own_delimiter && delimiter != table.dialect.delimiter {
                return Err(other_delimiter(block, delimiter));
            }
            (layout.dialect, block.start) = (Arc::new(table.dialect.with_delimiter(delimiter)), line.end);
            first = Record::first(table, &layout.dialect, block)?;
        }
        let Some(first) = first else { return Ok(layout) };

        let is_row = table.header == Some(false) || is_plainly_a_row(table, &first.values);
        if !is_row {
            if let Some(layout) = Self::by_header(table, &layout.dialect, &first, block) {
                return Ok(layout);
            }
            check_for_titles(table, &layout.dialect, &first, block)?;
        }
        check_field_count(table, &layout.dialect, &first, block)?;
        let is_header = table.header == Some(true) && !first.values.is_empty();
        if is_header || (!is_row && resembles_header(table, &first.values)) {
            check_other_header(table, &first, block)?;
            block.start = first.end;
        }
        Ok(layout)
    }

    /// Consumes the first record if it spells all of the columns' names, as it is or as a spreadsheet would separate them.
    fn by_header(table: &CsvTable, dialect: &Dialect, first: &Record, block: &mut Block) -> Option<Self> {
        let columns = &table.text.columns;
        let of = |header: &Record, dialect: &Dialect| {
            let (fields, mut dialect) = (header_fields(columns, &header.values)?, dialect.clone());
            dialect.trims |= header.is_spaced;
            // A delimiter may end the header alone.
            let has_trailing_comma = table.allows_trailing_comma && header.values.last().is_some_and(String::is_empty);
            let width = header.values.len() - usize::from(has_trailing_comma);
            Some((Self { dialect: Arc::new(dialect), fields, width, is_named: true }, header.end))
        };
        let may_differ = !table.has_own_delimiter && columns.len() > 1 && first.values.len() != columns.len();
        let (layout, end) = of(first, dialect).or_else(|| {
            SPREADSHEET_DELIMITERS.into_iter().filter(|_| may_differ).find_map(|delimiter| {
                let dialect = dialect.with_delimiter(Mark::new(delimiter));
                of(&Record::at(first.start, table, &dialect, block).ok()?, &dialect)
            })
        })?;
        block.start = end;
        Some(layout)
    }
}

/// Refuses a file whose header is not its first record.
fn check_for_titles(table: &CsvTable, dialect: &Dialect, first: &Record, block: &mut Block) -> Result<()> {
    let (mut starts, mut next) = (Vec::new(), first.end);
    let later = std::iter::from_fn(|| {
        let record = Record::at(next, table, dialect, block).ok()?;
        starts.push(record.start);
        next = record.end;
        Some(record.values)
    });
    let Some(index) = header_below_titles(table, &first.values, later) else { return Ok(()) };
    let problem = "this is a header, and title lines stand above it. Set 'csv.skip-lines' to their number, \
                   or 'csv.header' = 'false' if they are all rows.";
    Err(block.error(starts[index], problem))
}

/// Refuses a header with other names than the table's, unless the table asks for one and no name is out of place.
fn check_other_header(table: &CsvTable, header: &Record, block: &Block) -> Result<()> {
    let (columns, named) = (&table.text.columns, named_fields(&table.text.columns, &header.values));
    let moved = (0..columns.len()).find(|column| named[*column].is_some_and(|field| field != *column));
    let Some(absent) = named.iter().position(Option::is_none).map(|column| &columns[column].name) else {
        return Ok(());
    };
    let stray = (0..header.values.len()).find(|field| !named.contains(&Some(*field)));
    let stray = stray.map(|field| format!(" has {} and", excerpt(header.values[field].as_bytes()))).unwrap_or_default();
    let remedy = match moved {
        None if table.header == Some(true) => return Ok(()),
        None => "Use the header's names, or read by position with 'csv.header' = 'true'.".to_owned(),
        Some(moved) => format!(
            "It has '{}' in another place than the table. Use the header's names, or read by position with \
             'csv.header' = 'false' and 'csv.skip-lines'.",
            columns[moved].name
        ),
    };
    let doubt = if table.header.is_none() { " If the line is a row, set 'csv.header' = 'false'." } else { "" };
    Err(block.error(header.start, &format!("the header{stray} has no '{absent}'. {remedy}{doubt}")))
}

/// Refuses a file that would give wrong rows or none, even to a query that reads few columns or ignores errors.
fn check_field_count(table: &CsvTable, dialect: &Dialect, first: &Record, block: &Block) -> Result<()> {
    let (found, expected) = (first.values.len(), table.text.columns.len().max(1));
    if found == expected || (found > expected && table.allows_extra_fields) {
        return Ok(());
    }
    let (text, mut fields) = (&block.bytes[..first.end], Vec::new());
    for other in COMMON_DELIMITERS.map(Mark::new).into_iter().filter(|other| *other != dialect.delimiter) {
        let scanned = dialect.with_delimiter(other).scan(text, first.start, true, &mut fields);
        let has_trailing = fields.len() == expected + 1 && fields[expected].len() == 0;
        if matches!(scanned, Scanned::Record(_)) && expected > 1 && (fields.len() == expected || has_trailing) {
            return Err(other_delimiter(block, other));
        }
    }
    if found != 1 || table.text.ignores_errors {
        return Ok(());
    }
    let line = excerpt(text[first.start..].trim_ascii_end());
    let problem = format!(
        "expected {expected} fields but found only {line}. Pass over title lines with 'csv.skip-lines', \
         or name the separator with 'csv.field-delimiter'."
    );
    Err(block.error(first.start, &problem))
}

fn other_delimiter(block: &Block, delimiter: Mark) -> crate::Error {
    let other = excerpt(delimiter.bytes());
    block.error(block.start, &format!("the fields are separated by {other}. Set 'csv.field-delimiter' = {other}."))
}
