//! Puts our workarounds around those of DataFusion's rules that need them.

use std::sync::Arc;

use datafusion::common::tree_node::Transformed;
use datafusion::error::Result;
use datafusion::logical_expr::LogicalPlan;
use datafusion::optimizer::push_down_filter::PushDownFilter;
use datafusion::optimizer::simplify_expressions::SimplifyExpressions;
use datafusion::optimizer::{ApplyOrder, OptimizerConfig, OptimizerRule};

use super::{case_guards, filter_guards, sound_bounds};

type Rule = Arc<dyn OptimizerRule + Send + Sync>;

/// Applies DataFusion's rule to one node.
pub(super) type Step<'a> = &'a dyn Fn(LogicalPlan) -> Result<Transformed<LogicalPlan>>;

/// Leaves any other rule as it is.
pub(in crate::plan) fn mended(rule: &Rule) -> Rule {
    let around: fn(LogicalPlan, Step) -> _ = match rule.name() {
        name if name == PushDownFilter::new().name() => |plan, step| {
            filter_guards::push_down(plan, &|plan| sound_bounds::with_plain_bounds(plan)?.transform_data(step))
        },
        name if name == SimplifyExpressions::new().name() => {
            |plan, step| case_guards::with_lazy_cases(plan)?.transform_data(step)
        }
        _ => return Arc::clone(rule),
    };
    Arc::new(Mended { rule: Arc::clone(rule), around })
}

#[derive(Debug)]
struct Mended {
    rule: Rule,
    around: fn(LogicalPlan, Step) -> Result<Transformed<LogicalPlan>>,
}

impl OptimizerRule for Mended {
    fn name(&self) -> &str {
        self.rule.name()
    }

    fn apply_order(&self) -> Option<ApplyOrder> {
        self.rule.apply_order()
    }

    fn rewrite(&self, plan: LogicalPlan, config: &dyn OptimizerConfig) -> Result<Transformed<LogicalPlan>> {
        (self.around)(plan, &|plan| self.rule.rewrite(plan, config))
    }
}
