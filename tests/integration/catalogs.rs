//! DDL, `DESCRIBE` and options, beyond what the conformance cases show.

use datafusion_flink::datafusion::prelude::col;
use datafusion_flink::{ColumnKind, TableEnvironment, TimeAttribute};
use futures::executor::block_on;
use proptest::prelude::*;

use crate::support::{batch_rows, environment, failure, quoted, rows, run, seeded_runner};

const EVENTS: &str = "CREATE TABLE events (id INT PRIMARY KEY NOT ENFORCED, twice AS id * 2 COMMENT 'it''s',
    ts TIMESTAMP(3) METADATA FROM 'timestamp', WATERMARK FOR ts AS ts)";

#[tokio::test]
async fn describe_is_a_data_frame() {
    let env = environment(EVENTS).await;
    let frame = env.execute_sql("DESCRIBE events").await.unwrap().into_data_frame().unwrap();
    assert!(frame.logical_plan().to_string().starts_with("Describe: default_catalog.default_database.events"));
    let required = frame.filter(!col("null")).unwrap().select_columns(&["name", "computed column"]).unwrap();
    assert_eq!(batch_rows(&required.collect().await.unwrap()), ["id,", "twice,`id` * 2"]);
}

#[tokio::test]
async fn the_typed_schema_prints_as_the_tree_layout() {
    let env = environment(&format!("{EVENTS}; SET 'table.describe.style' = 'tree'")).await;
    let table = env.from_path("events").await.unwrap();
    let schema = table.schema();
    assert_eq!(rows(&env, "DESCRIBE events").await, [schema.to_string()]);
    assert!(schema.to_string().contains("\n |-- ts: TIMESTAMP(3) *ROWTIME* METADATA FROM 'timestamp'\n"));
    assert_eq!(schema.primary_key.as_ref().unwrap().columns, ["id"]);
    assert_eq!(schema.column("ts").unwrap().time_attribute, Some(TimeAttribute::Rowtime));
    assert!(
        matches!(&schema.columns[1].kind, ColumnKind::Computed(expression) if expression.to_string() == "`id` * 2")
    );
}

#[test]
fn show_create_makes_an_equal_table() {
    let text = || "[a'`\"\\\\\n\r;é数 *-/]{1,6}";
    let types =
        prop::sample::select(vec!["STRING", "BYTES NOT NULL", "TIMESTAMP_LTZ(2)", "MAP<INT, ARRAY<CHAR(2) NOT NULL>>"]);
    let inputs = (prop::collection::btree_set(text(), 6), prop::array::uniform5(text()), types);
    let env = TableEnvironment::create().unwrap();
    let outcome = seeded_runner(200).run(&inputs, |(names, texts, data_type)| {
        let names: Vec<_> = names.iter().map(|name| format!("`{}`", name.replace('`', "``"))).collect();
        let [table, key, computed, metadata, time, row] = &names[..] else { unreachable!() };
        let [comment, literal, source, option, value] = texts.map(|text| quoted(&text));
        let create = format!(
            "CREATE TABLE {table} ({key} STRING COMMENT {comment}, {computed} AS {key} || {literal},
                {metadata} {data_type} METADATA FROM {source} VIRTUAL, {time} TIMESTAMP(3), {row} ROW<{key} {data_type}>,
                WATERMARK FOR {time} AS {time}, CONSTRAINT {row} PRIMARY KEY ({key}) NOT ENFORCED)
            COMMENT {comment} DISTRIBUTED BY HASH({key}) PARTITIONED BY ({time}) WITH ({option} = {value})"
        );
        let declared = |create: &str| {
            block_on(async {
                run(&env, create).await;
                let schema = env.from_path(table).await.unwrap().schema().to_string();
                let shown = rows(&env, &format!("SHOW CREATE TABLE {table}")).await.remove(0);
                run(&env, &format!("DROP TABLE {table}")).await;
                (schema, shown)
            })
        };
        let first = declared(&create);
        prop_assert!(first.1.contains(&[option.as_str(), &value].join(" = ")));
        prop_assert_eq!(declared(&first.1), first);
        Ok(())
    });
    outcome.unwrap();
}

#[tokio::test]
async fn the_text_of_every_recorded_view_makes_the_same_view() {
    let script = include_str!("../../testdata/conformance/cases/describe/view_relations.sql");
    let env = environment(script).await;
    run(
        &env,
        include_str!("../../testdata/conformance/cases/describe/view_time_attributes.sql")
            .replace("unioned", "both_")
            .as_str(),
    )
    .await;
    for view in rows(&env, "SHOW VIEWS").await {
        let (describe, show) = (format!("DESCRIBE `{view}`"), format!("SHOW CREATE VIEW `{view}`"));
        let (columns, text) = (rows(&env, &describe).await, rows(&env, &show).await.remove(0));
        run(&env, &format!("DROP VIEW `{view}`; {text}")).await;
        assert_eq!(rows(&env, &describe).await, columns, "{text}");
    }
}

#[test]
fn threads_that_alter_one_table_lose_no_change() {
    let env = block_on(environment("CREATE TABLE t (id INT)"));
    std::thread::scope(|scope| {
        for thread in 0..4 {
            let env = &env;
            scope.spawn(move || {
                (0..25).for_each(|n| block_on(run(env, &format!("ALTER TABLE t ADD c{thread}_{n} AS id + {n}"))))
            });
        }
    });
    assert_eq!(block_on(rows(&env, "DESCRIBE t")).len(), 101);
}

#[tokio::test]
async fn a_create_table_as_that_fails_creates_nothing() {
    let env = environment("").await;
    let query = "SELECT CAST(s AS INT) AS n FROM (VALUES '1', 'x') AS t (s)";
    failure(&env, &format!("CREATE TABLE t WITH ('connector' = 'blackhole') AS {query}")).await;
    assert!(rows(&env, "SHOW TABLES").await.is_empty());
}

#[tokio::test]
async fn altering_a_catalog_keeps_its_tables() {
    let env = environment(
        "CREATE CATALOG c WITH ('type' = 'generic_in_memory'); CREATE TABLE c.`default`.t (id INT);
        ALTER CATALOG c SET ('default-database' = 'other'); USE CATALOG c",
    )
    .await;
    assert_eq!(rows(&env, "SHOW CURRENT DATABASE").await, ["other"]);
    assert_eq!(rows(&env, "SHOW TABLES FROM `default`").await, ["t"]);
}

#[tokio::test]
async fn options_reach_the_session_and_reset_puts_them_back() {
    let env = TableEnvironment::builder().set("parallelism.default", "3").build().unwrap();
    let session = || {
        let config = env.session_context().copied_config();
        (config.target_partitions(), config.batch_size())
    };
    let initial = session();
    assert_eq!(initial.0, 3);
    tokio::spawn({
        let env = env.clone();
        async move { run(&env, "SET 'parallelism.default' = '5'; SET datafusion.execution.batch_size=7").await }
    })
    .await
    .unwrap();
    assert_eq!(session(), (5, 7));
    for bad in ["'parallelism.default' = '0'", "'datafusion.nothing' = '1'", "'table.describe.style' = 'x'"] {
        failure(&env, &format!("SET {bad}")).await;
    }
    assert_eq!(rows(&env, "SET").await, ["datafusion.execution.batch_size,7", "parallelism.default,5"]);
    run(&env, "SET 'parallelism.default' = '-1'").await;
    assert_eq!(session().0, TableEnvironment::create().unwrap().session_context().copied_config().target_partitions());
    run(&env, "RESET").await;
    assert_eq!(session(), initial);
}

#[tokio::test]
async fn explain_shows_the_plans_and_only_analyze_runs() {
    let env = environment("CREATE TABLE sink (n INT)").await;
    env.mock_in_memory("sink").unwrap();
    let plans = rows(&env, "EXPLAIN INSERT INTO sink VALUES (1)").await.remove(0);
    assert!(plans.starts_with("== Logical Plan ==\nWrite") && plans.contains("== Physical Plan =="), "{plans}");
    assert!(rows(&env, "TABLE sink").await.is_empty());
    assert!(rows(&env, "EXPLAIN ANALYZE INSERT INTO sink VALUES (1)").await[0].contains("metrics="));
    assert_eq!(rows(&env, "TABLE sink").await, ["1"]);
}

#[tokio::test]
async fn a_database_keeps_its_comment_and_options() {
    let env = environment(
        "CREATE DATABASE mart COMMENT 'reports' WITH ('owner' = 'ana', 'tier' = 'gold');
         ALTER DATABASE mart SET ('tier' = 'silver', 'area' = 'north');
         CREATE DATABASE IF NOT EXISTS mart COMMENT 'ignored'",
    )
    .await;
    let facts = ["name,mart", "catalog,default_catalog", "comment,reports"];
    let options = ["option:area,north", "option:owner,ana", "option:tier,silver"];
    assert_eq!(rows(&env, "DESCRIBE DATABASE mart").await, facts);
    assert_eq!(rows(&env, "DESCRIBE DATABASE EXTENDED default_catalog.mart").await, [facts, options].concat());
    assert!(failure(&env, "DESCRIBE DATABASE lost").await.to_string().contains("does not exist"));
}
