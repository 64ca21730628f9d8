//! Submits a plan to the scheduler, and fetches its rows from the executors.
//!
//! Ballista's own call for this neither survives the loss of an executor, nor gives the partitions in order.

use std::collections::BTreeMap;
use std::io::{BufReader, BufWriter, Seek};
use std::sync::Arc;
use std::time::Duration;

use ballista_core::client::BallistaClient;
use ballista_core::config::BALLISTA_JOB_NAME;
use ballista_core::extension::BallistaConfigGrpcEndpoint;
use ballista_core::serde::protobuf::execute_query_params::Query;
use ballista_core::serde::protobuf::job_status::Status;
use ballista_core::serde::protobuf::scheduler_grpc_client::SchedulerGrpcClient;
use ballista_core::serde::protobuf::{ExecuteQueryParams, KeyValuePair, PartitionLocation};
use ballista_core::utils::create_grpc_client_endpoint;
use ballista_core::version::insert_version_header;
use datafusion::arrow::datatypes::{Schema, SchemaRef};
use datafusion::arrow::ipc::reader::StreamReader;
use datafusion::arrow::ipc::writer::StreamWriter;
use datafusion::error::DataFusionError;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::streaming::{PartitionStream, StreamingTableExec};
use futures::{StreamExt, TryFutureExt, TryStreamExt, stream};
use tempfile::SpooledTempFile;
use tonic::transport::Channel;

use super::codec::Codec;
use super::step::FETCH_FAILED;
use super::token::Token;
use super::{Cluster, JOB_NAME_HEADER, MAX_MESSAGE_BYTES, prepare};
use crate::connector::{ShippedWrite, Staging};
use crate::error::{Error, Result, failed, root_cause};
use crate::format::batch_of;

/// How long a scheduler may take to answer at all.
const PATIENCE: Duration = Duration::from_secs(5);
/// How often a job is submitted before the loss of executors fails it.
const ATTEMPTS: u32 = 5;
/// A larger result waits in a temporary file.
const RESULT_IN_MEMORY: usize = 16 << 20;

/// A local plan that gives what `input` gives on the cluster, or has the cluster write that.
pub(super) fn plan(
    cluster: &Cluster,
    input: Arc<dyn ExecutionPlan>,
    staging: Option<Staging>,
    local_plan: Arc<dyn ExecutionPlan>,
) -> Result<Arc<dyn ExecutionPlan>> {
    let (schema, input) = match &staging {
        Some(staging) => (Arc::new(Schema::empty()), prepare::writing(input, Arc::clone(&staging.write))?),
        None => (input.schema(), input),
    };
    let mut encoded = Vec::new();
    Codec::default().encode_plan(prepare::for_tasks(&input, 0)?, &mut encoded)?;
    if encoded.len() > MAX_MESSAGE_BYTES {
        let (size, limit) = (encoded.len().div_ceil(1 << 20), MAX_MESSAGE_BYTES >> 20);
        return Err(failed!("The plan and its list of files take {size} MiB, and a cluster takes at most {limit}."));
    }
    let job = Job { cluster: cluster.clone(), encoded, schema: Arc::clone(&schema), staging, _local_plan: local_plan };
    Ok(Arc::new(StreamingTableExec::try_new(schema, vec![Arc::new(job)], None, [], false, None)?))
}

#[derive(Clone)]
struct Job {
    cluster: Cluster,
    encoded: Vec<u8>,
    schema: SchemaRef,
    staging: Option<Staging>,
    /// Its scans keep the files that the executors read from being deleted.
    _local_plan: Arc<dyn ExecutionPlan>,
}

/// It shows no plan, which may hold keys.
impl std::fmt::Debug for Job {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Job on {}", self.cluster.address)
    }
}

impl PartitionStream for Job {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn execute(&self, context: Arc<TaskContext>) -> SendableRecordBatchStream {
        let (job, staging) = (self.clone(), self.staging.clone());
        let batches = async move { job.result(&context).await }.map_ok(stream::iter).map_err(DataFusionError::from);
        let batches = batches.map_ok(TryStreamExt::err_into).try_flatten_stream().map(
            move |batch: Result<_, DataFusionError>| {
                Ok(match &staging {
                    Some(staging) => staging.adopt(&batch?)?,
                    None => batch?,
                })
            },
        );
        Box::pin(RecordBatchStreamAdapter::new(Arc::clone(&self.schema), batches))
    }
}

enum Failure {
    /// Another run may succeed.
    ExecutorLost(Error),
    Other(Error),
}

impl<E: Into<Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::Other(error.into())
    }
}

type Rows = StreamReader<BufReader<SpooledTempFile>>;

impl Job {
    /// The whole result of one run. No row is handed on sooner, since the rows of two runs need not fit together.
    async fn result(&self, context: &TaskContext) -> Result<Rows> {
        let mut attempt = 1;
        loop {
            match async { self.download(self.run(context).await?).await }.await {
                Ok(rows) => return Ok(rows),
                Err(Failure::ExecutorLost(_)) if attempt < ATTEMPTS => {
                    tokio::time::sleep(Duration::from_millis(100) * attempt.pow(2)).await;
                    attempt += 1;
                }
                Err(Failure::ExecutorLost(error)) => {
                    return Err(failed!("The job lost an executor {ATTEMPTS} times: {error}"));
                }
                Err(Failure::Other(error)) => return Err(error),
            }
        }
    }

    /// Waits for the job, and tells where its partitions are. The scheduler cancels the job if this is dropped.
    async fn run(&self, context: &TaskContext) -> Result<Vec<PartitionLocation>, Failure> {
        let (mut scheduler, name) = (self.connect().await?, uuid::Uuid::new_v4().to_string());
        let settings = context.session_config().options().entries().into_iter().map(|entry| (entry.key, entry.value));
        let settings = settings
            .filter(|(key, _)| key != BALLISTA_JOB_NAME)
            .chain([(BALLISTA_JOB_NAME.into(), Some(name.clone()))]);
        let mut request = tonic::Request::new(ExecuteQueryParams {
            query: Some(Query::PhysicalPlan(self.encoded.clone())),
            settings: settings.map(|(key, value)| KeyValuePair { key, value }).collect(),
            session_id: uuid::Uuid::new_v4().to_string(),
            operation_id: name.clone(),
        });
        insert_version_header(request.metadata_mut());
        request.metadata_mut().insert(JOB_NAME_HEADER, name.parse().map_err(|error| failed!("{error}"))?);
        let address = &self.cluster.address;
        let refused = |status: tonic::Status| failed!("The scheduler at {address} failed: {}", cause(status.message()));
        let mut updates = scheduler.execute_query_push(request).await.map_err(refused)?.into_inner();
        while let Some(update) = updates.message().await.map_err(refused)? {
            match update.status.and_then(|job| job.status) {
                Some(Status::Successful(done)) => {
                    // A partition that was computed twice is listed twice. The first copy went with its executor.
                    let number =
                        |location: &PartitionLocation| location.partition_id.as_ref().map(|id| id.partition_id);
                    let latest = done.partition_location.into_iter().map(|location| (number(&location), location));
                    return Ok(latest.collect::<BTreeMap<_, _>>().into_values().collect());
                }
                Some(Status::Failed(failure)) => {
                    let kind = if tells_of_loss(&failure.error) { Failure::ExecutorLost } else { Failure::Other };
                    return Err(kind(failed!("{}", cause(&failure.error))));
                }
                _ => {}
            }
        }
        Err(failed!("The scheduler at {address} stopped before the job was done.").into())
    }

    async fn download(&self, partitions: Vec<PartitionLocation>) -> Result<Rows, Failure> {
        let schema = if self.staging.is_some() { ShippedWrite::schema() } else { Arc::clone(&self.schema) };
        let mut rows = StreamWriter::try_new(BufWriter::new(SpooledTempFile::new(RESULT_IN_MEMORY)), &schema)?;
        for location in partitions {
            let layout = location.layout();
            let (Some(executor), Some(partition)) = (location.executor_meta, location.partition_id) else {
                return Err(failed!("The scheduler does not know where the result is.").into());
            };
            let (host, port) = (executor.host.as_str(), executor.port as u16);
            let lost = |error: &dyn std::fmt::Display| {
                Failure::ExecutorLost(failed!("Cannot fetch the result from the executor at {host}:{port}: {error}"))
            };
            let customize = BallistaConfigGrpcEndpoint::new(Token::attacher(self.cluster.token.clone()));
            let client =
                BallistaClient::try_new(host, port, usize::MAX, false, Some(Arc::new(customize)), 1, 0, 0, 0).await;
            let (mut client, partition) = (client.map_err(|error| lost(&error))?, partition.into());
            // The file comes in blocks, so a batch may be larger than a message.
            let batches = client.fetch_partition(&executor.id, &partition, location.file_id, layout, false).await;
            let mut batches = batches.map_err(|error| lost(&error))?;
            while let Some(batch) = batches.try_next().await.map_err(|error| lost(&error))? {
                rows.write(&batch_of(&schema, batch.columns().to_vec(), batch.num_rows())?)?;
            }
        }
        let mut file = rows.into_inner()?.into_inner().map_err(|error| error.into_error())?;
        file.rewind()?;
        Ok(StreamReader::try_new_buffered(file, None)?)
    }

    async fn connect(&self) -> Result<SchedulerGrpcClient<Channel>> {
        let unreachable =
            |why: &dyn std::fmt::Display| failed!("Cannot reach the scheduler at {}: {why}.", self.cluster.address);
        let endpoint = create_grpc_client_endpoint(format!("http://{}", self.cluster.address), None)
            .map_err(|error| unreachable(&error))?;
        // The pings end a wait on a port that accepts connections and then says nothing.
        let endpoint =
            endpoint.connect_timeout(PATIENCE).http2_keep_alive_interval(PATIENCE / 2).keep_alive_timeout(PATIENCE);
        let endpoint = Token::attach(self.cluster.token.as_ref(), endpoint).map_err(|error| unreachable(&error))?;
        let channel = endpoint.connect().await.map_err(|error| unreachable(root_cause(&error)))?;
        Ok(SchedulerGrpcClient::new(channel).max_decoding_message_size(MAX_MESSAGE_BYTES))
    }
}

/// Whether a job failed because an executor went away. The scheduler cancels a job whose shuffle files are gone, unless
/// a task fails to fetch them first.
fn tells_of_loss(failure: &str) -> bool {
    failure == "Cancelled" || failure.contains(FETCH_FAILED)
}

/// The innermost message in the dump that Ballista makes of an error, or else the dump.
fn cause(dump: &str) -> String {
    if dump.contains("RecursionLimitReached") || dump.contains("recursion limit reached") {
        return "An expression is nested too deeply for a cluster, which takes about 40 levels.".to_owned();
    }
    let Some(quote) = dump.find('"') else { return dump.to_owned() };
    match serde_json::Deserializer::from_str(&dump[quote..]).into_iter::<String>().next() {
        Some(Ok(message)) if message.contains("Details {") => cause(&message),
        Some(Ok(message)) => message,
        _ => dump.to_owned(),
    }
}
