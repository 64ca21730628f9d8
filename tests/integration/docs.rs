//! The examples in the README and the docs. Those in Rust run as doctests.

use crate::support::client;

const PAGES: [(&str, &str); 4] = [
    ("README.md", include_str!("../../README.md")),
    ("client.md", include_str!("../../docs/client.md")),
    ("statements.md", include_str!("../../docs/statements.md")),
    ("testing.md", include_str!("../../docs/testing.md")),
];

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

/// The SQL of a page is one case, with the results that its comments hold.
#[test]
fn the_sql_of_each_page_passes_as_a_case() {
    let folder = tempfile::tempdir().unwrap();
    for (name, page) in PAGES {
        let scripts: Vec<_> = blocks(page, "sql").into_iter().filter(|script| !script.starts_with("--@")).collect();
        std::fs::write(folder.path().join(format!("{name}.sql")), scripts.concat()).unwrap();
    }
    let output = client().arg("test").arg(folder.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8(output.stdout).unwrap());
}

/// A `console` block is a command after `$ `, and then its standard output.
#[cfg(unix)]
#[test]
fn each_command_prints_what_its_page_shows() {
    let binary = std::path::Path::new(env!("CARGO_BIN_EXE_datafusion-flink"));
    let path = format!("{}:{}", binary.parent().unwrap().display(), std::env::var("PATH").unwrap());
    let sessions: Vec<_> = PAGES.iter().flat_map(|(_, page)| blocks(page, "console")).collect();
    assert!(!sessions.is_empty());
    for example in sessions.iter().flat_map(|session| session.split("$ ").skip(1)) {
        let example = example.replace("\\\n", "");
        let (command, expected) = example.split_once('\n').unwrap();
        let command = command.replace("cargo run -q --", "datafusion-flink");
        let mut shell = std::process::Command::new("sh");
        let output =
            shell.args(["-c", &command]).env("PATH", &path).current_dir(env!("CARGO_MANIFEST_DIR")).output().unwrap();
        assert!(output.status.success(), "{command}: {}", String::from_utf8(output.stderr).unwrap());
        assert_eq!(String::from_utf8(output.stdout).unwrap(), expected, "{command}");
    }
}
