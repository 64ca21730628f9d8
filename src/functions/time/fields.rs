//! `EXTRACT`, its short forms, and `FLOOR` and `CEIL` to a unit.

use datafusion::arrow::array::ArrayRef;

use super::{months_in, nanos_in, unit_argument, unit_of};
use crate::error::{Result, invalid};
use crate::functions::Context;
use crate::functions::table::Parameter::Temporal;
use crate::functions::table::{Function, Rewrite, rewrite};
use crate::java::calendar::{
    Moment, NANOS_PER_DAY, NANOS_PER_SECOND, date_from_days, day_of_year, days_from_date, weekday,
};
use crate::kernel::{Call, Numbers, apply, kernel};
use crate::sql::ast::TimeUnit::{self, *};
use crate::typed::Typed;
use crate::types::TypeKind;

pub(in crate::functions) static FUNCTIONS: &[Function] = &[
    short("YEAR", |mut args, context| extract(Year, args.remove(0), context), "The year."),
    short("QUARTER", |mut args, context| extract(Quarter, args.remove(0), context), "The quarter, from 1."),
    short("MONTH", |mut args, context| extract(Month, args.remove(0), context), "The month, from 1."),
    short("WEEK", |mut args, context| extract(Week, args.remove(0), context), "The ISO week of the year."),
    short("DAYOFYEAR", |mut args, context| extract(DayOfYear, args.remove(0), context), "The day of the year."),
    short("DAYOFMONTH", |mut args, context| extract(Day, args.remove(0), context), "The day of the month."),
    short("DAYOFWEEK", |mut args, context| extract(DayOfWeek, args.remove(0), context), "From 1 for Sunday to 7."),
    short("HOUR", |mut args, context| extract(Hour, args.remove(0), context), "The hour."),
    short("MINUTE", |mut args, context| extract(Minute, args.remove(0), context), "The minute."),
    short("SECOND", |mut args, context| extract(Second, args.remove(0), context), "The whole second."),
];

const fn short(name: &'static str, build: Rewrite, summary: &'static str) -> Function {
    rewrite(name, &[Temporal], build, summary)
}

/// `EXTRACT(unit FROM operand)`
pub(crate) fn extract(unit: TimeUnit, operand: Typed, context: &Context) -> Result<Typed> {
    let of_clock = matches!(unit, Hour | Minute | Second | Millisecond);
    let has_field = match &operand.data_type.kind {
        kind if matches!(unit, Microsecond | Nanosecond) => kind.is_timestamp(),
        TypeKind::Time(_) => of_clock,
        TypeKind::IntervalDayTime => of_clock || unit == Day,
        TypeKind::IntervalYearMonth => matches!(unit, Year | Quarter | Month),
        kind => kind.is_temporal(),
    };
    if !has_field {
        return Err(invalid!("Cannot apply 'EXTRACT' to {}: it has no {}.", operand.data_type.kind, unit.name()));
    }
    let result = TypeKind::BigInt.with_nullable(operand.data_type.nullable);
    Ok(apply(kernel!("EXTRACT", read_field), vec![unit_argument(unit), operand], result, &context.zone))
}

fn read_field(call: &Call) -> Result<ArrayRef> {
    let unit = unit_of(call)?;
    if call.args[1].kind.is_interval() {
        let lengths = call.integers(1);
        return call.write_integers(|row| Ok(Some(interval_field(unit, lengths.at(row)))));
    }
    match (unit, nanos_in(unit)) {
        (Epoch, _) => call.finish(call.wall_counts(1, NANOS_PER_SECOND)),
        (Hour, Some(nanos)) => call.finish(call.wall_counts(1, nanos).map(|hours| hours.rem_euclid(24))),
        (Minute | Second, Some(nanos)) => call.finish(call.wall_counts(1, nanos).map(|count| count.rem_euclid(60))),
        (Millisecond | Microsecond | Nanosecond, Some(nanos)) => {
            let times = call.moments(1);
            call.write_integers(|row| Ok(Some(i64::from(times.at(row).nanos) / nanos)))
        }
        _ => call.finish(date_field(unit, &call.wall_counts(1, NANOS_PER_DAY))),
    }
}

fn interval_field(unit: TimeUnit, length: i64) -> i64 {
    match unit {
        Year => length / 12,
        Quarter => (length % 12 - 1) / 3 + 1,
        Month => length % 12,
        Day => length / 86_400_000,
        Hour => length / 3_600_000 % 24,
        Minute => length / 60_000 % 60,
        Second => length / 1000 % 60,
        _ => length % 1000,
    }
}

fn date_field(unit: TimeUnit, days: &Numbers<i64>) -> Numbers<i64> {
    /// Each field gets a loop of its own, which computes nothing else.
    fn each<T: Into<i64>>(days: &Numbers<i64>, field: impl Fn(i32) -> T) -> Numbers<i64> {
        days.map_by_table(move |days| field(days as i32).into())
    }
    let year = |days| date_from_days(days).0;
    // An ISO week belongs to the year of its Thursday.
    let thursday = |days: i32| days.saturating_add(3 - (weekday(days) as i32 + 6) % 7);
    match unit {
        Millennium => each(days, |days| (year(days) + 999) / 1000),
        Century => each(days, |days| (year(days) + 99) / 100),
        Decade => each(days, |days| year(days) / 10),
        Year => each(days, year),
        IsoYear => each(days, |days| year(thursday(days))),
        Quarter => each(days, |days| date_from_days(days).1.div_ceil(3)),
        Month => each(days, |days| date_from_days(days).1),
        Week => each(days, |days| day_of_year(thursday(days)).div_ceil(7)),
        DayOfYear => each(days, day_of_year),
        DayOfWeek => each(days, |days| weekday(days) + 1),
        IsoDayOfWeek => each(days, |days| (weekday(days) + 6) % 7 + 1),
        _ => each(days, |days| date_from_days(days).2),
    }
}

/// `FLOOR(operand TO unit)` or `CEIL(operand TO unit)`
pub(crate) fn round_to(ceil: bool, operand: Typed, unit: TimeUnit, context: &Context) -> Result<Typed> {
    let result = operand.data_type.clone();
    if !result.kind.is_temporal() || nanos_in(unit).or(months_in(unit)).is_none() {
        return Err(invalid!("Cannot round {} to {}.", result.kind, unit.name()));
    }
    let kernel = match ceil {
        true => kernel!("CEIL_TO", |call| round(call, true)),
        false => kernel!("FLOOR_TO", |call| round(call, false)),
    };
    Ok(apply(kernel, vec![unit_argument(unit), operand], result, &context.zone))
}

fn round(call: &Call, ceil: bool) -> Result<ArrayRef> {
    let (unit, times) = (unit_of(call)?, call.moments(1));
    let nanos = nanos_in(unit).unwrap_or(i64::MAX);
    let seconds = nanos / NANOS_PER_SECOND;
    match call.output {
        TypeKind::Time(_) if seconds > 3600 => call.column(1),
        TypeKind::Date if seconds <= 3600 => call.column(1),
        // To Flink every date lies after its own midnight.
        TypeKind::Date if unit == Day => {
            call.write_integers(|row| Ok(Some(i64::from(times.at(row).days()) + i64::from(ceil))))
        }
        _ if unit == Week || months_in(unit).is_some() => call
            .write_wall_clocks(|row| Ok(round_date(times.wall_clock(row).days(), unit, ceil).map(Moment::from_days))),
        _ if seconds == 0 => call.write_moments(|row| {
            let time = times.at(row);
            let rest = i64::from(time.nanos) % nanos;
            Ok(Some(
                time.plus(Moment::from_count(if ceil && rest > 0 { nanos - rest } else { -rest }, NANOS_PER_SECOND)),
            ))
        }),
        TypeKind::Timestamp(_) if !ceil && let Some(floors) = call.finish_counts(&call.counts(1, nanos), nanos) => {
            floors
        }
        _ => {
            let rounded = |wall: Moment| {
                // Flink looks no further than the millisecond.
                let rest = wall.seconds.rem_euclid(seconds);
                let up = ceil && (rest > 0 || wall.nanos >= 1_000_000);
                Moment::from_seconds(wall.seconds.saturating_add(if up { seconds - rest } else { -rest }))
            };
            if unit == Day {
                return call.write_wall_clocks(|row| Ok(Some(rounded(times.wall_clock(row)))));
            }
            // An hour that the clock repeats keeps its offset.
            call.write_moments(|row| {
                let wall = times.wall_clock(row);
                Ok(Some(rounded(wall).plus_seconds(times.at(row).seconds - wall.seconds)))
            })
        }
    }
}

/// As in Flink, the time of day plays no part: the ceiling of noon on the first of a month is its midnight.
fn round_date(days: i32, unit: TimeUnit, ceil: bool) -> Option<i64> {
    let Some(size) = months_in(unit) else {
        let rest = i64::from(weekday(days));
        return Some(i64::from(days) + if ceil && rest > 0 { 7 - rest } else { -rest });
    };
    let (year, month, day) = date_from_days(days);
    let months = i64::from(year) * 12 + i64::from(month) - 1;
    // Centuries and millennia start with a year that ends in 1.
    let rest = (months - if matches!(unit, Century | Millennium) { 12 } else { 0 }).rem_euclid(size);
    // Of the first days of quarters, Flink leaves only that of January as it is.
    let inside = rest > 0 || day > 1 || (unit == Quarter && month > 1);
    let first = months - rest + if ceil && inside { size } else { 0 };
    days_from_date(first.div_euclid(12) as i32, first.rem_euclid(12) as u32 + 1, 1).map(i64::from)
}
