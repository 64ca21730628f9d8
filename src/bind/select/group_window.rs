//! `GROUP BY TUMBLE(..)`, `HOP(..)` and `SESSION(..)`, and the functions that give their bounds.

use datafusion::common::ScalarValue;
use datafusion::logical_expr::Expr;
use indexmap::IndexSet;

use super::Aggregation;
use crate::bind::binder::Binder;
use crate::bind::expr::Clause;
use crate::bind::rows::Rows;
use crate::bind::scope::Scope;
use crate::bind::time_window::{Bounds, TimeWindow};
use crate::error::{Result, invalid};
use crate::plan::build;
use crate::sql::ast::{self, ExprKind};
use crate::typed::Typed;
use crate::types::{TimeAttribute, TypeKind};

pub(in crate::bind) const GROUP_WINDOW_FUNCTIONS: [&str; 15] = [
    "HOP",
    "HOP_END",
    "HOP_PROCTIME",
    "HOP_ROWTIME",
    "HOP_START",
    "SESSION",
    "SESSION_END",
    "SESSION_PROCTIME",
    "SESSION_ROWTIME",
    "SESSION_START",
    "TUMBLE",
    "TUMBLE_END",
    "TUMBLE_PROCTIME",
    "TUMBLE_ROWTIME",
    "TUMBLE_START",
];

pub(in crate::bind) fn is_group_window_function(name: &str) -> bool {
    GROUP_WINDOW_FUNCTIONS.contains(&name)
}

pub(super) struct GroupWindow {
    window: TimeWindow,
    time: Typed,
    /// Known once all keys are, since sessions are formed within them.
    bounds: Option<Bounds>,
}

impl Aggregation {
    /// The order of arrival of the groups: as their windows end, if they have any, and then by their keys.
    pub(in crate::bind) fn arrival(&self, rows: &Rows) -> Vec<Expr> {
        let declared = self.window.iter().flat_map(|group| &group.bounds).map(|bounds| &bounds.end);
        let named = rows.columns.iter().filter(|column| column.name == "window_end").map(|column| &column.value);
        let ends = declared.chain(named).filter(|end| end.data_type == TypeKind::Timestamp(3).not_null());
        let end = ends.map(|end| &end.expr).filter(|end| self.keys.contains(*end)).take(1);
        let keys = end.chain(&self.keys).filter(|key| key.any_column_refs()).cloned();
        keys.chain(self.set_number.as_deref().map(build::column)).collect::<IndexSet<_>>().into_iter().collect()
    }
}

impl Binder<'_> {
    /// Notes a `GROUP BY` item that is a window, and says whether it is one.
    pub(super) fn declare_group_window(
        &mut self,
        item: &ast::Expr,
        aggregation: &mut Aggregation,
        scope: &Scope,
    ) -> Result<bool> {
        let ExprKind::Call(call) = &item.kind else { return Ok(false) };
        let name = call.name.simple().unwrap_or_default().to_uppercase();
        if !matches!(name.as_str(), "TUMBLE" | "HOP" | "SESSION") {
            return Ok(false);
        }
        let (window, time) = self.group_window_arguments(&name, call, scope)?;
        match aggregation.window.replace(GroupWindow { window, time, bounds: None }) {
            Some(_) => Err(invalid!("GROUP BY can hold only one window.")),
            None => Ok(true),
        }
    }

    /// Adds the bounds of the window, if there is one, to the rows and the keys. Gives their positions among the keys.
    pub(super) fn assign_group_window(&mut self, aggregation: &mut Aggregation, rows: &mut Rows) -> Result<Vec<usize>> {
        let Some(group) = &mut aggregation.window else { return Ok(vec![]) };
        rows.drop_version()?;
        let keys: Vec<_> = aggregation.keys.iter().cloned().collect();
        let input = self.supply(std::mem::take(&mut rows.plan), &keys)?;
        let bounds;
        (rows.plan, bounds) = self.assign_windows(input, group.window, &group.time, keys)?;
        let positions = [&bounds.start, &bounds.end].map(|bound| aggregation.keys.insert_full(bound.expr.clone()).0);
        group.bounds = Some(bounds);
        Ok(positions.to_vec())
    }

    /// `TUMBLE_START` and its like.
    pub(in crate::bind) fn group_window_bound(
        &mut self,
        name: &str,
        call: &ast::Call,
        clause: &mut Clause,
    ) -> Result<Typed> {
        let (kind, bound) =
            name.split_once('_').ok_or_else(|| invalid!("{name} is allowed only in GROUP BY, or in FROM."))?;
        let (window, time) = self.group_window_arguments(kind, call, clause.scope)?;
        let group = clause.aggregation.as_ref().and_then(|aggregation| aggregation.window.as_ref());
        let bounds = group
            .filter(|group| group.window == window && group.time.expr == time.expr)
            .and_then(|group| group.bounds.as_ref());
        let bounds = bounds.ok_or_else(|| invalid!("{name} needs a GROUP BY {kind} with the same arguments."))?;
        match bound {
            "START" => Ok(bounds.start.clone()),
            "END" => Ok(bounds.end.clone()),
            "PROCTIME" => crate::functions::call("PROCTIME", vec![], &self.functions),
            _ if time.time_attribute == Some(TimeAttribute::Proctime) => {
                Err(invalid!("{name} needs a window on event time."))
            }
            _ => {
                let last = bounds.last_millisecond();
                Ok(Typed {
                    expr: last,
                    data_type: TypeKind::Timestamp(3).with_nullable(time.data_type.nullable),
                    ..time
                })
            }
        }
    }

    fn group_window_arguments(&mut self, kind: &str, call: &ast::Call, scope: &Scope) -> Result<(TimeWindow, Typed)> {
        let (time, lengths) =
            call.args.split_first().ok_or_else(|| invalid!("{kind} needs a time column and an interval."))?;
        let time = self.expr(time, &mut Clause::without_subqueries("a window", scope))?;
        let role = format!("A length of {kind}");
        let mut millis = Vec::new();
        for length in lengths {
            millis.push(match self.constant(length)? {
                // The older syntax aligns windows to a time of day.
                ScalarValue::Time32Millisecond(Some(offset)) if !millis.is_empty() => offset.into(),
                _ => self.interval_millis(length, &role)?,
            });
        }
        Ok((TimeWindow::new(kind, &millis)?, time))
    }
}
