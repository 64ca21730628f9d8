//! The `parquet` format.

mod footer;
mod leaves;
mod pages;
mod prune;
mod read;
mod timestamps;
mod write;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use datafusion::arrow::datatypes::TimeUnit;
use datafusion::parquet::basic::{Compression, Encoding};
use datafusion::parquet::file::properties::{WriterProperties, WriterVersion};
use footer::{read_metadata, start_of};

use super::typed_files::TypedTable;
use super::{Batches, Codec, Encoder, Format, FormatContext, InputFile, Options, ReadRequest};
use crate::error::{Error, Result};

/// A row group is held in memory until it is complete, and copied once then.
const ROW_GROUP_BYTES: u64 = 7 << 20;
/// Larger pages come in many sizes, for each of which the allocator keeps megabytes.
const PAGE_BYTES: u64 = 64 << 10;

/// Options of Flink's reader and of Java's Parquet writer that change no value.
const TUNING_OPTIONS: [&str; 12] = [
    "batch-size",
    "bloom.filter.enabled",
    "bloom.filter.max.bytes",
    "compression.codec.zstd.level",
    "compression.codec.zstd.workers",
    "page.row.count.limit",
    "page.size.row.check.max",
    "page.size.row.check.min",
    "page.write-checksum.enabled",
    "statistics.truncate.length",
    "validation",
    "writer.max-padding",
];

#[derive(Debug)]
pub(super) struct Parquet;

impl Format for Parquet {
    fn codec(&self, context: &FormatContext<'_>) -> Result<Arc<dyn Codec>> {
        let options = &context.options;
        options.ignore(&TUNING_OPTIONS);
        let units =
            [("millis", TimeUnit::Millisecond), ("micros", TimeUnit::Microsecond), ("nanos", TimeUnit::Nanosecond)];
        let unit = options.choice("timestamp.time.unit", &units)?.unwrap_or(TimeUnit::Microsecond);
        Ok(Arc::new(ParquetCodec {
            table: TypedTable::new(context, "Parquet")?,
            is_utc: options.flag("utc-timezone")?.unwrap_or(false),
            int64_unit: options.flag("write.int64.timestamp")?.unwrap_or(false).then_some(unit),
            properties: writer_properties(options)?,
        }))
    }
}

fn writer_properties(options: &Options) -> Result<WriterProperties> {
    let compressions = [
        ("SNAPPY", Compression::SNAPPY),
        ("UNCOMPRESSED", Compression::UNCOMPRESSED),
        ("GZIP", Compression::GZIP(Default::default())),
        ("ZSTD", Compression::ZSTD(Default::default())),
        ("BROTLI", Compression::BROTLI(Default::default())),
        ("LZ4", Compression::LZ4),
        ("LZ4_RAW", Compression::LZ4_RAW),
    ];
    let (first, second) = (WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0);
    let versions = [("v1", first), ("PARQUET_1_0", first), ("v2", second), ("PARQUET_2_0", second)];
    let size =
        |key: &str, default: u64| Ok::<_, Error>(options.size(key)?.unwrap_or(default).clamp(1, 1 << 30) as usize);
    Ok(WriterProperties::builder()
        .set_compression(options.choice("compression", &compressions)?.unwrap_or(Compression::SNAPPY))
        .set_writer_version(options.choice("writer.version", &versions)?.unwrap_or(first))
        .set_dictionary_enabled(options.flag("enable.dictionary")?.unwrap_or(true))
        // Flink cannot read the delta encodings, which the second version would choose.
        .set_encoding(Encoding::PLAIN)
        .set_max_row_group_bytes(Some(size("block.size", ROW_GROUP_BYTES)?))
        .set_data_page_size_limit(size("page.size", PAGE_BYTES)?)
        .set_dictionary_page_size_limit(size("dictionary.page.size", 256 << 10)?)
        .set_write_batch_size(512)
        .build())
}

#[derive(Debug)]
struct ParquetCodec {
    table: TypedTable,
    /// Whether timestamps are stored as they are, whatever the machine's time zone.
    is_utc: bool,
    /// The unit of timestamps, unless they are written as `INT96`.
    int64_unit: Option<TimeUnit>,
    properties: WriterProperties,
}

/// The library panics on some damaged pages, where the statement should only fail.
fn guarded<T>(file: &InputFile, call: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|_| Err(file.unreadable("it is damaged.")))
}

impl Codec for ParquetCodec {
    fn read(&self, file: &InputFile, request: &Arc<ReadRequest>) -> Result<Batches> {
        if file.size() == 0 {
            return Ok(Box::new(std::iter::empty()));
        }
        let (mut batches, file) = (Some(guarded(file, || read::batches(self, file, request))?), file.clone());
        Ok(Box::new(std::iter::from_fn(move || {
            let next = guarded(&file, || batches.as_mut().and_then(Iterator::next).transpose());
            next.inspect_err(|_| batches = None).transpose()
        })))
    }

    fn encoder(&self) -> Result<Box<dyn Encoder>> {
        Ok(Box::new(write::ParquetEncoder::new(self)?))
    }

    fn record_start(&self, file: &InputFile, offset: u64) -> Result<Option<u64>> {
        let metadata = read_metadata(file)?;
        Ok(metadata.row_groups().iter().skip(1).map(start_of).min_by_key(|start| start.abs_diff(offset)))
    }

    fn count_rows(&self, file: &InputFile) -> Option<u64> {
        read_metadata(file).ok()?.file_metadata().num_rows().try_into().ok()
    }

    fn applies_filters(&self) -> bool {
        true
    }
}
