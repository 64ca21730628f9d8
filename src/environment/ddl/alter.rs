//! `ALTER TABLE`. A change is made to a copy, which must then pass the checks of `CREATE TABLE`.

use std::sync::Arc;

use super::Ddl;
use super::schema::{
    Origin, declared_column, declared_key, declared_watermark, position, require_distinct, require_distinct_elements,
};
use crate::catalog::{Object, Schema, TableDefinition};
use crate::error::{Error, Result, invalid};
use crate::sql::ast::{ColumnPosition, Distribution, Elements, Ident, Name, PartitionSpec, TableChange};

impl Ddl<'_> {
    pub(super) fn alter_table(&self, name: &Name, if_exists: bool, change: &TableChange) -> Result<bool> {
        let path = self.path(name)?;
        let table = match self.permanent(&path) {
            Ok(Object::Table(table)) => table,
            Ok(Object::View(_)) => return Err(invalid!("'{path}' is a view. Use ALTER VIEW.")),
            Ok(Object::Provider(_)) => return Err(invalid!("'{path}' is a DataFusion table, and cannot be altered.")),
            Err(_) if if_exists => return Ok(false),
            Err(error) => return Err(error),
        };
        let mut table = Arc::unwrap_or_clone(table);
        let schema = &mut table.schema;
        match change {
            TableChange::Rename(to) => return self.rename(&path, Object::Table(Arc::new(table)), to),
            TableChange::Add(elements) => merge_elements(schema, elements, false)?,
            TableChange::Modify(elements) => merge_elements(schema, elements, true)?,
            TableChange::AddDistribution(new) => distribute(&mut table, Some(new), false)?,
            TableChange::ModifyDistribution(new) => distribute(&mut table, Some(new), true)?,
            TableChange::DropDistribution => distribute(&mut table, None, true)?,
            TableChange::AddPartitions { partitions, if_not_exists } => {
                partitions.iter().try_for_each(|spec| change_partition(&mut table, spec, false, *if_not_exists))?;
            }
            TableChange::DropPartitions { partitions, if_exists } => {
                partitions.iter().try_for_each(|spec| change_partition(&mut table, spec, true, *if_exists))?;
            }
            TableChange::DropColumns(names) => {
                require_distinct(names)?;
                for name in names {
                    schema.columns.remove(position(schema, name)?);
                }
            }
            TableChange::DropKey(name) => {
                let key = schema.primary_key.take().ok_or_else(|| presence("primary key", true))?;
                if let Some(name) =
                    name.as_ref().filter(|name| ![key.full_name(), key.classic_name()].contains(&name.name))
                {
                    let error =
                        invalid!("The table has no constraint '{}'. Its key is '{}'.", name.name, key.full_name());
                    return Err(error.at(name.span));
                }
            }
            TableChange::DropWatermark => drop(schema.watermark.take().ok_or_else(|| presence("watermark", true))?),
            TableChange::RenameColumn(old, new) => rename_column(schema, old, new)?,
            TableChange::Set(options) => table.options.extend(options.clone()),
            TableChange::Reset(keys) if keys.iter().any(|key| key == "connector") => {
                return Err(invalid!("The option 'connector' cannot be reset."));
            }
            TableChange::Reset(keys) => table.options.retain(|key, _| !keys.contains(key)),
        }
        let table = Object::Table(Arc::new(self.resolve(table, Origin::Alter)?));
        self.catalogs().put(&path, table, false).map(|()| true)
    }
}

/// The error for a part that should have `existed`, or should not have.
fn presence(part: &str, existed: bool) -> Error {
    match existed {
        true => invalid!("The table has no {part}."),
        false => invalid!("The table already has a {part}. Use MODIFY to change it."),
    }
}

/// `MODIFY` if the elements must be `existing`, or else `ADD`.
fn merge_elements(schema: &mut Schema, elements: &Elements, existing: bool) -> Result<()> {
    require_distinct_elements(elements)?;
    for definition in &elements.columns {
        let mut column = declared_column(definition);
        let mut index = schema.columns.len();
        if existing {
            index = position(schema, &definition.name)?;
            column.comment = column.comment.or(schema.columns.remove(index).comment);
        } else if schema.column(&column.name).is_some() {
            return Err(invalid!("The table already has a column '{}'.", column.name).at(definition.name.span));
        }
        match &definition.position {
            Some(ColumnPosition::First) => index = 0,
            Some(ColumnPosition::After(other)) if existing && other.name == column.name => {}
            Some(ColumnPosition::After(other)) => index = position(schema, other)? + 1,
            None => {}
        }
        schema.columns.insert(index, column);
    }
    if let Some(key) = &elements.primary_key
        && schema.primary_key.replace(declared_key(key, schema)?).is_some() != existing
    {
        return Err(presence("primary key", existing).at(key.span));
    }
    if let Some(watermark) = &elements.watermark
        && schema.watermark.replace(declared_watermark(watermark, schema)?).is_some() != existing
    {
        return Err(presence("watermark", existing).at(watermark.0.span));
    }
    Ok(())
}

fn distribute(table: &mut TableDefinition, new: Option<&Distribution>, existing: bool) -> Result<()> {
    let old = std::mem::replace(&mut table.distribution, new.cloned());
    if old.is_some() == existing { Ok(()) } else { Err(presence("distribution", existing)) }
}

/// Renames the column in the key too. Any other use of it then fails the table's checks.
fn rename_column(schema: &mut Schema, old: &Ident, new: &Ident) -> Result<()> {
    let index = position(schema, old)?;
    if schema.column(&new.name).is_some() {
        return Err(invalid!("The table already has a column '{}'.", new.name).at(new.span));
    }
    schema.columns[index].name.clone_from(&new.name);
    if let Some(key) = &mut schema.primary_key
        && let Some(index) = key.columns.iter().position(|column| *column == old.name)
    {
        key.name = Some(key.full_name());
        key.columns[index].clone_from(&new.name);
    }
    Ok(())
}

/// Drops a partition that should be `existing`, or else adds it.
fn change_partition(
    table: &mut TableDefinition,
    spec: &PartitionSpec,
    existing: bool,
    conditional: bool,
) -> Result<()> {
    if table.partition_keys.is_empty() {
        return Err(presence("partition keys", true));
    }
    let ordered = table.partition_keys.iter().map(|key| spec.iter().find(|(given, _)| given == key).cloned());
    let Some(spec) = ordered.collect::<Option<PartitionSpec>>().filter(|ordered| ordered.len() == spec.len()) else {
        return Err(invalid!("A partition needs one value for each of: {}.", table.partition_keys.join(", ")));
    };
    match (table.partitions.iter().position(|known| *known == spec), existing) {
        (Some(index), true) => drop(table.partitions.remove(index)),
        (None, false) => table.partitions.push(spec),
        _ if conditional => {}
        _ => {
            let state = if existing { "does not exist" } else { "already exists" };
            return Err(invalid!("The partition {} {state}.", crate::environment::show::partition_name(&spec)));
        }
    }
    Ok(())
}
