//! Flink's catalogs in `datafusion-cli`.

use std::sync::Arc;

use async_trait::async_trait;
use datafusion::common::Result;
use datafusion::execution::{SessionState, TaskContext};
use datafusion::logical_expr::LogicalPlan;
use datafusion::prelude::DataFrame;
use datafusion_cli::cli_context::CliSessionContext;
use object_store::ObjectStore;
use url::Url;

use crate::environment::TableEnvironment;

/// A context for `datafusion_cli::exec`, in which DataFusion's SQL reads and writes an environment's tables.
#[derive(Debug, Clone)]
pub struct FlinkCliContext(pub TableEnvironment);

#[async_trait]
impl CliSessionContext for FlinkCliContext {
    fn task_ctx(&self) -> Arc<TaskContext> {
        self.0.session_context().task_ctx()
    }

    fn session_state(&self) -> SessionState {
        self.0.session_context().state()
    }

    fn register_object_store(&self, url: &Url, store: Arc<dyn ObjectStore>) -> Option<Arc<dyn ObjectStore>> {
        self.0.session_context().register_object_store(url, store)
    }

    fn register_table_options_extension_from_scheme(&self, scheme: &str) {
        self.0.session_context().register_table_options_extension_from_scheme(scheme);
    }

    async fn execute_logical_plan(&self, plan: LogicalPlan) -> Result<DataFrame> {
        self.0.session_context().execute_logical_plan(plan).await
    }
}
