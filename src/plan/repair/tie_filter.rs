//! Lets a scan go on dropping the rows that cannot enter a sort with a limit, though positions break its ties.
//!
//! The sort's filter reads every key, so DataFusion moves it past no join of two tables with positions. Nor does a scan
//! know a row's position while it filters. With the best position in their place, the filter keeps all rows that tie.

use std::sync::Arc;

use datafusion::common::tree_node::Transformed;
use datafusion::error::Result;
use datafusion::physical_expr::expressions::{Column, DynamicFilterPhysicalExpr, lit};
use datafusion::physical_expr::{PhysicalExpr, PhysicalSortExpr};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::sorts::sort::SortExec;

use super::Plan;
use crate::connector::ARRIVAL;

/// It runs once sorts are in place, and before their filters move down.
pub(super) fn without_positions(plan: Plan) -> Result<Transformed<Plan>> {
    let Some(sort) = plan.downcast_ref::<SortExec>().filter(|sort| sort.fetch().is_some()) else {
        return Ok(Transformed::no(plan));
    };
    let is_position = |key: &PhysicalSortExpr| {
        key.expr.downcast_ref::<Column>().is_some_and(|column| column.name().starts_with(ARRIVAL))
            && key.expr.nullable(&sort.schema()).is_ok_and(|nullable| !nullable)
    };
    if is_position(sort.expr().first()) || !sort.expr().iter().any(is_position) {
        return Ok(Transformed::no(plan));
    }
    let operand = |key: &PhysicalSortExpr| match is_position(key) {
        true => lit(if key.options.descending { i64::MAX } else { i64::MIN }),
        false => Arc::clone(&key.expr),
    };
    let keys = sort.expr().iter().map(|key| Arc::clone(&key.expr)).collect();
    let filter = Arc::new(DynamicFilterPhysicalExpr::new(keys, lit(true)));
    let filter: Arc<dyn std::any::Any + Send + Sync> =
        filter.with_new_children(sort.expr().iter().map(operand).collect())?;
    Ok(match filter.downcast() {
        Ok(filter) => Transformed::yes(Arc::new(sort.clone().with_dynamic_filter_expr(filter)?)),
        Err(_) => Transformed::no(plan),
    })
}
