//! What only a cluster can get wrong. `tests/conformance.rs` runs the cases on one.

mod services;

use std::net::TcpListener;
use std::path::Path;
use std::time::Duration;

use datafusion_flink::TableEnvironment;
use services::Cluster;

use crate::support::{client, environment, failure, quoted, rows, run};

async fn on_cluster(address: &str, script: &str) -> TableEnvironment {
    let env = TableEnvironment::builder().cluster(address).build().unwrap();
    run(&env, script).await;
    env
}

/// A table `numbers` that counts from 0 in eight files, and a table `copy` with the row -1.
fn tables(folder: &Path, count: usize) -> String {
    ["numbers", "copy"].iter().for_each(|name| std::fs::create_dir(folder.join(name)).unwrap());
    for file in 0..8 {
        let text: String = (file..count).step_by(8).map(|number| format!("{number}\n")).collect();
        std::fs::write(folder.join(format!("numbers/{file}.csv")), text).unwrap();
    }
    std::fs::write(folder.join("copy/old.csv"), "-1\n").unwrap();
    let create = |name| {
        let path = quoted(folder.join(name).to_str().unwrap());
        format!("CREATE TABLE {name} (n BIGINT) WITH ('connector' = 'filesystem', 'path' = {path}, 'format' = 'csv');")
    };
    create("numbers") + &create("copy")
}

fn hidden_files(folder: &Path) -> usize {
    let names = folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    names.filter(|name| name.to_string_lossy().starts_with(['.', '_'])).count()
}

#[tokio::test(flavor = "multi_thread")]
async fn an_insert_outlives_an_executor_and_writes_each_row_once() {
    const COUNT: usize = 2_000_000;
    let (folder, mut cluster) =
        (tempfile::tempdir().unwrap(), Cluster::start(&["--executor-timeout-seconds=5"]).unwrap());
    let (script, copy) = (tables(folder.path(), COUNT), folder.path().join("copy"));
    let env = on_cluster(&cluster.address, &script).await;
    let insert = tokio::spawn(async move { run(&env, "INSERT INTO copy SELECT n FROM numbers").await });
    // An executor runs two tasks at a time, so by now each has some work done or under way.
    while hidden_files(&copy) < 5 && !insert.is_finished() {
        tokio::time::sleep(Duration::from_millis(2)).await;
    }
    cluster.processes[1].kill().unwrap();
    assert!(!insert.is_finished(), "the job ended before the executor did");
    insert.await.unwrap();

    let summary = "SELECT COUNT(*), COUNT(DISTINCT n), MIN(n), MAX(n) FROM copy";
    assert_eq!(rows(&environment(&script).await, summary).await, [format!("{0},{0},-1,{1}", COUNT + 1, COUNT - 1)]);
    assert_eq!(hidden_files(&copy), 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_failed_job_tells_why_and_leaves_the_table_as_it_was() {
    let (folder, cluster) = (tempfile::tempdir().unwrap(), Cluster::start(&[]).unwrap());
    let env = on_cluster(&cluster.address, &tables(folder.path(), 400_000)).await;
    std::fs::write(folder.path().join("numbers/last.csv"), "1\nmany\n").unwrap();
    for verb in ["INTO", "OVERWRITE"] {
        let error = failure(&env, &format!("INSERT {verb} copy SELECT n FROM numbers")).await.to_string();
        assert!(error.contains("last.csv") && error.contains("'many'") && !error.contains("External("), "{error}");
        assert_eq!(rows(&env, "SELECT n FROM copy").await, ["-1"]);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn tables_that_only_the_client_has_are_shipped_or_refused() {
    let cluster = Cluster::start(&[]).unwrap();
    let counting = |name, last| {
        let options = format!("'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '{last}'");
        format!("CREATE TABLE {name} (n BIGINT) WITH ('connector' = 'datagen', {options});")
    };
    let endless = "CREATE TABLE endless (n BIGINT) WITH ('connector' = 'datagen');";
    let env = on_cluster(&cluster.address, &(counting("few", 100) + &counting("many", 2_000_000) + endless)).await;
    assert_eq!(rows(&env, "SELECT SUM(n) FROM few").await, ["5050"]);
    assert!(failure(&env, "SELECT SUM(n) FROM many").await.to_string().contains("only this client has"));
    assert!(failure(&env, "SELECT n FROM endless").await.to_string().contains("unbounded"));
}

#[tokio::test(flavor = "multi_thread")]
async fn an_expression_that_is_too_deep_for_protobuf_is_refused() {
    let cluster = Cluster::start(&[]).unwrap();
    let env = on_cluster(&cluster.address, "").await;
    let nested = |depth| format!("SELECT {}s{} FROM (VALUES ('a')) t (s)", "UPPER(".repeat(depth), ")".repeat(depth));
    assert_eq!(rows(&env, &nested(35)).await, ["A"]);
    assert!(failure(&env, &nested(80)).await.to_string().contains("nested too deeply"));
}

#[tokio::test(flavor = "multi_thread")]
async fn windows_give_the_local_result() {
    let (folder, cluster) = (tempfile::tempdir().unwrap(), Cluster::start(&[]).unwrap());
    let script = tables(folder.path(), 12);
    let query = "SELECT n, LAG(n) OVER (ORDER BY n), LAG(n, 2) OVER (ORDER BY n DESC), FIRST_VALUE(odd) OVER near,
          LAST_VALUE(odd) OVER near, LISTAGG(CAST(odd AS STRING)) OVER near, ARRAY_AGG(odd IGNORE NULLS) OVER near,
          COUNT(DISTINCT odd, n) OVER near
        FROM (SELECT n, IF(n % 2 = 1, n, CAST(NULL AS BIGINT)) AS odd FROM numbers)
        WINDOW near AS (ORDER BY n ROWS 3 PRECEDING) ORDER BY n";
    let remote = rows(&on_cluster(&cluster.address, &script).await, query).await;
    assert_eq!(remote, rows(&environment(&script).await, query).await);
    assert_eq!(remote[4], "4,3,6,1,3,1,3,[1, 3],2");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_scheduler_that_is_silent_or_gone_fails_queries_and_no_other_statement() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = silent.local_addr().unwrap().to_string();
    let env = on_cluster(&format!("df://{address}"), "CREATE VIEW v AS SELECT 1 AS n").await;
    assert_eq!(rows(&env, "DESCRIBE v").await.len(), 1);
    assert!(failure(&env, "SELECT * FROM v").await.to_string().contains(&format!("scheduler at {address}")));
    drop(silent);
    assert!(failure(&env, "SELECT * FROM v").await.to_string().contains("Cannot reach the scheduler"));
}

/// `lose` is called while the stage after a shuffle runs.
async fn lose_shuffle_files(lose: fn(&mut Cluster)) {
    const COUNT: usize = 200_000;
    let mut cluster = Cluster::start(&["--executor-timeout-seconds=5"]).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let (script, copy) = (tables(folder.path(), COUNT), folder.path().join("copy"));
    let env = on_cluster(&cluster.address, &script).await;
    let sql =
        "INSERT OVERWRITE copy SELECT n FROM numbers GROUP BY n HAVING SHA256(CAST(n * COUNT(*) AS STRING)) <> ''";
    let writer = env.clone();
    let insert = tokio::spawn(async move { run(&writer, sql).await });
    while hidden_files(&copy) < 4 && !insert.is_finished() {
        tokio::time::sleep(Duration::from_millis(2)).await;
    }
    lose(&mut cluster);
    assert!(!insert.is_finished(), "the job ended before the loss");
    insert.await.unwrap();
    assert_eq!(
        rows(&env, "SELECT COUNT(*), COUNT(DISTINCT n), MIN(n) FROM copy").await,
        [format!("{COUNT},{COUNT},0")]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_job_outlives_an_executor_that_holds_its_shuffle_files() {
    lose_shuffle_files(|cluster| cluster.processes[1].kill().unwrap()).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_job_outlives_shuffle_files_that_cannot_be_fetched() {
    lose_shuffle_files(|cluster| {
        let found = walkdir::WalkDir::new(cluster.work.path()).into_iter().flatten();
        found.filter(|entry| entry.file_type().is_file()).for_each(|file| drop(std::fs::remove_file(file.path())));
    })
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_job_stops_on_the_executors_when_its_client_is_killed() {
    let (folder, cluster) = (tempfile::tempdir().unwrap(), Cluster::start(&[]).unwrap());
    let (script, copy) = (tables(folder.path(), 200_000), folder.path().join("copy"));
    // It would take hours, on every core of the cluster.
    let sql = format!("{script} INSERT INTO copy SELECT a.n FROM numbers a, numbers b WHERE MOD(a.n + b.n, 1000) = 0");
    let mut process = client().args(["-q", "--cluster", &cluster.address, "-c", &sql]).spawn().unwrap();
    while hidden_files(&copy) < 2 {
        assert!(process.try_wait().unwrap().is_none());
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
    process.kill().and_then(|()| process.wait()).unwrap();
    // A task deletes its files when it stops, which leaves the journal.
    while hidden_files(&copy) > 1 {
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
    assert_eq!(rows(&on_cluster(&cluster.address, &script).await, "SELECT n FROM copy").await, ["-1"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_batch_may_be_larger_than_a_message() {
    let (folder, cluster) = (tempfile::tempdir().unwrap(), Cluster::start(&[]).unwrap());
    let env = on_cluster(&cluster.address, &tables(folder.path(), 8)).await;
    let long = rows(&env, "SELECT REPEAT(CAST(n AS STRING), 20000000) FROM numbers WHERE n = 7").await;
    assert!(long == ["7".repeat(20_000_000)]);
}

#[cfg(unix)]
#[test]
fn work_folders_are_private() {
    use std::os::unix::fs::PermissionsExt;

    let cluster = Cluster::start(&[]).unwrap();
    let folders = walkdir::WalkDir::new(cluster.work.path()).min_depth(1).into_iter().flatten();
    let modes: Vec<_> = folders.map(|folder| folder.path().metadata().unwrap().permissions().mode() & 0o777).collect();
    assert_eq!(modes, [0o700; 4]);
}

const TOKEN: &str = "DATAFUSION_FLINK_CLUSTER_TOKEN";

#[test]
fn a_service_beyond_loopback_needs_a_token() {
    for service in ["scheduler", "executor"] {
        let output = client().args([service, "--bind-host", "0.0.0.0"]).env_remove(TOKEN).output().unwrap();
        assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains(TOKEN));
    }
}

/// The executors are called at 127.0.0.2, which like any address but 127.0.0.1 leads through the check of the token.
#[cfg(target_os = "linux")]
#[tokio::test(flavor = "multi_thread")]
async fn every_port_asks_for_the_token() {
    const SECRET: &str = "a secret of some length";
    let open = Cluster::start_with(&[], |command| {
        command.args(["--bind-host=0.0.0.0", "--external-host=127.0.0.2"]).env(TOKEN, SECRET)
    });
    let (folder, cluster) = (tempfile::tempdir().unwrap(), open.unwrap());
    let sql = tables(folder.path(), 100) + "SELECT COUNT(DISTINCT n) AS c FROM numbers";
    let ask = |port: u16, token: &str| {
        let mut command = client();
        command.args(["-q", "--format=csv", &format!("--cluster=df://127.0.0.2:{port}"), "-c", &sql]).env(TOKEN, token);
        command.output().map(|output| String::from_utf8_lossy_owned([output.stdout, output.stderr].concat())).unwrap()
    };
    assert_eq!(ask(cluster.ports[0], SECRET), "c\n100\n");
    for (port, token) in [(0, ""), (0, "another secret of some length"), (2, "")] {
        assert!(ask(cluster.ports[port], token).contains("must hold the cluster's token"), "{port}");
    }
    let flight = tonic::transport::Endpoint::from_shared(format!("http://127.0.0.2:{}", cluster.ports[1])).unwrap();
    let mut flight = arrow_flight::flight_service_client::FlightServiceClient::new(flight.connect().await.unwrap());
    assert_eq!(flight.list_actions(arrow_flight::Empty {}).await.unwrap_err().code(), tonic::Code::Unauthenticated);
}
