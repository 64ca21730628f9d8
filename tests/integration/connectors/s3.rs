//! Tables on an S3 server that the test starts on loopback.

use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto::Builder;
use s3s::auth::SimpleAuth;
use s3s::service::S3ServiceBuilder;
use tokio::net::TcpListener;

use super::{Workspace, files_in};

/// Serves the workspace's folder `bucket`, and points the environment at the server.
async fn start_server(space: &Workspace) {
    std::fs::create_dir(space.path("bucket")).unwrap();
    let mut service = S3ServiceBuilder::new(s3s_fs::FileSystem::new(space.folder.path()).unwrap());
    service.set_auth(SimpleAuth::from_single("test-access", "test-secret"));
    let (service, listener) = (service.build(), TcpListener::bind("127.0.0.1:0").await.unwrap());
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            let server = Builder::new(TokioExecutor::new());
            tokio::spawn(server.serve_connection(TokioIo::new(socket), service.clone()).into_owned());
        }
    });
    for (key, value) in [("endpoint", endpoint.as_str()), ("access-key", "test-access"), ("secret-key", "test-secret")]
    {
        space.rows(&format!("SET 's3.{key}' = '{value}'")).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn tables_are_written_overwritten_and_read() {
    let space = Workspace::new(2);
    start_server(&space).await;
    for format in ["csv", "parquet"] {
        let (name, path) = (format!("{format}_table"), format!("s3://bucket/{format}"));
        space.table_at(&name, "(n INT, k STRING) PARTITIONED BY (k)", &path, &format!("'{format}'")).await;
        space.rows(&format!("INSERT INTO {name} VALUES (1, 'a b'), (2, 'Köln')")).await;
        space.rows(&format!("INSERT OVERWRITE {name} VALUES (3, 'a b')")).await;
        assert_eq!(space.rows(&format!("SELECT * FROM {name} ORDER BY n")).await, ["2|Köln", "3|a b"]);
        assert_eq!(files_in(&space.path("bucket").join(format)).len(), 2);
    }
    space.assert_fails("SELECT * FROM csv_table /*+ OPTIONS('s3.secret-key' = 'wrong') */", "403").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_named_object_is_copied_in_several_parts() {
    let space = Workspace::new(2);
    start_server(&space).await;
    space.put("bucket/one.log", format!("{}\n", "x".repeat(99_999)).repeat(90));
    space.table_at("one_object", "(line STRING)", "s3://bucket/one.log", "'raw'").await;
    space.table_at("copied", "(line STRING)", "s3://bucket/copied", "'raw'").await;
    space.rows("INSERT INTO copied SELECT * FROM one_object").await;
    assert_eq!(space.rows("SELECT COUNT(*), MIN(CHAR_LENGTH(line)) FROM copied").await, ["90|99999"]);
}
