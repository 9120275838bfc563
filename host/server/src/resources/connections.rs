use std::collections::HashMap;
use std::io;

use samovar_model::{Connections, NamedConnection};
use samovar_sandbox::Service;

use super::{named, remove, secrets};
use crate::app::App;
use crate::error::{ApiError, Result};
use crate::http::{Body, Call, IfMatch, Json, NoContent, Reply};
use crate::store::{Batch, Record, Saved};

/// In the catalog, the text of each secret is encrypted.
impl Record for NamedConnection {
    const KIND: &str = "connection";
}

type Connection = Saved<NamedConnection>;

fn hidden(mut connection: Connection) -> Connection {
    connection.value.secrets().for_each(|(_, secret)| secrets::hide(secret));
    connection
}

/// A project's connections, with their secrets, for a run.
pub fn unsealed(app: &App, project: &str) -> io::Result<Connections> {
    let unseal = |Saved { name, mut value, .. }: Connection| {
        value.secrets().for_each(|(_, secret)| app.vault.unseal(project, secret));
        (name, value)
    };
    Ok(app.catalog.list(&format!("{project}/"))?.into_iter().map(unseal).collect())
}

pub fn stage(call: &Call, mut connection: NamedConnection, batch: &mut Batch) -> Result<Connection> {
    Service::endpoint_of(&connection).map_err(ApiError::invalid)?;
    let mut previous = batch.get::<Connection>(&call.key())?;
    let version = previous.as_ref().map(|previous| previous.version);
    let same_address = previous.iter_mut().filter(|previous| previous.value.url == connection.url);
    let kept: HashMap<_, _> = same_address.flat_map(|previous| previous.value.secrets()).collect();
    for (place, secret) in connection.secrets() {
        secrets::accept(call, secret, kept.get(&place).map(|kept| &**kept))
            .map_err(|error| error.within(place))?;
    }
    let saved = Saved::after(version, &call.name, &call.token.name, connection);
    batch.put(&call.key(), &saved)?;
    Ok(hidden(saved))
}

pub async fn list(call: Call) -> Result<Json<Vec<Connection>>> {
    Ok(Json(call.app.catalog.list(&call.prefix())?.into_iter().map(hidden).collect()))
}

pub async fn read(call: Call) -> Result<Reply<Connection>> {
    Ok(Reply::tagged(false, hidden(named(&call)?)))
}

pub async fn save(
    call: Call,
    if_match: IfMatch,
    Body(connection): Body<NamedConnection>,
) -> Result<Reply<Connection>> {
    let (is_new, saved) =
        super::save(&call, &call.key(), &if_match, |batch| stage(&call, connection, batch))?;
    Ok(Reply::tagged(is_new, saved))
}

pub async fn delete(call: Call, if_match: IfMatch) -> Result<NoContent> {
    call.app.catalog.write(|batch| remove::<NamedConnection>(&call, &if_match, batch)).map(|()| NoContent)
}
