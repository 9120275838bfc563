//! A run's files appear whole or not at all.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Child;

use rustix::process::{Pid, Signal, kill_process};

use crate::project::{Outcome, Project, wait_until};

const COPY: &str = "
parameters: { input: in.csv, output: out.csv, append: false }
steps:
  - { name: read, type: csv-input, config: { path: '${input}' }, connections: [write] }
  - { name: write, type: csv-output, config: { path: '${output}', append: '${append}' } }";

fn project() -> Project {
    Project::new(COPY).with("in.csv", "a,b\n1,2\n").with("out.csv", "a,b\nold,old\n")
}

fn staged(project: &Project) -> Option<String> {
    project.files().into_iter().find(|name| name.starts_with(".samovar-staged"))
}

/// A run that has written some rows, and waits on standard input for more.
fn midway(project: &Project) -> Child {
    let mut child = project.command(&["run", "pipeline.yaml", "--var", "input=-"]).spawn().unwrap();
    child
        .stdin
        .as_mut()
        .unwrap()
        .write_all(format!("a,b\n{}", "new,new\n".repeat(1 << 20)).as_bytes())
        .unwrap();
    wait_until("rows are staged", || {
        staged(project).is_some_and(|name| project.path(&name).metadata().unwrap().len() > 1000)
    });
    child
}

fn signal(mut child: Child, signal: Signal) -> Outcome {
    // Closing it would end the input, and the run might succeed before the signal came.
    let _stdin = child.stdin.take();
    kill_process(Pid::from_child(&child), signal).unwrap();
    child.wait_with_output().unwrap().into()
}

#[test]
fn after_a_kill_the_old_output_is_intact_and_the_next_run_clears_up() {
    for next_output in ["out.csv", "other.csv"] {
        let project = project();
        signal(midway(&project), Signal::KILL);
        assert_eq!(project.read("out.csv"), "a,b\nold,old\n");
        assert!(staged(&project).is_some());

        project.run(&["--var", &format!("output={next_output}")]).succeeds();
        assert_eq!(project.read(next_output), "a,b\n1,2\n");
        assert_eq!(staged(&project), None);
    }
}

#[test]
fn an_interrupt_stops_every_step_and_leaves_nothing() {
    for stop in [Signal::INT, Signal::TERM] {
        let project = project();
        signal(midway(&project), stop).exits(1, &["cancelled"]);
        assert_eq!(project.read("out.csv"), "a,b\nold,old\n");
        assert_eq!(project.files(), ["in.csv", "out.csv", "pipeline.yaml"]);
    }
}

#[test]
fn two_runs_cannot_write_one_file_but_can_share_a_folder() {
    let project = project();
    let first = midway(&project);
    project.run(&[]).exits(1, &["out.csv", "another run is writing it"]);
    project.run(&["--var", "output=other.csv"]).succeeds();
    Outcome::from(first.wait_with_output().unwrap()).succeeds();
    assert_eq!(project.read("out.csv").lines().count(), (1 << 20) + 1);
}

#[test]
fn a_late_failure_undoes_the_writers_that_had_finished() {
    let project = project().with(
        "pipeline.yaml",
        format!(
            "{COPY}
  - {{ name: long, type: csv-input, config: {{ path: long.csv }}, connections: [drop] }}
  - {{ name: drop, type: discard }}"
        ),
    );
    project.write("long.csv", format!("a,b\n{}1,2,3\n", "1,2\n".repeat(500_000)));
    project.run(&["--var", "append=true"]).exits(1, &["long.csv, line 500002"]);
    assert_eq!(project.read("out.csv"), "a,b\nold,old\n");
    assert_eq!(staged(&project), None);
}

#[test]
fn a_file_can_be_read_and_appended_to_in_one_run() {
    let project = project();
    project.run(&["--var", "input=out.csv", "--var", "append=true"]).succeeds();
    assert_eq!(project.read("out.csv"), "a,b\nold,old\nold,old\n");
}

#[test]
fn a_replaced_file_keeps_its_permissions_and_its_links() {
    let project = project();
    fs::set_permissions(project.path("out.csv"), Permissions::from_mode(0o640)).unwrap();
    symlink("out.csv", project.path("latest.csv")).unwrap();
    project.run(&["--var", "output=latest.csv"]).succeeds();
    assert!(project.path("latest.csv").is_symlink());
    assert_eq!(project.read("out.csv"), "a,b\n1,2\n");
    assert_eq!(project.path("out.csv").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn pipes_and_devices_are_written_as_they_are() {
    let project = project();
    let mut piped = project.command(&["run", "pipeline.yaml", "--var", "input=-", "--var", "output=-"]);
    assert_eq!(Outcome::of(&mut piped, b"x;y\n1;2\n").succeeds().stdout, "x,y\n1,2\n");
    project.run(&["--var", "output=/dev/null"]).succeeds();
    project.run(&["--var", "output=/dev/full"]).exits(1, &["cannot write `/dev/full`", "No space left"]);
}

#[test]
fn check_and_preview_write_nothing() {
    let project = project();
    project.check().succeeds();
    assert_eq!(project.rows("write"), serde_json::json!([["1", "2"]]));
    assert_eq!(project.read("out.csv"), "a,b\nold,old\n");
    assert_eq!(project.files(), ["in.csv", "out.csv", "pipeline.yaml"]);
}
