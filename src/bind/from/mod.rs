//! `FROM`.

mod join;
mod match_recognize;
mod table;
mod table_function;
mod temporal_join;
mod unnest;

pub(super) use match_recognize::MATCH_FUNCTIONS;
pub(super) use table_function::STREAMING_FUNCTIONS;

use super::binder::Binder;
use super::rows::Rows;
use super::scope::Scope;
use crate::error::{Result, unsupported};
use crate::plan::build;
use crate::sql::ast::{self, QueryBody, TableRefKind};

impl Binder<'_> {
    #[recursive::recursive]
    pub(super) fn table_ref(&mut self, table: &ast::TableRef, scope: &Scope) -> Result<Rows> {
        self.count_relation()?;
        let rows = match &table.kind {
            TableRefKind::Named { as_of: Some(_), .. } => {
                Err(unsupported!("FOR SYSTEM_TIME AS OF outside the right side of a join"))
            }
            TableRefKind::Named { name, options, .. } => self.named_table(name, options, scope),
            TableRefKind::Subquery { query, .. } => self.query(query, scope),
            TableRefKind::Unnest { operands, with_ordinality } => {
                let nothing = Rows::new(build::one_row()?, vec![]);
                self.unnest(&nothing, operands, *with_ordinality, false, scope)
            }
            TableRefKind::Function { name, args } => self.table_function(name, args, scope),
            TableRefKind::Join(join) => self.join(join, scope),
            TableRefKind::MatchRecognize(clause) => self.match_recognize(clause, scope),
        };
        rows.and_then(|rows| apply_alias(rows, table)).map_err(|error| error.at(table.span))
    }
}

fn apply_alias(mut rows: Rows, table: &ast::TableRef) -> Result<Rows> {
    let Some(alias) = &table.alias else { return Ok(rows) };
    // The alias of `UNNEST` or `VALUES` also names their only column.
    let is_nameless = match &table.kind {
        TableRefKind::Subquery { query, lateral: false } => is_bare_values(query),
        other => matches!(other, TableRefKind::Unnest { .. }),
    };
    if let [only] = rows.columns.as_mut_slice()
        && is_nameless
        && only.name == "EXPR$0"
    {
        only.name.clone_from(&alias.name.name);
    }
    rows.aliased(alias)
}

#[recursive::recursive]
fn is_bare_values(query: &ast::Query) -> bool {
    let is_bare = query.with.is_empty() && query.order_by.is_empty() && query.limit.or(query.offset).is_none();
    match &query.body {
        QueryBody::Nested(inner) => is_bare && is_bare_values(inner),
        body => is_bare && matches!(body, QueryBody::Values(_)),
    }
}
