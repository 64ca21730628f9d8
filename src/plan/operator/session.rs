//! `SESSION` windows.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, TimestampMillisecondArray};
use datafusion::execution::SendableRecordBatchStream;

use super::cluster::map_clusters;
use super::{Batches, Task, raw_times};

pub(super) fn run(gap: i64, rows: SendableRecordBatchStream, task: Task) -> Batches {
    map_clusters(rows, task, move |clusters, task| {
        let batch = &clusters.batch;
        let times = raw_times(&task.arguments.order[0].evaluate_to_sort_column(batch)?.values)?;
        let (mut starts, mut ends) = (Vec::with_capacity(times.len()), Vec::with_capacity(times.len()));
        for key in clusters.ranges() {
            for session in times.values()[key].chunk_by(|earlier, later| later.saturating_sub(*earlier) <= gap) {
                starts.resize(starts.len() + session.len(), session[0]);
                ends.resize(starts.len(), session[session.len() - 1].saturating_add(gap));
            }
        }
        let bounds = [starts, ends].map(|times| Arc::new(TimestampMillisecondArray::from(times)) as ArrayRef);
        task.output(batch.columns().to_vec(), bounds, batch.num_rows())
    })
}
