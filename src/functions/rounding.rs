//! Rounding numbers.

use datafusion::arrow::array::ArrayRef;

use super::table::Parameter::*;
use super::table::Returns::Derived;
use super::table::{Function, function};
use super::{Context, constant_integer, strict};
use crate::error::Result;
use crate::java::decimal::{Rounding, rescale, round_double};
use crate::kernel::Call;
use crate::typed::Typed;
use crate::types::TypeKind::{Decimal, Double, Float};
use crate::types::{FlinkType, MAX_DECIMAL_PRECISION};

pub(super) static FUNCTIONS: &[Function] = &[
    function(
        "ROUND",
        &[Numeric, Optional, Integer],
        Derived(rounded_type),
        |call| round(call, Rounding::HalfUp),
        "Rounds to so many places, or to none. Halves go away from zero.",
    ),
    function(
        "TRUNCATE",
        &[Numeric, Optional, Integer],
        Derived(rounded_type),
        |call| round(call, Rounding::Down),
        "Drops the digits after so many places.",
    ),
    function("FLOOR", &[Numeric], Derived(whole_type), |call| round(call, Rounding::Floor), "Rounds down."),
    function("CEIL", &[Numeric], Derived(whole_type), |call| round(call, Rounding::Ceiling), "Rounds up."),
    function("CEILING", &[Numeric], Derived(whole_type), |call| round(call, Rounding::Ceiling), "Rounds up."),
];

fn rounded_type(args: &mut [Typed], _: &Context) -> Result<FlinkType> {
    let kind = match (&args[0].data_type.kind, args.get(1).map_or(Some(0), constant_integer)) {
        (&Decimal(precision, scale), Some(places)) if places < scale.into() => {
            let places = places.max(0) as u8;
            Decimal((precision - scale + 1 + places).min(MAX_DECIMAL_PRECISION), places)
        }
        (other, _) => other.clone(),
    };
    Ok(strict(kind, args))
}

fn whole_type(args: &mut [Typed], _: &Context) -> Result<FlinkType> {
    Ok(match args[0].data_type.kind {
        Decimal(precision, _) => strict(Decimal(precision, 0), args),
        _ => args[0].data_type.clone(),
    })
}

fn round(call: &Call, rounding: Rounding) -> Result<ArrayRef> {
    /// No number has digits further from its point.
    const FURTHEST: i64 = 400;
    let places = call.integers_or(1, 0).map(|places| places.clamp(-FURTHEST, FURTHEST) as i32);
    if let Float | Double = call.output {
        let values = call.floats(0);
        return match rounding {
            Rounding::Floor => call.finish_floats(values.map(f64::floor)),
            Rounding::Ceiling => call.finish_floats(values.map(f64::ceil)),
            _ => call.write_floats(|row| Ok(Some(round_double(values.at(row), places.at(row), rounding)))),
        };
    }
    let (from, to) = (i32::from(call.args[0].kind.scale()), i32::from(call.output.scale()));
    if places.constant().is_some_and(|places| places.min(from) == to) {
        return call.write_rescaled(rounding);
    }
    let (values, _) = call.decimals(0);
    call.write_decimals(|row| {
        let kept = places.at(row).min(from);
        Ok(rescale(values.at(row), kept - from, rounding).and_then(|rounded| rescale(rounded, to - kept, rounding)))
    })
}
