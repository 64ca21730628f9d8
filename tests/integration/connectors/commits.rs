//! Commits on a local disk, beside other statements and processes.

use std::fs;
use std::path::Path;

use super::{Workspace, files_in};

/// Rows that would take years to write.
const FLOOD: &str =
    "CREATE TABLE flood (n BIGINT) WITH ('connector' = 'datagen', 'number-of-rows' = '1000000000000000')";

fn staged_files(space: &Workspace) -> usize {
    files_in(&space.path("t")).iter().filter(|name| name.starts_with(".part-")).count()
}

pub(super) async fn wait_until(condition: impl Fn() -> bool) {
    while !condition() {
        tokio::time::sleep(std::time::Duration::from_millis(5)).await;
    }
}

#[tokio::test]
async fn a_cancelled_write_leaves_nothing_behind() {
    let space = Workspace::new(2);
    space.put("t/old", "1\n");
    space.table("t", "(n BIGINT)", "'csv'").await;
    space.rows(FLOOD).await;
    tokio::select! {
        outcome = space.try_rows("INSERT OVERWRITE t SELECT n FROM flood") => panic!("it ended: {outcome:?}"),
        () = wait_until(|| staged_files(&space) > 0) => {}
    }
    wait_until(|| files_in(&space.path("t")) == ["old"]).await;
    assert_eq!(space.rows("SELECT * FROM t").await, ["1"]);
}

#[cfg(feature = "cli")]
#[tokio::test]
async fn the_next_statement_deletes_the_files_of_a_killed_client() {
    let space = Workspace::new(1);
    space.put("t/old", "1\n");
    let script = format!(
        "{FLOOD}; CREATE TABLE t (n BIGINT) WITH ('connector' = 'filesystem', 'path' = 't', 'format' = 'csv',
        'sink.rolling-policy.file-size' = '1 MB'); INSERT OVERWRITE t SELECT n FROM flood;"
    );
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_datafusion-flink"));
    command.current_dir(space.folder.path()).args(["-c", &script]).stderr(std::process::Stdio::null());
    let client = std::cell::RefCell::new(command.spawn().unwrap());
    wait_until(|| staged_files(&space) > 3 || client.borrow_mut().try_wait().unwrap().is_some()).await;
    let mut client = client.into_inner();
    client.kill().unwrap();
    client.wait().unwrap();

    assert!(staged_files(&space) > 3, "the client wrote nothing");
    space.table("t", "(n BIGINT)", "'csv'").await;
    space.rows("INSERT INTO t VALUES (2)").await;
    assert_eq!(space.rows("SELECT * FROM t ORDER BY n").await, ["1", "2"]);
    assert_eq!(files_in(&space.path("t")).len(), 2);
}

#[tokio::test]
async fn a_query_reads_its_version_to_the_end_and_the_last_reader_tidies_up() {
    let space = Workspace::new(1);
    space.put("t/old", "1\n");
    space.table("t", "(n INT)", "'csv'").await;
    let reading = space.plan("SELECT n FROM t UNION ALL SELECT n FROM t").await;
    space.rows("INSERT OVERWRITE t VALUES (2)").await;
    space.rows("INSERT OVERWRITE t SELECT n + 1 FROM t").await;
    assert_eq!(space.finish(reading).await.unwrap(), ["1", "1"]);
    wait_until(|| files_in(&space.path("t")).len() == 1).await;
    assert_eq!(space.rows("SELECT * FROM t").await, ["3"]);
}

#[tokio::test]
async fn an_overwrite_keeps_what_others_commit_meanwhile() {
    let space = Workspace::new(1);
    space.put("t/k=x/old", "1\n");
    space.table("t", "(n INT, k STRING) PARTITIONED BY (k)", "'csv'").await;
    let overwrite = "INSERT OVERWRITE t SELECT n + 10, k FROM t WHERE k = 'x'";
    for rival in ["INTO t VALUES (2, 'x')", "OVERWRITE t PARTITION (k = 'x') SELECT n FROM t WHERE n = 2"] {
        let planned = space.plan(overwrite).await;
        space.rows(&format!("INSERT {rival}")).await;
        assert!(space.finish(planned).await.unwrap_err().to_string().contains("Another writer has changed"));
    }
    let planned = space.plan(overwrite).await;
    space.rows("INSERT INTO t VALUES (3, 'y')").await;
    space.finish(planned).await.unwrap();
    assert_eq!(space.rows("SELECT * FROM t ORDER BY k").await, ["12|x", "3|y"]);
}

#[tokio::test]
async fn inserts_of_one_set_into_one_folder_commit_together() {
    let space = Workspace::new(1);
    space.put("t/old", "1\n");
    space.table("t", "(n INT)", "'csv'").await;
    space.table_at("same", "(n INT)", space.path("t/../t/").to_str().unwrap(), "'csv'").await;
    let inserts = "INSERT OVERWRITE t VALUES (2); INSERT INTO same VALUES (3); INSERT OVERWRITE same VALUES (4);";
    space.rows(&format!("EXECUTE STATEMENT SET BEGIN {inserts} END")).await;
    assert_eq!(space.rows("SELECT * FROM t ORDER BY n").await, ["2", "3", "4"]);
}

#[cfg(unix)]
#[tokio::test]
async fn an_overwrite_deletes_nothing_behind_a_link() {
    let space = Workspace::new(1);
    space.put("elsewhere/kept", "1\n");
    space.put("t/old", "2\n");
    space.table("t", "(n INT)", "'csv'").await;
    std::os::unix::fs::symlink("../elsewhere", space.path("t/folder")).unwrap();
    space.assert_fails("INSERT OVERWRITE t VALUES (3)", "behind the link").await;
    assert_eq!(space.rows("SELECT * FROM t ORDER BY n").await, ["1", "2"]);

    fs::remove_file(space.path("t/folder")).unwrap();
    std::os::unix::fs::symlink("../elsewhere/kept", space.path("t/file")).unwrap();
    let reading = space.plan("SELECT n FROM t ORDER BY n").await;
    space.rows("INSERT OVERWRITE t VALUES (3)").await;
    assert_eq!(space.finish(reading).await.unwrap(), ["1", "2"]);
    assert_eq!(space.rows("SELECT * FROM t").await, ["3"]);
    assert_eq!(files_in(&space.path("elsewhere")), ["kept"]);
}

#[tokio::test]
async fn a_write_that_could_not_be_read_or_moved_is_refused() {
    let space = Workspace::new(1);
    space.put("t/old.csv", "1\n");
    space.table("t", "(n INT)", "'csv', 'source.path.regex-pattern' = '.*[.]csv'").await;
    space.assert_fails("INSERT OVERWRITE t SELECT n + 1 FROM t", "could not read what it writes").await;
    assert_eq!(files_in(&space.path("t")), ["old.csv"]);

    space.table("p", "(n INT, k STRING) PARTITIONED BY (k)", "'csv'").await;
    space.assert_fails("INSERT INTO p VALUES (1, 'a'), (2, REPEAT('b', 300))", "Cannot write").await;
    assert_eq!(files_in(&space.path("p")), [""; 0]);
}

/// A statement set that was killed just after its commit point, as format version 1 stores it.
async fn stored_sample() -> Workspace {
    let (space, sample) = (Workspace::new(1), Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/journals/1"));
    files_in(&sample).iter().for_each(|file| space.put(file, fs::read(sample.join(file)).unwrap()));
    space.table("a", "(n INT, k STRING) PARTITIONED BY (k)", "'csv'").await;
    space.table("b", "(n INT)", "'csv'").await;
    space
}

const RECORD: &str = "a/.datafusion-flink-journal/000000000001.json";

#[tokio::test]
async fn a_stored_journal_is_completed() {
    let space = stored_sample().await;
    assert_eq!(space.rows("SELECT * FROM b ORDER BY n").await, ["3", "30"]);
    assert_eq!(space.rows("SELECT * FROM a ORDER BY n").await, ["2|y", "10|x"]);
    wait_until(|| files_in(space.folder.path()).len() == 4).await;
}

#[tokio::test]
async fn a_follower_whose_leader_is_gone_keeps_its_old_rows() {
    let space = stored_sample().await;
    fs::remove_dir_all(space.path("a")).unwrap();
    space.rows("INSERT INTO b VALUES (4)").await;
    assert_eq!(space.rows("SELECT * FROM b ORDER BY n").await, ["3", "4"]);
}

#[tokio::test]
async fn a_record_that_is_newer_or_reaches_outside_is_refused() {
    for (from, to, message) in
        [("\"version\":1", "\"version\":2", "format version 2"), ("\"k=x/", "\"../b/", "no commit can touch")]
    {
        let space = stored_sample().await;
        space.put(RECORD, fs::read_to_string(space.path(RECORD)).unwrap().replace(from, to));
        let before = files_in(space.folder.path());
        space.assert_fails("SELECT * FROM a", message).await;
        space.assert_fails("INSERT INTO a VALUES (1, 'x')", message).await;
        assert_eq!(files_in(space.folder.path()), before);
    }
}

#[cfg(all(feature = "cli", unix))]
#[tokio::test]
async fn after_a_signal_the_exit_status_tells_whether_the_table_changed() {
    const PARTITIONS: usize = 400;
    let table = "CREATE TABLE t (v STRING, k BIGINT) PARTITIONED BY (k)
        WITH ('connector' = 'filesystem', 'path' = 't', 'format' = 'csv')";
    for (signal, is_in_commit) in [("-INT", true), ("-TERM", true), ("-INT", false), ("-TERM", false)] {
        let space = Workspace::new(1);
        (0..PARTITIONS).for_each(|k| space.put(&format!("t/k={k}/old"), "old\n"));
        let rows = if is_in_commit { "k FROM t" } else { "CAST(0 AS BIGINT) FROM flood" };
        let script = format!("{FLOOD}; {table}; INSERT OVERWRITE t SELECT 'new', {rows}");
        let mut command = crate::support::client();
        command.current_dir(space.folder.path()).args(["-c", &script]).stderr(std::process::Stdio::null());
        let mut client = command.spawn().unwrap();
        let is_due = || match is_in_commit {
            true => files_in(&space.path("t/k=0")) != ["old"],
            false => staged_files(&space) > 0,
        };
        wait_until(is_due).await;
        std::process::Command::new("kill").args([signal, &client.id().to_string()]).status().unwrap();
        assert_eq!(client.wait().unwrap().success(), is_in_commit, "{signal}");
        let files = files_in(&space.path("t"));
        assert_eq!(files.len(), PARTITIONS, "{signal}");
        assert!(files.iter().all(|file| file.ends_with("old") != is_in_commit), "{signal}");
    }
}
