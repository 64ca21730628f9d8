//! Runs scripts and prints what they give.

use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use indicatif::{HumanCount, ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::arguments::OutputOptions;
use super::interrupts::Interrupts;
use super::messages::{self, Script};
use super::output::{CANCELLED, Output, write_result};
use crate::environment::TableEnvironment;
use crate::error::{Result, failed};
use crate::sql::split_script;

const HELP: &str = "\
End each statement with a semicolon. Tab completes a word, and Ctrl-C cancels a query.

SELECT, VALUES, WITH     Run a query
INSERT INTO, OVERWRITE   Write a query's rows; EXECUTE STATEMENT SET writes several at once
CREATE, ALTER, DROP      Change a CATALOG, DATABASE, TABLE, VIEW or FUNCTION
DESCRIBE name            Show the columns of a table or view
SHOW                     List CATALOGS, DATABASES, TABLES, VIEWS, COLUMNS or FUNCTIONS; SHOW CREATE TABLE name
USE [CATALOG] name       Change the current database or catalog
SET ['key' = 'value']    List the options, or set one; RESET puts them back
EXPLAIN [ANALYZE]        Show the plan of a query or INSERT
HELP, CLEAR, QUIT        Show this text, clear the screen, leave

In the shell:
\\d [name]                List the tables, or describe one
\\h [name]                List the functions, or describe one
\\i file                  Run a script
\\pset format name        Print rows as table, csv, tsv, json or ndjson
\\quiet [on|off]          Hide or show [INFO] lines
\\?, \\q                   Show this text, leave";

/// Work that is done sooner shows no progress.
const PROGRESS_DELAY: Duration = Duration::from_millis(500);
const PROGRESS_PERIOD: Duration = Duration::from_millis(100);

/// Why a script ended early.
pub(super) enum Stop {
    Quit,
    Failure,
}

pub(super) struct Client {
    pub environment: TableEnvironment,
    pub options: OutputOptions,
    pub has_failed: bool,
    pub interrupts: Interrupts,
    out: Output,
}

impl Client {
    pub(super) fn new(environment: TableEnvironment, options: OutputOptions) -> Result<Self> {
        let (interrupts, mut out) = (Interrupts::listen(environment.clone())?, Output::new());
        out.is_cancelled = Arc::clone(&interrupts.is_pending);
        Ok(Self { environment, options, has_failed: false, interrupts, out })
    }

    pub(super) async fn run_script(&mut self, script: &Script, keep_going: bool) -> Result<(), Stop> {
        for statement in split_script(&script.text) {
            if is_quit(statement.text) {
                return Err(Stop::Quit);
            }
            let outcome = self.run_until_interrupted(statement.text).await;
            let outcome = self.out.finish(outcome);
            self.environment.take_warnings().iter().for_each(|warning| messages::notice("WARN", warning));
            match outcome {
                Ok(notice) => {
                    notice.iter().filter(|_| !self.options.quiet).for_each(|notice| messages::notice("INFO", notice))
                }
                Err(error) => {
                    messages::say("ERROR", &script.explain(&statement, &error));
                    self.has_failed = true;
                    if self.out.is_cancelled.load(Ordering::Relaxed) || !keep_going {
                        return Err(Stop::Failure);
                    }
                }
            }
        }
        Ok(())
    }

    async fn run_until_interrupted(&mut self, sql: &str) -> Result<Option<String>> {
        let (environment, interrupts) = (self.environment.clone(), self.interrupts.clone());
        let mut work = std::pin::pin!(self.run_with_progress(sql));
        tokio::select! {
            biased;
            // Only the write itself knows whether it has committed.
            () = interrupts.pending() => if environment.cancel_write() { work.await } else { Err(failed!("{CANCELLED}")) },
            outcome = &mut work => outcome,
        }
    }

    async fn run_with_progress(&mut self, sql: &str) -> Result<Option<String>> {
        if !io::stderr().is_terminal() {
            return self.run(sql).await;
        }
        let bar = ProgressBar::hidden().with_finish(indicatif::ProgressFinish::AndClear);
        self.out.progress = Some(bar.downgrade());
        let (environment, started) = (self.environment.clone(), Instant::now());
        let work = self.run(sql);
        tokio::pin!(work);
        loop {
            if let Ok(outcome) = tokio::time::timeout(PROGRESS_PERIOD, &mut work).await {
                return outcome;
            }
            if started.elapsed() >= PROGRESS_DELAY && !bar.is_finished() {
                let share = environment.share_read();
                let template =
                    if share.is_some() { "{elapsed} [{bar:30}] {percent}% {msg}" } else { "{spinner} {elapsed} {msg}" };
                bar.set_style(
                    ProgressStyle::with_template(template)
                        .unwrap_or_else(|_| ProgressStyle::default_bar())
                        .progress_chars("=> "),
                );
                bar.update(|state| {
                    state.set_len(100);
                    state.set_pos((share.unwrap_or(0.0) * 100.0) as u64);
                });
                let rows = environment.rows_read().filter(|rows| *rows > 0);
                bar.set_message(rows.map(|rows| format!("{} rows read", HumanCount(rows as u64))).unwrap_or_default());
                if bar.is_hidden() {
                    bar.set_draw_target(ProgressDrawTarget::stderr());
                }
                bar.tick();
            }
        }
    }

    /// Prints the statement's rows, or gives its notice.
    async fn run(&mut self, sql: &str) -> Result<Option<String>> {
        match client_word(sql).as_deref() {
            Some("HELP") => writeln!(self.out, "{HELP}")?,
            Some("CLEAR") if io::stdout().is_terminal() => write!(self.out, "\x1b[2J\x1b[H")?,
            Some(_) => {}
            None => {
                let result = self.environment.execute_sql(sql).await?;
                if let Some(notice) = result.notice() {
                    return Ok(Some(notice.to_owned()));
                }
                write_result(result, self.options, &mut self.out).await?;
            }
        }
        Ok(None)
    }
}

/// The statement in capitals, if it is one of the client's own.
pub(super) fn client_word(statement: &str) -> Option<String> {
    let word = statement.trim_end_matches(';').trim();
    ["HELP", "CLEAR", "QUIT", "EXIT"].iter().find(|own| own.eq_ignore_ascii_case(word)).map(|own| (*own).to_owned())
}

pub(super) fn is_quit(statement: &str) -> bool {
    matches!(client_word(statement).as_deref(), Some("QUIT" | "EXIT"))
}
