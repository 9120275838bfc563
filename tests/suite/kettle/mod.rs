//! Kettle's and Hop's files, run as they are and as the YAML that they import to.

mod commands;
mod steps;

use serde_json::Value;

use crate::project::Project;

/// Settings as XML, from `a=1;b=2`.
fn tags(settings: &str) -> String {
    let pairs = settings.split(';').filter_map(|pair| pair.split_once('='));
    pairs.map(|(tag, value)| format!("<{tag}>{value}</{tag}>")).collect()
}

/// `<fields>` with a `<field>` for each of these settings.
fn fields(each: &[&str]) -> String {
    format!(
        "<fields>{}</fields>",
        each.iter().map(|field| format!("<field>{}</field>", tags(field))).collect::<String>()
    )
}

fn step(name: &str, step_type: &str, settings: &str) -> String {
    format!("<step><name>{name}</name><type>{step_type}</type>{settings}</step>\n")
}

/// A data grid, from `name:Type` columns and rows, both parted by commas.
fn grid(name: &str, columns: &str, rows: &[&str]) -> String {
    let columns: Vec<_> =
        columns.split(',').map(|column| format!("name={}", column.replace(':', ";type="))).collect();
    let line = |row: &&str| format!("<line><item>{}</item></line>", row.replace(',', "</item><item>"));
    let columns = fields(&columns.iter().map(String::as_str).collect::<Vec<_>>());
    step(name, "DataGrid", &format!("{columns}<data>{}</data>", rows.iter().map(line).collect::<String>()))
}

/// A transformation whose hops are written `a>b>c d>c`.
fn transformation(hops: &str, parts: &[String]) -> String {
    let chains = hops.split_whitespace().map(|chain| chain.split('>').collect::<Vec<_>>());
    let hop =
        |ends: &[&str]| format!("<hop>{}</hop>", tags(&format!("from={};to={};enabled=Y", ends[0], ends[1])));
    let hops: String = chains.map(|chain| chain.windows(2).map(hop).collect::<String>()).collect();
    format!("<transformation>\n<order>{hops}</order>\n{}</transformation>", parts.concat())
}

fn project(hops: &str, parts: &[String]) -> Project {
    Project::new("").with("t.ktr", transformation(hops, parts))
}

/// A step's rows as lines of text, which the imported YAML must give too.
#[track_caller]
fn rows(project: &Project, name: &str) -> Vec<String> {
    let direct = project.samovar(&["preview", "t.ktr", "--json", "--limit", "0", "--step", name]).succeeds();
    let direct: Value = serde_json::from_str(&direct.stdout).unwrap();
    project.write("pipeline.yaml", project.samovar(&["import", "t.ktr"]).succeeds().stdout);
    assert_eq!(project.preview(name, &[]), direct);
    let cell = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let line = |row: Vec<String>| row.join(",");
    let header =
        line(direct["fields"].as_array().unwrap().iter().map(|field| cell(&field["name"])).collect());
    let rows = direct["rows"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| line(row.as_array().unwrap().iter().map(cell).collect()));
    [header].into_iter().chain(rows).collect()
}
