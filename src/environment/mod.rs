//! The environment in which statements run, and their results.

mod builder;
mod ddl;
mod memory;
mod options;
pub(crate) mod print;
mod result;
mod run;
mod show;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Weak};

pub use builder::EnvironmentBuilder;
use datafusion::arrow::array::AsArray;
use datafusion::arrow::datatypes::{DataType, UInt64Type};
use datafusion::config::ConfigOptions;
use datafusion::logical_expr::{LogicalPlan, LogicalPlanBuilder};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::prelude::SessionContext;
pub(crate) use ddl::Ddl;
use ddl::TableAs;
use futures::TryStreamExt;
use parking_lot::Mutex;
pub use result::TableResult;
use show::Reporter;
pub(crate) use show::schema_of;

use crate::bind;
use crate::connector::{Connector, write_plan};
use crate::error::{Result, invalid, unsupported};
use crate::format::Format;
use crate::provider::{FunctionImplementation, Layer, Mock};
use crate::secrets::{Source, masked};
use crate::sql::ast::Statement;
use crate::sql::{parse_name, parse_statement};

/// Catalogs, options and a DataFusion session, in which Flink SQL runs.
///
/// Clones share one state, and threads can use it at once.
///
/// ```
/// # #[tokio::main] async fn main() -> datafusion_flink::Result<()> {
/// let env = datafusion_flink::TableEnvironment::create()?;
/// env.execute_sql("CREATE TABLE t (id INT, twice AS id * 2) WITH ('connector' = 'kafka')").await?;
/// env.execute_sql("DESCRIBE t").await?.print().await?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct TableEnvironment {
    context: SessionContext,
    pub(crate) layer: Arc<Layer>,
    shared: Arc<Shared>,
}

struct Shared {
    /// What `RESET` goes back to.
    initial_settings: BTreeMap<String, String>,
    initial_options: Arc<ConfigOptions>,
    /// Held from the first look at the catalogs to the change, so that two changes cannot interleave.
    changing: Mutex<()>,
    latest_plan: Mutex<Option<Weak<dyn ExecutionPlan>>>,
    #[cfg(feature = "ballista")]
    cluster: Option<crate::cluster::Cluster>,
}

impl std::fmt::Debug for TableEnvironment {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("TableEnvironment").field("session_id", &self.context.session_id()).finish_non_exhaustive()
    }
}

impl TableEnvironment {
    /// An environment with a session of its own.
    pub fn create() -> Result<Self> {
        Self::builder().build()
    }

    /// Adds Flink SQL to a session, which keeps its tables, functions, object stores and settings. From then on,
    /// each side sees the other's tables.
    pub fn attach(session: &SessionContext) -> Result<Self> {
        Self::builder().session(session).build()
    }

    /// Starts an environment with more choices.
    pub fn builder() -> EnvironmentBuilder {
        EnvironmentBuilder::default()
    }

    /// The DataFusion session, for its SQL and DataFrames, and to register tables, functions and object stores.
    pub fn session_context(&self) -> &SessionContext {
        &self.context
    }

    /// Runs one statement. A write is complete when this returns; a query runs when its result is read.
    ///
    /// [`split_script`](crate::split_script) gives the statements of a script.
    pub async fn execute_sql(&self, sql: &str) -> Result<TableResult> {
        let statement = parse_statement(sql).map_err(|error| match self.layer.settings().is_hive_dialect() {
            true => unsupported!("The Hive dialect").at(error.span().unwrap_or_default()),
            false => error,
        });
        self.execute(&statement?).await
    }

    pub(crate) async fn execute(&self, statement: &Statement) -> Result<TableResult> {
        let notice = match statement {
            Statement::Query(query) => {
                return Ok(TableResult::query(self, self.layer.bind(|context| bind::query(query, context)).await?));
            }
            Statement::Describe(name) => {
                return self.layer.bind(|context| Reporter { environment: self, context }.describe(name, None)).await;
            }
            Statement::Show(show) => {
                return self.layer.bind(|context| Reporter { environment: self, context }.show(show)).await;
            }
            Statement::Explain { statement, analyze } => {
                let planned = self.layer.bind(|context| self.plan(statement, context)).await?;
                let (plan, created) =
                    planned.ok_or_else(|| invalid!("The table exists, so there is nothing to explain."))?;
                let text = self.explain(plan, *analyze).await?;
                created.filter(|_| *analyze).map(|table| self.register(table)).transpose()?;
                return Ok(TableResult::text(self, text));
            }
            Statement::Insert(_) | Statement::CreateTableAs(_) => {
                match self.layer.bind(|context| self.plan(statement, context)).await? {
                    Some((plan, created)) => {
                        let result = self.write(plan).await?;
                        return created.map(|table| self.register(table)).transpose().map(|_| result);
                    }
                    None => "Nothing has changed.",
                }
            }
            Statement::Define(definition) => self.change(|ddl| ddl.apply(definition)).await?,
            Statement::Set(key, value) => self.set(key, value).map(|()| "Option has been set.")?,
            Statement::Reset(key) => self.reset(key.as_deref()).map(|()| "Options have been reset.")?,
            Statement::Analyze { table, columns } => self.change(|ddl| ddl.analyze(table, columns)).await?,
            Statement::Jar => "Jars are not loaded here, so nothing has changed.",
        };
        Ok(TableResult::done(self, notice.to_owned(), None))
    }

    pub(crate) async fn change<T>(&self, work: impl Fn(&Ddl) -> Result<T>) -> Result<T> {
        let change = |context: &bind::Context| {
            let _alone = self.shared.changing.lock();
            work(&Ddl { layer: &self.layer, context })
        };
        self.layer.bind(change).await
    }

    fn register(&self, table: TableAs) -> Result<()> {
        let _alone = self.shared.changing.lock();
        table.register(&self.layer)
    }

    /// The plan of a statement that reads or writes data, and the table that it creates.
    fn plan(&self, statement: &Statement, context: &bind::Context) -> Result<Option<(LogicalPlan, Option<TableAs>)>> {
        Ok(match statement {
            Statement::Query(query) => Some((bind::query(query, context)?.plan, None)),
            Statement::Insert(inserts) => {
                let writes = inserts.iter().map(|insert| self.layer.insert(insert, context));
                Some((write_plan(writes.collect::<Result<_>>()?)?, None))
            }
            Statement::CreateTableAs(create) => match (Ddl { layer: &self.layer, context }).table_as(create)? {
                Some((table, write)) => Some((write_plan(vec![write])?, Some(table))),
                None => None,
            },
            _ => None,
        })
    }

    pub(crate) async fn write(&self, plan: LogicalPlan) -> Result<TableResult> {
        let mut rows = 0;
        if !self.layer.dry_run {
            let (mut stream, _) = self.run(&plan).await?;
            while let Some(batch) = stream.try_next().await? {
                let counts = datafusion::arrow::compute::cast(batch.column(0), &DataType::UInt64)?;
                rows += counts.as_primitive::<UInt64Type>().iter().flatten().sum::<u64>();
            }
        }
        let notice =
            if rows == 1 { "1 row has been written.".to_owned() } else { format!("{rows} rows have been written.") };
        Ok(TableResult::done(self, notice, Some(rows)))
    }

    /// DataFusion's plans as text.
    pub(crate) async fn explain(&self, plan: LogicalPlan, analyze: bool) -> Result<String> {
        if self.layer.dry_run {
            return Ok(masked(&plan.display_indent().to_string(), Source::Prose).into_owned());
        }
        let (mut stream, _) = self.run(&LogicalPlanBuilder::from(plan).explain(false, analyze)?.build()?).await?;
        let mut sections = Vec::new();
        while let Some(batch) = stream.try_next().await? {
            let [titles, plans] = [0, 1].map(|index| batch.column(index).as_string::<i32>().iter().flatten());
            sections.extend(titles.zip(plans).map(|(title, plan)| {
                let title = title.replace("logical_plan", "Logical Plan").replace("physical_plan", "Physical Plan");
                format!("== {title} ==\n{}", plan.trim_end())
            }));
        }
        Ok(masked(&sections.join("\n\n"), Source::Prose).into_owned())
    }

    /// Adds a value of the option `connector`, or replaces one.
    pub fn register_connector(&self, name: &str, connector: Arc<dyn Connector>) {
        self.layer.registry.write().register_connector(name, connector);
    }

    /// Adds a value of the option `format`, or replaces one.
    pub fn register_format(&self, name: &str, format: Arc<dyn Format>) {
        self.layer.registry.write().register_format(name, format);
    }

    /// Makes `CREATE FUNCTION .. AS 'class'` mean a Rust function.
    pub fn register_function_class(&self, class: &str, function: impl Into<FunctionImplementation>) {
        self.layer.classes.write().insert(class.to_owned(), function.into());
    }

    /// Makes a table read a CSV, JSON, Parquet, Avro or text file, whatever its connector. The table keeps its computed
    /// columns, key and watermark, and need not exist yet. A short name matches in any catalog and database.
    pub fn mock_file(&self, table: &str, file: impl AsRef<Path>) -> Result<()> {
        self.layer.mocks.write().push(Arc::new(Mock::of_file(parse_name(table)?, file.as_ref())?));
        Ok(())
    }

    /// Holds a table in memory, whatever its connector. It starts empty, and can be written and then read.
    pub fn mock_in_memory(&self, table: &str) -> Result<()> {
        self.layer.mocks.write().push(Arc::new(Mock::in_memory(parse_name(table)?)));
        Ok(())
    }

    /// Fails if a mock names no table that has been declared. Call it at the end of a script.
    pub fn verify_mocks(&self) -> Result<()> {
        self.layer.verify_mocks()
    }

    /// The warnings since the last call, such as for rows that a reader dropped.
    pub fn take_warnings(&self) -> Vec<String> {
        self.layer.warnings.take().iter().map(|warning| masked(warning, Source::Prose).into_owned()).collect()
    }
}
