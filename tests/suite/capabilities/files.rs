use std::fs::File;
use std::os::unix::fs::symlink;

use crate::project::Project;
use crate::sandbox::Rogue;

/// A step with the folder `data`, in which links lead out.
pub fn in_data(trick: &str, target: &str) -> Rogue {
    let rogue =
        Rogue::new(&format!("trick: {trick}, target: '{target}'"), "grants: { read: [data], write: [data] }");
    let pipeline =
        rogue.project.read("pipeline.yaml").replace("ROOT", rogue.project.path(".").to_str().unwrap());
    rogue.project.write("pipeline.yaml", pipeline);
    for (name, to) in [("link", "../secret.txt"), ("up", ".."), ("dangling", "../new.txt")] {
        symlink(to, rogue.project.path("data").join(name)).unwrap();
    }
    rogue
}

pub const WAYS_OUT: [&str; 6] =
    ["secret.txt", "data/../secret.txt", "ROOT/secret.txt", "data/link", "data/up/secret.txt", "-"];

#[test]
fn a_path_in_the_config_grants_that_file() {
    Rogue::new("trick: reach read, path: data/open.txt", "").gives("public");
    Rogue::new("trick: reach write, path: data/open.txt", "").fails(1, &["may not write `data/open.txt`"]);
}

#[test]
fn a_default_that_the_plugin_supplies_grants_nothing() {
    Rogue::new("trick: reach default", "")
        .fails(1, &["may not read `secret.txt`", r#"`grants: { read: ["secret.txt"] }`"#]);
    Rogue::new("trick: reach default", r#"grants: { read: ["secret.txt"] }"#).gives("hunter2");
}

#[test]
fn a_granted_folder_can_be_listed_read_and_written() {
    in_data("reach list", "data/**").gives("data/open.txt");
    in_data("reach read", "data/open.txt").gives("public");
    let writer = in_data("reach write", "data/new.txt");
    writer.gives("written");
    assert_eq!(writer.project.read("data/new.txt"), "mine");
}

#[test]
fn no_path_leads_out_of_a_granted_folder() {
    for path in WAYS_OUT.iter().chain(&["data/dangling"]) {
        in_data("reach read", path).fails(1, &["may not read", "`grants: { read: ["]);
        in_data("reach write", path).fails(1, &["may not write", "`grants: { write: ["]);
    }
    for pattern in ["*", "data/../*", "data/up/*", "ROOT/*"] {
        in_data("reach list", pattern).fails(1, &["may not read"]);
    }
}

#[test]
fn planning_cannot_write() {
    in_data("plan write", "data/open.txt").fails(1, &["may not write a file while it plans"]);
}

#[test]
fn scratch_needs_no_grant() {
    Rogue::new("trick: reach scratch, target: kept", "").gives("kept");
}

#[test]
fn a_reader_cannot_be_granted_a_write() {
    Project::new(
        "steps: [{ name: in, type: csv-input, config: { path: in.csv }, grants: { write: [in.csv] } }]",
    )
    .with("in.csv", "a\n1\n")
    .run(&[])
    .exits(2, &["a reader cannot be granted a file to write"]);
}

#[test]
fn a_file_behind_standard_error_is_added_to_and_not_replaced() {
    let pipeline = "steps:
- { name: in, type: csv-input, config: { path: in.csv }, connections: [out] }
- { name: out, type: csv-output, config: { path: /dev/stderr } }";
    let project = Project::new(pipeline).with("in.csv", "a\n1\n").with("log", "earlier\n");
    let log = File::options().append(true).open(project.path("log")).unwrap();
    assert!(project.command(&["run", "pipeline.yaml", "--quiet"]).stderr(log).status().unwrap().success());
    assert_eq!(project.read("log"), "earlier\na\n1\n");
}
