//! Parquet and Avro, against the files that `testdata/formats/generate.py` wrote with pyarrow and fastavro.

use super::Workspace;

const COLUMNS: &str =
    "(ok BOOLEAN, tiny TINYINT, big BIGINT, ratio DOUBLE, price DECIMAL(20, 2), txt STRING, bin BYTES,
    due DATE, opens TIME, ts TIMESTAMP(6), at_utc TIMESTAMP_LTZ(3), tags ARRAY<STRING>, stock MAP<STRING, INT>,
    home ROW<city STRING, zip INT>)";
const FIRST_ROW: &str = "TRUE|-128|9007199254740993|0.1|-12.50|Zürich, 上海 and more|x'fbff00'|1969-12-31|08:30:01|\
    9999-12-31 01:02:03.456789|2024-02-29 08:00:00.000|[a, NULL]|{bolt=4}|(Oslo, 150)";

fn fixture(name: &str) -> String {
    format!("{}/testdata/formats/{name}", env!("CARGO_MANIFEST_DIR"))
}

#[tokio::test]
async fn other_programs_files_are_read_and_copied_unchanged() {
    let space = Workspace::new(2);
    for format in ["parquet", "avro"] {
        let (theirs, ours) = (format!("their_{format}"), format!("our_{format}"));
        space.table_at(&theirs, COLUMNS, &fixture(&format!("types.{format}")), &format!("'{format}'")).await;
        space.table(&ours, COLUMNS, &format!("'{format}'")).await;
        space.rows(&format!("INSERT INTO {ours} SELECT * FROM {theirs}")).await;
        for table in [theirs, ours] {
            let rows = space.rows(&format!("SELECT * FROM {table} ORDER BY ok DESC")).await;
            assert_eq!(rows, [FIRST_ROW, &["<NULL>"; 14].join("|")], "{table}");
            assert_eq!(space.rows(&format!("SELECT home.zip FROM {table} WHERE tiny < 0")).await, ["150"]);
            assert_eq!(space.rows(&format!("SELECT COUNT(*) FROM {table}")).await, ["2"]);
        }
    }
}

#[tokio::test]
async fn int96_timestamps_keep_their_range_and_their_nanoseconds() {
    let (space, options) = (Workspace::new(1), "'parquet', 'parquet.utc-timezone' = 'true'");
    space.table_at("fine", "(near TIMESTAMP(9), far TIMESTAMP(9))", &fixture("int96.parquet"), options).await;
    space.table_at("coarse", "(near TIMESTAMP_LTZ(3), far TIMESTAMP(0))", &fixture("int96.parquet"), options).await;
    assert_eq!(
        space.rows("SELECT * FROM fine WHERE near IS NOT NULL ORDER BY far").await,
        [
            "2024-02-29 08:00:00.123456789|0001-01-01 00:00:00.000000000",
            "1969-12-31 23:59:59.999999999|9999-12-31 23:59:59.999999000"
        ]
    );
    let rows = space.rows("SELECT * FROM coarse WHERE near IS NOT NULL ORDER BY far").await;
    assert_eq!(rows, ["2024-02-29 08:00:00.123|0001-01-01 00:00:00", "1969-12-31 23:59:59.999|9999-12-31 23:59:59"]);
}

#[tokio::test]
async fn row_groups_that_a_filter_rules_out_are_not_read() {
    let space = Workspace::new(1);
    space.table_at("t", "(N INT, id BIGINT, added STRING)", &fixture("groups.parquet"), "'parquet'").await;
    assert_eq!(space.rows("SELECT * FROM t WHERE id = 3").await, ["30|3|<NULL>"]);
    space.assert_fails("SELECT * FROM t", "column 'N'").await;
}

#[tokio::test]
async fn a_file_that_does_not_fit_the_table_is_refused() {
    let space = Workspace::new(1);
    for format in ["parquet", "avro"] {
        let (file, option) = (fixture(&format!("types.{format}")), format!("'{format}'"));
        let bytes = std::fs::read(&file).unwrap();
        space.put(&format!("cut_{format}/a"), &bytes[..bytes.len() - 20]);
        space.table(&format!("cut_{format}"), COLUMNS, &option).await;
        space.assert_fails(&format!("SELECT * FROM cut_{format}"), "Cannot read").await;
        space.table_at(&format!("typed_{format}"), "(ratio INT)", &file, &option).await;
        space.assert_fails(&format!("SELECT * FROM typed_{format}"), "Float64 where the table has INT").await;
        space.table_at(&format!("named_{format}"), "(other INT)", &file, &option).await;
        space.assert_fails(&format!("SELECT * FROM named_{format}"), "none of the table's columns").await;
    }
}
