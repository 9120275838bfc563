//! End-to-end tests, which drive the `samovar` binary as a user would.

mod calls;
mod capabilities;
mod commands;
mod commit;
mod connections;
mod csv;
mod guests;
mod hops;
mod kettle;
mod languages;
mod plugins;
mod project;
mod relational;
mod sandbox;
mod server;
mod services;
mod transforms;
