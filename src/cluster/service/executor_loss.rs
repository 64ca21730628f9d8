//! Cancels the jobs whose shuffle files went with an executor, so that their clients submit them again.
//!
//! Ballista would roll the reading stage back and compute the lost files anew. But it then never frees the cores of the
//! tasks that it has dropped, and so hangs. And rows that are computed twice need not fall into the same partitions.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use ballista_core::JobId;
use ballista_core::error::Result;
use ballista_core::serde::protobuf::ExecutorHeartbeat;
use ballista_core::serde::scheduler::{ExecutorData, ExecutorMetadata};
use ballista_scheduler::cluster::{BoundTask, ClusterState, ClusterStateEventStream, ExecutorSlot};
use ballista_scheduler::config::TaskDistributionPolicy;
use ballista_scheduler::state::task_manager::JobInfoCache;

use super::scheduler::Server;

/// Ballista's own state, with a step before the removal of an executor.
pub(super) struct CancelOnLoss {
    pub state: Arc<dyn ClusterState>,
    pub scheduler: OnceLock<Server>,
}

async fn cancel_dependent_jobs(scheduler: &Server, executor: &str) -> Result<()> {
    for (id, job) in scheduler.state.task_manager.get_running_job_cache().iter() {
        let mut trial = job.execution_graph.read().await.cloned();
        let before: HashSet<usize> = trial.running_stages().into_iter().collect();
        // Repeating tasks of a stage that nothing has read yet is sound.
        if trial.reset_stages_on_lost_executor(executor).is_err()
            || before != trial.running_stages().into_iter().collect()
        {
            scheduler.cancel_job(id.clone()).await?;
        }
    }
    Ok(())
}

#[async_trait]
impl ClusterState for CancelOnLoss {
    /// The scheduler handles events in order, so it hears of the cancellations before it hears of the loss.
    async fn remove_executor(&self, executor: &str) -> Result<()> {
        self.state.remove_executor(executor).await?;
        // With no executor left, Ballista fails the jobs unless one comes back soon.
        match self.scheduler.get().filter(|_| !self.state.executor_heartbeats().is_empty()) {
            Some(scheduler) => cancel_dependent_jobs(scheduler, executor).await,
            None => Ok(()),
        }
    }

    async fn init(&self) -> Result<()> {
        self.state.init().await
    }

    async fn bind_schedulable_tasks(
        &self,
        distribution: TaskDistributionPolicy,
        jobs: Arc<HashMap<JobId, JobInfoCache>>,
        executors: Option<HashSet<String>>,
    ) -> Result<Vec<BoundTask>> {
        self.state.bind_schedulable_tasks(distribution, jobs, executors).await
    }

    async fn unbind_tasks(&self, slots: Vec<ExecutorSlot>) -> Result<()> {
        self.state.unbind_tasks(slots).await
    }

    async fn register_executor(&self, metadata: ExecutorMetadata, data: ExecutorData) -> Result<()> {
        self.state.register_executor(metadata, data).await
    }

    async fn save_executor_metadata(&self, metadata: ExecutorMetadata) -> Result<()> {
        self.state.save_executor_metadata(metadata).await
    }

    async fn get_executor_metadata(&self, executor: &str) -> Result<ExecutorMetadata> {
        self.state.get_executor_metadata(executor).await
    }

    async fn registered_executor_metadata(&self) -> Vec<ExecutorMetadata> {
        self.state.registered_executor_metadata().await
    }

    async fn save_executor_heartbeat(&self, heartbeat: ExecutorHeartbeat) -> Result<()> {
        self.state.save_executor_heartbeat(heartbeat).await
    }

    fn executor_heartbeats(&self) -> HashMap<String, ExecutorHeartbeat> {
        self.state.executor_heartbeats()
    }

    fn get_executor_heartbeat(&self, executor: &str) -> Option<ExecutorHeartbeat> {
        self.state.get_executor_heartbeat(executor)
    }

    async fn cluster_state_events(&self) -> Result<ClusterStateEventStream> {
        self.state.cluster_state_events().await
    }
}
