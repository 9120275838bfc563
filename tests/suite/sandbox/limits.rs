use super::Rogue;
use crate::capabilities::server::Server;
use crate::guests::guest;
use crate::project::{Outcome, Project};

#[track_caller]
fn is_stopped(config: &str, key: &str, limit: &str, message: &str) -> Outcome {
    let remedy = format!("`limits: {{ {key}: ... }}`");
    Rogue::new(config, &format!("limits: {{ {key}: {limit} }}")).fails(1, &["rogue", message, &remedy])
}

#[test]
fn an_endless_loop_or_sleep_is_stopped() {
    for config in [
        "trick: waste time",
        "trick: plan loop",
        "trick: wasi sleep",
        "trick: waste time-in-calls, path: '-'",
    ] {
        is_stopped(config, "time", "500ms", "one call into the step took over");
    }
}

#[test]
fn a_wait_for_a_silent_server_is_stopped() {
    let server = Server::silent();
    for trick in ["reach tcp", "reach tls", "wasi net tcp", "wasi net get"] {
        is_stopped(&format!("trick: {trick}, url: '{}'", server.endpoint()), "time", "500ms", "took over");
    }
    is_stopped(&format!("trick: reach get, url: '{}'", server.url("/")), "time", "500ms", "took over");
}

#[test]
fn memory_is_limited() {
    is_stopped("trick: waste memory", "memory", "32MiB", "more than its 32MiB of memory");
    Rogue::new("trick: waste memory", "").fails(1, &["more than its 1GiB of memory"]);
}

#[test]
fn requests_that_the_host_holds_count_as_memory() {
    let server = Server::silent();
    is_stopped(
        &format!("trick: waste host-memory, url: '{}'", server.url("/")),
        "memory",
        "32MiB",
        "of memory",
    );
}

#[test]
fn handles_are_limited() {
    for config in ["trick: waste handles", "trick: wasi handles"] {
        is_stopped(config, "handles", "20", "more than 20 handles");
        Rogue::new(config, "").fails(1, &["more than 1024 handles"]);
    }
}

#[test]
fn what_a_call_returns_is_limited() {
    is_stopped("trick: waste output", "output", "1MiB", "returned over 1MiB at once");
}

#[test]
fn a_flood_of_log_or_error_text_is_cut_short() {
    let floods = [
        is_stopped("trick: waste log", "log", "100KiB", "logged over 100KiB"),
        is_stopped("trick: wasi flood", "log", "100KiB", "logged over 100KiB"),
        Rogue::new("trick: waste error-text", "").fails(1, &["xxx..."]),
    ];
    for outcome in floods {
        assert!(outcome.stderr.len() < 200 << 10);
    }
}

#[test]
fn scratch_space_is_limited() {
    for trick in ["waste scratch", "wasi file fill", "wasi file fill-deleted", "wasi file fill-by-resizing"] {
        is_stopped(
            &format!("trick: {trick}, target: /tmp/a"),
            "scratch",
            "4MiB",
            "its 4MiB of scratch space",
        );
    }
    Rogue::new("trick: wasi file fill-with-folders, target: /tmp", "")
        .fails(1, &["over 4096 files and folders"]);
}

#[test]
fn scratch_space_that_is_freed_can_be_used_again() {
    Rogue::new("trick: wasi file churn, target: /tmp/a", "limits: { scratch: 1MiB }").gives("done");
}

#[test]
fn a_crash_fails_the_run() {
    for (trick, message) in [
        ("waste trap", "unreachable"),
        ("waste stack", "ran out of stack"),
        ("waste random", "over 65536 random bytes"),
        ("wasi exit", "exited with code 0"),
    ] {
        Rogue::new(&format!("trick: {trick}"), "").fails(1, &["`rogue`", "the plugin crashed", message]);
    }
    Rogue::new("trick: reach write-then-trap, target: secret.txt", "grants: { write: [secret.txt] }")
        .fails(1, &["crashed"]);
}

/// Loads a plugin beside a sound pipeline, which must then not run.
#[track_caller]
fn cannot_load(plugin: Vec<u8>, message: &str) {
    let pipeline = "steps:
- { name: in, type: csv-input, config: { path: in.csv }, connections: [out] }
- { name: out, type: csv-output, config: { path: out.csv } }";
    let project = Project::new(pipeline).with("in.csv", "a\n1\n").with("bad.wasm", plugin);
    let outcome = project.run(&["--plugin", "bad.wasm"]).exits(2, &["bad.wasm", message]);
    assert!(!outcome.stderr.contains("limits:"), "{}", outcome.stderr);
    assert_eq!(project.files(), ["bad.wasm", "in.csv", "pipeline.yaml"]);
}

/// A component that starts `count` instances of a core module, and has just enough of `pack` to be started.
fn starting(module: &str, count: usize) -> Vec<u8> {
    let instances = "(core instance (instantiate $rogue))".repeat(count);
    let component = format!(
        r#"(component
            (core module $rogue {module})
            {instances}
            (core module $stub (func (export "stub")))
            (core instance $stub (instantiate $stub))
            (func $stub (canon lift (core func $stub "stub")))
            (instance $pack (export "describe" (func $stub)) (export "prepare" (func $stub)))
            (export "samovar:plugin/pack@1.0.0" (instance $pack)))"#
    );
    wat::parse_str(component).unwrap()
}

#[test]
fn an_endless_loop_at_start_up_is_stopped() {
    cannot_load(starting("(func $spin (loop br 0)) (start $spin)", 1), "took over 5");
}

#[test]
fn an_endless_loop_in_describe_is_stopped() {
    cannot_load(
        std::fs::read(guest("rogue-describe")).unwrap(),
        "failed to describe itself: one call into the step took over 5",
    );
}

#[test]
fn memories_and_tables_count_together() {
    cannot_load(starting("(memory 6000)", 3), "more than its 1GiB of memory");
    cannot_load(starting("(memory 16000) (table 5000000 funcref)", 1), "more than its 1GiB of memory");
    cannot_load(starting("(memory 0)", 17), "memory count too high");
    cannot_load(starting("", 200), "instance count too high");
}
