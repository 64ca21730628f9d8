//! Large statements and small memory.

use datafusion_flink::TableEnvironment;

use crate::support::{batch_rows, environment, failure, quoted, rows, run};

fn numbers(name: &str, count: usize) -> String {
    let options = format!(
        "'connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '{count}'"
    );
    format!(
        "CREATE TABLE {name} (n BIGINT, k AS MOD(n, 5000), ts AS TO_TIMESTAMP_LTZ(n, 0), WATERMARK FOR ts AS ts) WITH ({options});"
    )
}

fn repeated(count: usize, separator: &str, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(separator)
}

#[tokio::test]
async fn long_lists_run() {
    let env = environment(&numbers("t", 50)).await;
    let queries = [
        (format!("SELECT COUNT(*) FROM t WHERE n IN ({})", repeated(10_000, ",", |n| (2 * n).to_string())), "25"),
        (format!("SELECT COUNT(*) FROM t WHERE {}", repeated(1000, " OR ", |n| format!("n + {n} = 30"))), "30"),
        (format!("SELECT COUNT(*) FROM ({})", repeated(1000, " UNION ALL ", |n| format!("SELECT {n}"))), "1000"),
        (format!("SELECT MAX(n) FROM (VALUES {}) v (n)", repeated(10_000, ",", |n| n.to_string())), "9999"),
        (
            format!("SELECT s299 FROM (SELECT {} FROM t)", repeated(300, ",", |n| format!("SUM(n + {n}) AS s{n}"))),
            "16225",
        ),
    ];
    for (query, expected) in queries {
        assert_eq!(rows(&env, &query).await, [expected]);
    }
}

#[tokio::test]
async fn a_filter_does_not_double_in_each_of_a_hundred_views() {
    let view = |level| format!("CREATE VIEW v{} AS SELECT n + n - n + 1 AS n FROM v{level};", level + 1);
    let env = environment(&(numbers("v0", 50) + &repeated(100, "", view))).await;
    assert_eq!(rows(&env, "SELECT COUNT(*) FROM v100 WHERE n > 140").await, ["10"]);
}

#[tokio::test]
async fn partial_matches_that_differ_only_in_their_past_do_not_multiply() {
    let env = environment(&numbers("t", 2000)).await;
    let query = "SELECT * FROM t MATCH_RECOGNIZE (ORDER BY ts MEASURES E.n AS n AFTER MATCH SKIP PAST LAST ROW
        PATTERN (A+? B+? C+? D+? E) DEFINE E AS E.n = 2000)";
    assert_eq!(rows(&env, query).await, ["2000"]);
}

#[tokio::test]
async fn plans_that_explode_are_refused() {
    let env = environment(&numbers("v0", 1)).await;
    let doubling = repeated(40, ",", |level| format!("v{} AS (TABLE v{level} UNION ALL TABLE v{level})", level + 1));
    let refusals = [
        (format!("WITH v0 AS (SELECT 1), {doubling} SELECT * FROM v40"), "20000 tables"),
        (
            format!("{}SELECT n FROM v0{}", "SELECT n FROM v0 WHERE n NOT IN (".repeat(40), ")".repeat(40)),
            "10000 operators",
        ),
        (
            "SELECT * FROM HOP(TABLE v0, DESCRIPTOR(ts), INTERVAL '0.001' SECOND, INTERVAL '1' DAY)".to_owned(),
            "1000000",
        ),
        (
            format!("SELECT 1 FROM v0 GROUP BY CUBE ({})", repeated(30, ",", |n| format!("n + {n}"))),
            "4096 grouping sets",
        ),
    ];
    for (query, limit) in refusals {
        let message = failure(&env, &query).await.to_string();
        assert!(message.contains(limit), "{message}");
    }
}

#[tokio::test]
async fn an_outer_join_with_no_keys_fails_where_it_cannot_spill() {
    let query = "SELECT COUNT(*) FROM t a LEFT JOIN t b ON a.n > b.n + 1990";
    let environment = |bytes| TableEnvironment::builder().memory_limit(bytes).set("parallelism.default", "2").build();
    let (small, large) = (environment(6 << 10).unwrap(), environment(64 << 20).unwrap());
    run(&small, &numbers("t", 2000)).await;
    run(&large, &numbers("t", 2000)).await;
    assert_eq!(rows(&large, query).await, ["2036"]);
    assert!(failure(&small, query).await.to_string().contains("no equal keys"));
}

#[tokio::test]
async fn a_join_of_the_host_fails_where_it_cannot_read_its_files_again() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("numbers.csv");
    std::fs::write(&path, "n\n".to_owned() + &repeated(2000, "\n", |n| n.to_string())).unwrap();
    let env = TableEnvironment::builder().memory_limit(6 << 10).set("parallelism.default", "1").build().unwrap();
    let session = env.session_context();
    session.register_csv("t", path.to_str().unwrap(), Default::default()).await.unwrap();
    let joined = session.sql("SELECT COUNT(*) FROM t a JOIN t b ON a.n > b.n + 1990").await.unwrap();
    assert!(joined.collect().await.unwrap_err().to_string().contains("no equal keys"));
}

#[tokio::test]
async fn keyed_operators_give_the_same_when_they_spill() {
    let small = TableEnvironment::builder().memory_limit(8 << 20).set("parallelism.default", "2");
    let small = small
        .set("datafusion.execution.sort_spill_reservation_bytes", "200000")
        .set("datafusion.execution.batch_size", "1024")
        .build()
        .unwrap();
    run(&small, &numbers("t", 200_000)).await;
    let queries = [
        (
            "SELECT COUNT(*), MAX(n) FROM SESSION(TABLE t PARTITION BY k, DESCRIPTOR(ts), INTERVAL '2' HOUR) WHERE window_end - INTERVAL '2' DAY > window_start",
            "200000,200000",
        ),
        ("SELECT SUM(gap) FROM (SELECT n - LAG(n) OVER (PARTITION BY k ORDER BY ts) AS gap FROM t)", "975000000"),
        (
            "SELECT COUNT(*), MIN(n) FROM (SELECT n FROM t QUALIFY ROW_NUMBER() OVER (PARTITION BY n / 2 ORDER BY ts DESC) = 1)",
            "100001,1",
        ),
        ("SELECT COUNT(DISTINCT LPAD(CAST(n / 2 AS STRING), 60, '0')), COUNT(*), MAX(k) FROM t", "100001,200000,4999"),
        ("SELECT COUNT(*) FROM t a JOIN t b ON a.n = b.n + 1", "199999"),
    ];
    for (query, expected) in queries {
        assert_eq!(rows(&small, query).await, [expected], "{query}");
    }
}

#[tokio::test]
async fn explain_shows_the_join_that_the_memory_limit_chooses() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, repeated(100_000, "\n", |n| n.to_string())).unwrap();
    let path = quoted(file.path().to_str().unwrap());
    for (limit, join) in [(1 << 20, "SortMergeJoin"), (1 << 30, "HashJoin")] {
        let env = TableEnvironment::builder().memory_limit(limit).set("parallelism.default", "2").build().unwrap();
        run(
            &env,
            &format!("CREATE TABLE t (n INT) WITH ('connector' = 'filesystem', 'format' = 'csv', 'path' = {path})"),
        )
        .await;
        let plan = rows(&env, "EXPLAIN SELECT * FROM t a JOIN t b ON a.n = b.n + 1").await.concat();
        assert!(plan.contains(join), "{plan}");
    }
}

/// Two partitions under a limit, with `t` and the views `long`, of texts of 20 kB, and `joined`, whose rows share one.
async fn with_long_texts(limit: usize, rows: usize) -> TableEnvironment {
    let env = TableEnvironment::builder().memory_limit(limit).set("parallelism.default", "2");
    let env = env.set("datafusion.execution.sort_spill_reservation_bytes", "200000").build().unwrap();
    let views = "CREATE VIEW long AS SELECT n, ts, RPAD(CAST(n AS STRING), 20000, 'x') AS s FROM t;
        CREATE TABLE document (s STRING) WITH ('connector' = 'datagen', 'number-of-rows' = '1', 'fields.s.length' = '20000');
        CREATE VIEW joined AS SELECT n, ts, s FROM t JOIN document ON n / 1000000 + 20000 = CHAR_LENGTH(s);";
    run(&env, &(numbers("t", rows) + views)).await;
    env
}

#[tokio::test]
async fn batches_of_long_values_are_short() {
    let env = with_long_texts(32 << 20, 1000).await;
    let queries = [
        "SELECT s FROM long",
        "SELECT s FROM long WHERE RAND() < 2",
        "SELECT s FROM long ORDER BY n DESC",
        "SELECT s || CAST(n AS STRING) FROM joined",
        "SELECT n, b FROM t, (SELECT CAST(s AS BYTES) AS b FROM document)",
        "SELECT s, e FROM document, UNNEST(SPLIT(REPEAT(',', 999), ',')) AS u (e)",
        "SELECT s FROM HOP((SELECT * FROM long WHERE n = 1), DESCRIPTOR(ts), INTERVAL '1' SECOND, INTERVAL '1000' SECOND(4))",
        "SELECT DISTINCT s FROM long",
        "SELECT LAG(s) OVER (PARTITION BY MOD(n, 50) ORDER BY n) FROM long",
        "SELECT s FROM long QUALIFY ROW_NUMBER() OVER (PARTITION BY n ORDER BY ts DESC) = 1",
    ];
    for query in queries {
        let batches = env.execute_sql(query).await.unwrap().collect().await.expect(query);
        let lengths: Vec<_> = batches.iter().map(|batch| batch.num_rows()).collect();
        assert!(
            lengths.iter().sum::<usize>() == 1000 && lengths.iter().all(|rows| *rows < 120),
            "{query}: {lengths:?}"
        );
    }
}

#[tokio::test]
async fn what_cannot_spill_fails_at_the_limit() {
    let env = with_long_texts(8 << 20, 2000).await;
    env.mock_in_memory("sink").unwrap();
    run(&env, "CREATE TABLE sink (s STRING)").await;
    let whole = "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING";
    let queries = [
        "SELECT LISTAGG(s) FROM long",
        "SELECT LISTAGG(s) FROM joined",
        "SELECT ARRAY_AGG(s) FROM long GROUP BY MOD(n, 2)",
        "SELECT COLLECT(s) FROM long",
        "SELECT JSON_ARRAYAGG(s) FROM long",
        "SELECT PERCENTILE(a.n + b.n, 0.5) FROM t a, t b",
        "SELECT s, NTILE(4) OVER (ORDER BY n) FROM joined",
        &format!("SELECT ARRAY_AGG(n) OVER (ORDER BY n {whole}) FROM t"),
        "INSERT INTO sink SELECT s FROM long",
    ];
    for query in queries {
        let message = failure(&env, query).await.to_string();
        assert!(message.contains("Resources exhausted"), "{query}: {message}");
    }
    let small_keys = format!("SELECT ARRAY_AGG(n) OVER (PARTITION BY n / 4 ORDER BY n {whole}) AS a FROM t");
    assert_eq!(rows(&env, &format!("SELECT SUM(CARDINALITY(a)) FROM ({small_keys})")).await, ["7994"]);
    assert_eq!(env.session_context().runtime_env().memory_pool.reserved(), 0);
}

/// A `DataFrame` runs its plan as DataFusion made it, with batches of the usual number of rows.
#[tokio::test]
async fn a_function_takes_a_batch_whose_results_pass_the_limit_of_one_value() {
    let env = environment(&numbers("t", 3000)).await;
    let query = "SELECT COUNT(DISTINCT LEFT(RPAD(CAST(NULLIF(n, 7) AS STRING), 100000, 'x'), 5)) FROM t";
    let frame = env.execute_sql(query).await.unwrap().into_data_frame().unwrap();
    assert_eq!(batch_rows(&frame.collect().await.unwrap()), ["2999"]);
}

#[tokio::test]
async fn unnest_copies_a_collection_only_where_it_is_read() {
    let env = environment(&numbers("t", 200_000)).await;
    let query = "SELECT COUNT(*), MAX(e) FROM (SELECT ARRAY_AGG(n) AS a FROM t), UNNEST(a) AS u (e) WHERE e > 5";
    assert_eq!(rows(&env, query).await, ["199995,200000"]);
    let lists = "(SELECT ARRAY_AGG(n) AS a FROM t WHERE n < 4), UNNEST(a) AS u (e)";
    assert_eq!(rows(&env, &format!("SELECT SUM(e) FROM {lists} WHERE e < CARDINALITY(a)")).await, ["3"]);
    assert_eq!(rows(&env, &format!("SELECT SUM(e * f) FROM {lists}, UNNEST(a) AS v (f)")).await, ["36"]);
}

#[tokio::test]
async fn one_process_does_not_run_thousands_of_partitions() {
    let env = environment(&(numbers("t", 10) + "SET 'parallelism.default' = '32768';")).await;
    assert!(env.session_context().state().config().target_partitions() < 1024);
    assert_eq!(rows(&env, "SELECT COUNT(DISTINCT a.k) FROM t a JOIN t b ON a.n = b.n").await, ["10"]);
}

#[cfg(feature = "cli")]
#[test]
fn the_client_stops_a_query_that_outgrows_what_it_has_reserved() {
    // The first rows give no hint of the later ones.
    let query = "SELECT REPEAT('x', IF(n > 4400, 600000, 1)) FROM t";
    let script = format!(
        "{} CREATE TABLE o (s STRING) WITH ('connector' = 'blackhole'); INSERT INTO o {query}",
        numbers("t", 8192)
    );
    let output = crate::support::client().args(["-m", "1m", "-c", &script]).output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    // Each core raises the ceiling, and with very many the limit of a batch comes first.
    let is_clear = message.contains("past the memory limit") || message.contains("exceed 2 GiB");
    assert!(!output.status.success() && is_clear, "{message}");
}
