//! Each language's way from an empty folder to a run, and its example.

mod compiled;
mod interpreted;

use crate::project::{Project, repository};

/// `plugin new`, `build`, `test`, then a run that uses the plugin.
fn new_project_works(language: &str) {
    let project = Project::new("");
    project.samovar(&["plugin", "new", "--lang", language, "mail"]).succeeds();
    project.samovar(&["plugin", "build", "mail"]).succeeds();
    passes_its_tests(&project, "mail", &[]);
    project.samovar(&["run", "mail/pipeline.yaml"]).succeeds();
    assert_eq!(project.read("mail/domains.txt"), "example.com\nexample.org\n");
    let inspected = project.samovar(&["plugin", "inspect", "mail/plugin.wasm"]).succeeds().stdout;
    for phrase in
        ["samovar:plugin@1.0.0", "samovar:plugin/files", "## mail-input", "| `path` | path to write |"]
    {
        assert!(inspected.contains(phrase), "no {phrase:?} in:\n{inspected}");
    }
}

#[track_caller]
pub fn passes_its_tests(project: &Project, path: &str, options: &[&str]) {
    let tested = project.samovar(&[&["plugin", "test", path], options].concat());
    assert!(
        tested.code == Some(0) && tested.stdout.contains("conforms: bad config"),
        "{}{}",
        tested.stdout,
        tested.stderr
    );
}

/// Builds a project of this repository where it stands, and returns its folder.
pub fn build_in_place(folder: &str) -> String {
    let folder = repository().join(folder).display().to_string();
    Project::new("").samovar(&["plugin", "build", &folder]).succeeds();
    folder
}

mod rust {
    use super::*;

    #[test]
    fn a_new_project_builds_tests_and_runs() {
        new_project_works("rust");
    }

    #[test]
    fn the_redis_example_reads_and_writes_a_real_server() {
        let Some(redis) = crate::services::Service::redis() else { return };
        let (plugin, url) =
            (build_in_place("examples/plugins/redis"), format!("url=redis://127.0.0.1:{}/3", redis.port));
        let project = Project::new(
            "steps:
              - { name: read, type: csv-input, config: { path: in.csv }, connections: [write] }
              - { name: write, type: redis-output, config: { url: '${url}', key: id, prefix: 'bulk:' } }",
        )
        .with("in.csv", (0..20_000).fold("id,text\n".to_owned(), |csv, id| csv + &format!("{id:05},row {id}\n")))
        .with("back.yaml", "steps: [{ name: read, type: redis-input, config: { url: '${url}', keys: 'bulk:*', fields: [{ name: text }] } }]");
        passes_its_tests(&project, &plugin, &["--var", &url]);

        let options = ["--plugin", &plugin, "--var", &url];
        project.run(&options).succeeds();
        project.write("pipeline.yaml", project.read("back.yaml"));
        let expected: Vec<_> = (0..20_000).map(|id| [format!("bulk:{id:05}"), format!("row {id}")]).collect();
        assert_eq!(project.preview("read", &options)["rows"], serde_json::json!(expected));
    }
}
