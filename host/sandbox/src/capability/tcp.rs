//! TCP to granted hosts, with TLS done by the host.

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use wasmtime::component::Resource;

use super::{Answer, Host};
use crate::bindings::tcp;
use crate::net::{self, Stream};
use crate::{Endpoint, Report, Scope};

/// The most that one read returns, whatever the guest asks for.
const MOST_READ: u32 = 256 << 10;

pub struct Socket {
    peer: Endpoint,
    stream: Box<dyn Stream>,
}

/// The granted endpoint that a guest means, and whether to use TLS.
fn locate(scope: &Scope, host: &str, port: u16, tls: bool) -> Result<(Endpoint, bool), Report> {
    if let Some((name, _)) = net::connection_in(host) {
        let service = scope.permit(|granted| granted.service(&name))?;
        return Ok((service.endpoint.clone(), tls || service.is_secure()));
    }
    let peer = Endpoint::new(host, port)
        .ok_or_else(|| Report::fatal("bad-host", "a socket needs a host's name or address alone"))?;
    scope.permit(|granted| granted.reachable(&peer))?;
    Ok((peer, tls))
}

async fn connect(scope: &Scope, host: &str, port: u16, tls: bool) -> Result<Socket, Report> {
    let (peer, tls) = locate(scope, host, port, tls)?;
    let stream = net::connect(&peer, tls).await.map_err(|error| net::failure(&peer, &error))?;
    Ok(Socket { peer, stream })
}

impl tcp::Host for Host {}

impl tcp::HostSocket for Host {
    async fn connect(&mut self, host: String, port: u16, tls: bool) -> Answer<Resource<Socket>> {
        let socket = connect(&self.scope, &host, port, tls).await;
        self.hand_over(socket)
    }

    async fn read(&mut self, socket: Resource<Socket>, limit: u32) -> Answer<Vec<u8>> {
        let Socket { peer, stream } = self.handles.get_mut(&socket)?;
        let limit = limit.min(MOST_READ);
        let mut bytes = Vec::with_capacity(limit as usize);
        let read = stream.take(limit.into()).read_buf(&mut bytes).await;
        Ok(read.map(|_| bytes).map_err(|error| net::failure(peer, &error)))
    }

    async fn write(&mut self, socket: Resource<Socket>, bytes: Vec<u8>) -> Answer<()> {
        let Socket { peer, stream } = self.handles.get_mut(&socket)?;
        let written = async {
            stream.write_all(&bytes).await?;
            stream.flush().await
        };
        Ok(written.await.map_err(|error| net::failure(peer, &error)))
    }

    async fn drop(&mut self, socket: Resource<Socket>) -> wasmtime::Result<()> {
        self.handles.delete(socket)?;
        Ok(())
    }
}
