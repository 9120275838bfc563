//! Every route, and who may call it.

use std::sync::Arc;

use axum::Router;
use axum::handler::Handler;
use axum::http::{Method, StatusCode};
use axum::middleware::from_fn_with_state;
use axum::routing::{MethodFilter, on};
use serde_json::Value;

use super::Json;
use super::guard::{Needs, Rule, guard};
use super::openapi::{Description, Signature};
use crate::app::App;
use crate::error::ApiError;
use crate::resources::tokens::Role::{Admin, Operator, Viewer};
use crate::resources::{
    archive, audit, backup, connections, drafts, files, health, pipelines, plugins, projects, schedules,
    tokens,
};
use crate::runs;

#[rustfmt::skip]
pub fn router(app: &Arc<App>) -> Router {
    use Needs::{Nothing, Project, Server, Token};
    let [get, put, post, delete] = [Method::GET, Method::PUT, Method::POST, Method::DELETE]
        .map(|method| move |path, needs| Rule::new(method.clone(), path, needs));
    let mut api = Api { app, router: Router::new(), description: Description::default() };

    api.add(get("/healthz", Nothing).at_once(), health::check, "Say whether the server takes runs");
    api.add(get("/metrics", Server(Viewer)).at_once(), health::metrics, "Counters for Prometheus");
    api.add(get("/api/audit", Server(Admin)), audit::list, "List changes and refusals, newest first");
    api.add(get("/api/backup", Server(Admin)).audited(true), backup::take, "Download all data but the key");

    api.add(get("/api/me", Token), tokens::own, "Show the caller's token");
    api.add(get("/api/tokens", Server(Admin)), tokens::list, "List tokens");
    api.add(post("/api/tokens", Server(Admin)), tokens::create, "Make a token, and show its secret once");
    api.add(delete("/api/tokens/{name}", Server(Admin)), tokens::revoke, "Revoke a token");

    api.add(get("/api/steps", Token), plugins::steps, "List step types, with the schemas of their configs");
    api.add(get("/api/plugins", Token), plugins::list, "List plugins");
    let path = "/api/plugins/{name}";
    api.add(get(path, Token), plugins::inspect, "Show a plugin's versions, step types and imports");
    api.add(put(path, Server(Admin)), plugins::upload, "Load a component for new runs to use");
    api.add(delete(path, Server(Admin)), plugins::delete, "Delete a plugin that no pipeline uses");
    api.add(post("/api/plugins/{name}/rollback", Server(Admin)), plugins::roll_back, "Use an earlier version");

    api.add(get("/api/projects", Token), projects::list, "List the projects that the caller may see");
    let path = "/api/projects/{project}";
    api.add(get(path, Project(Viewer)), projects::read, "Show a project's variables and settings");
    api.add(put(path, Project(Admin)).creates_project(), projects::save, "Create or change a project");
    api.add(delete(path, Server(Admin)), projects::delete, "Delete a project and all that it holds");
    let path = "/api/projects/{project}/archive";
    api.add(get(path, Project(Viewer)).audited(true), archive::export, "Download a project as a tar file");
    api.add(put(path, Project(Admin)), archive::import, "Add or replace all that a tar file holds");

    api.add(get("/api/projects/{project}/pipelines", Project(Viewer)), pipelines::list, "List pipelines");
    let path = "/api/projects/{project}/pipelines/{name}";
    api.add(get(path, Project(Viewer)), pipelines::read, "Show a version of a pipeline");
    api.add(put(path, Project(Admin)), pipelines::save, "Save a pipeline");
    api.add(delete(path, Project(Admin)), pipelines::delete, "Delete a pipeline, but keep its history");
    let path = "/api/projects/{project}/pipelines/{name}/versions";
    api.add(get(path, Project(Viewer)), pipelines::history, "List a pipeline's versions, newest first");
    let path = "/api/projects/{project}/check";
    api.add(post(path, Project(Admin)).audited(false), drafts::check, "Find a draft's faults and fields");
    api.add(post("/api/projects/{project}/preview", Project(Admin)), drafts::preview, "Show a step's rows");

    api.add(get("/api/projects/{project}/files", Project(Viewer)), files::list, "List files and folders");
    let path = "/api/projects/{project}/files/{*path}";
    api.add(get(path, Project(Viewer)), files::read, "Download a file");
    api.add(put(path, Project(Operator)), files::write, "Upload a file, or with a final slash make a folder");
    api.add(delete(path, Project(Operator)), files::delete, "Delete a file or an empty folder");

    api.add(get("/api/projects/{project}/connections", Project(Viewer)), connections::list, "List connections");
    let path = "/api/projects/{project}/connections/{name}";
    api.add(get(path, Project(Viewer)), connections::read, "Show a connection, without its secrets");
    api.add(put(path, Project(Admin)), connections::save, "Save a connection");
    api.add(delete(path, Project(Admin)), connections::delete, "Delete a connection");

    api.add(get("/api/projects/{project}/schedules", Project(Viewer)), schedules::list, "List schedules");
    let path = "/api/projects/{project}/schedules/{name}";
    api.add(get(path, Project(Viewer)), schedules::read, "Show a schedule and its next times");
    api.add(put(path, Project(Admin)), schedules::save, "Save a schedule");
    api.add(delete(path, Project(Admin)), schedules::delete, "Delete a schedule");

    let path = "/api/projects/{project}/pipelines/{name}/runs";
    api.add(post(path, Project(Operator)), runs::api::start, "Start a run");
    api.add(get("/api/projects/{project}/runs", Project(Viewer)), runs::api::list, "List runs, newest first");
    api.add(get("/api/runs/{id}", Project(Viewer)), runs::api::read, "Show a run");
    api.add(get("/api/runs/{id}/events", Project(Viewer)), runs::api::events, "Follow a run's log and counts");
    api.add(post("/api/runs/{id}/cancel", Project(Operator)).at_once(), runs::api::cancel, "Cancel a run");

    api.add(get("/api/openapi.json", Token), describe, "Describe this API");
    api.finish()
}

async fn describe(axum::Extension(document): axum::Extension<Arc<Value>>) -> Json<Value> {
    Json(Value::clone(&document))
}

struct Api<'a> {
    app: &'a Arc<App>,
    router: Router,
    description: Description,
}

impl Api<'_> {
    /// The only way to a handler, so that none lacks the guard or a description.
    fn add<H, T: 'static, Arguments>(&mut self, rule: Rule, handler: H, summary: &str)
    where
        H: Handler<T, ()> + Signature<Arguments>,
    {
        self.description.add::<H, Arguments>(&rule, summary);
        let method = MethodFilter::try_from(rule.method.clone()).expect("the method is a usual one");
        let path = rule.path;
        let guarded = handler.layer(from_fn_with_state((self.app.clone(), rule), guard));
        self.router = std::mem::take(&mut self.router).route(path, on(method, guarded));
    }

    fn finish(self) -> Router {
        let refuse = |status, detail: &'static str| move || async move { ApiError::new(status, detail) };
        self.router
            .fallback(refuse(StatusCode::NOT_FOUND, "there is no such route; /api/openapi.json lists them"))
            .method_not_allowed_fallback(refuse(
                StatusCode::METHOD_NOT_ALLOWED,
                "this route takes other methods",
            ))
            .layer(axum::Extension(Arc::new(self.description.finish())))
    }
}
