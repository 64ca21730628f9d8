//! Rules out row groups by their statistics.

use std::collections::HashSet;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, BooleanArray, UInt64Array};
use datafusion::arrow::compute::nullif;
use datafusion::arrow::datatypes::DataType;
use datafusion::common::pruning::PruningStatistics;
use datafusion::common::{Column, ScalarValue};
use datafusion::parquet::arrow::arrow_reader::statistics::StatisticsConverter;
use datafusion::parquet::basic::{ColumnOrder, ConvertedType, LogicalType, SortOrder, Type as Physical};
use datafusion::parquet::file::metadata::{FileMetaData, RowGroupMetaData};
use datafusion::physical_optimizer::pruning::PruningPredicateBuilder;

use super::read::Groups;
use super::timestamps::{Clock, machine_zone};
use crate::format::typed_files::conform;
use crate::types::TypeKind;

/// For each row group, whether it may have a row that meets the filters.
pub(super) fn possible_groups(file: &Groups) -> Vec<bool> {
    let statistics = Statistics { file, groups: file.metadata.metadata().row_groups() };
    let mut possible = vec![true; statistics.groups.len()];
    for filter in &file.matched.request.filters {
        let predicate = PruningPredicateBuilder::new()
            .with_file_schema(Arc::clone(&filter.schema))
            .try_build(Arc::clone(&filter.predicate));
        let verdicts = predicate.and_then(|predicate| predicate.prune(&statistics)).unwrap_or_default();
        possible.iter_mut().zip(verdicts).for_each(|(possible, verdict)| *possible &= verdict);
    }
    possible
}

/// Whether the bounds of a chunk were found in the order in which we compare its values.
fn has_sound_bounds(file: &FileMetaData, group: &RowGroupMetaData, leaf: usize) -> bool {
    let (stored, chunk) = (file.schema_descr().column(leaf), group.column(leaf));
    let (physical, logical, converted) = (stored.physical_type(), stored.logical_type_ref(), stored.converted_type());
    let order = ColumnOrder::sort_order_for_type(logical, converted, physical);
    // Old writers compared everything as signed, and bytes one by one.
    let follows_type = file.column_order(leaf) == ColumnOrder::TYPE_DEFINED_ORDER(order)
        && order != SortOrder::UNDEFINED
        && chunk.statistics().is_some_and(|statistics| !statistics.is_min_max_deprecated());
    match physical {
        // The bounds of floats leave out NaN, and those of INT96 are in no defined order.
        Physical::FLOAT | Physical::DOUBLE | Physical::INT96 => false,
        _ if logical == Some(&LogicalType::Float16) => false,
        // As text, the bounds would be read as their bare bytes.
        _ if logical == Some(&LogicalType::Uuid) => false,
        Physical::BOOLEAN => true,
        Physical::INT32 | Physical::INT64 => follows_type || order == SortOrder::SIGNED,
        // Several writers got decimals of varying length wrong, and that of C++ all of them until it took Arrow's name.
        Physical::BYTE_ARRAY if converted == ConvertedType::DECIMAL => false,
        _ if converted == ConvertedType::DECIMAL => {
            follows_type && !file.created_by().is_some_and(|writer| writer.starts_with("parquet-cpp version"))
        }
        _ => follows_type,
    }
}

struct Statistics<'a> {
    file: &'a Groups,
    groups: &'a [RowGroupMetaData],
}

impl Statistics<'_> {
    fn of(&self, column: &Column) -> Option<(StatisticsConverter<'_>, &TypeKind)> {
        let Groups { metadata, matched, .. } = self.file;
        let index = matched.columns.iter().position(|declared| declared.name == column.name)?;
        let (schema, stored) = (metadata.schema(), metadata.parquet_schema());
        let converter = StatisticsConverter::try_new(schema.field(matched.sources[index]?).name(), schema, stored);
        Some((converter.ok()?.with_missing_null_counts_as_zero(false), &matched.columns[index].data_type.kind))
    }

    /// The lower or upper bound in each row group, and NULL where it cannot be trusted.
    fn bounds(&self, column: &Column, are_upper: bool) -> Option<ArrayRef> {
        let ((converter, kind), file) = (self.of(column)?, self.file.metadata.metadata().file_metadata());
        let leaf = converter.parquet_column_index()?;
        let is_unsound: Vec<bool> = self.groups.iter().map(|group| !has_sound_bounds(file, group, leaf)).collect();
        if !is_unsound.contains(&false) {
            return None;
        }
        let all =
            if are_upper { converter.row_group_maxes(self.groups) } else { converter.row_group_mins(self.groups) };
        let mut bounds = nullif(&all.ok()?, &is_unsound.into()).ok()?;
        if matches!(bounds.data_type(), DataType::Timestamp(..)) {
            let clock = self.file.clock(&file.schema_descr().column(leaf), kind);
            // Where summer time ends, a later instant shows an earlier time.
            let keeps_order = clock == Clock::Utc || machine_zone().is_always_utc();
            bounds = clock.read(&bounds).ok().filter(|_| keeps_order)?;
        }
        conform(&bounds, kind).ok()
    }
}

impl PruningStatistics for Statistics<'_> {
    fn min_values(&self, column: &Column) -> Option<ArrayRef> {
        self.bounds(column, false)
    }

    fn max_values(&self, column: &Column) -> Option<ArrayRef> {
        self.bounds(column, true)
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
