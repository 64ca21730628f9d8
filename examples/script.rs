//! Runs a script through the library, with the system's allocator: `cargo run --example script -- -f FILE`.

use datafusion_flink::{TableEnvironment, split_script};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let file = std::env::args().skip_while(|argument| argument != "-f").nth(1).ok_or("usage: script -f FILE")?;
    let env = TableEnvironment::create()?;
    for statement in split_script(&std::fs::read_to_string(file)?) {
        env.execute_sql(statement.text).await?.print().await?;
    }
    Ok(())
}
