//! Formats: the bytes of a file to batches, and back.

mod avro;
mod csv;
mod filter;
mod input;
mod json;
mod options;
mod parquet;
mod raw;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;
pub(crate) mod text;
mod typed_files;
mod warnings;

use std::fmt::Debug;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions};
use datafusion::arrow::datatypes::SchemaRef;
pub use filter::RowFilter;
pub(crate) use input::ByteSource;
pub use input::InputFile;
pub use options::Options;
pub(crate) use options::Pattern;
pub use warnings::Warnings;

use crate::error::{Result, unsupported};
use crate::java::Zone;
use crate::types::RowField;

/// A reader ends a batch once its values take about this much memory, however few rows it has.
const BATCH_BYTES: usize = 8 << 20;
/// About the memory of one value in a batch, beside any long text.
const VALUE_BYTES: usize = 16;

/// A value of the option `format`.
pub trait Format: Debug + Send + Sync {
    /// Checks the columns and options of a table. It does no I/O.
    fn codec(&self, context: &FormatContext<'_>) -> Result<Arc<dyn Codec>>;
}

/// The table that a [`Format`] is asked to read or write.
#[derive(Debug)]
#[non_exhaustive]
pub struct FormatContext<'a> {
    /// The columns that the files hold.
    pub columns: &'a [RowField],
    /// The format's own options, without its name in front. One that the format never asks for is an error.
    pub options: Options,
    /// Where to report what was dropped.
    pub warnings: &'a Warnings,
    pub(crate) zone: &'a Zone,
}

/// The batches of one file. An empty batch lets other tasks run.
pub type Batches = Box<dyn Iterator<Item = Result<RecordBatch>> + Send>;

/// A [`Format`] set up for one table. Its calls may block.
pub trait Codec: Debug + Send + Sync {
    /// Reads the rows in [`InputFile::range`].
    fn read(&self, file: &InputFile, request: &Arc<ReadRequest>) -> Result<Batches>;

    /// Starts a new file.
    fn encoder(&self) -> Result<Box<dyn Encoder>> {
        Err(unsupported!("Writing this format"))
    }

    /// A place near `offset` where a record is certain to start, so that two cores can share the file.
    fn record_start(&self, _file: &InputFile, _offset: u64) -> Result<Option<u64>> {
        Ok(None)
    }

    /// The number of rows in a whole file, if that is quick to find. It guides the order of joins.
    fn count_rows(&self, _file: &InputFile) -> Option<u64> {
        None
    }

    /// Whether [`Codec::read`] applies [`ReadRequest::filters`]. If not, it is given none.
    fn applies_filters(&self) -> bool {
        false
    }

    /// Whether rows can be taken back. A `TINYINT` column, numbered after the table's own, then holds 0 for a new row,
    /// 1 for a row that the next one replaces, and 2 for a deleted row.
    fn is_changelog(&self) -> bool {
        false
    }
}

/// What a query wants of each file.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ReadRequest {
    /// The columns to give, as indices into [`FormatContext::columns`].
    pub columns: Vec<usize>,
    /// Whether to add an `Int64` column that rises through the file from 0, such as a byte offset or row number.
    pub positions: bool,
    /// The schema of the batches: the columns, then the positions.
    pub schema: SchemaRef,
    /// The conditions that every row given must meet.
    pub filters: Vec<RowFilter>,
    /// The number of rows to aim for in a batch.
    pub batch_size: usize,
}

/// A batch, which may have no columns.
pub(crate) fn batch_of(schema: &SchemaRef, arrays: Vec<ArrayRef>, rows: usize) -> Result<RecordBatch> {
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    Ok(RecordBatch::try_new_with_options(Arc::clone(schema), arrays, &options)?)
}

impl ReadRequest {
    /// Every column that is given or tested, once and in order.
    pub(crate) fn needed_columns(&self) -> Vec<usize> {
        let tested = self.filters.iter().flat_map(|filter| &filter.columns);
        let mut needed: Vec<usize> = self.columns.iter().chain(tested).copied().collect();
        needed.sort_unstable();
        needed.dedup();
        needed
    }
}

/// Turns batches into the bytes of one file.
pub trait Encoder: Send {
    /// Appends to `out` the bytes that are ready after this batch.
    fn write(&mut self, batch: &RecordBatch, out: &mut Vec<u8>) -> Result<()>;

    /// Appends the end of the file.
    fn finish(&mut self, _out: &mut Vec<u8>) -> Result<()> {
        Ok(())
    }

    /// The bytes of memory that are held until [`Encoder::finish`].
    fn memory(&self) -> usize {
        0
    }
}

pub(crate) fn built_in() -> Vec<(&'static str, Arc<dyn Format>)> {
    use json::{Envelope, Json};
    vec![
        ("avro", Arc::new(avro::Avro)),
        ("parquet", Arc::new(parquet::Parquet)),
        ("csv", Arc::new(csv::Csv)),
        ("json", Arc::new(Json(None))),
        ("debezium-json", Arc::new(Json(Some(Envelope::Debezium)))),
        ("canal-json", Arc::new(Json(Some(Envelope::Canal)))),
        ("maxwell-json", Arc::new(Json(Some(Envelope::Maxwell)))),
        ("ogg-json", Arc::new(Json(Some(Envelope::Ogg)))),
        ("raw", Arc::new(raw::Raw)),
    ]
}

/// What a row of a change log does to its table. The numbers are those of [`Codec::is_changelog`].
#[derive(Debug, Clone, Copy)]
pub(crate) enum Change {
    Insertion = 0,
    /// The old row of an update.
    Replacement = 1,
    Deletion = 2,
}
