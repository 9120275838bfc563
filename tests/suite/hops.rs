//! How rows travel: order, dealing, copies, error hops and splits that rejoin.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::guests::guest;
use crate::project::{Outcome, Project};

const PACES: [[&str; 4]; 3] = [
    ["--threads", "1", "--batch-size", "262144"],
    ["--threads", "2", "--batch-size", "1000"],
    ["--threads", "5", "--batch-size", "97"],
];

const READ: &str =
    "name: read, type: csv-input, config: { path: in.csv, fields: [{ name: id, type: integer }] }";

fn key(id: usize) -> String {
    format!("k{}", id * id % 23)
}

fn csv(header: &str, rows: impl IntoIterator<Item = String>) -> String {
    rows.into_iter().fold(format!("{header}\n"), |csv, row| csv + &row + "\n")
}

fn input(ids: impl IntoIterator<Item = usize>) -> String {
    csv("id,key", ids.into_iter().map(|id| format!("{id},{}", key(id))))
}

/// A reader of `rows` rows with these connections, these steps, and a writer for each output.
fn project(rows: usize, connections: &str, steps: &[&str], outputs: &[&str]) -> Project {
    let writers =
        outputs.iter().map(|name| format!("name: {name}, type: csv-output, config: {{ path: {name}.csv }}"));
    let steps = [format!("{READ}, {connections}")]
        .into_iter()
        .chain(steps.iter().map(|&step| step.into()))
        .chain(writers);
    let steps: String = steps.map(|step| format!("  - {{ {step} }}\n")).collect();
    Project::new(&format!("plugins: ['{}']\nsteps:\n{steps}", guest("probe"))).with("in.csv", input(0..rows))
}

/// Asserts that each file comes out as expected, however the rows are batched and shared.
#[track_caller]
fn gives(project: &Project, expected: &[(&str, String)]) {
    for pace in PACES {
        project.run(&pace).succeeds();
        for (name, text) in expected {
            assert!(
                project.read(name) == *text,
                "{name} differs with {pace:?}:\n{:.400}",
                project.read(name)
            );
        }
    }
}

#[test]
fn each_connection_gets_every_row_in_order() {
    let project = project(
        3000,
        "connections: [a, echo]",
        &["name: echo, type: echo, copies: 7, connections: [b]"],
        &["a", "b"],
    );
    gives(&project, &[("a.csv", input(0..3000)), ("b.csv", input(0..3000))]);
}

#[test]
fn distribute_deals_rows_in_turn() {
    let project = project(1000, "send: distribute, connections: [a, b, c]", &[], &["a", "b", "c"]);
    let share = |first| input((first..1000).step_by(3));
    gives(&project, &[("a.csv", share(0)), ("b.csv", share(1)), ("c.csv", share(2))]);
    assert_eq!(project.preview("b", &[])["rows"][1], json!(["4", key(4)]), "a preview deals as a run does");
}

#[test]
fn partition_keeps_equal_keys_together() {
    let project = project(1000, "send: { partition: [KEY] }, connections: [a, b]", &[], &["a", "b"]);
    project.run(&[]).succeeds();
    let first = project.read("a.csv");
    let (a, b): (Vec<_>, Vec<_>) = (0..1000).partition(|&id| first.contains(&format!(",{}\n", key(id))));
    assert!(!a.is_empty() && !b.is_empty());
    gives(&project, &[("a.csv", input(a)), ("b.csv", input(b))]);
}

#[test]
fn keyed_copies_keep_their_state_and_the_order() {
    let count = "name: count, type: occurrence, config: { key: key }, connections: [out]";
    let occurrence = |id: usize| (0..=id).filter(|&earlier| key(earlier) == key(id)).count();
    let expected =
        csv("id,key,occurrence", (0..800).map(|id| format!("{id},{},{}", key(id), occurrence(id))));
    gives(&project(800, "connections: [count]", &[count], &["out"]), &[("out.csv", expected)]);
}

#[test]
fn a_second_stage_combines_its_copies() {
    let tally = "name: tally, type: tally, config: { key: key }, connections: [out]";
    let firsts = (0..23).filter(|&id| (0..id).all(|earlier| key(earlier) != key(id)));
    let expected = csv(
        "key,count",
        firsts.map(|id| format!("{},{}", key(id), (0..2000).filter(|&other| key(other) == key(id)).count())),
    );
    gives(&project(2000, "connections: [tally]", &[tally], &["out"]), &[("out.csv", expected)]);
}

#[test]
fn one_row_can_become_many() {
    let repeat = "name: repeat, type: repeat, config: { count: 300 }, connections: [out]";
    let expected = (0..20).flat_map(|id| (1..=300).map(move |turn| format!("{id},{},{turn}", key(id))));
    gives(
        &project(20, "connections: [repeat]", &[repeat], &["out"]),
        &[("out.csv", csv("id,key,turn", expected))],
    );
}

#[test]
fn a_split_that_rejoins_ends() {
    let join = "name: join, type: table-size, connections: [out]";
    let project = project(100_000, "connections: [join, { to: join, as: table }]", &[join], &["out"]);
    gives(
        &project,
        &[("out.csv", csv("id,key,table_size", (0..100_000).map(|id| format!("{id},{},100000", key(id)))))],
    );
}

#[test]
fn two_sources_that_cross_end() {
    let other = READ.replace("name: read", "name: other") + ", connections: [right, { to: left, as: table }]";
    let steps = [
        &other,
        "name: left, type: table-size, connections: [a]",
        "name: right, type: table-size, connections: [b]",
    ];
    let expected = csv("id,key,table_size", (0..5000).map(|id| format!("{id},{},5000", key(id))));
    let project = project(5000, "connections: [left, { to: right, as: table }]", &steps, &["a", "b"]);
    gives(&project, &[("a.csv", expected.clone()), ("b.csv", expected)]);
}

#[test]
fn hops_into_one_port_bring_all_their_rows() {
    let project = project(
        1000,
        "send: distribute, connections: [out, echo]",
        &["name: echo, type: echo, connections: [out]"],
        &["out"],
    );
    project.run(&PACES[2]).succeeds();
    let sorted = |text: String| text.lines().map(str::to_owned).collect::<std::collections::BTreeSet<_>>();
    assert_eq!(project.read("out.csv").len(), input(0..1000).len());
    assert_eq!(sorted(project.read("out.csv")), sorted(input(0..1000)));
}

#[test]
fn a_step_that_ends_early_stops_only_what_feeds_it_alone() {
    let head = "name: head, type: head, config: { count: 3 }, connections: [a]";
    gives(
        &project(5000, "connections: [head, b]", &[head], &["a", "b"]),
        &[("a.csv", input(0..3)), ("b.csv", input(0..5000))],
    );

    let endless = "name: endless, type: generate, connections: [head],
        config: { fields: [{ name: x }], rows: [[y]], repeat: 9000000000000000000 }";
    gives(
        &project(0, "connections: [b]", &[endless, head], &["a", "b"]),
        &[("a.csv", "x\ny\ny\ny\n".into())],
    );
}

#[test]
fn an_error_hop_takes_the_row_and_the_reason() {
    let odd = "name: odd, type: odd-only, config: { key: id }, connections: [{ from: error, to: bad }]";
    let expected = (0..500).step_by(2).map(|id| format!("{id},{},id,even,{id} is even", key(id)));
    let project = project(500, "connections: [odd]", &[odd], &["bad"]);
    gives(&project, &[("bad.csv", csv("id,key,error_field,error_code,error_message", expected))]);
}

#[test]
fn without_an_error_hop_the_first_bad_row_fails_the_run() {
    let divide = "name: divide, type: calculate, connections: [out],
        config: { fields: [{ name: x, expression: '1 / ((id - 700) * (id - 750))' }] }";
    let project = project(5000, "connections: [divide]", &[divide], &["out"]).with("out.csv", "old");
    for pace in PACES {
        project.run(&pace).exits(1, &["step `divide`: row 701 of its input, field `x`", "from: error"]);
        assert_eq!(project.read("out.csv"), "old");
        assert_eq!(project.files(), ["in.csv", "out.csv", "pipeline.yaml"]);
    }
}

#[test]
fn hidden_fields_pass_around_a_step() {
    let steps = [
        "name: repeat, type: repeat, sees: [id], config: { count: 2 }, connections: [log]",
        "name: log, type: log, sees: [ID, turn], connections: [out]",
    ];
    let project = project(2, "connections: [repeat]", &steps, &["out"]);
    let logged = project.run(&[]).exits(0, &["turn"]).stderr;
    assert!(!logged.contains("k1"), "{logged}");
    assert_eq!(project.read("out.csv"), "id,key,turn\n0,k0,1\n0,k0,2\n1,k1,1\n1,k1,2\n");
}

#[test]
fn a_reader_learns_of_the_commit_only_if_there_is_one() {
    let numbers = "name: numbers, type: numbers, config: { count: 3 }";
    project(0, "connections: [a]", &[&format!("{numbers}, connections: [b]")], &["a", "b"])
        .run(&[])
        .exits(0, &["committed up to 3"]);

    let steps = [&format!("{numbers}, connections: [odd]"), "name: odd, type: odd-only, config: { key: n }"];
    let failed = project(0, "connections: [a]", &steps, &["a"]).run(&[]).exits(1, &["2 is even"]);
    assert!(!failed.stderr.contains("committed"));
}

fn value() -> impl Strategy<Value = String> {
    prop_oneof![Just(String::new()), "[a-c]{1,3}", "\"[a-c,\n华]{0,6}(\"\")?\""]
}

fn amount() -> impl Strategy<Value = String> {
    prop_oneof![4 => "-?[1-9][0-9]{0,3}\\.[0-9]{2}", 1 => "[1-9][0-9]{16,24}", 1 => Just(String::new()), 1 => Just("n/a".into())]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn output_is_the_same_at_any_batch_size_and_core_count(
        rows in prop::collection::vec((-3i64..50, value(), amount()), 0..400),
        batch_size in 1u32..3000,
        threads in 2u32..7,
    ) {
        let text = csv("n,key,amount", rows.iter().map(|(n, key, amount)| format!("{n},{key},{amount}")));
        let project = Project::new(&format!("
            plugins: ['{}']
            steps:
              - name: read
                type: csv-input
                config:
                  path: '-'
                  fields: [{{ name: n, type: integer }}, {{ name: amount, type: bignumber, precision: 2 }}]
                connections: [keep, {{ from: error, to: unread }}]
              - {{ name: keep, type: filter, config: {{ where: n % 7 <> 3 }}, connections: [share] }}
              - name: share
                type: calculate
                config: {{ fields: [{{ name: share, expression: amount * n + 100 % n }}] }}
                connections: [count, {{ from: error, to: unshared }}]
              - {{ name: count, type: occurrence, config: {{ key: key }}, send: distribute, connections: [a, b] }}
              - {{ name: a, type: csv-output, config: {{ path: a.csv }} }}
              - {{ name: b, type: csv-output, config: {{ path: b.csv }} }}
              - {{ name: unread, type: csv-output, config: {{ path: unread.csv }} }}
              - {{ name: unshared, type: csv-output, config: {{ path: unshared.csv }} }}
        ", guest("probe")));
        let outputs = |batch_size: u32, threads: u32| {
            let arguments = ["run", "pipeline.yaml", "--batch-size", &batch_size.to_string(), "--threads", &threads.to_string()];
            Outcome::of(&mut project.command(&arguments), text.as_bytes()).succeeds();
            ["a.csv", "b.csv", "unread.csv", "unshared.csv"].map(|name| project.read(name))
        };
        prop_assert_eq!(outputs(batch_size, threads), outputs(1 << 20, 1));
    }
}
