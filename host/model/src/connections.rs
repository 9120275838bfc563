//! Named connections: an address and its credentials, kept apart from the pipelines that use them.

use std::fmt;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Document, Problem, schema};

pub type Connections = IndexMap<String, NamedConnection>;

/// A service that steps can use by name, without seeing its credentials.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NamedConnection {
    /// Such as `https://api.example.com/v2` or `tcp://cache:6379`. It is not secret.
    pub url: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// For HTTP, sent with `password` as basic authentication.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub password: Option<Secret>,
    /// For HTTP, sent as a bearer token.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token: Option<Secret>,
    /// For HTTP, sent with every request.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub headers: IndexMap<String, Secret>,
}

impl NamedConnection {
    pub const FILE: &str = "connections.yaml";

    /// Reads a connections file.
    pub fn read_all(document: &Document) -> Result<Connections, Vec<Problem>> {
        let mut problems = Vec::new();
        let connections = schema::read(document, &mut problems);
        let connections = connections.filter(|_| problems.is_empty());
        connections.ok_or_else(|| problems.into_iter().map(Problem::without_value).collect())
    }

    /// Each secret, and the name of its place.
    pub fn secrets(&mut self) -> impl Iterator<Item = (String, &mut Secret)> {
        let own = [("password", &mut self.password), ("token", &mut self.token)];
        let own = own.into_iter().filter_map(|(place, secret)| Some((place.to_owned(), secret.as_mut()?)));
        own.chain(self.headers.iter_mut().map(|(name, secret)| (format!("headers/{name}"), secret)))
    }
}

/// A value that can be written but not read back.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
pub enum Secret {
    Text(String),
    /// The value of an environment variable, read when it is used.
    Environment {
        env: String,
    },
    /// What a server shows in the place of a secret. Sent back, it keeps that secret.
    Stored {
        stored: bool,
    },
}

impl Secret {
    pub const STORED: Secret = Secret::Stored { stored: true };

    pub fn reveal(&self, environment: impl FnOnce(&str) -> Option<String>) -> Result<String, String> {
        match self {
            Secret::Text(text) => Ok(text.clone()),
            Secret::Environment { env } => {
                environment(env).ok_or_else(|| format!("the environment variable `{env}` is not set"))
            }
            Secret::Stored { .. } => {
                Err("it is stored under a server's key that is not here; write the secret again".into())
            }
        }
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret")
    }
}
