//! The host's connections to other machines. Callers check grants; an error here names an endpoint
//! and never a URL, whose password and query may be secret.

mod connection;
mod endpoint;
mod http;

use std::error::Error;
use std::io;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::pki_types::ServerName;
use tokio_rustls::rustls::{self, ClientConfig, RootCertStore};

pub use self::connection::Service;
pub(crate) use self::connection::connection_in;
pub use self::endpoint::Endpoint;
pub use self::http::{HttpClient, HttpRequest};
use crate::Report;

/// Within the default time limit, so that the guest hears of a dead host and may try again.
const CONNECT_TIME: Duration = Duration::from_secs(30);

/// Trusts the system's roots, or those of `SSL_CERT_FILE` and `SSL_CERT_DIR`.
#[allow(
    deprecated,
    reason = "ring has no post-quantum key exchange, but the rest of the host is built on it"
)]
static TLS: LazyLock<Result<TlsConnector, rustls::Error>> = LazyLock::new(|| {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    let config = ClientConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()))
        .with_safe_default_protocol_versions()?
        .with_root_certificates(roots)
        .with_no_client_auth();
    Ok(Arc::new(config).into())
});

pub trait Stream: AsyncRead + AsyncWrite + Send + Sync + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Sync + Unpin> Stream for T {}

pub async fn connect(endpoint: &Endpoint, tls: bool) -> io::Result<Box<dyn Stream>> {
    let connecting = async {
        let stream = TcpStream::connect((endpoint.bare_host(), endpoint.port)).await?;
        stream.set_nodelay(true)?;
        if !tls {
            return Ok(Box::new(stream) as Box<dyn Stream>);
        }
        let name = ServerName::try_from(endpoint.bare_host()).map_err(io::Error::other)?;
        Ok(Box::new(TLS.clone().map_err(io::Error::other)?.connect(name, stream).await?))
    };
    tokio::time::timeout(CONNECT_TIME, connecting).await.map_err(|_| io::ErrorKind::TimedOut)?
}

/// Words a failed conversation with an endpoint. Only a failure of TLS is sure to recur.
pub fn failure(endpoint: &Endpoint, error: &(dyn Error + 'static)) -> Report {
    let cause = std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error);
    match cause.downcast_ref().and_then(io::Error::get_ref).and_then(|inner| inner.downcast_ref()) {
        Some(rustls::Error::InvalidCertificate(rustls::CertificateError::UnknownIssuer)) => Report::fatal(
            "tls",
            format!(
                "the certificate of `{endpoint}` is from an unknown authority; to trust one, name its \
                 certificate's file in SSL_CERT_FILE"
            ),
        ),
        Some(error) => Report::fatal("tls", format!("TLS with `{endpoint}` failed: {error}")),
        None => Report::retry("network", format!("the connection to `{endpoint}` failed: {cause}")),
    }
}
