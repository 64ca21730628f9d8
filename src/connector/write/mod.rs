//! The plan nodes that run the `INSERT`s of one statement and commit them together.

mod constraints;
mod run;

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

pub(crate) use constraints::Constraints;
use datafusion::arrow::array::{RecordBatch, UInt64Array};
use datafusion::arrow::datatypes::{DataType, Field, Schema};
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{DFSchema, DFSchemaRef, Result as PlanResult};
use datafusion::execution::runtime_env::RuntimeEnv;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::{Expr, Extension, LogicalPlan, UserDefinedLogicalNode, UserDefinedLogicalNodeCore};
use datafusion::physical_expr::{EquivalenceProperties, OrderingRequirements, PhysicalExpr};
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, Distribution, ExecutionPlan, ExecutionPlanProperties, InputDistributionRequirements,
    Partitioning, PlanProperties,
};
pub(super) use run::{Insert, write_all};

use tokio::sync::watch;

use super::filesystem::{Snapshot, on_one_version, snapshots_of};
use super::{Sink, WriteRequest};
use crate::catalog::ObjectPath;
use crate::error::{Result, invalid};

/// One bound `INSERT`.
#[derive(Debug, Clone)]
pub(crate) struct Write {
    /// It gives the columns that the table stores, in their storage types.
    input: LogicalPlan,
    target: Arc<Target>,
}

#[derive(Debug)]
pub(super) struct Target {
    pub table: ObjectPath,
    pub sink: Arc<dyn Sink>,
    pub request: WriteRequest,
    pub constraints: Constraints,
}

impl Write {
    pub(crate) fn new(
        input: LogicalPlan,
        table: ObjectPath,
        sink: Arc<dyn Sink>,
        request: WriteRequest,
        constraints: Constraints,
    ) -> Self {
        Self { input, target: Arc::new(Target { table, sink, request, constraints }) }
    }
}

/// A plan that does all of the writes or none. It gives one row, whose `count` is that of the rows written.
pub(crate) fn write_plan(writes: Vec<Write>) -> Result<LogicalPlan> {
    let schema = Arc::new(DFSchema::try_from(Schema::new(vec![Field::new("count", DataType::UInt64, false)]))?);
    let (inputs, targets): (_, Vec<_>) = writes.into_iter().map(|write| (write.input, write.target)).unzip();
    let node = WriteNode { inputs, targets: Targets(targets.into()), schema };
    Ok(LogicalPlan::Extension(Extension { node: Arc::new(node) }))
}

/// The targets of one statement, which equal only themselves.
#[derive(Debug, Clone)]
struct Targets(Arc<[Arc<Target>]>);

impl PartialEq for Targets {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Targets {}

impl Hash for Targets {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.len().hash(state);
    }
}

impl fmt::Display for Targets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let describe = |target: &Arc<Target>| {
            format!("{} {}", if target.request.overwrite { "overwrite" } else { "into" }, target.table)
        };
        f.write_str(&self.0.iter().map(describe).collect::<Vec<_>>().join(", "))
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct WriteNode {
    inputs: Vec<LogicalPlan>,
    targets: Targets,
    schema: DFSchemaRef,
}

impl PartialOrd for WriteNode {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        (self == other).then_some(Ordering::Equal)
    }
}

impl UserDefinedLogicalNodeCore for WriteNode {
    fn name(&self) -> &str {
        "Write"
    }

    fn inputs(&self) -> Vec<&LogicalPlan> {
        self.inputs.iter().collect()
    }

    fn schema(&self) -> &DFSchemaRef {
        &self.schema
    }

    fn expressions(&self) -> Vec<Expr> {
        Vec::new()
    }

    fn fmt_for_explain(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Write: {}", self.targets)
    }

    fn with_exprs_and_inputs(&self, _exprs: Vec<Expr>, inputs: Vec<LogicalPlan>) -> PlanResult<Self> {
        Ok(Self { inputs, targets: self.targets.clone(), schema: Arc::clone(&self.schema) })
    }

    /// Without this, DataFusion would prune no columns anywhere below.
    fn necessary_children_exprs(&self, _output_columns: &[usize]) -> Option<Vec<Vec<usize>>> {
        Some(self.inputs.iter().map(|input| (0..input.schema().fields().len()).collect()).collect())
    }
}

/// Runs the physical planning of `plan` so that the statement sees one version of each table of files.
pub(crate) async fn plan_on_one_version<T>(
    plan: &LogicalPlan,
    runtime: &Arc<RuntimeEnv>,
    planning: impl Future<Output = PlanResult<T>>,
) -> PlanResult<T> {
    let write = if let LogicalPlan::Extension(Extension { node }) = plan { node.as_any().downcast_ref() } else { None };
    let targets = write.into_iter().flat_map(|write: &WriteNode| write.targets.0.iter());
    let overwritten =
        targets.filter(|target| target.request.overwrite).map(|target| Arc::clone(&target.sink)).collect();
    on_one_version(overwritten, runtime, planning).await
}

/// The physical node of a logical one, if [`write_plan`] made that.
pub(crate) fn plan_write(
    node: &dyn UserDefinedLogicalNode,
    inputs: &[Arc<dyn ExecutionPlan>],
) -> PlanResult<Option<Arc<dyn ExecutionPlan>>> {
    let Some(node) = node.as_any().downcast_ref::<WriteNode>() else { return Ok(None) };
    for (target, input) in node.targets.0.iter().zip(inputs) {
        if input.boundedness().is_unbounded() && !target.sink.takes_endless_input() {
            let table = &target.table;
            let advice = "Add a LIMIT, or give the unbounded source a 'number-of-rows'.";
            return Err(invalid!("'{table}' is committed when the query ends, and it never does. {advice}").into());
        }
    }
    let order = |input: &Arc<dyn ExecutionPlan>| {
        input.output_ordering().filter(|_| input.output_partitioning().partition_count() == 1).cloned().map(Into::into)
    };
    let properties = PlanProperties::new(
        EquivalenceProperties::new(Arc::clone(node.schema.inner())),
        Partitioning::UnknownPartitioning(1),
        EmissionType::Final,
        Boundedness::Bounded,
    );
    Ok(Some(Arc::new(WriteExec {
        inputs: inputs.to_vec(),
        targets: node.targets.clone(),
        orders: inputs.iter().map(order).collect(),
        snapshots: snapshots_of(inputs),
        cancelled: watch::Sender::new(false),
        properties: Arc::new(properties),
    })))
}

#[derive(Debug, Clone)]
pub(crate) struct WriteExec {
    inputs: Vec<Arc<dyn ExecutionPlan>>,
    targets: Targets,
    /// The order of each input that is sorted. One writer takes it, so that the files keep the order.
    orders: Vec<Option<OrderingRequirements>>,
    /// The versions of tables that the statement was planned on.
    snapshots: Vec<Arc<Snapshot>>,
    cancelled: watch::Sender<bool>,
    properties: Arc<PlanProperties>,
}

impl WriteExec {
    /// Stops the write, unless it has reached its commit point. Its stream goes on to tell which.
    #[cfg(feature = "cli")]
    pub(crate) fn cancel(&self) {
        self.cancelled.send_replace(true);
    }

    pub(super) fn inserts(&self) -> Vec<Insert> {
        let insert = |(target, input): (_, Arc<dyn ExecutionPlan>)| Insert {
            target,
            partitions: 0..input.output_partitioning().partition_count(),
            input,
        };
        self.targets.0.iter().cloned().zip(self.inputs.clone()).map(insert).collect()
    }

    #[cfg(feature = "ballista")]
    pub(super) fn with_inserts(&self, inserts: Vec<(Arc<Target>, Arc<dyn ExecutionPlan>)>) -> Arc<dyn ExecutionPlan> {
        let (targets, inputs): (Vec<_>, _) = inserts.into_iter().unzip();
        Arc::new(Self { inputs, targets: Targets(targets.into()), ..self.clone() })
    }
}

impl DisplayAs for WriteExec {
    fn fmt_as(&self, _format: DisplayFormatType, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "WriteExec: {}", self.targets)
    }
}

impl ExecutionPlan for WriteExec {
    fn name(&self) -> &str {
        "WriteExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        self.inputs.iter().collect()
    }

    fn required_input_ordering(&self) -> Vec<Option<OrderingRequirements>> {
        self.orders.clone()
    }

    fn input_distribution_requirements(&self) -> InputDistributionRequirements {
        let distribution = |order: &Option<_>| match order {
            Some(_) => Distribution::SinglePartition,
            None => Distribution::UnspecifiedDistribution,
        };
        InputDistributionRequirements::new(self.orders.iter().map(distribution).collect())
    }

    /// Dealing batches out in turn would shuffle the rows of a copy.
    fn benefits_from_input_partitioning(&self) -> Vec<bool> {
        vec![false; self.inputs.len()]
    }

    fn apply_expressions(
        &self,
        _visit: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> PlanResult<TreeNodeRecursion>,
    ) -> PlanResult<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, inputs: Vec<Arc<dyn ExecutionPlan>>) -> PlanResult<Arc<dyn ExecutionPlan>> {
        Ok(Arc::new(Self { inputs, ..Self::clone(&self) }))
    }

    fn execute(&self, _partition: usize, context: Arc<TaskContext>) -> PlanResult<SendableRecordBatchStream> {
        let (schema, inserts) = (self.schema(), self.inserts());
        let (snapshots, cancelled) = (self.snapshots.clone(), self.cancelled.clone());
        let count = async move {
            let cancelled = async { _ = cancelled.subscribe().wait_for(|is_cancelled| *is_cancelled).await };
            let count = write_all(inserts, snapshots, cancelled, context).await?;
            Ok(RecordBatch::try_new(schema, vec![Arc::new(UInt64Array::from(vec![count]))])?)
        };
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), futures::stream::once(count))))
    }
}
