//! The `scheduler` command.

use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::Response;
use axum::serve::ListenerExt;
use ballista_core::serde::protobuf::scheduler_grpc_server::SchedulerGrpcServer;
use ballista_scheduler::cluster::BallistaCluster;
use ballista_scheduler::config::SchedulerConfig;
use ballista_scheduler::scheduler_process::create_scheduler;
use ballista_scheduler::scheduler_server::SchedulerServer;
use clap::Args;
use datafusion_proto::protobuf::{LogicalPlanNode, PhysicalPlanNode};
use http_body_util::BodyExt;
use tokio::net::TcpListener;
use tonic::service::Routes;
use tonic::service::interceptor::InterceptedService;

use super::Common;
use super::executor_loss::CancelOnLoss;
use crate::cluster::codec::Codec;
use crate::cluster::token::Token;
use crate::cluster::{DEFAULT_PORT, JOB_NAME_HEADER, MAX_MESSAGE_BYTES};
use crate::error::{Result, failed};

pub(super) type Server = SchedulerServer<LogicalPlanNode, PhysicalPlanNode>;

#[derive(Debug, Args)]
pub(crate) struct Scheduler {
    #[command(flatten)]
    common: Common,
    /// The port for clients and executors
    #[arg(short = 'p', long, default_value_t = DEFAULT_PORT, value_name = "PORT")]
    bind_port: u16,
    /// How long an executor may be silent before its tasks go to others
    #[arg(long, default_value_t = 15, value_name = "SECONDS")]
    executor_timeout_seconds: u64,
    /// How often to look for silent executors
    #[arg(long, default_value_t = 2, value_name = "SECONDS")]
    expire_dead_executor_interval_seconds: u64,
    /// How long executors keep the shuffle files and the result of a finished job
    #[arg(long, default_value_t = 3600, value_name = "SECONDS")]
    finished_job_data_clean_up_interval_seconds: u64,
}

impl Scheduler {
    /// Serves until the process is stopped.
    pub(crate) async fn run(self) -> Result<()> {
        let token = self.common.start()?;
        let address = SocketAddr::new(self.common.bind_host, self.bind_port);
        let defaults = SchedulerConfig::default();
        let config = SchedulerConfig {
            bind_host: address.ip().to_string(),
            bind_port: address.port(),
            external_host: self.common.external_host.unwrap_or(defaults.external_host.clone()),
            executor_timeout_seconds: self.executor_timeout_seconds,
            expire_dead_executor_interval_seconds: self.expire_dead_executor_interval_seconds,
            no_executors_grace_period_seconds: self.executor_timeout_seconds,
            finished_job_data_clean_up_interval_seconds: self.finished_job_data_clean_up_interval_seconds,
            override_physical_codec: Some(Arc::new(Codec::default())),
            override_create_grpc_client_endpoint: Some(Token::attacher(token.clone())),
            ..defaults
        };
        serve(config, address, token).await.map_err(|error| failed!("The scheduler on {address} failed: {error}"))
    }
}

/// Ballista's own server has no place for a check of the token.
async fn serve(config: SchedulerConfig, address: SocketAddr, token: Option<Token>) -> ballista_core::error::Result<()> {
    let cluster = BallistaCluster::new_from_config(&config).await?;
    let state = Arc::new(CancelOnLoss { state: cluster.cluster_state(), scheduler: OnceLock::new() });
    let cluster = BallistaCluster::new(Arc::clone(&state) as _, cluster.job_state());
    let scheduler: Server = create_scheduler(cluster, Arc::new(config)).await?;
    state.scheduler.get_or_init(|| scheduler.clone());
    let service = SchedulerGrpcServer::new(scheduler.clone());
    let service = service.max_decoding_message_size(MAX_MESSAGE_BYTES).max_encoding_message_size(MAX_MESSAGE_BYTES);
    let routes = Routes::new(InterceptedService::new(service, Token::guard(token))).into_axum_router();
    let routes = routes.layer(from_fn_with_state(scheduler, end_job_with_its_call));
    let listener = TcpListener::bind(address).await?.tap_io(|connection| _ = connection.set_nodelay(true));
    Ok(axum::serve(listener, routes.into_make_service_with_connect_info::<SocketAddr>()).await?)
}

/// A client waits for its job in one long call, and learns the job's id too late to cancel by that. So the job ends when
/// the call does, which also covers a client that is killed.
async fn end_job_with_its_call(State(scheduler): State<Server>, request: Request, next: Next) -> Response {
    let name = request.headers().get(JOB_NAME_HEADER).and_then(|name| name.to_str().ok()).map(str::to_owned);
    let Some(name) = name else { return next.run(request).await };
    let cancellation = CancelOnDrop { scheduler, name };
    let keep = move |frame| {
        let _ = &cancellation;
        frame
    };
    next.run(request).await.map(|body| Body::new(body.map_frame(keep)))
}

struct CancelOnDrop {
    scheduler: Server,
    name: String,
}

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        let (scheduler, name) = (self.scheduler.clone(), std::mem::take(&mut self.name));
        tokio::spawn(async move {
            // A job that is still being planned is not running yet.
            loop {
                let is_planning = scheduler.pending_job_number() > 0;
                for (id, job) in scheduler.state.task_manager.get_running_job_cache().iter() {
                    if job.execution_graph.read().await.job_name() == name {
                        scheduler.cancel_job(id.clone()).await.ok();
                        return;
                    }
                }
                if !is_planning {
                    return;
                }
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
        });
    }
}
