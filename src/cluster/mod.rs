//! Runs plans on an Apache DataFusion Ballista cluster.
//!
//! The client makes the physical plan, since it lists the files and has the catalog. `prepare.rs` fits that plan to
//! Ballista, `codec.rs` encodes it, and `job.rs` submits it. Ballista cuts it into stages and schedules those.

mod codec;
mod job;
mod joins;
mod prepare;
#[cfg(feature = "cli")]
pub(crate) mod service;
mod step;
mod token;
mod windows;

use std::sync::Arc;

use datafusion::execution::{SessionState, SessionStateBuilder, TaskContext};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::analyze::AnalyzeExec;
use datafusion::physical_plan::explain::ExplainExec;
use token::Token;
use url::Url;

use crate::connector::delegate_write;
use crate::error::{Result, invalid};

/// The number of partitions where none is set. It is Ballista's own.
const DEFAULT_PARTITIONS: usize = 16;
const DEFAULT_PORT: u16 = 50050;
/// The largest message that Ballista's services take.
const MAX_MESSAGE_BYTES: usize = 16 << 20;
/// Tells the scheduler which job a call waits for.
const JOB_NAME_HEADER: &str = "x-job-name";

/// The way to a scheduler.
#[derive(Debug, Clone)]
pub(crate) struct Cluster {
    /// `HOST:PORT`
    address: String,
    token: Option<Token>,
}

impl Cluster {
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let url = Url::parse(text).ok().filter(|url| url.scheme() == "df" && matches!(url.path(), "" | "/"));
        let address = url.and_then(|url| Some(format!("{}:{}", url.host_str()?, url.port().unwrap_or(DEFAULT_PORT))));
        let address = address.ok_or_else(|| invalid!("A cluster's address is df://HOST:PORT, not '{text}'."))?;
        Ok(Self { address, token: Token::from_environment()? })
    }

    /// A session whose plans rely on nothing that one process's partitions share.
    pub(crate) fn planning_state(state: SessionState, has_parallelism: bool) -> SessionState {
        let mut config = state.config().clone();
        let options = config.options_mut();
        if !has_parallelism {
            options.execution.target_partitions = DEFAULT_PARTITIONS;
        }
        // Each task builds a broadcast side anew.
        options.optimizer.hash_join_single_partition_threshold = 16 << 20;
        options.optimizer.enable_round_robin_repartition = false;
        options.optimizer.prefer_existing_sort = false;
        options.optimizer.enable_physical_uncorrelated_scalar_subquery = false;
        options.optimizer.enable_dynamic_filter_pushdown = false;
        options.optimizer.enable_join_dynamic_filter_pushdown = false;
        options.optimizer.enable_topk_dynamic_filter_pushdown = false;
        options.optimizer.enable_aggregate_dynamic_filter_pushdown = false;
        let mut rules = state.physical_optimizers().to_vec();
        let after_join_selection = rules.iter().position(|rule| rule.name() == "join_selection").map_or(0, |at| at + 1);
        rules.insert(after_join_selection, Arc::new(joins::ShuffleUnlessBroadcastable));
        let builder = SessionStateBuilder::new_from_existing(state).with_config(config);
        builder.with_optimizer_rule(Arc::new(windows::PortableWindows)).with_physical_optimizer_rules(rules).build()
    }

    /// A plan for this process that has the cluster do the work of `plan`.
    pub(crate) async fn delegate(
        &self,
        plan: Arc<dyn ExecutionPlan>,
        context: Arc<TaskContext>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        if plan.is::<ExplainExec>() || plan.is::<AnalyzeExec>() {
            return Ok(plan);
        }
        let shipped = prepare::ship_sources(Arc::clone(&plan), context).await?;
        let job = |input, staging| job::plan(self, input, staging, Arc::clone(&plan));
        delegate_write(shipped.as_ref(), job)?.map_or_else(|| job(shipped, None), Ok)
    }
}
