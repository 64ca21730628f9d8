//! Numbers the distinct keys of a stream.

use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::Schema;
use datafusion::error::Result;
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_plan::aggregates::group_values::{GroupValues, new_group_values};
use datafusion::physical_plan::aggregates::order::GroupOrdering;

use super::evaluate;

pub(super) struct KeyIndex {
    keys: Vec<Arc<dyn PhysicalExpr>>,
    /// Absent without keys, where all rows have number 0.
    known: Option<Box<dyn GroupValues>>,
    numbers: Vec<usize>,
}

impl KeyIndex {
    pub(super) fn new(keys: &[Arc<dyn PhysicalExpr>], input: &Schema) -> Result<Self> {
        let fields = keys.iter().map(|key| key.return_field(input)).collect::<Result<Vec<_>>>()?;
        let known = (!keys.is_empty()).then(|| new_group_values(Arc::new(Schema::new(fields)), &GroupOrdering::None));
        Ok(Self { keys: keys.to_vec(), known: known.transpose()?, numbers: Vec::new() })
    }

    /// The number of each row's key, and how many keys there are now.
    pub(super) fn number(&mut self, batch: &RecordBatch) -> Result<(&[usize], usize)> {
        match &mut self.known {
            Some(known) => known.intern(&evaluate(&self.keys, batch)?, &mut self.numbers)?,
            None => self.numbers.resize(batch.num_rows(), 0),
        }
        Ok((&self.numbers, self.known.as_ref().map_or(1, |known| known.len())))
    }

    pub(super) fn memory_size(&self) -> usize {
        self.known.as_ref().map_or(0, |known| known.size())
    }
}
