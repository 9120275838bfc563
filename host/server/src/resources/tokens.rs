//! Tokens and their roles. Only a token's hash is kept.

use std::collections::{BTreeMap, HashMap};
use std::fmt::{self, Display};
use std::io;
use std::sync::Arc;
use std::time::Instant;

use axum::http::StatusCode;
use parking_lot::Mutex;
use samovar_sandbox::digest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::names;
use crate::app::App;
use crate::error::{ApiError, Result};
use crate::http::{Body, Call, Json, NoContent, Reply};
use crate::moment::Moment;
use crate::store::{Batch, Record, random_text};

pub const EVERY_PROJECT: &str = "*";
/// A token that has been idle may spend this many seconds' requests at once.
const BURST_SECONDS: f64 = 5.0;

/// Each role can do all that the one before it can.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Reads all but secrets.
    Viewer,
    /// Starts and cancels runs, and changes data files.
    Operator,
    /// Changes pipelines, connections, schedules and settings.
    Admin,
}

impl Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Token {
    pub name: String,
    /// Its role in each project. `*` stands for every project, and for the server itself.
    roles: BTreeMap<String, Role>,
    expires: Option<Moment>,
}

impl Token {
    pub fn has(&self, role: Role, project: &str) -> bool {
        [project, EVERY_PROJECT].into_iter().any(|project| self.roles.get(project) >= Some(&role))
    }

    fn is_lasting_admin(&self) -> bool {
        self.has(Role::Admin, EVERY_PROJECT) && self.expires.is_none()
    }
}

#[derive(Serialize, Deserialize)]
struct Stored {
    /// A secret is 256 random bits, so a fast hash is enough.
    sha256: String,
    token: Token,
}

impl Record for Stored {
    const KIND: &str = "token";
}

/// Every token by its hash, so that authentication never waits for the disk.
#[derive(Default)]
pub struct Tokens(Mutex<HashMap<String, Known>>);

struct Known {
    token: Arc<Token>,
    /// The requests that it has made, less those that its rate has since allowed.
    debt: f64,
    seen: Instant,
}

impl Tokens {
    /// Finds a token, and counts one request against its rate.
    pub fn admit(&self, secret: &str, rate: u32) -> Result<Arc<Token>> {
        let (hash, rate) = (digest(secret.as_bytes()), f64::from(rate));
        let refuse = |detail| ApiError::new(StatusCode::UNAUTHORIZED, detail);
        let mut tokens = self.0.lock();
        let known = tokens.get_mut(&hash).ok_or_else(|| refuse("the token is unknown or revoked"))?;
        if known.token.expires.is_some_and(|expires| expires <= Moment::now()) {
            return Err(refuse("the token has expired"));
        }
        known.debt = (known.debt - known.seen.elapsed().as_secs_f64() * rate).max(0.0);
        known.seen = Instant::now();
        if known.debt + 1.0 > rate * BURST_SECONDS {
            let detail = format!("a token may make {rate} requests a second");
            return Err(ApiError::new(StatusCode::TOO_MANY_REQUESTS, detail));
        }
        known.debt += 1.0;
        Ok(known.token.clone())
    }
}

/// Makes the tokens in memory those of the catalog.
pub fn refresh(app: &App) -> io::Result<()> {
    // As a write, so that two refreshes cannot overtake each other.
    app.catalog.write(|_| {
        let known = |Stored { sha256, token }| {
            (sha256, Known { token: Arc::new(token), debt: 0.0, seen: Instant::now() })
        };
        let tokens = app.catalog.list("")?.into_iter().map(known).collect();
        *app.tokens.0.lock() = tokens;
        Ok(())
    })
}

/// Sets the admin token that the settings give. If there is no token at all, makes and returns one.
pub fn load_all(app: &App) -> io::Result<Option<String>> {
    let given = app.settings.admin_token.as_deref().map(str::trim).filter(|secret| !secret.is_empty());
    let is_needed = given.is_none() && app.catalog.list::<Stored>("")?.is_empty();
    let made = is_needed.then(new_secret).transpose()?;
    if let Some(secret) = given.or(made.as_deref()) {
        let roles = [(EVERY_PROJECT.to_owned(), Role::Admin)].into();
        let token = Token { name: "admin".into(), roles, expires: None };
        app.catalog
            .write(|batch| batch.put("admin", &Stored { sha256: digest(secret.as_bytes()), token }))?;
    }
    refresh(app).map(|()| made)
}

/// The prefix lets scanners find one that has leaked.
fn new_secret() -> io::Result<String> {
    Ok(format!("samovar_{}", random_text()?))
}

/// Takes away all roles in a project, so that a new one of the same name does not inherit them.
pub fn forget_project(app: &App, project: &str, batch: &mut Batch) -> io::Result<()> {
    for mut stored in app.catalog.list::<Stored>("")? {
        if stored.token.roles.remove(project).is_some() {
            batch.put(&stored.token.name, &stored)?;
        }
    }
    Ok(())
}

pub async fn own(call: Call) -> Json<Token> {
    Json(Token::clone(&call.token))
}

pub async fn list(call: Call) -> Result<Json<Vec<Token>>> {
    Ok(Json(call.app.catalog.list::<Stored>("")?.into_iter().map(|stored| stored.token).collect()))
}

#[derive(Serialize, JsonSchema)]
pub struct IssuedToken {
    /// What to send as `Authorization: Bearer`. It is never shown again.
    secret: String,
    token: Token,
}

pub async fn create(Call { app, .. }: Call, Body(token): Body<Token>) -> Result<Reply<IssuedToken>> {
    names::check(&token.name)?;
    token.roles.keys().filter(|key| *key != EVERY_PROJECT).try_for_each(|key| names::check_project(key))?;
    let secret = new_secret()?;
    let stored = Stored { sha256: digest(secret.as_bytes()), token };
    let name = &stored.token.name;
    app.catalog.write(|batch| match batch.get::<Stored>(name)? {
        Some(_) => Err(ApiError::conflict(format!("there is a token `{name}` already"))),
        None => Ok(batch.put(name, &stored)?),
    })?;
    refresh(&app)?;
    Ok(Reply::stored(true, IssuedToken { secret, token: stored.token }))
}

pub async fn revoke(Call { app, name, .. }: Call) -> Result<NoContent> {
    app.catalog.write(|batch| {
        batch.get::<Stored>(&name)?.ok_or_else(|| ApiError::missing(Stored::KIND, &name))?;
        let all = app.catalog.list::<Stored>("")?;
        if !all.iter().any(|other| other.token.name != name && other.token.is_lasting_admin()) {
            return Err(ApiError::conflict("first make another admin token for `*` that does not expire"));
        }
        batch.remove::<Stored>(&name);
        Ok(())
    })?;
    refresh(&app)?;
    Ok(NoContent)
}
