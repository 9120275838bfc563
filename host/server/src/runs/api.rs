use std::io;
use std::sync::Arc;

use axum::http::StatusCode;
use futures::{StreamExt, stream};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::sync::watch;
use tokio::task::block_in_place;

use super::log::{self, LogLine};
use super::record::{Run, RunRequest, Status};
use super::{Order, Stop, find, follow, history};
use crate::app::App;
use crate::error::{ApiError, Result};
use crate::http::{Body, Call, Events, Header, Json, NamedHeader, Query, Reply};
use crate::moment::Moment;
use crate::resources::Page;
use crate::resources::tokens::Role;

pub struct IdempotencyKey;

impl NamedHeader for IdempotencyKey {
    const NAME: &str = "Idempotency-Key";
    const PURPOSE: &str =
        "A repeat of a request with this key gets the same run, for as long as that is kept.";
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Patience {
    /// Answer only once the run has ended.
    #[serde(default)]
    wait: bool,
}

impl Patience {
    async fn run(self, app: &App, id: &str) -> Result<Run> {
        let mut states = follow(app, id)?;
        if self.wait {
            _ = states.wait_for(Run::has_ended).await;
        }
        Ok(states.borrow().clone())
    }
}

fn answer(run: Run) -> Reply<Run> {
    Reply::new(if run.has_ended() { StatusCode::OK } else { StatusCode::ACCEPTED }, run)
}

pub async fn start(
    call: Call,
    Query(patience): Query<Patience>,
    Header(key, _): Header<IdempotencyKey>,
    Body(request): Body<RunRequest>,
) -> Result<Reply<Run>> {
    let Call { app, token, project, name: pipeline } = call;
    let (by, may_splice) = (token.name.clone(), token.has(Role::Admin, &project));
    let id = super::start(&app, Order { project, pipeline, request, by, may_splice, schedule: None, key })?;
    patience.run(&app, &id).await.map(answer)
}

pub async fn read(call: Call, Query(patience): Query<Patience>) -> Result<Json<Run>> {
    patience.run(&call.app, &call.name).await.map(Json)
}

/// A run that has ended stays as it is.
pub async fn cancel(call: Call, Query(patience): Query<Patience>) -> Result<Reply<Run>> {
    if let Some(live) = call.app.runs.live(&call.name) {
        live.stop(Stop::Cancelled { by: call.token.name.clone() });
    }
    let run = patience.run(&call.app, &call.name).await?;
    if run.has_ended() {
        call.app.catalog.durable().await?;
    }
    Ok(answer(run))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Filter {
    pipeline: Option<String>,
    schedule: Option<String>,
    status: Option<Status>,
    /// Only runs that were queued at or after this.
    since: Option<Moment>,
    /// Only runs that were queued before this.
    until: Option<Moment>,
    /// The `next` of the page before.
    before: Option<String>,
    #[schemars(range(min = 1, max = 1000))]
    limit: Option<usize>,
}

pub async fn list(call: Call, Query(filter): Query<Filter>) -> Result<Json<Page<Run>>> {
    let wanted = |run: &Run| {
        filter.pipeline.as_ref().is_none_or(|pipeline| *pipeline == run.pipeline)
            && (filter.schedule.is_none() || filter.schedule == run.schedule)
            && filter.status.is_none_or(|status| status == run.status)
            && filter.since.is_none_or(|since| since <= run.queued_at)
            && filter.until.is_none_or(|until| run.queued_at < until)
    };
    let with_counts = |run: Run| if run.has_ended() { run } else { find(&call.app, &run.id).unwrap_or(run) };
    let fetch = |limit| {
        let runs = history(&call.app, &call.project, filter.before.as_deref(), limit, wanted)?;
        Ok(runs.into_iter().map(with_counts).collect())
    };
    Page::fetch(filter.limit, |run: &Run| &run.id, fetch).map(Json)
}

pub struct LastEventId;

impl NamedHeader for LastEventId {
    const NAME: &str = "Last-Event-ID";
    const PURPOSE: &str = "The `id` of the last event received. The log goes on from there.";
}

/// The data of a `log` event or a `run` event.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum RunEvent {
    Log(LogLine),
    Run(Box<Run>),
}

pub async fn events(call: Call, Header(last, _): Header<LastEventId>) -> Result<Events<RunEvent>> {
    let offset = last.map_or(Ok(0), |last| last.parse());
    let offset = offset.map_err(|_| ApiError::invalid("`Last-Event-ID` is not the id of an event"))?;
    let mut states = follow(&call.app, &call.name)?;
    states.mark_changed();
    let listener = Listener { app: call.app, states, offset, is_done: false };
    // After an error the stream just ends, with no last state, and the client resumes.
    let batches = stream::unfold(listener, |mut listener| async move {
        Some((stream::iter(listener.next().await.ok()??), listener))
    });
    Ok(Events(batches.flatten().boxed()))
}

struct Listener {
    app: Arc<App>,
    states: watch::Receiver<Run>,
    offset: u64,
    is_done: bool,
}

impl Listener {
    /// The log's next lines, and the run's latest state. Its last state comes after its last line.
    async fn next(&mut self) -> io::Result<Option<Vec<(&'static str, u64, RunEvent)>>> {
        if self.is_done {
            return Ok(None);
        }
        loop {
            let (run, is_news) = {
                let run = self.states.borrow_and_update();
                (run.clone(), run.has_changed())
            };
            let lines = block_in_place(|| log::read(&self.app.folder.log(&run.id), self.offset))?;
            self.offset = lines.last().map_or(self.offset, |(offset, _)| *offset);
            let mut events: Vec<_> =
                lines.into_iter().map(|(id, line)| ("log", id, RunEvent::Log(line))).collect();
            self.is_done = run.has_ended() && events.is_empty();
            if self.is_done {
                self.app.catalog.durable().await?;
            }
            if self.is_done || (is_news && !run.has_ended()) {
                events.push(("run", self.offset, RunEvent::Run(Box::new(run))));
            }
            if !events.is_empty() {
                return Ok(Some(events));
            }
            _ = self.states.changed().await;
            self.states.mark_changed();
        }
    }
}
