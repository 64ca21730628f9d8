//! Writes CSV as Flink does, and refuses values that would be read back as others.

use std::sync::Arc;

use datafusion::arrow::array::{ByteView, MAX_INLINE_VIEW_LEN, RecordBatch, StringViewArray};
use wide::u8x16;

use super::CsvTable;
use super::dialect::Dialect;
use super::header::needs_header;
use crate::error::{Result, failed};
use crate::format::Encoder;
use crate::format::text::{Printer, Shape, Style, encode_charset, excerpt, load};

/// Jackson quotes longer text without looking at it.
const LONGEST_BARE: usize = 24;

/// Why a value cannot be written. It ends the sentence "... because it".
type Refusal = &'static str;

const NEEDS_QUOTES: Refusal = "needs quotes, which are disabled";

pub(super) struct CsvEncoder {
    table: Arc<CsvTable>,
    has_started: bool,
}

impl CsvEncoder {
    pub(super) fn new(table: Arc<CsvTable>) -> Self {
        Self { table, has_started: false }
    }

    /// Writes the lines that reading passes over. Rows that would be taken for them get a real header before them.
    fn start(&self, printers: &mut [Printer<'_>], rows: usize, fields: &Fields<'_>, out: &mut Vec<u8>) -> Result<()> {
        let (table, columns) = (&self.table, &self.table.text.columns);
        out.resize(out.len() + usize::from(table.skip_lines), b'\n');
        let value = |printer: &mut Printer<'_>, row: usize| {
            let mut text = Vec::new();
            fields.plain(printer, row, &mut text).ok();
            String::from_utf8_lossy_owned(text)
        };
        let records = (0..rows).map(|row| printers.iter_mut().map(|printer| value(printer, row)).collect());
        if columns.is_empty() {
            return if table.header == Some(true) { fields.write_empty_record(out) } else { Ok(()) };
        }
        if table.header.unwrap_or_else(|| needs_header(table, records)) {
            for (index, column) in columns.iter().enumerate() {
                let start = out.len();
                out.extend_from_slice(column.name.as_bytes());
                fields.enclose(out, start).map_err(|why| failed!("The name '{}' {why}.", column.name))?;
                fields.end(out, index + 1 == columns.len());
            }
        }
        Ok(())
    }
}

impl Encoder for CsvEncoder {
    fn write(&mut self, batch: &RecordBatch, out: &mut Vec<u8>) -> Result<()> {
        let (table, first_byte) = (Arc::clone(&self.table), out.len());
        let style = Style { plain_decimals: table.plain_decimals, time_separator: b' ' };
        let columns = batch.columns().iter().zip(&table.text.columns);
        let mut printers: Vec<_> = columns.map(|(array, c)| Printer::new(array, &c.data_type.kind, style)).collect();
        let (fields, width) = (Fields::new(&table.dialect), printers.len());
        if batch.num_rows() > 0 && !std::mem::replace(&mut self.has_started, true) {
            self.start(&mut printers, batch.num_rows(), &fields, out)?;
        }
        for row in 0..batch.num_rows() {
            for (index, printer) in printers.iter_mut().enumerate() {
                let start = out.len();
                let mut written = fields.write(printer, row, out);
                if index == 0 && table.dialect.has_comments {
                    written = written.and_then(|()| fields.keep_from_comment(out, start, width == 1));
                }
                written.map_err(|why| {
                    let (value, name) = (excerpt(&out[start..]), &table.text.columns[index].name);
                    failed!("Cannot write {value} of column '{name}' as CSV, because it {why}.")
                })?;
                fields.end(out, index + 1 == width);
            }
            if width == 0 {
                fields.write_empty_record(out)?;
            }
        }
        encode_charset(out, first_byte, table.charset)
    }
}

/// A string together with whatever follows it in memory, and its length.
#[inline(always)]
fn with_following_bytes(strings: &StringViewArray, row: usize) -> (&[u8], usize) {
    let view = ByteView::from(strings.views()[row]);
    let (buffer, offset) = match view.length <= MAX_INLINE_VIEW_LEN {
        true => (strings.views().inner(), row * size_of::<u128>() + size_of::<u32>()),
        false => (&strings.data_buffers()[view.buffer_index as usize], view.offset as usize),
    };
    (&buffer[offset..], view.length as usize)
}

/// Writes fields in a dialect.
struct Fields<'a> {
    dialect: &'a Dialect,
    /// Jackson quotes text that has a character up to this one.
    highest_unsafe: char,
    escape: char,
    /// The quote, if all marks are ASCII punctuation that no number, time or null literal can be mistaken for.
    usual_quote: Option<u8>,
}

impl<'a> Fields<'a> {
    fn new(dialect: &'a Dialect) -> Self {
        let (delimiter, quote) = (dialect.delimiter.character, dialect.quote.map(|quote| quote.character));
        let escape = dialect.escape.map_or('\\', |escape| escape.character);
        let is_usual = |mark: char| "\t\u{1},;|\"'\\^~".contains(mark);
        let literal = dialect.null_literal.as_deref().unwrap_or_default();
        let is_no_value =
            literal.is_empty() || ["null", "\\N", "n/a", "na"].iter().any(|l| l.eq_ignore_ascii_case(literal));
        let all_usual = is_usual(delimiter) && is_usual(escape) && is_no_value;
        Self {
            dialect,
            highest_unsafe: delimiter.max(quote.unwrap_or('\r')).max(if dialect.has_comments { '#' } else { '\r' }),
            escape,
            usual_quote: quote.filter(|quote| all_usual && matches!(quote, '"' | '\'')).map(|quote| quote as u8),
        }
    }

    #[inline(always)]
    fn end(&self, out: &mut Vec<u8>, is_last: bool) {
        match self.usual_quote {
            Some(_) => out.push(if is_last { b'\n' } else { self.dialect.delimiter.first_byte() }),
            None => out.extend_from_slice(if is_last { b"\n" } else { self.dialect.delimiter.bytes() }),
        }
    }

    #[inline(always)]
    fn write(&self, printer: &mut Printer<'_>, row: usize, out: &mut Vec<u8>) -> Result<(), Refusal> {
        if let (Some(quote), false) = (self.usual_quote, printer.is_null(row)) {
            match &mut printer.shape {
                Shape::Bare(scalar) => {
                    scalar.write(row, out);
                    return Ok(());
                }
                // Its space always has a timestamp quoted.
                Shape::Word(scalar) if scalar.is_timestamp() => {
                    out.push(quote);
                    scalar.write(row, out);
                    out.push(quote);
                    return Ok(());
                }
                Shape::Text(strings) if self.write_usual_text(strings, row, quote, out) => return Ok(()),
                _ => {}
            }
        }
        self.write_any(printer, row, out)
    }

    /// Writes text that has no quote or escape in it, or gives false. Short text must also be ASCII.
    #[inline(always)]
    fn write_usual_text(&self, strings: &StringViewArray, row: usize, quote: u8, out: &mut Vec<u8>) -> bool {
        const PIECE: usize = 32;
        let (text, length) = with_following_bytes(strings, row);
        if self.dialect.null_literal.as_ref().is_some_and(|literal| *literal.as_bytes() == text[..length]) {
            return false;
        }
        let Some(piece) = text.first_chunk::<PIECE>().filter(|_| length <= PIECE) else {
            // A UTF-16 unit is at most three bytes.
            let text = &text[..length];
            let is_long = length > 3 * LONGEST_BARE || (length > LONGEST_BARE && text.is_ascii());
            let is_usual = is_long && memchr::memchr2(quote, self.escape as u8, text).is_none();
            if is_usual {
                [&[quote], text, &[quote]].iter().for_each(|part| out.extend_from_slice(part));
            }
            return is_usual;
        };
        let (mut unusual, mut unsafe_bytes, in_text) = (0, 0, ((1_u64 << length) - 1) as u32);
        for at in [0, 16] {
            let bytes = u8x16::from_array(load(piece, at));
            let marks = bytes.simd_eq(u8x16::splat(quote)) | bytes.simd_eq(u8x16::splat(self.escape as u8));
            unusual |= (marks | bytes).to_bitmask() << at;
            unsafe_bytes |= bytes.min(u8x16::splat(self.highest_unsafe as u8)).simd_eq(bytes).to_bitmask() << at;
        }
        if unusual & in_text != 0 {
            return false;
        }
        // Whether there are quotes is hard to predict, so they are always stored and sometimes kept.
        let (start, quotes) = (out.len(), usize::from((unsafe_bytes & in_text != 0) | (length > LONGEST_BARE)));
        out.extend_from_slice(&[quote; PIECE + 2]);
        let field = &mut out[start + quotes..];
        field[..PIECE].copy_from_slice(piece);
        field[length] = quote;
        out.truncate(start + length + 2 * quotes);
        true
    }

    #[inline(never)]
    fn write_any(&self, printer: &mut Printer<'_>, row: usize, out: &mut Vec<u8>) -> Result<(), Refusal> {
        let start = out.len();
        self.plain(printer, row, out)?;
        let is_bare = printer.is_null(row) || matches!(printer.shape, Shape::Bare(_));
        if is_bare && !self.has_mark(&out[start..]) { Ok(()) } else { self.enclose(out, start) }
    }

    /// Quotes the first field of a line, which is at the end of `out`, if the line would be skipped as a comment.
    fn keep_from_comment(&self, out: &mut Vec<u8>, start: usize, is_last: bool) -> Result<(), Refusal> {
        let end = out.len();
        self.end(out, is_last);
        let is_comment = self.dialect.is_comment(out, start);
        out.truncate(end);
        if is_comment {
            self.dialect.quote.ok_or(NEEDS_QUOTES)?;
            self.put_in_quotes(out, start);
        }
        Ok(())
    }

    /// Writes the one empty field that stands for a row with no stored column.
    fn write_empty_record(&self, out: &mut Vec<u8>) -> Result<()> {
        let start = out.len();
        self.keep_from_comment(out, start, true).map_err(|why| failed!("A row with no stored column {why}."))?;
        self.end(out, true);
        Ok(())
    }

    /// Writes a value with no quotes or escapes.
    fn plain(&self, printer: &mut Printer<'_>, row: usize, out: &mut Vec<u8>) -> Result<(), Refusal> {
        let (start, literal) = (out.len(), self.dialect.null_literal.as_deref().unwrap_or_default().as_bytes());
        if printer.is_null(row) {
            out.extend_from_slice(literal);
            return Ok(());
        }
        let separator = self.dialect.element_delimiter;
        let mut item = |is_first: bool, printer: &mut Printer<'_>, row: usize| {
            out.extend_from_slice(if is_first { &[] } else { separator.bytes() });
            let start = out.len();
            self.plain(printer, row, out)?;
            let has_separator = (start..out.len()).any(|at| separator.is_at(out, at));
            if has_separator { Err("has an element that holds the 'csv.array-element-delimiter'") } else { Ok(()) }
        };
        match &mut printer.shape {
            Shape::Array(offsets, elements) => {
                let items = offsets.items(row);
                items.clone().try_for_each(|index| item(index == items.start, elements, index))?;
                let reads_as_empty = out.len() == start && !items.is_empty();
                return if reads_as_empty {
                    Err("has one empty element and would be read as having none")
                } else {
                    Ok(())
                };
            }
            Shape::Row(fields) => fields.iter_mut().enumerate().try_for_each(|(i, (_, f))| item(i == 0, f, row))?,
            _ => printer.write_plain(row, out),
        }
        if !literal.is_empty() && out[start..] == *literal { Err("is the 'csv.null-literal'") } else { Ok(()) }
    }

    /// Whether reading would take some of this text for syntax.
    fn has_mark(&self, text: &[u8]) -> bool {
        let marks = [Some(self.dialect.delimiter), self.dialect.quote, self.dialect.escape];
        (0..text.len()).any(|at| matches!(text[at], b'\n' | b'\r') || marks.iter().flatten().any(|m| m.is_at(text, at)))
    }

    /// Quotes or escapes the text at the end of `out`, if it needs that.
    fn enclose(&self, out: &mut Vec<u8>, start: usize) -> Result<(), Refusal> {
        let text = simdutf8::basic::from_utf8(&out[start..]).map_err(|_| "is not UTF-8")?;
        let is_space = |c: char| c <= ' ';
        let would_be_cut = text.starts_with('\u{feff}')
            || (self.dialect.trims && (text.starts_with(is_space) || text.ends_with(is_space)))
            || (self.dialect.has_comments && text.trim_start_matches(is_space).starts_with('#'));
        if self.dialect.quote.is_some() {
            let is_long = text.len() > LONGEST_BARE && text.encode_utf16().nth(LONGEST_BARE).is_some();
            if would_be_cut || is_long || text.contains(|c| c <= self.highest_unsafe || c == self.escape) {
                self.put_in_quotes(out, start);
            }
            return Ok(());
        }
        if !would_be_cut && !self.has_mark(text.as_bytes()) {
            return Ok(());
        }
        // After an escape, these stand for control characters.
        let is_escapable = !"nrt0".contains(self.dialect.delimiter.character);
        let escape = self.dialect.escape.filter(|_| !would_be_cut && is_escapable).ok_or(NEEDS_QUOTES)?;
        let text = text.to_owned();
        out.truncate(start);
        for character in text.chars() {
            if [escape.character, self.dialect.delimiter.character, '\n', '\r'].contains(&character) {
                out.extend_from_slice(escape.bytes());
            }
            out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
        }
        Ok(())
    }

    /// Quotes the text at the end of `out`, doubling the quotes and escapes in it.
    fn put_in_quotes(&self, out: &mut Vec<u8>, start: usize) {
        let Some(quote) = self.dialect.quote else { return };
        let (end, escape) = (out.len(), self.dialect.escape.unwrap_or(quote));
        out.extend_from_slice(quote.bytes());
        let (mut copied, mut at) = (start, start);
        while let Some(distance) = memchr::memchr2(quote.first_byte(), escape.first_byte(), &out[at..end]) {
            at += distance;
            if let Some(mark) = [quote, escape].into_iter().find(|mark| mark.is_at(out, at)) {
                out.extend_from_within(copied..at + mark.len());
                copied = at;
            }
            at += 1;
        }
        out.extend_from_within(copied..end);
        out.extend_from_slice(quote.bytes());
        out.drain(start..end);
    }
}
