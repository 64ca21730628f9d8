//! The operators that DataFusion lacks, and the optimizer rules that use them.
//!
//! All operators share one logical [`Node`] and one physical node. Each passes on the columns of its inputs and
//! adds its own, so that DataFusion prunes columns through them.

pub(crate) mod build;
mod estimate;
mod exec;
mod grouping;
mod guard;
mod node;
pub(crate) mod operator;
pub(crate) mod repair;
mod rule;
#[cfg(feature = "ballista")]
mod shipping;
mod sizing;
mod started;
mod unread;

use std::sync::Arc;

use datafusion::common::tree_node::TreeNode;
use datafusion::optimizer::OptimizerRule;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::prelude::SessionConfig;
pub(crate) use estimate::{hash_joins_fit, size_estimates};
pub(crate) use exec::plan_operator;
pub(crate) use guard::guarded;
pub(crate) use node::{Arguments, Node};
pub(crate) use rule::PICKED_PEER;
#[cfg(feature = "ballista")]
pub(crate) use shipping::ShippedOperator;
pub(crate) use sizing::with_sized_batches;

/// The same plan, ready to run in this process. It must not be optimized again.
pub(crate) fn ready_to_run(plan: Arc<dyn ExecutionPlan>) -> datafusion::error::Result<Arc<dyn ExecutionPlan>> {
    let plan = unread::with_unread_columns_blank(plan, None)?;
    Ok(plan.transform_up(|node| Ok(grouping::with_own_grouping(node)))?.data)
}

/// A session's rules and then ours, which make a plan faster or keep DataFusion from changing its result.
pub(crate) fn optimizer_rules(
    given: &[Arc<dyn OptimizerRule + Send + Sync>],
) -> Vec<Arc<dyn OptimizerRule + Send + Sync>> {
    let own: [Arc<dyn OptimizerRule + Send + Sync>; _] = [
        Arc::new(rule::TopN),
        Arc::new(rule::SortedPeers),
        Arc::new(rule::Over),
        Arc::new(rule::SliceWindows),
        Arc::new(rule::DistinctValues),
        Arc::new(rule::FloatExtremes),
        Arc::new(rule::PlainKeys),
        Arc::new(rule::BucketIntervalJoin),
        Arc::new(rule::OrderFences),
    ];
    given.iter().map(rule::mended).chain(own).collect()
}

/// The settings of a session that we make ourselves.
pub(crate) fn tune(mut config: SessionConfig) -> SessionConfig {
    let options = config.options_mut();
    // DataFusion's logical and physical plans disagree on whether some expressions are nullable.
    options.execution.skip_physical_aggregate_schema_check = true;
    // Each sort sets this much aside on each core. At DataFusion's 10 MB, a few sorts use up a small memory limit.
    options.execution.sort_spill_reservation_bytes = 1 << 20;
    // Rows that are partitioned by some keys of an aggregate or window need no second shuffle, even on few cores.
    options.optimizer.subset_repartition_threshold = 1;
    // A hash table of this size is built in less time than the other side is shuffled.
    options.optimizer.hash_join_single_partition_threshold = 128 << 20;
    options.optimizer.hash_join_single_partition_threshold_rows = 1 << 21;
    // A scan would spend more on testing each row against the least so far than the aggregate does.
    options.optimizer.enable_aggregate_dynamic_filter_pushdown = false;
    options.optimizer.use_statistics_registry = true;
    config
}
