//! What handlers take from a request, within limits and with errors that name the fault.

use std::io::{self, Seek, Write};
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use axum::body::HttpBody;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use axum::http::{Extensions, StatusCode};
use futures::StreamExt;
use samovar_model::{Bytes, Pipeline, Pointer, Problem, schema};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tempfile::NamedTempFile;
use tokio::task::block_in_place;

use super::Call;
use super::openapi::{Describe, Operation};
use crate::app::App;
use crate::error::{ApiError, Result};

pub const MOST_DOCUMENT_BYTES: u64 = 4 << 20;
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

fn from_guard<T: Clone + Send + Sync + 'static>(extensions: &Extensions) -> Result<T> {
    Ok(extensions.get().cloned().ok_or_else(|| io::Error::other("the route has no guard"))?)
}

impl FromRequestParts<()> for Call {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, (): &()) -> Result<Self> {
        from_guard(&parts.extensions)
    }
}

impl Describe for Call {}

/// Reads a value as pipelines are read: scalars take the type asked for, and typos get suggestions.
pub fn fit<T: DeserializeOwned + JsonSchema>(mut value: Value) -> Result<T> {
    let found = schema::conform(&mut value, schemars::schema_for!(T).as_value(), &Pointer::default(), None);
    match found.problems.into_iter().next().map(Problem::without_value) {
        Some(problem) if problem.at.as_str().is_empty() => Err(ApiError::invalid(problem)),
        Some(problem) => Err(ApiError::invalid(&problem).within(&problem.at.as_str()[1..])),
        None => serde_json::from_str(&value.to_string()).map_err(ApiError::invalid),
    }
}

pub struct Query<T>(pub T);

impl<T: DeserializeOwned + JsonSchema> FromRequestParts<()> for Query<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, (): &()) -> Result<Self> {
        let pairs = url::form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes());
        fit(pairs.into_owned().collect()).map(Self).map_err(|error| error.within("the query"))
    }
}

impl<T: JsonSchema> Describe for Query<T> {
    fn describe(operation: &mut Operation) {
        operation.query::<T>();
    }
}

pub trait NamedHeader {
    const NAME: &str;
    const PURPOSE: &str;
}

/// The value of the header that `H` names, if it was sent.
pub struct Header<H>(pub Option<String>, pub PhantomData<H>);

impl<H: NamedHeader> FromRequestParts<()> for Header<H> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, (): &()) -> Result<Self> {
        const LONGEST: usize = 255;
        match parts.headers.get(H::NAME).map(|value| value.to_str()) {
            None => Ok(Self(None, PhantomData)),
            Some(Ok(text)) if (1..=LONGEST).contains(&text.len()) && !text.contains('\t') => {
                Ok(Self(Some(text.to_owned()), PhantomData))
            }
            Some(_) => {
                Err(ApiError::invalid(format!("`{}` must be 1 to {LONGEST} ASCII characters", H::NAME)))
            }
        }
    }
}

impl<H: NamedHeader> Describe for Header<H> {
    fn describe(operation: &mut Operation) {
        operation.parameter("header", H::NAME, json!({"type": "string", "description": H::PURPOSE}));
    }
}

pub struct Precondition;

impl NamedHeader for Precondition {
    const NAME: &str = "If-Match";
    const PURPOSE: &str = "The ETag of the version to replace, or `*` for any. Needed to replace one.";
}

pub type IfMatch = Header<Precondition>;

impl IfMatch {
    /// Refuses to replace a version that the caller has not seen.
    pub fn allows_save(&self, current: Option<u64>) -> Result<()> {
        if let (None, Some(current)) = (&self.0, current) {
            let detail = format!("this exists already; to replace it, send `If-Match: \"{current}\"`");
            return Err(ApiError::new(StatusCode::PRECONDITION_REQUIRED, detail));
        }
        self.holds(current)
    }

    pub fn holds(&self, current: Option<u64>) -> Result<()> {
        let Some(tags) = &self.0 else { return Ok(()) };
        let mut tags = tags.split(',').map(|tag| tag.trim().trim_start_matches("W/").trim_matches('"'));
        let detail = match current {
            Some(current) if tags.any(|tag| tag == "*" || tag == current.to_string()) => return Ok(()),
            Some(current) => format!("someone else has changed this; it is now at version {current}"),
            None => "this does not exist; to create it, leave out `If-Match`".into(),
        };
        Err(ApiError::new(StatusCode::PRECONDITION_FAILED, detail))
    }
}

async fn receive(request: Request, most: u64, mut take: impl FnMut(&[u8]) -> io::Result<()>) -> Result<()> {
    let too_large =
        || ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, format!("the body is over {}", Bytes(most)));
    if request.body().size_hint().lower() > most {
        return Err(too_large());
    }
    let stalled = |_| ApiError::new(StatusCode::REQUEST_TIMEOUT, "the body stopped arriving");
    let (mut chunks, mut left) = (request.into_body().into_data_stream(), most);
    while let Some(chunk) = tokio::time::timeout(LONGEST_PAUSE, chunks.next()).await.map_err(stalled)? {
        let chunk = chunk.map_err(|error| ApiError::new(StatusCode::BAD_REQUEST, error))?;
        left = left.checked_sub(chunk.len() as u64).ok_or_else(too_large)?;
        take(&chunk)?;
    }
    Ok(())
}

async fn receive_text(request: Request) -> Result<String> {
    let mut bytes = Vec::new();
    receive(request, MOST_DOCUMENT_BYTES, |chunk| bytes.write_all(chunk)).await?;
    String::from_utf8(bytes).map_err(|_| ApiError::new(StatusCode::BAD_REQUEST, "the body is not UTF-8"))
}

/// A pipeline's text, as its author wrote it.
pub struct YamlOrJson(pub String);

impl FromRequest<()> for YamlOrJson {
    type Rejection = ApiError;

    async fn from_request(request: Request, (): &()) -> Result<Self> {
        receive_text(request).await.map(Self)
    }
}

impl Describe for YamlOrJson {
    fn describe(operation: &mut Operation) {
        let pipeline = operation.schema::<Pipeline>();
        operation.takes("application/json", pipeline);
        operation.takes("application/yaml", json!({"type": "string"}));
    }
}

/// JSON. No body at all stands for `{}`.
pub struct Body<T>(pub T);

impl<T: DeserializeOwned + JsonSchema> FromRequest<()> for Body<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, (): &()) -> Result<Self> {
        let text = receive_text(request).await?;
        let value = serde_json::from_str(if text.trim().is_empty() { "{}" } else { &text });
        let not_json =
            |error| ApiError::new(StatusCode::BAD_REQUEST, format!("the body is not JSON: {error}"));
        fit(value.map_err(not_json)?).map(Self)
    }
}

impl<T: JsonSchema> Describe for Body<T> {
    fn describe(operation: &mut Operation) {
        let schema = operation.schema::<T>();
        operation.takes("application/json", schema);
    }
}

/// Bytes, received into a file that is removed unless it is put in place.
pub struct Upload(pub NamedTempFile);

impl FromRequest<()> for Upload {
    type Rejection = ApiError;

    async fn from_request(request: Request, (): &()) -> Result<Self> {
        let app: Arc<App> = from_guard(request.extensions())?;
        let mut file = block_in_place(|| NamedTempFile::new_in(app.folder.incoming()))?;
        receive(request, app.settings.upload, |chunk| block_in_place(|| file.write_all(chunk))).await?;
        file.rewind()?;
        Ok(Self(file))
    }
}

impl Describe for Upload {
    fn describe(operation: &mut Operation) {
        operation.takes("application/octet-stream", json!({"type": "string", "format": "binary"}));
    }
}
