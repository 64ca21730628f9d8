//! Reads a file's footer, and mends what known writers get wrong in it.

use std::ops::Range;

use datafusion::parquet::errors::ParquetError;
use datafusion::parquet::file::metadata::{
    ColumnChunkMetaData, FileMetaData, ParquetMetaData, ParquetMetaDataOptions, ParquetMetaDataReader,
    ParquetStatisticsPolicy, RowGroupMetaData,
};

use super::pages::Pages;
use crate::error::Result;
use crate::format::InputFile;

pub(super) fn read_metadata(file: &InputFile) -> Result<ParquetMetaData> {
    // The values do not depend on statistics, so malformed ones only cost the pruning.
    let metadata = parse(file, ParquetStatisticsPolicy::KeepAll)
        .or_else(|_| parse(file, ParquetStatisticsPolicy::SkipAll))
        .map_err(|error| file.unreadable(error))?;
    let mut chunks = metadata.row_groups().iter().flat_map(RowGroupMetaData::columns);
    if chunks.all(|chunk| range_of(chunk).is_some_and(|range| range.end <= file.size())) {
        return Ok(metadata);
    }
    Err(file.unreadable("a column lies outside the file."))
}

fn parse(file: &InputFile, statistics: ParquetStatisticsPolicy) -> Result<ParquetMetaData, ParquetError> {
    let options = ParquetMetaDataOptions::new().with_column_stats_policy(statistics);
    let mut reader = ParquetMetaDataReader::new().with_metadata_options(Some(options));
    reader.try_parse(&Pages::new(file, []))?;
    let footer_start = file.size().saturating_sub(reader.metadata_size().unwrap_or(0) as u64);
    let metadata = reader.finish()?;
    let (stated, mut groups) = (metadata.file_metadata().clone(), metadata.into_builder().take_row_groups());

    for chunk in groups.iter_mut().flat_map(RowGroupMetaData::columns_mut) {
        // Some writers give 0 for "no dictionary". A real one comes before the data.
        let data = chunk.data_page_offset();
        if chunk.dictionary_page_offset().is_some_and(|offset| offset <= 0 || (data > 0 && offset > data)) {
            *chunk = chunk.clone().into_builder().set_dictionary_page_offset(None).build()?;
        }
    }
    if stated.created_by().is_some_and(understates_sizes) {
        widen_chunks(&mut groups, footer_start)?;
    }
    // Some writers leave the file's own count at 0.
    let add = |sum: i64, group: &RowGroupMetaData| sum.checked_add(group.num_rows()).filter(|_| group.num_rows() >= 0);
    let rows = groups.iter().try_fold(0, add).ok_or_else(|| ParquetError::General("bad row count".into()))?;
    let (writer, orders) = (stated.created_by().map(str::to_owned), stated.column_orders().cloned());
    let mended = FileMetaData::new(stated.version(), rows, writer, None, stated.schema_descr_ptr(), orders);
    Ok(ParquetMetaData::new(mended, groups))
}

/// Before 1.2.9, Java's writer left the header of the dictionary out of a chunk's size. The first gave no version.
fn understates_sizes(writer: &str) -> bool {
    let Some(version) = writer.strip_prefix("parquet-mr version ") else { return writer == "parquet-mr" };
    let numbers: Vec<u32> = version.split(['.', ' ', '-']).map_while(|number| number.parse().ok()).collect();
    !numbers.is_empty() && numbers[..] < [1, 2, 9][..]
}

/// Lets each chunk reach the next, if no more than a page header lies between them.
fn widen_chunks(groups: &mut [RowGroupMetaData], footer_start: u64) -> Result<(), ParquetError> {
    const LONGEST_HEADER: u64 = 100;
    let mut next = footer_start;
    for chunk in groups.iter_mut().flat_map(RowGroupMetaData::columns_mut).rev() {
        let Some(range) = range_of(chunk) else { continue };
        if next.checked_sub(range.end).is_some_and(|gap| gap <= LONGEST_HEADER) {
            *chunk = chunk.clone().into_builder().set_total_compressed_size((next - range.start) as i64).build()?;
        }
        next = range.start;
    }
    Ok(())
}

pub(super) fn range_of(chunk: &ColumnChunkMetaData) -> Option<Range<u64>> {
    let start = u64::try_from(chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset())).ok()?;
    Some(start..start + u64::try_from(chunk.compressed_size()).ok()?)
}

/// The offset that decides which split a row group belongs to.
pub(super) fn start_of(group: &RowGroupMetaData) -> u64 {
    group.columns().first().and_then(range_of).map_or(0, |range| range.start)
}
