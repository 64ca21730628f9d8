//! Has a filter or join evaluate a term that may fail only on the rows that passed its other terms.
//!
//! DataFusion's `AND` evaluates its right side on all rows unless few pass its left side. And its filters hand their
//! terms down to any filter below, past the joins and aggregates between.

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::config::ConfigOptions;
use datafusion::error::Result;
use datafusion::logical_expr::Operator;
use datafusion::physical_expr::expressions::{BinaryExpr, CaseExpr, lit};
use datafusion::physical_expr::{PhysicalExpr, ScalarFunctionExpr, conjunction_opt, split_conjunction};
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_optimizer::filter_pushdown::FilterPushdown;
use datafusion::physical_plan::filter::{FilterExec, FilterExecBuilder};
use datafusion::physical_plan::joins::utils::JoinFilter;
use datafusion::physical_plan::joins::{
    HashJoinExec, NestedLoopJoinExec, NestedLoopJoinExecBuilder, SortMergeJoinExec,
};

use super::{Plan, merge_join};

type Condition = Arc<dyn PhysicalExpr>;

pub(super) fn may_fail(expr: &Condition) -> bool {
    let fails = |call: &ScalarFunctionExpr| crate::kernel::may_fail(&call.fun().call(vec![]));
    expr.exists(|part| Ok(part.downcast_ref().is_some_and(fails))).unwrap_or(true)
}

pub(super) fn in_turn(plan: Plan) -> Result<Transformed<Plan>> {
    Ok(guarded(&plan)?.map_or(Transformed::no(plan), Transformed::yes))
}

/// DataFusion's rule that moves filters down, left out where one that may fail has another below it.
pub(super) fn push_down(plan: Plan, config: &ConfigOptions) -> Result<Plan> {
    let is_guarded = |node: &Plan| match node.downcast_ref::<FilterExec>() {
        Some(filter) if may_fail(filter.predicate()) => filter.input().exists(|below| Ok(below.is::<FilterExec>())),
        _ => Ok(false),
    };
    if plan.exists(is_guarded)? { Ok(plan) } else { FilterPushdown::new().optimize(plan, config) }
}

fn guarded(plan: &Plan) -> Result<Option<Plan>> {
    let of_join = |filter: Option<&JoinFilter>| -> Result<_> {
        let Some(filter) = filter else { return Ok(None) };
        let rebuilt = |lazy| JoinFilter::new(lazy, filter.column_indices().to_vec(), Arc::clone(filter.schema()));
        Ok(lazy(filter.expression())?.map(rebuilt))
    };
    Ok(Some(
        if let Some(filter) = plan.downcast_ref::<FilterExec>()
            && let Some(condition) = lazy(filter.predicate())?
        {
            Arc::new(FilterExecBuilder::from(filter).with_predicate(condition).build()?)
        } else if let Some(join) = plan.downcast_ref::<HashJoinExec>()
            && let Some(filter) = of_join(join.filter())?
        {
            join.builder().with_filter(Some(filter)).build_exec()?
        } else if let Some(join) = plan.downcast_ref::<NestedLoopJoinExec>()
            && let Some(filter) = of_join(join.filter())?
        {
            Arc::new(NestedLoopJoinExecBuilder::from(join).with_filter(Some(filter)).build()?)
        } else if let Some(join) = plan.downcast_ref::<SortMergeJoinExec>()
            && let Some(filter) = of_join(join.filter().as_ref())?
        {
            merge_join::with_filter(join, filter)?
        } else {
            return Ok(None);
        },
    ))
}

/// A `CASE` that is true where the condition is, if a term of it needs a guard.
fn lazy(condition: &Condition) -> Result<Option<Condition>> {
    let (fallible, safe): (Vec<_>, Vec<_>) = split_conjunction(condition).into_iter().cloned().partition(may_fail);
    let mut terms: Vec<_> = conjunction_opt(safe).into_iter().chain(fallible).collect();
    let Some(last) = terms.pop().filter(|_| !terms.is_empty()) else { return Ok(None) };
    let rejects = |term| (Arc::new(BinaryExpr::new(term, Operator::IsDistinctFrom, lit(true))) as _, lit(false));
    Ok(Some(Arc::new(CaseExpr::try_new(None, terms.into_iter().map(rejects).collect(), Some(last))?)))
}

#[cfg(test)]
mod tests {
    use super::super::stock;

    #[tokio::test]
    async fn datafusion_evaluates_all_terms_on_all_rows() {
        let query = "SELECT * FROM (SELECT n FROM (VALUES (0), (1), (2)) t(n) WHERE n <> 0) WHERE 9 / n > 1";
        assert!(stock::rows(&[], query).await.unwrap_err().to_string().contains("Divide by zero"));
    }
}
