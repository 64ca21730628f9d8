//! The memory that queries may use.

use std::fmt;

use datafusion::common::{human_readable_size, resources_err};
use datafusion::error::Result;
use datafusion::execution::memory_pool::{
    FairSpillPool, MemoryConsumer, MemoryLimit, MemoryPool, MemoryReservation, UnboundedMemoryPool,
};

use crate::process_memory::{ensure_available, total_memory};

/// In DataFusion's fair pool, sorts can take all there is and so fail an operator that cannot spill. Here they share
/// only a part of the limit.
#[derive(Debug)]
pub(super) struct Pool {
    limit: usize,
    spilling: FairSpillPool,
    fixed: UnboundedMemoryPool,
}

impl Pool {
    /// The default limit leaves a quarter of the memory for what is not counted, such as read buffers.
    pub(super) fn with_limit(limit: Option<usize>) -> Option<Self> {
        limit.or_else(|| Some(total_memory()? / 4 * 3)).map(Self::new)
    }

    fn new(limit: usize) -> Self {
        Self { limit, spilling: FairSpillPool::new(limit / 3 * 2), fixed: UnboundedMemoryPool::default() }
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
        ensure_available(0)?;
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
        let pool: Arc<dyn MemoryPool> = Arc::new(Pool::new(300));
        let (sort, join) = (reservation(&pool, true), reservation(&pool, false));
        assert!(sort.try_grow(201).is_err());
        sort.try_grow(200).and(join.try_grow(100)).unwrap();
        assert!(join.try_grow(1).unwrap_err().to_string().contains("memory limit of 300"));
        sort.free();
        join.try_grow(200).unwrap();
    }
}
