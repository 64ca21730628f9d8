//! Answers the binder's questions about names.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use datafusion::catalog::{SchemaProvider, TableProvider};
use datafusion::logical_expr::Expr;
use futures::FutureExt;

use super::Layer;
use super::table::FlinkTable;
use crate::bind::{self, Relation, Resolver, UserFunction};
use crate::catalog::{Column, Namespace, Object, ObjectPath, TableDefinition};
use crate::config::Settings;
use crate::error::{Error, Result, invalid, not_found, suggestion, unsupported};
use crate::sql::ast::Name;
use crate::types::FlinkType;

/// The answers of DataFusion's schemas that had to be waited for.
pub(crate) type Fetched = HashMap<ObjectPath, Option<Arc<dyn TableProvider>>>;

/// A table that one of DataFusion's schemas could not give at once.
type Awaited = (ObjectPath, Arc<dyn SchemaProvider>);

struct LayerResolver<'a> {
    layer: &'a Layer,
    settings: &'a Settings,
    fetched: &'a Fetched,
    awaited: RefCell<Option<Awaited>>,
}

/// DataFusion names and copies expressions by recursion, and a tall one outgrows the stack that a thread has by default.
pub(crate) fn on_deep_stack<T>(work: impl FnOnce() -> T) -> T {
    const NEEDED_BYTES: usize = 16 << 20;
    stacker::maybe_grow(NEEDED_BYTES, 2 * NEEDED_BYTES, work)
}

impl Layer {
    /// Runs the binder. It is synchronous and DataFusion's schemas are not, so when one cannot answer at once, `work`
    /// fails, the answer is awaited, and `work` runs again.
    pub(crate) async fn bind<T>(&self, work: impl Fn(&bind::Context) -> Result<T>) -> Result<T> {
        self.bind_fetching(&mut Fetched::new(), work).await
    }

    pub(crate) async fn bind_fetching<T>(
        &self,
        fetched: &mut Fetched,
        work: impl Fn(&bind::Context) -> Result<T>,
    ) -> Result<T> {
        loop {
            let (path, schema) = match self.attempt(fetched, &work) {
                (_, Some(awaited)) => awaited,
                (result, None) => return result,
            };
            let table = schema.table(&path.name).await?;
            fetched.insert(path, table);
        }
    }

    /// Runs the binder on what needs no waiting.
    pub(crate) fn bind_now<T>(&self, fetched: &Fetched, work: impl Fn(&bind::Context) -> Result<T>) -> Result<T> {
        self.attempt(fetched, &work).0
    }

    fn attempt<T>(
        &self,
        fetched: &Fetched,
        work: &dyn Fn(&bind::Context) -> Result<T>,
    ) -> (Result<T>, Option<Awaited>) {
        let (settings, namespace) = (self.settings(), self.catalogs.read().current.clone());
        let resolver = LayerResolver { layer: self, settings: &settings, fetched, awaited: RefCell::default() };
        let now_millis = jiff::Timestamp::now().as_millisecond();
        let context = bind::Context { resolver: &resolver, settings: &settings, namespace: &namespace, now_millis };
        let result = on_deep_stack(|| work(&context));
        (result, resolver.awaited.into_inner())
    }

    /// Says that nothing has this path, and why.
    pub(crate) fn no_such_table(&self, path: &ObjectPath) -> Error {
        let catalogs = self.catalogs.read();
        let mut hint = suggestion(&path.name, catalogs.visible(&path.namespace()).into_keys());
        if hint.is_empty()
            && let Err(missing) = catalogs.database(&path.catalog, &path.database)
            && self.host_catalogs.catalog(&path.catalog).is_none()
        {
            hint = format!(" {missing}");
        }
        catalogs.missing(path, not_found!("The table or view '{path}' does not exist.{hint}"))
    }
}

impl LayerResolver<'_> {
    fn object(&self, path: &ObjectPath) -> Result<Option<Object>> {
        if let Some((object, _)) = self.layer.catalogs.read().object(path) {
            return Ok(Some(object.clone()));
        }
        if let Some(table) = self.fetched.get(path) {
            return Ok(table.clone().map(Object::Provider));
        }
        let Some(schema) = self.layer.host_schema(&path.namespace()) else { return Ok(None) };
        if let Some(table) = schema.table(&path.name).now_or_never() {
            return Ok(table?.map(Object::Provider));
        }
        self.awaited.replace(Some((path.clone(), schema)));
        Err(invalid!("The table '{path}' has not been loaded from its catalog."))
    }

    /// A one-part name that Flink's catalogs lack may be in DataFusion's default schema.
    fn in_default_schema(&self, name: &Name) -> Result<Option<Relation>> {
        let Some(name) = name.simple() else { return Ok(None) };
        let defaults = self.layer.with_session(|state| state.config_options().catalog.clone())?;
        if self.layer.catalogs.read().catalogs.contains_key(&defaults.default_catalog) {
            return Ok(None);
        }
        let path = Namespace::new(&defaults.default_catalog, &defaults.default_schema).path(name);
        Ok(self.object(&path)?.map(|object| relation(path, object)))
    }
}

impl Resolver for LayerResolver<'_> {
    fn relation(&self, name: &Name, namespace: &Namespace) -> Result<Relation> {
        let path = namespace.qualify(name)?;
        if let Some((_, input)) = namespace.inputs.iter().find(|(input, _)| name.simple() == Some(input)) {
            return Ok(relation(path, input.clone()));
        }
        match self.object(&path)? {
            Some(object) => Ok(relation(path, object)),
            None => self.in_default_schema(name)?.ok_or_else(|| self.layer.no_such_table(&path).at(name.span)),
        }
    }

    fn source(&self, path: &ObjectPath, table: &TableDefinition) -> Result<Arc<dyn TableProvider>> {
        self.layer.source(path, table, self.settings)
    }

    fn function(&self, name: &Name, namespace: &Namespace) -> Result<Option<UserFunction>> {
        self.layer.function(name, namespace)
    }

    fn table_function(
        &self,
        name: &Name,
        namespace: &Namespace,
        args: &[Expr],
    ) -> Result<Option<Arc<dyn TableProvider>>> {
        self.layer.table_function(name, namespace, args)
    }
}

/// A Flink table that was handed to DataFusion is a Flink table again.
pub(crate) fn relation(path: ObjectPath, object: Object) -> Relation {
    match object {
        Object::Table(table) => Relation::Table(path, table),
        Object::View(view) => Relation::View(path, view),
        Object::Provider(provider) => match provider.downcast_ref::<FlinkTable>() {
            Some(ours) => ours.relation.clone(),
            None => Relation::Foreign(path, provider),
        },
    }
}

pub(crate) fn relation_columns(relation: &Relation) -> Result<Vec<Column>> {
    match relation {
        Relation::Table(_, table) => Ok(table.schema.columns.clone()),
        Relation::View(_, view) => Ok(view.schema.columns.clone()),
        Relation::Foreign(path, provider) => {
            let schema = provider.schema();
            let columns = schema.fields().iter().map(|field| match FlinkType::from_arrow(field) {
                Some(data_type) => Ok(Column::new(field.name(), data_type)),
                None => {
                    Err(unsupported!("The type {} of the column '{}' of '{path}'", field.data_type(), field.name()))
                }
            });
            columns.collect()
        }
    }
}
