//! `+`, `-`, `*`, `/` and `%` on numbers, and on times with intervals.

use datafusion::arrow::array::ArrayRef;
use datafusion::common::ScalarValue;
use datafusion::logical_expr::{Operator, binary_expr, lit};

use super::math::{of_one, of_two, unsigned_nan};
use super::{Context, cannot_apply, cast_all, strict, types};
use crate::cpu::Divisor;
use crate::error::{Result, failed};
use crate::java::Zone;
use crate::java::calendar::{MILLIS_PER_DAY, Moment, NANOS_PER_DAY, add_months};
use crate::java::decimal::{self, PLAIN_DIVIDEND, Rounding, Scaled};
use crate::kernel::{self, Call, Decimals, Effect, Kernel, Numbers, apply_with, kernel, stored_unit};
use crate::sql::ast::BinaryOp::{self, Add, Divide, Modulo, Multiply, Subtract};
use crate::typed::Typed;
use crate::types::TypeKind::{self, *};
use crate::types::{MAX_DECIMAL_PRECISION, common_type};

pub(super) fn apply(op: BinaryOp, left: Typed, right: Typed, context: &Context) -> Result<Typed> {
    let (a, b) = (left.data_type.kind.clone(), right.data_type.kind.clone());
    let on_integers = |kernel: Kernel, kind: TypeKind, args: Vec<Typed>| {
        let result = strict(kind, &args);
        Ok(kernel::apply(kernel, args, result, &context.zone))
    };
    match op {
        Modulo if a.is_approximate() || b.is_approximate() => Err(cannot_apply("%", [&left, &right])),
        _ if a.is_numeric() && b.is_numeric() => on_numbers(op, [left, right], context),
        Add if a.is_temporal() && b.is_interval() => shift(left, right, false, context),
        Add if a.is_interval() && b.is_temporal() => shift(right, left, false, context),
        Subtract if a.is_temporal() && b.is_interval() => shift(left, right, true, context),
        Add if a.is_interval() && a == b => {
            on_integers(kernel!("INTERVAL_SUM", |call| integers(call, i64::wrapping_add)), a, vec![left, right])
        }
        Subtract if a.is_interval() && a == b => {
            on_integers(kernel!("INTERVAL_DIFFERENCE", |call| integers(call, i64::wrapping_sub)), a, vec![left, right])
        }
        Multiply if (a.is_interval() && b.is_integer()) || (a.is_integer() && b.is_interval()) => {
            let kind = if a.is_interval() { a } else { b };
            on_integers(kernel!("INTERVAL_MULTIPLE", |call| integers(call, i64::wrapping_mul)), kind, vec![left, right])
        }
        _ => Err(cannot_apply(&native(op).to_string(), [&left, &right])),
    }
}

fn native(op: BinaryOp) -> Operator {
    match op {
        Add => Operator::Plus,
        Subtract => Operator::Minus,
        Multiply => Operator::Multiply,
        Divide => Operator::Divide,
        _ => Operator::Modulo,
    }
}

fn on_numbers(op: BinaryOp, args: [Typed; 2], context: &Context) -> Result<Typed> {
    let common = common_type(types(&args)).ok_or_else(|| cannot_apply(&native(op).to_string(), &args))?;
    let digits = args[0].data_type.kind.exact_digits().zip(args[1].data_type.kind.exact_digits());
    let (kernel, kind) = match (op, digits.filter(|_| !common.kind.is_integer())) {
        (Add, Some((a, b))) => (kernel!("DECIMAL_SUM", |call| add_decimals(call, 1)), sum_type(a, b)),
        (Subtract, Some((a, b))) => (kernel!("DECIMAL_DIFFERENCE", |call| add_decimals(call, -1)), sum_type(a, b)),
        (Multiply, Some(((p, s), (q, t)))) => {
            (kernel!("DECIMAL_PRODUCT", multiply_decimals), bounded(p - s + q - t + 1, s + t))
        }
        (Divide, Some(((p, s), (q, t)))) => {
            let kind = bounded(p - s + t, MIN_SHRUNK_SCALE.max(s + q + 1));
            (kernel!("DECIMAL_QUOTIENT", decimal_quotient), kind)
        }
        (_, Some(((p, s), (q, t)))) => {
            let kind =
                if s == 0 && t == 0 { args[1].data_type.kind.clone() } else { bounded((p - s).min(q - t), s.max(t)) };
            (kernel!("DECIMAL_REMAINDER", decimal_remainder), kind)
        }
        (Divide, None) if common.kind.is_integer() => {
            (kernel!("QUOTIENT", |call| divide_integers(call, |_, _, quotient| quotient)), common.kind)
        }
        (Add | Subtract | Multiply | Divide, None) if common.kind.is_approximate() => {
            // DataFusion's own operators would leave the sign on a NaN.
            let kernel = match op {
                Add => kernel!("FLOAT_SUM", |call| of_two(call, |a, b| a + b)),
                Subtract => kernel!("FLOAT_DIFFERENCE", |call| of_two(call, |a, b| a - b)),
                Multiply => kernel!("FLOAT_PRODUCT", |call| of_two(call, |a, b| a * b)),
                _ => kernel!("FLOAT_QUOTIENT", |call| of_two(call, |a, b| a / b)),
            };
            return Ok(kernel::apply(kernel, cast_all(args, &common.kind, context)?, common, &context.zone));
        }
        (Modulo, None) => (kernel!("MOD", |call| divide_integers(call, rest)), args[1].data_type.kind.clone()),
        _ => {
            let mut operands = cast_all(args, &common.kind, context)?.into_iter().map(|operand| operand.expr);
            let first = operands.next().unwrap_or_default();
            return Ok(Typed::new(operands.fold(first, |left, right| binary_expr(left, native(op), right)), common));
        }
    };
    let divisor = args[1].expr.as_literal();
    let is_safe =
        divisor.is_some_and(|divisor| ScalarValue::new_zero(&divisor.data_type()).is_ok_and(|zero| zero != *divisor));
    let effect = if matches!(op, Divide | Modulo) && !is_safe { Effect::MayFail } else { Effect::None };
    Ok(apply_with(effect, kernel, args.into(), kind.with_nullable(common.nullable), &context.zone))
}

/// A `DOUBLE` that DataFusion computed, with no sign on a NaN.
pub(crate) fn without_nan_sign(value: Typed, zone: &Zone) -> Typed {
    let result = value.data_type.clone();
    kernel::apply(kernel!("UNSIGNED_NAN", |call| of_one(call, |value| value)), vec![value], result, zone)
}

/// A result past 38 digits gives up its scale, down to this.
const MIN_SHRUNK_SCALE: u8 = 6;

fn bounded(whole_digits: u8, scale: u8) -> TypeKind {
    match whole_digits + scale {
        precision @ ..=MAX_DECIMAL_PRECISION => Decimal(precision, scale),
        _ => Decimal(
            MAX_DECIMAL_PRECISION,
            MAX_DECIMAL_PRECISION.saturating_sub(whole_digits).max(scale.min(MIN_SHRUNK_SCALE)),
        ),
    }
}

fn sum_type((p, s): (u8, u8), (q, t): (u8, u8)) -> TypeKind {
    bounded((p - s).max(q - t) + 1, s.max(t))
}

fn integers(call: &Call, operate: impl Fn(i64, i64) -> i64) -> Result<ArrayRef> {
    call.finish_integers(call.integers(0).zip(&call.integers(1), operate))
}

fn division_by_zero() -> crate::Error {
    failed!("Division by zero.")
}

#[inline(always)]
fn rest(dividend: i64, divisor: i64, quotient: i64) -> i64 {
    dividend.wrapping_sub(quotient.wrapping_mul(divisor))
}

/// `result` gets each dividend, divisor and quotient.
fn divide_integers(call: &Call, result: impl Fn(i64, i64, i64) -> i64 + Copy) -> Result<ArrayRef> {
    if call.args.iter().all(|arg| arg.width() == Some(4)) && *call.output == Int {
        let divide = move |a: i32, b| (result(a.into(), i64::from(b), int_quotient(a, b).into()) as i32, b != 0);
        if let Some(results) = call.args[0].stored().try_zip(&call.args[1].stored(), divide) {
            return call.finish(results);
        }
    }
    let (left, right) = (call.integers(0), call.integers(1));
    if let Some(b @ 1..) = right.constant() {
        let divisor = Divisor::new(b.into());
        return call.finish_integers(left.map(move |a| result(a, b, divisor.truncate(a))));
    }
    call.write_integers(|row| match (left.at(row), right.at(row)) {
        (_, 0) => Err(division_by_zero()),
        (a, b) => Ok(Some(result(a, b, a.wrapping_div(b)))),
    })
}

/// Doubles divide 32 bits exactly, and unlike integers they do so in vectors.
#[inline(always)]
fn int_quotient(a: i32, b: i32) -> i32 {
    /// A sum with this holds a whole number in its low bits.
    const SHIFTER: f64 = (3_u64 << 51) as f64;
    ((f64::from(a) / f64::from(b)).trunc() + SHIFTER).to_bits() as i32
}

/// The scales of the operands and of the result.
fn scales(call: &Call) -> [u8; 3] {
    [call.args[0].kind, call.args[1].kind, call.output].map(TypeKind::scale)
}

fn rescaled(values: Decimals, from: u8, to: u8) -> Option<Decimals> {
    values.rescaled(i32::from(to) - i32::from(from), Rounding::HalfUp)
}

/// The results that `whole` gives, or else those of `operate` on each row.
fn on_decimals(
    call: &Call,
    whole: impl FnOnce() -> Option<Decimals>,
    operate: impl Fn(Scaled, Scaled, u8) -> Result<Option<i128>>,
) -> Result<ArrayRef> {
    if let Some(results) = whole() {
        return call.finish_decimals(results);
    }
    let ((left, s), (right, t), [.., scale]) = (call.decimals(0), call.decimals(1), scales(call));
    call.write_decimals(|row| operate((left.at(row), s), (right.at(row), t), scale))
}

fn add_decimals(call: &Call, sign: i128) -> Result<ArrayRef> {
    let [s, t, scale] = scales(call);
    let whole = || {
        let left = rescaled(call.bounded_decimals(0), s, s.max(t))?;
        let right = rescaled(call.bounded_decimals(1), t, s.max(t))?;
        rescaled(if sign < 0 { left.minus(right) } else { left.plus(right) }?, s.max(t), scale)
    };
    on_decimals(call, whole, |a, (b, t), scale| Ok(decimal::add(a, (b * sign, t), scale)))
}

fn multiply_decimals(call: &Call) -> Result<ArrayRef> {
    let [s, t, scale] = scales(call);
    let whole = || rescaled(call.bounded_decimals(0).times(call.bounded_decimals(1))?, s + t, scale);
    on_decimals(call, whole, |a, b, scale| Ok(decimal::multiply(a, b, scale)))
}

/// The second argument with so many more digits, if it is a positive constant.
fn constant_divisor(call: &Call, digits: u8) -> Option<Divisor> {
    let value = call.args[1].is_constant().then(|| call.decimals(1).0.at(0)).filter(|value| *value > 0)?;
    decimal::rescale(value, digits.into(), Rounding::Down).map(Divisor::new)
}

fn decimal_quotient(call: &Call) -> Result<ArrayRef> {
    let [s, t, scale] = scales(call);
    let whole = || {
        let divisor = constant_divisor(call, 0).filter(|_| scale + t >= s)?;
        let dividends = rescaled(call.bounded_decimals(0), s, scale + t)?.within(PLAIN_DIVIDEND - 1)?;
        dividends.over(divisor, Rounding::HalfUp)
    };
    on_decimals(
        call,
        whole,
        |a, b, scale| if b.0 == 0 { Err(division_by_zero()) } else { Ok(decimal::divide(a, b, scale)) },
    )
}

fn decimal_remainder(call: &Call) -> Result<ArrayRef> {
    let [s, t, scale] = scales(call);
    let whole = || {
        let divisor = constant_divisor(call, s.max(t) - t)?;
        rescaled(rescaled(call.bounded_decimals(0), s, s.max(t))?.modulo(divisor)?, s.max(t), scale)
    };
    on_decimals(
        call,
        whole,
        |a, b, scale| if b.0 == 0 { Err(division_by_zero()) } else { Ok(decimal::remainder(a, b, scale)) },
    )
}

/// `-operand`
pub(crate) fn negate(operand: Typed, zone: &Zone) -> Result<Typed> {
    let result = operand.data_type.clone();
    if !result.kind.is_numeric() && !result.kind.is_interval() {
        return Err(cannot_apply("-", [&operand]));
    }
    let kernel = kernel!("NEGATIVE", |call| {
        map_number(call, i64::wrapping_neg, i128::wrapping_neg, |value| unsigned_nan(-value))
    });
    Ok(kernel::apply(kernel, vec![operand], result, zone))
}

/// Applies whichever function suits the type of the first argument, which is also that of the result.
pub(super) fn map_number(
    call: &Call,
    integer: impl Fn(i64) -> i64,
    decimal: impl Fn(i128) -> i128,
    float: impl Fn(f64) -> f64,
) -> Result<ArrayRef> {
    match call.output {
        Float | Double => call.finish_floats(call.floats(0).map(float)),
        Decimal(..) => call.finish(call.decimals(0).0.map(decimal)),
        Int => call.finish(call.args[0].stored().map(move |value: i32| integer(value.into()) as i32)),
        _ => call.finish_integers(call.integers(0).map(integer)),
    }
}

/// A date, time or timestamp moved by an interval.
fn shift(time: Typed, interval: Typed, backward: bool, context: &Context) -> Result<Typed> {
    let result = time.data_type.with_nullable(time.data_type.nullable || interval.data_type.nullable);
    // DataFusion's own operator lets the optimizer prune, and find the bounds of an interval join.
    let digits = result.kind.is_timestamp().then(|| result.kind.fraction_digits());
    let duration = match (digits, &interval.data_type.kind, interval.expr.as_literal()) {
        (Some(..=3), IntervalDayTime, _) => Some(interval.expr.clone()),
        (Some(..=6), _, Some(ScalarValue::DurationMillisecond(Some(millis)))) => {
            millis.checked_mul(1000).map(|micros| lit(ScalarValue::DurationMicrosecond(Some(micros))))
        }
        _ => None,
    };
    if let Some(duration) = duration {
        return Ok(Typed::new(binary_expr(time.expr, native(if backward { Subtract } else { Add }), duration), result));
    }
    let interval = if backward { negate(interval, &context.zone)? } else { interval };
    Ok(kernel::apply(kernel!("SHIFT", shifted), vec![time, interval], result, &context.zone))
}

/// An instant moves in UTC, so a day is always 24 hours.
fn shifted(call: &Call) -> Result<ArrayRef> {
    let (times, amounts) = (call.moments(0), call.integers(1));
    let by_months = *call.args[1].kind == IntervalYearMonth;
    if by_months && let Some(shifted) = shifted_by_months(call, &amounts) {
        return shifted;
    }
    call.write_moments(|row| {
        let (time, amount) = (times.at(row), amounts.at(row));
        Ok(Some(match call.output {
            _ if by_months => {
                let days = add_months(time.days(), amount).map_or(i64::MAX, i64::from);
                Moment::from_days(days).plus(time.time_of_day())
            }
            Date => time.plus(Moment::from_days(amount / MILLIS_PER_DAY)),
            _ => time.plus(Moment::from_count(amount, 1000)),
        }))
    })
}

/// The quick way, for 64 bits that count from the epoch and stay in range.
fn shifted_by_months(call: &Call, months: &Numbers<i64>) -> Option<Result<ArrayRef>> {
    let unit = Some(stored_unit(call.output)).filter(|unit| *unit > 1 && !matches!(call.output, Time(_)))?;
    let (per_day, divisor) = (NANOS_PER_DAY / unit, Divisor::new((NANOS_PER_DAY / unit).into()));
    let counts = call.integers(0).try_zip(
        months,
        #[inline(always)]
        move |count, months| {
            let days = divisor.floor(count);
            let later = i32::try_from(days).ok().and_then(|days| add_months(days, months));
            let shifted = later.and_then(|later| count.checked_add((i64::from(later) - days).checked_mul(per_day)?));
            (shifted.unwrap_or(0), shifted.is_some())
        },
    )?;
    call.finish_counts(&counts, unit)
}
