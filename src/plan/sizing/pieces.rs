//! Cuts batches into pieces that the operator which reads them can bear.

use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::error::Result;
use datafusion::execution::TaskContext;
use datafusion::physical_expr::ScalarFunctionExpr;
use datafusion::physical_expr::expressions::Literal;
use datafusion::physical_expr::window::WindowExpr;
use datafusion::physical_plan::joins::{CrossJoinExec, NestedLoopJoinExec};
use datafusion::physical_plan::windows::WindowAggExec;
use futures::{StreamExt, stream};

use super::window::WindowMemory;
use super::{Plan, Target};
use crate::footprint::{Meter, compacted_batch, estimated_bytes};
use crate::kernel::meter_of;
use crate::plan::exec::OperatorExec;
use crate::plan::operator::{Batches, Operator};
use crate::process_memory::ensure_available;

/// What a function makes of a row is known only afterwards. So it gets one row first, and then at most so many times
/// more each time.
const GROWTH: usize = 16;
/// A literal of this size is worth counting for each row.
const LONG_LITERAL: usize = 1 << 10;

/// What an operator does with the rows of one of its inputs.
#[derive(Default)]
pub(super) struct Reader {
    /// Of the values that it generates from each row.
    meters: Vec<Arc<Meter>>,
    literal_bytes: usize,
    /// It gives a batch as long as the one that it takes, with columns of its other input added.
    widens_batches: bool,
    /// Its calls, if it is a `WindowAggExec`.
    window: Option<Vec<Arc<dyn WindowExpr>>>,
}

impl Reader {
    pub(super) fn new(plan: &Plan, input: usize, output: &Option<Arc<Meter>>) -> Result<Self> {
        let widens_batches = match plan.downcast_ref::<OperatorExec>() {
            Some(exec) => exec.operator == Operator::AsOf && input == 0,
            None => (plan.is::<CrossJoinExec>() || plan.is::<NestedLoopJoinExec>()) && input == 1,
        };
        let (mut meters, mut literal_bytes) = (Vec::from_iter(output.clone()), 0);
        plan.apply_expressions(&mut |root| {
            root.apply(|expr| {
                meters.extend(expr.downcast_ref::<ScalarFunctionExpr>().and_then(|call| meter_of(call.fun())));
                let size = expr.downcast_ref::<Literal>().map(|literal| literal.value().size());
                literal_bytes += size.filter(|size| *size >= LONG_LITERAL).unwrap_or(0);
                Ok(TreeNodeRecursion::Continue)
            })
        })?;
        let window = plan.downcast_ref::<WindowAggExec>().map(|exec| exec.window_expr().to_vec());
        Ok(Self { meters, literal_bytes, widens_batches, window })
    }

    /// Whether even rows of a fixed width must pass through [`Self::pieces`].
    pub(super) fn has_needs(&self) -> bool {
        !self.meters.is_empty() || self.literal_bytes > 0 || self.window.is_some()
    }

    /// `context` is the reader's own.
    pub(super) fn pieces(&self, mut batches: Batches, target: Target, context: &TaskContext) -> Batches {
        let reader_rows = context.session_config().batch_size();
        let mut cutter = Cutter {
            target,
            most_rows: if self.widens_batches && reader_rows < target.rows { reader_rows } else { usize::MAX },
            literal_bytes: self.literal_bytes,
            meters: self.meters.iter().map(|meter| (Arc::clone(meter), meter.read())).collect(),
            next_rows: if self.meters.is_empty() { usize::MAX } else { 1 },
            window: self.window.as_ref().map(|calls| WindowMemory::new(calls, context)),
            rest: None,
        };
        let pieces = stream::poll_fn(move |task| match cutter.rest.take() {
            Some(rest) => Some(cutter.cut(rest)).into(),
            None => batches.poll_next_unpin(task).map(|batch| Some(batch?.and_then(|batch| cutter.cut(batch)))),
        });
        pieces.boxed()
    }
}

struct Cutter {
    target: Target,
    most_rows: usize,
    literal_bytes: usize,
    /// Each with its reading when the last piece was cut.
    meters: Vec<(Arc<Meter>, (usize, usize))>,
    next_rows: usize,
    window: Option<WindowMemory>,
    rest: Option<RecordBatch>,
}

impl Cutter {
    /// The bytes that the reader has lately generated for a row.
    fn generated_bytes(&mut self) -> usize {
        let since_last = |(meter, last): &mut (Arc<Meter>, (usize, usize))| {
            let (rows, bytes) = std::mem::replace(last, meter.read());
            last.1.wrapping_sub(bytes).checked_div(last.0.wrapping_sub(rows)).unwrap_or(0)
        };
        self.literal_bytes + self.meters.iter_mut().map(since_last).sum::<usize>()
    }

    /// Gives the first piece, and keeps the rest.
    fn cut(&mut self, batch: RecordBatch) -> Result<RecordBatch> {
        ensure_available(0)?;
        let (all, generated) = (batch.num_rows(), self.generated_bytes());
        let bytes_of = |rows| batch.columns().iter().map(|column| estimated_bytes(column, 0..rows)).sum::<usize>();
        let allowed = all.min(self.most_rows).min(self.next_rows);
        let (mut rows, mut bytes) = (allowed, bytes_of(allowed));
        // A batch that was filled to the target stays whole, though it is a little larger.
        while rows > 1 && bytes + rows * generated > 2 * self.target.bytes {
            rows = self.target.rows_of(bytes / rows + generated).min(rows / 2);
            bytes = bytes_of(rows);
        }
        if !self.meters.is_empty() {
            self.next_rows = GROWTH * if rows < all { rows } else { rows.max(self.next_rows / GROWTH).max(1) };
        }
        let piece = if rows < all { batch.slice(0, rows) } else { batch.clone() };
        self.rest = (rows < all).then(|| batch.slice(rows, all - rows));
        self.window.iter_mut().try_for_each(|window| window.reserve_for(&piece))?;
        // An operator that keeps a slice is charged for the whole.
        if bytes > self.target.bytes / 4 && piece.get_array_memory_size() > 4 * self.target.bytes {
            return Ok(compacted_batch(&piece)?);
        }
        Ok(piece)
    }
}
