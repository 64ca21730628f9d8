//! `LIKE`.

use datafusion::arrow::array::ArrayRef;
use datafusion::logical_expr::{Expr, Like};

use super::{Context, cannot_apply, strict, types};
use crate::error::{Result, failed};
use crate::java::chars::push_char;
use crate::kernel::{Call, apply};
use crate::typed::Typed;
use crate::types::TypeKind;

/// `text LIKE pattern [ESCAPE escape]`, on those two or three arguments.
pub(crate) fn like(mut args: Vec<Typed>, context: &Context) -> Result<Typed> {
    if !types(&args).all(|of| of.kind.is_string()) {
        return Err(cannot_apply("LIKE", &args));
    }
    let (result, text) = (strict(TypeKind::Boolean, &args), args.remove(0));
    let pattern = apply("LIKE_PATTERN", arrow_pattern, args, TypeKind::STRING.nullable(), &context.zone);
    Ok(Typed::new(Expr::Like(Like::new(false, Box::new(text.expr), Box::new(pattern.expr), None, false)), result))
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
