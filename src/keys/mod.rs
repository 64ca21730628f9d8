//! Numbers the distinct keys of a stream, in the order in which they first come.
//!
//! DataFusion hashes and compares a key column by column. Here `columns.rs` packs it into a few words, so that
//! `table.rs` finds it with one hash and one comparison.

mod columns;
mod table;

use std::ops::Range;

use datafusion::arrow::array::ArrayRef;
use datafusion::error::Result;

use self::columns::Layout;
use self::table::Table;

/// NULL is a key like any other, `-0.0` equals `0.0`, and NaN equals NaN.
#[derive(Default)]
pub(crate) struct Keys {
    /// Chosen on seeing the first rows.
    layout: Option<Layout>,
    table: Table,
    packed: Vec<u64>,
    numbers: Vec<usize>,
}

impl Keys {
    /// The number of each row's key. With no columns, all rows have one key.
    pub(crate) fn number(&mut self, columns: &[ArrayRef], rows: usize) -> Result<&[usize]> {
        let layout = match &mut self.layout {
            Some(layout) => layout,
            unset => unset.insert(Layout::new(columns)?),
        };
        if let Some(dictionary) = layout.sole_dictionary() {
            dictionary.intern(columns, &mut self.numbers)?;
        } else {
            let width = layout.pack(columns, rows, &mut self.packed)?;
            self.table.number(&self.packed, width, &mut self.numbers)?;
        }
        Ok(&self.numbers)
    }

    /// What [`Self::number`] last gave.
    pub(crate) fn latest(&self) -> &[usize] {
        &self.numbers
    }

    pub(crate) fn count(&self) -> usize {
        self.layout.as_ref().and_then(Layout::sole_count).unwrap_or(self.table.count())
    }

    pub(crate) fn memory_size(&self) -> usize {
        self.table.memory_size() + self.layout.as_ref().map_or(0, Layout::memory_size)
    }

    /// Forgets all keys, and gives a way to get the columns of a range of their numbers.
    pub(crate) fn take(&mut self) -> Result<impl Fn(Range<usize>) -> Result<Vec<ArrayRef>> + Send + use<>> {
        let ((words, width), unpacker) = (self.table.take(), self.layout.take().map(Layout::finish).transpose()?);
        Ok(move |numbers| unpacker.as_ref().map_or(Ok(Vec::new()), |unpacker| unpacker.columns(&words, width, numbers)))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;
    use std::sync::Arc;

    use datafusion::arrow::array::{
        BooleanArray, Decimal128Array, Float32Array, Float64Array, Int8Array, Int32Array, Int64Array, StringViewArray,
    };
    use datafusion::common::ScalarValue;
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn column(kind: usize, values: &[Option<i64>]) -> ArrayRef {
        let values = values.iter().copied();
        match kind {
            0 => Arc::new(values.collect::<Int64Array>()),
            1 => Arc::new(values.map(|value| Some(value? as i32)).collect::<Int32Array>()),
            2 => Arc::new(values.map(|value| Some(value? as i8)).collect::<Int8Array>()),
            3 => Arc::new(values.map(|value| Some(i128::from(value?) << 60)).collect::<Decimal128Array>()),
            4 => Arc::new(values.map(|value| Some(value? as f64 / 4.0)).collect::<Float64Array>()),
            5 => Arc::new(values.map(|value| Some(value? as f32)).collect::<Float32Array>()),
            6 => Arc::new(values.map(|value| Some(value? > 0)).collect::<BooleanArray>()),
            _ => Arc::new(values.map(|value| Some(format!("at least {}", value?))).collect::<StringViewArray>()),
        }
    }

    fn key(columns: &[ArrayRef], row: usize) -> Vec<ScalarValue> {
        columns.iter().map(|column| ScalarValue::try_from_array(column, row).unwrap()).collect()
    }

    #[test]
    fn numbers_are_those_of_a_hash_map_and_lead_back_to_the_keys() {
        let mut random = StdRng::seed_from_u64(1);
        for round in 0..200 {
            let count = if round == 0 { 70 } else { random.random_range(0..5) };
            let kinds: Vec<usize> = (0..count).map(|_| random.random_range(0..8)).collect();
            let (mut keys, mut known) = (Keys::default(), HashMap::new());
            // NULL and long strings may first come in a later batch.
            for _ in 0..4 {
                let (rows, spread) = (random.random_range(0..700), [2, 30, 5000][random.random_range(0..3)]);
                let nulls = [0.0, 0.0, 0.2][random.random_range(0..3)];
                let mut value = |_| (!random.random_bool(nulls)).then(|| random.random_range(-spread..spread));
                let mut sliced =
                    |kind: &usize| column(*kind, &(0..=rows).map(&mut value).collect::<Vec<_>>()).slice(1, rows);
                let columns: Vec<_> = kinds.iter().map(&mut sliced).collect();
                for (row, number) in keys.number(&columns, rows).unwrap().iter().enumerate() {
                    assert_eq!(known.entry(key(&columns, row)).or_insert(*number), number);
                }
                assert_eq!(keys.count(), known.len());
            }
            let (first, end) = (known.len() / 3, known.len());
            let columns = keys.take().unwrap()(first..end).unwrap();
            (first..end).for_each(|number| assert_eq!(known[&key(&columns, number - first)], number));
        }
    }

    #[test]
    fn zeros_are_one_key_and_so_are_nans() {
        let floats: ArrayRef = Arc::new(Float64Array::from(vec![0.0, -0.0, f64::NAN, -f64::NAN]));
        assert_eq!(Keys::default().number(&[floats], 4).unwrap(), [0, 0, 1, 1]);
    }
}
