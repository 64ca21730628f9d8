//! Flink SQL in a session of the host's, in both directions.

use std::sync::Arc;

use async_trait::async_trait;
use datafusion_flink::datafusion::arrow::array::{ArrayRef, RecordBatch, StringArray, UInt8Array};
use datafusion_flink::datafusion::arrow::datatypes::{DataType, TimeUnit};
use datafusion_flink::datafusion::catalog::{
    CatalogProvider, MemoryCatalogProvider, SchemaProvider, Session, TableFunctionArgs, TableFunctionImpl,
    TableProvider,
};
use datafusion_flink::datafusion::datasource::MemTable;
use datafusion_flink::datafusion::error::Result;
use datafusion_flink::datafusion::execution::SessionStateBuilder;
use datafusion_flink::datafusion::execution::context::QueryPlanner;
use datafusion_flink::datafusion::functions_aggregate::sum::sum_udaf;
use datafusion_flink::datafusion::functions_window::row_number::row_number_udwf;
use datafusion_flink::datafusion::logical_expr::{ColumnarValue, LogicalPlan, ScalarUDF, Volatility, create_udf};
use datafusion_flink::datafusion::physical_plan::ExecutionPlan;
use datafusion_flink::datafusion::physical_planner::{DefaultPhysicalPlanner, PhysicalPlanner};
use datafusion_flink::datafusion::prelude::{SessionConfig, SessionContext};
use datafusion_flink::{ErrorKind, FunctionImplementation, TableEnvironment, col, extension_planners};

use crate::support::{batch_rows, environment, failure, quoted, result_rows, rows, run};

fn people() -> RecordBatch {
    let ids: ArrayRef = Arc::new(UInt8Array::from(vec![1, 2]));
    let names: ArrayRef = Arc::new(StringArray::from(vec!["Ada", "Bo"]));
    RecordBatch::try_from_iter_with_nullable([("id", ids, true), ("name", names, true)]).unwrap()
}

fn people_table() -> Result<Arc<dyn TableProvider>> {
    Ok(Arc::new(MemTable::try_new(people().schema(), vec![vec![people()]])?))
}

fn same() -> ScalarUDF {
    let first = |args: &[ColumnarValue]| Ok(args[0].clone());
    create_udf("same", vec![DataType::Int64], DataType::Int64, Volatility::Immutable, Arc::new(first))
}

async fn datafusion_rows(session: &SessionContext, sql: &str) -> Vec<String> {
    let batches = async { session.sql(sql).await?.collect().await }.await;
    batch_rows(&batches.unwrap_or_else(|error| panic!("{sql}: {error}")))
}

#[tokio::test]
async fn attaching_keeps_what_the_session_has() {
    let session = SessionContext::new_with_config(SessionConfig::new().with_batch_size(77));
    session.register_batch("people", people()).unwrap();
    session.register_udf(same());
    let env = TableEnvironment::attach(&session).unwrap();
    assert_eq!(session.copied_config().batch_size(), 77);
    assert_eq!(datafusion_rows(&session, "SELECT same(id) FROM people").await, ["1", "2"]);
    assert_eq!(rows(&env, "SELECT SAME(id), name FROM people WHERE id > 1").await, ["2,Bo"]);
    assert_eq!(rows(&env, "DESCRIBE datafusion.public.people").await, ["id,SMALLINT,true,,,", "name,STRING,true,,,"]);
    assert_eq!(rows(&env, "SHOW CATALOGS").await, ["datafusion", "default_catalog"]);
    run(&env, "USE CATALOG datafusion").await;
    assert_eq!(rows(&env, "SHOW TABLES").await, ["people"]);
    assert!(failure(&env, "DROP TABLE people").await.to_string().contains("DataFusion catalog"));
    assert!(TableEnvironment::attach(&session).is_err());
}

#[tokio::test]
async fn datafusion_reads_and_writes_a_flink_table() {
    let folder = tempfile::tempdir().unwrap();
    let session = SessionContext::new_with_config(SessionConfig::new().with_information_schema(true));
    let env = TableEnvironment::attach(&session).unwrap();
    let script = format!(
        "CREATE TABLE t (id INT NOT NULL, twice AS id * 2, ts TIMESTAMP(9))
        WITH ('connector' = 'filesystem', 'format' = 'csv', 'path' = {});
        CREATE VIEW v AS SELECT COUNT(*) AS n FROM t; CREATE TABLE remote (x INT) WITH ('connector' = 'kafka')",
        quoted(folder.path().to_str().unwrap())
    );
    run(&env, &script).await;
    let table = "default_catalog.default_database.t";
    let insert = format!("INSERT INTO {table} (id, ts) VALUES (1, '2024-01-01T00:00:00.123456789'), (2, NULL)");
    assert_eq!(datafusion_rows(&session, &insert).await, ["2"]);
    assert_eq!(
        datafusion_rows(&session, &format!("SELECT * FROM {table} WHERE twice < 3")).await,
        ["1,2,2024-01-01T00:00:00.123456789"]
    );
    let grouped = format!("SELECT id, MAX(twice) FROM {table} GROUP BY id ORDER BY id");
    assert_eq!(datafusion_rows(&session, &grouped).await, ["1,2", "2,4"]);
    assert_eq!(datafusion_rows(&session, "SELECT n FROM default_catalog.default_database.v").await, ["2"]);
    let listed = "SELECT table_name, COUNT(*) FROM information_schema.columns GROUP BY 1 ORDER BY 1";
    assert_eq!(datafusion_rows(&session, listed).await, ["remote,1", "t,3", "v,1"]);
    let batches = env.execute_sql("SELECT ts FROM t").await.unwrap().collect().await.unwrap();
    assert_eq!(batches[0].column(0).data_type(), &DataType::Timestamp(TimeUnit::Nanosecond, None));
}

#[tokio::test]
async fn an_external_table_takes_flinks_options() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.csv"), "1;x\n2;y\n").unwrap();
    let env = environment("").await;
    let create = format!(
        "CREATE EXTERNAL TABLE t (id INT PRIMARY KEY, label VARCHAR) STORED AS FLINK LOCATION {}
        OPTIONS ('connector' 'filesystem', 'format' 'csv', 'csv.field-delimiter' ';')",
        quoted(folder.path().to_str().unwrap())
    );
    datafusion_rows(env.session_context(), &create).await;
    assert_eq!(datafusion_rows(env.session_context(), "SELECT label FROM t WHERE id = 2").await, ["y"]);
    assert_eq!(rows(&env, "DESCRIBE t").await[0], "id,INT,false,PRI(id),,");
    datafusion_rows(env.session_context(), "DROP TABLE t").await;
    assert!(rows(&env, "SHOW TABLES").await.is_empty());
}

#[derive(Debug)]
struct People;

impl TableFunctionImpl for People {
    fn call_with_args(&self, _: TableFunctionArgs) -> Result<Arc<dyn TableProvider>> {
        people_table()
    }
}

/// As a remote catalog does, it answers only after a wait.
#[async_trait]
impl SchemaProvider for People {
    fn table_names(&self) -> Vec<String> {
        vec!["people".to_owned()]
    }

    async fn table(&self, name: &str) -> Result<Option<Arc<dyn TableProvider>>> {
        tokio::task::yield_now().await;
        self.table_exist(name).then(people_table).transpose()
    }

    fn table_exist(&self, name: &str) -> bool {
        name == "people"
    }
}

#[tokio::test]
async fn a_schema_that_answers_late_is_awaited() {
    let env = environment("").await;
    let catalog = MemoryCatalogProvider::new();
    catalog.register_schema("hr", Arc::new(People)).unwrap();
    env.session_context().register_catalog("remote", Arc::new(catalog));
    run(&env, "CREATE VIEW names AS SELECT name FROM remote.hr.people").await;
    let later = env.from_path("names").await.unwrap().filter(col("name").gt("B")).unwrap();
    assert_eq!(result_rows(later.execute().unwrap()).await, ["Bo"]);
    assert!(failure(&env, "TABLE remote.hr.pets").await.to_string().contains("does not exist"));
}

#[tokio::test]
async fn classes_stand_for_functions_of_every_kind() {
    let env = environment(
        "CREATE FUNCTION `one` AS 'Scalar'; CREATE TEMPORARY FUNCTION total AS 'Aggregate';
        CREATE TEMPORARY SYSTEM FUNCTION place AS 'Window'; CREATE FUNCTION staff AS 'Table'",
    )
    .await;
    let unbound = failure(&env, "SELECT default_database.`one`(1)").await;
    assert!(unbound.kind() == ErrorKind::Unsupported && unbound.to_string().contains("'Scalar'"), "{unbound}");
    env.register_function_class("Scalar", same());
    env.register_function_class("Aggregate", FunctionImplementation::Aggregate(sum_udaf()));
    env.register_function_class("Window", FunctionImplementation::Window(row_number_udwf()));
    env.register_function_class("Table", FunctionImplementation::Table(Arc::new(People)));
    assert_eq!(rows(&env, "SELECT total(`one`(id)) FROM TABLE(staff())").await, ["3"]);
    assert_eq!(
        rows(&env, "SELECT name, place() OVER (ORDER BY id DESC) FROM TABLE(staff()) ORDER BY 1").await,
        ["Ada,2", "Bo,1"]
    );
    assert!(rows(&env, "DESCRIBE FUNCTION EXTENDED total").await.contains(&"kind,AGGREGATE".to_owned()));
}

#[tokio::test]
async fn datafusions_own_functions_are_not_flinks() {
    let env = environment("").await;
    for call in ["strpos('a', 'a')", "median(1)", "to_timestamp_micros(1)", "* FROM TABLE(generate_series(1, 2))"] {
        assert_eq!(failure(&env, &format!("SELECT {call}")).await.kind(), ErrorKind::Validation, "{call}");
    }
}

#[derive(Debug)]
struct HostPlanner;

#[async_trait]
impl QueryPlanner for HostPlanner {
    async fn create_physical_plan(&self, plan: &LogicalPlan, session: &dyn Session) -> Result<Arc<dyn ExecutionPlan>> {
        DefaultPhysicalPlanner::with_extension_planners(extension_planners()).create_physical_plan(plan, session).await
    }
}

#[tokio::test]
async fn a_host_keeps_its_query_planner() {
    let state = SessionStateBuilder::new_with_default_features().with_query_planner(Arc::new(HostPlanner)).build();
    let session = SessionContext::new_with_state(state);
    let env = TableEnvironment::builder().session(&session).keep_query_planner().build().unwrap();
    assert_eq!(format!("{:?}", session.state().query_planner()), "HostPlanner");
    run(&env, "CREATE TABLE t (a INT, b INT)").await;
    let described = env.execute_sql("DESCRIBE t").await.unwrap().into_data_frame().unwrap();
    assert_eq!(described.count().await.unwrap(), 2);
}
