use samovar_model::Bytes;
use wasmtime::ResourceLimiter;

use crate::Limit;

/// Holds all of a component's memories and tables, together, to one limit.
pub struct Limiter {
    limit: Bytes,
    used: u64,
}

impl Limiter {
    pub fn new(limit: Bytes) -> Self {
        Self { limit, used: 0 }
    }

    /// Traps rather than refusing, since a guest that is refused aborts with no word of why.
    fn grow(&mut self, bytes: usize) -> wasmtime::Result<bool> {
        self.used = self.used.saturating_add(bytes as u64);
        if self.used > self.limit.0 { Err(Limit::Memory(self.limit).into()) } else { Ok(true) }
    }
}

impl ResourceLimiter for Limiter {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        self.grow(desired - current)
    }

    fn table_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        self.grow((desired - current).saturating_mul(size_of::<usize>()))
    }

    /// Each memory reserves gigabytes of address space, however small it is.
    fn memories(&self) -> usize {
        16
    }
}
