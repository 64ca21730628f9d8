//! The files that `INSERT` leaves.

use super::{Workspace, files_in};

#[tokio::test]
async fn rows_go_to_many_partitions_in_every_format() {
    let space = Workspace::new(2);
    space.numbers(1200).await;
    for format in ["csv", "json", "parquet", "avro"] {
        let name = format!("{format}_table");
        space.table(&name, "(n BIGINT, k BIGINT) PARTITIONED BY (k)", &format!("'{format}'")).await;
        space.rows(&format!("INSERT INTO {name} SELECT n, MOD(n, 300) FROM numbers")).await;
        let sql = format!("SELECT COUNT(*), COUNT(DISTINCT k) FROM {name} WHERE MOD(n, 300) = k");
        assert_eq!(space.rows(&sql).await, ["1200|300"]);
        assert_eq!(files_in(&space.path(&name)).len(), 300);
    }
}

#[tokio::test]
async fn files_roll_in_order_and_a_success_file_marks_the_folder() {
    let space = Workspace::new(2);
    space.numbers(3000).await;
    let options =
        "'csv', 'sink.rolling-policy.file-size' = '4 KB', 'sink.partition-commit.policy.kind' = 'success-file'";
    space.table("t", "(n BIGINT)", options).await;
    space.rows("INSERT INTO t SELECT n FROM numbers ORDER BY n DESC LIMIT 3000").await;
    let files = files_in(&space.path("t"));
    assert_eq!((files.len(), files[0].as_str()), (5, "_SUCCESS"));
    assert_eq!(space.rows("SELECT COUNT(*), FIRST_VALUE(n), LAST_VALUE(n) FROM t").await, ["3000|3000|1"]);
}

#[tokio::test]
async fn sorted_rows_are_written_in_order_through_a_cast() {
    let space = Workspace::new(2);
    space.numbers(30_000).await;
    space.table("t", "(n DOUBLE)", "'csv'").await;
    space.rows("INSERT INTO t SELECT n FROM numbers ORDER BY n DESC LIMIT 25000").await;
    let steps = "SELECT n - LAG(n) OVER (ORDER BY PROCTIME()) AS step FROM t";
    assert_eq!(space.rows(&format!("SELECT COUNT(*) FROM ({steps}) WHERE step = -1")).await, ["24999"]);
}

#[tokio::test]
async fn overwrite_deletes_only_what_the_table_reads() {
    let space = Workspace::new(1);
    for file in ["README", "k=007/old.csv", "k=7/_notes", "k=7/deep/old.csv", "k=7/other.txt", "k=8/kept.csv"] {
        space.put(&format!("t/{file}"), "1\n");
    }
    space
        .table("t", "(n INT, k INT) PARTITIONED BY (k)", "'csv', 'source.path.regex-pattern' = '.*([.]csv|part-[^/]*)'")
        .await;
    space.rows("INSERT OVERWRITE t VALUES (2, 7)").await;
    let mut files = files_in(&space.path("t"));
    files.retain(|file| !file.starts_with("k=7/part-"));
    assert_eq!(files, ["README", "k=7/_notes", "k=7/other.txt", "k=8/kept.csv"]);
    assert_eq!(space.rows("SELECT * FROM t ORDER BY k").await, ["2|7", "1|8"]);
}

#[tokio::test]
async fn writers_to_one_table_do_not_collide() {
    let space = Workspace::new(2);
    space.numbers(100).await;
    space.table("t", "(n BIGINT, k BIGINT) PARTITIONED BY (k)", "'csv'").await;
    futures::future::join_all((0..8).map(|_| space.rows("INSERT INTO t SELECT n, MOD(n, 3) FROM numbers"))).await;
    assert_eq!(space.rows("SELECT COUNT(*), SUM(n) FROM t").await, ["800|40400"]);
}

#[tokio::test]
async fn a_value_that_would_be_read_back_as_another_is_refused() {
    let space = Workspace::new(1);
    let refusals = [
        ("(s STRING)", "'csv', 'csv.null-literal' = 'n/a'", "'n/a'", "csv.null-literal"),
        ("(s ARRAY<STRING>)", "'csv'", "ARRAY['a;b']", "csv.array-element-delimiter"),
        ("(s STRING)", "'csv', 'csv.disable-quote-character' = 'true'", "'a,b'", "needs quotes"),
        ("(s STRING)", "'csv', 'csv.charset' = 'windows-1252'", "'上海'", "has no '上'"),
        ("(s STRING)", "'raw'", "'a' || CHR(10)", "line end"),
        ("(n INT, s STRING) PARTITIONED BY (s)", "'csv'", "1, '__DEFAULT_PARTITION__'", "read back as NULL"),
    ];
    for (index, (columns, options, values, message)) in refusals.into_iter().enumerate() {
        space.table(&format!("t{index}"), columns, options).await;
        space.assert_fails(&format!("INSERT INTO t{index} SELECT {values}"), message).await;
    }
    assert_eq!(files_in(space.folder.path()), [""; 0]);
}

#[tokio::test]
async fn options_of_the_reader_are_honoured_by_the_writer() {
    let space = Workspace::new(1);
    let options =
        ["'csv.header' = 'true', 'csv.skip-lines' = '2'", "'csv.charset' = 'UTF-16BE'", "'csv.field-delimiter' = '.'"];
    for (index, options) in options.into_iter().enumerate() {
        space.table(&format!("t{index}"), "(x DOUBLE, s STRING)", &format!("'csv', {options}")).await;
        space.rows(&format!("INSERT INTO t{index} VALUES (1.5, 'Köln')")).await;
        assert_eq!(space.rows(&format!("SELECT * FROM t{index}")).await, ["1.5|Köln"]);
    }
}
