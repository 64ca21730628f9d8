//! What each parser must do with any input, besides not panicking.

use std::sync::LazyLock;

use crate::error::ErrorKind;
use crate::format::testing::StringTable;
use crate::functions::json::{self, Fallback};
use crate::functions::{Context, conditional, text_literal};
use crate::java::Zone;
use crate::java::calendar::Moment;
use crate::java::pattern::{DatePattern, Dialect};
use crate::java::regex::Regex;
use crate::sql::ast::{JsonWrapper, Statement};
use crate::sql::print::query_text;
use crate::sql::{parse_statement, parse_type, split_script};
use crate::types::TypeKind;

/// The place of an error lies in the statement, and a query prints as text that parses.
pub(super) fn sql(input: &[u8]) {
    for statement in split_script(&String::from_utf8_lossy(input)) {
        match parse_statement(statement.text) {
            Ok(Statement::Query(query)) => {
                let printed = query_text(&query);
                if let Some(error) = parse_statement(&printed).err().filter(|error| error.kind() == ErrorKind::Syntax) {
                    panic!("{error} in {printed}");
                }
            }
            Ok(_) => {}
            Err(error) => assert!(error.span().is_none_or(|span| statement.text.get(span.start..span.end).is_some())),
        }
    }
}

pub(super) fn csv(input: &[u8]) {
    const TABLES: [&str; 4] = [
        "ROW<a STRING, b STRING, c STRING>",
        "ROW<id INT, name STRING, amount DECIMAL(12, 2), ts TIMESTAMP(3)>",
        "ROW<a BIGINT, b DOUBLE, c BOOLEAN, d DATE, e TIME(3), f TIMESTAMP_LTZ(9), g BYTES, h DECIMAL(38, 18)>",
        "ROW<a ARRAY<STRING>, b ROW<x TINYINT, y FLOAT>>",
    ];
    const OPTIONS: [(&str, &str); 16] = [
        ("ignore-parse-errors", "true"),
        ("escape-character", "\\"),
        ("allow-comments", "true"),
        ("trim-spaces", "true"),
        ("disable-quote-character", "true"),
        ("quote-character", "é"),
        ("field-delimiter", "\t"),
        ("array-element-delimiter", "§"),
        ("null-literal", "NULL"),
        ("empty-string-as-null", "true"),
        ("header", "true"),
        ("skip-lines", "1"),
        ("charset", "UTF-16LE"),
        ("fail-on-missing-columns", "true"),
        ("allow-trailing-comma", "false"),
        ("ignore-trailing-unmappable", "true"),
    ];
    read_file("csv", &TABLES, &OPTIONS, input);
}

pub(super) fn json(input: &[u8]) {
    const TABLES: [&str; 3] = [
        "ROW<id INT, name STRING, amount DECIMAL(12, 2), ts TIMESTAMP(3)>",
        "ROW<a STRING, b VARIANT, c DOUBLE, d BYTES, e BOOLEAN>",
        "ROW<a ARRAY<ROW<x BIGINT, y DATE>>, m MAP<STRING, ARRAY<STRING>>>",
    ];
    const FORMATS: [&str; 5] = ["json", "debezium-json", "canal-json", "maxwell-json", "ogg-json"];
    let format = FORMATS[usize::from(input.first().copied().unwrap_or(0)) % FORMATS.len()];
    read_file(format, &TABLES, &[("ignore-parse-errors", "true"), ("fail-on-missing-field", "true")], input);
}

pub(super) fn avro(input: &[u8]) {
    const TABLES: [&str; 4] = [
        "ROW<id STRING, ts TIMESTAMP(9), total BIGINT, d DECIMAL(10, 2), due DATE, state BYTES>",
        "ROW<id INT, nxt ROW<id INT, nxt ROW<id BIGINT>>, target ROW<town STRING>, b ROW<c STRING>>",
        "ROW<states MAP<STRING, ARRAY<STRING>>, payer ROW<name STRING, vat INT>, weight DOUBLE, wide DECIMAL(38, 9)>",
        "ROW<ok BOOLEAN, opens TIME(0), tags ARRAY<STRING>, stock MULTISET<STRING>, seen TIMESTAMP_LTZ(0), hits FLOAT>",
    ];
    read_file("avro", &TABLES, &[], input);
}

/// A file gives valid arrays or an error, and the same rows when two cores share it. The first byte of the input
/// chooses the table, and the bits of the next two the options.
fn read_file(format: &str, tables: &[&str], options: &[(&str, &str)], input: &[u8]) {
    let [table, low, high, file @ ..] = input else { return };
    let is_chosen = |bit: &usize| u16::from_le_bytes([*low, *high]) >> bit & 1 == 1;
    let options: Vec<_> = (0..options.len()).filter(is_chosen).map(|bit| options[bit]).collect();
    let row = parse_type(tables[usize::from(*table) % tables.len()]).unwrap();
    let (_, format) = crate::format::built_in().into_iter().find(|(name, _)| *name == format).unwrap();
    let Ok(table) = StringTable::typed(&*format, row.kind.fields().unwrap(), &options) else { return };
    if let Ok(rows) = table.read(file) {
        assert!(table.read_split(file, file.len() / 2).is_none_or(|split| split == rows));
    }
}

/// Gives `run` the first line, which is a pattern, and the text after it.
fn with_pattern(input: &[u8], run: impl FnOnce(&str, &str)) {
    let input = String::from_utf8_lossy(input);
    let (pattern, text) = input.split_once('\n').unwrap_or((&input, ""));
    run(pattern, text);
}

/// A pattern prints any time as UTF-8, and takes any text.
pub(super) fn date_pattern(input: &[u8]) {
    static ZONE: LazyLock<Zone> = LazyLock::new(|| Zone::parse("Europe/Berlin").unwrap());
    with_pattern(input, |source, text| {
        let seconds = text.bytes().take(8).fold(0_i64, |all, byte| all << 8 ^ i64::from(byte as i8));
        for dialect in [Dialect::Modern, Dialect::Legacy] {
            let Ok(pattern) = DatePattern::compile(source, dialect) else { continue };
            let time = pattern.parse(text).map_or(Moment::from_seconds(seconds), |(time, _)| time);
            let mut printed = Vec::new();
            if pattern.format(&mut printed, time, Some((&ZONE, time.seconds))).is_ok() {
                pattern.parse(str::from_utf8(&printed).unwrap());
            }
        }
    });
}

/// Whatever a path selects is JSON.
pub(super) fn json_path(input: &[u8]) {
    let context = Context { zone: Zone::utc(), now_millis: 0, database: String::new(), legacy_cast: false };
    with_pattern(input, |path, document| {
        let (args, clauses) =
            ([document, path].map(text_literal), [(); 2].map(|()| Fallback::Value(conditional::null())));
        let found = json::query(args.into(), &TypeKind::STRING, JsonWrapper::Unconditional, clauses, &context).unwrap();
        if let Some(text) = found.expr.as_literal().and_then(|value| value.try_as_str()?) {
            let error = serde_json::from_str::<serde::de::IgnoredAny>(text).err();
            assert!(error.is_none(), "{error:?} in {text}");
        }
    });
}

/// Matches are parts of the text, and the same whichever engine finds them.
pub(super) fn regex(input: &[u8]) {
    with_pattern(input, |source, text| {
        let Some(regex) = Regex::compile(source) else { return };
        let matches = |regex: &Regex| {
            let mut spans = Vec::new();
            let outcome = regex.find_all(text, regex.group_count(), |found| {
                assert!([&found.whole].into_iter().chain(&found.group).all(|span| text.get(span.clone()).is_some()));
                spans.push((found.whole, found.group));
                Ok(())
            });
            outcome.ok().map(|()| spans)
        };
        let found = matches(&regex);
        assert!(regex.without_greedy_matcher().is_none_or(|general| matches(&general) == found));
    });
}
