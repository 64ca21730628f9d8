//! Rules out row groups by their statistics.

use std::collections::HashSet;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, BooleanArray, UInt64Array};
use datafusion::common::pruning::PruningStatistics;
use datafusion::common::{Column, ScalarValue};
use datafusion::parquet::arrow::arrow_reader::ArrowReaderMetadata;
use datafusion::parquet::arrow::arrow_reader::statistics::StatisticsConverter;
use datafusion::parquet::basic::Type as Physical;
use datafusion::parquet::file::metadata::RowGroupMetaData;
use datafusion::physical_optimizer::pruning::PruningPredicateBuilder;

use crate::format::typed_files::{Matched, conform};
use crate::types::TypeKind;

/// For each row group, whether it may have a row that meets the filters.
pub(super) fn possible_groups(metadata: &ArrowReaderMetadata, matched: &Matched) -> Vec<bool> {
    let statistics = Statistics { metadata, matched, groups: metadata.metadata().row_groups() };
    let mut possible = vec![true; statistics.groups.len()];
    for filter in &matched.request.filters {
        let predicate = PruningPredicateBuilder::new()
            .with_file_schema(Arc::clone(&filter.schema))
            .try_build(Arc::clone(&filter.predicate));
        let verdicts = predicate.and_then(|predicate| predicate.prune(&statistics)).unwrap_or_default();
        possible.iter_mut().zip(verdicts).for_each(|(possible, verdict)| *possible &= verdict);
    }
    possible
}

struct Statistics<'a> {
    metadata: &'a ArrowReaderMetadata,
    matched: &'a Matched,
    groups: &'a [RowGroupMetaData],
}

impl Statistics<'_> {
    fn of(&self, column: &Column) -> Option<(StatisticsConverter<'_>, &TypeKind)> {
        let index = self.matched.columns.iter().position(|declared| declared.name == column.name)?;
        let (schema, stored) = (self.metadata.schema(), self.metadata.parquet_schema());
        let converter =
            StatisticsConverter::try_new(schema.field(self.matched.sources[index]?).name(), schema, stored).ok()?;
        // The bounds of floats leave out NaN, and those of INT96 are in no defined order.
        let physical = stored.column(converter.parquet_column_index()?).physical_type();
        let is_ordered = !matches!(physical, Physical::FLOAT | Physical::DOUBLE | Physical::INT96);
        is_ordered
            .then(|| (converter.with_missing_null_counts_as_zero(false), &self.matched.columns[index].data_type.kind))
    }
}

impl PruningStatistics for Statistics<'_> {
    fn min_values(&self, column: &Column) -> Option<ArrayRef> {
        let (converter, kind) = self.of(column)?;
        conform(&converter.row_group_mins(self.groups).ok()?, kind).ok()
    }

    fn max_values(&self, column: &Column) -> Option<ArrayRef> {
        let (converter, kind) = self.of(column)?;
        conform(&converter.row_group_maxes(self.groups).ok()?, kind).ok()
    }

    fn num_containers(&self) -> usize {
        self.groups.len()
    }

    fn null_counts(&self, column: &Column) -> Option<ArrayRef> {
        Some(Arc::new(self.of(column)?.0.row_group_null_counts(self.groups).ok()?))
    }

    fn row_counts(&self) -> Option<ArrayRef> {
        Some(Arc::new(self.groups.iter().map(|group| u64::try_from(group.num_rows()).ok()).collect::<UInt64Array>()))
    }

    fn contained(&self, _column: &Column, _values: &HashSet<ScalarValue>) -> Option<BooleanArray> {
        None
    }
}
