//! `wasi:sockets`: name lookup and outgoing TCP, for granted hosts alone.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use parking_lot::Mutex;
use wasmtime::component::{Linker, Resource};
use wasmtime_wasi::p2::bindings::sockets::ip_name_lookup::{
    Host as _, HostResolveAddressStream, ResolveAddressStream,
};
use wasmtime_wasi::p2::bindings::sockets::network::{ErrorCode, IpAddress};
use wasmtime_wasi::p2::{Network, SocketResult};
use wasmtime_wasi::sockets::{SocketAddrUse, WasiSocketsView};

use super::{Host, answer, interface};
use crate::{Endpoint, Report, Scope};

/// Grants name hosts, but a socket connects to an address, so this remembers what lookups found.
pub struct Gate {
    scope: Arc<Scope>,
    /// The name that each lookup is for, by its handle.
    lookups: Mutex<HashMap<u32, url::Host>>,
    names: Mutex<HashMap<IpAddr, Vec<url::Host>>>,
}

impl Gate {
    pub fn new(scope: Arc<Scope>) -> Self {
        Self { scope, lookups: Mutex::default(), names: Mutex::default() }
    }

    pub fn admits(&self, address: SocketAddr, purpose: SocketAddrUse) -> bool {
        let verdict = match purpose {
            SocketAddrUse::TcpConnect => self.reachable(address),
            // Connecting does this.
            SocketAddrUse::TcpBind if address.ip().is_unspecified() && address.port() == 0 => Ok(()),
            SocketAddrUse::TcpBind | SocketAddrUse::TcpListen | SocketAddrUse::TcpAccept => {
                Err(Report::refused("the step may not listen on a port, and no grant allows that"))
            }
            SocketAddrUse::UdpBind | SocketAddrUse::UdpSend | SocketAddrUse::UdpReceive => {
                Err(Report::refused("the step may not use UDP, and no grant allows that"))
            }
        };
        verdict.inspect_err(|report| self.scope.log_denial(report)).is_ok()
    }

    fn reachable(&self, address: SocketAddr) -> Result<(), Report> {
        let (granted, names) = (&self.scope.granted, self.names.lock());
        names.get(&address.ip()).into_iter().flatten().fold(
            granted.reachable(&address.into()),
            |verdict, host| {
                verdict.or_else(|_| granted.reachable(&Endpoint { host: host.clone(), port: address.port() }))
            },
        )
    }

    fn found(&self, lookup: u32, address: IpAddr) {
        if let Some(host @ url::Host::Domain(_)) = self.lookups.lock().get(&lookup) {
            let mut names = self.names.lock();
            let names = names.entry(address).or_default();
            if !names.contains(host) {
                names.push(host.clone());
            }
        }
    }
}

impl Host {
    /// Even a lookup that fails would carry its name out to a name server.
    fn look_up(
        &mut self,
        network: Resource<Network>,
        name: &str,
    ) -> SocketResult<Resource<ResolveAddressStream>> {
        let host = Endpoint::host(name).ok_or(ErrorCode::InvalidArgument)?;
        if matches!(host, url::Host::Domain(_)) && !self.scope.granted.knows(&host) {
            self.scope.log_denial(&Report::denied(
                format_args!("look up `{host}`"),
                "hosts",
                &format!("{host}:PORT"),
            ));
            return Err(ErrorCode::AccessDenied.into());
        }
        let lookup = self.sockets().resolve_addresses(network, host.to_string())?;
        self.wasi().0.gate.lookups.lock().insert(lookup.rep(), host);
        Ok(lookup)
    }

    fn next_address(&mut self, lookup: Resource<ResolveAddressStream>) -> SocketResult<Option<IpAddress>> {
        let handle = lookup.rep();
        let next = self.sockets().resolve_next_address(lookup)?;
        Ok(next.inspect(|&address| {
            let address = match address {
                IpAddress::Ipv4(parts) => <[u8; 4]>::from(parts).into(),
                IpAddress::Ipv6(parts) => <[u16; 8]>::from(parts).into(),
            };
            self.wasi().0.gate.found(handle, address);
        }))
    }
}

pub fn link(linker: &mut Linker<Host>) -> wasmtime::Result<()> {
    let mut lookup = interface(linker, "sockets/ip-name-lookup")?;
    lookup.func_wrap("resolve-addresses", |mut store, (network, name): (_, String)| {
        answer(store.data_mut().look_up(network, &name))
    })?;
    lookup.func_wrap("[method]resolve-address-stream.resolve-next-address", |mut store, (lookup,)| {
        answer(store.data_mut().next_address(lookup))
    })
}
