//! Turns the gathered rows of each group into its result.

use std::ops::Range;
use std::sync::Arc;

use datafusion::arrow::array::{
    Array, ArrayRef, AsArray, BinaryBuilder, BinaryViewBuilder, Decimal128Array, Float64Array, Int32Array, ListArray,
    MapArray, StringViewArray, StringViewBuilder, StructArray, UInt32Array,
};
use datafusion::arrow::buffer::{NullBuffer, OffsetBuffer};
use datafusion::arrow::compute::{SortOptions, take};
use datafusion::arrow::datatypes::{DataType, Decimal128Type, FieldRef, Float64Type, Int32Type, Int64Type};
use datafusion::arrow::row::{RowConverter, Rows, SortField};
use indexmap::IndexMap;
use roaring::RoaringBitmap;
use serde::{Deserialize, Serialize};

use crate::array_function::ArrayFunction;
use crate::error::{Result, failed};
use crate::functions::write_bitmap;
use crate::java::json::{write_joined, write_string};
use crate::types::{MAX_DECIMAL_PRECISION, TypeKind};

/// A function of a list of rows. The rows hold the outcome's values, the aggregated one last, and then the sort keys.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Finish {
    pub(super) outcome: Outcome,
    pub distinct: bool,
    /// Whether each sort key ascends, and whether NULL comes first.
    pub order: Vec<(bool, bool)>,
    pub result: TypeKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Outcome {
    Array,
    Multiset,
    /// From a separator and a string.
    Joined,
    JsonArray,
    /// From a key and a value's JSON text.
    JsonObject,
    Bitmap(BitmapOp),
    /// From the wanted fractions, a frequency and a number.
    Percentile,
    /// Of `DOUBLE`, or of decimals with 38 digits.
    Sum,
    /// Of `DOUBLE`.
    Variance {
        of_sample: bool,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum BitmapOp {
    Build,
    And,
    Or,
    Xor,
}

impl Outcome {
    pub(super) fn depends_on_order(self) -> bool {
        matches!(self, Self::Array | Self::Multiset | Self::Joined | Self::JsonArray)
    }
}

/// The rows of each group, in order and without unwanted repeats.
struct Groups {
    rows: Vec<u32>,
    ranges: Vec<Range<usize>>,
}

impl Groups {
    fn iter(&self) -> impl Iterator<Item = impl ExactSizeIterator<Item = usize> + Clone> {
        self.ranges.iter().map(|range| self.rows[range.clone()].iter().map(|row| *row as usize))
    }

    fn non_empty(&self) -> Option<NullBuffer> {
        Some(self.ranges.iter().map(|range| !range.is_empty()).collect())
    }
}

fn comparable(columns: &[ArrayRef], options: impl Iterator<Item = SortOptions>) -> Result<Rows> {
    let fields = columns
        .iter()
        .zip(options)
        .map(|(column, options)| SortField::new_with_options(column.data_type().clone(), options));
    Ok(RowConverter::new(fields.collect())?.convert_columns(columns)?)
}

fn identities(values: &ArrayRef) -> Result<Rows> {
    comparable(std::slice::from_ref(values), std::iter::once(SortOptions::default()))
}

impl ArrayFunction for Finish {
    fn name(&self) -> &'static str {
        "finish_aggregate"
    }

    fn result_type(&self, _: &DataType) -> DataType {
        self.result.storage()
    }

    fn evaluate(&self, argument: &ArrayRef) -> Result<ArrayRef> {
        let lists = argument.as_list::<i32>();
        if matches!(self.outcome, Outcome::Joined | Outcome::JsonArray | Outcome::JsonObject) {
            super::collecting::ensure_texts_fit(lists)?;
        }
        let (first, end) = (lists.value_offsets()[0] as usize, lists.value_offsets()[lists.len()] as usize);
        let rows = lists.values().slice(first, end - first);
        let columns = rows.as_struct().columns();
        let (values, keys) = columns.split_at(columns.len() - self.order.len());
        let value = &values[values.len() - 1];
        let groups = self.arrange(lists, value, keys)?;
        match (self.outcome, &self.result.storage()) {
            (Outcome::Array, DataType::List(item)) => {
                let items = take(value, &UInt32Array::from(groups.rows.clone()), None)?;
                let offsets = OffsetBuffer::from_lengths(groups.ranges.iter().map(Range::len));
                Ok(Arc::new(ListArray::try_new(Arc::clone(item), offsets, items, groups.non_empty())?))
            }
            (Outcome::Multiset, DataType::Map(entries, _)) => multisets(&groups, value, entries),
            (Outcome::Joined, _) => Ok(joined(&groups, &values[0], value)),
            (Outcome::JsonArray, _) => json_arrays(&groups, value.as_string_view()),
            (Outcome::JsonObject, _) => json_objects(&groups, values[0].as_string_view(), value.as_string_view()),
            (Outcome::Bitmap(op), _) => bitmaps(&groups, op, value),
            (Outcome::Sum, _) => Ok(sums(&groups, value)),
            (Outcome::Variance { of_sample }, _) => Ok(variances(&groups, value.as_primitive(), of_sample)),
            _ => percentiles(&groups, &values[0], &values[1], value),
        }
    }
}

impl Finish {
    fn arrange(&self, lists: &ListArray, value: &ArrayRef, keys: &[ArrayRef]) -> Result<Groups> {
        let options = self.order.iter().map(|(ascending, nulls_first)| SortOptions::new(!ascending, *nulls_first));
        let order = (!keys.is_empty()).then(|| comparable(keys, options)).transpose()?;
        let identities = self.distinct.then(|| identities(value)).transpose()?;
        let (mut groups, mut rows) = (Groups { rows: Vec::new(), ranges: Vec::new() }, Vec::new());
        let first = lists.value_offsets()[0];
        for (group, bounds) in lists.value_offsets().windows(2).enumerate() {
            rows.extend(((bounds[0] - first) as u32..(bounds[1] - first) as u32).filter(|_| lists.is_valid(group)));
            if let Some(order) = &order {
                rows.sort_by_key(|row| order.row(*row as usize));
            }
            if let Some(identities) = &identities {
                let mut seen = hashbrown::HashSet::new();
                rows.retain(|row| seen.insert(identities.row(*row as usize)));
            }
            groups.ranges.push(groups.rows.len()..groups.rows.len() + rows.len());
            groups.rows.append(&mut rows);
        }
        Ok(groups)
    }
}

fn multisets(groups: &Groups, values: &ArrayRef, entries: &FieldRef) -> Result<ArrayRef> {
    let DataType::Struct(fields) = entries.data_type() else { return Err(failed!("A multiset has no entries.")) };
    let identities = identities(values)?;
    let (mut kept, mut counts, mut lengths, mut seen) = (Vec::new(), Vec::new(), Vec::new(), IndexMap::new());
    for rows in groups.iter() {
        rows.for_each(|row| seen.entry(identities.row(row)).or_insert((row as u32, 0)).1 += 1);
        lengths.push(seen.len());
        for (_, (row, count)) in seen.drain(..) {
            kept.push(row);
            counts.push(count);
        }
    }
    let columns = vec![take(values, &UInt32Array::from(kept), None)?, Arc::new(Int32Array::from(counts))];
    let pairs = StructArray::try_new(fields.clone(), columns, None)?;
    Ok(Arc::new(MapArray::try_new(Arc::clone(entries), OffsetBuffer::from_lengths(lengths), pairs, None, false)?))
}

fn sums(groups: &Groups, values: &ArrayRef) -> ArrayRef {
    if let Some(floats) = values.as_primitive_opt::<Float64Type>() {
        return Arc::new(
            groups.iter().map(|rows| rows.map(|row| floats.value(row)).reduce(|a, b| a + b)).collect::<Float64Array>(),
        );
    }
    let decimals = values.as_primitive::<Decimal128Type>();
    let sums = groups.iter().map(|mut rows| {
        let first = decimals.value(rows.next()?);
        rows.try_fold(first, |sum, row| sum.checked_add(decimals.value(row)))
    });
    Arc::new(
        sums.collect::<Decimal128Array>()
            .null_if_overflow_precision(MAX_DECIMAL_PRECISION)
            .with_data_type(values.data_type().clone()),
    )
}

fn variances(groups: &Groups, values: &Float64Array, of_sample: bool) -> ArrayRef {
    let variances = groups.iter().map(|rows| {
        let divisor = rows.len().checked_sub(of_sample.into()).filter(|divisor| *divisor > 0)?;
        let numbers = rows.map(|row| values.value(row));
        let mean = numbers.clone().sum::<f64>() / numbers.len() as f64;
        Some(numbers.map(|number| (number - mean).powi(2)).sum::<f64>() / divisor as f64)
    });
    Arc::new(variances.collect::<Float64Array>())
}

fn joined(groups: &Groups, separators: &ArrayRef, strings: &ArrayRef) -> ArrayRef {
    let (separators, strings) = (separators.as_string_view(), strings.as_string_view());
    let (mut results, mut text) = (StringViewBuilder::new(), String::new());
    for rows in groups.iter() {
        text.clear();
        for (position, row) in rows.clone().enumerate() {
            text.push_str(if position > 0 && separators.is_valid(row) { separators.value(row) } else { "" });
            text.push_str(strings.value(row));
        }
        results.append_option((rows.len() > 0).then_some(&text));
    }
    Arc::new(results.finish())
}

fn write_json(out: &mut Vec<u8>, texts: &StringViewArray, row: usize) {
    out.extend_from_slice(if texts.is_valid(row) { texts.value(row).as_bytes() } else { b"null" });
}

/// The text that `write` makes of each group's rows.
fn texts(groups: &Groups, mut write: impl FnMut(&[u32], &mut Vec<u8>) -> Result<()>) -> Result<ArrayRef> {
    let (mut results, mut text) = (BinaryViewBuilder::new(), Vec::new());
    for range in &groups.ranges {
        text.clear();
        write(&groups.rows[range.clone()], &mut text)?;
        results.try_append_value(&text)?;
    }
    Ok(Arc::new(results.finish().to_string_view()?))
}

fn json_arrays(groups: &Groups, items: &StringViewArray) -> Result<ArrayRef> {
    texts(groups, |rows, out| {
        write_joined(out, *b"[]", rows, |row, out| write_json(out, items, *row as usize));
        Ok(())
    })
}

fn json_objects(groups: &Groups, keys: &StringViewArray, values: &StringViewArray) -> Result<ArrayRef> {
    let mut entries = Vec::new();
    texts(groups, |rows, out| {
        if rows.iter().any(|row| keys.is_null(*row as usize)) {
            return Err(failed!("A key of JSON_OBJECTAGG is NULL."));
        }
        entries.clear();
        entries.extend(rows.iter().map(|row| (keys.value(*row as usize), *row as usize)));
        entries.sort_unstable();
        if let Some([(key, _), _]) = entries.array_windows().find(|[(first, _), (second, _)]| first == second) {
            return Err(failed!("The key '{key}' occurs twice in JSON_OBJECTAGG."));
        }
        write_joined(out, *b"{}", &entries, |(key, row), out| {
            write_string(out, key.as_bytes());
            out.push(b':');
            write_json(out, values, *row);
        });
        Ok(())
    })
}

fn bitmaps(groups: &Groups, op: BitmapOp, values: &ArrayRef) -> Result<ArrayRef> {
    let read = |row| RoaringBitmap::deserialize_from(values.as_binary::<i32>().value(row));
    let (mut results, mut bytes) = (BinaryBuilder::new(), Vec::new());
    for mut rows in groups.iter() {
        let Some(first) = rows.clone().next() else {
            results.append_null();
            continue;
        };
        let bitmap = match op {
            BitmapOp::Build => rows.map(|row| values.as_primitive::<Int32Type>().value(row) as u32).collect(),
            _ => rows.by_ref().skip(1).try_fold(read(first)?, |all, row| {
                read(row).map(|next| match op {
                    BitmapOp::And => all & next,
                    BitmapOp::Xor => all ^ next,
                    _ => all | next,
                })
            })?,
        };
        bytes.clear();
        write_bitmap(&mut bytes, bitmap)?;
        results.append_value(&bytes);
    }
    Ok(Arc::new(results.finish()))
}

fn percentiles(groups: &Groups, wanted: &ArrayRef, frequencies: &ArrayRef, numbers: &ArrayRef) -> Result<ArrayRef> {
    let (frequencies, numbers) = (frequencies.as_primitive::<Int64Type>(), numbers.as_primitive::<Float64Type>());
    let (mut results, mut lengths) = (Vec::new(), Vec::new());
    for rows in groups.iter() {
        let rows = rows.filter(|row| frequencies.is_valid(*row) && frequencies.value(*row) > 0);
        let fractions =
            rows.clone().next().filter(|row| wanted.is_valid(*row)).map(|row| match wanted.as_list_opt::<i32>() {
                Some(lists) => lists.value(row),
                None => wanted.slice(row, 1),
            });
        if fractions.as_ref().is_some_and(|fractions| fractions.null_count() > 0) {
            return Err(failed!("A percentage of PERCENTILE is NULL."));
        }
        let fractions =
            fractions.as_ref().map_or(&[][..], |fractions| fractions.as_primitive::<Float64Type>().values());
        let mut ranked: Vec<_> = rows.map(|row| (numbers.value(row), frequencies.value(row) as f64)).collect();
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut total = 0.0;
        for (_, frequency) in &mut ranked {
            total += *frequency;
            *frequency = total;
        }
        let at = |rank: f64| ranked[ranked.partition_point(|(_, until)| *until <= rank).min(ranked.len() - 1)].0;
        for fraction in fractions {
            if !(0.0..=1.0).contains(fraction) {
                return Err(failed!("The percentage of PERCENTILE must be between 0 and 1, not {fraction}."));
            }
            let rank = fraction * (total - 1.0);
            let (below, above) = (at(rank.floor()), at(rank.ceil()));
            results.push(if below == above {
                below
            } else {
                (rank.ceil() - rank) * below + (rank - rank.floor()) * above
            });
        }
        lengths.push(fractions.len());
    }
    let (known, offsets) =
        (lengths.iter().map(|length| *length > 0).collect(), OffsetBuffer::<i32>::from_lengths(lengths));
    let results = Arc::new(Float64Array::from(results));
    Ok(match wanted.data_type() {
        DataType::List(item) => Arc::new(ListArray::try_new(Arc::clone(item), offsets, results, Some(known))?),
        _ => take(results.as_ref(), &Int32Array::new(offsets.inner().slice(0, offsets.len() - 1), Some(known)), None)?,
    })
}
