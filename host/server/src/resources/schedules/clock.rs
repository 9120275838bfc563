//! Starts each schedule's runs when they are due.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::http::StatusCode;

use super::{Due, Missed, Overlap, Schedule};
use crate::app::App;
use crate::error::Result;
use crate::moment::Moment;
use crate::runs::{self, Order};
use crate::store::Saved;

/// Timers do not follow the wall clock, which may be set or jump.
const LONGEST_SLEEP: Duration = Duration::from_secs(15);
/// How often a run that is due but cannot start is tried again.
const RETRY: Duration = Duration::from_millis(250);

impl Due {
    fn key(&self) -> String {
        format!("{}/{}", self.project, self.name)
    }

    /// Moves on to the schedule's first time after now.
    fn advance(&self, app: &App) -> Result<()> {
        let key = self.key();
        app.catalog.write(|batch| {
            let schedule = batch.get::<Saved<Schedule>>(&key)?.filter(|schedule| !schedule.value.paused);
            let timetable = schedule.map(|schedule| schedule.value.timetable(app)).transpose()?;
            match timetable.and_then(|timetable| timetable.after(Moment::now().max(self.at)).next()) {
                Some(at) => {
                    batch.put(&key, &Self { project: self.project.clone(), name: self.name.clone(), at })?
                }
                None => batch.remove::<Self>(&key),
            }
            Ok(())
        })
    }

    /// False if it must stay due.
    fn fire(&self, app: &Arc<App>) -> Result<bool> {
        let Some(Saved::<Schedule> { value: schedule, saved_by, .. }) = app.catalog.get(&self.key())? else {
            return Ok(true);
        };
        let is_running =
            app.runs.any(|run| run.project == self.project && run.schedule.as_ref() == Some(&self.name));
        match schedule.overlap {
            Overlap::Wait if is_running => return Ok(false),
            Overlap::Skip if is_running => {
                app.warn(format_args!(
                    "the schedule `{}` skips a time, as its last run has not ended",
                    self.key()
                ));
                return Ok(true);
            }
            _ => {}
        }
        let order = Order {
            project: self.project.clone(),
            pipeline: schedule.pipeline,
            request: schedule.run,
            by: saved_by,
            may_splice: true,
            schedule: Some(self.name.clone()),
            // After a crash between here and `advance`, this keeps the time from running twice.
            key: Some(format!("schedule {} at {}", self.name, self.at.0)),
        };
        match runs::start(app, order) {
            Err(refusal) if refusal.status == StatusCode::TOO_MANY_REQUESTS => return Ok(false),
            Err(refusal) => {
                app.warn(format_args!("the schedule `{}` cannot start its run: {refusal}", self.key()))
            }
            Ok(_) => {}
        }
        Ok(true)
    }
}

/// At start, passes over the times that came while the server was stopped, where schedules ask for that.
pub fn apply_missed_rules(app: &App) -> io::Result<()> {
    for due in app.catalog.list::<Due>("")?.iter().filter(|due| due.at <= Moment::now()) {
        let schedule = app.catalog.get::<Saved<Schedule>>(&due.key())?;
        if schedule.is_some_and(|schedule| schedule.value.missed == Missed::Skip) {
            due.advance(app).map_err(|error| io::Error::other(error.detail))?;
        }
    }
    Ok(())
}

pub async fn keep(app: Arc<App>) {
    loop {
        let rest = fire_all(&app).unwrap_or_else(|error| {
            app.warn(format_args!("cannot keep the schedules: {error}"));
            LONGEST_SLEEP
        });
        _ = tokio::time::timeout(rest, app.schedules_changed.notified()).await;
    }
}

/// Returns how long it is until more may be due.
fn fire_all(app: &Arc<App>) -> Result<Duration> {
    let mut rest = LONGEST_SLEEP;
    for due in app.catalog.list::<Due>("")? {
        let early = due.at.since(Moment::now());
        rest = rest.min(match early.is_zero() {
            false => early,
            true if due.fire(app)? => due.advance(app).map(|()| Duration::ZERO)?,
            true => RETRY,
        });
    }
    Ok(rest)
}
