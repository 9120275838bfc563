//! `wasi:http`, through the step's own client. Its guests follow redirects themselves.

use std::sync::Arc;
use std::time::Duration;

use http::{Request, Response};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::Incoming;
use wasmtime::component::Linker;
use wasmtime_wasi_http::p2::bindings::http::types::{HostOutgoingRequest, Method};
use wasmtime_wasi_http::{Error, RequestOptions, WasiBody, WasiHttpHooks, WasiHttpView};

use super::{Host, interface};
use crate::{Endpoint, Scope};

/// The host keeps a request until it is sent, and Wasmtime bounds neither its method nor its host.
const LONGEST_PART: usize = 64 << 10;

type Task<T> = Box<dyn Future<Output = Result<T, Error>> + Send>;

pub struct Sender(pub Arc<Scope>);

impl WasiHttpHooks for Sender {
    fn send_request(
        &mut self,
        request: Request<WasiBody>,
        options: Option<RequestOptions>,
        _: Task<()>,
    ) -> Task<(Response<WasiBody>, Task<()>)> {
        let scope = self.0.clone();
        let RequestOptions { connect_timeout, first_byte_timeout, between_bytes_timeout } =
            options.unwrap_or_default();
        let patience =
            first_byte_timeout.unwrap_or(Duration::MAX).saturating_add(connect_timeout.unwrap_or_default());
        Box::new(async move {
            let permit = |endpoint: &Endpoint| scope.permit(|granted| granted.reachable(endpoint));
            let sent = tokio::time::timeout(patience, scope.http.send(request, permit)).await;
            let (_, response) =
                sent.map_err(|_| Error::HttpResponseTimeout)?.map_err(|report| match report.is_denial() {
                    true => Error::HttpRequestDenied,
                    false => Error::InternalError(Some(report.message)),
                })?;
            // The client drives its connections itself.
            let driver: Task<()> = Box::new(async { Ok(()) });
            Ok((response.map(|body| impatient(body, between_bytes_timeout.unwrap_or(Duration::MAX))), driver))
        })
    }

    /// Each open request may buffer this much in the host.
    fn p2_outgoing_body_chunk_size(&mut self) -> usize {
        64 << 10
    }
}

/// Fails a body that pauses for too long.
fn impatient(body: Incoming, patience: Duration) -> WasiBody {
    let frames = futures::stream::try_unfold(body, move |mut body| async move {
        let frame =
            tokio::time::timeout(patience, body.frame()).await.map_err(|_| Error::ConnectionReadTimeout)?;
        Ok(frame.transpose()?.map(|frame| (frame, body)))
    });
    StreamBody::new(frames).boxed_unsync()
}

pub fn link(linker: &mut Linker<Host>) -> wasmtime::Result<()> {
    let mut types = interface(linker, "http/types")?;
    types.func_wrap("[method]outgoing-request.set-method", |mut store, (request, method)| match &method {
        Method::Other(name) if name.len() > LONGEST_PART => Ok((Err(()),)),
        _ => Ok((store.data_mut().http().set_method(request, method)?,)),
    })?;
    types.func_wrap(
        "[method]outgoing-request.set-authority",
        |mut store, (request, part): (_, Option<String>)| match &part {
            Some(text) if text.len() > LONGEST_PART => Ok((Err(()),)),
            _ => Ok((store.data_mut().http().set_authority(request, part)?,)),
        },
    )
}
