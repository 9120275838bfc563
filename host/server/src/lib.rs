//! The long-running host that other systems call.
//!
//! `http/routes.rs` lists every route, and who may call it.

mod app;
mod error;
mod http;
mod metrics;
mod moment;
mod resources;
mod runs;
mod settings;
mod store;

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use samovar_sandbox::{Log, Registry};
use tokio::runtime::Runtime;
use tokio::task::JoinSet;

use self::app::App;
use self::http::Listener;
pub use self::resources::backup::restore;
use self::resources::{plugins, schedules, tokens};
pub use self::settings::{Allowance, Settings};

/// A server that holds its data folder and its address, and is ready to answer.
pub struct Server {
    app: Arc<App>,
    listener: Listener,
    first_token: Option<String>,
    _workers: Workers,
}

/// Pipelines have a runtime to themselves, so that however busy they are, requests are answered.
struct Workers(Option<Runtime>);

impl Drop for Workers {
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}

impl Server {
    /// Must be called on a multi-threaded runtime, which will serve HTTP.
    pub async fn open(settings: Settings, registry: Registry, log: Log) -> io::Result<Self> {
        let listener = Listener::bind(&settings).await?;
        let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().thread_name("run").build()?;
        let handle = runtime.handle().clone();
        let workers = Workers(Some(runtime));
        let app = Arc::new(App::open(settings, registry, handle, log)?);
        resources::projects::create_default(&app)?;
        plugins::load_all(&app).await?;
        runs::recover(&app)?;
        schedules::apply_missed_rules(&app)?;
        // Last, since a token that is made but never shown would lock everyone out.
        let first_token = tokens::load_all(&app)?;
        app.catalog.durable().await?;
        Ok(Self { app, listener, first_token, _workers: workers })
    }

    pub fn address(&self) -> io::Result<SocketAddr> {
        self.listener.address()
    }

    /// The admin token, if this start made one. It cannot be had again.
    pub fn first_token(&self) -> Option<&str> {
        self.first_token.as_deref()
    }

    /// Serves until `stop` completes, and then until the runs in progress have ended.
    pub async fn serve(self, stop: impl Future<Output = ()>) -> io::Result<()> {
        let app = &self.app;
        let mut chores = JoinSet::new();
        chores.spawn(schedules::keep(app.clone()));
        chores.spawn(runs::enforce_retention(app.clone()));
        let drained = async {
            stop.await;
            chores.shutdown().await;
            runs::drain(app).await;
        };
        self.listener.serve(http::router(app), drained).await;
        app.catalog.durable().await
    }
}
