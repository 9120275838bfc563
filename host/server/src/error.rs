//! Errors as `application/problem+json` (RFC 9457).

use std::fmt::{self, Display};
use std::io;
use std::path::Path;

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use samovar_model::{Document, Pipeline, Problem, Severity};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub type Result<T, E = ApiError> = std::result::Result<T, E>;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ApiError {
    pub status: u16,
    title: &'static str,
    /// What is wrong, and what to do about it.
    pub detail: String,
    /// Each fault, where a document has several.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub problems: Vec<Finding>,
}

impl ApiError {
    pub const MEDIA_TYPE: &str = "application/problem+json";

    pub fn new(status: StatusCode, detail: impl Display) -> Self {
        let title = status.canonical_reason().unwrap_or_default();
        Self { status: status.as_u16(), title, detail: detail.to_string(), problems: Vec::new() }
    }

    pub fn invalid(detail: impl Display) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, detail)
    }

    pub fn forbidden(detail: impl Display) -> Self {
        Self::new(StatusCode::FORBIDDEN, detail)
    }

    pub fn conflict(detail: impl Display) -> Self {
        Self::new(StatusCode::CONFLICT, detail)
    }

    pub fn missing(kind: &str, name: &str) -> Self {
        Self::new(StatusCode::NOT_FOUND, format!("there is no {kind} `{name}`"))
    }

    pub fn faulty(problems: Vec<Finding>) -> Self {
        let summary = Self::invalid(Finding::summary(&problems));
        Self { problems, ..summary }
    }

    /// Says which part of a request is at fault.
    pub fn within(self, part: impl Display) -> Self {
        Self { detail: format!("{part}: {}", self.detail), ..self }
    }
}

impl Display for ApiError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.detail)
    }
}

impl From<io::Error> for ApiError {
    fn from(error: io::Error) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, error)
    }
}

impl From<tokio::task::JoinError> for ApiError {
    fn from(error: tokio::task::JoinError) -> Self {
        io::Error::other(format!("the server has a bug: {error}")).into()
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let body = serde_json::json!(self).to_string();
        let mut response = (status, [(header::CONTENT_TYPE, Self::MEDIA_TYPE)], body).into_response();
        let advice = match status {
            StatusCode::UNAUTHORIZED => Some((header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))),
            StatusCode::TOO_MANY_REQUESTS => Some((header::RETRY_AFTER, HeaderValue::from(1))),
            _ => None,
        };
        response.headers_mut().extend(advice);
        // For the guard, which logs the server's own faults.
        response.extensions_mut().insert(self);
        response
    }
}

/// Something wrong at one place in a document.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    pub severity: Severity,
    /// A JSON pointer.
    pub at: String,
    pub line: usize,
    pub step: Option<String>,
    pub message: String,
}

impl Finding {
    /// The gravest first.
    pub fn all(mut problems: Vec<Problem>, document: &Document, pipeline: Option<&Pipeline>) -> Vec<Self> {
        const MOST: usize = 200;
        problems.sort_by_key(|problem| std::cmp::Reverse(problem.severity));
        let step = |index: usize| Some(pipeline?.steps.get(index)?.name.clone());
        let finding = |Problem { severity, at, message }| Self {
            severity,
            line: document.line(&at),
            step: at.step_index().and_then(step),
            at: at.as_str().to_owned(),
            message,
        };
        problems.into_iter().take(MOST).map(finding).collect()
    }

    pub fn summary(findings: &[Self]) -> String {
        let Some(Self { line, step, message, .. }) = findings.first() else { return String::new() };
        let step = step.as_ref().map(|step| format!(", step `{step}`")).unwrap_or_default();
        let more = (findings.len() > 1).then(|| format!(" (and {} more)", findings.len() - 1));
        format!("line {line}{step}: {message}{}", more.unwrap_or_default())
    }
}

/// Makes an error name the path that it concerns.
pub fn at_path<E: Display>(path: &Path) -> impl FnOnce(E) -> io::Error + use<E> {
    let path = path.to_owned();
    move |error| io::Error::other(format!("{}: {error}", path.display()))
}
