//! Types as Flink prints them.

use std::fmt::{self, Display, Formatter};

use super::{FlinkType, MAX_LENGTH, RowField, TimeAttribute, TypeKind};

/// The name in backticks, so that SQL reads it back whatever it holds.
pub(crate) fn quote_identifier(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

impl Display for FlinkType {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.kind.fmt(f)?;
        f.write_str(if self.nullable { "" } else { " NOT NULL" })
    }
}

/// With `{:#}` it has the long spelling that Flink calls serializable.
impl Display for TypeKind {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let long = f.alternate();
        let nested = |of: &FlinkType| if long { format!("{of:#}") } else { of.to_string() };
        let field_list = |fields: &[RowField]| {
            let print = |field: &RowField| format!("{} {}", quote_identifier(&field.name), nested(&field.data_type));
            fields.iter().map(print).collect::<Vec<_>>().join(", ")
        };
        match self {
            Self::Null => f.write_str("NULL"),
            Self::Boolean => f.write_str("BOOLEAN"),
            Self::TinyInt => f.write_str("TINYINT"),
            Self::SmallInt => f.write_str("SMALLINT"),
            Self::Int => f.write_str("INT"),
            Self::BigInt => f.write_str("BIGINT"),
            Self::Float => f.write_str("FLOAT"),
            Self::Double => f.write_str("DOUBLE"),
            Self::Decimal(precision, scale) => write!(f, "DECIMAL({precision}, {scale})"),
            Self::Char(length) => write!(f, "CHAR({length})"),
            Self::VarChar(MAX_LENGTH) if !long => f.write_str("STRING"),
            Self::VarChar(length) => write!(f, "VARCHAR({length})"),
            Self::Binary(length) => write!(f, "BINARY({length})"),
            Self::VarBinary(MAX_LENGTH) if !long => f.write_str("BYTES"),
            Self::VarBinary(length) => write!(f, "VARBINARY({length})"),
            Self::Date => f.write_str("DATE"),
            Self::Time(precision) => write!(f, "TIME({precision})"),
            Self::Timestamp(precision) => write!(f, "TIMESTAMP({precision})"),
            Self::TimestampLtz(precision) if long => write!(f, "TIMESTAMP({precision}) WITH LOCAL TIME ZONE"),
            Self::TimestampLtz(precision) => write!(f, "TIMESTAMP_LTZ({precision})"),
            Self::IntervalYearMonth => f.write_str("INTERVAL MONTH"),
            Self::IntervalDayTime => f.write_str("INTERVAL SECOND(3)"),
            Self::Array(element) => write!(f, "ARRAY<{}>", nested(element)),
            Self::Multiset(element) => write!(f, "MULTISET<{}>", nested(element)),
            Self::Map(key, value) => write!(f, "MAP<{}, {}>", nested(key), nested(value)),
            Self::Row(fields) => write!(f, "ROW<{}>", field_list(fields)),
            Self::Structured(class, fields) => {
                let separator = if fields.is_empty() { "" } else { ", " };
                let class = class.replace('\'', "''");
                write!(f, "STRUCTURED<'{class}'{separator}{}>", field_list(fields))
            }
            Self::Variant => f.write_str("VARIANT"),
            Self::Bitmap => f.write_str("BITMAP"),
        }
    }
}

impl Display for TimeAttribute {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Rowtime => "*ROWTIME*",
            Self::Proctime => "*PROCTIME*",
        })
    }
}
