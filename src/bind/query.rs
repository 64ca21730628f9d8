//! Whole queries: `WITH`, `ORDER BY` and `LIMIT` around a body.

use std::cell::Cell;

use datafusion::logical_expr::{LogicalPlan, LogicalPlanBuilder, SortExpr};

use super::binder::Binder;
use super::expr::Clause;
use super::limit::{in_order_of_arrival, sort};
use super::rows::Rows;
use super::scope::{Cte, Scope};
use super::select::order_keys;
use crate::error::Result;
use crate::plan::build;
use crate::sql::ast::{self, QueryBody};

/// The sum of an `OFFSET` and a `LIMIT` must not overflow.
const MOST_ROWS: u64 = i64::MAX as u64 / 2;

impl Binder<'_> {
    /// A query whose order is the result's.
    pub(super) fn ordered_query(&mut self, query: &ast::Query, scope: &Scope) -> Result<Rows> {
        let (mut rows, order) = self.with(&query.with, query, scope)?;
        rows.plan = sort(rows.plan, order);
        Ok(rows)
    }

    /// A query inside another, whose order matters only to its own `LIMIT`.
    pub(super) fn query(&mut self, query: &ast::Query, scope: &Scope) -> Result<Rows> {
        let (mut rows, order) = self.with(&query.with, query, scope)?;
        let is_sorted = !order.is_empty() && matches!(rows.plan, LogicalPlan::Limit(_));
        if skips_rows(&rows.plan) {
            // DataFusion drops a sort that has no limit, and miscounts when it moves a later sort below an `OFFSET`.
            if rows.plan.fetch()?.is_none() {
                rows.plan = LogicalPlanBuilder::from(rows.plan).limit(0, Some(MOST_ROWS as usize))?.build()?;
            }
            rows.plan = build::fence(rows.plan, vec![])?;
        }
        if is_sorted {
            // The rows go on in their sorted order. The optimizer drops their numbers unless a tie needs them.
            let (call, number) = self.define(build::row_number(vec![], order), "arrival");
            (rows.plan, rows.arrival) = (build::window(rows.plan, vec![call])?, vec![number]);
        }
        Ok(rows)
    }

    pub(super) fn cte(&mut self, cte: &Cte) -> Result<Rows> {
        cte.is_used.set(true);
        self.expanding(|binder| binder.query(&cte.definition.query, &cte.scope))?.aliased(&cte.definition.alias)
    }

    /// The rows of a query, and the order that is still to be given to them.
    #[recursive::recursive]
    fn with(&mut self, ctes: &[ast::Cte], query: &ast::Query, scope: &Scope) -> Result<(Rows, Vec<SortExpr>)> {
        let Some((definition, later)) = ctes.split_first() else { return self.limited(query, scope) };
        let cte = Cte { definition, scope: *scope, is_used: Cell::new(false) };
        let bound = self.with(later, query, &Scope { cte: Some(&cte), ..*scope })?;
        if !cte.is_used.get() {
            // Flink checks it all the same.
            let histories = self.histories.take();
            self.cte(&cte)?;
            self.histories = histories;
        }
        Ok(bound)
    }

    fn limited(&mut self, query: &ast::Query, scope: &Scope) -> Result<(Rows, Vec<SortExpr>)> {
        let (mut rows, order) = match &query.body {
            QueryBody::Select(select) => self.select(select, &query.order_by, scope)?,
            QueryBody::Nested(inner) if query.order_by.is_empty() => self.with(&inner.with, inner, scope)?,
            body => {
                let rows = self.body(body, scope)?;
                let scope = scope.over(&rows);
                let values = self.order_values(
                    &query.order_by,
                    &mut Clause { aliases: &rows.columns, ..Clause::without_subqueries("ORDER BY", &scope) },
                )?;
                let order = order_keys(&query.order_by, &values, &rows)?;
                (rows, order)
            }
        };
        if query.limit.is_some() || query.offset.is_some() {
            rows.drop_version()?;
            let rows_of = |count: u64| count.min(MOST_ROWS) as usize;
            let (skip, fetch) = (query.offset.map_or(0, rows_of), query.limit.map(rows_of));
            let sorted = match order.is_empty() {
                true => in_order_of_arrival(rows.plan, &rows.arrival, fetch.map(|fetch| skip + fetch))?,
                false => sort(rows.plan, order.clone()),
            };
            rows.plan = LogicalPlanBuilder::from(sorted).limit(skip, fetch)?.build()?;
        }
        Ok((rows, order))
    }

    #[recursive::recursive]
    pub(super) fn body(&mut self, body: &QueryBody, scope: &Scope) -> Result<Rows> {
        match body {
            QueryBody::Select(select) => Ok(self.select(select, &[], scope)?.0),
            QueryBody::Values(rows) => self.values(rows, scope),
            QueryBody::Nested(query) => self.query(query, scope),
            QueryBody::SetOperation { op, all, operands } => self.set_operation(*op, *all, operands, scope),
        }
    }
}

fn skips_rows(plan: &LogicalPlan) -> bool {
    matches!(plan, LogicalPlan::Limit(limit) if limit.skip.is_some() || skips_rows(&limit.input))
}
