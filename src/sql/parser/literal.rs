//! Literals and units of time.

use super::{Parser, syntax};
use crate::error::{Result, invalid, unsupported};
use crate::sql::ast::{BinaryOp, Expr, ExprKind, IntervalQualifier, Literal, TIME_UNITS, TimeUnit};
use crate::sql::lexer::TokenKind;

const INTERVAL_UNITS: &str =
    "YEAR YEARS QUARTER QUARTERS MONTH MONTHS WEEK WEEKS DAY DAYS HOUR HOURS MINUTE MINUTES SECOND SECONDS";

impl Parser<'_> {
    /// The literal that comes next, if one does. Intervals are parsed apart.
    pub(super) fn literal(&mut self) -> Result<Option<Literal>> {
        let token = self.peek();
        let text_follows = self.ahead(1).kind == TokenKind::String;
        Ok(Some(match token.kind {
            TokenKind::Number => Literal::Number(self.advance().text.to_owned()),
            TokenKind::String if token.text.starts_with(['x', 'X']) => {
                let bytes = hex::decode(self.quoted_text()?.replace(char::is_whitespace, ""));
                let message = "A binary literal must hold an even number of hexadecimal digits.";
                Literal::Binary(bytes.map_err(|_| syntax(message, token.span))?)
            }
            TokenKind::String => Literal::String(self.string()?),
            TokenKind::Word if self.eat("NULL") => Literal::Null,
            TokenKind::Word if self.eat("TRUE") => Literal::Boolean(Some(true)),
            TokenKind::Word if self.eat("FALSE") => Literal::Boolean(Some(false)),
            TokenKind::Word if self.eat("UNKNOWN") => Literal::Boolean(None),
            TokenKind::Word if text_follows && self.eat("DATE") => Literal::Date(self.string()?),
            TokenKind::Word if text_follows && self.eat("TIME") => Literal::Time(self.string()?),
            TokenKind::Word if text_follows && self.eat("TIMESTAMP") => Literal::Timestamp(self.string()?),
            TokenKind::Word if self.eat("TIMESTAMP WITH LOCAL TIME ZONE") => Literal::TimestampLtz(self.string()?),
            TokenKind::Word if text_follows && self.eat("DECIMAL") => {
                let text = self.string()?.trim().trim_start_matches('+').to_owned();
                if text.contains(char::is_alphabetic) || text.parse::<f64>().is_err() {
                    return Err(syntax(format!("'{text}' is not a decimal number."), self.since(token.span)));
                }
                Literal::Number(text)
            }
            TokenKind::Symbol if self.eat("{") => self.escaped_literal()?,
            _ => return Ok(None),
        }))
    }

    /// What follows the `{` of JDBC's `{d '2024-02-29'}`.
    fn escaped_literal(&mut self) -> Result<Literal> {
        if self.at("FN") {
            return Err(unsupported!("JDBC's {{fn ..}}").at(self.peek().span));
        }
        let kinds = [("D", Literal::Date as fn(String) -> Literal), ("T", Literal::Time), ("TS", Literal::Timestamp)];
        let literal = self.expect_one(&kinds)?(self.string()?);
        self.expect("}").map(|()| literal)
    }

    pub(super) fn string(&mut self) -> Result<String> {
        let first = self.peek();
        if first.kind != TokenKind::String || first.text.starts_with(['x', 'X']) {
            return Err(self.expected("text in single quotes"));
        }
        if first.text.starts_with(['e', 'E']) {
            let text = &self.advance().text["e'".len()..first.text.len() - 1];
            return unescape_c_style(text).ok_or_else(|| syntax("This text has a malformed escape.", first.span));
        }
        let text = self.quoted_text()?;
        if !first.text.starts_with(['u', 'U']) {
            return Ok(text);
        }
        let escape = self.after("UESCAPE", Self::quoted_text)?.unwrap_or_else(|| "\\".to_owned());
        let unescaped = escape.parse().ok().and_then(|escape| unescape_unicode(&text, escape));
        unescaped.ok_or_else(|| syntax("A Unicode escape must have four hexadecimal digits.", first.span))
    }

    /// What stands between the quotes, joined with the quoted text that continues it on later lines.
    fn quoted_text(&mut self) -> Result<String> {
        let mut text = String::new();
        loop {
            let token = self.peek();
            let inside = token.text.split_once('\'').and_then(|(_, rest)| rest.strip_suffix('\''));
            let inside = inside.filter(|_| token.kind == TokenKind::String);
            text.push_str(&inside.ok_or_else(|| self.expected("text in single quotes"))?.replace("''", "'"));
            self.advance();
            let next = self.peek();
            if next.kind != TokenKind::String || !next.text.starts_with('\'') {
                return Ok(text);
            }
            if !self.source[token.span.end..next.span.start].contains('\n') {
                return Err(syntax("Quoted text can be continued only on a new line.", next.span));
            }
        }
    }

    /// What follows `INTERVAL` in an expression.
    pub(super) fn interval(&mut self) -> Result<ExprKind> {
        let start = self.peek().span;
        let negative = self.eat_one(&[("-", true), ("+", false)]).unwrap_or(false);
        let (amount, text) = match self.peek().kind {
            TokenKind::String => (None, self.string()?),
            TokenKind::Number => (None, self.advance().text.to_owned()),
            _ if self.at("(") => (Some(self.parenthesized(Self::expr)?), "1".to_owned()),
            _ => (Some(self.column()?), "1".to_owned()),
        };
        let literal = ExprKind::Literal(Literal::Interval { negative, text, qualifier: self.interval_qualifier()? });
        Ok(match amount {
            None => literal,
            Some(amount) => {
                let unit = Expr { kind: literal, span: self.since(start) };
                ExprKind::Binary(BinaryOp::Multiply, Box::new(amount), Box::new(unit))
            }
        })
    }

    pub(super) fn interval_qualifier(&mut self) -> Result<IntervalQualifier> {
        use TimeUnit::{Day, Hour, Minute, Second, Year};
        let start = self.interval_unit()?;
        let mut qualifier = IntervalQualifier { start, end: None, precision: None, fraction: None };
        if self.eat("(") {
            qualifier.precision = Some(self.integer()?);
            if start == Second {
                qualifier.fraction = self.after(",", Self::integer)?;
            }
            self.expect(")")?;
        }
        // In `CEIL(t + INTERVAL '1' HOUR TO MONTH)` the `TO` is the function's.
        let finer = match start {
            Year => "MONTH MONTHS",
            Day => "HOUR HOURS MINUTE MINUTES SECOND SECONDS",
            Hour => "MINUTE MINUTES SECOND SECONDS",
            Minute => "SECOND SECONDS",
            _ => "",
        };
        if finer.split_whitespace().any(|unit| self.ahead(1).is(unit)) {
            qualifier.end = self.after("TO", Self::interval_unit)?;
        }
        if qualifier.end == Some(Second) && self.at("(") {
            qualifier.fraction = Some(self.parenthesized(Self::integer)?);
        }
        Ok(qualifier)
    }

    fn interval_unit(&mut self) -> Result<TimeUnit> {
        let unit = unit_named(self.peek().text.trim_end_matches(['s', 'S'])).filter(|_| self.at_any(INTERVAL_UNITS));
        let unit = unit.ok_or_else(|| self.expected("YEAR, QUARTER, MONTH, WEEK, DAY, HOUR, MINUTE or SECOND"))?;
        self.advance();
        Ok(unit)
    }

    /// The unit of `EXTRACT`, `FLOOR` or `TIMESTAMPADD`.
    pub(super) fn time_unit(&mut self) -> Result<TimeUnit> {
        if !matches!(self.peek().kind, TokenKind::Word | TokenKind::QuotedName) {
            return Err(self.expected("a unit of time"));
        }
        let token = self.advance();
        let name = token.text.trim_matches('`').to_ascii_uppercase();
        unit_named(name.trim_prefix("SQL_TSI_"))
            .ok_or_else(|| invalid!("'{}' is not a unit of time.", token.text).at(token.span))
    }
}

fn unit_named(name: &str) -> Option<TimeUnit> {
    TIME_UNITS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, unit)| *unit)
}

/// The number in the next `count` characters.
fn take_digits(characters: &mut std::str::Chars, count: usize, radix: u32) -> Option<u32> {
    (0..count).try_fold(0_u32, |number, _| number.checked_mul(radix)?.checked_add(characters.next()?.to_digit(radix)?))
}

/// Escapes give UTF-16 units, so a pair of them may make one character.
fn unescape_unicode(text: &str, escape: char) -> Option<String> {
    let (mut units, mut characters) = (Vec::new(), text.chars());
    while let Some(character) = characters.next() {
        if character != escape {
            units.extend_from_slice(character.encode_utf16(&mut [0; 2]));
        } else if characters.as_str().starts_with(escape) {
            units.extend_from_slice(characters.next()?.encode_utf16(&mut [0; 2]));
        } else {
            units.push(u16::try_from(take_digits(&mut characters, 4, 16)?).ok()?);
        }
    }
    String::from_utf16(&units).ok()
}

fn unescape_c_style(text: &str) -> Option<String> {
    let (mut units, mut characters) = (Vec::new(), text.chars());
    while let Some(character) = characters.next() {
        let run = |rest: &str, radix, most| rest.chars().take(most).take_while(|c| c.is_digit(radix)).count();
        let octal_digits = run(characters.as_str(), 8, 3);
        let code = match character {
            '\'' => characters.next()?.into(),
            '\\' if octal_digits > 0 => take_digits(&mut characters, octal_digits, 8)?,
            '\\' => match (characters.next()?, run(characters.as_str(), 16, 2)) {
                ('b', _) => 8,
                ('t', _) => 9,
                ('n', _) => 10,
                ('f', _) => 12,
                ('r', _) => 13,
                ('x', count @ 1..) => take_digits(&mut characters, count, 16)?,
                ('u', _) => take_digits(&mut characters, 4, 16)?,
                ('U', _) => take_digits(&mut characters, 8, 16)?,
                (other, _) => other.into(),
            },
            other => other.into(),
        };
        match u16::try_from(code) {
            Ok(unit) => units.push(unit),
            Err(_) => units.extend_from_slice(char::from_u32(code)?.encode_utf16(&mut [0; 2])),
        }
    }
    String::from_utf16(&units).ok()
}
