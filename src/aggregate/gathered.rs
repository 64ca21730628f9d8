//! DataFusion's `array_agg`, charged for all that it holds. It counts none of the text of long strings.

use std::sync::{Arc, LazyLock};

use datafusion::arrow::array::{ArrayRef, BooleanArray};
use datafusion::arrow::datatypes::{DataType, FieldRef};
use datafusion::common::ScalarValue;
use datafusion::error::Result;
use datafusion::functions_aggregate::array_agg::ArrayAgg;
use datafusion::logical_expr::function::{AccumulatorArgs, StateFieldsArgs};
use datafusion::logical_expr::{Accumulator, AggregateUDF, AggregateUDFImpl, EmitTo, GroupsAccumulator, Signature};

use crate::footprint::{bytes_in, compacted};
use crate::process_memory::ensure_available;

/// It has the name of DataFusion's function, which the executors of a cluster run in its place.
pub(super) fn gathered_udaf() -> Arc<AggregateUDF> {
    static FUNCTION: LazyLock<Arc<AggregateUDF>> = LazyLock::new(|| Arc::new(Gathered(ArrayAgg::default()).into()));
    Arc::clone(&FUNCTION)
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Gathered(ArrayAgg);

impl AggregateUDFImpl for Gathered {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn signature(&self) -> &Signature {
        self.0.signature()
    }

    fn return_type(&self, arguments: &[DataType]) -> Result<DataType> {
        self.0.return_type(arguments)
    }

    fn state_fields(&self, args: StateFieldsArgs) -> Result<Vec<FieldRef>> {
        self.0.state_fields(args)
    }

    fn accumulator(&self, args: AccumulatorArgs) -> Result<Box<dyn Accumulator>> {
        Ok(Box::new(Charged { inner: self.0.accumulator(args)?, bytes: 0 }))
    }

    fn groups_accumulator_supported(&self, args: AccumulatorArgs) -> bool {
        self.0.groups_accumulator_supported(args)
    }

    fn create_groups_accumulator(&self, args: AccumulatorArgs) -> Result<Box<dyn GroupsAccumulator>> {
        Ok(Box::new(Charged { inner: self.0.create_groups_accumulator(args)?, bytes: 0 }))
    }

    fn supports_null_handling_clause(&self) -> bool {
        self.0.supports_null_handling_clause()
    }
}

#[derive(Debug)]
struct Charged<A> {
    inner: A,
    bytes: usize,
}

impl<A> Charged<A> {
    /// The values as they are to be kept.
    fn charge(&mut self, values: &[ArrayRef]) -> Result<Vec<ArrayRef>> {
        self.bytes += bytes_in(values);
        Ok(values.iter().map(compacted).collect::<crate::Result<_>>()?)
    }

    fn release(&mut self, values: &[ArrayRef], emitted: EmitTo) {
        self.bytes = if emitted == EmitTo::All { 0 } else { self.bytes.saturating_sub(bytes_in(values)) };
    }
}

impl Accumulator for Charged<Box<dyn Accumulator>> {
    fn update_batch(&mut self, values: &[ArrayRef]) -> Result<()> {
        let values = self.charge(values)?;
        self.inner.update_batch(&values)
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> Result<()> {
        let states = self.charge(states)?;
        self.inner.merge_batch(&states)
    }

    fn retract_batch(&mut self, values: &[ArrayRef]) -> Result<()> {
        self.bytes = self.bytes.saturating_sub(bytes_in(values));
        self.inner.retract_batch(values)
    }

    fn supports_retract_batch(&self) -> bool {
        self.inner.supports_retract_batch()
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        self.inner.state()
    }

    /// `OVER` asks for a list for each row, and reserves nothing for them.
    fn evaluate(&mut self) -> Result<ScalarValue> {
        ensure_available(0)?;
        self.inner.evaluate()
    }

    fn size(&self) -> usize {
        self.bytes
    }
}

impl GroupsAccumulator for Charged<Box<dyn GroupsAccumulator>> {
    fn update_batch(
        &mut self,
        values: &[ArrayRef],
        groups: &[usize],
        filter: Option<&BooleanArray>,
        group_count: usize,
    ) -> Result<()> {
        if filter.is_some_and(|filter| filter.true_count() == 0) {
            return self.inner.update_batch(values, groups, filter, group_count);
        }
        let values = self.charge(values)?;
        self.inner.update_batch(&values, groups, filter, group_count)
    }

    fn merge_batch(&mut self, states: &[ArrayRef], groups: &[usize], group_count: usize) -> Result<()> {
        let states = self.charge(states)?;
        self.inner.merge_batch(&states, groups, group_count)
    }

    fn convert_to_state(&self, values: &[ArrayRef], filter: Option<&BooleanArray>) -> Result<Vec<ArrayRef>> {
        self.inner.convert_to_state(values, filter)
    }

    fn state(&mut self, emit_to: EmitTo) -> Result<Vec<ArrayRef>> {
        self.inner.state(emit_to).inspect(|states| self.release(states, emit_to))
    }

    fn evaluate(&mut self, emit_to: EmitTo) -> Result<ArrayRef> {
        self.inner.evaluate(emit_to).inspect(|lists| self.release(std::slice::from_ref(lists), emit_to))
    }

    fn size(&self) -> usize {
        self.inner.size().max(self.bytes)
    }
}
