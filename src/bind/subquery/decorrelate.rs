//! Turns a plan that refers to an outer row into one that runs once, and join conditions.
//!
//! Filters that refer to the outer row are pulled to the top. On the way they become keys of aggregates, windows and
//! limits. Where that cannot be done, the plan is joined with its *domain*, the distinct values of the outer columns,
//! which leaves only equalities to pull.

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{Column, DFSchema};
use datafusion::logical_expr::utils::split_conjunction_owned;
use datafusion::logical_expr::{
    Aggregate, BinaryExpr, Expr, ExprSchemable, FetchType, Join, JoinType, Limit, LogicalPlan, Operator, SkipType,
    binary_expr, lit, when,
};
use indexmap::IndexSet;

use super::chance::depends_on_chance;
use crate::bind::binder::Binder;
use crate::bind::scope::as_outer;
use crate::error::{Result, unsupported};
use crate::functions::comparable_key;
use crate::plan::{Node, build};

/// The columns of `schema` that a plan refers to from inside.
pub(super) fn outer_columns(plan: &LogicalPlan, schema: &DFSchema) -> Result<Vec<Column>> {
    let mut columns = IndexSet::new();
    plan.apply(|node| {
        node.apply_expressions(|expr| {
            expr.apply(|part| {
                columns.extend(outer_column(part, schema).cloned());
                Ok(TreeNodeRecursion::Continue)
            })
        })
    })?;
    Ok(columns.into_iter().collect())
}

fn outer_column<'a>(expr: &'a Expr, schema: &DFSchema) -> Option<&'a Column> {
    match expr {
        Expr::OuterReferenceColumn(_, column) if schema.has_column(column) => Some(column),
        _ => None,
    }
}

/// Replaces the references to the columns of `schema`.
fn substitute(expr: Expr, schema: &DFSchema, value: impl Fn(&Column) -> Expr) -> Result<Expr> {
    let replace =
        |part: Expr| Ok(outer_column(&part, schema).map(&value).map_or(Transformed::no(part), Transformed::yes));
    Ok(expr.transform_up(replace)?.data)
}

/// The expression as it reads once the outer rows are part of its input.
fn beside_outer(expr: Expr, outer: &DFSchema) -> Result<Expr> {
    substitute(expr, outer, |column| Expr::Column(column.clone()))
}

pub(super) fn is_single_row(plan: &LogicalPlan) -> bool {
    match plan {
        LogicalPlan::Projection(projection) => is_single_row(&projection.input),
        LogicalPlan::Aggregate(aggregate) => aggregate.group_expr.is_empty(),
        LogicalPlan::EmptyRelation(empty) => empty.produce_one_row,
        _ => false,
    }
}

impl Binder<'_> {
    /// A form of `plan` that does not refer to `outer`. Adds the conditions on which to join the two.
    pub(super) fn decorrelate(
        &mut self,
        plan: LogicalPlan,
        outer: &LogicalPlan,
        conditions: &mut Vec<Expr>,
    ) -> Result<LogicalPlan> {
        let pulled = Decorrelator { columns: outer_columns(&plan, outer.schema())?, outer, binder: self }.pull(plan)?;
        for condition in pulled.conditions {
            conditions.push(beside_outer(condition, outer.schema())?);
        }
        Ok(pulled.plan)
    }

    /// Adds to each outer row the columns of a plan that gives exactly one row for it.
    pub(super) fn join_single_row(&mut self, outer: LogicalPlan, plan: LogicalPlan) -> Result<LogicalPlan> {
        let (schema, kept) = (Arc::clone(outer.schema()), build::columns_of(&outer));
        let (joined, added) = match plan {
            LogicalPlan::Projection(projection) => {
                let joined = self.join_single_row(outer, Arc::unwrap_or_clone(projection.input))?;
                (
                    joined,
                    projection.expr.into_iter().map(|expr| beside_outer(expr, &schema)).collect::<Result<Vec<_>>>()?,
                )
            }
            LogicalPlan::Aggregate(ref aggregate) => {
                let mut decorrelator =
                    Decorrelator { columns: outer_columns(&plan, &schema)?, outer: &outer, binder: self };
                let Pulled { plan: groups, conditions } = decorrelator.group(aggregate.clone())?;
                let kind = if conditions.is_empty() { JoinType::Inner } else { JoinType::Left };
                let conditions =
                    conditions.into_iter().map(|condition| beside_outer(condition, &schema)).collect::<Result<_>>()?;
                // The groups' results get other names, as an outer row with no group still needs the result of no rows.
                let (mut renamed, mut results) = (Vec::new(), Vec::new());
                for (call, column) in aggregate.aggr_expr.iter().zip(plan.schema().columns()) {
                    let data_type = call.get_type(aggregate.input.schema())?;
                    let (definition, result) = self.define(Expr::Column(column.clone()), &column.name);
                    let of_no_rows = match call.clone().unalias() {
                        Expr::AggregateFunction(call) => {
                            Some(call.func.default_value(&data_type)?).filter(|value| !value.is_null())
                        }
                        _ => None,
                    };
                    let result = of_no_rows.map_or(Ok(result.clone()), |value| {
                        when(result.clone().is_not_null(), result).otherwise(lit(value))
                    })?;
                    renamed.push(definition);
                    results.push(result.alias(column.name));
                }
                let keys = build::columns_of(&groups).into_iter().take(groups.schema().fields().len() - results.len());
                (build::join(outer, build::project(groups, keys.chain(renamed).collect())?, kind, conditions)?, results)
            }
            _ => (outer, vec![]),
        };
        build::project(joined, kept.into_iter().chain(added).collect())
    }
}

/// For an outer row, the original plan gives the rows of `plan` that meet the `conditions`.
struct Pulled {
    plan: LogicalPlan,
    conditions: Vec<Expr>,
}

/// The column of the domain that stands for each of [`Decorrelator::columns`].
type Domain = Vec<Expr>;

struct Decorrelator<'a, 'b> {
    binder: &'a mut Binder<'b>,
    outer: &'a LogicalPlan,
    /// The outer columns that the whole subquery refers to.
    columns: Vec<Column>,
}

impl Decorrelator<'_, '_> {
    fn refers(&self, expr: &Expr) -> bool {
        expr.exists(|part| Ok(outer_column(part, self.outer.schema()).is_some())).unwrap_or(true)
    }

    #[recursive::recursive]
    fn pull(&mut self, plan: LogicalPlan) -> Result<Pulled> {
        if self.columns.is_empty() || outer_columns(&plan, self.outer.schema())?.is_empty() {
            return Ok(Pulled { plan, conditions: vec![] });
        }
        let unshare = Arc::unwrap_or_clone;
        match plan {
            LogicalPlan::Filter(filter) => {
                let Pulled { plan, mut conditions } = self.pull(unshare(filter.input))?;
                let (referring, plain): (Vec<_>, _) =
                    split_conjunction_owned(filter.predicate).into_iter().partition(|part| self.refers(part));
                conditions.extend(referring);
                Ok(Pulled { plan: build::filter(plan, plain)?, conditions })
            }
            LogicalPlan::Projection(mut projection) => {
                let Pulled { plan, conditions } =
                    self.pull_below(unshare(projection.input), &mut projection.expr, false)?;
                let mut exprs: IndexSet<_> = projection.expr.into_iter().collect();
                exprs.extend(
                    build::columns_of(&plan)
                        .into_iter()
                        .filter(|column| conditions.iter().any(|condition| reads(condition, column))),
                );
                Ok(Pulled { plan: build::project(plan, exprs.into_iter().collect())?, conditions })
            }
            LogicalPlan::Aggregate(ref aggregate) if aggregate.group_expr.is_empty() => {
                let (Pulled { plan: values, conditions }, domain) =
                    self.with_domain(Pulled { plan: build::one_row()?, conditions: vec![] })?;
                let in_domain =
                    |expr: Expr| Ok(Transformed::yes(self.in_domain(expr, &domain, Some(values.schema()))?));
                let inner = plan.transform_up(|node| node.map_expressions(in_domain))?.data;
                Ok(Pulled { plan: self.binder.join_single_row(values, inner)?, conditions })
            }
            LogicalPlan::Aggregate(aggregate) => self.group(aggregate),
            LogicalPlan::Window(mut window) => {
                let mut pulled = self.pull_below(unshare(window.input), &mut window.window_expr, true)?;
                let keys = self.keys(&mut pulled)?;
                let partition = |part: Expr| match part {
                    Expr::WindowFunction(mut call) => {
                        call.params.partition_by.extend(keys.iter().cloned());
                        Ok(Transformed::yes(Expr::WindowFunction(call)))
                    }
                    other => Ok(Transformed::no(other)),
                };
                let calls = window
                    .window_expr
                    .into_iter()
                    .map(|call| Ok(call.transform_up(partition)?.data))
                    .collect::<Result<_>>()?;
                Ok(Pulled { plan: build::window(pulled.plan, calls)?, ..pulled })
            }
            LogicalPlan::Sort(sort) => self.pull(unshare(sort.input)),
            LogicalPlan::Limit(limit) => self.limit(limit),
            LogicalPlan::Join(join) => self.join(join),
            LogicalPlan::Union(union) => {
                let (mut parts, mut first) = (Vec::new(), None);
                for part in union.inputs {
                    let columns = build::columns_of(&part);
                    let pulled = self.pull(unshare(part))?;
                    let (Pulled { plan, conditions }, domain) = self.with_domain(pulled)?;
                    let (_, names) = first.get_or_insert_with(|| (conditions, domain.clone()));
                    let domain = domain.into_iter().zip(names).map(|(value, name)| value.alias(name.to_string()));
                    parts.push(build::project(plan, columns.into_iter().chain(domain).collect())?);
                }
                Ok(Pulled {
                    plan: build::union(parts)?,
                    conditions: first.map(|(conditions, _)| conditions).unwrap_or_default(),
                })
            }
            other => match Node::of(&other).cloned() {
                Some(Node { operator, mut inputs, added, .. }) if inputs.len() == 1 => {
                    let (input, mut arguments) = inputs.swap_remove(0);
                    let mut pulled = self.pull_below(input, &mut arguments.values, operator.relates_rows())?;
                    if operator.relates_rows() {
                        arguments.keys.extend(self.keys(&mut pulled)?);
                    }
                    Ok(Pulled { plan: Node::plan(operator, vec![(pulled.plan, arguments)], added)?, ..pulled })
                }
                _ => Err(unsupported!("A temporal join in a subquery that refers to the query around it")),
            },
        }
    }

    /// Pulls the input of a node, and frees the node's own expressions of outer references.
    fn pull_below(&mut self, input: LogicalPlan, exprs: &mut [Expr], needs_keys: bool) -> Result<Pulled> {
        let pulled = self.pull(input)?;
        let has_keys = || pulled.conditions.iter().all(|condition| self.equality(condition).is_some());
        if !exprs.iter().any(|expr| self.refers(expr)) && (!needs_keys || has_keys()) {
            return Ok(pulled);
        }
        let (pulled, domain) = self.with_domain(pulled)?;
        for expr in exprs {
            *expr = self.in_domain(std::mem::take(expr), &domain, None)?;
        }
        Ok(pulled)
    }

    /// The parts of `inner = outer`.
    fn equality<'e>(&self, condition: &'e Expr) -> Option<(&'e Expr, Operator, &'e Expr)> {
        let Expr::BinaryExpr(BinaryExpr { left, op: op @ (Operator::Eq | Operator::IsNotDistinctFrom), right }) =
            condition
        else {
            return None;
        };
        let sides = [(left, right), (right, left)]
            .into_iter()
            .find(|(inner, outer)| !self.refers(inner) && !outer.any_column_refs());
        sides.map(|(inner, outer)| (inner.as_ref(), *op, outer.as_ref()))
    }

    /// Makes the inner side of each equality a column of its own, and gives those.
    fn keys(&mut self, pulled: &mut Pulled) -> Result<Vec<Expr>> {
        let (mut definitions, mut keys) = (Vec::new(), Vec::new());
        for condition in &mut pulled.conditions {
            let Some((inner, op, outer)) = self.equality(condition) else { continue };
            let (definition, key) = self.binder.define(inner.clone(), "key");
            *condition = binary_expr(comparable_key(inner, key.clone()), op, outer.clone());
            definitions.push(definition);
            keys.push(key);
        }
        pulled.plan = build::extend(std::mem::take(&mut pulled.plan), definitions)?;
        Ok(keys)
    }

    fn with_domain(&mut self, pulled: Pulled) -> Result<(Pulled, Domain)> {
        let define = |column: &Column| self.binder.define(Expr::Column(column.clone()), &column.name);
        let (definitions, domain): (Vec<_>, Vec<_>) = self.columns.iter().map(define).unzip();
        if depends_on_chance(self.outer, &definitions)? {
            return Err(unsupported!("A subquery that refers to random values or rows by more than `=`"));
        }
        // The outer plan also stands beside this one, so its own names must not show.
        let values = build::aggregate(build::project(self.outer.clone(), definitions)?, domain.clone(), vec![])?;
        let conditions = pulled
            .conditions
            .into_iter()
            .map(|condition| self.in_domain(condition, &domain, None))
            .collect::<Result<_>>()?;
        let plan = build::join(values, pulled.plan, JoinType::Inner, conditions)?;
        let same = |(value, column): (&Expr, &Column)| {
            Ok(binary_expr(
                value.clone(),
                Operator::IsNotDistinctFrom,
                as_outer(Expr::Column(column.clone()), self.outer.schema())?,
            ))
        };
        let conditions = domain.iter().zip(&self.columns).map(same).collect::<Result<_>>()?;
        Ok((Pulled { plan, conditions }, domain))
    }

    /// Reads the domain in place of the outer row: as columns, or as outer references to `from_outside`.
    fn in_domain(&self, expr: Expr, domain: &Domain, from_outside: Option<&DFSchema>) -> Result<Expr> {
        let reference = |value: &Expr| from_outside.map_or(Ok(value.clone()), |schema| as_outer(value.clone(), schema));
        let values = domain.iter().map(reference).collect::<Result<Vec<_>>>()?;
        let value = |column: &Column| {
            self.columns.iter().zip(&values).find(|(known, _)| *known == column).map(|(_, value)| value.clone())
        };
        substitute(expr, self.outer.schema(), |column| value(column).unwrap_or_default())
    }

    /// Adds the keys to those of an aggregate. An outer row with no input rows has no group.
    fn group(&mut self, aggregate: Aggregate) -> Result<Pulled> {
        let mut exprs = [&aggregate.group_expr[..], &aggregate.aggr_expr].concat();
        let mut pulled = self.pull_below(Arc::unwrap_or_clone(aggregate.input), &mut exprs, true)?;
        let calls = exprs.split_off(aggregate.group_expr.len());
        exprs.extend(self.keys(&mut pulled)?);
        Ok(Pulled { plan: build::aggregate(pulled.plan, exprs, calls)?, ..pulled })
    }

    fn limit(&mut self, limit: Limit) -> Result<Pulled> {
        let (SkipType::Literal(skip), FetchType::Literal(fetch)) = (limit.get_skip_type()?, limit.get_fetch_type()?)
        else {
            return Err(unsupported!("A LIMIT that is not a number"));
        };
        let mut sorted = limit.input.as_ref();
        while let LogicalPlan::Limit(inner) = sorted {
            sorted = &inner.input;
        }
        let order = match sorted {
            LogicalPlan::Sort(sort) => sort.expr.clone(),
            _ => vec![],
        };
        let mut values: Vec<_> = order.iter().map(|key| key.expr.clone()).collect();
        let mut pulled = self.pull_below(Arc::unwrap_or_clone(limit.input), &mut values, true)?;
        let order = order.iter().zip(values).map(|(key, value)| key.with_expr(value)).collect();
        let keys = self.keys(&mut pulled)?;
        let (call, number) = self.binder.define(build::row_number(keys, order), "row_number");
        let mut bounds = vec![number.clone().gt(lit(skip as u64))];
        bounds.extend(fetch.map(|fetch| number.lt_eq(lit((skip + fetch) as u64))));
        Ok(Pulled { plan: build::filter(build::window(pulled.plan, vec![call])?, bounds)?, ..pulled })
    }

    fn join(&mut self, join: Join) -> Result<Pulled> {
        let (left, right, kind) = match join.join_type {
            JoinType::Right => (join.right, join.left, JoinType::Left),
            JoinType::Full => return Err(unsupported!("A FULL JOIN in a subquery that refers to the query around it")),
            kind => (join.left, join.right, kind),
        };
        let (mut left, right) = (self.pull(Arc::unwrap_or_clone(left))?, self.pull(Arc::unwrap_or_clone(right))?);
        let on = join.filter.into_iter().flat_map(split_conjunction_owned).chain(right.conditions);
        let (referring, mut on): (Vec<_>, Vec<_>) = on.partition(|condition| self.refers(condition));
        if kind == JoinType::Inner {
            left.conditions.extend(referring);
        } else if !referring.is_empty() {
            let domain;
            (left, domain) = self.with_domain(left)?;
            for condition in referring {
                on.push(self.in_domain(condition, &domain, None)?);
            }
        }
        Ok(Pulled { plan: build::join(left.plan, right.plan, kind, on)?, ..left })
    }
}

fn reads(condition: &Expr, column: &Expr) -> bool {
    column.try_as_col().is_some_and(|column| condition.column_refs().contains(column))
}
