//! Runs a semi or anti join by hash if a sort-merge join cannot compare its keys.
//!
//! Where a key goes on in the next batch, DataFusion compares it by a function that fails on most types of time and on
//! nested types, and that does not order floats as the sort does.

use std::sync::Arc;

use datafusion::arrow::datatypes::DataType;
use datafusion::common::JoinType;
use datafusion::common::tree_node::Transformed;
use datafusion::error::Result;
use datafusion::physical_plan::joins::{HashJoinExecBuilder, PartitionMode, SortMergeJoinExec};

use super::Plan;

pub(super) fn with_comparable_keys(plan: Plan) -> Result<Transformed<Plan>> {
    let Some(join) = plan.downcast_ref::<SortMergeJoinExec>() else { return Ok(Transformed::no(plan)) };
    let compares = |of: DataType| {
        use DataType::{Binary, Boolean, Date32, Decimal128, Timestamp};
        of.is_integer()
            || of.is_string()
            || matches!(of, Binary | Boolean | Date32 | Decimal128(..) | Timestamp(_, None))
    };
    let gives_pairs = join.join_type() == JoinType::Inner || join.join_type().is_outer();
    if gives_pairs || join.on().iter().all(|(key, _)| key.data_type(&join.left().schema()).is_ok_and(compares)) {
        return Ok(Transformed::no(plan));
    }
    HashJoinExecBuilder::new(Arc::clone(join.left()), Arc::clone(join.right()), join.on().to_vec(), join.join_type())
        .with_filter(join.filter().clone())
        .with_null_equality(join.null_equality())
        .with_partition_mode(PartitionMode::Partitioned)
        .build_exec()
        .map(Transformed::yes)
}

#[cfg(test)]
mod tests {
    use super::super::stock;

    #[tokio::test]
    async fn datafusion_cannot_merge_times_across_batches() {
        let query = "WITH t AS (SELECT * FROM (VALUES (TIME '10:00:00'), (TIME '10:00:00')) v(x))
            SELECT * FROM t WHERE x IN (SELECT x FROM t)";
        let options = [("optimizer.prefer_hash_join", "false"), ("execution.batch_size", "1")];
        assert!(stock::rows(&options, query).await.unwrap_err().to_string().contains("Unsupported data type"));
    }
}
