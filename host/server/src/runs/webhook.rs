//! Tells a project's webhook of a failed run. Its URL is a secret, so no message repeats it.

use std::time::Duration;

use axum::http::{HeaderMap, HeaderValue, Method, header};
use samovar_sandbox::{Endpoint, HttpRequest, Report};
use serde_json::json;
use url::Url;

use super::Run;
use crate::app::App;
use crate::resources::projects;

/// The seconds to wait before each try.
const WAITS: [u64; 4] = [0, 1, 5, 25];
const PATIENCE: Duration = Duration::from_secs(10);

pub fn webhook_url(text: &str) -> Result<Url, String> {
    let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| "a webhook is an `http://` or `https://` URL".into())
}

pub async fn report(app: &App, run: &Run) {
    if let Err(error) = deliver(app, run).await {
        app.warn(format_args!(
            "cannot tell the webhook of `{}` that run `{}` failed: {error}",
            run.project, run.id
        ));
    }
}

async fn deliver(app: &App, run: &Run) -> Result<(), String> {
    let project = projects::find(app, &run.project).map_err(|error| error.detail)?;
    let Some(mut secret) = project.value.webhook else { return Ok(()) };
    app.vault.unseal(&run.project, &mut secret);
    let url = webhook_url(&secret.reveal(|name| std::env::var(name).ok())?)?;
    let error = run.error.as_deref().unwrap_or_default();
    // Chat services show `text`, in which these three would let an error's data make links and mentions.
    let text = format!("{}/{} failed: {error}", run.project, run.pipeline);
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let body = json!({"text": text, "run": run}).to_string();
    let mut outcome = Ok(());
    for wait in WAITS {
        tokio::time::sleep(Duration::from_secs(wait)).await;
        outcome = post(app, &url, &body).await;
        if outcome.is_ok() {
            break;
        }
    }
    outcome
}

async fn post(app: &App, url: &Url, body: &str) -> Result<(), String> {
    let own: Endpoint = url.as_str().parse()?;
    let permit = |endpoint: &Endpoint| match *endpoint == own {
        true => Ok(()),
        false => Err(Report::refused(format_args!("it redirects to `{endpoint}`, which is not followed"))),
    };
    let headers =
        HeaderMap::from_iter([(header::CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
    let request =
        HttpRequest { method: Method::POST, url: url.clone(), headers, body: body.to_owned().into() };
    let answered = tokio::time::timeout(PATIENCE, app.http.fetch(request, permit)).await;
    let (_, response) = answered.map_err(|_| "it did not answer")?.map_err(|report| report.message)?;
    if response.status().is_success() { Ok(()) } else { Err(format!("it answered {}", response.status())) }
}
