//! The conditions of JSON paths, as in `$.items[?(@.price > 10)]`.

use std::cmp::Ordering;

use super::document::{Document, Id, Value};
use super::path::{Cursor, Route};

const MAX_DEPTH: usize = 64;

pub(super) enum Filter {
    Any(Vec<Filter>),
    All(Vec<Filter>),
    Not(Box<Filter>),
    Exists(Operand),
    /// Holds if the operands compare in one of these ways.
    Compare(Operand, &'static [Option<Ordering>], Operand),
}

pub(super) enum Operand {
    /// From the root if true, else from the value being tested.
    Path(bool, Route),
    Text(String),
    Constant(Scalar<'static>),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scalar<'a> {
    Null,
    Boolean(bool),
    Number(f64),
    Text(&'a str),
    Container(Id),
}

impl Filter {
    pub(super) fn holds(&self, document: &Document, at: Id, root: Id) -> bool {
        match self {
            Self::Any(terms) => terms.iter().any(|term| term.holds(document, at, root)),
            Self::All(terms) => terms.iter().all(|term| term.holds(document, at, root)),
            Self::Not(term) => !term.holds(document, at, root),
            Self::Exists(operand) => operand.evaluate(document, at, root).is_some(),
            Self::Compare(left, accepted, right) => {
                accepted.contains(&match (left.evaluate(document, at, root), right.evaluate(document, at, root)) {
                    (Some(Scalar::Number(a)), Some(Scalar::Number(b))) => a.partial_cmp(&b),
                    (Some(Scalar::Text(a)), Some(Scalar::Text(b))) => Some(a.cmp(b)),
                    (Some(Scalar::Text(text)), Some(Scalar::Number(number)))
                    | (Some(Scalar::Number(number)), Some(Scalar::Text(text))) => {
                        (text.parse() == Ok(number)).then_some(Ordering::Equal)
                    }
                    (a, b) => (a.is_some() && a == b).then_some(Ordering::Equal),
                })
            }
        }
    }
}

impl Operand {
    fn evaluate<'a>(&'a self, document: &'a Document, at: Id, root: Id) -> Option<Scalar<'a>> {
        let (value, summary) = match self {
            Self::Text(text) => return Some(Scalar::Text(text)),
            Self::Constant(constant) => return Some(*constant),
            Self::Path(from_root, route) => route.single(document, if *from_root { root } else { at })?,
        };
        Some(match document.value(value) {
            _ if let Some(number) = summary.or_else(|| document.number(value)) => Scalar::Number(number),
            Value::Null => Scalar::Null,
            Value::Boolean(truth) => Scalar::Boolean(*truth),
            Value::String(range) => Scalar::Text(document.text(range)),
            _ => Scalar::Container(value),
        })
    }
}

impl Cursor<'_> {
    /// A comparison, or a condition in parentheses.
    pub(super) fn filter(&mut self) -> Option<Filter> {
        self.depth += 1;
        let filter = if self.depth > MAX_DEPTH {
            None
        } else if self.eat("!") {
            self.filter().map(|term| Filter::Not(Box::new(term)))
        } else if self.eat("(") {
            let all = |cursor: &mut Self| cursor.joined("&&", Self::filter).map(Filter::All);
            self.joined("||", all).map(Filter::Any).filter(|_| self.eat(")"))
        } else {
            self.comparison()
        };
        self.depth -= 1;
        filter
    }

    fn joined(&mut self, operator: &str, term: fn(&mut Self) -> Option<Filter>) -> Option<Vec<Filter>> {
        let mut terms = vec![term(self)?];
        while self.eat(operator) {
            terms.push(term(self)?);
        }
        Some(terms)
    }

    fn comparison(&mut self) -> Option<Filter> {
        use Ordering::{Equal, Greater, Less};
        const OPERATORS: [(&str, &[Option<Ordering>]); 6] = [
            ("==", &[Some(Equal)]),
            ("!=", &[Some(Less), Some(Greater), None]),
            ("<=", &[Some(Less), Some(Equal)]),
            (">=", &[Some(Greater), Some(Equal)]),
            ("<", &[Some(Less)]),
            (">", &[Some(Greater)]),
        ];
        const LACKING: [&str; 9] =
            ["=~", "in ", "nin ", "subsetof ", "anyof ", "noneof ", "size ", "empty ", "contains "];
        let left = self.operand()?;
        if let Some((_, accepted)) = OPERATORS.into_iter().find(|(symbol, _)| self.eat(symbol)) {
            return Some(Filter::Compare(left, accepted, self.operand()?));
        }
        self.lacking = LACKING.into_iter().find(|operator| self.eat(operator)).map(str::trim).or(self.lacking);
        matches!(left, Operand::Path(..)).then_some(Filter::Exists(left))
    }

    fn operand(&mut self) -> Option<Operand> {
        const STOPS: &str = " )=!<>&|";
        if let Some(start) = ["$", "@"].into_iter().find(|start| self.eat(start)) {
            return Some(Operand::Path(start == "$", self.route(STOPS)?));
        }
        if let Some(text) = self.quoted() {
            return Some(Operand::Text(text));
        }
        self.rest = self.rest.trim_start();
        Some(Operand::Constant(match self.take_while(|next| !STOPS.contains(next)) {
            "null" => Scalar::Null,
            "true" => Scalar::Boolean(true),
            "false" => Scalar::Boolean(false),
            number => Scalar::Number(number.parse().ok()?),
        }))
    }
}
