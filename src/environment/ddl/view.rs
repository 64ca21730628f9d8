//! `CREATE VIEW` and `ALTER VIEW`.

use std::collections::HashSet;
use std::sync::Arc;

use super::Ddl;
use super::schema::require_distinct;
use crate::bind;
use crate::catalog::{Column, Object, ViewDefinition};
use crate::error::{Result, invalid};
use crate::sql::ast::{CreateView, Ident, Name, Query};
use crate::sql::print::query_text;

impl Ddl<'_> {
    pub(super) fn create_view(&self, create: &CreateView) -> Result<bool> {
        let path = self.new_path(&create.name, create.temporary)?;
        let view = self.strict_view(&create.query, &create.columns, create.comment.clone())?;
        self.catalogs().create(&path, view, create.temporary, create.if_not_exists)
    }

    pub(super) fn rename_view(&self, name: &Name, to: &Name) -> Result<bool> {
        self.rename(&self.path(name)?, Object::View(self.permanent_view(name)?), to)
    }

    pub(super) fn redefine_view(&self, name: &Name, query: &Query) -> Result<bool> {
        let view = self.strict_view(query, &[], self.permanent_view(name)?.comment.clone())?;
        self.catalogs().put(&self.path(name)?, view, false).map(|()| true)
    }

    fn permanent_view(&self, name: &Name) -> Result<Arc<ViewDefinition>> {
        let path = self.path(name)?;
        match self.permanent(&path)? {
            Object::View(view) => Ok(view),
            _ => Err(invalid!("'{path}' is a table. Use ALTER TABLE.")),
        }
    }

    /// A view as `CREATE VIEW` makes it, with the given column names or else distinct ones.
    fn strict_view(&self, query: &Query, names: &[Ident], comment: Option<String>) -> Result<Object> {
        let (mut view, written_names) = self.view(query)?;
        let columns = &mut view.schema.columns;

        require_distinct(names)?;
        let mut seen = HashSet::new();
        match names.first() {
            Some(first) if names.len() != columns.len() => {
                let error = invalid!("The view names {} columns, but its query gives {}.", names.len(), columns.len());
                return Err(error.at(first.span));
            }
            Some(_) => columns.iter_mut().zip(names).for_each(|(column, name)| column.name.clone_from(&name.name)),
            None => {
                if let Some(twin) = written_names.iter().find(|name| !seen.insert(*name)) {
                    return Err(invalid!("The view has two columns named '{twin}'. Rename one with AS.").at(query.span));
                }
            }
        }
        Ok(Object::View(Arc::new(ViewDefinition { comment, ..view })))
    }

    /// The query as a view, and the names of its columns as they were written.
    pub(crate) fn view(&self, query: &Query) -> Result<(ViewDefinition, Vec<String>)> {
        let columns = bind::query(query, self.context)?.columns;
        let (expanded, written_names) = self.expand(query);
        // The expansion knows less than the binder, so it is kept only where it provably changes nothing.
        let same = |other: &[Column]| {
            other.iter().map(|column| &column.data_type).eq(columns.iter().map(|column| &column.data_type))
        };
        let faithful = bind::query(&expanded, self.context).is_ok_and(|bound| same(&bound.columns));
        let query = if faithful { expanded } else { query.clone() };
        let text = query_text(&query);
        let view = ViewDefinition::new(&columns, query, text, self.context.namespace.clone());
        Ok((view, written_names.unwrap_or_default()))
    }
}
