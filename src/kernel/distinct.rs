//! Tells equal values of any type apart from others, for sets and the keys of maps.

use std::hash::Hash;
use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, StructArray};
use datafusion::arrow::datatypes::DataType;
use datafusion::arrow::row::{RowConverter, SortField};
use foldhash::{HashMap, HashMapExt};

use super::Call;
use super::numbers::{are_plain_integers, stored_integers};
use crate::error::Result;

/// Maps of entries chosen from `sources`. Of those with equal keys the last is kept, in the place of the first.
pub(crate) fn write_maps(
    call: &Call,
    sources: &[&ArrayRef],
    mut pick: impl FnMut(usize, &mut Vec<(usize, usize)>) -> Result<bool>,
) -> Result<ArrayRef> {
    let keys = Identities::of(&sources.iter().map(|entries| entries.as_struct().column(0)).collect::<Vec<_>>())?;
    let (mut places, mut picks) = (vec![usize::MAX; keys.count], Vec::new());
    let sources: Vec<_> = sources.iter().map(|entries| nullable_keys(entries)).collect();
    call.write_lists(&sources.iter().map(|entries| entries as &dyn Array).collect::<Vec<_>>(), |row, out| {
        picks.clear();
        let (start, present) = (out.len(), pick(row, &mut picks)?);
        for entry in picks.iter().filter(|_| present) {
            let place = &mut places[keys.at(*entry)];
            match out.get_mut(*place).filter(|_| *place >= start) {
                Some(earlier) => *earlier = *entry,
                None => {
                    *place = out.len();
                    out.push(*entry);
                }
            }
        }
        Ok(present)
    })
}

/// Entries from maps and from their constructors differ in whether their keys are declared nullable.
fn nullable_keys(entries: &ArrayRef) -> StructArray {
    let (fields, columns, nulls) = entries.as_struct().clone().into_parts();
    let fields = fields.iter().map(|field| Arc::new(field.as_ref().clone().with_nullable(true))).collect();
    StructArray::new(fields, columns, nulls)
}

/// A number for each value of some arrays, from 0 up to `count`, that is the same for equal values.
pub(crate) struct Identities {
    numbers: Vec<Vec<u32>>,
    pub count: usize,
}

impl Identities {
    pub(crate) fn of(arrays: &[&ArrayRef]) -> Result<Self> {
        if arrays[0].data_type() == &DataType::Utf8View {
            return Ok(Self::numbered(arrays.iter().map(|array| array.as_string_view().iter())));
        }
        if arrays.iter().all(|array| are_plain_integers(array)) {
            let columns: Vec<_> = arrays.iter().map(|array| stored_integers(array, usize::MAX)).collect();
            return Ok(Self::numbered(columns.iter().map(|column| column.all().iter().copied())));
        }
        let converter = RowConverter::new(vec![SortField::new(arrays[0].data_type().clone())])?;
        let encoded = arrays.iter().map(|array| converter.convert_columns(std::slice::from_ref(array)));
        Ok(Self::numbered(encoded.collect::<Result<Vec<_>, _>>()?.iter().map(|rows| rows.iter())))
    }

    fn numbered<K: Hash + Eq>(arrays: impl Iterator<Item = impl Iterator<Item = K>>) -> Self {
        let mut known = HashMap::new();
        let mut number = |value| {
            let next = known.len() as u32;
            *known.entry(value).or_insert(next)
        };
        let numbers = arrays.map(|values| values.map(&mut number).collect()).collect();
        Self { numbers, count: known.len() }
    }

    #[inline]
    pub(crate) fn at(&self, (array, position): (usize, usize)) -> usize {
        self.numbers[array][position] as usize
    }
}
