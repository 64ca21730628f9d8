//! A statement changes all of its tables or none, whatever goes wrong and whenever.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicIsize, Ordering};

use async_trait::async_trait;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use object_store::memory::InMemory;
use object_store::path::Path;
use object_store::{
    CopyOptions, GetOptions, GetResult, ListResult, MultipartUpload, ObjectMeta, ObjectStore, PutMultipartOptions,
    PutOptions, PutPayload, PutResult, Result,
};

use super::{Workspace, files_in};

/// A store in which one call that changes something fails, either before or after taking effect.
#[derive(Debug, Clone)]
struct Faulty {
    inner: Arc<InMemory>,
    calls_until_fault: Arc<AtomicIsize>,
    takes_effect: bool,
}

impl Faulty {
    async fn change<T>(&self, call: impl Future<Output = Result<T>>) -> Result<T> {
        if self.calls_until_fault.fetch_sub(1, Ordering::SeqCst) != 0 {
            return call.await;
        }
        if self.takes_effect {
            call.await?;
        }
        Err(object_store::Error::Generic { store: "faulty", source: "no space left".into() })
    }

    async fn names(&self) -> Vec<Path> {
        self.inner.list(None).map_ok(|object| object.location).try_collect().await.unwrap()
    }
}

impl fmt::Display for Faulty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Faulty")
    }
}

#[async_trait]
impl ObjectStore for Faulty {
    async fn put_opts(&self, path: &Path, payload: PutPayload, options: PutOptions) -> Result<PutResult> {
        self.change(self.inner.put_opts(path, payload, options)).await
    }

    async fn put_multipart_opts(&self, path: &Path, options: PutMultipartOptions) -> Result<Box<dyn MultipartUpload>> {
        self.change(self.inner.put_multipart_opts(path, options)).await
    }

    async fn copy_opts(&self, from: &Path, to: &Path, options: CopyOptions) -> Result<()> {
        self.change(self.inner.copy_opts(from, to, options)).await
    }

    fn delete_stream(&self, paths: BoxStream<'static, Result<Path>>) -> BoxStream<'static, Result<Path>> {
        let store = self.clone();
        let delete = move |path: Path| {
            let store = store.clone();
            async move { store.change(object_store::ObjectStoreExt::delete(&store.inner, &path)).await.map(|()| path) }
        };
        paths.and_then(delete).boxed()
    }

    async fn get_opts(&self, path: &Path, options: GetOptions) -> Result<GetResult> {
        self.inner.get_opts(path, options).await
    }

    fn list(&self, prefix: Option<&Path>) -> BoxStream<'static, Result<ObjectMeta>> {
        self.inner.list(prefix)
    }

    async fn list_with_delimiter(&self, prefix: Option<&Path>) -> Result<ListResult> {
        self.inner.list_with_delimiter(prefix).await
    }
}

#[tokio::test]
async fn a_fault_at_any_step_leaves_all_tables_old_or_all_new() {
    const SET: &str =
        "EXECUTE STATEMENT SET BEGIN INSERT OVERWRITE a VALUES (10, 'x'), (20, 'y'); INSERT INTO b VALUES (30); END";
    const ALL: &str = "SELECT n FROM (SELECT n FROM a UNION ALL SELECT n FROM b) ORDER BY n";
    for takes_effect in [false, true] {
        let mut failures = 0;
        for step in 0.. {
            let space = Workspace::new(1);
            let store = Faulty { inner: Arc::default(), calls_until_fault: Arc::new((-1).into()), takes_effect };
            space
                .env
                .session_context()
                .register_object_store(&"test://store".parse().unwrap(), Arc::new(store.clone()));
            let marked = "'json', 'sink.partition-commit.policy.kind' = 'success-file'";
            space.table_at("a", "(n INT, k STRING) PARTITIONED BY (k)", "test://store/a", marked).await;
            space.table_at("b", "(n INT)", "test://store/b", "'csv'").await;
            space.rows("INSERT INTO a VALUES (1, 'x'), (2, 'z')").await;
            space.rows("INSERT INTO b VALUES (3)").await;
            let before = store.names().await;

            store.calls_until_fault.store(step, Ordering::SeqCst);
            if space.try_rows(SET).await.is_ok() {
                assert_eq!(space.rows(ALL).await, ["2", "3", "10", "20", "30"], "step {step}");
            } else {
                assert_eq!(space.rows(ALL).await, ["1", "2", "3"], "step {step}");
                assert_eq!(store.names().await, before, "step {step}");
                failures += 1;
            }
            if store.calls_until_fault.load(Ordering::SeqCst) >= 0 {
                break;
            }
        }
        // Four files are written and five are renamed, and a rename is a copy and a delete.
        assert_eq!(failures, 14);
    }
}

/// Rows that would take years to write.
const FLOOD: &str =
    "CREATE TABLE flood (n BIGINT) WITH ('connector' = 'datagen', 'number-of-rows' = '1000000000000000')";

async fn wait_until(condition: impl Fn() -> bool) {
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
        () = wait_until(|| files_in(&space.path("t")).len() > 1) => {}
    }
    wait_until(|| files_in(&space.path("t")) == ["old"]).await;
    assert_eq!(space.rows("SELECT * FROM t").await, ["1"]);
}

#[cfg(feature = "cli")]
#[tokio::test]
async fn a_killed_client_shows_no_partial_file() {
    let space = Workspace::new(1);
    space.put("t/old", "1\n");
    let script = format!(
        "{FLOOD}; CREATE TABLE t (n BIGINT) WITH ('connector' = 'filesystem', 'path' = 't', 'format' = 'csv',
        'sink.rolling-policy.file-size' = '1 MB'); INSERT OVERWRITE t SELECT n FROM flood;"
    );
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_datafusion-flink"));
    command.current_dir(space.folder.path()).args(["-c", &script]).stderr(std::process::Stdio::null());
    let client = std::cell::RefCell::new(command.spawn().unwrap());
    wait_until(|| files_in(&space.path("t")).len() > 4 || client.borrow_mut().try_wait().unwrap().is_some()).await;
    let mut client = client.into_inner();
    client.kill().unwrap();
    client.wait().unwrap();

    assert!(files_in(&space.path("t")).len() > 4, "the client wrote nothing");
    space.table("t", "(n BIGINT)", "'csv'").await;
    space.rows("INSERT INTO t VALUES (2)").await;
    assert_eq!(space.rows("SELECT * FROM t ORDER BY n").await, ["1", "2"]);
}
