//! `GROUP BY`, with grouping sets.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use datafusion::arrow::datatypes::{DataType, Field, Schema};
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{Column, DFSchema};
use datafusion::logical_expr::{Expr, JoinType, LogicalPlan, Values, lit, when};
use indexmap::{IndexMap, IndexSet};

use super::group_window::GroupWindow;
use super::session_filter::{filter_before_sessions, groups_sessions};
use crate::aggregate::Primitive;
use crate::bind::binder::Binder;
use crate::bind::deferred::Deferred;
use crate::bind::expr::{Clause, require_order};
use crate::bind::rows::Rows;
use crate::bind::scope::{Scope, as_outer};
use crate::bind::subquery::KnownSubqueries;
use crate::error::{Error, Result, invalid, unsupported};
use crate::plan::build;
use crate::sql::ast::{self, Grouping};
use crate::typed::Typed;
use crate::types::TypeKind;

const MAX_GROUPING_SETS: usize = 4096;
/// DataFusion tracks each column of a single row as a constant, in time that grows with the square of their number.
const MOST_CONSTANTS: usize = 200;

/// Positions in [`Aggregation::keys`].
type GroupingSet = Vec<usize>;

/// The grouping of a `SELECT`, and the aggregates that its clauses call.
#[derive(Default)]
pub(in crate::bind) struct Aggregation {
    /// Whether there is a `GROUP BY` or `HAVING`.
    is_declared: bool,
    pub(super) keys: IndexSet<Expr>,
    sets: Vec<GroupingSet>,
    /// The column that numbers the grouping sets, if there are several.
    pub(super) set_number: Option<String>,
    /// The column of each primitive.
    calls: IndexMap<Expr, String>,
    pub(super) window: Option<GroupWindow>,
    /// Those in the keys.
    pub(super) subqueries: KnownSubqueries,
}

impl Aggregation {
    pub(in crate::bind) fn is_active(&self) -> bool {
        self.is_declared || !self.calls.is_empty()
    }

    /// Whether a group can have no rows. The empty set among other grouping sets gives no group for no rows.
    pub(in crate::bind) fn may_be_empty(&self) -> bool {
        self.keys.is_empty()
    }

    /// Whether an expression is a key that some grouping set lacks.
    pub(in crate::bind) fn may_leave_out(&self, expr: &Expr) -> bool {
        self.sets.len() > 1
            && self.keys.get_index_of(expr).is_some_and(|key| self.sets.iter().any(|set| !set.contains(&key)))
    }

    /// The key in the rows of the grouping sets that have it, and NULL in the others.
    pub(in crate::bind) fn where_grouped(&self, key: &Expr) -> Result<Expr> {
        let (Some(set_number), Some(position)) = (&self.set_number, self.keys.get_index_of(key)) else {
            return Ok(key.clone());
        };
        let sets = self.sets.iter().zip(0_i32..).filter(|(set, _)| set.contains(&position));
        let is_grouped = build::column(set_number).in_list(sets.map(|(_, number)| lit(number)).collect(), false);
        Ok(when(is_grouped, key.clone()).end()?)
    }

    pub(in crate::bind) fn compute(&mut self, binder: &mut Binder, primitive: Primitive) -> Expr {
        let hint = primitive.function.name().to_owned();
        build::column(self.calls.entry(primitive.into_expr()).or_insert_with(|| binder.fresh(&hint)))
    }

    /// A value that depends on the grouping set alone.
    fn by_set(&self, value: impl Fn(usize, &GroupingSet) -> i64) -> Result<Expr> {
        let mut values =
            self.sets.iter().enumerate().map(|(number, set)| (lit(number as i32), lit(value(number, set))));
        let (Some(set_number), Some((first, first_value))) = (&self.set_number, values.next()) else {
            return Ok(lit(0_i64));
        };
        let mut case = datafusion::logical_expr::case(build::column(set_number)).when(first, first_value);
        values.for_each(|(number, value)| drop(case.when(number, value)));
        Ok(case.end()?)
    }
}

impl Binder<'_> {
    /// Binds the keys. A group window adds its bounds to `rows`.
    pub(super) fn group_by(&mut self, select: &ast::Select, rows: &mut Rows, outer: &Scope) -> Result<Aggregation> {
        let mut aggregation =
            Aggregation { is_declared: !select.group_by.is_empty() || select.having.is_some(), ..Default::default() };
        if select.group_by.iter().any(|item| !matches!(item, Grouping::Keys(_))) {
            self.separate_copies(rows)?;
        }
        let (scope, mut sets) = (outer.over(rows), vec![vec![]]);
        for item in &select.group_by {
            let choices = self.grouping_sets(item, &mut aggregation, &scope)?;
            check_set_count(sets.len() * choices.len())?;
            sets = sets.iter().flat_map(|set| choices.iter().map(move |choice| [&set[..], choice].concat())).collect();
        }
        if select.distinct_sets {
            let mut seen = HashSet::new();
            sets.retain(|set| seen.insert(BTreeSet::from_iter(set.iter().copied())));
        }
        if groups_sessions(&rows.plan, &aggregation.keys) {
            rows.plan = filter_before_sessions(&rows.plan, vec![])?;
        }
        let bounds = self.assign_group_window(&mut aggregation, rows)?;
        sets.iter_mut().for_each(|set| set.extend(&bounds));
        aggregation.set_number = (sets.len() > 1).then(|| self.fresh("grouping_set"));
        aggregation.sets = sets;
        Ok(aggregation)
    }

    /// Gives each copy of a value in a table its own column, since a grouping set can have one and lack the other.
    fn separate_copies(&mut self, rows: &mut Rows) -> Result<()> {
        let (mut seen, mut copies) = (HashSet::new(), Vec::new());
        for column in &mut rows.columns {
            if !seen.insert((column.table.clone(), column.value.expr.clone())) {
                let (definition, reference) = self.define(column.value.expr.clone(), &column.name);
                copies.push(definition);
                column.value.expr = reference;
            }
        }
        if !copies.is_empty() {
            rows.plan = build::extend(std::mem::take(&mut rows.plan), copies)?;
        }
        Ok(())
    }

    fn grouping_sets(
        &mut self,
        item: &Grouping,
        aggregation: &mut Aggregation,
        scope: &Scope,
    ) -> Result<Vec<GroupingSet>> {
        let mut keys = |exprs: &Vec<ast::Expr>| -> Result<GroupingSet> {
            let mut set = Vec::new();
            for expr in exprs {
                if !self.declare_group_window(expr, aggregation, scope).map_err(|error| error.at(expr.span))? {
                    let subqueries = std::mem::take(&mut aggregation.subqueries);
                    let mut clause = Clause { subqueries, ..Clause::new("GROUP BY", scope) };
                    let key = self.expr(expr, &mut clause)?;
                    aggregation.subqueries = clause.subqueries;
                    require_order(&key, expr)?;
                    set.push(aggregation.keys.insert_full(key.expr).0);
                }
            }
            Ok(set)
        };
        Ok(match item {
            Grouping::Keys(exprs) => vec![keys(exprs)?],
            Grouping::Rollup(levels) => {
                check_set_count(levels.len() + 1)?;
                let levels = levels.iter().map(keys).collect::<Result<Vec<_>>>()?;
                (0..=levels.len()).rev().map(|depth| levels[..depth].concat()).collect()
            }
            Grouping::Cube(sides) => {
                let mut sets = vec![vec![]];
                for side in sides {
                    let side = keys(side)?;
                    check_set_count(sets.len() * 2)?;
                    sets = sets.into_iter().flat_map(|set: GroupingSet| [[&set[..], &side].concat(), set]).collect();
                }
                sets
            }
            Grouping::Sets(items) => {
                let mut sets = Vec::new();
                for item in items {
                    sets.extend(self.grouping_sets(item, aggregation, scope)?);
                    check_set_count(sets.len())?;
                }
                sets
            }
        })
    }

    /// `GROUPING`, `GROUPING_ID` and `GROUP_ID`.
    pub(in crate::bind) fn grouping(&mut self, name: &str, call: &ast::Call, clause: &mut Clause) -> Result<Typed> {
        let args = self.exprs(&call.args, &mut Clause::new("GROUPING", clause.scope))?;
        let aggregation = clause.aggregation.as_deref().filter(|aggregation| aggregation.is_declared);
        let aggregation = aggregation.ok_or_else(|| invalid!("{name} is allowed only after a GROUP BY."))?;
        let keys = args.iter().map(|arg| aggregation.keys.get_index_of(&arg.expr)).collect::<Option<Vec<_>>>();
        let keys = keys.filter(|keys| keys.is_empty() == (name == "GROUP_ID") && keys.len() < 64);
        let keys = keys.ok_or_else(|| {
            invalid!("GROUPING and GROUPING_ID take keys of the GROUP BY, and GROUP_ID takes nothing.")
        })?;
        let same_keys = |a: &GroupingSet, b: &GroupingSet| {
            (0..aggregation.keys.len()).all(|key| a.contains(&key) == b.contains(&key))
        };
        let value = aggregation.by_set(|number, set| match name {
            "GROUP_ID" => aggregation.sets[..number].iter().filter(|earlier| same_keys(earlier, set)).count() as i64,
            _ => keys.iter().fold(0, |bits, key| bits << 1 | i64::from(!set.contains(key))),
        })?;
        Ok(Typed::new(value, TypeKind::BigInt.not_null()))
    }

    /// Groups the rows, and rewrites `results` to read the groups.
    pub(super) fn aggregate(
        &mut self,
        mut rows: Rows,
        aggregation: Aggregation,
        results: Vec<&mut Expr>,
    ) -> Result<Rows> {
        let inputs: Vec<_> = aggregation.keys.iter().chain(aggregation.calls.keys()).cloned().collect();
        rows.plan = self.supply(rows.plan, &inputs)?;
        let (mut plan, mut keys, mut columns) = (rows.plan.clone(), Vec::new(), HashMap::new());
        if !aggregation.is_declared {
            // An `OVER` before the first aggregate took the rows' arrival to break ties, which one row does not have.
            columns.extend(rows.arrival.iter().map(|key| (key.clone(), lit(0_i64))));
        }
        if let Some(set_number) = &aggregation.set_number {
            plan = build::join(numbers(set_number, aggregation.sets.len())?, plan, JoinType::Inner, vec![])?;
            keys.push(build::column(set_number));
        }
        let is_key = |column: &&Column| aggregation.keys.contains(&Expr::Column((*column).clone()));
        for key in &aggregation.keys {
            let (definition, column) = match (key, &aggregation.set_number) {
                _ if aggregation.may_leave_out(key) => self.define(aggregation.where_grouped(key)?, "key"),
                (Expr::Column(_), _) => (key.clone(), key.clone()),
                // What follows from other keys, as the end of a window does from its start, is computed afterwards.
                (_, None) if key.any_column_refs() && !key.is_volatile() && key.column_refs().iter().all(is_key) => {
                    continue;
                }
                _ => self.define(key.clone(), "key"),
            };
            keys.push(definition);
            if key.as_literal().is_none() {
                columns.insert(key.clone(), column);
            }
        }
        let calls: Vec<_> = aggregation.calls.iter().map(|(call, name)| call.clone().alias(name)).collect();
        let is_wide_row = keys.is_empty() && calls.len() > MOST_CONSTANTS;
        let plan = build::aggregate(plan, keys, calls)?;
        let in_subqueries = columns
            .iter()
            .filter(|(key, _)| key.any_column_refs() && !aggregation.may_leave_out(key))
            .map(|(key, column)| {
                Ok((as_outer(key.clone(), rows.plan.schema())?, as_outer(column.clone(), plan.schema())?))
            })
            .collect::<Result<_>>()?;
        let groups = Groups { rows: &rows, columns, in_subqueries };
        results.into_iter().try_for_each(|result| self.regroup(result, &groups))?;
        Ok(Rows::new(if is_wide_row { build::fence(plan, vec![])? } else { plan }, vec![]))
    }

    fn regroup(&mut self, expr: &mut Expr, groups: &Groups) -> Result<()> {
        let regrouped = std::mem::take(expr).transform_down(|expr| match (groups.columns.get(&expr), &expr) {
            (Some(column), _) => Ok(Transformed::new(column.clone(), true, TreeNodeRecursion::Jump)),
            (None, Expr::Column(column)) if groups.rows.plan.schema().has_column(column) => {
                Err(groups.not_grouped(column).into())
            }
            _ => Ok(Transformed::no(expr)),
        });
        *expr = regrouped?.data;
        for (name, mut part) in self.take_deferred([&*expr]) {
            part.operands_mut().into_iter().try_for_each(|operand| self.regroup(operand, groups))?;
            if let Deferred::Subquery(subquery) = &mut part {
                subquery.replace(&groups.in_subqueries)?;
                let is_kept = |column: &Column| groups.columns.values().any(|kept| kept.try_as_col() == Some(column));
                if let Some(column) =
                    subquery.outer_columns(groups.rows.plan.schema())?.iter().find(|column| !is_kept(column))
                {
                    return Err(match groups.columns.contains_key(&Expr::Column(column.clone())) {
                        true => unsupported!("A subquery that refers to a key which some grouping set leaves out"),
                        false => groups.not_grouped(column),
                    });
                }
            }
            self.deferred.insert(name, part);
        }
        Ok(())
    }
}

struct Groups<'a> {
    /// The rows before grouping.
    rows: &'a Rows,
    /// The column that holds each key.
    columns: HashMap<Expr, Expr>,
    /// The same as outer references, for the keys that every grouping set has.
    in_subqueries: HashMap<Expr, Expr>,
}

impl Groups<'_> {
    fn not_grouped(&self, column: &Column) -> Error {
        let named = self.rows.columns.iter().find(|named| named.value.expr.column_refs().contains(column));
        // A generated name ends in a number that would mean nothing to the user.
        let name = named.map_or(column.name.split('#').next().unwrap_or_default(), |named| &named.name);
        invalid!(
            "Expression '{name}' is not being grouped. Add it to GROUP BY, or use it inside an aggregate function."
        )
    }
}

fn check_set_count(count: usize) -> Result<()> {
    if count > MAX_GROUPING_SETS {
        Err(invalid!("GROUP BY has more than {MAX_GROUPING_SETS} grouping sets."))
    } else {
        Ok(())
    }
}

/// A table of the numbers below `count`.
fn numbers(name: &str, count: usize) -> Result<LogicalPlan> {
    let schema = Arc::new(DFSchema::try_from(Schema::new(vec![Field::new(name, DataType::Int32, false)]))?);
    Ok(LogicalPlan::Values(Values { schema, values: (0..count as i32).map(|number| vec![lit(number)]).collect() }))
}
