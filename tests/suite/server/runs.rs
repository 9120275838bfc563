use rustix::process::Signal;
use serde_json::{Value, json};

use super::harness::{Answer, DEFAULT, Server, assert_ended, eventually};
use super::{COPY, SMALL, stamped};

fn to(output: &str) -> Value {
    json!({"vars": {"output": output}})
}

#[test]
fn a_run_reports_its_counts_and_is_measured() {
    let server = Server::start(&[]);
    server.save("copy", COPY);
    server.write("in.csv", "n\n1\n2\n");
    let run = server.run("copy", json!({}));
    assert_eq!(
        json!([run["status"], run["attempts"], run["steps"][1]["rows_in"]]),
        json!(["succeeded", 1, 2])
    );
    let metrics = server.get("/metrics").text;
    assert!(
        metrics
            .contains(r#"samovar_rows_read_total{project="default",pipeline="copy",status="succeeded"} 2"#),
        "{metrics}"
    );
}

#[test]
fn a_cancelled_or_timed_out_run_writes_nothing() {
    let server = Server::with_gate(&[]);
    let run = server.begin("gated", json!({"vars": {"spin": true}, "retries": 3}));
    server.until_at_gate(&run);
    assert_ended(
        &server.post(&format!("{run}/cancel?wait=true"), json!({})).is(200).json(),
        "cancelled",
        "`admin`",
    );
    assert_ended(&server.run("gated", json!({"timeout": "100ms"})), "failed", "time-out of 100ms");
    assert_eq!(server.project.path("data/projects/default").read_dir().unwrap().count(), 0);
}

#[test]
fn a_failure_is_retried_but_a_mistake_is_not() {
    let server = Server::start(&[]);
    server.save("copy", COPY);
    let spent = server.run("copy", json!({"retries": 2, "backoff": "1ms"}));
    assert_eq!(json!([spent["status"], spent["attempts"]]), json!(["failed", 3]));
    assert_eq!(
        server.run("copy", json!({"retries": 2, "backoff": "1ms", "vars": {"inptu": "x"}}))["attempts"],
        1
    );

    let run = server.begin("copy", json!({"retries": 20, "backoff": "20ms"}));
    server.until(&run, |run| run["attempts"].as_u64() >= Some(2));
    server.write("in.csv", "n\n1\n");
    let ended = server.ended(&run);
    assert_eq!(json!([ended["status"], ended["error"]]), json!(["succeeded", null]));
    let log = server.get(&format!("{run}/events")).text;
    assert!(log.contains("again in 20ms"), "{log}");
}

#[test]
fn runs_wait_for_a_slot_in_a_bounded_queue() {
    let server = Server::with_gate(&["--concurrency", "1", "--queue", "2"]);
    let first = server.begin("gated", to("1.csv"));
    server.until_at_gate(&first);
    let [second, third] = ["2.csv", "3.csv"].map(|output| server.begin("gated", to(output)));
    server.post(&format!("{DEFAULT}/pipelines/gated/runs"), json!({})).refuses(429, "queue is full");
    let cancelled = server.post(&format!("{third}/cancel?wait=true"), json!({})).json();
    assert_eq!(json!([cancelled["status"], cancelled["attempts"]]), json!(["cancelled", 0]));
    assert_eq!(server.get(&second).json()["status"], "queued");
    server.write("gate", "");
    assert_ended(&server.ended(&second), "succeeded", "");
}

#[test]
fn runs_wait_for_memory() {
    let server = Server::with_gate(&["--memory", "100MiB"]);
    server.save("small", SMALL);
    server.post(&format!("{DEFAULT}/pipelines/small/runs"), json!({"memory": "1GiB"})).refuses(422, "100MiB");
    let first = server.begin("gated", json!({"memory": "60MiB"}));
    server.until_at_gate(&first);
    assert_ended(&server.run("small", json!({"memory": "40MiB"})), "succeeded", "");
    let large = server.begin("small", json!({"memory": "41MiB"}));
    // Long enough for it to have run, had it been let in.
    std::thread::sleep(std::time::Duration::from_millis(300));
    assert_eq!(server.get(&large).json()["status"], "queued");
    server.write("gate", "");
    assert_ended(&server.ended(&large), "succeeded", "");
}

#[test]
fn an_idempotency_key_starts_one_run() {
    let mut server = Server::start(&[]);
    server.save("small", SMALL);
    let start =
        |server: &Server| server.with("idempotency-key", "order 1").run("small", json!({}))["id"].clone();
    let ids = std::thread::scope(|scope| {
        [(); 8].map(|()| scope.spawn(|| start(&server))).map(|run| run.join().unwrap())
    });
    server.kill();
    server.restart();
    assert!(ids.iter().all(|id| *id == start(&server)));
    assert_eq!(server.get(&format!("{DEFAULT}/runs")).json()["items"].as_array().unwrap().len(), 1);
    let other = server
        .with("idempotency-key", "order 1")
        .post(&format!("{DEFAULT}/pipelines/small/runs"), json!({"retries": 1}));
    other.refuses(422, "another request");
}

#[test]
fn only_an_admin_may_splice_in_code() {
    let server = Server::start(&[]);
    server.save(
        "p",
        &format!("parameters: {{ n: 1, code: {{ default: 'n > ${{n}}', splice: true }} }}\n{SMALL}"),
    );
    let operator = server.client("operator", json!({"default": "operator"}));
    for name in ["code", "n"] {
        let request = json!({"vars": {name: "1 or true"}});
        operator
            .post(&format!("{DEFAULT}/pipelines/p/runs"), request.clone())
            .refuses(403, "`code` is spliced");
        operator.run("p", json!({"vars": {name: "-5"}}));
        server.run("p", request);
    }
}

#[test]
fn history_is_paged_filtered_and_trimmed() {
    let mut server = Server::start(&["--max-runs", "3"]);
    server.save("small", SMALL);
    server.save("copy", COPY);
    let run = |name| server.run(name, json!({"retries": 1, "backoff": "1ms"}))["id"].clone();
    let ids = ["copy", "small", "small", "copy", "small"].map(run);
    let list = |server: &Server, query: &str| {
        let page = server.get(&format!("{DEFAULT}/runs?{query}")).is(200).json();
        (
            page["items"].as_array().unwrap().iter().map(|run| run["id"].clone()).collect::<Value>(),
            page["next"].clone(),
        )
    };
    assert_eq!(list(&server, "status=failed"), (json!([ids[3], ids[0]]), json!(null)));
    assert_eq!(list(&server, "pipeline=small&limit=2"), (json!([ids[4], ids[2]]), ids[2].clone()));
    assert_eq!(
        list(&server, &format!("pipeline=small&before={}", ids[2].as_str().unwrap())).0,
        json!([ids[1]])
    );
    assert_eq!(list(&server, "until=2020-01-01T00:00:00Z").0, json!([]));

    server.kill();
    server.restart();
    let logs = || server.project.path("data/logs").read_dir().unwrap().count();
    eventually(|| (list(&server, "").0 == json!([ids[4], ids[3], ids[2]]) && logs() == 1).then_some(()));
}

/// Each event's name, id and data.
fn events(answer: Answer) -> Vec<(String, String, Value)> {
    let event = |text: &str| {
        let field = |name| text.lines().find_map(|line| line.strip_prefix(name)).map(str::to_owned);
        Some((field("event: ")?, field("id: ")?, serde_json::from_str(&field("data: ")?).unwrap()))
    };
    answer.is(200).text.split("\n\n").filter_map(event).collect()
}

#[test]
fn events_resume_and_a_listener_that_never_reads_holds_nothing_up() {
    let server = Server::with_gate(&[]);
    let chatty = "steps:
    - { name: rows, type: generate, config: { fields: [{ name: n }], rows: [[1]], repeat: 100000 }, connections: [wait] }
    - { name: wait, type: stamp, config: { gate: gate }, connections: [say] }
    - { name: say, type: log, config: { limit: 100000, fields: [n] }, connections: [drop] }
    - { name: drop, type: discard }";
    server.save("chatty", chatty);
    let run = server.begin("chatty", json!({}));
    let path = format!("{run}/events");
    let _stalled = server.open("GET", &path, b"").unwrap();
    let mut live = server.open("GET", &path, b"").unwrap();
    server.until(&run, |run| run["steps"][1]["rows_in"].as_u64() > Some(0));
    server.write("gate", "");
    assert_ended(&server.ended(&run), "succeeded", "");

    let text = std::io::read_to_string(live.body_mut().as_reader()).unwrap();
    let all = events(Answer { status: 200, headers: Default::default(), text });
    assert!(all.iter().any(|(name, _, run)| name == "run" && run["status"] == "running"));
    assert_eq!(all.last().unwrap().2["status"], "succeeded");
    let lines: Vec<_> = all.into_iter().filter(|(name, ..)| name == "log").collect();
    assert_eq!(lines.len(), 100_000);
    let rest = events(server.with("last-event-id", &lines[99_989].1).get(&path));
    assert_eq!((&rest[..10], rest.len()), (&lines[99_990..], 11));
}

#[test]
fn a_hop_into_a_stuck_step_fills() {
    let server = Server::with_gate(&[]);
    server.save("stuck", &super::GATED.replace("rows: [[1]]", "rows: [[1]], repeat: 100000000"));
    let run = server.begin("stuck", json!({}));
    let run = server.until(&run, |run| run["steps"][1]["inputs"][0]["fill"] == 1.0);
    assert_eq!(run["steps"][2]["inputs"], json!([{"port": "main", "fill": 0.0}]));
}

#[test]
fn a_shutdown_lets_runs_end_and_then_stops_the_rest() {
    let mut server = Server::with_gate(&["--grace", "3s"]);
    let brief = server.begin("gated", json!({}));
    let endless = server.begin("gated", json!({"vars": {"gate": "never", "output": "never.csv"}}));
    server.until_at_gate(&brief);
    server.process.signal(Signal::TERM);
    eventually(|| (server.get("/healthz").status == 503).then_some(()));
    server.post(&format!("{DEFAULT}/pipelines/gated/runs"), json!({})).refuses(503, "shutting down");
    server.write("gate", "");
    assert_eq!(server.process.wait().0, Some(0));
    server.restart();
    assert_ended(&server.ended(&brief), "succeeded", "");
    assert_ended(&server.ended(&endless), "failed", "shut down");
    assert_eq!(server.read("out.csv"), stamped(1));
}
