//! Definitions of tables, views and functions, and the catalogs that hold them.

mod definition;
mod schema;

pub use definition::ObjectPath;
pub(crate) use definition::{Namespace, TableDefinition, ViewDefinition};
pub use schema::{Column, ColumnKind, PrimaryKey, Schema, SqlExpression, Watermark};
