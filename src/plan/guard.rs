//! Rewrites the parts of a plan whose result DataFusion's optimizer would change. It runs before the optimizer does.

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::logical_expr::utils::split_conjunction_owned;
use datafusion::logical_expr::{Expr, Filter, JoinType, LogicalPlan, LogicalPlanBuilder};

use super::rule::{with_integer_extremes, with_null_peers, with_plain_keys, with_range_keys};
use super::{Node, build};
use crate::error::Result;

pub(crate) fn guarded(plan: LogicalPlan) -> Result<LogicalPlan> {
    let guard = |node: LogicalPlan| -> datafusion::error::Result<_> {
        Ok(match node {
            // A filter that reads no column would move below the aggregate, which gives its row all the same.
            LogicalPlan::Aggregate(ref aggregate) if aggregate.group_expr.is_empty() => {
                Transformed::yes(LogicalPlanBuilder::from(node).limit(0, Some(1))?.build()?)
            }
            // DataFusion would take the key of the inner groups for a key of these, though the join repeats it.
            LogicalPlan::Aggregate(ref aggregate)
                if aggregate.group_expr.len() > 1 && joins_groups(&aggregate.input) =>
            {
                let input = build::fence(aggregate.input.as_ref().clone(), vec![])?;
                Transformed::yes(build::aggregate(input, aggregate.group_expr.clone(), aggregate.aggr_expr.clone())?)
            }
            LogicalPlan::Filter(filter) if filter.predicate.is_volatile() => Transformed::yes(drawn_in_place(filter)?),
            _ => Transformed::no(node),
        })
    };
    let rewrites = [with_plain_keys, with_range_keys, with_null_peers, with_integer_extremes];
    let rewrite = |node| {
        rewrites.iter().try_fold(guard(node)?, |node, rewrite| Ok(rewrite(&node.data)?.map_or(node, Transformed::yes)))
    };
    Ok(plan.transform_up(rewrite)?.data)
}

/// Whether DataFusion knows of a unique key in the rows, or may come to, that a join then repeats.
fn joins_groups(plan: &LogicalPlan) -> bool {
    let mut pending = vec![(plan, false)];
    while let Some((node, is_joined)) = pending.pop() {
        match node {
            _ if is_joined && !node.schema().functional_dependencies().is_empty() => return true,
            // The keys below these do not show above them.
            _ if matches!(node, LogicalPlan::Aggregate(_)) || Node::of(node).is_some() => {}
            LogicalPlan::Join(join) if matches!(join.join_type, JoinType::LeftSemi | JoinType::LeftAnti) => {
                pending.push((&join.left, is_joined));
            }
            _ => {
                let is_joined = is_joined || matches!(node, LogicalPlan::Join(_));
                pending.extend(node.inputs().into_iter().map(|input| (input, is_joined)));
            }
        }
    }
    false
}

/// A random test would move below groups, windows and joins, and sample their input. As a column, it stays.
fn drawn_in_place(filter: Filter) -> Result<LogicalPlan> {
    const DRAWN: &str = "$drawn";
    let kept = build::columns_of(&filter.input);
    let (random, plain) = split_conjunction_owned(filter.predicate).into_iter().partition(Expr::is_volatile);
    let rows = build::filter(Arc::unwrap_or_clone(filter.input), plain)?;
    let drawn = build::extend(rows, build::all(random).map(|test| test.alias(DRAWN)))?;
    build::project(build::filter(drawn, vec![build::column(DRAWN)])?, kept)
}
