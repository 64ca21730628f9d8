//! The state that Flink SQL adds to a DataFusion session.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use datafusion::catalog::{CatalogProviderList, SchemaProvider};
use datafusion::execution::{SessionState, SessionStateBuilder};
use datafusion::prelude::SessionContext;
use parking_lot::RwLock;

use super::catalog::FlinkCatalogList;
use super::factory::FlinkTableFactory;
use super::planner::FlinkQueryPlanner;
use super::{FunctionImplementation, Mock};
use crate::bind::{self, BoundQuery};
use crate::catalog::{Catalogs, Namespace, ObjectPath, TableDefinition};
use crate::config::Settings;
use crate::connector::{Registry, Warnings, Write};
use crate::error::{Result, failed, invalid, not_found};
use crate::plan;
use crate::sql::ast::{Conflict, Insert};

pub(crate) struct Layer {
    pub catalogs: RwLock<Catalogs>,
    pub settings: RwLock<Arc<Settings>>,
    pub registry: RwLock<Registry>,
    pub warnings: Warnings,
    /// What stands in for the classes that `CREATE FUNCTION` names.
    pub classes: RwLock<HashMap<String, FunctionImplementation>>,
    pub mocks: RwLock<Vec<Arc<Mock>>>,
    /// Statements are checked, and no data is read or written.
    pub dry_run: bool,
    /// The catalogs that are DataFusion's own.
    pub host_catalogs: Arc<dyn CatalogProviderList>,
    /// Weak, since the session's catalog list holds this layer.
    session: WeakSession,
}

impl fmt::Debug for Layer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Layer").finish_non_exhaustive()
    }
}

impl Layer {
    /// Adds Flink's catalogs, table factory, optimizer rules and, unless the host keeps its own, query planner.
    pub(crate) fn install(context: &SessionContext, keep_planner: bool, dry_run: bool) -> Result<Arc<Self>> {
        let shared = context.state_ref();
        let mut state = shared.write();
        if state.catalog_list().is::<FlinkCatalogList>() {
            return Err(invalid!("This session already has a TableEnvironment. Clone that one."));
        }
        let layer = Arc::new(Self {
            catalogs: RwLock::default(),
            settings: RwLock::default(),
            registry: RwLock::default(),
            warnings: Warnings::default(),
            classes: RwLock::default(),
            mocks: RwLock::default(),
            dry_run,
            host_catalogs: Arc::clone(state.catalog_list()),
            session: WeakSession::new(context),
        });
        let mut builder = SessionStateBuilder::new_from_existing(state.clone())
            .with_session_id(state.session_id().to_owned())
            .with_catalog_list(Arc::new(FlinkCatalogList(Arc::clone(&layer))))
            .with_table_factory("FLINK".to_owned(), Arc::new(FlinkTableFactory(Arc::clone(&layer))))
            .with_optimizer_rules(plan::optimizer_rules(state.optimizers()))
            .with_physical_optimizer_rules(plan::repair::physical_rules(state.physical_optimizers()));
        if state.statistics_registry().is_none() {
            builder = builder.with_statistics_registry(plan::size_estimates());
        }
        if !keep_planner {
            builder = builder.with_query_planner(Arc::new(FlinkQueryPlanner));
        }
        *state = builder.build();
        Ok(layer)
    }

    pub(crate) fn with_session<T>(&self, read: impl FnOnce(&SessionState) -> T) -> Result<T> {
        let (mut read, mut outcome) = (Some(read), None);
        (self.session.0)(&mut |state| outcome = read.take().map(|read| read(state)));
        outcome.ok_or_else(|| failed!("The session of this table has been dropped."))
    }

    pub(crate) fn settings(&self) -> Arc<Settings> {
        Arc::clone(&self.settings.read())
    }

    /// A schema of DataFusion's own, unless a Flink catalog has its catalog's name.
    pub(crate) fn host_schema(&self, database: &Namespace) -> Option<Arc<dyn SchemaProvider>> {
        if self.catalogs.read().catalogs.contains_key(&database.catalog) {
            return None;
        }
        self.host_catalogs.catalog(&database.catalog)?.schema(&database.database)
    }

    pub(crate) fn is_host_catalog(&self, name: &str) -> bool {
        !self.catalogs.read().catalogs.contains_key(name) && self.host_catalogs.catalog(name).is_some()
    }

    pub(crate) fn database_names(&self, catalog: &str) -> Result<Vec<String>> {
        match self.host_catalogs.catalog(catalog).filter(|_| self.is_host_catalog(catalog)) {
            Some(hosted) => Ok(hosted.schema_names()),
            None => Ok(self.catalogs.read().catalog(catalog)?.databases.keys().cloned().collect()),
        }
    }

    pub(crate) fn require_database(&self, Namespace { catalog, database, .. }: &Namespace) -> Result<()> {
        if !self.is_host_catalog(catalog) {
            return self.catalogs.read().database(catalog, database).map(drop);
        }
        let found = self.host_schema(&Namespace::new(catalog, database));
        found
            .map(drop)
            .ok_or_else(|| not_found!("The database '{database}' does not exist in the catalog '{catalog}'."))
    }

    /// Binds an `INSERT`.
    pub(crate) fn insert(&self, insert: &Insert, context: &bind::Context) -> Result<Write> {
        let name = &insert.table;
        let (path, table) = match context.resolver.relation(name, context.namespace)? {
            bind::Relation::Table(path, table) => (path, table),
            bind::Relation::View(path, _) => {
                return Err(invalid!("'{path}' is a view, and cannot be written.").at(name.span));
            }
            bind::Relation::Foreign(path, _) => {
                return Err(invalid!("'{path}' is a DataFusion table. Write it with DataFusion's SQL.").at(name.span));
            }
        };
        let mut table = Arc::unwrap_or_clone(table);
        table.options.extend(insert.options.iter().cloned());
        let query = bind::inserted_query(&insert.query, context)?;
        // Rows reach a sink in no fixed order, so the last of each key is picked beforehand, unless all are versions.
        let picks_last = insert.on_conflict.is_none()
            && insert.query.order_by.is_empty()
            && table.schema.primary_key.is_some()
            && table.schema.watermark.is_none()
            && self.is_held_in_memory(&path);
        let picking = picks_last.then(|| Insert { on_conflict: Some(Conflict::KeepLast), ..insert.clone() });
        self.write(query, picking.as_ref().unwrap_or(insert), &path, &table, context)
    }

    /// Binds the writing of a query to a table, which need not be in a catalog.
    pub(crate) fn write(
        &self,
        query: BoundQuery,
        insert: &Insert,
        path: &ObjectPath,
        table: &TableDefinition,
        context: &bind::Context,
    ) -> Result<Write> {
        let sink = self.sink(path, table, context.settings);
        let write = sink.and_then(|sink| bind::insert::bind(query, insert, path, table, sink, context));
        write.map_err(|error| error.at(insert.table.span))
    }
}

type Visitor<'a> = &'a mut dyn FnMut(&SessionState);

/// Shows a session's state to a visitor, while the session lives. DataFusion does not export the type of its lock.
struct WeakSession(Box<dyn Fn(Visitor<'_>) + Send + Sync>);

impl WeakSession {
    fn new(context: &SessionContext) -> Self {
        let state = context.state_weak_ref();
        Self(Box::new(move |visit| state.upgrade().iter().for_each(|state| visit(&state.read()))))
    }
}
