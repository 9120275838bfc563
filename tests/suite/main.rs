//! End-to-end tests, which drive the `samovar` binary as a user would.

mod csv;
mod guests;
mod languages;
mod project;
mod transforms;
