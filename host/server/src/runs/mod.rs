//! Runs: their records, their queue, and their lives.

pub mod api;
mod chores;
mod log;
mod record;
mod supervise;
mod webhook;
mod work;

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use axum::http::StatusCode;
use parking_lot::Mutex;
use samovar_model::{Parameter, is_name_or_number};
use tokio::sync::{Semaphore, watch};
use tokio::task::block_in_place;

pub use self::chores::{drain, enforce_retention, forget, recover, remove_logs};
use self::record::{Keyed, Listed, Status, Unfinished, in_project};
pub use self::record::{Run, RunRequest};
use self::supervise::{Stop, supervise};
pub use self::webhook::webhook_url;
pub use self::work::{Prepared, Work};
use crate::Settings;
use crate::app::App;
use crate::error::{ApiError, Result};
use crate::moment::next_id;
use crate::resources::pipelines::{self, Parsed};
use crate::resources::projects;
use crate::store::Record;

/// The runs that have not ended, and the limits that they share.
pub struct Runs {
    live: Mutex<HashMap<String, Arc<Live>>>,
    slots: Semaphore,
    /// A permit for each MiB.
    memory: Semaphore,
    /// Checks and previews.
    pub drafts: Semaphore,
    /// Held by each run until all is done for it, its webhook too.
    busy: watch::Sender<()>,
    is_closed: AtomicBool,
}

struct Live {
    state: watch::Sender<Run>,
    stop: watch::Sender<Option<Stop>>,
}

impl Live {
    /// The first reason stands.
    fn stop(&self, reason: Stop) {
        self.stop.send_modify(|stop| _ = stop.get_or_insert(reason));
    }
}

fn mebibytes(bytes: u64) -> u32 {
    bytes.div_ceil(1 << 20).try_into().unwrap_or(u32::MAX)
}

impl Runs {
    pub fn new(settings: &Settings) -> Self {
        Self {
            live: Mutex::default(),
            slots: Semaphore::new(settings.concurrency),
            memory: Semaphore::new(mebibytes(settings.memory) as usize),
            drafts: Semaphore::new(settings.concurrency),
            busy: watch::Sender::new(()),
            is_closed: false.into(),
        }
    }

    fn live(&self, id: &str) -> Option<Arc<Live>> {
        self.live.lock().get(id).cloned()
    }

    pub fn any(&self, wanted: impl Fn(&Run) -> bool) -> bool {
        self.live.lock().values().any(|live| wanted(&live.state.borrow()))
    }

    /// How many are running, and how many queued.
    pub fn counts(&self) -> (usize, usize) {
        let live = self.live.lock();
        let running = live.values().filter(|live| live.state.borrow().status == Status::Running).count();
        (running, live.len() - running)
    }

    pub fn check_open(&self) -> Result<()> {
        match self.is_closed.load(SeqCst) {
            true => Err(ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "the server is shutting down")),
            false => Ok(()),
        }
    }
}

/// A run as it is now. Only one that has ended is read from the disk.
pub fn find(app: &App, id: &str) -> Result<Run> {
    match app.runs.live(id) {
        Some(live) => Ok(live.state.borrow().clone()),
        None => app.catalog.get(id)?.ok_or_else(|| ApiError::missing(Run::KIND, id)),
    }
}

/// A project's last runs that are `wanted`, from before the id `before`, the last first.
pub fn history(
    app: &App,
    project: &str,
    before: Option<&str>,
    limit: usize,
    wanted: impl Fn(&Run) -> bool,
) -> io::Result<Vec<Run>> {
    let pick = |Listed(id)| Ok(app.catalog.get(&id)?.filter(&wanted));
    app.catalog.page(&in_project(project, ""), before, limit, pick)
}

/// A run's states from now on. The last is the one that it ends in.
fn follow(app: &App, id: &str) -> Result<watch::Receiver<Run>> {
    match app.runs.live(id) {
        Some(live) => Ok(live.state.subscribe()),
        None => Ok(watch::channel(find(app, id)?).1),
    }
}

/// All that it takes to start a run.
pub struct Order {
    pub project: String,
    pub pipeline: String,
    pub request: RunRequest,
    pub by: String,
    /// Whether its variables may hold code.
    pub may_splice: bool,
    pub schedule: Option<String>,
    pub key: Option<String>,
}

/// Queues a run, unless the order's key has started one already. Returns its id.
pub fn start(app: &Arc<App>, order: Order) -> Result<String> {
    block_in_place(|| {
        if let Some(id) = earlier_run(app, &order)? {
            return Ok(id);
        }
        order.request.check(&app.settings)?;
        let source = pipelines::source(app, &order.project, &order.pipeline, None)?;
        let parsed = Parsed::new(&source.value.text)?;
        check_splices(&order, &parsed)?;
        let id = next_id();
        let log = log::writer(app.folder.log(&id));
        let work =
            Work::new(app, &order.project, parsed, order.request.vars.clone(), log)?.with(&order.request);
        let run = Run::queued(id, &order, source.version, work.plugins());
        enqueue(app, &order, run, work)
    })
}

fn enqueue(app: &Arc<App>, order: &Order, run: Run, work: Work) -> Result<String> {
    let (runs, settings) = (&app.runs, &app.settings);
    let (id, busy) = (run.id.clone(), runs.busy.subscribe());
    let live = Arc::new(Live { state: watch::Sender::new(run), stop: watch::Sender::new(None) });
    // Inside the write, so that these checks still hold when the run is recorded.
    let earlier = app.catalog.write(|batch| {
        if let Some(earlier) = earlier_run(app, order)? {
            return Ok(Some(earlier));
        }
        runs.check_open()?;
        projects::find(app, &order.project)?;
        if runs.live.lock().len() >= settings.concurrency + settings.queue {
            let detail = format!("the queue is full: {} runs are waiting", settings.queue);
            return Err(ApiError::new(StatusCode::TOO_MANY_REQUESTS, detail));
        }
        batch.put(&id, &*live.state.borrow())?;
        batch.put(&id, &Unfinished(id.clone()))?;
        batch.put(&in_project(&order.project, &id), &Listed(id.clone()))?;
        if let Some(key) = &order.key {
            batch.put(&in_project(&order.project, key), &Keyed(id.clone()))?;
        }
        runs.live.lock().insert(id.clone(), live.clone());
        Ok(None)
    });
    if let Some(earlier) = earlier.inspect_err(|_| _ = runs.live.lock().remove(&id))? {
        return Ok(earlier);
    }
    tokio::spawn(supervise(app.clone(), live, work, busy));
    Ok(id)
}

fn earlier_run(app: &App, order: &Order) -> Result<Option<String>> {
    let Some(key) = &order.key else { return Ok(None) };
    let Some(Keyed(id)) = app.catalog.get(&in_project(&order.project, key))? else { return Ok(None) };
    let earlier = find(app, &id)?;
    if earlier.pipeline != order.pipeline || earlier.request != order.request {
        return Err(ApiError::invalid(format!(
            "this idempotency key started the run `{id}`, for another request"
        )));
    }
    Ok(Some(id))
}

/// A variable that is spliced in, itself or by way of another's default, would let its giver write code.
fn check_splices(order: &Order, Parsed { pipeline, .. }: &Parsed) -> Result<()> {
    let mut risky: Vec<_> = order
        .request
        .vars
        .iter()
        .filter(|(_, value)| !is_name_or_number(value))
        .map(|(name, _)| name)
        .collect();
    for (name, parameter) in pipeline.parameters.iter().filter(|_| !order.may_splice) {
        let (Parameter::Default(default) | Parameter::Described { default, .. }) = parameter;
        let default = default.as_deref().unwrap_or_default();
        if !order.request.vars.contains_key(name)
            && risky.iter().any(|risky| default.contains(&format!("${{{risky}}}")))
        {
            risky.push(name);
        }
        if matches!(parameter, Parameter::Described { splice: true, .. }) && risky.contains(&name) {
            let detail = format!(
                "`{name}` is spliced in as code, so only an admin may give it more than a name or a number"
            );
            return Err(ApiError::forbidden(detail));
        }
    }
    Ok(())
}
