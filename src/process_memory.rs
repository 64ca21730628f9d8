//! A ceiling on the size of the process, for the memory that no operator reserves.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use datafusion::common::human_readable_size;
use parking_lot::Mutex;
use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::error::{Result, failed};

/// How often the size of the process is read.
const WATCH_PERIOD: Duration = Duration::from_millis(50);
/// Before a request of this size it is always read.
const LARGE_REQUEST: usize = 64 << 20;

static WATCH: LazyLock<Mutex<Watch>> =
    LazyLock::new(|| Mutex::new(Watch::new(total_memory().map_or(usize::MAX, |total| total / 8 * 7))));

/// The memory of the machine or container.
pub(crate) fn total_memory() -> Option<usize> {
    static TOTAL: LazyLock<Option<usize>> = LazyLock::new(read_total_memory);
    *TOTAL
}

fn read_total_memory() -> Option<usize> {
    let mut system = System::new().ok()?;
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let machine = Some(system.total_memory()).filter(|bytes| *bytes > 0)?;
    usize::try_from(system.cgroup_limits().map_or(machine, |container| container.total_memory.min(machine))).ok()
}

fn process_size() -> Option<usize> {
    let (mut system, own) = (System::new().ok()?, sysinfo::get_current_pid().ok()?);
    let only_memory = ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, only_memory);
    usize::try_from(system.process(own)?.memory()).ok()
}

/// Holds the process near the memory limit of its queries. It is for a process that does nothing else.
#[cfg(feature = "cli")]
pub(crate) fn keep_near(limit: usize) {
    /// For the program, one value of the greatest size, and the buffers of readers and writers.
    const ALLOWANCE: usize = 512 << 20;
    const ALLOWANCE_PER_CORE: usize = 32 << 20;
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let ceiling = limit.saturating_add(limit / 2).saturating_add(ALLOWANCE + cores * ALLOWANCE_PER_CORE);
    let mut watch = WATCH.lock();
    watch.ceiling = watch.ceiling.min(ceiling);
}

/// Fails if so many bytes more would take the process past its ceiling. It is cheap enough to call for each batch.
pub(crate) fn ensure_available(bytes: usize) -> Result<()> {
    let watch = match bytes {
        LARGE_REQUEST.. => Some(WATCH.lock()),
        _ => WATCH.try_lock().filter(|watch| watch.last_read.elapsed() >= WATCH_PERIOD),
    };
    watch.map_or(Ok(()), |mut watch| watch.judge(process_size().unwrap_or(0), bytes))
}

struct Watch {
    ceiling: usize,
    /// The allocator keeps what a failed query freed for a while. That alone must not fail the next one.
    excused: usize,
    last_read: Instant,
}

impl Watch {
    fn new(ceiling: usize) -> Self {
        Self { ceiling, excused: 0, last_read: Instant::now() }
    }

    fn judge(&mut self, size: usize, wanted: usize) -> Result<()> {
        self.last_read = Instant::now();
        if size <= self.ceiling {
            self.excused = 0;
        }
        if size.saturating_add(wanted) <= self.ceiling.max(self.excused) {
            return Ok(());
        }
        self.excused = size.saturating_add(LARGE_REQUEST);
        let ceiling = human_readable_size(self.ceiling);
        Err(failed!("The query is past the memory limit, and cannot spill: the process would hold over {ceiling}."))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_growth_past_the_ceiling_fails() {
        const GIB: usize = 1 << 30;
        let mut watch = Watch::new(GIB);
        let steps = [(GIB, 0), (GIB / 2, GIB), (2 * GIB, 0), (2 * GIB, 0), (3 * GIB, 0), (GIB / 2, 0), (2 * GIB, 0)];
        let allowed = steps.map(|(size, wanted)| watch.judge(size, wanted).is_ok());
        assert_eq!(allowed, [true, false, false, true, false, true, false]);
        assert!(process_size() > Some(1 << 20));
    }
}
