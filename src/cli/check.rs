//! `datafusion-flink check`.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::PathBuf;

use super::arguments::{Setup, verify_mock_names};
use super::client::client_word;
use super::messages::{self, Script, counted, find_scripts};
use crate::environment::TableEnvironment;
use crate::error::{Error, ErrorKind, Missing, Result, invalid};
use crate::sql::lexer::tokens;
use crate::sql::{parse_name, parse_statement, split_script};

/// What a script declared in statements that could not be checked. That it is missing is no error of the script's.
#[derive(Default)]
struct Gaps {
    names: HashSet<String>,
    /// The script has loaded a module, which may hold any function.
    has_module: bool,
}

impl Gaps {
    fn note_unchecked(&mut self, sql: &str) {
        let starts_with = |word: &str| tokens(sql, 0).next().is_some_and(|first| first.is(word));
        let Ok(statement) = parse_statement(sql) else {
            self.has_module |= starts_with("LOAD");
            // What a statement that we cannot parse declares is among its first words.
            let opening = tokens(sql, 0).take_while(|token| !["(", "AS", "WITH"].iter().any(|end| token.is(end)));
            let names = opening.filter_map(|token| Some(parse_name(token.text).ok()?.simple()?.to_owned()));
            self.names.extend(names.filter(|_| starts_with("CREATE")));
            return;
        };
        self.names
            .extend(statement.declared_relation().and_then(|name| name.parts.last()).map(|part| part.name.clone()));
    }

    fn explain(&self, environment: &TableEnvironment, sql: &str, error: &Error) -> bool {
        match error.missing() {
            Some(Missing::Function) => {
                let catalogs = environment.layer.catalogs.read();
                self.has_module || catalogs.stands_in(&catalogs.current.catalog)
            }
            Some(Missing::Object) => {
                let name = error.span().and_then(|span| parse_name(sql.get(span.start..span.end)?).ok());
                name.is_some_and(|name| name.parts.iter().any(|part| self.names.contains(&part.name)))
            }
            None => false,
        }
    }
}

/// Checks each script in an environment of its own, and tells whether there was no error.
pub(super) async fn run(paths: &[PathBuf], setup: &Setup) -> Result<bool> {
    let (initial, files) = (Script::read_all(&setup.init)?, find_scripts(paths)?);
    if files.is_empty() {
        return Err(invalid!("There are no .sql files to check."));
    }
    let (mut statements, mut errors, mut unchecked) = (0, 0, 0);
    for file in &files {
        let environment = setup.environment(setup.builder().dry_run())?;
        let checked = match Script::read(file) {
            Ok(script) => script,
            Err(error) => {
                messages::error(&error);
                errors += 1;
                continue;
            }
        };
        verify_mock_names(&environment, initial.iter().chain([&checked]))?;
        let mut gaps = Gaps::default();
        for script in initial.iter().chain([&checked]) {
            for statement in split_script(&script.text).filter(|statement| client_word(statement.text).is_none()) {
                statements += 1;
                let Err(error) = environment.execute_sql(statement.text).await else { continue };
                let is_unchecked =
                    error.kind() == ErrorKind::Unsupported || gaps.explain(&environment, statement.text, &error);
                if is_unchecked {
                    gaps.note_unchecked(statement.text);
                }
                let (label, count) = if is_unchecked { ("WARN", &mut unchecked) } else { ("ERROR", &mut errors) };
                messages::say(label, &script.explain(&statement, &error));
                *count += 1;
            }
        }
    }
    let unchecked = if unchecked > 0 { format!(", {unchecked} not checked") } else { String::new() };
    let scope = format!("{} in {}", counted(statements, "statement"), counted(files.len(), "file"));
    // The verdict stands even if nobody reads the count.
    let _ = writeln!(io::stdout(), "{scope}: {}{unchecked}", counted(errors, "error"));
    Ok(errors == 0)
}
