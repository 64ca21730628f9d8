//! `LIMIT` and `OFFSET` with no `ORDER BY`. They count rows in order of arrival, and so keep the same on every run.

use std::sync::Arc;

use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::datasource::source_as_provider;
use datafusion::logical_expr::{Expr, Join, JoinType, LogicalPlan, LogicalPlanBuilder, Sort, SortExpr, TableScan};

use super::rows::arrival_order;
use crate::connector::{ARRIVAL, is_endless};
use crate::error::Result;
use crate::plan::build;

/// The rows in order of arrival, of which only the first `count` are needed.
pub(super) fn in_order_of_arrival(plan: LogicalPlan, arrival: &[Expr], count: Option<usize>) -> Result<LogicalPlan> {
    if may_be_endless(&plan)? {
        return Ok(plan);
    }
    // A correlated subquery has its limit turned into row numbers, which take the order from a sort right below.
    match count.filter(|_| !plan.exists(|node| Ok(node.contains_outer_reference())).unwrap_or(true)) {
        Some(count) => first_rows(plan, arrival, count),
        None => Ok(sort(plan, arrival_order(arrival, true))),
    }
}

pub(super) fn sort(plan: LogicalPlan, order: Vec<SortExpr>) -> LogicalPlan {
    let is_sorted = matches!(&plan, LogicalPlan::Limit(limit) if matches!(limit.input.as_ref(), LogicalPlan::Sort(sort) if sort.expr == order));
    if order.is_empty() || is_sorted {
        plan
    } else {
        LogicalPlan::Sort(Sort { expr: order, input: Arc::new(plan), fetch: None })
    }
}

/// Whether a sort might wait for ever. Only tables of our own are known to end.
fn may_be_endless(plan: &LogicalPlan) -> Result<bool> {
    let ends = |scan: &TableScan| {
        scan.source.schema().column_with_name(ARRIVAL).is_some()
            && source_as_provider(&scan.source).is_ok_and(|table| !is_endless(table.as_ref()))
    };
    let search = plan.apply(|node| {
        Ok(match node {
            LogicalPlan::Aggregate(_) | LogicalPlan::Sort(_) => TreeNodeRecursion::Jump,
            LogicalPlan::TableScan(scan) if !ends(scan) => TreeNodeRecursion::Stop,
            _ => TreeNodeRecursion::Continue,
        })
    })?;
    Ok(search == TreeNodeRecursion::Stop)
}

/// The first rows by `keys`, in order. Inputs are cut short too, where their later rows can only give later rows.
#[recursive::recursive]
fn first_rows(plan: LogicalPlan, keys: &[Expr], count: usize) -> Result<LogicalPlan> {
    let keys: Vec<_> = keys.iter().filter(|key| key.any_column_refs()).cloned().collect();
    let of_input = |input: &Arc<LogicalPlan>| {
        let own: Vec<_> = keys.iter().filter(|key| build::reads_only(key, input)).cloned().collect();
        first_rows(input.as_ref().clone(), &own, count).map(Arc::new)
    };
    let shortened = match plan {
        _ if keys.is_empty() => return Ok(plan),
        LogicalPlan::Projection(projection) => {
            let keys = keys.iter().map(|key| build::inline(key.clone(), &projection)).collect::<Result<Vec<_>>>()?;
            return build::project(first_rows(Arc::unwrap_or_clone(projection.input), &keys, count)?, projection.expr);
        }
        LogicalPlan::TableScan(scan) => LogicalPlan::TableScan(TableScan { fetch: Some(count), ..scan }),
        LogicalPlan::Union(mut union) => {
            union.inputs = union.inputs.iter().map(of_input).collect::<Result<_>>()?;
            LogicalPlan::Union(union)
        }
        LogicalPlan::Join(join @ Join { join_type: JoinType::Left, .. }) => {
            LogicalPlan::Join(Join { left: of_input(&join.left)?, ..join })
        }
        LogicalPlan::Join(join @ Join { join_type: JoinType::Inner, filter: None, .. }) if join.on.is_empty() => {
            LogicalPlan::Join(Join { left: of_input(&join.left)?, right: of_input(&join.right)?, ..join })
        }
        other => other,
    };
    Ok(LogicalPlanBuilder::from(sort(shortened, arrival_order(&keys, true))).limit(0, Some(count))?.build()?)
}
