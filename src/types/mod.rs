//! Flink's types, their derivation rules and their Arrow form.

mod arrow;
mod common;
mod display;
pub(crate) mod null_key;
pub(crate) mod timestamp;

pub(crate) use common::{common_argument_type, common_type};
pub(crate) use display::quote_identifier;
use serde::{Deserialize, Serialize};

/// The length of `STRING` and `BYTES`.
pub(crate) const MAX_LENGTH: u32 = i32::MAX as u32;
/// The most digits that a `DECIMAL` holds.
pub(crate) const MAX_DECIMAL_PRECISION: u8 = 38;

/// A Flink SQL type with its nullability. It prints as Flink's `TYPEOF` does.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FlinkType {
    /// The type apart from its own nullability.
    pub kind: TypeKind,
    /// False for `NOT NULL`.
    pub nullable: bool,
}

/// A Flink SQL type without its outermost nullability.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum TypeKind {
    /// The type of a bare `NULL`.
    Null,
    /// `BOOLEAN`
    Boolean,
    /// `TINYINT`
    TinyInt,
    /// `SMALLINT`
    SmallInt,
    /// `INT`
    Int,
    /// `BIGINT`
    BigInt,
    /// `FLOAT`
    Float,
    /// `DOUBLE`
    Double,
    /// `DECIMAL(precision, scale)`
    Decimal(u8, u8),
    /// `CHAR(length)`
    Char(u32),
    /// `VARCHAR(length)`; see [`TypeKind::STRING`].
    VarChar(u32),
    /// `BINARY(length)`
    Binary(u32),
    /// `VARBINARY(length)`; see [`TypeKind::BYTES`].
    VarBinary(u32),
    /// `DATE`
    Date,
    /// `TIME(precision)`, with at most 3 digits.
    Time(u8),
    /// `TIMESTAMP(precision)`: a wall-clock time.
    Timestamp(u8),
    /// `TIMESTAMP_LTZ(precision)`: an instant.
    TimestampLtz(u8),
    /// An interval of months.
    IntervalYearMonth,
    /// An interval of milliseconds.
    IntervalDayTime,
    /// `ARRAY<element>`
    Array(Box<FlinkType>),
    /// `MULTISET<element>`
    Multiset(Box<FlinkType>),
    /// `MAP<key, value>`
    Map(Box<FlinkType>, Box<FlinkType>),
    /// `ROW<fields>`
    Row(Vec<RowField>),
    /// `STRUCTURED<'class', fields>`
    Structured(String, Vec<RowField>),
    /// `VARIANT`
    Variant,
    /// `BITMAP`
    Bitmap,
}

/// A field of a `ROW` or structured type.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RowField {
    /// The field's name.
    pub name: String,
    /// The field's type.
    pub data_type: FlinkType,
}

/// The role of a column that windows and temporal joins can order by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum TimeAttribute {
    /// Event time: the column has a watermark.
    Rowtime,
    /// Processing time: the column is `PROCTIME()`.
    Proctime,
}

impl RowField {
    /// A field of the given name and type.
    pub fn new(name: impl Into<String>, data_type: FlinkType) -> Self {
        Self { name: name.into(), data_type }
    }
}

impl FlinkType {
    /// This type with the given nullability.
    pub(crate) fn with_nullable(&self, nullable: bool) -> Self {
        self.kind.clone().with_nullable(nullable)
    }
}

impl TypeKind {
    /// `STRING`
    pub const STRING: Self = Self::VarChar(MAX_LENGTH);
    /// `BYTES`
    pub const BYTES: Self = Self::VarBinary(MAX_LENGTH);

    /// This type, admitting NULL.
    pub fn nullable(self) -> FlinkType {
        self.with_nullable(true)
    }

    /// This type as `NOT NULL`.
    pub fn not_null(self) -> FlinkType {
        self.with_nullable(false)
    }

    pub(crate) fn with_nullable(self, nullable: bool) -> FlinkType {
        FlinkType { kind: self, nullable }
    }

    pub(crate) fn is_integer(&self) -> bool {
        matches!(self, Self::TinyInt | Self::SmallInt | Self::Int | Self::BigInt)
    }

    pub(crate) fn is_approximate(&self) -> bool {
        matches!(self, Self::Float | Self::Double)
    }

    pub(crate) fn is_numeric(&self) -> bool {
        self.is_approximate() || self.exact_digits().is_some()
    }

    pub(crate) fn is_string(&self) -> bool {
        matches!(self, Self::Char(_) | Self::VarChar(_))
    }

    pub(crate) fn is_binary(&self) -> bool {
        matches!(self, Self::Binary(_) | Self::VarBinary(_))
    }

    /// `TIMESTAMP` or `TIMESTAMP_LTZ`.
    pub(crate) fn is_timestamp(&self) -> bool {
        matches!(self, Self::Timestamp(_) | Self::TimestampLtz(_))
    }

    /// A date, time or timestamp.
    pub(crate) fn is_temporal(&self) -> bool {
        self.is_timestamp() || matches!(self, Self::Date | Self::Time(_))
    }

    pub(crate) fn is_interval(&self) -> bool {
        matches!(self, Self::IntervalYearMonth | Self::IntervalDayTime)
    }

    /// The digits of a second that a date, time or timestamp holds.
    pub(crate) fn fraction_digits(&self) -> u8 {
        match *self {
            Self::Time(digits) | Self::Timestamp(digits) | Self::TimestampLtz(digits) => digits,
            _ => 0,
        }
    }

    /// The greatest length of a character or binary string.
    pub(crate) fn length(&self) -> Option<u32> {
        match *self {
            Self::Char(length) | Self::VarChar(length) | Self::Binary(length) | Self::VarBinary(length) => Some(length),
            _ => None,
        }
    }

    /// The type of an array's elements, or of a map's or multiset's entries as rows.
    pub(crate) fn item(&self) -> Option<FlinkType> {
        let entry = |key: &FlinkType, value| {
            Self::Row(vec![RowField::new("key", key.clone()), RowField::new("value", value)]).not_null()
        };
        match self {
            Self::Array(element) => Some(*element.clone()),
            Self::Map(key, value) => Some(entry(key, *value.clone())),
            Self::Multiset(element) => Some(entry(element, Self::Int.not_null())),
            _ => None,
        }
    }

    /// The precision and scale of a decimal, or of the narrowest one that holds an integer type.
    pub(crate) fn exact_digits(&self) -> Option<(u8, u8)> {
        match *self {
            Self::TinyInt => Some((3, 0)),
            Self::SmallInt => Some((5, 0)),
            Self::Int => Some((10, 0)),
            Self::BigInt => Some((19, 0)),
            Self::Decimal(precision, scale) => Some((precision, scale)),
            _ => None,
        }
    }

    /// The digits after the point of a decimal, and 0 for any other type.
    pub(crate) fn scale(&self) -> u8 {
        self.exact_digits().map_or(0, |(_, scale)| scale)
    }

    /// The fields of a `ROW` or structured type.
    pub(crate) fn fields(&self) -> Option<&[RowField]> {
        match self {
            Self::Row(fields) | Self::Structured(_, fields) => Some(fields),
            _ => None,
        }
    }
}
