use std::collections::BTreeSet;
use std::io;

use samovar_model::{Document, Pipeline};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{archive, quoted, remove, schedules};
use crate::app::App;
use crate::error::{ApiError, Finding, Result};
use crate::http::{Call, IfMatch, Json, NoContent, Query, Reply, YamlOrJson};
use crate::resources::projects::Project;
use crate::store::{Batch, Record, Saved};

const MOST_VERSIONS: u64 = 100;

/// A pipeline in brief.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Outline {
    description: Option<String>,
    step_types: BTreeSet<String>,
}

impl Record for Outline {
    const KIND: &str = "pipeline";
}

/// One version of a pipeline.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Source {
    /// YAML or JSON, exactly as it was saved.
    pub text: String,
}

impl Record for Source {
    const KIND: &str = "source";
}

fn source_key(key: &str, version: u64) -> String {
    format!("{key}/{version:010}")
}

/// A pipeline whose structure is sound. Its steps' configs may still have faults.
pub struct Parsed {
    pub document: Document,
    pub pipeline: Pipeline,
}

impl Parsed {
    pub fn new(text: &str) -> Result<Self> {
        let (document, mut problems) = (Document::parse(text), Vec::new());
        match Pipeline::read(&document, &mut problems) {
            Some(pipeline) if problems.is_empty() => Ok(Self { document, pipeline }),
            pipeline => Err(ApiError::faulty(Finding::all(problems, &document, pipeline.as_ref()))),
        }
    }
}

/// The present version of a pipeline, or an earlier one.
pub fn source(app: &App, project: &str, name: &str, version: Option<u64>) -> Result<Saved<Source>> {
    let key = format!("{project}/{name}");
    let present = app.catalog.get::<Saved<Outline>>(&key)?.map(|present| present.version);
    let version = version.or(present).ok_or_else(|| ApiError::missing(Outline::KIND, name))?;
    let missing = || ApiError::missing(&format!("version {version} of the pipeline"), name);
    app.catalog.get(&source_key(&key, version))?.ok_or_else(missing)
}

/// Each saved pipeline that has a step of a type that is `wanted`, as `project/name`.
pub fn using(app: &App, wanted: impl Fn(&str) -> bool) -> io::Result<Vec<String>> {
    let mut users = Vec::new();
    for Saved { name: project, .. } in app.catalog.list::<Saved<Project>>("")? {
        let mut pipelines = app.catalog.list::<Saved<Outline>>(&format!("{project}/"))?;
        pipelines.retain(|pipeline| pipeline.value.step_types.iter().any(|name| wanted(name)));
        users.extend(pipelines.iter().map(|pipeline| format!("{project}/{}", pipeline.name)));
    }
    Ok(users)
}

pub fn clear(prefix: &str, batch: &mut Batch) -> io::Result<()> {
    batch.clear::<Outline>(prefix)?;
    batch.clear::<Source>(prefix)
}

pub fn stage(call: &Call, text: String, pipeline: &Pipeline, batch: &mut Batch) -> Result<Saved<Outline>> {
    if archive::is_reserved(&call.name) {
        return Err(ApiError::invalid(format!(
            "`{}.yaml` has another use in a project; choose another name",
            call.name
        )));
    }
    let previous = match batch.get::<Saved<Outline>>(&call.key())? {
        Some(current) => Some(current.version),
        // A deleted pipeline's history goes on.
        None => versions(call)?.last().map(|last| last.version),
    };
    let step_types = pipeline.steps.iter().map(|step| step.step_type.clone()).collect();
    let outline = Outline { description: pipeline.description.clone(), step_types };
    let saved = Saved::after(previous, &call.name, &call.token.name, outline);
    batch.put(&call.key(), &saved)?;
    batch.put(&source_key(&call.key(), saved.version), &saved.clone().map(|_| Source { text }))?;
    batch.remove::<Source>(&source_key(&call.key(), saved.version.saturating_sub(MOST_VERSIONS)));
    Ok(saved)
}

fn versions(call: &Call) -> io::Result<Vec<Saved<Source>>> {
    call.app.catalog.list(&format!("{}/", call.key()))
}

pub async fn list(call: Call) -> Result<Json<Vec<Saved<Outline>>>> {
    Ok(Json(call.app.catalog.list(&call.prefix())?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Which {
    /// By default, the present one.
    version: Option<u64>,
}

pub async fn read(call: Call, Query(which): Query<Which>) -> Result<Reply<Saved<Source>>> {
    Ok(Reply::tagged(false, source(&call.app, &call.project, &call.name, which.version)?))
}

#[derive(Serialize, JsonSchema)]
pub struct Size {
    bytes: usize,
}

pub async fn history(call: Call) -> Result<Json<Vec<Saved<Size>>>> {
    let sized = |version: Saved<Source>| version.map(|source| Size { bytes: source.text.len() });
    let history: Vec<_> = versions(&call)?.into_iter().rev().map(sized).collect();
    if history.is_empty() { Err(ApiError::missing(Outline::KIND, &call.name)) } else { Ok(Json(history)) }
}

pub async fn save(
    call: Call,
    if_match: IfMatch,
    YamlOrJson(text): YamlOrJson,
) -> Result<Reply<Saved<Outline>>> {
    let Parsed { pipeline, .. } = tokio::task::block_in_place(|| Parsed::new(&text))?;
    let (is_new, saved) =
        super::save(&call, &call.key(), &if_match, |batch| stage(&call, text, &pipeline, batch))?;
    Ok(Reply::tagged(is_new, saved))
}

pub async fn delete(call: Call, if_match: IfMatch) -> Result<NoContent> {
    call.app.catalog.write(|batch| {
        remove::<Outline>(&call, &if_match, batch)?;
        match &schedules::running(&call)?[..] {
            [] => Ok(NoContent),
            names => Err(ApiError::conflict(format!("these schedules run it: {}", quoted(names)))),
        }
    })
}
