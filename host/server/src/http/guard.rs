//! What every request passes through: authentication, its rate, its role, the audit log, and the
//! wait for the disk.

use std::fmt::{self, Display};
use std::net::IpAddr;
use std::sync::Arc;

use axum::RequestExt;
use axum::extract::{RawPathParams, Request, State};
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use crate::app::App;
use crate::error::{ApiError, Result};
use crate::resources::projects::Project;
use crate::resources::tokens::{EVERY_PROJECT, Role, Token};
use crate::resources::{audit, names};
use crate::store::Saved;
use crate::{metrics, runs};

#[derive(Clone, Copy)]
pub enum Needs {
    Nothing,
    Token,
    /// This role in the path's project, or in the project of the path's run.
    Project(Role),
    /// This role in every project.
    Server(Role),
}

impl Display for Needs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Needs::Nothing => f.write_str("no token"),
            Needs::Token => f.write_str("any token"),
            Needs::Project(role) => write!(f, "the {role} role in the project"),
            Needs::Server(role) => write!(f, "the {role} role in `{EVERY_PROJECT}`, the whole server"),
        }
    }
}

#[derive(Clone)]
pub struct Rule {
    pub method: Method,
    pub path: &'static str,
    pub needs: Needs,
    is_audited: bool,
    waits_for_disk: bool,
    creates_project: bool,
}

impl Rule {
    pub fn new(method: Method, path: &'static str, needs: Needs) -> Self {
        Self {
            is_audited: !method.is_safe(),
            method,
            path,
            needs,
            waits_for_disk: true,
            creates_project: false,
        }
    }

    pub fn audited(self, is_audited: bool) -> Self {
        Self { is_audited, ..self }
    }

    /// Answers without waiting for the disk.
    pub fn at_once(self) -> Self {
        Self { waits_for_disk: false, ..self }
    }

    pub fn creates_project(self) -> Self {
        Self { creates_project: true, ..self }
    }
}

/// A request that has passed the guard.
#[derive(Clone)]
pub struct Call {
    pub app: Arc<App>,
    pub token: Arc<Token>,
    /// The project that it concerns, which exists. Empty if there is none.
    pub project: String,
    /// The path's other parameter: a name, a run's id or a file's path.
    pub name: String,
}

impl Call {
    /// The catalog's key for what the path names.
    pub fn key(&self) -> String {
        format!("{}/{}", self.project, self.name)
    }

    /// What the keys of the project's records start with.
    pub fn prefix(&self) -> String {
        format!("{}/", self.project)
    }

    /// The same call, about something else in its project.
    pub fn about(&self, name: &str) -> Self {
        Self { name: name.to_owned(), ..self.clone() }
    }
}

pub async fn guard(State((app, rule)): State<(Arc<App>, Rule)>, request: Request, next: Next) -> Response {
    let (method, route) = (rule.method.clone(), rule.path);
    // As a task, so that a client that hangs up cannot stop a change half-way.
    let answered = tokio::spawn(answer(app.clone(), rule, request, next)).await;
    let mut response = answered.unwrap_or_else(|panic| Err(panic.into())).into_response();
    if let Some(error) = response.extensions().get::<ApiError>().filter(|error| error.status == 500) {
        app.warn(format_args!("{method} {route} failed: {error}"));
    }
    let status = response.status();
    let labels = [("method", method.as_str()), ("route", route), ("status", status.as_str())];
    app.metrics.add(metrics::REQUESTS, &labels, 1.0);
    response.headers_mut().extend([
        (header::CACHE_CONTROL, HeaderValue::from_static("no-store")),
        (header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff")),
    ]);
    response
}

async fn answer(app: Arc<App>, rule: Rule, mut request: Request, next: Next) -> Result<Response> {
    request.extensions_mut().insert(app.clone());
    if let Needs::Nothing = rule.needs {
        return Ok(next.run(request).await);
    }
    let token = authenticate(&app, &request)?;
    let from = request.extensions().get::<IpAddr>().copied();
    let action = format!("{} {}", request.method(), request.uri().path());
    let parameters = request.extract_parts::<RawPathParams>().await;
    let parameters = parameters.map_err(|_| ApiError::invalid("the path is not UTF-8"))?;
    let response = match authorize(&app, &rule, &token, &parameters) {
        Ok(call) => {
            request.extensions_mut().insert(call);
            next.run(request).await
        }
        Err(refusal) => refusal.into_response(),
    };

    let status = response.status();
    let is_audited = rule.is_audited || status == StatusCode::FORBIDDEN;
    let settled = {
        let app = app.clone();
        async move {
            if is_audited {
                audit::record(&app, &token, from, action, status)?;
            }
            // Reads wait too, so that no one is shown what a crash could take back.
            app.catalog.durable().await
        }
    };
    if rule.waits_for_disk {
        settled.await?;
    } else if is_audited {
        tokio::spawn(async move { settled.await.map_err(|error| app.warn(error)) });
    }
    Ok(response)
}

fn authenticate(app: &App, request: &Request) -> Result<Arc<Token>> {
    let credentials = request.headers().get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
    match credentials.and_then(|credentials| credentials.split_once(' ')) {
        Some((scheme, secret)) if scheme.eq_ignore_ascii_case("bearer") => {
            app.tokens.admit(secret.trim(), app.settings.rate)
        }
        _ => Err(ApiError::new(StatusCode::UNAUTHORIZED, "send a token, as `Authorization: Bearer TOKEN`")),
    }
}

fn authorize(app: &Arc<App>, rule: &Rule, token: &Arc<Token>, parameters: &RawPathParams) -> Result<Call> {
    let parameter = |wanted| parameters.iter().find(|(name, _)| *name == wanted).map(|(_, value)| value);
    let project = match parameter("id") {
        Some(run) => runs::find(app, run)?.project,
        None => parameter("project").unwrap_or_default().to_owned(),
    };
    let is_allowed = match rule.needs {
        Needs::Nothing | Needs::Token => true,
        Needs::Project(role) => token.has(role, &project),
        Needs::Server(role) => token.has(role, EVERY_PROJECT),
    };
    if !is_allowed {
        return Err(ApiError::forbidden(format!("this needs {}, which `{}` lacks", rule.needs, token.name)));
    }

    if let Some(project) = parameter("project") {
        names::check_project(project)?;
        if !rule.creates_project && app.catalog.get::<Saved<Project>>(project)?.is_none() {
            return Err(ApiError::missing("project", project));
        }
    }
    parameter("name").map(names::check).transpose()?;
    parameter("path").map(names::check_path).transpose()?;
    let name = ["name", "id", "path"].into_iter().find_map(parameter).unwrap_or_default().to_owned();
    Ok(Call { app: app.clone(), token: token.clone(), project, name })
}
