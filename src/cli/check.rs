//! `datafusion-flink check`.

use std::io::{self, Write};
use std::path::PathBuf;

use super::arguments::Setup;
use super::client::client_word;
use super::messages::{self, Script, counted, find_scripts};
use crate::error::{ErrorKind, Result, invalid};
use crate::sql::split_script;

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
        for script in initial.iter().chain([&checked]) {
            for statement in split_script(&script.text).filter(|statement| client_word(statement.text).is_none()) {
                statements += 1;
                let Err(error) = environment.execute_sql(statement.text).await else { continue };
                let (label, count) = if error.kind() == ErrorKind::Unsupported {
                    ("WARN", &mut unchecked)
                } else {
                    ("ERROR", &mut errors)
                };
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
