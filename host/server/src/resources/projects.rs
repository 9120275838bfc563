use std::collections::BTreeMap;
use std::{fs, io};

use samovar_model::{NamedConnection, Secret};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::task::block_in_place;

use super::tokens::{self, Role};
use super::{pipelines, schedules, secrets};
use crate::app::App;
use crate::error::{ApiError, Result};
use crate::http::{Body, Call, IfMatch, Json, NoContent, Reply};
use crate::runs;
use crate::store::{Batch, Record, Saved, sync_folder};

const DEFAULT: &str = "default";

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Project {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// Set for every run that does not set them itself. They are not secret.
    #[serde(default)]
    pub variables: BTreeMap<String, String>,
    /// A URL to which each failed run is posted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub webhook: Option<Secret>,
}

impl Record for Project {
    const KIND: &str = "project";
}

fn hidden(mut project: Saved<Project>) -> Saved<Project> {
    project.value.webhook.iter_mut().for_each(secrets::hide);
    project
}

pub fn find(app: &App, name: &str) -> Result<Saved<Project>> {
    app.catalog.get(name)?.ok_or_else(|| ApiError::missing(Project::KIND, name))
}

pub fn create_default(app: &App) -> io::Result<()> {
    fs::create_dir_all(app.folder.project(DEFAULT))?;
    app.catalog.write(|batch| match batch.get::<Saved<Project>>(DEFAULT)? {
        Some(_) => Ok(()),
        None => batch.put(DEFAULT, &Saved::after(None, DEFAULT, "admin", Project::default())),
    })
}

pub fn stage(call: &Call, mut project: Project, batch: &mut Batch) -> Result<Saved<Project>> {
    let previous = batch.get::<Saved<Project>>(&call.project)?;
    if let Some(webhook) = &mut project.webhook {
        if let Secret::Text(url) = webhook {
            runs::webhook_url(url).map_err(ApiError::invalid)?;
        }
        let kept = previous.as_ref().and_then(|previous| previous.value.webhook.as_ref());
        secrets::accept(call, webhook, kept).map_err(|error| error.within("webhook"))?;
    }
    if previous.is_none() {
        // A crash may have left the files of a deleted project of this name.
        remove_folder(&call.app, &call.project)?;
        fs::create_dir(call.app.folder.project(&call.project))?;
        sync_folder(&call.app.folder.projects())?;
    }
    let saved =
        Saved::after(previous.map(|previous| previous.version), &call.project, &call.token.name, project);
    batch.put(&call.project, &saved)?;
    Ok(hidden(saved))
}

fn remove_folder(app: &App, project: &str) -> io::Result<()> {
    let folder = app.folder.project(project);
    block_in_place(|| if folder.exists() { fs::remove_dir_all(folder) } else { Ok(()) })
}

pub async fn list(call: Call) -> Result<Json<Vec<Saved<Project>>>> {
    let all = call.app.catalog.list("")?.into_iter().map(hidden);
    Ok(Json(all.filter(|project| call.token.has(Role::Viewer, &project.name)).collect()))
}

pub async fn read(call: Call) -> Result<Reply<Saved<Project>>> {
    Ok(Reply::tagged(false, hidden(find(&call.app, &call.project)?)))
}

pub async fn save(
    call: Call,
    if_match: IfMatch,
    Body(project): Body<Project>,
) -> Result<Reply<Saved<Project>>> {
    let (is_new, saved) = super::save(&call, &call.project, &if_match, |batch| stage(&call, project, batch))?;
    Ok(Reply::tagged(is_new, saved))
}

pub async fn delete(call: Call, if_match: IfMatch) -> Result<NoContent> {
    let (app, project, prefix) = (&call.app, &call.project, call.prefix());
    if project == DEFAULT {
        return Err(ApiError::conflict("the default project cannot be deleted"));
    }
    let runs = app.catalog.write(|batch| {
        if_match.holds(Some(find(app, project)?.version))?;
        if app.runs.any(|run| run.project == *project) {
            return Err(ApiError::conflict("the project has runs in progress; cancel them first"));
        }
        batch.remove::<Project>(project);
        batch.clear::<NamedConnection>(&prefix)?;
        pipelines::clear(&prefix, batch)?;
        schedules::clear(&prefix, batch)?;
        tokens::forget_project(app, project, batch)?;
        let runs = runs::history(app, project, None, usize::MAX, |_| true)?;
        runs.iter().for_each(|run| runs::forget(run, batch));
        Ok(runs)
    })?;
    tokens::refresh(app)?;
    app.catalog.durable().await?;
    runs::remove_logs(app, &runs);
    remove_folder(app, project)?;
    Ok(NoContent)
}
