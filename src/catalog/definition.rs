//! What a catalog knows of a table or view.

use std::fmt;

use indexmap::IndexMap;

use super::Schema;
use crate::sql::ast;

/// The full, case-sensitive name of a table, view or function.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct ObjectPath {
    /// The catalog's name.
    pub catalog: String,
    /// The database's name.
    pub database: String,
    /// The object's own name.
    pub name: String,
}

impl fmt::Display for ObjectPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.catalog, self.database, self.name)
    }
}

/// The catalog and database that complete a short name.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Namespace {
    pub catalog: String,
    pub database: String,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct TableDefinition {
    pub schema: Schema,
    pub comment: Option<String>,
    pub partition_keys: Vec<String>,
    pub options: IndexMap<String, String>,
    pub distribution: Option<ast::Distribution>,
    /// Those that `ALTER TABLE .. ADD PARTITION` listed. Connectors find their own.
    pub partitions: Vec<ast::PartitionSpec>,
}

/// A stored query. It is bound again at each use, and its columns are then renamed and cast to `schema`.
#[derive(Debug, Clone)]
pub(crate) struct ViewDefinition {
    pub schema: Schema,
    pub comment: Option<String>,
    pub query: ast::Query,
    /// Where the query's short names were written.
    pub namespace: Namespace,
}
