//! The conditions that a format applies as it reads.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use datafusion::arrow::array::{Array, ArrayRef};
use datafusion::arrow::buffer::BooleanBuffer;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::common::cast::as_boolean_array;
use datafusion::physical_expr::PhysicalExpr;

use super::batch_of;
use crate::error::Result;

/// An optional filter that lets most rows pass rests for this many times as many.
const REST_FACTOR: usize = 32;

/// A condition on some columns of a file.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct RowFilter {
    /// The columns that it reads, as indices into [`FormatContext::columns`](super::FormatContext::columns).
    pub columns: Vec<usize>,
    /// The schema of those columns.
    pub schema: SchemaRef,
    /// The condition, on a batch of that schema.
    pub predicate: Arc<dyn PhysicalExpr>,
    /// How many rows are still to pass untested, if the filter only spares a later operator some work.
    rest: Option<Arc<AtomicUsize>>,
}

impl RowFilter {
    pub(crate) fn new(columns: Vec<usize>, schema: SchemaRef, predicate: Arc<dyn PhysicalExpr>) -> Self {
        Self { columns, schema, predicate, rest: None }
    }

    pub(crate) fn made_optional(self) -> Self {
        Self { rest: Some(Arc::default()), ..self }
    }

    pub(crate) fn is_optional(&self) -> bool {
        self.rest.is_some()
    }

    /// Whether the next rows may pass untested.
    pub(crate) fn rests_for(&self, rows: usize) -> bool {
        let count_down = |left: usize| (left > 0).then(|| left.saturating_sub(rows));
        // Until it is first updated it lets all rows pass, which says nothing of its worth.
        let is_unset = self.predicate.snapshot_generation() == 1;
        self.rest.as_ref().is_some_and(|rest| is_unset || rest.try_update(Relaxed, Relaxed, count_down).is_ok())
    }

    /// Which rows pass, given an array of `rows` values for each of the filter's columns.
    pub fn test(&self, arrays: Vec<ArrayRef>, rows: usize) -> Result<BooleanBuffer> {
        let verdicts = self.predicate.evaluate(&batch_of(&self.schema, arrays, rows)?)?.into_array(rows)?;
        let verdicts = as_boolean_array(&verdicts)?;
        let passed =
            verdicts.nulls().map_or_else(|| verdicts.values().clone(), |known| verdicts.values() & known.inner());
        if let Some(rest) = self.rest.as_ref().filter(|_| passed.count_set_bits() > rows / 2) {
            rest.store(rows * REST_FACTOR, Relaxed);
        }
        Ok(passed)
    }
}
