//! Compares rows by a sort order, mostly without looking at more than one integer.

use std::cmp::Ordering;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, DynComparator, make_comparator};
use datafusion::arrow::compute::{SortOptions, cast};
use datafusion::arrow::datatypes::{DataType, Decimal128Type, Float64Type, Int64Type};
use datafusion::error::Result;

/// An integer for each row, such that rows with different integers are in that order by `column`.
pub(super) fn prefixes(column: &ArrayRef, options: SortOptions) -> Result<Vec<i64>> {
    use DataType::*;
    let mut prefixes: Vec<i64> = match column.data_type() {
        Int8 | Int16 | Int32 | Int64 | Date32 | Timestamp(..) | Duration(_) => {
            cast(column, &Int64)?.as_primitive::<Int64Type>().values().to_vec()
        }
        Decimal128(..) => {
            let clamp = |value: &i128| (*value).clamp(i64::MIN.into(), i64::MAX.into()) as i64;
            column.as_primitive::<Decimal128Type>().values().iter().map(clamp).collect()
        }
        Float32 | Float64 => {
            let total_order = |bits: i64| bits ^ (((bits >> 63) as u64) >> 1) as i64;
            let floats = cast(column, &Float64)?;
            floats
                .as_primitive::<Float64Type>()
                .values()
                .iter()
                .map(|value| total_order(value.to_bits() as i64))
                .collect()
        }
        Utf8View => {
            let leading_bytes = |text: &[u8]| {
                let mut bytes = [0; 8];
                bytes.iter_mut().zip(text).for_each(|(slot, byte)| *slot = *byte);
                i64::from_be_bytes(bytes) ^ i64::MIN
            };
            column.as_string_view().bytes_iter().map(leading_bytes).collect()
        }
        _ => vec![0; column.len()],
    };
    if options.descending {
        prefixes.iter_mut().for_each(|prefix| *prefix = !*prefix);
    }
    if let Some(nulls) = column.logical_nulls() {
        let extreme = if options.nulls_first { i64::MIN } else { i64::MAX };
        (!nulls.inner()).set_indices().for_each(|row| prefixes[row] = extreme);
    }
    Ok(prefixes)
}

/// Compares a row of some sort columns with a row of others, in full.
pub(super) struct Comparator(Vec<DynComparator>);

impl Comparator {
    pub(super) fn new(left: &[ArrayRef], right: &[ArrayRef], options: &[SortOptions]) -> Result<Self> {
        let columns = left.iter().zip(right).zip(options);
        Ok(Self(
            columns.map(|((left, right), options)| make_comparator(left, right, *options)).collect::<Result<_, _>>()?,
        ))
    }

    pub(super) fn compare(&self, left: u32, right: u32) -> Ordering {
        let mut orderings = self.0.iter().map(|compare| compare(left as usize, right as usize));
        orderings.find(|ordering| ordering.is_ne()).unwrap_or(Ordering::Equal)
    }
}

/// Rows arranged key by key, and otherwise in the order in which they came.
pub(super) struct Arrangement<Row> {
    pub rows: Vec<Row>,
    /// Where each key starts in `rows`, and where the last one ends.
    pub offsets: Vec<usize>,
}

impl<Row: Copy + Default> Arrangement<Row> {
    /// `rows` gives each row with the number of its key.
    pub(super) fn new(rows: impl Iterator<Item = (u32, Row)> + Clone, key_count: usize) -> Self {
        let mut offsets = vec![0; key_count + 2];
        rows.clone().for_each(|(key, _)| offsets[key as usize + 2] += 1);
        for key in 2..offsets.len() {
            offsets[key] += offsets[key - 1];
        }
        let mut arranged = vec![Row::default(); offsets.pop().unwrap_or(0)];
        rows.for_each(|(key, row)| {
            let next = &mut offsets[key as usize + 1];
            arranged[*next] = row;
            *next += 1;
        });
        Self { rows: arranged, offsets }
    }
}

/// Sorts the rows of each key by the sort columns.
pub(super) fn sort_keys(
    rows: &mut [u32],
    offsets: &[usize],
    columns: &[ArrayRef],
    options: &[SortOptions],
) -> Result<()> {
    let Some(first) = columns.first() else { return Ok(()) };
    let (prefixes, comparator) = (prefixes(first, options[0])?, Comparator::new(columns, columns, options)?);
    let mut entries = Vec::new();
    for bounds in offsets.windows(2).filter(|bounds| bounds[1] - bounds[0] > 1) {
        let rows = &mut rows[bounds[0]..bounds[1]];
        entries.clear();
        entries.extend(rows.iter().map(|row| (prefixes[*row as usize], *row)));
        // The stable sort merges the sorted runs that time-ordered input consists of.
        entries.sort_by(|a, b| a.0.cmp(&b.0).then_with(|| comparator.compare(a.1, b.1)));
        rows.iter_mut().zip(&entries).for_each(|(row, entry)| *row = entry.1);
    }
    Ok(())
}
