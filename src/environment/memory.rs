//! The memory that queries may use.

use std::fmt;

use datafusion::error::Result;
use datafusion::execution::memory_pool::{FairSpillPool, MemoryConsumer, MemoryLimit, MemoryPool, MemoryReservation};
use sysinfo::{MemoryRefreshKind, System};

/// A quarter is left for what the pool does not count, such as read buffers.
pub(super) fn default_memory_limit() -> Option<usize> {
    let mut system = System::new();
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let machine = Some(system.total_memory()).filter(|bytes| *bytes > 0)?;
    let total = system.cgroup_limits().map_or(machine, |container| container.total_memory.min(machine));
    usize::try_from(total / 4 * 3).ok()
}

/// DataFusion's fair pool, in which sorts can take all there is and so fail an operator that needs a few bytes and
/// cannot spill. Here such an operator always gets a little.
#[derive(Debug)]
pub(super) struct Pool {
    fair: FairSpillPool,
    allowance: usize,
}

impl Pool {
    pub(super) fn new(limit: usize) -> Self {
        Self { fair: FairSpillPool::new(limit), allowance: (limit / 32).min(16 << 20) }
    }
}

impl fmt::Display for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.fair, f)
    }
}

impl MemoryPool for Pool {
    fn name(&self) -> &str {
        self.fair.name()
    }

    fn register(&self, consumer: &MemoryConsumer) {
        self.fair.register(consumer);
    }

    fn unregister(&self, consumer: &MemoryConsumer) {
        self.fair.unregister(consumer);
    }

    fn grow(&self, reservation: &MemoryReservation, additional: usize) {
        self.fair.grow(reservation, additional);
    }

    fn shrink(&self, reservation: &MemoryReservation, shrink: usize) {
        self.fair.shrink(reservation, shrink);
    }

    fn try_grow(&self, reservation: &MemoryReservation, additional: usize) -> Result<()> {
        if reservation.consumer().can_spill() || reservation.size().saturating_add(additional) > self.allowance {
            return self.fair.try_grow(reservation, additional);
        }
        self.fair.grow(reservation, additional);
        Ok(())
    }

    fn reserved(&self) -> usize {
        self.fair.reserved()
    }

    fn memory_limit(&self) -> MemoryLimit {
        self.fair.memory_limit()
    }
}
