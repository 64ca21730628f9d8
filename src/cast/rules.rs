//! Which casts there are.

use crate::types::TypeKind::{self, *};
use crate::types::{FlinkType, timestamp};

/// The types of the corresponding parts of two collections or rows of the same shape.
pub(super) fn parts<'a>(from: &'a TypeKind, to: &'a TypeKind) -> Option<Vec<(&'a TypeKind, &'a TypeKind)>> {
    let pair = |a: &'a FlinkType, b: &'a FlinkType| (&a.kind, &b.kind);
    match (from, to) {
        (Array(a), Array(b)) | (Multiset(a), Multiset(b)) => Some(vec![pair(a, b)]),
        (Map(k, v), Map(l, w)) => Some(vec![pair(k, l), pair(v, w)]),
        _ => {
            let (a, b) = (from.fields()?, to.fields()?);
            (a.len() == b.len()).then(|| a.iter().zip(b).map(|(a, b)| pair(&a.data_type, &b.data_type)).collect())
        }
    }
}

/// Whether `INSERT` may assign a value of one type to a column of the other.
pub(crate) fn is_implicit(from: &TypeKind, to: &TypeKind) -> bool {
    if let Some(parts) = parts(from, to) {
        return parts.into_iter().all(|(from, to)| is_implicit(from, to));
    }
    match (from, to) {
        _ if from == to => true,
        (Null, _) => true,
        (Char(_), Char(_)) | (Char(_) | VarChar(_), VarChar(_)) => true,
        (Binary(_), Binary(_)) | (Binary(_) | VarBinary(_), VarBinary(_)) => true,
        (_, Decimal(..) | Double) => from.is_numeric(),
        (_, Float) => from.exact_digits().is_some(),
        _ if from.is_integer() && to.is_integer() => from.exact_digits() <= to.exact_digits(),
        (Timestamp(_), Date | Time(_)) | (Time(_), Time(_)) => true,
        _ => from.is_timestamp() && to.is_timestamp(),
    }
}

/// Whether `CAST` converts one type to the other.
pub(super) fn is_explicit(from: &TypeKind, to: &TypeKind) -> bool {
    if let Some(parts) = parts(from, to) {
        return parts.into_iter().all(|(from, to)| is_explicit(from, to));
    }
    let arithmetic = |kind: &TypeKind| kind.is_numeric() || *kind == Boolean;
    match (from, to) {
        _ if is_implicit(from, to) => true,
        (_, Char(_) | VarChar(_)) => *from != Variant,
        (Char(_) | VarChar(_), _) => arithmetic(to) || to.is_temporal() || to.is_binary(),
        (Binary(_) | VarBinary(_) | Bitmap, Binary(_) | VarBinary(_)) => true,
        (Date, Time(_)) | (Time(_), Date) => false,
        (_, IntervalYearMonth | IntervalDayTime) => from.is_integer(),
        _ => (arithmetic(from) && arithmetic(to)) || (from.is_temporal() && to.is_temporal()),
    }
}

/// Whether the cast reads text, which can be malformed.
pub(super) fn can_fail(from: &TypeKind, to: &TypeKind) -> bool {
    match parts(from, to) {
        Some(parts) => parts.into_iter().any(|(from, to)| can_fail(from, to)),
        None => from.is_string() && to.length().is_none(),
    }
}

/// Whether the cast leaves the Arrow array as it is.
pub(super) fn keeps_storage(from: &TypeKind, to: &TypeKind) -> bool {
    if let Some(parts) = parts(from, to) {
        let names = |kind: &TypeKind| kind.fields().into_iter().flatten().map(|f| f.name.clone()).collect::<Vec<_>>();
        return names(from) == names(to) && parts.into_iter().all(|(from, to)| keeps_storage(from, to));
    }
    match (from, to) {
        (Char(m) | VarChar(m), VarChar(n)) | (Binary(m) | VarBinary(m), VarBinary(n)) => m <= n,
        (Time(p), Time(q)) => p <= q,
        (Timestamp(p), Timestamp(q)) | (TimestampLtz(p), TimestampLtz(q)) => {
            p <= q && timestamp::unit(*p) == timestamp::unit(*q)
        }
        _ => from == to,
    }
}
