//! `AND`, `OR` and `NOT`.

use datafusion::logical_expr::utils::split_binary;
use datafusion::logical_expr::{BinaryExpr, Expr, Operator, binary_expr, lit};

use super::conditional::case;
use super::{Context, boolean_literal, cannot_apply, ensure_repeatable, strict};
use crate::error::Result;
use crate::kernel::{apply, kernel, may_fail};
use crate::typed::Typed;
use crate::types::TypeKind::Boolean;

pub(crate) fn and(terms: Vec<Typed>, context: &Context) -> Result<Typed> {
    chain(Operator::And, terms, |_| false, context)
}

/// `AND` at the top of a filter or join condition. A guard would hide a term that may be a join's key from the planning
/// of joins, so such a term has none. The filter that runs it takes its terms in turn.
pub(crate) fn conjunction(terms: Vec<Typed>, context: &Context) -> Result<Typed> {
    chain(Operator::And, terms, |term| may_be_join_key(term) || term.contains_outer(), context)
}

pub(crate) fn or(terms: Vec<Typed>, context: &Context) -> Result<Typed> {
    chain(Operator::Or, terms, |_| false, context)
}

pub(crate) fn not(operand: Typed) -> Result<Typed> {
    match operand.data_type.kind {
        Boolean => Ok(Typed::new(!operand.expr, operand.data_type)),
        _ => Err(cannot_apply("NOT", [&operand])),
    }
}

/// Flink stops at the first term that decides the result, and queries rely on that: `n <> 0 AND 10 / n > 1`.
/// DataFusion evaluates every term, so one that may fail is guarded by the terms before it.
fn chain(op: Operator, terms: Vec<Typed>, stays_bare: fn(&Expr) -> bool, context: &Context) -> Result<Typed> {
    /// Guards repeat the terms before them, so a long chain would grow with the square of its length.
    const MAX_GUARDS: usize = 16;
    if terms.iter().any(|term| term.data_type.kind != Boolean) {
        return Err(cannot_apply(&op.to_string(), &terms));
    }
    let (result, deciding) = (strict(Boolean, &terms), op == Operator::Or);
    let mut exprs = Vec::with_capacity(terms.len());
    let mut guards: Vec<(Typed, Typed)> = Vec::new();
    let last_fallible = terms.iter().rposition(|term| may_fail(&term.expr)).unwrap_or(0);
    let mut listed = Vec::new();
    for (position, term) in terms.into_iter().enumerate() {
        let term = apart_from_lists(op, term, &mut listed, context);
        if position > last_fallible || stays_bare(&term.expr) {
            exprs.push(term.expr);
            continue;
        }
        let decided = if deciding { term.expr.clone().is_true() } else { term.expr.clone().is_false() };
        let decided = Typed::new(decided, Boolean.not_null());
        if position < last_fallible {
            ensure_repeatable(&decided, MAX_GUARDS)?;
        }
        let guarded = !guards.is_empty() && may_fail(&term.expr);
        exprs.push(if guarded { case(guards.clone(), Some(term), context)?.expr } else { term.expr });
        if guards.len() == MAX_GUARDS {
            guards.remove(0);
        }
        guards.push((decided, boolean_literal(Some(deciding))));
    }
    Ok(Typed::new(balanced(op, exprs).unwrap_or(lit(!deciding)), result))
}

/// DataFusion merges `x IN (1, 2) AND x IN (3, 4)` to FALSE, though it is NULL where `x` is. So a second list on
/// the same operand is wrapped in a function, which it does not look into.
fn apart_from_lists(op: Operator, term: Typed, listed: &mut Vec<Expr>, context: &Context) -> Typed {
    let operands = split_binary(&term.expr, op).into_iter().filter_map(|part| {
        match if let Expr::Not(test) = part { test.as_ref() } else { part } {
            Expr::InList(list) => Some(list.expr.as_ref()),
            _ => None,
        }
    });
    if !operands.clone().any(|operand| listed.contains(operand)) {
        listed.extend(operands.cloned());
        return term;
    }
    let result = term.data_type.clone();
    apply(kernel!("IDENTITY", |call| call.column(0)), vec![term], result, &context.zone)
}

/// Turns `x = 1 OR x = 2` into `x IN (1, 2)` before DataFusion does, so that it is kept apart from other lists on `x`.
pub(crate) fn as_one_list(test: Typed) -> Typed {
    let (mut operand, mut values) = (None, Vec::new());
    for term in split_binary(&test.expr, Operator::Or) {
        let (column, listed) = match term {
            Expr::InList(list) if !list.negated => (&list.expr, list.list.as_slice()),
            Expr::BinaryExpr(BinaryExpr { left, op: Operator::Eq, right }) => {
                let (column, value) = if left.as_literal().is_some() { (right, left) } else { (left, right) };
                (column, std::slice::from_ref(value.as_ref()))
            }
            _ => return test,
        };
        let is_known =
            |value: &Expr| value.as_literal().is_some_and(|value| !value.is_null() && !value.data_type().is_nested());
        if column.try_as_col().is_none() || *operand.get_or_insert(column) != column || !listed.iter().all(is_known) {
            return test;
        }
        values.extend_from_slice(listed);
    }
    match operand.cloned() {
        Some(operand) => Typed { expr: operand.in_list(values, false), ..test },
        None => test,
    }
}

fn may_be_join_key(term: &Expr) -> bool {
    matches!(term, Expr::BinaryExpr(BinaryExpr { left, op: Operator::Eq | Operator::IsNotDistinctFrom, right })
        if left.any_column_refs() && right.any_column_refs())
}

/// A tree whose depth grows with the logarithm of the number of terms.
fn balanced(op: Operator, mut terms: Vec<Expr>) -> Option<Expr> {
    if terms.len() <= 1 {
        return terms.pop();
    }
    let second_half = terms.split_off(terms.len().div_ceil(2));
    Some(binary_expr(balanced(op, terms)?, op, balanced(op, second_half)?))
}
