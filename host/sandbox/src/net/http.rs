use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use http::header::{self, HeaderMap, HeaderName, HeaderValue};
use http::uri::Scheme;
use http::{Method, Request, Response, StatusCode, Uri};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::{Connected, Connection};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use percent_encoding::percent_decode_str;
use url::Url;
use wasmtime_wasi_http::WasiBody;

use super::{Endpoint, Stream};
use crate::Report;

const MOST_REDIRECTS: usize = 10;
/// For each connection, and so the most that a response's headers may take.
const BUFFER_BYTES: usize = 128 << 10;

/// All that follows a redirect to another origin. Any other header may be a key.
const HARMLESS_HEADERS: [HeaderName; 7] = [
    header::ACCEPT,
    header::ACCEPT_ENCODING,
    header::ACCEPT_LANGUAGE,
    header::CONTENT_ENCODING,
    header::CONTENT_TYPE,
    header::RANGE,
    header::USER_AGENT,
];

/// A request whose body is in memory, so that it can follow a redirect.
pub struct HttpRequest {
    pub method: Method,
    /// A user and password in it are sent as basic authentication.
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Bytes,
}

/// Speaks HTTP/1.1, and keeps its connections open for later requests.
#[derive(Clone)]
pub struct HttpClient(Client<Dialler, WasiBody>);

impl Default for HttpClient {
    fn default() -> Self {
        let mut builder = Client::builder(TokioExecutor::new());
        Self(builder.pool_timer(TokioTimer::new()).http1_max_buf_size(BUFFER_BYTES).build(Dialler))
    }
}

impl HttpClient {
    /// Sends a request and follows its redirects, asking `permit` before each hop.
    pub async fn fetch(
        &self,
        mut request: HttpRequest,
        permit: impl Fn(&Endpoint) -> Result<(), Report>,
    ) -> Result<(Endpoint, Response<Incoming>), Report> {
        request.take_credentials();
        for _ in 0..=MOST_REDIRECTS {
            let (endpoint, response) = self.send(request.to_hyper()?, &permit).await?;
            if !request.redirect(&response) {
                return Ok((endpoint, response));
            }
        }
        Err(Report::fatal("redirect", format!("the request was redirected over {MOST_REDIRECTS} times")))
    }

    /// Sends one request, if `permit` allows its endpoint.
    pub(crate) async fn send(
        &self,
        mut request: Request<WasiBody>,
        permit: impl Fn(&Endpoint) -> Result<(), Report>,
    ) -> Result<(Endpoint, Response<Incoming>), Report> {
        let endpoint = Endpoint::of_request(request.uri()).ok_or_else(bad_url)?;
        permit(&endpoint)?;
        let agent = HeaderValue::from_static(concat!("samovar/", env!("CARGO_PKG_VERSION")));
        request.headers_mut().entry(header::USER_AGENT).or_insert(agent);
        let response = self.0.request(request).await.map_err(|error| super::failure(&endpoint, &error))?;
        Ok((endpoint, response))
    }
}

fn bad_url() -> Report {
    Report::fatal("bad-request", "a request needs an `http://` or `https://` URL with a host, under 64 KiB")
}

impl HttpRequest {
    fn take_credentials(&mut self) {
        let (user, password) = (self.url.username(), self.url.password());
        if !user.is_empty() || password.is_some() {
            let pair: Vec<_> = percent_decode_str(&format!("{user}:{}", password.unwrap_or(""))).collect();
            if let Ok(value) = format!("Basic {}", BASE64_STANDARD.encode(pair)).try_into() {
                self.headers.entry(header::AUTHORIZATION).or_insert(value);
            }
        }
    }

    fn to_hyper(&self) -> Result<Request<WasiBody>, Report> {
        let scheme @ ("http" | "https") = self.url.scheme() else { return Err(bad_url()) };
        let location = &self.url[url::Position::BeforeHost..url::Position::AfterQuery];
        let mut request = Request::new(Full::new(self.body.clone()).map_err(Into::into).boxed_unsync());
        *request.uri_mut() = format!("{scheme}://{location}").parse().map_err(|_| bad_url())?;
        *request.method_mut() = self.method.clone();
        *request.headers_mut() = self.headers.clone();
        // Some servers refuse an empty POST that does not say it is empty.
        if !self.body.is_empty() || !self.method.is_safe() {
            request.headers_mut().insert(header::CONTENT_LENGTH, self.body.len().into());
        }
        Ok(request)
    }

    /// Becomes the request that a response asks for. False if it asks for none.
    fn redirect(&mut self, response: &Response<Incoming>) -> bool {
        let becomes_get = match response.status() {
            StatusCode::MOVED_PERMANENTLY | StatusCode::FOUND => self.method == Method::POST,
            StatusCode::SEE_OTHER => self.method != Method::HEAD,
            StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT => false,
            _ => return false,
        };
        let location = response.headers().get(header::LOCATION);
        let next =
            location.and_then(|location| self.url.join(str::from_utf8(location.as_bytes()).ok()?).ok());
        let Some(next) = next else { return false };
        if next.origin() != self.url.origin() {
            let harmless = self.headers.iter().filter(|(name, _)| HARMLESS_HEADERS.contains(name));
            self.headers = harmless.map(|(name, value)| (name.clone(), value.clone())).collect();
        }
        if becomes_get {
            (self.method, self.body) = (Method::GET, Bytes::new());
            for name in [header::CONTENT_ENCODING, header::CONTENT_LENGTH, header::CONTENT_TYPE] {
                self.headers.remove(name);
            }
        }
        self.url = next;
        true
    }
}

#[derive(Clone)]
struct Dialler;

impl tower_service::Service<Uri> for Dialler {
    type Response = TokioIo<Box<dyn Stream>>;
    type Error = io::Error;
    type Future = Pin<Box<dyn Future<Output = io::Result<Self::Response>> + Send>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, uri: Uri) -> Self::Future {
        Box::pin(async move {
            let endpoint = Endpoint::of_request(&uri).ok_or(io::ErrorKind::InvalidInput)?;
            super::connect(&endpoint, uri.scheme() == Some(&Scheme::HTTPS)).await.map(TokioIo::new)
        })
    }
}

impl Connection for Box<dyn Stream> {
    fn connected(&self) -> Connected {
        Connected::new()
    }
}
