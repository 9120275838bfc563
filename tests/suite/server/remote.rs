//! The commands that drive a server, with import, export, backup and HTTPS.

use serde_json::json;

use super::harness::{ADMIN, DEFAULT, Server, assert_ended};
use super::secrets::calling;
use super::{COPY, GATED, SMALL, stamp, stamped};
use crate::capabilities::server::Server as Service;
use crate::project::{Outcome, Project};

fn remote(server: &Server, arguments: &[&str]) -> Outcome {
    let mut command = server.project.command(&["remote"]);
    command.args(arguments).env("SAMOVAR_SERVER", &server.process.url).env("SAMOVAR_TOKEN", ADMIN);
    Outcome::of(command.env("SSL_CERT_FILE", server.project.path("cert.pem")), b"")
}

#[test]
fn a_project_is_pushed_run_and_pulled_over_https() {
    let issued = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let project = Project::new("")
        .with("cert.pem", issued.cert.pem())
        .with("key.pem", issued.signing_key.serialize_pem())
        .with("stamp.wasm", stamp(1))
        .with("git/gated.yaml", GATED)
        .with("git/gate", "")
        .with("git/out/.gitkeep", "")
        .with("git/.env", "PASSWORD=hunter2")
        .with("git/lookup.yaml", "a: 1")
        .with("git/project.yaml", "variables: { output: out/stamp.csv }")
        .with("git/schedules.yaml", "yearly: { pipeline: gated, cron: 0 0 1 1 *, run: { retries: 2 } }")
        .with("git/connections.yaml", "crm: { url: 'https://a.test', token: hunter2 }");
    let server = Server::start_in(project, &["--tls-cert", "cert.pem", "--tls-key", "key.pem"]);
    assert!(server.process.url.starts_with("https://"));
    let remote = |arguments: &[&str]| remote(&server, &[arguments, &["--project", "sales"]].concat());
    remote(&["upload", "stamp", "stamp.wasm"]).succeeds();
    assert_eq!(
        remote(&["push", "git"]).succeeds().stdout,
        "pipelines: 1, connections: 1, schedules: 1, files: 3\n"
    );
    remote(&["run", "gated"]).exits(0, &["succeeded"]);
    remote(&["run", "gated", "--var", "gate=shut", "--timeout", "50ms", "--retries", "0"])
        .exits(1, &["time-out"]);
    remote(&["run", "gone"]).exits(2, &["no pipeline `gone`"]);
    let id = remote(&["run", "gated", "--var", "gate=shut", "--detach"]).succeeds().stdout;
    assert_eq!(remote(&["cancel", id.trim()]).succeeds().stdout, "cancelled\n");
    remote(&["follow", id.trim()]).exits(1, &["cancelled the run"]);

    remote(&["pull", "git"]).exits(2, &["--overwrite"]);
    remote(&["pull", "pulled"]).succeeds();
    let pulled = |name: &str| server.project.read(&format!("pulled/{name}"));
    assert_eq!(
        [pulled("gated.yaml"), pulled("out/stamp.csv"), pulled("lookup.yaml")],
        [GATED, &stamped(1), "a: 1"]
    );
    assert_eq!(pulled("connections.yaml"), "crm:\n  url: https://a.test\n  token:\n    stored: true\n");
    assert!(!server.project.path("pulled/.env").exists());
    remote(&["push", "pulled"]).succeeds();
    server.project.samovar(&["run", "pulled/gated.yaml", "--plugin", "stamp.wasm"]).succeeds();
}

#[test]
fn a_followed_run_shows_its_log() {
    let server = Server::start(&[]);
    server.save(
        "p",
        &SMALL.replace(
            "[drop] }",
            "[say] }\n- { name: say, type: log, config: { message: hello }, connections: [drop] }",
        ),
    );
    remote(&server, &["run", "p"]).exits(0, &["[say] hello", "succeeded"]);
}

#[test]
fn an_import_with_a_fault_changes_nothing() {
    let server = Server::start(&[]);
    for (name, contents) in
        [("good.yaml", COPY), ("in.csv", "n\n"), ("schedules.yaml", "s: { pipeline: gone, cron: '@daily' }")]
    {
        server.project.write(&format!("git/{name}"), contents);
    }
    remote(&server, &["push", "git"]).exits(2, &["the schedule `s`: there is no pipeline `gone`"]);
    server.project.write("git/bad.yaml", "steps:\n- { name: a }");
    remote(&server, &["push", "git"]).exits(2, &["bad.yaml: line 2"]);

    server.project.write("git/a/prod.yaml", "crm: { url: 'https://a.test', token: hunter2 }");
    remote(&server, &["push", "git"]).exits(2, &["a/prod.yaml: as data, its secrets would be open"]);

    let mut header = tar::Header::new_gnu();
    header.set_entry_type(tar::EntryType::Symlink);
    header.set_size(0);
    let mut archive = tar::Builder::new(Vec::new());
    archive.append_link(&mut header, "link", "../../key").unwrap();
    server
        .put(&format!("{DEFAULT}/archive"), archive.into_inner().unwrap())
        .refuses(422, "only files and folders");
    server.put(&format!("{DEFAULT}/archive"), COPY).refuses(422, "tar file");
    for part in ["pipelines", "files"] {
        assert_eq!(server.get(&format!("{DEFAULT}/{part}")).json(), json!([]));
    }
}

#[test]
fn a_backup_restores_all_but_the_key() {
    let (server, service) = (calling(Server::start(&[])), Service::plain());
    server
        .put_json(&format!("{DEFAULT}/connections/crm"), json!({"url": service.url("/"), "token": "hunter2"}))
        .is(201);
    server.write("deep/in.csv", "n\n1\n");
    let run = server.run("call", json!({}));
    remote(&server, &["backup", "backup.tar"]).succeeds();
    let backup = std::fs::read(server.project.path("backup.tar")).unwrap();

    let restore = |backup: &[u8]| {
        let project = Project::new("").with("backup.tar", backup);
        let outcome = project.samovar(&["restore", "backup.tar", "--data", "data"]);
        (project, outcome)
    };
    let (project, outcome) = restore(&backup[..backup.len() - 2000]);
    outcome.exits(2, &["not a whole Samovar backup"]);
    assert_eq!(project.path("data").read_dir().unwrap().count(), 0);
    server.project.samovar(&["restore", "backup.tar", "--data", "data"]).exits(2, &["not empty"]);

    let key = server.project.path("data/key");
    let restored = Server::start_in(restore(&backup).0, &["--key-file", key.to_str().unwrap()]);
    assert_eq!(restored.get(&format!("{DEFAULT}/runs")).json()["items"], json!([run]));
    assert_eq!(restored.read("deep/in.csv"), "n\n1\n");
    assert_ended(&restored.run("call", json!({})), "succeeded", "");
    assert!(service.requests()[1].contains("Bearer hunter2"));

    let mut keyless = Server::start_in(restore(&backup).0, &[]);
    assert_ended(&keyless.run("call", json!({})), "failed", "write the secret again");
    assert!(keyless.kill().contains("there is no key"));
}
