//! `MATCH_RECOGNIZE`.

use std::sync::Arc;

use datafusion::arrow::datatypes::Field;
use datafusion::common::ScalarValue;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::logical_expr::{Expr, ExprSchemable, lit, when};
use indexmap::IndexSet;

use crate::aggregate::{self, Primitive};
use crate::bind::binder::Binder;
use crate::bind::expr::{Clause, Operands, break_ties, sort_keys};
use crate::bind::rows::{NamedColumn, Rows};
use crate::bind::scope::Scope;
use crate::bind::time_window::in_millis;
use crate::bind::{UserFunction, scalar};
use crate::error::{Result, invalid, unsupported};
use crate::functions;
use crate::plan::operator::Operator;
use crate::plan::operator::pattern::{Condition, MatchCondition, Pattern, Pick, Skip, Term, Variable};
use crate::plan::{Arguments, Node, build};
use crate::sql::ast::{self, AfterMatch, ExprKind, Ident};
use crate::typed::Typed;
use crate::types::{TimeAttribute, TypeKind};

pub(in crate::bind) const MATCH_FUNCTIONS: [&str; 4] = ["FIRST", "LAST", "MATCH_PROCTIME", "MATCH_ROWTIME"];

/// What the expressions of one `MATCH_RECOGNIZE` share.
struct Matching<'a> {
    input: &'a Rows,
    pattern: &'a [ast::PatternElement],
    time: Typed,
    /// The operator's value arguments.
    values: IndexSet<Expr>,
    /// False while binding `DEFINE`, where a variable may not have its rows yet.
    is_complete: bool,
    /// The terms of the expression being bound.
    terms: Vec<Term>,
}

/// Set while binding an argument that is evaluated on each row of one variable: the variables that it has named.
type RowContext<'a> = Option<&'a mut IndexSet<Option<usize>>>;

impl Matching<'_> {
    fn variable(&self, name: &Ident) -> Result<usize> {
        let position = self.pattern.iter().position(|element| element.variable.name == name.name);
        position.ok_or_else(|| invalid!("'{}' is not a variable of the PATTERN.", name.name).at(name.span))
    }

    /// The variable that a column is qualified with, and the column.
    fn column(&self, name: &ast::Name) -> Result<(Option<usize>, Typed)> {
        let variable = name.parts.first().filter(|_| name.parts.len() > 1).and_then(|first| self.variable(first).ok());
        let name = ast::Name { parts: name.parts[usize::from(variable.is_some())..].to_vec(), span: name.span };
        Ok((variable, Scope::default().over(self.input).resolve(&name)?))
    }

    fn term(&mut self, binder: &mut Binder, variable: Option<usize>, value: Expr, pick: Pick) -> Result<Expr> {
        let result = match &pick {
            Pick::Aggregate { function, .. } => function.call(vec![value.clone()]),
            _ => value.clone(),
        };
        let data_type = result.get_type(self.input.plan.schema())?;
        let value = self.values.insert_full(value).0;
        if let Some(known) =
            self.terms.iter().find(|term| (term.variable, term.value, &term.pick) == (variable, value, &pick))
        {
            return Ok(build::column(known.field.name()));
        }
        let name = binder.fresh(variable.map_or("match", |variable| &self.pattern[variable].variable.name));
        self.terms.push(Term { field: Field::new(&name, data_type, true), variable, value, pick });
        Ok(build::column(&name))
    }
}

impl Binder<'_> {
    pub(super) fn match_recognize(&mut self, clause: &ast::MatchRecognize, scope: &Scope) -> Result<Rows> {
        check_pattern(&clause.pattern)?;
        let mut input = self.table_ref(&clause.input, scope)?;
        input.drop_version()?;
        let input_scope = Scope::default().over(&input);
        let of_rows = &mut Clause::without_subqueries("MATCH_RECOGNIZE", &input_scope);
        let mut columns = Vec::new();
        for key in &clause.partition_by {
            let Some(name) = key.own_name() else {
                return Err(invalid!("MATCH_RECOGNIZE is partitioned by columns only.").at(key.span));
            };
            columns.push(NamedColumn::new(name, self.expr(key, of_rows)?));
        }
        let keys = columns.iter().map(|column| column.value.expr.clone()).collect();
        let (mut order, order_values) = self.sort_keys(&clause.order_by, of_rows)?;
        break_ties(&mut order, input.arrival_order(true));
        let time = order_values
            .into_iter()
            .next()
            .filter(|time| time.data_type.kind.is_timestamp() && !clause.order_by[0].descending);
        let time =
            time.ok_or_else(|| invalid!("MATCH_RECOGNIZE must first be ordered by a time column, ascending."))?;

        let mut matching = Matching {
            input: &input,
            pattern: &clause.pattern,
            time,
            values: IndexSet::new(),
            is_complete: false,
            terms: vec![],
        };
        let within = clause.within.as_ref().map(|within| self.interval_millis(within, "WITHIN")).transpose()?;
        if within.is_some() {
            let millis = in_millis(&matching.time.data_type.kind);
            matching.values.insert(self.cast(matching.time.clone(), &millis)?.expr);
        }
        let variables = self.variables(clause, &mut matching)?;
        matching.is_complete = true;
        let skip = match &clause.after_match {
            AfterMatch::PastLastRow => Skip::PastLastRow,
            AfterMatch::ToNextRow => Skip::ToNextRow,
            AfterMatch::ToFirst(variable) => Skip::ToFirst(matching.variable(variable)?),
            AfterMatch::ToLast(variable) => Skip::ToLast(matching.variable(variable)?),
        };
        for (measure, name) in &clause.measures {
            if columns.iter().any(|column| column.name == name.name) {
                return Err(invalid!("MATCH_RECOGNIZE gives two columns named '{}'.", name.name).at(name.span));
            }
            columns.push(NamedColumn::new(&name.name, self.match_expr(measure, &mut matching, None)?));
        }
        let Matching { values, terms: measures, time, .. } = matching;
        let mut arrival = input.arrival.clone();
        if !matches!(skip, Skip::PastLastRow) {
            // Several matches can end at one row.
            arrival.extend(measures.iter().map(|term| build::column(term.field.name())));
        }
        let added = measures.iter().map(|term| term.field.clone()).collect();
        let operator = Operator::Match(Arc::new(Pattern { variables, skip, within, measures }));
        let timed = build::filter(input.plan.clone(), vec![time.expr.is_not_null()])?;
        let plan = Node::plan(
            operator,
            vec![(timed, Arguments { keys, order, values: values.into_iter().collect() })],
            added,
        )?;
        self.materialize(Rows { arrival, ..Rows::new(plan, columns) }, vec![])
    }

    fn variables(&mut self, clause: &ast::MatchRecognize, matching: &mut Matching) -> Result<Vec<Variable>> {
        let mut definitions = vec![None; clause.pattern.len()];
        for (name, definition) in &clause.definitions {
            // Flink lets a definition go unused.
            if matching.variable(name).is_ok_and(|variable| definitions[variable].replace(definition).is_some()) {
                return Err(invalid!("The variable '{}' is defined twice.", name.name).at(name.span));
            }
        }
        let mut variables = Vec::new();
        for (position, (element, definition)) in clause.pattern.iter().zip(definitions).enumerate() {
            let condition = match definition {
                Some(definition) => {
                    let value = self.match_expr(definition, matching, None)?;
                    self.as_condition(value, "DEFINE").map_err(|error| error.at(definition.span))?
                }
                None => lit(true),
            };
            let terms = std::mem::take(&mut matching.terms);
            let is_tested_row =
                |term: &Term| term.pick == Pick::Last(0) && term.variable.is_none_or(|variable| variable == position);
            let condition = if terms.iter().all(is_tested_row) {
                let inline = |expr: Expr| match terms.iter().find(|term| expr == build::column(term.field.name())) {
                    Some(term) => Ok(Transformed::yes(matching.values[term.value].clone())),
                    None => Ok(Transformed::no(expr)),
                };
                let of_row = condition.transform_up(inline)?.data;
                Condition::OfRow(matching.values.insert_full(of_row).0)
            } else {
                Condition::OfMatch(MatchCondition::new(condition, terms)?)
            };
            let (name, greedy) = (element.variable.name.clone(), is_greedy(element));
            variables.push(Variable { name, min: element.min, max: element.max, greedy, condition });
        }
        Ok(variables)
    }

    /// Binds a measure or definition over terms, or with `row` set, an argument over the input's columns.
    #[recursive::recursive]
    fn match_expr(&mut self, expr: &ast::Expr, matching: &mut Matching, mut row: RowContext) -> Result<Typed> {
        let bound = match (&expr.kind, &mut row) {
            (ExprKind::Name(name), Some(named)) => matching.column(name).map(|(variable, value)| {
                named.insert(variable);
                value
            }),
            (ExprKind::Name(name), None) => {
                matching.column(name).and_then(|(variable, value)| self.pick(matching, variable, value, Pick::Last(0)))
            }
            (ExprKind::Subquery(_) | ExprKind::Exists(_) | ExprKind::Quantified { .. }, _) => {
                Err(unsupported!("A subquery in MATCH_RECOGNIZE"))
            }
            (ExprKind::Call(call), _) if !call.name.simple().is_some_and(functions::is_builtin) => {
                self.match_call(call, matching, row)
            }
            _ => scalar::bind(expr, &self.functions.clone(), &mut |child| {
                self.match_expr(child, matching, row.as_deref_mut())
            }),
        };
        bound.map_err(|error| error.at(expr.span))
    }

    fn pick(&mut self, matching: &mut Matching, variable: Option<usize>, value: Typed, pick: Pick) -> Result<Typed> {
        let fewest_rows = variable.map_or(1, |variable| matching.pattern[variable].min);
        let exists =
            matching.is_complete && matches!(pick, Pick::First(offset) | Pick::Last(offset) if offset < fewest_rows);
        let data_type = value.data_type.with_nullable(value.data_type.nullable || !exists);
        Ok(Typed::new(matching.term(self, variable, value.expr, pick)?, data_type))
    }

    /// Binds arguments that are evaluated on the rows of one variable, and gives that variable.
    fn of_variable<'e>(
        &mut self,
        args: impl IntoIterator<Item = &'e ast::Expr>,
        matching: &mut Matching,
    ) -> Result<(Option<usize>, Vec<Typed>)> {
        let mut named = IndexSet::new();
        let args =
            args.into_iter().map(|arg| self.match_expr(arg, matching, Some(&mut named))).collect::<Result<_>>()?;
        if named.len() > 1 {
            return Err(invalid!("The argument of FIRST, LAST or an aggregate must name a single pattern variable."));
        }
        Ok((named.pop().flatten(), args))
    }

    fn match_call(&mut self, call: &ast::Call, matching: &mut Matching, mut row: RowContext) -> Result<Typed> {
        let name = call.name.to_string().to_uppercase();
        let is_special = MATCH_FUNCTIONS.contains(&name.as_str())
            || matches!(name.as_str(), "PREV" | "NEXT" | "CLASSIFIER" | "MATCH_NUMBER");
        let function = match is_special || aggregate::names().any(|known| known == name) {
            true => None,
            false => match self.context.resolver.function(&call.name, &self.namespace)? {
                Some(UserFunction::Aggregate(function)) => Some(function),
                Some(UserFunction::Scalar(function)) => {
                    let args = call.args.iter().map(|arg| self.match_expr(arg, matching, row.as_deref_mut()));
                    return crate::bind::expr::call_scalar(&function, args.collect::<Result<_>>()?);
                }
                _ => return Err(invalid!("No function {} can be called in MATCH_RECOGNIZE.", call.name)),
            },
        };
        if row.is_some() || call.over.is_some() {
            return Err(invalid!(
                "{name} cannot have OVER, nor be inside FIRST, LAST or an aggregate of MATCH_RECOGNIZE."
            ));
        }
        match (name.as_str(), call.args.as_slice()) {
            ("FIRST" | "LAST" | "PREV", [value, offset @ ..]) if offset.len() <= 1 => {
                let offset = match offset.first().map(|offset| self.constant(offset)).transpose()? {
                    None => u32::from(name == "PREV"),
                    Some(ScalarValue::Int32(Some(offset @ 0..))) => offset as u32,
                    _ => return Err(invalid!("The offset of {name} must be a whole number that is not negative.")),
                };
                let pick = match name.as_str() {
                    "FIRST" => Pick::First(offset),
                    "PREV" if offset > 0 => return Err(unsupported!("PREV with an offset (use LAST)")),
                    _ => Pick::Last(offset),
                };
                let (variable, mut values) = self.of_variable([value], matching)?;
                self.pick(matching, variable, values.swap_remove(0), pick)
            }
            ("MATCH_ROWTIME", [] | [_]) => {
                let time = match call.args.is_empty() {
                    true => self.cast(matching.time.clone(), &TypeKind::Timestamp(3))?,
                    false => self.of_variable(&call.args, matching)?.1.swap_remove(0),
                };
                let time_attribute = (!self.context.settings.is_batch_mode()).then_some(TimeAttribute::Rowtime);
                let data_type = time.data_type.with_nullable(false);
                Ok(Typed { time_attribute, data_type, ..self.pick(matching, None, time, Pick::Last(0))? })
            }
            ("MATCH_PROCTIME", []) => functions::call("PROCTIME", vec![], &self.functions),
            ("NEXT" | "CLASSIFIER" | "MATCH_NUMBER", _) => Err(unsupported!("{name} in MATCH_RECOGNIZE")),
            _ if is_special => Err(invalid!("{name} cannot take {} arguments.", call.args.len())),
            _ if call.filter.is_some() => Err(unsupported!("FILTER in MATCH_RECOGNIZE")),
            _ => {
                let keys = call.order_by.iter().map(|item| &item.expr);
                let (variable, mut args) = self.of_variable(call.args.iter().chain(keys), matching)?;
                let order = sort_keys(&call.order_by, &args.split_off(call.args.len()), &matching.input.arrival)?;
                let operands = Operands { name: &name, function, call, args, filter: None, order, may_be_empty: true };
                self.apply_aggregate(operands, |binder, Primitive { function, args, distinct, filter, order, .. }| {
                    if !order.is_empty() {
                        return Err(unsupported!("ORDER BY inside {name} in MATCH_RECOGNIZE"));
                    }
                    let Ok([value]) = <[Expr; 1]>::try_from(args) else {
                        return Err(unsupported!("An aggregate of several arguments in MATCH_RECOGNIZE"));
                    };
                    let value = filter.map_or(Ok(value.clone()), |filter| when(filter, value).end())?;
                    matching.term(binder, variable, value, Pick::Aggregate { function, distinct })
                })
            }
        }
    }
}

/// Flink tries both ways for `?`, whatever its greed.
fn is_greedy(element: &ast::PatternElement) -> bool {
    !element.reluctant && element.max != Some(element.min) && (element.min, element.max) != (0, Some(1))
}

fn check_pattern(pattern: &[ast::PatternElement]) -> Result<()> {
    for (position, element) in pattern.iter().enumerate() {
        let Ident { name, span } = &element.variable;
        let problem = match element {
            _ if pattern[..position].iter().any(|earlier| earlier.variable.name == *name) => {
                "occurs twice in the PATTERN"
            }
            ast::PatternElement { max: Some(0), .. } => "has a quantifier that admits no row",
            ast::PatternElement { min: 0, max: Some(1), reluctant: true, .. } => {
                "has the quantifier ??, which Flink does not run"
            }
            ast::PatternElement { min: 0, max: Some(2..), .. } => {
                "has a quantifier from 0 to a limit, which Flink does not run"
            }
            ast::PatternElement { min: 0, .. } if pattern[..position].last().is_some_and(is_greedy) => {
                "is optional, so it cannot follow a greedy one"
            }
            _ if position + 1 == pattern.len() && is_greedy(element) => {
                "is greedy and last in the PATTERN. Make it reluctant, or add a variable after it"
            }
            _ => continue,
        };
        return Err(invalid!("The variable '{name}' {problem}.").at(*span));
    }
    if pattern.iter().all(|element| element.min == 0) {
        return Err(invalid!("The PATTERN can give an empty match. At least one variable must be required."));
    }
    Ok(())
}
