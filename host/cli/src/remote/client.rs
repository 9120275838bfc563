//! Requests to a server's API.

use std::io::{self, Write};

use http_body_util::BodyExt;
use hyper::body::{Bytes, Incoming};
use hyper::header::{AUTHORIZATION, HeaderName, HeaderValue};
use hyper::{Method, Response};
use samovar_sandbox::{HttpClient, HttpRequest};
use serde_json::Value;
use url::Url;

use crate::exit::Exit;

pub struct Client {
    server: Url,
    authorization: HeaderValue,
    http: HttpClient,
}

impl Client {
    pub fn new(server: Url) -> Result<Self, Exit> {
        // Not an argument, which other users of the machine could see.
        let token = std::env::var("SAMOVAR_TOKEN").ok();
        let authorization = token.and_then(|token| format!("Bearer {}", token.trim()).try_into().ok());
        let authorization =
            authorization.ok_or_else(|| Exit::BadInput.because("set SAMOVAR_TOKEN to a token"))?;
        Ok(Self { server, authorization, http: HttpClient::default() })
    }

    /// A request for these segments below `/api`.
    pub fn request(&self, method: Method, path: &[&str], body: impl Into<Bytes>) -> HttpRequest {
        let mut url = self.server.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().push("api").extend(path);
        }
        let headers = [(AUTHORIZATION, self.authorization.clone())].into_iter().collect();
        HttpRequest { method, url, headers, body: body.into() }
    }

    /// The response, whatever its status, or why there is none.
    pub async fn fetch(&self, request: HttpRequest) -> Result<Response<Incoming>, String> {
        let fetched = self.http.fetch(request, |_| Ok(())).await;
        fetched.map(|(_, response)| response).map_err(|report| report.message)
    }

    /// The body of a response that is a success.
    pub async fn send(&self, request: HttpRequest) -> Result<Incoming, Exit> {
        accept(self.fetch(request).await.map_err(|error| Exit::Failed.because(error))?).await
    }

    pub async fn json(&self, request: HttpRequest) -> Result<Value, Exit> {
        let body = self.send(request).await?;
        read_json(body).await.map_err(|error| Exit::Failed.because(format_args!("a bad answer: {error}")))
    }

    pub async fn download(&self, path: &[&str], mut file: impl Write) -> Result<(), Exit> {
        let body = self.send(self.request(Method::GET, path, "")).await?;
        copy(body, &mut file)
            .await
            .map_err(|error| Exit::Failed.because(format_args!("the download failed: {error}")))
    }
}

pub fn with_header(mut request: HttpRequest, name: &'static str, value: &str) -> Result<HttpRequest, Exit> {
    let value =
        value.try_into().map_err(|_| Exit::BadInput.because(format_args!("`{value}` cannot be a header")))?;
    request.headers.insert(HeaderName::from_static(name), value);
    Ok(request)
}

/// Shows why a request was refused, if it was.
pub async fn accept(response: Response<Incoming>) -> Result<Incoming, Exit> {
    let (status, body) = (response.status(), response.into_body());
    if status.is_success() {
        return Ok(body);
    }
    let problem = read_json(body).await.unwrap_or_default();
    let exit = if status.is_client_error() { Exit::BadInput } else { Exit::Failed };
    Err(exit
        .because(problem["detail"].as_str().map_or(format!("the server answered {status}"), str::to_owned)))
}

async fn copy(mut body: Incoming, to: &mut impl Write) -> io::Result<()> {
    while let Some(frame) = body.frame().await {
        to.write_all(&frame.map_err(io::Error::other)?.into_data().unwrap_or_default())?;
    }
    Ok(())
}

async fn read_json(body: Incoming) -> io::Result<Value> {
    let mut bytes = Vec::new();
    copy(body, &mut bytes).await?;
    Ok(serde_json::from_slice(&bytes)?)
}
