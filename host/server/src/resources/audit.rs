//! Who asked for each change, and who was refused. It never holds a body.

use std::io;
use std::net::IpAddr;

use axum::http::StatusCode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Page;
use super::tokens::Token;
use crate::app::App;
use crate::error::Result;
use crate::http::{Call, Json, Query};
use crate::moment::{Moment, id_aged, next_id};
use crate::store::Record;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct AuditEntry {
    id: String,
    at: Moment,
    /// The token's name.
    by: String,
    /// The client's address.
    from: Option<IpAddr>,
    /// The method and path.
    action: String,
    status: u16,
}

impl Record for AuditEntry {
    const KIND: &str = "audit";
}

pub fn record(
    app: &App,
    token: &Token,
    from: Option<IpAddr>,
    mut action: String,
    status: StatusCode,
) -> io::Result<()> {
    action.truncate(action.floor_char_boundary(2048));
    let (by, status) = (token.name.clone(), status.as_u16());
    app.catalog.write(|batch| {
        let entry = AuditEntry { id: next_id(), at: Moment::now(), by, from, action, status };
        batch.put(&entry.id, &entry)
    })
}

/// Removes some of the entries that are too old. False if there were none.
pub fn expire(app: &App, most: usize) -> io::Result<bool> {
    let before = id_aged(app.settings.keep_audit);
    let expired = app.catalog.page("", Some(&before), most, |entry: AuditEntry| Ok(Some(entry.id)))?;
    app.catalog.write(|batch| {
        expired.iter().for_each(|id| batch.remove::<AuditEntry>(id));
        Ok(!expired.is_empty())
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Filter {
    /// A token's name.
    by: Option<String>,
    /// The `next` of the page before.
    before: Option<String>,
    #[schemars(range(min = 1, max = 1000))]
    limit: Option<usize>,
}

pub async fn list(call: Call, Query(filter): Query<Filter>) -> Result<Json<Page<AuditEntry>>> {
    let wanted = |entry: &AuditEntry| filter.by.as_ref().is_none_or(|by| *by == entry.by);
    let fetch = |limit| {
        call.app.catalog.page("", filter.before.as_deref(), limit, |entry| Ok(Some(entry).filter(wanted)))
    };
    Page::fetch(filter.limit, |entry: &AuditEntry| &entry.id, fetch).map(Json)
}
