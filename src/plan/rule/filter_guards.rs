//! Moves filters down so that a condition that may fail sees no row that an earlier filter or join excluded.
//!
//! DataFusion merges stacked filters, moves each term as far down as it can go alone, and copies terms to the other side
//! of a join. Here a term that may fail stays behind the other terms of its filter, and above whatever drops rows.

use std::sync::Arc;

use datafusion::common::Column;
use datafusion::common::tree_node::Transformed;
use datafusion::error::Result;
use datafusion::logical_expr::utils::split_conjunction_owned;
use datafusion::logical_expr::{Expr, Filter, Join, JoinType, LogicalPlan};
use indexmap::IndexSet;

use super::mended::Step;
use crate::kernel::may_fail;
use crate::plan::{Node, build};

pub(super) fn push_down(plan: LogicalPlan, step: Step) -> Result<Transformed<LogicalPlan>> {
    let (mut filters, mut input) = (Vec::new(), &plan);
    while let LogicalPlan::Filter(filter) = input {
        filters.push(&filter.predicate);
        input = &filter.input;
    }
    let on = if let LogicalPlan::Join(join) = input { join.filter.as_ref() } else { None };
    let is_fallible = |test: &Expr| may_fail_over(test, input);
    if !filters.iter().copied().chain(on).any(is_fallible) {
        return step(plan);
    }
    let (fallible, safe) = split(filters.into_iter().rev(), is_fallible);
    let (fallible_on, safe_on) = split(on, is_fallible);
    let input = match input.clone() {
        LogicalPlan::Join(join) => LogicalPlan::Join(Join { filter: build::all(safe_on), ..join }),
        other => other,
    };
    let mut plan = step(build::filter(input, safe)?)?.data;
    for test in fallible_on {
        plan = with_join_condition(plan, test, step)?;
    }
    for test in fallible {
        plan = with_filter(plan, test, step)?;
    }
    Ok(Transformed::yes(plan))
}

/// The distinct terms that may fail, and the others.
fn split<'a>(
    conditions: impl IntoIterator<Item = &'a Expr>,
    is_fallible: impl Fn(&Expr) -> bool,
) -> (Vec<Expr>, Vec<Expr>) {
    let terms: IndexSet<_> = conditions.into_iter().cloned().flat_map(split_conjunction_owned).collect();
    terms.into_iter().partition(is_fallible)
}

/// Whether a test may fail, once it has moved below the projections that compute its columns.
fn may_fail_over(test: &Expr, mut plan: &LogicalPlan) -> bool {
    let mut exprs = vec![test];
    while !exprs.iter().any(|expr| may_fail(expr)) {
        plan = match plan {
            LogicalPlan::Filter(filter) => &filter.input,
            LogicalPlan::Projection(projection) => {
                let read: IndexSet<&Column> = exprs.iter().flat_map(|expr| expr.column_refs()).collect();
                let position = |column| projection.schema.maybe_index_of_column(column);
                exprs = read.into_iter().filter_map(position).map(|at| &projection.expr[at]).collect();
                &projection.input
            }
            _ => return false,
        };
    }
    true
}

/// Adds a test after those that `plan` has been given.
fn with_filter(plan: LogicalPlan, test: Expr, step: Step) -> Result<LogicalPlan> {
    Ok(match plan {
        LogicalPlan::Filter(stayed) => {
            LogicalPlan::Filter(Filter::try_new(after(Some(stayed.predicate), test), stayed.input)?)
        }
        LogicalPlan::Join(Join { join_type: JoinType::Inner, .. }) => with_join_condition(plan, test, step)?,
        _ if matches!(plan, LogicalPlan::Join(_)) || Node::of(&plan).is_some() => build::filter(plan, vec![test])?,
        _ => step(build::filter(plan, vec![test])?)?.data,
    })
}

/// Adds a test to the condition of a join, which may lie under a filter.
fn with_join_condition(plan: LogicalPlan, test: Expr, step: Step) -> Result<LogicalPlan> {
    Ok(match plan {
        LogicalPlan::Filter(stayed) => {
            let join = with_join_condition(Arc::unwrap_or_clone(stayed.input), test, step)?;
            LogicalPlan::Filter(Filter::try_new(stayed.predicate, Arc::new(join))?)
        }
        // A cross join drops no rows.
        LogicalPlan::Join(Join { join_type: JoinType::Inner, filter: None, ref on, .. }) if on.is_empty() => {
            step(build::filter(plan, vec![test])?)?.data
        }
        LogicalPlan::Join(join) => LogicalPlan::Join(Join { filter: Some(after(join.filter, test)), ..join }),
        other => build::filter(other, vec![test])?,
    })
}

fn after(earlier: Option<Expr>, test: Expr) -> Expr {
    earlier.into_iter().fold(test, |test, earlier| earlier.and(test))
}

#[cfg(test)]
mod tests {
    use crate::plan::repair::stock;

    #[tokio::test]
    async fn datafusion_moves_an_outer_filter_below_an_inner_one() {
        let query =
            "SELECT * FROM (SELECT n FROM (VALUES (0), (1), (1)) t(n) GROUP BY n HAVING COUNT(*) > 1) WHERE 9 / n > 1";
        assert!(stock::rows(&[], query).await.unwrap_err().to_string().contains("Divide by zero"));
    }
}
