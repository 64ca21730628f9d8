//! The scanner and the writer against `serde_json`.

use proptest::prelude::*;
use serde_json::{Map, Value, json};

use super::Json;
use crate::format::testing::{Rows, StringTable};

const COLUMNS: [&str; 3] = ["a", "a long key that no expected lead can hold", "é\""];

fn table(options: &[(&str, &str)]) -> StringTable {
    StringTable::new(&Json(None), &COLUMNS, options)
}

fn object() -> impl Strategy<Value = Value> {
    let key = || prop::sample::select([COLUMNS.as_slice(), &["b", "ab"]].concat()).prop_map(str::to_owned);
    let text = "[a-z\"\\\\\n\u{1}é😀{,]{0,40}".prop_map(Value::from);
    let leaf =
        prop_oneof![Just(Value::Null), any::<bool>().prop_map(Value::from), any::<i64>().prop_map(Value::from), text];
    let object =
        move |value| prop::collection::vec((key(), value), 0..5).prop_map(|all| Value::from(Map::from_iter(all)));
    let nested = move |value: BoxedStrategy<Value>| {
        prop_oneof![prop::collection::vec(value.clone(), 0..4).prop_map(Value::from), object(value)]
    };
    let is_of_table = |object: &Value| COLUMNS.iter().any(|key| object.get(key).is_some()) || *object == json!({});
    object(leaf.prop_recursive(3, 12, 3, nested).boxed()).prop_filter("it has only other keys", is_of_table)
}

fn expected(objects: &[Value]) -> Rows {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let row = |object: &Value| COLUMNS.map(|key| object.get(key).filter(|value| !value.is_null()).map(text)).to_vec();
    objects.iter().map(row).collect()
}

proptest! {
    #[test]
    fn values_are_read_as_serde_reads_them(objects in prop::collection::vec((object(), any::<bool>()), 0..9), cut in 0..900_usize) {
        let line = |(object, is_spaced): &(Value, bool)| match is_spaced {
            true => format!("{object:#}").replace('\n', " ").replace('é', "\\u00e9").replace('😀', "\\ud83d\\ude00"),
            false => object.to_string(),
        };
        let text = objects.iter().map(line).collect::<Vec<_>>().join("\n");
        let (table, rows) = (table(&[]), expected(&objects.into_iter().map(|(object, _)| object).collect::<Vec<_>>()));
        prop_assert_eq!(&table.read(text.as_bytes()).unwrap(), &rows);
        prop_assert!(table.read_split(text.as_bytes(), cut).is_none_or(|split| split == rows));
        prop_assert_eq!(table.read(&table.write(&rows).unwrap()).unwrap(), rows);
    }

    #[test]
    fn a_line_that_is_cut_short_costs_only_itself(object in object(), kept in any::<prop::sample::Index>()) {
        let line = object.to_string().into_bytes();
        let text = [&line[..1 + kept.index(line.len() - 1)], b"\n", &line].concat();
        prop_assert!(table(&[]).read(&text).unwrap_err().to_string().contains("line 1"));
        prop_assert_eq!(table(&[("ignore-parse-errors", "true")]).read(&text).unwrap(), expected(&[object]));
    }
}

#[test]
fn very_deep_nesting_is_refused() {
    let nested = |depth: usize| format!("{{\"a\":{}{}}}", "[".repeat(depth), "]".repeat(depth));
    assert_eq!(table(&[]).read(nested(1000).as_bytes()).unwrap().len(), 1);
    assert!(table(&[]).read(nested(100_000).as_bytes()).is_err());
}

proptest! {
    #[test]
    fn arrays_and_objects_may_span_lines(objects in prop::collection::vec(object(), 0..9), cut in 0..900_usize) {
        let (table, rows, array) = (table(&[]), expected(&objects), Value::from(objects.clone()));
        let indented: String = objects.iter().map(|object| format!("{object:#}\n")).collect();
        let one_a_line = objects.iter().map(Value::to_string).collect::<Vec<_>>().join(",\n");
        for text in [array.to_string(), format!("{array:#}").replace('\n', "\r\n"), indented, format!("[{one_a_line}]")] {
            prop_assert_eq!(&table.read(text.as_bytes()).unwrap(), &rows);
            prop_assert!(table.read_split(text.as_bytes(), cut).is_none_or(|split| split == rows));
        }
    }

    #[test]
    fn broken_text_gives_the_same_rows_however_it_is_split(text in r#"(\{"a":1\}|\{"a":|[\[\]{},"]|\n|\n|  ){0,120}"#) {
        let table = table(&[("ignore-parse-errors", "true")]);
        let text = format!("{{\"a\":0}}\n{text}");
        let whole = table.read(text.as_bytes()).unwrap();
        for offset in (0..text.len()).step_by(7) {
            prop_assert!(table.read_split(text.as_bytes(), offset).is_none_or(|rows| rows == whole), "at {offset}");
        }
    }
}

#[test]
fn lines_and_indented_objects_can_be_split() {
    for record in ["{\"a\":1}\r\n", "[{\"a\":1}]\n\n", "{\n\"a\": [\n{},\n{}\n]\n}\n"] {
        let text = record.repeat(50);
        assert_eq!(table(&[]).read_split(text.as_bytes(), 100).map(|rows| rows.len()), Some(50));
    }
}
