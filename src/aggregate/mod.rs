//! Flink's aggregate functions.
//!
//! Each is an expression over a few of DataFusion's aggregates, its *primitives*: `AVG` is a sum over a count, and
//! `LISTAGG` is a function of a gathered list. So `GROUP BY`, `OVER` and `MATCH_RECOGNIZE` share one definition.

mod collecting;
mod distinct;
mod finish;
mod frame;
mod gathered;
mod numeric;
mod only_row;

use std::sync::Arc;

use datafusion::functions::core::expr_fn::r#struct;
use datafusion::functions_aggregate::count::count_udaf;
use datafusion::functions_aggregate::first_last::{first_value_udaf, last_value_udaf};
use datafusion::functions_aggregate::min_max::{max_udaf, min_udaf};
use datafusion::logical_expr::expr::{AggregateFunction, NullTreatment};
use datafusion::logical_expr::{AggregateUDF, Expr, SortExpr, lit, when};
pub(crate) use distinct::count_distinct_udaf;
#[cfg(feature = "ballista")]
pub(crate) use finish::Finish;
pub(crate) use frame::Statistic;
#[cfg(feature = "ballista")]
pub(crate) use numeric::{Snapping, Widening};
#[cfg(feature = "ballista")]
pub(crate) use only_row::OnlyRow;
pub(crate) use only_row::only_row;

use crate::error::{Result, invalid};
use crate::functions::{Context, is_ordered};
use crate::typed::Typed;
use crate::types::{FlinkType, TypeKind};

/// A call with bound arguments.
pub(crate) struct Call<'a> {
    pub name: &'a str,
    pub args: Vec<Typed>,
    pub distinct: bool,
    pub ignore_nulls: Option<bool>,
    /// The order of the rows of a group, for functions that depend on it.
    pub order: Vec<SortExpr>,
    /// Whether the function may see no row at all.
    pub may_be_empty: bool,
    /// Whether rows also leave it, as they do an `OVER` frame.
    pub slides: bool,
    pub context: &'a Context,
    /// Has a primitive computed, and gives the column that will hold it.
    pub compute: &'a mut dyn FnMut(Primitive) -> Result<Expr>,
}

/// A call of one of DataFusion's aggregates.
#[derive(Debug, Clone)]
pub(crate) struct Primitive {
    pub function: Arc<AggregateUDF>,
    pub args: Vec<Expr>,
    pub distinct: bool,
    pub filter: Option<Expr>,
    pub order: Vec<SortExpr>,
    pub ignore_nulls: bool,
}

impl Primitive {
    pub(crate) fn new(function: Arc<AggregateUDF>, argument: Expr) -> Self {
        Self { function, args: vec![argument], distinct: false, filter: None, order: vec![], ignore_nulls: false }
    }

    pub(crate) fn count_rows() -> Self {
        Self::new(count_udaf(), lit(1_i64))
    }

    /// Also leaves out the rows for which `condition` is not true.
    pub(crate) fn filtered(self, condition: Option<Expr>) -> Self {
        Self { filter: self.filter.into_iter().chain(condition).reduce(Expr::and), ..self }
    }

    pub(crate) fn into_expr(self) -> Expr {
        let Self { function, args, distinct, filter, order, ignore_nulls } = self;
        let nulls = ignore_nulls.then_some(NullTreatment::IgnoreNulls);
        Expr::AggregateFunction(AggregateFunction::new_udf(
            function,
            args,
            distinct,
            filter.map(Box::new),
            order,
            nulls,
        ))
    }
}

/// Gives `None` for arguments that fit no signature.
type Definition = fn(&mut Call) -> Result<Option<Typed>>;

const FUNCTIONS: &[(&str, &str, Definition)] = &[
    ("APPROX_COUNT_DISTINCT", "value", count_distinct),
    ("ARRAY_AGG", "value", collecting::array_agg),
    ("AVG", "number", numeric::avg),
    ("BITMAP_AND_AGG", "BITMAP", collecting::bitmap),
    ("BITMAP_AND_CARDINALITY_AGG", "BITMAP", collecting::bitmap),
    ("BITMAP_BUILD_AGG", "INT", collecting::bitmap),
    ("BITMAP_BUILD_CARDINALITY_AGG", "INT", collecting::bitmap),
    ("BITMAP_OR_AGG", "BITMAP", collecting::bitmap),
    ("BITMAP_OR_CARDINALITY_AGG", "BITMAP", collecting::bitmap),
    ("BITMAP_XOR_AGG", "BITMAP", collecting::bitmap),
    ("BITMAP_XOR_CARDINALITY_AGG", "BITMAP", collecting::bitmap),
    ("COLLECT", "value", collecting::collect),
    ("COUNT", "* | value, ..", count),
    ("FIRST_VALUE", "value", |call| pick(call, first_value_udaf())),
    ("JSON_ARRAYAGG", "value", collecting::json_array),
    ("JSON_OBJECTAGG", "KEY string VALUE value", collecting::json_object),
    ("LAST_VALUE", "value", |call| pick(call, last_value_udaf())),
    ("LISTAGG", "string [, constant string]", collecting::listagg),
    ("MAX", "comparable value", |call| extreme(call, max_udaf())),
    ("MIN", "comparable value", |call| extreme(call, min_udaf())),
    ("PERCENTILE", "number, number | ARRAY<number> [, integer]", collecting::percentile),
    ("SINGLE_VALUE", "value", single_value),
    ("STDDEV", "number", numeric::spread),
    ("STDDEV_POP", "number", numeric::spread),
    ("STDDEV_SAMP", "number", numeric::spread),
    ("SUM", "number", numeric::sum),
    ("VARIANCE", "number", numeric::spread),
    ("VAR_POP", "number", numeric::spread),
    ("VAR_SAMP", "number", numeric::spread),
];

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    FUNCTIONS.iter().map(|(name, ..)| *name)
}

/// Binds a call of a function in [`names`].
pub(crate) fn bind(mut call: Call) -> Result<Typed> {
    let name = call.name;
    let (_, signature, define) =
        FUNCTIONS.iter().find(|entry| entry.0 == name).ok_or_else(|| invalid!("No aggregate {name}."))?;
    define(&mut call)?.ok_or_else(|| {
        let types: Vec<_> = call.args.iter().map(|arg| arg.data_type.to_string()).collect();
        invalid!("Cannot apply {name} to ({}). It takes {name}({signature}).", types.join(", "))
    })
}

impl Call<'_> {
    /// The argument of a function that takes one, of a kind that `accepts`.
    fn only(&self, accepts: fn(&TypeKind) -> bool) -> Option<Typed> {
        match self.args.as_slice() {
            [only] if accepts(&only.data_type.kind) => Some(only.clone()),
            _ => None,
        }
    }

    fn primitive(&mut self, function: Arc<AggregateUDF>, argument: Expr) -> Result<Expr> {
        (self.compute)(Primitive { distinct: self.distinct, ..Primitive::new(function, argument) })
    }

    fn count_of(&self, argument: Expr) -> Primitive {
        let function = if self.distinct { count_distinct_udaf() } else { count_udaf() };
        Primitive { distinct: self.distinct, ..Primitive::new(function, argument) }
    }

    /// The type of a result that is NULL when no value of the first argument is known.
    fn result_type(&self, kind: TypeKind) -> FlinkType {
        kind.with_nullable(self.may_be_empty || self.args.first().is_some_and(|arg| arg.data_type.nullable))
    }

    fn cast(&self, value: Typed, to: &TypeKind) -> Result<Typed> {
        crate::cast::cast(value, to, &self.context.zone)
    }
}

fn is_typed(kind: &TypeKind) -> bool {
    *kind != TypeKind::Null
}

fn count(call: &mut Call) -> Result<Option<Typed>> {
    let values: Vec<_> = call.args.iter().map(|arg| arg.expr.clone()).collect();
    let primitive = match call.args.as_slice() {
        [] => Primitive::count_rows(),
        [only] if !call.distinct && !only.data_type.nullable => Primitive::count_rows(),
        [only] => call.count_of(only.expr.clone()),
        _ => call
            .count_of(r#struct(values.clone()))
            .filtered(values.into_iter().map(Expr::is_not_null).reduce(Expr::and)),
    };
    Ok(Some(Typed::new((call.compute)(primitive)?, TypeKind::BigInt.not_null())))
}

fn count_distinct(call: &mut Call) -> Result<Option<Typed>> {
    call.distinct = true;
    if call.args.is_empty() { Ok(None) } else { count(call) }
}

fn extreme(call: &mut Call, function: Arc<AggregateUDF>) -> Result<Option<Typed>> {
    let Some(value) = call.only(|kind| is_typed(kind) && is_ordered(kind)) else { return Ok(None) };
    let result = (call.compute)(Primitive::new(function, value.expr))?;
    Ok(Some(Typed::new(result, call.result_type(value.data_type.kind))))
}

/// `FIRST_VALUE` and `LAST_VALUE`, which pass over NULL.
fn pick(call: &mut Call, function: Arc<AggregateUDF>) -> Result<Option<Typed>> {
    let Some(value) = call.only(is_typed) else { return Ok(None) };
    let known = value.data_type.nullable.then(|| value.expr.clone().is_not_null());
    // Unless it ignores NULL, DataFusion's `last_value` overflows on a sorted batch that the filter has emptied.
    let primitive = Primitive { order: call.order.clone(), ignore_nulls: true, ..Primitive::new(function, value.expr) };
    Ok(Some(Typed::new((call.compute)(primitive.filtered(known))?, call.result_type(value.data_type.kind))))
}

fn single_value(call: &mut Call) -> Result<Option<Typed>> {
    let Some(value) = call.only(is_typed) else { return Ok(None) };
    let (count, first) = ((call.compute)(Primitive::count_rows())?, call.primitive(first_value_udaf(), value.expr)?);
    Ok(Some(Typed::new(when(only_row(count), first).end()?, call.result_type(value.data_type.kind))))
}
