//! Functions of maps and of structured objects.

use datafusion::arrow::array::{ArrayRef, AsArray};
use datafusion::arrow::compute::interleave;

use super::arrays::{all_lists, chained, common};
use super::constructors::{entries, record};
use super::table::Parameter::*;
use super::table::Returns::Derived;
use super::table::{Function, function, rewrite};
use super::{Context, constant_text, strict};
use crate::error::{Result, failed, invalid, suggestion};
use crate::kernel::{Call, Effect, apply, kernel, list_array, row_array, write_maps};
use crate::typed::Typed;
use crate::types::{FlinkType, RowField, TypeKind};

pub(super) static FUNCTIONS: &[Function] = &[
    function("MAP_KEYS", &[Map], Derived(|args, _| Ok(listed(args, Some(0)))), |call| list(call, Some(0)), "The keys."),
    function(
        "MAP_VALUES",
        &[Map],
        Derived(|args, _| Ok(listed(args, Some(1)))),
        |call| list(call, Some(1)),
        "The values.",
    ),
    function(
        "MAP_ENTRIES",
        &[Map],
        Derived(|args, _| Ok(listed(args, None))),
        |call| list(call, None),
        "The entries, as rows of `key` and `value`.",
    ),
    function(
        "MAP_UNION",
        &[Map, More],
        Derived(common),
        union,
        "The entries of all the maps. Of equal keys the later wins.",
    ),
    function("MAP_FROM_ARRAYS", &[Array, Array], Derived(zipped_type), zip, "A map from keys and as many values.")
        .with(Effect::MayFail),
    rewrite(
        "OBJECT_OF",
        &[Text, Optional, Any, More],
        object_of,
        "A structured object, from a class name and then names and values in turn.",
    ),
    rewrite(
        "OBJECT_UPDATE",
        &[Object, Any, Any, More],
        object_update,
        "The object with other values in the named fields.",
    ),
];

/// The type of an array of a map's entries, or of one field of them.
fn listed(args: &[Typed], field: Option<usize>) -> FlinkType {
    let entry = args[0].data_type.kind.item().map_or(TypeKind::Null, |entry| entry.kind);
    let part = field.and_then(|field| Some(entry.fields()?.get(field)?.data_type.clone()));
    strict(TypeKind::Array(Box::new(part.unwrap_or(entry.nullable()))), args)
}

fn list(call: &Call, field: Option<usize>) -> Result<ArrayRef> {
    let (offsets, pairs) = if field == Some(1) { call.stored_lists(0) } else { call.lists(0) }.packed(call)?;
    let columns = pairs.as_struct().columns();
    let items = match field {
        Some(field) => columns[field].clone(),
        None => entries(call.args[0].kind, columns.to_vec())?,
    };
    list_array(call.output, offsets, call.column(0)?.logical_nulls(), items)
}

fn union(call: &Call) -> Result<ArrayRef> {
    let all = all_lists(call);
    write_maps(call, &all.iter().map(|maps| &maps.items).collect::<Vec<_>>(), |row, out| {
        out.extend(chained(&all, row));
        Ok(true)
    })
}

fn zipped_type(args: &mut [Typed], _: &Context) -> Result<FlinkType> {
    let element = |array: &Typed| Box::new(array.data_type.kind.item().unwrap_or(TypeKind::Null.nullable()));
    Ok(strict(TypeKind::Map(element(&args[0]), element(&args[1])), args))
}

fn zip(call: &Call) -> Result<ArrayRef> {
    let (keys, values) = (call.lists(0), call.lists(1));
    let (mut key_picks, mut value_picks) = (Vec::new(), Vec::new());
    let (ranges, _) = call.collect(|row| {
        let (start, size) = (key_picks.len(), keys.at(row).len());
        if size != values.at(row).len() {
            return Err(failed!("MAP_FROM_ARRAYS was given {size} keys and {} values.", values.at(row).len()));
        }
        key_picks.extend(keys.at(row).map(|item| (0, item)));
        value_picks.extend(values.at(row).map(|item| (0, item)));
        Ok(Some(start..start + size))
    })?;
    let columns = vec![interleave(&[&keys.items], &key_picks)?, interleave(&[&values.items], &value_picks)?];
    write_maps(call, &[&entries(call.output, columns)?], |row, out| {
        out.extend(ranges[row].clone().map(|entry| (0, entry)));
        Ok(true)
    })
}

/// The fields that names and values in turn describe.
fn named_fields(pairs: &[Typed]) -> Result<Vec<RowField>> {
    let mut fields: Vec<RowField> = Vec::new();
    for pair in pairs.chunks(2) {
        let (Some(name), Some(value)) = (constant_text(&pair[0]), pair.get(1)) else {
            return Err(invalid!("Each field needs a literal name and a value."));
        };
        if fields.iter().any(|field| field.name == name) {
            return Err(invalid!("The field name '{name}' is repeated."));
        }
        fields.push(RowField::new(name, value.data_type.clone()));
    }
    Ok(fields)
}

fn object_of(args: Vec<Typed>, context: &Context) -> Result<Typed> {
    let class = constant_text(&args[0]).ok_or_else(|| invalid!("The class name must be a literal."))?;
    let result = TypeKind::Structured(class.to_owned(), named_fields(&args[1..])?).nullable();
    Ok(record(args.into_iter().skip(2).step_by(2).collect(), result, context))
}

fn object_update(args: Vec<Typed>, context: &Context) -> Result<Typed> {
    let mut result = args[0].data_type.clone();
    if let TypeKind::Structured(_, fields) = &mut result.kind {
        for updated in named_fields(&args[1..])? {
            let near = suggestion(&updated.name, fields.iter().map(|field| field.name.as_str()));
            let field = fields.iter_mut().find(|field| field.name == updated.name);
            *field.ok_or_else(|| invalid!("The object has no field '{}'.{near}", updated.name))? = updated.clone();
        }
    }
    let kernel = kernel!("OBJECT_UPDATE", |call| {
        let objects = call.column(0)?;
        let mut columns = objects.as_struct().columns().to_vec();
        for (column, field) in columns.iter_mut().zip(call.output.fields().unwrap_or_default()) {
            if let Some(name) = (1..call.args.len()).step_by(2).find(|name| call.texts(*name).at(0) == field.name) {
                *column = call.column(name + 1)?;
            }
        }
        row_array(call.output, call.rows, objects.nulls().cloned(), columns)
    });
    Ok(apply(kernel, args, result, &context.zone))
}
