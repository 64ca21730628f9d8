//! The `filesystem` connector.

mod journal;
mod listing;
mod partition;
mod runtime_filters;
mod scan;
#[cfg(feature = "ballista")]
pub(super) mod shipping;
mod sink;
mod source;
mod splits;
mod storage;
mod transaction;
mod versions;

use std::sync::Arc;

use datafusion::catalog::TableProvider;

pub(super) use journal::{JointCommit, Snapshot};
use partition::Partitioning;
pub(crate) use runtime_filters::preview;
pub(crate) use storage::open_local;
use storage::{Entry, Location, Storage};
pub(super) use versions::{on_one_version, snapshots_of};

use super::{Connector, Sink, TableContext, Warnings};
use crate::catalog::ColumnKind;
use crate::error::{Result, failed, invalid, unsupported};
use crate::format::{Codec, InputFile, Options, Pattern};
use crate::java::Zone;
use crate::types::RowField;

/// Options that say when a running Flink job rolls, merges and commits its files. We commit once, at the end.
const STREAMING_OPTIONS: [&str; 14] = [
    "auto-compaction",
    "compaction.file-size",
    "compaction.parallelism",
    "partition.time-extractor.class",
    "partition.time-extractor.kind",
    "partition.time-extractor.timestamp-formatter",
    "partition.time-extractor.timestamp-pattern",
    "sink.partition-commit.delay",
    "sink.partition-commit.trigger",
    "sink.partition-commit.watermark-time-zone",
    "sink.rolling-policy.check-interval",
    "sink.rolling-policy.inactivity-interval",
    "sink.rolling-policy.rollover-interval",
    "sink.shuffle-by-partition.enable",
];

const SUCCESS_FILE: &str = "success-file";
/// Flink's other commit policies. A table that names one can still be read.
const FOREIGN_POLICIES: [&str; 2] = ["metastore", "custom"];

#[derive(Debug)]
pub(super) struct Filesystem;

impl Connector for Filesystem {
    fn source(&self, table: &TableContext<'_>) -> Result<Arc<dyn TableProvider>> {
        if table.options.get("source.monitor-interval").is_some() {
            return Err(unsupported!("Watching a folder for new files with 'source.monitor-interval'"));
        }
        Ok(Arc::new(source::FileSource::new(Arc::new(FileTable::new(table)?), table)))
    }

    fn sink(&self, table: &TableContext<'_>) -> Result<Arc<dyn Sink>> {
        let is_written = |kind: &ColumnKind| matches!(kind, ColumnKind::Metadata { is_virtual: false, .. });
        if let Some(column) = table.schema.columns.iter().find(|column| is_written(&column.kind)) {
            return Err(invalid!("The metadata column '{}' cannot be written. Declare it VIRTUAL.", column.name));
        }
        let kinds = table.options.get("sink.partition-commit.policy.kind").unwrap_or_default();
        if let Some(policy) = policies(kinds).find(|policy| FOREIGN_POLICIES.contains(policy)) {
            return Err(unsupported!("The commit policy '{policy}'"));
        }
        let files = FileTable::new(table)?;
        files.codec.encoder()?;
        Ok(Arc::new(sink::FileSink::new(Arc::new(files), table)))
    }

    fn metadata_keys(&self) -> Vec<&str> {
        source::METADATA_KEYS.to_vec()
    }
}

/// A table's checked options. It is made from the table's definition alone.
#[derive(Debug)]
struct FileTable {
    location: Location,
    /// The columns that the files hold: the physical ones that are not partition keys.
    stored: Vec<RowField>,
    partitioning: Partitioning,
    codec: Arc<dyn Codec>,
    pattern: Option<Pattern>,
    /// The size at which a writer starts another file.
    file_size: u64,
    /// The name of the empty file that marks a written folder.
    success_file: Option<String>,
    zone: Zone,
    warnings: Warnings,
    #[cfg(feature = "ballista")]
    definition: shipping::Definition,
}

impl FileTable {
    fn new(table: &TableContext<'_>) -> Result<Self> {
        let options = &table.options;
        options.ignore(&STREAMING_OPTIONS);
        options.ignore(&["source.monitor-interval", "source.report-statistics"]);
        let physical = table.schema.columns.iter().filter(|column| matches!(column.kind, ColumnKind::Physical));
        let (keys, stored): (Vec<_>, Vec<_>) = physical
            .map(|column| RowField::new(&column.name, column.data_type.clone()))
            .partition(|column| table.partition_keys.contains(&column.name));
        Ok(Self {
            location: Location::new(options, table.settings)?,
            partitioning: Partitioning::new(keys, table)?,
            codec: table.codec(&stored)?,
            stored,
            pattern: options.pattern("source.path.regex-pattern")?,
            file_size: options.size("sink.rolling-policy.file-size")?.unwrap_or(128 << 20),
            success_file: success_file(options)?,
            zone: table.settings.zone().clone(),
            warnings: table.warnings.clone(),
            #[cfg(feature = "ballista")]
            definition: shipping::Definition::new(table),
        })
    }

    fn input(&self, storage: &dyn Storage, entry: &Entry) -> InputFile {
        InputFile::new(
            &self.location.display(&entry.relative),
            entry.size,
            storage.source(entry.size, journal::places(entry)),
        )
    }

    fn writing<T>(&self, outcome: std::io::Result<T>) -> Result<T> {
        outcome.map_err(|error| failed!("Cannot write to {}: {error}.", self.location.display("")))
    }
}

fn policies(kinds: &str) -> impl Iterator<Item = &str> {
    kinds.split(',').map(str::trim)
}

fn success_file(options: &Options) -> Result<Option<String>> {
    let options = options.under("sink.partition-commit");
    options.ignore(&["policy.class", "policy.class.parameters"]);
    let is_hidden_file =
        |name: &str| journal::is_hidden(name) && !name.contains(['/', '\\']) && !name.trim_matches('.').is_empty();
    let expected = "a file name that starts with _ or a dot, so that it is not read as data";
    let name = options.parse("success-file.name", expected, |name| is_hidden_file(name).then(|| name.to_owned()))?;
    let is_known = |policy: &str| policy.eq_ignore_ascii_case(SUCCESS_FILE) || FOREIGN_POLICIES.contains(&policy);
    let is_marked = options.parse("policy.kind", "'success-file'", |kinds| {
        policies(kinds).all(is_known).then(|| policies(kinds).any(|policy| policy.eq_ignore_ascii_case(SUCCESS_FILE)))
    })?;
    Ok(is_marked.unwrap_or(false).then(|| name.unwrap_or_else(|| "_SUCCESS".to_owned())))
}
