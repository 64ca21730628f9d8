//! A recursive-descent parser. This file is its cursor; each of the others parses one part of the grammar.

mod call;
mod data_type;
mod expr;
mod from;
mod literal;
mod pattern;
mod query;
mod show;
mod statement;
mod table;

use super::ast::{Expr, Ident, Name, Options, Statement};
use super::keywords::{is_listed, is_reserved};
use super::lexer::{Token, TokenKind, tokens};
use crate::error::{Error, ErrorKind, Result, Span, unsupported};
use crate::secrets::{Secrets, Source};
use crate::types::FlinkType;

/// The tallest syntax tree that we take. Each operator of `a + b + c` adds a level; `AND`, `OR` and `UNION` do not.
const MAX_NESTING: usize = 500;

/// Reserved words whose being out of place says nothing about a missing pair of backticks.
const CLAUSE_WORDS: &str = "SELECT FROM WHERE GROUP HAVING ORDER BY LIMIT UNION JOIN ON AS AND OR NOT WITH THEN ELSE \
    WHEN CREATE INSERT INTO NULL";

/// Parses one statement, with or without its closing `;`.
pub(crate) fn parse_statement(text: &str) -> Result<Statement> {
    let parsed = Parser::new(text, 0).whole(|parser| {
        let statement = parser.statement()?;
        parser.eat(";");
        Ok(statement)
    });
    parsed.map_err(|error| error.without_secrets(&Secrets::find(text, Source::Sql), text, 0))
}

pub(crate) fn parse_expression(text: &str) -> Result<Expr> {
    Parser::new(text, 0).whole(Parser::expr)
}

pub(crate) fn parse_name(text: &str) -> Result<Name> {
    Parser::new(text, 0).whole(Parser::name)
}

pub(crate) fn parse_type(text: &str) -> Result<FlinkType> {
    Ok(Parser::new(text, 0).whole(Parser::nullable_type)?.data_type)
}

struct Parser<'a> {
    source: &'a str,
    tokens: Vec<Token<'a>>,
    /// For each `(`, the index of its `)`.
    closing: Vec<usize>,
    position: usize,
    /// The level of the node being parsed.
    depth: usize,
    /// The lowest level reached inside the innermost [`Parser::nested`].
    deepest: usize,
    /// How many tokens' worth of the tree was copied for `WHEN a, b THEN`.
    copies: usize,
}

impl<'a> Parser<'a> {
    fn new(source: &'a str, start: usize) -> Self {
        let tokens: Vec<_> = tokens(source, start).filter(|token| token.kind != TokenKind::Comment).collect();
        let mut closing = vec![tokens.len(); tokens.len()];
        let mut open = Vec::new();
        for (index, token) in tokens.iter().enumerate() {
            if token.is("(") {
                open.push(index);
            } else if token.is(")")
                && let Some(opening) = open.pop()
            {
                closing[opening] = index;
            }
        }
        Self { source, tokens, closing, position: 0, depth: 0, deepest: 0, copies: 0 }
    }

    fn whole<T>(mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let parsed = parse(&mut self)?;
        let Token { kind, text, span } = self.peek();
        if kind == TokenKind::End {
            return Ok(parsed);
        }
        let starts_line = self.source[..span.start].trim_end_matches([' ', '\t']).ends_with('\n');
        if starts_line && self.at_any(statement::STATEMENT_WORDS) {
            let message = format!("Expected the end of the statement, but found {text}. Is a ';' missing before it?");
            return Err(syntax(message, span));
        }
        Err(self.expected("the end of the statement"))
    }

    fn token_at(&self, index: usize) -> Token<'a> {
        self.tokens.get(index).copied().unwrap_or_else(|| {
            let span = self.tokens.last().map(|last| last.span).unwrap_or_default();
            Token { kind: TokenKind::End, text: "", span }
        })
    }

    fn peek(&self) -> Token<'a> {
        self.token_at(self.position)
    }

    fn ahead(&self, count: usize) -> Token<'a> {
        self.token_at(self.position + count)
    }

    fn advance(&mut self) -> Token<'a> {
        self.position += 1;
        self.token_at(self.position - 1)
    }

    /// Whether the next tokens are these keywords and symbols, given with spaces between them.
    fn at(&self, phrase: &str) -> bool {
        phrase.split(' ').enumerate().all(|(index, word)| self.ahead(index).is(word))
    }

    fn at_any(&self, words: &str) -> bool {
        is_listed(words, self.peek().text)
    }

    fn eat(&mut self, phrase: &str) -> bool {
        let found = self.at(phrase);
        if found {
            self.position += phrase.split(' ').count();
        }
        found
    }

    fn expect(&mut self, phrase: &str) -> Result<()> {
        phrase.split(' ').try_for_each(|word| if self.eat(word) { Ok(()) } else { Err(self.expected(&quoted(word))) })
    }

    /// Fails if this phrase, which we do not run, comes next.
    fn refuse(&self, phrase: &str) -> Result<()> {
        if self.at(phrase) { Err(unsupported!("{phrase}").at(self.peek().span)) } else { Ok(()) }
    }

    /// The value of the first phrase that comes next.
    fn eat_one<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        choices.iter().find(|(phrase, _)| self.eat(phrase)).map(|(_, value)| *value)
    }

    fn expect_one<T: Copy>(&mut self, choices: &[(&str, T)]) -> Result<T> {
        self.eat_one(choices).ok_or_else(|| {
            self.expected(&choices.iter().map(|(phrase, _)| quoted(phrase)).collect::<Vec<_>>().join(" or "))
        })
    }

    /// What follows `phrase`, if that comes next.
    fn after<T>(&mut self, phrase: &str, parse: fn(&mut Self) -> Result<T>) -> Result<Option<T>> {
        if self.eat(phrase) { parse(self).map(Some) } else { Ok(None) }
    }

    /// One or more items with commas between them.
    fn list<T>(&mut self, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn list_after<T>(&mut self, phrase: &str, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        if self.eat(phrase) { self.list(item) } else { Ok(Vec::new()) }
    }

    /// Any number of items, then `close`.
    fn list_until<T>(&mut self, close: &str, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let items = if self.at(close) { Vec::new() } else { self.list(item)? };
        self.expect(close)?;
        Ok(items)
    }

    fn parenthesized<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect("(")?;
        let inside = parse(self)?;
        self.expect(")")?;
        Ok(inside)
    }

    fn parenthesized_list<T>(&mut self, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.parenthesized(|parser| parser.list(item))
    }

    /// The range from `start` to the last token taken.
    fn since(&self, start: Span) -> Span {
        start.to(self.token_at(self.position.saturating_sub(1)).span)
    }

    /// Parses a node one level down.
    #[recursive::recursive]
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outside = std::mem::replace(&mut self.deepest, self.depth);
        self.depth += 1;
        self.grow()?;
        let parsed = parse(self)?;
        self.depth -= 1;
        self.deepest = self.deepest.max(outside);
        Ok(parsed)
    }

    /// Notes that what has been parsed at this level moves under a new parent.
    fn grow(&mut self) -> Result<()> {
        self.deepest += 1;
        if self.deepest > MAX_NESTING {
            return Err(syntax(format!("The statement nests more than {MAX_NESTING} levels deep."), self.peek().span));
        }
        Ok(())
    }

    fn at_ident(&self) -> bool {
        let token = self.peek();
        token.kind == TokenKind::QuotedName || (token.kind == TokenKind::Word && !is_reserved(token.text))
    }

    fn ident(&mut self) -> Result<Ident> {
        if !self.at_ident() {
            return Err(self.unexpected("a name", true));
        }
        let Token { kind, text, span } = self.advance();
        let name = if kind == TokenKind::Word { text.to_owned() } else { text[1..text.len() - 1].replace("``", "`") };
        if name.is_empty() { Err(syntax("A name cannot be empty.", span)) } else { Ok(Ident { name, span }) }
    }

    fn idents(&mut self) -> Result<Vec<Ident>> {
        self.parenthesized_list(Self::ident)
    }

    /// A dotted name. It stops before `.*`.
    fn name(&mut self) -> Result<Name> {
        let start = self.peek().span;
        let mut parts = vec![self.ident()?];
        while !self.at(". *") && self.eat(".") {
            parts.push(self.ident()?);
        }
        Ok(Name { parts, span: self.since(start) })
    }

    fn integer<T: std::str::FromStr>(&mut self) -> Result<T> {
        let token = self.peek();
        if token.kind != TokenKind::Number || !token.text.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(self.expected("a whole number"));
        }
        self.advance().text.parse().map_err(|_| syntax(format!("{} is too large here.", token.text), token.span))
    }

    fn option(&mut self) -> Result<(String, String)> {
        let key = self.string()?;
        self.expect("=")?;
        Ok((key, self.string()?))
    }

    fn options(&mut self) -> Result<Options> {
        self.expect("(")?;
        Ok(self.list_until(")", Self::option)?.into_iter().collect())
    }

    fn expected(&self, what: &str) -> Error {
        self.unexpected(what, !self.at_any(CLAUSE_WORDS))
    }

    fn unexpected(&self, what: &str, may_be_a_name: bool) -> Error {
        let Token { kind, text, span } = self.peek();
        let shown: String = text.chars().take(60).collect();
        let message = match kind {
            TokenKind::End => format!("Expected {what}, but the statement ends here."),
            TokenKind::Unclosed if text.starts_with('/') => "This comment is never closed.".to_owned(),
            TokenKind::Unclosed => "This quote is never closed.".to_owned(),
            TokenKind::Word if may_be_a_name && is_reserved(text) => {
                format!("Expected {what}, but found the reserved word {text}. To use it as a name, write `{text}`.")
            }
            TokenKind::Symbol if text == "\"" => {
                format!("Expected {what}, but found a double quote. Put names in backticks and text in single quotes.")
            }
            TokenKind::Symbol if text == "!=" => "Flink SQL has no != operator. Write <> instead.".to_owned(),
            TokenKind::Symbol => format!("Expected {what}, but found '{text}'."),
            _ => format!("Expected {what}, but found {shown}."),
        };
        syntax(message, span)
    }
}

fn quoted(phrase: &str) -> String {
    if phrase.starts_with(char::is_alphabetic) { phrase.to_owned() } else { format!("'{phrase}'") }
}

fn syntax(message: impl Into<String>, span: Span) -> Error {
    Error::new(ErrorKind::Syntax, message).at(span)
}
