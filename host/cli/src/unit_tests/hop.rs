//! A Hop project's own unit tests, and their data sets.

use std::fs;
use std::path::{Path, PathBuf};

use samovar_engine::Sample;
use samovar_kettle::{Settings, StandIn, hop_project, hop_variables};
use samovar_rows::text::{Formatter, Parser};
use samovar_rows::{Field, Kind, find_field};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Runner;

/// Hop compares numbers to this many digits after the point.
const DIGITS: usize = 6;

#[derive(Deserialize)]
struct Test {
    pipeline_filename: String,
    #[serde(default)]
    input_data_sets: Vec<Location>,
    #[serde(default)]
    golden_data_sets: Vec<Location>,
    #[serde(default, rename = "variableValues")]
    variables: Vec<Variable>,
    #[serde(default)]
    trans_test_tweaks: Vec<Value>,
    #[serde(default)]
    database_replacements: Vec<Value>,
}

#[derive(Deserialize)]
struct Variable {
    key: String,
    value: String,
}

#[derive(Deserialize)]
struct Location {
    transform_name: String,
    data_set_name: String,
    field_mappings: Vec<Mapping>,
    #[serde(default)]
    field_order: Vec<String>,
}

#[derive(Deserialize)]
struct Mapping {
    transform_field: String,
    data_set_field: String,
}

#[derive(Deserialize)]
struct DataSet {
    name: String,
    base_filename: String,
    dataset_fields: Vec<Column>,
}

#[derive(Deserialize)]
struct Column {
    field_name: String,
    field_type: u8,
    field_format: Option<String>,
}

impl Column {
    fn field(&self) -> Field {
        let kind = match self.field_type {
            1 => Kind::Number,
            3 | 9 => Kind::Timestamp,
            4 => Kind::Boolean,
            5 => Kind::Integer,
            6 => Kind::BigNumber,
            _ => Kind::String,
        };
        let mask =
            self.field_format.as_deref().filter(|mask| !mask.is_empty()).unwrap_or("yyyyMMdd-HHmmss.SSS");
        Field {
            format: (kind == Kind::Timestamp).then(|| mask.to_owned()),
            ..Field::new(&self.field_name, kind)
        }
    }
}

pub fn is_test(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "json")
        && path.parent().is_some_and(|folder| folder.ends_with("unit-test"))
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, String> {
    let text = fs::read_to_string(path).map_err(|error| error.to_string());
    let read = text.and_then(|text| serde_json::from_str(&text).map_err(|error| error.to_string()));
    read.map_err(|error| format!("cannot read {}: {error}", path.display()))
}

struct Project(Vec<(String, String)>);

impl Project {
    fn folder(&self, variable: &str) -> PathBuf {
        self.0.iter().rfind(|(name, _)| name == variable).map(|(_, folder)| folder.into()).unwrap_or_default()
    }

    /// The mapped columns of a data set, under the step's names for them.
    fn rows(&self, location: &Location) -> Result<(Vec<Field>, Vec<Vec<Value>>), String> {
        let described =
            fs::read_dir(self.folder("HOP_METADATA_FOLDER").join("dataset")).into_iter().flatten().flatten();
        let set = described
            .filter_map(|entry| read_json::<DataSet>(&entry.path()).ok())
            .find(|set| set.name == location.data_set_name);
        let set = set.ok_or_else(|| format!("there is no data set `{}`", location.data_set_name))?;
        let fields: Vec<_> = set.dataset_fields.iter().map(Column::field).collect();
        let columns =
            location.field_mappings.iter().map(|mapping| find_field(&fields, &mapping.data_set_field));
        let columns: Vec<_> = columns.collect::<Result<_, _>>()?;
        let path = self.folder("HOP_DATASETS_FOLDER").join(&set.base_filename);
        let unreadable = |error| format!("cannot read {}: {error}", path.display());
        let records =
            csv::ReaderBuilder::new().flexible(true).from_path(&path).map_err(unreadable)?.into_records();
        let cells = |record: csv::StringRecord| {
            columns.iter().map(|&at| record.get(at).filter(|text| !text.is_empty()).into()).collect()
        };
        let rows = records.map(|record| record.map(cells)).collect::<Result<_, _>>().map_err(unreadable)?;
        let renamed = |(&at, mapping): (&usize, &Mapping)| Field {
            name: mapping.transform_field.clone(),
            ..fields[at].clone()
        };
        Ok((columns.iter().zip(&location.field_mappings).map(renamed).collect(), rows))
    }
}

pub async fn run(path: &Path, runner: &Runner<'_>) -> Result<(), String> {
    let test: Test = read_json(path)?;
    if !(test.trans_test_tweaks.is_empty() && test.database_replacements.is_empty()) {
        return Err("tweaks and database replacements are not supported".into());
    }
    if test.golden_data_sets.is_empty() {
        return Err("it has no golden data set".into());
    }
    let home =
        hop_project(path).ok_or("it is not in a Hop project: no folder above it has project-config.json")?;
    let project = Project([hop_variables(&home)?, runner.variables.clone()].concat());
    let variables = test.variables.into_iter().map(|variable| (variable.key, variable.value)).collect();
    let mut settings = Settings { variables, ..Settings::default() };
    for input in &test.input_data_sets {
        let (fields, rows) = project.rows(input)?;
        settings
            .stand_ins
            .push((input.transform_name.clone(), StandIn::Rows(json!({ "fields": fields, "rows": rows }))));
    }
    // Hop checks the rows that reach a step.
    settings
        .stand_ins
        .extend(test.golden_data_sets.iter().map(|golden| (golden.transform_name.clone(), StandIn::Nothing)));
    let pipeline = project.folder("HOP_UNIT_TESTS_FOLDER").join(&test.pipeline_filename);
    for golden in &test.golden_data_sets {
        let sample = runner.rows(&pipeline, &golden.transform_name, settings.clone()).await?;
        let (fields, rows) = project.rows(golden)?;
        let difference = compare(&fields, &rows, &sample, golden.field_order.is_empty());
        difference.map_err(|difference| format!("at `{}`: {difference}", golden.transform_name))?;
    }
    Ok(())
}

fn compare(fields: &[Field], golden: &[Vec<Value>], sample: &Sample, in_order: bool) -> Result<(), String> {
    let (mut expected, mut actual) = (vec![Vec::new(); golden.len()], vec![Vec::new(); sample.rows.len()]);
    for (at, field) in fields.iter().enumerate() {
        let column = find_field(&sample.fields, &field.name)?;
        // A column of text may stand for a field of any type.
        let kind = if field.kind == Kind::String { sample.fields[column].kind } else { field.kind };
        expected
            .iter_mut()
            .zip(golden)
            .for_each(|(cells, row)| cells.push(comparable(&row[at], kind, field.format.as_deref())));
        actual
            .iter_mut()
            .zip(&sample.rows)
            .for_each(|(cells, row)| cells.push(comparable(&row[column], kind, field.format.as_deref())));
    }
    if !in_order {
        expected.sort();
        actual.sort();
    }
    let Some(at) = (0..expected.len().max(actual.len())).find(|&at| expected.get(at) != actual.get(at))
    else {
        return Ok(());
    };
    let [expected, actual] = [expected, actual]
        .map(|rows| rows.get(at).map_or("no more rows".into(), |row| json!(row).to_string()));
    Err(format!("row {} differs\nexpected: {expected}\n  actual: {actual}", at + 1))
}

/// A value in one spelling for its type, or as it is if it has none.
fn comparable(value: &Value, kind: Kind, mask: Option<&str>) -> Option<String> {
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let read = |format: Option<&str>| {
        let field = Field { format: format.map(str::to_owned), ..Field::new("", kind) };
        Some(Formatter::iso(&field).to_string(&Parser::new(&field).ok()?.parse(&text).ok()?))
    };
    let respelled = match kind {
        _ if value.is_null() || text.is_empty() => return None,
        Kind::Integer if text.trim().parse::<i64>().is_ok() => read(None),
        Kind::Integer | Kind::Number | Kind::BigNumber => {
            let rounded =
                text.trim().replace(',', "").parse::<f64>().ok().map(|number| format!("{number:.DIGITS$}"));
            rounded.map(|digits| digits.trim_end_matches('0').trim_end_matches('.').to_owned())
        }
        _ => read(mask).or_else(|| read(None)),
    };
    respelled.or(Some(text))
}
