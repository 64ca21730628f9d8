//! `datafusion-flink test`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::arguments::{Setup, add_mock, verify_mock_names};
use super::case::{Step, directives, steps};
use super::client::{client_word, is_quit};
use super::messages::{Script, counted, find_scripts};
use crate::environment::TableEnvironment;
use crate::error::{Error, Result, failed, invalid};
use crate::sql::split_script;
use crate::terminal::escaped;

#[derive(Default)]
struct Tally {
    passed: usize,
    failed: usize,
    updated: usize,
}

/// Runs each case, and tells whether all passed.
pub(super) async fn run(paths: &[PathBuf], update: bool, setup: &Setup) -> Result<bool> {
    let mut files = find_scripts(paths)?;
    let jobs: Vec<_> = files.iter().flat_map(|file| scripts_run_by(file)).collect();
    files.retain(|file| paths.contains(file) || !file.canonicalize().is_ok_and(|file| jobs.contains(&file)));
    if files.is_empty() {
        return Err(invalid!("There are no .sql files to test."));
    }
    let mut tally = Tally::default();
    for file in &files {
        if let Err(error) = test_case(file, update, setup, &mut tally).await {
            report(&format!("FAILED {}\n{error}\n", file.display()));
            tally.failed += 1;
        }
    }
    let updated = if update { format!(", {} updated", tally.updated) } else { String::new() };
    report(&format!("{}: {} passed, {} failed{updated}", counted(files.len(), "file"), tally.passed, tally.failed));
    Ok(tally.failed == 0)
}

/// The scripts that a case runs, which may lie beside it and are no cases themselves.
fn scripts_run_by(case: &Path) -> Vec<PathBuf> {
    let text = std::fs::read_to_string(case).unwrap_or_default();
    let named = directives(&text).filter(|(verb, _)| *verb == "run");
    named.filter_map(|(_, script)| case.with_file_name(script).canonicalize().ok()).collect()
}

/// The verdict stands even if nobody reads the report.
fn report(text: &str) {
    let _ = writeln!(io::stdout(), "{}", escaped(text, &['\n', '\t']));
}

async fn test_case(file: &Path, update: bool, setup: &Setup, tally: &mut Tally) -> Result<()> {
    let case = Script::read(file)?;
    let folder = std::path::absolute(file)?.parent().map(Path::to_owned).unwrap_or_default();
    let environment = setup.environment(setup.builder().set("table.local-time-zone", "UTC"))?;
    let mut preludes = Script::read_all(&setup.init)?;
    for (verb, argument) in directives(&case.text) {
        match verb {
            "mock" => add_mock(&environment, argument, &folder)?,
            "run" => preludes.push(Script::read(&folder.join(argument))?),
            _ => return Err(invalid!("Unknown directive '--@ {verb}'. There are 'mock' and 'run'.")),
        }
    }
    verify_mock_names(&environment, preludes.iter().chain([&case]))?;
    let steps = steps(&case.text);
    let outcomes = {
        let _scratch = Scratch::enter(&folder)?;
        run_steps(&environment, &preludes, &steps).await?
    };
    let (mut rewritten, mut copied) = (String::new(), 0);
    for (step, outcome) in steps.iter().zip(outcomes) {
        let outcome = &outcome.map_err(|error| case.without_secrets(&step.statement, error));
        let place = format!("{}:{}", case.name, case.line_of(step.statement.offset));
        // An update records a failure only where one is expected, so that a broken statement does not come to pass.
        if update
            && (outcome.is_ok() || step.expects_error())
            && let Some(notes) = step.updated_notes(outcome)
        {
            rewritten += &case.text[copied..step.notes_range.start];
            rewritten += if rewritten.ends_with('\n') { "" } else { "\n" };
            rewritten += &notes;
            copied = step.notes_range.end;
            tally.updated += 1;
        } else if let Some(fault) = step.fault(outcome) {
            let sql = case.shown(step.statement.offset..step.statement.offset + step.statement.text.len());
            report(&format!("FAILED {place}\n{sql}\n{}\n", fault.trim_end()));
            tally.failed += 1;
        } else {
            tally.passed += usize::from(step.has_notes());
        }
    }
    if copied > 0 {
        std::fs::write(file, rewritten + &case.text[copied..])
            .map_err(|error| failed!("Cannot write {}: {error}.", case.name))?;
    }
    Ok(())
}

async fn run_steps(
    environment: &TableEnvironment,
    preludes: &[Script],
    steps: &[Step<'_>],
) -> Result<Vec<Result<String>>> {
    for script in preludes {
        for statement in split_script(&script.text).take_while(|statement| !is_quit(statement.text)) {
            printed(environment, statement.text)
                .await
                .map_err(|error| Error::new(error.kind(), script.explain(&statement, &error)))?;
        }
    }
    let mut outcomes = Vec::new();
    for step in steps {
        outcomes.push(printed(environment, step.statement.text).await);
    }
    environment.verify_mocks().map(|()| outcomes)
}

async fn printed(environment: &TableEnvironment, sql: &str) -> Result<String> {
    if client_word(sql).is_some() {
        return Ok(String::new());
    }
    let (result, mut bytes) = (environment.execute_sql(sql).await?, Vec::new());
    if result.notice().is_none() {
        result.write_to(&mut bytes).await?;
    }
    String::from_utf8(bytes).map_err(|error| failed!("{error}"))
}

/// An empty working folder, with a link to the nearest `data` folder above the case.
struct Scratch {
    previous: PathBuf,
    _folder: tempfile::TempDir,
}

impl Scratch {
    fn enter(case_folder: &Path) -> io::Result<Self> {
        #[cfg(unix)]
        use std::os::unix::fs::symlink;
        #[cfg(windows)]
        use std::os::windows::fs::symlink_dir as symlink;

        let (previous, folder) = (std::env::current_dir()?, tempfile::tempdir()?);
        if let Some(data) =
            case_folder.canonicalize()?.ancestors().map(|above| above.join("data")).find(|data| data.is_dir())
        {
            symlink(data, folder.path().join("data"))?;
        }
        std::env::set_current_dir(&folder)?;
        Ok(Self { previous, _folder: folder })
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // If the folder is gone, the next case says so when it cannot be read.
        let _ = std::env::set_current_dir(&self.previous);
    }
}
