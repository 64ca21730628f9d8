//! Powers, logarithms, trigonometry, signs and random numbers.

use std::f64::consts;

use datafusion::arrow::array::ArrayRef;
use datafusion::logical_expr::lit;
use parking_lot::Mutex;
use rand::RngExt;

use super::arithmetic::{self, map_number};
use super::table::Parameter::*;
use super::table::Returns::{Derived, Strict};
use super::table::{Function, function, rewrite};
use super::{Context, first_type};
use crate::error::{Result, failed};
use crate::java::decimal::power_of_ten;
use crate::kernel::{Call, Compute, Effect};
use crate::sql::ast::BinaryOp;
use crate::typed::Typed;
use crate::types::TypeKind::{Double, Int};

pub(super) static FUNCTIONS: &[Function] = &[
    function("ABS", &[Numeric], Derived(first_type), abs, "The absolute value."),
    function("SIGN", &[Numeric], Derived(first_type), sign, "-1, 0 or 1, in the type of the argument."),
    rewrite("MOD", &[Exact, Exact], modulo, "The remainder, with the sign of the dividend."),
    rewrite("PI", &[], |_, _| constant(consts::PI), "The number π."),
    rewrite("E", &[], |_, _| constant(consts::E), "Euler's number."),
    function(
        "POWER",
        &[Real, Real],
        Strict(Double),
        |call| of_two(call, power),
        "The first to the power of the second.",
    ),
    function(
        "LOG",
        &[Real, Optional, Real],
        Strict(Double),
        log,
        "The natural logarithm; with two arguments the base comes first.",
    ),
    function(
        "ATAN2",
        &[Real, Real],
        Strict(Double),
        |call| of_two(call, libm::atan2),
        "The angle of the point (y, x).",
    ),
    real("SQRT", |call| of_one(call, f64::sqrt), "The square root."),
    real("EXP", |call| of_one(call, f64::exp), "e to this power."),
    real("LN", log, "The natural logarithm."),
    real("LOG2", |call| of_one(call, |x| x.ln() / consts::LN_2), "The logarithm to base 2."),
    real("LOG10", |call| of_one(call, f64::log10), "The logarithm to base 10."),
    real("SIN", |call| of_one(call, f64::sin), "The sine."),
    real("COS", |call| of_one(call, f64::cos), "The cosine."),
    real("TAN", |call| of_one(call, f64::tan), "The tangent."),
    real("COT", |call| of_one(call, |x| 1.0 / x.tan()), "The cotangent."),
    // Java computes the inverse functions as `libm` does, which in the last bit is not always as the platform does.
    real("ASIN", |call| of_one(call, libm::asin), "The arc sine."),
    real("ACOS", |call| of_one(call, libm::acos), "The arc cosine."),
    real("ATAN", |call| of_one(call, libm::atan), "The arc tangent."),
    real("SINH", |call| of_one(call, f64::sinh), "The hyperbolic sine."),
    real("COSH", |call| of_one(call, f64::cosh), "The hyperbolic cosine."),
    real("TANH", |call| of_one(call, f64::tanh), "The hyperbolic tangent."),
    real("DEGREES", |call| of_one(call, f64::to_degrees), "Radians in degrees."),
    real("RADIANS", |call| of_one(call, f64::to_radians), "Degrees in radians."),
    function(
        "RAND",
        &[Optional, Integer],
        Strict(Double),
        random,
        "A random number from 0 up to 1. A seed gives Java's sequence.",
    )
    .with(Effect::Volatile),
    function(
        "RAND_INTEGER",
        &[Integer, Optional, Integer],
        Strict(Int),
        random_integer,
        "A random integer from 0 up to the last argument. A seed may come first.",
    )
    .with(Effect::Volatile),
];

const fn real(name: &'static str, kernel: Compute, summary: &'static str) -> Function {
    function(name, &[Real], Strict(Double), kernel, summary)
}

fn constant(value: f64) -> Result<Typed> {
    Ok(Typed::new(lit(value), Double.not_null()))
}

fn modulo(mut args: Vec<Typed>, context: &Context) -> Result<Typed> {
    arithmetic::apply(BinaryOp::Modulo, args.remove(0), args.remove(0), context)
}

pub(super) fn of_one(call: &Call, compute: impl Fn(f64) -> f64) -> Result<ArrayRef> {
    call.finish_floats(call.floats(0).map(move |value| unsigned_nan(compute(value))))
}

/// The processor gives NaN a sign, by which Arrow would sort it first. In Java it is always last.
#[inline(always)]
pub(super) fn unsigned_nan(value: f64) -> f64 {
    if value.is_nan() { f64::NAN.copysign(1.0) } else { value }
}

pub(super) fn of_two(call: &Call, compute: impl Fn(f64, f64) -> f64) -> Result<ArrayRef> {
    call.finish_floats(call.floats(0).zip(&call.floats(1), move |a, b| unsigned_nan(compute(a, b))))
}

fn log(call: &Call) -> Result<ArrayRef> {
    if call.has(1) { of_two(call, |base, x| x.ln() / base.ln()) } else { of_one(call, f64::ln) }
}

fn power(base: f64, exponent: f64) -> f64 {
    match exponent {
        2.0 => base * base,
        // C gives 1 here.
        _ if base.abs() == 1.0 && !exponent.is_finite() => f64::NAN,
        _ => base.powf(exponent),
    }
}

fn abs(call: &Call) -> Result<ArrayRef> {
    map_number(call, i64::wrapping_abs, i128::wrapping_abs, f64::abs)
}

fn sign(call: &Call) -> Result<ArrayRef> {
    let one = call.output.exact_digits().and_then(|(_, scale)| power_of_ten(scale.into())).unwrap_or(1);
    if call.output.exact_digits().is_some_and(|(precision, scale)| precision == scale) {
        // The type has no room for 1.
        let (values, _) = call.decimals(0);
        return call.write_decimals(|row| Ok(Some(values.at(row).signum() * one)));
    }
    map_number(
        call,
        i64::signum,
        move |value| if value == 0 { 0 } else { (one ^ (value >> 127)) - (value >> 127) },
        |value| if value == 0.0 { value } else { value.signum() },
    )
}

/// `java.util.Random`.
struct JavaRandom(u64);

impl JavaRandom {
    const MULTIPLIER: u64 = 0x5_deec_e66d;
    const MASK: u64 = (1 << 48) - 1;

    fn new(seed: i64) -> Self {
        Self((seed as u64 ^ Self::MULTIPLIER) & Self::MASK)
    }

    fn bits(&mut self, count: u32) -> i64 {
        self.0 = self.0.wrapping_mul(Self::MULTIPLIER).wrapping_add(11) & Self::MASK;
        (self.0 >> (48 - count)) as i64
    }

    fn double(&mut self) -> f64 {
        ((self.bits(26) << 27) + self.bits(27)) as f64 / (1_u64 << 53) as f64
    }

    /// For a bound from 1 to `i32::MAX`.
    fn below(&mut self, bound: i64) -> i64 {
        loop {
            let drawn = self.bits(31);
            if bound.count_ones() == 1 {
                return (bound * drawn) >> 31;
            }
            if drawn - drawn % bound + bound - 1 <= i32::MAX.into() {
                return drawn % bound;
            }
        }
    }
}

/// Gives `write` the generator for each row. A constant seed starts one sequence; a column starts one in each row.
fn with_generator(
    call: &Call,
    seeded: bool,
    write: impl FnOnce(&mut dyn FnMut(usize, &dyn Fn(&mut JavaRandom) -> f64) -> f64) -> Result<ArrayRef>,
) -> Result<ArrayRef> {
    if !seeded {
        let mut generator = JavaRandom::new(rand::rng().random());
        return write(&mut |_, draw| draw(&mut generator));
    }
    let seeds = call.integers(0);
    if !seeds.is_constant() {
        return write(&mut |row, draw| draw(&mut JavaRandom::new(seeds.at(row))));
    }
    let shared = call.state(|| Mutex::new(JavaRandom::new(seeds.at(0))));
    let mut generator = shared.lock();
    write(&mut |_, draw| draw(&mut generator))
}

fn random(call: &Call) -> Result<ArrayRef> {
    with_generator(call, call.has(0), |draw| call.write_floats(|row| Ok(Some(draw(row, &JavaRandom::double)))))
}

fn random_integer(call: &Call) -> Result<ArrayRef> {
    let bounds = call.integers(call.args.len() - 1);
    with_generator(call, call.has(1), |draw| {
        call.write_integers(|row| match bounds.at(row) {
            bound @ 1..=0x7fff_ffff => Ok(Some(draw(row, &|generator| generator.below(bound) as f64) as i64)),
            bound => Err(failed!("The bound of RAND_INTEGER must be a positive INT, not {bound}.")),
        })
    })
}
