//! Physical optimizer rules that keep DataFusion from giving a wrong result.

mod filter_guards;
mod join_order;
mod keep_order;
mod merge_join;
mod projections;
mod run_once;
mod semi_join_keys;
#[cfg(test)]
pub(super) mod stock;
mod tie_filter;
mod top_k;

use std::sync::Arc;

use datafusion::common::tree_node::TreeNode;
use datafusion::config::ConfigOptions;
use datafusion::error::Result;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_optimizer::ensure_requirements::EnsureRequirements;
use datafusion::physical_optimizer::filter_pushdown::FilterPushdown;
use datafusion::physical_optimizer::projection_pushdown::ProjectionPushdown;
use datafusion::physical_plan::ExecutionPlan;
#[cfg(feature = "ballista")]
pub(crate) use run_once::{RunOnceExec, without_unsound_spill};

type Plan = Arc<dyn ExecutionPlan>;
type Rule = Arc<dyn PhysicalOptimizerRule + Send + Sync>;

/// A session's rules, with those of DataFusion's that need it replaced, and then one that mends the plan once the sides
/// of its joins and its partitions are settled.
pub(crate) fn physical_rules(given: &[Rule]) -> Vec<Rule> {
    let repair = |name: &str, apply| Arc::new(Repair { name: name.to_owned(), apply }) as Rule;
    let mut rules = vec![repair("flink_sound_operators", prepare)];
    for rule in given {
        match rule.name() {
            name if name == ProjectionPushdown::new().name() => rules.push(repair(name, projections::push_down)),
            name if name == FilterPushdown::new().name() => rules.push(repair(name, filter_guards::push_down)),
            name if name == EnsureRequirements::new().name() => {
                rules.extend([repair("flink_join_order_fences", join_order::with_fences), Arc::clone(rule)]);
            }
            name if name == FilterPushdown::new_post_optimization().name() => {
                rules.extend([repair("flink_tie_filters", relax_filters), Arc::clone(rule)]);
            }
            name if top_k::is_left_out(name) => {}
            _ => rules.push(Arc::clone(rule)),
        }
    }
    rules.push(repair("flink_repairs", mend));
    rules
}

fn prepare(plan: Plan, _: &ConfigOptions) -> Result<Plan> {
    Ok(plan
        .transform_up(|node| filter_guards::in_turn(node)?.transform_data(semi_join_keys::with_comparable_keys))?
        .data)
}

fn relax_filters(plan: Plan, _: &ConfigOptions) -> Result<Plan> {
    Ok(plan.transform_up(tie_filter::without_positions)?.data)
}

fn mend(plan: Plan, _: &ConfigOptions) -> Result<Plan> {
    let operators = |node| {
        merge_join::with_filter_column(node)?
            .transform_data(run_once::without_unsound_spill)?
            .transform_data(top_k::with_whole_sort)
    };
    Ok(plan.transform_down(keep_order::without_dealing)?.data.transform_up(operators)?.data)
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
