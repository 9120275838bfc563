//! What is done for all runs together: at start, as they age, and at shutdown.

use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use samovar_sandbox::RunFiles;
use tokio::task::block_in_place;
use tokio::time::timeout;
use walkdir::WalkDir;

use super::record::{Keyed, Listed, Run, Status, Unfinished, in_project};
use super::{Stop, webhook};
use crate::Allowance;
use crate::app::App;
use crate::moment::{Moment, id_aged};
use crate::resources::audit;
use crate::store::Batch;

const SWEEP_EVERY: Duration = Duration::from_secs(600);
/// Records removed in one write, so that others do not wait long for their turn.
const SWEEP_BATCH: usize = 500;
/// For stopped runs to roll back and tell their webhooks.
const WIND_DOWN: Duration = Duration::from_secs(10);

/// Fails the runs that a crash interrupted, and removes what they had staged.
pub fn recover(app: &Arc<App>) -> io::Result<()> {
    let mut runs = Vec::new();
    for Unfinished(id) in app.catalog.list("")? {
        runs.extend(app.catalog.get::<Run>(&id)?);
    }
    let projects: BTreeSet<_> = runs.iter().filter(|run| run.attempts > 0).map(|run| &run.project).collect();
    for project in projects {
        let roots = Allowance::of(&app.settings.folders, project).chain([app.folder.project(project)]);
        let entries = roots.flat_map(WalkDir::new).flatten();
        entries
            .filter(|entry| entry.file_type().is_dir())
            .for_each(|entry| RunFiles::clear_abandoned(entry.path()));
    }
    app.catalog.write(|batch| {
        for run in &mut runs {
            (run.status, run.ended_at) = (Status::Failed, Some(Moment::now()));
            run.error = Some("the run was interrupted: the server stopped before it ended".into());
            batch.put(&run.id, &*run)?;
        }
        batch.clear::<Unfinished>("")
    })?;
    for run in runs {
        let app = app.clone();
        tokio::spawn(async move { webhook::report(&app, &run).await });
    }
    Ok(())
}

pub fn forget(run: &Run, batch: &mut Batch) {
    batch.remove::<Run>(&run.id);
    batch.remove::<Listed>(&in_project(&run.project, &run.id));
    if let Some(key) = &run.idempotency_key {
        batch.remove::<Keyed>(&in_project(&run.project, key));
    }
}

pub fn remove_logs(app: &App, runs: &[Run]) {
    block_in_place(|| runs.iter().for_each(|run| _ = std::fs::remove_file(app.folder.log(&run.id))));
}

pub async fn enforce_retention(app: Arc<App>) {
    loop {
        if let Err(error) = sweep(&app).await {
            app.warn(format_args!("cannot remove old runs: {error}"));
        }
        tokio::time::sleep(SWEEP_EVERY).await;
    }
}

async fn sweep(app: &App) -> io::Result<()> {
    let oldest_kept = app.catalog.key_from_end::<Run>(app.settings.most_runs)?.unwrap_or_default();
    let before = oldest_kept.max(id_aged(app.settings.keep_runs));
    loop {
        let runs =
            app.catalog.page("", Some(&before), SWEEP_BATCH, |run| Ok(Some(run).filter(Run::has_ended)))?;
        app.catalog.write(|batch| {
            runs.iter().for_each(|run| forget(run, batch));
            io::Result::Ok(())
        })?;
        remove_logs(app, &runs);
        if !audit::expire(app, SWEEP_BATCH)? && runs.is_empty() {
            return Ok(());
        }
        tokio::task::yield_now().await;
    }
}

/// Takes no more runs, lets those that it has end, and after the grace period stops the rest.
pub async fn drain(app: &App) {
    let runs = &app.runs;
    runs.is_closed.store(true, SeqCst);
    if timeout(app.settings.grace, runs.busy.closed()).await.is_err() {
        runs.live.lock().values().for_each(|live| live.stop(Stop::ShutDown));
        _ = timeout(WIND_DOWN, runs.busy.closed()).await;
    }
}
