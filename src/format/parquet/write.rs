//! Writes files in the types that Flink reads.
//!
//! The library cannot write `INT96`. Its pages are those of a byte array of the same length, so it is given that, and
//! the footer is then written anew.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, RecordBatch, new_empty_array};
use datafusion::arrow::datatypes::{Field, Schema, SchemaRef, TimeUnit};
use datafusion::parquet::arrow::arrow_writer::ArrowWriterOptions;
use datafusion::parquet::arrow::{ArrowSchemaConverter, ArrowWriter};
use datafusion::parquet::basic::Type as Physical;
use datafusion::parquet::errors::ParquetError;
use datafusion::parquet::file::FOOTER_SIZE;
use datafusion::parquet::file::metadata::{
    ColumnChunkMetaData, FileMetaData, FooterTail, ParquetMetaData, ParquetMetaDataWriter, RowGroupMetaData,
};
use datafusion::parquet::file::properties::EnabledStatistics;
use datafusion::parquet::schema::types::{ColumnDescPtr, SchemaDescriptor, Type, TypePtr};

use super::ParquetCodec;
use super::leaves::map_leaf_arrays;
use super::timestamps::{Clock, FLINK_SCHEMA};
use crate::error::{Error, Result, failed};
use crate::format::Encoder;
use crate::format::typed_files::checked_cast;
use crate::types::{RowField, TypeKind};

fn unwritable(error: ParquetError) -> Error {
    failed!("Cannot write Parquet: {error}")
}

pub(super) struct ParquetEncoder {
    columns: Vec<RowField>,
    times: Times,
    schema: SchemaRef,
    writer: ArrowWriter<Vec<u8>>,
}

/// How timestamps are stored.
#[derive(Clone, Copy)]
struct Times {
    clock: Clock,
    int64: Option<TimeUnit>,
}

impl Times {
    /// A column with its timestamps as they are stored.
    fn stored(self, array: &ArrayRef, kind: &TypeKind) -> Result<ArrayRef> {
        // Inside an array, map or row, Flink reads only INT96.
        let int64 = self.int64.filter(|_| !array.data_type().is_nested());
        map_leaf_arrays(array, Some(kind), &mut |leaf, kind| match kind {
            Some(kind @ (TypeKind::Timestamp(_) | TypeKind::TimestampLtz(_))) => match int64 {
                Some(unit) => self.clock.write_int64(leaf, kind, unit),
                None => self.clock.write_int96(leaf, kind),
            },
            _ => Ok(Arc::clone(leaf)),
        })
    }
}

/// Every other byte array of a fixed length is a decimal.
fn stands_for_int96(leaf: &Type) -> bool {
    leaf.get_physical_type() == Physical::FIXED_LEN_BYTE_ARRAY && leaf.get_basic_info().logical_type_ref().is_none()
}

/// A schema in which some leaves have another physical type.
#[recursive::recursive]
fn retyped(node: &TypePtr, physical: fn(&Type) -> Option<Physical>) -> Result<TypePtr, ParquetError> {
    Ok(match node.as_ref() {
        Type::GroupType { basic_info, fields } => {
            let fields = fields.iter().map(|field| retyped(field, physical)).collect::<Result<_, _>>()?;
            Arc::new(Type::GroupType { basic_info: basic_info.clone(), fields })
        }
        Type::PrimitiveType { basic_info, scale, precision, .. } if let Some(physical) = physical(node) => Arc::new(
            Type::primitive_type_builder(node.name(), physical)
                .with_repetition(basic_info.repetition())
                .with_logical_type(basic_info.logical_type_ref().cloned())
                .with_precision(*precision)
                .with_scale(*scale)
                .build()?,
        ),
        Type::PrimitiveType { .. } => Arc::clone(node),
    })
}

fn new_writer(codec: &ParquetCodec, schema: &SchemaRef) -> Result<ArrowWriter<Vec<u8>>, ParquetError> {
    let converted = ArrowSchemaConverter::new().with_coerce_types(true).schema_root(FLINK_SCHEMA).convert(schema)?;
    // The library gives a decimal of one digit 64 bits, and Flink expects 32.
    let narrow = |leaf: &Type| (leaf.get_precision() == 1).then_some(Physical::INT32);
    let stored = SchemaDescriptor::new(retyped(&converted.root_schema_ptr(), narrow)?);
    let mut properties = codec.properties.clone().into_builder();
    for leaf in stored.columns().iter().filter(|leaf| stands_for_int96(leaf.self_type())) {
        properties = properties.set_column_statistics_enabled(leaf.path().clone(), EnabledStatistics::None);
    }
    let options = ArrowWriterOptions::new().with_properties(properties.build()).with_skip_arrow_metadata(true);
    ArrowWriter::try_new_with_options(Vec::new(), Arc::clone(schema), options.with_parquet_schema(stored))
}

/// The same pages as those of another column.
fn relabelled(chunk: &ColumnChunkMetaData, column: &ColumnDescPtr) -> Result<ColumnChunkMetaData, ParquetError> {
    ColumnChunkMetaData::builder(Arc::clone(column))
        .set_compression_codec(chunk.compression_codec())
        .set_encodings_mask(*chunk.encodings_mask())
        .set_num_values(chunk.num_values())
        .set_total_compressed_size(chunk.compressed_size())
        .set_total_uncompressed_size(chunk.uncompressed_size())
        .set_data_page_offset(chunk.data_page_offset())
        .set_dictionary_page_offset(chunk.dictionary_page_offset())
        .set_offset_index_offset(chunk.offset_index_offset())
        .set_offset_index_length(chunk.offset_index_length())
        .build()
}

/// Replaces the footer at the end of `out` with one that calls the timestamps `INT96`, if there are any.
fn declare_int96(written: &ParquetMetaData, out: &mut Vec<u8>) -> Result<(), ParquetError> {
    let file = written.file_metadata();
    if !file.schema_descr().columns().iter().any(|leaf| stands_for_int96(leaf.self_type())) {
        return Ok(());
    }
    let int96 = |leaf: &Type| stands_for_int96(leaf).then_some(Physical::INT96);
    let schema = Arc::new(SchemaDescriptor::new(retyped(&file.schema_descr().root_schema_ptr(), int96)?));
    let mut groups = Vec::new();
    for group in written.row_groups() {
        let chunks = group.columns().iter().zip(schema.columns()).map(|(chunk, column)| match column.physical_type() {
            Physical::INT96 => relabelled(chunk, column),
            _ => Ok(chunk.clone()),
        });
        let builder = RowGroupMetaData::builder(Arc::clone(&schema)).set_num_rows(group.num_rows());
        let builder = builder.set_total_byte_size(group.total_byte_size());
        groups.push(builder.set_column_metadata(chunks.collect::<Result<_, _>>()?).build()?);
    }
    let file =
        FileMetaData::new(file.version(), file.num_rows(), file.created_by().map(Into::into), None, schema, None);
    let tail = FooterTail::try_from(&out[out.len().saturating_sub(FOOTER_SIZE)..])?;
    out.truncate(out.len() - FOOTER_SIZE - tail.metadata_length());
    ParquetMetaDataWriter::new(out, &ParquetMetaData::new(file, groups)).finish()
}

impl ParquetEncoder {
    pub(super) fn new(codec: &ParquetCodec) -> Result<Self> {
        let times = Times { clock: if codec.is_utc { Clock::Utc } else { Clock::Java }, int64: codec.int64_unit };
        let field = |RowField { name, data_type }: &RowField| {
            let stored = times.stored(&new_empty_array(&data_type.kind.storage()), &data_type.kind)?;
            Ok(Field::new(name, stored.data_type().clone(), data_type.nullable))
        };
        let columns = codec.table.columns.clone();
        let schema = Arc::new(Schema::new(columns.iter().map(field).collect::<Result<Vec<_>>>()?));
        Ok(Self { columns, times, writer: new_writer(codec, &schema).map_err(unwritable)?, schema })
    }

    /// The writer counts its own offsets, so it can be given another buffer for each call.
    fn writing_to<T>(
        &mut self,
        out: &mut Vec<u8>,
        call: impl FnOnce(&mut ArrowWriter<Vec<u8>>) -> Result<T, ParquetError>,
    ) -> Result<T> {
        out.append(self.writer.inner_mut());
        std::mem::swap(self.writer.inner_mut(), out);
        let outcome = call(&mut self.writer);
        std::mem::swap(self.writer.inner_mut(), out);
        outcome.map_err(unwritable)
    }
}

impl Encoder for ParquetEncoder {
    fn write(&mut self, batch: &RecordBatch, out: &mut Vec<u8>) -> Result<()> {
        let columns = batch.columns().iter().zip(&self.columns).zip(self.schema.fields());
        let arrays = columns.map(|((array, column), field)| {
            checked_cast(&self.times.stored(array, &column.data_type.kind)?, field.data_type())
        });
        let batch = RecordBatch::try_new(Arc::clone(&self.schema), arrays.collect::<Result<_>>()?)?;
        self.writing_to(out, |writer| writer.write(&batch))
    }

    fn finish(&mut self, out: &mut Vec<u8>) -> Result<()> {
        let written = self.writing_to(out, ArrowWriter::finish)?;
        declare_int96(&written, out).map_err(unwritable)
    }

    fn memory(&self) -> usize {
        /// What the writer leaves out of its own count, such as the tables of its compressor.
        const PER_COLUMN: usize = 32 << 10;
        self.writer.memory_size() + PER_COLUMN * self.schema.fields().len()
    }
}
