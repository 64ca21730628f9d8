//! From the syntax tree to DataFusion's logical plan, with Flink's names and types.
//!
//! A query becomes [`rows::Rows`]: a plan whose columns have generated names, and beside it the names, types and time
//! attributes that SQL sees. Flink's names are put on the plan only at the very end.

mod binder;
mod conflict;
mod deferred;
mod expr;
mod from;
pub(crate) mod insert;
mod limit;
mod query;
mod resolver;
mod rows;
mod scalar;
mod scope;
mod select;
mod set_operation;
mod subquery;
mod time_window;

use binder::Binder;

use datafusion::logical_expr::{Expr, LogicalPlan};
pub(crate) use resolver::{Relation, Resolver, UserFunction};
pub(crate) use rows::UniqueNames;
use rows::{NamedColumn, Rows};
use scope::Scope;

use crate::catalog::{Column, Namespace};
use crate::config::Settings;
use crate::error::Result;
use crate::plan::{build, guarded};
use crate::sql::ast;
use crate::typed::Typed;
use crate::{aggregate, functions};

/// What a statement is bound against.
pub(crate) struct Context<'a> {
    pub resolver: &'a dyn Resolver,
    pub settings: &'a Settings,
    pub namespace: &'a Namespace,
    /// When the statement started.
    pub now_millis: i64,
}

impl Context<'_> {
    pub(crate) fn functions(&self) -> functions::Context {
        functions::Context {
            zone: self.settings.zone().clone(),
            now_millis: self.now_millis,
            database: self.namespace.database.clone(),
            legacy_cast: self.settings.is("table.exec.legacy-cast-behaviour", "enabled"),
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct BoundQuery {
    /// It has Flink's column names, and the storage types.
    pub plan: LogicalPlan,
    pub columns: Vec<Column>,
}

pub(crate) fn query(query: &ast::Query, context: &Context) -> Result<BoundQuery> {
    finish(Binder::new(context).ordered_query(query, &Scope::default())?, vec![])
}

/// The query of an `INSERT`. After its columns, the plan has the keys of their order of arrival.
pub(crate) fn inserted_query(query: &ast::Query, context: &Context) -> Result<BoundQuery> {
    let mut binder = Binder::new(context);
    binder.allows_bare_null = true;
    let rows = binder.ordered_query(query, &Scope::default())?;
    let arrival = rows.arrival.clone();
    finish(rows, arrival)
}

/// All columns of a table or view.
pub(crate) fn relation(relation: Relation, context: &Context) -> Result<BoundQuery> {
    finish(Binder::new(context).relation(relation)?, vec![])
}

/// Types the expression of a computed column or watermark.
pub(crate) fn row_expression(expr: &ast::Expr, columns: &[Column], context: &Context) -> Result<Typed> {
    let named = |column: &Column| NamedColumn::generated(&column.name, &column.name, column.data_type.clone());
    // With no subquery, nothing looks at the plan.
    let rows = Rows::new(build::one_row()?, columns.iter().map(named).collect());
    let scope = Scope::default().over(&rows);
    Binder::new(context).expr(expr, &mut expr::Clause::without_subqueries("a computed column or watermark", &scope))
}

/// The functions that are not scalar: aggregates, windows and table functions.
pub(crate) fn construct_names() -> impl Iterator<Item = &'static str> {
    let others = ["CUMULATE", "CURRENT_WATERMARK", "DESCRIPTOR", "GROUPING", "GROUPING_ID", "GROUP_ID", "UNNEST"];
    let windows =
        expr::RANKING_FUNCTIONS.into_iter().chain(select::GROUP_WINDOW_FUNCTIONS).chain(from::MATCH_FUNCTIONS);
    aggregate::names().chain(windows).chain(from::STREAMING_FUNCTIONS).chain(others)
}

fn finish(rows: Rows, hidden: Vec<Expr>) -> Result<BoundQuery> {
    let (mut names, mut exprs, mut columns) = (UniqueNames::default(), Vec::new(), Vec::new());
    for NamedColumn { name, value, .. } in rows.columns {
        let name = names.claim(&name);
        exprs.push(value.expr.alias(&name));
        columns.push(Column { time_attribute: value.time_attribute, ..Column::new(name, value.data_type) });
    }
    exprs.extend(hidden.into_iter().map(|expr| expr.alias(names.claim("$hidden"))));
    Ok(BoundQuery { plan: guarded(build::project(rows.plan, exprs)?)?, columns })
}
