//! Runs plugins under limits and grants, and trusts nothing that they return.

mod borrowed;
mod cache;
mod capability;
mod compiler;
mod connector;
mod descriptor;
mod error;
mod grants;
mod instance;
mod limiter;
mod net;
mod plugin;
mod registry;
mod sandbox;
mod scope;
mod setup;
mod transform;
mod verify;

pub use capability::files::{RunFiles, Writes};
pub use compiler::{COMPILE_COMMAND, compile_standard_input};
pub use connector::{Delivery, Division, Reader, Writer};
pub use descriptor::{Port, Role, StepType};
pub use error::{Fault, Limit, LoadError, Report, StepError};
pub use grants::{Ceiling, Granted};
pub use net::{Endpoint, HttpClient, HttpRequest, Service};
pub use plugin::Plugin;
pub use registry::{BuiltIn, Registry, digest};
pub use sandbox::Sandbox;
pub use scope::{Level, Log, Scope};
pub use setup::{Context, Setup};
pub use transform::{Emitted, Next, Pushed, Transform};
pub use verify::{Culprit, Input, Output, Reject, Spread, StepPlan};

mod bindings {
    wasmtime::component::bindgen!({
        path: "../../wit",
        world: "plugin",
        imports: { default: async | trappable },
        exports: { default: async },
        with: {
            "samovar:plugin/files.file": crate::capability::files::Handle,
            "samovar:plugin/http.exchange": crate::capability::http::Exchange,
            "samovar:plugin/tcp.socket": crate::capability::tcp::Socket,
        },
    });

    pub use exports::samovar::plugin::{data_connector, pack, step};
    pub use samovar::plugin::{files, http, runtime, tcp, types, variables};
}
