//! The interactive shell.

use datafusion_cli::command::{Command, OutputFormat};
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Editor};

use super::client::{Client, Stop};
use super::editor::SqlHelper;
use super::history::HistoryFile;
use super::messages::{self, Script};
use crate::error::{Result, failed, invalid};

const PROMPT: &str = "Flink SQL> ";

pub(super) async fn run(client: &mut Client) -> Result<()> {
    let terminal_error = |error| failed!("Cannot use the terminal: {error}.");
    let config =
        Config::builder().completion_type(CompletionType::List).max_history_size(1000).map_err(terminal_error)?;
    let config = config.build();
    let mut history = HistoryFile::open(&config);
    let mut editor = Editor::<SqlHelper, FileHistory>::with_config(config).map_err(terminal_error)?;
    editor.set_helper(Some(SqlHelper::new(client.environment.clone())));
    history.iter().flat_map(HistoryFile::entries).for_each(|entry| _ = editor.add_history_entry(entry));
    messages::notice(
        "INFO",
        concat!("datafusion-flink ", env!("CARGO_PKG_VERSION"), ". Type HELP; for help, and QUIT; to leave."),
    );
    loop {
        let input = match editor.readline(PROMPT) {
            Ok(input) => input,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => return Ok(()),
            Err(error) => return Err(terminal_error(error)),
        };
        let _ = editor.add_history_entry(input.trim());
        history.iter_mut().for_each(|file| file.append(input.trim()));
        let script = match input.trim().strip_prefix('\\') {
            Some(command) => backslash_command(client, command.trim_end_matches(';')),
            None => Ok(Script::new("input", input)),
        };
        client.interrupts.clear();
        match script {
            Ok(script) if matches!(client.run_script(&script, false).await, Err(Stop::Quit)) => return Ok(()),
            Ok(_) => {}
            Err(error) => messages::error(&error),
        }
    }
}

/// Carries out one of `datafusion-cli`'s commands, and gives the statements that are left to run for it.
fn backslash_command(client: &mut Client, command: &str) -> Result<Script> {
    let unknown = |()| invalid!("Unknown command \\{command}. Type \\? for help.");
    let mut sql = String::new();
    match command.parse().map_err(unknown)? {
        Command::Quit => sql += "QUIT",
        Command::Help => sql += "HELP",
        Command::ListTables => sql += "SHOW TABLES",
        Command::ListFunctions => sql += "SHOW FUNCTIONS",
        Command::DescribeTableStmt(name) => sql = format!("DESCRIBE {name}"),
        Command::SearchFunctions(name) => {
            sql = format!("DESCRIBE FUNCTION EXTENDED {}", crate::types::quote_identifier(name.trim()))
        }
        Command::Include(Some(file)) => return Script::read(file.trim().as_ref()),
        Command::QuietMode(quiet) => client.options.quiet = quiet.unwrap_or(!client.options.quiet),
        Command::OutputFormat(Some(setting)) => match setting.parse().map_err(unknown)? {
            OutputFormat::ChangeFormat(name) => {
                let format = super::arguments::parse_format(&name);
                client.options.format = format.map_err(|formats| invalid!("Unknown format '{name}': {formats}."))?;
            }
        },
        Command::Include(None) | Command::OutputFormat(None) | Command::ObjectStoreProfileMode(_) => {
            return Err(unknown(()));
        }
    }
    Ok(Script::new("input", sql))
}
