//! A folder of files to run `samovar` in.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

/// Waits for something that another process does. The deadline only keeps a failure from hanging.
#[track_caller]
pub fn wait_until(what: &str, mut happened: impl FnMut() -> bool) {
    let started = Instant::now();
    while !happened() {
        assert!(started.elapsed() < Duration::from_secs(120), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub struct Project {
    folder: TempDir,
}

impl Project {
    /// A folder that holds `pipeline` as `pipeline.yaml`.
    pub fn new(pipeline: &str) -> Self {
        Self { folder: TempDir::new().unwrap() }.with("pipeline.yaml", pipeline)
    }

    pub fn with(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        self.write(name, contents);
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The names in the folder, hidden ones too, sorted.
    pub fn files(&self) -> Vec<String> {
        let entries = fs::read_dir(self.folder.path()).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// `samovar` with these arguments, in this folder, with all three streams piped.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_samovar"));
        command.args(arguments).current_dir(self.folder.path());
        command
            .env("SAMOVAR_CACHE_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"))
            .env("TZ", "UTC");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn samovar(&self, arguments: &[&str]) -> Outcome {
        Outcome::of(&mut self.command(arguments), b"")
    }

    pub fn run(&self, options: &[&str]) -> Outcome {
        self.samovar(&[&["run", "pipeline.yaml"], options].concat())
    }

    pub fn check(&self) -> Outcome {
        self.samovar(&["check", "pipeline.yaml"])
    }

    /// Every row of a step, as `{"fields": [...], "rows": [[...]]}`.
    #[track_caller]
    pub fn preview(&self, step: &str, options: &[&str]) -> Value {
        let arguments = ["preview", "pipeline.yaml", "--json", "--limit", "0", "--step", step];
        serde_json::from_str(&self.samovar(&[&arguments, options].concat()).succeeds().stdout).unwrap()
    }

    #[track_caller]
    pub fn rows(&self, step: &str) -> Value {
        self.preview(step, &[])["rows"].take()
    }
}

#[derive(Debug)]
pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Outcome {
    /// Runs a command to its end, with `input` on its standard input.
    pub fn of(command: &mut Command, input: &[u8]) -> Self {
        let mut child = command.spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        std::thread::scope(|scope| {
            // The command need not read all of it.
            scope.spawn(move || _ = stdin.write_all(input));
            child.wait_with_output().unwrap().into()
        })
    }

    #[track_caller]
    pub fn succeeds(self) -> Self {
        self.exits(0, &[])
    }

    /// Asserts the exit code, and that standard error has each of these phrases.
    #[track_caller]
    pub fn exits(self, code: i32, phrases: &[&str]) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.stderr);
        for phrase in phrases {
            assert!(self.stderr.contains(phrase), "no {phrase:?} in:\n{}", self.stderr);
        }
        self
    }
}
