//! Optimizer rules.

mod case_guards;
mod distinct_values;
mod filter_guards;
mod float_extremes;
mod interval_join;
mod mended;
mod null_peers;
mod order_fences;
mod over;
mod plain_keys;
mod range_keys;
mod slice_windows;
mod sorted_peers;
mod sound_bounds;
mod top_n;
mod two_steps;

pub(super) use distinct_values::DistinctValues;
pub(super) use float_extremes::{FloatExtremes, with_integer_extremes};
pub(super) use interval_join::BucketIntervalJoin;
pub(super) use mended::mended;
pub(super) use null_peers::with_null_peers;
pub(super) use order_fences::OrderFences;
pub(super) use over::Over;
pub(super) use plain_keys::{PlainKeys, with_plain_keys};
pub(super) use range_keys::with_range_keys;
pub(super) use slice_windows::SliceWindows;
pub(crate) use sorted_peers::PICKED_PEER;
pub(super) use sorted_peers::SortedPeers;
pub(super) use top_n::TopN;

/// Implements `OptimizerRule` for a unit struct by a function that may replace one node.
macro_rules! rule {
    ($rule:ident, $name:literal, $replace:ident) => {
        #[derive(Debug)]
        pub(in crate::plan) struct $rule;

        impl datafusion::optimizer::OptimizerRule for $rule {
            fn name(&self) -> &str {
                $name
            }

            fn apply_order(&self) -> Option<datafusion::optimizer::ApplyOrder> {
                Some(datafusion::optimizer::ApplyOrder::BottomUp)
            }

            fn rewrite(
                &self,
                plan: LogicalPlan,
                config: &dyn OptimizerConfig,
            ) -> datafusion::error::Result<datafusion::common::tree_node::Transformed<LogicalPlan>> {
                use datafusion::common::tree_node::Transformed;
                Ok($replace(&plan, config)?.map_or_else(|| Transformed::no(plan), Transformed::yes))
            }
        }
    };
}

use rule;
