//! `SELECT`.
//!
//! Every clause is bound over the columns of `FROM`. If aggregates turn up, or there is a `GROUP BY`, the clauses
//! after it are then rewritten over the groups.

mod group_window;
mod grouping;
mod session_filter;

use datafusion::logical_expr::utils::split_conjunction_owned;
use datafusion::logical_expr::{BinaryExpr, Expr, Operator, SortExpr, lit};
pub(super) use group_window::{GROUP_WINDOW_FUNCTIONS, is_group_window_function};
pub(super) use grouping::Aggregation;

use super::binder::Binder;
use super::deferred::Deferred;
use super::expr::{Clause, break_ties, sort_keys};
use super::rows::{NamedColumn, Rows, UniqueNames};
use super::scope::Scope;
use crate::error::{Result, invalid};
use crate::functions;
use crate::plan::build;
use crate::sql::ast::{self, ExprKind, SelectItem};
use crate::typed::Typed;

impl Binder<'_> {
    /// The rows of a `SELECT`, and the keys that its `ORDER BY` sorts them by.
    pub(super) fn select(
        &mut self,
        select: &ast::Select,
        order_by: &[ast::OrderItem],
        outer: &Scope,
    ) -> Result<(Rows, Vec<SortExpr>)> {
        let mut rows = match &select.from {
            Some(table) => self.table_ref(table, outer)?,
            None => Rows::new(build::one_row()?, vec![]),
        };
        if let Some(filter) = &select.filter {
            let condition = self.row_filter(filter, &mut Clause::new("WHERE", &outer.over(&rows)))?;
            rows = self.filter(rows, condition)?;
        }
        let mut aggregation = self.group_by(select, &mut rows, outer)?;
        let scope = outer.over(&rows);
        let subqueries = std::mem::take(&mut aggregation.subqueries);
        let mut clause = Clause { aggregation: Some(&mut aggregation), subqueries, ..Clause::new("HAVING", &scope) };
        let mut having = select.having.as_ref().map(|having| self.condition(having, &mut clause)).transpose()?;
        (clause.name, clause.windows) = ("the select list", Some(select.windows.as_slice()));
        let mut columns = self.select_list(&select.items, &mut clause)?;
        if select.qualify.is_some() || !order_by.is_empty() {
            for column in columns.iter_mut().filter(|column| column.value.expr.is_volatile()) {
                column.value.expr = self.defer(Deferred::Drawn(std::mem::take(&mut column.value.expr)), &column.name);
            }
        }
        (clause.name, clause.aliases) = ("QUALIFY", &columns);
        let mut qualify = select.qualify.as_ref().map(|qualify| self.condition(qualify, &mut clause)).transpose()?;
        clause.name = "ORDER BY";
        let mut order_values = self.order_values(order_by, &mut clause)?;
        let version = clause.version.take();

        let position = |key: &Typed| {
            let values = || columns.iter().map(|column| &column.value.expr);
            let is_alike = |value| self.definition(value) == self.definition(&key.expr);
            values().position(|value| *value == key.expr).or_else(|| values().position(is_alike))
        };
        let listed_at: Vec<_> = order_values.iter().map(position).collect();
        if let Some(unlisted) = listed_at.iter().position(Option::is_none).filter(|_| select.distinct) {
            let column = rows.columns.iter().find(|column| column.value.expr == order_values[unlisted].expr);
            let name = column.map_or("The sort key", |column| &column.name);
            return Err(invalid!("{name} is in ORDER BY, so with DISTINCT it must be in the select list.")
                .at(order_by[unlisted].expr.span));
        }
        if aggregation.is_active() || select.distinct || version.is_some() {
            rows.drop_version()?;
        }
        if aggregation.is_active() {
            let values = columns
                .iter_mut()
                .map(|column| &mut column.value)
                .chain(&mut order_values)
                .map(|value| &mut value.expr);
            let mut arrival = aggregation.arrival(&rows);
            let results = values.chain(&mut having).chain(&mut qualify).chain(&mut arrival).collect();
            rows = self.aggregate(rows, aggregation, results)?;
            rows.arrival = arrival;
        } else if version.is_some() {
            rows.version = version;
        }
        if let Some(having) = having {
            rows = self.filter(rows, having)?;
        }
        if let Some(qualify) = qualify {
            // Every window sees the rows that `QUALIFY` drops.
            let values = columns.iter().map(|column| &column.value).chain(&order_values).map(|value| &value.expr);
            rows.plan = self.supply(rows.plan, &values.chain([&qualify]).cloned().collect::<Vec<_>>())?;
            rows = self.filter(rows, qualify)?;
        }
        let unlisted = order_values.iter_mut().zip(&listed_at).filter(|(_, position)| position.is_none());
        let mut rows = self.materialize(Rows { columns, ..rows }, unlisted.map(|(key, _)| &mut key.expr).collect())?;
        // A key that is in the select list is read from there, so that `RAND()` is not drawn again.
        for (key, position) in order_values.iter_mut().zip(listed_at) {
            if let Some(position) = position {
                key.expr = rows.columns[position].value.expr.clone();
            }
        }
        if select.distinct {
            rows = rows.distinct()?;
        }
        let order = order_keys(order_by, &order_values, &rows)?;
        Ok((rows, order))
    }

    /// The values of `ORDER BY` items, in which a number is a position in the select list.
    pub(super) fn order_values(&mut self, items: &[ast::OrderItem], clause: &mut Clause) -> Result<Vec<Typed>> {
        let mut value = |item: &ast::OrderItem| match &item.expr.kind {
            ExprKind::Literal(ast::Literal::Number(digits)) if digits.bytes().all(|byte| byte.is_ascii_digit()) => {
                let column =
                    digits.parse::<usize>().ok().and_then(|position| clause.aliases.get(position.checked_sub(1)?));
                let missing = || invalid!("ORDER BY {digits} is not a position in the select list.").at(item.expr.span);
                column.map(|column| column.value.clone()).ok_or_else(missing)
            }
            _ => self.expr(&item.expr, clause),
        };
        items.iter().map(&mut value).collect()
    }

    pub(super) fn filter(&mut self, mut rows: Rows, condition: Expr) -> Result<Rows> {
        let mut conditions = split_conjunction_owned(condition);
        if let Some(version) = &mut rows.version {
            if let Some(rank) = &version.unfiltered_rank
                && let Some(position) = conditions.iter().position(|condition| keeps_first(condition, rank))
            {
                conditions.remove(position);
                version.unfiltered_rank = None;
            }
            // A version that fails the filter still replaces the one before it.
            rows.plan = self.supply(rows.plan, &conditions)?;
            conditions.push(version.is_live.clone());
            version.is_live = build::all(conditions).unwrap_or(lit(true));
            return Ok(rows);
        }
        rows.plan = self.filter_with_subqueries(rows.plan, conditions)?;
        Ok(rows)
    }

    fn select_list(&mut self, items: &[SelectItem], clause: &mut Clause) -> Result<Vec<NamedColumn>> {
        let (mut columns, mut names) = (Vec::new(), UniqueNames::default());
        for item in items {
            match item {
                SelectItem::Star(name) => {
                    for mut column in expand_star(name, clause.scope).map_err(|error| error.at(name.span))? {
                        if let Some(aggregation) = &clause.aggregation {
                            column.value.data_type.nullable |= aggregation.may_leave_out(&column.value.expr);
                        }
                        columns.push(NamedColumn::new(names.claim(&column.name), column.value));
                    }
                }
                SelectItem::Expr { expr, alias } => {
                    let name = alias.as_ref().map(|alias| alias.name.as_str()).or(expr.own_name());
                    let name = name.map_or_else(|| format!("EXPR${}", columns.len()), str::to_owned);
                    names.claim(&name);
                    columns.push(NamedColumn::new(name, self.cell(expr, clause)?));
                }
            }
        }
        Ok(columns)
    }
}

/// The keys of a query's `ORDER BY`. Rows that tie stay in the order of their arrival.
pub(super) fn order_keys(items: &[ast::OrderItem], values: &[Typed], rows: &Rows) -> Result<Vec<SortExpr>> {
    let mut order = sort_keys(items, values, &rows.arrival)?;
    if !items.is_empty() {
        break_ties(&mut order, rows.arrival_order(true));
    }
    Ok(order)
}

fn expand_star(name: &ast::Name, scope: &Scope) -> Result<Vec<NamedColumn>> {
    let columns: Vec<_> = scope.columns_of(&name.parts).filter(|column| !column.is_hidden).cloned().collect();
    if !columns.is_empty() {
        return Ok(columns);
    }
    if name.parts.is_empty() {
        return Err(invalid!("SELECT * needs a FROM clause that has columns."));
    }
    let row = scope.resolve(name).map_err(|_| invalid!("'{name}' is neither a table nor a ROW column."))?;
    let fields =
        row.data_type.kind.fields().ok_or_else(|| invalid!("'{name}' is {}, which has no fields.", row.data_type))?;
    fields.iter().map(|field| Ok(NamedColumn::new(&field.name, functions::field(row.clone(), &field.name)?))).collect()
}

/// Whether a condition is `rank = 1`, `rank <= 1` or `rank < 2`.
fn keeps_first(condition: &Expr, rank: &Expr) -> bool {
    let Expr::BinaryExpr(BinaryExpr { left, op, right }) = condition else { return false };
    let test =
        if **left == *rank { Some((*op, right)) } else { op.swap().filter(|_| **right == *rank).map(|op| (op, left)) };
    test.is_some_and(|(op, bound)| match op {
        Operator::Eq | Operator::LtEq => **bound == lit(1_i64),
        Operator::Lt => **bound == lit(2_i64),
        _ => false,
    })
}
