//! What a statement gives.

use std::io::Write;
use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::execution::SendableRecordBatchStream;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::prelude::DataFrame;
use futures::{TryStreamExt, stream};

use super::TableEnvironment;
use super::print::{Cells, Look, TableOptions, write_table};
use crate::bind::BoundQuery;
use crate::catalog::{ObjectPath, Schema};
use crate::config::DescribeStyle;
use crate::describe::{Report, describe_plan, visible_schema};
use crate::error::Result;
use crate::provider::{exported, exported_schema};

/// The rows that a statement gives. One that only changes something gives Flink's single `OK` and has a
/// [`notice`](Self::notice).
#[derive(Debug, Clone)]
pub struct TableResult {
    environment: TableEnvironment,
    content: Content,
    pub(crate) look: Look,
    notice: Option<String>,
    rows_written: Option<u64>,
}

#[derive(Debug, Clone)]
enum Content {
    Query(Box<BoundQuery>),
    /// Rows that are already known, and the table that they describe.
    Report(Report, Option<ObjectPath>),
}

impl TableResult {
    fn new(environment: &TableEnvironment, content: Content, look: Look) -> Self {
        Self { environment: environment.clone(), content, look, notice: None, rows_written: None }
    }

    pub(crate) fn query(environment: &TableEnvironment, query: BoundQuery) -> Self {
        Self::new(environment, Content::Query(Box::new(query)), Look::Data)
    }

    pub(super) fn report(environment: &TableEnvironment, report: Report) -> Self {
        Self::new(environment, Content::Report(report, None), Look::Report)
    }

    pub(super) fn description(
        environment: &TableEnvironment,
        of: ObjectPath,
        report: Report,
        style: DescribeStyle,
    ) -> Self {
        let look = match style {
            DescribeStyle::Classic => Look::ClassicReport,
            DescribeStyle::Tree => Look::Text,
            DescribeStyle::Flink2 => Look::Report,
        };
        Self::new(environment, Content::Report(report, Some(of)), look)
    }

    pub(super) fn text(environment: &TableEnvironment, text: String) -> Self {
        Self { look: Look::Text, ..Self::report(environment, Report::default().text("result", [text])) }
    }

    pub(super) fn done(environment: &TableEnvironment, notice: String, rows_written: Option<u64>) -> Self {
        Self { notice: Some(notice), rows_written, ..Self::text(environment, "OK".to_owned()) }
    }

    /// What a statement that gives no rows has done, such as `Table has been created.`
    pub fn notice(&self) -> Option<&str> {
        self.notice.as_deref()
    }

    /// How many rows an `INSERT`, a statement set or `CREATE TABLE AS` wrote.
    pub fn rows_written(&self) -> Option<u64> {
        self.rows_written
    }

    /// The names and Flink types of the columns.
    pub fn schema(&self) -> Schema {
        let columns = match &self.content {
            Content::Query(query) => query.columns.clone(),
            Content::Report(report, _) => report.columns(),
        };
        visible_schema(Schema::of(columns), &self.environment.layer.settings())
    }

    /// The rows as a DataFusion plan, which has not run yet.
    pub fn into_data_frame(self) -> Result<DataFrame> {
        let context = self.environment.session_context();
        let plan = match self.content {
            Content::Query(query) => exported(*query)?,
            Content::Report(report, Some(table)) => describe_plan(&table, report)?,
            Content::Report(report, None) => return Ok(context.read_batch(report.batch()?)?),
        };
        Ok(DataFrame::new(context.state(), plan))
    }

    /// Runs the query, and gives its rows as they come. Dropping the stream cancels the query.
    pub async fn stream(self) -> Result<SendableRecordBatchStream> {
        Ok(self.start(true).await?.0)
    }

    /// Runs the query, and gives all its rows.
    pub async fn collect(self) -> Result<Vec<RecordBatch>> {
        Ok(self.stream().await?.try_collect().await?)
    }

    /// Prints the rows to standard output, as the client does.
    pub async fn print(self) -> Result<()> {
        use std::io::IsTerminal;
        let mut out = std::io::BufWriter::new(std::io::stdout());
        let options = TableOptions { max_rows: usize::MAX, escapes: std::io::stdout().is_terminal() };
        write_table(self.cells().await?, options, &mut out).await?;
        Ok(out.flush()?)
    }

    /// Writes what [`print`](Self::print) prints. Nothing is written if the query fails.
    pub async fn write_to(self, out: &mut (dyn Write + Send)) -> Result<()> {
        write_table(self.cells().await?, TableOptions { max_rows: usize::MAX, escapes: false }, out).await
    }

    pub(crate) async fn cells(self) -> Result<Cells> {
        let (columns, look, zone) =
            (self.schema().columns, self.look, self.environment.layer.settings().zone().clone());
        let (batches, endless) = self.start(false).await?;
        Ok(Cells { batches, columns, look, zone, endless })
    }

    /// The batches, in the types that users get or else in those of plans, and whether they may never end.
    async fn start(self, export: bool) -> Result<(SendableRecordBatchStream, bool)> {
        let batch = match self.content {
            Content::Query(query) if self.environment.layer.dry_run => {
                RecordBatch::new_empty(exported_schema(&query.columns))
            }
            Content::Query(query) => {
                return self.environment.run(&if export { exported(*query)? } else { query.plan }).await;
            }
            Content::Report(report, _) => report.batch()?,
        };
        let schema = Arc::clone(batch.schema_ref());
        let batches = stream::iter(Some(batch).filter(|batch| batch.num_rows() > 0).map(Ok));
        Ok((Box::pin(RecordBatchStreamAdapter::new(schema, batches)), false))
    }
}
