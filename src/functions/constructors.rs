//! `ARRAY[..]`, `MAP[..]` and `ROW(..)`.

use std::ops::Range;

use datafusion::arrow::array::ArrayRef;
use datafusion::arrow::compute::interleave;

use super::{Context, cannot_apply, cast_all, types};
use crate::error::{Result, invalid};
use crate::kernel::{Call, apply, kernel, list_array, offsets, row_array, write_maps};
use crate::typed::Typed;
use crate::types::{FlinkType, RowField, TypeKind, common_type};

fn element_type(construct: &str, items: &[Typed]) -> Result<FlinkType> {
    let common = common_type(types(items)).filter(|common| common.kind != TypeKind::Null);
    common.ok_or_else(|| invalid!("Parameters must be of the same type. {}", cannot_apply(construct, items)))
}

pub(crate) fn array(items: Vec<Typed>, context: &Context) -> Result<Typed> {
    let element = element_type("ARRAY", &items)?;
    let items = cast_all(items, &element.kind, context)?;
    let kernel = kernel!("ARRAY", |call| {
        let items = row_by_row(call, 0..call.args.len())?;
        list_array(call.output, offsets(&vec![call.args.len(); call.rows])?, None, items)
    });
    Ok(apply(kernel, items, TypeKind::Array(Box::new(element)).not_null(), &context.zone))
}

/// The values that some arguments have in the first row, then in the second, and so on.
fn row_by_row(call: &Call, positions: Range<usize>) -> Result<ArrayRef> {
    let args = &call.args[positions.clone()];
    if args.len() == 1 {
        return call.column(positions.start);
    }
    let mut picks = vec![(0, 0); call.rows * args.len()];
    for (source, arg) in args.iter().enumerate() {
        (0..call.rows).for_each(|row| picks[row * args.len() + source] = (source, arg.index(row)));
    }
    Ok(interleave(&args.iter().map(|arg| arg.array.as_ref()).collect::<Vec<_>>(), &picks)?)
}

/// A map of keys and values that are given in turn.
pub(crate) fn map(items: Vec<Typed>, context: &Context) -> Result<Typed> {
    if items.is_empty() || !items.len().is_multiple_of(2) {
        return Err(invalid!("MAP takes keys and values in turn, so it requires an even number of arguments."));
    }
    let (mut keys, mut values) = (Vec::new(), Vec::new());
    for (position, item) in items.into_iter().enumerate() {
        if position.is_multiple_of(2) { &mut keys } else { &mut values }.push(item);
    }
    let key = element_type("MAP", &keys)?;
    let untyped = types(&values).all(|of| of.kind == TypeKind::Null);
    let value = if untyped { key.with_nullable(true) } else { element_type("MAP", &values)? };
    let args = [cast_all(keys, &key.kind, context)?, cast_all(values, &value.kind, context)?].concat();
    Ok(apply(kernel!("MAP", build_map), args, TypeKind::Map(Box::new(key), Box::new(value)).not_null(), &context.zone))
}

/// Takes all the keys, then all the values.
fn build_map(call: &Call) -> Result<ArrayRef> {
    let size = call.args.len() / 2;
    let columns = vec![row_by_row(call, 0..size)?, row_by_row(call, size..2 * size)?];
    write_maps(&call.seeing_nulls(), &[&entries(call.output, columns)?], |row, out| {
        out.extend((row * size..(row + 1) * size).map(|entry| (0, entry)));
        Ok(true)
    })
}

/// A column of keys and one of values, as the entries of a map.
pub(super) fn entries(map: &TypeKind, columns: Vec<ArrayRef>) -> Result<ArrayRef> {
    row_array(&map.item().map_or(TypeKind::Null, |entry| entry.kind), columns[0].len(), None, columns)
}

pub(crate) fn row(items: Vec<Typed>, context: &Context) -> Result<Typed> {
    if types(&items).any(|of| of.kind == TypeKind::Null) {
        return Err(cannot_apply("ROW", &items));
    }
    let fields = types(&items).enumerate().map(|(position, of)| RowField::new(format!("EXPR${position}"), of.clone()));
    let result = TypeKind::Row(fields.collect()).not_null();
    Ok(record(items, result, context))
}

/// A row or structured value of the given type, with these fields.
pub(super) fn record(fields: Vec<Typed>, result: FlinkType, context: &Context) -> Typed {
    let kernel = kernel!("ROW", |call| {
        let columns = (0..call.args.len()).map(|position| call.column(position)).collect::<Result<_>>()?;
        row_array(call.output, call.rows, None, columns)
    });
    apply(kernel, fields, result, &context.zone)
}
