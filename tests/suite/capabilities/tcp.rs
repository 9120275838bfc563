use super::http::grant;
use super::server::Server;
use crate::project::Outcome;
use crate::sandbox::Rogue;

#[test]
fn a_socket_connects_only_to_a_granted_port() {
    let (server, other) = (Server::plain(), Server::plain());
    let config = format!("trick: reach tcp, target: '{}'", server.endpoint());
    Rogue::new(&config, &grant(&other)).fails(1, &["may not connect to", &grant(&server)]);
    assert_eq!(server.connections(), 0);
    Rogue::new(&config, &grant(&server)).gives("hello");
}

#[test]
fn a_grant_needs_a_port() {
    Rogue::new("", "grants: { hosts: [localhost] }").fails(2, &["`host:port`", "needs a port"]);
}

#[test]
fn tls_verifies_the_authority_and_the_name() {
    let (server, certificate) = Server::secure();
    for (trick, scheme, result) in [("tls", "", "hello"), ("get", "https://", "200 hello")] {
        let rogue =
            |host| Rogue::new(&format!("trick: reach {trick}, url: '{scheme}{host}:{}'", server.port), "");
        let trusting = |rogue: &Rogue| {
            rogue.project.write("ca.pem", &certificate);
            Outcome::of(rogue.command().env("SSL_CERT_FILE", "ca.pem"), b"")
        };
        let named = rogue("localhost");
        named.fails(1, &["from an unknown authority", "SSL_CERT_FILE"]);
        trusting(&rogue("127.0.0.1")).exits(1, &["TLS with", "not valid for name"]);
        trusting(&named).succeeds();
        assert_eq!(named.project.read("out.csv"), format!("result\n{result}\n{result}\n"));
    }
}
