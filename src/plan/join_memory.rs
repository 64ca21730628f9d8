//! Tells whether the hash joins of a plan, which cannot spill, are likely to fit in memory.

use std::sync::Arc;

use datafusion::error::Result;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::joins::HashJoinExec;
use datafusion::physical_plan::statistics::{StatisticsArgs, StatisticsContext};

/// A hash table's entry and chain link, with room to grow.
const TABLE_BYTES_PER_ROW: usize = 40;
/// A string's view and its likely text.
const VARIABLE_WIDTH: usize = 48;
/// Row counts are guesses, a build side is copied once, and other operators need memory too.
const SAFETY_FACTOR: usize = 3;

pub(crate) fn hash_joins_fit(plan: &Arc<dyn ExecutionPlan>, limit: usize) -> Result<bool> {
    let (mut pending, mut bytes, statistics) = (vec![plan], 0_usize, StatisticsContext::new());
    while let Some(node) = pending.pop() {
        pending.extend(node.children());
        let Some(join) = node.downcast_ref::<HashJoinExec>() else { continue };
        let rows = statistics.compute(join.left().as_ref(), &StatisticsArgs::new())?.num_rows.get_value().copied();
        let widths =
            join.left().schema().fields().iter().map(|field| field.data_type().primitive_width()).collect::<Vec<_>>();
        let width: usize = widths.into_iter().map(|width| width.unwrap_or(VARIABLE_WIDTH)).sum();
        bytes = bytes.saturating_add(rows.unwrap_or(0).saturating_mul(width + TABLE_BYTES_PER_ROW));
    }
    Ok(bytes <= limit / SAFETY_FACTOR)
}
