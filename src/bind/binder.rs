//! The state of binding one statement.

use std::collections::{HashMap, HashSet};

use datafusion::logical_expr::Expr;

use super::Context;
use super::deferred::Deferred;
use crate::catalog::Namespace;
use crate::error::{Result, invalid};
use crate::functions;
use crate::typed::Typed;
use crate::types::TypeKind;

/// The most views and common table expressions that may be stacked on each other.
const MAX_VIEW_DEPTH: usize = 256;
/// The most tables that a statement may read, counting each use of a view's tables.
const MAX_RELATIONS: usize = 20_000;

pub(super) struct Binder<'a> {
    pub context: &'a Context<'a>,
    pub functions: functions::Context,
    /// Where short names are looked up: that of the view being expanded, or else the statement's.
    pub namespace: Namespace,
    /// Subqueries and `OVER` calls that have a column name and are not yet part of a plan.
    pub deferred: HashMap<String, Deferred>,
    /// Set on the right of a temporal join, where tables give all their versions. Counts those that did.
    pub histories: Option<usize>,
    /// Set for an `INSERT`, whose target gives `NULL` its type.
    pub allows_bare_null: bool,
    /// For each computed column, how many definitions it has once those of its inputs are put in their place.
    pub inlined: HashMap<String, usize>,
    /// The names of the columns of all tables so far.
    pub scanned_columns: HashSet<String>,
    names: HashSet<String>,
    view_depth: usize,
    relations: usize,
}

impl<'a> Binder<'a> {
    pub(super) fn new(context: &'a Context<'a>) -> Self {
        Self {
            context,
            functions: context.functions(),
            namespace: context.namespace.clone(),
            deferred: HashMap::new(),
            histories: None,
            allows_bare_null: false,
            inlined: HashMap::new(),
            scanned_columns: HashSet::new(),
            names: HashSet::new(),
            view_depth: 0,
            relations: 0,
        }
    }

    /// A name that nothing else in the plan has. It starts with `hint`, so that plans stay readable.
    pub(super) fn fresh(&mut self, hint: &str) -> String {
        let hint = hint.split('#').next().unwrap_or(hint);
        let name = format!("{hint}#{}", self.names.len());
        self.names.insert(name.clone());
        name
    }

    /// The name itself where a plan first reads a table, and a fresh one after that.
    pub(super) fn table_qualifier(&mut self, name: &str) -> String {
        if !name.contains('#') && self.names.insert(name.to_owned()) { name.to_owned() } else { self.fresh(name) }
    }

    /// Gives an expression a fresh name. Returns the definition and the reference.
    pub(super) fn define(&mut self, expr: Expr, hint: &str) -> (Expr, Expr) {
        let name = self.fresh(hint);
        (expr.alias(&name), crate::plan::build::column(&name))
    }

    pub(super) fn cast(&self, value: Typed, to: &TypeKind) -> Result<Typed> {
        if value.data_type.kind == *to {
            return Ok(value);
        }
        crate::cast::cast(value, to, &self.functions.zone)
    }

    /// Runs `bind` on the text of a view or common table expression.
    pub(super) fn expanding<T>(&mut self, bind: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.view_depth == MAX_VIEW_DEPTH {
            return Err(invalid!("Views are stacked more than {MAX_VIEW_DEPTH} deep, or one refers to itself."));
        }
        self.view_depth += 1;
        let bound = bind(self);
        self.view_depth -= 1;
        bound
    }

    pub(super) fn is_inside_view(&self) -> bool {
        self.view_depth > 0
    }

    pub(super) fn count_relation(&mut self) -> Result<()> {
        self.relations += 1;
        if self.relations > MAX_RELATIONS {
            return Err(invalid!("The statement reads more than {MAX_RELATIONS} tables once its views are expanded."));
        }
        Ok(())
    }
}
