//! Limits and sorts that only large inputs or little memory make hard.

use datafusion_flink::TableEnvironment;

use crate::support::{rows, run};

async fn with_numbers(count: usize, memory_limit: usize) -> TableEnvironment {
    let env = TableEnvironment::builder().memory_limit(memory_limit).set("parallelism.default", "2").build().unwrap();
    let options = format!("'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '{count}'");
    run(&env, &format!("CREATE TABLE t (n BIGINT) WITH ('connector' = 'datagen', {options})")).await;
    env
}

#[tokio::test]
async fn a_huge_limit_takes_no_memory_of_its_own() {
    let env = with_numbers(3, 100 << 20).await;
    for limit in ["LIMIT 2147483647 OFFSET 1", "LIMIT 9223372036854775807 OFFSET 1", "OFFSET 1 ROWS"] {
        for groups in ["SELECT DISTINCT n FROM t", "SELECT MAX(n) AS n FROM t GROUP BY n"] {
            assert_eq!(rows(&env, &format!("SELECT SUM(n) FROM ({groups} ORDER BY n DESC {limit})")).await, ["3"]);
        }
    }
}

#[tokio::test]
async fn a_sort_with_a_huge_limit_spills() {
    let env = with_numbers(500_000, 64 << 20).await;
    let query = "SELECT MIN(n), MIN(CHAR_LENGTH(text))
        FROM (SELECT n, LPAD(CAST(n AS STRING), 100, '0') AS text FROM t ORDER BY n OFFSET 5 ROWS)";
    assert_eq!(rows(&env, query).await, ["6,100"]);
}

/// None of these would end if it read its table to the end.
#[tokio::test]
async fn a_limit_with_no_order_gives_the_first_rows_and_stops() {
    let env = with_numbers(1 << 50, 1 << 30).await;
    let queries = [
        ("SELECT n FROM t LIMIT 2 OFFSET 1", ["2", "3"]),
        ("SELECT n FROM t WHERE MOD(n, 5) = 0 LIMIT 2", ["5", "10"]),
        ("SELECT a.n + b.n FROM t a, t b LIMIT 2", ["2", "3"]),
        ("SELECT -n FROM t UNION ALL SELECT n FROM t LIMIT 2", ["-1", "-2"]),
        ("SELECT n FROM t LEFT JOIN (VALUES 2) v ON n = v LIMIT 2", ["1", "2"]),
        ("SELECT e FROM t, UNNEST(ARRAY[n, -n]) e LIMIT 2", ["1", "-1"]),
    ];
    for (query, expected) in queries {
        assert_eq!(rows(&env, query).await, expected, "{query}");
    }
}
