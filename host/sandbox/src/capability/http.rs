//! HTTP and HTTPS to granted hosts.

use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, Response};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use wasmtime::component::Resource;
use wasmtime_wasi::runtime::{AbortOnDropJoinHandle, spawn};

use super::{Answer, Host};
use crate::bindings::http as wit;
use crate::limiter::Held;
use crate::{Endpoint, HttpRequest, Report, Scope, net};

/// The most that a request's method, URL and headers may take together.
const LARGEST_HEAD: usize = 256 << 10;

/// A request under way.
pub struct Exchange(State);

enum State {
    Sent(AbortOnDropJoinHandle<Result<Reply, Report>>),
    Answered(Box<Reply>),
    /// For good, so that a body that was cut short never seems to end well.
    Failed(Report),
}

struct Reply {
    from: Endpoint,
    response: Response<Incoming>,
    unread: Bytes,
}

impl Exchange {
    async fn reply(&mut self) -> Result<&mut Reply, Report> {
        if let State::Sent(task) = &mut self.0 {
            self.0 = task.await.map(Box::new).map_or_else(State::Failed, State::Answered);
        }
        match &mut self.0 {
            State::Answered(reply) => Ok(reply),
            State::Failed(report) => Err(report.clone()),
            State::Sent(_) => unreachable!("it was just awaited"),
        }
    }

    async fn read(&mut self, limit: usize) -> Result<Vec<u8>, Report> {
        let read = self.reply().await?.read(limit).await;
        read.inspect_err(|report| self.0 = State::Failed(report.clone()))
    }
}

impl Reply {
    fn head(&self) -> wit::Response {
        let header = |(name, value): (&HeaderName, &HeaderValue)| wit::Header {
            name: name.to_string(),
            value: String::from_utf8_lossy(value.as_bytes()).into_owned(),
        };
        let headers = self.response.headers().iter().map(header).collect();
        wit::Response { status: self.response.status().as_u16(), headers }
    }

    async fn read(&mut self, limit: usize) -> Result<Vec<u8>, Report> {
        while self.unread.is_empty()
            && let Some(frame) = self.response.body_mut().frame().await
        {
            let frame = frame.map_err(|error| net::failure(&self.from, &error))?;
            self.unread = frame.into_data().unwrap_or_default();
        }
        Ok(self.unread.split_to(limit.min(self.unread.len())).into())
    }
}

/// Counts against the guest's memory for as long as the host keeps it.
struct Body {
    bytes: Vec<u8>,
    _held: Held,
}

impl AsRef<[u8]> for Body {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

fn head_size(request: &wit::Request) -> usize {
    let header = |header: &wit::Header| size_of_val(header) + header.name.len() + header.value.len();
    request.method.len() + request.url.len() + request.headers.iter().map(header).sum::<usize>()
}

/// No error repeats a URL or a header's value.
fn parse(request: wit::Request, held: Held) -> Result<HttpRequest, String> {
    if head_size(&request) > LARGEST_HEAD {
        return Err(format!("its URL and headers take over {} KiB", LARGEST_HEAD >> 10));
    }
    let mut headers = HeaderMap::new();
    for wit::Header { name, value } in request.headers {
        let name = HeaderName::try_from(name).map_err(|error| error.to_string())?;
        let value = HeaderValue::try_from(value).map_err(|_| {
            format!(
                "its header `{name}` holds a line break, or another character that is not printable ASCII"
            )
        })?;
        headers.try_append(name, value).map_err(|error| error.to_string())?;
    }
    Ok(HttpRequest {
        method: request.method.parse().map_err(|_| "its method is not one word")?,
        url: request.url.parse().map_err(|error| format!("its URL is not valid: {error}"))?,
        headers,
        body: Bytes::from_owner(Body { bytes: request.body, _held: held }),
    })
}

async fn fetch(scope: &Scope, mut request: HttpRequest) -> Result<(Endpoint, Response<Incoming>), Report> {
    let (asked, mut connected) = (request.url.clone(), None);
    if let Some((name, rest)) = net::connection_in(asked.as_str()) {
        let service = scope.permit(|granted| granted.service(&name))?;
        service.direct(&mut request, rest)?;
        connected = Some(&service.endpoint);
    }
    let permit = |endpoint: &Endpoint| match connected == Some(endpoint) {
        true => Ok(()),
        false => scope.permit(|granted| granted.reachable(endpoint)),
    };
    scope.http.fetch(request, permit).await
}

impl wit::Host for Host {}

impl wit::HostExchange for Host {
    async fn start(&mut self, request: wit::Request) -> Answer<Resource<Exchange>> {
        let held = self.limiter.hold(head_size(&request) + request.body.len())?;
        let request = match parse(request, held) {
            Ok(request) => request,
            Err(fault) => {
                return Ok(Err(Report::fatal("bad-request", format!("cannot send a request: {fault}"))));
            }
        };
        let scope = self.scope.clone();
        let task = spawn(async move {
            let (from, response) = fetch(&scope, request).await?;
            Ok(Reply { from, response, unread: Bytes::new() })
        });
        Ok(Ok(self.handles.push(Exchange(State::Sent(task)))?))
    }

    async fn head(&mut self, exchange: Resource<Exchange>) -> Answer<wit::Response> {
        Ok(self.handles.get_mut(&exchange)?.reply().await.map(|reply| reply.head()))
    }

    async fn read(&mut self, exchange: Resource<Exchange>, limit: u32) -> Answer<Vec<u8>> {
        Ok(self.handles.get_mut(&exchange)?.read(limit as usize).await)
    }

    async fn drop(&mut self, exchange: Resource<Exchange>) -> wasmtime::Result<()> {
        self.handles.delete(exchange)?;
        Ok(())
    }
}
