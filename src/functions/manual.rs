//! Keeps `docs/functions.md` in step with the table of functions.

use super::table::{FAMILIES, SPECIAL_FORMS};

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/functions.md");
const MARKER: &str = "<!-- The rest of this page is generated: UPDATE_DOCS=1 cargo test --lib manual -->\n";

fn section(heading: &str, rows: impl Iterator<Item = (Vec<String>, &'static str)>) -> String {
    let row =
        |(forms, summary): (Vec<String>, _)| format!("| `{}` | {summary} |\n", forms.join("`, `").replace('|', r"\|"));
    format!("\n## {heading}\n\n| Call | Result |\n| --- | --- |\n{}", rows.map(row).collect::<String>())
}

#[test]
fn the_manual_lists_every_function() {
    let forms = SPECIAL_FORMS.iter().map(|(form, summary)| (vec![form.to_string()], *summary));
    let mut generated = section("Functions with a syntax of their own", forms);
    for (heading, family) in FAMILIES {
        generated += &section(heading, family.iter().map(|function| (function.signatures(), function.summary)));
    }
    let page = std::fs::read_to_string(PATH).unwrap();
    let (introduction, listed) = page.split_once(MARKER).unwrap();
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return std::fs::write(PATH, [introduction, MARKER, &generated].concat()).unwrap();
    }
    assert!(listed == generated, "docs/functions.md is out of date. {MARKER}");
}

#[test]
fn every_function_has_a_sample_call() {
    let calls = include_str!("../../testdata/function_calls.txt");
    let words: Vec<_> = calls.split(|next: char| !next.is_alphanumeric() && next != '_').collect();
    let missing: Vec<_> = super::names().filter(|name| !words.contains(name)).collect();
    assert!(missing.is_empty(), "add {missing:?} to testdata/function_calls.txt");
}
