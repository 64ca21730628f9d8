//! Ballista's scheduler and executor, with our codec.

mod engine;
mod executor;
mod executor_loss;
mod scheduler;

use std::net::IpAddr;

use clap::Args;
pub(crate) use executor::Executor;
pub(crate) use scheduler::Scheduler;

use super::token::{Token, VARIABLE};
use crate::error::{Result, invalid};

/// The flags that both services have. All flags have Ballista's names.
#[derive(Debug, Args)]
struct Common {
    /// The address to listen on. Any but loopback needs a secret in DATAFUSION_FLINK_CLUSTER_TOKEN
    #[arg(long, default_value = "127.0.0.1", value_name = "IP")]
    bind_host: IpAddr,
    /// The name under which other machines reach this one
    #[arg(long, value_name = "HOST")]
    external_host: Option<String>,
    /// What to log, as RUST_LOG would say it
    #[arg(long, default_value = "warn", value_name = "FILTER")]
    log_level_setting: String,
}

impl Common {
    /// Starts logging, and gives the token that callers must have.
    fn start(&self) -> Result<Option<Token>> {
        env_logger::Builder::new().parse_filters(&self.log_level_setting).try_init().ok();
        let token = Token::from_environment()?;
        if token.is_none() && !self.bind_host.is_loopback() {
            return Err(invalid!(
                "Whoever reaches {} could read and write the executors' files. Set {VARIABLE} to the same secret for \
                 the scheduler, the executors and the clients.",
                self.bind_host
            ));
        }
        Ok(token)
    }
}
