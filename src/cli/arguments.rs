//! The command line.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::{Args, Parser, Subcommand};
use datafusion::prelude::SessionContext;
use datafusion_cli::print_format::PrintFormat;
use datafusion_cli::print_options::MaxRows;

use super::messages::Script;
use crate::environment::{EnvironmentBuilder, TableEnvironment};
use crate::error::{Result, suggestion};
use crate::secrets::{Source, masked};
use crate::sql::ast::Name;
use crate::sql::{parse_statement, split_script};

/// Runs Apache Flink SQL on Apache DataFusion.
///
/// With no script, it reads standard input, or opens a shell on a terminal.
#[derive(Debug, Parser)]
#[command(name = "datafusion-flink", version)]
pub(super) struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub scripts: Scripts,
    #[command(flatten)]
    pub setup: Setup,
    #[command(flatten)]
    pub output: OutputOptions,
}

#[derive(Debug, Subcommand)]
pub(super) enum Command {
    /// Parse and type-check scripts on any connector, reading and writing no data
    Check {
        /// Scripts, or folders of them
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
    },
    /// Run scripts and compare their results with the comments below each statement
    Test {
        /// Write the results into the scripts
        #[arg(long)]
        update: bool,
        /// Scripts, or folders of them
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
    },
    /// Start the scheduler of a Ballista cluster
    #[cfg(feature = "ballista")]
    Scheduler(crate::cluster::service::Scheduler),
    /// Start an executor of a Ballista cluster
    #[cfg(feature = "ballista")]
    Executor(crate::cluster::service::Executor),
}

#[derive(Debug, Args)]
pub(super) struct Scripts {
    /// Run a script; - is standard input
    #[arg(short, long, value_name = "FILE")]
    pub file: Vec<PathBuf>,
    /// Run these statements, after any scripts
    #[arg(short, long, value_name = "SQL", allow_hyphen_values = true)]
    pub command: Vec<String>,
    /// Go on after a statement fails
    #[arg(long)]
    pub keep_going: bool,
}

#[derive(Debug, Clone, Args)]
pub(super) struct Setup {
    /// Run a script first
    #[arg(short, long, value_name = "FILE", global = true)]
    pub init: Vec<PathBuf>,
    /// Set an option, as SET does
    #[arg(short = 'D', value_name = "KEY=VALUE", value_parser = parse_setting, global = true)]
    pub define: Vec<(String, String)>,
    /// Read a table from a CSV, JSON, Parquet, Avro or text file, or with no file hold it in memory
    #[arg(long, value_name = "TABLE[=FILE]", global = true)]
    pub mock: Vec<String>,
    /// What queries may hold before they spill to disk, such as 512m or 4g [default: 3/4 of the machine's memory]
    #[arg(short, long, value_name = "SIZE", value_parser = parse_size, global = true)]
    pub memory_limit: Option<usize>,
    /// Send queries and INSERTs to a Ballista scheduler
    #[cfg(feature = "ballista")]
    #[arg(long, value_name = "df://HOST:PORT", global = true)]
    pub cluster: Option<String>,
}

#[derive(Debug, Clone, Copy, Args)]
pub(super) struct OutputOptions {
    /// How to print rows: table, csv, tsv, json or ndjson
    #[arg(long, default_value = "table", value_parser = parse_format)]
    pub format: PrintFormat,
    /// The most rows to show of a table, or inf
    #[arg(long, default_value = "inf")]
    pub maxrows: MaxRows,
    /// Print no [INFO] lines
    #[arg(short, long)]
    pub quiet: bool,
}

impl Arguments {
    /// Those of this process, which ends here if they are wrong.
    pub(super) fn read() -> Self {
        Self::try_parse().unwrap_or_else(|error| {
            // The message quotes the argument at fault.
            if error.use_stderr()
                && let Cow::Owned(message) = masked(&error.to_string(), Source::Setting)
            {
                let _ = io::stderr().write_all(message.as_bytes());
                std::process::exit(error.exit_code());
            }
            error.exit()
        })
    }
}

fn parse_setting(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(key, value)| (key.to_owned(), value.to_owned())).ok_or("write it as key=value")
}

pub(super) fn parse_format(name: &str) -> Result<PrintFormat, &'static str> {
    let name = if name.eq_ignore_ascii_case("ndjson") { "nd-json" } else { name };
    name.parse().map_err(|_| "the formats are table, csv, tsv, json and ndjson")
}

fn parse_size(text: &str) -> Result<usize, &'static str> {
    let upper = text.to_ascii_uppercase();
    let size = upper.trim_suffix('B');
    let bytes = size.parse().ok().or_else(|| SessionContext::parse_capacity_limit("memory-limit", size).ok());
    bytes.filter(|bytes| *bytes > 0).ok_or("write a size such as 512m or 4g")
}

impl Setup {
    pub(super) fn builder(&self) -> EnvironmentBuilder {
        let builder = TableEnvironment::builder();
        #[cfg(feature = "ballista")]
        let builder = self.cluster.as_deref().into_iter().fold(builder, EnvironmentBuilder::cluster);
        self.memory_limit.into_iter().fold(builder, EnvironmentBuilder::memory_limit)
    }

    /// An environment with the options and mocks. It has not run the `init` scripts.
    pub(super) fn environment(&self, builder: EnvironmentBuilder) -> Result<TableEnvironment> {
        let environment = self.define.iter().fold(builder, |builder, (key, value)| builder.set(key, value)).build()?;
        self.mock.iter().try_for_each(|mock| add_mock(&environment, mock, Path::new("")))?;
        Ok(environment)
    }
}

/// Takes `TABLE` or `TABLE=FILE`, with the file's path starting at `folder`.
pub(super) fn add_mock(environment: &TableEnvironment, mock: &str, folder: &Path) -> Result<()> {
    let added = match mock.split_once('=') {
        Some((table, file)) => environment.mock_file(table, folder.join(file.trim())),
        None => environment.mock_in_memory(mock),
    };
    added.map_err(|error| error.within(format_args!("the mock '{mock}'")))
}

/// Finds a misspelt mock before anything runs, and so before the real table is written.
pub(super) fn verify_mock_names<'a>(
    environment: &TableEnvironment,
    scripts: impl Iterator<Item = &'a Script>,
) -> Result<()> {
    let mocks = environment.layer.mocks.read();
    if mocks.is_empty() {
        return Ok(());
    }
    let last_part = |name: &Name| name.parts.last().map(|part| part.name.clone());
    let mut declared = Vec::new();
    for statement in scripts.flat_map(|script| split_script(&script.text)) {
        match parse_statement(statement.text) {
            Ok(parsed) => declared.extend(parsed.declared_relation().and_then(last_part)),
            // The mistake in a declaration is the one to report, when its turn comes.
            Err(_) if statement.text.get(.."CREATE".len()).is_some_and(|word| word.eq_ignore_ascii_case("CREATE")) => {
                return Ok(());
            }
            Err(_) => {}
        }
    }
    match mocks.iter().find(|mock| last_part(&mock.name).is_none_or(|name| !declared.contains(&name))) {
        Some(mock) => Err(mock.unmatched(&suggestion(&mock.name.to_string(), declared.iter().map(String::as_str)))),
        None => Ok(()),
    }
}
