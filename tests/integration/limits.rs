//! Large statements and small memory.

use datafusion_flink::TableEnvironment;

use crate::support::{environment, failure, quoted, rows, run};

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
