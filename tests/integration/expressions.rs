//! Properties of every scalar function and operator, and the limits on what they generate.

use std::sync::LazyLock;

use datafusion::arrow::array::{AsArray, RecordBatch};
use datafusion::arrow::compute::concat_batches;
use datafusion::arrow::datatypes::Int32Type;
use datafusion::arrow::util::display::array_value_to_string;
use datafusion::physical_plan::collect;
use datafusion_flink::TableEnvironment;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

const CALLS: &str = include_str!("../../testdata/function_calls.txt");
const ROWS: usize = 6;

const TEXTS: &str =
    "''; 'a'; 'ab1 c22'; ' é日😀 ß'; 'a longer text, b_c and 12 more'; '22'; '1.5'; '\"q\"'; '10.0.0.1'; '%b%'";
const STAMPS: &str =
    "'2024-02-29 13:45:56.789123456'; '1969-12-31 23:59:59.999'; '2024-11-03 01:30:00'; '2100-01-01 00:00:00'";

/// Each column, with its type and the values to choose from.
const COLUMNS: [(&str, &str, &str); 21] = [
    ("b", "BOOLEAN", "TRUE; FALSE"),
    ("k", "INT", "-2; 0; 1; 2; 5"),
    ("i", "INT", "0; 1; -7; 65; 2147483647; -2147483648"),
    ("l", "BIGINT", "0; 1; -7; 1707483906789; 9223372036854775807"),
    ("d", "DOUBLE", "'0'; '-0.0'; '2.675'; '-1e300'; '123456.5'"),
    ("n", "DECIMAL(12, 2)", "0; 12.5; -0.05; 9999999999.99"),
    ("w", "DECIMAL(38, 18)", "0; 12.5; '-12345678901234567890.123456789012345678'"),
    ("s", "STRING", TEXTS),
    ("u", "STRING", TEXTS),
    ("url", "STRING", "'https://shop.example/a/b.htm?q=%41+b&id=42#top'; 'http://a.com/x'; 'none'"),
    ("stamp", "STRING", "'2024-03-31 02:30:00'; '1999-1-2 3:4:5'; 'soon'"),
    ("j", "STRING", r#"'{"a": [1, 2.50], "b": {"c": "é"}}'; '{"a": null}'; '{}'"#),
    ("y", "BYTES", "x''; x'C3A9'; x'FF00'"),
    ("dt", "DATE", "'2024-02-29'; '1969-12-31'; '2021-01-03'"),
    ("ts", "TIMESTAMP(3)", STAMPS),
    ("tn", "TIMESTAMP(9)", STAMPS),
    ("lz", "TIMESTAMP_LTZ(3)", STAMPS),
    ("ai", "ARRAY<INT>", "ARRAY[1, 2]; ARRAY[2, NULL, 5, 2]; ARRAY_REMOVE(ARRAY[1], 1)"),
    ("sa", "ARRAY<STRING>", "ARRAY['b', NULL, 'an element of some length']; ARRAY['']"),
    ("mp", "MAP<STRING, INT>", "MAP['a', 1]; MAP['b', 2, 'a', CAST(NULL AS INT)]"),
    ("bm", "BITMAP", "BITMAP_BUILD(ARRAY[1, -1]); BITMAP_BUILD(ARRAY[70000])"),
];

fn environment() -> TableEnvironment {
    TableEnvironment::builder().set("table.local-time-zone", "America/New_York").build().unwrap()
}

fn random_row(random: &mut StdRng) -> Vec<String> {
    let value = |(_, kind, values): &(&str, &str, &'static str)| {
        let values: Vec<_> = values.split("; ").chain(["NULL"]).collect();
        format!("CAST({} AS {kind})", values.choose(random).unwrap())
    };
    COLUMNS.iter().map(value).collect()
}

/// The call with the columns that `constant` chooses replaced by their values in a row.
fn with_constants(call: &str, row: &[String], mut constant: impl FnMut() -> bool) -> String {
    static WORDS: LazyLock<regex::Regex> = LazyLock::new(|| regex::Regex::new(r"'[^']*'|\w+").unwrap());
    let constant = COLUMNS.map(|_| constant());
    let replace = |word: &regex::Captures| match COLUMNS.iter().position(|(name, ..)| *name == &word[0]) {
        Some(column) if constant[column] => row[column].clone(),
        _ => word[0].to_owned(),
    };
    WORDS.replace_all(call, replace).into_owned()
}

async fn run(environment: &TableEnvironment, sql: &str, optimize: bool) -> RecordBatch {
    let result = environment.execute_sql(sql).await.unwrap_or_else(|error| panic!("{sql}: {error}"));
    let (state, plan) = result.into_data_frame().unwrap().into_parts();
    let physical = match optimize {
        true => state.create_physical_plan(&plan).await,
        false => state.query_planner().create_physical_plan(&plan, &state).await,
    };
    let physical = physical.unwrap_or_else(|error| panic!("{sql}: {error}"));
    let batches = collect(physical.clone(), state.task_ctx()).await.unwrap_or_else(|error| panic!("{sql}: {error}"));
    concat_batches(&physical.schema(), &batches).unwrap()
}

/// A value with its Arrow type.
fn cell(batch: &RecordBatch, column: usize, row: usize) -> String {
    let values = batch.column(column);
    format!("{} {} {}", values.data_type(), values.is_null(row), array_value_to_string(values, row).unwrap())
}

#[tokio::test]
async fn constants_columns_and_optimized_plans_agree() {
    let (environment, mut random) = (environment(), StdRng::seed_from_u64(11));
    let calls: Vec<_> = CALLS.lines().filter(|line| !line.starts_with(['#', '~'])).collect();
    for calls in calls.chunks(8) {
        let rows: Vec<_> = (0..ROWS).map(|_| random_row(&mut random)).collect();
        let values: Vec<_> = rows.iter().map(|row| format!("({})", row.join(", "))).collect();
        let table = format!("(VALUES {}) AS t({})", values.join(", "), COLUMNS.map(|(name, ..)| name).join(", "));
        let mut select = Vec::new();
        for call in calls {
            select.push(call.to_string());
            for row in &rows {
                select.push(with_constants(call, row, || true));
                select.push(with_constants(call, row, || random.random()));
            }
        }
        let named: Vec<_> = select.iter().enumerate().map(|(number, call)| format!("{call} AS c{number}")).collect();
        let sql = format!("SELECT {} FROM {table}", named.join(", "));
        let (optimized, plain) = (run(&environment, &sql, true).await, run(&environment, &sql, false).await);
        for (column, call) in select.iter().enumerate() {
            for row in 0..ROWS {
                assert_eq!(cell(&optimized, column, row), cell(&plain, column, row), "optimizing {call}");
            }
            if let Some(variant) = (column % (2 * ROWS + 1)).checked_sub(1) {
                let (on_columns, row) = (column - variant - 1, variant / 2);
                assert_eq!(cell(&plain, column, row), cell(&plain, on_columns, row), "{call} in {}", values[row]);
            }
        }
    }
}

/// More rows than a word has bits, from an offset that is no multiple of 8.
#[tokio::test]
async fn each_row_gets_its_own_choice() {
    let (environment, mut random) = (environment(), StdRng::seed_from_u64(12));
    let mut drawn = || random.random_bool(0.8).then(|| random.random_range(0..100_i32));
    let rows: Vec<_> = (0..200).map(|_| [drawn(), drawn(), drawn()]).collect();
    let literal = |value: Option<i32>| value.map_or("CAST(NULL AS INT)".to_owned(), |value| value.to_string());
    let values: Vec<_> = rows.iter().map(|row| format!("({})", row.map(literal).join(", "))).collect();
    type Model = fn([Option<i32>; 3]) -> Option<i32>;
    let choices: [(&str, Model); 6] = [
        (
            "CASE WHEN k > 60 THEN <a> WHEN k > 30 THEN <b> END",
            |[k, a, b]| if k? > 60 { a } else { b.filter(|_| k > Some(30)) },
        ),
        ("IF((k > 50) IS NOT FALSE, <7>, <b>)", |[k, _, b]| if k.is_none_or(|k| k > 50) { Some(7) } else { b }),
        ("COALESCE(<a>, <b>, <7>)", |[_, a, b]| a.or(b).or(Some(7))),
        ("NULLIF(<a>, <b>)", |[_, a, b]| a.filter(|_| a != b)),
        ("GREATEST(<a>, <50>, <b>)", |[_, a, b]| Some(a?.max(b?).max(50))),
        ("LEAST(<7>, <50>, <b>)", |[.., b]| Some(b?.min(7))),
    ];
    // Each type, from an INT and back. Short and long texts mix, and sort as their numbers do.
    let kinds =
        ["TINYINT", "SMALLINT", "INT", "DOUBLE", "DECIMAL(30, 2)"].map(|kind| (format!("CAST($1 AS {kind})"), "#"));
    let text = ("RPAD(CAST($1 + 100 AS STRING), 3 + $1 / 4, '-')".to_owned(), "CAST(LEFT(#, 3) AS INT) - 100");
    let operand = regex::Regex::new(r"<(\w+)>").unwrap();
    for (typed, back) in kinds.into_iter().chain([text]) {
        for (choice, model) in choices {
            let computed = |name: &str| format!("{} AS `_{name}`", typed.replace("$1", name));
            let table = format!("(VALUES {}) AS t(k, a, b)", values.join(", "));
            let choice = operand.replace_all(choice, |name: &regex::Captures| match name[1].parse::<i32>() {
                Ok(_) => typed.replace("$1", &name[1]),
                Err(_) => format!("`_{}`", &name[1]),
            });
            let select = format!("CAST({} AS INT)", back.replace('#', &choice));
            let sql = format!(
                "SELECT {select} FROM (SELECT k, {}, {} FROM {table} LIMIT 190 OFFSET 3)",
                computed("a"),
                computed("b")
            );
            let found = run(&environment, &sql, false).await;
            let found: Vec<_> = found.column(0).as_primitive::<Int32Type>().iter().collect();
            assert_eq!(found, rows[3..193].iter().copied().map(model).collect::<Vec<_>>(), "{select}");
        }
    }
}

#[tokio::test]
async fn a_branch_that_is_not_taken_does_not_fail_through_a_subquery() {
    let sql = "SELECT CASE WHEN k <> 0 THEN q END FROM (SELECT k, 10 / k AS q FROM (VALUES (0), (5)) AS t(k))";
    let found = run(&environment(), sql, true).await;
    assert_eq!(found.column(0).as_primitive::<Int32Type>().iter().collect::<Vec<_>>(), [None, Some(2)]);
}

#[tokio::test]
async fn days_that_repeat_in_a_batch_keep_their_own_fields() {
    let hours: Vec<_> = (0..96).map(|hour| format!("({hour})")).collect();
    let day = "DAYOFYEAR(TIMESTAMPADD(HOUR, h, TIMESTAMP '1969-12-30 00:00:00'))";
    let sql = format!("SELECT CAST({day} AS INT) FROM (VALUES {}) AS t(h)", hours.join(", "));
    let found = run(&environment(), &sql, false).await;
    assert_eq!(found.column(0).as_primitive::<Int32Type>().values(), &[364, 365, 1, 2].map(|day| [day; 24]).concat());
}

async fn failure(expression: &str) -> String {
    let sql = format!("SELECT {expression} FROM (VALUES (1), (2)) AS t(k)");
    async { environment().execute_sql(&sql).await?.collect().await }.await.unwrap_err().to_string()
}

#[tokio::test]
async fn generated_values_have_a_limit() {
    for call in [
        "REPEAT('abc', 2147483647 - k)",
        "LPAD('a', 2147483647 - k, 'é')",
        "CAST(k AS CHAR(2000000000))",
        "CAST(CAST(CHR(k) AS BYTES) AS BINARY(2000000000))",
        "REPLACE(REPEAT('a', 100000 * k), 'a', REPEAT('b', 100000))",
    ] {
        assert!(failure(call).await.contains("256 MiB"), "{call}");
    }
}

#[tokio::test]
async fn repeated_operands_have_a_limit() {
    let nested = (0..40).fold("k".to_owned(), |inner, level| format!("NULLIF({inner}, {level})"));
    assert!(failure(&nested).await.contains("too complex"));
}

#[tokio::test]
async fn a_wrong_call_shows_what_was_given_and_what_is_taken() {
    let message = failure("LOCATE(k, 'a')").await;
    assert!(
        message.contains("LOCATE(INT, CHAR(1))") && message.contains("LOCATE(STRING, STRING[, INTEGER])"),
        "{message}"
    );
    assert!(failure("SPLIT_INDX('a', ',', k)").await.contains("Did you mean 'SPLIT_INDEX'?"));
}

#[tokio::test]
async fn nanoseconds_that_arrow_cannot_hold_are_an_error() {
    assert!(failure("TIMESTAMP '9999-01-01 00:00:00.123456789' + k * INTERVAL '1' DAY").await.contains("1677 to 2262"));
}
