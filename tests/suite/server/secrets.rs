//! Connections and webhooks, whose secrets go in and never come out.

use serde_json::json;

use super::COPY;
use super::harness::{DEFAULT, Server, assert_ended, eventually};
use crate::capabilities::server::Server as Service;
use crate::guests::guest;

const CRM: &str = "/api/projects/default/connections/crm";

/// A server whose pipeline `call` gets the URL in the variable `url`.
pub fn calling(server: Server) -> Server {
    server.put("/api/plugins/rogue", std::fs::read(guest("rogue")).unwrap()).is(201);
    let call = "parameters: { url: 'connection:crm/orders' }
steps:
- { name: one, type: generate, config: { fields: [{ name: n }], rows: [[1]] }, connections: [call] }
- { name: call, type: rogue, config: { trick: reach get, url: '${url}' }, connections: [drop] }
- { name: drop, type: discard }";
    server.save("call", call);
    server
}

#[test]
fn a_secret_reaches_its_service_and_nowhere_else() {
    let (mut server, service) = (calling(Server::start(&[])), Service::plain());
    let connection =
        json!({"url": service.url("/v2"), "token": "hunter2", "headers": {"X-Key": {"env": "CRM_TOKEN"}}});
    let saved = server.put_json(CRM, connection).is(201);
    assert_eq!(saved.json()["value"]["token"], json!({"stored": true}));
    // What was read can be written back, and keeps its secrets.
    server.with("if-match", "\"1\"").put_json(CRM, saved.json()["value"].take()).is(200);
    assert_ended(&server.run("call", json!({})), "succeeded", "");
    for part in ["GET /v2/orders ", "Bearer hunter2", "x-key: from-the-environment"] {
        assert!(service.requests()[0].contains(part), "{part}");
    }

    let misplaced =
        server.put_json(&format!("{CRM}2"), json!({"url": "http://a.test", "headers": "hunter2"})).is(422);
    let mut shown = vec![saved.text, misplaced.text];
    let paths = ["connections", "connections/crm", "archive", "runs"].map(|part| format!("{DEFAULT}/{part}"));
    shown.extend(
        paths
            .iter()
            .map(String::as_str)
            .chain(["/api/audit", "/api/backup"])
            .map(|path| server.get(path).is(200).text),
    );
    shown.push(server.kill());
    shown.push(
        String::from_utf8_lossy(&std::fs::read(server.project.path("data/catalog/db")).unwrap()).into(),
    );
    assert!(shown.iter().all(|text| !text.contains("hunter2") && !text.contains("from-the-environment")));
}

#[test]
fn a_secret_cannot_be_sent_to_another_address() {
    let server = Server::start(&[]);
    let owner = server.client("owner", json!({"default": "admin"})).with("if-match", "*");
    let at = |url: &str, token| json!({"url": url, "token": token});
    server.put_json(CRM, at("http://a.test", json!("hunter2"))).is(201);
    owner.put_json(CRM, at("http://b.test", json!({"stored": true}))).refuses(422, "send the secret");
    let from_environment = |url| at(url, json!({"env": "CRM_TOKEN"}));
    owner.put_json(CRM, from_environment("http://a.test")).refuses(403, "environment");
    owner.put_json(DEFAULT, json!({"webhook": {"env": "CRM_TOKEN"}})).refuses(403, "environment");
    server.with("if-match", "*").put_json(CRM, from_environment("http://a.test")).is(200);
    owner.put_json(CRM, from_environment("http://a.test")).is(200);
    owner.put_json(CRM, from_environment("http://b.test")).refuses(403, "environment");
}

#[test]
fn a_projects_hosts_are_those_of_its_connections_and_the_operators() {
    let [named, allowed, foreign] = [(); 3].map(|()| Service::plain());
    let server = calling(Server::start(&["--allow-host", &format!("default={}", allowed.endpoint())]));
    server.put_json(CRM, json!({"url": named.url("/"), "token": "hunter2"})).is(201);
    server.put("/api/projects/other", "").is(201);
    server.put_json("/api/projects/other/connections/theirs", json!({"url": foreign.url("/")})).is(201);
    let call = |url: &str| server.run("call", json!({"vars": {"url": url}}));
    assert_ended(&call(&named.url("/")), "succeeded", "");
    assert!(!named.requests()[0].contains("hunter2"));
    assert_ended(&call(&allowed.url("/")), "succeeded", "");
    assert_ended(&call(&foreign.url("/")), "failed", "not among the hosts");
    assert_ended(&call("connection:theirs"), "failed", "no connection `theirs`");
    assert_eq!(foreign.connections(), 0);
}

#[test]
fn the_webhook_hears_once_of_a_run_that_failed() {
    let (server, service) = (Server::start(&[]), Service::plain());
    let saved =
        server.with("if-match", "*").put_json(DEFAULT, json!({"webhook": service.url("/hunter2")})).is(200);
    assert!(!saved.text.contains("hunter2"));
    server.save("copy", COPY);
    server.write("in.csv", "n\n1\n");
    server.run("copy", json!({}));
    let failed = server.run("copy", json!({"vars": {"input": "<!channel>"}, "retries": 1, "backoff": "1ms"}));
    let requests = eventually(|| Some(service.requests()).filter(|requests| !requests.is_empty()));
    let (head, body) = requests[0].split_once("\r\n\r\n").unwrap();
    let body: serde_json::Value = serde_json::from_str(body).unwrap();
    assert!(
        head.starts_with("POST /hunter2 ") && body["text"].as_str().unwrap().contains("&lt;!channel&gt;")
    );
    assert_eq!((&body["run"], requests.len()), (&failed, 1));
}
