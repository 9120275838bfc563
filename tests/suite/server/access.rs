//! Tokens, roles, limits and the audit log.

use std::collections::BTreeSet;
use std::io::Read;

use serde_json::json;

use super::SMALL;
use super::harness::{Client, DEFAULT, Process, Server};
use crate::project::Project;

/// The callers, each of whom can do all that those before can.
const CALLERS: [&str; 6] = ["nobody", "stranger", "viewer", "operator", "admin", "root"];

/// Each operation, and the first caller who may use it. `monitor` is a viewer of every project.
const OPERATIONS: &str = "
    nobody   GET /healthz
    stranger GET /api/me /api/steps /api/openapi.json /api/plugins /api/plugins/{name} /api/projects
    viewer   GET ~ ~/archive ~/pipelines ~/pipelines/{name} ~/pipelines/{name}/versions ~/files ~/files/{path}
    viewer   GET ~/connections ~/connections/{name} ~/schedules ~/schedules/{name} ~/runs
    viewer   GET /api/runs/{id} /api/runs/{id}/events
    operator PUT ~/files/{path}
    operator DELETE ~/files/{path}
    operator POST ~/pipelines/{name}/runs /api/runs/{id}/cancel
    admin    PUT ~ ~/archive ~/pipelines/{name} ~/connections/{name} ~/schedules/{name}
    admin    DELETE ~/pipelines/{name} ~/connections/{name} ~/schedules/{name}
    admin    POST ~/check ~/preview
    monitor  GET /metrics
    root     GET /api/audit /api/backup /api/tokens
    root     POST /api/tokens /api/plugins/{name}/rollback
    root     PUT /api/plugins/{name}
    root     DELETE ~ /api/tokens/{name} /api/plugins/{name}";

#[test]
fn every_route_admits_just_the_roles_that_it_should() {
    let server = Server::start(&[]);
    server.save("small", SMALL);
    let run = server.run("small", json!({}))["id"].as_str().unwrap().to_owned();
    let mut clients = vec![("nobody", Client::new(&server.process.url, ""))];
    clients.push(("nobody", Client::new(&server.process.url, "not-a-token")));
    clients.push(("stranger", server.client("stranger", json!({"other": "admin"}))));
    clients.extend(
        ["viewer", "operator", "admin"]
            .map(|role| (role, server.client(&format!("a {role}"), json!({"default": role})))),
    );
    clients.push(("monitor", server.client("monitor", json!({"*": "viewer"}))));
    clients.push(("root", server.client("root", json!({"*": "admin"}))));
    let rank = |caller: &str| CALLERS.iter().position(|&known| known == caller);
    let may = |caller, least| match (caller, least) {
        (_, "monitor") => matches!(caller, "monitor" | "root"),
        ("monitor", _) => rank("viewer") >= rank(least),
        _ => rank(caller) >= rank(least),
    };

    let mut covered = BTreeSet::new();
    for line in OPERATIONS.trim().lines() {
        let [least, method, routes @ ..] = &line.split_whitespace().collect::<Vec<_>>()[..] else { panic!() };
        for route in routes.iter().map(|route| route.replace('~', "/api/projects/{project}")) {
            let path = route.replace("{project}", "default").replace("{id}", &run).replace(['{', '}'], "");
            for (caller, client) in &clients {
                let status = client.try_send(method, &path, b"").unwrap().status;
                let refusal = if *caller == "nobody" { 401 } else { 403 };
                let is_right = if may(*caller, *least) {
                    ![401, 403, 405].contains(&status) && status < 500
                } else {
                    status == refusal
                };
                assert!(is_right, "{method} {path} answers {caller} with {status}");
            }
            covered.insert(format!("{} {route}", method.to_lowercase()));
        }
    }
    let document = server.get("/api/openapi.json").json();
    let paths = document["paths"].as_object().unwrap().iter();
    let described = paths.flat_map(|(path, item)| {
        item.as_object().unwrap().keys().map(move |method| format!("{method} {path}"))
    });
    assert_eq!(covered, described.collect());
}

#[test]
fn the_first_start_shows_an_admin_token_once() {
    let project = Project::new("");
    let start = || {
        let mut process = Process::start(project.command(&["serve"]).env_remove("SAMOVAR_ADMIN_TOKEN"));
        let stdout = process.child.stdout.take().unwrap();
        (process, stdout)
    };
    let shown = |(process, mut stdout): (Process, std::process::ChildStdout)| {
        drop(process);
        let mut text = String::new();
        stdout.read_to_string(&mut text).map(|_| text).unwrap()
    };
    let token = shown(start()).split_whitespace().last().unwrap().to_owned();
    let second = start();
    assert_eq!(Client::new(&second.0.url, &token).get("/api/me").json()["roles"], json!({"*": "admin"}));
    assert_eq!(shown(second), "");
    let catalog = std::fs::read(project.path(".samovar/catalog/db")).unwrap();
    assert!(!String::from_utf8_lossy(&catalog).contains(&token));
}

#[test]
fn a_revoked_or_expired_token_is_refused() {
    let server = Server::start(&[]);
    let client = server.client("ci", json!({"default": "viewer"}));
    client.get("/api/me").is(200);
    server.delete("/api/tokens/ci").is(204);
    client.get("/api/me").refuses(401, "revoked");
    let old = server.post(
        "/api/tokens",
        json!({"name": "old", "roles": {"*": "admin"}, "expires": "2020-01-01T00:00:00Z"}),
    );
    Client::new(&server.process.url, old.json()["secret"].as_str().unwrap())
        .get("/api/me")
        .refuses(401, "expired");
    server.delete("/api/tokens/admin").refuses(409, "first make another");
}

#[test]
fn changes_and_refusals_are_audited() {
    let server = Server::start(&[]);
    let viewer = server.client("eve", json!({"default": "viewer"}));
    viewer.get(&format!("{DEFAULT}/pipelines")).is(200);
    viewer.put(&format!("{DEFAULT}/pipelines/p"), SMALL).refuses(403, "the admin role");
    server.save("p", SMALL);
    let page = server.get("/api/audit?limit=2").json();
    let entries = page["items"]
        .as_array()
        .unwrap()
        .iter()
        .map(|entry| json!([entry["by"], entry["action"], entry["status"], entry["from"]]));
    let action = format!("PUT {DEFAULT}/pipelines/p");
    assert_eq!(
        entries.collect::<Vec<_>>(),
        [json!(["admin", action, 201, "127.0.0.1"]), json!(["eve", action, 403, "127.0.0.1"])]
    );
    let rest = server.get(&format!("/api/audit?before={}", page["next"].as_str().unwrap())).json();
    assert_eq!((&rest["items"][0]["action"], &rest["next"]), (&json!("POST /api/tokens"), &json!(null)));
}

#[test]
fn bodies_and_rates_have_limits() {
    let server = Server::start(&["--rate", "1", "--max-upload", "1KiB"]);
    let other = server.client("other", json!({}));
    server.put(&format!("{DEFAULT}/files/big"), [0; 1025]).refuses(413, "1KiB");
    let refused = (0..100).map(|_| server.get("/api/me")).find(|answer| answer.status != 200).unwrap();
    assert_eq!(refused.refuses(429, "1 requests a second").headers["retry-after"], "1");
    other.get("/api/me").is(200);
    other.get("/api/nothing").refuses(404, "no such route");
    other.delete("/api/me").refuses(405, "other methods");
}

#[test]
fn a_server_refuses_a_folder_that_it_cannot_safely_use() {
    let mut server = Server::start(&[]);
    let serve = |server: &Server, options: &[&str]| {
        server.project.samovar(&[&["serve", "--listen", "127.0.0.1:0"], options].concat())
    };
    serve(&server, &["--data", "data"]).exits(2, &["another server is using"]);
    server.kill();
    serve(&server, &["--data", "."]).exits(2, &["holds other files"]);
    for folder in ["default=.", "default=data/projects"] {
        serve(&server, &["--data", "data", "--allow-folder", folder]).exits(2, &["the server's own files"]);
    }
    server.project.write("data/format", "2\n");
    serve(&server, &["--data", "data"]).exits(2, &["format 2"]);
}
