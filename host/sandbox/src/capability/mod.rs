//! What the host offers a guest, a module for each interface.

pub mod files;
mod runtime;
mod variables;

use std::sync::Arc;

use wasmtime::component::{HasSelf, Linker, ResourceTable};

use crate::instance::{CallClock, Phase};
use crate::limiter::Limiter;
use crate::{Report, Scope, bindings};

/// The host's side of one instance.
pub struct Host {
    pub scope: Arc<Scope>,
    pub clock: CallClock,
    pub limiter: Limiter,
    phase: Phase,
    handles: ResourceTable,
}

/// The outer error traps the guest; the inner one is the guest's to handle.
type Answer<T> = wasmtime::Result<Result<T, Report>>;

impl Host {
    pub fn new(scope: Arc<Scope>, phase: Phase) -> Self {
        let mut handles = ResourceTable::new();
        handles.set_max_capacity(scope.limits.handles);
        Self {
            limiter: Limiter::new(scope.limits.memory),
            clock: CallClock::default(),
            scope,
            phase,
            handles,
        }
    }
}

pub fn link(linker: &mut Linker<Host>) -> wasmtime::Result<()> {
    bindings::runtime::add_to_linker::<_, HasSelf<_>>(linker, |host| host)?;
    bindings::files::add_to_linker::<_, HasSelf<_>>(linker, |host| host)?;
    bindings::variables::add_to_linker::<_, HasSelf<_>>(linker, |host| host)
}
