//! Sizes batches by bytes as well as rows.
//!
//! DataFusion's operators fill each batch with `batch_size` rows however long those are, and reserve nothing for it. So
//! each operator that handles values of variable width is wrapped. The wrapper starts it with a `batch_size` that suits
//! the first rows of its inputs (`widths.rs`), and cuts the batches that are still too large (`pieces.rs`).

mod pieces;
mod widths;
mod window;

use std::fmt;
use std::sync::{Arc, OnceLock};

use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::error::Result;
use datafusion::execution::memory_pool::MemoryLimit;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::metrics::MetricsSet;
use datafusion::physical_plan::recursive_query::RecursiveQueryExec;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::windows::BoundedWindowAggExec;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, PlanProperties, replace_children_if_necessary,
};
use futures::{FutureExt, StreamExt, TryFutureExt, TryStreamExt, future};

use self::pieces::Reader;
use self::widths::{Origin, Sample, Widths};
use super::operator::Batches;
use crate::footprint::{Meter, has_variable_width};

type Plan = Arc<dyn ExecutionPlan>;

/// What a batch should hold at most.
#[derive(Debug, Clone, Copy)]
struct Target {
    rows: usize,
    bytes: usize,
}

impl Target {
    fn of(context: &TaskContext) -> Self {
        /// A sort that merges its files holds several batches of each, and other operators run beside it.
        const BATCHES_PER_PARTITION: usize = 64;
        const LEAST_BYTES: usize = 256 << 10;
        const MOST_BYTES: usize = 16 << 20;
        let config = context.session_config();
        let share = match context.memory_pool().memory_limit() {
            MemoryLimit::Finite(limit) => limit / config.target_partitions().max(1) / BATCHES_PER_PARTITION,
            _ => MOST_BYTES,
        };
        Self { rows: config.batch_size(), bytes: share.clamp(LEAST_BYTES, MOST_BYTES) }
    }

    fn rows_of(self, row_bytes: usize) -> usize {
        (self.bytes / row_bytes.max(1)).max(1)
    }
}

/// The same plan, which can run once and must not be optimized again.
pub(crate) fn with_sized_batches(plan: Plan, context: &TaskContext) -> Result<Plan> {
    Ok(wrap(plan, Reader::default(), false, Target::of(context))?.0)
}

fn gives_variable_width(plan: &Plan) -> bool {
    plan.schema().fields().iter().any(|field| has_variable_width(field.data_type()))
}

/// The plan, and its wrapper if it has one. `is_needed` says that the operator above it may change the batch size.
#[recursive::recursive]
fn wrap(plan: Plan, reader: Reader, is_needed: bool, target: Target) -> Result<(Plan, Option<Arc<SizedExec>>)> {
    // It rebuilds its inputs for each round.
    if plan.is::<RecursiveQueryExec>() {
        return Ok((plan, None));
    }
    let is_variable = gives_variable_width(&plan) || plan.children().into_iter().any(gives_variable_width);
    let output = (is_variable && plan.is::<BoundedWindowAggExec>()).then(Arc::default);
    let (mut children, mut inputs) = (Vec::new(), Vec::new());
    for (position, child) in plan.children().into_iter().enumerate() {
        let (child, input) = wrap(Arc::clone(child), Reader::new(&plan, position, &output)?, is_variable, target)?;
        children.push(child);
        inputs.push(input);
    }
    let plan = replace_children_if_necessary(plan, children)?;
    if !(is_variable || is_needed || reader.has_needs()) {
        return Ok((plan, None));
    }
    let operator = Arc::new(Operator { origin: Origin::of(&plan), plan, inputs, target, output });
    let exec = Arc::new(SizedExec { operator, reader, sample: Sample::default(), widths: OnceLock::new() });
    Ok((Arc::clone(&exec) as Plan, Some(exec)))
}

/// It looks like its operator, so that `EXPLAIN ANALYZE` shows the plan as it was.
struct SizedExec {
    operator: Arc<Operator>,
    reader: Reader,
    sample: Sample,
    widths: OnceLock<Widths>,
}

struct Operator {
    plan: Plan,
    inputs: Vec<Option<Arc<SizedExec>>>,
    origin: Origin,
    target: Target,
    /// For an operator whose results grow with the rows that it has seen.
    output: Option<Arc<Meter>>,
}

impl Operator {
    fn start(self: &Arc<Self>, partition: usize, context: &Arc<TaskContext>) -> Batches {
        let (operator, row_bytes, context) = (Arc::clone(self), self.row_bytes(context), Arc::clone(context));
        let started = row_bytes.map(move |row_bytes| -> Result<_> {
            let Self { plan, target, output, .. } = &*operator;
            let rows = target.rows_of(row_bytes).min(target.rows);
            let context = with_batch_size(context, rows);
            let batches = match plan.downcast_ref::<FilterExec>() {
                // It does not read the option.
                Some(filter) if rows < target.rows => filter.with_batch_size(rows)?.execute(partition, context)?,
                _ => plan.execute(partition, context)?,
            };
            Ok(match output.clone() {
                Some(meter) => batches.inspect_ok(move |batch| meter.record(batch.columns(), batch.num_rows())).boxed(),
                None => batches.boxed(),
            })
        });
        started.try_flatten_stream().boxed()
    }

    /// The likely size of the rows that the operator takes or gives, if it is one that fills batches.
    fn row_bytes(self: &Arc<Self>, context: &Arc<TaskContext>) -> future::BoxFuture<'static, usize> {
        if !widths::fills_batches(&self.plan) {
            return future::ready(0).boxed();
        }
        let (operator, inputs) = (Arc::clone(self), self.input_widths(context));
        let widest = move |inputs: Vec<Arc<[usize]>>| {
            let output = operator.origin.widths(&inputs);
            inputs.iter().chain([&output]).map(|columns| columns.iter().sum()).max().unwrap_or(0)
        };
        inputs.map(widest).boxed()
    }
}

fn with_batch_size(context: Arc<TaskContext>, rows: usize) -> Arc<TaskContext> {
    if context.session_config().batch_size() == rows {
        return context;
    }
    Arc::new(TaskContext::new(
        context.task_id(),
        context.session_id(),
        context.session_config().clone().with_batch_size(rows),
        context.scalar_functions().clone(),
        context.higher_order_functions().clone(),
        context.aggregate_functions().clone(),
        context.window_functions().clone(),
        context.runtime_env(),
    ))
}

impl fmt::Debug for SizedExec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.operator.plan.fmt(f)
    }
}

impl DisplayAs for SizedExec {
    fn fmt_as(&self, format: DisplayFormatType, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.operator.plan.fmt_as(format, f)
    }
}

impl ExecutionPlan for SizedExec {
    fn name(&self) -> &str {
        self.operator.plan.name()
    }

    fn downcast_delegate(&self) -> Option<&dyn ExecutionPlan> {
        Some(self.operator.plan.as_ref())
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        self.operator.plan.properties()
    }

    fn children(&self) -> Vec<&Plan> {
        self.operator.plan.children()
    }

    fn apply_expressions(
        &self,
        visit: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        self.operator.plan.apply_expressions(visit)
    }

    fn with_new_children(self: Arc<Self>, children: Vec<Plan>) -> Result<Plan> {
        replace_children_if_necessary(Arc::clone(&self.operator.plan), children)
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let batches = self.sample.take(partition).unwrap_or_else(|| self.operator.start(partition, &context));
        let pieces = self.reader.pieces(batches, self.operator.target, &context);
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), pieces)))
    }

    fn metrics(&self) -> Option<MetricsSet> {
        self.operator.plan.metrics()
    }
}
