use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;

use samovar_sandbox::digest;
use serde_json::json;

use super::harness::{DEFAULT, Server, assert_ended, eventually};
use super::{GATED, stamp, stamped};
use crate::guests::guest;

const STAMP: &str = "/api/plugins/stamp";

fn version_in_use(server: &Server) -> String {
    assert_ended(&server.run("gated", json!({})), "succeeded", "");
    server.read("out.csv")
}

#[test]
fn a_run_in_progress_keeps_its_version_and_the_next_gets_the_new_one() {
    let server = Server::with_gate(&[]);
    let first = server.begin("gated", json!({}));
    server.until_at_gate(&first);
    server.put(STAMP, stamp(2)).is(200);
    assert_eq!(server.get(&first).json()["status"], "running");
    server.write("gate", "");
    assert_eq!(server.ended(&first)["plugins"], json!({"stamp": digest(&stamp(1))}));
    assert_eq!(server.read("out.csv"), stamped(1));
    assert_eq!(version_in_use(&server), stamped(2));
}

#[test]
fn a_rollback_takes_effect_and_outlives_a_restart() {
    let mut server = Server::with_gate(&[]);
    server.write("gate", "");
    server.put(STAMP, stamp(2)).is(200);
    server.post(&format!("{STAMP}/rollback"), json!({})).is(200);
    assert_eq!(version_in_use(&server), stamped(1));
    server.post(&format!("{STAMP}/rollback"), json!({})).refuses(409, "no earlier version");
    server.kill();
    server.restart();
    assert_eq!(version_in_use(&server), stamped(1));
    server.post(&format!("{STAMP}/rollback"), json!({"digest": digest(&stamp(2))})).is(200);
    assert_eq!(version_in_use(&server), stamped(2));
}

#[test]
fn a_bad_upload_changes_nothing() {
    let server = Server::with_gate(&[]);
    server.write("gate", "");
    let before = server.get(STAMP).json();
    server.put(STAMP, "not wasm").refuses(422, "not WebAssembly");
    server.put(STAMP, &stamp(2)[..5000]).refuses(422, "cannot be compiled");
    server.put(STAMP, std::fs::read(guest("rogue")).unwrap()).refuses(409, "`default/gated`");
    server.put("/api/plugins/twin", stamp(1)).refuses(409, "loaded already");
    server.put("/api/plugins/rival", stamp(2)).refuses(409, "`stamp` is in stamp too");
    assert_eq!(server.get(STAMP).json(), before);
    assert_eq!(server.project.path("data/plugins").read_dir().unwrap().count(), 1);
    assert_eq!(version_in_use(&server), stamped(1));
}

#[test]
fn a_plugin_is_deleted_only_when_no_pipeline_uses_it() {
    let server = Server::with_gate(&[]);
    let is_offered =
        || server.get("/api/steps").json().as_array().unwrap().iter().any(|step| step["plugin"] == "stamp");
    assert!(is_offered());
    assert_eq!(server.get(STAMP).json()["steps"][0]["config"]["properties"]["spin"]["type"], "boolean");
    server.delete(STAMP).refuses(409, "`default/gated`");
    server.delete(&format!("{DEFAULT}/pipelines/gated")).is(204);
    server.delete(STAMP).is(204);
    assert!(!is_offered());
    assert_eq!(server.project.path("data/plugins").read_dir().unwrap().count(), 0);
}

#[test]
fn a_plugin_in_the_projects_files_must_be_pinned() {
    let server = Server::start(&[]);
    server.put(&format!("{DEFAULT}/files/own.wasm"), stamp(1)).is(204);
    server.write("gate", "");
    server.save("loose", &format!("plugins: [own.wasm]\n{GATED}"));
    assert_ended(&server.run("loose", json!({})), "failed", "`sha256`");
    server
        .save("gated", &format!("plugins: [{{ path: own.wasm, sha256: '{}' }}]\n{GATED}", digest(&stamp(1))));
    assert_eq!(version_in_use(&server), stamped(1));
}

/// The version in use after so many swaps. The first 200 swaps each need compiling.
fn version_after(swaps: usize) -> usize {
    swaps % 201 + 1
}

/// Uploads `swaps` versions, spread evenly among ten times as many runs from 32 clients.
/// Returns the server's resident memory after each, in MiB.
fn swap_under_load(swaps: usize) -> Vec<u64> {
    let server = Server::with_gate(&[]);
    server.write("gate", "");
    let (tickets, done, swapped) = (AtomicUsize::new(0), AtomicUsize::new(0), AtomicUsize::new(0));
    let client = |number: usize| {
        let output = format!("{number}.csv");
        while let ticket = tickets.fetch_add(1, SeqCst)
            && ticket < swaps * 10
        {
            // At most four swaps' worth of runs may be ahead, so that the load lasts to the end.
            let oldest =
                eventually(|| Some(swapped.load(SeqCst)).filter(|swapped| ticket < (swapped + 4) * 10));
            let run = server.run("gated", json!({"vars": {"output": output}}));
            assert_ended(&run, "succeeded", "");
            let version: usize = server.read(&output).trim().rsplit('-').next().unwrap().parse().unwrap();
            let mut possible = (oldest..=swapped.load(SeqCst) + 1).map(version_after);
            assert!(
                possible.any(|possible| possible == version),
                "version {version} ran after {oldest} swaps"
            );
            assert_eq!(run["plugins"]["stamp"], digest(&stamp(version)));
            done.fetch_add(1, SeqCst);
        }
    };
    let resident = || {
        let pid = server.process.child.id().to_string();
        let kibibytes =
            std::process::Command::new("ps").args(["-o", "rss=", "-p", &pid]).output().unwrap().stdout;
        String::from_utf8(kibibytes).unwrap().trim().parse::<u64>().unwrap() >> 10
    };
    let memory = thread::scope(|scope| {
        (0..32).for_each(|number| _ = scope.spawn(move || client(number)));
        let swap = |swap: usize| {
            eventually(|| (done.load(SeqCst) >= swap * 10).then_some(()));
            server.put(STAMP, stamp(version_after(swap + 1))).is(200);
            swapped.fetch_add(1, SeqCst);
            resident()
        };
        (0..swaps).map(swap).collect()
    });
    assert_eq!(done.into_inner(), swaps * 10);
    memory
}

#[test]
fn swaps_under_load_fail_no_run() {
    swap_under_load(6);
}

#[test]
#[ignore = "slow: compiles 200 plugins"]
fn memory_levels_off_over_1000_swaps_and_10000_runs() {
    let peaks: Vec<_> =
        swap_under_load(1000).chunks(100).map(|memory| *memory.iter().max().unwrap()).collect();
    println!("the most MiB in each 100 swaps: {peaks:?}");
    assert!(peaks[9] <= peaks[..5].iter().max().unwrap() * 11 / 10, "{peaks:?}");
}
