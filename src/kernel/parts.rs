//! Computes a batch in parts, where its results are too large to be made at once.

use datafusion::arrow::array::ArrayRef;
use datafusion::arrow::compute::concat;

use super::{Argument, Call, Compute};
use crate::error::{Result, failed};
use crate::footprint::exact_bytes;
use crate::process_memory::ensure_available;

/// Each try that fails is work lost, so the rows are cut finely.
const PARTS: usize = 8;

impl Call<'_> {
    pub(super) fn computed_by(&self, compute: Compute) -> Result<ArrayRef> {
        match compute(self) {
            Err(error) if error.is_batch_too_large() && self.rows > 1 => self.in_parts(compute),
            result => result,
        }
    }

    #[cold]
    fn in_parts(&self, compute: Compute) -> Result<ArrayRef> {
        let (step, mut parts, mut bytes) = (self.rows.div_ceil(PARTS), Vec::new(), 0);
        for first in (0..self.rows).step_by(step) {
            let part = self.part(first, step.min(self.rows - first)).computed_by(compute)?;
            bytes += exact_bytes(&part);
            if bytes > i32::MAX as usize {
                return Err(failed!("The results of a function for one batch of rows exceed 2 GiB."));
            }
            ensure_available(0)?;
            parts.push(part);
        }
        Ok(concat(&parts.iter().map(AsRef::as_ref).collect::<Vec<_>>())?)
    }

    fn part(&self, first: usize, rows: usize) -> Self {
        let args = self.args.iter().map(|argument| match argument.is_constant() {
            true => argument.clone(),
            false => Argument::new(argument.array.slice(first, rows), argument.kind, false),
        });
        Self { cache: self.cache, ..Self::new(args.collect(), rows, self.output, self.zone) }
    }
}
