//! Flink merges a `SESSION` with the `GROUP BY` of its bounds, so a `WHERE` between them filters the rows before
//! sessions are formed.

use std::sync::Arc;

use datafusion::logical_expr::utils::split_conjunction;
use datafusion::logical_expr::{Expr, Filter, LogicalPlan};
use indexmap::IndexSet;

use crate::error::Result;
use crate::plan::operator::Operator;
use crate::plan::{Node, build};

/// If `keys` hold the bounds of sessions below `plan`, gives it with the filters in between repeated before them.
#[recursive::recursive]
pub(super) fn filter_before_sessions(
    plan: &LogicalPlan,
    keys: &IndexSet<Expr>,
    mut conditions: Vec<Expr>,
) -> Result<Option<LogicalPlan>> {
    match plan {
        LogicalPlan::Filter(filter) => {
            conditions
                .extend(split_conjunction(&filter.predicate).into_iter().filter(|part| !part.is_volatile()).cloned());
            let Some(input) = filter_before_sessions(&filter.input, keys, conditions)? else { return Ok(None) };
            Ok(Some(LogicalPlan::Filter(Filter::try_new(filter.predicate.clone(), Arc::new(input))?)))
        }
        LogicalPlan::Projection(projection) => {
            let conditions =
                conditions.into_iter().map(|condition| build::inline(condition, projection)).collect::<Result<_>>()?;
            let Some(input) = filter_before_sessions(&projection.input, keys, conditions)? else { return Ok(None) };
            build::project(input, projection.expr.clone()).map(Some)
        }
        _ => match Node::of(plan) {
            Some(Node { operator: operator @ Operator::Sessions { .. }, inputs, added, .. })
                if added.iter().all(|bound| keys.contains(&build::column(bound.name()))) =>
            {
                let (input, arguments) = inputs[0].clone();
                conditions.retain(|condition| build::reads_only(condition, &input));
                Node::plan(operator.clone(), vec![(build::filter(input, conditions)?, arguments)], added.clone())
                    .map(Some)
            }
            _ => Ok(None),
        },
    }
}
