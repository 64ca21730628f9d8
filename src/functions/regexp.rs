//! Functions of regular expressions, in Java's syntax. As in Flink, a pattern that is not valid gives NULL.

use datafusion::arrow::array::{ArrayRef, UInt32Array};
use datafusion::arrow::compute::take;

use super::constructors::entries;
use super::strings::append;
use super::substrings::text_array;
use super::table::Parameter::*;
use super::table::Returns::{Derived, Nullable, Strict};
use super::table::{Function, function};
use crate::error::{Result, failed};
use crate::java::chars::utf16_length;
use crate::java::regex::{Found, Regex};
use crate::kernel::{Call, list_array, offsets, write_maps};
use crate::types::TypeKind;

const STRING: TypeKind = TypeKind::STRING;

pub(super) static FUNCTIONS: &[Function] = &[
    function("REGEXP", &[Text, Text], Strict(TypeKind::Boolean), matches, "Whether the pattern matches anywhere."),
    function(
        "REGEXP_EXTRACT",
        &[Text, Text, Optional, Integer],
        Nullable(STRING),
        extract,
        "The first match, or a group of it.",
    ),
    function("REGEXP_SUBSTR", &[Text, Text], Nullable(STRING), extract, "The first match.").taking_null(),
    function(
        "REGEXP_EXTRACT_ALL",
        &[Text, Text, Optional, Integer],
        Derived(|_, _| Ok(text_array().nullable())),
        extract_all,
        "A group, by default the first, of every match.",
    )
    .taking_null(),
    function("REGEXP_REPLACE", &[Text, Text, Text], Strict(STRING), replace, "Replaces every match by plain text."),
    function("REGEXP_COUNT", &[Text, Text], Nullable(TypeKind::Int), count, "The number of matches.").taking_null(),
    function(
        "REGEXP_INSTR",
        &[Text, Text],
        Nullable(TypeKind::Int),
        position,
        "The position of the first match, or 0.",
    )
    .taking_null(),
    function(
        "STR_TO_MAP",
        &[Text, Or, Text, Text, Text],
        Derived(|_, _| Ok(TypeKind::Map(Box::new(STRING.nullable()), Box::new(STRING.nullable())).nullable())),
        to_map,
        "Splits text into entries, and those into key and value, at two patterns; by default at `,` and `=`.",
    ),
];

fn matches(call: &Call) -> Result<ArrayRef> {
    let compile = |source: &str| Regex::compile(source).filter(|_| !source.is_empty());
    let (texts, mut patterns) = (call.texts(0), call.compiled(1, "", compile));
    call.write_booleans(|row| match patterns.at(row) {
        Some(regex) => regex.is_match(texts.at(row)).map(Some),
        None => Ok(Some(false)),
    })
}

/// A valid pattern, and the number of a group that it has.
#[inline]
fn with_group(regex: &Option<Regex>, group: i64) -> Option<(&Regex, usize)> {
    regex.as_ref().zip(usize::try_from(group).ok()).filter(|(regex, group)| *group <= regex.group_count())
}

fn extract(call: &Call) -> Result<ArrayRef> {
    let (mut patterns, groups) = (call.compiled(1, "", Regex::compile), call.integers_or(2, 0));
    call.write_slices(&call.texts(0), |row, text| {
        let Some((regex, group)) = with_group(patterns.at(row), groups.at(row)) else { return Ok(None) };
        let text = text.as_str();
        Ok(regex.find(text, 0, group)?.and_then(|found| text.get(found.group?)))
    })
}

fn extract_all(call: &Call) -> Result<ArrayRef> {
    let (mut patterns, groups) = (call.compiled(1, "", Regex::compile), call.integers_or(2, 1));
    let (lengths, nulls, parts) = call.write_slice_lists(&call.texts(0), |row, text, parts| {
        let Some((regex, group)) = with_group(patterns.at(row), groups.at(row)) else { return Ok(false) };
        let text = text.as_str();
        regex.find_all(text, group, |found| {
            parts.push(found.group.and_then(|group| text.get(group)));
            Ok(())
        })?;
        Ok(true)
    })?;
    list_array(call.output, offsets(&lengths)?, nulls, parts)
}

fn replace(call: &Call) -> Result<ArrayRef> {
    let (texts, mut patterns, replacements) = (call.texts(0), call.compiled(1, "", Regex::compile), call.texts(2));
    call.write_texts(|row, out| {
        let (Some(regex), text, mut copied) = (patterns.at(row), texts.padded(row), 0) else { return Ok(false) };
        regex.find_all(text.as_str(), 0, |Found { whole, .. }| {
            append(out, text.before(whole.start).after(std::mem::replace(&mut copied, whole.end)))?;
            append(out, replacements.padded(row))
        })?;
        append(out, text.after(copied)).map(|()| true)
    })
}

fn count(call: &Call) -> Result<ArrayRef> {
    let (texts, mut patterns) = (call.texts(0), call.compiled(1, "", Regex::compile));
    call.write_integers(|row| {
        let (Some(regex), mut count) = (patterns.at(row), 0) else { return Ok(None) };
        regex.find_all(texts.at(row), 0, |_| {
            count += 1;
            Ok(())
        })?;
        Ok(Some(count))
    })
}

fn position(call: &Call) -> Result<ArrayRef> {
    let (texts, mut patterns) = (call.texts(0), call.compiled(1, "", Regex::compile));
    call.write_integers(|row| {
        let (Some(regex), text) = (patterns.at(row), texts.padded(row)) else { return Ok(None) };
        let before = regex.find(text.as_str(), 0, 0)?.map(|found| text.before(found.whole.start));
        Ok(Some(before.map_or(0, |before| utf16_length(before) as i64 + 1)))
    })
}

fn to_map(call: &Call) -> Result<ArrayRef> {
    let (mut between, mut within) = (call.compiled(1, ",", Regex::compile), call.compiled(2, "=", Regex::compile));
    let mut pairs = Vec::new();
    // Keys and values stand in turn.
    let (lengths, nulls, parts) = call.write_slice_lists(&call.texts(0), |row, text, parts| {
        let (Some(between), Some(within)) = (between.at(row), within.at(row)) else {
            return Err(failed!("A delimiter of STR_TO_MAP is not a valid regular expression."));
        };
        split(between, text.as_str(), &mut pairs)?;
        for pair in &pairs {
            match within.find(pair, 0, 0)? {
                Some(Found { whole, .. }) => parts.extend([pair.get(..whole.start), pair.get(whole.end..)]),
                None => parts.extend([Some(*pair), None]),
            }
        }
        Ok(true)
    })?;
    let every_other = |first| take(&parts, &(first..parts.len() as u32).step_by(2).collect::<UInt32Array>(), None);
    let (all, mut next) = (entries(call.output, vec![every_other(0)?, every_other(1)?])?, 0);
    write_maps(call, &[&all], |row, out| {
        out.extend((next..next + lengths[row] / 2).map(|entry| (0, entry)));
        next += lengths[row] / 2;
        Ok(nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)))
    })
}

/// `String.split`, which drops empty parts at the end.
fn split<'t>(separator: &Regex, text: &'t str, parts: &mut Vec<&'t str>) -> Result<()> {
    let mut start = 0;
    parts.clear();
    separator.find_all(text, 0, |Found { whole, .. }| {
        if whole.end > 0 {
            parts.push(&text[std::mem::replace(&mut start, whole.end)..whole.start]);
        }
        Ok(())
    })?;
    parts.push(&text[start..]);
    parts.truncate(parts.iter().rposition(|part| !part.is_empty()).map_or(0, |last| last + 1));
    Ok(())
}
