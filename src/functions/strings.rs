//! Functions that measure, change and join character strings.

use std::borrow::Cow;
use std::sync::LazyLock;

use datafusion::arrow::array::ArrayRef;

use super::table::Parameter::*;
use super::table::Returns::{Derived, NotNull, Nullable, Strict};
use super::table::{Function, function};
use super::{Context, cannot_apply, first_type, strict, types};
use crate::cast::{Style, text_writer};
use crate::cpu::Padded;
use crate::error::{Result, invalid, unsupported};
use crate::java::chars::{push_char, push_utf16_range, trim_controls, utf16_length};
use crate::java::printf::{Operand, Template};
use crate::java::regex::Regex;
use crate::java::text::parse_float;
use crate::kernel::{Call, apply, ensure_room, kernel};
use crate::typed::Typed;
use crate::types::{FlinkType, MAX_LENGTH, TypeKind, common_type};

const STRING: TypeKind = TypeKind::STRING;

pub(super) static FUNCTIONS: &[Function] = &[
    function("CHAR_LENGTH", &[Text], Strict(TypeKind::Int), length, "The number of characters."),
    function("CHARACTER_LENGTH", &[Text], Strict(TypeKind::Int), length, "The number of characters."),
    function("UPPER", &[Text], Derived(first_type), upper, "In upper case."),
    function("LOWER", &[Text], Derived(first_type), lower, "In lower case."),
    function("INITCAP", &[Text], Derived(first_type), capitalize, "Capitalizes each run of ASCII letters and digits."),
    function("REVERSE", &[Text], Nullable(STRING), reverse, "The characters in reverse order."),
    function("CONCAT", &[Text, More], Strict(STRING), concat, "Joins the arguments; NULL if any is."),
    function(
        "CONCAT_WS",
        &[Text, More],
        Strict(STRING),
        concat_with,
        "Joins, with the first between them, the others that are not NULL.",
    ),
    function("REPEAT", &[Text, Integer], Strict(STRING), repeat, "The text so many times."),
    function(
        "LPAD",
        &[Text, Integer, Text],
        Strict(STRING),
        |call| pad(call, true),
        "Pads on the left, or cuts, to a length.",
    ),
    function(
        "RPAD",
        &[Text, Integer, Text],
        Strict(STRING),
        |call| pad(call, false),
        "Pads on the right, or cuts, to a length.",
    ),
    function(
        "REPLACE",
        &[Text, Text, Text],
        Strict(STRING),
        replace,
        "Replaces each occurrence of the second by the third.",
    ),
    function(
        "TRANSLATE",
        &[Text, Text, Text],
        Derived(|args, _| Ok(strict(STRING, &args[..1]))),
        translate,
        "Replaces each character of the second by the one at its place in the third, or removes it.",
    ),
    function(
        "PRINTF",
        &[Text, Optional, Any, More],
        Nullable(STRING),
        printf,
        "Java's `String.format`; NULL where that fails.",
    )
    .taking_null(),
    function(
        "ELT",
        &[Integer, Text, More, Or, Integer, Bytes, More],
        Derived(elt_type),
        elt,
        "The later argument at a position, counted from 1.",
    )
    .taking_null(),
    function(
        "IS_ALPHA",
        &[Text, Or, Numeric],
        NotNull(TypeKind::Boolean),
        is_alpha,
        "Whether it is one or more letters.",
    ),
    function(
        "IS_DIGIT",
        &[Text, Or, Numeric],
        NotNull(TypeKind::Boolean),
        is_digit,
        "Whether it is one or more digits.",
    ),
    function(
        "IS_DECIMAL",
        &[Text, Or, Numeric],
        NotNull(TypeKind::Boolean),
        is_decimal,
        "Whether it reads as a number.",
    ),
];

fn length(call: &Call) -> Result<ArrayRef> {
    let texts = call.texts(0);
    call.write_integers(|row| Ok(Some(texts.padded(row).char_count() as i64)))
}

/// Gives each text of the first argument to `append`.
pub(super) fn map_text(call: &Call, mut append: impl FnMut(Padded, &mut Vec<u8>)) -> Result<ArrayRef> {
    let texts = call.texts(0);
    call.write_texts(|row, out| {
        append(texts.padded(row), out);
        Ok(true)
    })
}

fn upper(call: &Call) -> Result<ArrayRef> {
    map_text(call, |text, out| match text.is_ascii() {
        true => text.append_mapped(out, |byte| byte.to_ascii_uppercase()),
        false => text.as_str().chars().flat_map(char::to_uppercase).for_each(|upper| push_char(out, upper)),
    })
}

fn lower(call: &Call) -> Result<ArrayRef> {
    map_text(call, |text, out| match text.is_ascii() {
        true => text.append_mapped(out, |byte| byte.to_ascii_lowercase()),
        // A final sigma depends on its neighbours, so this cannot go by characters.
        false => out.extend_from_slice(text.as_str().to_lowercase().as_bytes()),
    })
}

fn capitalize(call: &Call) -> Result<ArrayRef> {
    map_text(call, |text, out| {
        let mut in_word = false;
        out.extend(text.as_str().bytes().map(|byte| {
            match std::mem::replace(&mut in_word, byte.is_ascii_alphanumeric()) {
                true => byte.to_ascii_lowercase(),
                false => byte.to_ascii_uppercase(),
            }
        }));
    })
}

fn reverse(call: &Call) -> Result<ArrayRef> {
    map_text(call, |text, out| match text.is_ascii() {
        true => out.extend(text.as_str().bytes().rev()),
        false => text.as_str().chars().rev().for_each(|character| push_char(out, character)),
    })
}

/// `left || right`
pub(super) fn concatenate(left: Typed, right: Typed, context: &Context) -> Result<Typed> {
    let kind = match (&left.data_type.kind, &right.data_type.kind) {
        (TypeKind::Char(m), TypeKind::Char(n)) => TypeKind::Char((m + n).min(MAX_LENGTH)),
        (TypeKind::Char(m) | TypeKind::VarChar(m), TypeKind::Char(n) | TypeKind::VarChar(n)) => {
            TypeKind::VarChar((m + n).min(MAX_LENGTH))
        }
        _ => return Err(cannot_apply("||", [&left, &right])),
    };
    let result = kind.with_nullable(left.data_type.nullable || right.data_type.nullable);
    // A chain becomes one call, which copies each part once.
    let mut parts = match left.expr {
        datafusion::logical_expr::Expr::ScalarFunction(call) if call.name() == "||" => {
            call.args.into_iter().map(|part| Typed::new(part, STRING.nullable())).collect()
        }
        _ => vec![left],
    };
    parts.push(right);
    Ok(apply(kernel!("||", concat), parts, result, &context.zone))
}

fn concat(call: &Call) -> Result<ArrayRef> {
    let parts: Vec<_> = (0..call.args.len()).map(|position| call.texts(position)).collect();
    call.write_texts(|row, out| parts.iter().try_for_each(|part| append(out, part.padded(row))).map(|()| true))
}

/// Appends text whose amount a query can multiply.
#[inline(always)]
pub(super) fn append(out: &mut Vec<u8>, text: Padded) -> Result<()> {
    ensure_room(out, text.len())?;
    text.append_to(out);
    Ok(())
}

/// Puts U+FFFD in the place of the bytes from `start` on that are not UTF-8.
#[inline]
pub(super) fn repair_utf8(out: &mut Vec<u8>, start: usize) -> Result<()> {
    if !out[start..].is_ascii()
        && let Cow::Owned(repaired) = String::from_utf8_lossy(&out[start..])
    {
        out.splice(start.., repaired.into_bytes());
    }
    ensure_room(out, 0)
}

fn concat_with(call: &Call) -> Result<ArrayRef> {
    let parts: Vec<_> = (0..call.args.len()).map(|position| call.texts(position)).collect();
    call.strict_in([0]).write_texts(|row, out| {
        for (written, position) in (1..parts.len()).filter(|position| !call.args[*position].is_null(row)).enumerate() {
            if written > 0 {
                append(out, parts[0].padded(row))?;
            }
            append(out, parts[position].padded(row))?;
        }
        Ok(true)
    })
}

fn append_times(out: &mut Vec<u8>, text: Padded, times: usize) -> Result<()> {
    let (start, total) = (out.len(), text.len().saturating_mul(times));
    ensure_room(out, total)?;
    match text.as_str().as_bytes() {
        _ if total == 0 => {}
        [byte] => out.resize(start + total, *byte),
        _ => text.append_to(out),
    }
    while out.len() < start + total {
        out.extend_from_within(start..start + (out.len() - start).min(start + total - out.len()));
    }
    Ok(())
}

fn repeat(call: &Call) -> Result<ArrayRef> {
    let (texts, times) = (call.texts(0), call.integers(1));
    call.write_texts(|row, out| append_times(out, texts.padded(row), times.at(row).max(0) as usize).map(|()| true))
}

fn pad(call: &Call, on_left: bool) -> Result<ArrayRef> {
    let (texts, lengths, fillers) = (call.texts(0), call.integers(1), call.texts(2));
    call.write_texts(|row, out| {
        let (text, filler) = (texts.padded(row), fillers.padded(row));
        let (Ok(length), period @ 1..) = (usize::try_from(lengths.at(row)), utf16_length(filler)) else {
            return Ok(false);
        };
        let missing = length.saturating_sub(utf16_length(text));
        push_utf16_range(out, text, 0, if on_left { 0 } else { length });
        append_times(out, filler, missing / period)?;
        push_utf16_range(out, filler, 0, missing % period);
        push_utf16_range(out, text, 0, if on_left { length } else { 0 });
        Ok(true)
    })
}

fn replace(call: &Call) -> Result<ArrayRef> {
    let (texts, needles, replacements) = (call.texts(0), call.needles(1), call.texts(2));
    call.write_texts(|row, out| {
        let (mut rest, needle, replacement) = (texts.padded(row), needles.at(row), replacements.padded(row));
        if needle.text.is_empty() {
            for character in rest.as_str().chars() {
                append(out, replacement)?;
                push_char(out, character);
            }
            return append(out, replacement).map(|()| true);
        }
        while let Some((before, after)) = needle.split_once(rest) {
            append(out, before)?;
            append(out, replacement)?;
            rest = after;
        }
        append(out, rest).map(|()| true)
    })
}

fn translate(call: &Call) -> Result<ArrayRef> {
    let texts = [0, 1, 2].map(|position| call.texts(position));
    let text = |position: usize, row| if call.args[position].is_null(row) { "" } else { texts[position].at(row) };
    let substitute = |character: char, row| match text(1, row).chars().position(|listed| listed == character) {
        Some(place) => text(2, row).chars().nth(place),
        None => Some(character),
    };
    let constant = texts[1].is_constant() && texts[2].is_constant();
    let ascii: Vec<_> = (0..128_u8).filter(|_| constant).map(|code| substitute(code.into(), 0)).collect();
    call.strict_in([0]).write_texts(|row, out| {
        for character in texts[0].at(row).chars() {
            if let Some(result) = ascii.get(character as usize).copied().unwrap_or_else(|| substitute(character, row)) {
                push_char(out, result);
            }
        }
        Ok(true)
    })
}

fn printf(call: &Call) -> Result<ArrayRef> {
    let mut templates = call.compiled(0, "", Template::compile);
    let args: Vec<_> = (1..call.args.len())
        .map(|position| {
            let arg = &call.args[position];
            (arg, operand_reader(call, position), text_writer(&arg.array, arg.kind, Style::Legacy, call.zone))
        })
        .collect();
    call.strict_in([0]).write_texts(|row, out| {
        let Some(template) = templates.at(row) else { return Ok(false) };
        if let Some(conversion) = template.lacking() {
            return Err(unsupported!("The conversion %{conversion} of PRINTF"));
        }
        ensure_room(out, template.padding())?;
        let operand =
            |at: usize| args.get(at).map(|(arg, read, _)| if arg.is_null(row) { Operand::Null } else { read(row) });
        // A format can name one argument any number of times.
        let mut room = Ok(());
        let written = template.write(out, operand, |at, out| {
            let (arg, _, write) = &args[at];
            write(arg.index(row), out);
            room = ensure_room(out, 0);
            room.is_ok().then_some(())
        });
        room.map(|()| written.is_some())
    })
}

fn operand_reader(call: &Call, position: usize) -> Box<dyn Fn(usize) -> Operand> {
    match call.args[position].kind {
        TypeKind::Boolean => {
            let truths = call.booleans(position);
            Box::new(move |row| Operand::Boolean(truths.at(row)))
        }
        TypeKind::Float | TypeKind::Double => {
            let values = call.floats(position);
            Box::new(move |row| Operand::Float(values.at(row)))
        }
        TypeKind::Decimal(..) => {
            let (values, scale) = call.decimals(position);
            Box::new(move |row| Operand::Decimal(values.at(row), scale))
        }
        kind if kind.is_integer() => {
            let (values, bytes) = (call.integers(position), kind.storage().primitive_width().unwrap_or(8));
            Box::new(move |row| Operand::Integer(values.at(row), 8 * bytes as u32))
        }
        _ => Box::new(|_| Operand::Other),
    }
}

fn elt_type(args: &mut [Typed], _: &Context) -> Result<FlinkType> {
    Ok(common_type(types(&args[1..])).ok_or_else(|| invalid!("The choices have no type in common."))?.kind.nullable())
}

fn elt(call: &Call) -> Result<ArrayRef> {
    let positions = call.integers(0);
    let choose = |others, (place, choice)| {
        call.blend(&call.where_holds(positions.clone(), move |position| position == place), choice, &others)
    };
    call.strict_in([0]).finish_argument(&(1..).zip(&call.args[1..]).try_fold(call.null(), choose)?)
}

/// Tests text that is not empty. For a number, the type alone decides. NULL is false.
fn classify(call: &Call, for_numbers: bool, test: fn(&str) -> bool) -> Result<ArrayRef> {
    let texts = call.args[0].kind.is_string().then(|| call.texts(0));
    call.seeing_nulls().write_booleans(|row| {
        let passes = || texts.as_ref().map_or(for_numbers, |texts| !texts.at(row).is_empty() && test(texts.at(row)));
        Ok(Some(!call.args[0].is_null(row) && passes()))
    })
}

fn is_alpha(call: &Call) -> Result<ArrayRef> {
    static LETTERS: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::compile(r"\A\p{L}+\z"));
    classify(call, false, |text| consists_of(text, u8::is_ascii_alphabetic, &LETTERS))
}

fn is_digit(call: &Call) -> Result<ArrayRef> {
    static DIGITS: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::compile(r"\A\p{Nd}+\z"));
    classify(call, call.args[0].kind.is_integer(), |text| consists_of(text, u8::is_ascii_digit, &DIGITS))
}

/// Rust's own tests of characters take in more than Java's categories do.
fn consists_of(text: &str, ascii: fn(&u8) -> bool, unicode: &Option<Regex>) -> bool {
    let matches = |regex: &Regex| regex.find(text, 0, 0).is_ok_and(|found| found.is_some());
    text.as_bytes()
        .iter()
        .find(|byte| !ascii(byte))
        .is_none_or(|other| !other.is_ascii() && unicode.as_ref().is_some_and(matches))
}

fn is_decimal(call: &Call) -> Result<ArrayRef> {
    classify(call, true, |text| parse_float::<f64>(trim_controls(text.as_bytes())).is_some())
}
