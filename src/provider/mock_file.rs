//! A mocked table that is read from a file.

use std::path::Path;
use std::sync::Arc;

use datafusion::arrow::csv;
use datafusion::catalog::TableProvider;
use datafusion::common::ScalarValue;
use datafusion::datasource::{ViewTable, provider_as_source};
use datafusion::logical_expr::{Expr, LogicalPlanBuilder, lit};

use crate::catalog::{Column, ColumnKind, TableDefinition};
use crate::connector::{CHANGE, metadata_key, open_local};
use crate::error::{Result, failed, invalid};
use crate::format::Change;
use crate::sql::ast::Options;

/// The endings of file names, and their formats.
const FORMATS: [(&str, &str); 9] = [
    ("csv", "csv"),
    ("tsv", "csv"),
    ("json", "json"),
    ("jsonl", "json"),
    ("ndjson", "json"),
    ("parquet", "parquet"),
    ("avro", "avro"),
    ("txt", "raw"),
    ("log", "raw"),
];

pub(super) struct MockFile {
    path: String,
    ending: &'static str,
    format: &'static str,
}

impl MockFile {
    pub(super) fn new(file: &Path) -> Result<Self> {
        // The ending of a compressed file comes before its last.
        let file_name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let mut endings = file_name.split('.').skip(1).collect::<Vec<_>>().into_iter().rev().take(2);
        let known = endings.find_map(|ending| FORMATS.into_iter().find(|(known, _)| *known == ending));
        let (ending, format) = known.ok_or_else(|| {
            let endings = FORMATS.map(|(ending, _)| ending).join(", .");
            invalid!("The name of {} must end in one of .{endings}.", file.display())
        })?;
        let path = file.canonicalize().map_err(|error| failed!("Cannot read {}: {error}.", file.display()))?;
        let path = path
            .into_os_string()
            .into_string()
            .map_err(|_| invalid!("The path of {} is not UTF-8.", file.display()))?;
        Ok(Self { path, ending, format })
    }

    /// The file as the rows of `table`. `open` opens a table through its connector.
    pub(super) fn source(
        &self,
        table: &TableDefinition,
        dry_run: bool,
        open: impl FnOnce(&TableDefinition) -> Result<Arc<dyn TableProvider>>,
    ) -> Result<Arc<dyn TableProvider>> {
        let mut file = self.on_filesystem(table);
        let metadata = table.schema.columns.iter().filter(|column| metadata_key(column).is_some()).collect();
        let absent: Vec<_> = match self.format {
            "raw" => metadata,
            "csv" if dry_run => metadata,
            "csv" => absent_from_csv(table, metadata, &file.options).unwrap_or_default(),
            _ => Vec::new(),
        };
        file.schema.columns.retain(|column| absent.iter().all(|absent| absent.name != column.name));
        let provider = open(&file)?;

        let null =
            |column: &&Column| Ok(lit(ScalarValue::try_from(column.data_type.kind.storage())?).alias(&column.name));
        let mut added = absent.iter().map(null).collect::<Result<Vec<_>>>()?;
        if holds_upserts(table) && provider.schema().column_with_name(CHANGE).is_none() {
            added.push(lit(Change::Insertion as i8).alias(CHANGE));
        }
        if added.is_empty() {
            return Ok(provider);
        }
        let scan = LogicalPlanBuilder::scan("mock", provider_as_source(provider), None)?;
        let columns: Vec<_> = scan.schema().columns().into_iter().map(Expr::Column).chain(added).collect();
        Ok(Arc::new(ViewTable::new(scan.project(columns)?.build()?, None)))
    }

    /// The table on the `filesystem` connector. Its metadata columns become fields of the file.
    fn on_filesystem(&self, table: &TableDefinition) -> TableDefinition {
        let (path, ending, format) = (self.path.as_str(), self.ending, self.format);
        let mut schema = table.schema.clone();
        for column in schema.columns.iter_mut().filter(|column| matches!(column.kind, ColumnKind::Metadata { .. })) {
            column.kind = ColumnKind::Physical;
        }
        // A file of the table's own kind holds what the connector would carry, such as Debezium's messages.
        let declared = ["value.format", "format"].into_iter().find_map(|key| table.options.get(key));
        let format = declared.map(String::as_str).filter(|declared| declared.ends_with(format)).unwrap_or(format);
        let basics = [("connector", "filesystem"), ("path", path), ("format", format)];
        let delimiter = (ending == "tsv").then_some(("csv.field-delimiter", "\t"));
        let own = table.options.iter().map(|(key, value)| (key.trim_prefix("value."), value.as_str()));
        let own = own.filter(|(key, _)| key.split_once('.').is_some_and(|(prefix, _)| prefix == format));
        let mut options: Options =
            own.chain(basics).chain(delimiter).map(|(key, value)| (key.to_owned(), value.to_owned())).collect();
        if format.ends_with("json") {
            options.extend(table.schema.columns.iter().filter_map(|column| {
                let key = metadata_key(column)?;
                let key = if format == "json" { key } else { key.strip_prefix("value.")? };
                Some((format!("{format}.metadata.{}", column.name), key.to_owned()))
            }));
        }
        TableDefinition { schema, options, ..TableDefinition::default() }
    }
}

/// Whether a row of the table's connector replaces the earlier one of its key.
fn holds_upserts(table: &TableDefinition) -> bool {
    let connector = table.options.get("connector").map_or("", String::as_str);
    table.schema.primary_key.is_some() && (connector == "upsert-kafka" || connector.ends_with("-cdc"))
}

/// The metadata columns for which a CSV file has no field. Where the first line does not tell, the reader's own error will.
fn absent_from_csv<'a>(table: &TableDefinition, metadata: Vec<&'a Column>, file: &Options) -> Option<Vec<&'a Column>> {
    if metadata.is_empty() {
        return None;
    }
    let delimiter =
        file.get("csv.field-delimiter").map_or(Some(b','), |text| text.replace("\\t", "\t").bytes().next())?;
    let dialect = csv::reader::Format::default().with_header(true).with_delimiter(delimiter);
    let (first_line, _) = dialect.infer_schema(open_local(file.get("path")?).ok()?, Some(0)).ok()?;
    let is_named = |column: &Column| {
        first_line.fields().iter().any(|field| field.name().trim().eq_ignore_ascii_case(&column.name))
    };
    let physical: Vec<_> =
        table.schema.columns.iter().filter(|column| matches!(column.kind, ColumnKind::Physical)).collect();
    let tells = physical.iter().all(|column| is_named(column)) || first_line.fields().len() == physical.len();
    tells.then(|| metadata.into_iter().filter(|column| !is_named(column)).collect())
}
