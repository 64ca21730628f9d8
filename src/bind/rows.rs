//! A plan together with what Flink knows of its rows.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use datafusion::common::Column;
use datafusion::logical_expr::{Expr, LogicalPlan, SortExpr};
use indexmap::IndexSet;

use super::binder::Binder;
use crate::error::{Result, invalid};
use crate::plan::build;
use crate::sql::ast;
use crate::typed::Typed;
use crate::types::FlinkType;

#[derive(Debug, Clone)]
pub(super) struct Rows {
    /// Its columns have names that are unique in the statement, and it may hold more than SQL can see.
    pub plan: LogicalPlan,
    pub columns: Vec<NamedColumn>,
    /// Sort keys that tell the rows apart, and so decide ties. They give the order in which Flink would see the rows,
    /// where it has one. The rows of a DataFusion table have none.
    pub arrival: Vec<Expr>,
    pub version: Option<Version>,
}

/// A column as SQL sees it.
#[derive(Debug, Clone)]
pub(super) struct NamedColumn {
    /// The alias of its table, or the table's full name. Any tail of it can qualify the column.
    pub table: Rc<[String]>,
    pub name: String,
    /// A column of the plan, or a cheap expression over some.
    pub value: Typed,
    /// Set on the two columns that `USING` merges into a third.
    pub needs_qualifier: bool,
    /// Set on a table's column that `*` leaves out.
    pub is_hidden: bool,
}

/// What makes the rows versions of a table, for a temporal join.
#[derive(Debug, Clone)]
pub(super) struct Version {
    pub key: Vec<Expr>,
    pub time: Typed,
    /// False for a version that deletes its key, or that a filter rejects.
    pub is_live: Expr,
    /// The `ROW_NUMBER()` of a deduplication whose filter is still to come.
    pub unfiltered_rank: Option<Expr>,
    /// Whether there are more rows than a plain query would see.
    pub is_history: bool,
}

impl NamedColumn {
    pub(super) fn new(name: impl Into<String>, value: Typed) -> Self {
        Self { table: Rc::new([]), name: name.into(), value, needs_qualifier: false, is_hidden: false }
    }

    /// A generated column of the plan.
    pub(super) fn generated(name: impl Into<String>, column: &str, data_type: FlinkType) -> Self {
        Self::new(name, Typed::new(build::column(column), data_type))
    }
}

impl Rows {
    pub(super) fn new(plan: LogicalPlan, columns: Vec<NamedColumn>) -> Self {
        Self { plan, columns, arrival: vec![], version: None }
    }

    pub(super) fn arrival_order(&self, ascending: bool) -> Vec<SortExpr> {
        arrival_order(&self.arrival, ascending)
    }

    pub(super) fn values(&self) -> Vec<Expr> {
        self.columns.iter().map(|column| column.value.expr.clone()).collect()
    }

    /// Keeps one of each set of equal rows.
    pub(super) fn distinct(self) -> Result<Self> {
        let keys = Vec::from_iter(IndexSet::<Expr>::from_iter(self.values()));
        Ok(Self { arrival: keys.clone(), ..Self::new(build::aggregate(self.plan, keys, vec![])?, self.columns) })
    }

    pub(super) fn qualified(mut self, table: &[&str]) -> Self {
        let table: Rc<[String]> = table.iter().map(|part| (*part).to_owned()).collect();
        self.columns.retain(|column| !column.needs_qualifier);
        self.columns.iter_mut().for_each(|column| column.table = Rc::clone(&table));
        self
    }

    /// Applies `AS name (columns)`.
    pub(super) fn aliased(self, alias: &ast::Alias) -> Result<Self> {
        let mut rows = self.qualified(&[&alias.name.name]);
        let (given, present) = (alias.columns.len(), rows.columns.len());
        if given != 0 && given != present {
            let name = &alias.name.name;
            return Err(invalid!("'{name}' has {present} columns, but its alias names {given}.").at(alias.name.span));
        }
        let mut seen = HashSet::new();
        for (column, name) in rows.columns.iter_mut().zip(&alias.columns) {
            if !seen.insert(&name.name) {
                return Err(invalid!("The alias names the column '{}' twice.", name.name).at(name.span));
            }
            column.name.clone_from(&name.name);
            column.is_hidden = false;
        }
        Ok(rows)
    }

    /// Readies the rows for an operator that passes no versions on, by applying the filters that those held back.
    pub(super) fn drop_version(&mut self) -> Result<()> {
        if let Some(version) = self.version.take() {
            self.plan = build::filter(std::mem::take(&mut self.plan), vec![version.is_live])?;
        }
        Ok(())
    }

    /// The expressions that SQL cannot name, and that a projection carries along.
    fn hidden_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        let version = self.version.iter_mut().flat_map(|version| {
            let single = [&mut version.time.expr, &mut version.is_live];
            version.key.iter_mut().chain(single).chain(&mut version.unfiltered_rank)
        });
        self.arrival.iter_mut().chain(version)
    }
}

pub(super) fn arrival_order(arrival: &[Expr], ascending: bool) -> Vec<SortExpr> {
    arrival.iter().map(|key| key.clone().sort(ascending, ascending)).collect()
}

/// Hands out Flink's names for columns that would share one: `id`, `id0`, `id1`.
#[derive(Default)]
pub(crate) struct UniqueNames {
    /// For each name in use, the next suffix to try.
    taken: HashMap<String, usize>,
}

impl UniqueNames {
    pub(crate) fn claim(&mut self, name: &str) -> String {
        let mut unique = name.to_owned();
        while self.taken.contains_key(&unique) {
            let suffix = self.taken.entry(name.to_owned()).or_default();
            unique = format!("{name}{suffix}");
            *suffix += 1;
        }
        self.taken.insert(unique.clone(), 0);
        unique
    }
}

impl Binder<'_> {
    /// Computes the columns of `rows`, its hidden expressions and `extra`, and leaves each a plain column of the plan.
    pub(super) fn materialize(&mut self, mut rows: Rows, extra: Vec<&mut Expr>) -> Result<Rows> {
        let mut columns = std::mem::take(&mut rows.columns);
        let input = std::mem::take(&mut rows.plan);
        let (mut exprs, mut known) = (Vec::new(), HashMap::new());
        let visible = columns.iter_mut().map(|column| (column.name.as_str(), &mut column.value.expr));
        for (hint, expr) in visible
            .chain(rows.hidden_mut().map(|expr| ("key", expr)))
            .chain(extra.into_iter().map(|expr| ("key", expr)))
        {
            // DataFusion takes timestamp literals for equal even if only one has a zone.
            if let Some(reference) = known.get(expr).filter(|_| !expr.is_volatile() && expr.as_literal().is_none()) {
                *expr = Expr::clone(reference);
                continue;
            }
            let (definition, reference) = match expr {
                Expr::Column(_) => (expr.clone(), expr.clone()),
                _ => self.define(expr.clone(), hint),
            };
            exprs.push(definition);
            known.insert(std::mem::replace(expr, reference.clone()), reference);
        }
        let heavy: Vec<_> = exprs.iter().filter_map(|definition| self.weigh(definition)).collect();
        let mut plan = build::project(self.supply(input, &exprs)?, exprs)?;
        if !heavy.is_empty() {
            plan = build::fence(plan, heavy)?;
        }
        Ok(Rows { plan, columns, ..rows })
    }

    /// DataFusion moves a filter down by putting each column's definition in its place, which in stacked views can
    /// double the filter at every step. Gives the name of a column at which that has to stop.
    fn weigh(&mut self, definition: &Expr) -> Option<String> {
        const MOST_INLINED: usize = 24;
        let Expr::Alias(alias) = definition else { return None };
        let inlined = |(column, uses): (&Column, usize)| uses * self.inlined.get(&column.name).unwrap_or(&0);
        let weight = 1 + alias.expr.column_refs_counts().into_iter().map(inlined).sum::<usize>();
        if weight > MOST_INLINED {
            return Some(alias.name.clone());
        }
        self.inlined.insert(alias.name.clone(), weight);
        None
    }
}
