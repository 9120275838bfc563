//! A server on a free port, and a client for it.

use std::io::{BufRead, BufReader, Read};
use std::ops::Deref;
use std::process::{Child, Command, Stdio};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use ureq::http::{HeaderMap, Request};

use super::{GATED, stamp};
use crate::project::Project;

pub const ADMIN: &str = "the-admin-token-of-the-tests";
pub const DEFAULT: &str = "/api/projects/default";

/// Its data is in the folder `data` of `project`.
pub struct Server {
    pub project: Project,
    pub process: Process,
    options: Vec<String>,
    admin: Client,
}

pub struct Process {
    pub child: Child,
    pub url: String,
    log: Option<JoinHandle<String>>,
}

impl Process {
    /// Returns once the server listens.
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.args(["--listen", "127.0.0.1:0"]).stdin(Stdio::null()).spawn().unwrap();
        let (mut stderr, mut log) = (BufReader::new(child.stderr.take().unwrap()), String::new());
        while !log.contains("listening on ") {
            assert!(stderr.read_line(&mut log).unwrap() > 0, "the server did not start: {log}");
        }
        let url = log.split_whitespace().last().unwrap().to_owned();
        let log = thread::spawn(move || stderr.read_to_string(&mut log).map(|_| log).unwrap());
        Self { child, url, log: Some(log) }
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Its exit code, and all that it logged.
    pub fn wait(&mut self) -> (Option<i32>, String) {
        (self.child.wait().unwrap().code(), self.log.take().unwrap().join().unwrap())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

impl Server {
    pub fn start(options: &[&str]) -> Self {
        Self::start_in(Project::new(""), options)
    }

    pub fn start_in(project: Project, options: &[&str]) -> Self {
        let options: Vec<_> = options.iter().map(|option| option.to_string()).collect();
        let process = Self::launch(&project, &options);
        Self { admin: Client::new(&process.url, ADMIN), project, process, options }
    }

    /// With version 1 of the `stamp` plugin, and `GATED` saved as `gated`.
    pub fn with_gate(options: &[&str]) -> Self {
        let server = Self::start(options);
        server.put("/api/plugins/stamp", stamp(1)).is(201);
        server.save("gated", GATED);
        server
    }

    fn launch(project: &Project, options: &[String]) -> Process {
        let mut command = project.command(&["serve", "--data", "data"]);
        Process::start(
            command.args(options).env("SAMOVAR_ADMIN_TOKEN", ADMIN).env("CRM_TOKEN", "from-the-environment"),
        )
    }

    /// Returns what it logged.
    pub fn kill(&mut self) -> String {
        self.process.signal(Signal::KILL);
        self.process.wait().1
    }

    pub fn restart(&mut self) {
        self.process = Self::launch(&self.project, &self.options);
        self.admin = Client::new(&self.process.url, ADMIN);
    }

    /// A client with a new token.
    pub fn client(&self, name: &str, roles: Value) -> Client {
        let issued = self.post("/api/tokens", json!({"name": name, "roles": roles})).is(201).json();
        Client::new(&self.process.url, issued["secret"].as_str().unwrap())
    }
}

impl Deref for Server {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.admin
    }
}

#[derive(Clone)]
pub struct Client {
    agent: ureq::Agent,
    url: String,
    pub token: String,
    headers: Vec<(&'static str, String)>,
}

impl Client {
    pub fn new(url: &str, token: &str) -> Self {
        let agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
        Self { agent, url: url.into(), token: token.into(), headers: Vec::new() }
    }

    pub fn with(&self, name: &'static str, value: &str) -> Self {
        Self { headers: vec![(name, value.into())], ..self.clone() }
    }

    /// The response, once its headers have come.
    pub fn open(
        &self,
        method: &str,
        path: &str,
        body: &[u8],
    ) -> Result<ureq::http::Response<ureq::Body>, ureq::Error> {
        let mut request = Request::builder().method(method).uri(format!("{}{path}", self.url));
        let authorization =
            (!self.token.is_empty()).then(|| ("authorization", format!("Bearer {}", self.token)));
        for (name, value) in self.headers.iter().chain(&authorization) {
            request = request.header(*name, value);
        }
        match body {
            [] => self.agent.run(request.body(()).unwrap()),
            body => self.agent.run(request.body(body).unwrap()),
        }
    }

    pub fn try_send(&self, method: &str, path: &str, body: &[u8]) -> Result<Answer, ureq::Error> {
        let (head, body) = self.open(method, path, body)?.into_parts();
        let mut bytes = Vec::new();
        body.into_reader().read_to_end(&mut bytes)?;
        Ok(Answer {
            status: head.status.as_u16(),
            headers: head.headers,
            text: String::from_utf8_lossy(&bytes).into(),
        })
    }

    pub fn get(&self, path: &str) -> Answer {
        self.try_send("GET", path, b"").unwrap()
    }

    pub fn put(&self, path: &str, body: impl AsRef<[u8]>) -> Answer {
        self.try_send("PUT", path, body.as_ref()).unwrap()
    }

    pub fn put_json(&self, path: &str, body: Value) -> Answer {
        self.put(path, body.to_string())
    }

    pub fn post(&self, path: &str, body: Value) -> Answer {
        self.try_send("POST", path, body.to_string().as_bytes()).unwrap()
    }

    pub fn delete(&self, path: &str) -> Answer {
        self.try_send("DELETE", path, b"").unwrap()
    }

    #[track_caller]
    pub fn save(&self, name: &str, pipeline: &str) {
        self.put(&format!("{DEFAULT}/pipelines/{name}"), pipeline).is(201);
    }

    #[track_caller]
    pub fn write(&self, file: &str, contents: &str) {
        self.put(&format!("{DEFAULT}/files/{file}"), contents).is(204);
    }

    #[track_caller]
    pub fn read(&self, file: &str) -> String {
        self.get(&format!("{DEFAULT}/files/{file}")).is(200).text
    }

    /// Runs a pipeline to its end.
    #[track_caller]
    pub fn run(&self, name: &str, request: Value) -> Value {
        self.post(&format!("{DEFAULT}/pipelines/{name}/runs?wait=true"), request).is(200).json()
    }

    /// Starts a run, and returns its path.
    #[track_caller]
    pub fn begin(&self, name: &str, request: Value) -> String {
        let run = self.post(&format!("{DEFAULT}/pipelines/{name}/runs"), request).json();
        format!("/api/runs/{}", run["id"].as_str().unwrap_or_else(|| panic!("{run}")))
    }

    /// Polls until a path's JSON is as wanted.
    #[track_caller]
    pub fn until(&self, path: &str, wanted: impl Fn(&Value) -> bool) -> Value {
        eventually(|| Some(self.get(path).json()).filter(&wanted))
    }

    /// Waits until a `GATED` run has a row at its gate.
    #[track_caller]
    pub fn until_at_gate(&self, run: &str) -> Value {
        self.until(run, |run| run["steps"][0]["rows_out"] == 1)
    }

    #[track_caller]
    pub fn ended(&self, run: &str) -> Value {
        self.get(&format!("{run}?wait=true")).is(200).json()
    }
}

#[track_caller]
pub fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(result) = attempt() {
            return result;
        }
        assert!(started.elapsed() < Duration::from_secs(60), "it never happened");
        thread::sleep(Duration::from_millis(20));
    }
}

/// Asserts how a run ended, and a phrase of its error.
#[track_caller]
pub fn assert_ended(run: &Value, status: &str, phrase: &str) {
    assert!(run["status"] == status && run["error"].as_str().unwrap_or("").contains(phrase), "{run}");
}

pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Answer {
    #[track_caller]
    pub fn is(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", self.text);
        self
    }

    /// Asserts that it is a problem whose detail has this phrase.
    #[track_caller]
    pub fn refuses(self, status: u16, phrase: &str) -> Self {
        let this = self.is(status);
        assert_eq!(this.headers["content-type"], "application/problem+json");
        assert!(this.json()["detail"].as_str().unwrap().contains(phrase), "no {phrase:?} in {}", this.text);
        this
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_else(|_| panic!("{}: {}", self.status, self.text))
    }
}
