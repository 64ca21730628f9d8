//! Adds a connector and a format from outside the crate. Both give the words of a text, to a table of one STRING column.

use std::sync::Arc;

use datafusion_flink::datafusion::arrow::array::{
    ArrayRef, Int64Array, RecordBatch, RecordBatchOptions, StringViewArray,
};
use datafusion_flink::datafusion::catalog::TableProvider;
use datafusion_flink::datafusion::datasource::MemTable;
use datafusion_flink::{
    Batches, Codec, Connector, Error, ErrorKind, Format, FormatContext, InputFile, ReadRequest, Result, TableContext,
    TableEnvironment, TypeKind, split_script,
};

const SCRIPT: &str = "
    CREATE TABLE verse (word STRING, letters AS CHAR_LENGTH(word))
    WITH ('connector' = 'words', 'text' = 'to be or not to be');
    SELECT word, letters, COUNT(*) AS n FROM verse GROUP BY word, letters;

    CREATE TABLE licence (word STRING) WITH ('connector' = 'filesystem', 'format' = 'words', 'path' = 'LICENSE');
    SELECT word, COUNT(*) AS n FROM licence GROUP BY word ORDER BY n DESC LIMIT 3;";

#[derive(Debug)]
struct Words;

fn words(text: &str) -> ArrayRef {
    Arc::new(StringViewArray::from_iter_values(text.split_whitespace()))
}

impl Connector for Words {
    fn source(&self, table: &TableContext<'_>) -> Result<Arc<dyn TableProvider>> {
        let batch = RecordBatch::try_new(table.source_schema(), vec![words(table.options.required("text")?)])?;
        Ok(Arc::new(MemTable::try_new(batch.schema(), vec![vec![batch]])?))
    }
}

impl Format for Words {
    fn codec(&self, table: &FormatContext<'_>) -> Result<Arc<dyn Codec>> {
        match table.columns {
            [only] if only.data_type.kind == TypeKind::STRING => Ok(Arc::new(Self)),
            _ => Err(Error::new(ErrorKind::Validation, "The format 'words' takes one STRING column.")),
        }
    }
}

impl Codec for Words {
    fn read(&self, file: &InputFile, request: &Arc<ReadRequest>) -> Result<Batches> {
        let words = words(&std::io::read_to_string(file.open()?)?);
        // A query may want no column, as COUNT(*) does, or the order of the rows.
        let mut columns = vec![Arc::clone(&words); request.columns.len()];
        if request.positions {
            columns.push(Arc::new(Int64Array::from_iter_values((0..).take(words.len()))));
        }
        let rows = RecordBatchOptions::new().with_row_count(Some(words.len()));
        let batch = RecordBatch::try_new_with_options(Arc::clone(&request.schema), columns, &rows)?;
        Ok(Box::new(std::iter::once(Ok(batch))))
    }
}

#[tokio::main]
async fn main() -> Result<()> {
    let env = TableEnvironment::create()?;
    env.register_connector("words", Arc::new(Words));
    env.register_format("words", Arc::new(Words));
    for statement in split_script(SCRIPT) {
        env.execute_sql(statement.text).await?.print().await?;
    }
    Ok(())
}
