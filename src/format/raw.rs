//! The `raw` format: each line of a file is the value of one column.

use std::sync::Arc;

use datafusion::arrow::array::{Array, AsArray, RecordBatch};
use encoding_rs::Encoding;

use super::text::{
    BadCell, Block, Cell, Faults, LINE_LIMIT, Records, Syntax, TextFile, TextTable, encode_charset, excerpt,
};
use super::{Batches, Codec, Encoder, Format, FormatContext, InputFile, ReadRequest};
use crate::error::{Result, failed, invalid, unsupported};
use crate::java::text::{write_float, write_integer};
use crate::types::TypeKind;

#[derive(Debug)]
pub(super) struct Raw;

impl Format for Raw {
    fn codec(&self, context: &FormatContext<'_>) -> Result<Arc<dyn Codec>> {
        let [column] = context.columns else {
            return Err(invalid!("The 'raw' format needs exactly one physical column, not {}.", context.columns.len()));
        };
        let kind = column.data_type.kind.clone();
        let width = match kind {
            TypeKind::Boolean => Some(1),
            _ if kind.is_integer() || kind.is_approximate() => kind.storage().primitive_width(),
            _ if kind.is_string() || kind.is_binary() => None,
            _ => return Err(unsupported!("In the 'raw' format, the type {}", column.data_type)),
        };
        let order = context.options.choice("endianness", &[("big-endian", true), ("little-endian", false)])?;
        let charset = kind.is_string().then_some(context.options.charset()?);
        let value = RawValue { kind, width, is_big_endian: order.unwrap_or(true), charset };
        Ok(Arc::new(RawCodec { table: TextTable::new(context, false), value }))
    }
}

/// How the bytes of a line stand for a value.
#[derive(Debug, Clone)]
struct RawValue {
    kind: TypeKind,
    /// The size of a number or boolean.
    width: Option<usize>,
    is_big_endian: bool,
    charset: Option<&'static Encoding>,
}

#[derive(Debug)]
struct RawCodec {
    table: TextTable,
    value: RawValue,
}

impl RawCodec {
    fn text_file(&self, file: &InputFile) -> TextFile {
        TextFile { file: file.clone(), charset: self.value.charset, record_limit: LINE_LIMIT }
    }
}

impl Codec for RawCodec {
    fn read(&self, file: &InputFile, request: &Arc<ReadRequest>) -> Result<Batches> {
        let lines = Lines { value: self.value.clone(), lines: Vec::new() };
        Ok(self.table.read(
            self.text_file(file).open()?,
            Box::new(lines),
            &(Arc::new(self.value.clone()) as _),
            request,
        ))
    }

    fn encoder(&self) -> Result<Box<dyn Encoder>> {
        Ok(Box::new(self.value.clone()))
    }

    fn record_start(&self, file: &InputFile, offset: u64) -> Result<Option<u64>> {
        if self.value.width.is_some() { Ok(None) } else { self.text_file(file).line_start(offset) }
    }

    fn applies_filters(&self) -> bool {
        true
    }
}

struct Lines {
    value: RawValue,
    lines: Vec<Cell>,
}

impl Records for Lines {
    fn index(&mut self, block: &mut Block, _faults: &mut Faults, _most_rows: usize) -> Result<usize> {
        self.lines.clear();
        let (first, window) = (block.start, block.window_end());
        // A number may hold the byte of a line feed.
        let width = self.value.width.unwrap_or(0);
        while block.start < window
            && let Some(distance) = block.text().get(width..).and_then(|rest| memchr::memchr(b'\n', rest))
        {
            let end = block.start + width + distance;
            let line = Cell::new(block.start, end - usize::from(distance > 0 && block.bytes[end - 1] == b'\r'));
            if width > 0 && line.len() != width {
                break;
            }
            self.lines.push(line);
            block.start = end + 1;
        }
        if self.value.charset.is_some()
            && let Err(error) = simdutf8::compat::from_utf8(&block.bytes[first..block.start])
        {
            let problem = "the text is not UTF-8. Name its character set with 'raw.charset', or read it as BYTES.";
            return Err(block.error(first + error.valid_up_to(), problem));
        }
        if width > 0 && block.start < window && (block.text().len() > width + 1 || block.is_last) {
            return Err(block.error(block.start, &format!("expected a line of {width} bytes.")));
        }
        Ok(self.lines.len())
    }

    fn place(&self, row: usize) -> usize {
        self.lines[row].start as usize
    }

    fn cells(&self, _column: usize, rows: &[u32], _text: &mut Vec<u8>, out: &mut Vec<Cell>) {
        out.extend(rows.iter().map(|row| self.lines[*row as usize]));
    }
}

impl Syntax for RawValue {
    fn prepare(&self, text: &mut Vec<u8>, cells: &mut [Cell], kind: &TypeKind, _: &mut Vec<BadCell>) {
        let Some(width) = self.width else { return };
        for cell in cells {
            let mut bytes = [0; 8];
            bytes[..width].copy_from_slice(&text[cell.range()]);
            if !self.is_big_endian {
                bytes[..width].reverse();
            }
            let bits = i64::from_be_bytes(bytes) >> (64 - 8 * width);
            *cell = Cell::append(text, |text| match kind {
                TypeKind::Boolean => write_integer(text, u8::from(bits != 0)),
                TypeKind::Float => write_float(text, f32::from_bits(bits as u32)),
                TypeKind::Double => write_float(text, f64::from_bits(bits as u64)),
                _ => write_integer(text, bits),
            });
        }
    }

    fn has_base64(&self) -> bool {
        false
    }
}

impl Encoder for RawValue {
    fn write(&mut self, batch: &RecordBatch, out: &mut Vec<u8>) -> Result<()> {
        let (array, first_byte) = (batch.column(0), out.len());
        if array.null_count() > 0 {
            return Err(failed!("The 'raw' format cannot hold NULL."));
        }
        let data = array.to_data();
        for row in 0..array.len() {
            let start = out.len();
            match self.width {
                _ if self.kind == TypeKind::Boolean => out.push(array.as_boolean().value(row).into()),
                Some(width) => {
                    out.extend_from_slice(&data.buffers()[0][(data.offset() + row) * width..][..width]);
                    if self.is_big_endian != cfg!(target_endian = "big") {
                        out[start..].reverse();
                    }
                }
                None if self.kind.is_string() => out.extend_from_slice(array.as_string_view().value(row).as_bytes()),
                None => out.extend_from_slice(array.as_binary::<i32>().value(row)),
            }
            let line = &out[start..];
            if self.width.is_none() && (line.contains(&b'\n') || line.ends_with(b"\r")) {
                return Err(failed!("The 'raw' format cannot hold {}, which has a line end.", excerpt(line)));
            }
            out.push(b'\n');
        }
        self.charset.map_or(Ok(()), |charset| encode_charset(out, first_byte, charset))
    }
}
