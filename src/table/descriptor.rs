//! Declares tables without SQL.

use super::{Expression, unplaced};
use crate::error::{Result, invalid};
use crate::sql::ast::{ColumnDefinition, ColumnSource, CreateTable, Elements, Ident, KeyDefinition, Name, Options};
use crate::sql::{parse_expression, parse_type};

/// The columns, key and watermark of a new table. Types are written as in SQL. Mistakes are reported when the table is
/// declared.
#[derive(Debug, Clone)]
#[must_use]
pub struct SchemaBuilder(Result<Elements>);

impl Default for SchemaBuilder {
    fn default() -> Self {
        Self(Ok(Elements::default()))
    }
}

impl SchemaBuilder {
    /// A schema with no columns yet.
    pub fn new() -> Self {
        Self::default()
    }

    fn with(self, change: impl FnOnce(&mut Elements) -> Result<()>) -> Self {
        Self(self.0.and_then(|mut elements| change(&mut elements).map(|()| elements)))
    }

    fn add(self, name: &str, source: Result<ColumnSource>) -> Self {
        self.with(|elements| {
            let source = source.map_err(|error| error.within(format_args!("the column '{name}'")))?;
            elements.columns.push(ColumnDefinition {
                name: Ident::unplaced(name),
                source,
                comment: None,
                position: None,
            });
            Ok(())
        })
    }

    /// `name data_type`
    pub fn column(self, name: &str, data_type: &str) -> Self {
        self.add(name, parse_type(data_type).map(ColumnSource::Physical))
    }

    /// `name AS expression`
    pub fn column_by_expression(self, name: &str, expression: Expression) -> Self {
        self.add(name, expression.text().and_then(parse_expression).map(ColumnSource::Computed))
    }

    /// `name data_type METADATA [FROM 'key'] [VIRTUAL]`
    pub fn column_by_metadata(self, name: &str, data_type: &str, key: Option<&str>, is_virtual: bool) -> Self {
        let key = key.map(str::to_owned);
        self.add(name, parse_type(data_type).map(|data_type| ColumnSource::Metadata { data_type, key, is_virtual }))
    }

    /// Gives the last column a comment.
    pub fn with_comment(self, comment: &str) -> Self {
        self.with(|elements| {
            let column = elements.columns.last_mut().ok_or_else(|| invalid!("A comment must follow a column."))?;
            column.comment = Some(comment.to_owned());
            Ok(())
        })
    }

    /// `WATERMARK FOR column AS expression`
    pub fn watermark(self, column: &str, expression: Expression) -> Self {
        self.with(|elements| {
            elements.watermark = Some((Ident::unplaced(column), parse_expression(expression.text()?)?));
            Ok(())
        })
    }

    /// `PRIMARY KEY (columns) NOT ENFORCED`
    pub fn primary_key<'a>(self, columns: impl IntoIterator<Item = &'a str>) -> Self {
        self.with(|elements| {
            let columns: Vec<_> = columns.into_iter().map(Ident::unplaced).collect();
            if columns.is_empty() {
                return Err(invalid!("A primary key needs at least one column."));
            }
            elements.primary_key = Some(KeyDefinition { name: None, columns, span: Default::default() });
            Ok(())
        })
    }
}

/// What `CREATE TABLE` says, apart from the name.
#[derive(Debug, Clone)]
#[must_use]
pub struct TableDescriptor {
    schema: SchemaBuilder,
    comment: Option<String>,
    partition_keys: Vec<Ident>,
    options: Options,
}

impl TableDescriptor {
    /// A table on this connector.
    pub fn for_connector(connector: &str) -> Self {
        Self { schema: SchemaBuilder::new(), comment: None, partition_keys: Vec::new(), options: Options::new() }
            .option("connector", connector)
    }

    /// The columns, key and watermark.
    pub fn schema(self, schema: SchemaBuilder) -> Self {
        Self { schema, ..self }
    }

    /// One option of the `WITH` clause.
    pub fn option(mut self, key: &str, value: &str) -> Self {
        self.options.insert(key.to_owned(), value.to_owned());
        self
    }

    /// The option `format`.
    pub fn format(self, format: &str) -> Self {
        self.option("format", format)
    }

    /// `PARTITIONED BY (columns)`
    pub fn partitioned_by<'a>(self, columns: impl IntoIterator<Item = &'a str>) -> Self {
        Self { partition_keys: columns.into_iter().map(Ident::unplaced).collect(), ..self }
    }

    /// `COMMENT 'comment'`
    pub fn comment(self, comment: &str) -> Self {
        Self { comment: Some(comment.to_owned()), ..self }
    }

    pub(super) fn statement(&self, name: Name, temporary: bool) -> Result<CreateTable> {
        let Self { schema, comment, partition_keys, options } = self.clone();
        let elements = schema.0.map_err(unplaced)?;
        Ok(CreateTable {
            name,
            temporary,
            if_not_exists: false,
            elements,
            comment,
            distribution: None,
            partition_keys,
            options,
        })
    }
}
