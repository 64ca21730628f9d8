//! The `json` format, and the change logs that are written in it.

mod bounds;
mod changelog;
mod keys;
mod metadata;
mod records;
mod scan;
mod syntax;
#[cfg(test)]
mod tests;
mod write;

use std::sync::Arc;

use changelog::Changelog;
pub(super) use changelog::Envelope;
use records::JsonRecords;
use syntax::JsonSyntax;
use write::{JsonEncoder, JsonStyle};

use super::text::{LINE_LIMIT, TextFile, TextTable};
use super::{Batches, Codec, Encoder, Format, FormatContext, InputFile, ReadRequest};
use crate::error::{Result, invalid, unsupported};
use crate::types::{RowField, TypeKind};

#[derive(Debug)]
pub(super) struct Json(pub Option<Envelope>);

impl Format for Json {
    fn codec(&self, context: &FormatContext<'_>) -> Result<Arc<dyn Codec>> {
        if let Some(column) = context.columns.iter().find(|column| !fits(&column.data_type.kind)) {
            return Err(unsupported!("In JSON, the type {} of column '{}'", column.data_type, column.name));
        }
        let options = &context.options;
        options.flag("decode.json-parser.enabled")?;
        let mut table = TextTable::new(context, options.flag("ignore-parse-errors")?.unwrap_or(false));
        let needs_every_field = self.0.is_none() && options.flag("fail-on-missing-field")?.unwrap_or(false);
        if needs_every_field && table.ignores_errors {
            return Err(invalid!("'json.fail-on-missing-field' and 'json.ignore-parse-errors' cannot both be true."));
        }
        let metadata = options.under("metadata");
        let is_field = |index: &usize| metadata.get(&context.columns[*index].name).is_none();
        let required = (0..context.columns.len()).filter(is_field).filter(|_| needs_every_field).collect();
        let changelog = self.0.map(|envelope| Changelog::new(envelope, context)).transpose()?;
        if changelog.is_some() {
            table.columns.push(RowField::new("change", TypeKind::TinyInt.not_null()));
        }
        let style = Arc::new(JsonStyle::new(context, self.0)?);
        let table = JsonTable { text: table, needs_every_field, required, changelog: changelog.map(Arc::new), style };
        Ok(Arc::new(JsonCodec(Arc::new(table))))
    }
}

/// Whether JSON can hold a type: the keys of its objects are strings.
fn fits(kind: &TypeKind) -> bool {
    match kind {
        TypeKind::Array(element) => fits(&element.kind),
        TypeKind::Multiset(element) => element.kind.is_string(),
        TypeKind::Map(key, value) => key.kind.is_string() && fits(&value.kind),
        _ => kind.fields().unwrap_or_default().iter().all(|field| fits(&field.data_type.kind)),
    }
}

#[derive(Debug)]
struct JsonTable {
    text: TextTable,
    needs_every_field: bool,
    /// The columns that every object must have. Those that a mock reads in place of metadata are not among them.
    required: Vec<usize>,
    changelog: Option<Arc<Changelog>>,
    style: Arc<JsonStyle>,
}

impl JsonTable {
    /// The columns that the files hold.
    fn stored(&self) -> &[RowField] {
        &self.text.columns[..self.text.columns.len() - usize::from(self.changelog.is_some())]
    }
}

#[derive(Debug)]
struct JsonCodec(Arc<JsonTable>);

fn text_file(file: &InputFile) -> TextFile {
    TextFile { file: file.clone(), charset: Some(encoding_rs::UTF_8), record_limit: LINE_LIMIT }
}

impl Codec for JsonCodec {
    fn read(&self, file: &InputFile, request: &Arc<ReadRequest>) -> Result<Batches> {
        let checks_keys = file.range().start == 0 && !self.0.stored().is_empty();
        let records = JsonRecords::new(&self.0, &request.needed_columns(), checks_keys);
        let syntax = Arc::new(JsonSyntax { needs_every_field: self.0.needs_every_field });
        Ok(self.0.text.read(text_file(file).open()?, Box::new(records), &(syntax as _), request))
    }

    fn encoder(&self) -> Result<Box<dyn Encoder>> {
        if self.0.changelog.as_ref().is_some_and(|changelog| changelog.has_schema) {
            return Err(unsupported!("Writing with 'debezium-json.schema-include'"));
        }
        Ok(Box::new(JsonEncoder(Arc::clone(&self.0.style))))
    }

    fn record_start(&self, file: &InputFile, offset: u64) -> Result<Option<u64>> {
        bounds::record_start(&text_file(file), offset)
    }

    fn applies_filters(&self) -> bool {
        true
    }

    fn is_changelog(&self) -> bool {
        self.0.changelog.is_some()
    }
}
