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
    let places = call.integers_or(1, 0);
    let places = |row| places.at(row).clamp(-FURTHEST, FURTHEST) as i32;
    if let Float | Double = call.output {
        let values = call.floats(0);
        return call.write_floats(|row| {
            Ok(Some(match rounding {
                Rounding::Floor => values.at(row).floor(),
                Rounding::Ceiling => values.at(row).ceil(),
                _ => round_double(values.at(row), places(row), rounding),
            }))
        });
    }
    let ((values, from), to) = (call.decimals(0), call.output.exact_digits().map_or(0, |(_, scale)| scale));
    let rounded = |row| {
        let kept = places(row).min(from.into());
        rescale(rescale(values.at(row), kept - i32::from(from), rounding)?, i32::from(to) - kept, rounding)
    };
    if call.output.is_integer() {
        return call.write_integers(|row| Ok(rounded(row).map(|value| value as i64)));
    }
    call.write_decimals(|row| Ok(rounded(row)))
}
