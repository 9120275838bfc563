//! `wasi:http`, through the step's own client. Its guests follow redirects themselves.

use std::sync::Arc;
use std::time::Duration;

use http::{Request, Response};
use http_body_util::BodyExt;
use wasmtime_wasi_http::{Error, RequestOptions, WasiBody, WasiHttpHooks};

use crate::{Endpoint, Scope};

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
        let RequestOptions { connect_timeout, first_byte_timeout, .. } = options.unwrap_or_default();
        let patience =
            first_byte_timeout.unwrap_or(Duration::MAX).saturating_add(connect_timeout.unwrap_or_default());
        Box::new(async move {
            let permit = |endpoint: &Endpoint| scope.permit(|granted| granted.reachable(endpoint));
            let sent = tokio::time::timeout(patience, scope.http.send(request, permit)).await;
            let (_, response) =
                sent.map_err(|_| Error::HttpResponseTimeout)?.map_err(|report| match &*report.code {
                    "denied" => Error::HttpRequestDenied,
                    _ => Error::InternalError(Some(report.message)),
                })?;
            // The client drives its connections itself.
            let driver: Task<()> = Box::new(async { Ok(()) });
            Ok((response.map(|body| body.map_err(Error::from).boxed_unsync()), driver))
        })
    }

    /// Each open request may buffer this much in the host.
    fn p2_outgoing_body_chunk_size(&mut self) -> usize {
        64 << 10
    }
}
