//! Connectors: where the rows of a table come from and go to.

mod console;
mod datagen;
mod filesystem;
mod registry;
mod sink;
mod value_text;
mod write;

use std::fmt::Debug;
use std::sync::Arc;

use datafusion::arrow::datatypes::{DataType, Field, Schema as ArrowSchema, SchemaRef};
use datafusion::catalog::TableProvider;
use datafusion::common::tree_node::TreeNode;
use datafusion::logical_expr::Expr;
pub(crate) use datagen::is_endless;
#[cfg(feature = "ballista")]
pub(crate) use filesystem::shipping::{ShippedScan, ShippedWrite, Staging, delegate_write};
pub(crate) use filesystem::{open_local, preview};
pub(crate) use registry::Registry;
pub use sink::{Sink, SinkWriter, Transaction, WriteRequest};
pub(crate) use write::{Constraints, Write, WriteExec, plan_on_one_version, plan_write, write_plan};

use crate::catalog::{Column, ColumnKind, ObjectPath, Schema};
use crate::config::Settings;
use crate::error::{Error, Result, invalid};
pub use crate::format::Warnings;
use crate::format::{Codec, FormatContext, Options};
use crate::types::RowField;

/// A hidden `Int64` field that rises in the order in which rows arrive, on any number of cores.
pub(crate) const ARRIVAL: &str = "$arrival";
/// A hidden `Int8` field of change logs, which holds a `format::Change`.
pub(crate) const CHANGE: &str = "$change";

/// The metrics in which a scan counts the stored bytes that it is done with, and all that it has to read.
pub(crate) const BYTES_READ: &str = "bytes_read";
pub(crate) const BYTES_TO_READ: &str = "bytes_to_read";

/// The share of rows that pass a filter of which nothing is known. It is DataFusion's own guess.
pub(crate) const FILTER_SELECTIVITY: f64 = 0.2;

/// The memory that a row is likely to take.
pub(crate) fn likely_row_bytes(schema: &ArrowSchema) -> usize {
    /// A string's view and its likely text.
    const VARIABLE_WIDTH: usize = 40;
    schema.fields().iter().map(|field| field.data_type().primitive_width().unwrap_or(VARIABLE_WIDTH)).sum()
}

/// A value of the option `connector`. Its methods check the table's options, and do no I/O.
pub trait Connector: Debug + Send + Sync {
    /// Opens a table for reading. The provider's schema must start with [`TableContext::source_schema`].
    fn source(&self, table: &TableContext<'_>) -> Result<Arc<dyn TableProvider>> {
        Err(table.cannot_be("read"))
    }

    /// Opens a table for writing.
    fn sink(&self, table: &TableContext<'_>) -> Result<Arc<dyn Sink>> {
        Err(table.cannot_be("written"))
    }

    /// The keys that `METADATA` columns can name.
    fn metadata_keys(&self) -> Vec<&str> {
        Vec::new()
    }
}

/// The table that a [`Connector`] is asked to open.
#[derive(Debug)]
#[non_exhaustive]
pub struct TableContext<'a> {
    /// The table's name.
    pub path: &'a ObjectPath,
    /// Its declared columns, key and watermark.
    pub schema: &'a Schema,
    /// The columns after `PARTITIONED BY`.
    pub partition_keys: &'a [String],
    /// Its options. One that the connector never asks for is an error.
    pub options: Options,
    /// Where to report what the user should know.
    pub warnings: &'a Warnings,
    settings: &'a Settings,
    registry: &'a Registry,
}

impl TableContext<'_> {
    /// A field for each physical and metadata column.
    ///
    /// The types are those of [`TypeKind::to_arrow`](crate::TypeKind::to_arrow), but a timestamp with more than six
    /// digits is a `Decimal128(29, 9)` of seconds. A [`Sink`] gets the same types.
    pub fn source_schema(&self) -> SchemaRef {
        let fields: Vec<_> = self.read_columns().map(|column| column.data_type.storage_field(&column.name)).collect();
        Arc::new(ArrowSchema::new(fields))
    }

    /// The format that the option `format` names, set up for these columns.
    pub fn codec(&self, columns: &[RowField]) -> Result<Arc<dyn Codec>> {
        let name = self.options.required("format")?;
        let (options, zone) = (self.options.under(name), self.settings.zone());
        self.registry.format(name)?.codec(&FormatContext { columns, options, warnings: self.warnings, zone })
    }

    fn read_columns(&self) -> impl Iterator<Item = &Column> {
        self.schema.columns.iter().filter(|column| !matches!(column.kind, ColumnKind::Computed(_)))
    }

    fn cannot_be(&self, done: &str) -> Error {
        invalid!("A table of the connector '{}' cannot be {done}.", self.options.get("connector").unwrap_or_default())
    }
}

/// The columns that `INSERT` gives values.
pub(crate) fn written_columns(schema: &Schema) -> Vec<RowField> {
    let is_written =
        |column: &&Column| matches!(column.kind, ColumnKind::Physical | ColumnKind::Metadata { is_virtual: false, .. });
    schema.columns.iter().filter(is_written).map(|c| RowField::new(&c.name, c.data_type.clone())).collect()
}

/// The key of a metadata column.
pub(crate) fn metadata_key(column: &Column) -> Option<&str> {
    match &column.kind {
        ColumnKind::Metadata { key, .. } => Some(key.as_deref().unwrap_or(&column.name)),
        _ => None,
    }
}

fn arrival_field() -> Field {
    Field::new(ARRIVAL, DataType::Int64, false)
}

/// Whether a scan can evaluate a filter by itself.
fn is_plain_filter(filter: &Expr) -> bool {
    let is_subquery = |expr: &Expr| Ok(matches!(expr, Expr::ScalarSubquery(_) | Expr::Exists(_) | Expr::InSubquery(_)));
    !filter.is_volatile() && !filter.exists(is_subquery).unwrap_or(true)
}

/// A column under the name of a hidden one would be taken for it.
pub(crate) fn refuse_reserved_names<'a>(columns: impl IntoIterator<Item = &'a Column>) -> Result<()> {
    match columns.into_iter().find(|column| [ARRIVAL, CHANGE].contains(&column.name.as_str())) {
        Some(column) => Err(invalid!("The column name '{}' is reserved.", column.name)),
        None => Ok(()),
    }
}
