//! Evaluates terms and conditions for many matches at once.

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, Decimal128Array, Int64Array, UInt32Array, new_empty_array};
use datafusion::arrow::buffer::{BooleanBuffer, NullBuffer};
use datafusion::arrow::compute::{concat, take};
use datafusion::arrow::datatypes::{DataType, Decimal128Type, Field, Int64Type, Schema, SchemaRef};
use datafusion::common::DFSchema;
use datafusion::error::Result;
use datafusion::execution::context::SessionContext;
use datafusion::logical_expr::{AggregateUDF, EmitTo, Expr};
use datafusion::physical_expr::aggregate::AggregateExprBuilder;
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_expr::{GroupsAccumulatorAdapter, PhysicalExpr};

use super::super::batch_of;
use super::{Matches, Pick, Term};
use crate::footprint::estimated_bytes;
use crate::process_memory::ensure_available;

/// A condition over the fields of some terms.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "ballista",
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "Shipped", try_from = "Shipped")
)]
pub(crate) struct MatchCondition {
    /// The one expression. It is in an array, which lets `PartialEq` be derived.
    expr: [Arc<dyn PhysicalExpr>; 1],
    schema: SchemaRef,
    terms: Vec<Term>,
}

impl MatchCondition {
    pub(crate) fn new(condition: Expr, terms: Vec<Term>) -> Result<Self> {
        let schema = Arc::new(Schema::new(terms.iter().map(|term| term.field.clone()).collect::<Vec<_>>()));
        let expr = SessionContext::new().create_physical_expr(condition, &DFSchema::try_from(Arc::clone(&schema))?)?;
        Ok(Self { expr: [expr], schema, terms })
    }
}

#[cfg(feature = "ballista")]
#[derive(serde::Serialize, serde::Deserialize)]
struct Shipped(crate::wire::Expressions, Vec<Term>);

#[cfg(feature = "ballista")]
impl From<MatchCondition> for Shipped {
    fn from(MatchCondition { expr, schema, terms }: MatchCondition) -> Self {
        Self(crate::wire::Expressions { schema, exprs: expr.into() }, terms)
    }
}

#[cfg(feature = "ballista")]
impl TryFrom<Shipped> for MatchCondition {
    type Error = &'static str;

    fn try_from(Shipped(condition, terms): Shipped) -> Result<Self, Self::Error> {
        let expr = condition.exprs.try_into().map_err(|_| "a condition is one expression")?;
        Ok(Self { expr, schema: condition.schema, terms })
    }
}

/// Where a condition is true, and neither false nor NULL.
pub(super) fn holds(condition: &ArrayRef) -> BooleanBuffer {
    let condition = condition.as_boolean();
    condition.nulls().map_or_else(|| condition.values().clone(), |nulls| condition.values() & nulls.inner())
}

/// The operator's value arguments, for all rows of some keys.
pub(super) struct Values {
    pub columns: Vec<ArrayRef>,
    /// For each column, made when first needed.
    totals: Vec<OnceCell<RunningTotals>>,
}

/// The count and exact sum of the values before each row. They make a growing `SUM` or `COUNT` one subtraction.
struct RunningTotals {
    counts: Vec<i64>,
    sums: Option<Vec<i128>>,
}

impl RunningTotals {
    fn new(column: &ArrayRef) -> Self {
        fn running<T: Copy + Default>(values: impl Iterator<Item = T>, add: fn(T, T) -> T) -> Vec<T> {
            let mut totals = vec![T::default()];
            values.for_each(|value| totals.push(add(totals[totals.len() - 1], value)));
            totals
        }
        let sum = |values: &mut dyn Iterator<Item = Option<i128>>| {
            running(values.map(|v| v.unwrap_or(0)), i128::wrapping_add)
        };
        let sums = match column.data_type() {
            DataType::Int64 => {
                Some(sum(&mut column.as_primitive::<Int64Type>().iter().map(|value| value.map(i128::from))))
            }
            DataType::Decimal128(..) => Some(sum(&mut column.as_primitive::<Decimal128Type>().iter())),
            _ => None,
        };
        let nulls = column.logical_nulls();
        let known = (0..column.len()).map(|row| i64::from(nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row))));
        Self { counts: running(known, i64::wrapping_add), sums }
    }
}

/// The most rows that are copied at once for an aggregate.
const ROWS_PER_UPDATE: usize = 1 << 16;

impl Values {
    pub(super) fn new(columns: Vec<ArrayRef>) -> Self {
        Self { totals: columns.iter().map(|_| OnceCell::new()).collect(), columns }
    }

    pub(super) fn test(&self, condition: &MatchCondition, matches: &Matches) -> Result<BooleanBuffer> {
        let columns = condition.terms.iter().map(|term| self.term(term, matches)).collect::<Result<_>>()?;
        let batch = batch_of(&condition.schema, columns, matches.len())?;
        Ok(holds(&condition.expr[0].evaluate(&batch)?.into_array(matches.len())?))
    }

    pub(super) fn term(&self, term: &Term, matches: &Matches) -> Result<ArrayRef> {
        let (start, end) = term.variable.map_or((0, matches.width - 1), |variable| (variable, variable + 1));
        let ranges = matches.iter().map(|bounds| bounds[start]..bounds[end]);
        let (offset, from_first) = match &term.pick {
            Pick::First(offset) => (*offset, true),
            Pick::Last(offset) => (*offset, false),
            Pick::Aggregate { function, distinct } => {
                let ranges: Vec<_> = ranges.map(|range| range.start as usize..range.end as usize).collect();
                return match self.subtract_totals(term, function, &ranges).filter(|_| !distinct) {
                    Some(result) => Ok(result),
                    None => self.accumulate(term, function, *distinct, &ranges),
                };
            }
        };
        let exists = |range: &Range<u32>| range.end - range.start > offset;
        let rows = ranges.clone().map(|range| match exists(&range) {
            false => 0,
            true if from_first => range.start + offset,
            true => range.end - 1 - offset,
        });
        let nulls =
            ranges.clone().any(|range| !exists(&range)).then(|| ranges.clone().map(|range| exists(&range)).collect());
        Ok(take(&self.columns[term.value], &UInt32Array::new(rows.collect(), nulls), None)?)
    }

    fn subtract_totals(&self, term: &Term, function: &AggregateUDF, ranges: &[Range<usize>]) -> Option<ArrayRef> {
        let totals = || self.totals[term.value].get_or_init(|| RunningTotals::new(&self.columns[term.value]));
        let counts = || ranges.iter().map(|range| totals().counts[range.end] - totals().counts[range.start]);
        let sums = match function.name() {
            "count" => return Some(Arc::new(Int64Array::from_iter_values(counts()))),
            "sum" => totals().sums.as_ref()?,
            _ => return None,
        };
        let sums = ranges.iter().map(|range| sums[range.end].wrapping_sub(sums[range.start]));
        let nulls = Some(counts().map(|count| count > 0).collect::<NullBuffer>());
        Some(match term.field.data_type() {
            DataType::Int64 => Arc::new(Int64Array::new(sums.map(|sum| sum as i64).collect(), nulls)),
            decimal => Arc::new(Decimal128Array::new(sums.collect(), nulls).with_data_type(decimal.clone())),
        })
    }

    fn accumulate(
        &self,
        term: &Term,
        function: &Arc<AggregateUDF>,
        distinct: bool,
        ranges: &[Range<usize>],
    ) -> Result<ArrayRef> {
        let column = &self.columns[term.value];
        let aggregate = AggregateExprBuilder::new(Arc::clone(function), vec![Arc::new(Column::new("value", 0))])
            .schema(Arc::new(Schema::new(vec![Field::new("value", column.data_type().clone(), true)])))
            .alias(term.field.name())
            .with_distinct(distinct)
            .build()
            .map(Arc::new)?;
        let (mut results, mut remaining) = (vec![new_empty_array(term.field.data_type())], ranges);
        let mut gathered = 0;
        while !remaining.is_empty() {
            let (mut rows, mut groups, mut taken) = (Vec::new(), Vec::new(), 0);
            while taken < remaining.len() && rows.len() < ROWS_PER_UPDATE {
                rows.extend(remaining[taken].clone().map(|row| row as u32));
                groups.resize(rows.len(), taken);
                taken += 1;
            }
            remaining = &remaining[taken..];
            // Matches overlap, so the lists that they gather can far outgrow their rows.
            gathered += results.last().map_or(0, |last| estimated_bytes(last, 0..last.len()));
            ensure_available(gathered)?;
            let factory = Arc::clone(&aggregate);
            let mut accumulator = match aggregate.groups_accumulator_supported() {
                true => aggregate.create_groups_accumulator()?,
                false => Box::new(GroupsAccumulatorAdapter::new(move || factory.create_accumulator())),
            };
            // A NULL for each group, which aggregates skip: DataFusion assumes that no group is empty.
            groups.extend(0..taken);
            let rows: UInt32Array = rows.into_iter().map(Some).chain(std::iter::repeat_n(None, taken)).collect();
            let present = datafusion::arrow::compute::is_not_null(&rows)?;
            accumulator.update_batch(&[take(column, &rows, None)?], &groups, Some(&present), taken)?;
            results.push(accumulator.evaluate(EmitTo::All)?);
        }
        Ok(concat(&results.iter().map(AsRef::as_ref).collect::<Vec<_>>())?)
    }
}
