//! The physical node of every operator.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use datafusion::arrow::datatypes::{DataType, FieldRef, Schema};
use datafusion::catalog::Session;
use datafusion::common::DFSchema;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::config::ConfigOptions;
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::physical_planning_context::PhysicalPlanningContext;
use datafusion::logical_expr::{Expr, UserDefinedLogicalNode};
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_expr::{
    Distribution, EquivalenceProperties, PhysicalExpr, PhysicalSortExpr, create_physical_sort_exprs,
};
use datafusion::physical_plan::execution_plan::{EmissionType, apply_expression_roots};
use datafusion::physical_plan::filter_pushdown::{FilterDescription, FilterPushdownPhase};
use datafusion::physical_plan::metrics::{BaselineMetrics, ExecutionPlanMetricsSet, MetricsSet, RecordOutput};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, ExecutionPlanProperties, InputDistributionRequirements, Partitioning,
    PlanProperties,
};
use datafusion::physical_planner::PhysicalPlanner;
use futures::TryStreamExt;

use super::node::Node;
use super::operator::{Input, Operator, PhysicalArguments, Shared, Task};
use crate::connector::ARRIVAL;

/// The physical node of a logical one, if that is an operator's.
pub(crate) fn plan_operator(
    planner: &dyn PhysicalPlanner,
    node: &dyn UserDefinedLogicalNode,
    physical_inputs: &[Arc<dyn ExecutionPlan>],
    session: &dyn Session,
    planning: &PhysicalPlanningContext,
) -> Result<Option<Arc<dyn ExecutionPlan>>> {
    let Some(node) = node.as_any().downcast_ref::<Node>() else { return Ok(None) };
    let mut inputs = Vec::new();
    for ((logical, arguments), plan) in node.inputs.iter().zip(physical_inputs) {
        let schema = logical.schema();
        let convert = |exprs: &[Expr]| -> Result<Vec<_>> {
            exprs.iter().map(|expr| planner.create_physical_expr(expr, schema, session, planning)).collect()
        };
        let order = create_physical_sort_exprs(&arguments.order, schema, session.execution_props(), planning)?;
        let arguments =
            PhysicalArguments { keys: convert(&arguments.keys)?, order, values: convert(&arguments.values)? };
        inputs.push(Input { plan: Arc::clone(plan), arguments });
    }
    let added = node.added.iter().cloned().map(Arc::new).collect();
    Ok(Some(Arc::new(OperatorExec::new(node.operator.clone(), inputs, added))))
}

#[derive(Debug)]
pub(super) struct OperatorExec {
    pub operator: Operator,
    pub inputs: Vec<Input>,
    pub added: Vec<FieldRef>,
    /// The columns of the first input that nothing reads from the output.
    blank: Arc<[usize]>,
    properties: Arc<PlanProperties>,
    shared: Arc<Shared>,
    metrics: ExecutionPlanMetricsSet,
}

impl OperatorExec {
    pub(super) fn new(operator: Operator, inputs: Vec<Input>, added: Vec<FieldRef>) -> Self {
        let first = &inputs[0].plan;
        let mut fields = first.schema().fields().to_vec();
        for input in &inputs[1..] {
            fields
                .extend(input.plan.schema().fields().iter().map(|f| Arc::new(f.as_ref().clone().with_nullable(true))));
        }
        fields.extend(added.iter().cloned());
        // The first input's columns keep their positions, so a partitioning by their hash still holds.
        let partitioning = match first.output_partitioning() {
            hashed @ Partitioning::Hash(..) => hashed.clone(),
            other => Partitioning::UnknownPartitioning(other.partition_count()),
        };
        let waits =
            operator.relates_rows() || inputs.iter().skip(1).any(|input| input.plan.boundedness().is_unbounded());
        let emission = if waits { EmissionType::Final } else { first.pipeline_behavior() };
        let unbounded = inputs.iter().map(|input| input.plan.boundedness()).find(|bounds| bounds.is_unbounded());
        // With the order of arrival known, a `LIMIT` can stop early.
        let streams = matches!(operator, Operator::Unnest { .. } | Operator::Windows(_) | Operator::AsOf);
        let is_arrival = |key: &PhysicalSortExpr| {
            key.expr.downcast_ref::<Column>().is_some_and(|key| key.name().starts_with(ARRIVAL))
        };
        let arrival =
            first.output_ordering().map(|order| [order.first().clone()]).filter(|[key]| streams && is_arrival(key));
        let equivalences = EquivalenceProperties::new_with_orderings(Arc::new(Schema::new(fields)), arrival);
        let properties =
            PlanProperties::new(equivalences, partitioning, emission, unbounded.unwrap_or(first.boundedness()));
        Self {
            operator,
            inputs,
            added,
            blank: Arc::default(),
            properties: Arc::new(properties),
            shared: Arc::default(),
            metrics: Default::default(),
        }
    }

    /// The same operator, if it repeats rows and can leave some of their collections empty.
    pub(super) fn blanking_all_but(&self, read: &BTreeSet<usize>) -> Option<Self> {
        let schema = self.inputs[0].plan.schema();
        let is_collection =
            |column: usize| matches!(schema.field(column).data_type(), DataType::List(_) | DataType::Map(..));
        let blank: Arc<[_]> =
            (0..schema.fields().len()).filter(|column| is_collection(*column) && !read.contains(column)).collect();
        (matches!(self.operator, Operator::Unnest { .. }) && !blank.is_empty())
            .then(|| Self { blank, ..Self::new(self.operator.clone(), self.inputs.clone(), self.added.clone()) })
    }
}

impl DisplayAs for OperatorExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.operator)?;
        self.inputs.iter().try_for_each(|input| write!(f, "{}", input.arguments))
    }
}

impl ExecutionPlan for OperatorExec {
    fn name(&self) -> &str {
        self.operator.name()
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn input_distribution_requirements(&self) -> InputDistributionRequirements {
        let of_input = |(position, input): (usize, &Input)| match input.arguments.keys.as_slice() {
            _ if position > 0 => Distribution::SinglePartition,
            [] if self.operator.needs_whole_keys() => Distribution::SinglePartition,
            [_, ..] if !matches!(self.operator, Operator::Prune { .. } | Operator::AsOf) => {
                Distribution::KeyPartitioned(input.arguments.keys.clone())
            }
            _ => Distribution::UnspecifiedDistribution,
        };
        InputDistributionRequirements::new(self.inputs.iter().enumerate().map(of_input).collect())
    }

    fn benefits_from_input_partitioning(&self) -> Vec<bool> {
        let computes = !matches!(self.operator, Operator::Fence(_));
        let required = self.input_distribution_requirements().into_per_child();
        required.iter().map(|needed| computes && !matches!(needed, Distribution::SinglePartition)).collect()
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        self.inputs.iter().map(|input| &input.plan).collect()
    }

    fn apply_expressions(
        &self,
        visit: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        apply_expression_roots(self.inputs.iter().flat_map(|input| input.arguments.exprs()), visit)
    }

    fn with_new_children(self: Arc<Self>, children: Vec<Arc<dyn ExecutionPlan>>) -> Result<Arc<dyn ExecutionPlan>> {
        let inputs =
            children.into_iter().zip(&self.inputs).map(|(plan, old)| Input { plan, arguments: old.arguments.clone() });
        let exec = Self::new(self.operator.clone(), inputs.collect(), self.added.clone());
        Ok(Arc::new(Self { blank: Arc::clone(&self.blank), ..exec }))
    }

    /// A fence lets through the filters that joins and sorts work out as they run.
    fn gather_filters_for_pushdown(
        &self,
        phase: FilterPushdownPhase,
        filters: Vec<Arc<dyn PhysicalExpr>>,
        _: &ConfigOptions,
    ) -> Result<FilterDescription> {
        match (&self.operator, phase) {
            // DataFusion finds the columns of a filter by name.
            (Operator::Fence(_), FilterPushdownPhase::Post)
                if DFSchema::try_from(self.schema())?.check_names().is_ok() =>
            {
                FilterDescription::from_children(filters, &self.children())
            }
            _ => Ok(FilterDescription::all_unsupported(&filters, &self.children())),
        }
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let first = &self.inputs[0];
        let rows = first.plan.execute(partition, Arc::clone(&context))?;
        let task = Task {
            name: self.operator.name(),
            arguments: first.arguments.clone(),
            second: self.inputs.get(1).cloned(),
            schema: self.schema(),
            blank: Arc::clone(&self.blank),
            shared: Arc::clone(&self.shared),
            context,
        };
        let metrics = BaselineMetrics::new(&self.metrics, partition);
        let batches = self.operator.run(rows, task).map_ok(move |batch| batch.record_output(&metrics));
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), batches)))
    }

    fn metrics(&self) -> Option<MetricsSet> {
        Some(self.metrics.clone_inner())
    }
}
