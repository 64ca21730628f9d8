//! The Arrow types that hold Flink's values.
//!
//! Plans use the *storage* type. It differs from the type that users get only for timestamps finer than
//! microseconds: Arrow's 64-bit nanoseconds end in 2262, so plans hold those as 128-bit decimals.

use std::sync::Arc;

use datafusion::arrow::datatypes::{DataType, Field, Fields, IntervalUnit, TimeUnit};

use super::{FlinkType, MAX_DECIMAL_PRECISION, RowField, TypeKind, timestamp};

impl TypeKind {
    /// The Arrow type in which results of this type reach users.
    pub fn to_arrow(&self) -> DataType {
        self.arrow_type(false)
    }

    /// The Arrow type of this type inside plans. Nested fields are all nullable, so that types that differ in
    /// nullability or length alone need no conversion.
    pub(crate) fn storage(&self) -> DataType {
        self.arrow_type(true)
    }

    fn arrow_type(&self, wide: bool) -> DataType {
        let field = |name: &str, of: &FlinkType| Field::new(name, of.kind.arrow_type(wide), true);
        let map = |key: Field, value: Field| {
            let entries = DataType::Struct(Fields::from(vec![key.with_nullable(false), value]));
            DataType::Map(Arc::new(Field::new("entries", entries, false)), false)
        };
        match self {
            Self::Null => DataType::Null,
            Self::Boolean => DataType::Boolean,
            Self::TinyInt => DataType::Int8,
            Self::SmallInt => DataType::Int16,
            Self::Int => DataType::Int32,
            Self::BigInt => DataType::Int64,
            Self::Float => DataType::Float32,
            Self::Double => DataType::Float64,
            Self::Decimal(precision, scale) => DataType::Decimal128(*precision, *scale as i8),
            Self::Char(_) | Self::VarChar(_) | Self::Variant => DataType::Utf8View,
            Self::Binary(_) | Self::VarBinary(_) | Self::Bitmap => DataType::Binary,
            Self::Date => DataType::Date32,
            Self::Time(_) => DataType::Time32(TimeUnit::Millisecond),
            Self::Timestamp(7..) | Self::TimestampLtz(7..) if wide => timestamp::WIDE,
            Self::Timestamp(precision) => DataType::Timestamp(timestamp::unit(*precision), None),
            Self::TimestampLtz(precision) => DataType::Timestamp(timestamp::unit(*precision), Some("UTC".into())),
            Self::IntervalYearMonth => DataType::Interval(IntervalUnit::YearMonth),
            Self::IntervalDayTime => DataType::Duration(TimeUnit::Millisecond),
            Self::Array(element) => DataType::List(Arc::new(field(Field::LIST_FIELD_DEFAULT_NAME, element))),
            Self::Multiset(element) => map(field("key", element), field("value", &Self::Int.not_null())),
            Self::Map(key, value) => map(field("key", key), field("value", value)),
            Self::Row(fields) | Self::Structured(_, fields) => {
                DataType::Struct(fields.iter().map(|f| field(&f.name, &f.data_type)).collect())
            }
        }
    }
}

impl FlinkType {
    /// The Flink type that holds every value of an Arrow field, if there is one.
    pub fn from_arrow(field: &Field) -> Option<Self> {
        Some(kind_of(field.data_type())?.with_nullable(field.is_nullable()))
    }

    /// A field of this type inside plans.
    pub(crate) fn storage_field(&self, name: impl Into<String>) -> Field {
        Field::new(name, self.kind.storage(), self.nullable)
    }
}

fn kind_of(arrow: &DataType) -> Option<TypeKind> {
    use DataType as Arrow;
    let nested = |field: &Field| FlinkType::from_arrow(field).map(Box::new);
    let digits = |unit: &TimeUnit| match unit {
        TimeUnit::Second => 0,
        TimeUnit::Millisecond => 3,
        TimeUnit::Microsecond => 6,
        TimeUnit::Nanosecond => 9,
    };
    Some(match arrow {
        Arrow::Null => TypeKind::Null,
        Arrow::Boolean => TypeKind::Boolean,
        Arrow::Int8 => TypeKind::TinyInt,
        Arrow::Int16 | Arrow::UInt8 => TypeKind::SmallInt,
        Arrow::Int32 | Arrow::UInt16 => TypeKind::Int,
        Arrow::Int64 | Arrow::UInt32 => TypeKind::BigInt,
        Arrow::UInt64 => TypeKind::Decimal(20, 0),
        Arrow::Float16 | Arrow::Float32 => TypeKind::Float,
        Arrow::Float64 => TypeKind::Double,
        Arrow::Decimal32(p, s) | Arrow::Decimal64(p, s) | Arrow::Decimal128(p, s) | Arrow::Decimal256(p, s) => {
            let scale = u8::try_from(*s).ok().filter(|scale| scale <= p && *p <= MAX_DECIMAL_PRECISION)?;
            TypeKind::Decimal(*p, scale)
        }
        Arrow::Utf8 | Arrow::LargeUtf8 | Arrow::Utf8View => TypeKind::STRING,
        Arrow::Binary | Arrow::LargeBinary | Arrow::BinaryView => TypeKind::BYTES,
        Arrow::FixedSizeBinary(length) => TypeKind::Binary(u32::try_from(*length).ok()?),
        Arrow::Date32 | Arrow::Date64 => TypeKind::Date,
        Arrow::Time32(unit) | Arrow::Time64(unit) => TypeKind::Time(digits(unit).min(3)),
        Arrow::Timestamp(unit, None) => TypeKind::Timestamp(digits(unit)),
        Arrow::Timestamp(unit, Some(_)) => TypeKind::TimestampLtz(digits(unit)),
        Arrow::Interval(IntervalUnit::YearMonth) => TypeKind::IntervalYearMonth,
        Arrow::Duration(_) => TypeKind::IntervalDayTime,
        Arrow::List(item) | Arrow::LargeList(item) | Arrow::FixedSizeList(item, _) => TypeKind::Array(nested(item)?),
        Arrow::Map(entries, _) => match entries.data_type() {
            Arrow::Struct(pair) if pair.len() == 2 => TypeKind::Map(nested(&pair[0])?, nested(&pair[1])?),
            _ => return None,
        },
        Arrow::Struct(fields) => {
            let fields = fields.iter().map(|f| Some(RowField::new(f.name(), FlinkType::from_arrow(f)?)));
            TypeKind::Row(fields.collect::<Option<_>>()?)
        }
        Arrow::Dictionary(_, values) => kind_of(values)?,
        _ => return None,
    })
}
