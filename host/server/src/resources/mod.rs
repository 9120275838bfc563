//! A module for each thing that the API has: its record, its rules and its handlers.

pub mod archive;
pub mod audit;
pub mod backup;
pub mod connections;
pub mod drafts;
pub mod files;
pub mod health;
pub mod names;
pub mod pipelines;
pub mod plugins;
pub mod projects;
pub mod schedules;
mod secrets;
pub mod tokens;

use schemars::JsonSchema;
use serde::Serialize;

use crate::error::{ApiError, Result};
use crate::http::{Call, IfMatch};
use crate::store::{Batch, Record, Saved};

/// Part of a list that runs from newest to oldest.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "{T}Page")]
pub struct Page<T> {
    items: Vec<T>,
    /// If there are more, the `before` that gets them.
    next: Option<String>,
}

impl<T> Page<T> {
    /// `fetch` is asked for one more than the page holds, to learn whether another follows.
    pub fn fetch(
        limit: Option<usize>,
        id: impl Fn(&T) -> &str,
        fetch: impl FnOnce(usize) -> std::io::Result<Vec<T>>,
    ) -> Result<Self> {
        let limit = limit.unwrap_or(50);
        let mut items = fetch(limit + 1)?;
        let has_more = items.len() > limit;
        items.truncate(limit);
        Ok(Self { next: items.last().filter(|_| has_more).map(|last| id(last).to_owned()), items })
    }
}

/// The record in its project that a call names.
pub fn named<T: Record>(call: &Call) -> Result<Saved<T>> {
    call.app.catalog.get(&call.key())?.ok_or_else(|| ApiError::missing(T::KIND, &call.name))
}

/// Saves the record at `key` as `stage` does, unless the caller has not seen the version that is there.
/// True if there was none.
fn save<T: Record>(
    call: &Call,
    key: &str,
    if_match: &IfMatch,
    stage: impl FnOnce(&mut Batch) -> Result<Saved<T>>,
) -> Result<(bool, Saved<T>)> {
    call.app.catalog.write(|batch| {
        let current = batch.get::<Saved<T>>(key)?.map(|current| current.version);
        if_match.allows_save(current)?;
        Ok((current.is_none(), stage(batch)?))
    })
}

/// Removes the record in its project that a call names.
fn remove<T: Record>(call: &Call, if_match: &IfMatch, batch: &mut Batch) -> Result<()> {
    if_match.holds(Some(named::<T>(call)?.version))?;
    batch.remove::<T>(&call.key());
    Ok(())
}

/// Names, for a message.
fn quoted(names: impl IntoIterator<Item: std::fmt::Display>) -> String {
    names.into_iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}
