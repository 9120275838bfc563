use std::fmt::Display;

use samovar_model::{Bytes, Time};
use wasmtime::Trap;
use wasmtime::component::ResourceTableError;

pub use crate::bindings::types::{Error as Report, Fault};

impl Report {
    /// A failure that a capability hands to the guest, which may handle it.
    pub(crate) fn fatal(code: &str, message: impl Display) -> Self {
        Self { fault: Fault::Fatal, code: code.into(), at: String::new(), message: message.to_string() }
    }

    /// A failure that may not recur, such as a lost connection.
    pub(crate) fn retry(code: &str, message: impl Display) -> Self {
        Self { fault: Fault::Retry, ..Self::fatal(code, message) }
    }

    /// A refusal, with the line of YAML that would grant what was refused.
    pub(crate) fn denied(action: impl Display, grant: &str, subject: &str) -> Self {
        let subject = serde_json::Value::from(subject);
        let remedy = format!("to allow it, add this to the step: `grants: {{ {grant}: [{subject}] }}`");
        Self::fatal("denied", format!("the step may not {action}; {remedy}"))
    }
}

/// Why a call into a plugin gave no result.
#[derive(Clone, Debug, thiserror::Error)]
pub enum StepError {
    /// The plugin said so itself.
    #[error("{}", .0.message)]
    Reported(Report),
    #[error(transparent)]
    Limit(#[from] Limit),
    #[error("the plugin crashed: {0}")]
    Trap(String),
    #[error("the plugin broke its contract: {0}")]
    Breach(String),
}

/// One of a step's `limits`, passed.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum Limit {
    #[error("the step needs more than its {0} of memory; raise it with `limits: {{ memory: ... }}`")]
    Memory(Bytes),
    #[error("one call into the step took over {0}; raise that with `limits: {{ time: ... }}`")]
    Time(Time),
    #[error("the step holds more than {0} handles open; raise that with `limits: {{ handles: ... }}`")]
    Handles(usize),
    #[error("the step returned over {0} at once; raise that with `limits: {{ output: ... }}`")]
    Output(Bytes),
    #[error("the step needs more than its {0} of scratch space; raise it with `limits: {{ scratch: ... }}`")]
    Scratch(Bytes),
    #[error("the step logged over {0}; raise that with `limits: {{ log: ... }}`")]
    Log(Bytes),
}

impl From<Report> for StepError {
    fn from(report: Report) -> Self {
        Self::Reported(report)
    }
}

impl StepError {
    /// Whether the plugin is at fault, rather than the pipeline or its data.
    pub fn is_crash(&self) -> bool {
        !matches!(self, Self::Reported(_))
    }

    pub fn breach(message: impl Display) -> Self {
        Self::Breach(message.to_string())
    }

    pub(crate) fn from_trap(error: &wasmtime::Error, limits: &samovar_model::Limits) -> Self {
        let cause = error.root_cause().to_string();
        if let Some(limit) = error.downcast_ref::<Limit>() {
            Self::Limit(*limit)
        } else if let Some(ResourceTableError::Full) = error.downcast_ref() {
            Self::Limit(Limit::Handles(limits.handles))
        } else if let Some(Trap::StackOverflow) = error.downcast_ref() {
            Self::Trap("it ran out of stack, perhaps by recursing without end".into())
        } else if cause.contains("too much data is being copied") {
            // Wasmtime keeps this error's type private.
            Self::Limit(Limit::Output(limits.output))
        } else {
            Self::Trap(cause)
        }
    }
}

/// Why a plugin cannot be used at all.
#[derive(Clone, Debug, thiserror::Error)]
pub enum LoadError {
    #[error("it is not WebAssembly; a plugin is the `plugin.wasm` that `samovar plugin build` makes")]
    NotWasm,
    #[error("it is a core WebAssembly module, not a component; build it with `samovar plugin build`")]
    CoreModule,
    #[error("it is over {} MiB", crate::Sandbox::MOST_PLUGIN_BYTES >> 20)]
    TooLarge,
    #[error("it is a component, but not a Samovar plugin: it does not export `samovar:plugin/pack`")]
    NotAPlugin,
    #[error("it was built for version {0} of the plugin contract, and this Samovar has {ours}; rebuild it", ours = crate::Plugin::CONTRACT_VERSION)]
    Version(String),
    #[error("its step type `{step_type}` {holder}; a plugin cannot replace another, so rename one")]
    Conflict { step_type: String, holder: String },
    #[error("it cannot be compiled: {0}")]
    Compile(String),
    #[error("it does not fit the plugin contract: {0}")]
    Contract(String),
    #[error("it failed to describe itself: {0}")]
    Describe(#[from] StepError),
}

impl LoadError {
    pub(crate) fn contract(error: impl Display) -> Self {
        Self::Contract(format!("{error:#}"))
    }
}
