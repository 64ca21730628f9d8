//! Mocked tables and dry runs.

use datafusion_flink::TableEnvironment;

use crate::support::{environment, failure, quoted, rows, run};

const TOPIC: &str = "CREATE TABLE topic (id INT, next_id AS id + 1, `offset` BIGINT METADATA VIRTUAL)
    WITH ('connector' = 'kafka', 'value.format' = 'csv', 'value.csv.field-delimiter' = ';')";

#[tokio::test]
async fn a_file_gives_physical_and_metadata_columns() {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in
        [("a.csv", "offset;id\n7;1\n"), ("a.tsv", "1\t7\n"), ("a.ndjson", r#"{"id": 1, "offset": 7}"#)]
    {
        let (env, file) = (environment(TOPIC).await, folder.path().join(name));
        std::fs::write(&file, content).unwrap();
        env.mock_file("default_database.topic", &file).unwrap();
        assert_eq!(rows(&env, "TABLE topic").await, ["1,2,7"], "{name}");
        assert!(failure(&env, "INSERT INTO topic VALUES (1)").await.to_string().contains("never written"));
    }
}

#[tokio::test]
async fn metadata_that_a_file_lacks_is_null() {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in [("named #1 %41*.csv", "id\n1\n"), ("bare.csv", "1\n"), ("a.json", r#"{"id": 1}"#)] {
        let (env, file) = (environment(TOPIC).await, folder.path().join(name));
        std::fs::write(&file, content).unwrap();
        assert!(failure(&env, "TABLE topic").await.to_string().contains("mock the table"));
        env.mock_file("topic", &file).unwrap();
        assert_eq!(rows(&env, "SELECT FIRST_VALUE(next_id), COUNT(`offset`) FROM topic").await, ["2,0"], "{name}");
    }
}

#[tokio::test]
async fn a_table_in_memory_keeps_the_last_row_of_each_key() {
    let env =
        environment("CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, label STRING) WITH ('connector' = 'jdbc')").await;
    env.mock_in_memory("t").unwrap();
    run(&env, "INSERT INTO t VALUES (1, 'old'), (2, 'kept'); INSERT INTO t VALUES (1, 'new')").await;
    failure(&env, "INSERT INTO t SELECT CAST(s AS INT), s FROM (VALUES '3', 'x') AS v (s)").await;
    assert_eq!(rows(&env, "SELECT * FROM t ORDER BY id").await, ["1,new", "2,kept"]);
    run(&env, "INSERT OVERWRITE t VALUES (9, 'only')").await;
    assert_eq!(rows(&env, "TABLE t").await, ["9,only"]);
}

#[tokio::test]
async fn a_mock_must_match_a_table() {
    let env = environment(TOPIC).await;
    env.mock_in_memory("topic").unwrap();
    env.verify_mocks().unwrap();
    env.mock_in_memory("elsewhere.topic").unwrap();
    assert!(env.verify_mocks().unwrap_err().to_string().contains("elsewhere.topic"));
}

#[tokio::test]
async fn a_dry_run_checks_and_writes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let env = TableEnvironment::builder().dry_run().build().unwrap();
    let path = quoted(folder.path().join("out").to_str().unwrap());
    let copy = format!(
        "CREATE TABLE copy WITH ('connector' = 'filesystem', 'format' = 'csv', 'path' = {path}) AS TABLE topic"
    );
    run(&env, &format!("{TOPIC}; {copy}; INSERT INTO topic SELECT id FROM copy")).await;
    assert!(rows(&env, "TABLE copy").await.is_empty());
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    failure(&env, "INSERT INTO topic VALUES ('text')").await;
    assert!(
        failure(&env, "SELECT * FROM copy /*+ OPTIONS('connector' = 'filesytem') */")
            .await
            .to_string()
            .contains("filesystem")
    );
}
