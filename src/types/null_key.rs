//! NULL as the key of a map. Flink allows it and Arrow does not, so a reserved string stands in for it.

use std::sync::Arc;

use datafusion::arrow::array::builder::make_view;
use datafusion::arrow::array::{Array, ArrayRef, AsArray, BooleanArray, MapArray, StringViewArray, StructArray};
use datafusion::arrow::compute::nullif;

/// It starts with a noncharacter, which Unicode keeps for a program's own use.
const STAND_IN: &str = "\u{FDD0}NULL";

/// Keys that a map can hold, or `None` if one is NULL and they are not strings.
pub(crate) fn stored(keys: &ArrayRef) -> Option<ArrayRef> {
    if keys.logical_null_count() == 0 {
        return Some(Arc::clone(keys));
    }
    Some(Arc::new(StringViewArray::from_iter_values(
        keys.as_string_view_opt()?.iter().map(|key| key.unwrap_or(STAND_IN)),
    )))
}

pub(crate) fn is_null(key: &str) -> bool {
    key == STAND_IN
}

/// The keys and values of maps, with NULL for each key that stands for it.
pub(crate) fn entries(maps: &MapArray) -> StructArray {
    let restored = || {
        let keys = maps.keys().as_string_view_opt()?;
        // It is short enough to lie in its view.
        keys.views().contains(&make_view(STAND_IN.as_bytes(), 0, 0)).then_some(())?;
        let are_null = BooleanArray::from_unary(keys, is_null);
        let fields = maps.entries().fields().iter().map(|field| field.as_ref().clone().with_nullable(true));
        StructArray::try_new(fields.collect(), vec![nullif(keys, &are_null).ok()?, Arc::clone(maps.values())], None)
            .ok()
    };
    restored().unwrap_or_else(|| maps.entries().clone())
}
