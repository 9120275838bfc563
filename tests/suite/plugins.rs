//! Loading plugins, and testing them.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::guests::{guest, module};
use crate::languages::passes_its_tests;
use crate::project::{Outcome, Project, repository};

const NUMBERS: &str = "steps: [{ name: numbers, type: numbers, config: { count: 1 } }]";

fn probe() -> Vec<u8> {
    fs::read(guest("probe")).unwrap()
}

/// The probe with some text in it replaced by another as long.
fn patched(from: &str, to: &str) -> Vec<u8> {
    let mut wasm = probe();
    for at in 0..wasm.len() - from.len() {
        if wasm[at..].starts_with(from.as_bytes()) {
            wasm[at..at + to.len()].copy_from_slice(to.as_bytes());
        }
    }
    wasm
}

#[test]
fn a_plugin_loads_by_flag_by_folder_or_by_list() {
    Project::new(NUMBERS).run(&[]).exits(2, &["there is no step type `numbers`"]);
    Project::new(NUMBERS).run(&["--plugin", &guest("probe")]).succeeds();
    Project::new(NUMBERS).with("plugins/probe.wasm", probe()).run(&["--plugin", &guest("probe")]).succeeds();
    Project::new(NUMBERS).with("plugins/probe/plugin.wasm", probe()).run(&[]).succeeds();
    Project::new(&format!("plugins: [lib/p.wasm]\n{NUMBERS}"))
        .with("lib/p.wasm", probe())
        .run(&[])
        .succeeds();
}

#[test]
fn a_pinned_plugin_must_have_its_digest() {
    let digest = samovar_sandbox::digest(&probe());
    let project = Project::new(&format!("plugins: [{{ path: p.wasm, sha256: '{digest}' }}]\n{NUMBERS}"));
    project.write("p.wasm", probe());
    project.run(&[]).succeeds();
    project.write("p.wasm", patched("is even", "is EVEN"));
    project.run(&[]).exits(2, &["cannot load p.wasm", "its sha256 is", "pipeline.yaml:1:"]);
}

#[test]
fn no_plugin_replaces_another() {
    let project = Project::new(NUMBERS).with("a.wasm", probe()).with("b.wasm", patched("repeat", "filter"));
    project.run(&["--plugin", "b.wasm"]).exits(2, &["its step type `filter` is built in"]);
    project.run(&["--plugin", "a.wasm", "--plugin", "b.wasm"]).exits(2, &["`numbers` is in a.wasm too"]);
}

#[test]
fn each_kind_of_wrong_file_has_its_own_message() {
    let exporting = |name: &str| {
        wat::parse_str(format!(r#"(component (instance $i) (export "{name}" (instance $i)))"#)).unwrap()
    };
    let cases = [
        (b"#!/bin/sh".to_vec(), "it is not WebAssembly"),
        (module("probe"), "it is a core WebAssembly module, not a component"),
        (exporting("other:thing/pack@1.0.0"), "not a Samovar plugin"),
        (
            exporting("samovar:plugin/pack@2.0.0"),
            "built for version 2.0.0 of the plugin contract, and this Samovar has 1.0.0",
        ),
        (exporting("samovar:plugin/pack@1.0.0"), "does not fit the plugin contract"),
        (probe()[..5000].to_vec(), "it cannot be compiled"),
    ];
    for (bytes, phrase) in cases {
        Project::new(NUMBERS)
            .with("p.wasm", bytes)
            .run(&["--plugin", "p.wasm"])
            .exits(2, &["cannot load p.wasm", phrase]);
    }
}

#[test]
fn a_cache_that_others_can_write_is_not_used() {
    let project = Project::new(NUMBERS);
    let mut command = project.command(&["run", "pipeline.yaml", "--plugin", &guest("probe")]);
    let mut run = || Outcome::of(command.env("SAMOVAR_CACHE_DIR", project.path("cache")), b"");
    run().exits(0, &["compiling"]);
    let folder = project.path("cache/compiled");
    assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o777, 0o700);
    fs::set_permissions(&folder, fs::Permissions::from_mode(0o777)).unwrap();
    run().exits(0, &["compiling"]);
}

#[test]
fn plugin_test_shows_what_differs() {
    let cases = "cases:
      - { name: counts, type: numbers, config: { count: 2 }, output: { rows: [[1], [3]] } }
      - { name: takes all, type: odd-only, config: { key: n }, input: { fields: [{ name: n, type: integer }], rows: [[2]] } }";
    let project = Project::new("").with("p/plugin.wasm", probe()).with("p/tests.yaml", cases);
    let shown = project.samovar(&["plugin", "test", "p"]).exits(1, &[]).stdout;
    for phrase in
        ["row 2 differs", r#"expected: ["3"]"#, r#"actual: ["2"]"#, "2 is even", "FAILED  echo conforms"]
    {
        assert!(shown.contains(phrase), "no {phrase:?} in:\n{shown}");
    }
}

#[test]
fn a_case_that_gives_rows_without_end_is_stopped() {
    let cases = "cases: [{ name: floods, type: generate, config: { fields: [{ name: a }], rows: [[b]], repeat: 9000000000000 } }]";
    let tested = Project::new("").with("cases.yaml", cases).samovar(&["plugin", "test", "cases.yaml"]);
    assert!(tested.exits(1, &[]).stdout.contains("the most that a test can compare"));
}

#[test]
fn the_conformance_suite_finds_a_step_that_crashes_on_another_type() {
    let cases = "cases: [{ name: counts, type: tally, config: { key: k }, input: { fields: [{ name: k }], rows: [[a]] } }]";
    let project = Project::new("").with("cases.yaml", cases);
    let shown =
        project.samovar(&["plugin", "test", "cases.yaml", "--plugin", &guest("probe")]).exits(1, &[]).stdout;
    assert!(
        shown.contains("FAILED  tally conforms: every type")
            && shown.contains("ok      tally conforms: nulls"),
        "{shown}"
    );
}

#[test]
fn every_built_in_passes_the_conformance_suite() {
    let project = Project::new("");
    let packs = fs::read_dir(repository().join("plugins"))
        .unwrap()
        .map(|entry| entry.unwrap().path().join("tests.yaml"));
    let mut tested = String::new();
    for cases in packs.filter(|cases| cases.exists()) {
        passes_its_tests(&project, cases.to_str().unwrap(), &[]);
        tested += &fs::read_to_string(cases).unwrap();
    }
    for line in project.samovar(&["steps"]).succeeds().stdout.lines().skip(1) {
        let step_type = line.split(' ').next().unwrap();
        assert!(
            tested.contains(&format!("type: {step_type}\n")),
            "no pack's tests.yaml has a case of `{step_type}`"
        );
    }
}
