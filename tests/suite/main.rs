//! End-to-end tests, which drive the `samovar` binary as a user would.

mod capabilities;
mod csv;
mod guests;
mod languages;
mod project;
mod sandbox;
mod transforms;
mod commands;
mod commit;
mod hops;
mod plugins;
mod services;
