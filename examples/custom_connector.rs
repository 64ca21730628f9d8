//! Adds a connector from outside the crate: `'connector' = 'words'` gives the words of its option `text`.

use std::sync::Arc;

use datafusion_flink::datafusion::arrow::array::{RecordBatch, StringViewArray};
use datafusion_flink::datafusion::catalog::TableProvider;
use datafusion_flink::datafusion::datasource::MemTable;
use datafusion_flink::{Connector, Result, TableContext, TableEnvironment};

#[derive(Debug)]
struct Words;

impl Connector for Words {
    fn source(&self, table: &TableContext<'_>) -> Result<Arc<dyn TableProvider>> {
        let words = StringViewArray::from_iter_values(table.options.required("text")?.split_whitespace());
        // This fails unless the table has one STRING column, apart from computed ones.
        let batch = RecordBatch::try_new(table.source_schema(), vec![Arc::new(words)])?;
        Ok(Arc::new(MemTable::try_new(batch.schema(), vec![vec![batch]])?))
    }
}

#[tokio::main]
async fn main() -> Result<()> {
    let env = TableEnvironment::create()?;
    env.register_connector("words", Arc::new(Words));
    env.execute_sql(
        "CREATE TABLE verse (word STRING, letters AS CHAR_LENGTH(word))
         WITH ('connector' = 'words', 'text' = 'to be or not to be')",
    )
    .await?;
    env.execute_sql("SELECT word, letters, COUNT(*) AS n FROM verse GROUP BY word, letters").await?.print().await
}
