//! Single values to text and back. Casts, formats and the printer all build on these.

mod parse;
mod write;

pub(crate) use parse::*;
pub(crate) use write::*;
