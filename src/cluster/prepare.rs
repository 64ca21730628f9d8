//! Fits a plan that DataFusion has optimized for one process to Ballista's stages and tasks.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, RecordBatch, UInt64Array};
use datafusion::arrow::datatypes::{FieldRef, SchemaRef};
use datafusion::common::ScalarValue;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::datasource::memory::MemorySourceConfig;
use datafusion::datasource::physical_plan::FileScanConfig;
use datafusion::datasource::source::DataSourceExec;
use datafusion::execution::TaskContext;
use datafusion::physical_plan::coalesce_partitions::CoalescePartitionsExec;
use datafusion::physical_plan::placeholder_row::PlaceholderRowExec;
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::sorts::sort::SortExec;
use datafusion::physical_plan::{ExecutionPlan, ExecutionPlanProperties, replace_children_if_necessary};
use futures::TryStreamExt;
use futures::future::BoxFuture;

use super::MAX_MESSAGE_BYTES;
use super::joins::{is_replanned, shares_matches};
use super::step::{Step, StepExec};
use crate::connector::{ShippedScan, ShippedWrite};
use crate::error::{Result, failed, invalid};
use crate::format::batch_of;
use crate::plan::repair::RunOnceExec;

type Plan = Arc<dyn ExecutionPlan>;

/// The most that a plan carries of tables that only the client can read.
const MAX_SHIPPED_BYTES: usize = MAX_MESSAGE_BYTES / 2;
/// Protobuf's decoder stops at 100 nested messages. An operator takes two, and leaves the rest to its expressions.
const OPERATORS_PER_MESSAGE: usize = 8;

/// Replaces each source with one that executors can read.
pub(super) fn ship_sources(plan: Plan, context: Arc<TaskContext>) -> BoxFuture<'static, Result<Plan>> {
    Box::pin(async move {
        let (mut pending, mut sources, mut room) = (vec![Arc::clone(&plan)], Vec::new(), MAX_SHIPPED_BYTES);
        while let Some(node) = pending.pop() {
            pending.extend(node.children().into_iter().cloned());
            if let Some((scan, splits)) = ShippedScan::of(node.as_ref())? {
                sources.push((node, StepExec::plan(Step::Scan(Arc::new(scan)), vec![splits])?));
            } else if node.is::<PlaceholderRowExec>() {
                sources.push((Arc::clone(&node), one_row(node.schema())?));
            } else if node.children().is_empty() && !ballista_reads(node.as_ref()) {
                let copy = copy_rows(&node, &mut room, &context).await?;
                sources.push((Arc::clone(&node), keeping_order_of(&node, copy)));
            }
        }
        let replace = |node: Plan| match sources.iter().find(|(source, _)| Arc::ptr_eq(source, &node)) {
            Some((_, shipped)) => Ok(Transformed::yes(Arc::clone(shipped))),
            None => Ok(Transformed::no(node)),
        };
        Ok(plan.transform_up(replace)?.data)
    })
}

fn ballista_reads(source: &dyn ExecutionPlan) -> bool {
    source.downcast_ref::<DataSourceExec>().is_some_and(|scan| scan.data_source().is::<FileScanConfig>())
}

/// Ballista gives only some tasks of a union such a table in place of DataFusion's own single row, and then waits for
/// ever, since their metrics differ.
fn one_row(schema: SchemaRef) -> Result<Plan> {
    let any_value = |field: &FieldRef| ScalarValue::new_default(field.data_type())?.to_array();
    let row = batch_of(&schema, schema.fields().iter().map(any_value).collect::<Result<_, _>>()?, 1)?;
    Ok(MemorySourceConfig::try_new_exec(&[vec![row]], schema, None)?)
}

async fn copy_rows(source: &Plan, room: &mut usize, context: &Arc<TaskContext>) -> Result<Plan> {
    if source.boundedness().is_unbounded() {
        return Err(invalid!("An unbounded table cannot be read on a cluster. Give it a 'number-of-rows'."));
    }
    let mut partitions = Vec::new();
    for partition in 0..source.output_partitioning().partition_count() {
        let (mut rows, mut batches) = (source.execute(partition, Arc::clone(context))?, Vec::new());
        while let Some(batch) = rows.try_next().await? {
            let size = |column: &ArrayRef| column.to_data().get_slice_memory_size();
            let bytes = batch.columns().iter().map(size).sum::<Result<usize, _>>()?;
            *room = room.checked_sub(bytes.max(1)).ok_or_else(|| {
                let (limit, advice) = (MAX_SHIPPED_BYTES >> 20, "Write them to files that the cluster can reach.");
                failed!("The query reads more than {limit} MiB of tables that only this client has. {advice}")
            })?;
            batches.push(batch);
        }
        partitions.push(batches);
    }
    Ok(MemorySourceConfig::try_new_exec(&partitions, source.schema(), None)?)
}

/// The operators above `original` may rely on its order, which `plan` does not promise once it is decoded.
fn keeping_order_of(original: &Plan, plan: Plan) -> Plan {
    match original.output_ordering() {
        Some(order) => Arc::new(SortExec::new(order.clone(), plan).with_preserve_partitioning(true)),
        None => plan,
    }
}

/// Has the executors write the rows of `input`. One last task gathers their reports, so that Ballista notices if an
/// executor is lost with some of those, and repeats its work.
pub(super) fn writing(input: Plan, write: Arc<ShippedWrite>) -> Result<Plan> {
    let number = |task| RecordBatch::try_from_iter([("task", Arc::new(UInt64Array::from(vec![task])) as ArrayRef)]);
    let tasks = (0..input.output_partitioning().partition_count() as u64).map(|task| Ok(vec![number(task)?]));
    let tasks = MemorySourceConfig::try_new_exec(&tasks.collect::<Result<Vec<_>>>()?, number(0)?.schema(), None)?;
    Ok(Arc::new(CoalescePartitionsExec::new(StepExec::plan(Step::Write(write), vec![input, tasks])?)))
}

/// The plan to submit, which lies `depth` operators below the root.
#[recursive::recursive]
pub(super) fn for_tasks(plan: &Plan, depth: usize) -> Result<Plan> {
    // The executor decides anew, on the inputs that the join has there.
    let plan = plan.downcast_ref::<RunOnceExec>().map_or(plan, |once| &once.input);
    let mut inputs =
        plan.children().into_iter().map(|input| for_tasks(input, depth + 1)).collect::<Result<Vec<_>>>()?;
    if shares_matches(plan.as_ref()) && inputs[1].output_partitioning().partition_count() > 1 {
        inputs[1] = Arc::new(CoalescePartitionsExec::new(Arc::clone(&inputs[1])));
    }
    let fitted = if is_replanned(plan.as_ref()) {
        StepExec::plan(Step::Join(Arc::clone(plan)), inputs)?
    } else if plan.is::<RepartitionExec>() {
        keeping_order_of(plan, replace_children_if_necessary(Arc::clone(plan), inputs)?)
    } else {
        replace_children_if_necessary(Arc::clone(plan), inputs)?
    };
    if (depth + 1).is_multiple_of(OPERATORS_PER_MESSAGE) {
        StepExec::plan(Step::Nested(fitted), Vec::new())
    } else {
        Ok(fitted)
    }
}
