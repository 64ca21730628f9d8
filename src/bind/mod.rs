//! From the syntax tree to DataFusion's logical plan, with Flink's names and types.

mod resolver;
pub(crate) mod scalar;

pub(crate) use resolver::{Relation, Resolver, UserFunction};
