//! `UNION`, `INTERSECT`, `EXCEPT` and `VALUES`: tables made of parts that need a common type.

use std::sync::Arc;

use datafusion::arrow::datatypes::{DataType, Schema};
use datafusion::common::{DFSchema, ScalarValue};
use datafusion::functions::core::expr_fn::least;
use datafusion::functions_aggregate::expr_fn::sum;
use datafusion::logical_expr::{Expr, ExprSchemable, LogicalPlan, Values, lit};

use super::binder::Binder;
use super::expr::Clause;
use super::rows::{NamedColumn, Rows};
use super::scope::Scope;
use crate::error::{Result, invalid};
use crate::plan::operator::{Collection, Operator};
use crate::plan::{Arguments, Node, build};
use crate::sql::ast::{self, QueryBody, SetOp};
use crate::typed::Typed;
use crate::types::{TypeKind, common_type};

impl Binder<'_> {
    pub(super) fn set_operation(
        &mut self,
        op: SetOp,
        all: bool,
        operands: &[QueryBody],
        scope: &Scope,
    ) -> Result<Rows> {
        let mut parts = operands.iter().map(|operand| self.body(operand, scope)).collect::<Result<Vec<_>>>()?;
        parts.iter_mut().try_for_each(Rows::drop_version)?;
        let name = format!("{op:?}").to_uppercase();
        if op == SetOp::Union {
            let rows = self.union(parts, &name, all)?;
            return if all { Ok(rows) } else { rows.distinct() };
        }
        // Stack all parts, count each distinct row's occurrences in the first and in the others, and compare.
        let part_count = parts.len();
        let stacked = self.union(parts, &name, true)?;
        let in_parts = |test: Expr| sum(datafusion::logical_expr::cast(test, TypeKind::BigInt.storage()));
        let part = &stacked.arrival[0];
        let counts: Vec<_> = match op {
            SetOp::Intersect => (0..part_count as i64).map(|number| in_parts(part.clone().eq(lit(number)))).collect(),
            _ => vec![in_parts(part.clone().eq(lit(0_i64))), in_parts(part.clone().gt(lit(0_i64)))],
        };
        let (calls, counts): (Vec<_>, Vec<_>) = counts.into_iter().map(|count| self.define(count, "count")).unzip();
        let counted = build::aggregate(stacked.plan.clone(), stacked.values(), calls)?;
        let rows = Rows { arrival: stacked.values(), ..Rows::new(counted, stacked.columns) };
        match (op, all) {
            (SetOp::Intersect, true) => self.repeat(rows, least(counts)),
            (SetOp::Intersect, false) => self.filter(rows, least(counts).gt(lit(0_i64))),
            (_, true) => self.repeat(rows, counts[0].clone() - counts[1].clone()),
            (_, false) => self.filter(rows, counts[1].clone().eq(lit(0_i64))),
        }
    }

    /// Gives each row `count` times, or not at all if that is not positive.
    pub(super) fn repeat(&mut self, mut rows: Rows, count: Expr) -> Result<Rows> {
        let (operator, copy) =
            (Operator::Unnest { collection: Collection::Count, keep_empty: false }, self.fresh("copy"));
        let added = vec![TypeKind::Int.not_null().storage_field(&copy)];
        rows.plan = Node::plan(operator, vec![(rows.plan, Arguments::values(vec![count]))], added)?;
        rows.arrival.push(build::column(&copy));
        Ok(rows)
    }

    /// Stacks the parts. With `keep_arrival`, the first key of the result's arrival is the number of the part.
    fn union(&mut self, parts: Vec<Rows>, construct: &str, keep_arrival: bool) -> Result<Rows> {
        let values: Vec<Vec<_>> =
            parts.iter().map(|part| part.columns.iter().map(|column| column.value.clone()).collect()).collect();
        let names = parts[0].columns.iter().map(|column| column.name.clone()).collect();
        let (columns, values) = self.unify(names, values, construct)?;
        let orders = if keep_arrival { aligned_arrivals(&parts)? } else { vec![vec![]; parts.len()] };
        let arrival: Vec<_> = orders[0].iter().map(|_| build::column(&self.fresh("arrival"))).collect();
        let mut plans = Vec::new();
        for ((part, values), order) in parts.into_iter().zip(values).zip(orders) {
            let targets = columns.iter().map(|column| &column.value.expr).chain(&arrival);
            let exprs =
                values.into_iter().chain(order).zip(targets).map(|(value, target)| value.alias(target.to_string()));
            plans.push(build::project(part.plan, exprs.collect())?);
        }
        Ok(Rows { arrival, ..Rows::new(build::union(plans)?, columns) })
    }

    /// Fresh columns of the common types of some rows, and the rows cast to those.
    fn unify(
        &mut self,
        names: Vec<String>,
        rows: Vec<Vec<Typed>>,
        construct: &str,
    ) -> Result<(Vec<NamedColumn>, Vec<Vec<Expr>>)> {
        if let Some(other) = rows.iter().find(|row| row.len() != names.len()) {
            return Err(invalid!(
                "The parts of {construct} must have the same number of columns, not {} and {}.",
                names.len(),
                other.len()
            ));
        }
        let mut columns = Vec::new();
        for (position, name) in names.into_iter().enumerate() {
            let cells = || rows.iter().map(|row| &row[position]);
            let data_type = common_type(cells().map(|cell| &cell.data_type)).ok_or_else(|| {
                let kinds: indexmap::IndexSet<_> = cells().map(|cell| cell.data_type.kind.to_string()).collect();
                invalid!(
                    "Column {} of {construct} has no common type for {}.",
                    position + 1,
                    Vec::from_iter(kinds).join(" and ")
                )
            })?;
            let mut column = NamedColumn::generated(&name, &self.fresh(&name), data_type);
            let first = rows[0][position].time_attribute;
            column.value.time_attribute = first.filter(|_| cells().all(|cell| cell.time_attribute == first));
            columns.push(column);
        }
        let cast = |row: Vec<Typed>| {
            row.into_iter()
                .zip(&columns)
                .map(|(cell, column)| Ok(self.cast(cell, &column.value.data_type.kind)?.expr))
                .collect()
        };
        let rows = rows.into_iter().map(cast).collect::<Result<_>>()?;
        Ok((columns, rows))
    }

    pub(super) fn values(&mut self, rows: &[Vec<ast::Expr>], scope: &Scope) -> Result<Rows> {
        let cells =
            |row: &Vec<ast::Expr>| row.iter().map(|cell| self.cell(cell, &mut Clause::new("VALUES", scope))).collect();
        let cells = rows.iter().map(cells).collect::<Result<Vec<Vec<_>>>>()?;
        let names: Vec<_> = (0..cells.first().map_or(0, Vec::len)).map(|position| format!("EXPR${position}")).collect();
        let needs_plan =
            |cell: &Typed| cell.expr.any_column_refs() || cell.expr.contains_outer() || cell.expr.is_volatile();
        if cells.iter().flatten().any(needs_plan) {
            let mut parts = Vec::new();
            for row in cells {
                let columns = row
                    .into_iter()
                    .enumerate()
                    .map(|(position, cell)| NamedColumn::new(format!("EXPR${position}"), cell));
                parts.push(self.materialize(Rows::new(build::one_row()?, columns.collect()), vec![])?);
            }
            return self.union(parts, "VALUES", true);
        }
        let (columns, mut values) = self.unify(names, cells, "VALUES")?;
        values.iter_mut().zip(0_i64..).for_each(|(row, number)| row.push(lit(number)));
        let arrival = self.fresh("arrival");
        let fields = columns
            .iter()
            .map(|column| column.value.data_type.with_nullable(true).storage_field(column.value.expr.to_string()));
        let fields: Vec<_> = fields.chain([TypeKind::BigInt.not_null().storage_field(&arrival)]).collect();
        let plan = LogicalPlan::Values(Values { schema: Arc::new(DFSchema::try_from(Schema::new(fields))?), values });
        Ok(Rows { arrival: vec![build::column(&arrival)], ..Rows::new(plan, columns) })
    }
}

/// For each part of a union, its number and then its keys of arrival, among constants such that all parts have the
/// same types.
fn aligned_arrivals(parts: &[Rows]) -> Result<Vec<Vec<Expr>>> {
    let (mut types, mut orders) = (vec![DataType::Int64], Vec::new());
    let filler = |of: &DataType| ScalarValue::try_from(of).map(lit);
    for (part, number) in parts.iter().zip(0_i64..) {
        let mut order = vec![lit(number)];
        for key in &part.arrival {
            let key_type = key.get_type(part.plan.schema())?;
            while let Some(other) = types.get(order.len()).filter(|other| **other != key_type) {
                order.push(filler(other)?);
            }
            if order.len() == types.len() {
                types.push(key_type);
            }
            order.push(key.clone());
        }
        orders.push(order);
    }
    for order in &mut orders {
        order.extend(types[order.len()..].iter().map(filler).collect::<Result<Vec<_>, _>>()?);
    }
    Ok(orders)
}
