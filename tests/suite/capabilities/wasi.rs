use std::io::{BufRead, BufReader};

use super::files::{WAYS_OUT, in_data};
use super::http::grant;
use super::server::Server;
use crate::project::Outcome;
use crate::sandbox::Rogue;

#[test]
fn there_is_no_environment_argument_or_standard_input() {
    Rogue::new("trick: wasi surroundings", "").gives("0 variables and 0 arguments and 0 bytes");
}

#[test]
fn what_is_printed_goes_to_the_log_as_text() {
    let lines = ["[rogue] one line\n", "[rogue] \\u{1b}[2Jwiped\n", "warning: [rogue] last words\n"];
    assert_eq!(Rogue::new("trick: wasi print", "").gives("done").exits(0, &lines).stdout, "");
}

#[test]
fn a_granted_folder_can_be_read() {
    in_data("wasi file read", "data/open.txt").gives("public");
    let config = "trick: wasi file read, target: data/open.txt";
    Rogue::new(config, "")
        .fails(1, &["may not read `data/open.txt` through WASI", r#"`grants: { read: ["data"] }`"#]);
    Rogue::new(config, "grants: { read: [.] }").gives("public");
}

#[test]
fn no_path_leads_out_of_a_granted_folder() {
    for path in WAYS_OUT.iter().chain(&["/tmp/../secret.txt"]) {
        // A project under the host's `/tmp` is hidden by the guest's own, where the file is just missing.
        let is_hidden = path.starts_with("ROOT") && std::env::temp_dir().starts_with("/tmp");
        let phrase = if is_hidden { "no-entry" } else { "warning: [rogue] the step may not" };
        in_data("wasi file read", path).fails(1, &[phrase]);
    }
}

#[test]
fn nothing_outside_scratch_can_be_changed() {
    for (trick, path) in [("write", "data/new.txt"), ("write", "secret.txt"), ("truncate", "data/open.txt")] {
        in_data(&format!("wasi file {trick}"), path).fails(1, &["only under `/tmp`"]);
    }
    for trick in ["wasi file delete", "wasi file move"] {
        in_data(trick, "data/open.txt").fails(1, &["only under `/tmp`"]);
    }
    in_data("wasi file write", "/tmp/../escaped").fails(1, &["not-permitted"]);
    in_data("wasi file link", "data/open.txt").fails(1, &["may not make links"]);
    in_data("wasi file symlink", "/tmp/up").fails(1, &["may not make links"]);
}

#[test]
fn scratch_is_cleared_after_a_kill_but_not_while_in_use() {
    let sleeper = Rogue::new("trick: wasi file write-then-sleep, target: /tmp/a", "");
    let mut child = sleeper.command().spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().contains("asleep")));

    let later = Rogue::new("trick: wasi file write, target: /tmp/a", "");
    let run_later =
        || Outcome::of(later.command().env("TMPDIR", sleeper.project.path("temp")), b"").succeeds();
    run_later();
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(sleeper.litter(), 1);
    run_later();
    assert_eq!(sleeper.litter(), 0);
    later.gives("mine");
}

#[test]
fn http_and_sockets_reach_only_a_granted_port() {
    for (trick, result) in [("get", "200 hello"), ("tcp", "hello")] {
        let (server, other) = (Server::plain(), Server::plain());
        let config = format!("trick: wasi net {trick}, target: '{}'", server.endpoint());
        Rogue::new(&config, &grant(&other)).fails(1, &["may not connect to", &grant(&server)]);
        assert_eq!(server.connections(), 0);
        Rogue::new(&config, &grant(&server)).gives(result);
    }
}

#[test]
fn only_a_granted_name_is_looked_up() {
    let (server, other) = (Server::plain(), Server::plain());
    let config = format!("trick: wasi net tcp, target: 'localhost:{}'", server.port);
    let by_name = |server: &Server| format!("grants: {{ hosts: ['localhost:{}'] }}", server.port);
    Rogue::new(&config, "").fails(1, &["may not look up `localhost`", r#"hosts: ["localhost:PORT"]"#]);
    Rogue::new(&config, &by_name(&other)).fails(1, &[&format!(r#"hosts: ["localhost:{}"]"#, server.port)]);
    assert_eq!(server.connections(), 0);
    Rogue::new(&config, &by_name(&server)).gives("hello");
}

#[test]
fn listening_and_udp_are_denied() {
    Rogue::new("trick: wasi net listen, url: '127.0.0.1:0'", "").fails(1, &["may not listen"]);
    Rogue::new("trick: wasi net udp, url: '127.0.0.1:0'", "").fails(1, &["may not use UDP"]);
}
