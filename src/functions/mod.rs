//! Flink's operators and built-in scalar functions.
//!
//! Each family of functions has a file with its entries and then their kernels. To add a function, add
//! an entry (see `table.rs`) and a kernel (see `crate::kernel`).

mod access;
mod arithmetic;
mod arrays;
mod bitmaps;
mod comparison;
pub(crate) mod conditional;
pub(crate) mod constructors;
mod encoding;
pub(crate) mod json;
mod late;
pub(crate) mod like;
pub(crate) mod logic;
#[cfg(test)]
mod manual;
mod maps;
mod math;
mod regexp;
mod rounding;
mod small_bitmaps;
mod strings;
pub(crate) mod substrings;
mod table;
pub(crate) mod time;
mod urls;

pub(crate) use access::{field, index};
pub(crate) use arithmetic::{negate, without_nan_sign};
pub(crate) use bitmaps::write_bitmap;
pub(crate) use comparison::{comparable, comparable_key, in_list, is_ordered};
use datafusion::common::ScalarValue;
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::logical_expr::lit;
pub(crate) use late::with_late_kernels;
#[cfg(feature = "ballista")]
pub(crate) use table::kernels;
pub(crate) use table::{call, is_builtin, names, unknown};

use crate::cast::cast;
use crate::error::{Error, Result, invalid};
use crate::java::Zone;
use crate::sql::ast::BinaryOp;
use crate::typed::Typed;
use crate::types::{FlinkType, TypeKind, common_argument_type};

/// What functions know of the session.
#[derive(Debug, Clone)]
pub(crate) struct Context {
    pub zone: Zone,
    /// When the statement started.
    pub now_millis: i64,
    pub database: String,
    /// `table.exec.legacy-cast-behaviour`
    pub legacy_cast: bool,
}

/// `left op right`
pub(crate) fn binary(op: BinaryOp, left: Typed, right: Typed, context: &Context) -> Result<Typed> {
    use BinaryOp::*;
    match op {
        Add | Subtract | Multiply | Divide | Modulo => arithmetic::apply(op, left, right, context),
        Concat => strings::concatenate(left, right, context),
        _ => comparison::compare(op, left, right, context),
    }
}

/// The error for operands of the wrong types.
pub(crate) fn cannot_apply<'a>(operator: &str, operands: impl IntoIterator<Item = &'a Typed>) -> Error {
    let kinds: Vec<_> = operands.into_iter().map(|operand| &operand.data_type.kind).collect();
    let advice = if kinds.contains(&&TypeKind::Null) { " Illegal use of 'NULL': cast it to a type." } else { "" };
    let kinds: Vec<_> = kinds.iter().map(ToString::to_string).collect();
    invalid!("Cannot apply '{operator}' to arguments of type {}.{advice}", kinds.join(", "))
}

/// Refuses to repeat an operand, as `BETWEEN` or `NULLIF` must, where nesting has made that too costly.
pub(crate) fn ensure_repeatable(operand: &Typed, times: usize) -> Result<()> {
    const MAX_TERMS: usize = 100_000;
    let mut terms = 0;
    operand.expr.apply(|_| {
        terms += 1;
        Ok(TreeNodeRecursion::Continue)
    })?;
    if (terms - 1) * times > MAX_TERMS {
        return Err(invalid!("The expression is too complex: it expands to more than {MAX_TERMS} terms."));
    }
    Ok(())
}

/// A type that is NULL only where one of the arguments can be.
fn strict(kind: TypeKind, args: &[Typed]) -> FlinkType {
    kind.with_nullable(args.iter().any(|arg| arg.data_type.nullable))
}

/// The type of the first argument, which is NULL where any argument can be.
fn first_type(args: &mut [Typed], _: &Context) -> Result<FlinkType> {
    Ok(strict(args[0].data_type.kind.clone(), args))
}

/// Casts the arguments to the type that they have in common, and gives it.
fn unify(args: &mut [Typed], context: &Context) -> Result<TypeKind> {
    let common = common_argument_type(types(args)).filter(|common| common.kind != TypeKind::Null);
    let common = common.ok_or_else(|| invalid!("The arguments have no type in common."))?.kind;
    args.iter_mut().try_for_each(|arg| coerce(arg, &common, context))?;
    Ok(common)
}

fn types(args: &[Typed]) -> impl Iterator<Item = &FlinkType> {
    args.iter().map(|arg| &arg.data_type)
}

fn cast_all(args: impl IntoIterator<Item = Typed>, to: &TypeKind, context: &Context) -> Result<Vec<Typed>> {
    args.into_iter().map(|arg| cast(arg, to, &context.zone)).collect()
}

/// Casts an argument where it stands.
fn coerce(arg: &mut Typed, to: &TypeKind, context: &Context) -> Result<()> {
    *arg = cast(std::mem::replace(arg, integer_literal(0)), to, &context.zone)?;
    Ok(())
}

pub(crate) fn text_literal(text: &str) -> Typed {
    Typed::new(lit(ScalarValue::Utf8View(Some(text.to_owned()))), TypeKind::STRING.not_null())
}

fn integer_literal(value: i64) -> Typed {
    Typed::new(lit(value), TypeKind::BigInt.not_null())
}

pub(crate) fn boolean_literal(value: Option<bool>) -> Typed {
    Typed::new(lit(ScalarValue::Boolean(value)), TypeKind::Boolean.with_nullable(value.is_none()))
}

/// The value of a literal of an integer type.
fn constant_integer(value: &Typed) -> Option<i64> {
    match *value.expr.as_literal()? {
        ScalarValue::Int8(value) => value.map(i64::from),
        ScalarValue::Int16(value) => value.map(i64::from),
        ScalarValue::Int32(value) => value.map(i64::from),
        ScalarValue::Int64(value) => value,
        _ => None,
    }
}

fn constant_text(value: &Typed) -> Option<&str> {
    value.expr.as_literal()?.try_as_str()?
}
