//! Aggregates that need all the values of a group.

use datafusion::arrow::array::{Array, ListArray};
use datafusion::common::ScalarValue;
use datafusion::functions::core::expr_fn::r#struct;
use datafusion::logical_expr::{Expr, lit};

use super::finish::{BitmapOp, Finish, Outcome};
use super::gathered::gathered_udaf;
use super::{Call, Primitive, is_typed};
use crate::array_function::ArrayFunction;
use crate::error::{Result, failed};
use crate::footprint::exact_bytes;
use crate::functions;
use crate::process_memory::ensure_available;
use crate::typed::Typed;
use crate::types::{FlinkType, TypeKind};

/// What Flink declares. Longer text is not cut.
const JSON_TEXT: TypeKind = TypeKind::VarChar(2000);

/// Gathers `values` with the sort keys that the outcome needs, and makes the outcome of each group's list.
pub(super) fn gather(
    call: &mut Call,
    values: Vec<Expr>,
    skip_nulls: bool,
    outcome: Outcome,
    result: FlinkType,
) -> Result<Typed> {
    let order = if outcome.depends_on_order() { call.order.as_slice() } else { &[] };
    let known = skip_nulls.then(|| values[values.len() - 1].clone().is_not_null());
    let finish = Finish {
        outcome,
        distinct: call.distinct,
        order: order.iter().map(|sort| (sort.asc, sort.nulls_first)).collect(),
        result: result.kind.clone(),
    };
    let row = r#struct(values.into_iter().chain(order.iter().map(|sort| sort.expr.clone())).collect());
    let list = (call.compute)(Primitive::new(gathered_udaf(), row).filtered(known))?;
    Ok(Typed::new(finish.call(list), result))
}

/// Refuses to write out each list as one text, if they would not fit. Their own texts may be shared.
pub(super) fn ensure_texts_fit(lists: &ListArray) -> Result<()> {
    const LONGEST: usize = i32::MAX as usize;
    let bytes = exact_bytes(lists);
    if bytes > LONGEST && (0..lists.len()).any(|row| exact_bytes(&lists.value(row)) > LONGEST) {
        return Err(failed!("The text that an aggregate gathers for one group exceeds 2 GiB."));
    }
    ensure_available(2 * bytes)
}

pub(super) fn array_agg(call: &mut Call) -> Result<Option<Typed>> {
    let Some(value) = call.only(is_typed) else { return Ok(None) };
    let result = call.result_type(TypeKind::Array(Box::new(value.data_type)));
    gather(call, vec![value.expr], call.ignore_nulls == Some(true), Outcome::Array, result).map(Some)
}

pub(super) fn collect(call: &mut Call) -> Result<Option<Typed>> {
    let Some(value) = call.only(is_typed) else { return Ok(None) };
    gather(call, vec![value.expr], true, Outcome::Multiset, TypeKind::Multiset(Box::new(value.data_type)).not_null())
        .map(Some)
}

pub(super) fn listagg(call: &mut Call) -> Result<Option<Typed>> {
    let (value, separator) = match call.args.as_slice() {
        [value] => (value.clone(), lit(ScalarValue::Utf8View(Some(",".to_owned())))),
        [value, separator] if separator.data_type.kind.is_string() => (value.clone(), separator.expr.clone()),
        _ => return Ok(None),
    };
    if !value.data_type.kind.is_string() {
        return Ok(None);
    }
    let result = call.result_type(value.data_type.kind);
    gather(call, vec![separator, value.expr], true, Outcome::Joined, result).map(Some)
}

pub(super) fn json_array(call: &mut Call) -> Result<Option<Typed>> {
    let Some(value) = call.only(|_| true) else { return Ok(None) };
    let item = functions::json::encode(value, call.context)?.expr;
    gather(call, vec![item], call.ignore_nulls != Some(false), Outcome::JsonArray, JSON_TEXT.not_null()).map(Some)
}

pub(super) fn json_object(call: &mut Call) -> Result<Option<Typed>> {
    let [key, value] = call.args.as_slice() else { return Ok(None) };
    if !key.data_type.kind.is_string() {
        return Ok(None);
    }
    let entry = vec![key.expr.clone(), functions::json::encode(value.clone(), call.context)?.expr];
    gather(call, entry, call.ignore_nulls == Some(true), Outcome::JsonObject, JSON_TEXT.not_null()).map(Some)
}

pub(super) fn bitmap(call: &mut Call) -> Result<Option<Typed>> {
    let op = match call.name.split('_').nth(1) {
        Some("AND") => BitmapOp::And,
        Some("OR") => BitmapOp::Or,
        Some("XOR") => BitmapOp::Xor,
        _ => BitmapOp::Build,
    };
    let value = match op {
        BitmapOp::Build => call
            .only(|kind| kind.is_integer() && *kind != TypeKind::BigInt)
            .map(|value| call.cast(value, &TypeKind::Int)),
        _ => call.only(|kind| *kind == TypeKind::Bitmap).map(Ok),
    };
    let Some(value) = value.transpose()? else { return Ok(None) };
    let bitmap = gather(call, vec![value.expr], true, Outcome::Bitmap(op), TypeKind::Bitmap.nullable())?;
    if call.name.contains("CARDINALITY") {
        return functions::call("BITMAP_CARDINALITY", vec![bitmap], call.context).map(Some);
    }
    Ok(Some(bitmap))
}

pub(super) fn percentile(call: &mut Call) -> Result<Option<Typed>> {
    let (value, fractions, frequency) = match call.args.clone().as_slice() {
        [value, fractions] => (value.clone(), fractions.clone(), lit(1_i64)),
        [value, fractions, frequency] if frequency.data_type.kind.is_integer() => {
            (value.clone(), fractions.clone(), call.cast(frequency.clone(), &TypeKind::BigInt)?.expr)
        }
        _ => return Ok(None),
    };
    let result = match &fractions.data_type.kind {
        _ if !value.data_type.kind.is_numeric() => return Ok(None),
        TypeKind::Array(element) if element.kind.is_numeric() => TypeKind::Array(Box::new(TypeKind::Double.nullable())),
        kind if kind.is_numeric() => TypeKind::Double,
        _ => return Ok(None),
    };
    let values = vec![call.cast(fractions, &result)?.expr, frequency, call.cast(value, &TypeKind::Double)?.expr];
    gather(call, values, true, Outcome::Percentile, result.nullable()).map(Some)
}
