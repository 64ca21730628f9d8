//! `IS JSON`, `JSON_EXISTS`, `JSON_VALUE` and `JSON_QUERY`.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray, StringViewBuilder};

use super::document::{Document, Id, Kind};
use super::path::{Path, Selected};
use super::path_syntax;
use crate::cast::cast;
use crate::error::{Error, Result, failed, invalid};
use crate::functions::conditional::null;
use crate::functions::substrings::text_array;
use crate::functions::{Context, boolean_literal, cannot_apply, text_literal, types};
use crate::kernel::{
    Call, Compiled, Effect, Kernel, Texts, apply, apply_with, ensure_room, kernel, list_array, offsets,
};
use crate::sql::ast::{IsTest, JsonWrapper};
use crate::typed::Typed;
use crate::types::TypeKind;

/// What an `ON EMPTY` or `ON ERROR` clause asks for.
pub(crate) enum Fallback {
    Error,
    Value(Typed),
}

/// `text IS JSON [VALUE | SCALAR | ARRAY | OBJECT]`
pub(crate) fn is_json(text: Typed, test: IsTest, context: &Context) -> Result<Typed> {
    if !text.data_type.kind.is_string() {
        return Err(cannot_apply("IS JSON", [&text]));
    }
    let kernel = match test {
        IsTest::JsonArray => kernel!("IS_JSON_ARRAY", |call| check(call, |kind| kind == Kind::Array)),
        IsTest::JsonObject => kernel!("IS_JSON_OBJECT", |call| check(call, |kind| kind == Kind::Object)),
        IsTest::JsonScalar => {
            kernel!("IS_JSON_SCALAR", |call| check(call, |kind| !matches!(kind, Kind::Array | Kind::Object)))
        }
        _ => kernel!("IS_JSON", |call| check(call, |_| true)),
    };
    Ok(apply(kernel, vec![text], TypeKind::Boolean.not_null(), &context.zone))
}

fn check(call: &Call, test: fn(Kind) -> bool) -> Result<ArrayRef> {
    let (texts, mut document) = (call.texts(0), Document::default());
    call.seeing_nulls().write_booleans(|row| {
        let root = (!call.args[0].is_null(row)).then(|| document.parse(texts.padded(row))).flatten();
        Ok(Some(root.is_some_and(|root| test(document.kind(root)))))
    })
}

/// Where a kernel's arguments hold each clause: whether it asks for an error, and then the value to give if not.
const ON_ERROR: usize = 2;
const ON_EMPTY: usize = 4;

/// A call whose arguments are the document, the path and the clauses, with fallback values of type `fallback`.
fn path_call(
    kernel: Kernel,
    mut args: Vec<Typed>,
    clauses: Vec<Fallback>,
    (fallback, result): (&TypeKind, TypeKind),
    context: &Context,
) -> Result<Typed> {
    if !types(&args).all(|of| of.kind.is_string()) {
        return Err(cannot_apply(kernel.name, &args));
    }
    let effect =
        if clauses.iter().any(|clause| matches!(clause, Fallback::Error)) { Effect::MayFail } else { Effect::None };
    for clause in clauses {
        args.push(boolean_literal(Some(matches!(clause, Fallback::Error))));
        args.push(cast(if let Fallback::Value(value) = clause { value } else { null() }, fallback, &context.zone)?);
    }
    Ok(apply_with(effect, kernel, args, result.nullable(), &context.zone))
}

/// Follows the path of each row.
struct Selector<'a> {
    call: &'a Call<'a>,
    texts: Texts,
    paths: Compiled<'a, Result<Path>>,
    document: Document,
    found: Vec<Id>,
}

/// A value of the document, or the position of the argument that stands in for it.
enum Outcome {
    Value(Id),
    Fallback(usize),
}

impl<'a> Selector<'a> {
    fn new(call: &'a Call<'a>) -> Self {
        let paths = call.compiled(1, "", path_syntax::compile);
        Self { call, texts: call.texts(0), paths, document: Document::default(), found: Vec::new() }
    }

    /// What the path selects, and whether it is lax.
    #[inline(always)]
    fn select(&mut self, row: usize) -> Result<(Selected, bool)> {
        let (path, root) =
            (self.paths.at(row).as_ref().map_err(Error::clone)?, self.document.parse(self.texts.padded(row)));
        Ok((path.select(&mut self.document, root, &mut self.found)?, path.lax))
    }

    /// Applies the clauses. `shape` gives the value to return for the one found, if that is of a kind that will do.
    fn resolve(&mut self, row: usize, shape: impl FnOnce(&mut Document, Id) -> Option<Id>) -> Result<Outcome> {
        let (clause, reason) = match self.select(row)? {
            (Selected::Value(found), lax) => match shape(&mut self.document, found) {
                Some(value) => return Ok(Outcome::Value(value)),
                None => (if lax { ON_EMPTY } else { ON_ERROR }, "the path finds the wrong kind of value"),
            },
            (Selected::Empty, _) => (ON_EMPTY, "the result is empty"),
            (Selected::Error(reason), _) => (ON_ERROR, reason),
        };
        self.fall_back(clause, reason).map(Outcome::Fallback)
    }

    fn fall_back(&self, clause: usize, reason: &str) -> Result<usize> {
        let fails = self.call.args[clause].array.as_boolean().value(0);
        if fails { Err(failed!("A JSON function with an ERROR clause failed: {reason}.")) } else { Ok(clause + 1) }
    }
}

/// `JSON_EXISTS(document, path ..)`
pub(crate) fn exists(args: Vec<Typed>, on_error: Fallback, context: &Context) -> Result<Typed> {
    let kernel = kernel!("JSON_EXISTS", |call| {
        let (mut selector, fallbacks) = (Selector::new(call), call.booleans(ON_ERROR + 1));
        call.strict_in([0, 1]).write_booleans(|row| match selector.select(row)?.0 {
            Selected::Error(reason) => {
                Ok((!call.args[selector.fall_back(ON_ERROR, reason)?].is_null(row)).then(|| fallbacks.at(row)))
            }
            selected => Ok(Some(matches!(selected, Selected::Value(_)))),
        })
    });
    path_call(kernel, args, vec![on_error], (&TypeKind::Boolean, TypeKind::Boolean), context)
}

/// `JSON_VALUE(document, path RETURNING kind ..)`, with the clauses `ON ERROR` and `ON EMPTY` in that order.
pub(crate) fn value(args: Vec<Typed>, kind: &TypeKind, clauses: [Fallback; 2], context: &Context) -> Result<Typed> {
    if !kind.is_string() && !matches!(kind, TypeKind::Boolean | TypeKind::Int | TypeKind::Double) {
        return Err(invalid!(
            "Unsupported type '{kind}' for RETURNING in JSON_VALUE: use STRING, BOOLEAN, INT or DOUBLE."
        ));
    }
    let kernel = kernel!("JSON_VALUE", |call| write_selected(call, |document, found| (!document.is_container(found))
        .then_some(found)));
    let text_kind = if kind.is_string() { kind.clone() } else { TypeKind::STRING };
    cast(path_call(kernel, args, clauses.into(), (&TypeKind::STRING, text_kind), context)?, kind, &context.zone)
}

fn write_selected(call: &Call, shape: impl Fn(&mut Document, Id) -> Option<Id>) -> Result<ArrayRef> {
    let (mut selector, fallbacks) = (Selector::new(call), [call.texts(ON_ERROR + 1), call.texts(ON_EMPTY + 1)]);
    call.strict_in([0, 1]).write_texts(|row, out| {
        match selector.resolve(row, &shape)? {
            Outcome::Value(value) => selector.document.write_unquoted(out, value)?,
            Outcome::Fallback(position) if call.args[position].is_null(row) => return Ok(false),
            Outcome::Fallback(position) => out.extend(fallbacks[usize::from(position > ON_EMPTY)].at(row).as_bytes()),
        }
        Ok(true)
    })
}

/// `JSON_QUERY(document, path RETURNING kind ..)`, with the clauses `ON ERROR` and `ON EMPTY` in that order.
pub(crate) fn query(
    args: Vec<Typed>,
    kind: &TypeKind,
    wrapper: JsonWrapper,
    clauses: [Fallback; 2],
    context: &Context,
) -> Result<Typed> {
    let result = match kind {
        TypeKind::Array(element) if element.kind.is_string() => text_array(),
        _ if kind.is_string() => TypeKind::STRING,
        _ => {
            return Err(invalid!(
                "Unsupported type '{kind}' for RETURNING in JSON_QUERY: use STRING or ARRAY<STRING>."
            ));
        }
    };
    let no_object =
        |clause: &Fallback| !matches!(clause, Fallback::Value(value) if value.expr == text_literal("{}").expr);
    if !result.is_string() && !clauses.iter().all(no_object) {
        return Err(invalid!("JSON_QUERY cannot give an EMPTY OBJECT when it returns an array."));
    }
    let named = match wrapper {
        JsonWrapper::Without => kernel!("JSON_QUERY", |call| select_containers(call, |_, _| false)),
        JsonWrapper::Conditional => kernel!("JSON_QUERY_CONDITIONAL", |call| {
            select_containers(call, |document, found| document.kind(found) != Kind::Array)
        }),
        JsonWrapper::Unconditional => kernel!("JSON_QUERY_UNCONDITIONAL", |call| select_containers(call, |_, _| true)),
    };
    path_call(named, args, clauses.into(), (&TypeKind::STRING, result), context)
}

fn select_containers(call: &Call, wraps: fn(&Document, Id) -> bool) -> Result<ArrayRef> {
    let shape = |document: &mut Document, found| match wraps(document, found) {
        true => Some(document.add_container(Kind::Array, &[found])),
        false => document.is_container(found).then_some(found),
    };
    if call.output.is_string() {
        return write_selected(call, shape);
    }
    let (mut selector, mut items) = (Selector::new(call), StringViewBuilder::new());
    let (mut ids, mut text, mut written) = (Vec::new(), Vec::new(), 0);
    let (lengths, nulls) = call.strict_in([0, 1]).collect(|row| {
        let position = match selector.resolve(row, shape)? {
            Outcome::Value(array) if selector.document.kind(array) == Kind::Array => {
                ids.clear();
                ids.extend(selector.document.children(array));
                for &item in &ids {
                    text.clear();
                    selector.document.write_unquoted(&mut text, item)?;
                    ensure_room(&text, written)?;
                    written += text.len();
                    let present = selector.document.kind(item) != Kind::Null;
                    items.append_option(str::from_utf8(&text).ok().filter(|_| present));
                }
                return Ok(Some(ids.len()));
            }
            Outcome::Value(_) => selector.fall_back(ON_ERROR, "the path finds no array")?,
            Outcome::Fallback(position) => position,
        };
        Ok((!call.args[position].is_null(row)).then_some(0))
    })?;
    list_array(call.output, offsets(&lengths)?, nulls, Arc::new(items.finish()))
}
