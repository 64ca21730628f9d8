//! The shell, in a pseudo-terminal.

use rexpect::error::Error;
use rexpect::session::{PtySession, spawn_command};

use crate::support::client;

const PROMPT: &str = "Flink SQL> ";

fn shell(home: &tempfile::TempDir) -> Result<PtySession, Error> {
    let mut command = client();
    command.env("TERM", "xterm").env("HOME", home.path()).env("XDG_STATE_HOME", home.path()).env_remove("NO_COLOR");
    let mut shell = spawn_command(command, Some(120_000))?;
    shell.exp_string(PROMPT)?;
    Ok(shell)
}

/// Types a line, and waits for its answer and the next prompt. It gives what came before the answer.
fn ask(shell: &mut PtySession, line: &str, answer: &str) -> Result<String, Error> {
    shell.send_line(line)?;
    let before = shell.exp_string(answer)?;
    shell.exp_string(PROMPT)?;
    Ok(before)
}

#[test]
fn it_edits_completes_and_remembers() -> Result<(), Error> {
    let home = tempfile::tempdir()?;
    let mut first = shell(&home)?;
    let echo = ask(&mut first, "CREATE VIEW temperatures AS\nSELECT 6 * 7 AS degrees;", "View has been created.")?;
    assert!(echo.contains("\x1b[94mSELECT\x1b[0m"), "{echo:?}");
    ask(&mut first, "SELECT degrees FROM default_database.temp\t;", "|      42 |")?;
    ask(&mut first, "SELECT nothing;", "[ERROR]")?;
    ask(&mut first, "HELP;", "Tab completes")?;
    ask(&mut first, "\\d temperatures", "| degrees |")?;
    ask(&mut first, "\\pset format csv", "\n")?;
    ask(&mut first, "SELECT 50 + 5, 60 + 6;", "55,66")?;
    first.send_control('d')?;
    first.exp_eof()?;

    let mut second = shell(&home)?;
    ask(&mut second, "\x1b[A", "|     55 |")?;
    second.send_line("\\q")?;
    second.exp_eof().map(drop)
}

#[test]
fn the_history_file_holds_no_secrets() -> Result<(), Error> {
    let home = tempfile::tempdir()?;
    let file = home.path().join("datafusion-flink/history");
    std::fs::create_dir(home.path().join("datafusion-flink"))?;
    std::fs::write(&file, "#V2\nSET 'token' = 'old';\n")?;
    let mut shell = shell(&home)?;
    ask(&mut shell, "CREATE TABLE t (a INT) WITH ('password' =\n'new');", "has been created")?;
    ask(&mut shell, "DROP TABLE t;", "has been dropped")?;
    ask(&mut shell, "\x1b[A\x1b[A", "has been created")?;
    ask(&mut shell, "SHOW CREATE TABLE t;", "'password' = 'new'")?;
    let create = "CREATE TABLE t (a INT) WITH ('password' =\\n'******');";
    let expected = format!("#V2\nSET 'token' = '******';\n{create}\nDROP TABLE t;\n{create}\nSHOW CREATE TABLE t;\n");
    assert_eq!(std::fs::read_to_string(file)?, expected);
    Ok(())
}

#[test]
fn ctrl_c_cancels_the_query_and_not_the_shell() -> Result<(), Error> {
    let home = tempfile::tempdir()?;
    let mut shell = shell(&home)?;
    ask(&mut shell, "CREATE TABLE endless (n INT) WITH ('connector' = 'datagen');", "has been created")?;
    shell.send_line("SELECT n FROM endless WHERE n IS NULL;")?;
    // The progress line shows that the query is running.
    shell.exp_regex(r"\d+s ")?;
    shell.send_control('c')?;
    shell.exp_string("was cancelled")?;
    shell.exp_string(PROMPT)?;
    ask(&mut shell, "SELECT 40 + 2;", "42").map(drop)
}

#[test]
fn long_work_on_files_shows_a_bar() -> Result<(), Error> {
    let home = tempfile::tempdir()?;
    let (mut shell, path) = (shell(&home)?, home.path().join("ones.csv"));
    std::fs::write(&path, "1\n".repeat(1_000_000))?;
    let options = format!("'connector' = 'filesystem', 'path' = '{}', 'format' = 'csv'", path.display());
    ask(&mut shell, &format!("CREATE TABLE ones (n INT) WITH ({options});"), "has been created")?;
    shell.send_line("SELECT COUNT(*) FROM (TABLE ones LIMIT 2000) a, ones b WHERE a.n + b.n = 3;")?;
    shell.exp_regex(r"\[=+>? *\] \d+% [\d,]+ rows read")?;
    shell.send_control('c')?;
    shell.exp_string("was cancelled").map(drop)
}

#[test]
fn control_characters_in_data_are_spelled_out() -> Result<(), Error> {
    let home = tempfile::tempdir()?;
    ask(&mut shell(&home)?, "SELECT CHR(27) || '[2J' || CHR(7);", "| \\u{1b}[2J\\u{7} |").map(drop)
}
