//! The narrowest type that holds the values of several others.

use super::TypeKind::{self, *};
use super::{FlinkType, MAX_DECIMAL_PRECISION, RowField};

/// The type of a `CASE`, `UNION` or `ARRAY[..]` over these types, if they have one.
pub(crate) fn common_type<'a>(types: impl IntoIterator<Item = &'a FlinkType>) -> Option<FlinkType> {
    let mut types = types.into_iter();
    let first = types.next()?.clone();
    types.try_fold(first, |common, next| merge(&common, next))
}

fn merge(a: &FlinkType, b: &FlinkType) -> Option<FlinkType> {
    Some(merge_kinds(&a.kind, &b.kind)?.with_nullable(a.nullable || b.nullable))
}

fn merge_kinds(a: &TypeKind, b: &TypeKind) -> Option<TypeKind> {
    Some(match (a, b) {
        _ if a == b => a.clone(),
        (Null, other) | (other, Null) => other.clone(),
        _ if a.is_numeric() && b.is_numeric() => merge_numbers(a, b),
        (Char(m) | VarChar(m), Char(n) | VarChar(n)) => VarChar(*m.max(n)),
        (Binary(m) | VarBinary(m), Binary(n) | VarBinary(n)) => VarBinary(*m.max(n)),
        (Time(p), Time(q)) => Time(*p.max(q)),
        (Timestamp(p), Timestamp(q)) => Timestamp(*p.max(q)),
        (Timestamp(p) | TimestampLtz(p), Timestamp(q) | TimestampLtz(q)) => TimestampLtz(*p.max(q)),
        (Date, stamp) | (stamp, Date) if stamp.is_timestamp() => stamp.clone(),
        (Array(x), Array(y)) => Array(Box::new(merge(x, y)?)),
        (Multiset(x), Multiset(y)) => Multiset(Box::new(merge(x, y)?)),
        (Map(k, v), Map(l, w)) => Map(Box::new(merge(k, l)?), Box::new(merge(v, w)?)),
        (Row(x), Row(y)) => Row(merge_fields(x, y)?),
        (Structured(c, x), Structured(d, y)) if c == d => Structured(c.clone(), merge_fields(x, y)?),
        _ => return None,
    })
}

fn merge_fields(a: &[RowField], b: &[RowField]) -> Option<Vec<RowField>> {
    let field = |(x, y): (&RowField, &RowField)| Some(RowField::new(&x.name, merge(&x.data_type, &y.data_type)?));
    (a.len() == b.len()).then(|| a.iter().zip(b).map(field).collect())?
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
