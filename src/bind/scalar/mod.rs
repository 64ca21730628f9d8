//! Binds one node of an expression that needs no scope. Its operands are bound by the caller, through `child`.

mod literal;
mod special;

use datafusion::logical_expr::Expr as Native;

use crate::cast::{Mode, cast_in};
use crate::error::{Missing, Result, invalid};
use crate::functions::{self, Context, cannot_apply, conditional, constructors, ensure_repeatable, like, logic};
use crate::sql::ast::{BinaryOp, Call, Expr, ExprKind, IsTest, UnaryOp};
use crate::typed::Typed;
use crate::types::TypeKind;

/// Binds a node of any kind but a name, a subquery, or a call of an aggregate, window or user function.
pub(crate) fn bind(expr: &Expr, context: &Context, child: &mut dyn FnMut(&Expr) -> Result<Typed>) -> Result<Typed> {
    Node { context, child }.bind(&expr.kind).map_err(|error| error.at(expr.span))
}

struct Node<'a> {
    context: &'a Context,
    child: &'a mut dyn FnMut(&Expr) -> Result<Typed>,
}

impl Node<'_> {
    fn one(&mut self, operand: &Expr) -> Result<Typed> {
        (self.child)(operand)
    }

    fn all<'e>(&mut self, operands: impl IntoIterator<Item = &'e Expr>) -> Result<Vec<Typed>> {
        operands.into_iter().map(|operand| self.one(operand)).collect()
    }

    #[recursive::recursive]
    fn bind(&mut self, kind: &ExprKind) -> Result<Typed> {
        let context = self.context;
        match kind {
            ExprKind::Literal(literal) => literal::bind(literal),
            ExprKind::Field(row, name) => {
                functions::field(self.one(row)?, &name.name).map_err(|error| error.at(name.span))
            }
            ExprKind::Index(collection, key) => functions::index(self.one(collection)?, self.one(key)?, context),
            ExprKind::Unary(op, operand) => self.unary(*op, operand),
            ExprKind::Binary(op, left, right) => self.binary(*op, left, right),
            ExprKind::And(terms) => logic::and(self.all(terms)?, context),
            ExprKind::Or(terms) => logic::or(self.all(terms)?, context).map(logic::as_one_list),
            ExprKind::Is { operand, test, negated } => self.test(operand, *test, *negated),
            ExprKind::Between { operand, low, high, negated, symmetric } => {
                negated_if(*negated, self.between(operand, low, high, *symmetric)?)
            }
            ExprKind::InList { operand, list, negated } => negated_if(*negated, self.in_list(operand, list)?),
            ExprKind::Like { operand, pattern, escape, negated, similar } => {
                let args = self.all([operand, pattern].into_iter().chain(escape).map(AsRef::as_ref))?;
                negated_if(*negated, if *similar { like::similar(args, context) } else { like::like(args, context) }?)
            }
            ExprKind::Case { operand, branches, otherwise } => {
                self.case(operand.as_deref(), branches, otherwise.as_deref())
            }
            ExprKind::Cast { operand, target, lenient } => {
                let mode = match (*lenient, context.legacy_cast) {
                    (true, _) => Mode::Lenient,
                    (false, true) => Mode::Legacy,
                    (false, false) => Mode::Strict,
                };
                let value = Typed { time_attribute: None, ..self.one(operand)? };
                cast_in(mode, value, &target.data_type.kind, &context.zone)
            }
            ExprKind::Array(items) => constructors::array(self.all(items)?, context),
            ExprKind::Map(items) => constructors::map(self.all(items)?, context),
            ExprKind::Row(items) => constructors::row(self.all(items)?, context),
            ExprKind::Call(call) => self.call(call),
            ExprKind::Special(special) => self.special(special),
            ExprKind::Name(_) | ExprKind::Subquery(_) | ExprKind::Exists(_) | ExprKind::Quantified { .. } => {
                Err(invalid!("Only a constant expression is allowed here."))
            }
        }
    }

    fn unary(&mut self, op: UnaryOp, operand: &Expr) -> Result<Typed> {
        let operand = self.one(operand)?;
        let kind = &operand.data_type.kind;
        match op {
            UnaryOp::Not => logic::not(operand),
            UnaryOp::Minus => functions::negate(operand, &self.context.zone),
            UnaryOp::Plus if kind.is_numeric() || kind.is_interval() => Ok(operand),
            UnaryOp::Plus => Err(cannot_apply("+", [&operand])),
        }
    }

    fn binary(&mut self, op: BinaryOp, left: &Expr, right: &Expr) -> Result<Typed> {
        match (op, &left.kind, &right.kind) {
            (BinaryOp::Eq | BinaryOp::NotEq, ExprKind::Row(left), ExprKind::Row(right)) => {
                let (left, right) = (self.all(left)?, self.all(right)?);
                negated_if(op == BinaryOp::NotEq, self.fields_equal(left, right)?)
            }
            _ => functions::binary(op, self.one(left)?, self.one(right)?, self.context),
        }
    }

    /// Rows that are written out are compared field by field, so that a NULL field makes the result unknown.
    fn fields_equal(&self, left: Vec<Typed>, right: Vec<Typed>) -> Result<Typed> {
        if left.len() != right.len() {
            return Err(invalid!("Cannot compare a row of {} fields with one of {}.", left.len(), right.len()));
        }
        let tests = left.into_iter().zip(right).map(|(a, b)| functions::binary(BinaryOp::Eq, a, b, self.context));
        logic::and(tests.collect::<Result<_>>()?, self.context)
    }

    fn test(&mut self, operand: &Expr, test: IsTest, negated: bool) -> Result<Typed> {
        let operand = self.one(operand)?;
        let is_boolean = operand.data_type.kind == TypeKind::Boolean;
        let [plain, opposite]: [fn(Native) -> Native; 2] = match test {
            IsTest::Null => [Native::is_null, Native::is_not_null],
            IsTest::Unknown if is_boolean => [Native::is_null, Native::is_not_null],
            IsTest::True if is_boolean => [Native::is_true, Native::is_not_true],
            IsTest::False if is_boolean => [Native::is_false, Native::is_not_false],
            IsTest::JsonValue | IsTest::JsonScalar | IsTest::JsonArray | IsTest::JsonObject => {
                return negated_if(negated, functions::json::is_json(operand, test, self.context)?);
            }
            _ => return Err(cannot_apply(&format!("IS {test:?}").to_uppercase(), [&operand])),
        };
        Ok(Typed::new(if negated { opposite } else { plain }(operand.expr), TypeKind::Boolean.not_null()))
    }

    fn between(&mut self, operand: &Expr, low: &Expr, high: &Expr, symmetric: bool) -> Result<Typed> {
        let (operand, low, high, context) = (self.one(operand)?, self.one(low)?, self.one(high)?, self.context);
        let within = |low, high| {
            let above = functions::binary(BinaryOp::GtEq, operand.clone(), low, context)?;
            logic::and(vec![above, functions::binary(BinaryOp::LtEq, operand.clone(), high, context)?], context)
        };
        [&operand, &low, &high].into_iter().try_for_each(|part| ensure_repeatable(part, 4))?;
        if symmetric {
            return logic::or(vec![within(low.clone(), high.clone())?, within(high, low)?], context);
        }
        within(low, high)
    }

    fn in_list(&mut self, operand: &Expr, list: &[Expr]) -> Result<Typed> {
        let rows: Option<Vec<_>> = list.iter().map(written_fields).collect();
        let Some((fields, rows)) = written_fields(operand).zip(rows) else {
            return functions::in_list(self.one(operand)?, self.all(list)?, self.context);
        };
        let (fields, mut tests) = (self.all(fields)?, Vec::new());
        fields.iter().try_for_each(|field| ensure_repeatable(field, rows.len()))?;
        for row in rows {
            let row = self.all(row)?;
            tests.push(self.fields_equal(fields.clone(), row)?);
        }
        logic::or(tests, self.context)
    }

    fn case(&mut self, operand: Option<&Expr>, branches: &[(Expr, Expr)], otherwise: Option<&Expr>) -> Result<Typed> {
        let operand = operand.map(|operand| self.one(operand)).transpose()?;
        operand.iter().try_for_each(|operand| ensure_repeatable(operand, branches.len()))?;
        let mut bound = Vec::new();
        for (condition, value) in branches {
            let condition = match &operand {
                Some(operand) => functions::binary(BinaryOp::Eq, operand.clone(), self.one(condition)?, self.context)?,
                None => self.one(condition)?,
            };
            bound.push((condition, self.one(value)?));
        }
        conditional::case(bound, otherwise.map(|value| self.one(value)).transpose()?, self.context)
    }

    fn call(&mut self, call: &Call) -> Result<Typed> {
        let name = call.name.to_string();
        if functions::is_builtin(&name) {
            refuse_aggregate_syntax(call)?;
        } else if !functions::names().any(|special| special.eq_ignore_ascii_case(&name)) {
            let others = super::construct_names().filter(|other| !other.eq_ignore_ascii_case(&name));
            return Err(functions::unknown(&name, others).for_lack_of(Missing::Function));
        }
        functions::call(&name, self.all(&call.args)?, self.context)
    }
}

pub(super) fn refuse_aggregate_syntax(call: &Call) -> Result<()> {
    let has_clauses =
        call.ignore_nulls.is_some() || !call.order_by.is_empty() || call.filter.is_some() || call.over.is_some();
    if call.star || call.distinct || has_clauses {
        return Err(invalid!(
            "{} is not an aggregate function, so it takes no *, DISTINCT, FILTER, ORDER BY or OVER.",
            call.name
        ));
    }
    Ok(())
}

fn written_fields(expr: &Expr) -> Option<&Vec<Expr>> {
    if let ExprKind::Row(fields) = &expr.kind { Some(fields) } else { None }
}

fn negated_if(negated: bool, test: Typed) -> Result<Typed> {
    if negated { logic::not(test) } else { Ok(test) }
}
