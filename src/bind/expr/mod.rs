//! Expressions, as far as they depend on the query around them. `scalar` binds the rest.

mod aggregate_call;
mod over;
mod user_function;

use datafusion::common::ScalarValue;
use datafusion::logical_expr::{Expr, SortExpr, lit};

use super::binder::Binder;
use super::rows::{NamedColumn, Version, arrival_order};
use super::scope::Scope;
use super::select::Aggregation;
use super::subquery::KnownSubqueries;
use super::{UserFunction, scalar};
use crate::error::{Result, invalid, unsupported};
use crate::sql::ast::{self, ExprKind};
use crate::typed::Typed;
use crate::types::{TimeAttribute, TypeKind};
use crate::{aggregate, functions};

pub(super) use aggregate_call::Operands;
pub(super) use over::RANKING_FUNCTIONS;
pub(super) use user_function::call_scalar;

/// The part of a query that an expression stands in, and what it may hold there.
pub(super) struct Clause<'a> {
    /// For messages.
    pub name: &'static str,
    pub scope: &'a Scope<'a>,
    /// Collects aggregate calls, where they are allowed.
    pub aggregation: Option<&'a mut Aggregation>,
    /// The named windows, where `OVER` is allowed.
    pub windows: Option<&'a [(ast::Ident, ast::WindowSpec)]>,
    /// The select list, where its names can be used.
    pub aliases: &'a [NamedColumn],
    pub allows_subqueries: bool,
    pub subqueries: KnownSubqueries,
    /// Set by a `ROW_NUMBER()` that turns the rows into versions.
    pub version: Option<Version>,
}

impl<'a> Clause<'a> {
    /// A clause of one row at a time.
    pub(super) fn new(name: &'static str, scope: &'a Scope<'a>) -> Self {
        Self {
            name,
            scope,
            aggregation: None,
            windows: None,
            aliases: &[],
            allows_subqueries: true,
            subqueries: KnownSubqueries::new(),
            version: None,
        }
    }

    pub(super) fn without_subqueries(name: &'static str, scope: &'a Scope<'a>) -> Self {
        Self { allows_subqueries: false, ..Self::new(name, scope) }
    }

    /// The order in which rows, or their groups, reach the clause.
    fn arrival(&self) -> Vec<Expr> {
        match (self.scope.rows, &self.aggregation) {
            (Some(rows), Some(aggregation)) if aggregation.is_active() => aggregation.arrival(rows),
            (Some(rows), _) => rows.arrival.clone(),
            (None, _) => vec![],
        }
    }
}

impl Binder<'_> {
    #[recursive::recursive]
    pub(super) fn expr(&mut self, expr: &ast::Expr, clause: &mut Clause) -> Result<Typed> {
        let bound = match &expr.kind {
            ExprKind::Name(name) => resolve(name, clause).or_else(|error| match name.simple() {
                Some(name) if name.eq_ignore_ascii_case("PI") => {
                    crate::functions::call("PI", Vec::new(), &self.context.functions())
                }
                _ => Err(error),
            }),
            ExprKind::Call(call) => self.call(expr, call, clause),
            ExprKind::Subquery(_) | ExprKind::Exists(_) | ExprKind::Quantified { .. } => self.subquery(expr, clause),
            _ => self.scalar(expr, clause),
        };
        let mut value = bound.map_err(|error| error.at(expr.span))?;
        if let Some(aggregation) = &clause.aggregation {
            value.data_type.nullable |= aggregation.may_leave_out(&value.expr);
        }
        Ok(value)
    }

    pub(super) fn exprs(&mut self, exprs: &[ast::Expr], clause: &mut Clause) -> Result<Vec<Typed>> {
        exprs.iter().map(|expr| self.expr(expr, clause)).collect()
    }

    /// An item of a select list or of `VALUES`.
    pub(super) fn cell(&mut self, expr: &ast::Expr, clause: &mut Clause) -> Result<Typed> {
        let mut value = self.expr(expr, clause)?;
        // Only a whole item stands for a constant key, since an operand may be the same constant by chance.
        if let Some(aggregation) = &clause.aggregation
            && value.expr.as_literal().is_some()
            && aggregation.may_leave_out(&value.expr)
        {
            value.expr = aggregation.where_grouped(&value.expr)?;
        }
        if value.data_type.kind == TypeKind::Null && !self.allows_bare_null {
            return Err(
                invalid!("Illegal use of 'NULL': its type is unknown here. Write CAST(NULL AS type).").at(expr.span)
            );
        }
        Ok(value)
    }

    pub(super) fn condition(&mut self, expr: &ast::Expr, clause: &mut Clause) -> Result<Expr> {
        let value = self.expr(expr, clause)?;
        self.as_condition(value, clause.name).map_err(|error| error.at(expr.span))
    }

    /// The condition of a `WHERE` or `ON`, whose terms may become the keys of joins.
    pub(super) fn row_filter(&mut self, expr: &ast::Expr, clause: &mut Clause) -> Result<Expr> {
        if !matches!(expr.kind, ExprKind::And(_)) {
            return self.condition(expr, clause);
        }
        let (mut pending, mut terms) = (vec![expr], Vec::new());
        while let Some(term) = pending.pop() {
            match &term.kind {
                ExprKind::And(inner) => pending.extend(inner.iter().rev()),
                _ => terms.push(self.expr(term, clause)?),
            }
        }
        Ok(functions::logic::conjunction(terms, &self.functions).map_err(|error| error.at(expr.span))?.expr)
    }

    pub(super) fn as_condition(&self, value: Typed, clause: &str) -> Result<Expr> {
        match &value.data_type.kind {
            TypeKind::Boolean | TypeKind::Null => Ok(self.cast(value, &TypeKind::Boolean)?.expr),
            other => Err(invalid!("{clause} needs a BOOLEAN condition, not {other}.")),
        }
    }

    /// The sort keys of `ORDER BY` items. Processing time stands for the order of arrival.
    pub(super) fn sort_keys(
        &mut self,
        items: &[ast::OrderItem],
        clause: &mut Clause,
    ) -> Result<(Vec<SortExpr>, Vec<Typed>)> {
        let values = items.iter().map(|item| self.expr(&item.expr, clause)).collect::<Result<Vec<_>>>()?;
        Ok((sort_keys(items, &values, &clause.arrival())?, values))
    }

    /// The length of a constant day-time interval.
    pub(super) fn interval_millis(&mut self, expr: &ast::Expr, role: &str) -> Result<i64> {
        let value = self.constant(expr)?;
        match value {
            ScalarValue::DurationMillisecond(Some(millis)) => Ok(millis),
            _ => Err(invalid!("{role} must be a constant interval of days, hours, minutes or seconds.").at(expr.span)),
        }
    }

    /// The value of an expression that reads no column.
    pub(super) fn constant(&mut self, expr: &ast::Expr) -> Result<ScalarValue> {
        let value = self.expr(expr, &mut Clause::without_subqueries("A constant", &Scope::default()))?;
        fold(value.expr).map_err(|error| error.at(expr.span))
    }

    fn scalar(&mut self, expr: &ast::Expr, clause: &mut Clause) -> Result<Typed> {
        let context = self.functions.clone();
        let value = scalar::bind(expr, &context, &mut |child| self.expr(child, clause))?;
        // Even a cast that changes nothing ends a time attribute.
        let is_proctime = matches!(&expr.kind, ExprKind::Call(call) if call.args.is_empty());
        Ok(Typed { time_attribute: value.time_attribute.filter(|_| is_proctime), ..value })
    }

    fn call(&mut self, expr: &ast::Expr, call: &ast::Call, clause: &mut Clause) -> Result<Typed> {
        let name = call.name.simple().unwrap_or_default().to_uppercase();
        if let Some(window) = &call.over {
            return self.over(&name, call, window, clause);
        }
        match name.as_str() {
            name if aggregate::names().any(|known| known == name) => self.aggregate_call(name, None, call, clause),
            name if RANKING_FUNCTIONS.contains(&name) => Err(invalid!("{name} needs an OVER clause.")),
            "GROUPING" | "GROUPING_ID" | "GROUP_ID" => self.grouping(&name, call, clause),
            name if super::select::is_group_window_function(name) => self.group_window_bound(name, call, clause),
            "CURRENT_WATERMARK" => self.current_watermark(call, clause),
            name if functions::is_builtin(name) => self.scalar(expr, clause),
            _ => match self.context.resolver.function(&call.name, &self.namespace)? {
                Some(UserFunction::Scalar(function)) => {
                    scalar::refuse_aggregate_syntax(call)?;
                    call_scalar(&function, self.exprs(&call.args, clause)?)
                }
                Some(UserFunction::Aggregate(function)) => self.aggregate_call(&name, Some(function), call, clause),
                Some(UserFunction::Window(_)) => Err(invalid!("{} needs an OVER clause.", call.name)),
                None => self.scalar(expr, clause),
            },
        }
    }

    /// No row of bounded input is late, so a filter sees no watermark. Its progress is a matter of streaming.
    fn current_watermark(&mut self, call: &ast::Call, clause: &mut Clause) -> Result<Typed> {
        let args = self.exprs(&call.args, clause)?;
        match args.as_slice() {
            [time] if time.time_attribute == Some(TimeAttribute::Rowtime) && clause.name == "WHERE" => {
                let kind = time.data_type.kind.clone();
                Ok(Typed::new(lit(ScalarValue::try_from(kind.storage())?), kind.nullable()))
            }
            [time] if time.time_attribute == Some(TimeAttribute::Rowtime) => {
                Err(unsupported!("CURRENT_WATERMARK outside WHERE"))
            }
            _ => Err(invalid!("CURRENT_WATERMARK takes one column that has a watermark.")),
        }
    }
}

fn resolve(name: &ast::Name, clause: &Clause) -> Result<Typed> {
    let mut aliased = clause.aliases.iter().filter(|column| Some(column.name.as_str()) == name.simple());
    match aliased.next() {
        Some(first) if aliased.all(|other| other.value == first.value) => Ok(first.value.clone()),
        Some(_) => Err(invalid!("Column '{name}' is ambiguous.")),
        None => clause.scope.resolve(name),
    }
}

/// NULL is the smallest value unless an item says otherwise.
pub(super) fn sort_keys(items: &[ast::OrderItem], values: &[Typed], arrival: &[Expr]) -> Result<Vec<SortExpr>> {
    let mut keys = Vec::new();
    for (item, value) in items.iter().zip(values) {
        require_order(value, &item.expr)?;
        match value.time_attribute {
            Some(TimeAttribute::Proctime) => keys.extend(arrival_order(arrival, !item.descending)),
            _ => keys.push(value.expr.clone().sort(!item.descending, item.nulls_first.unwrap_or(!item.descending))),
        }
    }
    Ok(keys)
}

pub(super) fn require_order(key: &Typed, expr: &ast::Expr) -> Result<()> {
    match &key.data_type.kind {
        kind @ (TypeKind::Map(..) | TypeKind::Multiset(_) | TypeKind::Variant | TypeKind::Bitmap) => {
            Err(invalid!("{kind} is not an orderable type, so rows cannot be sorted or grouped by it.").at(expr.span))
        }
        _ => Ok(()),
    }
}

/// Appends the keys that `order` does not have yet.
pub(super) fn break_ties(order: &mut Vec<SortExpr>, tie_breakers: Vec<SortExpr>) {
    for key in tie_breakers {
        if order.iter().all(|known| known.expr != key.expr) {
            order.push(key);
        }
    }
}

/// Evaluates an expression that reads no column.
pub(super) fn fold(expr: Expr) -> Result<ScalarValue> {
    use datafusion::optimizer::simplify_expressions::{ExprSimplifier, SimplifyContext};
    if let Expr::Literal(value, _) = expr {
        return Ok(value);
    }
    if !expr.any_column_refs()
        && let Expr::Literal(value, _) = ExprSimplifier::new(SimplifyContext::default()).simplify(expr)?
    {
        return Ok(value);
    }
    Err(invalid!("A constant is needed here."))
}
