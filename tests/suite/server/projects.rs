//! Projects, pipelines, files, check and preview.

use serde_json::json;

use super::harness::{DEFAULT, Server, assert_ended};
use super::{COPY, SMALL};
use crate::project::Project;

#[test]
fn a_save_must_have_seen_the_version_that_it_replaces() {
    let (server, path) = (Server::start(&[]), &format!("{DEFAULT}/pipelines/p"));
    server.with("if-match", "\"1\"").put(path, SMALL).refuses(412, "does not exist");
    assert_eq!(server.put(path, SMALL).is(201).headers["etag"], "\"1\"");
    server.put(path, COPY).refuses(428, "If-Match");
    assert_eq!(server.with("if-match", "\"1\"").put(path, COPY).is(200).headers["etag"], "\"2\"");
    server.with("if-match", "\"1\"").put(path, SMALL).refuses(412, "now at version 2");
    server.with("if-match", "\"1\"").delete(path).is(412);
    assert_eq!(server.get(path).json()["value"]["text"], COPY);

    server.delete(path).is(204);
    server.get(path).refuses(404, "no pipeline `p`");
    assert_eq!(server.get(&format!("{path}?version=1")).json()["value"]["text"], SMALL);
    assert_eq!(server.put(path, SMALL).is(201).json()["version"], 3);
    assert_eq!(server.get(&format!("{path}/versions")).json().as_array().unwrap().len(), 3);
}

#[test]
fn of_saves_that_race_one_wins() {
    let (server, path) = (Server::start(&[]), &format!("{DEFAULT}/pipelines/p"));
    server.save("p", SMALL);
    let mut statuses = std::thread::scope(|scope| {
        let save = || server.with("if-match", "\"1\"").put(path, COPY).status;
        [(); 8].map(|()| scope.spawn(save)).map(|saving| saving.join().unwrap())
    });
    statuses.sort();
    assert_eq!(statuses, [200, 412, 412, 412, 412, 412, 412, 412]);
}

#[test]
fn a_malformed_pipeline_or_request_is_refused_with_its_place() {
    let server = Server::start(&[]);
    let refusal = server.put(&format!("{DEFAULT}/pipelines/p"), "steps:\n- { name: a, typ: b }");
    assert_eq!(refusal.refuses(422, "did you mean `type`?").json()["problems"][0]["line"], 2);
    server.put(&format!("{DEFAULT}/pipelines/a%2Fb"), SMALL).refuses(422, "a name");
    server.put("/api/projects/none/pipelines/p", SMALL).refuses(404, "no project `none`");
    server
        .put(
            &format!("{DEFAULT}/pipelines/%E8%AE%A2%E5%8D%95%201"),
            json!({"steps": [{"name": "a", "type": "b"}]}).to_string(),
        )
        .is(201);
    server.save("p", SMALL);
    server
        .post(&format!("{DEFAULT}/pipelines/p/runs"), json!({"var": {}}))
        .refuses(422, "did you mean `vars`?");
    server
        .post(&format!("{DEFAULT}/pipelines/p/runs?wiat=true"), json!({}))
        .refuses(422, "did you mean `wait`?");
}

#[test]
fn files_stay_inside_their_project() {
    let server = Server::start(&[]);
    server.write("in/a.csv", "n\n1\n");
    server.write("out/", "");
    let names = |query: &str| {
        let listed = server.get(&format!("{DEFAULT}/files{query}")).is(200).json();
        listed.as_array().unwrap().iter().map(|entry| entry["path"].clone()).collect::<Vec<_>>()
    };
    assert_eq!((names(""), names("?folder=in")), (vec![json!("in/"), json!("out/")], vec![json!("a.csv")]));
    for path in ["..%2F..%2Fkey", "in/..%2F..%2F..%2Fkey", "%2Fabsolute", "a%00b"] {
        server.get(&format!("{DEFAULT}/files/{path}")).refuses(422, "a path");
        server.put(&format!("{DEFAULT}/files/{path}"), "x").refuses(422, "a path");
    }
    server.get(&format!("{DEFAULT}/files?folder=..")).refuses(422, "a path");
    server.put(&format!("{DEFAULT}/files/in"), "x").is(409);
    server.put(&format!("{DEFAULT}/files/in/a.csv/b"), "x").is(409);
    server.delete(&format!("{DEFAULT}/files/in")).refuses(409, "not empty");
    server.delete(&format!("{DEFAULT}/files/in/a.csv")).is(204);
    server.get(&format!("{DEFAULT}/files/in/a.csv")).is(404);
}

#[test]
fn variables_cannot_take_a_run_past_its_ceiling() {
    let project = Project::new("").with("shared/in.csv", "n\n1\n").with("private/in.csv", "n\n2\n");
    let server =
        Server::start_in(project, &["--allow-folder", "default=shared", "--allow-folder", "other=private"]);
    server.put("/api/projects/other", "").is(201);
    server.put("/api/projects/other/files/in.csv", "n\n3\n").is(204);
    server.save("copy", COPY);
    server.write("in.csv", "n\n4\n");
    let absolute = |path| server.project.path(path).display().to_string();
    for path in
        ["../../key", "../../catalog/db", "../other/in.csv", "../*/in.csv", "-", &absolute("private/in.csv")]
    {
        for variable in ["input", "output"] {
            assert_ended(
                &server.run("copy", json!({"vars": {variable: path}})),
                "failed",
                "outside the folders",
            );
        }
    }
    assert_ended(&server.run("copy", json!({"vars": {"input": absolute("shared/in.csv")}})), "succeeded", "");
    assert_eq!(server.read("out.csv"), "n\n1\n");
}

#[test]
fn a_runs_variables_beat_the_projects_which_beat_defaults() {
    let server = Server::start(&[]);
    server.save("copy", COPY);
    server.write("in.csv", "n\n1\n");
    let variables = json!({"variables": {"output": "project.csv", "inputs": "for other pipelines"}});
    server.with("if-match", "*").put_json(DEFAULT, variables).is(200);
    assert_eq!(server.run("copy", json!({}))["problems"], json!([]));
    server.run("copy", json!({"vars": {"output": 7}}));
    assert_eq!([server.read("project.csv"), server.read("7")], ["n\n1\n"; 2]);
}

#[test]
fn a_deleted_project_leaves_nothing_to_its_successor() {
    let (server, path) = (Server::start(&[]), "/api/projects/sales");
    let owner = server.client("owner", json!({"sales": "admin"}));
    owner.put(path, "").is(201);
    owner.put(&format!("{path}/pipelines/p"), SMALL).is(201);
    owner.put(&format!("{path}/files/a"), "a").is(204);
    owner.put_json(&format!("{path}/connections/c"), json!({"url": "http://a.test"})).is(201);
    owner.put_json(&format!("{path}/schedules/s"), json!({"pipeline": "p", "cron": "0 0 1 1 *"})).is(201);
    owner.post(&format!("{path}/pipelines/p/runs?wait=true"), json!({})).is(200);
    assert_eq!(owner.get("/api/projects").json().as_array().unwrap().len(), 1);
    server.delete(path).is(204);
    server.put(path, "").is(201);
    for part in ["pipelines", "files", "connections", "schedules"] {
        assert_eq!(server.get(&format!("{path}/{part}")).json(), json!([]));
    }
    assert_eq!(server.get(&format!("{path}/runs")).json()["items"], json!([]));
    server.get(&format!("{path}/pipelines/p?version=1")).is(404);
    owner.get(path).is(403);
}

#[test]
fn check_gives_faults_and_the_fields_that_it_could_find() {
    let server = Server::start(&[]);
    server.write("in.csv", "id,name\n1,Ada\n");
    let check = |text: &str| server.post(&format!("{DEFAULT}/check"), json!({"text": text})).is(200).json();
    let sound = check(COPY);
    assert_eq!(
        (&sound["ready"], &sound["fields"][1]["inputs"][0]["fields"][1]["name"]),
        (&json!(true), &json!("name"))
    );
    let faulty = check(&COPY.replace("csv-output", "csv-outpt"));
    assert_eq!(faulty["fields"], json!([sound["fields"][0]]));
    let problem = &faulty["problems"][0];
    assert_eq!(
        json!([faulty["ready"], problem["at"], problem["line"], problem["step"]]),
        json!([false, "/steps/1/type", 4, "write"])
    );
    assert_eq!(check("steps: [")["ready"], false);
}

#[test]
fn preview_gives_rows_and_writes_nothing() {
    let server = Server::start(&[]);
    server.write("in.csv", "id,name\n1,Ada\n2,\n3,Cy\n");
    let preview =
        |step| server.post(&format!("{DEFAULT}/preview"), json!({"text": COPY, "step": step, "limit": 2}));
    assert_eq!(preview("write").is(200).json()["rows"], json!([["1", "Ada"], ["2", null]]));
    preview("wrote").refuses(422, "did you mean `write`?");
    server.get(&format!("{DEFAULT}/files/out.csv")).is(404);
}
