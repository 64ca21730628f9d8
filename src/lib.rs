//! Apache Flink SQL on Apache DataFusion, with no JVM and no cluster.
//!
//! Start at [`TableEnvironment`], which runs statements, or at [`Table`], the Table API.

// libFuzzer brings its own.
#![cfg_attr(all(test, fuzzing), no_main)]

mod secrets;

mod error;
mod terminal;
mod types;

mod cpu;
mod java;

mod config;

mod sql;

mod catalog;

mod typed;

mod array_function;
mod kernel;

mod cast;

mod functions;

mod keys;

mod aggregate;

#[cfg(feature = "ballista")]
mod wire;

mod format;

mod connector;

mod plan;

#[cfg(feature = "ballista")]
mod cluster;

mod describe;

mod bind;

mod provider;

mod environment;

mod table;

#[cfg(feature = "cli")]
pub mod cli;

#[cfg(test)]
mod fuzz;

/// Runs the examples of the docs.
#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct LibraryDocs;

pub use catalog::{Column, ColumnKind, ObjectPath, PrimaryKey, Schema, SqlExpression, Watermark};
pub use connector::{Connector, Sink, SinkWriter, TableContext, Transaction, Warnings, WriteRequest};
/// The release of DataFusion that this crate is built on.
pub use datafusion;
pub use environment::{EnvironmentBuilder, TableEnvironment, TableResult};
pub use error::{Error, ErrorKind, Result, Span};
pub use format::{Batches, Codec, Encoder, Format, FormatContext, InputFile, Options, ReadRequest, RowFilter};
pub use provider::{FunctionImplementation, extension_planners};
pub use sql::{ScriptStatement, split_script};
pub use table::*;
pub use types::{FlinkType, RowField, TimeAttribute, TypeKind};
