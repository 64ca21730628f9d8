//! `TIMESTAMPADD`, `TIMESTAMPDIFF`, differences as intervals, and `OVERLAPS`.

use std::mem::discriminant;

use datafusion::arrow::array::ArrayRef;
use datafusion::common::ScalarValue;
use datafusion::logical_expr::lit;

use super::{months_in, nanos_in, unit_argument, unit_of};
use crate::cast::cast;
use crate::cpu::Divisor;
use crate::error::{Result, invalid};
use crate::functions::{Context, binary, call, cannot_apply, ensure_repeatable, logic, strict};
use crate::java::calendar::{MILLIS_PER_DAY, Moment, add_months, date_from_days};
use crate::kernel::{Call, Numbers, apply, kernel};
use crate::sql::ast::{BinaryOp, TimeUnit};
use crate::typed::Typed;
use crate::types::TypeKind::*;

/// `TIMESTAMPADD(unit, amount, operand)`
pub(crate) fn shift_by(unit: TimeUnit, amount: Typed, operand: Typed, context: &Context) -> Result<Typed> {
    if !amount.data_type.kind.is_integer() || !operand.data_type.kind.is_temporal() {
        return Err(cannot_apply("TIMESTAMPADD", [&amount, &operand]));
    }
    let millis = nanos_in(unit).map(|nanos| nanos / 1_000_000);
    let step = match (millis, months_in(unit)) {
        (Some(millis @ 1..), _) => {
            Typed::new(lit(ScalarValue::DurationMillisecond(Some(millis))), IntervalDayTime.not_null())
        }
        (_, Some(months)) => {
            Typed::new(lit(ScalarValue::IntervalYearMonth(Some(months as i32))), IntervalYearMonth.not_null())
        }
        _ => return Err(invalid!("TIMESTAMPADD takes a unit from MILLISECOND to YEAR, not {}.", unit.name())),
    };
    let kind = match (&operand.data_type.kind, millis) {
        (Date, Some(..MILLIS_PER_DAY)) => Timestamp(6),
        (Time(_), Some(1)) => Time(3),
        (Timestamp(..3), Some(1)) => Timestamp(3),
        (TimestampLtz(..3), Some(1)) => TimestampLtz(3),
        (same, _) => same.clone(),
    };
    let interval = binary(BinaryOp::Multiply, amount, step, context)?;
    binary(BinaryOp::Add, cast(operand, &kind, &context.zone)?, interval, context)
}

/// `TIMESTAMPDIFF(unit, from, to)`
pub(crate) fn difference(unit: TimeUnit, from: Typed, to: Typed, context: &Context) -> Result<Typed> {
    let alike = matches!(
        (&from.data_type.kind, &to.data_type.kind),
        (Date | Timestamp(_), Date | Timestamp(_)) | (Time(_), Time(_)) | (TimestampLtz(_), TimestampLtz(_))
    );
    if !alike || nanos_in(unit).or(months_in(unit)).is_none() {
        return Err(cannot_apply(&format!("TIMESTAMPDIFF({})", unit.name()), [&from, &to]));
    }
    let args = vec![unit_argument(unit), from, to];
    let result = strict(if unit == TimeUnit::Nanosecond { BigInt } else { Int }, &args);
    Ok(apply(kernel!("TIMESTAMPDIFF", elapsed), args, result, &context.zone))
}

/// `(to - from) DAY`, or another unit. It tells only whether the interval counts months.
pub(crate) fn interval_between(in_months: bool, from: Typed, to: Typed, context: &Context) -> Result<Typed> {
    let (kind, other) = (&from.data_type.kind, &to.data_type.kind);
    if !kind.is_temporal() || discriminant(kind) != discriminant(other) || (in_months && matches!(kind, Time(_))) {
        return Err(cannot_apply("-", [&to, &from]));
    }
    let (kernel, kind) = match in_months {
        true => (kernel!("MONTHS_BETWEEN", |call| months_elapsed(call, 0, 1)), IntervalYearMonth),
        false => (kernel!("MILLIS_BETWEEN", |call| call.finish(millis_elapsed(call, 0, |same| same))), IntervalDayTime),
    };
    let args = vec![from, to];
    let result = strict(kind, &args);
    Ok(apply(kernel, args, result, &context.zone))
}

/// The whole periods of `size` months from the argument at `first` to the next.
fn months_elapsed(call: &Call, first: usize, size: i64) -> Result<ArrayRef> {
    let (from, to) = (call.moments(first), call.moments(first + 1));
    call.write_integers(|row| Ok(Some(whole_months(from.at(row), to.at(row)) / size)))
}

/// What `count` makes of the milliseconds from the argument at `first` to the next.
fn millis_elapsed(call: &Call, first: usize, count: impl Fn(i64) -> i64) -> Numbers<i64> {
    let [from, to] = [first, first + 1].map(|position| call.counts(position, 1_000_000));
    from.zip(&to, move |from, to| count(to.saturating_sub(from)))
}

fn elapsed(call: &Call) -> Result<ArrayRef> {
    let unit = unit_of(call)?;
    if let Some(size) = months_in(unit) {
        return months_elapsed(call, 1, size);
    }
    // Flink counts the units below a second in whole seconds.
    let nanos = nanos_in(unit).unwrap_or(1);
    let (divisor, factor) = (Divisor::new((nanos / 1_000_000).max(1000).into()), (1_000_000_000 / nanos).max(1));
    call.finish_integers(millis_elapsed(call, 1, move |millis| divisor.truncate(millis).wrapping_mul(factor)))
}

fn whole_months(from: Moment, to: Moment) -> i64 {
    let (first, last) = (from.min(to).days(), from.max(to).days());
    let month_number = |days| {
        let (year, month, _) = date_from_days(days);
        i64::from(year) * 12 + i64::from(month)
    };
    let touched = month_number(last) - month_number(first);
    let months = (touched - i64::from(add_months(first, touched) > Some(last))) * if to < from { -1 } else { 1 };
    // Flink takes a month off for an earlier time of day, even when it counts backward.
    let is_earlier = to.time_of_day().count(1000) < from.time_of_day().count(1000);
    months - i64::from(is_earlier && add_months(from.days(), months) == Some(to.days()))
}

/// `(start, end) OVERLAPS (start, end)`. An end may be an interval, or come before its start.
pub(crate) fn overlaps(left: [Typed; 2], right: [Typed; 2], context: &Context) -> Result<Typed> {
    let period = |[start, end]: [Typed; 2]| {
        if !start.data_type.kind.is_temporal() {
            return Err(cannot_apply("OVERLAPS", [&start, &end]));
        }
        [&start, &end].into_iter().try_for_each(|bound| ensure_repeatable(bound, 4))?;
        let end =
            if end.data_type.kind.is_interval() { binary(BinaryOp::Add, start.clone(), end, context)? } else { end };
        Ok((call("LEAST", vec![start.clone(), end.clone()], context)?, call("GREATEST", vec![start, end], context)?))
    };
    let ((left_start, left_end), (right_start, right_end)) = (period(left)?, period(right)?);
    let reaches = |end, start| binary(BinaryOp::GtEq, end, start, context);
    logic::and(vec![reaches(left_end, right_start)?, reaches(right_end, left_start)?], context)
}
