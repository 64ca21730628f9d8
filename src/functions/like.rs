//! `LIKE` and `SIMILAR TO`.

use datafusion::arrow::array::ArrayRef;
use datafusion::logical_expr::{Expr, Like};

use super::{Context, cannot_apply, constant_text, strict, types};
use crate::error::{Result, failed};
use crate::java::chars::{find_byte, push_char};
use crate::java::regex::Regex;
use crate::kernel::{Call, Effect, apply, apply_with, kernel};
use crate::typed::Typed;
use crate::types::TypeKind;

/// `text LIKE pattern [ESCAPE escape]`, on those two or three arguments.
pub(crate) fn like(mut args: Vec<Typed>, context: &Context) -> Result<Typed> {
    if !types(&args).all(|of| of.kind.is_string()) {
        return Err(cannot_apply("LIKE", &args));
    }
    let (result, text) = (strict(TypeKind::Boolean, &args), args.remove(0));
    let is_escaped = args.len() > 1;
    // Arrow is quick on a prefix, a suffix or a part, and compiles a regular expression for anything else.
    let is_simple = constant_text(&args[0]).is_some_and(|pattern| !pattern.trim_matches('%').contains(['%', '_']));
    if !is_simple && !is_escaped {
        let kernel = kernel!("LIKE", |call| {
            let (texts, patterns) = (call.texts(0), call.texts(1));
            call.write_booleans(|row| Ok(Some(fits(texts.at(row).as_bytes(), patterns.at(row).as_bytes()))))
        });
        return Ok(apply(kernel, vec![text, args.remove(0)], result, &context.zone));
    }
    let effect = if is_escaped { Effect::MayFail } else { Effect::None };
    let kernel = kernel!("LIKE_PATTERN", arrow_pattern);
    let pattern = apply_with(effect, kernel, args, TypeKind::STRING.nullable(), &context.zone);
    Ok(Typed::new(Expr::Like(Like::new(false, Box::new(text.expr), Box::new(pattern.expr), None, false)), result))
}

/// Whether UTF-8 text fits a pattern with no escapes. Only the latest `%` ever has to take more.
fn fits(mut text: &[u8], mut pattern: &[u8]) -> bool {
    fn after_character(text: &[u8]) -> &[u8] {
        &text[1 + text[1..].iter().take_while(|byte| **byte & 0xC0 == 0x80).count()..]
    }
    let mut retry = None;
    loop {
        match (pattern, text) {
            ([], []) | ([b'%'], _) => return true,
            ([b'%', rest @ ..], _) => {
                if let [first, ..] = rest
                    && !matches!(first, b'%' | b'_')
                {
                    let Some(start) = find_byte(text, *first) else { return false };
                    text = &text[start..];
                }
                (retry, pattern) = (Some((pattern, text)), rest);
            }
            ([b'_', rest @ ..], [_, ..]) => (pattern, text) = (rest, after_character(text)),
            ([wanted, rest @ ..], [found, others @ ..]) if wanted == found => (pattern, text) = (rest, others),
            _ => match retry {
                Some((from_percent, tried @ [_, ..])) => (pattern, text) = (from_percent, after_character(tried)),
                _ => return false,
            },
        }
    }
}

/// The character of an `ESCAPE` clause.
fn escape_character(clause: &str) -> Result<Option<char>> {
    let mut characters = clause.chars();
    match (characters.next(), characters.next()) {
        (first, None) => Ok(first),
        _ => Err(failed!("Invalid escape character '{clause}'.")),
    }
}

/// Arrow's patterns always escape with a backslash, and Flink's only with what `ESCAPE` names.
fn arrow_pattern(call: &Call) -> Result<ArrayRef> {
    let (patterns, escapes) = (call.texts(0), call.texts_or(1, ""));
    call.write_texts(|row, out| {
        let (mut characters, escape) = (patterns.at(row).chars(), escape_character(escapes.at(row))?);
        while let Some(mut character) = characters.next() {
            let escaped = Some(character) == escape;
            if escaped {
                let next = characters.next().filter(|next| ['%', '_', character].contains(next));
                character = next.ok_or_else(|| failed!("Invalid escape sequence in '{}'.", patterns.at(row)))?;
            }
            if character == '\\' || (escaped && matches!(character, '%' | '_')) {
                out.push(b'\\');
            }
            push_char(out, character);
        }
        Ok(true)
    })
}

/// `text SIMILAR TO pattern [ESCAPE escape]`, on those two or three arguments.
pub(crate) fn similar(mut args: Vec<Typed>, context: &Context) -> Result<Typed> {
    if !types(&args).all(|of| of.kind.is_string()) {
        return Err(cannot_apply("SIMILAR TO", &args));
    }
    let (result, text) = (strict(TypeKind::Boolean, &args), args.remove(0));
    let regex = apply(kernel!("SIMILAR_PATTERN", java_pattern), args, TypeKind::STRING.nullable(), &context.zone);
    // A pattern from a column may be invalid in some rows only.
    let effect = if constant_text(&regex).is_some() { Effect::None } else { Effect::MayFail };
    let kernel = kernel!("SIMILAR_TO", |call| {
        let (texts, sources, mut patterns) = (call.texts(0), call.texts(1), call.compiled(1, "", Regex::compile));
        call.write_booleans(|row| match patterns.at(row) {
            Some(regex) => regex.is_match(texts.at(row)).map(Some),
            None => Err(failed!("Invalid SIMILAR TO pattern, read as the regular expression '{}'.", sources.at(row))),
        })
    });
    Ok(apply_with(effect, kernel, vec![text, regex], result, &context.zone))
}

/// A `SIMILAR TO` pattern as a regular expression. As in Flink, a `.` in it matches any character.
fn java_pattern(call: &Call) -> Result<ArrayRef> {
    const CLASSES: [(&str, &str); 7] = [
        ("[:ALPHA:]", r"\p{Alpha}"),
        ("[:UPPER:]", r"\p{Upper}"),
        ("[:LOWER:]", r"\p{Lower}"),
        ("[:DIGIT:]", r"\d"),
        ("[:SPACE:]", " "),
        ("[:WHITESPACE:]", r"\s"),
        ("[:ALNUM:]", r"\p{Alnum}"),
    ];
    let (patterns, escapes) = (call.texts(0), call.texts_or(1, ""));
    call.write_texts(|row, out| {
        let (mut rest, escape, mut in_class) = (patterns.at(row).chars(), escape_character(escapes.at(row))?, false);
        out.extend_from_slice(br"\A(?:");
        loop {
            let starts =
                |name: &str| rest.as_str().get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name));
            if let Some((name, class)) = CLASSES.iter().find(|(name, _)| in_class && starts(name)) {
                out.extend_from_slice(class.as_bytes());
                rest.nth(name.len() - 1);
                continue;
            }
            match rest.next() {
                None => break,
                special if special == escape => {
                    let next = rest.next().filter(|next| Some(*next) == escape || "[]()|^-+*_%?{}".contains(*next));
                    let next = next.ok_or_else(|| failed!("Invalid escape sequence in '{}'.", patterns.at(row)))?;
                    out.extend(format!(r"\x{{{:X}}}", u32::from(next)).bytes());
                }
                Some('_') if !in_class => out.push(b'.'),
                Some('%') if !in_class => out.extend_from_slice(b"(?s:.*)"),
                Some(literal @ ('\\' | '$')) => out.extend_from_slice(&[b'\\', literal as u8]),
                Some(other) => {
                    in_class = other == '[' || (in_class && other != ']');
                    push_char(out, other);
                }
            }
        }
        out.extend_from_slice(br")\z");
        Ok(true)
    })
}

#[cfg(test)]
mod tests {
    use datafusion::arrow::array::StringArray;
    use datafusion::arrow::compute::kernels::comparison;

    proptest::proptest! {
        #[test]
        fn wildcards_match_as_in_arrow(text in "[abéè😀%\n]{0,12}", pattern in "[abé😀%%__]{0,6}") {
            let [texts, patterns] = [&text, &pattern].map(|one| StringArray::from(vec![one.as_str()]));
            let expected = comparison::like(&texts, &patterns).unwrap().value(0);
            proptest::prop_assert_eq!(super::fits(text.as_bytes(), pattern.as_bytes()), expected);
        }
    }
}
