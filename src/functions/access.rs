//! `row.field` and `collection[index]`.

use datafusion::arrow::array::{ArrayRef, AsArray};
use datafusion::arrow::compute::{SortOptions, is_null, nullif};

use super::{Context, cannot_apply, constant_integer, constant_text, text_literal};
use crate::cast::cast;
use crate::error::{Result, failed, invalid, suggestion};
use crate::java::Zone;
use crate::kernel::{Call, Comparator, Effect, apply, apply_with, kernel};
use crate::typed::Typed;
use crate::types::{FlinkType, TypeKind, common_type};

/// `row.name`
pub(crate) fn field(row: Typed, name: &str) -> Result<Typed> {
    let of = &row.data_type;
    let fields = of.kind.fields().ok_or_else(|| invalid!("Unknown field '{name}': {} has no fields.", of.kind))?;
    let Some(found) = fields.iter().find(|field| field.name == name) else {
        let near = suggestion(name, fields.iter().map(|field| field.name.as_str()));
        return Err(invalid!("Unknown field '{name}' in {}.{near}", of.kind));
    };
    let result = found.data_type.with_nullable(found.data_type.nullable || of.nullable);
    Ok(apply(kernel!("FIELD", read_field), vec![row, text_literal(name)], result, &Zone::utc()))
}

/// DataFusion's `get_field` is not used: it leaves a value in the field of a row that is NULL.
fn read_field(call: &Call) -> Result<ArrayRef> {
    let rows = call.column(0)?;
    let values = rows.as_struct().column_by_name(call.texts(1).at(0)).ok_or_else(|| failed!("A field is missing."))?;
    Ok(if rows.null_count() == 0 { values.clone() } else { nullif(values, &is_null(&rows)?)? })
}

/// `collection[key]`
pub(crate) fn index(collection: Typed, key: Typed, context: &Context) -> Result<Typed> {
    let zone = &context.zone;
    match collection.data_type.kind.clone() {
        TypeKind::Array(element) if key.data_type.kind.is_integer() => match constant_integer(&key) {
            Some(position @ ..=0) => {
                Err(invalid!("Array element access needs an index starting at 1 but was {position}."))
            }
            _ => Ok(apply(kernel!("ARRAY_ITEM", array_item), vec![collection, key], element.with_nullable(true), zone)),
        },
        TypeKind::Map(keys, values) if let Some(common) = common_type([keys.as_ref(), &key.data_type]) => {
            let (key, result) = (cast(key, &common.kind, zone)?, FlinkType::with_nullable(&values, true));
            let map = cast(collection, &TypeKind::Map(Box::new(common), values), zone)?;
            Ok(apply(kernel!("MAP_ITEM", map_item), vec![map, key], result, zone))
        }
        TypeKind::Row(_) | TypeKind::Structured(..) if let Some(name) = constant_text(&key) => field(collection, name),
        TypeKind::Row(fields) | TypeKind::Structured(_, fields) if let Some(position) = constant_integer(&key) => {
            let found = usize::try_from(position).ok().and_then(|position| fields.get(position.checked_sub(1)?));
            field(collection, &found.ok_or_else(|| invalid!("The row has no field number {position}."))?.name)
        }
        TypeKind::Variant if key.data_type.kind.is_string() || key.data_type.kind.is_integer() => Ok(apply_with(
            Effect::MayFail,
            kernel!("VARIANT_ITEM", super::json::variant_item),
            vec![collection, key],
            TypeKind::Variant.nullable(),
            zone,
        )),
        _ => Err(cannot_apply("ITEM", [&collection, &key])),
    }
}

fn array_item(call: &Call) -> Result<ArrayRef> {
    let (arrays, positions) = (call.lists(0), call.integers(1));
    call.write_items(&arrays.items, |row| {
        let offset = usize::try_from(positions.at(row)).ok().and_then(|position| position.checked_sub(1));
        Ok(offset.and_then(|offset| arrays.at(row).nth(offset)))
    })
}

fn map_item(call: &Call) -> Result<ArrayRef> {
    let (maps, wanted) = (call.lists(0), &call.args[1]);
    let entries = maps.items.as_struct();
    let keys = Comparator::new(entries.column(0), &wanted.array, SortOptions::default())?;
    call.write_items(entries.column(1), |row| {
        Ok(maps.at(row).rfind(|entry| keys.order(*entry, wanted.index(row)).is_eq()))
    })
}
