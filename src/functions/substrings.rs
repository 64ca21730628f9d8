//! Functions that search character strings and take them apart. Their results share the text of the argument.

use datafusion::arrow::array::ArrayRef;

use super::strings::append;
use super::table::Parameter::*;
use super::table::Returns::{Derived, Nullable, Strict};
use super::table::{Function, function};
use super::{Context, cannot_apply, strict, types};
use crate::cpu::Padded;
use crate::error::{Result, failed};
use crate::java::chars::{push_utf16_range, utf16_length};
use crate::kernel::{Call, Effect, Needle, apply, kernel, list_array, offsets};
use crate::typed::Typed;
use crate::types::{FlinkType, MAX_LENGTH, TypeKind};

const INT: TypeKind = TypeKind::Int;
const TEXTS_OR_BYTES: &[super::table::Parameter] = &[Text, Text, Or, Bytes, Bytes];
const SUBSTRING: &str = "So many characters, or all, from a position. A negative position counts from the end.";

pub(super) static FUNCTIONS: &[Function] = &[
    function("SUBSTRING", &[Text, Integer, Optional, Integer], Derived(nullable_part), substring, SUBSTRING),
    function("SUBSTR", &[Text, Integer, Optional, Integer], Derived(nullable_part), substring, SUBSTRING),
    function("LEFT", &[Text, Integer], Derived(nullable_part), left, "The first so many characters."),
    function("RIGHT", &[Text, Integer], Derived(nullable_part), right, "The last so many characters."),
    function(
        "LTRIM",
        &[Text, Optional, Text],
        Derived(part),
        trim_start,
        "Removes spaces, or the given characters, at the start.",
    ),
    function(
        "RTRIM",
        &[Text, Optional, Text],
        Derived(part),
        trim_end,
        "Removes spaces, or the given characters, at the end.",
    ),
    function(
        "BTRIM",
        &[Text, Optional, Text],
        Strict(TypeKind::STRING),
        trim_both,
        "Removes spaces, or the given characters, at both ends.",
    )
    .taking_null(),
    function(
        "LOCATE",
        &[Text, Text, Optional, Integer],
        Strict(INT),
        locate,
        "The position of the first in the second, from a position on; 0 if there is none.",
    ),
    function(
        "INSTR",
        &[Text, Text, Optional, Integer, Integer],
        Strict(INT),
        instr,
        "The position in the first of the second: from a position on, or back if that is negative, and the nth such.",
    )
    .with(Effect::MayFail),
    function(
        "STARTSWITH",
        TEXTS_OR_BYTES,
        Strict(TypeKind::Boolean),
        |call| test(call, <[u8]>::starts_with),
        "Whether the first starts with the second.",
    )
    .taking_null(),
    function(
        "ENDSWITH",
        TEXTS_OR_BYTES,
        Strict(TypeKind::Boolean),
        |call| test(call, <[u8]>::ends_with),
        "Whether the first ends with the second.",
    )
    .taking_null(),
    function(
        "SPLIT_INDEX",
        &[Text, Text, Integer, Or, Text, Integer, Integer],
        Nullable(TypeKind::STRING),
        split_index,
        "The part at an index, counted from 0, between separators given as text or as a character code.",
    ),
    function(
        "SPLIT",
        &[Text, Text],
        Derived(|args, _| Ok(strict(text_array(), args))),
        split,
        "The parts between separators.",
    )
    .taking_null(),
];

pub(super) fn text_array() -> TypeKind {
    TypeKind::Array(Box::new(TypeKind::STRING.nullable()))
}

fn length_of(text: &Typed) -> u32 {
    text.data_type.kind.length().unwrap_or(MAX_LENGTH)
}

fn part(args: &mut [Typed], _: &Context) -> Result<FlinkType> {
    Ok(strict(TypeKind::VarChar(length_of(&args[0])), args))
}

fn nullable_part(args: &mut [Typed], context: &Context) -> Result<FlinkType> {
    Ok(part(args, context)?.kind.nullable())
}

fn substring(call: &Call) -> Result<ArrayRef> {
    let (texts, starts, lengths) = (call.texts(0), call.integers(1), call.integers_or(2, i64::MAX));
    call.write_slices(&texts, |row, text| {
        let Ok(length) = usize::try_from(lengths.at(row)) else { return Ok(None) };
        let skipped = match starts.at(row) {
            start @ 0.. => Some((start as usize).saturating_sub(1)),
            start => text.char_count().checked_sub(start.unsigned_abs() as usize),
        };
        Ok(Some(skipped.map_or("", |skipped| text.split_chars(skipped).1.split_chars(length).0.as_str())))
    })
}

fn left(call: &Call) -> Result<ArrayRef> {
    let lengths = call.integers(1);
    call.write_slices(&call.texts(0), |row, text| {
        Ok(Some(text.split_chars(lengths.at(row).max(0) as usize).0.as_str()))
    })
}

fn right(call: &Call) -> Result<ArrayRef> {
    let (texts, lengths) = (call.texts(0), call.integers(1));
    call.write_slices(&texts, |row, text| {
        let skipped = text.char_count().saturating_sub(lengths.at(row).max(0) as usize);
        Ok(Some(text.split_chars(skipped).1.as_str()))
    })
}

/// `TRIM([BOTH | LEADING | TRAILING] [characters] FROM text)`, on the text and any characters.
pub(crate) fn trim(leading: bool, trailing: bool, mut args: Vec<Typed>, context: &Context) -> Result<Typed> {
    if !types(&args).all(|of| of.kind.is_string()) {
        return Err(cannot_apply("TRIM", &args));
    }
    let kernel = match (leading, trailing) {
        (true, false) => kernel!("TRIM_LEADING", trim_start),
        (false, true) => kernel!("TRIM_TRAILING", trim_end),
        _ => kernel!("TRIM_BOTH", trim_both),
    };
    let result = part(&mut args, context)?;
    Ok(apply(kernel, args, result, &context.zone))
}

fn trim_start(call: &Call) -> Result<ArrayRef> {
    trimmed(call, true, false)
}

fn trim_end(call: &Call) -> Result<ArrayRef> {
    trimmed(call, false, true)
}

fn trim_both(call: &Call) -> Result<ArrayRef> {
    trimmed(call, true, true)
}

fn trimmed(call: &Call, leading: bool, trailing: bool) -> Result<ArrayRef> {
    let sets = call.texts_or(1, " ");
    call.write_slices(&call.texts(0), |row, text| {
        let (text, set) = (text.as_str(), sets.at(row));
        let listed = |character| set.chars().any(|member| member == character);
        let text = if leading { text.trim_start_matches(listed) } else { text };
        Ok(Some(if trailing { text.trim_end_matches(listed) } else { text }))
    })
}

/// `OVERLAY(text PLACING replacement FROM position [FOR length])`
pub(crate) fn overlay(args: Vec<Typed>, context: &Context) -> Result<Typed> {
    if !types(&args)
        .enumerate()
        .all(|(position, of)| if position < 2 { of.kind.is_string() } else { of.kind.is_integer() })
    {
        return Err(cannot_apply("OVERLAY", &args));
    }
    let result = strict(TypeKind::VarChar((length_of(&args[0]) + length_of(&args[1])).min(MAX_LENGTH)), &args);
    let kernel = kernel!("OVERLAY", |call| {
        let (texts, replacements, starts, lengths) =
            (call.texts(0), call.texts(1), call.integers(2), call.integers_or(3, 0));
        call.write_texts(|row, out| {
            let (text, replacement, start) = (texts.padded(row), replacements.padded(row), starts.at(row));
            if !(1..=utf16_length(text) as i64).contains(&start) {
                return append(out, text).map(|()| true);
            }
            let length = if call.has(3) { lengths.at(row).max(0) as usize } else { utf16_length(replacement) };
            push_utf16_range(out, text, 0, start as usize - 1);
            append(out, replacement)?;
            push_utf16_range(out, text, start as usize - 1 + length, usize::MAX);
            Ok(true)
        })
    });
    Ok(apply(kernel, args, result, &context.zone))
}

/// The position, from 1, of the first occurrence at or after `from`; or 0. As in Flink, empty text is always at 1.
#[inline(always)]
fn position(needle: Needle, text: Padded, from: i64) -> i64 {
    let skipped = (from.max(1) - 1) as usize;
    let rest = if skipped == 0 { text } else { text.split_chars(skipped).1 };
    let (found, is_ascii) = (rest.find(needle.text, needle.finder), rest.is_ascii());
    let count = |bytes| if is_ascii { bytes } else { rest.before(bytes).char_count() };
    if needle.text.is_empty() { 1 } else { found.map_or(0, |start| (skipped + count(start) + 1) as i64) }
}

fn locate(call: &Call) -> Result<ArrayRef> {
    let (needles, texts, starts) = (call.needles(0), call.texts(1), call.integers_or(2, 1));
    call.write_integers(|row| Ok(Some(position(needles.at(row), texts.padded(row), starts.at(row)))))
}

fn instr(call: &Call) -> Result<ArrayRef> {
    let (texts, sought, needles) = (call.texts(0), call.texts(1), call.needles(1));
    if !call.has(2) {
        return call.write_integers(|row| Ok(Some(position(needles.at(row), texts.padded(row), 1))));
    }
    let (starts, occurrences) = (call.integers_or(2, 1), call.integers_or(3, 1));
    let nth = |needle: Needle, text: Padded, start: i64, occurrence: i64| {
        let next = |before: i64, _| Some(position(needle, text, before + 1)).filter(|found| *found > 0);
        (0..occurrence.min(text.len() as i64 + 1)).try_fold(start - 1, next).unwrap_or(0)
    };
    let mut reversed = [String::new(), String::new()];
    call.write_integers(|row| match (starts.at(row), occurrences.at(row)) {
        (_, ..=0) => Err(failed!("The occurrence in INSTR must be positive.")),
        (0, _) => Ok(Some(0)),
        (start @ 1.., occurrence) => Ok(Some(nth(needles.at(row), texts.padded(row), start, occurrence))),
        (start, occurrence) => {
            for (backward, of) in reversed.iter_mut().zip([&texts, &sought]) {
                backward.clear();
                backward.extend(of.at(row).chars().rev());
            }
            let [text, needle] = &reversed;
            Ok(Some(
                match nth(
                    Needle { text: needle, finder: None },
                    text.as_str().into(),
                    start.saturating_neg(),
                    occurrence,
                ) {
                    0 => 0,
                    from_end => {
                        texts.padded(row).char_count() as i64 + 2 - from_end - sought.padded(row).char_count() as i64
                    }
                },
            ))
        }
    })
}

fn test(call: &Call, holds: impl Fn(&[u8], &[u8]) -> bool) -> Result<ArrayRef> {
    let (texts, parts) = (call.bytes(0), call.bytes(1));
    call.write_booleans(|row| Ok(Some(holds(texts.at(row), parts.at(row)))))
}

fn split_index(call: &Call) -> Result<ArrayRef> {
    let (texts, indexes) = (call.texts(0), call.integers(2));
    let index = |row, text: Padded| usize::try_from(indexes.at(row)).ok().filter(|_| text.len() > 0);
    if call.args[1].kind.is_integer() {
        let codes = call.integers(1);
        let separator = |row| u8::try_from(codes.at(row)).ok().filter(|code| *code > 0).map(char::from);
        return call.write_slices(&texts, |row, text| {
            Ok(separator(row).and_then(|at| text.as_str().split(at).nth(index(row, text)?)))
        });
    }
    let separators = call.needles(1);
    call.write_slices(&texts, |row, text| {
        let (Some(index), separator) = (index(row, text), separators.at(row)) else { return Ok(None) };
        if separator.text.is_empty() {
            return Ok(text.as_str().split(char::is_whitespace).nth(index));
        }
        let rest = (0..index).try_fold(text, |rest, _| Some(separator.split_once(rest)?.1));
        Ok(rest.map(|rest| separator.split_once(rest).map_or(rest, |(part, _)| part).as_str()))
    })
}

fn split(call: &Call) -> Result<ArrayRef> {
    let separators = call.needles(1);
    let (lengths, nulls, parts) = call.write_slice_lists(&call.texts(0), |row, mut rest, parts| {
        let separator = separators.at(row);
        if separator.text.is_empty() || rest.len() == 0 {
            parts.extend(rest.as_str().split_inclusive(|_| true).map(Some));
            return Ok(true);
        }
        while let Some((part, after)) = separator.split_once(rest) {
            parts.push(Some(part.as_str()));
            rest = after;
        }
        parts.push(Some(rest.as_str()));
        Ok(true)
    })?;
    list_array(call.output, offsets(&lengths)?, nulls, parts)
}
