//! Runs `FIRST_VALUE` and `LAST_VALUE` over a `RANGE` frame in one pass.
//!
//! The binder writes them as two windows, the first of which picks a value among each set of peers. Our operator can
//! instead sort the peers by their tie-breakers, and still count them as peers.

use datafusion::logical_expr::{Expr, LogicalPlan};
use datafusion::optimizer::OptimizerConfig;

use super::over::{below_pruning, translated};
use crate::error::Result;
use crate::plan::operator::{Operator, OverCall};
use crate::plan::{Node, build};

/// How the names of the first window's columns start. Only the second window reads them.
pub(crate) const PICKED_PEER: &str = "$peer";

super::rule!(SortedPeers, "flink_sorted_peers", replace);

fn replace(plan: &LogicalPlan, _: &dyn OptimizerConfig) -> Result<Option<LogicalPlan>> {
    let LogicalPlan::Window(window) = plan else { return Ok(None) };
    let LogicalPlan::Window(picking) = below_pruning(&window.input) else { return Ok(None) };
    let (Some((mut calls, mut arguments, added)), Some((_, of_peers, picked))) =
        (translated(window)?, translated(picking)?)
    else {
        return Ok(None);
    };
    let picked: Vec<_> = picked.iter().map(|field| field.name()).zip(&of_peers.values).collect();
    let peer_keys = arguments.keys.iter().chain(arguments.order.iter().map(|key| &key.expr));
    let is_read_here = |name: &str| name.starts_with(PICKED_PEER) && arguments.values.contains(&build::column(name));
    if !peer_keys.eq(&of_peers.keys) || !picked.iter().all(|(name, _)| is_read_here(name)) {
        return Ok(None);
    }
    let unpicked = |column: &Expr| picked.iter().find(|(name, _)| build::column(name) == *column);
    for value in &mut arguments.values {
        if let Some((_, own)) = unpicked(value) {
            *value = Expr::clone(own);
        }
    }
    for call in &mut calls {
        if let OverCall::Aggregate(_, frame) = call {
            frame.tie_breakers = of_peers.order.len();
        }
    }
    arguments.order.extend(of_peers.order.iter().cloned());
    let over = Node::plan(Operator::Over(calls), vec![(picking.input.as_ref().clone(), arguments)], added)?;
    // The nodes above may pass the picked values on until they are pruned, so those columns must still exist.
    let restore = |column: Expr| unpicked(&column).map_or(column, |(name, own)| Expr::clone(own).alias(*name));
    build::project(over, build::columns_of(plan).into_iter().map(restore).collect()).map(Some)
}
