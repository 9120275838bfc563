//! One run's life. This stays on the runtime that serves HTTP, so that time-outs, counts and
//! cancelling do not wait for busy plugins; only the attempts go to the workers.

use std::io;
use std::pin::pin;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use samovar_engine::{Goal, Progress, RunError, StepProgress};
use samovar_model::{Severity, Time};
use samovar_sandbox::{Level, Role};
use tokio::sync::{oneshot, watch};
use tokio::time::{Instant, sleep};

use super::record::{Run, Status, StepState, Unfinished};
use super::{Live, Prepared, Work, mebibytes, webhook};
use crate::app::App;
use crate::error::Finding;
use crate::metrics;
use crate::moment::Moment;

/// How often listeners hear of a run's counts and log.
const TICK: Duration = Duration::from_millis(250);
const FIRST_BACKOFF: Duration = Duration::from_secs(10);
const LONGEST_BACKOFF: Duration = Duration::from_secs(3600);

#[derive(Clone)]
pub enum Stop {
    Cancelled { by: String },
    ShutDown,
}

/// Why an attempt did not succeed.
struct Failure {
    status: Status,
    message: String,
    may_retry: bool,
}

impl Failure {
    fn new(message: impl ToString, may_retry: bool) -> Self {
        Self { status: Status::Failed, message: message.to_string(), may_retry }
    }
}

impl From<RunError> for Failure {
    fn from(error: RunError) -> Self {
        match &error {
            RunError::Step { remedy: Some(remedy), .. } => Self::new(format!("{error}; {remedy}"), true),
            RunError::Cancelled => Self { status: Status::Cancelled, ..Self::new(error, false) },
            // Some targets may have been committed, and a retry would write to them again.
            RunError::Commit(_) => Self::new(error, false),
            _ => Self::new(error, true),
        }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::new(error, false)
    }
}

impl Live {
    async fn stopped(&self) -> Failure {
        match self.stop.subscribe().wait_for(Option::is_some).await.ok().and_then(|stop| stop.clone()) {
            Some(Stop::Cancelled { by }) => Failure {
                status: Status::Cancelled,
                ..Failure::new(format!("`{by}` cancelled the run"), false)
            },
            _ => Failure::new("the server shut down before the run ended", false),
        }
    }

    async fn unless_stopped<T>(&self, wait: impl Future<Output = T>) -> Result<T, Failure> {
        tokio::select! {
            biased;
            failure = self.stopped() => Err(failure),
            done = wait => Ok(done),
        }
    }

    /// Changes the run, in the catalog first, so that no one is shown an end that is not recorded.
    fn record(&self, app: &App, change: impl FnOnce(&mut Run)) -> io::Result<()> {
        let mut run = self.state.borrow().clone();
        change(&mut run);
        let written = app.catalog.write(|batch| {
            if run.has_ended() {
                batch.remove::<Unfinished>(&run.id);
            }
            batch.put(&run.id, &run)
        });
        self.state.send_replace(run);
        written
    }

    /// `since` is the time since the last count, or with `is_last` since the attempt began.
    fn count(&self, progress: Option<&Progress>, since: Duration, is_last: bool) {
        self.state.send_modify(|run| {
            let state = |(index, step): (usize, StepProgress)| {
                let before = run.steps.get(index).filter(|_| !is_last).map_or(0, |before| before.rows_in);
                let StepProgress { name, role, rows_in, rows_out, rows_rejected, busy, inputs } = step;
                let rate = rows_in.saturating_sub(before) as f64 / since.as_secs_f64().max(1e-6);
                let (rows_per_second, busy_seconds) = (rate.round(), busy.as_secs_f64());
                StepState {
                    name,
                    role,
                    rows_in,
                    rows_out,
                    rows_rejected,
                    rows_per_second,
                    busy_seconds,
                    inputs,
                }
            };
            run.steps = progress.into_iter().flat_map(Progress::steps).enumerate().map(state).collect();
        });
    }
}

pub(super) async fn supervise(app: Arc<App>, live: Arc<Live>, work: Work, _busy: watch::Receiver<()>) {
    let failure = attempts(&app, &live, Arc::new(work)).await.err();
    let recorded = live.record(&app, |run| {
        run.status = failure.as_ref().map_or(Status::Succeeded, |failure| failure.status);
        run.error = failure.map(|failure| failure.message);
        run.ended_at = Some(Moment::now());
        measure(&app, run);
    });
    let run = live.state.borrow().clone();
    app.runs.live.lock().remove(&run.id);
    drop(live);
    // A request that waited for the run is about to sync too, and this lets one sync serve both.
    sleep(Duration::from_millis(20)).await;
    if let Err(error) = recorded.and(app.catalog.durable().await) {
        app.warn(format_args!("cannot record the end of the run `{}`: {error}", run.id));
    }
    if run.status == Status::Failed {
        webhook::report(&app, &run).await;
    }
}

async fn attempts(app: &App, live: &Arc<Live>, work: Arc<Work>) -> Result<(), Failure> {
    let request = live.state.borrow().request.clone();
    let mut backoff = request.backoff.map_or(FIRST_BACKOFF, |backoff| backoff.0).min(LONGEST_BACKOFF);
    let mut retries = request.retries.unwrap_or(0);
    loop {
        match attempt(app, live, &work, request.timeout).await {
            Err(Failure { message, may_retry: true, .. }) if retries > 0 => {
                (work.options.log)(
                    Level::Warn,
                    None,
                    &format!("{message}; trying again in {}", Time(backoff)),
                );
                live.record(app, |run| (run.status, run.error) = (Status::Queued, Some(message)))?;
                live.unless_stopped(sleep(backoff)).await?;
                (retries, backoff) = (retries - 1, LONGEST_BACKOFF.min(backoff * 2));
            }
            outcome => return outcome,
        }
    }
}

async fn attempt(
    app: &App,
    live: &Arc<Live>,
    work: &Arc<Work>,
    timeout: Option<Time>,
) -> Result<(), Failure> {
    let turn = async {
        let slot = app.runs.slots.acquire().await;
        (slot, app.runs.memory.acquire_many(mebibytes(work.options.memory)).await)
    };
    let _turn = live.unless_stopped(turn).await?;
    live.record(app, |run| {
        (run.status, run.attempts, run.steps) = (Status::Running, run.attempts + 1, Vec::new());
        run.started_at.get_or_insert_with(Moment::now);
    })?;

    let (progress, started) = (Arc::new(OnceLock::new()), Instant::now());
    let ((go, cleared), (halt, halted)) = (oneshot::channel(), oneshot::channel::<()>());
    let mut task = app.workers.spawn(execute(work.clone(), live.clone(), progress.clone(), cleared, halted));
    // Planning, which writes nothing, goes on meanwhile. A crash cannot hide a run that has had effects.
    app.catalog.durable().await?;
    _ = go.send(());

    let mut interrupted = pin!(async {
        let Some(timeout) = timeout else { return live.stopped().await };
        let stopped = live.unless_stopped(sleep(timeout.0)).await.err();
        stopped.unwrap_or_else(|| Failure::new(format!("the run passed its time-out of {timeout}"), true))
    });
    let (mut halt, mut interruption, mut counted) = (Some(halt), None, started);
    let outcome = loop {
        tokio::select! {
            outcome = &mut task => break outcome.unwrap_or_else(|panic| Err(RunError::Panic(panic).into())),
            failure = &mut interrupted, if halt.is_some() => (halt, interruption) = (None, Some(failure)),
            () = sleep(TICK) => {
                live.count(progress.get(), counted.elapsed(), false);
                counted = Instant::now();
            }
        }
    };
    live.count(progress.get(), started.elapsed(), true);
    // An interruption that came during the commit is too late, and the run's own outcome stands.
    outcome.map_err(|failure| interruption.filter(|_| failure.status == Status::Cancelled).unwrap_or(failure))
}

/// Plans, waits until it is `cleared`, and runs. It stops when the sender of `halted` is dropped.
async fn execute(
    work: Arc<Work>,
    live: Arc<Live>,
    progress: Arc<OnceLock<Progress>>,
    cleared: oneshot::Receiver<()>,
    mut halted: oneshot::Receiver<()>,
) -> Result<(), Failure> {
    let Prepared { plan, problems, .. } = tokio::select! {
        _ = &mut halted => return Err(RunError::Cancelled.into()),
        prepared = work.plan(&Goal::Run) => prepared,
    };
    let may_retry = problems.iter().all(|problem| problem.severity != Severity::Mistake);
    let plan = plan.ok_or_else(|| Failure::new(Finding::summary(&problems), may_retry));
    live.state.send_modify(|run| run.problems = problems);
    let plan = plan?;
    _ = progress.set(plan.progress());
    cleared.await.map_err(|_| RunError::Cancelled)?;
    Ok(plan.run(async { _ = halted.await }).await?)
}

fn measure(app: &App, run: &Run) {
    let labels =
        [("project", &*run.project), ("pipeline", &*run.pipeline), ("status", &run.status.to_string())];
    let took = run.started_at.map_or(Duration::ZERO, |started| Moment::now().since(started));
    let read: u64 = run.steps.iter().filter(|step| step.role == Role::Reader).map(|step| step.rows_in).sum();
    let rejected: u64 = run.steps.iter().map(|step| step.rows_rejected).sum();
    for (metric, amount) in [
        (metrics::RUNS, 1.0),
        (metrics::RUN_SECONDS, took.as_secs_f64()),
        (metrics::ROWS_READ, read as f64),
        (metrics::ROWS_REJECTED, rejected as f64),
    ] {
        app.metrics.add(metric, &labels, amount);
    }
}
