//! The three layouts of one schema.

use std::fmt;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, BooleanArray, RecordBatch, StringViewArray};
use datafusion::arrow::datatypes::{Fields, Schema as ArrowSchema};

use crate::catalog::{Column, ColumnKind, Schema};
use crate::config::{DescribeStyle, Settings};
use crate::error::Result;
use crate::sql::print::quote_string;
use crate::types::{TimeAttribute, TypeKind};

/// The rows of a `DESCRIBE` or `SHOW` statement, by column.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Hash)]
pub(crate) struct Report(Vec<(&'static str, Cells)>);

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Hash)]
enum Cells {
    Text(Vec<Option<String>>),
    Flags(Vec<bool>),
}

impl Report {
    pub(crate) fn text<T: Into<Option<String>>>(
        mut self,
        name: &'static str,
        cells: impl IntoIterator<Item = T>,
    ) -> Self {
        self.0.push((name, Cells::Text(cells.into_iter().map(Into::into).collect())));
        self
    }

    pub(crate) fn flags(mut self, name: &'static str, cells: impl IntoIterator<Item = bool>) -> Self {
        self.0.push((name, Cells::Flags(cells.into_iter().collect())));
        self
    }

    pub(crate) fn columns(&self) -> Vec<Column> {
        let column = |(name, cells): &(&str, Cells)| match cells {
            Cells::Text(_) => Column::new(*name, TypeKind::STRING.nullable()),
            Cells::Flags(_) => Column::new(*name, TypeKind::Boolean.not_null()),
        };
        self.0.iter().map(column).collect()
    }

    pub(crate) fn arrow_schema(&self) -> ArrowSchema {
        ArrowSchema::new(
            self.columns().iter().map(|column| column.data_type.storage_field(&column.name)).collect::<Fields>(),
        )
    }

    pub(crate) fn batch(&self) -> Result<RecordBatch> {
        let array = |(_, cells): &(&str, Cells)| -> ArrayRef {
            match cells {
                Cells::Text(texts) => Arc::new(texts.iter().map(Option::as_deref).collect::<StringViewArray>()),
                Cells::Flags(flags) => Arc::new(BooleanArray::from(flags.clone())),
            }
        };
        Ok(RecordBatch::try_new(Arc::new(self.arrow_schema()), self.0.iter().map(array).collect())?)
    }
}

/// The schema as the runtime mode has it: batch mode knows no event time.
pub(crate) fn visible_schema(mut schema: Schema, settings: &Settings) -> Schema {
    if settings.is_batch_mode() {
        for column in &mut schema.columns {
            column.time_attribute.take_if(|attribute| *attribute == TimeAttribute::Rowtime);
        }
    }
    schema
}

/// Lays out the columns whose names are `shown`.
pub(crate) fn describe(schema: &Schema, style: DescribeStyle, shown: &dyn Fn(&str) -> bool) -> Report {
    let columns: Vec<_> = schema.columns.iter().filter(|column| shown(&column.name)).collect();
    if style == DescribeStyle::Tree {
        let shown = Schema { columns: columns.into_iter().cloned().collect(), ..schema.clone() };
        return Report::default().text("schema", [shown.to_string()]);
    }
    let classic = style == DescribeStyle::Classic;
    let type_cell = |column: &Column| match column.time_attribute {
        None => column.data_type.kind.to_string(),
        Some(_) if classic => classic_type(column),
        Some(attribute) => format!("{} {attribute}", column.data_type.kind),
    };
    let key_cell = |column: &Column| {
        let key = schema.primary_key.as_ref().filter(|key| key.columns.contains(&column.name))?;
        Some(format!("PRI({})", key.columns.join(", ")))
    };
    let extras_cell = |column: &Column| match &column.kind {
        ColumnKind::Computed(expression) if classic => Some(expression.to_string()),
        kind => source_clause(kind),
    };
    let watermark_cell = |column: &Column| {
        Some(schema.watermark.as_ref().filter(|watermark| watermark.column == column.name)?.expression.to_string())
    };
    let columns = columns.iter().copied();
    let report = Report::default()
        .text("name", columns.clone().map(|column| column.name.clone()))
        .text("type", columns.clone().map(type_cell))
        .flags("null", columns.clone().map(|column| column.data_type.nullable))
        .text("key", columns.clone().map(key_cell))
        .text(if classic { "computed column" } else { "extras" }, columns.clone().map(extras_cell))
        .text("watermark", columns.clone().map(watermark_cell));
    if schema.columns.iter().any(|column| column.comment.is_some()) {
        return report.text("comment", columns.map(|column| column.comment.clone()));
    }
    report
}

/// The type with its nullability and role. Flink 1.11 had processing time without a zone.
fn classic_type(column: &Column) -> String {
    match column.time_attribute {
        None => column.data_type.to_string(),
        Some(role @ TimeAttribute::Rowtime) => format!("{} {role}", column.data_type),
        Some(role @ TimeAttribute::Proctime) => {
            format!("{} {role}", TypeKind::Timestamp(3).with_nullable(column.data_type.nullable))
        }
    }
}

/// The `AS` or `METADATA` clause of a column.
pub(super) fn source_clause(kind: &ColumnKind) -> Option<String> {
    match kind {
        ColumnKind::Physical => None,
        ColumnKind::Computed(expression) => Some(format!("AS {expression}")),
        ColumnKind::Metadata { key, is_virtual } => {
            let key = key.as_ref().map(|key| format!(" FROM {}", quote_string(key))).unwrap_or_default();
            Some(format!("METADATA{key}{}", if *is_virtual { " VIRTUAL" } else { "" }))
        }
    }
}

/// The `tree` layout of `DESCRIBE`.
impl fmt::Display for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("root")?;
        for column in &self.columns {
            write!(f, "\n |-- {}: {}", column.name, classic_type(column))?;
            if let Some(clause) = source_clause(&column.kind) {
                write!(f, " {clause}")?;
            }
            if let Some(comment) = &column.comment {
                write!(f, " COMMENT {}", quote_string(comment))?;
            }
        }
        if let Some(watermark) = &self.watermark {
            write!(f, "\n |-- WATERMARK FOR {} AS {}", watermark.column, watermark.expression)?;
        }
        if let Some(key) = &self.primary_key {
            write!(f, "\n |-- CONSTRAINT {} PRIMARY KEY ({})", key.classic_name(), key.columns.join(", "))?;
        }
        Ok(())
    }
}
