//! `kill -9`.

use std::thread;
use std::time::Duration;

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::json;

use super::SMALL;
use super::harness::{Client, DEFAULT, Server, assert_ended, eventually};

#[test]
fn an_interrupted_run_reads_as_failed_and_leaves_no_staged_file() {
    let mut server = Server::with_gate(&["--concurrency", "1"]);
    server.write("out/old.csv", "before");
    server.save("copy", "steps:
    - { name: rows, type: generate, config: { fields: [{ name: n }], rows: [[1]] }, connections: [write, wait] }
    - { name: write, type: csv-output, config: { path: out/old.csv } }
    - { name: wait, type: stamp, config: { gate: gate }, connections: [drop] }
    - { name: drop, type: discard }");
    let runs = [(); 2].map(|()| server.begin("copy", json!({})));
    let folder = server.project.path("data/projects/default/out");
    let files = || folder.read_dir().unwrap().count();
    eventually(|| (files() == 2).then_some(()));
    server.kill();
    server.restart();
    runs.iter().for_each(|run| assert_ended(&server.ended(run), "failed", "interrupted"));
    assert_eq!((files(), server.read("out/old.csv")), (1, "before".into()));
}

/// One write of the `kind`th sort. If it is acknowledged, a path and what it must show from then on.
fn write(client: &Client, kind: usize, name: &str) -> Option<(String, String)> {
    let put = |part: &str, body: String| ("PUT", format!("{DEFAULT}/{part}/{name}"), body);
    let (method, path, body) = match kind {
        0 => put("pipelines", format!("# {name}\n{SMALL}")),
        // Large enough for the catalog to keep it in a file of its own.
        1 => put("pipelines", format!("# {name} {}\n{SMALL}", "x".repeat(200_000))),
        2 => put("connections", json!({"url": format!("http://{name}.test"), "token": "t"}).to_string()),
        3 => put("files", name.to_owned()),
        4 => ("POST", "/api/tokens".into(), json!({"name": name, "roles": {}}).to_string()),
        5 => ("POST", format!("{DEFAULT}/pipelines/small/runs?wait=true"), String::new()),
        _ => ("POST", format!("{DEFAULT}/pipelines/small/runs"), String::new()),
    };
    let answer = client.try_send(method, &path, body.as_bytes()).ok()?;
    assert!(answer.status < 300, "{}", answer.text);
    let run = || format!("/api/runs/{}", answer.json()["id"].as_str().unwrap());
    Some(match kind {
        4 => ("/api/tokens".into(), format!("\"{name}\"")),
        5 => (run(), "\"succeeded\"".into()),
        6 => (run(), "\"ended_at\":\"".into()),
        _ => (path, name.to_owned()),
    })
}

fn survive(kills: usize) {
    let mut server = Server::start(&["--rate", "1000000"]);
    server.save("small", SMALL);
    server.run("small", json!({}));
    let (mut random, mut acknowledged) = (TestRng::deterministic_rng(RngAlgorithm::ChaCha), Vec::new());
    let verify = |server: &Server, writes: &[(String, String)]| {
        let tokens = server.get("/api/tokens").text;
        for (path, phrase) in writes {
            let shown = if path == "/api/tokens" { &tokens } else { &server.get(path).is(200).text };
            assert!(shown.contains(phrase), "{path} lost {phrase}");
        }
    };
    for round in 0..kills {
        let client = Client::clone(&server);
        let writer = |kind| {
            (0..)
                .map_while(|number| write(&client, kind, &format!("w{round}-{kind}-{number}")))
                .collect::<Vec<_>>()
        };
        let writes: Vec<_> = thread::scope(|scope| {
            let writers: Vec<_> = (0..7).map(|kind| scope.spawn(move || writer(kind))).collect();
            thread::sleep(Duration::from_millis(20 + random.next_u64() % 300));
            server.kill();
            writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect()
        });
        server.restart();
        verify(&server, &writes);
        acknowledged.extend(writes);
    }
    verify(&server, &acknowledged);
    println!("{} acknowledged writes survived {kills} kills", acknowledged.len());
    assert!(!acknowledged.is_empty());
}

#[test]
fn acknowledged_writes_survive_a_few_kills() {
    survive(3);
}

#[test]
#[ignore = "slow: restarts the server 50 times"]
fn acknowledged_writes_survive_50_kills() {
    survive(50);
}
