//! Windows of the Table API.

use std::time::Duration;

use super::expression::list;
use super::{Expression, Literal, col, lit};
use crate::error::Result;

/// Windows of time that group rows. See [`Table::window`](super::Table::window).
#[derive(Debug, Clone)]
#[must_use]
pub struct GroupWindow {
    function: &'static str,
    args: Vec<Expression>,
}

impl GroupWindow {
    /// Windows of one size, end to end.
    pub fn tumble(time_column: &str, size: Duration) -> Self {
        Self { function: "TUMBLE", args: vec![col(time_column), lit(size)] }
    }

    /// Windows of one size, one starting `every` so often.
    pub fn slide(time_column: &str, size: Duration, every: Duration) -> Self {
        Self { function: "HOP", args: vec![col(time_column), lit(every), lit(size)] }
    }

    /// Windows that end where no row comes for a `gap`.
    pub fn session(time_column: &str, gap: Duration) -> Self {
        Self { function: "SESSION", args: vec![col(time_column), lit(gap)] }
    }

    pub(super) fn call(&self, suffix: &str) -> Expression {
        super::call(&format!("{}{suffix}", self.function), self.args.clone())
    }

    /// The first instant of the window.
    pub fn start(&self) -> Expression {
        self.call("_START").alias("window_start")
    }

    /// The first instant after the window.
    pub fn end(&self) -> Expression {
        self.call("_END").alias("window_end")
    }

    /// The last millisecond of the window, as event time.
    pub fn rowtime(&self) -> Expression {
        self.call("_ROWTIME").alias("window_time")
    }
}

/// The rows around each row. See [`Expression::over`].
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct OverWindow {
    partition_by: Vec<Expression>,
    order_by: Vec<Expression>,
    frame: String,
}

impl OverWindow {
    /// All rows up to the current one and its peers.
    pub fn new() -> Self {
        Self::default()
    }

    /// Keeps to the rows that have the same keys.
    pub fn partition_by(self, keys: impl IntoIterator<Item = Expression>) -> Self {
        Self { partition_by: keys.into_iter().collect(), ..self }
    }

    /// The order of the rows.
    pub fn order_by(self, keys: impl IntoIterator<Item = Expression>) -> Self {
        Self { order_by: keys.into_iter().collect(), ..self }
    }

    /// Keeps to the current row and this many before it.
    pub fn preceding_rows(self, rows: u32) -> Self {
        Self { frame: format!("ROWS {rows} PRECEDING"), ..self }
    }

    /// Keeps to the rows at most this long before the current one.
    pub fn preceding_range(self, range: Duration) -> Self {
        Self { frame: format!("RANGE {} PRECEDING", range.to_sql()), ..self }
    }

    pub(super) fn text(&self) -> Result<String> {
        let partition_by = clause("PARTITION BY", list(self.partition_by.clone(), Expression::key)?);
        let order_by = clause("ORDER BY", list(self.order_by.clone(), Expression::order_item)?);
        Ok(format!("{partition_by} {order_by} {}", self.frame))
    }
}

pub(super) fn clause(opening: &str, body: String) -> String {
    if body.is_empty() { body } else { format!("{opening} {body}") }
}
