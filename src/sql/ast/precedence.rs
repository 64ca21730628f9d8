//! How tightly operators bind. The parser and the printer share it.

use super::{BinaryOp, ExprKind, Special, UnaryOp};

/// From the loosest to the tightest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Precedence {
    Lowest,
    Or,
    And,
    Not,
    Is,
    Comparison,
    /// `IN`, `BETWEEN` and `LIKE`.
    Predicate,
    Sum,
    /// Also `||`.
    Product,
    Sign,
    /// `.field`, `[index]` and everything that needs no parentheses.
    Access,
}

impl BinaryOp {
    pub(crate) fn precedence(self) -> Precedence {
        match self {
            Self::Add | Self::Subtract => Precedence::Sum,
            Self::Multiply | Self::Divide | Self::Modulo | Self::Concat => Precedence::Product,
            _ => Precedence::Comparison,
        }
    }
}

impl ExprKind {
    pub(crate) fn precedence(&self) -> Precedence {
        match self {
            Self::Or(_) => Precedence::Or,
            Self::And(_) => Precedence::And,
            Self::Unary(UnaryOp::Not, _) => Precedence::Not,
            Self::Unary(..) => Precedence::Sign,
            Self::Is { .. } => Precedence::Is,
            Self::Binary(op, ..) => op.precedence(),
            Self::Quantified { .. } => Precedence::Comparison,
            Self::Special(special) if matches!(**special, Special::Overlaps { .. }) => Precedence::Comparison,
            Self::Between { .. } | Self::InList { .. } | Self::Like { .. } => Precedence::Predicate,
            _ => Precedence::Access,
        }
    }
}
