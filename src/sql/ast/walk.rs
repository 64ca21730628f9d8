//! The operands of an expression, for passes that rewrite the tree.

use super::{Expr, ExprKind, FrameBound, JsonBehavior, Special, WindowSpec};

impl Expr {
    /// The expressions directly below this one. Those of a subquery are not among them.
    pub(crate) fn operands_mut(&mut self) -> Vec<&mut Expr> {
        match &mut self.kind {
            ExprKind::Literal(_) | ExprKind::Name(_) | ExprKind::Subquery(_) | ExprKind::Exists(_) => Vec::new(),
            ExprKind::Field(operand, _)
            | ExprKind::Unary(_, operand)
            | ExprKind::Is { operand, .. }
            | ExprKind::Cast { operand, .. }
            | ExprKind::Quantified { operand, .. } => vec![operand],
            ExprKind::Index(left, right) | ExprKind::Binary(_, left, right) => vec![left, right],
            ExprKind::And(items)
            | ExprKind::Or(items)
            | ExprKind::Array(items)
            | ExprKind::Map(items)
            | ExprKind::Row(items) => items.iter_mut().collect(),
            ExprKind::Between { operand, low, high, .. } => vec![operand, low, high],
            ExprKind::InList { operand, list, .. } => [&mut **operand].into_iter().chain(list).collect(),
            ExprKind::Like { operand, pattern, escape, .. } => {
                [operand, pattern].into_iter().chain(escape).map(|boxed| &mut **boxed).collect()
            }
            ExprKind::Case { operand, branches, otherwise } => {
                let branches = branches.iter_mut().flat_map(|(when, then)| [when, then]);
                operand.as_deref_mut().into_iter().chain(branches).chain(otherwise.as_deref_mut()).collect()
            }
            ExprKind::Call(call) => {
                let order = call.order_by.iter_mut().map(|item| &mut item.expr);
                let window = call.over.iter_mut().flat_map(WindowSpec::exprs_mut);
                call.args.iter_mut().chain(order).chain(&mut call.filter).chain(window).collect()
            }
            ExprKind::Special(special) => special_operands(special),
        }
    }
}

impl WindowSpec {
    pub(crate) fn exprs_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        let bounds = self.frame.iter_mut().flat_map(|frame| [&mut frame.start, &mut frame.end]);
        let distances = bounds.filter_map(|bound| match bound {
            FrameBound::Preceding(distance) | FrameBound::Following(distance) => distance.as_mut(),
            FrameBound::CurrentRow => None,
        });
        self.partition_by.iter_mut().chain(self.order_by.iter_mut().map(|item| &mut item.expr)).chain(distances)
    }
}

fn special_operands(special: &mut Special) -> Vec<&mut Expr> {
    match special {
        Special::Extract { operand, .. } | Special::RoundTo { operand, .. } => vec![operand],
        Special::TimestampAdd { amount, operand, .. } => vec![amount, operand],
        Special::TimestampDiff { from, to, .. } => vec![from, to],
        Special::Span { from, to, .. } => vec![to, from],
        Special::Trim { characters, operand, .. } => characters.iter_mut().chain([operand]).collect(),
        Special::Position { needle, haystack, from } => [needle, haystack].into_iter().chain(from).collect(),
        Special::Overlay { operand, replacement, from, length } => {
            [operand, replacement, from].into_iter().chain(length).collect()
        }
        Special::Overlaps { left, right } => left.iter_mut().chain(right).collect(),
        Special::JsonExists { document, path, .. } | Special::JsonQuery { document, path, .. } => vec![document, path],
        Special::JsonValue { document, path, on_empty, on_error, .. } => {
            let defaults = [on_empty, on_error].into_iter().filter_map(|behavior| match behavior {
                Some(JsonBehavior::Default(value)) => Some(value),
                _ => None,
            });
            [document, path].into_iter().chain(defaults).collect()
        }
        Special::JsonObject { entries, .. } => entries.iter_mut().flat_map(|(key, value)| [key, value]).collect(),
        Special::JsonArray { items, .. } => items.iter_mut().collect(),
    }
}
