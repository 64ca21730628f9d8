//! Between the storage types of plans and the Arrow types of the world outside.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, ListArray, MapArray, StructArray};
use datafusion::arrow::compute::{CastOptions, cast_with_options};
use datafusion::arrow::datatypes::{DataType, Decimal128Type, Field, Int64Type, TimeUnit, TimestampNanosecondType};
use datafusion::logical_expr::Expr;
use serde::{Deserialize, Serialize};

use crate::array_function::ArrayFunction;
use crate::error::{Result, failed, unsupported};
use crate::typed::Typed;
use crate::types::{FlinkType, TypeKind, timestamp};

/// The value in the Arrow type that users get.
pub(crate) fn export(value: Typed) -> Expr {
    let kind = value.data_type.kind;
    if kind.storage() == kind.to_arrow() { value.expr } else { Crossing { kind, outward: true }.call(value.expr) }
}

/// A value of any Arrow type, in the storage of the Flink type that holds it.
pub(crate) fn import(expr: Expr, field: &Field) -> Result<Typed> {
    let data_type = FlinkType::from_arrow(field)
        .ok_or_else(|| unsupported!("The Arrow type {} of '{}'", field.data_type(), field.name()))?;
    let storage = data_type.kind.storage();
    let expr = match field.data_type() {
        same if *same == storage => expr,
        // DataFusion sees through its own cast when it prunes.
        DataType::Utf8 | DataType::LargeUtf8 => datafusion::logical_expr::cast(expr, storage),
        _ => Crossing { kind: data_type.kind.clone(), outward: false }.call(expr),
    };
    Ok(Typed::new(expr, data_type))
}

/// [`export`] on an array.
pub(crate) fn export_array(array: &ArrayRef, kind: &TypeKind) -> Result<ArrayRef> {
    conform(array, kind, true)
}

fn arrow_type(kind: &TypeKind, outward: bool) -> DataType {
    if outward { kind.to_arrow() } else { kind.storage() }
}

fn conform(array: &ArrayRef, kind: &TypeKind, outward: bool) -> Result<ArrayRef> {
    let target = arrow_type(kind, outward);
    let checked = |to: &DataType| cast_with_options(array, to, &CastOptions { safe: false, ..Default::default() });
    let items = |items: &ArrayRef| kind.item().map_or(Ok(items.clone()), |item| conform(items, &item.kind, outward));
    Ok(match (array.data_type(), &target) {
        (from, to) if from == to => array.clone(),
        (DataType::Null, _) => checked(&target)?,
        (DataType::Dictionary(_, values), _) => conform(&checked(values)?, kind, outward)?,
        (DataType::LargeList(item) | DataType::FixedSizeList(item, _), _) => {
            conform(&checked(&DataType::List(item.clone()))?, kind, outward)?
        }
        (DataType::List(_), DataType::List(item)) => {
            let (_, offsets, values, nulls) = array.as_list::<i32>().clone().into_parts();
            Arc::new(ListArray::try_new(item.clone(), offsets, items(&values)?, nulls)?)
        }
        (DataType::Map(..), DataType::Map(entry, _)) if let DataType::Struct(pair) = entry.data_type() => {
            let (_, offsets, entries, nulls, _) = array.as_map().clone().into_parts();
            let columns = items(&(Arc::new(entries) as ArrayRef))?.as_struct().columns().to_vec();
            let entries = StructArray::try_new(pair.clone(), columns, None)?;
            Arc::new(MapArray::try_new(entry.clone(), offsets, entries, nulls, false)?)
        }
        (DataType::Struct(_), DataType::Struct(fields)) => {
            let pairs = array.as_struct().columns().iter().zip(kind.fields().unwrap_or_default());
            let columns = pairs.map(|(column, field)| conform(column, &field.data_type.kind, outward));
            let columns = columns.collect::<Result<_>>()?;
            Arc::new(StructArray::try_new_with_length(fields.clone(), columns, array.nulls().cloned(), array.len())?)
        }
        (&timestamp::WIDE, DataType::Timestamp(_, zone)) => {
            let narrow = |nanos| i64::try_from(nanos).map_err(|_| out_of_range(kind));
            let nanos = array.as_primitive::<Decimal128Type>().try_unary::<_, TimestampNanosecondType, _>(narrow)?;
            Arc::new(nanos.with_timezone_opt(zone.clone()))
        }
        (DataType::Timestamp(unit, _), &timestamp::WIDE) => {
            let factor: i64 = match unit {
                TimeUnit::Second => 1_000_000_000,
                TimeUnit::Millisecond => 1_000_000,
                TimeUnit::Microsecond => 1000,
                TimeUnit::Nanosecond => 1,
            };
            let counts = checked(&DataType::Int64)?;
            let nanos =
                counts.as_primitive::<Int64Type>().unary::<_, Decimal128Type>(|n| i128::from(n) * i128::from(factor));
            Arc::new(nanos.with_data_type(timestamp::WIDE))
        }
        _ => checked(&target)?,
    })
}

fn out_of_range(kind: &TypeKind) -> crate::Error {
    failed!(
        "A {kind} lies outside the years 1677 to 2262 that Arrow's nanoseconds hold. Cast it to a precision of 6 or less."
    )
}

/// [`conform`] as a function.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Crossing {
    kind: TypeKind,
    outward: bool,
}

impl ArrayFunction for Crossing {
    fn name(&self) -> &'static str {
        if self.outward { "TO_ARROW" } else { "FROM_ARROW" }
    }

    fn result_type(&self, _: &DataType) -> DataType {
        arrow_type(&self.kind, self.outward)
    }

    fn evaluate(&self, argument: &ArrayRef) -> Result<ArrayRef> {
        conform(argument, &self.kind, self.outward)
    }
}
