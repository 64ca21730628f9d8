//! The kernel of every cast.

use datafusion::arrow::array::{Array, ArrayRef, AsArray, BooleanArray, new_null_array};
use datafusion::arrow::compute::nullif;

use super::from_text::from_text;
use super::rules::{can_fail, keeps_storage};
use super::to_text::{Style, to_text};
use crate::error::{Result, failed};
use crate::java::calendar::NANOS_PER_DAY;
use crate::java::decimal::{Rounding, from_double, rescale, to_double};
use crate::kernel::{Call, Numbers, ensure_room, list_array, row_array, stored_unit, write_maps};
use crate::types::MAX_LENGTH;
use crate::types::TypeKind::{self, *};

/// What becomes of a value that cannot be read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    /// An error.
    Strict,
    /// NULL, as in `TRY_CAST`.
    Lenient,
    /// NULL, with the other rules of `table.exec.legacy-cast-behaviour`.
    Legacy,
}

/// Casts the first argument to the type of the output.
pub(crate) fn convert(call: &Call, mode: Mode) -> Result<ArrayRef> {
    let (from, to) = (call.args[0].kind, call.output);
    match (from, to) {
        _ if keeps_storage(from, to) => Ok(call.args[0].array.clone()),
        (Null, _) => Ok(new_null_array(&to.storage(), call.rows)),
        (_, Char(_) | VarChar(_)) => to_text(call, if mode == Mode::Legacy { Style::Legacy } else { Style::Cast }),
        (_, Binary(_) | VarBinary(_)) => to_binary(call, mode),
        (Char(_) | VarChar(_), _) => from_text(call, mode == Mode::Strict),
        (Array(_) | Multiset(_) | Map(..), _) => collection(call, mode),
        (Row(_) | Structured(..), _) => row(call, mode),
        (Boolean, TinyInt) => call.finish(call.booleans(0).as_numbers()),
        (Boolean, _) => from_integers(call, call.booleans(0).as_numbers().map(i64::from)),
        // These have a vector instruction, which they would not as 64 bits.
        (TinyInt, Boolean) => call.finish_booleans(call.where_holds(call.args[0].stored(), |value: i8| value != 0)),
        (Int, Double) => call.finish(call.args[0].stored::<i32>().map(f64::from)),
        (TinyInt | SmallInt | Int | BigInt, Decimal(..)) => call.write_rescaled(Rounding::Down),
        (Float | Double, _) => from_floats(call),
        (Decimal(precision, _), _) => from_decimals(call, *precision),
        _ if from.is_temporal() => from_moments(call),
        _ => from_integers(call, call.integers(0)),
    }
}

fn to_binary(call: &Call, mode: Mode) -> Result<ArrayRef> {
    let bytes = call.bytes(0);
    let limit = call.output.length().filter(|_| mode != Mode::Legacy).map(|length| length as usize);
    let padded = limit.filter(|_| matches!(call.output, Binary(_)));
    if padded.is_none() && limit.is_none_or(|limit| limit >= MAX_LENGTH as usize) {
        return call.write_bytes(|row, out| {
            bytes.append(row, out);
            Ok(true)
        });
    }
    call.write_bytes(|row, out| {
        let start = out.len();
        bytes.append(row, out);
        out.truncate(limit.map_or(usize::MAX, |limit| start + limit));
        if let Some(length) = padded {
            ensure_room(out, length)?;
            out.resize(start + length, 0);
        }
        Ok(true)
    })
}

fn from_integers(call: &Call, values: Numbers<i64>) -> Result<ArrayRef> {
    match *call.output {
        Boolean => call.finish_booleans(call.where_holds(values, |value| value != 0)),
        Float => call.finish(values.map(|value| value as f32)),
        Double => call.finish(values.map(|value| value as f64)),
        Decimal(_, scale) => {
            call.write_decimals(|row| Ok(rescale(values.at(row).into(), scale.into(), Rounding::Down)))
        }
        _ => call.finish_integers(values),
    }
}

fn from_floats(call: &Call) -> Result<ArrayRef> {
    let values = call.floats(0);
    match *call.output {
        Boolean => call.finish_booleans(call.where_holds(values, |value| value != 0.0)),
        Float | Double => call.finish_floats(values),
        Decimal(_, scale) => call.write_decimals(|row| match values.at(row) {
            value if value.is_finite() => Ok(from_double(value, scale)),
            _ => Err(failed!("Cannot cast NaN or an infinity to {}.", call.output)),
        }),
        BigInt => call.finish(values.map(|value| value as i64)),
        // Java saturates at 32 bits and then keeps the low bits.
        _ => call.finish_integers(values.map(|value| (value as i32).into())),
    }
}

fn from_decimals(call: &Call, precision: u8) -> Result<ArrayRef> {
    let (values, scale) = call.decimals(0);
    match *call.output {
        Boolean => call.finish_booleans(call.where_holds(values, |value| value != 0)),
        Float | Double => call.write_floats(|row| Ok(Some(to_double(values.at(row), precision, scale)))),
        Decimal(..) => call.write_rescaled(Rounding::HalfUp),
        _ => call.write_rescaled(Rounding::Down),
    }
}

fn from_moments(call: &Call) -> Result<ArrayRef> {
    let (from, digits) = (call.args[0].kind, call.output.fraction_digits());
    let step = 10_i64.pow(9 - u32::from(digits)).max(stored_unit(from));
    let is_instant = |kind: &TypeKind| matches!(kind, TimestampLtz(_));
    let quick = match (from, call.output) {
        (Time(_), _) | (_, Time(_)) => None,
        (_, Date) => call.finish_counts(&call.wall_counts(0, NANOS_PER_DAY), NANOS_PER_DAY),
        (_, to) if step >= 1000 && (is_instant(from) == is_instant(to) || call.zone.is_always_utc()) => {
            call.finish_counts(&call.counts(0, step), step)
        }
        _ => None,
    };
    if let Some(cast) = quick {
        return cast;
    }
    let moments = call.moments(0);
    match (call.args[0].kind, call.output) {
        (TimestampLtz(_), TimestampLtz(_)) => call.write_moments(|row| Ok(Some(moments.at(row).truncated(digits)))),
        _ => call.write_wall_clocks(|row| Ok(Some(moments.wall_clock(row).truncated(digits)))),
    }
}

/// The parts of a collection or row after their cast.
struct Part {
    cast: ArrayRef,
    /// The positions that were not NULL and could not be read.
    failures: Option<BooleanArray>,
}

fn cast_part(call: &Call, mode: Mode, values: &ArrayRef, from: &TypeKind, to: &TypeKind) -> Result<Part> {
    let cast = convert(&Call::on_column(values, from, to, call.zone), mode)?;
    let failures = (mode != Mode::Strict && can_fail(from, to) && cast.null_count() > values.null_count())
        .then(|| (0..cast.len()).map(|at| Some(cast.is_null(at) && values.is_valid(at))).collect());
    Ok(Part { cast, failures })
}

fn collection(call: &Call, mode: Mode) -> Result<ArrayRef> {
    let (Some(from), Some(to)) = (call.args[0].kind.item(), call.output.item()) else {
        return Err(failed!("Cannot cast {} to {}.", call.args[0].kind, call.output));
    };
    // Arrow may keep elements that belong to no row, and those must not fail the cast.
    let (offsets, items) = call.lists(0).packed(call)?;
    let items = cast_part(call, mode, &items, &from.kind, &to.kind)?;
    let pick = |row: usize, out: &mut Vec<_>| {
        let mut own = offsets[row] as usize..offsets[row + 1] as usize;
        out.extend(own.clone().map(|item| (0, item)));
        Ok(items.failures.as_ref().is_none_or(|failures| !own.any(|item| failures.value(item))))
    };
    match (call.args[0].kind, call.output) {
        // Keys that differed may now be equal.
        (Map(old, _), Map(new, _)) if !keeps_storage(&old.kind, &new.kind) => write_maps(call, &[&items.cast], pick),
        _ if items.failures.is_some() => call.write_lists(&[&items.cast], pick),
        _ => list_array(call.output, offsets, call.args[0].array.logical_nulls(), items.cast),
    }
}

fn row(call: &Call, mode: Mode) -> Result<ArrayRef> {
    let rows = call.args[0].array.as_struct();
    let fields = call.args[0].kind.fields().into_iter().flatten().zip(call.output.fields().into_iter().flatten());
    let mut parts = Vec::new();
    for (column, (from, to)) in rows.flatten().1.iter().zip(fields) {
        parts.push(cast_part(call, mode, column, &from.data_type.kind, &to.data_type.kind)?);
    }
    let columns = parts.iter().map(|part| part.cast.clone()).collect();
    let cast = row_array(call.output, call.rows, rows.nulls().cloned(), columns)?;
    parts.iter().flat_map(|part| &part.failures).try_fold(cast, |cast, failures| Ok(nullif(&cast, failures)?))
}
