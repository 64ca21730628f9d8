//! Sums and variances of `DOUBLE` over a frame that rows enter and leave.
//!
//! DataFusion subtracts a row that leaves. That cannot undo a NaN or an infinity, nor bring back the digits that a large
//! value pushed out. Here a result is only ever made of the rows that are in the frame.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray};
use datafusion::arrow::datatypes::{DataType, Float64Type};
use datafusion::common::{ScalarValue, not_impl_err};
use datafusion::error::Result;
use datafusion::logical_expr::function::AccumulatorArgs;
use datafusion::logical_expr::{Accumulator, AggregateUDF, AggregateUDFImpl, Signature, Volatility};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Statistic {
    Sum,
    PopulationVariance,
    SampleVariance,
}

impl Statistic {
    #[cfg(feature = "ballista")]
    pub(crate) const ALL: [Self; 3] = [Self::Sum, Self::PopulationVariance, Self::SampleVariance];

    /// To be called with `OVER`, and without `DISTINCT`.
    pub(crate) fn udaf(self) -> Arc<AggregateUDF> {
        let signature = Signature::exact(vec![DataType::Float64], Volatility::Immutable);
        Arc::new(FrameFunction { statistic: self, signature }.into())
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct FrameFunction {
    statistic: Statistic,
    signature: Signature,
}

impl AggregateUDFImpl for FrameFunction {
    fn name(&self) -> &str {
        match self.statistic {
            Statistic::Sum => "frame_sum",
            Statistic::PopulationVariance => "frame_var_pop",
            Statistic::SampleVariance => "frame_var_samp",
        }
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(DataType::Float64)
    }

    fn accumulator(&self, _: AccumulatorArgs) -> Result<Box<dyn Accumulator>> {
        Ok(Box::new(Queue::new(self.statistic, false)))
    }

    fn create_sliding_accumulator(&self, _: AccumulatorArgs) -> Result<Box<dyn Accumulator>> {
        Ok(Box::new(Queue::new(self.statistic, true)))
    }
}

/// What the statistics need to know of some values.
#[derive(Debug, Clone, Copy, Default)]
struct Moments {
    count: usize,
    sum: f64,
    mean: f64,
    /// The sum of the squared distances from the mean.
    squares: f64,
}

impl Moments {
    fn of(value: f64) -> Self {
        Self { count: 1, sum: value, mean: value, squares: if value.is_finite() { 0.0 } else { f64::NAN } }
    }

    fn then(self, later: Self) -> Self {
        if self.count == 0 || later.count == 0 {
            return if self.count == 0 { later } else { self };
        }
        let count = self.count + later.count;
        let (distance, share) = (later.mean - self.mean, later.count as f64 / count as f64);
        let squares = self.squares + later.squares + distance * distance * share * self.count as f64;
        Self { count, sum: self.sum + later.sum, mean: self.mean + distance * share, squares }
    }
}

/// The values of a frame as two stacks, which takes constant time a row on average.
#[derive(Debug)]
struct Queue {
    statistic: Statistic,
    /// For each older value, the moments from it to the last of the older values. The oldest is on top.
    older: Vec<Moments>,
    /// The values since. A frame that no row leaves does not keep them.
    newer: Option<Vec<f64>>,
    of_newer: Moments,
}

impl Queue {
    fn new(statistic: Statistic, slides: bool) -> Self {
        Self { statistic, older: Vec::new(), newer: slides.then(Vec::new), of_newer: Moments::default() }
    }

    fn of_older(&self) -> Moments {
        self.older.last().copied().unwrap_or_default()
    }
}

impl Accumulator for Queue {
    fn update_batch(&mut self, values: &[ArrayRef]) -> Result<()> {
        for value in values[0].as_primitive::<Float64Type>().iter().flatten() {
            self.of_newer = self.of_newer.then(Moments::of(value));
            self.newer.iter_mut().for_each(|newer| newer.push(value));
        }
        Ok(())
    }

    /// Rows leave in the order in which they entered.
    fn retract_batch(&mut self, values: &[ArrayRef]) -> Result<()> {
        for _ in values[0].null_count()..values[0].len() {
            if self.older.is_empty() {
                while let Some(value) = self.newer.as_mut().and_then(Vec::pop) {
                    self.older.push(Moments::of(value).then(self.of_older()));
                }
                self.of_newer = Moments::default();
            }
            self.older.pop();
        }
        Ok(())
    }

    fn supports_retract_batch(&self) -> bool {
        self.newer.is_some()
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        let Moments { count, sum, squares, .. } = self.of_older().then(self.of_newer);
        Ok(ScalarValue::Float64(match self.statistic {
            Statistic::Sum => (count > 0).then_some(sum),
            Statistic::PopulationVariance => (count > 0).then(|| squares / count as f64),
            Statistic::SampleVariance => (count > 1).then(|| squares / (count - 1) as f64),
        }))
    }

    fn size(&self) -> usize {
        let newer = self.newer.as_ref().map_or(0, Vec::capacity);
        size_of::<Self>() + self.older.capacity() * size_of::<Moments>() + newer * size_of::<f64>()
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        not_impl_err!("A window's aggregate is not computed in parts.")
    }

    fn merge_batch(&mut self, _: &[ArrayRef]) -> Result<()> {
        self.state().map(drop)
    }
}
