//! Physical optimizer rules that keep DataFusion from giving a wrong result.

mod keep_order;
mod merge_join;
mod projections;
mod run_once;

use std::sync::Arc;

use datafusion::common::tree_node::TreeNode;
use datafusion::config::ConfigOptions;
use datafusion::error::Result;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_optimizer::projection_pushdown::ProjectionPushdown;
use datafusion::physical_plan::ExecutionPlan;
#[cfg(feature = "ballista")]
pub(crate) use run_once::{RunOnceExec, without_unsound_spill};

type Plan = Arc<dyn ExecutionPlan>;
type Rule = Arc<dyn PhysicalOptimizerRule + Send + Sync>;

/// A session's rules, and then one that mends the plan once the sides of its joins and its partitions are settled.
pub(crate) fn physical_rules(given: &[Rule]) -> Vec<Rule> {
    let checked = |rule: &Rule| match ProjectionPushdown::new().name() {
        name if name == rule.name() => Arc::new(Repair { name: name.to_owned(), apply: projections::push_down }),
        _ => Arc::clone(rule),
    };
    given.iter().map(checked).chain([Arc::new(Repair { name: "flink_repairs".to_owned(), apply: mend }) as _]).collect()
}

fn mend(plan: Plan, _: &ConfigOptions) -> Result<Plan> {
    let joins = |node| merge_join::with_filter_column(node)?.transform_data(run_once::without_unsound_spill);
    Ok(plan.transform_down(keep_order::without_dealing)?.data.transform_up(joins)?.data)
}

#[derive(Debug)]
struct Repair {
    name: String,
    apply: fn(Plan, &ConfigOptions) -> Result<Plan>,
}

impl PhysicalOptimizerRule for Repair {
    fn optimize(&self, plan: Plan, config: &ConfigOptions) -> Result<Plan> {
        (self.apply)(plan, config)
    }

    fn name(&self) -> &str {
        &self.name
    }

    fn schema_check(&self) -> bool {
        true
    }
}
