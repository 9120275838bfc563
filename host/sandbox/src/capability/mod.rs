//! What the host offers a guest, a module for each interface.

pub mod files;
pub mod http;
mod runtime;
pub mod tcp;
mod variables;
mod wasi;

use std::sync::Arc;

use parking_lot::Mutex;
use rustix::process::Resource::Nofile;
use rustix::process::Rlimit;
use wasmtime::Engine;
use wasmtime::component::{Component, HasSelf, InstancePre, Linker, Resource, ResourceTable};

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

/// Lets the process open all the files that the system allows it, so that one step's handles,
/// within their limit, do not starve the others.
fn raise_file_limit() {
    let limit = rustix::process::getrlimit(Nofile);
    // If the system refuses, opening a file will say so.
    _ = rustix::process::setrlimit(Nofile, Rlimit { current: limit.maximum, ..limit });
}

/// Every interface that a guest may import.
pub struct Capabilities {
    contract: Linker<Host>,
    /// Built for the first component that imports WASI.
    with_wasi: Mutex<Option<Linker<Host>>>,
}

impl Capabilities {
    pub fn new(engine: &Engine) -> wasmtime::Result<Self> {
        raise_file_limit();
        let mut contract = Linker::new(engine);
        bindings::Plugin::add_to_linker::<_, HasSelf<_>>(&mut contract, |host| host)?;
        Ok(Self { contract, with_wasi: Mutex::default() })
    }

    pub fn link(&self, component: &Component) -> wasmtime::Result<InstancePre<Host>> {
        if !component.component_type().imports(component.engine()).any(|(name, _)| name.starts_with("wasi:"))
        {
            return self.contract.instantiate_pre(component);
        }
        match &mut *self.with_wasi.lock() {
            Some(linker) => linker.instantiate_pre(component),
            unbuilt => {
                let mut linker = self.contract.clone();
                wasi::link(&mut linker)?;
                unbuilt.insert(linker).instantiate_pre(component)
            }
        }
    }
}

impl bindings::types::Host for Host {}
