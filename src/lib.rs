//! Apache Flink SQL on Apache DataFusion.

mod error;
mod types;

mod java;

mod config;

mod sql;

mod catalog;

mod typed;

mod kernel;

mod cast;

mod array_function;
mod functions;

mod aggregate;

mod format;

mod connector;

mod plan;

mod bind;

pub use catalog::{Column, ColumnKind, ObjectPath, PrimaryKey, Schema, SqlExpression, Watermark};
pub use connector::{Connector, Registry, Sink, SinkWriter, TableContext, Transaction, Warnings, WriteRequest};
pub use error::{Error, ErrorKind, Result, Span};
pub use format::{Batches, Codec, Encoder, Format, FormatContext, InputFile, Options, ReadRequest, RowFilter};
pub use types::{FlinkType, RowField, TimeAttribute, TypeKind};
