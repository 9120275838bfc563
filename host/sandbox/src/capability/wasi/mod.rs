//! WASI 0.2, under the same grants and limits as the contract's own interfaces.
//!
//! All of it links, since some languages import all of it whatever they use. Wasmtime implements
//! it, and the modules here replace the few functions that must know of a grant or a limit. The
//! guest finds no environment, arguments or standard input.

mod filesystem;
mod http;
mod output;
mod scratch;
mod sockets;

use std::sync::Arc;

use wasmtime::component::{Linker, LinkerInstance, ResourceTable};
use wasmtime_wasi::{TrappableError, WasiCtx, WasiCtxView, WasiView};
use wasmtime_wasi_http::{WasiHttpCtx, WasiHttpCtxView, WasiHttpView};

use self::filesystem::Mounts;
use self::output::Output;
use self::sockets::Gate;
use super::Host;
use super::runtime::MOST_RANDOM_BYTES;
use crate::{Level, Scope};

/// The version that Wasmtime defines. It serves guests built for any 0.2.
const VERSION: &str = "0.2.12";

pub struct Wasi {
    context: WasiCtx,
    http: WasiHttpCtx,
    sender: http::Sender,
    gate: Arc<Gate>,
    /// Made when the guest first asks for its folders.
    mounts: Option<Mounts>,
}

impl Wasi {
    fn new(scope: &Arc<Scope>) -> Self {
        let gate = Arc::new(Gate::new(scope.clone()));
        let checker = gate.clone();
        let context = WasiCtx::builder()
            .stdout(Output::new(scope.clone(), Level::Info))
            .stderr(Output::new(scope.clone(), Level::Warn))
            .max_random_size(MOST_RANDOM_BYTES.into())
            .allow_tcp(true)
            .allow_udp(true)
            .allow_ip_name_lookup(true)
            .socket_addr_check(move |address, purpose| {
                Box::pin(std::future::ready(checker.admits(address, purpose)))
            })
            .build();
        Self { context, http: WasiHttpCtx::new(), sender: http::Sender(scope.clone()), gate, mounts: None }
    }
}

impl Host {
    fn wasi(&mut self) -> (&mut Wasi, &mut ResourceTable) {
        (self.wasi.get_or_insert_with(|| Box::new(Wasi::new(&self.scope))), &mut self.handles)
    }
}

impl WasiView for Host {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        let (wasi, table) = self.wasi();
        WasiCtxView { ctx: &mut wasi.context, table }
    }
}

impl WasiHttpView for Host {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        let (wasi, table) = self.wasi();
        WasiHttpCtxView { ctx: &mut wasi.http, hooks: &mut wasi.sender, table }
    }
}

pub fn link(linker: &mut Linker<Host>) -> wasmtime::Result<()> {
    wasmtime_wasi::p2::add_to_linker_async(linker)?;
    wasmtime_wasi_http::p2::add_only_http_to_linker_async(linker)?;
    linker.allow_shadowing(true);
    filesystem::link(linker)?;
    http::link(linker)?;
    sockets::link(linker)
}

/// Reopens one of WASI's interfaces, to replace functions in it.
fn interface<'a>(linker: &'a mut Linker<Host>, name: &str) -> wasmtime::Result<LinkerInstance<'a, Host>> {
    linker.instance(&format!("wasi:{name}@{VERSION}"))
}

/// Parts an error code, which is the guest's to handle, from a trap.
fn answer<T, E>(result: Result<T, TrappableError<E>>) -> wasmtime::Result<(Result<T, E>,)>
where
    E: std::error::Error + Send + Sync + 'static,
{
    match result {
        Ok(value) => Ok((Ok(value),)),
        Err(error) => Ok((Err(error.downcast()?),)),
    }
}
