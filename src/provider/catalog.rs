//! Flink's catalogs and databases as DataFusion's catalogs and schemas.

use std::collections::BTreeSet;
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::catalog::{CatalogProvider, CatalogProviderList, SchemaProvider, TableProvider};
use datafusion::common::Result;

use super::Layer;
use super::table::FlinkTable;
use crate::catalog::{Database, Namespace, Object};
use crate::error::invalid;

/// Flink's catalogs in front of the host's.
#[derive(Debug)]
pub(super) struct FlinkCatalogList(pub Arc<Layer>);

impl CatalogProviderList for FlinkCatalogList {
    fn register_catalog(&self, name: String, catalog: Arc<dyn CatalogProvider>) -> Option<Arc<dyn CatalogProvider>> {
        self.0.host_catalogs.register_catalog(name, catalog)
    }

    fn catalog_names(&self) -> Vec<String> {
        let mut names = BTreeSet::from_iter(self.0.host_catalogs.catalog_names());
        names.extend(self.0.catalogs.read().catalogs.keys().cloned());
        names.into_iter().collect()
    }

    fn catalog(&self, name: &str) -> Option<Arc<dyn CatalogProvider>> {
        if self.0.catalogs.read().catalogs.contains_key(name) {
            return Some(Arc::new(FlinkCatalog { layer: Arc::clone(&self.0), name: name.to_owned() }));
        }
        self.0.host_catalogs.catalog(name)
    }
}

#[derive(Debug)]
struct FlinkCatalog {
    layer: Arc<Layer>,
    name: String,
}

impl CatalogProvider for FlinkCatalog {
    fn schema_names(&self) -> Vec<String> {
        let catalogs = self.layer.catalogs.read();
        catalogs.catalogs.get(&self.name).iter().flat_map(|catalog| catalog.databases.keys().cloned()).collect()
    }

    fn schema(&self, name: &str) -> Option<Arc<dyn SchemaProvider>> {
        self.layer.catalogs.read().catalogs.get(&self.name)?.databases.get(name)?;
        Some(Arc::new(FlinkDatabase { layer: Arc::clone(&self.layer), namespace: Namespace::new(&self.name, name) }))
    }

    /// Serves `CREATE SCHEMA`, which gives an empty one.
    fn register_schema(&self, name: &str, schema: Arc<dyn SchemaProvider>) -> Result<Option<Arc<dyn SchemaProvider>>> {
        if !schema.table_names().is_empty() || self.schema(name).is_some() {
            return Err(invalid!("A Flink catalog takes only new, empty schemas. Register a catalog instead.").into());
        }
        self.layer
            .catalogs
            .write()
            .catalog_mut(&self.name)?
            .databases
            .entry(name.to_owned())
            .or_insert_with(Database::default);
        Ok(None)
    }
}

#[derive(Debug)]
struct FlinkDatabase {
    layer: Arc<Layer>,
    namespace: Namespace,
}

impl FlinkDatabase {
    fn provider(&self, name: &str, object: Object) -> Result<Arc<dyn TableProvider>> {
        match object {
            Object::Provider(provider) => Ok(provider),
            object => Ok(Arc::new(FlinkTable::new(&self.layer, self.namespace.path(name), object)?)),
        }
    }
}

#[async_trait]
impl SchemaProvider for FlinkDatabase {
    fn table_names(&self) -> Vec<String> {
        self.layer.catalogs.read().visible(&self.namespace).into_keys().map(str::to_owned).collect()
    }

    async fn table(&self, name: &str) -> Result<Option<Arc<dyn TableProvider>>> {
        let object = self.layer.catalogs.read().object(&self.namespace.path(name)).map(|(object, _)| object.clone());
        object.map(|object| self.provider(name, object)).transpose()
    }

    fn register_table(&self, name: String, table: Arc<dyn TableProvider>) -> Result<Option<Arc<dyn TableProvider>>> {
        let object = table.downcast_ref::<FlinkTable>().map(FlinkTable::object).unwrap_or(Object::Provider(table));
        self.layer.catalogs.write().create(&self.namespace.path(&name), object, false, false)?;
        Ok(None)
    }

    fn deregister_table(&self, name: &str) -> Result<Option<Arc<dyn TableProvider>>> {
        let path = self.namespace.path(name);
        let mut catalogs = self.layer.catalogs.write();
        let Some((_, temporary)) = catalogs.object(&path) else { return Ok(None) };
        let removed = catalogs.home_mut(&path, temporary)?.objects.remove(name);
        removed.map(|object| self.provider(name, object)).transpose()
    }

    fn table_exist(&self, name: &str) -> bool {
        self.layer.catalogs.read().object(&self.namespace.path(name)).is_some()
    }
}
