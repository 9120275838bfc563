use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use samovar_model::Connections;
use samovar_model::Pipeline;
use samovar_sandbox::{Ceiling, Log};

/// Reads a called pipeline, given its variables. It takes out those that it has put in itself.
pub type Load = Arc<dyn Fn(&Path, &mut Vec<(String, String)>) -> Result<Pipeline, String> + Send + Sync>;

/// What a run takes from outside its pipeline.
#[derive(Clone)]
pub struct Options {
    /// Where relative paths start. Absolute.
    pub folder: PathBuf,
    pub variables: Vec<(String, String)>,
    pub connections: Arc<Connections>,
    /// An IANA name or an offset.
    pub timezone: String,
    /// The bytes that steps which hold rows may share before they spill.
    pub memory: u64,
    /// The most copies of a step, unless it says otherwise.
    pub threads: usize,
    pub batch_bytes: usize,
    pub ceiling: Ceiling,
    pub log: Log,
    /// Without it, a pipeline cannot call another.
    pub load: Option<Load>,
}

impl Options {
    pub const DEFAULT_MEMORY: u64 = 1 << 30;
    /// Small enough for a batch to stay in a core's cache from one step to the next.
    pub const DEFAULT_BATCH_BYTES: usize = 256 << 10;

    pub fn new(folder: PathBuf, log: Log) -> Self {
        Self {
            folder,
            variables: Vec::new(),
            connections: Arc::default(),
            timezone: "UTC".into(),
            memory: Self::DEFAULT_MEMORY,
            threads: std::thread::available_parallelism().map_or(1, NonZero::get),
            batch_bytes: Self::DEFAULT_BATCH_BYTES,
            ceiling: Ceiling::OwnRights,
            log,
            load: None,
        }
    }
}
