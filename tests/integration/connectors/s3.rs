//! Tables on an S3 server on loopback.

use std::sync::Arc;

use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto::Builder;
use s3s::auth::SimpleAuth;
use s3s::service::S3ServiceBuilder;
use tokio::net::TcpListener;

use super::Workspace;

/// Points the environment at a server, and gives an empty prefix there and the statements that lead to the server.
///
/// That is the one in `TEST_S3_ENDPOINT`, which must have the bucket and keys below, or else one that starts here.
pub(super) async fn connect(space: &Workspace) -> (String, String) {
    let endpoint = match std::env::var("TEST_S3_ENDPOINT") {
        Ok(endpoint) => endpoint,
        Err(_) => start_server(space).await,
    };
    let settings = [("endpoint", endpoint.as_str()), ("access-key", "test-access"), ("secret-key", "test-secret")];
    let script = settings.map(|(key, value)| format!("SET 's3.{key}' = '{value}';")).concat();
    crate::support::run(&space.env, &script).await;
    (format!("s3://bucket/{:x}", rand::random::<u64>()), script)
}

async fn start_server(space: &Workspace) -> String {
    std::fs::create_dir(space.path("bucket")).unwrap();
    let mut service = S3ServiceBuilder::new(s3s_fs::FileSystem::new(space.folder.path()).unwrap());
    service.set_auth(SimpleAuth::from_single("test-access", "test-secret"));
    let (service, listener) = (service.build(), TcpListener::bind("127.0.0.1:0").await.unwrap());
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    // This server's conditional writes are not atomic, so it takes one request at a time, and each to its end.
    let turn = Arc::new(tokio::sync::Mutex::new(()));
    let service = service_fn(move |request| {
        let (service, turn) = (service.clone(), Arc::clone(&turn));
        let answer = tokio::spawn(async move {
            let _turn = turn.lock().await;
            Service::call(&service, request).await
        });
        async { answer.await.unwrap() }
    });
    tokio::spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            let server = Builder::new(TokioExecutor::new());
            tokio::spawn(server.serve_connection(TokioIo::new(socket), service.clone()).into_owned());
        }
    });
    endpoint
}

#[tokio::test(flavor = "multi_thread")]
async fn tables_are_written_overwritten_and_read() {
    let space = Workspace::new(2);
    let (prefix, _) = connect(&space).await;
    for format in ["csv", "parquet"] {
        let (name, path) = (format!("{format}_table"), format!("{prefix}/{format}"));
        space.table_at(&name, "(n INT, k STRING) PARTITIONED BY (k)", &path, &format!("'{format}'")).await;
        space.rows(&format!("INSERT INTO {name} VALUES (1, 'a b'), (2, 'Köln')")).await;
        let reading = space.plan(&format!("SELECT n FROM {name} ORDER BY n")).await;
        space.rows(&format!("INSERT OVERWRITE {name} VALUES (3, 'a b')")).await;
        assert_eq!(space.finish(reading).await.unwrap(), ["1", "2"]);
        assert_eq!(space.rows(&format!("SELECT * FROM {name} ORDER BY n")).await, ["2|Köln", "3|a b"]);
    }
    space.assert_fails("SELECT * FROM csv_table /*+ OPTIONS('s3.secret-key' = 'wrong') */", "403").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_large_object_is_written_in_parts_and_read_by_its_name() {
    let space = Workspace::new(2);
    let (prefix, _) = connect(&space).await;
    space.put("source", format!("{}\n", "x".repeat(99_999)).repeat(90));
    space.table("source", "(line STRING)", "'raw'").await;
    space.table_at("uploaded", "(line STRING, name STRING METADATA FROM 'file.name' VIRTUAL)", &prefix, "'raw'").await;
    space.rows("INSERT INTO uploaded SELECT * FROM source ORDER BY line LIMIT 90").await;
    let name = space.rows("SELECT DISTINCT name FROM uploaded").await.concat();
    space.table_at("copied", "(line STRING)", &format!("{prefix}/{name}"), "'raw'").await;
    assert_eq!(space.rows("SELECT COUNT(*), MIN(CHAR_LENGTH(line)) FROM copied").await, ["90|99999"]);
}
