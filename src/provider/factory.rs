//! `CREATE EXTERNAL TABLE .. STORED AS FLINK`.

use std::sync::Arc;

use async_trait::async_trait;
use datafusion::catalog::{Session, TableProvider, TableProviderFactory};
use datafusion::common::{Constraint, Result};
use datafusion::logical_expr::CreateExternalTable;

use super::Layer;
use super::table::FlinkTable;
use crate::catalog::{Column, Namespace, Object, PrimaryKey, Schema, TableDefinition};
use crate::error::{invalid, unsupported};
use crate::sql::ast::Options;
use crate::types::FlinkType;

#[derive(Debug)]
pub(super) struct FlinkTableFactory(pub Arc<Layer>);

#[async_trait]
impl TableProviderFactory for FlinkTableFactory {
    async fn create(&self, session: &dyn Session, command: &CreateExternalTable) -> Result<Arc<dyn TableProvider>> {
        let schema = schema(command)?;
        let table = TableDefinition {
            options: options(command, &schema)?,
            partition_keys: command.table_partition_cols.clone(),
            schema,
            ..TableDefinition::default()
        };
        let defaults = &session.config_options().catalog;
        let name = command.name.clone().resolve(&defaults.default_catalog, &defaults.default_schema);
        let path = Namespace::new(&name.catalog, &name.schema).path(&name.table);
        Ok(Arc::new(FlinkTable::new(&self.0, path, Object::Table(Arc::new(table)))?))
    }
}

fn schema(command: &CreateExternalTable) -> crate::Result<Schema> {
    let columns = command.schema.fields().iter().map(|field| match FlinkType::from_arrow(field) {
        Some(data_type) => Ok(Column::new(field.name(), data_type)),
        None => Err(unsupported!("The type {} of the column '{}'", field.data_type(), field.name())),
    });
    let mut schema = Schema::of(columns.collect::<crate::Result<_>>()?);
    if schema.columns.is_empty() {
        return Err(invalid!("A table stored as FLINK needs a list of columns."));
    }
    for constraint in command.constraints.iter() {
        if let Constraint::PrimaryKey(indices) = constraint {
            let columns = indices.iter().filter_map(|index| {
                let column = schema.columns.get_mut(*index)?;
                column.data_type.nullable = false;
                Some(column.name.clone())
            });
            schema.primary_key = Some(PrimaryKey { name: None, columns: columns.collect() });
        }
    }
    Ok(schema)
}

/// `LOCATION` is the `path` of a `filesystem` table, which is the default connector.
fn options(command: &CreateExternalTable, schema: &Schema) -> crate::Result<Options> {
    let mut options: Options =
        command.options.iter().map(|(key, value)| (flink_key(key, schema), value.clone())).collect();
    if options.entry("connector".to_owned()).or_insert_with(|| "filesystem".to_owned()) == "filesystem" {
        let [location] = command.locations.as_slice() else {
            return Err(invalid!("A table stored as FLINK takes one location."));
        };
        options.entry("path".to_owned()).or_insert_with(|| location.clone());
    }
    options.sort_keys();
    Ok(options)
}

/// DataFusion puts keys in lower case, and `format.` before those that have no dot.
fn flink_key(key: &str, schema: &Schema) -> String {
    if let Some((column, option)) = key.strip_prefix("fields.").and_then(|rest| rest.split_once('.'))
        && schema.column(column).is_none()
        && let Some(column) = schema.columns.iter().find(|known| known.name.to_lowercase() == column)
    {
        return format!("fields.{}.{option}", column.name);
    }
    key.trim_prefix("format.").to_owned()
}
