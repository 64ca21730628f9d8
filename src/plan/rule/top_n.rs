//! Keeps N rows a key where a filter bounds `ROW_NUMBER()`, in place of sorting all rows.

use datafusion::arrow::datatypes::DataType;
use datafusion::common::{Column, ExprSchema, ScalarValue};
use datafusion::logical_expr::utils::split_conjunction;
use datafusion::logical_expr::{BinaryExpr, Expr, LogicalPlan, Operator as Comparison};
use datafusion::optimizer::OptimizerConfig;

use super::over::below_pruning;
use crate::error::Result;
use crate::plan::operator::Operator;
use crate::plan::{Arguments, Node, build};

super::rule!(TopN, "flink_top_n", replace);

fn replace(plan: &LogicalPlan, _: &dyn OptimizerConfig) -> Result<Option<LogicalPlan>> {
    let LogicalPlan::Filter(filter) = plan else { return Ok(None) };
    let LogicalPlan::Window(window) = below_pruning(&filter.input) else { return Ok(None) };
    let [call] = window.window_expr.as_slice() else { return Ok(None) };
    let (Some(call), Some(number)) = (build::over_call(call), window.schema.columns().pop()) else { return Ok(None) };
    let limit = split_conjunction(&filter.predicate).into_iter().filter_map(|test| upper_bound(test, &number)).min();
    let Some(limit) = limit.filter(|limit| *limit > 0 && call.fun.name() == "row_number") else {
        return Ok(None);
    };
    let arguments =
        Arguments { keys: call.params.partition_by.clone(), order: call.params.order_by.clone(), values: vec![] };
    let pruned =
        Node::plan(Operator::Prune { limit }, vec![(window.input.as_ref().clone(), arguments.clone())], vec![])?;
    let field = window.schema.field_from_column(&number)?.as_ref().clone();
    let numbered = Node::plan(Operator::TopN { limit }, vec![(pruned, arguments)], vec![field])?;
    build::project(build::filter(numbered, vec![filter.predicate.clone()])?, build::columns_of(plan)).map(Some)
}

/// The greatest row number that can pass a test.
fn upper_bound(test: &Expr, number: &Column) -> Option<usize> {
    let is_number = |expr: &Expr| match expr {
        Expr::Cast(cast) => cast.field.data_type() == &DataType::Int64 && cast.expr.try_as_col() == Some(number),
        other => other.try_as_col() == Some(number),
    };
    let constant = |expr: &Expr| match expr.as_literal()? {
        ScalarValue::Int64(Some(value)) => usize::try_from(*value).ok(),
        ScalarValue::UInt64(Some(value)) => usize::try_from(*value).ok(),
        _ => None,
    };
    match test {
        Expr::InList(list) if !list.negated && is_number(&list.expr) => {
            list.list.iter().try_fold(0, |most, item| Some(constant(item)?.max(most)))
        }
        Expr::BinaryExpr(BinaryExpr { left, op, right }) => match op {
            Comparison::Or => Some(upper_bound(left, number)?.max(upper_bound(right, number)?)),
            Comparison::Eq | Comparison::LtEq if is_number(left) => constant(right),
            Comparison::Lt if is_number(left) => constant(right)?.checked_sub(1),
            _ => None,
        },
        _ => None,
    }
}
