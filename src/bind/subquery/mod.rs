//! Subqueries in expressions. Each becomes joins: a semi or anti join where it filters rows, and otherwise a join with
//! aggregates of the subquery.

mod chance;
mod decorrelate;

use std::collections::HashMap;

use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{Column, DFSchema, ScalarValue};
use datafusion::functions_aggregate::expr_fn::{count, first_value, max, min};
use datafusion::logical_expr::{Expr, JoinType, LogicalPlan, lit, when};

use super::binder::Binder;
use super::deferred::Deferred;
use super::expr::Clause;
use super::scope::as_outer;
use crate::aggregate::only_row;
use crate::error::{Result, invalid, unsupported};
use crate::functions;
use crate::kernel::may_fail;
use crate::plan::build;
use crate::sql::ast::{self, BinaryOp, ExprKind};
use crate::sql::print::expr_text;
use crate::typed::Typed;
use crate::types::TypeKind;

/// The column of each subquery, by its text and operands, so that one which is written again can match a key.
pub(super) type KnownSubqueries = HashMap<(String, Vec<Expr>), Expr>;

#[derive(Debug, Clone)]
pub(super) struct Subquery {
    /// It refers to the query around it by outer references.
    plan: LogicalPlan,
    test: Test,
}

#[derive(Debug, Clone)]
enum Test {
    /// The value of its only row.
    Value(Expr),
    Exists,
    /// Whether `op` holds for some row. Each pair is a value of the outer row and one of the subquery's.
    Some {
        op: BinaryOp,
        pairs: Vec<(Typed, Typed)>,
    },
}

impl Subquery {
    pub(super) fn operands_mut(&mut self) -> Vec<&mut Expr> {
        match &mut self.test {
            Test::Some { pairs, .. } => pairs.iter_mut().map(|(outer, _)| &mut outer.expr).collect(),
            _ => vec![],
        }
    }

    /// Replaces whole expressions inside it.
    pub(super) fn replace(&mut self, replacements: &HashMap<Expr, Expr>) -> Result<()> {
        let replace = |expr: Expr| match replacements.get(&expr) {
            Some(replacement) => Ok(Transformed::new(replacement.clone(), true, TreeNodeRecursion::Jump)),
            None => Ok(Transformed::no(expr)),
        };
        let in_node = |node: LogicalPlan| node.map_expressions(|expr| expr.transform_down(replace));
        self.plan = std::mem::take(&mut self.plan).transform_up(in_node)?.data;
        Ok(())
    }

    /// The columns of `schema` that it refers to.
    pub(super) fn outer_columns(&self, schema: &DFSchema) -> Result<Vec<Column>> {
        decorrelate::outer_columns(&self.plan, schema)
    }
}

fn may_be_unknown(pairs: &[(Typed, Typed)]) -> bool {
    pairs.iter().any(|(outer, inner)| outer.data_type.nullable || inner.data_type.nullable)
}

impl Binder<'_> {
    pub(super) fn subquery(&mut self, expr: &ast::Expr, clause: &mut Clause) -> Result<Typed> {
        let (ExprKind::Subquery(query) | ExprKind::Exists(query) | ExprKind::Quantified { query, .. }) = &expr.kind
        else {
            return Err(invalid!("A subquery is needed here."));
        };
        if !clause.allows_subqueries {
            return Err(invalid!("A subquery is not allowed in {}.", clause.name));
        }
        let histories = self.histories.take();
        let rows = self.query(query, &clause.scope.nested());
        self.histories = histories;
        let rows = rows?;
        check_size(&rows.plan)?;
        let mut negated = false;
        let (test, data_type) = match (&expr.kind, rows.columns.as_slice()) {
            (ExprKind::Quantified { operand, op, all, .. }, columns) => {
                let operands = match &operand.kind {
                    ExprKind::Row(items) if columns.len() > 1 => self.exprs(items, clause)?,
                    _ => vec![self.expr(operand, clause)?],
                };
                if operands.len() != columns.len() {
                    return Err(invalid!(
                        "{} values are compared with a subquery of {} columns.",
                        operands.len(),
                        columns.len()
                    ));
                }
                negated = *all;
                let op = if *all { opposite(*op) } else { *op };
                if op != BinaryOp::Eq && columns.len() > 1 {
                    return Err(unsupported!("Comparing several columns with a subquery, other than by IN,"));
                }
                let pair = |(operand, column): (Typed, &super::rows::NamedColumn)| {
                    functions::comparable(op, operand, column.value.clone(), &self.functions)
                };
                let pairs = operands.into_iter().zip(columns).map(pair).collect::<Result<Vec<_>>>()?;
                let data_type = TypeKind::Boolean.with_nullable(may_be_unknown(&pairs));
                (Test::Some { op, pairs }, data_type)
            }
            (ExprKind::Exists(_), _) => (Test::Exists, TypeKind::Boolean.not_null()),
            (_, [only]) => (Test::Value(only.value.expr.clone()), only.value.data_type.with_nullable(true)),
            (_, columns) => {
                return Err(invalid!(
                    "A subquery that is used as a value must have one column, not {}.",
                    columns.len()
                ));
            }
        };
        let mut subquery = Box::new(Subquery { plan: rows.plan, test });
        let operands = subquery.operands_mut().into_iter().map(|operand| operand.clone()).collect();
        let known = clause.subqueries.entry((expr_text(expr), operands));
        let result = known.or_insert_with(|| self.defer(Deferred::Subquery(subquery), "subquery")).clone();
        Ok(Typed::new(if negated { !result } else { result }, data_type))
    }

    /// Keeps the rows for which all conditions are true.
    pub(super) fn filter_with_subqueries(&mut self, plan: LogicalPlan, conditions: Vec<Expr>) -> Result<LogicalPlan> {
        // The plain ones go first, where DataFusion can turn them into the keys of the joins below.
        // With no join below, a subquery also guards the later ones that may fail.
        let (has_keys, mut follows_subquery) = (matches!(plan, LogicalPlan::Join(_)), false);
        let (later, plain): (Vec<_>, Vec<_>) = conditions.into_iter().partition(|condition| {
            let has_subquery = self.has_deferred(condition);
            follows_subquery |= has_subquery;
            has_subquery || (follows_subquery && !has_keys && may_fail(condition))
        });
        let (mut plan, mut remaining) = (build::filter(plan, plain)?, Vec::new());
        for condition in later {
            let (kind, tested) = match &condition {
                Expr::Not(tested) => (JoinType::LeftAnti, tested.as_ref()),
                tested => (JoinType::LeftSemi, tested),
            };
            // The subquery stays deferred, since the select list may use it under the same name.
            let subquery = match tested.try_as_col().and_then(|column| self.deferred.get(&column.name)) {
                Some(Deferred::Subquery(subquery)) => Some(subquery.as_ref().clone()),
                _ => None,
            };
            match subquery {
                Some(Subquery { plan: rows, test: Test::Exists }) => plan = self.join_on(plan, rows, kind, vec![])?,
                Some(Subquery { plan: rows, test: Test::Some { op: BinaryOp::Eq, pairs } })
                    if kind == JoinType::LeftSemi || !may_be_unknown(&pairs) =>
                {
                    let equalities = pairs.into_iter().map(|(outer, inner)| outer.expr.eq(inner.expr)).collect();
                    plan = self.join_on(plan, rows, kind, equalities)?;
                }
                _ => remaining.push(condition),
            }
        }
        build::filter(self.supply(plan, &remaining)?, remaining)
    }

    fn has_deferred(&self, expr: &Expr) -> bool {
        !self.deferred.is_empty()
            && expr
                .column_refs()
                .iter()
                .any(|column| column.relation.is_none() && self.deferred.contains_key(&column.name))
    }

    /// Joins two plans. The right one may refer to the left, and the conditions may hold subqueries.
    pub(super) fn join_on(
        &mut self,
        mut left: LogicalPlan,
        mut right: LogicalPlan,
        kind: JoinType,
        conditions: Vec<Expr>,
    ) -> Result<LogicalPlan> {
        let (later, mut conditions): (Vec<_>, Vec<_>) =
            conditions.into_iter().partition(|condition| kind == JoinType::Inner && self.has_deferred(condition));
        for (name, mut part) in self.take_deferred(&conditions) {
            let mut used: Vec<Column> =
                part.operands_mut().iter().flat_map(|operand| operand.column_refs()).cloned().collect();
            if let Deferred::Subquery(subquery) = &part {
                used.extend(subquery.outer_columns(&left.schema().join(right.schema())?)?);
            }
            let reads = |side: &LogicalPlan| used.iter().any(|column| side.schema().has_column(column));
            let side = match (reads(&left), reads(&right)) {
                (_, false) => &mut left,
                (false, true) => &mut right,
                _ => return Err(unsupported!("A subquery that reads both sides of an outer join in its ON")),
            };
            self.deferred.insert(name.clone(), part);
            *side = self.supply(std::mem::take(side), &[build::column(&name)])?;
        }
        let right = self.decorrelate(right, &left, &mut conditions)?;
        self.filter_with_subqueries(build::join(left, right, kind, conditions)?, later)
    }

    /// Adds the result of a subquery to each row, as the column `name`.
    pub(super) fn join_subquery(&mut self, outer: LogicalPlan, subquery: Subquery, name: &str) -> Result<LogicalPlan> {
        let kept = build::columns_of(&outer);
        let Subquery { plan: rows, test } = subquery;
        let (plan, result) = match test {
            Test::Value(value) if decorrelate::is_single_row(&rows) => (self.join_single_row(outer, rows)?, value),
            Test::Value(value) => {
                let (plan, [count, value]) =
                    self.join_aggregates(outer, rows, [count_rows(), first_value(value, vec![])])?;
                (plan, when(only_row(count), value).end()?)
            }
            Test::Exists => self.join_exists(outer, rows)?,
            Test::Some { op, pairs } => self.join_some(outer, rows, op, pairs)?,
        };
        build::project(plan, kept.into_iter().chain([result.alias(name)]).collect())
    }

    fn join_aggregates<const N: usize>(
        &mut self,
        outer: LogicalPlan,
        rows: LogicalPlan,
        calls: [Expr; N],
    ) -> Result<(LogicalPlan, [Expr; N])> {
        let named = calls.map(|call| self.define(call, "subquery"));
        let aggregated = build::aggregate(rows, vec![], named.iter().map(|(call, _)| call.clone()).collect())?;
        Ok((self.join_single_row(outer, aggregated)?, named.map(|(_, column)| column)))
    }

    fn join_exists(&mut self, outer: LogicalPlan, rows: LogicalPlan) -> Result<(LogicalPlan, Expr)> {
        let (plan, [count]) = self.join_aggregates(outer, rows, [count_rows()])?;
        Ok((plan, count.gt(lit(0_i64))))
    }

    /// True if `op` holds for some row, else NULL if it is unknown for some row, else false.
    fn join_some(
        &mut self,
        outer: LogicalPlan,
        rows: LogicalPlan,
        op: BinaryOp,
        pairs: Vec<(Typed, Typed)>,
    ) -> Result<(LogicalPlan, Expr)> {
        let (value, listed) = pairs[0].clone();
        let equality = |(value, listed): &(Typed, Typed)| {
            Ok(as_outer(value.expr.clone(), outer.schema())?.eq(listed.expr.clone()))
        };
        let equal = build::all(pairs.iter().map(equality).collect::<Result<_>>()?).unwrap_or(lit(true));
        let (plan, holds) = if op == BinaryOp::Eq {
            self.join_exists(outer, build::filter(rows.clone(), vec![equal.clone()])?)?
        } else {
            let (plan, extremes) =
                self.join_aggregates(outer, rows.clone(), [min(listed.expr.clone()), max(listed.expr.clone())])?;
            let holds_for = |extreme| {
                functions::binary(
                    op,
                    value.clone(),
                    Typed::new(extreme, listed.data_type.with_nullable(true)),
                    &self.functions,
                )
            };
            let [least, greatest] = extremes.map(holds_for);
            (plan, least?.expr.or(greatest?.expr).is_true())
        };
        if !may_be_unknown(&pairs) {
            return Ok((plan, holds));
        }
        let (plan, is_unknown) = if pairs.len() == 1 {
            let (plan, [all, known]) = self.join_aggregates(plan, rows, [count_rows(), count(listed.expr)])?;
            (plan, known.lt(all.clone()).or(value.expr.is_null().and(all.gt(lit(0_i64)))))
        } else {
            self.join_exists(plan, build::filter(rows, vec![equal.is_null()])?)?
        };
        Ok((plan, when(holds, lit(true)).when(is_unknown, lit(ScalarValue::Boolean(None))).otherwise(lit(false))?))
    }
}

/// A subquery's plan may be used twice, so nesting can double it at each level.
fn check_size(plan: &LogicalPlan) -> Result<()> {
    const MAX_OPERATORS: usize = 10_000;
    let mut operators = 0;
    let is_too_large = plan.exists(|_| {
        operators += 1;
        Ok(operators > MAX_OPERATORS)
    })?;
    if is_too_large {
        Err(invalid!("A subquery is too complex: it expands to more than {MAX_OPERATORS} operators."))
    } else {
        Ok(())
    }
}

fn count_rows() -> Expr {
    crate::aggregate::Primitive::count_rows().into_expr()
}

fn opposite(op: BinaryOp) -> BinaryOp {
    match op {
        BinaryOp::Eq => BinaryOp::NotEq,
        BinaryOp::Lt => BinaryOp::GtEq,
        BinaryOp::LtEq => BinaryOp::Gt,
        BinaryOp::Gt => BinaryOp::LtEq,
        BinaryOp::GtEq => BinaryOp::Lt,
        _ => BinaryOp::Eq,
    }
}
