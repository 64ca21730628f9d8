//! The conditions of JSON paths, as in `$.items[?(@.price > 10)]`.

use std::cmp::Ordering;

use smallvec::SmallVec;

use super::document::{Document, Id, Kind};
use super::path::Route;
use crate::java::chars::utf16_length;
use crate::java::regex::Regex;

pub(super) enum Filter {
    Any(Vec<Filter>),
    All(Vec<Filter>),
    Not(Box<Filter>),
    Exists(Operand),
    Compare(Operand, Test, Operand),
    Matches(Operand, Box<Regex>),
}

pub(super) enum Operand {
    /// From the root if true, else from the value being tested.
    Path(bool, Route),
    Text(String),
    List(Vec<Operand>),
    Constant(Value<'static>),
}

#[derive(Clone, Copy)]
pub(super) enum Value<'a> {
    Missing,
    Null,
    Boolean(bool),
    /// With its digits, if it stands in the document.
    Number(f64, &'a str),
    Text(&'a str),
    Container(Id),
    List(&'a [Operand]),
}

type Test = fn(&Document, Value, Value) -> bool;

/// No symbol starts with an earlier one.
pub(super) const OPERATORS: [(&str, Test); 14] = [
    ("==", |_, a, b| a.equals(b)),
    ("!=", |_, a, b| !a.equals(b)),
    ("<=", |_, a, b| a.order(b).is_some_and(Ordering::is_le)),
    (">=", |_, a, b| a.order(b).is_some_and(Ordering::is_ge)),
    ("<", |_, a, b| a.order(b).is_some_and(Ordering::is_lt)),
    (">", |_, a, b| a.order(b).is_some_and(Ordering::is_gt)),
    ("in", |document, a, b| b.holds(document, a)),
    ("nin", |document, a, b| !b.holds(document, a)),
    ("subsetof", |document, a, b| a.items(document).is_some_and(|all| all.iter().all(|one| b.holds(document, *one)))),
    ("anyof", |document, a, b| a.items(document).is_some_and(|all| all.iter().any(|one| b.holds(document, *one)))),
    ("noneof", |document, a, b| a.items(document).is_some_and(|all| !all.iter().any(|one| b.holds(document, *one)))),
    ("size", |document, a, b| matches!(b, Value::Number(size, _) if a.length(document) == Some(size as usize))),
    ("empty", |document, a, b| a.length(document).is_some_and(|length| b.equals(Value::Boolean(length == 0)))),
    ("contains", |document, a, b| match (a, b) {
        (Value::Text(whole), Value::Text(part)) => whole.contains(part),
        _ => a.holds(document, b),
    }),
];

impl Filter {
    pub(super) fn holds(&self, document: &Document, at: Id, root: Id) -> bool {
        match self {
            Self::Any(terms) => terms.iter().any(|term| term.holds(document, at, root)),
            Self::All(terms) => terms.iter().all(|term| term.holds(document, at, root)),
            Self::Not(term) => !term.holds(document, at, root),
            Self::Exists(operand) => !matches!(operand.evaluate(document, at, root), Value::Missing),
            Self::Compare(left, test, right) => {
                test(document, left.evaluate(document, at, root), right.evaluate(document, at, root))
            }
            Self::Matches(operand, regex) => {
                let text = match operand.evaluate(document, at, root) {
                    Value::Text(text) | Value::Number(_, text) => text,
                    Value::Boolean(true) => "true",
                    Value::Boolean(false) => "false",
                    _ => "",
                };
                regex.is_match(text).unwrap_or(false)
            }
        }
    }
}

impl Operand {
    fn evaluate<'a>(&'a self, document: &'a Document, at: Id, root: Id) -> Value<'a> {
        match self {
            Self::Text(text) => Value::Text(text),
            Self::List(items) => Value::List(items),
            Self::Constant(constant) => *constant,
            Self::Path(from_root, route) => match route.single(document, if *from_root { root } else { at }) {
                Some((_, Some(summary))) => Value::Number(summary, ""),
                Some((id, None)) => Value::of(document, id),
                None => Value::Missing,
            },
        }
    }
}

impl<'a> Value<'a> {
    fn of(document: &'a Document, id: Id) -> Self {
        match document.kind(id) {
            Kind::Null => Self::Null,
            Kind::Boolean => Self::Boolean(document.text(id) == "true"),
            Kind::Number => Self::Number(document.number(id).unwrap_or(f64::NAN), document.text(id)),
            Kind::String => Self::Text(document.text(id)),
            Kind::Array | Kind::Object => Self::Container(id),
        }
    }

    fn order(self, other: Value) -> Option<Ordering> {
        match (self, other) {
            (Self::Number(a, _), Value::Number(b, _)) => a.partial_cmp(&b),
            (Self::Text(a), Value::Text(b)) => Some(a.cmp(b)),
            _ => None,
        }
    }

    fn equals(self, other: Value) -> bool {
        match (self, other) {
            (Self::Text(text), Value::Number(number, _)) => text.parse() == Ok(number),
            (Self::Number(number, _), Value::Text(text)) => text.parse() == Ok(number),
            (Self::Null, Value::Null) => true,
            (Self::Boolean(a), Value::Boolean(b)) => a == b,
            (Self::Container(a), Value::Container(b)) => a == b,
            _ => self.order(other).is_some_and(Ordering::is_eq),
        }
    }

    fn items(self, document: &'a Document) -> Option<SmallVec<Self, 8>> {
        match self {
            Self::List(literals) => Some(literals.iter().map(|literal| literal.evaluate(document, 0, 0)).collect()),
            Self::Container(id) => Some(document.items(id)?.map(|item| Self::of(document, item)).collect()),
            _ => None,
        }
    }

    /// Whether this is a list or an array with such an item.
    fn holds(self, document: &'a Document, item: Value) -> bool {
        self.items(document).is_some_and(|items| items.iter().any(|own| own.equals(item)))
    }

    fn length(self, document: &'a Document) -> Option<usize> {
        if let Self::Text(text) = self { Some(utf16_length(text.into())) } else { Some(self.items(document)?.len()) }
    }
}
