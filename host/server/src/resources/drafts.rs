//! Check and preview, of text that need not have been saved.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use samovar_engine::{Goal, Sample, StepFields};
use samovar_model::Severity;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::pipelines::Parsed;
use crate::error::{ApiError, Finding, Result};
use crate::http::{Body, Call, Json};
use crate::runs::{Prepared, Work};

const MOST_TIME: Duration = Duration::from_secs(60);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckRequest {
    /// A pipeline, as YAML or JSON.
    text: String,
    #[serde(default)]
    vars: BTreeMap<String, String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Checked {
    /// Whether it has no problem worse than a warning.
    ready: bool,
    problems: Vec<Finding>,
    /// For each step that could be planned.
    fields: Vec<StepFields>,
}

pub async fn check(
    call: Call,
    Body(CheckRequest { text, vars }): Body<CheckRequest>,
) -> Result<Json<Checked>> {
    let (problems, fields) = match draft(&call, &text, vars) {
        Ok(work) => {
            let planned = attempt(&call, async move { Ok(work.plan(&Goal::Run).await) }).await?;
            (planned.problems, planned.fields)
        }
        Err(refusal) if refusal.problems.is_empty() => return Err(refusal),
        Err(refusal) => (refusal.problems, Vec::new()),
    };
    let ready = problems.iter().all(|problem| problem.severity == Severity::Warning);
    Ok(Json(Checked { ready, problems, fields }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PreviewRequest {
    /// A pipeline, as YAML or JSON.
    text: String,
    #[serde(default)]
    vars: BTreeMap<String, String>,
    /// The step whose output to show; for a writer, its input.
    step: String,
    /// The output to show, such as `error`. By default, the first.
    from: Option<String>,
    /// The most rows. By default, 100.
    #[schemars(range(min = 1, max = 10_000))]
    limit: Option<usize>,
}

pub async fn preview(call: Call, Body(request): Body<PreviewRequest>) -> Result<Json<Sample>> {
    let PreviewRequest { text, vars, step, from, limit } = request;
    let work = draft(&call, &text, vars)?;
    let previewing = async move {
        let Prepared { plan, problems, .. } = work.plan(&Goal::Preview { step, port: from }).await;
        let plan = plan.ok_or_else(|| ApiError::faulty(problems))?;
        plan.preview(limit.unwrap_or(100), std::future::pending()).await.map_err(ApiError::invalid)
    };
    attempt(&call, previewing).await.map(Json)
}

fn draft(call: &Call, text: &str, vars: BTreeMap<String, String>) -> Result<Work> {
    let parsed = tokio::task::block_in_place(|| Parsed::new(text))?;
    Work::new(&call.app, &call.project, parsed, vars, Arc::new(|_, _, _| {}))
}

/// Runs plugins where runs do, but outside their queue, since someone is waiting.
async fn attempt<T: Send + 'static>(
    call: &Call,
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> Result<T> {
    let app = call.app.clone();
    let in_turn = async move {
        let _turn = app.runs.drafts.acquire().await;
        work.await
    };
    let finished = call.app.workers.spawn(async { tokio::time::timeout(MOST_TIME, in_turn).await }).await?;
    finished.map_err(|_| ApiError::invalid(format!("this took over {} seconds", MOST_TIME.as_secs())))?
}
