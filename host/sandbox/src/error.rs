use std::fmt::Display;

use samovar_model::{Bytes, Time};
use wasmtime::Trap;
use wasmtime::component::ResourceTableError;
use wasmtime_wasi::I32Exit;

pub use crate::bindings::types::{Error as Report, Fault};

const DENIED: &str = "denied";
const LONGEST_MESSAGE: usize = 16 << 10;

impl Report {
    /// A failure that a capability hands to the guest, which may handle it.
    pub(crate) fn fatal(code: &str, message: impl Display) -> Self {
        Self { fault: Fault::Fatal, code: code.into(), at: String::new(), message: message.to_string() }
    }

    /// A failure that may not recur, such as a lost connection.
    pub(crate) fn retry(code: &str, message: impl Display) -> Self {
        Self { fault: Fault::Retry, ..Self::fatal(code, message) }
    }

    /// A refusal that no grant would lift.
    pub fn refused(message: impl Display) -> Self {
        Self::fatal(DENIED, clip(message.to_string()))
    }

    /// A refusal, with the line of YAML that would grant what was refused.
    pub(crate) fn denied(action: impl Display, grant: &str, subject: &str) -> Self {
        let subject = serde_json::Value::from(subject);
        let remedy = format!("to allow it, add this to the step: `grants: {{ {grant}: [{subject}] }}`");
        Self::refused(format_args!("the step may not {action}; {remedy}"))
    }

    pub(crate) fn is_denial(&self) -> bool {
        self.code == DENIED
    }
}

/// Keeps a guest from flooding the log by way of an error.
fn clip(mut text: String) -> String {
    if text.len() > LONGEST_MESSAGE {
        text = format!("{}...", &text[..text.floor_char_boundary(LONGEST_MESSAGE)]);
    }
    text
}

/// Why a call into a plugin gave no result.
#[derive(Clone, Debug, thiserror::Error)]
pub enum StepError {
    /// The plugin said so itself.
    #[error("{}", .0.message)]
    Reported(Report),
    #[error("{}; raise that with `limits: {{ {}: ... }}`", .0, .0.key())]
    Limit(Limit),
    #[error("the plugin crashed: {0}")]
    Trap(String),
    #[error("the plugin broke its contract: {0}")]
    Breach(String),
}

/// One of a step's `limits`, passed.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum Limit {
    #[error("the step needs more than its {0} of memory")]
    Memory(Bytes),
    #[error("one call into the step took over {0}")]
    Time(Time),
    #[error("the step holds more than {0} handles open")]
    Handles(usize),
    #[error("the step returned over {0} at once")]
    Output(Bytes),
    #[error("the step needs more than its {0} of scratch space")]
    Scratch(Bytes),
    #[error("the step logged over {0}")]
    Log(Bytes),
}

impl Limit {
    fn key(&self) -> &'static str {
        match self {
            Self::Memory(_) => "memory",
            Self::Time(_) => "time",
            Self::Handles(_) => "handles",
            Self::Output(_) => "output",
            Self::Scratch(_) => "scratch",
            Self::Log(_) => "log",
        }
    }
}

impl From<Limit> for StepError {
    fn from(limit: Limit) -> Self {
        Self::Limit(limit)
    }
}

impl From<Report> for StepError {
    fn from(Report { fault, code, at, message }: Report) -> Self {
        Self::Reported(Report { fault, code: clip(code), at: clip(at), message: clip(message) })
    }
}

impl StepError {
    /// Whether the plugin is at fault, rather than the pipeline or its data.
    pub fn is_crash(&self) -> bool {
        !matches!(self, Self::Reported(_))
    }

    pub fn breach(message: impl Display) -> Self {
        Self::Breach(clip(message.to_string()))
    }

    /// For where no step exists yet whose limits could be raised.
    fn without_remedy(&self) -> &dyn Display {
        match self {
            Self::Limit(limit) => limit,
            other => other,
        }
    }

    pub(crate) fn from_trap(error: &wasmtime::Error, limits: &samovar_model::Limits) -> Self {
        let cause = error.root_cause().to_string();
        if let Some(limit) = error.downcast_ref::<Limit>() {
            Self::Limit(*limit)
        } else if let Some(ResourceTableError::Full) = error.downcast_ref() {
            Self::Limit(Limit::Handles(limits.handles))
        } else if let Some(Trap::StackOverflow) = error.downcast_ref() {
            Self::Trap("it ran out of stack, perhaps by recursing without end".into())
        } else if let Some(I32Exit(code)) = error.downcast_ref() {
            Self::Trap(format!("it exited with code {code}"))
        } else if cause.contains("too much data is being copied") {
            // Wasmtime keeps this error's type private.
            Self::Limit(Limit::Output(limits.output))
        } else {
            Self::Trap(clip(cause))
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
    #[error("it failed to describe itself: {}", .0.without_remedy())]
    Describe(#[from] StepError),
}

impl LoadError {
    pub(crate) fn contract(error: impl Display) -> Self {
        Self::Contract(format!("{error:#}"))
    }
}
