//! Turns values into arrays. Only what the table declares is decoded, so the rest of a file may have any type.

use std::mem::take;
use std::sync::Arc;

use datafusion::arrow::array::{
    Array, ArrayRef, BinaryBuilder, BooleanArray, Decimal128Array, Decimal256Array, Float32Array, Float64Array,
    Int32Array, Int64Array, ListArray, MapArray, NullArray, StringViewArray, StructArray, UInt32Array, new_empty_array,
};
use datafusion::arrow::buffer::OffsetBuffer;
use datafusion::arrow::compute::{self, interleave};
use datafusion::arrow::datatypes::{
    DECIMAL128_MAX_PRECISION, DECIMAL256_MAX_PRECISION, DataType, Field, FieldRef, Fields, TimeUnit, i256,
};

use super::binary::{Cursor, damaged};
use super::schema::{Content, Schema, Type, TypeId};
use crate::error::{Result, failed};
use crate::format::VALUE_BYTES;
use crate::format::typed_files::{checked_cast, conform, find, uuid_text};
use crate::types::TypeKind;

/// The values of one type so far.
pub(super) enum Decoder {
    Null(usize),
    Boolean(Vec<bool>),
    Int(Vec<i32>, DataType),
    Long(Vec<i64>, DataType),
    Float(Vec<f32>),
    Double(Vec<f64>),
    Bytes {
        size: Option<usize>,
        content: Content,
        values: BinaryBuilder,
    },
    Decimal {
        size: Option<usize>,
        scale: i8,
        values: Vec<i256>,
    },
    Enum {
        symbols: StringViewArray,
        picks: Vec<u32>,
    },
    /// The items of arrays, or the keys and the values of maps.
    Collection {
        lengths: Vec<usize>,
        parts: Vec<Decoder>,
    },
    Record(Record, usize),
    /// Each pick is a branch and a place among its values.
    Union {
        kind: TypeKind,
        branches: Vec<(Decoder, usize)>,
        picks: Vec<(usize, usize)>,
    },
    /// What the file has, and the table. It is an error only once there is such a value, which in a union may be never.
    Unfit(&'static str, TypeKind),
}

/// The fields of a record, each with a decoder if it is wanted.
pub(super) struct Record(Vec<(String, TypeId, Option<Decoder>)>);

/// The names of a record's fields, to be matched with the table's.
pub(super) fn names_of(fields: &[(String, TypeId)]) -> Fields {
    fields.iter().map(|(name, _)| Field::new(name, DataType::Null, true)).collect()
}

fn field_of(name: &str, array: &dyn Array, is_nullable: bool) -> FieldRef {
    Arc::new(Field::new(name, array.data_type().clone(), is_nullable))
}

impl Record {
    /// `wanted` gives the index of each field to decode, and its type in the table.
    pub(super) fn new<'a>(
        schema: &Schema,
        fields: &[(String, TypeId)],
        wanted: impl Iterator<Item = (usize, &'a TypeKind)>,
    ) -> Self {
        let mut fields: Vec<_> = fields.iter().map(|(name, id)| (name.clone(), *id, None)).collect();
        for (index, kind) in wanted {
            fields[index].2 = Some(Decoder::new(schema, fields[index].1, kind));
        }
        Self(fields)
    }

    pub(super) fn decode(&mut self, cursor: &mut Cursor) -> Result<()> {
        cursor.count_parts(self.0.len())?;
        self.0.iter_mut().try_for_each(|(name, id, decoder)| match decoder {
            Some(decoder) => decoder.decode(cursor).map_err(|error| failed!("field '{name}': {error}")),
            None => cursor.skip(*id, 0),
        })
    }

    /// Takes the values of the wanted fields.
    pub(super) fn finish(&mut self, rows: usize) -> Result<StructArray> {
        let (mut fields, mut arrays) = (Vec::new(), Vec::new());
        for (name, _, decoder) in &mut self.0 {
            let Some(decoder) = decoder else { continue };
            let array = decoder.finish().map_err(|error| failed!("field '{name}': {error}"))?;
            fields.push(field_of(name, &array, true));
            arrays.push(array);
        }
        Ok(StructArray::try_new_with_length(fields.into(), arrays, None, rows)?)
    }
}

impl Decoder {
    #[recursive::recursive]
    fn new(schema: &Schema, id: TypeId, kind: &TypeKind) -> Self {
        let bytes = |size, content| Self::Bytes { size, content, values: BinaryBuilder::with_capacity(0, 0) };
        let collection = |parts| Self::Collection { lengths: Vec::new(), parts };
        let map = |id, kind| collection(vec![bytes(None, Content::Text), Self::new(schema, id, kind)]);
        match (&schema.types[id], kind) {
            (Type::Null, _) => Self::Null(0),
            (Type::Boolean, _) => Self::Boolean(Vec::new()),
            // As in Flink, a time is also its bare number, and a bare `long` also a timestamp in milliseconds.
            (Type::Int(_), _) if kind.is_integer() => Self::Int(Vec::new(), DataType::Int32),
            (Type::Long(_), _) if kind.is_integer() => Self::Long(Vec::new(), DataType::Int64),
            (Type::Long(DataType::Int64), TypeKind::Timestamp(_) | TypeKind::TimestampLtz(_)) => {
                Self::Long(Vec::new(), DataType::Timestamp(TimeUnit::Millisecond, None))
            }
            (Type::Int(logical), _) => Self::Int(Vec::new(), logical.clone()),
            (Type::Long(logical), _) => Self::Long(Vec::new(), logical.clone()),
            (Type::Float, _) => Self::Float(Vec::new()),
            (Type::Double, _) => Self::Double(Vec::new()),
            (&Type::Bytes(size, Content::Decimal { scale }), _) => Self::Decimal { size, scale, values: Vec::new() },
            (&Type::Bytes(size, Content::Uuid), _) if !kind.is_string() => bytes(size, Content::Plain),
            (&Type::Bytes(size, content), _) => bytes(size, content),
            (Type::Enum(all), _) => Self::Enum { symbols: StringViewArray::from_iter_values(all), picks: Vec::new() },
            (Type::Array(item), TypeKind::Array(element)) => collection(vec![Self::new(schema, *item, &element.kind)]),
            (Type::Map(id), TypeKind::Map(_, value)) => map(*id, &value.kind),
            (Type::Map(id), TypeKind::Multiset(_)) => map(*id, &TypeKind::Int),
            (Type::Record(fields), _) if let Some(declared) = kind.fields() => {
                let names = names_of(fields);
                let wanted = declared.iter().filter_map(|f| Some((find(&names, &f.name)?, &f.data_type.kind)));
                Self::Record(Record::new(schema, fields, wanted), 0)
            }
            (Type::Union(branches), _) => Self::Union {
                kind: kind.clone(),
                branches: branches.iter().map(|branch| (Self::new(schema, *branch, kind), 0)).collect(),
                picks: Vec::new(),
            },
            (Type::Array(_), _) => Self::Unfit("an array", kind.clone()),
            (Type::Map(_), _) => Self::Unfit("a map", kind.clone()),
            (Type::Record(_), _) => Self::Unfit("a record", kind.clone()),
        }
    }

    fn decode(&mut self, cursor: &mut Cursor) -> Result<()> {
        cursor.memory += VALUE_BYTES;
        match self {
            Self::Null(count) => *count += 1,
            Self::Boolean(values) => values.push(cursor.chunk()? != [0]),
            Self::Int(values, _) => values.push(cursor.long()?.try_into().map_err(|_| damaged())?),
            Self::Long(values, _) => values.push(cursor.long()?),
            Self::Float(values) => values.push(f32::from_le_bytes(cursor.chunk()?)),
            Self::Double(values) => values.push(f64::from_le_bytes(cursor.chunk()?)),
            Self::Bytes { size, values, .. } => {
                let bytes = cursor.bytes(*size)?;
                cursor.memory += bytes.len();
                values.append_value(bytes);
            }
            Self::Decimal { size, values, .. } => values.push(unscaled(cursor.bytes(*size)?)?),
            Self::Enum { symbols, picks } => {
                let pick = cursor.index(symbols.len())?;
                cursor.memory += symbols.value(pick).len();
                picks.push(pick as u32);
            }
            Self::Collection { lengths, parts } => {
                lengths.push(cursor.items(|cursor| parts.iter_mut().try_for_each(|part| part.decode(cursor)))?);
            }
            Self::Record(record, rows) => record.decode(cursor).map(|()| *rows += 1)?,
            Self::Union { branches, picks, .. } => {
                let index = cursor.index(branches.len())?;
                let (branch, count) = &mut branches[index];
                branch.decode(cursor)?;
                picks.push((index, *count));
                *count += 1;
            }
            Self::Unfit(found, kind) => return Err(failed!("the file has {found} where the table has {kind}.")),
        }
        Ok(())
    }

    /// Takes the values so far, in a type that [`conform`] converts.
    fn finish(&mut self) -> Result<ArrayRef> {
        Ok(match self {
            Self::Null(count) => Arc::new(NullArray::new(take(count))),
            Self::Boolean(values) => Arc::new(BooleanArray::from(take(values))),
            Self::Int(values, logical) => checked_cast(&Int32Array::from(take(values)), logical)?,
            Self::Long(values, logical) => checked_cast(&Int64Array::from(take(values)), logical)?,
            Self::Float(values) => Arc::new(Float32Array::from(take(values))),
            Self::Double(values) => Arc::new(Float64Array::from(take(values))),
            Self::Bytes { content: Content::Text, values, .. } => checked_cast(&values.finish(), &DataType::Utf8)?,
            Self::Bytes { content: Content::Uuid, values, .. } => uuid_text(&values.finish())?,
            Self::Bytes { values, .. } => Arc::new(values.finish()),
            Self::Decimal { scale, values, .. } => decimals(take(values), *scale)?,
            Self::Enum { symbols, picks } => compute::take(symbols, &UInt32Array::from(take(picks)), None)?,
            Self::Collection { lengths, parts } => {
                collections(take(lengths), parts.iter_mut().map(Self::finish).collect::<Result<_>>()?)?
            }
            Self::Record(record, rows) => Arc::new(record.finish(take(rows))?),
            Self::Union { kind, branches, picks } => {
                let (none, picks) = (new_empty_array(&kind.storage()), take(picks));
                let values = |(branch, count): &mut (Self, usize)| match take(count) {
                    0 => Ok(Arc::clone(&none)),
                    _ => conform(&branch.finish()?, kind),
                };
                let branches = branches.iter_mut().map(values).collect::<Result<Vec<_>>>()?;
                match branches.iter().chain([&none]).find(|branch| branch.len() == picks.len()) {
                    Some(only) => Arc::clone(only),
                    None => interleave(&branches.iter().map(AsRef::as_ref).collect::<Vec<_>>(), &picks)?,
                }
            }
            Self::Unfit(..) => Arc::new(NullArray::new(0)),
        })
    }
}

/// A big-endian number in two's complement.
fn unscaled(bytes: &[u8]) -> Result<i256> {
    let sign = if bytes.first().is_some_and(|first| *first >= 0x80) { 0xFF } else { 0 };
    let (excess, kept) = bytes.split_at(bytes.len().saturating_sub(32));
    let mut wide = [sign; 32];
    wide[32 - kept.len()..].copy_from_slice(kept);
    let fits = excess.iter().all(|byte| *byte == sign) && (wide[0] ^ sign) < 0x80;
    if fits { Ok(i256::from_be_bytes(wide)) } else { Err(failed!("a decimal is too large.")) }
}

/// Decimals in 128 bits if they fit, where they convert faster. Only the table's precision limits them.
fn decimals(values: Vec<i256>, scale: i8) -> Result<ArrayRef> {
    const LIMIT: u128 = 10_u128.pow(DECIMAL128_MAX_PRECISION as u32);
    let narrow = |value: &i256| value.to_i128().filter(|value| value.unsigned_abs() < LIMIT);
    Ok(match values.iter().map(narrow).collect::<Option<Vec<_>>>() {
        Some(values) if scale <= DECIMAL128_MAX_PRECISION as i8 => {
            Arc::new(Decimal128Array::from(values).with_precision_and_scale(DECIMAL128_MAX_PRECISION, scale)?)
        }
        _ => Arc::new(Decimal256Array::from(values).with_precision_and_scale(DECIMAL256_MAX_PRECISION, scale)?),
    })
}

fn collections(lengths: Vec<usize>, parts: Vec<ArrayRef>) -> Result<ArrayRef> {
    i32::try_from(parts[0].len()).map_err(|_| failed!("an array or map is too long."))?;
    let offsets = OffsetBuffer::from_lengths(lengths);
    if let [items] = &parts[..] {
        return Ok(Arc::new(ListArray::try_new(field_of("item", items, true), offsets, Arc::clone(items), None)?));
    }
    let fields = [field_of("key", &parts[0], false), field_of("value", &parts[1], true)];
    let entries = StructArray::try_new(fields.into(), parts, None)?;
    Ok(Arc::new(MapArray::try_new(field_of("entries", &entries, false), offsets, entries, None, false)?))
}
