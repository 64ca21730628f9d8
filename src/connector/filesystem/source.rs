//! Plans the reading of a table: lists its files, prunes them, and hands the other filters to the format.

use std::collections::BTreeSet;
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::array::{ArrayRef, Int64Array, RecordBatch, StringViewArray, TimestampMillisecondArray};
use datafusion::arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::cast::as_boolean_array;
use datafusion::common::{DFSchema, Result as PlanResult};
use datafusion::logical_expr::expr_rewriter::unnormalize_col;
use datafusion::logical_expr::{Expr, TableProviderFilterPushDown, TableType};
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_plan::ExecutionPlan;

use super::listing::DataFile;
use super::scan::{FileScanExec, Output, Scan};
use super::storage::Storage;
use super::{FileTable, Snapshot, splits};
use crate::cast::cast_array;
use crate::catalog::Column;
use crate::connector::{CHANGE, TableContext, arrival_field, is_plain_filter, metadata_key};
use crate::error::{Result, failed};
use crate::format::{InputFile, ReadRequest, RowFilter};
use crate::kernel::may_fail;
use crate::types::TypeKind;

pub(super) const METADATA_KEYS: [&str; 4] = ["file.path", "file.name", "file.size", "file.modification-time"];

/// Where the values of a field come from.
#[derive(Debug, Clone)]
enum Origin {
    /// This column of the format.
    Stored(usize),
    /// The folders of this partition key.
    Partition(usize),
    Metadata(String, TypeKind),
    Arrival,
}

#[derive(Debug)]
pub(super) struct FileSource {
    table: Arc<FileTable>,
    schema: SchemaRef,
    origins: Vec<Origin>,
}

/// The files that a scan reads.
struct Selection {
    storage: Arc<dyn Storage>,
    snapshot: Arc<Snapshot>,
    files: Vec<DataFile>,
}

impl Selection {
    /// The arrival number of a file's start. The file's index takes the high bits, and leaves the rest to positions.
    fn first_arrival(&self, file: usize) -> i64 {
        (file as i64) << (self.files.len() as u64).leading_zeros().saturating_sub(1).min(62)
    }
}

impl FileSource {
    pub(super) fn new(table: Arc<FileTable>, context: &TableContext<'_>) -> Self {
        let mut stored = 0..;
        let origin = |column: &Column| match table.partitioning.keys.iter().position(|key| key.name == column.name) {
            Some(key) => Origin::Partition(key),
            None => match metadata_key(column) {
                Some(key) => Origin::Metadata(key.to_owned(), column.data_type.kind.clone()),
                None => Origin::Stored(stored.next().unwrap_or_default()),
            },
        };
        let mut origins: Vec<_> = context.read_columns().map(origin).chain([Origin::Arrival]).collect();
        let mut fields = context.source_schema().fields().to_vec();
        fields.push(Arc::new(arrival_field()));
        if table.codec.is_changelog() {
            origins.push(Origin::Stored(table.stored.len()));
            fields.push(Arc::new(Field::new(CHANGE, DataType::Int8, false)));
        }
        Self { table, schema: Arc::new(Schema::new(fields)), origins }
    }

    /// The fields that an expression reads.
    fn fields_of(&self, expr: &Expr) -> BTreeSet<usize> {
        expr.column_refs().iter().filter_map(|column| self.schema.index_of(&column.name).ok()).collect()
    }

    /// Whether a filter keeps or drops whole files.
    fn prunes(&self, filter: &Expr) -> bool {
        let fields = self.fields_of(filter);
        !fields.is_empty()
            && fields.iter().all(|f| matches!(self.origins[*f], Origin::Partition(_) | Origin::Metadata(..)))
    }

    fn stored_column(&self, field: usize) -> Option<usize> {
        if let Origin::Stored(column) = self.origins[field] { Some(column) } else { None }
    }

    /// A filter over some fields, and the schema of those.
    fn compile(
        &self,
        filter: &Expr,
        fields: &[usize],
        session: &dyn Session,
    ) -> Result<(Arc<dyn PhysicalExpr>, SchemaRef)> {
        // A bad value in a NOT NULL column is NULL until it has been reported.
        let nullable = fields.iter().map(|field| self.schema.field(*field).clone().with_nullable(true));
        let schema = Arc::new(Schema::new(nullable.collect::<Vec<_>>()));
        let names = DFSchema::try_from(Arc::clone(&schema))?;
        Ok((session.create_physical_expr(unnormalize_col(filter.clone()), &names)?, schema))
    }

    /// For each file, the value of a field that is the same throughout it.
    fn per_file(&self, field: usize, selection: &Selection) -> Result<ArrayRef> {
        let (files, zone) = (selection.files.iter(), &self.table.zone);
        let (key, declared) = match &self.origins[field] {
            Origin::Partition(key) => {
                return self.table.partitioning.parse(*key, files.map(|file| file.partition[*key].as_deref()), zone);
            }
            Origin::Metadata(key, declared) => (key.as_str(), declared),
            Origin::Arrival | Origin::Stored(_) => {
                return Ok(Arc::new(Int64Array::from_iter_values(
                    (0..files.len()).map(|f| selection.first_arrival(f)),
                )));
            }
        };
        let paths = files.clone().map(|file| selection.storage.absolute(&file.entry.relative));
        let (values, kind): (ArrayRef, _) = match key {
            "file.path" => (Arc::new(StringViewArray::from_iter_values(paths)), TypeKind::STRING),
            "file.name" => {
                let names = paths.map(|path| path.rsplit('/').next().unwrap_or_default().to_owned());
                (Arc::new(StringViewArray::from_iter_values(names)), TypeKind::STRING)
            }
            "file.size" => {
                (Arc::new(Int64Array::from_iter_values(files.map(|f| f.entry.size as i64))), TypeKind::BigInt)
            }
            _ => {
                let times = TimestampMillisecondArray::from_iter_values(files.map(|file| file.entry.modified_millis));
                (Arc::new(times.with_timezone("UTC")), TypeKind::TimestampLtz(3))
            }
        };
        if kind == *declared { Ok(values) } else { cast_array(&values, &kind, declared, zone) }
    }

    async fn select(&self, session: &dyn Session, filters: &[&Expr]) -> Result<Selection> {
        let storage = self.table.location.connect(session.runtime_env())?;
        let snapshot = self.table.snapshot(Arc::clone(&storage)).await?;
        if snapshot.entries.is_none() {
            let path = self.table.location.display("");
            if storage.is_local() {
                return Err(failed!("The path '{path}' does not exist."));
            }
            // An object store has no empty folders, so this may well be an empty table.
            self.table.warnings.push(format!("There are no files under '{path}'."));
        }
        let files = self.table.files(storage.as_ref(), snapshot.entries.as_deref().unwrap_or_default())?;
        let mut selection = Selection { storage, snapshot, files };
        for filter in filters {
            let fields: Vec<usize> = self.fields_of(filter).into_iter().collect();
            let (predicate, schema) = self.compile(filter, &fields, session)?;
            let values = fields.iter().map(|field| self.per_file(*field, &selection)).collect::<Result<_>>()?;
            let verdicts =
                predicate.evaluate(&RecordBatch::try_new(schema, values)?)?.into_array(selection.files.len())?;
            let mut verdicts = as_boolean_array(&verdicts)?.iter();
            selection.files.retain(|_| verdicts.next() == Some(Some(true)));
        }
        Ok(selection)
    }

    /// The filters in the stages in which a format applies them.
    fn row_filters(&self, filters: &[&Expr], session: &dyn Session) -> Result<Vec<RowFilter>> {
        let mut stages: Vec<(BTreeSet<usize>, Expr)> = Vec::new();
        for &filter in filters {
            let fields = self.fields_of(filter);
            match stages.last_mut() {
                Some((last, both)) if fields.is_subset(last) && !may_fail(filter) => {
                    *both = both.clone().and(filter.clone())
                }
                _ => stages.push((fields, filter.clone())),
            }
        }
        let compile = |(fields, filter): (BTreeSet<usize>, Expr)| {
            let fields: Vec<usize> = fields.into_iter().collect();
            let (predicate, schema) = self.compile(&filter, &fields, session)?;
            Ok(RowFilter::new(fields.iter().filter_map(|f| self.stored_column(*f)).collect(), schema, predicate))
        };
        stages.into_iter().map(compile).collect()
    }

    async fn plan(
        &self,
        session: &dyn Session,
        projection: &[usize],
        filters: &[Expr],
        limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let (pruning, filters): (Vec<&Expr>, Vec<&Expr>) = filters.iter().partition(|filter| self.prunes(filter));
        let selection = self.select(session, &pruning).await?;
        let (mut stored, mut outputs, mut per_file) = (Vec::new(), Vec::new(), Vec::new());
        for &field in projection {
            outputs.push(match self.origins[field] {
                Origin::Stored(_) => {
                    stored.push(field);
                    Output::Read(stored.len() - 1)
                }
                ref origin => {
                    per_file.push(self.per_file(field, &selection)?);
                    let output = if matches!(origin, Origin::Arrival) { Output::Arrival } else { Output::PerFile };
                    output(per_file.len() - 1)
                }
            });
        }
        let positions = outputs.iter().any(|output| matches!(output, Output::Arrival(_)));
        let fields = stored.iter().map(|field| self.schema.field(*field).clone()).chain(positions.then(arrival_field));
        let request = ReadRequest {
            columns: stored.iter().filter_map(|field| self.stored_column(*field)).collect(),
            positions,
            schema: Arc::new(Schema::new(fields.collect::<Vec<_>>())),
            filters: self.row_filters(&filters, session)?,
            batch_size: session.config().batch_size(),
        };
        let input = |file: &DataFile| self.table.input(selection.storage.as_ref(), &file.entry);
        let mut files: Vec<InputFile> = selection.files.iter().map(input).collect();
        // The first few rows are soonest had, and the same each time, from one core.
        let wants_few = filters.is_empty() && limit.is_some_and(|limit| limit <= 16 * request.batch_size);
        let cores = if wants_few { 1 } else { session.config().target_partitions() };
        let is_local = selection.storage.is_local();
        let partitions = splits::divide(&files, &self.table.codec, cores, is_local).await?;
        if partitions.len() < cores {
            files.iter_mut().for_each(InputFile::use_spare_core);
        }
        let (codec, largest) = (Arc::clone(&self.table.codec), files.iter().max_by_key(|file| file.size()).cloned());
        let measure =
            move || Ok(largest.and_then(|file| Some(file.size() as f64 / codec.count_rows(&file)?.max(1) as f64)));
        let row_width = if is_local { measure()? } else { splits::blocking(measure).await? };
        let schema = Arc::new(self.schema.project(projection)?);
        let table = Arc::clone(&self.table);
        Ok(Arc::new(FileScanExec::new(Scan {
            table,
            snapshot: Some(selection.snapshot),
            files,
            #[cfg(feature = "ballista")]
            entries: selection.files.into_iter().map(|file| file.entry).collect(),
            partitions,
            request: Arc::new(request),
            outputs,
            per_file,
            schema,
            is_local,
            row_width,
        })))
    }
}

#[async_trait]
impl TableProvider for FileSource {
    fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    fn supports_filters_pushdown(&self, filters: &[&Expr]) -> PlanResult<Vec<TableProviderFilterPushDown>> {
        let format_applies = |filter: &Expr| {
            self.table.codec.applies_filters()
                && self.fields_of(filter).iter().all(|f| self.stored_column(*f).is_some())
        };
        let support = |filter: &&Expr| match is_plain_filter(filter) && (self.prunes(filter) || format_applies(filter))
        {
            true => TableProviderFilterPushDown::Exact,
            false => TableProviderFilterPushDown::Unsupported,
        };
        Ok(filters.iter().map(support).collect())
    }

    async fn scan(
        &self,
        session: &dyn Session,
        projection: Option<&Vec<usize>>,
        filters: &[Expr],
        limit: Option<usize>,
    ) -> PlanResult<Arc<dyn ExecutionPlan>> {
        let all: Vec<usize> = (0..self.origins.len()).collect();
        Ok(self.plan(session, projection.unwrap_or(&all), filters, limit).await?)
    }
}
