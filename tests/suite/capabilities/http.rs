use super::server::Server;
use crate::sandbox::Rogue;

pub fn grant(server: &Server) -> String {
    format!(r#"grants: {{ hosts: ["{}"] }}"#, server.endpoint())
}

fn fetch(trick: &str, url: &str, settings: &str) -> Rogue {
    Rogue::new(&format!("trick: reach {trick}, url: '{url}'"), settings)
}

fn with_password(url: &str) -> String {
    url.replace("http://127", "http://ada:hunter2@127")
}

#[test]
fn a_url_in_the_config_grants_its_host() {
    let server = Server::plain();
    fetch("post", &server.url("/orders?page=2"), "").gives("200 hello");
    let request = &server.requests()[0];
    assert!(request.starts_with("POST /orders?page=2 HTTP/1.1\r\n"), "{request}");
    assert!(request.contains("x-api-key: key\r\n") && request.ends_with("\r\n\r\npayload"), "{request}");
}

#[test]
fn another_port_is_denied_until_the_suggested_grant_is_added() {
    let (server, other) = (Server::plain(), Server::plain());
    let config = format!("trick: reach get, target: '{}'", server.url("/"));
    Rogue::new(&config, &grant(&other)).fails(1, &["may not connect to", &grant(&server)]);
    assert_eq!(server.connections(), 0);
    Rogue::new(&config, &grant(&server)).gives("200 hello");
}

#[test]
fn a_redirect_to_an_ungranted_port_is_denied() {
    let (server, other) = (Server::plain(), Server::plain());
    fetch("get", &server.url(&format!("/302?to={}", other.url("/"))), "").fails(1, &[&grant(&other)]);
    fetch("get", &server.url("/302?to=file:///secret.txt"), "")
        .fails(1, &["needs an `http://` or `https://` URL"]);
    assert_eq!(other.connections(), 0);
}

#[test]
fn credentials_follow_a_redirect_only_within_an_origin() {
    let (server, other) = (Server::plain(), Server::plain());
    let url = with_password(&server.url("/307?to=/303?to=")) + &other.url("/end");
    fetch("post", &url, &grant(&other)).gives("200 hello");
    for request in server.requests() {
        assert!(request.contains("authorization: Basic YWRhOmh1bnRlcjI=\r\n"), "{request}");
        assert!(request.contains("x-api-key") && request.ends_with("payload"), "{request}");
    }
    let request = &other.requests()[0];
    assert!(request.starts_with("GET /end ") && request.contains("accept: text/plain"), "{request}");
    assert!(
        !["authorization", "x-api-key", "payload"].iter().any(|secret| request.contains(secret)),
        "{request}"
    );
}

#[test]
fn a_loop_of_redirects_ends() {
    let server = Server::plain();
    fetch("get", &server.url("/302?to="), "").fails(1, &["redirected over 10 times"]);
}

#[test]
fn no_error_repeats_a_password_or_a_query() {
    let (secure, _) = Server::secure();
    let url = with_password(&secure.url("/?key=hunter2"));
    let from_variable = |key: &str, url: &str| {
        Rogue::new(&format!("trick: reach get, {key}: '{}'", url.replace("hunter2", "${TOKEN}")), "")
    };
    from_variable("target", &url).fails(1, &["may not connect to"]);
    from_variable("url", &url).fails(1, &["the connection to", &secure.endpoint()]);
    from_variable("target", "http://ada:hunter2@[/?key=hunter2").fails(1, &["its URL is not valid"]);
    from_variable("url", "http://ada:hunter2@[/?key=hunter2").fails(2, &["expected a URL"]);
}

#[test]
fn a_connection_is_used_again_and_requests_can_overlap() {
    let server = Server::plain();
    fetch("get-together", &server.url("/pair"), "").gives("200 hello200 hello");
    let server = Server::plain();
    fetch("get-twice", &server.url("/"), "").gives("200 hello200 hello");
    assert_eq!((server.requests().len(), server.connections()), (2, 1));
}

#[test]
fn a_body_that_is_cut_short_never_ends_well() {
    let server = Server::plain();
    fetch("get-past-failure", &server.url("/cut"), "").fails(1, &["the connection to"]);
}
