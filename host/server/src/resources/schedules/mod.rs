//! Runs that start by the clock.

mod clock;
mod timetable;

use std::io;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::clock::{apply_missed_rules, keep};
use self::timetable::Timetable;
use super::pipelines::Outline;
use super::{named, remove};
use crate::app::App;
use crate::error::{ApiError, Result};
use crate::http::{Body, Call, IfMatch, Json, NoContent, Reply};
use crate::moment::Moment;
use crate::runs::RunRequest;
use crate::store::{Batch, Record, Saved};

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Schedule {
    pipeline: String,
    /// Five fields, or six with seconds first, such as `30 2 * * MON-FRI`.
    cron: String,
    /// The zone of `cron`, such as `Europe/Paris`. By default, the server's.
    #[serde(skip_serializing_if = "Option::is_none")]
    timezone: Option<String>,
    #[serde(default)]
    overlap: Overlap,
    #[serde(default)]
    missed: Missed,
    #[serde(default)]
    paused: bool,
    #[serde(default)]
    run: RunRequest,
}

impl Record for Schedule {
    const KIND: &str = "schedule";
}

/// What happens when a time comes, and the schedule's last run has not ended.
#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Overlap {
    /// No run starts.
    #[default]
    Skip,
    /// One run starts when that one ends, however many times have come by then.
    Wait,
    /// A run starts beside it.
    Allow,
}

/// What happens to the times that came while the server was stopped.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Missed {
    /// One run makes up for all of them.
    #[default]
    Once,
    /// No run starts.
    Skip,
}

impl Schedule {
    fn timetable(&self, app: &App) -> Result<Timetable> {
        let zone = self.timezone.as_ref().unwrap_or(&app.settings.timezone);
        Timetable::new(&self.cron, zone).map_err(ApiError::invalid)
    }
}

/// The next time of a schedule that is not paused. It is apart so that firing makes no new version.
#[derive(Serialize, Deserialize)]
struct Due {
    project: String,
    name: String,
    at: Moment,
}

impl Record for Due {
    const KIND: &str = "due";
}

/// The names of the schedules that run the pipeline that a call names.
pub fn running(call: &Call) -> io::Result<Vec<String>> {
    let all = call.app.catalog.list::<Saved<Schedule>>(&call.prefix())?.into_iter();
    Ok(all.filter(|schedule| schedule.value.pipeline == call.name).map(|schedule| schedule.name).collect())
}

pub fn clear(prefix: &str, batch: &mut Batch) -> io::Result<()> {
    batch.clear::<Schedule>(prefix)?;
    batch.clear::<Due>(prefix)
}

pub fn stage(call: &Call, schedule: Schedule, batch: &mut Batch) -> Result<Saved<Schedule>> {
    if batch.get::<Saved<Outline>>(&call.about(&schedule.pipeline).key())?.is_none() {
        return Err(ApiError::invalid(format!("there is no pipeline `{}`", schedule.pipeline)));
    }
    schedule.run.check(&call.app.settings)?;
    let at = schedule.timetable(&call.app)?.after(Moment::now()).next();
    let at = at.ok_or_else(|| ApiError::invalid(format!("`{}` names no time to come", schedule.cron)))?;
    let previous = batch.get::<Saved<Schedule>>(&call.key())?;
    let times = |schedule: &Schedule| (schedule.cron.clone(), schedule.timezone.clone(), schedule.paused);
    if schedule.paused {
        batch.remove::<Due>(&call.key());
    } else if previous.as_ref().is_none_or(|previous| times(&previous.value) != times(&schedule)) {
        batch.put(&call.key(), &Due { project: call.project.clone(), name: call.name.clone(), at })?;
    }
    let saved =
        Saved::after(previous.map(|previous| previous.version), &call.name, &call.token.name, schedule);
    batch.put(&call.key(), &saved)?;
    Ok(saved)
}

#[derive(Serialize, JsonSchema)]
pub struct ScheduleWithTimes {
    #[serde(flatten)]
    schedule: Saved<Schedule>,
    /// Its next five times, or none if it is paused.
    next: Vec<Moment>,
}

fn with_times(app: &App, schedule: Saved<Schedule>) -> Result<ScheduleWithTimes> {
    let count = if schedule.value.paused { 0 } else { 5 };
    let next = schedule.value.timetable(app)?.after(Moment::now()).take(count).collect();
    Ok(ScheduleWithTimes { schedule, next })
}

fn reply(app: &App, is_new: bool, schedule: Saved<Schedule>) -> Result<Reply<ScheduleWithTimes>> {
    Reply::tagged(is_new, schedule).try_map(|schedule| with_times(app, schedule))
}

pub async fn list(call: Call) -> Result<Json<Vec<ScheduleWithTimes>>> {
    let all = call.app.catalog.list(&call.prefix())?;
    all.into_iter().map(|schedule| with_times(&call.app, schedule)).collect::<Result<_>>().map(Json)
}

pub async fn read(call: Call) -> Result<Reply<ScheduleWithTimes>> {
    reply(&call.app, false, named(&call)?)
}

pub async fn save(
    call: Call,
    if_match: IfMatch,
    Body(schedule): Body<Schedule>,
) -> Result<Reply<ScheduleWithTimes>> {
    let (is_new, saved) = super::save(&call, &call.key(), &if_match, |batch| stage(&call, schedule, batch))?;
    call.app.schedules_changed.notify_one();
    reply(&call.app, is_new, saved)
}

pub async fn delete(call: Call, if_match: IfMatch) -> Result<NoContent> {
    call.app.catalog.write(|batch| {
        batch.remove::<Due>(&call.key());
        remove::<Schedule>(&call, &if_match, batch).map(|()| NoContent)
    })
}
