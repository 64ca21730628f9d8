//! Keeps `UNNEST` from copying a collection for each of its elements, where nothing reads the copies.
//!
//! An operator passes on all columns of its input, so DataFusion cannot prune the one that it takes apart.

use std::collections::BTreeSet;
use std::sync::Arc;

use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::error::Result;
use datafusion::physical_expr::utils::collect_columns;
use datafusion::physical_plan::aggregates::{AggregateExec, AggregateInputMode};
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::projection::ProjectionExec;
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::{ExecutionPlan, Partitioning, replace_children_if_necessary};

use super::exec::OperatorExec;

type Plan = Arc<dyn ExecutionPlan>;

/// `read` has the columns of the plan that are read, unless all may be.
#[recursive::recursive]
pub(super) fn with_unread_columns_blank(plan: Plan, read: Option<BTreeSet<usize>>) -> Result<Plan> {
    let of_inputs = read_of_first_input(&plan, read.as_ref())?;
    let rewrite = |(position, input): (usize, &Plan)| {
        with_unread_columns_blank(Arc::clone(input), of_inputs.clone().filter(|_| position == 0))
    };
    let inputs = plan.children().into_iter().enumerate().map(rewrite).collect::<Result<_>>()?;
    let plan = replace_children_if_necessary(plan, inputs)?;
    Ok(match (plan.downcast_ref::<OperatorExec>(), read) {
        (Some(exec), Some(read)) if let Some(blanking) = exec.blanking_all_but(&read) => Arc::new(blanking),
        _ => plan,
    })
}

fn read_of_first_input(plan: &Plan, read: Option<&BTreeSet<usize>>) -> Result<Option<BTreeSet<usize>>> {
    let reads_rows = |aggregate: &AggregateExec| aggregate.mode().input_mode() == AggregateInputMode::Raw;
    let deals_rows = |exec: &RepartitionExec| {
        matches!(exec.partitioning(), Partitioning::RoundRobinBatch(_)) && !exec.preserve_order()
    };
    let passed_on = match plan.downcast_ref::<FilterExec>().map(FilterExec::projection) {
        Some(Some(projection)) => Some(projection.iter().copied().collect()),
        Some(None) => read.cloned(),
        None if plan.is::<ProjectionExec>() || plan.downcast_ref().is_some_and(reads_rows) => Some(BTreeSet::new()),
        None if plan.is::<OperatorExec>() || plan.downcast_ref().is_some_and(deals_rows) => read.cloned(),
        None => None,
    };
    let Some(mut columns) = passed_on else { return Ok(None) };
    plan.apply_expressions(&mut |expr| {
        columns.extend(collect_columns(expr).iter().map(|column| column.index()));
        Ok(TreeNodeRecursion::Continue)
    })?;
    Ok(Some(columns))
}
