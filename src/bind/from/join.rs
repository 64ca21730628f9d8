//! Joins.

use datafusion::logical_expr::{Expr, JoinType, LogicalPlan, when};

use super::apply_alias;
use crate::bind::binder::Binder;
use crate::bind::expr::Clause;
use crate::bind::rows::{NamedColumn, Rows};
use crate::bind::scope::Scope;
use crate::error::{Result, invalid};
use crate::functions;
use crate::plan::build;
use crate::sql::ast::{self, BinaryOp, JoinCondition, JoinKind, TableRefKind};
use crate::typed::Typed;
use crate::types::{TimeAttribute, common_type};

/// A join's condition, and the columns that it gives.
pub(super) struct Pairing {
    pub conditions: Vec<Expr>,
    pub columns: Vec<NamedColumn>,
}

impl Binder<'_> {
    pub(super) fn join(&mut self, join: &ast::Join, scope: &Scope) -> Result<Rows> {
        let mut left = self.table_ref(&join.left, scope)?;
        left.drop_version()?;
        let beside_left = scope.over(&left);
        let is_lateral =
            matches!(join.right.kind, TableRefKind::Unnest { .. } | TableRefKind::Subquery { lateral: true, .. });
        if is_lateral && matches!(join.kind, JoinKind::Right | JoinKind::Full) {
            return Err(invalid!("A lateral table can only be on the right of an inner or left join."));
        }
        let mut right = match &join.right.kind {
            TableRefKind::Unnest { operands, with_ordinality }
                if join.kind == JoinKind::Inner || is_unconditional(join) =>
            {
                return self.join_unnest(left, join, operands, *with_ordinality, scope);
            }
            TableRefKind::Named { name, options, as_of: Some(as_of) } => {
                let time = self.as_of_time(as_of, join, &beside_left)?;
                let right = |binder: &mut Self| {
                    let rows = binder.named_table(name, options, scope).map_err(|error| error.at(join.right.span))?;
                    apply_alias(rows, &join.right)
                };
                if time.time_attribute != Some(TimeAttribute::Proctime) {
                    return self.temporal_join(left, right, time, join, scope);
                }
                right(self)?
            }
            TableRefKind::Subquery { lateral: true, .. }
            | TableRefKind::Unnest { .. }
            | TableRefKind::Function { .. } => self.table_ref(&join.right, &beside_left.nested())?,
            _ => self.table_ref(&join.right, scope)?,
        };
        right.drop_version()?;
        let Pairing { conditions, columns } = self.pairing(&left, &right, join, scope)?;
        let kind = match join.kind {
            JoinKind::Inner => JoinType::Inner,
            JoinKind::Left => JoinType::Left,
            JoinKind::Right => JoinType::Right,
            JoinKind::Full => JoinType::Full,
        };
        let arrival = [left.arrival, right.arrival].concat();
        let plan = self.join_on(left.plan, right.plan, kind, conditions)?;
        Ok(Rows { arrival, ..Rows::new(plan, columns) })
    }

    fn join_unnest(
        &mut self,
        left: Rows,
        join: &ast::Join,
        operands: &[ast::Expr],
        with_ordinality: bool,
        scope: &Scope,
    ) -> Result<Rows> {
        let keep_empty = join.kind == JoinKind::Left;
        let right = self
            .unnest(&left, operands, with_ordinality, keep_empty, scope)
            .and_then(|right| apply_alias(right, &join.right));
        let right = right.map_err(|error| error.at(join.right.span))?;
        let Pairing { conditions, columns } = self.pairing_over(&left, &right, right.plan.clone(), join, scope)?;
        Ok(Rows { arrival: right.arrival, ..Rows::new(self.filter_with_subqueries(right.plan, conditions)?, columns) })
    }

    pub(super) fn pairing(&mut self, left: &Rows, right: &Rows, join: &ast::Join, scope: &Scope) -> Result<Pairing> {
        let pairs = build::join(left.plan.clone(), right.plan.clone(), JoinType::Inner, vec![])?;
        self.pairing_over(left, right, pairs, join, scope)
    }

    /// `pairs` is any plan with the columns of both sides.
    fn pairing_over(
        &mut self,
        left: &Rows,
        right: &Rows,
        pairs: LogicalPlan,
        join: &ast::Join,
        scope: &Scope,
    ) -> Result<Pairing> {
        let mut tables: Vec<_> =
            right.columns.iter().map(|column| &column.table).filter(|table| !table.is_empty()).collect();
        tables.dedup();
        if let Some(table) = tables.into_iter().find(|table| left.columns.iter().any(|column| column.table == **table))
        {
            let name = table.last().map_or("", String::as_str);
            return Err(
                invalid!("The table name '{name}' is used twice in FROM. Give one an alias.").at(join.right.span)
            );
        }
        let pairs = Rows::new(pairs, [&left.columns[..], &right.columns].concat());
        let visible = |rows: &'_ Rows| -> Vec<String> {
            rows.columns.iter().filter(|column| !column.needs_qualifier).map(|column| column.name.clone()).collect()
        };
        let (mut conditions, shared) = match &join.condition {
            JoinCondition::None => (vec![], vec![]),
            JoinCondition::On(condition) => {
                let condition = self.row_filter(condition, &mut Clause::new("ON", &scope.over(&pairs)))?;
                (datafusion::logical_expr::utils::split_conjunction_owned(condition), vec![])
            }
            JoinCondition::Using(names) => (vec![], names.iter().map(|name| name.name.clone()).collect()),
            JoinCondition::Natural => {
                (vec![], visible(left).into_iter().filter(|name| visible(right).contains(name)).collect())
            }
        };
        let mut columns = pairs.columns;
        let (left_columns, right_columns) = columns.split_at_mut(left.columns.len());
        for (side, may_be_absent) in [(&mut *left_columns, JoinKind::Right), (&mut *right_columns, JoinKind::Left)] {
            side.iter_mut().for_each(|column| {
                column.value.data_type.nullable |= join.kind == may_be_absent || join.kind == JoinKind::Full
            });
        }
        let mut merged = Vec::new();
        for name in shared {
            let (left, right) = (hide(left_columns, &name)?, hide(right_columns, &name)?);
            conditions.push(functions::binary(BinaryOp::Eq, left.clone(), right.clone(), &self.functions)?.expr);
            merged.push(NamedColumn::new(name, self.merge(left, right, join.kind)?));
        }
        merged.append(&mut columns);
        Ok(Pairing { conditions, columns: merged })
    }

    /// The one column that `USING` makes of two.
    fn merge(&self, left: Typed, right: Typed, kind: JoinKind) -> Result<Typed> {
        let common = common_type([&left.data_type, &right.data_type]);
        let common =
            common.ok_or_else(|| invalid!("USING cannot merge {} and {}.", left.data_type, right.data_type))?.kind;
        let nullable = left.data_type.nullable && right.data_type.nullable;
        let (left, right) = (self.cast(left, &common)?, self.cast(right, &common)?);
        let value = match kind {
            JoinKind::Inner | JoinKind::Left => left,
            JoinKind::Right => right,
            JoinKind::Full => Typed::new(
                when(left.expr.clone().is_not_null(), left.expr).otherwise(right.expr)?,
                common.clone().nullable(),
            ),
        };
        Ok(Typed { data_type: common.with_nullable(nullable), ..value })
    }
}

fn is_unconditional(join: &ast::Join) -> bool {
    let is_true =
        |condition: &ast::Expr| matches!(condition.kind, ast::ExprKind::Literal(ast::Literal::Boolean(Some(true))));
    matches!(&join.condition, JoinCondition::None)
        || matches!(&join.condition, JoinCondition::On(condition) if is_true(condition))
}

/// Finds the column that `USING` names on one side, which from then on needs its table's name.
fn hide(columns: &mut [NamedColumn], name: &str) -> Result<Typed> {
    let mut found = columns.iter_mut().filter(|column| !column.needs_qualifier && column.name == name);
    match (found.next(), found.next()) {
        (Some(column), None) => {
            column.needs_qualifier = true;
            Ok(column.value.clone())
        }
        (None, _) => Err(invalid!("Column '{name}' of USING is not in both tables.")),
        _ => Err(invalid!("Column '{name}' is ambiguous.")),
    }
}
