//! Sums, means and spreads.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray, Decimal256Array};
use datafusion::arrow::datatypes::{DECIMAL256_MAX_PRECISION, DataType, Decimal128Type, Float64Type, i256};
use datafusion::functions_aggregate::sum::sum_udaf;
use datafusion::functions_aggregate::variance::{var_pop_udaf, var_samp_udaf};
use datafusion::logical_expr::{cast, try_cast};
use serde::{Deserialize, Serialize};

use super::collecting::gather;
use super::finish::Outcome;
use super::{Call, Statistic};
use crate::array_function::ArrayFunction;
use crate::error::Result;
use crate::functions;
use crate::sql::ast::BinaryOp;
use crate::typed::Typed;
use crate::types::{MAX_DECIMAL_PRECISION, TypeKind};

/// The most digits of values of which 10^10 can be added up without passing 38 digits.
const SAFELY_SUMMED_DIGITS: u8 = 28;

/// Decimals in 256 bits. Arrow's cast would multiply each by 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Widening {
    scale: u8,
}

impl ArrayFunction for Widening {
    fn name(&self) -> &'static str {
        "widened"
    }

    fn result_type(&self, _: &DataType) -> DataType {
        DataType::Decimal256(DECIMAL256_MAX_PRECISION, self.scale as i8)
    }

    fn evaluate(&self, argument: &ArrayRef) -> Result<ArrayRef> {
        let wide: Decimal256Array = argument.as_primitive::<Decimal128Type>().unary(i256::from_i128);
        Ok(Arc::new(wide.with_data_type(self.result_type(argument.data_type()))))
    }
}

/// Moves a `DOUBLE` to the whole number that it misses by rounding errors alone. Those depend on the order of the rows,
/// and would decide whether a spread of 4 is cut to 3.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Snapping;

impl ArrayFunction for Snapping {
    fn name(&self) -> &'static str {
        "snapped"
    }

    fn result_type(&self, _: &DataType) -> DataType {
        DataType::Float64
    }

    fn evaluate(&self, argument: &ArrayRef) -> Result<ArrayRef> {
        const RELATIVE_ERROR: f64 = 1e-12;
        let snap = |value: f64| if value.ceil() - value <= value * RELATIVE_ERROR { value.ceil() } else { value };
        Ok(Arc::new(argument.as_primitive::<Float64Type>().unary::<_, Float64Type>(snap)))
    }
}

/// The sum as a `BIGINT`, a `DOUBLE`, or a `DECIMAL` of 38 digits that is NULL when it overflows.
fn wide_sum(call: &mut Call, value: Typed) -> Result<Typed> {
    let wide = match value.data_type.kind {
        TypeKind::Decimal(_, scale) => TypeKind::Decimal(MAX_DECIMAL_PRECISION, scale),
        ref kind if kind.is_integer() => TypeKind::BigInt,
        _ => TypeKind::Double,
    };
    if call.distinct && call.slides && wide != TypeKind::BigInt {
        // DataFusion slides a distinct sum of integers only.
        let value = call.cast(value, &wide)?.expr;
        return gather(call, vec![value], true, Outcome::Sum, wide.nullable());
    }
    let sum = match value.data_type.kind {
        TypeKind::Decimal(..=SAFELY_SUMMED_DIGITS, _) => cast(call.primitive(sum_udaf(), value.expr)?, wide.storage()),
        TypeKind::Decimal(_, scale) => {
            try_cast(call.primitive(sum_udaf(), Widening { scale }.call(value.expr))?, wide.storage())
        }
        _ if call.slides && wide == TypeKind::Double => {
            call.primitive(Statistic::Sum.udaf(), call.cast(value, &wide)?.expr)?
        }
        _ => call.primitive(sum_udaf(), call.cast(value, &wide)?.expr)?,
    };
    Ok(Typed::new(sum, wide.nullable()))
}

/// The type of a mean or spread of values of a kind.
fn mean_kind(kind: &TypeKind) -> TypeKind {
    match kind {
        TypeKind::Decimal(_, scale) => TypeKind::Decimal(MAX_DECIMAL_PRECISION, (*scale).max(6)),
        other => other.clone(),
    }
}

fn result(call: &Call, value: Typed, kind: TypeKind) -> Result<Option<Typed>> {
    let value = if kind.is_approximate() { functions::without_nan_sign(value, &call.context.zone) } else { value };
    Ok(Some(Typed::new(call.cast(value, &kind)?.expr, call.result_type(kind))))
}

pub(super) fn sum(call: &mut Call) -> Result<Option<Typed>> {
    let Some(value) = call.only(TypeKind::is_numeric) else { return Ok(None) };
    let sum = wide_sum(call, value.clone())?;
    let kind = if matches!(value.data_type.kind, TypeKind::Decimal(..)) { &sum } else { &value }.data_type.kind.clone();
    result(call, sum, kind)
}

pub(super) fn avg(call: &mut Call) -> Result<Option<Typed>> {
    let Some(value) = call.only(TypeKind::is_numeric) else { return Ok(None) };
    let sum = wide_sum(call, value.clone())?;
    let count = call.count_of(value.expr);
    let count = Typed::new((call.compute)(count)?, TypeKind::BigInt.not_null());
    // With no values the sum is NULL, so the zero count is never divided by.
    let mean = functions::binary(BinaryOp::Divide, sum, count, call.context)?;
    result(call, mean, mean_kind(&value.data_type.kind))
}

pub(super) fn spread(call: &mut Call) -> Result<Option<Typed>> {
    let Some(value) = call.only(TypeKind::is_numeric) else { return Ok(None) };
    let (of_sample, kind) = (!call.name.ends_with("_POP"), mean_kind(&value.data_type.kind));
    let (value, double) = (call.cast(value, &TypeKind::Double)?.expr, TypeKind::Double.nullable());
    let mut spread = if call.distinct && call.slides {
        // DataFusion's distinct variance cannot slide.
        gather(call, vec![value], true, Outcome::Variance { of_sample }, double)?
    } else {
        let function = match (call.slides, of_sample) {
            (true, true) => Statistic::SampleVariance.udaf(),
            (true, false) => Statistic::PopulationVariance.udaf(),
            (false, true) => var_samp_udaf(),
            (false, false) => var_pop_udaf(),
        };
        Typed::new(call.primitive(function, value)?, double)
    };
    if call.name.starts_with("STDDEV") {
        // DataFusion's own deviations refuse `DISTINCT`.
        spread = functions::call("SQRT", vec![spread], call.context)?;
    }
    if kind.is_integer() {
        spread.expr = Snapping.call(spread.expr);
    }
    result(call, spread, kind)
}
