//! Times to and from text by Java's patterns, and to and from numbers since the epoch.

use datafusion::arrow::array::ArrayRef;
use datafusion::logical_expr::lit;

use crate::error::{Result, failed, invalid};
use crate::functions::table::Parameter::*;
use crate::functions::table::Returns::Nullable;
use crate::functions::table::{Function, function, rewrite};
use crate::functions::{Context, constant_integer, constant_text, strict};
use crate::java::Zone;
use crate::java::calendar::{Moment, NANOS_PER_SECOND};
use crate::java::chars::trim_controls;
use crate::java::decimal::{Rounding, power_of_ten, rescale};
use crate::java::pattern::{DatePattern, Dialect};
use crate::java::text::{
    parse_date_and_clock, parse_jdbc_timestamp, parse_loose_date, parse_loose_timestamp, write_date_and_clock,
};
use crate::kernel::{Call, Effect, apply, apply_with, kernel};
use crate::typed::Typed;
use crate::types::{FlinkType, TypeKind};

const STRING: TypeKind = TypeKind::STRING;
const STANDARD: &str = "yyyy-MM-dd HH:mm:ss";

pub(in crate::functions) static FUNCTIONS: &[Function] = &[
    function(
        "DATE_FORMAT",
        &[Stamp, Text, Or, Text, Text],
        Nullable(STRING),
        date_format,
        "Prints a timestamp by a pattern.",
    ),
    function(
        "TO_TIMESTAMP",
        &[Text, Optional, Text],
        Nullable(TypeKind::Timestamp(3)),
        to_timestamp,
        "Reads a timestamp, by a pattern if one is given; NULL if malformed.",
    ),
    function(
        "TO_DATE",
        &[Text, Optional, Text],
        Nullable(TypeKind::Date),
        to_date,
        "Reads a date, by a pattern if one is given; NULL if malformed.",
    ),
    rewrite(
        "TO_TIMESTAMP_LTZ",
        &[Numeric, Optional, Integer, Or, Text, Optional, Text, Text],
        to_timestamp_ltz,
        "The instant of a number since the epoch with so many digits of a second, 3 by default; or of text, a pattern and a zone, UTC by default.",
    ),
    rewrite(
        "UNIX_TIMESTAMP",
        &[Optional, Text, Text],
        unix_timestamp,
        "The seconds since the epoch of now, or of text read by a pattern.",
    ),
    function(
        "FROM_UNIXTIME",
        &[Integer, Optional, Text],
        Nullable(STRING),
        from_unix_time,
        "Prints seconds since the epoch, by a pattern if one is given.",
    ),
    function(
        "CONVERT_TZ",
        &[Text, Text, Text],
        Nullable(STRING),
        convert_zone,
        "Moves `yyyy-MM-dd HH:mm:ss` text from one zone to another.",
    ),
];

fn modern(pattern: &str) -> Result<DatePattern> {
    DatePattern::compile(pattern, Dialect::Modern)
}

fn legacy(pattern: &str) -> Result<DatePattern> {
    DatePattern::compile(pattern, Dialect::Legacy)
}

fn valid(pattern: &Result<DatePattern>) -> Result<&DatePattern> {
    pattern.as_ref().map_err(Clone::clone)
}

/// Reads the standard form as `SimpleDateFormat` does, which drops a fraction.
fn read_standard(standard: &DatePattern, text: &str) -> Option<Moment> {
    match parse_date_and_clock(text.as_bytes(), b' ') {
        Some((seconds, _)) => Some(Moment::from_seconds(seconds)),
        None => Some(standard.parse(text)?.0),
    }
}

fn date_format(call: &Call) -> Result<ArrayRef> {
    if call.args[0].kind.is_string() {
        let (texts, standard, mut patterns) = (call.texts(0), legacy(STANDARD)?, call.compiled(1, "", legacy));
        let utc = Zone::utc();
        return call.write_texts(|row, out| {
            let Some(time) = read_standard(&standard, texts.at(row)) else { return Ok(false) };
            valid(patterns.at(row))?.format(out, time, Some((&utc, time.seconds))).map(|()| true)
        });
    }
    let (times, mut patterns) = (call.moments(0), call.compiled(1, "", modern));
    let resolution = call.args[1].is_constant().then(|| patterns.at(0).as_ref().ok()?.resolution()).flatten();
    // Rows come mostly in order of time, so the last period is remembered to save a division.
    let mut period = 0..0;
    let key = |row| match resolution {
        Some(length) => {
            let second = times.wall_clock(row).seconds;
            if !period.contains(&second) {
                let start = second.saturating_sub(second.rem_euclid(length));
                period = start..start.saturating_add(length);
            }
            period.start
        }
        None => row as i64,
    };
    call.write_texts_by_key(key, |row, out| {
        valid(patterns.at(row))?.format(out, times.wall_clock(row), None).map(|()| true)
    })
}

/// Where the pattern does not fit, Flink tries JDBC's form.
fn read_timestamp(pattern: Option<&DatePattern>, text: &str) -> Option<Moment> {
    let Some(pattern) = pattern else { return parse_loose_timestamp(text.as_bytes()) };
    pattern.parse(text).map(|(time, _)| time).or_else(|| parse_jdbc_timestamp(trim_controls(text.as_bytes())))
}

fn to_timestamp(call: &Call) -> Result<ArrayRef> {
    let (texts, mut patterns) = (call.texts(0), call.compiled(1, "", modern));
    call.write_moments(|row| match patterns.at(row) {
        Ok(pattern) => Ok(read_timestamp(call.has(1).then_some(pattern), texts.at(row))),
        Err(_) => Ok(None),
    })
}

fn to_date(call: &Call) -> Result<ArrayRef> {
    let (texts, mut patterns) = (call.texts(0), call.compiled(1, "", legacy));
    if !call.has(1) {
        return call.write_integers(|row| Ok(parse_loose_date(texts.at(row).as_bytes()).map(i64::from)));
    }
    call.write_moments(|row| {
        Ok(valid(patterns.at(row))?.parse(texts.at(row)).map(|(time, offset)| time.plus_seconds(-offset.unwrap_or(0))))
    })
}

fn to_timestamp_ltz(args: Vec<Typed>, context: &Context) -> Result<Typed> {
    // Malformed text is an error only where no pattern is given.
    let effect = if args.len() == 1 && args[0].data_type.kind.is_string() { Effect::MayFail } else { Effect::None };
    let result = instant_type(&args)?;
    Ok(apply_with(effect, kernel!("TO_TIMESTAMP_LTZ", to_instant), args, result, &context.zone))
}

fn instant_type(args: &[Typed]) -> Result<FlinkType> {
    if let Some(name) = args.get(2).and_then(constant_text).filter(|name| Zone::parse(name).is_none()) {
        return Err(invalid!("Unknown time zone '{name}'."));
    }
    // Flink counts only the letters that end the pattern.
    let in_pattern = |pattern: &Typed| {
        Some(constant_text(pattern)?.bytes().rev().take_while(|letter| *letter == b'S').take(9).count() as i64)
    };
    match args.get(1).and_then(|second| constant_integer(second).or_else(|| in_pattern(second))).unwrap_or(3) {
        digits @ 0..=9 => Ok(TypeKind::TimestampLtz(digits.max(3) as u8).nullable()),
        digits => Err(invalid!("The precision must be between 0 and 9 but was {digits}.")),
    }
}

fn to_instant(call: &Call) -> Result<ArrayRef> {
    let digits = call.output.fraction_digits();
    if call.args[0].kind.is_numeric() {
        return counted_instants(call, digits);
    }
    let (texts, names) = (call.texts(0), call.texts_or(2, "UTC"));
    let (mut patterns, mut zones) = (call.compiled(1, "", modern), call.compiled(2, "UTC", Zone::parse));
    call.write_moments(|row| {
        let zone = zones.at(row).as_ref().ok_or_else(|| failed!("Unknown time zone '{}'.", names.at(row)))?;
        let Ok(pattern) = patterns.at(row) else { return Ok(None) };
        match read_timestamp(call.has(1).then_some(pattern), texts.at(row)) {
            None if !call.has(1) => Err(failed!("TO_TIMESTAMP_LTZ cannot read '{}'.", texts.at(row))),
            time => Ok(time.map(|time| time.to_instant(zone).truncated(digits))),
        }
    })
}

fn counted_instants(call: &Call, digits: u8) -> Result<ArrayRef> {
    /// The years 0 to 9999.
    const SECONDS: std::ops::RangeInclusive<i64> = -62_167_219_200..=253_402_300_799;
    let precisions = call.integers_or(1, 3);
    if let Some(precision @ 0..=6) = precisions.constant().filter(|precision| *precision <= digits.into())
        && call.args[0].kind.is_integer()
    {
        let (counts, per_second) = (call.integers(0), 10_i64.pow(precision as u32));
        let range = SECONDS.start() * per_second..(SECONDS.end() + 1) * per_second;
        let checked = counts.try_map(move |count| (count, range.contains(&count)));
        if let Some(instants) = checked.and_then(|counts| call.finish_counts(&counts, NANOS_PER_SECOND / per_second)) {
            return instants;
        }
    }
    let floats = call.args[0].kind.is_approximate().then(|| call.floats(0));
    let exact = floats.is_none().then(|| call.decimals(0));
    call.write_moments(|row| {
        let precision = match precisions.at(row) {
            precision @ 0..=9 => precision as u32,
            other => return Err(failed!("The precision of TO_TIMESTAMP_LTZ must be between 0 and 9 but was {other}.")),
        };
        let unit = power_of_ten(9 - precision).unwrap_or(1);
        let nanos = match (&floats, &exact) {
            (Some(values), _) => {
                Some(values.at(row) * unit as f64).filter(|nanos| nanos.is_finite()).map(|nanos| nanos as i128)
            }
            // Flink drops the fraction of a decimal.
            (_, Some((values, scale))) => rescale(values.at(row), -i32::from(*scale), Rounding::Down)
                .and_then(|count| crate::java::decimal::times(count, unit)),
            _ => None,
        };
        Ok(nanos
            .map(Moment::from_nanos)
            .filter(|time| SECONDS.contains(&time.seconds))
            .map(|time| time.truncated(digits)))
    })
}

fn unix_timestamp(args: Vec<Typed>, context: &Context) -> Result<Typed> {
    let result = strict(TypeKind::BigInt, &args);
    if args.is_empty() {
        return Ok(Typed::new(lit(context.now_millis / 1000), result));
    }
    let kernel = kernel!("UNIX_TIMESTAMP", |call| {
        let (texts, mut patterns) = (call.texts(0), call.compiled(1, STANDARD, legacy));
        call.write_integers(|row| {
            let (pattern, text) = (valid(patterns.at(row))?, texts.at(row));
            let read =
                if call.has(1) { pattern.parse(text) } else { read_standard(pattern, text).map(|time| (time, None)) };
            // Flink gives the least BIGINT for malformed text.
            Ok(Some(read.map_or(i64::MIN, |(time, offset)| {
                let offset = offset.unwrap_or_else(|| call.zone.later_offset_at_wall_clock(time.seconds));
                time.plus_seconds(-offset).count(1000) / 1000
            })))
        })
    });
    Ok(apply(kernel, args, result, &context.zone))
}

fn from_unix_time(call: &Call) -> Result<ArrayRef> {
    let (seconds, mut patterns) = (call.integers(0), call.compiled(1, STANDARD, legacy));
    let same_pattern = call.args.get(1).is_none_or(|pattern| pattern.is_constant());
    let key = |row| if same_pattern { seconds.at(row) } else { row as i64 };
    call.write_texts_by_key(key, |row, out| {
        let (instant, pattern) = (Moment::from_seconds(seconds.at(row)), valid(patterns.at(row))?);
        pattern.format(out, instant.to_wall_clock(call.zone), Some((call.zone, instant.seconds)))?;
        Ok(instant.is_representable())
    })
}

fn convert_zone(call: &Call) -> Result<ArrayRef> {
    let (texts, standard) = (call.texts(0), legacy(STANDARD)?);
    let (mut sources, mut targets) =
        (call.compiled(1, "", Zone::parse_legacy), call.compiled(2, "", Zone::parse_legacy));
    call.write_texts(|row, out| {
        let (Some(time), Some(from), Some(to)) =
            (read_standard(&standard, texts.at(row)), sources.at(row), targets.at(row))
        else {
            return Ok(false);
        };
        let instant = time.plus_seconds(-from.later_offset_at_wall_clock(time.seconds));
        write_date_and_clock(out, instant.to_wall_clock(to).seconds, b' ');
        Ok(true)
    })
}
