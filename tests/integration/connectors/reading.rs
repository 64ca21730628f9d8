//! Files that are large enough for several cores, and files that are not clean.

use super::Workspace;

const ROWS: usize = 60_000;

/// About 2.5 MB in which every row has a quoted line break, followed by what looks like a row.
fn tricky_csv(bad_row: Option<usize>) -> String {
    let row = |n| format!("{n},\"note \"\"{n}\"\"\n0,fake,0\n\",{}\r\n", if Some(n) == bad_row { "many" } else { "2" });
    "id,note,qty\n".to_owned() + &(0..ROWS).map(row).collect::<String>()
}

#[tokio::test]
async fn one_file_gives_the_same_rows_in_the_same_order_on_any_number_of_cores() {
    for cores in [1, 4] {
        let space = Workspace::new(cores);
        space.put("t/a.csv", tricky_csv(None));
        space.table("t", "(id INT, note STRING, qty INT)", "'csv'").await;
        let totals = "SELECT COUNT(*), COUNT(DISTINCT id), SUM(qty), FIRST_VALUE(id), LAST_VALUE(id) FROM t";
        assert_eq!(space.rows(totals).await, ["60000|60000|120000|0|59999"]);
        let filtered = "SELECT SUBSTRING(note, 1, 12) FROM t WHERE id > 59000 AND MOD(id, 1000) = 7 AND qty = 2";
        assert_eq!(space.rows(filtered).await, ["note \"59007\""]);
    }
}

#[tokio::test]
async fn an_error_in_a_later_split_names_its_line() {
    let space = Workspace::new(4);
    space.put("t/a.csv", tricky_csv(Some(50_000)));
    space.table("t", "(id INT, note STRING, qty INT)", "'csv'").await;
    space.assert_fails("SELECT SUM(qty) FROM t", "a.csv, line 150002: column 'qty': cannot read 'many' as INT").await;
}

#[tokio::test]
async fn ignored_errors_are_counted_and_an_open_quote_costs_one_line() {
    let space = Workspace::new(1);
    space.put("t/a.csv", "1,a\nx,b\n3,c,extra\n4,\"open\n5,e\n");
    space.table("t", "(id INT, txt STRING)", "'csv', 'csv.ignore-parse-errors' = 'true'").await;
    assert_eq!(space.rows("SELECT * FROM t ORDER BY txt").await, ["1|a", "<NULL>|b", "5|e"]);
    let warnings = space.env.take_warnings();
    assert!(matches!(&warnings[..], [only] if only.contains("2 rows dropped, 1 value set to NULL")), "{warnings:?}");
}

#[tokio::test]
async fn many_small_files_keep_their_own_headers_and_names() {
    let space = Workspace::new(4);
    for n in 0..300 {
        space.put(&format!("t/{n:03}.csv"), if n % 2 == 0 { format!("a,b\n{n},1\n") } else { format!("b,a\n1,{n}\n") });
    }
    space.table("t", "(a INT, b INT, name STRING METADATA FROM 'file.name')", "'csv'").await;
    let sql = "SELECT COUNT(*), SUM(b) FROM t WHERE CAST(SUBSTRING(name, 1, 3) AS INT) = a";
    assert_eq!(space.rows(sql).await, ["300|300"]);
}

#[tokio::test]
async fn a_record_past_the_limit_is_refused() {
    let space = Workspace::new(1);
    space.put("t/a.csv", format!("1,a\n2,\"{}\"\n", "x\n".repeat(9 << 20)));
    space.table("t", "(id INT, txt STRING)", "'csv'").await;
    space.assert_fails("SELECT * FROM t", "line 2: a record is longer than 16 MiB").await;
}

#[tokio::test]
async fn one_line_may_be_longer_than_that() {
    let space = Workspace::new(4);
    space.put("t/a.csv", format!("1,\"{}\"\n2,a\n", "x".repeat(17 << 20)));
    space.table("t", "(id INT, txt STRING)", "'csv'").await;
    assert_eq!(space.rows("SELECT SUM(id), MAX(CHAR_LENGTH(txt)) FROM t").await, [format!("3|{}", 17 << 20)]);
}

#[tokio::test]
async fn watching_a_folder_is_refused() {
    let space = Workspace::new(1);
    space.table("t", "(id INT)", "'csv', 'source.monitor-interval' = '1 s'").await;
    space.assert_fails("SELECT * FROM t", "'source.monitor-interval' is not supported").await;
}

#[tokio::test]
async fn the_first_rows_of_every_file_are_checked_whatever_the_filter_and_the_size() {
    for rows in [1_000, 300_000] {
        let space = Workspace::new(2);
        space.put("t/a.csv", "1,EU\n".repeat(rows));
        space.put("t/b.csv", format!("{}many,US\n{}", "1,EU\n".repeat(999), "1,EU\n".repeat(rows)));
        space.table("t", "(qty INT, region STRING)", "'csv'").await;
        for query in [
            "SELECT SUM(qty) FROM t WHERE region = 'EU'",
            "SELECT COUNT(*) FROM t WHERE region = 'EU' AND qty > 0",
            "SELECT SUM(qty) FROM t JOIN (VALUES 'EU', 'UK') AS wanted (name) ON region = name",
        ] {
            space.assert_fails(query, "b.csv, line 1000: column 'qty': cannot read 'many'").await;
        }
    }
}

#[tokio::test]
async fn the_null_partition_of_hive_is_read_and_replaced_as_null() {
    let space = Workspace::new(1);
    space.put("t/yr=__HIVE_DEFAULT_PARTITION__/a.csv", "1\n");
    space.put("t/yr=__DEFAULT_PARTITION__/a.csv", "2\n");
    space.put("t/yr=2024/a.csv", "3\n");
    space.table("t", "(id INT, yr INT) PARTITIONED BY (yr)", "'csv'").await;
    assert_eq!(space.rows("SELECT id FROM t WHERE yr IS NULL ORDER BY id").await, ["1", "2"]);
    space.rows("INSERT OVERWRITE t VALUES (4, CAST(NULL AS INT))").await;
    assert_eq!(space.rows("SELECT * FROM t ORDER BY id").await, ["3|2024", "4|<NULL>"]);
}

#[tokio::test]
async fn the_name_of_that_partition_is_text_only_in_a_table_that_has_its_own() {
    let (space, columns) = (Workspace::new(1), "(id INT, tag STRING) PARTITIONED BY (tag)");
    space.table("usual", columns, "'csv'").await;
    space.assert_fails("INSERT INTO usual VALUES (1, '__HIVE_DEFAULT_PARTITION__')", "read back as NULL").await;
    space.table("own", columns, "'csv', 'partition.default-name' = 'none'").await;
    space.rows("INSERT INTO own VALUES (1, '__HIVE_DEFAULT_PARTITION__')").await;
    assert_eq!(space.rows("SELECT tag FROM own").await, ["__HIVE_DEFAULT_PARTITION__"]);
}

/// The rows that a query gives on one file, or its error.
async fn read_one(text: &str, columns: &str, options: &str, query: &str) -> Result<Vec<String>, String> {
    let space = Workspace::new(1);
    space.put("t/a", text);
    space.table("t", columns, options).await;
    space.try_rows(query).await.map_err(|error| error.to_string())
}

const PEOPLE: &str = "(name STRING, city STRING, mail STRING)";
const STOCK: &str = "(id INT, item STRING, qty INT)";

#[tokio::test]
async fn a_header_that_does_not_fit_or_is_not_first_is_refused_with_its_cause() {
    for (columns, text, cause) in [
        (PEOPLE, "city,name,email\nParis,Ada,a@x\n", "line 1: the header has 'email' and has no 'mail'"),
        (PEOPLE, "Name,City\nAda,Paris\n", "line 1: the header has no 'mail'"),
        (STOCK, "id,item,amount\n1,bolt,5\n", "has 'amount' and has no 'qty'"),
        (STOCK, "id,article,2024\n1,bolt,5\n", "has 'article' and has no 'item'"),
        (STOCK, "No.,Article,In stock\n1,bolt,5\n", "'csv.header' = 'true'"),
        (PEOPLE, "Report,,\n,,\nname,city,mail\nAda,Paris,a@x\n", "line 3: this is a header, and title lines"),
        (PEOPLE, "Who,Where,How\nname,city,mail\nAda,Paris,a@x\n", "line 2: this is a header"),
        (PEOPLE, "Report,,\n\nname,city,email\nAda,Paris,a@x\n", "line 3: this is a header"),
        (STOCK, "sep=,\nStock, March\nid,item,qty\n1,bolt,5\n", "line 3: this is a header"),
    ] {
        let error = read_one(text, columns, "'csv'", "SELECT COUNT(*) FROM t").await.unwrap_err();
        assert!(error.contains(cause), "{text}: {error}");
    }
}

#[tokio::test]
async fn csv_as_a_spreadsheet_saves_it_gives_the_clean_rows() {
    for text in [
        "sep=,\nname,city,mail\nAda,Paris,a@x\n",
        "\u{feff}\"SEP=;\"\r\nAda;Paris;a@x\r\n",
        "sep=|\nmail|name|city\na@x|Ada|Paris\n",
        "\"Name\";\"City\";\"Mail\"\r\nAda;Paris;a@x\r\n",
        "name\tcity\tmail\nAda\tParis\ta@x\n",
        "name, city, mail\nAda, Paris, \"a@x\"\n",
    ] {
        let rows = read_one(text, PEOPLE, "'csv'", "SELECT name || city || mail FROM t").await;
        assert_eq!(rows.unwrap(), ["AdaParisa@x"], "{text}");
    }
    let error = read_one("sep=;\na;b;c\n", PEOPLE, "'csv', 'csv.field-delimiter' = ','", "TABLE t").await.unwrap_err();
    assert!(error.contains("separated by ';'"), "{error}");
}

#[tokio::test]
async fn rows_that_only_remind_of_a_header_are_rows() {
    for (columns, text, options) in [
        (PEOPLE, "name,Paris,a@x\nBo,Rome,b@x\n", "'csv'"),
        (PEOPLE, "name,city,email\nBo,Rome,b@x\n", "'csv', 'csv.header' = 'false'"),
        (PEOPLE, "name,town,mail\nAda,Paris,a@x\nBo,Rome,b@x\n", "'csv', 'csv.header' = 'true'"),
        ("(kind STRING, tag STRING, n INT)", "kind,tag,1\nx,y,2\n", "'csv'"),
        ("(x DOUBLE, y DOUBLE)", "NaN,Infinity\n1,2\n", "'csv'"),
        (STOCK, "none,bolt,none\n2,nut,8\n", "'csv'"),
    ] {
        assert_eq!(read_one(text, columns, options, "SELECT COUNT(*) FROM t").await.unwrap(), ["2"], "{text}");
    }
}

#[tokio::test]
async fn json_with_none_of_the_columns_is_refused_whatever_the_query() {
    let others = "{\"ID\":1}\n".repeat(200_000);
    for text in [r#"{"ID":1,"Item":"a"}"#, r#"{"data":[{"id":1}]}"#, "[{},\n{\"ID\":1}]", &others] {
        for query in ["SELECT COUNT(*) FROM t", "SELECT id FROM t LIMIT 1"] {
            let error = read_one(text, STOCK, "'json'", query).await.unwrap_err();
            assert!(error.contains("it has none of the table's columns, but '"), "{error}");
        }
    }
    let error = read_one(r#"{"op":"c","after":{"ID":1}}"#, STOCK, "'debezium-json'", "TABLE t").await.unwrap_err();
    assert!(error.contains("none of the table's columns, but 'ID'"), "{error}");
    // One column is enough, however late, and an object with no keys is a row of NULLs.
    let query = "SELECT COUNT(*), COUNT(id) FROM t";
    assert_eq!(read_one(&(others + "{\"qty\":1}"), STOCK, "'json'", query).await.unwrap(), ["200001|0"]);
    assert_eq!(read_one("{}\n", STOCK, "'json'", query).await.unwrap(), ["1|0"]);
}

#[tokio::test]
async fn a_fault_in_json_of_several_lines_names_its_line_or_costs_its_object() {
    let indented = "[\n  {\n    \"id\": 1\n  },\n  {\n    \"id\": 2\n    \"parts\": [\n      {\"id\": 9}\n    ]\n  },\n  {\"id\": 3}\n]";
    for (text, cause) in [
        (indented, "line 5: '{ \"id\": 2 \"parts\""),
        ("[{\"id\":1},\n{\"id\":3}", "line 2: the file ends inside an array"),
        ("[{\"id\":1},\nnull,{\"id\":3}]", "line 2: 'null,"),
        ("[{\"id\":1}\n{\"id\":3}]", "line 2: an array has no ','"),
        ("{\"id\":1}\n{\"id\":\n{\"id\":3}\n", "line 2: '{\"id\":' is not"),
    ] {
        let error = read_one(text, STOCK, "'json'", "SELECT id FROM t").await.unwrap_err();
        assert!(error.contains(cause), "{text}: {error}");
        let rows = read_one(text, STOCK, "'json', 'json.ignore-parse-errors' = 'true'", "SELECT id FROM t").await;
        assert_eq!(rows.unwrap(), ["1", "3"], "{text}");
    }
}

#[tokio::test]
async fn bare_delimiters_below_a_table_are_rows_with_a_warning() {
    for (text, warnings) in [("id,item,qty\n1,bolt,5\n,,\r\n", 1), ("id,item,qty\n,,\n1,bolt,5\n", 0)] {
        let space = Workspace::new(1);
        space.put("t/a.csv", text);
        space.table("t", STOCK, "'csv'").await;
        assert_eq!(space.rows("SELECT COUNT(*), COUNT(id) FROM t").await, ["2|1"]);
        assert_eq!(space.env.take_warnings().iter().filter(|text| text.contains("bare delimiters")).count(), warnings);
    }
}
