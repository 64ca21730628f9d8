//! Walks the leaves of nested arrays, which are a Parquet file's columns.

use std::ops::Range;
use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, ListArray, MapArray, StructArray};
use datafusion::arrow::datatypes::{DataType, Field, FieldRef, Fields};

use crate::error::Result;
use crate::format::typed_files::find;
use crate::types::TypeKind;

/// Takes a leaf and the type that the table declares for it, if it has one.
pub(super) type LeafChange<'a> = dyn FnMut(&ArrayRef, Option<&TypeKind>) -> Result<ArrayRef> + 'a;

/// An array with `change` applied to each of its leaves, in order.
#[recursive::recursive]
pub(super) fn map_leaf_arrays(array: &ArrayRef, kind: Option<&TypeKind>, change: &mut LeafChange) -> Result<ArrayRef> {
    let holding = |field: &FieldRef, values: &dyn Array| -> FieldRef {
        Arc::new(Field::clone(field).with_data_type(values.data_type().clone()))
    };
    let mut parts = |array: &StructArray, kinds: &[Option<&TypeKind>]| {
        let columns = array.columns().iter().zip(kinds).map(|(column, kind)| map_leaf_arrays(column, *kind, change));
        let columns = columns.collect::<Result<Vec<_>>>()?;
        let fields: Fields = array.fields().iter().zip(&columns).map(|(field, part)| holding(field, part)).collect();
        Ok::<_, crate::Error>(StructArray::try_new_with_length(fields, columns, array.nulls().cloned(), array.len())?)
    };
    Ok(match array.data_type() {
        DataType::Struct(stored) => {
            let mut kinds = vec![None; stored.len()];
            for field in kind.and_then(TypeKind::fields).unwrap_or_default() {
                if let Some(index) = find(stored, &field.name) {
                    kinds[index] = Some(&field.data_type.kind);
                }
            }
            Arc::new(parts(array.as_struct(), &kinds)?)
        }
        DataType::Map(..) => {
            let (field, offsets, entries, nulls, is_sorted) = array.as_map().clone().into_parts();
            let entries = match kind {
                Some(TypeKind::Map(key, value)) => parts(&entries, &[Some(&key.kind), Some(&value.kind)])?,
                Some(TypeKind::Multiset(key)) => parts(&entries, &[Some(&key.kind), None])?,
                _ => parts(&entries, &[None, None])?,
            };
            Arc::new(MapArray::try_new(holding(&field, &entries), offsets, entries, nulls, is_sorted)?)
        }
        DataType::List(_) => {
            let (field, offsets, values, nulls) = array.as_list::<i32>().clone().into_parts();
            let element = if let Some(TypeKind::Array(element)) = kind { Some(&element.kind) } else { None };
            let values = map_leaf_arrays(&values, element, change)?;
            Arc::new(ListArray::try_new(holding(&field, &values), offsets, values, nulls)?)
        }
        _ => change(array, kind)?,
    })
}

/// The bytes of text and binary values in some rows, however many of them share one entry of a dictionary.
#[recursive::recursive]
pub(super) fn text_bytes(array: &dyn Array, rows: Range<usize>) -> u64 {
    let items = |offsets: &[i32]| offsets[rows.start] as usize..offsets[rows.end] as usize;
    let lengths = |views: &[u128]| views[rows.clone()].iter().map(|view| u64::from(*view as u32)).sum();
    match array.data_type() {
        DataType::Utf8View => lengths(array.as_string_view().views()),
        DataType::BinaryView => lengths(array.as_binary_view().views()),
        DataType::List(_) => text_bytes(array.as_list::<i32>().values(), items(array.as_list::<i32>().offsets())),
        DataType::Map(..) => text_bytes(array.as_map().entries(), items(array.as_map().offsets())),
        DataType::Struct(_) => array.as_struct().columns().iter().map(|part| text_bytes(part, rows.clone())).sum(),
        _ => 0,
    }
}
