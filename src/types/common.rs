//! The narrowest type that holds the values of several others.

use super::TypeKind::{self, *};
use super::{FlinkType, MAX_DECIMAL_PRECISION, RowField};

/// The type of a `CASE`, `UNION` or `ARRAY[..]` over these types, if they have one.
pub(crate) fn common_type<'a>(types: impl IntoIterator<Item = &'a FlinkType>) -> Option<FlinkType> {
    Rules::Construct.merge_all(types)
}

/// The type to which functions such as `COALESCE` bring their arguments, if they have one.
pub(crate) fn common_argument_type<'a>(types: impl IntoIterator<Item = &'a FlinkType>) -> Option<FlinkType> {
    Rules::Argument.merge_all(types)
}

/// Flink has two sets of rules, which differ on dates and time zones.
#[derive(Clone, Copy, PartialEq)]
enum Rules {
    Construct,
    Argument,
}

impl Rules {
    fn merge_all<'a>(self, types: impl IntoIterator<Item = &'a FlinkType>) -> Option<FlinkType> {
        let mut types = types.into_iter();
        let first = types.next()?.clone();
        types.try_fold(first, |common, next| self.merge(&common, next))
    }

    fn merge(self, a: &FlinkType, b: &FlinkType) -> Option<FlinkType> {
        Some(self.merge_kinds(&a.kind, &b.kind)?.with_nullable(a.nullable || b.nullable))
    }

    fn merge_kinds(self, a: &TypeKind, b: &TypeKind) -> Option<TypeKind> {
        let boxed = |a, b| self.merge(a, b).map(Box::new);
        Some(match (a, b) {
            _ if a == b => a.clone(),
            (Null, other) | (other, Null) => other.clone(),
            _ if a.is_numeric() && b.is_numeric() => merge_numbers(a, b),
            (Char(m) | VarChar(m), Char(n) | VarChar(n)) => VarChar(*m.max(n)),
            (Binary(m) | VarBinary(m), Binary(n) | VarBinary(n)) => VarBinary(*m.max(n)),
            (Time(p), Time(q)) => Time(*p.max(q)),
            (Timestamp(p), Timestamp(q)) => Timestamp(*p.max(q)),
            (Timestamp(p), TimestampLtz(q)) if self == Self::Construct => Timestamp(*p.max(q)),
            (Timestamp(p) | TimestampLtz(p), Timestamp(q) | TimestampLtz(q)) => TimestampLtz(*p.max(q)),
            (Date, stamp) | (stamp, Date) if stamp.is_timestamp() && self == Self::Argument => stamp.clone(),
            (Array(x), Array(y)) => Array(boxed(x, y)?),
            (Multiset(x), Multiset(y)) => Multiset(boxed(x, y)?),
            (Map(k, v), Map(l, w)) => Map(boxed(k, l)?, boxed(v, w)?),
            (Row(x), Row(y)) => Row(self.merge_fields(x, y)?),
            (Structured(c, x), Structured(d, y)) if c == d => Structured(c.clone(), self.merge_fields(x, y)?),
            _ => return None,
        })
    }

    fn merge_fields(self, a: &[RowField], b: &[RowField]) -> Option<Vec<RowField>> {
        let field =
            |(x, y): (&RowField, &RowField)| Some(RowField::new(&x.name, self.merge(&x.data_type, &y.data_type)?));
        (a.len() == b.len()).then(|| a.iter().zip(b).map(field).collect())?
    }
}

fn merge_numbers(a: &TypeKind, b: &TypeKind) -> TypeKind {
    match (a.exact_digits(), b.exact_digits()) {
        (Some(x), Some(y)) if a.is_integer() && b.is_integer() => if x > y { a } else { b }.clone(),
        (Some((p, s)), Some((q, t))) => {
            let whole = (p - s).max(q - t);
            let scale = s.max(t).min(MAX_DECIMAL_PRECISION - whole);
            Decimal(whole + scale, scale)
        }
        _ if [a, b].iter().all(|kind| **kind == Float || kind.is_integer()) => Float,
        _ => Double,
    }
}
