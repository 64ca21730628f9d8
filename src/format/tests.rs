//! What holds for every format.

use super::testing::StringTable;
use super::{BATCH_BYTES, built_in};
use crate::sql::parse_type;

/// The rows in some bytes, after checking that no batch of them takes much more than its share of memory.
fn count_in_bounded_batches(table: &StringTable, bytes: &[u8]) -> usize {
    let batches = table.batches_of_any_length(bytes).map(Result::unwrap);
    batches
        .inspect(|batch| assert!(batch.get_array_memory_size() < 4 * BATCH_BYTES))
        .map(|batch| batch.num_rows())
        .sum()
}

fn table(format: &str, row: &str, options: &[(&str, &str)]) -> StringTable {
    let (_, format) = built_in().into_iter().find(|(name, _)| *name == format).unwrap();
    StringTable::typed(&*format, parse_type(row).unwrap().kind.fields().unwrap(), options).unwrap()
}

#[test]
fn missing_values_count_towards_the_size_of_a_batch() {
    const ROWS: usize = 30_000;
    let wide = format!("ROW<{}>", (0..200).map(|n| format!("c{n} STRING")).collect::<Vec<_>>().join(", "));
    // The buffer grows for the first record, and then holds all the others.
    let long = "x".repeat(300_000);
    let json = format!("[{{\"c0\":\"{long}\"}}{}]", ",{}".repeat(ROWS));
    assert_eq!(count_in_bounded_batches(&table("json", &wide, &[]), json.as_bytes()), ROWS + 1);
    let (csv, options) = (long + &"\nx".repeat(ROWS), [("ignore-parse-errors", "true")]);
    assert_eq!(count_in_bounded_batches(&table("csv", &wide, &options), csv.as_bytes()), ROWS + 1);
    let nested = table("json", &format!("ROW<a ARRAY<{wide}>>"), &[]);
    assert_eq!(count_in_bounded_batches(&nested, "{\"a\":[{},{},{}]}\n".repeat(ROWS / 3).as_bytes()), ROWS / 3);
}

#[test]
fn so_do_long_values() {
    let rows = vec![vec![Some("x".repeat(1 << 20))]; 40];
    for (format, options) in [("avro", &[("codec", "null")][..]), ("parquet", &[]), ("raw", &[])] {
        let table = table(format, "ROW<a STRING>", options);
        let bytes = table.write(&rows).unwrap();
        let lengths: Vec<_> = table.batches_of_any_length(&bytes).map(|batch| batch.unwrap().num_rows()).collect();
        assert!(lengths.iter().sum::<usize>() == 40 && lengths.iter().all(|rows| *rows <= 16), "{format}: {lengths:?}");
    }
}
