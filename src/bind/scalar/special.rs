//! Functions with a syntax of their own.

use super::Node;
use crate::error::Result;
use crate::functions::conditional::null;
use crate::functions::json::{self, Fallback};
use crate::functions::{self, boolean_literal, substrings, text_literal, time};
use crate::sql::ast::{Expr, JsonBehavior, Special, TypeName};
use crate::typed::Typed;
use crate::types::TypeKind;

impl Node<'_> {
    pub(super) fn special(&mut self, special: &Special) -> Result<Typed> {
        let context = self.context;
        let kind = |name: &Option<TypeName>| name.as_ref().map_or(TypeKind::STRING, |name| name.data_type.kind.clone());
        match special {
            Special::Extract { unit, operand } => time::extract(*unit, self.one(operand)?, context),
            Special::RoundTo { ceil, operand, unit } => time::round_to(*ceil, self.one(operand)?, *unit, context),
            Special::TimestampAdd { unit, amount, operand } => {
                time::shift_by(*unit, self.one(amount)?, self.one(operand)?, context)
            }
            Special::TimestampDiff { unit, from, to } => {
                time::difference(*unit, self.one(from)?, self.one(to)?, context)
            }
            Special::Span { from, to, qualifier } => {
                time::interval_between(qualifier.is_in_months(), self.one(from)?, self.one(to)?, context)
            }
            Special::Overlaps { left, right } => time::overlaps(self.pair(left)?, self.pair(right)?, context),
            Special::Trim { leading, trailing, characters, operand } => {
                substrings::trim(*leading, *trailing, self.all([operand].into_iter().chain(characters))?, context)
            }
            Special::Position { needle, haystack, from } => {
                functions::call("LOCATE", self.all([needle, haystack].into_iter().chain(from))?, context)
            }
            Special::Overlay { operand, replacement, from, length } => {
                substrings::overlay(self.all([operand, replacement, from].into_iter().chain(length))?, context)
            }
            Special::JsonExists { document, path, on_error } => {
                let on_error = self.fallback(on_error.as_ref().or(Some(&JsonBehavior::False)))?;
                json::exists(self.all([document, path])?, on_error, context)
            }
            Special::JsonValue { document, path, returning, on_empty, on_error } => {
                let clauses = [self.fallback(on_error.as_ref())?, self.fallback(on_empty.as_ref())?];
                json::value(self.all([document, path])?, &kind(returning), clauses, context)
            }
            Special::JsonQuery { document, path, returning, wrapper, on_empty, on_error } => {
                let clauses = [self.fallback(on_error.as_ref())?, self.fallback(on_empty.as_ref())?];
                json::query(self.all([document, path])?, &kind(returning), *wrapper, clauses, context)
            }
            Special::JsonObject { entries, absent_on_null } => {
                let entries = entries.iter().map(|(key, value)| Ok((self.one(key)?, self.one(value)?)));
                json::object(entries.collect::<Result<_>>()?, *absent_on_null, context)
            }
            Special::JsonArray { items, absent_on_null } => json::array(self.all(items)?, *absent_on_null, context),
        }
    }

    fn pair(&mut self, [first, second]: &[Expr; 2]) -> Result<[Typed; 2]> {
        Ok([self.one(first)?, self.one(second)?])
    }

    fn fallback(&mut self, behavior: Option<&JsonBehavior>) -> Result<Fallback> {
        Ok(Fallback::Value(match behavior {
            Some(JsonBehavior::Error) => return Ok(Fallback::Error),
            None | Some(JsonBehavior::Null | JsonBehavior::Unknown) => null(),
            Some(JsonBehavior::True) => boolean_literal(Some(true)),
            Some(JsonBehavior::False) => boolean_literal(Some(false)),
            Some(JsonBehavior::EmptyArray) => text_literal("[]"),
            Some(JsonBehavior::EmptyObject) => text_literal("{}"),
            Some(JsonBehavior::Default(value)) => self.one(value)?,
        }))
    }
}
