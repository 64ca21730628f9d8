//! `CASE`, and the functions that choose among their arguments.

use std::cmp::Ordering;

use datafusion::arrow::array::ArrayRef;
use datafusion::arrow::compute::kernels::cmp;
use datafusion::common::ScalarValue;
use datafusion::logical_expr::{Case, Expr, lit};

use super::comparison::{compare, is_ordered};
use super::table::Parameter::*;
use super::table::Returns::Derived;
use super::table::{Function, function, rewrite};
use super::{Context, cannot_apply, cast_all, coerce, ensure_repeatable, strict, types, unify};
use crate::error::{Result, invalid};
use crate::kernel::{Call, apply, kernel, may_fail};
use crate::sql::ast::BinaryOp;
use crate::typed::Typed;
use crate::types::{FlinkType, TypeKind, common_type};

pub(super) static FUNCTIONS: &[Function] = &[
    rewrite("COALESCE", &[Any, More], coalesce, "The first argument that is not NULL.").taking_null(),
    rewrite("IFNULL", &[Any, Any], if_null, "The first argument, or the second where that is NULL.").taking_null(),
    rewrite("NULLIF", &[Any, Any], null_if, "The first argument, or NULL where it equals the second.").taking_null(),
    rewrite("IF", &[Boolean, Any, Any], choose, "The second argument where the first is true, else the third."),
    function(
        "GREATEST",
        &[Any, More],
        Derived(extreme_type),
        |call| extreme(call, Ordering::Greater),
        "The greatest argument; NULL if any is.",
    ),
    function(
        "LEAST",
        &[Any, More],
        Derived(extreme_type),
        |call| extreme(call, Ordering::Less),
        "The least argument; NULL if any is.",
    ),
];

/// `CASE WHEN condition THEN value ... ELSE otherwise END`
pub(crate) fn case(branches: Vec<(Typed, Typed)>, otherwise: Option<Typed>, context: &Context) -> Result<Typed> {
    let otherwise = otherwise.unwrap_or_else(null);
    let (conditions, mut values): (Vec<_>, Vec<_>) = branches.into_iter().unzip();
    for (condition, value) in conditions.iter().zip(&mut values) {
        if condition.data_type.kind != TypeKind::Boolean {
            return Err(invalid!("Expected a BOOLEAN condition after WHEN, not {}.", condition.data_type.kind));
        }
        value.data_type.nullable &= !matches!(&condition.expr, Expr::IsNotNull(tested) if **tested == value.expr);
    }
    values.push(otherwise);
    let result = match common_type(types(&values)) {
        Some(common) if common.kind == TypeKind::Null => Err(invalid!("At least one branch must not be NULL.")),
        Some(common) => Ok(common),
        None => Err(invalid!("Illegal mixing of types. {}", cannot_apply("CASE", &values))),
    }?;
    let mut values = cast_all(values, &result.kind, context)?.into_iter().map(|value| Box::new(value.expr));
    let pairs = conditions.into_iter().map(|condition| Box::new(condition.expr)).zip(&mut values).collect();
    Ok(Typed::new(Expr::Case(Case::new(None, pairs, values.next())), result))
}

/// A bare `NULL`.
pub(crate) fn null() -> Typed {
    Typed::new(lit(ScalarValue::Null), TypeKind::Null.nullable())
}

fn coalesce(mut args: Vec<Typed>, context: &Context) -> Result<Typed> {
    let result = unify(&mut args, context)?.with_nullable(types(&args).all(|of| of.nullable));
    if !args.iter().skip(1).any(|arg| may_fail(&arg.expr)) {
        return Ok(apply(kernel!("COALESCE", first_present), args, result, &context.zone));
    }
    let otherwise = args.pop();
    args.iter().try_for_each(|arg| ensure_repeatable(arg, 2))?;
    let branch = |arg: Typed| (Typed::new(arg.expr.clone().is_not_null(), TypeKind::Boolean.not_null()), arg);
    Ok(Typed::new(case(args.into_iter().map(branch).collect(), otherwise, context)?.expr, result))
}

fn if_null(args: Vec<Typed>, context: &Context) -> Result<Typed> {
    // A string that is never NULL keeps its own length.
    let Typed { expr, data_type, .. } = &args[0];
    let never_null =
        (!data_type.nullable && data_type.kind.length().is_some()).then(|| Typed::new(expr.clone(), data_type.clone()));
    coalesce(args, context).map(|chosen| never_null.unwrap_or(chosen))
}

fn first_present(call: &Call) -> Result<ArrayRef> {
    let fill = |found, next| call.blend(&call.where_present(&found), &found, next);
    call.seeing_nulls().finish_argument(&call.args[1..].iter().try_fold(call.args[0].clone(), fill)?)
}

fn null_if(mut args: Vec<Typed>, context: &Context) -> Result<Typed> {
    let (other, value) = (args.remove(1), args.remove(0));
    ensure_repeatable(&value, 2)?;
    case(vec![(compare(BinaryOp::Eq, value.clone(), other, context)?, null())], Some(value), context)
}

fn choose(mut args: Vec<Typed>, context: &Context) -> Result<Typed> {
    if !is_ordered(&args[1].data_type.kind) {
        return Err(invalid!("CASE chooses between values of this type."));
    }
    let nullable = types(&args).any(|of| of.nullable);
    let (otherwise, value, condition) = (args.pop(), args.remove(1), args.remove(0));
    let chosen = case(vec![(condition, value)], otherwise, context)?;
    Ok(Typed::new(chosen.expr, chosen.data_type.with_nullable(nullable)))
}

fn extreme_type(args: &mut [Typed], context: &Context) -> Result<FlinkType> {
    let has = |kind| types(args).any(|of| of.kind == kind);
    if has(TypeKind::Float) && !has(TypeKind::Double) && types(args).all(|of| of.kind.is_numeric()) {
        args.iter_mut().try_for_each(|arg| coerce(arg, &TypeKind::Float, context))?;
    }
    let common = Some(unify(args, context)?).filter(is_ordered);
    Ok(strict(common.ok_or_else(|| invalid!("The arguments have no order."))?, args))
}

fn extreme(call: &Call, wanted: Ordering) -> Result<ArrayRef> {
    if call.output.is_approximate() {
        let columns: Vec<_> = (0..call.args.len()).map(|position| call.floats(position)).collect();
        let better = |a: f64, b: f64| if java_order(b, a) == wanted { b } else { a };
        return call.write_floats(|row| Ok(columns.iter().map(|column| column.at(row)).reduce(better)));
    }
    let (mut best, beats) = (call.args[0].clone(), if wanted == Ordering::Greater { cmp::gt } else { cmp::lt });
    for next in &call.args[1..] {
        let wins = beats(next, &best)?.into_parts().0;
        // Two constants give one bit, which `blend` takes for all rows.
        best = call.blend(&wins, next, &best)?;
    }
    call.finish_argument(&best)
}

/// As `Double.compare`: NaN of either sign is the greatest.
fn java_order(a: f64, b: f64) -> Ordering {
    if a.is_nan() || b.is_nan() { a.is_nan().cmp(&b.is_nan()) } else { a.total_cmp(&b) }
}
