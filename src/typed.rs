//! A DataFusion expression that knows its Flink type.

use datafusion::logical_expr::Expr;

use crate::types::{FlinkType, TimeAttribute};

/// The Arrow type of `expr` is always exactly `data_type.kind.storage()`.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Typed {
    pub expr: Expr,
    pub data_type: FlinkType,
    /// Set only on a column that is passed on unchanged, and on the calls that make one.
    pub time_attribute: Option<TimeAttribute>,
}

impl Typed {
    pub(crate) fn new(expr: Expr, data_type: FlinkType) -> Self {
        Self { expr, data_type, time_attribute: None }
    }
}
