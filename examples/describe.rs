//! Declares a table, and describes it in each of the three layouts and as a typed schema.

use datafusion_flink::{Result, TableEnvironment};

const ORDERS: &str = "
    CREATE TABLE Orders (
        `user` BIGINT NOT NULL,
        product VARCHAR(32),
        amount INT,
        ts TIMESTAMP(3),
        ptime AS PROCTIME(),
        PRIMARY KEY (`user`) NOT ENFORCED,
        WATERMARK FOR ts AS ts - INTERVAL '1' SECOND
    ) WITH ('connector' = 'kafka')";

#[tokio::main]
async fn main() -> Result<()> {
    let env = TableEnvironment::create()?;
    env.execute_sql(ORDERS).await?;

    for style in ["classic", "tree", "flink-2"] {
        env.set("table.describe.style", style)?;
        env.execute_sql("DESCRIBE Orders").await?.print().await?;
    }

    let orders = env.from_path("Orders").await?;
    if let Some(watermark) = &orders.schema().watermark {
        println!("Event time is {}, with the watermark {}.", watermark.column, watermark.expression);
    }
    Ok(())
}
