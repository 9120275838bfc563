use std::cell::RefCell;

use samovar_rows::{Field, Kind, find_field};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// What the run tells a step about itself.
#[derive(Clone, Debug, Deserialize)]
pub struct Context {
    /// About how large a batch should be.
    pub batch_bytes: usize,
    /// The bytes that this copy may hold before it spills to scratch.
    pub memory: u64,
    /// The run's zone, for "now" and for converting between instants and wall-clock times.
    pub timezone: String,
    /// When the run started, in microseconds since 1970.
    pub started: i64,
    /// This copy's number, from 0.
    pub copy: u32,
    /// The most copies that there will be.
    pub copies: u32,
    #[serde(default)]
    used: Option<Vec<Vec<bool>>>,
}

/// A step's surroundings: its input fields and its run.
#[derive(Debug)]
pub struct Setup {
    /// The connected inputs, by port.
    pub inputs: Vec<(String, Vec<Field>)>,
    pub context: Context,
    pub(crate) memo: RefCell<Vec<u8>>,
}

impl Setup {
    /// The fields that arrive at `main`.
    pub fn fields(&self) -> &[Field] {
        self.fields_at("main")
    }

    pub fn fields_at(&self, port: &str) -> &[Field] {
        self.inputs.iter().find(|(name, _)| name == port).map_or(&[], |(_, fields)| fields)
    }

    /// The index of a field of `main`, whose name the config gives at `pointer`.
    pub fn field(&self, name: &str, pointer: &str) -> Result<usize> {
        find_field(self.fields(), name).map_err(|message| Error::config(pointer, message))
    }

    /// As [`field`](Self::field), for a field that must be of one type.
    pub fn field_of(&self, kind: Kind, name: &str, pointer: &str) -> Result<usize> {
        let index = self.field(name, pointer)?;
        match self.fields()[index].kind {
            actual if actual == kind => Ok(index),
            actual => Err(Error::config(
                pointer,
                format!("`{name}` is of type {actual}, but must be of type {kind}"),
            )),
        }
    }

    /// Whether anything downstream needs this field of this output. If not, the step may emit
    /// [`Column::SKIPPED`](crate::Column::SKIPPED) for it. During planning every field is used.
    pub fn is_used(&self, output: usize, field: usize) -> bool {
        self.context.used.as_ref().is_none_or(|used| used[output][field])
    }

    /// Runs `learn` during planning, and gives every copy the same answer without running it
    /// again. A step remembers one value.
    pub fn remember<T: Serialize + DeserializeOwned>(&self, learn: impl FnOnce() -> Result<T>) -> Result<T> {
        if !self.memo.borrow().is_empty() {
            return serde_json::from_slice(&self.memo.borrow()).map_err(Error::fatal);
        }
        let learned = learn()?;
        self.memo.replace(serde_json::to_vec(&learned).map_err(Error::fatal)?);
        Ok(learned)
    }
}
