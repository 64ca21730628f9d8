//! Comparisons. Each brings its operands to one Arrow type and is then DataFusion's own operator, so that it can
//! prune files and be the key of a join. Only the order of floats, which could do neither, has kernels.

use datafusion::arrow::array::{ArrayRef, AsArray, make_comparator};
use datafusion::arrow::compute::SortOptions;
use datafusion::logical_expr::{Expr, Operator, binary_expr, col};
use indexmap::IndexMap;

use super::{Context, boolean_literal, cannot_apply, cast_all, ensure_repeatable, logic};
use crate::cast::{Mode, cast, cast_in};
use crate::error::{Result, invalid};
use crate::java::decimal::{Rounding, power_of_ten, rescale};
use crate::kernel::{Call, Kernel, apply, kernel, kernel_name};
use crate::sql::ast::BinaryOp;
use crate::typed::Typed;
use crate::types::TypeKind::{self, *};
use crate::types::{FlinkType, MAX_DECIMAL_PRECISION, common_argument_type, common_type};

fn native(op: BinaryOp) -> Operator {
    match op {
        BinaryOp::NotEq => Operator::NotEq,
        BinaryOp::Lt => Operator::Lt,
        BinaryOp::LtEq => Operator::LtEq,
        BinaryOp::Gt => Operator::Gt,
        BinaryOp::GtEq => Operator::GtEq,
        BinaryOp::IsDistinctFrom => Operator::IsDistinctFrom,
        BinaryOp::IsNotDistinctFrom => Operator::IsNotDistinctFrom,
        _ => Operator::Eq,
    }
}

pub(super) fn compare(op: BinaryOp, left: Typed, right: Typed, context: &Context) -> Result<Typed> {
    let total = matches!(op, BinaryOp::IsDistinctFrom | BinaryOp::IsNotDistinctFrom);
    let nullable = !total && (left.data_type.nullable || right.data_type.nullable);
    let operands = [&left.data_type, &right.data_type];
    if is_ordering(op)
        && operands.iter().all(|of| of.kind.is_numeric())
        && let Some(common) = common_type(operands).filter(|common| common.kind.is_approximate())
    {
        let (lower, upper) = if matches!(op, BinaryOp::Lt | BinaryOp::LtEq) { (left, right) } else { (right, left) };
        let kernel = match op {
            BinaryOp::Lt | BinaryOp::Gt => kernel!("FLOAT_LESS", |call| test_floats(call, |a, b| a < b)),
            _ => kernel!("FLOAT_AT_MOST", |call| test_floats(call, |a, b| a <= b)),
        };
        let args = cast_all([lower, upper], &common.kind, context)?;
        return Ok(apply(kernel, args, Boolean.with_nullable(nullable), &context.zone));
    }
    let (left, right) = comparable(op, left, right, context)?;
    Ok(Typed::new(binary_expr(left.expr, native(op), right.expr), Boolean.with_nullable(nullable)))
}

fn test_floats(call: &Call, holds: impl Fn(f64, f64) -> bool) -> Result<ArrayRef> {
    let truths = call.floats(0).zip(&call.floats(1), move |a, b| i64::from(holds(a, b)));
    call.finish_booleans(call.where_holds(truths, |truth| truth != 0))
}

/// Whether values of the type have an order.
pub(crate) fn is_ordered(kind: &TypeKind) -> bool {
    kind.item().is_none() && kind.fields().is_none() && !matches!(kind, Variant | Bitmap)
}

/// Two operands of one storage type, on which DataFusion's `op` gives what Flink's gives on the originals.
pub(crate) fn comparable(op: BinaryOp, left: Typed, right: Typed, context: &Context) -> Result<(Typed, Typed)> {
    let left = read_beside(left, op, &right.data_type, context)?;
    let right = read_beside(right, op, &left.data_type, context)?;
    let (a, b, zone) = (&left.data_type.kind, &right.data_type.kind, &context.zone);
    let common = match (a, b) {
        (Null, Null) => Some(Boolean),
        _ if a.is_timestamp() && b.is_timestamp() => {
            common_argument_type([&left.data_type, &right.data_type]).map(|common| common.kind)
        }
        _ => common_type([&left.data_type, &right.data_type]).map(|common| common.kind),
    };
    let Some(common) = common.filter(|common| *common != Bitmap && (!is_ordering(op) || is_ordered(common))) else {
        let error = cannot_apply(&native(op).to_string(), [&left, &right]);
        let mixed = (a.is_string() && b.is_numeric()) || (a.is_numeric() && b.is_string());
        let advice = " An implicit type conversion between them is not supported on equality: cast one side.";
        return Err(if mixed { invalid!("{error}{advice}") } else { error });
    };
    if let Some(narrow) = narrowed(&right, a, context) {
        return Ok((left, narrow));
    }
    if let Some(narrow) = narrowed(&left, b, context) {
        return Ok((narrow, right));
    }
    let keyed = |kernel: Kernel, value: Typed, kind: &TypeKind| {
        let result = kind.clone().with_nullable(value.data_type.nullable);
        apply(kernel, vec![value], result, zone)
    };
    if let (Decimal(_, scale), Some((_, s)), Some((_, t))) = (&common, a.exact_digits(), b.exact_digits())
        && *scale < s.max(t)
    {
        let kind = Decimal(MAX_DECIMAL_PRECISION, s.max(t));
        let kernel = kernel!("SATURATED", saturated);
        return Ok((keyed(kernel, left, &kind), keyed(kernel, right, &kind)));
    }
    let (left, right) = (cast(left, &common, zone)?, cast(right, &common, zone)?);
    Ok(match common {
        // Arrow orders NaN by its sign. Placed at opposite ends, two NaNs satisfy `<>` and nothing else.
        Float | Double => {
            let high =
                |value| keyed(kernel!("NAN_HIGH", |call| with_nan(call, f64::NAN.copysign(1.0))), value, &common);
            let low = |value| keyed(kernel!("NAN_LOW", |call| with_nan(call, f64::NAN.copysign(-1.0))), value, &common);
            match op {
                BinaryOp::IsDistinctFrom | BinaryOp::IsNotDistinctFrom => (high(left), high(right)),
                BinaryOp::Gt | BinaryOp::GtEq => (low(left), high(right)),
                _ => (high(left), low(right)),
            }
        }
        Map(..) | Multiset(_) => {
            let kernel = kernel!("SORTED_MAP", sorted_map);
            (keyed(kernel, left, &common), keyed(kernel, right, &common))
        }
        _ => (left, right),
    })
}

/// What to compare in the place of an operand from [`comparable`], once the rows are grouped by it as `key`.
pub(crate) fn comparable_key(operand: &Expr, key: Expr) -> Expr {
    match operand {
        // Grouping drops the sign of a NaN.
        Expr::ScalarFunction(call) if kernel_name(operand) == Some("NAN_LOW") => call.func.call(vec![key]),
        _ => key,
    }
}

fn is_ordering(op: BinaryOp) -> bool {
    matches!(op, BinaryOp::Lt | BinaryOp::LtEq | BinaryOp::Gt | BinaryOp::GtEq)
}

/// An operand that is text, read as what it is compared with if Flink does so. Any other is unchanged.
fn read_beside(operand: Typed, op: BinaryOp, other: &FlinkType, context: &Context) -> Result<Typed> {
    let to = match &other.kind {
        _ if !operand.data_type.kind.is_string() => None,
        kind if kind.is_temporal() || *kind == Boolean => Some(other.clone()),
        kind if kind.is_numeric() && is_ordering(op) => common_type([other, &BigInt.not_null()]),
        _ => None,
    };
    let Some(to) = to else { return Ok(operand) };
    let forgiving =
        to.kind.is_temporal() && matches!(op, BinaryOp::Eq | BinaryOp::NotEq) && operand.expr.as_literal().is_none();
    cast_in(if forgiving { Mode::Lenient } else { Mode::Strict }, operand, &to.kind, &context.zone)
}

/// A literal in the type of the other operand, if that holds it exactly. The other operand then needs no cast.
fn narrowed(literal: &Typed, to: &TypeKind, context: &Context) -> Option<Typed> {
    let from = &literal.data_type.kind;
    let exact = |kind: &TypeKind| kind.exact_digits().is_some();
    let alike = (exact(from) && exact(to))
        || matches!((from, to), (Timestamp(_), Timestamp(_)) | (TimestampLtz(_), TimestampLtz(_)));
    literal.expr.as_literal().filter(|_| alike)?;
    let narrow = cast(literal.clone(), to, &context.zone).ok()?;
    (cast(narrow.clone(), from, &context.zone).ok()?.expr == literal.expr).then_some(narrow)
}

/// A decimal at a greater scale. One that does not fit becomes greater in magnitude than any that does.
fn saturated(call: &Call) -> Result<ArrayRef> {
    let ((values, from), to) = (call.decimals(0), call.output.scale());
    let (shift, beyond) = ((to - from).into(), power_of_ten(MAX_DECIMAL_PRECISION.into()).unwrap_or(i128::MAX));
    call.finish(match shift {
        0 => values,
        _ if let Some(exact) = call.bounded_decimals(0).rescaled(shift, Rounding::Down) => exact.into_values(),
        _ => values.map(|value| rescale(value, shift, Rounding::Down).unwrap_or(value.signum() * beyond)),
    })
}

fn with_nan(call: &Call, nan: f64) -> Result<ArrayRef> {
    // Adding zero turns a negative zero positive.
    call.finish_floats(call.floats(0).map(move |value| if value.is_nan() { nan } else { value + 0.0 }))
}

fn sorted_map(call: &Call) -> Result<ArrayRef> {
    let maps = call.lists(0);
    let keys = maps.items.as_struct().column(0);
    let order = make_comparator(keys, keys, SortOptions::default())?;
    call.write_lists(&[&maps.items], |row, out| {
        let start = out.len();
        out.extend(maps.at(row).map(|entry| (0, entry)));
        out[start..].sort_by(|a, b| order(a.1, b.1));
        Ok(true)
    })
}

/// `operand IN (list)`
pub(crate) fn in_list(operand: Typed, list: Vec<Typed>, context: &Context) -> Result<Typed> {
    let nullable = operand.data_type.nullable || list.iter().any(|item| item.data_type.nullable);
    let (kind, stand_in) = (&operand.data_type.kind, Typed::new(col("operand"), operand.data_type.clone()));
    // Constants that need the same conversion of the operand form one list, which DataFusion hashes.
    let mut lists: IndexMap<Expr, (Typed, Vec<Expr>)> = IndexMap::new();
    let mut others = Vec::new();
    for mut item in list {
        let of = &item.data_type.kind;
        if item.expr.as_literal().is_some()
            && ((kind.is_numeric() && of.is_string()) || (kind.is_string() && of.is_numeric()))
        {
            item = cast(item, if kind.is_string() { &TypeKind::STRING } else { kind }, &context.zone)?;
        }
        let (converted, constant) = comparable(BinaryOp::Eq, stand_in.clone(), item.clone(), context)?;
        if constant.expr.as_literal().is_some_and(|value| !value.is_null()) && is_ordered(kind) {
            lists.entry(converted.expr).or_insert_with(|| (item, Vec::new())).1.push(constant.expr);
        } else {
            others.push(item);
        }
    }
    ensure_repeatable(&operand, lists.len() + others.len())?;
    let mut tests = Vec::new();
    for (sample, constants) in lists.into_values() {
        let (converted, _) = comparable(BinaryOp::Eq, operand.clone(), sample, context)?;
        tests.push(Typed::new(converted.expr.in_list(constants, false), Boolean.nullable()));
    }
    for item in others {
        let is_null = item.expr.as_literal().is_some_and(|value| value.is_null());
        tests.push(if is_null {
            boolean_literal(None)
        } else {
            compare(BinaryOp::Eq, operand.clone(), item, context)?
        });
    }
    Ok(Typed::new(logic::or(tests, context)?.expr, Boolean.with_nullable(nullable)))
}
