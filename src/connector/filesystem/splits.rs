//! Shares files out among cores, evenly and in order.

use std::ops::Range;
use std::sync::Arc;

use crate::error::{Result, failed};
use crate::format::{Codec, InputFile};

/// Opening a file costs about as much as reading this many bytes.
const COST_OF_OPENING: u64 = 16 << 10;
/// Less work than this is not worth another core.
const LEAST_SHARE: u64 = 512 << 10;
/// Finding a record start may download megabytes, so a remote file is cut only into pieces of at least this size.
const LEAST_REMOTE_PIECE: u64 = 32 << 20;

/// Whole records of one file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Split {
    /// The file's index.
    pub file: usize,
    pub range: Range<u64>,
}

/// Runs a call that may block for long, off the runtime's own threads.
pub(super) async fn blocking<T: Send + 'static>(call: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(call).await.map_err(|error| failed!("Reading failed: {error}"))?
}

/// The splits of each partition, of which there is at least one.
pub(super) async fn divide(
    files: &[InputFile],
    codec: &Arc<dyn Codec>,
    cores: usize,
    is_local: bool,
) -> Result<Vec<Vec<Split>>> {
    let cost = |file: &InputFile| file.estimated_length() + COST_OF_OPENING * if is_local { 1 } else { 64 };
    let total: u64 = files.iter().map(cost).sum();
    let share = total.div_ceil((total / LEAST_SHARE).clamp(1, cores.max(1) as u64));

    // Each cut is a file and an offset in it. One that lies near either end of its file is moved there.
    let (mut cuts, mut before, mut wanted) = (Vec::new(), 0, share);
    for (index, file) in files.iter().enumerate() {
        while wanted < before + cost(file) {
            let (offset, rest) = (wanted - before, before + cost(file) - wanted);
            let least = if is_local { share / 32 + COST_OF_OPENING } else { LEAST_REMOTE_PIECE };
            let is_worth_cutting = !file.is_compressed() && offset.min(rest) > least;
            let (file, codec, nearest_end) = (file.clone(), Arc::clone(codec), (index + usize::from(rest < offset), 0));
            cuts.push(async move {
                let start =
                    if is_worth_cutting { blocking(move || codec.record_start(&file, offset)).await? } else { None };
                Ok::<_, crate::Error>(start.map_or(nearest_end, |start| (index, start)))
            });
            wanted += share;
        }
        before += cost(file);
    }
    let mut cuts = futures::future::try_join_all(cuts).await?;
    cuts.extend([(0, 0), (files.len(), 0)]);
    cuts.sort_unstable();
    cuts.dedup();
    let partitions: Vec<_> = cuts.array_windows().map(|[from, to]| between(*from, *to)).collect();
    Ok(if partitions.is_empty() { vec![Vec::new()] } else { partitions })
}

fn between((first, start): (usize, u64), (last, end): (usize, u64)) -> Vec<Split> {
    let split =
        |file| Split { file, range: if file == first { start } else { 0 }..if file == last { end } else { u64::MAX } };
    (first..=last).map(split).filter(|split| !split.range.is_empty()).collect()
}
