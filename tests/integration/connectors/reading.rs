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
