//! Short ways to make DataFusion's logical nodes. Unlike its builder, they resolve no names: ours are exact.

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{Column, JoinConstraint, NullEquality};
use datafusion::logical_expr::{
    Aggregate, Expr, Filter, Join, JoinType, LogicalPlan, LogicalPlanBuilder, Projection, SortExpr, Union, Window,
    WindowFrame, WindowFunctionDefinition, expr::WindowFunction, lit,
};

use super::operator::Operator;
use super::{Arguments, Node};
use crate::error::Result;

/// A reference to a generated column.
pub(crate) fn column(name: &str) -> Expr {
    Expr::Column(Column::new_unqualified(name))
}

pub(crate) fn columns_of(plan: &LogicalPlan) -> Vec<Expr> {
    plan.schema().columns().into_iter().map(Expr::Column).collect()
}

/// The conditions joined by `AND`, as a tree of logarithmic depth.
pub(crate) fn all(mut conditions: Vec<Expr>) -> Option<Expr> {
    if conditions.len() <= 1 {
        return conditions.pop();
    }
    let second_half = conditions.split_off(conditions.len() / 2);
    Some(all(conditions)?.and(all(second_half)?))
}

pub(crate) fn one_row() -> Result<LogicalPlan> {
    Ok(LogicalPlanBuilder::empty(true).build()?)
}

pub(crate) fn project(input: LogicalPlan, exprs: Vec<Expr>) -> Result<LogicalPlan> {
    Ok(LogicalPlan::Projection(Projection::try_new(exprs, Arc::new(input))?))
}

/// Keeps all columns and adds more.
pub(crate) fn extend(input: LogicalPlan, added: impl IntoIterator<Item = Expr>) -> Result<LogicalPlan> {
    let exprs = columns_of(&input).into_iter().chain(added).collect();
    project(input, exprs)
}

pub(crate) fn filter(input: LogicalPlan, conditions: Vec<Expr>) -> Result<LogicalPlan> {
    Ok(match all(conditions) {
        Some(condition) => LogicalPlan::Filter(Filter::try_new(condition, Arc::new(input))?),
        None => input,
    })
}

pub(crate) fn join(
    left: LogicalPlan,
    right: LogicalPlan,
    kind: JoinType,
    conditions: Vec<Expr>,
) -> Result<LogicalPlan> {
    let condition = all(conditions).or_else(|| (kind != JoinType::Inner).then(|| lit(true)));
    let (left, right, nulls) = (Arc::new(left), Arc::new(right), NullEquality::NullEqualsNothing);
    Ok(LogicalPlan::Join(Join::try_new(left, right, vec![], condition, kind, JoinConstraint::On, nulls, false)?))
}

pub(crate) fn aggregate(input: LogicalPlan, keys: Vec<Expr>, calls: Vec<Expr>) -> Result<LogicalPlan> {
    if keys.is_empty() && calls.is_empty() {
        return one_row();
    }
    Ok(LogicalPlan::Aggregate(Aggregate::try_new(Arc::new(input), keys, calls)?))
}

/// The calls must share their partition and order.
pub(crate) fn window(input: LogicalPlan, calls: Vec<Expr>) -> Result<LogicalPlan> {
    Ok(LogicalPlan::Window(Window::try_new(calls, Arc::new(input))?))
}

/// `ROW_NUMBER()`, as DataFusion's unsigned number.
pub(crate) fn row_number(partition_by: Vec<Expr>, order_by: Vec<SortExpr>) -> Expr {
    running(datafusion::functions_window::row_number::row_number_udwf(), vec![], partition_by, order_by)
}

/// A window function over the rows up to the current one.
pub(crate) fn running(
    function: impl Into<WindowFunctionDefinition>,
    args: Vec<Expr>,
    partition_by: Vec<Expr>,
    order_by: Vec<SortExpr>,
) -> Expr {
    let mut call = WindowFunction::new(function, args);
    call.params.window_frame = WindowFrame::new((!order_by.is_empty()).then_some(true));
    call.params.partition_by = partition_by;
    call.params.order_by = order_by;
    call.into()
}

/// The inputs must have the same column names and types.
pub(crate) fn union(mut inputs: Vec<LogicalPlan>) -> Result<LogicalPlan> {
    if inputs.len() == 1 {
        return Ok(inputs.swap_remove(0));
    }
    Ok(LogicalPlan::Union(Union::try_new_with_loose_types(inputs.into_iter().map(Arc::new).collect())?))
}

/// Hides from DataFusion what it knows of the rows, and keeps filters on these columns above them.
pub(crate) fn fence(plan: LogicalPlan, columns: Vec<String>) -> Result<LogicalPlan> {
    Node::plan(Operator::Fence(columns), vec![(plan, Arguments::values(vec![]))], vec![])
}

/// Whether `plan` has every column that an expression reads.
pub(crate) fn reads_only(expr: &Expr, plan: &LogicalPlan) -> bool {
    expr.column_refs().iter().all(|column| plan.schema().has_column(column))
}

/// An expression over the result of a projection, rewritten over its input.
pub(crate) fn inline(expr: Expr, projection: &Projection) -> Result<Expr> {
    let definition =
        |part: Expr| match part.try_as_col().and_then(|column| projection.schema.maybe_index_of_column(column)) {
            Some(position) => Ok(Transformed::yes(projection.expr[position].clone().unalias())),
            None => Ok(Transformed::no(part)),
        };
    Ok(expr.transform_up(definition)?.data)
}

/// The window function that an expression is, under any alias.
pub(crate) fn over_call(expr: &Expr) -> Option<&WindowFunction> {
    match expr {
        Expr::Alias(alias) => over_call(&alias.expr),
        Expr::WindowFunction(call) => Some(call),
        _ => None,
    }
}
