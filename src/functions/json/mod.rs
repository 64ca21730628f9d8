//! Functions that read and write JSON text. A `VARIANT` is stored as JSON text in one canonical form.

mod build;
mod document;
mod encode;
mod filter;
mod path;
mod path_syntax;
mod query;
mod reader;

pub(super) use build::{FUNCTIONS, variant_item};
pub(crate) use build::{array, object};
#[cfg(feature = "cli")]
pub(crate) use encode::display;
pub(crate) use encode::encode;
pub(crate) use query::{Fallback, exists, is_json, query, value};
