//! Plans and runs pipelines. It knows no step by name.

mod options;
mod parcel;
mod plan;
mod progress;
mod run;

pub use options::{Load, Options};
pub use plan::{Goal, Plan, Planned, PortFields, StepFields};
pub use progress::{InputFill, Progress, StepProgress};
pub use run::{RunError, Sample};
