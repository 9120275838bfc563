use std::sync::Arc;

use axum::Extension;
use axum::http::StatusCode;

use crate::app::App;
use crate::error::{ApiError, Result};
use crate::http::{Call, PlainText};
use crate::metrics::{QUEUED, RUNNING};

pub async fn check(Extension(app): Extension<Arc<App>>) -> Result<PlainText> {
    if app.catalog.failure().is_some() {
        return Err(ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "the server cannot write its catalog"));
    }
    app.runs.check_open().map(|()| "ok\n".into())
}

pub async fn metrics(Call { app, .. }: Call) -> PlainText {
    let (running, queued) = app.runs.counts();
    app.metrics.render(&[(RUNNING, running), (QUEUED, queued)])
}
