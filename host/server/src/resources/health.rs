use std::sync::Arc;

use axum::Extension;

use crate::app::App;
use crate::error::Result;
use crate::http::{Call, PlainText};
use crate::metrics::{QUEUED, RUNNING};

pub async fn check(Extension(app): Extension<Arc<App>>) -> Result<PlainText> {
    app.runs.check_open().map(|()| "ok\n".into())
}

pub async fn metrics(Call { app, .. }: Call) -> PlainText {
    let (running, queued) = app.runs.counts();
    app.metrics.render(&[(RUNNING, running), (QUEUED, queued)])
}
