//! Reads the row groups of a split.

use std::ops::Range;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, RecordBatch};
use datafusion::arrow::datatypes::{DataType, Schema, TimeUnit};
use datafusion::parquet::arrow::ProjectionMask;
use datafusion::parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};
use datafusion::parquet::basic::{LogicalType, Type as Physical};
use datafusion::parquet::errors::ParquetError;
use datafusion::parquet::file::metadata::ColumnChunkMetaData;
use datafusion::parquet::schema::types::ColumnDescriptor;

use super::ParquetCodec;
use super::footer::{read_metadata, start_of};
use super::leaves::{map_leaf_arrays, text_bytes};
use super::pages::Pages;
use super::prune::possible_groups;
use super::timestamps::{Clock, FLINK_SCHEMA, unwrapped};
use crate::error::Result;
use crate::format::typed_files::{Matched, map_leaves, uuid_text};
use crate::format::{BATCH_BYTES, Batches, InputFile, ReadRequest};
use crate::types::{TypeKind, timestamp};

pub(super) fn batches(codec: &ParquetCodec, file: &InputFile, request: &Arc<ReadRequest>) -> Result<Batches> {
    let footer = read_metadata(file)?;
    // An empty data frame is often saved with no columns.
    if footer.file_metadata().num_rows() == 0 {
        return Ok(Box::new(std::iter::empty()));
    }
    let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
    let stored = ArrowReaderMetadata::try_new(Arc::new(footer), options).map_err(|error| file.unreadable(error))?;
    let matched = codec.table.matched(file, stored.schema().fields(), request)?;
    let has_int96 = stored.parquet_schema().columns().iter().any(|leaf| leaf.physical_type() == Physical::INT96);
    let wants_nanos = request.needed_columns().into_iter().any(|column| {
        let mut is_wide = false;
        map_leaves(&matched.columns[column].data_type.kind.storage(), &mut |leaf| {
            is_wide |= *leaf == timestamp::WIDE;
            leaf.clone()
        });
        is_wide
    });
    let with_unit = |unit| with_types(&stored, unit).map_err(|error| file.unreadable(error));
    let (metadata, coarse) = match has_int96 && wants_nanos {
        true => (with_unit(TimeUnit::Nanosecond)?, Some(with_unit(TimeUnit::Millisecond)?)),
        false => (with_unit(TimeUnit::Microsecond)?, None),
    };
    let mask = ProjectionMask::roots(metadata.parquet_schema(), matched.read.iter().copied());
    let reader = Arc::new(Groups { metadata, coarse, mask, matched, is_utc: codec.is_utc });

    let (mut groups, mut position) = (Vec::new(), 0_i64);
    let verdicts = possible_groups(&reader);
    for (index, (group, is_possible)) in reader.metadata.metadata().row_groups().iter().zip(verdicts).enumerate() {
        if is_possible && group.num_rows() > 0 && file.range().contains(&start_of(group)) {
            groups.push((index, position));
        }
        position += group.num_rows();
    }
    Ok(Box::new(groups.into_iter().flat_map(move |(group, position)| -> Batches {
        Arc::clone(&reader).read(group, position).unwrap_or_else(|error| Box::new(std::iter::once(Err(error))))
    })))
}

/// Asks the reader for `INT96` in a unit, and for views, which leave the values of a dictionary where they are.
fn with_types(stored: &ArrowReaderMetadata, int96: TimeUnit) -> Result<ArrowReaderMetadata, ParquetError> {
    let mut leaves = stored.parquet_schema().columns().iter().map(|leaf| leaf.physical_type());
    let mut change = |leaf: &DataType| match (leaves.next(), leaf) {
        (Some(Physical::INT96), DataType::Timestamp(..)) => DataType::Timestamp(int96, None),
        (_, DataType::Utf8) => DataType::Utf8View,
        (_, DataType::Binary) => DataType::BinaryView,
        _ => leaf.clone(),
    };
    let fields = stored.schema().fields().iter();
    let fields: Vec<_> =
        fields.map(|f| f.as_ref().clone().with_data_type(map_leaves(f.data_type(), &mut change))).collect();
    let options = ArrowReaderOptions::new().with_schema(Arc::new(Schema::new(fields)));
    ArrowReaderMetadata::try_new(Arc::clone(stored.metadata()), options)
}

/// About the memory that a chunk's values take. Runs and dictionaries store many values in few bytes.
fn decoded_size(chunk: &ColumnChunkMetaData) -> i64 {
    let width = i64::from(chunk.column_descr().type_length()).max(8);
    chunk.uncompressed_size().max(chunk.num_values().saturating_mul(width))
}

/// Cuts some rows of a batch into runs that each have a bounded amount of text, or one row.
fn cut_by_bytes(batch: &RecordBatch, rows: Range<usize>, runs: &mut Vec<Range<usize>>) {
    let bytes: u64 = batch.columns().iter().map(|column| text_bytes(column, rows.clone())).sum();
    if rows.len() <= 1 || bytes <= 2 * BATCH_BYTES as u64 {
        return runs.push(rows);
    }
    let middle = rows.start.midpoint(rows.end);
    cut_by_bytes(batch, rows.start..middle, runs);
    cut_by_bytes(batch, middle..rows.end, runs);
}

/// One file, ready for its row groups to be read.
pub(super) struct Groups {
    pub metadata: ArrowReaderMetadata,
    /// The same with `INT96` in milliseconds, if `metadata` has it in nanoseconds.
    coarse: Option<ArrowReaderMetadata>,
    mask: ProjectionMask,
    pub matched: Matched,
    is_utc: bool,
}

impl Groups {
    /// How to read one of the file's timestamp columns as a type.
    pub(super) fn clock(&self, stored: &ColumnDescriptor, kind: &TypeKind) -> Clock {
        match kind {
            _ if self.is_utc => Clock::Utc,
            _ if self.metadata.parquet_schema().name() == FLINK_SCHEMA => Clock::Java,
            // Hive and Spark store true instants in it.
            TypeKind::Timestamp(_) if stored.physical_type() == Physical::INT96 => Clock::Machine,
            _ => Clock::Utc,
        }
    }

    fn open(&self, metadata: &ArrowReaderMetadata, index: usize) -> Result<ParquetRecordBatchReader> {
        let (Matched { file, request, .. }, group) = (&self.matched, metadata.metadata().row_group(index));
        let chunks = group.columns().iter().enumerate();
        let chunks = chunks.filter(|(leaf, _)| self.mask.leaf_included(*leaf)).map(|(_, chunk)| chunk);
        let row_bytes = chunks.clone().map(|chunk| decoded_size(chunk) / group.num_rows()).fold(1, i64::saturating_add);
        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(Pages::new(file, chunks), metadata.clone());
        let rows = (BATCH_BYTES / row_bytes.max(1) as usize).min(request.batch_size).max(1);
        let builder = builder.with_row_groups(vec![index]).with_projection(self.mask.clone()).with_batch_size(rows);
        builder.build().map_err(|error| file.unreadable(error))
    }

    fn read(self: Arc<Self>, group: usize, mut position: i64) -> Result<Batches> {
        let mut coarse = self.coarse.as_ref().map(|metadata| self.open(metadata, group)).transpose()?;
        Ok(Box::new(self.open(&self.metadata, group)?.flat_map(move |batch| -> Batches {
            let unreadable = |error| self.matched.file.unreadable(error);
            let restored = batch.map_err(unreadable).and_then(|batch| {
                let coarse = coarse.as_mut().and_then(Iterator::next).transpose().map_err(unreadable)?;
                Ok((self.restored(&batch, coarse.as_ref())?, batch))
            });
            let (arrays, batch) = match restored {
                Ok(both) => both,
                Err(error) => return Box::new(std::iter::once(Err(error))),
            };
            let (reader, first, mut runs) = (Arc::clone(&self), position, Vec::new());
            position += batch.num_rows() as i64;
            cut_by_bytes(&batch, 0..batch.num_rows(), &mut runs);
            Box::new(runs.into_iter().map(move |run| {
                let arrays: Vec<_> = arrays.iter().map(|array| array.slice(run.start, run.len())).collect();
                reader.matched.batch(&arrays, first + run.start as i64, run.len())
            }))
        })))
    }

    /// The columns of a batch, with the meanings that Arrow's types leave out: clocks, far times and UUIDs.
    fn restored(&self, batch: &RecordBatch, coarse: Option<&RecordBatch>) -> Result<Vec<ArrayRef>> {
        let mut coarse_leaves = Vec::new();
        for column in coarse.iter().flat_map(|coarse| coarse.columns()) {
            map_leaf_arrays(column, None, &mut |leaf, _| Ok(Arc::clone(coarse_leaves.push_mut(Arc::clone(leaf)))))?;
        }
        let mut coarse_leaves = coarse_leaves.iter();
        let stored = self.metadata.parquet_schema().columns().iter().enumerate();
        let mut stored = stored.filter(|(leaf, _)| self.mask.leaf_included(*leaf)).map(|(_, stored)| stored);
        let mut restore = |leaf: &ArrayRef, kind: Option<&TypeKind>| {
            let (coarse, is_time) = (coarse_leaves.next(), matches!(leaf.data_type(), DataType::Timestamp(..)));
            match stored.next().zip(kind) {
                Some((stored, kind @ (TypeKind::Timestamp(_) | TypeKind::TimestampLtz(_)))) if is_time => {
                    self.clock(stored, kind).read(&unwrapped(leaf, coarse.unwrap_or(leaf))?)
                }
                Some((stored, kind)) if kind.is_string() && stored.logical_type_ref() == Some(&LogicalType::Uuid) => {
                    uuid_text(leaf)
                }
                _ => Ok(Arc::clone(leaf)),
            }
        };
        let columns = batch.columns().iter().zip(self.matched.declared_types());
        columns.map(|(column, kind)| map_leaf_arrays(column, Some(kind), &mut restore)).collect()
    }
}
