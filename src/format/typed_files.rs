//! What Parquet and Avro share: their files have schemas of their own, which must be matched with the table's.

use std::sync::Arc;

use datafusion::arrow::array::{
    Array, ArrayRef, AsArray, Decimal128Array, Int64Array, ListArray, MapArray, RecordBatch, StringViewArray,
    StructArray, UInt32Array, new_null_array,
};
use datafusion::arrow::buffer::OffsetBuffer;
use datafusion::arrow::compute::{CastOptions, cast_with_options, take_arrays};
use datafusion::arrow::datatypes::{
    ArrowPrimitiveType, DataType, FieldRef, Fields, Float32Type, Float64Type, TimeUnit, TimestampNanosecondType,
};
use num_traits::Float;
use uuid::Uuid;

use super::{FormatContext, InputFile, ReadRequest, Warnings, batch_of};
use crate::cast::cast_array;
use crate::error::{Result, failed, unsupported};
use crate::java::Zone;
use crate::types::{RowField, TypeKind, timestamp};

/// The columns of a table whose files name their columns.
#[derive(Debug, Clone)]
pub(super) struct TypedTable {
    pub columns: Vec<RowField>,
    warnings: Warnings,
}

/// The field of this name, or else the one that differs only in letter case.
pub(super) fn find(fields: &Fields, name: &str) -> Option<usize> {
    let exact = fields.iter().position(|field| field.name() == name);
    exact.or_else(|| fields.iter().position(|field| field.name().eq_ignore_ascii_case(name)))
}

impl TypedTable {
    pub(super) fn new(context: &FormatContext<'_>, format: &str) -> Result<Self> {
        fn fits(kind: &TypeKind) -> bool {
            match kind {
                TypeKind::Null | TypeKind::Variant | TypeKind::IntervalDayTime | TypeKind::IntervalYearMonth => false,
                TypeKind::Array(element) | TypeKind::Multiset(element) => fits(&element.kind),
                TypeKind::Map(key, value) => fits(&key.kind) && fits(&value.kind),
                _ => kind.fields().is_none_or(|all| !all.is_empty() && all.iter().all(|f| fits(&f.data_type.kind))),
            }
        }
        match context.columns.iter().find(|column| !fits(&column.data_type.kind)) {
            Some(column) => Err(unsupported!("In {format}, the type {} of column '{}'", column.data_type, column.name)),
            None if context.columns.is_empty() => Err(unsupported!("In {format}, a table with no stored column")),
            None => Ok(Self { columns: context.columns.to_vec(), warnings: context.warnings.clone() }),
        }
    }

    /// Matches the columns that a request needs with the fields of a file.
    pub(super) fn matched(&self, file: &InputFile, fields: &Fields, request: &Arc<ReadRequest>) -> Result<Matched> {
        if self.columns.iter().all(|column| find(fields, &column.name).is_none()) {
            let names: Vec<&str> = fields.iter().map(|field| field.name().as_str()).collect();
            return Err(file.unreadable(format!("it has none of the table's columns, but {}.", names.join(", "))));
        }
        let mut sources = vec![None; self.columns.len()];
        for column in request.needed_columns() {
            let name = &self.columns[column].name;
            sources[column] = find(fields, name);
            if sources[column].is_none() {
                self.warnings.push(format!("Column '{name}' is NULL in the files that do not have it."));
            }
        }
        let mut read: Vec<usize> = sources.iter().flatten().copied().collect();
        read.sort_unstable();
        read.dedup();
        Ok(Matched { file: file.clone(), columns: self.columns.clone(), sources, read, request: Arc::clone(request) })
    }
}

/// A request, matched with one file.
pub(super) struct Matched {
    pub file: InputFile,
    pub columns: Vec<RowField>,
    /// The file's field for each column of the table, if it is needed and there.
    pub sources: Vec<Option<usize>>,
    /// The fields to read, in order.
    pub read: Vec<usize>,
    pub request: Arc<ReadRequest>,
}

impl Matched {
    /// The type that the table has for each of the fields in `read`.
    pub(super) fn declared_types(&self) -> Vec<&TypeKind> {
        let mut kinds = vec![&TypeKind::Null; self.read.len()];
        for (column, source) in self.columns.iter().zip(&self.sources) {
            if let Some(at) = source.and_then(|field| self.read.binary_search(&field).ok()) {
                kinds[at] = &column.data_type.kind;
            }
        }
        kinds
    }

    /// The batch to give for arrays of the fields in `read`, whose first row is at `position` in the file.
    pub(super) fn batch(&self, arrays: &[ArrayRef], position: i64, rows: usize) -> Result<RecordBatch> {
        let request = &self.request;
        let convert = |&column: &usize| {
            let RowField { name, data_type } = &self.columns[column];
            let array = match self.sources[column].and_then(|field| self.read.binary_search(&field).ok()) {
                Some(at) => conform(&arrays[at], &data_type.kind),
                None => Ok(new_null_array(&data_type.kind.storage(), rows)),
            };
            match array {
                Ok(array) if data_type.nullable || array.null_count() == 0 => Ok(array),
                Ok(_) => Err(failed!("In {}: column '{name}' is NOT NULL but has no value.", self.file.name())),
                Err(error) => Err(failed!("In {}: column '{name}': {error}", self.file.name())),
            }
        };
        let mut given = request.columns.iter().map(convert).collect::<Result<Vec<_>>>()?;
        if request.positions {
            given.push(Arc::new(Int64Array::from_iter_values(position..position + rows as i64)));
        }
        let batch = batch_of(&request.schema, given, rows)?;

        let tested = |column: &usize| {
            let given = request.columns.iter().position(|given| given == column);
            given.map_or_else(|| convert(column), |at| Ok(Arc::clone(batch.column(at))))
        };
        // Each filter sees only the rows that those before it left.
        let mut kept: Option<UInt32Array> = None;
        for filter in &request.filters {
            let count = kept.as_ref().map_or(rows, Array::len);
            if count == 0 || filter.rests_for(count) {
                continue;
            }
            let arrays = filter.columns.iter().map(tested).collect::<Result<Vec<_>>>()?;
            let passed = filter
                .test(kept.as_ref().map_or(Ok(arrays.clone()), |kept| take_arrays(&arrays, kept, None))?, count)?;
            if passed.count_set_bits() < count {
                let mut indices = Vec::with_capacity(passed.count_set_bits());
                indices.extend(passed.set_indices_u32());
                kept.iter()
                    .for_each(|kept| indices.iter_mut().for_each(|index| *index = kept.values()[*index as usize]));
                kept = Some(indices.into());
            }
        }
        let Some(kept) = kept else { return Ok(batch) };
        batch_of(&request.schema, take_arrays(batch.columns(), &kept, None)?, kept.len())
    }
}

/// A cast that fails on a value that does not fit.
pub(super) fn checked_cast(array: &dyn Array, to: &DataType) -> Result<ArrayRef> {
    Ok(cast_with_options(array, to, &CastOptions { safe: false, ..CastOptions::default() })?)
}

/// An array of a file in the storage type of `kind`. Only types of one family convert, so that nothing is misread.
#[recursive::recursive]
pub(super) fn conform(array: &ArrayRef, kind: &TypeKind) -> Result<ArrayRef> {
    use DataType as Arrow;
    let (from, storage) = (array.data_type(), kind.storage());
    let is_bytes = from.is_string() || from.is_binary() || matches!(from, Arrow::FixedSizeBinary(_));
    let is_same_family = match kind {
        TypeKind::Boolean => *from == Arrow::Boolean,
        TypeKind::Decimal(..) => from.is_integer() || from.is_decimal(),
        TypeKind::Float | TypeKind::Double => from.is_numeric(),
        TypeKind::Date => matches!(from, Arrow::Date32 | Arrow::Date64 | Arrow::Int32),
        TypeKind::Time(_) => matches!(from, Arrow::Time32(_) | Arrow::Time64(_) | Arrow::Int32),
        _ if kind.is_integer() => {
            from.is_integer() || matches!(from, Arrow::Decimal128(_, 0) | Arrow::Decimal256(_, 0))
        }
        _ => is_bytes && (storage.is_string() || storage.is_binary()),
    };
    Ok(match (from, kind, &storage) {
        (Arrow::Null, ..) => new_null_array(&storage, array.len()),
        (Arrow::Dictionary(_, values), ..) => conform(&checked_cast(array, values)?, kind)?,
        (Arrow::FixedSizeBinary(_), ..) if is_same_family => conform(&checked_cast(array, &Arrow::Binary)?, kind)?,
        (_, TypeKind::Time(precision @ 0..3), _) if is_same_family => {
            cast_array(&checked_cast(array, &storage)?, &TypeKind::Time(3), &TypeKind::Time(*precision), &Zone::utc())?
        }
        (_, TypeKind::Float, _) if is_same_family => unsigned_nans::<Float32Type>(checked_cast(array, &storage)?),
        (_, TypeKind::Double, _) if is_same_family => unsigned_nans::<Float64Type>(checked_cast(array, &storage)?),
        _ if is_same_family => checked_cast(array, &storage)?,
        (Arrow::Timestamp(..) | &timestamp::WIDE, TypeKind::Timestamp(digits) | TypeKind::TimestampLtz(digits), _) => {
            timestamps(array, *digits, kind)?
        }
        (Arrow::List(_), TypeKind::Array(element), Arrow::List(field)) => {
            let (_, offsets, values, nulls) = array.as_list::<i32>().clone().into_parts();
            let (offsets, values) = own_items(offsets, &values);
            Arc::new(ListArray::try_new(Arc::clone(field), offsets, conform(&values, &element.kind)?, nulls)?)
        }
        (Arrow::Map(..), TypeKind::Map(key, value), Arrow::Map(entries, _)) => {
            map(array, &key.kind, &value.kind, entries)?
        }
        (Arrow::Map(..), TypeKind::Multiset(key), Arrow::Map(entries, _)) => {
            map(array, &key.kind, &TypeKind::Int, entries)?
        }
        (Arrow::Struct(stored), TypeKind::Row(fields) | TypeKind::Structured(_, fields), Arrow::Struct(names)) => {
            let field = |field: &RowField| match find(stored, &field.name) {
                Some(index) => conform(array.as_struct().column(index), &field.data_type.kind),
                None => Ok(new_null_array(&field.data_type.kind.storage(), array.len())),
            };
            Arc::new(StructArray::try_new(
                names.clone(),
                fields.iter().map(field).collect::<Result<_>>()?,
                array.nulls().cloned(),
            )?)
        }
        _ => return Err(failed!("the file has {from} where the table has {kind}.")),
    })
}

/// Other programs store the sign that the processor gave a NaN, by which Arrow would sort it first.
fn unsigned_nans<T: ArrowPrimitiveType<Native: Float>>(array: ArrayRef) -> ArrayRef {
    let numbers = array.as_primitive::<T>();
    if !numbers.values().iter().fold(false, |found, value| found | value.is_nan()) {
        return array;
    }
    Arc::new(numbers.unary::<_, T>(|value| if value.is_nan() { value.abs() } else { value }))
}

fn map(array: &ArrayRef, key: &TypeKind, value: &TypeKind, entries: &FieldRef) -> Result<ArrayRef> {
    let (map, DataType::Struct(pair)) = (array.as_map(), entries.data_type()) else { return Ok(Arc::clone(array)) };
    let (offsets, stored) = own_items(map.offsets().clone(), map.entries());
    let parts = [key, value].into_iter().zip(stored.as_struct().columns()).map(|(kind, part)| conform(part, kind));
    let pairs = StructArray::try_new(pair.clone(), parts.collect::<Result<_>>()?, None)?;
    Ok(Arc::new(MapArray::try_new(Arc::clone(entries), offsets, pairs, map.nulls().cloned(), false)?))
}

/// Leaves out the items that a slice of arrays or maps still holds for the other rows.
fn own_items(offsets: OffsetBuffer<i32>, items: &dyn Array) -> (OffsetBuffer<i32>, ArrayRef) {
    let (first, end) = (offsets[0] as usize, offsets[offsets.len() - 1] as usize);
    (if first == 0 { offsets } else { OffsetBuffer::from_lengths(offsets.lengths()) }, items.slice(first, end - first))
}

/// Timestamps of any unit as those of `kind`, cut to its `digits`.
fn timestamps(array: &ArrayRef, digits: u8, kind: &TypeKind) -> Result<ArrayRef> {
    let unit = if let DataType::Timestamp(unit, _) = array.data_type() { Some(*unit) } else { None };
    let stored_digits = match unit {
        Some(TimeUnit::Second | TimeUnit::Millisecond) => 3,
        Some(TimeUnit::Microsecond) => 6,
        Some(TimeUnit::Nanosecond) | None => 9,
    };
    let are_instants = *kind == TypeKind::TimestampLtz(digits);
    let from = if are_instants { TypeKind::TimestampLtz(stored_digits) } else { TypeKind::Timestamp(stored_digits) };
    let array = match unit {
        None => Arc::clone(array),
        Some(TimeUnit::Second) => checked_cast(array, &from.storage())?,
        Some(TimeUnit::Nanosecond) => {
            let wide: Decimal128Array = array.as_primitive::<TimestampNanosecondType>().unary(i128::from);
            Arc::new(wide.with_data_type(timestamp::WIDE))
        }
        Some(_) => checked_cast(&checked_cast(array, &DataType::Int64)?, &from.storage())?,
    };
    if from == *kind { Ok(array) } else { cast_array(&array, &from, kind, &Zone::utc()) }
}

/// UUIDs of 16 bytes as text.
pub(super) fn uuid_text(array: &dyn Array) -> Result<ArrayRef> {
    let text = |bytes: &[u8]| Uuid::from_slice(bytes).map(|uuid| uuid.to_string()).map_err(|error| failed!("{error}"));
    let bytes = checked_cast(array, &DataType::Binary)?;
    let texts = bytes.as_binary::<i32>().iter().map(|bytes| bytes.map(text).transpose());
    Ok(Arc::new(texts.collect::<Result<StringViewArray>>()?))
}

/// A type with `change` applied to each of its leaves, in order.
#[recursive::recursive]
pub(super) fn map_leaves(of: &DataType, change: &mut dyn FnMut(&DataType) -> DataType) -> DataType {
    let mut field =
        |field: &FieldRef| Arc::new(field.as_ref().clone().with_data_type(map_leaves(field.data_type(), change)));
    match of {
        DataType::List(item) => DataType::List(field(item)),
        DataType::Map(entries, is_sorted) => DataType::Map(field(entries), *is_sorted),
        DataType::Struct(fields) => DataType::Struct(fields.iter().map(field).collect()),
        leaf => change(leaf),
    }
}

#[cfg(test)]
mod tests {
    use datafusion::arrow::array::Float32Array;

    use super::*;

    #[test]
    fn a_stored_nan_loses_its_sign() {
        let stored: ArrayRef = Arc::new(Float32Array::from(vec![-f32::NAN, -1.0]));
        let read = conform(&stored, &TypeKind::Double).unwrap();
        let &[nan, number] = &read.as_primitive::<Float64Type>().values()[..] else { unreachable!() };
        assert!(nan.is_nan() && nan.is_sign_positive() && number == -1.0);
    }
}
