//! Inputs for the targets, taken from the test data.

use std::collections::BTreeSet;

use crate::sql::lexer::{TokenKind, tokens};
use crate::sql::split_script;

const LONGEST: usize = 1024;

fn contents(extension: &str) -> impl Iterator<Item = Vec<u8>> {
    let folder = walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/testdata"));
    let paths = folder.sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    let wanted = paths.filter(move |path| path.is_file() && path.extension().is_some_and(|found| found == extension));
    wanted.map(|path| std::fs::read(path).unwrap())
}

/// The starts of data files, each after three bytes that choose a table.
pub(super) fn files(extension: &str) -> Vec<Vec<u8>> {
    let seed =
        |(bytes, number): (Vec<u8>, usize)| [number as u8, 0, 0].into_iter().chain(bytes).take(LONGEST).collect();
    contents(extension).zip(0..).map(seed).collect()
}

/// Whole files, since one that is cut short has no rows. There are few, so each comes with every table.
pub(super) fn avro_files() -> Vec<Vec<u8>> {
    contents("avro").flat_map(|bytes| (0..4).map(move |table| [&[table, 0, 0], &bytes[..]].concat())).collect()
}

fn all_statements() -> BTreeSet<String> {
    let texts = |script: Vec<u8>| -> Vec<_> {
        split_script(&String::from_utf8_lossy(&script)).map(|statement| statement.text.to_owned()).collect()
    };
    contents("sql").flat_map(texts).collect()
}

pub(super) fn statements() -> Vec<Vec<u8>> {
    all_statements().into_iter().filter(|text| text.len() <= LONGEST).map(String::into_bytes).collect()
}

/// The string literals of the lines that hold one of the words, each with a line of text to try it on.
fn literals(words: &[&str], sample: &str) -> Vec<Vec<u8>> {
    let statements = all_statements();
    let lines = statements.iter().flat_map(|text| text.lines());
    let strings = (lines.filter(|line| words.iter().any(|word| line.contains(word))))
        .flat_map(|line| tokens(line, 0).filter(|token| token.kind == TokenKind::String));
    let seeds = strings.map(|token| format!("{}\n{sample}", token.text[1..token.text.len() - 1].replace("''", "'")));
    seeds.map(String::into_bytes).collect::<BTreeSet<_>>().into_iter().collect()
}

pub(super) fn date_patterns() -> Vec<Vec<u8>> {
    literals(&["DATE_FORMAT", "TO_TIMESTAMP", "TO_DATE", "UNIX"], "2024-02-29 13:45:56.789 +01:00")
}

pub(super) fn json_paths() -> Vec<Vec<u8>> {
    literals(&["JSON_VALUE", "JSON_QUERY", "JSON_EXISTS"], r#"{"a":[1,{"v":"é\n","i":-2.50e3}],"n":[2,4],"b":null}"#)
}

pub(super) fn regular_expressions() -> Vec<Vec<u8>> {
    literals(&["REGEXP", "STR_TO_MAP"], "id=42&name=Éa b.c\n")
}
