//! What names mean at one place in a query.

use std::cell::Cell;
use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{DFSchema, ExprSchema};
use datafusion::logical_expr::Expr;

use super::rows::{NamedColumn, Rows};
use crate::error::{Result, invalid, suggestion};
use crate::functions;
use crate::sql::ast::{self, Ident};
use crate::typed::Typed;
use crate::types::FlinkType;

#[derive(Clone, Copy, Default)]
pub(super) struct Scope<'a> {
    /// The rows of this query's `FROM`.
    pub rows: Option<&'a Rows>,
    /// The scope of the query that this one is a subquery of. Its columns are the same for all rows of this one.
    pub outer: Option<&'a Scope<'a>>,
    /// The innermost of the common table expressions in sight.
    pub cte: Option<&'a Cte<'a>>,
}

pub(super) struct Cte<'a> {
    pub definition: &'a ast::Cte,
    /// What its query sees, which includes the common table expressions before it.
    pub scope: Scope<'a>,
    pub is_used: Cell<bool>,
}

impl<'a> Scope<'a> {
    pub(super) fn over(&self, rows: &'a Rows) -> Self {
        Self { rows: Some(rows), ..*self }
    }

    /// The scope in which a subquery or lateral table of this query starts.
    pub(super) fn nested(&'a self) -> Self {
        Self { rows: None, outer: Some(self), cte: self.cte }
    }

    pub(super) fn find_cte(&self, name: &str) -> Option<&'a Cte<'a>> {
        std::iter::successors(self.cte, |cte| cte.scope.cte).find(|cte| cte.definition.alias.name.name == name)
    }

    fn columns(&self) -> &'a [NamedColumn] {
        self.rows.map_or(&[], |rows| &rows.columns)
    }

    /// The columns that `table.*` stands for, or all for an empty name.
    pub(super) fn columns_of(&self, table: &[Ident]) -> impl Iterator<Item = &'a NamedColumn> {
        self.columns().iter().filter(move |column| match table {
            [] => !column.needs_qualifier,
            _ => {
                table.len() <= column.table.len()
                    && column.table.iter().rev().zip(table.iter().rev()).all(|(a, b)| *a == b.name)
            }
        })
    }

    pub(super) fn resolve(&self, name: &ast::Name) -> Result<Typed> {
        let scopes = || std::iter::successors(Some(self), |scope| scope.outer);
        for (depth, scope) in scopes().enumerate() {
            let Some((rows, value)) = scope.rows.zip(scope.find(&name.parts)?) else { continue };
            return if depth == 0 {
                Ok(value)
            } else {
                Ok(Typed { expr: as_outer(value.expr, rows.plan.schema())?, ..value })
            };
        }
        let columns = || scopes().flat_map(Scope::columns);
        Err(match name.parts.as_slice() {
            [table, _, ..] => {
                let known = columns().flat_map(|column| column.table.last().into_iter().chain([&column.name]));
                invalid!("Table '{}' not found.{}", table.name, suggestion(&table.name, known.map(String::as_str)))
            }
            _ => {
                let near = suggestion(&name.to_string(), columns().map(|column| column.name.as_str()));
                invalid!("Column '{name}' not found in any table.{near}")
            }
        })
    }

    /// Reads the longest possible start of `parts` as a table, the next part as its column, and the rest as fields.
    fn find(&self, parts: &[Ident]) -> Result<Option<Typed>> {
        let mut table_without_column = None;
        for split in (0..parts.len().min(4)).rev() {
            let (table, name) = (&parts[..split], &parts[split]);
            let direct = self.columns_of(table).filter(|column| column.name == name.name);
            let mut found: Vec<_> = direct.map(|column| column.value.clone()).collect();
            if found.is_empty() {
                self.columns_of(table).try_for_each(|column| find_field(&column.value, &name.name, &mut found))?;
            }
            match (found.pop(), found.is_empty()) {
                (Some(value), true) => {
                    let field =
                        |row, field: &Ident| functions::field(row, &field.name).map_err(|error| error.at(field.span));
                    return parts[split + 1..].iter().try_fold(value, field).map(Some);
                }
                (Some(_), false) => return Err(invalid!("Column '{}' is ambiguous.", name.name).at(name.span)),
                (None, _) if split > 0 && self.columns_of(table).next().is_some() => {
                    table_without_column = table_without_column.or(Some(split))
                }
                (None, _) => {}
            }
        }
        let Some(split) = table_without_column else { return Ok(None) };
        let (table, column) = (&parts[split - 1].name, &parts[split]);
        let near = suggestion(&column.name, self.columns_of(&parts[..split]).map(|column| column.name.as_str()));
        Err(invalid!("Column '{}' not found in table '{table}'.{near}", column.name).at(column.span))
    }
}

/// Collects the outermost fields of a name inside a row, since Flink lets a nested field be named on its own.
fn find_field(row: &Typed, name: &str, found: &mut Vec<Typed>) -> Result<()> {
    fn holds(data_type: &FlinkType, name: &str) -> bool {
        data_type.kind.fields().is_some_and(|fields| fields.iter().any(|f| f.name == name || holds(&f.data_type, name)))
    }
    let fields = row.data_type.kind.fields().unwrap_or_default();
    if fields.iter().any(|field| field.name == name) {
        found.push(functions::field(row.clone(), name)?);
        return Ok(());
    }
    let mut parents = fields.iter().filter(|field| holds(&field.data_type, name));
    parents.try_for_each(|parent| find_field(&functions::field(row.clone(), &parent.name)?, name, found))
}

/// An expression over `schema`, as a subquery refers to it.
pub(super) fn as_outer(expr: Expr, schema: &DFSchema) -> Result<Expr> {
    let outer = expr.transform_up(|expr| match expr {
        Expr::Column(column) => {
            let field = Arc::clone(schema.field_from_column(&column)?);
            Ok(Transformed::yes(Expr::OuterReferenceColumn(field, column)))
        }
        other => Ok(Transformed::no(other)),
    });
    Ok(outer?.data)
}
