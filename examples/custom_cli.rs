//! Runs `datafusion-cli`'s own command loop over Flink's catalogs. Each argument is a statement in DataFusion's SQL.

use std::sync::Arc;

use datafusion_cli::exec::exec_from_commands;
use datafusion_cli::object_storage::instrumented::InstrumentedObjectStoreRegistry;
use datafusion_cli::print_format::PrintFormat;
use datafusion_cli::print_options::{MaxRows, PrintOptions};
use datafusion_flink::TableEnvironment;
use datafusion_flink::cli::FlinkCliContext;
use datafusion_flink::datafusion::error::Result;

#[tokio::main]
async fn main() -> Result<()> {
    let env = TableEnvironment::create()?;
    env.execute_sql("CREATE VIEW sizes AS SELECT * FROM (VALUES ('S', 36), ('M', 38)) AS t (label, size)").await?;

    let mut commands: Vec<_> = std::env::args().skip(1).collect();
    if commands.is_empty() {
        commands.push("SELECT label, size::double / 2 AS half FROM sizes".to_owned());
    }
    let options = PrintOptions {
        format: PrintFormat::Table,
        quiet: true,
        maxrows: MaxRows::Unlimited,
        color: false,
        instrumented_registry: Arc::new(InstrumentedObjectStoreRegistry::new()),
    };
    exec_from_commands(&FlinkCliContext(env), commands, &options).await
}
