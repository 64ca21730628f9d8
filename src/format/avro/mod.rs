//! The `avro` format: object container files.
//!
//! Records are decoded here. Arrow's reader converts a file's whole schema, and so refuses a file for a recursive type
//! or a wide decimal in a field that nobody asked for.

mod binary;
mod container;
mod decode;
mod read;
mod schema;
mod write;

use std::sync::Arc;

use arrow_avro::compression::CompressionCodec;

use super::typed_files::TypedTable;
use super::{Batches, Codec, Encoder, Format, FormatContext, InputFile, ReadRequest};
use crate::error::{Result, invalid, unsupported};
use crate::types::{RowField, TypeKind};

#[derive(Debug)]
pub(super) struct Avro;

impl Format for Avro {
    fn codec(&self, context: &FormatContext<'_>) -> Result<Arc<dyn Codec>> {
        let options = &context.options;
        if options.choice("encoding", &[("binary", false), ("json", true)])? == Some(true) {
            return Err(unsupported!("Avro's JSON encoding"));
        }
        let compressions = [
            ("snappy", Some(CompressionCodec::Snappy)),
            ("null", None),
            ("deflate", Some(CompressionCodec::Deflate)),
            ("bzip2", Some(CompressionCodec::Bzip2)),
            ("xz", Some(CompressionCodec::Xz)),
            ("zstandard", Some(CompressionCodec::ZStandard)),
        ];
        context.columns.iter().try_for_each(check_field)?;
        Ok(Arc::new(AvroCodec {
            table: TypedTable::new(context, "Avro")?,
            compression: options.choice("codec", &compressions)?.unwrap_or(Some(CompressionCodec::Snappy)),
            has_local_timestamps: !options.flag("timestamp_mapping.legacy")?.unwrap_or(true),
        }))
    }
}

fn check_field(RowField { name, data_type }: &RowField) -> Result<()> {
    let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if !is_word || !name.starts_with(|first: char| !first.is_ascii_digit()) {
        return Err(invalid!("'{name}' is no Avro name: those have ASCII letters, digits and _, and no digit first."));
    }
    let mut kind = &data_type.kind;
    loop {
        kind = match kind {
            TypeKind::Map(key, _) | TypeKind::Multiset(key) if !key.kind.is_string() => {
                return Err(invalid!("The keys of an Avro map are strings, and those of '{name}' are {key}."));
            }
            TypeKind::Array(inner) | TypeKind::Map(_, inner) => &inner.kind,
            _ => return kind.fields().unwrap_or_default().iter().try_for_each(check_field),
        };
    }
}

#[derive(Debug)]
struct AvroCodec {
    table: TypedTable,
    compression: Option<CompressionCodec>,
    /// Whether `TIMESTAMP` is written as Avro's `local-timestamp`, or else as its `timestamp`.
    has_local_timestamps: bool,
}

impl Codec for AvroCodec {
    fn read(&self, file: &InputFile, request: &Arc<ReadRequest>) -> Result<Batches> {
        if file.size() == 0 { Ok(Box::new(std::iter::empty())) } else { read::batches(&self.table, file, request) }
    }

    fn encoder(&self) -> Result<Box<dyn Encoder>> {
        Ok(Box::new(write::AvroEncoder::new(self)?))
    }

    fn applies_filters(&self) -> bool {
        true
    }
}
