//! The syntax tree.

mod build;
mod expr;
mod precedence;
mod query;
mod statement;
mod walk;

pub(crate) use expr::*;
pub(crate) use precedence::Precedence;
pub(crate) use query::*;
pub(crate) use statement::*;

use crate::error::Span;

/// A name, without its backticks.
#[derive(Debug, Clone)]
pub(crate) struct Ident {
    pub name: String,
    pub span: Span,
}

/// A dotted name of one or more parts.
#[derive(Debug, Clone)]
pub(crate) struct Name {
    pub parts: Vec<Ident>,
    pub span: Span,
}

impl Name {
    /// The name, if it has just one part.
    pub(crate) fn simple(&self) -> Option<&str> {
        match self.parts.as_slice() {
            [only] => Some(&only.name),
            _ => None,
        }
    }
}

/// The parts joined by dots, unquoted, for messages.
impl std::fmt::Display for Name {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.parts.iter().map(|part| part.name.as_str()).collect::<Vec<_>>().join("."))
    }
}
