//! The vector index, the splitter and the writer, each against the plain reader.

use proptest::prelude::*;
use proptest::sample::select;

use super::Csv;
use super::dialect::{Dialect, Scanned};
use crate::format::testing::{Rows, StringTable, options};

const DIALECTS: &[&[(&str, &str)]] = &[
    &[],
    &[("escape-character", "\\")],
    &[("allow-comments", "true")],
    &[("trim-spaces", "true")],
    &[("disable-quote-character", "true")],
    &[("disable-quote-character", "true"), ("escape-character", "\\")],
    &[("quote-character", "é")],
];

/// Rows that do not have three fields are dropped.
const LENIENT: &[(&str, &str)] = &[
    ("header", "false"),
    ("ignore-parse-errors", "true"),
    ("fail-on-missing-columns", "true"),
    ("allow-trailing-comma", "false"),
];

fn table(dialect: &[(&str, &str)], more: &[(&str, &str)]) -> StringTable {
    StringTable::new(&Csv, &["a", "b", "c"], &[dialect, more].concat())
}

fn record() -> impl Strategy<Value = String> {
    let field = || prop_oneof![4 => "[a-cè]{0,14}", 2 => "\"([ab,\n\r]|\"\"){0,20}\""];
    (field(), field(), field(), "\r?\n").prop_map(|(a, b, c, end)| format!("{a},{b},{c}{end}"))
}

/// Mostly regular records, so that the vector index runs, with a stray character here and there.
fn text() -> impl Strategy<Value = String> {
    let piece = prop_oneof![12 => record(), 1 => "[\"\\\\#,é \r\n]{1,3}"];
    prop::collection::vec(piece, 0..24).prop_map(|pieces| pieces.concat())
}

/// Reads the whole text with the plain reader.
fn plainly(text: &str, dialect: &Dialect) -> Rows {
    let mut text = format!("\0{text}{}", if text.ends_with('\n') { "" } else { "\n" }).into_bytes();
    let (end, mut at, mut fields, mut rows) = (text.len(), 1, Vec::new(), Vec::new());
    loop {
        at = match dialect.scan(&text[..end], at, true, &mut fields) {
            Scanned::Record(next) if fields.len() == 3 => {
                let mut value = |field| {
                    let value = dialect.value(&mut text, field);
                    Some(String::from_utf8(text[value.range()].to_vec()).unwrap())
                };
                rows.push(fields.iter().map(|field| value(*field)).collect());
                next
            }
            Scanned::Record(next) | Scanned::Comment(next) | Scanned::Malformed(next, _) => next,
            Scanned::Incomplete => return rows,
        };
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(300))]
    #[test]
    fn the_index_agrees_with_the_plain_reader(text in text(), dialect in select(DIALECTS)) {
        let expected = plainly(&text, &Dialect::new(&options(dialect)).unwrap());
        prop_assert_eq!(table(dialect, LENIENT).read(text.as_bytes()).unwrap(), expected);
    }

    #[test]
    fn what_is_written_is_read_back(
        rows in prop::collection::vec(prop::collection::vec("[a-c\"\\\\#,é \r\n\u{feff}]{0,3}|[a-z \"]{0,40}".prop_map(Some), 3), 1..9),
        dialect in select(DIALECTS),
    ) {
        let table = table(dialect, &[]);
        match table.write(&rows) {
            Ok(bytes) => prop_assert_eq!(table.read(&bytes).unwrap(), rows),
            Err(error) => prop_assert!(error.to_string().contains("needs quotes, which are disabled")),
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(20))]
    #[test]
    fn a_split_at_any_offset_gives_the_same_rows(text in text(), dialect in select(DIALECTS)) {
        let table = table(dialect, LENIENT);
        let whole = table.read(text.as_bytes()).unwrap();
        for offset in 0..text.len() {
            prop_assert!(table.read_split(text.as_bytes(), offset).is_none_or(|rows| rows == whole), "at {offset}");
        }
    }
}

#[test]
fn text_with_quoted_line_breaks_and_a_header_can_be_split_anywhere() {
    let text = format!("\u{feff}A \"title\nc,b,a\n{}", "1,\"x\n2,y,3\n\",z\n".repeat(9));
    let table = table(&[], &[("skip-lines", "1")]);
    let row = ["z", "x\n2,y,3\n", "1"].map(|value| Some(value.to_owned())).to_vec();
    for offset in 0..text.len() {
        assert_eq!(table.read_split(text.as_bytes(), offset), Some(vec![row.clone(); 9]), "at {offset}");
    }
}

#[test]
fn rows_that_look_like_a_header_or_title_are_not_lost() {
    for text in ["B a c", "a b x", "sep=  ", "title  \nb a c"] {
        let row = |line: &str| line.split(' ').map(|value| Some(value.to_owned())).collect();
        let (table, rows) = (table(&[], &[]), text.lines().map(row).collect());
        assert_eq!(table.read(&table.write(&rows).unwrap()).unwrap(), rows);
    }
}

/// The default dialect for regular text, a byte at a time, sharing no code with the readers.
fn bytewise(text: &str) -> Rows {
    let (mut rows, mut row, mut field, mut is_quoted, mut previous) = (Vec::new(), Vec::new(), Vec::new(), false, 0);
    for byte in text.bytes() {
        match byte {
            b'"' => {
                field.extend((!is_quoted && previous == b'"').then_some(byte));
                is_quoted = !is_quoted;
            }
            b'\r' if !is_quoted => {}
            b',' | b'\n' if !is_quoted => {
                row.push(String::from_utf8(std::mem::take(&mut field)).ok());
                rows.extend((byte == b'\n').then(|| std::mem::take(&mut row)));
            }
            _ => field.push(byte),
        }
        previous = byte;
    }
    rows
}

proptest! {
    #[test]
    fn regular_text_is_read_as_a_byte_at_a_time(text in prop::collection::vec(record(), 0..24).prop_map(|all| all.concat())) {
        prop_assert_eq!(table(&[], &[("header", "false")]).read(text.as_bytes()).unwrap(), bytewise(&text));
    }
}
