//! Named connections at the command line.

use crate::capabilities::server::Server;
use crate::sandbox::Rogue;

fn connected(config: &str, settings: &str, connections: &str) -> Rogue {
    let rogue = Rogue::new(config, settings);
    rogue.project.write("connections.yaml", connections);
    rogue
}

#[test]
fn the_host_adds_the_address_and_the_credentials() {
    let server = Server::plain();
    let url = server.url("/v2");
    let file = format!("crm: {{ url: '{url}', token: {{ env: PASSWORD }}, headers: {{ X-Api-Key: mine }} }}");
    connected("trick: reach get, url: 'connection:crm/orders?n=1'", "", &file).gives("200 hello");
    let request = &server.requests()[0];
    for part in ["GET /v2/orders?n=1 ", "authorization: Bearer hunter2\r", "x-api-key: mine\r"] {
        assert!(request.contains(part), "{request}");
    }
    assert!(!request.contains("x-api-key: key"), "{request}");
}

#[test]
fn a_user_and_password_are_basic_authentication() {
    let server = Server::plain();
    let file = format!("crm: {{ url: '{}', user: Aladdin, password: open sesame }}", server.url("/"));
    connected("trick: reach get, url: 'connection:crm'", "", &file).gives("200 hello");
    assert!(server.requests()[0].contains("Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ=="));
}

#[test]
fn a_socket_can_name_a_connection() {
    let file = format!("cache: {{ url: 'tcp://{}' }}", Server::plain().endpoint());
    let trick = "trick: reach tcp, target: 'connection:cache:0'";
    connected(trick, "grants: { connections: [cache] }", &file).gives("hello");
    connected(trick, "", &file).fails(1, &[r#"`grants: { connections: ["cache"] }`"#]);
}

#[test]
fn a_connection_grants_nothing_but_itself() {
    let (server, other) = (Server::plain(), Server::plain());
    let file = format!("crm: {{ url: '{}', token: hunter2 }}", server.url("/"));
    connected("trick: reach get, target: 'connection:crm'", "", &file)
        .fails(1, &["may not use the connection"]);
    let direct = format!("trick: reach get, target: '{}'", server.url("/"));
    connected(&direct, "grants: { connections: [crm] }", &file).fails(1, &["may not connect"]);
    assert_eq!(server.connections(), 0);

    let redirected = format!("trick: reach get, url: 'connection:crm/302?to={}'", other.url("/"));
    connected(&redirected, "", &file).fails(1, &["may not connect"]);
    connected(&redirected, &format!("grants: {{ hosts: ['{}'] }}", other.endpoint()), &file)
        .gives("200 hello");
    assert!(other.requests().iter().all(|request| !request.contains("hunter2")));
}

#[test]
fn faults_in_the_file_are_named_without_its_secrets() {
    for (file, phrase) in [
        ("crn: { url: 'http://a.test' }", "did you mean `crn`?"),
        ("crm: http://me:hunter2@a.test", "connections.yaml:1: expected"),
        ("crm: { url: 'http://me:hunter2@a.test' }", "move the credentials"),
        ("crm: { url: 'http://a.test', pasword: hunter2 }", "did you mean `password`?"),
        ("crm: { url: 'http://a.test', token: { env: NOT_SET } }", "`NOT_SET` is not set"),
    ] {
        connected("url: 'connection:crm'", "", file).fails(2, &[phrase]);
    }
}
