//! Uploaded plugins. A run takes a copy of the registry, so replacing it here disturbs none.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::{fs, io};

use axum::http::StatusCode;
use parking_lot::Mutex;
use samovar_sandbox::{LoadError, Plugin, Registry, Sandbox, StepType};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::task::block_in_place;

use super::{pipelines, quoted};
use crate::app::App;
use crate::error::{ApiError, Result};
use crate::http::{Body, Call, Json, NoContent, Reply, Upload};
use crate::moment::Moment;
use crate::store::{Record, put_in_place};

const MOST_VERSIONS: usize = 20;

pub struct Plugins {
    registry: Mutex<Registry>,
    /// Held through each change, which also makes uploads compile one at a time.
    pub changing: tokio::sync::Mutex<()>,
}

impl Plugins {
    pub fn new(registry: Registry) -> Self {
        Self { registry: Mutex::new(registry), changing: Default::default() }
    }

    pub fn registry(&self) -> Registry {
        self.registry.lock().clone()
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Plugin")]
pub struct Uploaded {
    name: String,
    /// The version that new runs use.
    digest: String,
    /// The last uploaded first.
    versions: Vec<PluginVersion>,
}

impl Record for Uploaded {
    const KIND: &str = "plugin";
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct PluginVersion {
    /// Its SHA-256.
    digest: String,
    size: u64,
    step_types: Vec<String>,
    uploaded_at: Moment,
    uploaded_by: String,
}

impl Uploaded {
    fn find(call: &Call) -> Result<Self> {
        call.app.catalog.get(&call.name)?.ok_or_else(|| ApiError::missing(Self::KIND, &call.name))
    }

    fn step_types(&self) -> &[String] {
        let current = self.versions.iter().find(|version| version.digest == self.digest);
        current.map_or(&[], |current| &current.step_types)
    }
}

/// A plugin that no longer loads fails the pipelines that use it, and not the server.
pub async fn load_all(app: &App) -> io::Result<()> {
    for Uploaded { name, digest, .. } in app.catalog.list("")? {
        let loaded = load_stored(app, &name, &digest).await;
        let added =
            loaded.and_then(|plugin| app.plugins.registry.lock().add(&name, plugin).map_err(unusable));
        _ = added.map_err(|error| app.warn(format_args!("cannot load the plugin `{name}`: {error}")));
    }
    Ok(())
}

fn unusable(error: LoadError) -> ApiError {
    let refuse = if let LoadError::Conflict { .. } = error { ApiError::conflict } else { ApiError::invalid };
    refuse(format!("the plugin cannot be used: {error}"))
}

async fn load(app: &App, name: &str, wasm: Vec<u8>) -> Result<Arc<Plugin>> {
    let (registry, name, log) = (app.plugins.registry(), name.to_owned(), app.log.clone());
    app.workers.spawn(async move { registry.load(&name, &wasm, &log).await }).await?.map_err(unusable)
}

async fn load_stored(app: &App, name: &str, digest: &str) -> Result<Arc<Plugin>> {
    load(app, name, tokio::fs::read(app.folder.plugin(digest)).await?).await
}

/// Makes `plugin` the one that has the call's name, with `record` as its record; or with None, deletes it.
/// `keep` is called once nothing can refuse the change.
async fn replace(
    call: &Call,
    new: Option<(&Uploaded, Arc<Plugin>)>,
    keep: impl FnOnce() -> io::Result<()>,
) -> Result<()> {
    let Call { app, name, .. } = call;
    let mut registry = app.plugins.registry();
    registry.remove(name);
    if let Some((_, plugin)) = &new {
        if let Some((other, _)) = registry.added().iter().find(|(_, other)| other.digest() == plugin.digest())
        {
            return Err(ApiError::conflict(format!("this component is loaded already, as `{other}`")));
        }
        registry.add(name, plugin.clone()).map_err(unusable)?;
    }
    let old = app.catalog.write(|batch| {
        let old = batch.get::<Uploaded>(name)?;
        let mut lost = old.as_ref().map(Uploaded::step_types).unwrap_or_default().to_vec();
        lost.retain(|lost| registry.step_types().all(|kept| kept != lost));
        let users = pipelines::using(app, |step_type| lost.iter().any(|lost| lost == step_type))?;
        if !users.is_empty() {
            let detail = format!("these pipelines use step types that would go: {}", quoted(users));
            return Err(ApiError::conflict(detail));
        }
        keep()?;
        match &new {
            Some((record, _)) => batch.put(name, *record)?,
            None => batch.remove::<Uploaded>(name),
        }
        Ok(old)
    })?;
    *app.plugins.registry.lock() = registry;

    app.catalog.durable().await?;
    let all = app.catalog.list::<Uploaded>("")?;
    for PluginVersion { digest, .. } in old.into_iter().flat_map(|old| old.versions) {
        if all.iter().flat_map(|plugin| &plugin.versions).all(|version| version.digest != digest) {
            _ = block_in_place(|| fs::remove_file(app.folder.plugin(&digest)));
        }
    }
    Ok(())
}

pub async fn upload(call: Call, Upload(file): Upload) -> Result<Reply<Uploaded>> {
    let Call { app, name, token, .. } = &call;
    let size = file.as_file().metadata()?.len();
    if size > Sandbox::MOST_PLUGIN_BYTES as u64 {
        return Err(ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, unusable(LoadError::TooLarge)));
    }
    let _changing = app.plugins.changing.lock().await;
    let plugin = load(app, name, tokio::fs::read(file.path()).await?).await?;
    let digest = plugin.digest().to_owned();
    let newest = PluginVersion {
        digest: digest.clone(),
        size,
        step_types: plugin.public_step_types().map(|step| step.name.clone()).collect(),
        uploaded_at: Moment::now(),
        uploaded_by: token.name.clone(),
    };
    let old = app.catalog.get::<Uploaded>(name)?;
    let is_new = old.is_none();
    let earlier = old.into_iter().flat_map(|old| old.versions).filter(|version| version.digest != digest);
    let versions = [newest].into_iter().chain(earlier).take(MOST_VERSIONS).collect();
    let record = Uploaded { name: name.clone(), digest, versions };
    replace(&call, Some((&record, plugin)), || put_in_place(file, &app.folder.plugin(&record.digest)))
        .await?;
    Ok(Reply::stored(is_new, record))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rollback {
    /// The version to use. By default, the one uploaded before the present one.
    digest: Option<String>,
}

pub async fn roll_back(call: Call, Body(Rollback { digest }): Body<Rollback>) -> Result<Json<Uploaded>> {
    let _changing = call.app.plugins.changing.lock().await;
    let mut record = Uploaded::find(&call)?;
    let mut digests = record.versions.iter().map(|version| version.digest.clone());
    record.digest = match digest {
        Some(wanted) => {
            digests.find(|digest| *digest == wanted).ok_or_else(|| ApiError::missing("version", &wanted))?
        }
        None => (digests.skip_while(|digest| *digest != record.digest).nth(1))
            .ok_or_else(|| ApiError::conflict("it has no earlier version"))?,
    };
    let plugin = load_stored(&call.app, &call.name, &record.digest).await?;
    replace(&call, Some((&record, plugin)), || Ok(())).await?;
    Ok(Json(record))
}

pub async fn delete(call: Call) -> Result<NoContent> {
    let _changing = call.app.plugins.changing.lock().await;
    Uploaded::find(&call)?;
    replace(&call, None, || Ok(())).await.map(|()| NoContent)
}

pub async fn list(call: Call) -> Result<Json<Vec<Uploaded>>> {
    Ok(Json(call.app.catalog.list("")?))
}

#[derive(Serialize, JsonSchema)]
pub struct Inspection {
    #[serde(flatten)]
    plugin: Uploaded,
    /// The version of the plugin contract that it was built for.
    contract: String,
    /// The interfaces that it can call, though only as far as a step's grants allow.
    imports: Vec<String>,
    steps: Vec<StepType>,
}

pub async fn inspect(call: Call) -> Result<Json<Inspection>> {
    let (plugin, registry) = (Uploaded::find(&call)?, call.app.plugins.registry());
    let loaded = match registry.added().iter().find(|(_, loaded)| loaded.digest() == plugin.digest) {
        Some((_, loaded)) => loaded.clone(),
        // This says why it did not load.
        None => load_stored(&call.app, &plugin.name, &plugin.digest).await?,
    };
    let steps = loaded.public_step_types().cloned().collect();
    Ok(Json(Inspection {
        plugin,
        contract: loaded.contract_version().into(),
        imports: loaded.imports(),
        steps,
    }))
}

#[derive(Serialize, JsonSchema)]
pub struct AvailableStep {
    #[serde(flatten)]
    step: StepType,
    /// The uploaded plugin that holds it. A built-in has none.
    plugin: Option<String>,
}

pub async fn steps(Call { app, .. }: Call) -> Result<Json<Vec<AvailableStep>>> {
    let (registry, log) = (app.plugins.registry(), app.log.clone());
    let describing = async move {
        let names: Vec<_> = registry.step_types().map(str::to_owned).collect();
        let mut steps = BTreeMap::new();
        for name in names {
            let holder = registry.plugin(&name, &log).await.transpose().map_err(io::Error::other)?;
            let Some((step, holder)) =
                holder.and_then(|holder| Some((holder.step_type(&name)?.clone(), holder)))
            else {
                continue;
            };
            let plugin = registry.added().iter().find(|(_, added)| Arc::ptr_eq(added, &holder));
            steps.insert(name, AvailableStep { step, plugin: plugin.map(|(name, _)| name.clone()) });
        }
        Ok(Json(steps.into_values().collect()))
    };
    app.workers.spawn(describing).await?
}
