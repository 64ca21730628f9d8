//! The reading and writing of a table's files on the executors of a cluster.

mod scan;
mod write;

use std::fmt;
use std::sync::Arc;

pub(crate) use scan::ShippedScan;
use serde::{Deserialize, Serialize};
pub(crate) use write::{ShippedWrite, Staging, delegate_write};

use super::FileTable;
use super::sink::FileSink;
use crate::catalog::{Column, ColumnKind, ObjectPath, Schema, TableDefinition};
use crate::config::{Settings, TIME_ZONE};
use crate::connector::{Registry, TableContext, Warnings};
use crate::error::Result;
use crate::java::Zone;
use crate::types::RowField;

/// All that another process needs to open a table.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Definition {
    name: ObjectPath,
    columns: Vec<RowField>,
    partition_keys: Vec<String>,
    options: Vec<(String, String)>,
    /// Only those that lead to S3.
    settings: Vec<(String, String)>,
    zone: Zone,
}

/// It shows no keys.
impl fmt::Debug for Definition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.name)
    }
}

impl Definition {
    pub(super) fn new(table: &TableContext<'_>) -> Self {
        let physical = table.schema.columns.iter().filter(|column| matches!(column.kind, ColumnKind::Physical));
        let is_s3_setting = cfg_select! {
            feature = "s3" => super::storage::is_s3_setting,
            _ => |_: &str| false,
        };
        let settings = table.settings.values().iter().filter(|(key, _)| is_s3_setting(key));
        Self {
            name: table.path.clone(),
            columns: physical.map(|column| RowField::new(&column.name, column.data_type.clone())).collect(),
            partition_keys: table.partition_keys.to_vec(),
            options: table.options.entries(),
            settings: settings.map(|(key, value)| (key.clone(), value.clone())).collect(),
            zone: table.settings.zone().clone(),
        }
    }

    /// `None` if executors could not open the table, as when the host has registered its format.
    fn of(table: &FileTable) -> Option<Self> {
        let mut definition = table.definition.clone();
        definition.options.push(("path".to_owned(), table.location.for_other_process().ok()?));
        definition.open().is_ok().then_some(definition)
    }

    fn open(&self) -> Result<FileSink> {
        let columns = self.columns.iter().map(|column| Column::new(&column.name, column.data_type.clone()));
        let table = TableDefinition {
            schema: Schema::of(columns.collect()),
            partition_keys: self.partition_keys.clone(),
            options: self.options.iter().cloned().collect(),
            ..TableDefinition::default()
        };
        let mut settings = Settings::default();
        settings.set(TIME_ZONE, self.zone.name())?;
        self.settings.iter().try_for_each(|(key, value)| settings.set(key, value))?;
        Registry::default().open(&self.name, &table, &settings, &Warnings::default(), |_, context| {
            Ok(FileSink::new(Arc::new(FileTable::new(context)?), context))
        })
    }
}
