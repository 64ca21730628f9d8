//! Reads a file of clicks, and moves between SQL and the Table API.

use datafusion_flink::{Result, SchemaBuilder, TableDescriptor, TableEnvironment, col};

const CLICKS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/testdata/conformance/data/tutorial/clicks.txt");

#[tokio::main]
async fn main() -> Result<()> {
    let env = TableEnvironment::create()?;
    let columns = SchemaBuilder::new().column("uid", "STRING").column("url", "STRING").column("ts", "BIGINT");
    let file = TableDescriptor::for_connector("filesystem").schema(columns).option("path", CLICKS).format("csv");
    env.create_temporary_table("clicks", &file).await?;

    // A table can stand in SQL text.
    let alice = env.from_path("clicks").await?.filter(col("uid").eq("Alice"))?;
    env.execute_sql(&format!("SELECT url, uid FROM {alice}")).await?.print().await?;

    // A query can take a name, and be read by the Table API.
    let visits = env.sql_query("SELECT uid, TRIM(url) AS url FROM clicks").await?;
    env.create_temporary_view("visits", &visits)?;
    let per_user =
        env.from_path("visits").await?.group_by([col("uid")]).select([col("uid"), col("url").count().alias("n")])?;
    per_user.order_by([col("n").desc(), col("uid")])?.execute()?.print().await?;

    // It is also a DataFusion DataFrame.
    println!("{} users", per_user.to_data_frame()?.count().await?);
    Ok(())
}
