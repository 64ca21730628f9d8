//! The types and values of literals.

use datafusion::common::ScalarValue;
use datafusion::logical_expr::lit;

use crate::cast::cast;
use crate::error::{Result, invalid};
use crate::functions::conditional::null;
use crate::functions::{boolean_literal, text_literal};
use crate::java::Zone;
use crate::java::calendar::{MILLIS_PER_DAY, Moment};
use crate::java::text::{parse_decimal, parse_fraction, parse_loose_date, parse_loose_time, split_digits};
use crate::sql::ast::{IntervalQualifier, Literal, TimeUnit};
use crate::typed::Typed;
use crate::types::{MAX_DECIMAL_PRECISION, MAX_LENGTH, TypeKind, timestamp};

pub(super) fn bind(literal: &Literal) -> Result<Typed> {
    let length = |length: usize| length.min(MAX_LENGTH as usize) as u32;
    let illegal = |what: &str, text: &str, form: &str| invalid!("Illegal {what} literal '{text}': expected '{form}'.");
    let stamp = |text: &str, kind: fn(u8) -> TypeKind| {
        stamp(text, kind).ok_or_else(|| illegal("TIMESTAMP", text, "yyyy-MM-dd HH:mm:ss"))
    };
    match literal {
        Literal::Null => Ok(null()),
        Literal::Boolean(value) => Ok(boolean_literal(*value)),
        Literal::Number(text) => number(text).ok_or_else(|| invalid!("Numeric literal '{text}' out of range.")),
        // Java measures the type in UTF-16.
        Literal::String(text) => {
            Ok(Typed::new(text_literal(text).expr, TypeKind::Char(length(text.encode_utf16().count())).not_null()))
        }
        Literal::Binary(bytes) => {
            Ok(typed(ScalarValue::Binary(Some(bytes.clone())), TypeKind::Binary(length(bytes.len()))))
        }
        Literal::Date(text) => match date(text) {
            Some(days) => Ok(typed(ScalarValue::Date32(Some(days)), TypeKind::Date)),
            None => Err(illegal("DATE", text, "yyyy-MM-dd")),
        },
        Literal::Time(text) => match time(text) {
            Some((time, digits)) => {
                Ok(typed(ScalarValue::Time32Millisecond(Some(time.count(1000) as i32)), TypeKind::Time(digits.min(3))))
            }
            None => Err(illegal("TIME", text, "HH:mm:ss")),
        },
        Literal::Timestamp(text) => stamp(text, TypeKind::Timestamp),
        Literal::TimestampLtz(text) => stamp(text, TypeKind::TimestampLtz),
        Literal::Interval { negative, text, qualifier } => interval(*negative, text, *qualifier),
    }
}

fn typed(value: ScalarValue, kind: TypeKind) -> Typed {
    Typed::new(lit(value), kind.not_null())
}

fn number(text: &str) -> Option<Typed> {
    if text.contains(['e', 'E']) {
        let value = text.parse::<f64>().ok().filter(|value| value.is_finite())?;
        // The sign is that of an exact number, which has no negative zero.
        return Some(typed((value + 0.0).into(), TypeKind::Double));
    }
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    if fraction.is_empty() {
        let value = whole.parse::<i64>().ok()?;
        return Some(
            i32::try_from(value).map_or(typed(value.into(), TypeKind::BigInt), |int| typed(int.into(), TypeKind::Int)),
        );
    }
    let digits = text.bytes().filter(u8::is_ascii_digit).count();
    let precision = u8::try_from(digits).ok().filter(|digits| *digits <= MAX_DECIMAL_PRECISION)?;
    let scale = fraction.len() as u8;
    // Flink takes no literal whose digits, read as an integer, exceed a BIGINT.
    let unscaled = i64::try_from(parse_decimal(text.as_bytes(), precision, scale).ok()?).ok()?;
    Some(typed(
        ScalarValue::Decimal128(Some(unscaled.into()), precision, scale as i8),
        TypeKind::Decimal(precision, scale),
    ))
}

fn date(text: &str) -> Option<i32> {
    const FIRST_DAY_OF_YEAR_1: i32 = -719_162;
    let complete = text.matches('-').count() == 2 && !text.trim_start().contains(' ');
    parse_loose_date(text.as_bytes()).filter(|days| complete && *days >= FIRST_DAY_OF_YEAR_1)
}

/// The time, and the digits of its fraction.
fn time(text: &str) -> Option<(Moment, u8)> {
    let (clock, fraction) = text.split_at(text.find('.').unwrap_or(text.len()));
    let complete = clock.matches(':').count() == 2 && !clock.contains(['+', '-']);
    let seconds = parse_loose_time(clock.as_bytes()).filter(|_| complete)? / 1000;
    Some((Moment { seconds, nanos: parse_fraction(fraction.as_bytes())? }, fraction.len().saturating_sub(1) as u8))
}

/// A `TIMESTAMP WITH LOCAL TIME ZONE` literal is in UTC.
fn stamp(text: &str, kind: fn(u8) -> TypeKind) -> Option<Typed> {
    let (day, clock) = text.trim_start().split_once(' ').unwrap_or((text, "0:0:0"));
    let (time, digits) = time(clock)?;
    let nanos = Moment::from_days(date(day)?.into()).plus(time).total_nanos();
    let wide = ScalarValue::Decimal128(Some(nanos), timestamp::WIDE_PRECISION, 9);
    cast(typed(wide, kind(9)), &kind(digits), &Zone::utc()).ok()
}

/// The fields of day-time intervals, each with its milliseconds and the separator before it.
const CLOCK_FIELDS: [(TimeUnit, i64, u8); 4] = [
    (TimeUnit::Day, MILLIS_PER_DAY, 0),
    (TimeUnit::Hour, 3_600_000, b' '),
    (TimeUnit::Minute, 60_000, b':'),
    (TimeUnit::Second, 1000, b':'),
];
/// The same for year-month intervals, in months.
const CALENDAR_FIELDS: [(TimeUnit, i64, u8); 2] = [(TimeUnit::Year, 12, 0), (TimeUnit::Month, 1, b'-')];

fn interval(negative: bool, text: &str, qualifier: IntervalQualifier) -> Result<Typed> {
    const DEFAULT_PRECISION: u8 = 2;
    const DEFAULT_FRACTION: u8 = 6;
    let (start, end) = (qualifier.start, qualifier.end.unwrap_or(qualifier.start));
    let unit = start.name();
    let illegal = || invalid!("Illegal interval literal format '{text}' for INTERVAL {unit}.");
    let in_months = qualifier.is_in_months();
    let all: &[_] = match start {
        TimeUnit::Week => &[(TimeUnit::Week, 7 * MILLIS_PER_DAY, 0)],
        TimeUnit::Quarter => &[(TimeUnit::Quarter, 3, 0)],
        _ if in_months => &CALENDAR_FIELDS,
        _ => &CLOCK_FIELDS,
    };
    let place = |unit| all.iter().position(|(field, ..)| *field == unit);
    let fields = place(start).zip(place(end)).and_then(|(first, last)| all.get(first..=last)).ok_or_else(illegal)?;

    let signed = text.trim();
    let mut rest = signed.trim_prefix(['+', '-']).as_bytes();
    let (mut total, mut enclosing) = (0_i64, None);
    for (_, size, separator) in fields {
        let digits;
        (digits, rest) = split_digits(if enclosing.is_some() {
            rest.strip_prefix(&[*separator]).ok_or_else(illegal)?
        } else {
            rest
        });
        let value = i64::from(lexical_core::parse::<u32>(digits).map_err(|_| illegal())?);
        let precision = qualifier.precision.unwrap_or(DEFAULT_PRECISION);
        match enclosing.replace(*size) {
            Some(enclosing) if value * size >= enclosing => return Err(illegal()),
            None if value >= 10_i64.saturating_pow(precision.into()) => {
                let needed = value.to_string().len();
                return Err(invalid!(
                    "Interval field value {value} exceeds precision of {unit}({precision}) field. Write {unit}({needed})."
                ));
            }
            _ => total += value * size,
        }
    }
    let fraction_limit =
        if end == TimeUnit::Second { usize::from(qualifier.fraction.unwrap_or(DEFAULT_FRACTION)) + 1 } else { 0 };
    total += i64::from(parse_fraction(rest).filter(|_| rest.len() <= fraction_limit).ok_or_else(illegal)? / 1_000_000);
    let total = if negative != signed.starts_with('-') { -total } else { total };
    Ok(if in_months {
        typed(
            ScalarValue::IntervalYearMonth(Some(total.try_into().map_err(|_| illegal())?)),
            TypeKind::IntervalYearMonth,
        )
    } else {
        typed(ScalarValue::DurationMillisecond(Some(total)), TypeKind::IntervalDayTime)
    })
}
