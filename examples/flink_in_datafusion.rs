//! Reads and writes Flink tables with DataFusion's own SQL and DataFrames.

use datafusion_flink::TableEnvironment;
use datafusion_flink::datafusion::error::Result;
use datafusion_flink::datafusion::prelude::{SessionConfig, SessionContext, col, lit};

#[tokio::main]
async fn main() -> Result<()> {
    let session = SessionContext::new_with_config(SessionConfig::new().with_information_schema(true));
    let env = TableEnvironment::attach(&session)?;

    env.execute_sql(
        "CREATE TABLE numbers (n INT, square AS n * n) WITH (
            'connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '5')",
    )
    .await?;
    let numbers = session.table("default_catalog.default_database.numbers").await?;
    numbers.filter(col("square").gt(lit(9)))?.show().await?;

    let folder = tempfile::tempdir()?;
    let location = folder.path().display().to_string().replace('\'', "''");
    for sql in [
        &format!(
            "CREATE EXTERNAL TABLE squares (square INT) STORED AS FLINK LOCATION '{location}' OPTIONS ('format' 'json')"
        ),
        "INSERT INTO squares SELECT square FROM default_catalog.default_database.numbers",
        "SELECT SUM(square) FROM squares",
        "SELECT table_catalog, table_name FROM information_schema.tables WHERE table_type = 'BASE TABLE'",
    ] {
        session.sql(sql).await?.show().await?;
    }
    Ok(())
}
