//! Shortcuts that only large inputs take, against plans that run without them.

use std::fmt::Write;

use datafusion_flink::TableEnvironment;

use crate::support::{batch_rows, quoted, rows, run};

/// `near` has runs of close keys, `far` repeats keys at random, and `id` never does.
fn tables(folder: &std::path::Path) -> String {
    let mut text = String::new();
    for id in 0..300_000_u64 {
        let mixed = id.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 20;
        let far = if id % 1000 == 999 { String::new() } else { (mixed % 150_000).to_string() };
        writeln!(text, "{id},{},{far},name {}", id / 2 + mixed % 3, "x".repeat((mixed % 9) as usize)).unwrap();
    }
    std::fs::write(folder.join("facts"), text).unwrap();
    let create = |name, format| {
        let options = format!("'path' = {}, 'format' = '{format}'", quoted(folder.join(name).to_str().unwrap()));
        format!(
            "CREATE TABLE {name} (id BIGINT, near INT, far INT, name STRING) WITH ('connector' = 'filesystem', {options});"
        )
    };
    let few = "CREATE VIEW few AS SELECT * FROM (VALUES (7), (70000), (-1), (CAST(NULL AS INT))) v (n);";
    create("facts", "csv") + &create("stored", "parquet") + few
}

#[tokio::test]
async fn the_filter_of_a_join_or_sort_reaches_the_right_one_of_two_columns_with_one_name() {
    let folder = tempfile::tempdir().unwrap();
    let env = TableEnvironment::create().unwrap();
    run(&env, &tables(folder.path())).await;
    let pairs = "SELECT a.id, b.id FROM facts a JOIN facts b ON a.id = b.id + 100";
    let joined = format!("{pairs} JOIN few ON b.id = few.n JOIN (VALUES 7, 8) k ON b.id = k");
    assert_eq!(rows(&env, &joined).await, ["107,7"]);
    assert_eq!(rows(&env, &format!("{pairs} ORDER BY b.id / 100000 DESC LIMIT 1")).await, ["200100,200000"]);
    assert_eq!(rows(&env, "SELECT id FROM facts ORDER BY name, PROCTIME() LIMIT 1").await, ["0"]);
}

async fn compare(env: &TableEnvironment, plain: &TableEnvironment, query: &str) {
    let frame = plain.execute_sql(query).await.unwrap().into_data_frame().unwrap();
    assert_eq!(rows(env, query).await, batch_rows(&frame.collect().await.unwrap()), "{query}");
}

#[tokio::test(flavor = "multi_thread")]
async fn groups_are_those_of_datafusions_own_operator_however_they_are_flushed_or_spilled() {
    let folder = tempfile::tempdir().unwrap();
    let script = tables(folder.path());
    let plain = crate::support::environment(&script).await;
    for (partitions, limit, keys) in
        [("2", 1 << 30, "id"), ("2", 1 << 30, "near, name"), ("2", 20 << 20, "far"), ("1", 12 << 20, "far, name")]
    {
        let env =
            TableEnvironment::builder().set("parallelism.default", partitions).memory_limit(limit).build().unwrap();
        run(&env, &script).await;
        let groups = format!("SELECT COUNT(*) AS n, SUM(id) FILTER (WHERE near > 9) AS s FROM facts GROUP BY {keys}");
        compare(&env, &plain, &format!("SELECT COUNT(*), SUM(n * n), SUM(s * n), COUNT(s) FROM ({groups})")).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_scan_drops_only_rows_that_a_join_or_a_limit_would() {
    let folder = tempfile::tempdir().unwrap();
    let script = tables(folder.path());
    let env = crate::support::environment(&(script.clone() + "INSERT INTO stored SELECT * FROM facts")).await;
    let plain = crate::support::environment(&script).await;
    plain.set("datafusion.optimizer.enable_dynamic_filter_pushdown", "false").unwrap();
    for table in ["facts", "stored"] {
        let join = format!("SELECT COUNT(*), SUM(id), COUNT(n) FROM few JOIN {table} ON n = far");
        let plan = rows(&env, &format!("EXPLAIN {join}")).await.concat();
        assert!(plan.contains("filter=DynamicFilter"), "{plan}");
        let queries = [
            join.replace("JOIN", "LEFT JOIN"),
            join.replace("JOIN", "RIGHT JOIN"),
            join.replace("n = far", "n IS NOT DISTINCT FROM far"),
            join,
            format!("SELECT COUNT(*) FROM {table} WHERE far NOT IN (SELECT n FROM few WHERE n > 0)"),
            format!("SELECT far, name FROM {table} ORDER BY far DESC NULLS FIRST, name LIMIT 310"),
        ];
        for query in queries {
            compare(&env, &plain, &query).await;
        }
    }
}
