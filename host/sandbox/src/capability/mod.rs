//! What the host offers a guest, a module for each interface.

pub mod files;
pub mod http;
mod runtime;
pub mod tcp;
mod variables;
mod wasi;

use std::sync::Arc;

use wasmtime::component::{HasSelf, Linker, Resource, ResourceTable};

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
    /// Made when the guest first calls WASI.
    wasi: Option<Box<wasi::Wasi>>,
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
            wasi: None,
        }
    }

    /// Gives the guest a handle to what it asked for, or the reason that it cannot have it.
    fn hand_over<T: Send + 'static>(&mut self, made: Result<T, Report>) -> Answer<Resource<T>> {
        match made {
            Ok(made) => Ok(Ok(self.handles.push(made)?)),
            Err(report) => Ok(Err(report)),
        }
    }
}

pub fn link(linker: &mut Linker<Host>) -> wasmtime::Result<()> {
    bindings::runtime::add_to_linker::<_, HasSelf<_>>(linker, |host| host)?;
    bindings::files::add_to_linker::<_, HasSelf<_>>(linker, |host| host)?;
    bindings::variables::add_to_linker::<_, HasSelf<_>>(linker, |host| host)?;
    bindings::http::add_to_linker::<_, HasSelf<_>>(linker, |host| host)?;
    bindings::tcp::add_to_linker::<_, HasSelf<_>>(linker, |host| host)?;
    wasi::link(linker)
}
