//! `CREATE TABLE`, with `LIKE` and with `AS`.

use std::sync::Arc;

use super::Ddl;
use super::schema::{
    Origin, declared_column, declared_key, declared_watermark, position, require_distinct, require_distinct_elements,
};
use crate::bind::{self, Relation};
use crate::cast;
use crate::catalog::{Column, ColumnKind, Object, ObjectPath, Schema, TableDefinition};
use crate::connector::Write;
use crate::error::{Error, Result, invalid, not_found};
use crate::provider::Layer;
use crate::sql::ast::{CreateTable, CreateTableAs, Feature, Ident, Insert, Like, Merge};

/// How a new table takes each feature of the table that it is `LIKE`.
#[derive(Clone, Copy, Default)]
struct Merges<'a>(&'a [(Merge, Option<Feature>)]);

impl Merges<'_> {
    fn of(self, feature: Feature) -> Merge {
        let given = |wanted| self.0.iter().find(|(_, feature)| *feature == wanted).map(|(merge, _)| *merge);
        let default = if feature == Feature::Options { Merge::Overwriting } else { Merge::Including };
        given(Some(feature)).or(given(None)).unwrap_or(default)
    }
}

fn column_feature(column: &Column) -> Option<Feature> {
    match column.kind {
        ColumnKind::Physical => None,
        ColumnKind::Computed(_) => Some(Feature::Generated),
        ColumnKind::Metadata { .. } => Some(Feature::Metadata),
    }
}

fn inherited(what: &str, remedy: &str) -> Error {
    invalid!("The table after LIKE already has {what}. To replace it, add ({remedy}).")
}

/// The declared parts on top of those of `base`.
fn merge(mut table: TableDefinition, create: &CreateTable, merges: Merges) -> Result<TableDefinition> {
    let excluded = |feature| merges.of(feature) == Merge::Excluding;
    let overwritten = |feature| merges.of(feature) == Merge::Overwriting;
    let schema = &mut table.schema;
    schema.columns.retain(|column| !column_feature(column).is_some_and(excluded));
    let inherited_columns = schema.columns.len();
    for definition in &create.elements.columns {
        let column = declared_column(definition);
        match schema.columns[..inherited_columns].iter_mut().find(|base| base.name == column.name) {
            None => schema.columns.push(column),
            Some(base)
                if column_feature(base).is_some_and(|of| overwritten(of) && column_feature(&column) == Some(of)) =>
            {
                *base = column;
            }
            Some(_) => {
                return Err(
                    invalid!("The table after LIKE already has a column '{}'.", column.name).at(definition.name.span)
                );
            }
        }
    }
    schema.primary_key.take_if(|_| excluded(Feature::Constraints));
    if let Some(key) = &create.elements.primary_key
        && schema.primary_key.replace(declared_key(key, schema)?).is_some()
    {
        return Err(inherited("a primary key", "EXCLUDING CONSTRAINTS").at(key.span));
    }
    schema.watermark.take_if(|_| excluded(Feature::Watermarks));
    if let Some(watermark) = &create.elements.watermark
        && let Some(base) = schema.watermark.replace(declared_watermark(watermark, schema)?)
        && (!overwritten(Feature::Watermarks) || base.column != watermark.0.name)
    {
        return Err(inherited("a watermark", "EXCLUDING WATERMARKS").at(watermark.0.span));
    }
    // As in Flink, partitions and buckets are excluded only in favour of new ones.
    if !create.partition_keys.is_empty() {
        if !table.partition_keys.is_empty() && !excluded(Feature::Partitions) {
            return Err(inherited("partition keys", "EXCLUDING PARTITIONS"));
        }
        let names = create.partition_keys.iter().map(|key| position(schema, key).map(|_| key.name.clone()));
        table.partition_keys = names.collect::<Result<_>>()?;
    }
    if let Some(distribution) = &create.distribution
        && table.distribution.replace(distribution.clone()).is_some()
        && !excluded(Feature::Distribution)
    {
        return Err(inherited("a distribution", "EXCLUDING DISTRIBUTION"));
    }
    table.options.retain(|_, _| !excluded(Feature::Options));
    for (key, value) in &create.options {
        if table.options.insert(key.clone(), value.clone()).is_some() && !overwritten(Feature::Options) {
            return Err(inherited(&format!("the option '{key}'"), "OVERWRITING OPTIONS"));
        }
    }
    Ok(TableDefinition { comment: create.comment.clone(), partitions: Vec::new(), ..table })
}

/// A checked `CREATE TABLE .. AS`. The table is added once its rows are written.
pub(crate) struct TableAs {
    path: ObjectPath,
    table: TableDefinition,
    may_replace: bool,
}

impl TableAs {
    pub(crate) fn register(self, layer: &Layer) -> Result<()> {
        let mut catalogs = layer.catalogs.write();
        catalogs.is_vacant(&self.path, false, self.may_replace)?;
        catalogs.put(&self.path, Object::Table(Arc::new(self.table)), false)
    }
}

impl Ddl<'_> {
    pub(super) fn create_table(&self, create: &CreateTable, like: Option<&Like>) -> Result<bool> {
        let path = self.new_path(&create.name, create.temporary)?;
        let table = Object::Table(Arc::new(self.declare(create, like)?));
        self.catalogs().create(&path, table, create.temporary, create.if_not_exists)
    }

    pub(crate) fn declare(&self, create: &CreateTable, like: Option<&Like>) -> Result<TableDefinition> {
        require_distinct_elements(&create.elements)?;
        let Some(like) = like else {
            return self.resolve(merge(TableDefinition::default(), create, Merges::default())?, Origin::Create);
        };
        let base = match self.context.resolver.relation(&like.source, self.context.namespace)? {
            Relation::Table(_, table) => Arc::unwrap_or_clone(table),
            Relation::View(path, _) => {
                return Err(invalid!("LIKE takes a table, and '{path}' is a view.").at(like.source.span));
            }
            foreign @ Relation::Foreign(..) => TableDefinition {
                schema: Schema::of(crate::provider::relation_columns(&foreign)?),
                ..Default::default()
            },
        };
        self.resolve(merge(base, create, Merges(&like.merges))?, Origin::Create)
    }

    /// The table and the writing of its rows, or nothing if `IF NOT EXISTS` finds the name taken.
    pub(crate) fn table_as(&self, statement: &CreateTableAs) -> Result<Option<(TableAs, Write)>> {
        let CreateTableAs { table: create, may_replace, .. } = statement;
        let Some(path) = self.target_of(statement).map_err(|error| error.at(create.name.span))? else {
            return Ok(None);
        };
        require_distinct_elements(&create.elements)?;
        let query = bind::query(&statement.query, self.context)?;
        let written = query.columns.iter().map(|column| Ident::unplaced(&column.name)).collect();
        let base =
            TableDefinition { schema: schema_over_query(statement, &query.columns)?, ..TableDefinition::default() };
        let mut rest = create.clone();
        rest.elements.columns.clear();
        let table = self
            .resolve(merge(base, &rest, Merges::default())?, Origin::Create)
            .map_err(|error| error.at(create.name.span))?;
        let insert = Insert { columns: written, ..Insert::new(create.name.clone(), statement.query.clone()) };
        let write = self.layer.write(query, &insert, &path, &table, self.context)?;
        Ok(Some((TableAs { path, table, may_replace: *may_replace }, write)))
    }

    fn target_of(&self, statement: &CreateTableAs) -> Result<Option<ObjectPath>> {
        let create = &statement.table;
        if create.temporary {
            return Err(invalid!("CREATE TABLE AS cannot make a temporary table."));
        }
        let path = self.new_path(&create.name, false)?;
        let catalogs = self.catalogs();
        let vacant = catalogs.is_vacant(&path, false, create.if_not_exists || statement.may_replace)?;
        if vacant && !statement.may_create {
            return Err(not_found!("The table '{path}' does not exist. CREATE OR REPLACE TABLE would create it."));
        }
        if statement.may_replace
            && catalogs.home(&path, false).and_then(|home| home.objects.get(&path.name)).is_some_and(Object::is_view)
        {
            return Err(invalid!("'{path}' is a view, not a table."));
        }
        Ok((vacant || statement.may_replace).then_some(path))
    }
}

/// New columns come first. One that the query also has keeps its place and takes the declared type.
fn schema_over_query(statement: &CreateTableAs, queried: &[Column]) -> Result<Schema> {
    let mut schema =
        Schema::of(queried.iter().map(|column| Column::new(&column.name, column.data_type.clone())).collect());
    if let Some(first) = statement.order.first() {
        require_distinct(&statement.order)?;
        let ordered = statement.order.iter().map(|name| Ok(schema.columns[position(&schema, name)?].clone()));
        schema.columns = ordered.collect::<Result<_>>()?;
        if schema.columns.len() != queried.len() {
            return Err(invalid!("The list must name all {} columns of the query.", queried.len()).at(first.span));
        }
    }
    let mut added = Vec::new();
    for definition in &statement.table.elements.columns {
        let (column, name) = (declared_column(definition), &definition.name);
        let Some(queried) = schema.columns.iter_mut().find(|queried| queried.name == column.name) else {
            added.push(column);
            continue;
        };
        if let ColumnKind::Computed(_) | ColumnKind::Metadata { is_virtual: true, .. } = column.kind {
            return Err(invalid!("The query gives '{}', so it cannot be computed or virtual.", name.name).at(name.span));
        }
        let (from, to) = (&queried.data_type.kind, &column.data_type.kind);
        if !cast::is_implicit(from, to) {
            return Err(
                invalid!("The query gives '{}' as {from}, which cannot be stored as {to}.", name.name).at(name.span)
            );
        }
        *queried = column;
    }
    schema.columns.splice(..0, added);
    for name in statement.table.elements.primary_key.iter().flat_map(|key| &key.columns) {
        let may_be_null = |column: &Column| column.data_type.nullable;
        let given = queried.iter().find(|column| column.name == name.name);
        if may_be_null(&schema.columns[position(&schema, name)?]) && given.is_none_or(may_be_null) {
            return Err(invalid!("The key column '{}' may be NULL. Declare it NOT NULL.", name.name).at(name.span));
        }
    }
    Ok(schema)
}
