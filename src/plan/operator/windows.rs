//! `HOP` and `CUMULATE` windows, which hold a row several times.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, TimestampMillisecondArray};
use datafusion::error::Result;
use datafusion::execution::SendableRecordBatchStream;
use futures::{StreamExt, TryStreamExt, stream};

use super::{Batches, Task, raw_times};
use crate::functions::time::Grid;

/// All lengths are positive counts of milliseconds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "ballista", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Windows {
    Hop { slide: i64, size: i64, offset: i64 },
    Cumulate { step: i64, size: i64, offset: i64 },
}

impl Windows {
    /// The coarsest grid that no window starts or ends between.
    pub(in crate::plan) fn slices(self) -> Grid {
        match self {
            Self::Cumulate { step, offset, .. } => Grid { size: step, offset },
            Self::Hop { mut slide, mut size, offset } => {
                while slide != 0 {
                    (size, slide) = (slide, size % slide);
                }
                Grid { size, offset }
            }
        }
    }

    fn for_each(self, time: i64, mut visit: impl FnMut(i64, i64)) {
        match self {
            Self::Hop { slide, size, offset } => {
                let mut start = Grid { size: slide, offset }.floor(time);
                while start + size > time {
                    visit(start, start + size);
                    start -= slide;
                }
            }
            Self::Cumulate { step, size, offset } => {
                let start = Grid { size, offset }.floor(time);
                let mut end = self.slices().floor(time) + step;
                while end <= start + size {
                    visit(start, end);
                    end += step;
                }
            }
        }
    }
}

pub(super) fn run(windows: Windows, rows: SendableRecordBatchStream, task: Task) -> Batches {
    let expanded = rows.map(move |batch| -> Result<_> {
        let (batch, task) = (batch?, task.clone());
        let times = raw_times(&task.value(&batch)?)?;
        let mut unread = 0..batch.num_rows();
        let (mut rows, mut starts, mut ends, batch_size) = (Vec::new(), Vec::new(), Vec::new(), task.batch_size());
        Ok(stream::iter(std::iter::from_fn(move || {
            while rows.len() < batch_size
                && let Some(row) = unread.next()
            {
                windows.for_each(times.value(row), |start, end| {
                    rows.push(row as u32);
                    starts.push(start);
                    ends.push(end);
                });
            }
            // One row may be in many batches' worth of windows.
            let kept = if rows.len() > 2 * batch_size { rows.len() - batch_size } else { 0 };
            let bounds = [&mut starts, &mut ends]
                .map(|times| Arc::new(TimestampMillisecondArray::from(times.split_off(kept))) as ArrayRef);
            (!rows.is_empty()).then(|| task.output_rows(&batch, rows.split_off(kept), bounds))
        })))
    });
    expanded.try_flatten().boxed()
}
