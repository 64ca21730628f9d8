//! Sorts all rows and then cuts them off, where DataFusion's shortcut for a sort with a limit goes wrong.
//!
//! DataFusion keeps the first rows of a sort in a heap that cannot spill. Where the rows are groups, it also has the
//! aggregate keep such a heap, and allocates that for the whole limit before it reads a row. And it skips rows that
//! cannot enter the heap by a comparison that, unlike the sort, always puts NULL first inside an array or a row.

use std::sync::Arc;

use datafusion::common::tree_node::Transformed;
use datafusion::error::Result;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_optimizer::topk_aggregation::TopKAggregation;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::limit::GlobalLimitExec;
use datafusion::physical_plan::sorts::sort::SortExec;

use super::Plan;

const MOST_ROWS_IN_HEAP: usize = 100_000;

/// The rule that gives an aggregate a heap is left out for any limit, since it also loses groups: those of NaN, and
/// those that a window above the aggregate reads.
pub(super) fn is_left_out(rule: &str) -> bool {
    rule == TopKAggregation::new().name()
}

pub(super) fn with_whole_sort(plan: Plan) -> Result<Transformed<Plan>> {
    let has_nested_key = |sort: &SortExec| {
        sort.expr().iter().any(|key| key.expr.data_type(&sort.schema()).is_ok_and(|of| of.is_nested()))
    };
    Ok(match plan.downcast_ref::<SortExec>().and_then(|sort| Some((sort, sort.fetch()?))) {
        Some((sort, limit)) if limit > MOST_ROWS_IN_HEAP || has_nested_key(sort) => {
            let whole = SortExec::new(sort.expr().clone(), Arc::clone(sort.input()));
            let whole = Arc::new(whole.with_preserve_partitioning(sort.preserve_partitioning()));
            // A limit above cuts several partitions off once they are merged.
            let is_split = whole.properties().partitioning.partition_count() > 1;
            Transformed::yes(if is_split { whole } else { Arc::new(GlobalLimitExec::new(whole, 0, Some(limit))) })
        }
        _ => Transformed::no(plan),
    })
}

#[cfg(test)]
mod tests {
    use super::super::stock;

    #[tokio::test]
    #[should_panic(expected = "overflow")]
    async fn datafusion_allocates_for_the_whole_limit() {
        let query = "SELECT DISTINCT n FROM (VALUES (1), (2)) t(n) ORDER BY n LIMIT 4611686018427387904";
        stock::rows(&[], query).await.unwrap();
    }

    #[tokio::test]
    async fn datafusion_skips_an_array_that_should_come_first() {
        let query = "SELECT value FROM range(2) ORDER BY [NULLIF(value, 0)] NULLS LAST LIMIT 1";
        let options = [("execution.batch_size", "1"), ("execution.target_partitions", "1")];
        assert_eq!(stock::rows(&options, query).await.unwrap(), ["0"]);
    }
}
