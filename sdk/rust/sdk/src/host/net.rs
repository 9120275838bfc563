use std::io::{self, Read, Write};

use super::{MOST_BYTES, read_into};
use crate::bindings::samovar::plugin::{http, tcp};
use crate::{Error, Result};

/// An HTTP request to a granted host.
#[derive(Debug)]
#[must_use]
pub struct Request(http::Request);

impl Request {
    pub fn new(method: &str, url: &str) -> Self {
        Self(http::Request { method: method.into(), url: url.into(), headers: Vec::new(), body: Vec::new() })
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.0.headers.push(http::Header { name: name.into(), value: value.into() });
        self
    }

    pub fn body(mut self, body: impl Into<Vec<u8>>) -> Self {
        self.0.body = body.into();
        self
    }

    /// Waits for the status and headers.
    pub fn send(self) -> Result<Response> {
        let exchange = http::Exchange::start(&self.0)?;
        Ok(Response { head: exchange.head()?, exchange })
    }
}

/// An HTTP response, whose body is read as it arrives.
#[derive(Debug)]
pub struct Response {
    head: http::Response,
    exchange: http::Exchange,
}

impl Response {
    pub fn status(&self) -> u16 {
        self.head.status
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.head
            .headers
            .iter()
            .find(|header| header.name.eq_ignore_ascii_case(name))
            .map(|header| &*header.value)
    }
}

impl Read for Response {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        read_into(buffer, |limit| Ok(self.exchange.read(limit)?))
    }
}

/// A TCP connection to a granted host.
#[derive(Debug)]
pub struct Socket(tcp::Socket);

impl Socket {
    pub fn connect(host: &str, port: u16) -> Result<Self> {
        Ok(Self(tcp::Socket::connect(host, port, false)?))
    }

    /// Connects with TLS, and verifies the host's certificate.
    pub fn connect_tls(host: &str, port: u16) -> Result<Self> {
        Ok(Self(tcp::Socket::connect(host, port, true)?))
    }
}

impl Read for Socket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        read_into(buffer, |limit| Ok(self.0.read(limit)?))
    }
}

impl Write for Socket {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let bytes = &bytes[..bytes.len().min(MOST_BYTES)];
        self.0.write(bytes).map_err(Error::from)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
