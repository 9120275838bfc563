//! What handlers answer with.

use std::convert::Infallible;
use std::fs::File;
use std::io::{self, Read};

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::sse::{Event, KeepAlive};
use axum::response::{IntoResponse, Response, Sse};
use futures::StreamExt;
use futures::stream::{self, BoxStream};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;
use tokio::task::block_in_place;

use super::openapi::{Describe, Operation};
use crate::error::ApiError;
use crate::store::Saved;

pub struct Json<T>(pub T);

impl<T: Serialize> IntoResponse for Json<T> {
    fn into_response(self) -> Response {
        let body = serde_json::to_vec(&self.0).map_err(|error| ApiError::from(io::Error::from(error)));
        body.map(|body| ([(header::CONTENT_TYPE, "application/json")], body)).into_response()
    }
}

impl<T: JsonSchema> Describe for Json<T> {
    fn describe(operation: &mut Operation) {
        let schema = operation.schema::<T>();
        operation.gives("200", "Success", Some(("application/json", schema)));
    }
}

/// JSON whose status varies, or that has an ETag.
pub struct Reply<T> {
    status: StatusCode,
    version: Option<u64>,
    body: T,
}

impl<T> Reply<T> {
    pub fn new(status: StatusCode, body: T) -> Self {
        Self { status, version: None, body }
    }

    pub fn stored(is_new: bool, body: T) -> Self {
        Self::new(if is_new { StatusCode::CREATED } else { StatusCode::OK }, body)
    }

    pub fn try_map<U, E>(self, change: impl FnOnce(T) -> Result<U, E>) -> Result<Reply<U>, E> {
        Ok(Reply { status: self.status, version: self.version, body: change(self.body)? })
    }
}

impl<T> Reply<Saved<T>> {
    pub fn tagged(is_new: bool, saved: Saved<T>) -> Self {
        Self { version: Some(saved.version), ..Self::stored(is_new, saved) }
    }
}

impl<T: Serialize> IntoResponse for Reply<T> {
    fn into_response(self) -> Response {
        let tag = self.version.map(|version| [(header::ETAG, format!("\"{version}\""))]);
        (self.status, tag, Json(self.body)).into_response()
    }
}

impl<T: JsonSchema> Describe for Reply<T> {
    fn describe(operation: &mut Operation) {
        let schema = operation.schema::<T>();
        operation.gives("2XX", "Success", Some(("application/json", schema)));
    }
}

pub use axum::response::NoContent;

impl Describe for NoContent {
    fn describe(operation: &mut Operation) {
        operation.gives("204", "Success", None);
    }
}

pub type PlainText = String;

impl Describe for PlainText {
    fn describe(operation: &mut Operation) {
        operation.gives("200", "Success", Some(("text/plain", json!({"type": "string"}))));
    }
}

/// A whole file, which a browser saves and never shows.
pub struct Download {
    file: File,
    size: u64,
}

impl Download {
    pub fn new(mut file: File) -> io::Result<Self> {
        io::Seek::rewind(&mut file)?;
        Ok(Self { size: file.metadata()?.len(), file })
    }
}

impl IntoResponse for Download {
    fn into_response(self) -> Response {
        const CHUNK: u64 = 256 << 10;
        let headers = [
            (header::CONTENT_TYPE, HeaderValue::from_static("application/octet-stream")),
            (header::CONTENT_DISPOSITION, HeaderValue::from_static("attachment")),
            (header::CONTENT_LENGTH, self.size.into()),
        ];
        let chunks = stream::try_unfold(self.file, |file| async move {
            let mut chunk = Vec::new();
            block_in_place(|| (&file).take(CHUNK).read_to_end(&mut chunk))?;
            io::Result::Ok((!chunk.is_empty()).then_some((chunk, file)))
        });
        (headers, axum::body::Body::from_stream(chunks)).into_response()
    }
}

impl Describe for Download {
    fn describe(operation: &mut Operation) {
        let bytes = json!({"type": "string", "format": "binary"});
        operation.gives("200", "Success", Some(("application/octet-stream", bytes)));
    }
}

/// Server-sent events, each with a `T`.
pub struct Events<T>(pub BoxStream<'static, (&'static str, u64, T)>);

impl<T: Serialize + 'static> IntoResponse for Events<T> {
    fn into_response(self) -> Response {
        let event = |(name, id, data): (&str, u64, T)| {
            Ok::<_, Infallible>(Event::default().event(name).id(id.to_string()).data(json!(data).to_string()))
        };
        Sse::new(self.0.map(event)).keep_alive(KeepAlive::default()).into_response()
    }
}

impl<T: JsonSchema> Describe for Events<T> {
    fn describe(operation: &mut Operation) {
        let data = json!({"contentMediaType": "application/json", "contentSchema": operation.schema::<T>()});
        let event = json!({"properties": {"data": data}});
        operation.gives("200", "Events, until the run ends", Some(("text/event-stream", event)));
    }
}
