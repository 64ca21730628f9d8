//! Highlighting, completion and the end of input, for the shell's line editor.

use std::borrow::Cow;
use std::collections::BTreeSet;

use rustyline::completion::Completer;
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::hint::Hinter;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{Context, Helper};

use super::client::client_word;
use crate::catalog::{Namespace, Object};
use crate::environment::TableEnvironment;
use crate::provider::builtin_names;
use crate::sql::keywords::{RESERVED, is_reserved};
use crate::sql::lexer::{TokenKind, is_word_character, tokens};
use crate::sql::{parse_name, split_script};
use crate::types::quote_identifier;

/// Keywords that are not reserved.
const OTHER_KEYWORDS: &str = "ANALYZE ASC CASCADE CATALOG COLUMNS DATABASE DESC DESCRIPTOR ENFORCED EXCLUDING FOLLOWING HELP \
    INCLUDING KEY MAP METADATA OVERWRITE OVERWRITING PARTITIONED PRECEDING QUIT REPLACE TEMPORARY UNBOUNDED VIEW VIRTUAL";

pub(super) struct SqlHelper {
    environment: TableEnvironment,
    has_colors: bool,
}

impl SqlHelper {
    pub(super) fn new(environment: TableEnvironment) -> Self {
        Self { environment, has_colors: std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()) }
    }

    /// The names that may follow `qualifier.`, or any name if there is no qualifier.
    fn names(&self, qualifier: Option<&str>) -> Vec<String> {
        let layer = &self.environment.layer;
        let current = layer.catalogs.read().current.clone();
        let tables = |database: &Namespace| {
            let mut names = layer.host_schema(database).map(|schema| schema.table_names()).unwrap_or_default();
            names.extend(layer.catalogs.read().visible(database).into_keys().map(str::to_owned));
            names
        };
        let mut names = Vec::new();
        match qualifier.and_then(|qualifier| parse_name(qualifier).ok()) {
            Some(name) => {
                names.extend(name.simple().and_then(|catalog| layer.database_names(catalog).ok()).unwrap_or_default());
                names.extend(current.qualify_database(&name).iter().flat_map(tables));
            }
            None => {
                names.extend(self.environment.session_context().catalog_names());
                names.extend(layer.database_names(&current.catalog).unwrap_or_default());
                names.extend(tables(&current));
            }
        }
        // A qualifier that is no catalog or database is a table or its alias.
        if qualifier.is_none() || names.is_empty() {
            for object in layer.catalogs.read().visible(&current).into_values() {
                match object {
                    Object::Table(table) => names.extend(table.schema.columns.iter().map(|column| column.name.clone())),
                    Object::View(view) => names.extend(view.schema.columns.iter().map(|column| column.name.clone())),
                    Object::Provider(table) => {
                        names.extend(table.schema().fields().iter().map(|field| field.name().clone()))
                    }
                }
            }
        }
        names
    }
}

impl Completer for SqlHelper {
    type Candidate = String;

    fn complete(&self, line: &str, cursor: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<String>)> {
        let before = line[..cursor].trim_end_matches(is_word_character);
        let typed = line[before.len()..cursor].to_lowercase();
        let qualifier = before
            .strip_suffix('.')
            .map(|text| &text[text.trim_end_matches(|c| is_word_character(c) || c == '.' || c == '`').len()..]);
        let fits = |word: &str| word.to_lowercase().starts_with(&typed) && !word.contains(char::is_control);
        let names = self.names(qualifier).into_iter().filter(|name| fits(name));
        let mut candidates: BTreeSet<_> = names
            .map(|name| {
                if parse_name(&name).is_ok_and(|parsed| parsed.simple() == Some(&name)) {
                    name
                } else {
                    quote_identifier(&name)
                }
            })
            .collect();
        if qualifier.is_none() && !typed.is_empty() {
            let keywords = RESERVED.split(' ').chain(OTHER_KEYWORDS.split(' ')).chain(builtin_names());
            candidates.extend(keywords.filter(|word| fits(word)).map(str::to_owned));
        }
        Ok((before.len(), candidates.into_iter().collect()))
    }
}

impl Highlighter for SqlHelper {
    fn highlight<'l>(&self, line: &'l str, _: usize) -> Cow<'l, str> {
        let (mut colored, mut copied) = (String::new(), 0);
        for token in tokens(line, 0).filter(|_| self.has_colors) {
            let color = match token.kind {
                TokenKind::Word if is_reserved(token.text) || OTHER_KEYWORDS.split(' ').any(|word| token.is(word)) => {
                    94
                }
                TokenKind::String | TokenKind::Unclosed => 32,
                TokenKind::Number => 33,
                TokenKind::Comment | TokenKind::Hint => 90,
                _ => continue,
            };
            colored += &format!("{}\x1b[{color}m{}\x1b[0m", &line[copied..token.span.start], token.text);
            copied = token.span.end;
        }
        Cow::Owned(colored + &line[copied..])
    }

    fn highlight_char(&self, _: &str, _: usize, kind: CmdKind) -> bool {
        self.has_colors && kind != CmdKind::MoveCursor
    }
}

impl Validator for SqlHelper {
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        let input = context.input().trim();
        let is_complete = input.starts_with('\\')
            || client_word(input).is_some()
            || split_script(input).all(|statement| statement.terminated);
        Ok(if is_complete { ValidationResult::Valid(None) } else { ValidationResult::Incomplete })
    }
}

impl Hinter for SqlHelper {
    type Hint = String;
}

impl Helper for SqlHelper {}
