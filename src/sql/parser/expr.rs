//! Operators, by precedence climbing, and the simple operands.

use super::{Parser, syntax};
use crate::error::{Result, unsupported};
use crate::sql::ast::{BinaryOp, Expr, ExprKind, IsTest, Literal, Precedence, Query, QueryBody, Special, UnaryOp};
use crate::sql::lexer::TokenKind;

const MAX_COPIED_TOKENS: usize = 1_000_000;

const IS_TESTS: &[(&str, IsTest)] = &[
    ("NULL", IsTest::Null),
    ("TRUE", IsTest::True),
    ("FALSE", IsTest::False),
    ("UNKNOWN", IsTest::Unknown),
    ("JSON SCALAR", IsTest::JsonScalar),
    ("JSON ARRAY", IsTest::JsonArray),
    ("JSON OBJECT", IsTest::JsonObject),
    ("JSON VALUE", IsTest::JsonValue),
    ("JSON", IsTest::JsonValue),
];

impl Parser<'_> {
    pub(super) fn expr(&mut self) -> Result<Expr> {
        self.expr_above(Precedence::Lowest)
    }

    pub(super) fn column(&mut self) -> Result<Expr> {
        let name = self.name()?;
        Ok(Expr { span: name.span, kind: ExprKind::Name(name) })
    }

    /// An expression whose operators all bind more tightly than `floor`.
    pub(super) fn expr_above(&mut self, floor: Precedence) -> Result<Expr> {
        self.nested(|parser| {
            let start = parser.peek().span;
            let mut left = Expr { kind: parser.prefixed()?, span: parser.since(start) };
            while let Some(precedence) = parser.next_precedence().filter(|precedence| *precedence > floor) {
                parser.grow()?;
                left = Expr { kind: parser.suffixed(left, precedence)?, span: parser.since(start) };
            }
            Ok(left)
        })
    }

    fn boxed_above(&mut self, floor: Precedence) -> Result<Box<Expr>> {
        self.expr_above(floor).map(Box::new)
    }

    fn prefixed(&mut self) -> Result<ExprKind> {
        if self.eat("NOT") {
            return Ok(ExprKind::Unary(UnaryOp::Not, self.boxed_above(Precedence::Not)?));
        }
        let Some(op) = self.eat_one(&[("-", UnaryOp::Minus), ("+", UnaryOp::Plus)]) else { return self.operand() };
        let operand = self.boxed_above(Precedence::Sign)?;
        let ExprKind::Literal(Literal::Number(number)) = &operand.kind else { return Ok(ExprKind::Unary(op, operand)) };
        Ok(ExprKind::Literal(Literal::Number(match (op, number.strip_prefix('-')) {
            (UnaryOp::Minus, Some(positive)) => positive.to_owned(),
            (UnaryOp::Minus, None) => format!("-{number}"),
            _ => number.clone(),
        })))
    }

    fn binary_op(&self) -> Option<BinaryOp> {
        Some(match self.peek().text {
            "+" => BinaryOp::Add,
            "-" => BinaryOp::Subtract,
            "*" => BinaryOp::Multiply,
            "/" => BinaryOp::Divide,
            "%" => BinaryOp::Modulo,
            "||" => BinaryOp::Concat,
            "=" => BinaryOp::Eq,
            "<>" => BinaryOp::NotEq,
            "<" => BinaryOp::Lt,
            "<=" => BinaryOp::LtEq,
            ">" => BinaryOp::Gt,
            ">=" => BinaryOp::GtEq,
            _ => return None,
        })
    }

    /// How tightly the operator that comes next binds, if one does.
    fn next_precedence(&self) -> Option<Precedence> {
        if self.peek().kind == TokenKind::Symbol {
            let access = self.at("[") || (self.at(".") && !self.at(". *"));
            return if access { Some(Precedence::Access) } else { self.binary_op().map(BinaryOp::precedence) };
        }
        let predicate = self.ahead(usize::from(self.at("NOT")));
        Some(match () {
            () if self.at("OR") => Precedence::Or,
            () if self.at("AND") => Precedence::And,
            () if self.at("IS DISTINCT") || self.at("IS NOT DISTINCT") || self.at("OVERLAPS") => Precedence::Comparison,
            () if self.at("IS") => Precedence::Is,
            () if ["IN", "BETWEEN", "LIKE", "SIMILAR"].iter().any(|word| predicate.is(word)) => Precedence::Predicate,
            () => return None,
        })
    }

    fn suffixed(&mut self, left: Expr, precedence: Precedence) -> Result<ExprKind> {
        if let Precedence::And | Precedence::Or = precedence {
            let and = precedence == Precedence::And;
            let mut operands = vec![left];
            while self.eat(if and { "AND" } else { "OR" }) {
                operands.push(self.expr_above(precedence)?);
            }
            return Ok(if and { ExprKind::And(operands) } else { ExprKind::Or(operands) });
        }
        let operand = Box::new(left);
        if let Some(op) = self.binary_op() {
            self.advance();
            let quantifiers = [("ALL", true), ("SOME", false), ("ANY", false)];
            if precedence == Precedence::Comparison
                && let Some(all) = self.eat_one(&quantifiers)
            {
                return self.quantified(operand, op, all);
            }
            return Ok(ExprKind::Binary(op, operand, self.boxed_above(precedence)?));
        }
        let distinctness =
            [("IS DISTINCT FROM", BinaryOp::IsDistinctFrom), ("IS NOT DISTINCT FROM", BinaryOp::IsNotDistinctFrom)];
        if let Some(op) = self.eat_one(&distinctness) {
            Ok(ExprKind::Binary(op, operand, self.boxed_above(precedence)?))
        } else if self.eat("IS") {
            Ok(ExprKind::Is { operand, negated: self.eat("NOT"), test: self.expect_one(IS_TESTS)? })
        } else if self.eat("OVERLAPS") {
            let (left, right) = (period(*operand)?, period(self.expr_above(precedence)?)?);
            Ok(ExprKind::Special(Box::new(Special::Overlaps { left, right })))
        } else if self.eat(".") {
            Ok(ExprKind::Field(operand, self.ident()?))
        } else if self.eat("[") {
            let index = self.boxed_above(Precedence::Lowest)?;
            self.expect("]")?;
            Ok(ExprKind::Index(operand, index))
        } else {
            self.predicate(operand)
        }
    }

    fn quantified(&mut self, operand: Box<Expr>, op: BinaryOp, all: bool) -> Result<ExprKind> {
        if self.at_subquery() {
            return Ok(ExprKind::Quantified { operand, op, all, query: self.subquery()? });
        }
        let start = self.peek().span;
        let rows = self.parenthesized_list(Self::expr)?.into_iter().map(|item| vec![item]).collect();
        let query = Box::new(Query::of(QueryBody::Values(rows), self.since(start)));
        Ok(ExprKind::Quantified { operand, op, all, query })
    }

    /// `[NOT] IN`, `BETWEEN`, `LIKE` or `SIMILAR TO`.
    fn predicate(&mut self, operand: Box<Expr>) -> Result<ExprKind> {
        let negated = self.eat("NOT");
        if self.eat("IN") {
            let op = if negated { BinaryOp::NotEq } else { BinaryOp::Eq };
            return Ok(if self.at_subquery() {
                ExprKind::Quantified { operand, op, all: negated, query: self.subquery()? }
            } else {
                ExprKind::InList { operand, list: self.parenthesized_list(Self::expr)?, negated }
            });
        }
        if self.eat("BETWEEN") {
            let symmetric = self.eat_one(&[("SYMMETRIC", true), ("ASYMMETRIC", false)]).unwrap_or(false);
            let low = self.boxed_above(Precedence::And)?;
            self.expect("AND")?;
            return Ok(ExprKind::Between {
                operand,
                low,
                high: self.boxed_above(Precedence::Predicate)?,
                negated,
                symmetric,
            });
        }
        let similar = self.expect_one(&[("LIKE", false), ("SIMILAR TO", true)])?;
        let pattern = self.boxed_above(Precedence::Predicate)?;
        let escape = self.after("ESCAPE", |parser| parser.boxed_above(Precedence::Predicate))?;
        Ok(ExprKind::Like { operand, pattern, escape, negated, similar })
    }

    fn operand(&mut self) -> Result<ExprKind> {
        if let Some(literal) = self.literal()? {
            return Ok(ExprKind::Literal(literal));
        }
        if self.at_subquery() {
            return Ok(ExprKind::Subquery(self.subquery()?));
        }
        if self.at("(") {
            let mut items = self.parenthesized_list(Self::expr)?;
            if let [Expr { kind: ExprKind::Binary(BinaryOp::Subtract, to, from), .. }] = items.as_slice()
                && self.at_any("YEAR MONTH DAY HOUR MINUTE SECOND")
            {
                let (from, to, qualifier) = (from.as_ref().clone(), to.as_ref().clone(), self.interval_qualifier()?);
                return Ok(ExprKind::Special(Box::new(Special::Span { from, to, qualifier })));
            }
            return Ok(if items.len() == 1 { items.remove(0).kind } else { ExprKind::Row(items) });
        }
        let next = self.ahead(1);
        let starts_amount = matches!(next.kind, TokenKind::String | TokenKind::Number | TokenKind::QuotedName)
            || ["(", "-", "+"].iter().any(|symbol| next.is(symbol))
            || (next.kind == TokenKind::Word && !crate::sql::keywords::is_reserved(next.text));
        if starts_amount && self.eat("INTERVAL") {
            self.interval()
        } else if self.eat("CASE") {
            self.case()
        } else if self.eat("EXISTS") {
            Ok(ExprKind::Exists(self.subquery()?))
        } else if self.eat("ARRAY [") {
            Ok(ExprKind::Array(self.list_until("]", Self::expr)?))
        } else if self.eat("MAP [") {
            Ok(ExprKind::Map(self.list_until("]", Self::expr)?))
        } else if next.is("(") && (self.eat("ROW") || self.eat("PERIOD")) {
            Ok(ExprKind::Row(self.parenthesized_list(Self::expr)?))
        } else {
            self.name_or_call()
        }
    }

    fn case(&mut self) -> Result<ExprKind> {
        let operand = if self.at("WHEN") { None } else { Some(Box::new(self.expr()?)) };
        let mut branches = Vec::new();
        while branches.is_empty() || self.at("WHEN") {
            self.expect("WHEN")?;
            let first = self.expr()?;
            let more = if operand.is_some() { self.list_after(",", Self::expr)? } else { Vec::new() };
            self.expect("THEN")?;
            let (position, copies) = (self.position, self.copies);
            let result = self.expr()?;
            // Copies of a result that itself holds copies would double the tree at each level.
            self.copies += more.len() * (self.position - position + self.copies - copies);
            if self.copies > MAX_COPIED_TOKENS {
                return Err(unsupported!("A CASE this large, with several values after WHEN,").at(result.span));
            }
            let others: Vec<_> = more.into_iter().map(|value| (value, result.clone())).collect();
            branches.push((first, result));
            branches.extend(others);
        }
        let otherwise = self.after("ELSE", Self::expr)?.map(Box::new);
        self.expect("END")?;
        Ok(ExprKind::Case { operand, branches, otherwise })
    }
}

fn period(expr: Expr) -> Result<[Expr; 2]> {
    let bounds = if let ExprKind::Row(bounds) = expr.kind { bounds.try_into().ok() } else { None };
    bounds.ok_or_else(|| syntax("Each side of OVERLAPS must be a pair: (start, end).", expr.span))
}
