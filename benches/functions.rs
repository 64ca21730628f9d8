//! Times every scalar function over a million rows on one core, and lists them from the slowest.
//!
//! `cargo bench --all-features --bench functions [-- TEXT]` runs the calls of `testdata/function_calls.txt` that contain
//! the text. With `--save=FILE` it also writes the rows as Parquet, for `functions_duckdb.py`.

use std::error::Error;
use std::sync::Arc;

use cpu_time::ProcessTime;
use datafusion::arrow::array::{ArrayRef, Int64Array, RecordBatch};
use datafusion::physical_plan::execute_stream;
use datafusion::prelude::{SessionConfig, SessionContext};
use datafusion_flink::TableEnvironment;
use futures::TryStreamExt;

#[cfg(feature = "cli")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const ROWS: i64 = 1_000_000;
const BATCH_ROWS: usize = 8192;
const RUNS: usize = 3;
const CALLS: &str = include_str!("../testdata/function_calls.txt");

/// The columns, from a number `x` that counts the rows and a scrambled copy `h` of it.
const COLUMNS: &str = "
    SELECT h % 2 = 0 AS b, CAST(h % 5 + 1 AS INT) AS k, CAST(h AS INT) AS i, h * 1000 + x AS l, h % 99991 / 1e2 AS d,
      CAST(h % 9999991 * 0.01 AS DECIMAL(12, 2)) AS n, CAST(h / 7.0 AS DECIMAL(38, 18)) AS w,
      LEFT(MD5(CAST(x AS STRING)), CAST(8 + h % 24 AS INT)) AS s, CAST(h % 100000 AS STRING) AS u,
      PRINTF('https://shop.example/%d/%d/item.htm?q=1&id=%d', h % 40, h % 900, h % 300) AS url,
      FROM_UNIXTIME(h) AS stamp, PRINTF('{\"a\": [%d, 2.5], \"b\": {\"c\": \"v%d\"}}', x, h) AS j,
      CAST(MD5(CAST(x AS STRING)) AS BYTES) AS y, CAST(TO_TIMESTAMP_LTZ(h, 0) AS DATE) AS dt,
      CAST(TO_TIMESTAMP_LTZ(h * 1000 + x) AS TIMESTAMP(3)) AS ts, CAST(TO_TIMESTAMP_LTZ(x * 999, 0) AS TIMESTAMP(9)) AS tn,
      TO_TIMESTAMP_LTZ(h * 999) AS lz, CAST(ARRAY[h % 7, h % 5, x % 3, h % 100] AS ARRAY<INT>) AS ai,
      SPLIT(FROM_UNIXTIME(h), '-') AS sa, MAP['b', CAST(h AS INT), 'a', CAST(x AS INT)] AS mp
    FROM (SELECT x, x * 2654435761 % 2147483647 AS h FROM numbers)";

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let session = SessionContext::new_with_config(SessionConfig::new().with_target_partitions(1));
    let environment = TableEnvironment::builder().session(&session).set("table.local-time-zone", "UTC").build()?;
    let session = environment.session_context();
    let numbers: ArrayRef = Arc::new(Int64Array::from_iter_values(0..ROWS));
    let numbers = RecordBatch::try_from_iter([("x", numbers)])?;
    let starts = (0..numbers.num_rows()).step_by(BATCH_ROWS);
    let batches = starts.map(|start| numbers.slice(start, BATCH_ROWS.min(numbers.num_rows() - start)));
    session.register_table("numbers", session.read_batches(batches)?.into_view())?;
    let columns = environment.execute_sql(COLUMNS).await?.collect().await?;
    let columns = session.read_batches(columns)?;
    if let Some(path) = std::env::args().find_map(|argument| argument.strip_prefix("--save=").map(str::to_owned)) {
        columns.clone().write_parquet(&path, Default::default(), None).await?;
    }
    session.register_table("columns_in_memory", columns.into_view())?;
    environment
        .execute_sql("CREATE TEMPORARY VIEW t AS SELECT *, BITMAP_BUILD(ai) AS bm FROM columns_in_memory")
        .await?;

    let wanted = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    let mut timings = Vec::new();
    for call in CALLS.lines().filter(|line| !line.starts_with('#') && line.contains(&wanted)) {
        let (call, mut best) = (call.trim_start_matches("~ "), f64::INFINITY);
        for _ in 0..RUNS {
            best = best.min(seconds(&environment, call).await.map_err(|error| format!("{call}: {error}"))?);
        }
        timings.push((best * 1e9 / ROWS as f64, call));
    }
    timings.sort_by(|a, b| b.0.total_cmp(&a.0));
    println!("ns per row  call");
    timings.iter().for_each(|(nanos, call)| println!("{nanos:10.1}  {call}"));
    Ok(())
}

/// The CPU time to compute a call on every row, without planning it.
async fn seconds(environment: &TableEnvironment, call: &str) -> Result<f64, Box<dyn Error>> {
    let frame = environment.execute_sql(&format!("SELECT {call} FROM t")).await?.into_data_frame()?;
    let (context, plan) = (Arc::new(frame.task_ctx()), frame.create_physical_plan().await?);
    let start = ProcessTime::now();
    execute_stream(plan, context)?.try_for_each(|_| async { Ok(()) }).await?;
    Ok(start.elapsed().as_secs_f64())
}
