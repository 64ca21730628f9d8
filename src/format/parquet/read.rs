//! Reads the row groups of a split.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray, Decimal128Array, RecordBatch};
use datafusion::arrow::compute::binary;
use datafusion::arrow::datatypes::{DataType, Schema, TimeUnit, TimestampMillisecondType, TimestampNanosecondType};
use datafusion::parquet::arrow::ProjectionMask;
use datafusion::parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};
use datafusion::parquet::basic::Type as Physical;
use datafusion::parquet::errors::ParquetError;

use super::ParquetCodec;
use super::pages::{Pages, read_metadata, start_of};
use super::prune::possible_groups;
use crate::cast::cast_array;
use crate::error::Result;
use crate::format::typed_files::{MACHINE_CLOCK, Matched, machine_zone, map_leaves};
use crate::format::{Batches, InputFile, ReadRequest};
use crate::types::{TypeKind, timestamp};

/// About the most memory that a batch takes.
const BATCH_BYTES: i64 = 8 << 20;

pub(super) fn batches(codec: &ParquetCodec, file: &InputFile, request: &Arc<ReadRequest>) -> Result<Batches> {
    let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
    let stored =
        ArrowReaderMetadata::try_new(Arc::new(read_metadata(file)?), options).map_err(|e| file.unreadable(e))?;
    let matched = codec.table.matched(file, stored.schema().fields(), request)?;
    let has_int96 = stored.parquet_schema().columns().iter().any(|leaf| leaf.physical_type() == Physical::INT96);
    let wants_nanos = matched.columns.iter().any(|column| {
        let mut is_wide = false;
        map_leaves(&column.data_type.kind.storage(), &mut |leaf| {
            is_wide |= *leaf == timestamp::WIDE;
            leaf.clone()
        });
        is_wide
    });
    let with_unit = |unit| with_types(&stored, unit, codec.int96_is_utc).map_err(|error| file.unreadable(error));
    // In nanoseconds, times far from 1970 wrap round. A second reading in milliseconds tells by how much.
    let (metadata, coarse) = match has_int96 && wants_nanos {
        true => (with_unit(TimeUnit::Nanosecond)?, Some(with_unit(TimeUnit::Millisecond)?)),
        false => (with_unit(TimeUnit::Microsecond)?, None),
    };

    let (mut groups, mut position) = (Vec::new(), 0_i64);
    let verdicts = possible_groups(&metadata, &matched);
    for (index, (group, is_possible)) in metadata.metadata().row_groups().iter().zip(verdicts).enumerate() {
        if is_possible && group.num_rows() > 0 && file.range().contains(&start_of(group)) {
            groups.push((index, position));
        }
        position = position.saturating_add(group.num_rows());
    }
    let reader = Arc::new(Groups { metadata, coarse, matched });
    Ok(Box::new(groups.into_iter().flat_map(move |(group, position)| -> Batches {
        Arc::clone(&reader).read(group, position).unwrap_or_else(|error| Box::new(std::iter::once(Err(error))))
    })))
}

/// Asks the reader for string views, and for `INT96` in a unit.
fn with_types(
    stored: &ArrowReaderMetadata,
    int96: TimeUnit,
    is_utc: bool,
) -> Result<ArrowReaderMetadata, ParquetError> {
    let mut leaves = stored.parquet_schema().columns().iter().map(|leaf| leaf.physical_type());
    let mut change = |leaf: &DataType| match (leaves.next(), leaf) {
        (Some(Physical::INT96), _) => DataType::Timestamp(int96, (!is_utc).then(|| MACHINE_CLOCK.into())),
        (_, DataType::Utf8) => DataType::Utf8View,
        _ => leaf.clone(),
    };
    let fields = stored.schema().fields().iter();
    let fields: Vec<_> =
        fields.map(|f| f.as_ref().clone().with_data_type(map_leaves(f.data_type(), &mut change))).collect();
    let options = ArrowReaderOptions::new().with_schema(Arc::new(Schema::new(fields)));
    ArrowReaderMetadata::try_new(Arc::clone(stored.metadata()), options)
}

struct Groups {
    metadata: ArrowReaderMetadata,
    coarse: Option<ArrowReaderMetadata>,
    matched: Matched,
}

impl Groups {
    fn open(&self, metadata: &ArrowReaderMetadata, index: usize) -> Result<ParquetRecordBatchReader> {
        let (Matched { file, read, request, .. }, group) = (&self.matched, metadata.metadata().row_group(index));
        let mask = ProjectionMask::roots(metadata.parquet_schema(), read.iter().copied());
        let chunks =
            group.columns().iter().enumerate().filter(|(leaf, _)| mask.leaf_included(*leaf)).map(|(_, chunk)| chunk);
        let row_bytes =
            chunks.clone().map(|chunk| chunk.uncompressed_size() / group.num_rows()).fold(1, i64::saturating_add);
        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(Pages::new(file, chunks), metadata.clone());
        let rows = ((BATCH_BYTES / row_bytes.max(1)) as usize).min(request.batch_size).max(1);
        let builder = builder.with_row_groups(vec![index]).with_projection(mask).with_batch_size(rows);
        builder.build().map_err(|error| file.unreadable(error))
    }

    fn read(self: Arc<Self>, group: usize, mut position: i64) -> Result<Batches> {
        let mut coarse = self.coarse.as_ref().map(|metadata| self.open(metadata, group)).transpose()?;
        Ok(Box::new(self.open(&self.metadata, group)?.map(move |batch| {
            let unreadable = |error| self.matched.file.unreadable(error);
            let batch = batch.map_err(unreadable)?;
            let arrays = match coarse.as_mut().and_then(Iterator::next) {
                Some(coarse) => self.unwrapped(&batch, &coarse.map_err(unreadable)?)?,
                None => batch.columns().to_vec(),
            };
            position += batch.num_rows() as i64;
            self.matched.batch(&arrays, position - batch.num_rows() as i64, batch.num_rows())
        })))
    }

    /// The columns of a batch, with each `INT96` made whole from its two readings.
    fn unwrapped(&self, fine: &RecordBatch, coarse: &RecordBatch) -> Result<Vec<ArrayRef>> {
        let unwrap = |((fine, coarse), field): ((&ArrayRef, &ArrayRef), &usize)| -> Result<ArrayRef> {
            let (Some(nanos), Some(millis)) = (
                fine.as_primitive_opt::<TimestampNanosecondType>(),
                coarse.as_primitive_opt::<TimestampMillisecondType>(),
            ) else {
                return Ok(Arc::clone(fine));
            };
            let join = |nanos: i64, millis: i64| {
                i128::from(millis) * 1_000_000 + i128::from(nanos.wrapping_sub(millis.wrapping_mul(1_000_000)))
            };
            let whole: Decimal128Array = binary(nanos, millis, join)?;
            let whole: ArrayRef = Arc::new(whole.with_data_type(timestamp::WIDE));
            let column = self.matched.sources.iter().position(|source| *source == Some(*field));
            let is_wall_clock =
                column.is_some_and(|c| matches!(self.matched.columns[c].data_type.kind, TypeKind::Timestamp(_)));
            match is_wall_clock && nanos.timezone() == Some(MACHINE_CLOCK) {
                true => cast_array(&whole, &TypeKind::TimestampLtz(9), &TypeKind::Timestamp(9), machine_zone()),
                false => Ok(whole),
            }
        };
        fine.columns().iter().zip(coarse.columns()).zip(&self.matched.read).map(unwrap).collect()
    }
}
