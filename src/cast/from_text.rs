//! Casts from character strings.

use datafusion::arrow::array::ArrayRef;

use crate::error::{Result, failed};
use crate::java::calendar::Moment;
use crate::java::chars::{first_chars, trim_controls};
use crate::java::text::{
    DecimalFault, parse_decimal, parse_float, parse_integer, parse_loose_date, parse_loose_time, parse_loose_timestamp,
    split_digits,
};
use crate::kernel::Call;
use crate::types::TypeKind::{self, *};

/// Reads the first argument as the type of the output. Malformed text is an error if `strict`, else NULL.
pub(super) fn from_text(call: &Call, strict: bool) -> Result<ArrayRef> {
    let (texts, to) = (call.texts(0), call.output);
    let reader = TextReader { to, strict };
    let digits = to.fraction_digits();
    match *to {
        Boolean => call.write_booleans(|row| reader.read(texts.at(row), parse_boolean)),
        Float => call.write_floats(|row| {
            reader.read(texts.at(row), |text| parse_float::<f32>(trim_controls(text)).map(f64::from))
        }),
        Double => call.write_floats(|row| reader.read(texts.at(row), |text| parse_float(trim_controls(text)))),
        Decimal(precision, scale) => call.write_decimals(|row| {
            let decimal = |text: &[u8]| match parse_decimal(trim_spaces(text), precision, scale) {
                Err(DecimalFault::Malformed) => None,
                number => Some(number.ok()),
            };
            Ok(reader.read(texts.at(row), decimal)?.flatten())
        }),
        Date => call.write_integers(|row| Ok(reader.read(texts.at(row), parse_loose_date)?.map(i64::from))),
        Time(_) => call.write_moments(|row| {
            let millis = reader.read(texts.at(row), parse_loose_time)?;
            Ok(millis.map(|millis| Moment::from_count(millis, 1000).truncated(digits)))
        }),
        Timestamp(_) | TimestampLtz(_) => call.write_wall_clocks(|row| {
            Ok(reader.read(texts.at(row), parse_loose_timestamp)?.map(|moment| moment.truncated(digits)))
        }),
        _ => {
            let spare_bits = 64 - 8 * to.storage().primitive_width().unwrap_or(8);
            let fitting = |text: &[u8]| integer(text).filter(|value| value << spare_bits >> spare_bits == *value);
            call.write_integers(|row| reader.read(texts.at(row), fitting))
        }
    }
}

struct TextReader<'a> {
    to: &'a TypeKind,
    strict: bool,
}

impl TextReader<'_> {
    #[inline]
    fn read<T>(&self, text: &str, parse: impl FnOnce(&[u8]) -> Option<T>) -> Result<Option<T>> {
        const LONGEST_QUOTED: usize = 100;
        match parse(text.as_bytes()) {
            None if self.strict => {
                let quoted = first_chars(text, LONGEST_QUOTED);
                Err(failed!("Cannot cast '{quoted}' to {}. TRY_CAST gives NULL for such a value.", self.to))
            }
            value => Ok(value),
        }
    }
}

#[inline]
fn trim_spaces(mut text: &[u8]) -> &[u8] {
    while let [b' ', rest @ ..] | [rest @ .., b' '] = text {
        text = rest;
    }
    text
}

pub(crate) fn parse_boolean(text: &[u8]) -> Option<bool> {
    let among = |words: [&str; 5]| words.iter().any(|word| word.as_bytes().eq_ignore_ascii_case(text));
    if among(["true", "t", "yes", "y", "1"]) {
        Some(true)
    } else {
        among(["false", "f", "no", "n", "0"]).then_some(false)
    }
}

/// An integer, which may have a fraction that is dropped.
#[inline]
fn integer(text: &[u8]) -> Option<i64> {
    parse_integer(text).or_else(|| {
        let text = trim_spaces(text);
        let Some(point) = memchr::memchr(b'.', text) else { return parse_integer(text) };
        match &text[..point] {
            _ if !split_digits(&text[point + 1..]).1.is_empty() => None,
            b"" | b"+" | b"-" => Some(0),
            whole => parse_integer(whole),
        }
    })
}
