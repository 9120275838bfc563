//! The commands that take Kettle's and Hop's files.

use std::fs;

use super::{fields, grid, project, rows, step, tags, transformation};
use crate::guests::guest;
use crate::project::{Outcome, Project, repository};

/// Logs a parameter, a property, an unknown variable and the first argument.
fn greeter() -> Project {
    let parameter = format!(
        "<info><parameters><parameter>{}</parameter></parameters></info>",
        tags("name=who;default_value=world")
    );
    let get = step("get", "GetVariable", &fields(&["name=text;variable=%%greeting%% ${who} ${unknown}"]));
    let info = step("info", "SystemInfo", &fields(&["name=first;type=command line argument 1"]));
    project("get>info>log", &[parameter, get, info, step("log", "WriteToLog", "")])
        .with(".kettle/kettle.properties", "greeting = h\\u00e9 s3cret")
}

#[test]
fn variables_come_from_the_call_the_file_and_kettle_properties() {
    let project = greeter();
    project.samovar(&["run", "t.ktr"]).exits(0, &["\"hé s3cret world ${unknown}\", first = null"]);
    project.samovar(&["run", "t.ktr", "--var", "who=o'neil"]).exits(0, &["s3cret o'neil"]);
    let yaml = project.samovar(&["import", "t.ktr"]).succeeds().stdout;
    assert!(
        yaml.contains("  greeting: null\n") && yaml.contains("  who: world\n") && !yaml.contains("s3cret"),
        "{yaml}"
    );
}

#[test]
fn all_that_cannot_be_honoured_is_named_at_once() {
    let parts = [
        grid("in", "s:String", &["a"]),
        step("sort", "SortRows", &fields(&["name=s;collator_enabled=Y"])),
        step(
            "regex",
            "RegexEval",
            &tags("matcher=s;resultfieldname=r;script=a(?=b);future_option=7;future_flag=N"),
        ),
        step("odd", "MyScorer", &tags("weight=2")),
    ];
    let project = project("in>sort>regex>odd", &parts);
    let phrases = [
        "t.ktr:4: step `sort`: `collator_enabled`",
        "look-around",
        "`future_option`",
        "`MyScorer`",
        "`kettle-myscorer`",
    ];
    for command in ["import", "check", "run"] {
        let outcome = project.samovar(&[command, "t.ktr"]).exits(2, &phrases);
        assert!(outcome.stdout.is_empty() && !outcome.stderr.contains("future_flag"));
    }
    project.samovar(&["preview", "t.ktr", "--step", "in"]).succeeds();
}

#[test]
fn a_plugin_supplies_a_missing_type_and_gets_its_settings() {
    let project =
        project("in>top", &[grid("in", "s:String", &["a", "b"]), step("top", "TopN", &tags("count=${n}"))]);
    let arguments = ["preview", "t.ktr", "--step", "top", "--json", "--var", "n=1"];
    project.samovar(&arguments).exits(2, &["`kettle-topn`"]);
    let shown = project.samovar(&[&arguments[..], &["--plugin", &guest("probe")]].concat()).succeeds().stdout;
    assert!(shown.contains(r#""rows":[["a"]]"#), "{shown}");
}

#[test]
fn damaged_files_are_refused() {
    for (text, phrase) in [
        ("<transformation>", "not valid XML"),
        ("<job/>", "holds a `job`"),
        (&("<a>".repeat(200_000) + &"</a>".repeat(200_000)), "nested"),
    ] {
        Project::new("").with("t.ktr", text).samovar(&["import", "t.ktr"]).exits(2, &[phrase]);
    }
    project("a>b>a", &[step("a", "Dummy", ""), step("b", "Dummy", "")])
        .samovar(&["check", "t.ktr"])
        .exits(2, &["loop"]);
}

#[test]
fn an_import_keeps_notes_and_positions() {
    let note = format!("<notepads><notepad>{}</notepad></notepads>", tags("note=Daily;xloc=5;yloc=6"));
    let placed = step("end", "Dummy", &format!("<GUI>{}</GUI>", tags("xloc=10;yloc=20")));
    let project = project("in>end", &[note, grid("in", "s:String", &["${kept}"]), placed]);
    assert_eq!(rows(&project, "end"), ["s", "${kept}"]);
    let yaml = project.read("pipeline.yaml");
    assert!(yaml.contains("position: [10, 20]") && yaml.contains("text: Daily"), "{yaml}");
}

#[test]
fn a_folder_is_reported_by_what_blocks_it() {
    let odd = |others: &str| transformation("", &[step("a", "MyScorer", ""), others.to_owned()]);
    let project = greeter().with("sub/a.ktr", odd("")).with("sub/b.ktr", odd(&step("b", "Other", "")));
    let report = project.samovar(&["check", "."]).exits(2, &[]).stdout;
    let words = report.split_whitespace().collect::<Vec<_>>().join(" ");
    for phrase in [
        "ready t.ktr",
        "blocked sub/b.ktr missing types: MyScorer, Other",
        "MyScorer 2 1 Other 1 0",
        "1 of 3 files are ready",
    ] {
        assert!(words.contains(phrase), "{report}");
    }
}

#[test]
fn pan_takes_kettles_flags_and_gives_its_exit_codes() {
    let project = greeter();
    project
        .samovar(&["pan", "/file:t.ktr", "-param:who=a=b", "/tmp/x", "-logfile", "pan.log"])
        .exits(0, &["s3cret a=b", "first = \"/tmp/x\""]);
    assert!(project.read("pan.log").contains("a=b"));
    assert!(!project.samovar(&["pan", "-file=t.ktr", "-level=Minimal"]).succeeds().stderr.contains("world"));

    let repositories = tags(&format!("name=files;base_directory={}", project.path("repo").display()));
    project.write(
        ".kettle/repositories.xml",
        format!("<repositories><repository>{repositories}</repository></repositories>"),
    );
    project.write(
        "repo/daily/stop.ktr",
        transformation("in>stop", &[grid("in", "s:String", &["a"]), step("stop", "Abort", "")]),
    );
    project
        .samovar(&["pan", "-rep=files", "-dir=/daily", "-trans=stop", "-user=admin"])
        .exits(1, &["aborted"]);
    project.samovar(&["pan", "-file=absent.ktr"]).exits(7, &["absent.ktr"]);
    project.samovar(&["pan", "-safemode"]).exits(9, &["usage"]);

    let mut linked = project.command(&["-level=Basic"]);
    std::os::unix::process::CommandExt::arg0(&mut linked, "/opt/pdi/pan.sh");
    Outcome::of(&mut linked, b"").exits(9, &["usage: pan"]);
}

#[test]
fn a_hop_projects_unit_tests_run() {
    let pipeline = transformation(
        "in>add>check",
        &[
            step("in", "Unknown", ""),
            step("add", "GetVariable", &fields(&["name=v;variable=${v}"])),
            step("check", "Unknown", ""),
        ],
    );
    let pipeline = pipeline.replace("transformation>", "pipeline>").replace("step>", "transform>");
    let location = |step: &str, names: &[&str]| {
        let mappings: Vec<_> = names
            .iter()
            .map(|name| serde_json::json!({ "transform_field": name, "data_set_field": name }))
            .collect();
        serde_json::json!([{ "transform_name": step, "data_set_name": "set", "field_mappings": mappings }])
    };
    let test = serde_json::json!({ "pipeline_filename": "p.hpl", "input_data_sets": location("in", &["n"]), "golden_data_sets": location("check", &["n", "v"]) });
    let set = r#"{"name": "set", "base_filename": "set.csv", "dataset_fields": [{"field_name": "n", "field_type": 1}, {"field_name": "v", "field_type": 2}]}"#;
    let project = Project::new("")
        .with("p.hpl", pipeline)
        .with("project-config.json", r#"{"config": {"variables": [{"name": "v", "value": "one"}]}}"#)
        .with("metadata/unit-test/p.json", test.to_string())
        .with("metadata/dataset/set.json", set)
        .with("datasets/set.csv", "n,v\n1.50,one\n");
    assert!(project.samovar(&["test"]).stdout.contains("1 passed, 0 failed"));
    assert!(
        project
            .samovar(&["test", "--var", "v=two"])
            .exits(1, &[])
            .stdout
            .contains("actual: [\"1.5\",\"two\"]")
    );
}

#[test]
fn the_table_of_step_types_is_current() {
    let mut types: Vec<_> = samovar_kettle::step_types()
        .map(|known| format!("| {} | `{}` |\n", known.ids.join(", "), known.native))
        .collect();
    types.sort();
    let table = format!(
        "<!-- generated: step types -->\n| Kettle or Hop | Native |\n|---|---|\n{}<!-- end -->",
        types.concat()
    );
    let page = fs::read_to_string(repository().join("docs/migration.md")).unwrap();
    assert!(page.contains(&table), "put this in docs/migration.md:\n{table}");
}
