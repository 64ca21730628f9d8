//! Statements.

use indexmap::IndexMap;

use super::{Expr, Ident, Insert, Name, Query};
use crate::error::Span;
use crate::types::FlinkType;

/// `('key' = 'value', ..)`. Of two options with one key, the last wins.
pub(crate) type Options = IndexMap<String, String>;

#[derive(Debug, Clone)]
pub(crate) enum Statement {
    Query(Box<Query>),
    /// One `INSERT`, or those of a statement set.
    Insert(Vec<Insert>),
    Explain {
        statement: Box<Statement>,
        analyze: bool,
    },
    /// `CREATE TABLE .. AS` and `REPLACE TABLE .. AS`.
    CreateTableAs(Box<CreateTableAs>),
    Define(Box<Definition>),
    Describe(Name),
    Show(Show),
    Set(String, String),
    /// Every option, if no key is given.
    Reset(Option<String>),
    /// `ANALYZE TABLE`, with the columns and partition keys that it names.
    Analyze {
        table: Name,
        columns: Vec<Ident>,
    },
    /// `ADD JAR` or `REMOVE JAR`.
    Jar,
}

/// A statement that changes the catalogs and touches no data.
#[derive(Debug, Clone)]
pub(crate) enum Definition {
    CreateCatalog { name: Ident, if_not_exists: bool, comment: Option<String>, options: Options },
    AlterCatalog { name: Ident, change: CatalogChange },
    DropCatalog { name: Ident, if_exists: bool },
    UseCatalog(Ident),
    CreateDatabase { name: Name, if_not_exists: bool, comment: Option<String>, options: Options },
    AlterDatabase { name: Name, options: Options },
    DropDatabase { name: Name, if_exists: bool, cascade: bool },
    UseDatabase(Name),
    CreateTable { table: Box<CreateTable>, like: Option<Like> },
    AlterTable { name: Name, if_exists: bool, change: TableChange },
    CreateView(CreateView),
    RenameView { name: Name, to: Name },
    AlterViewAs { name: Name, query: Query },
    DropRelation { name: Name, view: bool, temporary: bool, if_exists: bool },
    CreateFunction { function: FunctionName, if_not_exists: bool, class: FunctionClass },
    AlterFunction { function: FunctionName, if_exists: bool, class: FunctionClass },
    DropFunction { function: FunctionName, if_exists: bool },
}

#[derive(Debug, Clone)]
pub(crate) enum CatalogChange {
    Set(Options),
    Reset(Vec<String>),
    Comment(String),
}

#[derive(Debug, Clone)]
pub(crate) struct CreateTable {
    pub name: Name,
    pub temporary: bool,
    pub if_not_exists: bool,
    pub elements: Elements,
    pub comment: Option<String>,
    pub distribution: Option<Distribution>,
    pub partition_keys: Vec<Ident>,
    pub options: Options,
}

#[derive(Debug, Clone)]
pub(crate) struct CreateTableAs {
    pub table: CreateTable,
    /// A list of bare names, which reorders the query's columns.
    pub order: Vec<Ident>,
    pub may_create: bool,
    pub may_replace: bool,
    pub query: Query,
}

/// What stands in the parentheses of `CREATE TABLE`, `ALTER TABLE .. ADD` and `ALTER TABLE .. MODIFY`.
#[derive(Debug, Clone, Default)]
pub(crate) struct Elements {
    pub columns: Vec<ColumnDefinition>,
    pub primary_key: Option<KeyDefinition>,
    pub watermark: Option<(Ident, Expr)>,
}

#[derive(Debug, Clone)]
pub(crate) struct ColumnDefinition {
    pub name: Ident,
    pub source: ColumnSource,
    pub comment: Option<String>,
    pub position: Option<ColumnPosition>,
}

#[derive(Debug, Clone)]
pub(crate) enum ColumnSource {
    Physical(FlinkType),
    Computed(Expr),
    Metadata { data_type: FlinkType, key: Option<String>, is_virtual: bool },
}

#[derive(Debug, Clone)]
pub(crate) enum ColumnPosition {
    First,
    After(Ident),
}

#[derive(Debug, Clone)]
pub(crate) struct KeyDefinition {
    pub name: Option<String>,
    pub columns: Vec<Ident>,
    pub span: Span,
}

/// `[BY [HASH | RANGE] (columns)] [INTO n BUCKETS]`
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Distribution {
    pub algorithm: Option<&'static str>,
    pub columns: Vec<String>,
    pub buckets: Option<u32>,
}

/// `LIKE source (merge feature ..)`. A feature of `None` is `ALL`.
#[derive(Debug, Clone)]
pub(crate) struct Like {
    pub source: Name,
    pub merges: Vec<(Merge, Option<Feature>)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Merge {
    Including,
    Excluding,
    Overwriting,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Feature {
    Constraints,
    Distribution,
    Generated,
    Metadata,
    Options,
    Partitions,
    Watermarks,
}

/// `PARTITION (key = literal, ..)`, with each value as text.
pub(crate) type PartitionSpec = Vec<(String, String)>;

#[derive(Debug, Clone)]
pub(crate) enum TableChange {
    Add(Elements),
    Modify(Elements),
    AddDistribution(Distribution),
    ModifyDistribution(Distribution),
    AddPartitions {
        partitions: Vec<PartitionSpec>,
        if_not_exists: bool,
    },
    DropPartitions {
        partitions: Vec<PartitionSpec>,
        if_exists: bool,
    },
    DropColumns(Vec<Ident>),
    /// `DROP PRIMARY KEY`, or `DROP CONSTRAINT name`.
    DropKey(Option<Ident>),
    DropWatermark,
    DropDistribution,
    RenameColumn(Ident, Ident),
    Rename(Name),
    Set(Options),
    Reset(Vec<String>),
}

#[derive(Debug, Clone)]
pub(crate) struct CreateView {
    pub name: Name,
    pub temporary: bool,
    pub if_not_exists: bool,
    pub columns: Vec<Ident>,
    pub comment: Option<String>,
    pub query: Query,
}

/// `[TEMPORARY [SYSTEM]] FUNCTION name`
#[derive(Debug, Clone)]
pub(crate) struct FunctionName {
    pub name: Name,
    pub temporary: bool,
    pub system: bool,
}

/// `AS 'class' [LANGUAGE language] [USING JAR 'uri', ..] [WITH (..)]`
#[derive(Debug, Clone)]
pub(crate) struct FunctionClass {
    pub name: String,
    pub language: &'static str,
    pub resources: Vec<(&'static str, String)>,
}

/// A statement that reports on the catalogs or the session.
#[derive(Debug, Clone)]
pub(crate) enum Show {
    Catalogs(Option<NameFilter>),
    CurrentCatalog,
    CurrentDatabase,
    Databases {
        catalog: Option<Ident>,
        filter: Option<NameFilter>,
    },
    Listing {
        of: Listed,
        database: Option<Name>,
        filter: Option<NameFilter>,
    },
    Columns {
        table: Name,
        filter: Option<NameFilter>,
    },
    Partitions {
        table: Name,
        within: PartitionSpec,
    },
    CreateCatalog(Ident),
    CreateRelation {
        name: Name,
        view: bool,
    },
    /// `DESCRIBE DATABASE`
    Database {
        name: Name,
        extended: bool,
    },
    /// `DESCRIBE CATALOG`
    Catalog {
        name: Ident,
        extended: bool,
    },
    /// `DESCRIBE FUNCTION`
    Function {
        name: Name,
        extended: bool,
    },
    Modules {
        full: bool,
    },
    Jars,
    /// A bare `SET`.
    Settings,
}

/// The objects of a database that `SHOW` lists.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Listed {
    Tables,
    Views,
    Functions,
    UserFunctions,
}

/// `[NOT] LIKE | ILIKE 'pattern'`
#[derive(Debug, Clone)]
pub(crate) struct NameFilter {
    pub pattern: String,
    pub negated: bool,
    pub ignore_case: bool,
}
