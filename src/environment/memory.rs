//! The memory that queries may use.

use std::fmt;
use std::time::{Duration, Instant};

use datafusion::common::{human_readable_size, resources_err};
use datafusion::error::Result;
use datafusion::execution::memory_pool::{
    FairSpillPool, MemoryConsumer, MemoryLimit, MemoryPool, MemoryReservation, UnboundedMemoryPool,
};
use parking_lot::Mutex;
use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};

/// How often the size of the process is read.
const WATCH_PERIOD: Duration = Duration::from_millis(50);

/// The memory of the machine or container.
fn total_memory() -> Option<usize> {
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

/// In DataFusion's fair pool, sorts can take all there is and so fail an operator that cannot spill. Here they share
/// only a part of the limit.
#[derive(Debug)]
pub(super) struct Pool {
    limit: usize,
    spilling: FairSpillPool,
    fixed: UnboundedMemoryPool,
    /// Operators count too little of some memory, such as long strings, so the process itself must stay under this.
    ceiling: usize,
    last_watched: Mutex<Instant>,
}

impl Pool {
    /// The default limit leaves a quarter of the memory for what is not counted, such as read buffers.
    pub(super) fn with_limit(limit: Option<usize>) -> Option<Self> {
        let total = total_memory();
        Some(Self::new(limit.or(total.map(|total| total / 4 * 3))?, total.map_or(usize::MAX, |total| total / 8 * 7)))
    }

    fn new(limit: usize, ceiling: usize) -> Self {
        let (spilling, fixed) = (FairSpillPool::new(limit / 3 * 2), UnboundedMemoryPool::default());
        Self { limit, spilling, fixed, ceiling, last_watched: Mutex::new(Instant::now()) }
    }

    /// Left alone, one sort merges as many spilled files at once as the limit allows, and starves the next.
    pub(super) fn files_per_merge(&self, partitions: usize) -> usize {
        /// A file takes a few batches, a join has two sorts, and together they should keep to a third of the limit.
        const LIMIT_PER_FILE: usize = 32 << 20;
        (self.limit / partitions.max(1) / LIMIT_PER_FILE).max(4)
    }

    fn part_of(&self, consumer: &MemoryConsumer) -> &dyn MemoryPool {
        if consumer.can_spill() { &self.spilling } else { &self.fixed }
    }

    fn is_near_being_killed(&self) -> bool {
        let Some(mut last) = self.last_watched.try_lock().filter(|last| last.elapsed() >= WATCH_PERIOD) else {
            return false;
        };
        *last = Instant::now();
        process_size().is_some_and(|size| size > self.ceiling)
    }
}

impl fmt::Display for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the memory limit of {}", human_readable_size(self.limit))
    }
}

impl MemoryPool for Pool {
    fn name(&self) -> &str {
        "flink"
    }

    fn register(&self, consumer: &MemoryConsumer) {
        self.part_of(consumer).register(consumer);
    }

    fn unregister(&self, consumer: &MemoryConsumer) {
        self.part_of(consumer).unregister(consumer);
    }

    fn grow(&self, reservation: &MemoryReservation, additional: usize) {
        self.part_of(reservation.consumer()).grow(reservation, additional);
    }

    fn shrink(&self, reservation: &MemoryReservation, shrink: usize) {
        self.part_of(reservation.consumer()).shrink(reservation, shrink);
    }

    fn try_grow(&self, reservation: &MemoryReservation, additional: usize) -> Result<()> {
        let (consumer, name) = (reservation.consumer(), reservation.consumer().name());
        let has_own_share = !consumer.can_spill() && self.fixed.reserved().saturating_add(additional) <= self.limit / 3;
        if !has_own_share && self.reserved().saturating_add(additional) > self.limit {
            return resources_err!("{name} needs more than {self}, and cannot spill that to disk.");
        }
        if self.is_near_being_killed() {
            return resources_err!("{name} cannot grow, since the process holds nearly all the memory that there is.");
        }
        self.part_of(consumer).try_grow(reservation, additional)
    }

    fn reserved(&self) -> usize {
        self.spilling.reserved() + self.fixed.reserved()
    }

    fn memory_limit(&self) -> MemoryLimit {
        MemoryLimit::Finite(self.limit)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    fn reservation(pool: &Arc<dyn MemoryPool>, can_spill: bool) -> MemoryReservation {
        MemoryConsumer::new("operator").with_can_spill(can_spill).register(pool)
    }

    #[test]
    fn what_can_spill_leaves_room_for_what_cannot() {
        let pool: Arc<dyn MemoryPool> = Arc::new(Pool::new(300, usize::MAX));
        let (sort, join) = (reservation(&pool, true), reservation(&pool, false));
        assert!(sort.try_grow(201).is_err());
        sort.try_grow(200).and(join.try_grow(100)).unwrap();
        assert!(join.try_grow(1).unwrap_err().to_string().contains("memory limit of 300"));
        sort.free();
        join.try_grow(200).unwrap();
    }

    #[test]
    fn a_process_past_the_ceiling_gets_no_more() {
        let pool: Arc<dyn MemoryPool> = Arc::new(Pool::new(1 << 30, 1 << 10));
        std::thread::sleep(WATCH_PERIOD);
        assert!(reservation(&pool, false).try_grow(1).unwrap_err().to_string().contains("nearly all the memory"));
    }
}
