//! Runs an executor's tasks so that they stop when they are cancelled, and tell when a shuffle file is lost.
//!
//! Ballista cancels a task by dropping its future, but the task's shuffle writer runs detached from that and goes on to
//! the end. So the writer's input is made to fail once the future is gone.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use ballista_core::JobId;
use ballista_core::client::BallistaClient;
use ballista_core::client_pool::{BallistaClientPool, PooledClient};
use ballista_core::execution_plans::ShuffleReaderExec;
use ballista_core::extension::BallistaConfigGrpcEndpoint;
use ballista_core::serde::protobuf::{ShuffleWritePartition, TaskColumnStats};
use ballista_core::utils::GrpcClientConfig;
use ballista_executor::execution_engine::{DefaultExecutionEngine, ExecutionEngine, QueryStageExecutor};
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::error::Result;
use datafusion::execution::TaskContext;
use datafusion::physical_plan::metrics::MetricsSet;
use datafusion::physical_plan::{ExecutionPlan, replace_children_if_necessary};
use datafusion::prelude::SessionConfig;
use parking_lot::Mutex;
use tokio::sync::watch;

use crate::cluster::step::{Step, StepExec};

pub(super) struct Engine(DefaultExecutionEngine);

impl Engine {
    pub(super) fn new() -> Self {
        Self(DefaultExecutionEngine::with_client_pool(Arc::new(Connections::default())))
    }
}

impl ExecutionEngine for Engine {
    fn create_query_stage_exec(
        &self,
        job: JobId,
        stage: usize,
        task: usize,
        partitions: Vec<usize>,
        writer: Arc<dyn ExecutionPlan>,
        work_dir: &str,
        config: &SessionConfig,
    ) -> Result<Arc<dyn QueryStageExecutor>> {
        let mark_fetch = |node: Arc<dyn ExecutionPlan>| match node.is::<ShuffleReaderExec>() {
            true => Ok(Transformed::yes(StepExec::plan(Step::Fetch, vec![node])?)),
            false => Ok(Transformed::no(node)),
        };
        let (writer, (running, stopped)) = (writer.transform_up(mark_fetch)?.data, watch::channel(()));
        let until_stopped = |input| StepExec::plan(Step::Until(stopped.clone()), vec![Arc::clone(input)]);
        let inputs = writer.children().into_iter().map(until_stopped).collect::<Result<_, _>>()?;
        let writer = replace_children_if_necessary(writer, inputs)?;
        let inner = self.0.create_query_stage_exec(job, stage, task, partitions, writer, work_dir, config)?;
        Ok(Arc::new(Task { inner, running: Mutex::new(Some(running)) }))
    }
}

/// It passes on no reports of runtime statistics or window state, which only Ballista's adaptive planner asks for.
#[derive(Debug)]
struct Task {
    inner: Arc<dyn QueryStageExecutor>,
    running: Mutex<Option<watch::Sender<()>>>,
}

impl fmt::Display for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.inner, f)
    }
}

#[async_trait]
impl QueryStageExecutor for Task {
    async fn execute_query_stage(&self, task: usize, context: Arc<TaskContext>) -> Result<Vec<ShuffleWritePartition>> {
        let _running = self.running.lock().take();
        self.inner.execute_query_stage(task, context).await
    }

    fn collect_plan_metrics(&self) -> Vec<MetricsSet> {
        self.inner.collect_plan_metrics()
    }

    fn collect_column_stats(&self) -> Vec<TaskColumnStats> {
        self.inner.collect_column_stats()
    }
}

type Idle = HashMap<(String, u16), Vec<BallistaClient>>;

/// The idle connections to other executors. Ballista's own pool comes only with its own engine.
#[derive(Default)]
struct Connections(Arc<Mutex<Idle>>);

impl fmt::Debug for Connections {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Connections")
    }
}

#[async_trait]
impl BallistaClientPool for Connections {
    async fn acquire(
        &self,
        host: &str,
        port: u16,
        config: &GrpcClientConfig,
        customize: Option<Arc<BallistaConfigGrpcEndpoint>>,
    ) -> ballista_core::error::Result<PooledClient> {
        let (idle, address) = (Arc::clone(&self.0), (host.to_owned(), port));
        let known = idle.lock().get_mut(&address).and_then(Vec::pop);
        let (retries, pause) = (config.io_retries_times, config.io_retry_wait_time_ms);
        let (window, stream_window) = (config.initial_connection_window_size, config.initial_stream_window_size);
        let client = match known {
            Some(client) => client,
            None => {
                let size = config.max_message_size;
                BallistaClient::try_new(host, port, size, false, customize, retries, pause, window, stream_window)
                    .await?
            }
        };
        Ok(PooledClient::new(client, Box::new(move |client| idle.lock().entry(address).or_default().push(client))))
    }

    async fn evict_idle(&self) {
        self.0.lock().clear();
    }
}
