//! Runs a function of whole arrays as a DataFusion expression.
//!
//! A [`Kernel`] reads its arguments from a [`Call`]. It then gives one of the call's `write_` methods a closure that
//! computes a row, or one of its `finish` methods a whole column. Rows with a NULL argument are skipped and give NULL,
//! unless the kernel asks for them with [`Call::seeing_nulls`].

mod blend;
mod booleans;
mod compiled;
mod decimals;
mod distinct;
mod lists;
mod numbers;
mod order;
mod parts;
mod texts;
mod times;
mod udf;
mod write;
mod write_text;

pub(crate) use compiled::{Compiled, Needle};
use datafusion::arrow::array::{Array, ArrayRef, Datum, UInt32Array};
use datafusion::arrow::buffer::NullBuffer;
use datafusion::arrow::compute::take;
pub(crate) use decimals::Decimals;
pub(crate) use distinct::{Identities, write_maps};
pub(crate) use lists::{Lists, list_array, offsets, row_array};
pub(crate) use numbers::Numbers;
pub(crate) use order::Comparator;
pub(crate) use texts::Texts;
pub(crate) use times::stored_unit;
#[cfg(feature = "ballista")]
pub(crate) use udf::Description;
pub(crate) use udf::{Effect, applied_exactly, apply, apply_with, kernel_name, may_fail, meter_of};
pub(crate) use write::ensure_room;

use crate::error::Result;
use crate::java::Zone;
use crate::types::TypeKind;

/// Computes a column of `call.output.storage()` with `call.rows` rows.
pub(crate) type Compute = fn(&Call) -> Result<ArrayRef>;

/// A computation, and the name by which another process finds it. No two share a name.
///
/// It comes from [`kernel!`], or from an entry in the table of functions.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Kernel {
    pub name: &'static str,
    pub compute: Compute,
}

#[cfg(feature = "ballista")]
inventory::collect!(Kernel);

/// Makes a [`Kernel`] of a name and a function, and lists it for the executors of a cluster.
macro_rules! kernel {
    ($name:expr, $compute:expr) => {{
        const KERNEL: $crate::kernel::Kernel = $crate::kernel::Kernel { name: $name, compute: $compute };
        #[cfg(feature = "ballista")]
        inventory::submit!(KERNEL);
        KERNEL
    }};
}

pub(crate) use kernel;

/// One batch of arguments.
#[derive(Clone)]
pub(crate) struct Call<'a> {
    pub args: Vec<Argument<'a>>,
    pub rows: usize,
    pub output: &'a TypeKind,
    pub zone: &'a Zone,
    /// The rows that are not computed.
    skipped: Option<NullBuffer>,
    cache: Option<&'a compiled::Cache>,
}

/// A column, or a constant held as an array of one value.
#[derive(Clone)]
pub(crate) struct Argument<'a> {
    pub array: ArrayRef,
    pub kind: &'a TypeKind,
    nulls: Option<NullBuffer>,
    /// All ones for a column and zero for a constant, so that `row & mask` indexes either without a branch.
    mask: usize,
}

impl<'a> Call<'a> {
    fn new(args: Vec<Argument<'a>>, rows: usize, output: &'a TypeKind, zone: &'a Zone) -> Self {
        let call = Self { args, rows, output, zone, skipped: None, cache: None };
        call.strict_in(0..call.args.len())
    }

    /// A call on one column, outside any plan.
    pub(crate) fn on_column(array: &ArrayRef, kind: &'a TypeKind, output: &'a TypeKind, zone: &'a Zone) -> Self {
        Self::new(vec![Argument::new(array.clone(), kind, false)], array.len(), output, zone)
    }

    /// This call, computing every row.
    pub(crate) fn seeing_nulls(&self) -> Self {
        self.strict_in([])
    }

    /// This call, skipping only the rows in which one of these arguments is NULL.
    pub(crate) fn strict_in(&self, positions: impl IntoIterator<Item = usize>) -> Self {
        let skipped = positions.into_iter().fold(None, |skipped, position| match &self.args[position] {
            constant if constant.is_constant() && constant.is_null(0) => Some(NullBuffer::new_null(self.rows)),
            constant if constant.is_constant() => skipped,
            column => NullBuffer::union(skipped.as_ref(), column.nulls.as_ref()),
        });
        Self { skipped, ..self.clone() }
    }

    /// Whether the optional argument at this position was given.
    pub(crate) fn has(&self, position: usize) -> bool {
        position < self.args.len()
    }

    /// An argument with a value for each row, even if it is constant.
    pub(crate) fn column(&self, position: usize) -> Result<ArrayRef> {
        self.spread(&self.args[position])
    }

    fn spread(&self, argument: &Argument) -> Result<ArrayRef> {
        if argument.array.len() == self.rows {
            return Ok(argument.array.clone());
        }
        Ok(take(&argument.array, &UInt32Array::from_value(0, self.rows), None)?)
    }
}

impl<'a> Argument<'a> {
    fn new(array: ArrayRef, kind: &'a TypeKind, constant: bool) -> Self {
        let nulls = array.logical_nulls().filter(|nulls| nulls.null_count() > 0);
        Self { array, kind, nulls, mask: if constant { 0 } else { usize::MAX } }
    }

    pub(crate) fn is_constant(&self) -> bool {
        self.mask == 0
    }

    /// Where in `array` the value of a row is.
    #[inline]
    pub(crate) fn index(&self, row: usize) -> usize {
        row & self.mask
    }

    #[inline]
    pub(crate) fn is_null(&self, row: usize) -> bool {
        self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row & self.mask))
    }
}

impl Datum for Argument<'_> {
    fn get(&self) -> (&dyn Array, bool) {
        (self.array.as_ref(), self.is_constant())
    }
}
