//! Runs queries on DataFusion as it comes. A test that shows a fault there fails once its workaround can go.

use datafusion::arrow::util::display::array_value_to_string;
use datafusion::error::Result;
use datafusion::prelude::{SessionConfig, SessionContext};

/// Each row as its cells with commas between them. The names of the options lack `datafusion.`.
pub(in crate::plan) async fn rows(options: &[(&str, &str)], query: &str) -> Result<Vec<String>> {
    let mut config = SessionConfig::new().with_target_partitions(2);
    for (key, value) in options {
        config.options_mut().set(&format!("datafusion.{key}"), value)?;
    }
    let mut rows = Vec::new();
    for batch in SessionContext::new_with_config(config).sql(query).await?.collect().await? {
        for row in 0..batch.num_rows() {
            let cells = batch.columns().iter().map(|column| array_value_to_string(column, row));
            rows.push(cells.collect::<Result<Vec<_>, _>>()?.join(","));
        }
    }
    Ok(rows)
}
