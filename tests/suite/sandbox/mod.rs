//! Plugins that misbehave. Each must end in a clear error, with nothing committed.

mod contract;
mod limits;

use std::process::Command;

use crate::guests::guest;
use crate::project::{Outcome, Project};

/// A pipeline that sends two rows through the `rogue` step, and also straight to a file.
pub struct Rogue {
    pub project: Project,
}

impl Rogue {
    /// `config` is the inside of a YAML map; `settings` are more of the step's keys.
    pub fn new(config: &str, settings: &str) -> Self {
        let pipeline = format!(
            "parameters: {{ TOKEN: hunter2 }}
steps:
- {{ name: people, type: csv-input, config: {{ path: people.csv }}, connections: [rogue, copy] }}
- {{ name: rogue, type: rogue, config: {{ {config} }}, connections: [out], {settings} }}
- {{ name: out, type: csv-output, config: {{ path: out.csv }} }}
- {{ name: copy, type: csv-output, config: {{ path: copy.csv }} }}
"
        );
        let project = Project::new(&pipeline)
            .with("people.csv", "name,salary\nAda,high\nBob,low\n")
            .with("out.csv", "before")
            .with("secret.txt", "hunter2")
            .with("data/open.txt", "public")
            .with("temp/.keep", "");
        Self { project }
    }

    pub fn command(&self) -> Command {
        let mut command = self.project.command(&["run", "pipeline.yaml", "--plugin", &guest("rogue")]);
        command.env("TMPDIR", self.project.path("temp")).env("PASSWORD", "hunter2");
        command
    }

    pub fn run(&self) -> Outcome {
        Outcome::of(&mut self.command(), b"hunter2")
    }

    /// What runs have left in the folder for temporary files.
    pub fn litter(&self) -> usize {
        self.project.path("temp").read_dir().unwrap().count() - 1
    }

    /// Asserts that the run succeeds, and what the trick gave.
    #[track_caller]
    pub fn gives(&self, result: &str) -> Outcome {
        let outcome = self.run().succeeds();
        assert_eq!(self.project.read("out.csv"), format!("result\n{result}\n{result}\n"));
        assert_eq!(self.litter(), 0);
        outcome
    }

    /// Asserts that the run fails with these phrases, leaks no secret, and leaves nothing behind.
    #[track_caller]
    pub fn fails(&self, code: i32, phrases: &[&str]) -> Outcome {
        let files = self.project.files();
        let outcome = self.run().exits(code, phrases);
        assert!(!outcome.stderr.contains("hunter2"), "{}", outcome.stderr);
        assert_eq!(self.project.files(), files);
        assert_eq!(self.project.read("out.csv"), "before");
        assert_eq!(self.project.read("secret.txt"), "hunter2");
        assert_eq!(self.project.read("data/open.txt"), "public");
        assert_eq!(self.litter(), 0);
        outcome
    }
}

#[test]
fn the_pipeline_commits_when_the_step_behaves() {
    let rogue = Rogue::new("", "");
    rogue.gives("behaved");
    assert_eq!(rogue.project.read("copy.csv"), rogue.project.read("people.csv"));
}
