//! Functions that make JSON text and variants.

use std::io::Write;

use datafusion::arrow::array::ArrayRef;
use wide::u8x16;

use super::document::{Document, Kind, Numbers};
use super::encode::encode;
use crate::cpu::Padded;
use crate::error::{Result, failed, invalid};
use crate::functions::strings::map_text;
use crate::functions::table::Parameter::*;
use crate::functions::table::Returns::{Nullable, Strict};
use crate::functions::table::{Function, function, rewrite};
use crate::functions::{Context, boolean_literal};
use crate::java::chars::first_chars;
use crate::java::json::{are_special, short_escape, write_joined, write_padded_string};
use crate::kernel::{Call, Effect, apply_with, kernel};
use crate::typed::Typed;
use crate::types::TypeKind::{self, Variant};

const STRING: TypeKind = TypeKind::STRING;

pub(in crate::functions) static FUNCTIONS: &[Function] = &[
    rewrite("JSON_STRING", &[Any], |mut args, context| encode(args.remove(0), context), "A value as JSON text.")
        .taking_null(),
    function(
        "JSON",
        &[Text],
        Strict(STRING),
        embed,
        "Inside `JSON_OBJECT` or `JSON_ARRAY`: text to embed as JSON, not as a string.",
    )
    .with(Effect::Recognized),
    function("JSON_QUOTE", &[Text], Strict(STRING), quote, "Text as a JSON string in ASCII.").taking_null(),
    function("JSON_UNQUOTE", &[Text], Strict(STRING), unquote, "The text of a JSON string; any other text unchanged.")
        .taking_null(),
    function(
        "PARSE_JSON",
        &[Text, Optional, Boolean],
        Strict(Variant),
        |call| parse(call, true),
        "JSON text as a `VARIANT`. With TRUE, a repeated key is no error and the last counts.",
    )
    .with(Effect::MayFail)
    .taking_null(),
    function(
        "TRY_PARSE_JSON",
        &[Text, Optional, Boolean],
        Nullable(Variant),
        |call| parse(call, false),
        "As `PARSE_JSON`, with NULL for an error.",
    ),
];

/// `JSON_ARRAY(items ..)`
pub(crate) fn array(items: Vec<Typed>, absent_on_null: bool, context: &Context) -> Result<Typed> {
    let encoded = items.into_iter().map(|item| encode(item, context));
    let args = [Ok(boolean_literal(Some(absent_on_null)))].into_iter().chain(encoded).collect::<Result<_>>()?;
    let kernel = kernel!("JSON_ARRAY", |call| {
        let values = Members::new(call);
        call.seeing_nulls().write_texts(|row, out| {
            let present = (1..call.args.len()).filter_map(|position| values.at(position, row));
            write_joined(out, *b"[]", present, Padded::append_to);
            Ok(true)
        })
    });
    Ok(apply_with(Effect::Recognized, kernel, args, STRING.not_null(), &context.zone))
}

/// `JSON_OBJECT(key VALUE value ..)`
pub(crate) fn object(entries: Vec<(Typed, Typed)>, absent_on_null: bool, context: &Context) -> Result<Typed> {
    let mut args = vec![boolean_literal(Some(absent_on_null))];
    for (key, value) in entries {
        if !key.data_type.kind.is_string() || key.data_type.nullable {
            return Err(invalid!(
                "A key of JSON_OBJECT must be a string and must not be NULL, but is {}.",
                key.data_type
            ));
        }
        args.extend([key, encode(value, context)?]);
    }
    let kernel = kernel!("JSON_OBJECT", |call| {
        let (members, mut sorted) = (Members::new(call), Vec::new());
        let keys = (1..call.args.len()).step_by(2);
        // Then every row has the entries of the first.
        let are_alike = keys.clone().all(|key| call.args[key].is_constant() && members.is_always_there(key + 1));
        call.seeing_nulls().write_texts(|row, out| {
            let text = |position| members.at(position, row);
            if row == 0 || !are_alike {
                sorted.clear();
                // Reversed, so that of equal keys the last is kept.
                sorted.extend(keys.clone().rev().filter(|key| text(key + 1).is_some()));
                sorted.sort_by_key(|key| text(*key).map(Padded::as_str));
                sorted.dedup_by_key(|key| text(*key).map(Padded::as_str));
            }
            write_joined(out, *b"{}", &sorted, |&key, out| {
                if let (Some(name), Some(value)) = (members.at(key, row), members.at(key + 1, row)) {
                    write_padded_string(out, name);
                    out.push(b':');
                    value.append_to(out);
                }
            });
            Ok(true)
        })
    });
    Ok(apply_with(Effect::Recognized, kernel, args, STRING.not_null(), &context.zone))
}

/// The arguments of a constructor after the first, which tells whether NULL is left out.
struct Members<'a> {
    call: &'a Call<'a>,
    texts: Vec<crate::kernel::Texts>,
    for_null: Option<&'static str>,
}

impl<'a> Members<'a> {
    fn new(call: &'a Call<'a>) -> Self {
        let texts = (1..call.args.len()).map(|position| call.texts(position)).collect();
        Self { call, texts, for_null: (!call.booleans(0).at(0)).then_some("null") }
    }

    fn is_always_there(&self, position: usize) -> bool {
        self.for_null.is_some() || self.call.args[position].array.null_count() == 0
    }

    #[inline(always)]
    fn at(&self, position: usize, row: usize) -> Option<Padded<'_>> {
        match self.call.args[position].is_null(row) {
            true => self.for_null.map(Padded::from),
            false => Some(self.texts[position - 1].padded(row)),
        }
    }
}

fn not_json(text: &str) -> crate::Error {
    failed!("Cannot read '{}' as JSON.", first_chars(text, 100))
}

fn embed(call: &Call) -> Result<ArrayRef> {
    let (texts, mut document) = (call.texts(0), Document::default());
    call.write_texts(|row, out| match document.parse(texts.padded(row)) {
        Some(root) => Ok(document.write(out, root, Numbers::Exact) | true),
        None if texts.at(row).trim().is_empty() => Ok(false),
        None => Err(not_json(texts.at(row))),
    })
}

fn parse(call: &Call, strict: bool) -> Result<ArrayRef> {
    let (texts, repeats, mut document) = (call.texts(0), call.has(1).then(|| call.booleans(1)), Document::default());
    call.write_texts(|row, out| {
        let may_repeat = repeats.as_ref().is_some_and(|repeats| repeats.at(row));
        match document.parse(texts.padded(row)).map(|root| document.write(out, root, Numbers::Variant) || may_repeat) {
            None if strict => Err(not_json(texts.at(row))),
            Some(false) if strict => {
                Err(failed!("A JSON object repeats a key. PARSE_JSON(text, TRUE) keeps the last."))
            }
            written => Ok(written == Some(true)),
        }
    })
}

/// `variant[key]`, by a name or by a position from 1.
pub(in crate::functions) fn variant_item(call: &Call) -> Result<ArrayRef> {
    let (texts, mut document) = (call.texts(0), Document::default());
    let by_name = call.args[1].kind.is_string();
    let (names, positions) = (by_name.then(|| call.texts(1)), (!by_name).then(|| call.integers(1)));
    call.write_texts(|row, out| {
        let root = document.parse(texts.padded(row)).ok_or_else(|| not_json(texts.at(row)))?;
        let item = match (document.kind(root), &names, &positions) {
            (Kind::Object, Some(names), _) => document.member(root, names.at(row)),
            (Kind::Array, _, Some(positions)) => usize::try_from(positions.at(row))
                .ok()
                .and_then(|position| document.children(root).nth(position.checked_sub(1)?)),
            _ => {
                return Err(failed!(
                    "A variant takes a name only if it is an object, and a position only if it is an array."
                ));
            }
        };
        Ok(item.map(|item| document.write(out, item, Numbers::Variant)).is_some())
    })
}

fn quote(call: &Call) -> Result<ArrayRef> {
    map_text(call, |text, out| {
        if text.position(|bytes| bytes | are_special(bytes) | bytes.simd_eq(u8x16::splat(b'/'))).is_none() {
            return write_padded_string(out, text);
        }
        out.push(b'"');
        for unit in text.as_str().encode_utf16() {
            match u8::try_from(unit) {
                Ok(b'/') => out.extend_from_slice(br"\/"),
                Ok(byte) if let Some(letter) = short_escape(byte) => out.extend_from_slice(&[b'\\', letter]),
                Ok(byte @ b' '..0x80) => out.push(byte),
                _ => _ = write!(out, "\\u{unit:04x}"),
            }
        }
        out.push(b'"');
    })
}

fn unquote(call: &Call) -> Result<ArrayRef> {
    map_text(call, |text, out| {
        let start = out.len();
        if !text.as_str().starts_with('"') || write_unescaped(text.as_str().as_bytes(), out).is_none() {
            out.truncate(start);
            text.append_to(out);
        }
    })
}

/// Writes what lies between the first and last quotes. Flink keeps a bare quote between them.
fn write_unescaped(mut quoted: &[u8], out: &mut Vec<u8>) -> Option<()> {
    loop {
        let mut reader = jiter::Jiter::new(quoted);
        out.extend_from_slice(reader.next_str().ok()?.as_bytes());
        // The quote that closes one part opens the next.
        quoted = quoted.get(reader.current_index().checked_sub(1)?..)?;
        if quoted.len() == 1 {
            return Some(());
        }
        out.push(b'"');
    }
}
