use std::fmt;
use std::net::{IpAddr, SocketAddr};
use std::str::FromStr;

use http::Uri;
use http::uri::Scheme;
use url::{Host, Url};

/// A host and port, in the one spelling by which it is both granted and dialled.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Endpoint {
    pub(crate) host: Host,
    pub(crate) port: u16,
}

/// The longest name in the DNS.
const LONGEST_NAME: usize = 253;

impl Endpoint {
    /// Reads a name or an address. An IPv6 address may be in brackets.
    pub(crate) fn host(text: &str) -> Option<Host> {
        match text.parse() {
            Ok(address) => Some(Host::Ipv6(address)),
            Err(_) if text.len() > LONGEST_NAME || text.contains('*') => None,
            Err(_) => Host::parse(text).ok(),
        }
    }

    pub(crate) fn new(host: &str, port: u16) -> Option<Self> {
        Some(Self { host: Self::host(host)?, port })
    }

    /// Where an HTTP request goes.
    pub(crate) fn of_request(uri: &Uri) -> Option<Self> {
        let usual_port = if uri.scheme() == Some(&Scheme::HTTPS) { 443 } else { 80 };
        Self::new(uri.host()?, uri.port_u16().unwrap_or(usual_port))
    }

    /// Its host as a resolver or a certificate has it, with no brackets.
    pub(super) fn bare_host(&self) -> String {
        match &self.host {
            Host::Ipv6(address) => address.to_string(),
            host => host.to_string(),
        }
    }
}

/// Reads `host:port`, or a URL. The error never repeats the text, which may hold a password.
impl FromStr for Endpoint {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const EXPECTED: &str = "expected a URL such as `https://example.com/`, or `host:port`";
        let url = match text.contains("://") {
            true => Url::parse(text),
            false => Url::parse(&format!("tcp://{}", text.trim())),
        };
        let url = url.map_err(|error| format!("{EXPECTED}: {error}"))?;
        let host = url.host_str().and_then(Self::host).ok_or(format!("{EXPECTED}, that names one host"))?;
        let port = url.port_or_known_default().ok_or(format!("{EXPECTED}; this needs a port"))?;
        Ok(Self { host, port })
    }
}

impl From<SocketAddr> for Endpoint {
    fn from(address: SocketAddr) -> Self {
        let host = match address.ip() {
            IpAddr::V4(address) => Host::Ipv4(address),
            IpAddr::V6(address) => Host::Ipv6(address),
        };
        Self { host, port: address.port() }
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_endpoint_has_one_spelling() {
        for (written, endpoint) in [
            ("Example.COM:8080", "example.com:8080"),
            ("https://user:secret@example.com/a?b=c", "example.com:443"),
            ("http://example.com", "example.com:80"),
            ("http://a.example@b.example/", "b.example:80"),
            ("redis://LOCALHOST:6379/0", "localhost:6379"),
            ("bücher.example:443", "xn--bcher-kva.example:443"),
            ("[0:0::1]:80", "[::1]:80"),
        ] {
            assert_eq!(written.parse::<Endpoint>().unwrap().to_string(), endpoint);
        }
        assert_eq!(Endpoint::new("::1", 80), "[::1]:80".parse().ok());
    }

    #[test]
    fn an_error_does_not_repeat_the_text() {
        for written in ["secret", "*.secret.example:443", "http://u:secret@", "u:secret", "file:///secret"] {
            assert!(!written.parse::<Endpoint>().unwrap_err().contains("secret"));
        }
    }
}
