//! What the tests of every topic share.

use datafusion_flink::datafusion::arrow::array::RecordBatch;
use datafusion_flink::datafusion::arrow::util::display::array_value_to_string;
use datafusion_flink::{Error, TableEnvironment, TableResult, split_script};

/// A new environment that has run a script.
pub async fn environment(script: &str) -> TableEnvironment {
    let env = TableEnvironment::create().unwrap();
    run(&env, script).await;
    env
}

pub async fn run(env: &TableEnvironment, script: &str) {
    for statement in split_script(script) {
        env.execute_sql(statement.text).await.unwrap_or_else(|error| panic!("{}: {error}", statement.text));
    }
}

/// Each row as its cells with commas between them.
pub fn batch_rows(batches: &[RecordBatch]) -> Vec<String> {
    let row = |batch: &RecordBatch, row| {
        batch.columns().iter().map(|column| array_value_to_string(column, row).unwrap()).collect::<Vec<_>>().join(",")
    };
    batches.iter().flat_map(|batch| (0..batch.num_rows()).map(move |index| row(batch, index))).collect()
}

pub async fn result_rows(result: TableResult) -> Vec<String> {
    batch_rows(&result.collect().await.unwrap())
}

pub async fn rows(env: &TableEnvironment, sql: &str) -> Vec<String> {
    result_rows(env.execute_sql(sql).await.unwrap_or_else(|error| panic!("{sql}: {error}"))).await
}

pub async fn failure(env: &TableEnvironment, sql: &str) -> Error {
    async { env.execute_sql(sql).await?.collect().await }.await.expect_err(sql)
}

/// The text as a SQL literal.
pub fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

/// The client, in the checkout's folder.
#[cfg(feature = "cli")]
pub fn client() -> std::process::Command {
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_datafusion-flink"));
    command.current_dir(env!("CARGO_MANIFEST_DIR"));
    command
}

/// A property test's runner, which tries the same inputs each time.
pub fn seeded_runner(cases: u32) -> proptest::test_runner::TestRunner {
    use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
    let config = Config { cases, failure_persistence: None, ..Config::default() };
    TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha))
}
