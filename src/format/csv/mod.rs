//! The `csv` format, in the dialect that Flink takes from Jackson.

mod dialect;
mod header;
mod index;
mod names;
mod records;
mod split;
#[cfg(test)]
mod tests;
mod write;

use std::sync::Arc;

use dialect::Dialect;
use encoding_rs::Encoding;
use header::Layout;
use records::CsvRecords;

use super::text::{TextFile, TextTable};
use super::{Batches, Codec, Encoder, Format, FormatContext, InputFile, ReadRequest};
use crate::error::{Result, unsupported};
use crate::types::{RowField, TypeKind};

/// The most of a record that may follow its first line. It also bounds the search for a closing quote when a file is split.
const RECORD_LIMIT: usize = 16 << 20;

#[derive(Debug)]
pub(super) struct Csv;

impl Format for Csv {
    fn codec(&self, context: &FormatContext<'_>) -> Result<Arc<dyn Codec>> {
        context.columns.iter().try_for_each(check_type)?;
        let options = &context.options;
        let flag = |key: &str, default: bool| Ok::<_, crate::Error>(options.flag(key)?.unwrap_or(default));
        let header = options.choice("header", &[("auto", None), ("true", Some(true)), ("false", Some(false))])?;
        Ok(Arc::new(CsvCodec(Arc::new(CsvTable {
            text: TextTable::new(context, flag("ignore-parse-errors", false)?),
            dialect: Arc::new(Dialect::new(options)?),
            has_own_delimiter: options.get("field-delimiter").is_some(),
            charset: options.charset()?,
            header: header.flatten(),
            skip_lines: options.number("skip-lines")?.unwrap_or(0),
            allows_trailing_comma: flag("allow-trailing-comma", true)?,
            allows_extra_fields: flag("ignore-trailing-unmappable", false)?,
            needs_every_field: flag("fail-on-missing-columns", false)?,
            plain_decimals: !flag("write-bigdecimal-in-scientific-notation", true)?,
        }))))
    }
}

fn check_type(column: &RowField) -> Result<()> {
    let is_simple =
        |kind: &TypeKind| !kind.storage().is_nested() && !matches!(kind, TypeKind::Variant | TypeKind::Bitmap);
    let fits = match &column.data_type.kind {
        TypeKind::Array(element) => is_simple(&element.kind),
        kind => kind.fields().map_or(is_simple(kind), |fields| fields.iter().all(|f| is_simple(&f.data_type.kind))),
    };
    if fits { Ok(()) } else { Err(unsupported!("In CSV, the type {} of column '{}'", column.data_type, column.name)) }
}

#[derive(Debug)]
struct CsvTable {
    text: TextTable,
    dialect: Arc<Dialect>,
    /// Whether an option names the delimiter, so that a file cannot.
    has_own_delimiter: bool,
    charset: &'static Encoding,
    /// `None` if a first line is a header just when it spells the columns' names.
    header: Option<bool>,
    skip_lines: u16,
    allows_trailing_comma: bool,
    allows_extra_fields: bool,
    needs_every_field: bool,
    plain_decimals: bool,
}

#[derive(Debug)]
struct CsvCodec(Arc<CsvTable>);

impl CsvCodec {
    fn text_file(&self, file: &InputFile) -> TextFile {
        TextFile { file: file.clone(), charset: Some(self.0.charset), record_limit: RECORD_LIMIT }
    }
}

impl Codec for CsvCodec {
    fn read(&self, file: &InputFile, request: &Arc<ReadRequest>) -> Result<Batches> {
        let text = self.text_file(file);
        let mut block = text.open()?;
        let layout = match file.range().start {
            0 => Layout::read(&self.0, &mut block)?,
            _ => Layout::read(&self.0, &mut text.open_at(0)?)?,
        };
        let records = CsvRecords::new(Arc::clone(&self.0), layout, request.needed_columns());
        Ok(self.0.text.read(block, Box::new(records), &(Arc::clone(&self.0.dialect) as _), request))
    }

    fn encoder(&self) -> Result<Box<dyn Encoder>> {
        Ok(Box::new(write::CsvEncoder::new(Arc::clone(&self.0))))
    }

    fn record_start(&self, file: &InputFile, offset: u64) -> Result<Option<u64>> {
        let text = self.text_file(file);
        let mut head = text.open_at(0)?;
        let layout = Layout::read(&self.0, &mut head)?;
        if !head.is_verbatim {
            return Ok(None);
        }
        split::record_start(&layout.dialect, text.open_at(offset.max(head.offset_of(head.start)))?)
    }

    fn applies_filters(&self) -> bool {
        true
    }
}
