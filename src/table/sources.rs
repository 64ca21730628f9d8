//! The ways to get a [`Table`] from an environment, and to give one a name there.

use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::datasource::MemTable;
use datafusion::prelude::DataFrame;

use super::{Inner, Table, TableDescriptor, parse_query, unplaced};
use crate::bind::Relation;
use crate::catalog::{Object, ViewDefinition};
use crate::describe::visible_schema;
use crate::environment::{Ddl, TableEnvironment, schema_of};
use crate::error::{Result, invalid};
use crate::provider::{Fetched, relation};
use crate::sql::ast::{Definition, Name};
use crate::sql::parse_name;

impl TableEnvironment {
    /// A query as a table.
    pub async fn sql_query(&self, sql: &str) -> Result<Table> {
        let (query, mut fetched) = (parse_query(sql)?, Fetched::new());
        let view = self.layer.bind_fetching(&mut fetched, |context| Ddl { layer: &self.layer, context }.view(&query));
        let view = ViewDefinition { text: String::new(), ..view.await?.0 };
        let schema = visible_schema(view.schema.clone(), &self.layer.settings());
        Ok(Inner::new(self, Object::View(Arc::new(view)), schema, fetched).into())
    }

    /// The table or view of a name, written as in SQL: `orders`, or ``shop.`order lines` ``.
    pub async fn from_path(&self, path: &str) -> Result<Table> {
        let (name, mut fetched) = (parse_name(path)?, Fetched::new());
        let found = self.layer.bind_fetching(&mut fetched, |context| {
            let relation = context.resolver.relation(&name, context.namespace)?;
            if let Relation::View(..) = relation {
                // Loads the tables that the view reads. One that is missing is an error only when the view is read.
                let _ = crate::bind::relation(relation.clone(), context);
            }
            Ok((schema_of(&relation, context)?, relation))
        });
        let (schema, relation) = found.await?;
        Ok(Inner::new(self, relation.into(), schema, fetched).into())
    }

    /// A table that is declared in no catalog.
    pub fn from_descriptor(&self, descriptor: &TableDescriptor) -> Result<Table> {
        let create = descriptor.statement(Name::unplaced(["anonymous"]), true)?;
        let table =
            self.layer.bind_now(&Fetched::new(), |context| Ddl { layer: &self.layer, context }.declare(&create, None));
        self.anonymous(Object::Table(Arc::new(table.map_err(unplaced)?)))
    }

    /// A table of rows in memory. There must be at least one batch, and all must have one schema.
    pub fn from_batches(&self, batches: Vec<RecordBatch>) -> Result<Table> {
        let schema =
            batches.first().ok_or_else(|| invalid!("A table needs at least one batch, for its columns."))?.schema();
        self.anonymous(Object::Provider(Arc::new(MemTable::try_new(schema, vec![batches])?)))
    }

    /// A DataFusion plan as a table.
    pub fn from_data_frame(&self, frame: DataFrame) -> Result<Table> {
        self.anonymous(Object::Provider(frame.into_view()))
    }

    fn anonymous(&self, object: Object) -> Result<Table> {
        let schema = self.layer.bind_now(&Fetched::new(), |context| {
            schema_of(&relation(context.namespace.path("anonymous"), object.clone()), context)
        })?;
        Ok(Inner::new(self, object, schema, Fetched::new()).into())
    }

    /// Gives a table a name, as `CREATE TEMPORARY VIEW` does.
    pub fn create_temporary_view(&self, path: &str, table: &Table) -> Result<()> {
        if !Arc::ptr_eq(&table.0.environment.layer, &self.layer) {
            return Err(invalid!("The table belongs to another environment."));
        }
        let (name, view) = (parse_name(path)?, table.to_view());
        let mut catalogs = self.layer.catalogs.write();
        let path = catalogs.current.qualify(&name)?;
        catalogs.create(&path, view, true, false).map(drop)
    }

    /// Declares a table, as `CREATE TABLE` does.
    pub async fn create_table(&self, path: &str, descriptor: &TableDescriptor) -> Result<()> {
        self.declare(path, descriptor, false).await
    }

    /// Declares a table, as `CREATE TEMPORARY TABLE` does.
    pub async fn create_temporary_table(&self, path: &str, descriptor: &TableDescriptor) -> Result<()> {
        self.declare(path, descriptor, true).await
    }

    async fn declare(&self, path: &str, descriptor: &TableDescriptor, temporary: bool) -> Result<()> {
        let create = Definition::CreateTable {
            table: Box::new(descriptor.statement(parse_name(path)?, temporary)?),
            like: None,
        };
        self.change(|ddl| ddl.apply(&create)).await.map(drop).map_err(unplaced)
    }
}
