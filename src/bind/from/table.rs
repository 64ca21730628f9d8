//! Tables and views by name.

use std::collections::HashMap;
use std::sync::Arc;

use datafusion::arrow::datatypes::DataType;
use datafusion::catalog::TableProvider;
use datafusion::common::{Column as PlanColumn, TableReference};
use datafusion::datasource::provider_as_source;
use datafusion::functions::core::expr_fn::least;
use datafusion::functions_aggregate::expr_fn::{first_value, max, min, sum};
use datafusion::functions_aggregate::sum::sum_udaf;
use datafusion::logical_expr::{Expr, ExprFunctionExt, LogicalPlan, LogicalPlanBuilder, cast, lit};

use crate::bind::Relation;
use crate::bind::binder::Binder;
use crate::bind::expr::Clause;
use crate::bind::rows::{NamedColumn, Rows, UniqueNames, Version};
use crate::bind::scope::Scope;
use crate::catalog::{ColumnKind, ObjectPath, TableDefinition, ViewDefinition};
use crate::connector::{ARRIVAL, CHANGE, refuse_reserved_names};
use crate::error::{Result, invalid};
use crate::format::Change;
use crate::plan::build;
use crate::sql::ast;
use crate::typed::Typed;
use crate::types::TimeAttribute;

const DYNAMIC_OPTIONS: &str = "table.dynamic-table-options.enabled";

impl Binder<'_> {
    pub(super) fn named_table(
        &mut self,
        name: &ast::Name,
        options: &[(String, String)],
        scope: &Scope,
    ) -> Result<Rows> {
        if let Some(cte) = name.simple().and_then(|name| scope.find_cte(name)) {
            return self.cte(cte);
        }
        let relation = match self.context.resolver.relation(name, &self.namespace)? {
            relation if options.is_empty() => relation,
            _ if self.context.settings.is(DYNAMIC_OPTIONS, "false") => {
                return Err(invalid!("An OPTIONS hint is not allowed while '{DYNAMIC_OPTIONS}' is false."));
            }
            Relation::Table(path, table) => {
                let mut table = Arc::unwrap_or_clone(table);
                table.options.extend(options.iter().cloned());
                Relation::Table(path, Arc::new(table))
            }
            _ => return Err(invalid!("An OPTIONS hint needs a table with a connector, and '{name}' is not one.")),
        };
        self.relation(relation)
    }

    pub(in crate::bind) fn relation(&mut self, relation: Relation) -> Result<Rows> {
        let (rows, path) = match &relation {
            Relation::Table(path, table) => (self.table(path, table)?, path),
            Relation::View(path, view) => (self.view(path, view)?, path),
            Relation::Foreign(path, provider) => (self.foreign_table(&path.name, Arc::clone(provider))?, path),
        };
        Ok(rows.qualified(&[&path.catalog, &path.database, &path.name]))
    }

    /// A scan, and a way to refer to its columns.
    fn scan(
        &mut self,
        name: &str,
        provider: Arc<dyn TableProvider>,
    ) -> Result<(LogicalPlan, impl Fn(&str) -> Expr + use<>)> {
        let table = TableReference::bare(self.table_qualifier(name));
        let plan = LogicalPlanBuilder::scan(table.clone(), provider_as_source(provider), None)?.build()?;
        // A physical plan has no table names, and DataFusion moves a filter to the first column of the same name.
        let (mut exprs, mut renamed) = (Vec::new(), HashMap::new());
        for column in plan.schema().columns() {
            if self.scanned_columns.insert(column.name.clone()) {
                exprs.push(Expr::Column(column));
                continue;
            }
            let (definition, reference) = self.define(Expr::Column(column.clone()), &column.name);
            exprs.push(definition);
            renamed.insert(column.name, reference);
        }
        let plan = if renamed.is_empty() { plan } else { build::project(plan, exprs)? };
        let own = move |name: &str| Expr::Column(PlanColumn::new(Some(table.clone()), name));
        Ok((plan, move |name: &str| renamed.get(name).cloned().unwrap_or_else(|| own(name))))
    }

    pub(super) fn foreign_table(&mut self, name: &str, provider: Arc<dyn TableProvider>) -> Result<Rows> {
        let schema = provider.schema();
        let (plan, column) = self.scan(name, provider)?;
        let import = |field: &Arc<_>| -> Result<_> {
            let field: &datafusion::arrow::datatypes::Field = field;
            Ok(NamedColumn::new(field.name(), crate::cast::import(column(field.name()), field)?))
        };
        let columns = schema.fields().iter().map(import).collect::<Result<_>>()?;
        self.materialize(Rows::new(plan, columns), vec![])
    }

    fn table(&mut self, path: &ObjectPath, table: &TableDefinition) -> Result<Rows> {
        refuse_reserved_names(&table.schema.columns)?;
        let provider = self.context.resolver.source(path, table)?;
        let schema = provider.schema();
        let (plan, column) = self.scan(&path.name, provider)?;
        let hidden = |name: &str| schema.column_with_name(name).map(|_| column(name));
        let stored = table.schema.columns.iter().filter(|declared| !matches!(declared.kind, ColumnKind::Computed(_)));
        let stored = stored.map(|declared| {
            NamedColumn::new(&declared.name, Typed::new(column(&declared.name), declared.data_type.clone()))
        });
        let mut rows = Rows { arrival: hidden(ARRIVAL).into_iter().collect(), ..Rows::new(plan, stored.collect()) };

        let key_of = |rows: &Rows| -> Option<Vec<Expr>> {
            let value =
                |name: &String| Some(rows.columns.iter().find(|column| column.name == *name)?.value.expr.clone());
            table.schema.primary_key.as_ref()?.columns.iter().map(value).collect()
        };
        let (key, change) = (key_of(&rows), hidden(CHANGE));
        let is_versioned = self.histories.is_some() && key.is_some() && table.schema.watermark.is_some();
        if let Some(change) = change.clone().filter(|_| !is_versioned) {
            rows = self.apply_changes(rows, table, key.clone(), is(change, Change::Insertion))?;
        }
        rows.columns = self.declared_columns(&rows, table).map_err(|error| error.within(path))?;
        if let (Some(key), Some(watermark), true) = (key, &table.schema.watermark, is_versioned)
            && let Some(time) = rows.columns.iter().find(|column| column.name == watermark.column)
        {
            let (time, is_history) = (time.value.clone(), change.is_some());
            self.histories = self.histories.map(|count| count + usize::from(is_history));
            let is_live = change.clone().map_or(lit(true), |change| is(change, Change::Insertion));
            // An update's new row is the next version, so its old row says nothing more.
            let is_version = change.map(|change| !is(change, Change::Replacement));
            rows.plan = build::filter(rows.plan, is_version.into_iter().collect())?;
            rows.version = Some(Version { key, time, is_live, unfiltered_rank: None, is_history });
        }
        let is_plain = rows.columns.iter().all(|column| matches!(column.value.expr, Expr::Column(_)));
        if is_plain { Ok(rows) } else { self.materialize(rows, vec![]) }
    }

    /// All columns of a table, over the stored ones.
    fn declared_columns(&mut self, stored: &Rows, table: &TableDefinition) -> Result<Vec<NamedColumn>> {
        let scope = Scope::default().over(stored);
        let (mut columns, mut unread) = (Vec::new(), stored.columns.iter());
        for declared in &table.schema.columns {
            let expr = match &declared.kind {
                ColumnKind::Computed(definition) => {
                    let value =
                        self.expr(&definition.ast, &mut Clause::without_subqueries("a computed column", &scope))?;
                    self.cast(value, &declared.data_type.kind)?.expr
                }
                _ => unread.next().map(|column| column.value.expr.clone()).unwrap_or_default(),
            };
            let is_lost = |attribute: &_| *attribute == TimeAttribute::Rowtime && self.context.settings.is_batch_mode();
            let time_attribute = declared.time_attribute.filter(|attribute| !is_lost(attribute));
            let value = Typed { expr, data_type: declared.data_type.clone(), time_attribute };
            // An operation of the Table API keeps all columns of its inputs.
            let is_hidden = declared.is_hidden(self.context.settings) && self.namespace.inputs.is_empty();
            columns.push(NamedColumn { is_hidden, ..NamedColumn::new(&declared.name, value) });
        }
        Ok(columns)
    }

    /// The table that a change log leaves.
    fn apply_changes(
        &mut self,
        mut rows: Rows,
        table: &TableDefinition,
        key: Option<Vec<Expr>>,
        is_insertion: Expr,
    ) -> Result<Rows> {
        if let Some(key) = key {
            let (call, rank) = self.define(build::row_number(key, rows.arrival_order(false)), "row_number");
            rows.plan = build::filter(build::window(rows.plan, vec![call])?, vec![rank.eq(lit(1_u64)), is_insertion])?;
            return Ok(rows);
        }
        let (mut calls, arrival): (Vec<_>, Vec<_>) =
            rows.arrival.iter().map(|key| self.define(max(key.clone()), "arrival")).unzip();
        // A retraction comes with metadata of its own, so only the physical columns tell which row it means.
        let (mut keys, newest_first) = (Vec::new(), rows.arrival_order(false));
        let stored = table.schema.columns.iter().filter(|declared| !matches!(declared.kind, ColumnKind::Computed(_)));
        for (column, declared) in rows.columns.iter_mut().zip(stored) {
            let value = column.value.expr.clone();
            if matches!(declared.kind, ColumnKind::Physical) {
                keys.push(value);
                continue;
            }
            let newest = first_value(value, newest_first.clone()).filter(is_insertion.clone()).build()?;
            let (call, newest) = self.define(newest, &column.name);
            calls.push(call);
            column.value.expr = newest;
        }
        // A log may start in the middle. Each new low of a row's running count below zero is a retraction that found
        // nothing to retract, and so does not count.
        let step = cast(is_insertion, DataType::Int64) * lit(2_i64) - lit(1_i64);
        let so_far = build::running(sum_udaf(), vec![step.clone()], keys.clone(), rows.arrival_order(true));
        let (so_far_call, so_far) = self.define(so_far, "count");
        let [(balance_call, balance), (lowest_call, lowest)] =
            [sum(step), min(so_far)].map(|call| self.define(call, "count"));
        calls.extend([balance_call, lowest_call]);
        let counted = build::aggregate(build::window(rows.plan.clone(), vec![so_far_call])?, keys, calls)?;
        self.repeat(Rows { plan: counted, arrival, ..rows }, balance - least(vec![lowest, lit(0_i64)]))
    }

    fn view(&mut self, path: &ObjectPath, view: &ViewDefinition) -> Result<Rows> {
        let caller = std::mem::replace(&mut self.namespace, view.namespace.clone());
        let rows = self.expanding(|binder| binder.query(&view.query, &Scope::default()));
        self.namespace = caller;
        let rows = rows.and_then(|rows| self.conform(rows, view));
        // Only the view that the statement names is named, so that the message does not grow with the stack.
        rows.map_err(|error| if self.is_inside_view() { error } else { error.within(format_args!("view {path}")) })
    }

    /// Gives a view's rows the names and types that it was created with, whatever has become of its tables since.
    fn conform(&mut self, mut rows: Rows, view: &ViewDefinition) -> Result<Rows> {
        let mut names = UniqueNames::default();
        let present: Vec<_> = rows.columns.drain(..).map(|column| (names.claim(&column.name), column.value)).collect();
        let mut is_cast = false;
        for (position, declared) in view.schema.columns.iter().enumerate() {
            let found = match present.len() == view.schema.columns.len() {
                true => present.get(position),
                false => present.iter().find(|(name, _)| *name == declared.name),
            };
            let (_, value) = found.ok_or_else(|| invalid!("Column '{}' not found in any table.", declared.name))?;
            is_cast |= value.data_type.kind != declared.data_type.kind;
            rows.columns.push(NamedColumn::new(&declared.name, self.cast(value.clone(), &declared.data_type.kind)?));
        }
        if is_cast { self.materialize(rows, vec![]) } else { Ok(rows) }
    }
}

fn is(change: Expr, kind: Change) -> Expr {
    change.eq(lit(kind as i8))
}
