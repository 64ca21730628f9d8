//! Opens tables: through their connectors, or through what stands in for those in a test or a dry run.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use datafusion::arrow::csv;
use datafusion::catalog::TableProvider;
use datafusion::common::ScalarValue;
use datafusion::datasource::{ViewTable, provider_as_source};
use datafusion::logical_expr::{Expr, LogicalPlanBuilder, lit};
use parking_lot::Mutex;

use super::Layer;
use super::memory::MemoryTable;
use crate::catalog::{Column, ColumnKind, Object, ObjectPath, TableDefinition};
use crate::config::Settings;
use crate::connector::Sink;
use crate::error::{Error, ErrorKind, Result, failed, invalid};
use crate::sql::ast::{Name, Options};

/// The endings of file names, and their formats.
const FORMATS: [(&str, &str); 6] =
    [("csv", "csv"), ("tsv", "csv"), ("json", "json"), ("jsonl", "json"), ("ndjson", "json"), ("parquet", "parquet")];

pub(crate) struct Mock {
    pub name: Name,
    backing: Backing,
    was_used: AtomicBool,
}

enum Backing {
    File { path: String, ending: &'static str, format: &'static str },
    Memory(Mutex<HashMap<ObjectPath, MemoryTable>>),
}

impl Mock {
    pub(crate) fn of_file(name: Name, file: &Path) -> Result<Self> {
        // The ending of a compressed file comes before its last.
        let file_name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let mut endings = file_name.split('.').skip(1).collect::<Vec<_>>().into_iter().rev().take(2);
        let known = endings.find_map(|ending| FORMATS.into_iter().find(|(known, _)| *known == ending));
        let (ending, format) =
            known.ok_or_else(|| invalid!("The name of {} must end in .csv, .json or .parquet.", file.display()))?;
        let path = file.canonicalize().map_err(|error| failed!("Cannot read {}: {error}.", file.display()))?;
        let path = path
            .into_os_string()
            .into_string()
            .map_err(|_| invalid!("The path of {} is not UTF-8.", file.display()))?;
        Ok(Self { name, backing: Backing::File { path, ending, format }, was_used: AtomicBool::default() })
    }

    pub(crate) fn in_memory(name: Name) -> Self {
        Self { name, backing: Backing::Memory(Mutex::default()), was_used: AtomicBool::default() }
    }

    fn matches(&self, path: &ObjectPath) -> bool {
        let mut given = self.name.parts.iter().rev().map(|part| &part.name);
        [&path.name, &path.database, &path.catalog].into_iter().all(|own| given.next().is_none_or(|given| given == own))
            && given.next().is_none()
    }

    pub(crate) fn unmatched(&self, hint: &str) -> Error {
        invalid!("The mock '{}' matches no table.{hint}", self.name)
    }
}

/// The table on the `filesystem` connector. Its metadata columns become fields of the file.
fn on_file(table: &TableDefinition, path: &str, ending: &str, format: &str) -> TableDefinition {
    let mut schema = table.schema.clone();
    for column in schema.columns.iter_mut().filter(|column| matches!(column.kind, ColumnKind::Metadata { .. })) {
        column.kind = ColumnKind::Physical;
    }
    // A file of the table's own kind holds what the connector would carry, such as Debezium's messages.
    let declared = ["value.format", "format"].into_iter().find_map(|key| table.options.get(key));
    let format = declared.map(String::as_str).filter(|declared| declared.ends_with(format)).unwrap_or(format);
    let basics = [("connector", "filesystem"), ("path", path), ("format", format)];
    let delimiter = (ending == "tsv").then_some(("csv.field-delimiter", "\t"));
    let own = table.options.iter().map(|(key, value)| (key.strip_prefix("value.").unwrap_or(key), value.as_str()));
    let own = own.filter(|(key, _)| key.split_once('.').is_some_and(|(prefix, _)| prefix == format));
    let options: Options =
        own.chain(basics).chain(delimiter).map(|(key, value)| (key.to_owned(), value.to_owned())).collect();
    TableDefinition { schema, options, ..TableDefinition::default() }
}

/// The metadata columns for which a CSV file has no field. Where the first line does not tell, the reader's own error will.
fn absent_from_csv<'a>(table: &'a TableDefinition, file: &Options) -> Option<Vec<&'a Column>> {
    let columns = || table.schema.columns.iter();
    let metadata: Vec<_> = columns().filter(|column| matches!(column.kind, ColumnKind::Metadata { .. })).collect();
    if metadata.is_empty() || file.get("format")? != "csv" {
        return None;
    }
    let delimiter =
        file.get("csv.field-delimiter").map_or(Some(b','), |text| text.replace("\\t", "\t").bytes().next())?;
    let dialect = csv::reader::Format::default().with_header(true).with_delimiter(delimiter);
    let (first_line, _) = dialect.infer_schema(std::fs::File::open(file.get("path")?).ok()?, Some(0)).ok()?;
    let is_named = |column: &Column| {
        first_line.fields().iter().any(|field| field.name().trim().eq_ignore_ascii_case(&column.name))
    };
    let physical: Vec<_> = columns().filter(|column| matches!(column.kind, ColumnKind::Physical)).collect();
    let tells = physical.iter().all(|column| is_named(column)) || first_line.fields().len() == physical.len();
    tells.then(|| metadata.into_iter().filter(|column| !is_named(column)).collect())
}

fn with_nulls(provider: Arc<dyn TableProvider>, added: &[&Column]) -> Result<Arc<dyn TableProvider>> {
    if added.is_empty() {
        return Ok(provider);
    }
    let scan = LogicalPlanBuilder::scan("mock", provider_as_source(provider), None)?;
    let mut columns: Vec<_> = scan.schema().columns().into_iter().map(Expr::Column).collect();
    for column in added {
        columns.push(lit(ScalarValue::try_from(column.data_type.kind.storage())?).alias(&column.name));
    }
    Ok(Arc::new(ViewTable::new(scan.project(columns)?.build()?, None)))
}

/// The rows held for a table. One that was declared anew with other columns starts empty.
fn held(tables: &Mutex<HashMap<ObjectPath, MemoryTable>>, path: &ObjectPath, table: &TableDefinition) -> MemoryTable {
    let (mut tables, empty) = (tables.lock(), MemoryTable::new(&table.schema));
    let kept = tables.get(path).filter(|kept| kept.has_shape_of(&empty)).cloned().unwrap_or(empty);
    tables.insert(path.clone(), kept.clone());
    kept
}

impl Layer {
    /// The mock given last wins.
    fn mock_of(&self, path: &ObjectPath) -> Option<Arc<Mock>> {
        let mock = self.mocks.read().iter().rfind(|mock| mock.matches(path)).cloned()?;
        mock.was_used.store(true, Ordering::Relaxed);
        Some(mock)
    }

    fn advise(&self, error: Error, table: &TableDefinition) -> Error {
        if !self.registry.read().is_beyond(&table.options) {
            return error;
        }
        Error::new(ErrorKind::Unsupported, format!("{error} To run without it, mock the table (--mock TABLE[=FILE])."))
    }

    /// An empty table, if this is a dry run and the connector or format is one that we do not have.
    fn unchecked(&self, table: &TableDefinition) -> Option<MemoryTable> {
        (self.dry_run && self.registry.read().is_beyond(&table.options)).then(|| MemoryTable::new(&table.schema))
    }

    pub(super) fn source(
        &self,
        path: &ObjectPath,
        table: &TableDefinition,
        settings: &Settings,
    ) -> Result<Arc<dyn TableProvider>> {
        let open = |table: &TableDefinition| match self.unchecked(table) {
            Some(empty) => empty.provider(),
            None => self.registry.read().source(path, table, settings, &self.warnings),
        };
        match self.mock_of(path).as_ref().map(|mock| &mock.backing) {
            Some(Backing::File { path, ending, format }) => {
                let mut file = on_file(table, path, ending, format);
                let absent =
                    if self.dry_run { Vec::new() } else { absent_from_csv(table, &file.options).unwrap_or_default() };
                file.schema.columns.retain(|column| absent.iter().all(|absent| absent.name != column.name));
                with_nulls(open(&file)?, &absent)
            }
            Some(Backing::Memory(tables)) => held(tables, path, table).provider(),
            None => open(table).map_err(|error| self.advise(error, table)),
        }
    }

    pub(super) fn sink(
        &self,
        path: &ObjectPath,
        table: &TableDefinition,
        settings: &Settings,
    ) -> Result<Arc<dyn Sink>> {
        match (self.mock_of(path).as_ref().map(|mock| &mock.backing), self.unchecked(table)) {
            (Some(Backing::File { .. }), _) => {
                Err(invalid!("'{path}' is mocked by a file, which is never written. Mock it without a file."))
            }
            (Some(Backing::Memory(tables)), _) => Ok(Arc::new(held(tables, path, table))),
            (None, Some(empty)) => Ok(Arc::new(empty)),
            (None, None) => {
                let sink = self.registry.read().sink(path, table, settings, &self.warnings);
                sink.map_err(|error| self.advise(error, table))
            }
        }
    }

    pub(crate) fn verify_mocks(&self) -> Result<()> {
        let catalogs = self.catalogs.read();
        let is_declared = |mock: &Mock| {
            catalogs.objects().any(|(path, object)| matches!(object, Object::Table(_)) && mock.matches(&path))
        };
        let mocks = self.mocks.read();
        let unmatched = mocks.iter().find(|mock| !mock.was_used.load(Ordering::Relaxed) && !is_declared(mock));
        unmatched.map_or(Ok(()), |mock| Err(mock.unmatched("")))
    }
}
