//! WASI 0.2, under the same grants and limits as the contract's own interfaces.
//!
//! All of it links, since some languages import all of it whatever they use. The guest finds no
//! environment, arguments or standard input.

mod http;
mod output;

use wasmtime::component::{Linker, ResourceTable};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};
use wasmtime_wasi_http::{WasiHttpCtx, WasiHttpCtxView, WasiHttpView};

use self::output::Output;
use super::Host;
use super::runtime::MOST_RANDOM_BYTES;
use crate::Level;

pub struct Wasi {
    context: WasiCtx,
    http: WasiHttpCtx,
    sender: http::Sender,
}

impl Host {
    fn wasi(&mut self) -> (&mut Wasi, &mut ResourceTable) {
        let wasi = self.wasi.get_or_insert_with(|| {
            let context = WasiCtx::builder()
                .stdout(Output::new(self.scope.clone(), Level::Info))
                .stderr(Output::new(self.scope.clone(), Level::Warn))
                .max_random_size(MOST_RANDOM_BYTES.into())
                .build();
            Box::new(Wasi { context, http: WasiHttpCtx::new(), sender: http::Sender(self.scope.clone()) })
        });
        (wasi, &mut self.handles)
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
    wasmtime_wasi_http::p2::add_only_http_to_linker_async(linker)
}
