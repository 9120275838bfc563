use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};

use super::SMALL;
use super::harness::{DEFAULT, Server, eventually};

const EVERY_SECOND: &str = "* * * * * *";

fn schedule(server: &Server, name: &str, schedule: Value) {
    server.put_json(&format!("{DEFAULT}/schedules/{name}"), schedule).is(201);
}

fn runs(server: &Server, schedule: &str) -> usize {
    server.get(&format!("{DEFAULT}/runs?schedule={schedule}")).json()["items"].as_array().unwrap().len()
}

#[test]
fn a_schedule_shows_its_times_and_is_checked() {
    let (server, path) = (Server::start(&[]), &format!("{DEFAULT}/schedules/s"));
    server.save("small", SMALL);
    for (change, phrase) in [
        (json!({"pipeline": "none", "cron": "* * * * *"}), "no pipeline `none`"),
        (json!({"pipeline": "small", "cron": "61 * * * *"}), "not a cron pattern"),
        (json!({"pipeline": "small", "cron": "0 0 30 2 *"}), "no time to come"),
        (json!({"pipeline": "small", "cron": "* * * * *", "timezone": "Mars/Olympus"}), "not a time zone"),
    ] {
        server.put_json(path, change).refuses(422, phrase);
    }
    schedule(&server, "s", json!({"pipeline": "small", "cron": "30 9 1 1 *", "timezone": "Asia/Shanghai"}));
    assert!(server.get(path).json()["next"][4].as_str().unwrap().ends_with("-01-01T01:30:00.000Z"));
    server.delete(&format!("{DEFAULT}/pipelines/small")).refuses(409, "`s`");
}

#[test]
fn each_overlap_rule_holds() {
    let server = Server::with_gate(&[]);
    let stuck = "steps:
    - { name: one, type: generate, config: { fields: [{ name: n }], rows: [[1]] }, connections: [wait] }
    - { name: wait, type: stamp, config: { gate: '${gate}' }, connections: [drop] }
    - { name: drop, type: discard }";
    server.save("stuck", stuck);
    // Two times, two seconds apart, and then no more for a minute.
    let second = (jiff::Timestamp::now().as_second() + 3) % 60;
    let cron = format!("{second},{} * * * * *", (second + 2) % 60);
    let rule = |overlap| json!({"pipeline": "stuck", "cron": cron, "overlap": overlap, "run": {"vars": {"gate": "gate"}}});
    schedule(&server, "paused", json!({"pipeline": "stuck", "cron": EVERY_SECOND, "paused": true}));
    // In the order in which they fire, so that when the last has fired all have.
    for (name, overlap) in [("a-skip", "skip"), ("b-wait", "wait"), ("c-allow", "allow")] {
        schedule(&server, name, rule(overlap));
    }
    let counts = || ["a-skip", "b-wait", "c-allow", "paused"].map(|name| runs(&server, name));
    eventually(|| (runs(&server, "c-allow") == 2).then_some(()));
    sleep(Duration::from_millis(300));
    assert_eq!(counts(), [1, 1, 2, 0]);
    server.write("gate", "");
    eventually(|| (counts() == [1, 2, 2, 0]).then_some(()));
}

#[test]
fn missed_times_are_made_up_once_or_skipped() {
    let mut server = Server::start(&[]);
    server.save("small", SMALL);
    let second = (jiff::Timestamp::now().as_second() + 3) % 60;
    let cron = format!("{second},{} * * * * *", (second + 1) % 60);
    for missed in ["once", "skip"] {
        schedule(
            &server,
            missed,
            json!({"pipeline": "small", "cron": cron, "missed": missed, "overlap": "allow"}),
        );
    }
    server.kill();
    sleep(Duration::from_millis(4200));
    server.restart();
    server.until(&format!("{DEFAULT}/runs"), |page| page["items"][0]["status"] == "succeeded");
    assert_eq!([runs(&server, "once"), runs(&server, "skip")], [1, 0]);
}
