//! Arguments and results that are arrays, maps or rows.

use std::ops::Range;
use std::sync::Arc;

use datafusion::arrow::array::{
    Array, ArrayRef, AsArray, ListArray, MapArray, StructArray, UInt32Array, new_null_array,
};
use datafusion::arrow::buffer::{NullBuffer, OffsetBuffer};
use datafusion::arrow::compute::{interleave, take};
use datafusion::arrow::datatypes::DataType;

use super::write::appended;
use super::{Call, Numbers, ensure_room};
use crate::error::{Result, failed, unsupported};
use crate::types::{TypeKind, null_key};

/// Arrays, or maps as arrays of entries.
pub(crate) struct Lists {
    offsets: OffsetBuffer<i32>,
    /// The elements of all rows.
    pub items: ArrayRef,
    mask: usize,
}

impl Lists {
    /// The positions in `items` of a row's elements.
    #[inline]
    pub(crate) fn at(&self, row: usize) -> Range<usize> {
        let row = row & self.mask;
        self.offsets[row] as usize..self.offsets[row + 1] as usize
    }

    /// The number of elements in each row.
    pub(crate) fn sizes(&self) -> Numbers<i32> {
        let (starts, ends) = (&self.offsets[..], &self.offsets[1..]);
        Numbers::new(starts.iter().zip(ends).map(|(start, end)| end - start).collect::<Vec<_>>(), self.mask)
    }

    /// The part of `items` that holds the elements of the rows and no others, and where each row is in it.
    pub(crate) fn packed(&self, call: &Call) -> Result<(OffsetBuffer<i32>, ArrayRef)> {
        if call.skipped.is_none() && self.offsets.len() == call.rows + 1 {
            let (start, end) = (self.offsets[0], self.offsets[call.rows]);
            return Ok((
                self.offsets.clone().subtract(start),
                self.items.slice(start as usize, (end - start) as usize),
            ));
        }
        let mut picks = Vec::new();
        let (lengths, _) = call.collect(|row| {
            ensure_room(&[], picks.len().saturating_sub(self.items.len()) * size_of::<u128>())?;
            picks.extend(self.at(row).map(|item| item as u32));
            Ok(Some(self.at(row).len()))
        })?;
        Ok((offsets(&lengths)?, take(&self.items, &UInt32Array::from(picks), None)?))
    }
}

impl Call<'_> {
    pub(crate) fn lists(&self, position: usize) -> Lists {
        match self.args[position].array.as_map_opt() {
            Some(maps) => Lists { items: Arc::new(null_key::entries(maps)), ..self.stored_lists(position) },
            None => self.stored_lists(position),
        }
    }

    /// As [`Self::lists`], for a kernel that reads no keys. It saves searching them for the one that stands for NULL.
    pub(crate) fn stored_lists(&self, position: usize) -> Lists {
        let (array, mask) = (&self.args[position].array, self.args[position].mask);
        match array.as_map_opt() {
            Some(maps) => Lists { offsets: maps.offsets().clone(), items: Arc::new(maps.entries().clone()), mask },
            None => {
                let lists = array.as_list::<i32>();
                Lists { offsets: lists.offsets().clone(), items: lists.values().clone(), mask }
            }
        }
    }

    /// Values chosen from `source` by their position.
    pub(crate) fn write_items(
        &self,
        source: &dyn Array,
        mut pick: impl FnMut(usize) -> Result<Option<usize>>,
    ) -> Result<ArrayRef> {
        let (positions, nulls) = self.collect(|row| Ok(pick(row)?.map(|position| position as u32)))?;
        if source.is_empty() {
            return Ok(new_null_array(source.data_type(), self.rows));
        }
        Ok(take(source, &UInt32Array::new(positions.into(), nulls), None)?)
    }

    /// Arrays or maps of values chosen from `sources`. The picks of a row are appended to those of earlier rows.
    pub(crate) fn write_lists(
        &self,
        sources: &[&dyn Array],
        mut pick: impl FnMut(usize, &mut Vec<(usize, usize)>) -> Result<bool>,
    ) -> Result<ArrayRef> {
        let given = sources.iter().map(|source| source.len()).sum();
        let mut picks = Vec::with_capacity(given);
        let (lengths, nulls) = self.collect(|row| {
            // Each row can repeat the elements of a constant.
            ensure_room(&[], picks.len().saturating_sub(given) * size_of::<(usize, usize)>())?;
            appended(&mut picks, |out| pick(row, out))
        })?;
        list_array(self.output, offsets(&lengths)?, nulls, interleave(sources, &picks)?)
    }
}

/// Where rows of these lengths start and end.
pub(crate) fn offsets(lengths: &[usize]) -> Result<OffsetBuffer<i32>> {
    if lengths.iter().sum::<usize>() > i32::MAX as usize {
        return Err(failed!("The results for one batch of rows exceed 2 GiB."));
    }
    Ok(OffsetBuffer::from_lengths(lengths.iter().copied()))
}

/// An array of the storage of an `ARRAY`, `MAP` or `MULTISET`. The items of the last two are pairs.
pub(crate) fn list_array(
    kind: &TypeKind,
    offsets: OffsetBuffer<i32>,
    nulls: Option<NullBuffer>,
    items: ArrayRef,
) -> Result<ArrayRef> {
    match kind.storage() {
        DataType::List(field) => Ok(Arc::new(ListArray::try_new(field, offsets, items, nulls)?)),
        DataType::Map(ref field, _) if let DataType::Struct(pair) = field.data_type() => {
            let mut columns = items.as_struct().columns().to_vec();
            columns[0] = null_key::stored(&columns[0]).ok_or_else(|| unsupported!("NULL as a key of {kind}"))?;
            let entries = StructArray::try_new(pair.clone(), columns, None)?;
            Ok(Arc::new(MapArray::try_new(field.clone(), offsets, entries, nulls, false)?))
        }
        _ => Err(failed!("{kind} is not a collection.")),
    }
}

/// An array of the storage of a `ROW` or structured type.
pub(crate) fn row_array(
    kind: &TypeKind,
    rows: usize,
    nulls: Option<NullBuffer>,
    columns: Vec<ArrayRef>,
) -> Result<ArrayRef> {
    let DataType::Struct(fields) = kind.storage() else { return Err(failed!("{kind} has no fields.")) };
    Ok(Arc::new(StructArray::try_new_with_length(fields, columns, nulls, rows)?))
}
