//! Each capability, allowed and denied.

mod files;
mod http;
pub mod server;
mod tcp;
mod wasi;

use crate::sandbox::Rogue;

#[test]
fn a_granted_variable_can_be_read() {
    let rogue = Rogue::new("trick: reach variable, target: REGION", "grants: { variables: [REGION] }");
    crate::project::Outcome::of(rogue.command().args(["--var", "REGION=north"]), b"").succeeds();
    assert_eq!(rogue.project.read("out.csv"), "result\nnorth\nnorth\n");
}

#[test]
fn the_environment_is_denied() {
    Rogue::new("trick: reach variable, target: PASSWORD", "")
        .fails(1, &["may not read the variable `PASSWORD`", r#"`grants: { variables: ["PASSWORD"] }`"#]);
}

#[test]
fn a_denial_that_the_plugin_swallows_is_still_shown() {
    for trick in ["reach read", "reach list", "reach write", "reach variable", "wasi file read"] {
        Rogue::new(&format!("trick: {trick}, target: secret.txt, swallow: true"), "")
            .gives("swallowed")
            .exits(0, &["warning: [rogue] the step may not", "`secret.txt`", "`grants: {"]);
    }
}
