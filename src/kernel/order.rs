//! Compares values of any type that stand in two arrays.

use std::cmp::Ordering;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, DynComparator, make_comparator};
use datafusion::arrow::compute::SortOptions;

use super::Numbers;
use super::numbers::{are_plain_integers, stored_integers};
use crate::error::Result;

pub(crate) enum Comparator {
    /// Integers and times with no NULL, which need no call for each pair. Complements stand for a descending order.
    Integers(Numbers<i64>, Numbers<i64>),
    Any(DynComparator),
}

impl Comparator {
    pub(crate) fn new(left: &ArrayRef, right: &ArrayRef, options: SortOptions) -> Result<Self> {
        if !are_plain_integers(left) || !are_plain_integers(right) {
            return Ok(Self::Any(make_comparator(left, right, options)?));
        }
        let keys = |array| match stored_integers(array, usize::MAX) {
            values if options.descending => values.map(|value| !value),
            values => values,
        };
        let first = keys(left);
        Ok(Self::Integers(first.clone(), if Arc::ptr_eq(left, right) { first } else { keys(right) }))
    }

    #[inline(always)]
    pub(crate) fn order(&self, left: usize, right: usize) -> Ordering {
        match self {
            Self::Integers(a, b) => a.all()[left].cmp(&b.all()[right]),
            Self::Any(compare) => compare(left, right),
        }
    }
}
