//! Functions that read and write JSON text.

mod build;

pub(crate) use build::encode;
