//! Parquet and Avro, against the files that `testdata/formats/generate.py` wrote with pyarrow and fastavro.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, Decimal128Array, RecordBatch, StringArray, UInt32Array};
use datafusion::parquet::arrow::ArrowWriter;
use datafusion::parquet::basic::LogicalType;
use datafusion::parquet::data_type::ByteArray;
use datafusion::parquet::file::metadata::{
    ColumnChunkMetaData, ColumnChunkMetaDataBuilder as ChunkBuilder, ParquetMetaData, ParquetMetaDataReader,
    ParquetMetaDataWriter,
};
use datafusion::parquet::file::properties::{EnabledStatistics, WriterProperties};
use datafusion::parquet::file::statistics::Statistics;
use datafusion::parquet::schema::types::ColumnDescPtr;

use super::{Workspace, files_in};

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

#[tokio::test]
async fn a_page_that_fails_its_checksum_is_refused() {
    let space = Workspace::new(1);
    space.table_at("t", "(n BIGINT)", &fixture("bad_checksum.parquet"), "'parquet'").await;
    space.assert_fails("SELECT SUM(n) FROM t", "checksum").await;
}

#[tokio::test]
async fn rows_are_counted_by_their_groups() {
    let space = Workspace::new(1);
    space.table_at("t", "(n BIGINT)", &fixture("no_row_count.parquet"), "'parquet'").await;
    assert_eq!(space.rows("SELECT SUM(n) FROM t").await, ["3003"]);
    assert_eq!(space.rows("SELECT COUNT(*) FROM t").await, ["3"]);
}

/// A file of one column `v`, which names another writer and whose footer says something else of the column.
fn with_edited_chunk(values: ArrayRef, writer: &str, edit: impl Fn(&ColumnChunkMetaData) -> ChunkBuilder) -> Vec<u8> {
    let (batch, mut bytes) = (RecordBatch::try_from_iter([("v", values)]).unwrap(), Vec::new());
    let properties = WriterProperties::builder().set_created_by(writer.into()).set_offset_index_disabled(true);
    let properties = properties.set_statistics_enabled(EnabledStatistics::Chunk).build();
    let mut file = ArrowWriter::try_new(&mut bytes, batch.schema(), Some(properties)).unwrap();
    file.write(&batch).unwrap();
    let footer = file.close().unwrap();
    let mut group = footer.row_group(0).clone();
    let (start, length) = group.column(0).byte_range();
    bytes.truncate((start + length) as usize);
    group.columns_mut()[0] = edit(group.column(0)).build().unwrap();
    let footer = ParquetMetaData::new(footer.file_metadata().clone(), vec![group]);
    ParquetMetaDataWriter::new(&mut bytes, &footer).finish().unwrap();
    bytes
}

#[tokio::test]
async fn bounds_in_an_order_that_is_not_the_types_rule_nothing_out() {
    let fixed = |number: i128| Some(ByteArray::from(number.to_be_bytes().to_vec()).into());
    let decimals = || Arc::new(Decimal128Array::from(vec![1, 200]).with_precision_and_scale(38, 0).unwrap());
    let old_text = Statistics::byte_array(Some("é".into()), Some("1".into()), None, None, true);
    let old_unsigned = Statistics::int32(Some(-1), Some(1), None, None, true);
    let decimal = |is_old| Statistics::fixed_len_byte_array(fixed(200), fixed(1), None, None, is_old);
    let files: [(&str, ArrayRef, _, _, _); 4] = [
        ("STRING", Arc::new(StringArray::from(vec!["1", "é"])), "parquet-mr version 1.8.1", old_text, "'1'"),
        ("BIGINT", Arc::new(UInt32Array::from(vec![1, u32::MAX])), "parquet-mr version 1.8.1", old_unsigned, "1"),
        ("DECIMAL(38, 0)", decimals(), "parquet-mr version 1.8.1", decimal(true), "1"),
        ("DECIMAL(38, 0)", decimals(), "parquet-cpp version 1.5.1", decimal(false), "1"),
    ];
    for (kind, values, writer, bounds, least) in files {
        let space = Workspace::new(1);
        space.put(
            "t/a",
            with_edited_chunk(values, writer, |chunk| chunk.clone().into_builder().set_statistics(bounds.clone())),
        );
        space.table("t", &format!("(v {kind})"), "'parquet'").await;
        assert_eq!(space.rows(&format!("SELECT v FROM t WHERE v = {least}")).await, ["1"], "{kind} by {writer}");
    }
}

#[tokio::test]
async fn the_first_java_writers_sizes_may_leave_out_a_header() {
    let (space, values) = (Workspace::new(1), Arc::new(StringArray::from(vec!["a", "b", "a"])));
    let shorten = |chunk: &ColumnChunkMetaData| {
        chunk.clone().into_builder().set_total_compressed_size(chunk.compressed_size() - 13)
    };
    space.put("t/a", with_edited_chunk(values, "parquet-mr", shorten));
    space.table("t", "(v STRING)", "'parquet'").await;
    assert_eq!(space.rows("SELECT * FROM t").await, ["a", "b", "a"]);
}

#[tokio::test]
async fn a_chunk_that_has_lost_its_dictionary_is_refused() {
    let (space, values) = (Workspace::new(1), Arc::new(UInt32Array::from(vec![7, 7])));
    let skip_dictionary = |chunk: &ColumnChunkMetaData| {
        let rest = chunk.compressed_size() - (chunk.data_page_offset() - chunk.dictionary_page_offset().unwrap());
        chunk.clone().into_builder().set_dictionary_page_offset(None).set_total_compressed_size(rest)
    };
    space.put("t/a", with_edited_chunk(values, "unknown", skip_dictionary));
    space.table("t", "(v BIGINT)", "'parquet'").await;
    space.assert_fails("SELECT * FROM t", "Cannot read").await;
}

const KEY: &str = "3f2b8c1e-9d4a-4e6f-8a7b-0c1d2e3f4a5b";

#[tokio::test]
async fn a_uuid_is_text_or_bytes_as_the_table_says() {
    let (space, file) = (Workspace::new(1), fixture("uuids.parquet"));
    space.table_at("texts", "(id STRING, ids ARRAY<STRING>, code STRING)", &file, "'parquet'").await;
    let rows = space.rows(&format!("SELECT id, ids[1], code FROM texts WHERE id = '{KEY}'")).await;
    assert_eq!(rows, [format!("{KEY}|{KEY}|sixteen letters.")]);
    space.table_at("raw_keys", "(id BYTES)", &file, "'parquet'").await;
    assert_eq!(space.rows("SELECT * FROM raw_keys").await, [format!("x'{}'", KEY.replace('-', ""))]);
}

#[tokio::test]
async fn values_that_share_a_dictionary_may_add_up_to_more_than_one_array_holds() {
    let space = Workspace::new(1);
    space
        .table_at("t", "(n INT, `blob` BYTES, blobs ARRAY<BYTES>)", &fixture("long_values.parquet"), "'parquet'")
        .await;
    assert_eq!(space.rows("SELECT SUM(n), COUNT(`blob`), SUM(CARDINALITY(blobs)) FROM t").await, ["2203950|2100|2100"]);
}

/// The type of each leaf in the only file of a table.
fn stored_types(space: &Workspace, table: &str) -> Vec<String> {
    let file = std::fs::File::open(space.path(table).join(&files_in(&space.path(table))[0])).unwrap();
    let footer = ParquetMetaDataReader::new().parse_and_finish(&file).unwrap();
    let name = |leaf: &ColumnDescPtr| match leaf.logical_type_ref() {
        Some(LogicalType::Timestamp(time)) => format!("{:?}", time.unit),
        _ => leaf.physical_type().to_string(),
    };
    footer.file_metadata().schema_descr().columns().iter().map(name).collect()
}

#[tokio::test]
async fn parquet_is_written_in_the_types_that_flink_reads() {
    let columns = "(d DECIMAL(1, 0), ts TIMESTAMP(9), at_utc TIMESTAMP_LTZ(3), nested ARRAY<TIMESTAMP(9)>)";
    let values = "-9, TIMESTAMP '1969-12-31 23:59:59.123456789', TO_TIMESTAMP_LTZ(1500, 3),
        ARRAY[TIMESTAMP '0001-01-01 00:00:00.000000001', NULL, TIMESTAMP '9999-12-31 23:59:59.999999999']";
    let int64 = "'parquet.write.int64.timestamp' = 'true'";
    for (options, stored, fraction) in [
        ("'parquet.timestamp.time.unit' = 'millis'".to_owned(), "INT96", "123456789"),
        (int64.to_owned(), "MICROS", "123456000"),
        (format!("{int64}, 'parquet.timestamp.time.unit' = 'millis'"), "MILLIS", "123000000"),
        (format!("{int64}, 'parquet.timestamp.time.unit' = 'nanos'"), "NANOS", "123456789"),
    ] {
        let space = Workspace::new(1);
        space.table("t", columns, &format!("'parquet', 'parquet.utc-timezone' = 'true', {options}")).await;
        space.rows(&format!("INSERT INTO t SELECT {values}")).await;
        assert_eq!(stored_types(&space, "t"), ["INT32", stored, stored, "INT96"]);
        let far = "0001-01-01 00:00:00.000000001|<NULL>|9999-12-31 23:59:59.999999999";
        let query =
            "SELECT d, ts, at_utc, nested[1], nested[2], nested[3] FROM t WHERE ts < TIMESTAMP '1970-01-01 00:00:00'";
        assert_eq!(
            space.rows(query).await,
            [format!("-9|1969-12-31 23:59:59.{fraction}|1970-01-01 00:00:01.500|{far}")]
        );
    }
}

#[tokio::test]
async fn int96_is_written_in_many_row_groups() {
    let space = Workspace::new(1);
    space.numbers(50_000).await;
    space.table("t", "(n BIGINT, ts TIMESTAMP_LTZ(3))", "'parquet', 'parquet.block.size' = '64 KB'").await;
    space.rows("INSERT INTO t SELECT n, TO_TIMESTAMP_LTZ(n, 3) FROM numbers").await;
    assert_eq!(space.rows("SELECT COUNT(*) FROM t WHERE ts = TO_TIMESTAMP_LTZ(n, 3) AND n > 100").await, ["49900"]);
}

/// The machine's time zone is the process's, so this needs the client.
#[cfg(all(feature = "cli", unix))]
#[test]
fn timestamps_are_stored_by_the_machines_clock_as_in_flink() {
    let space = Workspace::new(1);
    let run = |sql: &str, path: &str, options: &str| {
        let table = format!(
            "CREATE TABLE t (ts TIMESTAMP(6), at_utc TIMESTAMP_LTZ(3))
            WITH ('connector' = 'filesystem', 'path' = '{path}', 'format' = 'parquet'{options})"
        );
        let script = format!("SET 'table.local-time-zone' = 'UTC'; {table}; {sql}");
        let mut client = crate::support::client();
        let output = client.env("TZ", "Europe/Berlin").args(["-q", "--format", "csv", "-c", &script]).output().unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    for (folder, options) in [("int96", ""), ("int64", ", 'parquet.write.int64.timestamp' = 'true'")] {
        let (path, noon) = (space.path(folder).display().to_string(), "TIMESTAMP '2024-07-01 12:00:00'");
        let read =
            run(&format!("INSERT INTO t SELECT {noon}, {noon}; SELECT * FROM t WHERE ts = {noon}"), &path, options);
        assert_eq!(read, "ts,at_utc\n2024-07-01 12:00:00.000000,2024-07-01 12:00:00.000\n");
        let stored = run("SELECT * FROM t", &path, ", 'parquet.utc-timezone' = 'true'");
        assert_eq!(stored, "ts,at_utc\n2024-07-01 10:00:00.000000,2024-07-01 10:00:00.000\n");
        let skipped = run("INSERT INTO t (ts) SELECT TIMESTAMP '2024-03-31 02:30:00'", &path, options);
        assert!(skipped.contains("the clock of Europe/Berlin skips it"), "{skipped}");
    }
    // Other writers' INT64 is not moved.
    let theirs = run("SELECT * FROM t WHERE ts IS NOT NULL", &fixture("types.parquet"), "");
    assert_eq!(theirs, "ts,at_utc\n9999-12-31 01:02:03.456789,2024-02-29 08:00:00.000\n");
}

#[tokio::test]
async fn avro_is_decoded_as_far_as_the_table_declares_it() {
    let (space, file) = (Workspace::new(1), fixture("shapes.avro"));
    let columns =
        "(chain ROW<n INT, rest ROW<n BIGINT>>, states MAP<STRING, ARRAY<STRING>>, payer ROW<name STRING, vat INT>,
        weight DOUBLE, id STRING, wide DECIMAL(6, 2), seen BIGINT, due INT)";
    space.table_at("t", columns, &file, "'avro'").await;
    let rows = space.rows("SELECT chain, states, payer, weight FROM t").await;
    assert_eq!(rows, ["(1, (2))|{a=[OPEN, lost, NULL]}|(Ida, NULL)|2.0", "(4, NULL)|{}|(Acme, 7)|0.5"]);
    let rows = space.rows("SELECT DISTINCT id, wide, seen, due FROM t").await;
    assert_eq!(rows, [format!("{KEY}|-12.34|1709283600000001|19783")]);
    space.table_at("unfit", "(weight INT, payer STRING)", &file, "'avro'").await;
    space.assert_fails("SELECT weight FROM unfit", "'weight': the file has Float64 where the table has INT").await;
    space.assert_fails("SELECT payer FROM unfit", "'payer': the file has a record where the table has").await;
}

#[tokio::test]
async fn every_avro_codec_is_read_and_its_damage_noticed() {
    for codec in ["null", "snappy", "deflate", "bzip2", "xz", "zstandard"] {
        let space = Workspace::new(1);
        space.numbers(10_000).await;
        space.table("t", "(n BIGINT)", &format!("'avro', 'avro.codec' = '{codec}'")).await;
        space.rows("INSERT INTO t SELECT * FROM numbers").await;
        assert_eq!(space.rows("SELECT SUM(n) FROM t").await, ["50005000"]);
        let file = space.path("t").join(&files_in(&space.path("t"))[0]);
        let mut bytes = std::fs::read(&file).unwrap();
        bytes.remove(bytes.len() / 2);
        std::fs::write(file, bytes).unwrap();
        space.assert_fails("SELECT SUM(n) FROM t", "Cannot read").await;
    }
}
