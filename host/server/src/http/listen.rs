//! Accepts connections, with or without TLS.

use std::io;
use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::{GracefulShutdown, Watcher};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::{ServerConfig, crypto};

use crate::Settings;
use crate::error::at_path;

/// For a handshake, and for a request's headers.
const PATIENCE: Duration = Duration::from_secs(30);
/// For the last answers, once every run has ended.
const LAST_WORDS: Duration = Duration::from_secs(5);
/// More wait their turn, so that clients cannot use up the descriptors that runs and the catalog need.
const MOST_CONNECTIONS: usize = 4096;
const MOST_HEADER_BYTES: usize = 64 << 10;

pub struct Listener {
    socket: TcpListener,
    tls: Option<TlsAcceptor>,
}

impl Listener {
    pub async fn bind(settings: &Settings) -> io::Result<Self> {
        let tls = settings.tls.as_ref().map(|(chain, key)| acceptor(chain, key)).transpose()?;
        let taken = |error| io::Error::other(format!("cannot listen on {}: {error}", settings.listen));
        Ok(Self { socket: TcpListener::bind(settings.listen).await.map_err(taken)?, tls })
    }

    pub fn address(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }

    pub async fn serve(self, router: Router, stop: impl Future<Output = ()>) {
        let (connections, mut stop) = (GracefulShutdown::new(), std::pin::pin!(stop));
        let places = Arc::new(Semaphore::new(MOST_CONNECTIONS));
        loop {
            let (place, accepted) = tokio::select! {
                () = &mut stop => break,
                next = async { (places.clone().acquire_owned().await, self.socket.accept().await) } => next,
            };
            let Ok((stream, peer)) = accepted else {
                // Most likely out of file descriptors, until some connection closes.
                tokio::time::sleep(Duration::from_millis(50)).await;
                continue;
            };
            _ = stream.set_nodelay(true);
            let (tls, router, watcher) = (self.tls.clone(), router.clone(), connections.watcher());
            tokio::spawn(async move {
                let _place = place;
                let Some(tls) = tls else { return converse(stream, peer, router, watcher).await };
                if let Ok(Ok(stream)) = timeout(PATIENCE, tls.accept(stream)).await {
                    converse(stream, peer, router, watcher).await;
                }
            });
        }
        drop(self.socket);
        _ = timeout(LAST_WORDS, connections.shutdown()).await;
    }
}

async fn converse<S>(stream: S, peer: SocketAddr, router: Router, watcher: Watcher)
where
    S: AsyncRead + AsyncWrite + Unpin + Send + 'static,
{
    let router = TowerToHyperService::new(router);
    let service = service_fn(move |mut request: hyper::Request<hyper::body::Incoming>| {
        request.extensions_mut().insert(peer.ip());
        router.call(request)
    });
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(PATIENCE)
        .max_buf_size(MOST_HEADER_BYTES)
        .serve_connection(TokioIo::new(stream), service);
    // A broken connection concerns only its client.
    _ = watcher.watch(connection).await;
}

#[allow(
    deprecated,
    reason = "ring has no post-quantum key exchange, but the rest of the host is built on it"
)]
fn acceptor(chain: &Path, key: &Path) -> io::Result<TlsAcceptor> {
    let certificates =
        CertificateDer::pem_file_iter(chain).and_then(Iterator::collect).map_err(at_path(chain))?;
    let private = PrivateKeyDer::from_pem_file(key).map_err(at_path(key))?;
    let config = ServerConfig::builder_with_provider(Arc::new(crypto::ring::default_provider()))
        .with_safe_default_protocol_versions()
        .and_then(|config| config.with_no_client_auth().with_single_cert(certificates, private));
    Ok(Arc::new(config.map_err(at_path(chain))?).into())
}
