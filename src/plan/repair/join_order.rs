//! Hides from DataFusion the order that it wrongly sees in the result of a join.
//!
//! It takes the order of the side that a join holds to break the ties of the side that streams past, and so drops a sort
//! or moves it into the held side. But rows that tie each meet all their matches in turn. A sort-merge join with a
//! filter also gives its unmatched rows late.

use datafusion::common::JoinType;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::config::ConfigOptions;
use datafusion::error::Result;
use datafusion::physical_plan::joins::{HashJoinExec, SortMergeJoinExec};
use datafusion::physical_plan::{ExecutionPlanProperties, replace_children_if_necessary};
use std::sync::Arc;

use super::Plan;
use crate::plan::exec::OperatorExec;
use crate::plan::operator::{Input, Operator, PhysicalArguments};

/// It runs once the sides of each join are settled, and before sorts are placed.
pub(super) fn with_fences(plan: Plan, _: &ConfigOptions) -> Result<Plan> {
    let gives_pairs = |kind: JoinType| kind == JoinType::Inner || kind.is_outer();
    let replace = |node: Plan| {
        if node.downcast_ref::<SortMergeJoinExec>().is_some_and(|join| gives_pairs(join.join_type())) {
            return Ok(Transformed::yes(fence(node)));
        }
        match node.downcast_ref::<HashJoinExec>() {
            // The order of the streaming side does hold, and lets a `LIMIT` stop early.
            Some(join) if gives_pairs(*join.join_type()) && join.left().exists(|node| Ok(has_order(node)))? => {
                let sides = vec![fence(Arc::clone(join.left())), Arc::clone(join.right())];
                replace_children_if_necessary(node, sides).map(Transformed::yes)
            }
            _ => Ok(Transformed::no(node)),
        }
    };
    Ok(plan.transform_up(replace)?.data)
}

/// Whether the rows are sorted, or will be.
fn has_order(plan: &Plan) -> bool {
    plan.output_ordering().is_some() || plan.required_input_ordering().iter().any(Option::is_some)
}

fn fence(plan: Plan) -> Plan {
    let arguments = PhysicalArguments { keys: vec![], order: vec![], values: vec![] };
    Arc::new(OperatorExec::new(Operator::Fence(vec![]), vec![Input { plan, arguments }], vec![]))
}

#[cfg(test)]
mod tests {
    use super::super::stock;

    #[tokio::test]
    async fn datafusion_loses_the_order_after_a_sort_merge_join() {
        let query = "SELECT l.k, r.v FROM (VALUES (7), (7)) l(k) JOIN (VALUES (7, 1), (7, 2)) r(k, v) ON l.k = r.k
            ORDER BY l.k, r.v";
        let rows = stock::rows(&[("optimizer.prefer_hash_join", "false")], query).await.unwrap();
        assert_eq!(rows, ["7,1", "7,2", "7,1", "7,2"]);
    }
}
