use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use samovar_model::Bytes;
use wasmtime::ResourceLimiter;

use crate::Limit;

/// Holds all of a component's memories and tables, and what the host keeps for it, to one limit.
pub struct Limiter {
    limit: Bytes,
    used: Arc<AtomicU64>,
}

/// Host memory that counts against a guest's limit until this is dropped.
pub struct Held {
    bytes: u64,
    used: Arc<AtomicU64>,
}

impl Limiter {
    pub fn new(limit: Bytes) -> Self {
        Self { limit, used: Arc::default() }
    }

    pub fn hold(&self, bytes: usize) -> Result<Held, Limit> {
        self.take(bytes).map(|()| Held { bytes: bytes as u64, used: self.used.clone() })
    }

    fn take(&self, bytes: usize) -> Result<(), Limit> {
        let within_limit = |used: u64| used.checked_add(bytes as u64).filter(|&used| used <= self.limit.0);
        self.used
            .fetch_update(Relaxed, Relaxed, within_limit)
            .map(drop)
            .map_err(|_| Limit::Memory(self.limit))
    }

    /// Traps rather than refusing, since a guest that is refused aborts with no word of why.
    fn grow(
        &self,
        current: usize,
        desired: usize,
        most: Option<usize>,
        unit: usize,
    ) -> wasmtime::Result<bool> {
        // The guest's own maximum refuses this, so it costs nothing.
        if most.is_some_and(|most| desired > most) && desired as u64 <= self.limit.0 {
            return Ok(false);
        }
        self.take((desired - current).saturating_mul(unit))?;
        Ok(true)
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        self.used.fetch_sub(self.bytes, Relaxed);
    }
}

impl ResourceLimiter for Limiter {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        most: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.grow(current, desired, most, 1)
    }

    fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        most: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.grow(current, desired, most, size_of::<usize>())
    }

    /// Each core instance has its own globals and function references, which are not counted.
    fn instances(&self) -> usize {
        128
    }

    /// Each memory reserves gigabytes of address space, however small it is.
    fn memories(&self) -> usize {
        16
    }
}
