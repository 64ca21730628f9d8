//! `MATCH_RECOGNIZE`.

use super::Parser;
use crate::error::{Result, invalid, unsupported};
use crate::sql::ast::{AfterMatch, MatchRecognize, PatternElement, TableRef};

impl Parser<'_> {
    pub(super) fn match_recognize(&mut self, input: TableRef) -> Result<MatchRecognize> {
        self.expect("(")?;
        let partition_by = self.list_after("PARTITION BY", Self::expr)?;
        let order_by = self.list_after("ORDER BY", Self::order_item)?;
        let measures = self.list_after("MEASURES", |parser| {
            let measure = parser.expr()?;
            parser.expect("AS")?;
            Ok((measure, parser.ident()?))
        })?;
        self.refuse("ALL ROWS PER MATCH")?;
        self.eat("ONE ROW PER MATCH");
        let after_match = self.after("AFTER MATCH SKIP", Self::after_match)?.unwrap_or(AfterMatch::ToNextRow);
        self.expect("PATTERN (")?;
        let mut pattern = vec![self.pattern_element()?];
        while !self.eat(")") {
            pattern.push(self.pattern_element()?);
        }
        let within = self.after("WITHIN", Self::expr)?;
        self.refuse("SUBSET")?;
        self.expect("DEFINE")?;
        let definitions = self.list(|parser| Ok((parser.ident()?, parser.expr_after("AS")?)))?;
        self.expect(")")?;
        Ok(MatchRecognize { input, partition_by, order_by, measures, after_match, pattern, within, definitions })
    }

    fn refuse(&self, phrase: &str) -> Result<()> {
        if self.at(phrase) { Err(unsupported!("{phrase}").at(self.peek().span)) } else { Ok(()) }
    }

    fn after_match(&mut self) -> Result<AfterMatch> {
        if self.eat("PAST LAST ROW") {
            return Ok(AfterMatch::PastLastRow);
        }
        self.expect("TO")?;
        if self.eat("NEXT ROW") {
            Ok(AfterMatch::ToNextRow)
        } else if self.eat("FIRST") {
            Ok(AfterMatch::ToFirst(self.ident()?))
        } else {
            self.eat("LAST");
            Ok(AfterMatch::ToLast(self.ident()?))
        }
    }

    fn pattern_element(&mut self) -> Result<PatternElement> {
        let start = self.peek().span;
        if self.at_any("( | ^ $ { PERMUTE") {
            return Err(unsupported!("A pattern with groups, alternatives, anchors, exclusions or PERMUTE").at(start));
        }
        let variable = self.ident()?;
        let mut bounds = self.eat_one(&[("*", (0, None)), ("+", (1, None)), ("?", (0, Some(1)))]);
        if bounds.is_none() && !self.at("{ -") && self.eat("{") {
            let min = if self.at(",") { 0 } else { self.integer()? };
            let max = if self.at(", }") {
                self.expect(",").map(|()| None)?
            } else {
                self.after(",", Self::integer)?.or(Some(min))
            };
            self.expect("}")?;
            if max.is_some_and(|max| max < min) {
                return Err(invalid!("A quantifier's upper bound is below its lower bound.").at(self.since(start)));
            }
            bounds = Some((min, max));
        }
        let (min, max) = bounds.unwrap_or((1, Some(1)));
        Ok(PatternElement { variable, min, max, reluctant: bounds.is_some() && self.eat("?") })
    }
}
