//! The `datagen` connector: sequences and random values.

mod generator;

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::{Schema, SchemaRef};
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::{DFSchema, Result as PlanResult};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::expr_rewriter::unnormalize_col;
use datafusion::logical_expr::utils::conjunction;
use datafusion::logical_expr::{Expr, TableProviderFilterPushDown, TableType};
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_expr::{PhysicalExpr, PhysicalSortExpr};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::filter::batch_filter;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::streaming::{PartitionStream, StreamingTableExec};
use futures::StreamExt;
use generator::Generator;

use super::{ARRIVAL, Connector, TableContext, arrival_field};
use crate::error::Result;
use crate::format::batch_of;
use crate::types::TypeKind;

/// Fewer rows than this are not worth another core.
const ROWS_PER_PARTITION: u64 = 1 << 18;
/// About the most memory that a batch takes.
const BATCH_BYTES: u64 = 16 << 20;

#[derive(Debug)]
pub(super) struct Datagen;

impl Connector for Datagen {
    fn source(&self, table: &TableContext<'_>) -> Result<Arc<dyn TableProvider>> {
        let (options, zone) = (&table.options, table.settings.zone());
        let mut generators = Vec::new();
        for column in table.read_columns() {
            generators.push(Generator::new(&column.data_type, &options.under("fields").under(&column.name), zone)?);
        }
        let count = options.parse("number-of-rows", "a whole number", |text| text.trim().parse().ok())?;
        let rows = generators.iter().filter_map(Generator::length).chain(count).min();
        generators.push(Generator::sequence(0..=i64::MAX, TypeKind::BigInt, zone));
        let rate = options.parse("rows-per-second", "above 0", |text| text.trim().parse().ok().filter(|n| *n > 0))?;
        let fields: Vec<_> =
            table.source_schema().fields().iter().cloned().chain([Arc::new(arrival_field())]).collect();
        let schema = Arc::new(Schema::new(fields));
        Ok(Arc::new(Generated { schema, generators: generators.into(), rows, rows_per_second: rate.unwrap_or(10_000) }))
    }
}

#[derive(Debug)]
struct Generated {
    schema: SchemaRef,
    generators: Arc<[Generator]>,
    /// `None` if there is no end.
    rows: Option<u64>,
    rows_per_second: u64,
}

/// Whether a table is a `datagen` table with no end.
pub(crate) fn is_endless(table: &dyn TableProvider) -> bool {
    table.downcast_ref::<Generated>().is_some_and(|generated| generated.rows.is_none())
}

#[async_trait]
impl TableProvider for Generated {
    fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    /// DataFusion's own filter would hold back the rows of a slow stream until it had a full batch.
    fn supports_filters_pushdown(&self, filters: &[&Expr]) -> PlanResult<Vec<TableProviderFilterPushDown>> {
        let support = |filter: &&Expr| match self.rows.is_none() && super::is_plain_filter(filter) {
            true => TableProviderFilterPushDown::Exact,
            false => TableProviderFilterPushDown::Unsupported,
        };
        Ok(filters.iter().map(support).collect())
    }

    async fn scan(
        &self,
        session: &dyn Session,
        projection: Option<&Vec<usize>>,
        filters: &[Expr],
        limit: Option<usize>,
    ) -> PlanResult<Arc<dyn ExecutionPlan>> {
        let all: Vec<usize> = (0..self.generators.len()).collect();
        let projection = projection.unwrap_or(&all);
        let arrival = projection.iter().position(|index| index + 1 == all.len());
        let order = arrival.map(|at| [PhysicalSortExpr::new_default(Arc::new(Column::new(ARRIVAL, at)))].into());
        let (made, projection) = if filters.is_empty() { (projection, None) } else { (&all, Some(projection)) };
        let schema = Arc::new(self.schema.project(made)?);
        let names = DFSchema::try_from(Arc::clone(&schema))?;
        let filter = conjunction(filters.iter().cloned().map(unnormalize_col));
        let filter = filter.map(|filter| session.create_physical_expr(filter, &names)).transpose()?;

        let enough = limit.filter(|_| filter.is_none()).map(|limit| limit as u64);
        let rows = self.rows.into_iter().chain(enough).min();
        let cores = session.config().target_partitions().max(1) as u64;
        let parts = rows.map_or(1, |rows| (rows / ROWS_PER_PARTITION).clamp(1, cores));
        let share = rows.unwrap_or(u64::MAX).div_ceil(parts);
        let part = |part: u64| -> Arc<dyn PartitionStream> {
            Arc::new(Part {
                schema: Arc::clone(&schema),
                generators: made.iter().map(|index| self.generators[*index].clone()).collect(),
                filter: filter.clone(),
                rows: part * share..(part + 1).saturating_mul(share).min(rows.unwrap_or(u64::MAX)),
                rows_per_second: rows.is_none().then_some(self.rows_per_second),
            })
        };
        let (parts, is_endless) = ((0..parts).map(part).collect(), rows.is_none() && limit.is_none());
        Ok(Arc::new(StreamingTableExec::try_new(Arc::clone(&schema), parts, projection, order, is_endless, limit)?))
    }
}

/// The rows of one partition.
#[derive(Debug, Clone)]
struct Part {
    schema: SchemaRef,
    generators: Arc<[Generator]>,
    filter: Option<Arc<dyn PhysicalExpr>>,
    rows: Range<u64>,
    /// Only a table with no end is paced.
    rows_per_second: Option<u64>,
}

impl Part {
    fn batch(&self, first: u64, count: usize) -> Result<RecordBatch> {
        let arrays = self.generators.iter().map(|generator| generator.generate(first, count)).collect::<Result<_>>()?;
        let batch = batch_of(&self.schema, arrays, count)?;
        Ok(self.filter.as_ref().map_or(Ok(batch.clone()), |filter| batch_filter(&batch, filter))?)
    }
}

impl PartitionStream for Part {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn execute(&self, context: Arc<TaskContext>) -> SendableRecordBatchStream {
        let row_bytes = self.generators.iter().map(Generator::bytes_per_row).sum::<u64>().max(1);
        let per_tick = self.rows_per_second.map_or(u64::MAX, |rate| rate / 10);
        let step = (context.session_config().batch_size() as u64).min(BATCH_BYTES / row_bytes).min(per_tick).max(1);
        let (part, start) = (Arc::new(self.clone()), tokio::time::Instant::now());
        let batches = futures::stream::iter(self.rows.clone().step_by(step as usize)).then(move |first| {
            let part = Arc::clone(&part);
            async move {
                if let Some(rate) = part.rows_per_second {
                    tokio::time::sleep_until(start + Duration::from_secs_f64(first as f64 / rate as f64)).await;
                }
                Ok(part.batch(first, step.min(part.rows.end - first) as usize)?)
            }
        });
        Box::pin(RecordBatchStreamAdapter::new(Arc::clone(&self.schema), batches))
    }
}
