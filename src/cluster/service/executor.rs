//! The `executor` command.

use std::collections::BTreeSet;
use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use arrow_flight::flight_service_server::FlightServiceServer;
use ballista_core::error::BallistaError;
use ballista_core::extension::SessionConfigExt;
use ballista_core::utils::{
    GrpcServerConfig, create_grpc_server, create_grpc_server_incoming, default_config_producer,
};
use ballista_executor::ArrowFlightServerProvider;
use ballista_executor::executor_process::{ExecutorProcessConfig, start_executor_process};
use ballista_executor::flight_service::BallistaFlightService;
use clap::Args;
use tempfile::TempDir;
use tokio::net::TcpStream;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::Endpoint;

use super::Common;
use super::engine::Engine;
use crate::cluster::codec::Codec;
use crate::cluster::token::Token;
use crate::cluster::{DEFAULT_PORT, MAX_MESSAGE_BYTES};
use crate::error::{Result, failed};

#[derive(Debug, Args)]
pub(crate) struct Executor {
    #[command(flatten)]
    common: Common,
    /// The port for shuffles and results
    #[arg(short = 'p', long, default_value_t = DEFAULT_PORT + 1, value_name = "PORT")]
    bind_port: u16,
    /// The port for the scheduler
    #[arg(long, default_value_t = DEFAULT_PORT + 2, value_name = "PORT")]
    bind_grpc_port: u16,
    /// The scheduler's host
    #[arg(long, default_value = "127.0.0.1", value_name = "HOST")]
    scheduler_host: String,
    /// The scheduler's port
    #[arg(long, default_value_t = DEFAULT_PORT, value_name = "PORT")]
    scheduler_port: u16,
    /// How long to wait for the scheduler to start
    #[arg(long, default_value_t = 10, value_name = "SECONDS")]
    scheduler_connect_timeout_seconds: u64,
    /// How many partitions to compute at once [default: one for each core]
    #[arg(short = 'c', long, alias = "concurrent-tasks", value_name = "COUNT")]
    vcores: Option<usize>,
    /// Where to make a private folder for shuffles and spills [default: the temporary folder]
    #[arg(long, value_name = "FOLDER")]
    work_dir: Option<PathBuf>,
    /// How often to tell the scheduler that this executor is alive
    #[arg(long, default_value_t = 2, value_name = "SECONDS")]
    executor_heartbeat_interval_seconds: u64,
}

impl Executor {
    /// Serves until the process is stopped. With no `memory_limit`, Ballista takes a share of the machine's memory.
    pub(crate) async fn run(self, memory_limit: Option<usize>) -> Result<()> {
        let token = self.common.start()?;
        let towards_scheduler = self.await_scheduler().await?;
        let work =
            private_folder(self.work_dir.as_deref()).map_err(|error| failed!("Cannot make a work folder: {error}."))?;
        let address = SocketAddr::new(self.common.bind_host, self.bind_port);
        let broken = |error: BallistaError| failed!("The executor on {address} failed: {error}");
        // Ballista's service for the scheduler has no place for a check of the token, so it stays on loopback.
        let inner = if address.ip().is_loopback() { address.ip() } else { Ipv4Addr::LOCALHOST.into() };
        for outer in self.outer_addresses(towards_scheduler).await {
            let [outer, inner] = [outer, inner].map(|ip| SocketAddr::new(ip, self.bind_grpc_port));
            forward(outer, inner, token.clone()).map_err(broken)?;
        }
        let (defaults, attach) = (ExecutorProcessConfig::default(), Token::attacher(token.clone()));
        let config = ExecutorProcessConfig {
            // Ballista joins this to a port, so an IPv6 address needs its brackets.
            bind_host: if inner.is_ipv6() { format!("[{inner}]") } else { inner.to_string() },
            external_host: self.common.external_host,
            port: self.bind_port,
            grpc_port: self.bind_grpc_port,
            scheduler_host: self.scheduler_host,
            scheduler_port: self.scheduler_port,
            vcores: self.vcores.filter(|count| *count > 0).unwrap_or(defaults.vcores),
            work_dir: Some(work.path().display().to_string()),
            executor_heartbeat_interval_seconds: self.executor_heartbeat_interval_seconds,
            memory_pool_size: memory_limit.map(|bytes| bytes as u64),
            override_execution_engine: Some(Arc::new(Engine::new())),
            override_physical_codec: Some(Arc::new(Codec::default())),
            override_arrow_flight_service: Some(flight_service(address, token)),
            override_create_grpc_client_endpoint: Some(Arc::clone(&attach)),
            override_config_producer: Some(Arc::new(move || {
                default_config_producer().with_ballista_override_create_grpc_client_endpoint(Arc::clone(&attach))
            })),
            ..defaults
        };
        start_executor_process(Arc::new(config)).await.map_err(broken)
    }

    /// Gives the address from which this machine reaches the scheduler. Ballista's own wait never ends.
    async fn await_scheduler(&self) -> Result<IpAddr> {
        let address = format!("{}:{}", self.scheduler_host, self.scheduler_port);
        let connect = async {
            loop {
                match TcpStream::connect(&address).await.and_then(|connection| connection.local_addr()) {
                    Ok(own) => return own.ip(),
                    Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
                }
            }
        };
        let patience = Duration::from_secs(self.scheduler_connect_timeout_seconds.max(1));
        tokio::time::timeout(patience, connect).await.map_err(|_| failed!("Cannot reach the scheduler at {address}."))
    }

    /// The addresses besides 127.0.0.1 at which the scheduler may call. A wildcard would clash with that one.
    async fn outer_addresses(&self, towards_scheduler: IpAddr) -> BTreeSet<IpAddr> {
        let (bound, name) = (self.common.bind_host, self.common.external_host.as_deref());
        if !bound.is_unspecified() {
            return (!bound.is_loopback()).then_some(bound).into_iter().collect();
        }
        let named = match name {
            Some(name) => tokio::net::lookup_host((name, 0)).await.into_iter().flatten().collect(),
            None => Vec::new(),
        };
        let is_own = |address: &SocketAddr| std::net::UdpSocket::bind(address).is_ok();
        let own = named.into_iter().filter(is_own).map(|address| address.ip()).chain([towards_scheduler]);
        own.filter(|ip| *ip != Ipv4Addr::LOCALHOST).collect()
    }
}

/// A new folder that only this user can open. Ballista empties its work folder when it stops.
fn private_folder(parent: Option<&Path>) -> io::Result<TempDir> {
    let (mut parents, mut folder) = (std::fs::DirBuilder::new(), tempfile::Builder::new());
    #[cfg(unix)]
    {
        use std::os::unix::fs::{DirBuilderExt, PermissionsExt};

        parents.mode(0o700);
        folder.permissions(std::fs::Permissions::from_mode(0o700));
    }
    let parent = parent.map_or_else(std::env::temp_dir, Path::to_owned);
    parents.recursive(true).create(&parent)?;
    folder.prefix("datafusion-flink-executor-").tempdir_in(parent)
}

/// Passes on the calls that have the token.
fn forward(outer: SocketAddr, inner: SocketAddr, token: Option<Token>) -> Result<(), BallistaError> {
    let (config, channel) =
        (GrpcServerConfig::default(), Endpoint::from_shared(format!("http://{inner}"))?.connect_lazy());
    let (calls, service) =
        (create_grpc_server_incoming(outer, &config)?, InterceptedService::new(channel, Token::guard(token)));
    tokio::spawn(create_grpc_server(&config).serve_with_incoming(service, calls));
    Ok(())
}

/// Ballista's service of shuffle files and results, behind the token.
fn flight_service(address: SocketAddr, token: Option<Token>) -> Arc<ArrowFlightServerProvider> {
    Arc::new(move |work_dir, _inner, mut shutdown, config| {
        let service = FlightServiceServer::new(BallistaFlightService::new(work_dir));
        let service = service.max_decoding_message_size(MAX_MESSAGE_BYTES).max_encoding_message_size(usize::MAX);
        let server =
            create_grpc_server(&config).add_service(InterceptedService::new(service, Token::guard(token.clone())));
        tokio::spawn(async move { Ok(server.serve_with_shutdown(address, shutdown.recv()).await?) })
    })
}
