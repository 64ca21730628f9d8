//! Tables in files, and the other connectors.

mod commits;
mod datagen;
mod reading;
#[cfg(feature = "cli")]
mod rivals;
#[cfg(feature = "s3")]
mod s3;
#[cfg(feature = "s3")]
mod s3_commits;
#[cfg(feature = "s3")]
mod s3_model;
mod typed_files;
mod writing;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use datafusion::physical_plan::{ExecutionPlan, collect};
use datafusion::prelude::{SessionConfig, SessionContext};
use datafusion_flink::{Result, TableEnvironment};
use tempfile::TempDir;

/// An environment in UTC with a folder of its own.
struct Workspace {
    env: TableEnvironment,
    folder: TempDir,
}

impl Workspace {
    fn new(cores: usize) -> Self {
        let session = SessionContext::new_with_config(SessionConfig::new().with_target_partitions(cores));
        let env = TableEnvironment::builder().session(&session).set("table.local-time-zone", "UTC").build().unwrap();
        Self { env, folder: TempDir::new().unwrap() }
    }

    fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join(relative)
    }

    fn put(&self, relative: &str, bytes: impl AsRef<[u8]>) {
        let path = self.path(relative);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }

    /// Declares a table in the folder of its name. `options` starts with the format's name.
    async fn table(&self, name: &str, columns: &str, options: &str) {
        self.table_at(name, columns, self.path(name).to_str().unwrap(), options).await;
    }

    async fn table_at(&self, name: &str, columns: &str, path: &str, options: &str) {
        let options = format!("'connector' = 'filesystem', 'path' = '{path}', 'format' = {options}");
        self.rows(&format!("CREATE TABLE {name} {columns} WITH ({options})")).await;
    }

    /// The rows as they are printed, with `|` between the cells.
    async fn try_rows(&self, sql: &str) -> Result<Vec<String>> {
        let mut printed = Vec::new();
        self.env.execute_sql(sql).await?.write_to(&mut printed).await?;
        let printed = String::from_utf8(printed).unwrap();
        let cells = |line: &str| line.trim_matches('|').split('|').map(str::trim).collect::<Vec<_>>().join("|");
        Ok(printed.lines().filter(|line| line.starts_with('|')).skip(1).map(cells).collect())
    }

    async fn rows(&self, sql: &str) -> Vec<String> {
        self.try_rows(sql).await.unwrap_or_else(|error| panic!("{sql}: {error}"))
    }

    /// Plans a statement in DataFusion's dialect, which lists its tables and reads no rows.
    async fn plan(&self, sql: &str) -> Arc<dyn ExecutionPlan> {
        self.env.session_context().sql(sql).await.unwrap().create_physical_plan().await.unwrap()
    }

    async fn finish(&self, plan: Arc<dyn ExecutionPlan>) -> Result<Vec<String>> {
        Ok(crate::support::batch_rows(&collect(plan, self.env.session_context().task_ctx()).await?))
    }

    async fn assert_fails(&self, sql: &str, expected: &str) {
        let message = self.try_rows(sql).await.unwrap_err().to_string();
        assert!(message.contains(expected), "{sql}: {message}");
    }

    /// Declares the table `numbers`, whose column `n` counts from 1.
    async fn numbers(&self, last: u64) {
        let sequence = format!("'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '{last}'");
        self.rows(&format!("CREATE TABLE numbers (n BIGINT) WITH ('connector' = 'datagen', {sequence})")).await;
    }
}

/// The paths of all files below a folder, hidden ones too, in order.
fn files_in(folder: &Path) -> Vec<String> {
    let found = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    let files = found.filter(|entry| entry.file_type().is_file());
    files.map(|file| file.path().strip_prefix(folder).unwrap().to_str().unwrap().to_owned()).collect()
}
