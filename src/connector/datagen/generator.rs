//! The values of one `datagen` column, as its `fields.<name>.*` options describe them.

use std::ops::RangeInclusive;
use std::str::FromStr;
use std::sync::Arc;

use datafusion::arrow::array::{
    ArrayRef, BinaryArray, BooleanArray, Decimal128Array, Float64Array, Int64Array, ListArray, MapArray,
    StringViewArray, StringViewBuilder, StructArray, TimestampMillisecondArray, new_null_array,
};
use datafusion::arrow::buffer::OffsetBuffer;
use datafusion::arrow::compute::{cast, filter, nullif};
use datafusion::arrow::datatypes::DataType;
use datafusion::arrow::row::{RowConverter, SortField};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use crate::cast::cast_array;
use crate::error::{Result, invalid, unsupported};
use crate::format::Options;
use crate::java::Zone;
use crate::java::text::parse_decimal;
use crate::types::{FlinkType, MAX_LENGTH, TypeKind};

/// The most bytes that one generated value may have.
const VALUE_LIMIT: u64 = 64 << 20;

#[derive(Debug, Clone)]
pub(super) struct Generator {
    kind: TypeKind,
    values: Values,
    null_rate: f64,
    zone: Zone,
    /// A plan may scan one mention of a table twice, and must then see the same rows.
    seed: u64,
}

#[derive(Debug, Clone)]
enum Values {
    Null,
    Sequence(RangeInclusive<i64>),
    Booleans,
    Integers(RangeInclusive<i64>),
    Decimals(RangeInclusive<i128>),
    Floats(RangeInclusive<f64>),
    /// Text or bytes of a length in this range.
    Strings(RangeInclusive<usize>),
    /// The clock, less up to this many milliseconds.
    Recent(i64),
    /// Arrays, or maps, with this many items of each part.
    Collections(usize, Vec<Generator>),
    Rows(Vec<Generator>),
}

/// The options `min` and `max`, which must lie within `all`.
fn bounds<T: PartialOrd + Copy>(
    options: &Options,
    all: RangeInclusive<T>,
    parse: impl Fn(&str) -> Option<T>,
) -> Result<RangeInclusive<T>> {
    let bound =
        |key| options.parse(key, "a value of the column", |text| parse(text.trim()).filter(|n| all.contains(n)));
    let range = bound("min")?.unwrap_or(*all.start())..=bound("max")?.unwrap_or(*all.end());
    if range.is_empty() { Err(options.refusal("min", "at most the maximum")) } else { Ok(range) }
}

fn number<T: FromStr>(text: &str) -> Option<T> {
    text.parse().ok()
}

impl Values {
    fn sequence(kind: &TypeKind, options: &Options) -> Result<Self> {
        if !(kind.is_numeric() || kind.is_string() || kind.is_binary()) {
            return Err(options.refusal("kind", &format!("'random' for a column of type {kind}")));
        }
        let bound = |key| options.required(key).and_then(|_| Ok(options.number::<i64>(key)?.unwrap_or_default()));
        let range = bound("start")?..=bound("end")?;
        if range.is_empty() { Err(options.refusal("end", "at least the start")) } else { Ok(Self::Sequence(range)) }
    }

    fn random(kind: &TypeKind, options: &Options, zone: &Zone) -> Result<Self> {
        let integers = |max: i64| bounds(options, -max - 1..=max, number).map(Self::Integers);
        let floats = |max: f64| {
            let range = bounds(options, -max..=max, number)?;
            let is_positive = options.get("min").is_none() && *range.end() > 0.0;
            Ok(Self::Floats(if is_positive { 0.0..=*range.end() } else { range }))
        };
        let part = |name: &str, of: &FlinkType| Generator::new(of, &options.under(name), zone);
        let collections = |parts| Ok(Self::Collections(options.number::<u32>("length")?.unwrap_or(3) as usize, parts));
        match kind {
            TypeKind::Null => Ok(Self::Null),
            TypeKind::Boolean => Ok(Self::Booleans),
            TypeKind::TinyInt => integers(i8::MAX.into()),
            TypeKind::SmallInt => integers(i16::MAX.into()),
            TypeKind::Int => integers(i32::MAX.into()),
            TypeKind::BigInt => integers(i64::MAX),
            TypeKind::IntervalYearMonth => bounds(options, 0..=120_000, number).map(Self::Integers),
            TypeKind::IntervalDayTime => bounds(options, 0..=i64::MAX, number).map(Self::Integers),
            TypeKind::Float => floats(f32::MAX.into()),
            TypeKind::Double => floats(f64::MAX),
            TypeKind::Decimal(precision, scale) => {
                let max = 10_i128.pow((*precision).into()) - 1;
                let clamped = |text: &str| {
                    let beyond = || number::<f64>(text).map(|number| if number < 0.0 { -max } else { max });
                    parse_decimal(text.as_bytes(), *precision, *scale).ok().or_else(beyond)
                };
                let range = bounds(options, -max..=max, clamped)?;
                let is_positive = options.get("min").is_none() && *range.end() > 0;
                Ok(Self::Decimals(if is_positive { 0..=*range.end() } else { range }))
            }
            TypeKind::Char(length) | TypeKind::Binary(length) => Ok(Self::Strings(*length as usize..=*length as usize)),
            TypeKind::VarChar(most) | TypeKind::VarBinary(most) => {
                let fits = |text: &str| number(text).filter(|length| length <= most);
                let length = options.parse("length", "a length that fits the column", fits)?;
                let length = length.unwrap_or(if *most == MAX_LENGTH { 100 } else { *most }) as usize;
                Ok(Self::Strings(if options.flag("var-len")? == Some(true) { length.min(1) } else { length }..=length))
            }
            TypeKind::Date | TypeKind::Time(_) => Ok(Self::Recent(0)),
            TypeKind::Timestamp(_) | TypeKind::TimestampLtz(_) => {
                Ok(Self::Recent(options.duration("max-past")?.map_or(0, |past| past.as_millis().min(1 << 45) as i64)))
            }
            TypeKind::Array(element) => collections(vec![part("element", element)?]),
            TypeKind::Map(key, value) => {
                collections(vec![part("key", &key.with_nullable(false))?, part("value", value)?])
            }
            TypeKind::Multiset(element) => {
                let counts =
                    Generator { values: Self::Integers(1..=10), ..Generator::sequence(0..=0, TypeKind::Int, zone) };
                collections(vec![part("element", &element.with_nullable(false))?, counts])
            }
            TypeKind::Row(fields) | TypeKind::Structured(_, fields) => {
                fields.iter().map(|field| part(&field.name, &field.data_type)).collect::<Result<_>>().map(Self::Rows)
            }
            TypeKind::Variant | TypeKind::Bitmap => Err(unsupported!("Generating values of type {kind}")),
        }
    }
}

impl Generator {
    pub(super) fn new(of: &FlinkType, options: &Options, zone: &Zone) -> Result<Self> {
        let values = match options.choice("kind", &[("random", false), ("sequence", true)])? {
            Some(true) => Values::sequence(&of.kind, options)?,
            _ => Values::random(&of.kind, options, zone)?,
        };
        let rate =
            options.parse("null-rate", "from 0 to 1", |text| number(text).filter(|n| (0.0..=1.0).contains(n)))?;
        let null_rate = rate.filter(|_| of.nullable).unwrap_or(0.0);
        let generator = Self { kind: of.kind.clone(), values, null_rate, zone: zone.clone(), seed: rand::random() };
        if generator.bytes_per_row() > VALUE_LIMIT {
            let (key, limit) = (options.full_key("length"), VALUE_LIMIT >> 20);
            return Err(invalid!("A generated value may have at most {limit} MiB. Lower '{key}'."));
        }
        Ok(generator)
    }

    pub(super) fn sequence(range: RangeInclusive<i64>, kind: TypeKind, zone: &Zone) -> Self {
        Self { kind, values: Values::Sequence(range), null_rate: 0.0, zone: zone.clone(), seed: 0 }
    }

    /// The number of values, unless there is no end to them.
    pub(super) fn length(&self) -> Option<u64> {
        match &self.values {
            Values::Sequence(range) => Some(range.end().abs_diff(*range.start()).saturating_add(1)),
            Values::Rows(fields) => fields.iter().filter_map(Self::length).min(),
            Values::Collections(items, parts) => {
                parts.iter().filter_map(Self::length).min()?.checked_div(*items as u64)
            }
            _ => None,
        }
    }

    pub(super) fn bytes_per_row(&self) -> u64 {
        let all = |parts: &[Self]| parts.iter().map(Self::bytes_per_row).sum::<u64>();
        16 + match &self.values {
            Values::Strings(lengths) => *lengths.end() as u64,
            Values::Collections(items, parts) => *items as u64 * all(parts),
            Values::Rows(fields) => all(fields),
            _ => 0,
        }
    }

    /// The values of `count` rows, from row number `first` on.
    pub(super) fn generate(&self, first: u64, count: usize) -> Result<ArrayRef> {
        let mut random = SmallRng::seed_from_u64(self.seed ^ first);
        let array = self.values(first, count, &mut random)?;
        if self.null_rate == 0.0 {
            return Ok(array);
        }
        Ok(nullif(&array, &(0..count).map(|_| random.random_bool(self.null_rate)).collect())?)
    }

    fn values(&self, first: u64, count: usize, random: &mut SmallRng) -> Result<ArrayRef> {
        let (rows, storage) = (0..count, self.kind.storage());
        let convert = |array: ArrayRef, from: TypeKind, to: &TypeKind| cast_array(&array, &from, to, &self.zone);
        Ok(match &self.values {
            Values::Null => new_null_array(&storage, count),
            Values::Sequence(range) => {
                let numbers = rows.map(|row| range.start().wrapping_add_unsigned(first + row as u64));
                let numbers = Int64Array::from_iter_values(numbers);
                match &self.kind {
                    TypeKind::BigInt => Arc::new(numbers),
                    kind if kind.is_binary() => {
                        Arc::new(BinaryArray::from_iter_values(numbers.values().iter().map(|n| n.to_be_bytes())))
                    }
                    kind if kind.is_string() => convert(Arc::new(numbers), TypeKind::BigInt, &TypeKind::STRING)?,
                    kind => convert(Arc::new(numbers), TypeKind::BigInt, kind)?,
                }
            }
            Values::Booleans => Arc::new(rows.map(|_| random.random::<bool>()).collect::<BooleanArray>()),
            Values::Integers(range) => {
                let numbers = Int64Array::from_iter_values(rows.map(|_| random.random_range(range.clone())));
                match self.kind {
                    TypeKind::IntervalYearMonth => cast(&cast(&numbers, &DataType::Int32)?, &storage)?,
                    _ => cast(&numbers, &storage)?,
                }
            }
            Values::Decimals(range) => {
                let unscaled = rows.map(|_| random.random_range(range.clone()));
                Arc::new(Decimal128Array::from_iter_values(unscaled).with_data_type(storage))
            }
            Values::Floats(range) => {
                let (min, max) = (*range.start(), *range.end());
                let between = |share: f64| (min * (1.0 - share) + max * share).clamp(min, max);
                cast(&Float64Array::from_iter_values(rows.map(|_| between(random.random()))), &storage)?
            }
            Values::Strings(lengths) => cast(&hexadecimal(lengths, count, random), &storage)?,
            Values::Recent(past) => {
                let now = jiff::Timestamp::now().as_millisecond();
                let instants =
                    TimestampMillisecondArray::from_iter_values(rows.map(|_| now - random.random_range(0..=*past)));
                convert(Arc::new(instants.with_timezone("UTC")), TypeKind::TimestampLtz(3), &self.kind)?
            }
            Values::Collections(items, parts) => {
                let generate = |part: &Self| part.generate(first.wrapping_mul(*items as u64), count * items);
                collections(&storage, count, *items, parts.iter().map(generate).collect::<Result<_>>()?)?
            }
            Values::Rows(parts) => {
                let fields = if let DataType::Struct(fields) = storage { fields } else { Default::default() };
                let arrays = parts.iter().map(|part| part.generate(first, count)).collect::<Result<_>>()?;
                Arc::new(StructArray::try_new_with_length(fields, arrays, None, count)?)
            }
        })
    }
}

fn hexadecimal(lengths: &RangeInclusive<usize>, count: usize, random: &mut SmallRng) -> StringViewArray {
    let (mut strings, mut digits) = (StringViewBuilder::with_capacity(count), Vec::new());
    for _ in 0..count {
        digits.resize(random.random_range(lengths.clone()), 0);
        random.fill(digits.as_mut_slice());
        digits.iter_mut().for_each(|digit| *digit = b"0123456789abcdef"[usize::from(*digit % 16)]);
        strings.append_value(str::from_utf8(&digits).unwrap_or_default());
    }
    strings.finish()
}

/// Arrays or maps of `items` items each. A map is shorter if it drew a key twice.
fn collections(storage: &DataType, count: usize, items: usize, parts: Vec<ArrayRef>) -> Result<ArrayRef> {
    if let (DataType::List(field), [elements]) = (storage, parts.as_slice()) {
        let offsets = OffsetBuffer::from_lengths(std::iter::repeat_n(items, count));
        return Ok(Arc::new(ListArray::try_new(Arc::clone(field), offsets, Arc::clone(elements), None)?));
    }
    let DataType::Map(entries, _) = storage else { return Err(unsupported!("Generating {storage}")) };
    let DataType::Struct(pair) = entries.data_type() else { return Err(unsupported!("Generating {storage}")) };
    let keys = RowConverter::new(vec![SortField::new(parts[0].data_type().clone())])?.convert_columns(&parts[..1])?;
    let mut seen = foldhash::HashSet::default();
    let is_new: BooleanArray = keys.iter().enumerate().map(|(index, key)| seen.insert((index / items, key))).collect();
    let offsets = OffsetBuffer::from_lengths((0..count).map(|row| is_new.slice(row * items, items).true_count()));
    let parts = parts.iter().map(|part| filter(part, &is_new)).collect::<Result<_, _>>()?;
    Ok(Arc::new(MapArray::try_new(
        Arc::clone(entries),
        offsets,
        StructArray::try_new(pair.clone(), parts, None)?,
        None,
        false,
    )?))
}
