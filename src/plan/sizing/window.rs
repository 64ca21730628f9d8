//! Reserves memory for DataFusion's `WindowAggExec`, which keeps all its rows and reserves none.

use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::DataType;
use datafusion::error::Result;
use datafusion::execution::TaskContext;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryReservation};
use datafusion::physical_expr::window::{StandardWindowExpr, WindowExpr};

use crate::error::failed;
use crate::footprint::bytes_in;
use crate::keys::Keys;
use crate::plan::operator::evaluate;

/// Rows are copied into one batch, and so are the results of its keys.
const COPIES: usize = 2;

pub(super) struct WindowMemory {
    /// The calls that give each row a list of up to all the rows of its key.
    listing: Vec<Arc<dyn WindowExpr>>,
    keys: Keys,
    rows_by_key: Vec<usize>,
    listed: usize,
    memory: MemoryReservation,
}

impl WindowMemory {
    pub(super) fn new(calls: &[Arc<dyn WindowExpr>], context: &TaskContext) -> Self {
        let lists_key = |call: &&Arc<dyn WindowExpr>| {
            call.get_window_frame().end_bound.is_unbounded()
                && !call.as_any().is::<StandardWindowExpr>()
                && call.field().is_ok_and(|field| matches!(field.data_type(), DataType::List(_)))
        };
        Self {
            listing: calls.iter().filter(lists_key).cloned().collect(),
            keys: Keys::default(),
            rows_by_key: Vec::new(),
            listed: 0,
            memory: MemoryConsumer::new("OVER").register(context.memory_pool()),
        }
    }

    pub(super) fn reserve_for(&mut self, batch: &RecordBatch) -> Result<()> {
        let mut bytes = bytes_in(batch.columns());
        if let Some(first) = self.listing.first() {
            self.keys.number(&evaluate(first.partition_by(), batch)?, batch.num_rows())?;
            self.rows_by_key.resize(self.keys.count(), 0);
            let before = self.listed;
            for key in self.keys.latest() {
                // From n * n to (n + 1) * (n + 1).
                self.listed += 2 * self.rows_by_key[*key] + 1;
                self.rows_by_key[*key] += 1;
            }
            if self.listed > i32::MAX as usize {
                return Err(failed!("The frames of OVER would list more than {} values.", i32::MAX).into());
            }
            for call in &self.listing {
                let value_bytes = bytes_in(&call.evaluate_args(batch)?) / batch.num_rows().max(1);
                bytes += (self.listed - before) * value_bytes;
            }
        }
        self.memory.try_grow(COPIES * bytes)
    }
}
