//! What every step must do, checked by varying its author's cases.
//!
//! A step may reject a row or refuse a config, but never crash on one.

use samovar_rows::{Field, Kind};
use serde_json::{Value, json};

use super::case::{Case, Given};
use super::compare;
use super::trial::{Bench, Pace, Trial};

type Verdict = Result<(), String>;

/// Each check's name and verdict, given one step type's passing cases.
pub async fn check(bench: &Bench<'_>, models: &[&Case]) -> Vec<(&'static str, Verdict)> {
    let Some(first) = models.first() else { return Vec::new() };
    let cases = || models.iter().copied();
    let mut verdicts = vec![("any batch size", any_batch_size(bench, models).await)];
    if cases().any(|case| case.given().next().is_some() || !case.files.is_empty()) {
        verdicts.push(("empty input", empty_input(bench, cases()).await));
    }
    if let Some(fed) = cases().find(|case| case.given().any(|(_, given)| !given.rows.is_empty())) {
        verdicts.push(("nulls", survives(bench, cases().flat_map(with_nulls)).await));
        verdicts.push(("every type", every_type(bench, fed).await));
    }
    verdicts.push(("bad config", bad_config(bench, first).await));
    verdicts
}

/// A changed copy of a case, whose name says how it was changed.
fn varied(case: &Case, how: impl std::fmt::Display, change: impl FnOnce(&mut Case)) -> Case {
    let mut varied = Case { name: format!("\"{}\" with {how}", case.name), ..case.clone() };
    change(&mut varied);
    varied
}

async fn survives(bench: &Bench<'_>, cases: impl IntoIterator<Item = Case>) -> Verdict {
    for case in cases {
        if let Trial::Crashed(message) = bench.run(&case, Pace::default()).await {
            return Err(format!("{}: {message}", case.name));
        }
    }
    Ok(())
}

async fn any_batch_size(bench: &Bench<'_>, models: &[&Case]) -> Verdict {
    for case in models {
        for pace in [(1, 1), (1, 3), (40, 2)].map(|(batch_bytes, threads)| Pace { batch_bytes, threads }) {
            compare::verdict(case, &bench.run(case, pace).await).map_err(|difference| {
                format!(
                    "\"{}\" with batches of {} bytes and {} copies: {difference}",
                    case.name, pace.batch_bytes, pace.threads
                )
            })?;
        }
    }
    Ok(())
}

/// No rows must succeed. An empty file may be refused.
async fn empty_input(bench: &Bench<'_>, cases: impl Iterator<Item = &Case>) -> Verdict {
    for case in cases {
        let rowless = varied(case, "no rows", |case| case.given_mut().for_each(|given| given.rows.clear()));
        if let Trial::Refused(message) | Trial::Crashed(message) = bench.run(&rowless, Pace::default()).await
        {
            return Err(format!("{}: {message}", rowless.name));
        }
        let emptied = varied(case, "empty files", |case| case.files.values_mut().for_each(String::clear));
        survives(bench, Some(emptied).filter(|case| !case.files.is_empty())).await?;
    }
    Ok(())
}

fn with_nulls(case: &Case) -> [Case; 2] {
    let add_nulls = |given: &mut Given| {
        let Some(model) = given.rows.first().cloned() else { return };
        for field in 0..model.len() {
            given.rows.push(
                model.iter().enumerate().map(|(at, value)| value.clone().filter(|_| at != field)).collect(),
            );
        }
    };
    let blank = |given: &mut Given| given.rows.iter_mut().for_each(|row| row.fill(None));
    [
        varied(case, "a null in each field in turn", |case| case.given_mut().for_each(add_nulls)),
        varied(case, "only nulls", |case| case.given_mut().for_each(blank)),
    ]
}

/// A field of each type and layout, with values from its edges.
fn edge_values() -> Vec<(Field, [&'static str; 3])> {
    let field = |kind: Kind| Field::new(format!("conformance_{kind}"), kind);
    let scaled = Field { name: "conformance_scaled".into(), precision: Some(2), ..field(Kind::BigNumber) };
    let instant = Field {
        name: "conformance_instant".into(),
        zone: Some("Asia/Shanghai".into()),
        ..field(Kind::Timestamp)
    };
    vec![
        (field(Kind::String), ["", "a,\"b\"\n\u{0}", "华东 🫖"]),
        (field(Kind::Number), ["-0.1", "1.7976931348623157e308", "5e-324"]),
        (field(Kind::Integer), ["-9223372036854775808", "9007199254740993", "9223372036854775807"]),
        (field(Kind::BigNumber), ["0", "-0.000000000000000000001", "99999999999999999999999999999999999999"]),
        (scaled, ["-0.01", "92233720368547758.07", "123456789012345678901234567890.12"]),
        (field(Kind::Date), ["0001-01-01", "1969-12-31", "9999-12-31"]),
        (
            field(Kind::Timestamp),
            ["0001-01-01T00:00:00", "1969-12-31T23:59:59.5", "9999-12-31T23:59:59.999999"],
        ),
        (instant, ["1970-01-01T00:00:00Z", "2024-01-01T12:00:00+08:00", "9999-01-01T00:00:00Z"]),
        (field(Kind::Boolean), ["true", "false", "true"]),
        (field(Kind::Binary), ["AA==", "//79", "c2Ftb3Zhcg=="]),
    ]
}

/// Each input field takes each type in turn; then fields of every type join the input, and any
/// that come out must hold values that went in.
async fn every_type(bench: &Bench<'_>, case: &Case) -> Verdict {
    let edges = edge_values();
    let fill = |given: &mut Given, at: usize, values: &[&str]| {
        given.rows = given.rows.iter().cycle().take(given.rows.len().max(values.len())).cloned().collect();
        for (row, value) in given.rows.iter_mut().zip(values.iter().cycle()) {
            row.resize(row.len().max(at + 1), None);
            row[at] = Some((*value).to_owned());
        }
    };
    for (port, (_, given)) in case.given().enumerate() {
        for (at, Field { name, .. }) in given.fields.iter().enumerate() {
            let retyped = edges.iter().map(|(field, values)| {
                varied(case, format_args!("`{name}` as {} {values:?}", field.kind), |case| {
                    let Some(given) = case.given_mut().nth(port) else { return };
                    given.fields[at] = Field { name: name.clone(), ..field.clone() };
                    fill(given, at, values);
                })
            });
            survives(bench, retyped).await?;
        }
    }

    let widened = varied(case, "more fields, of every type", |case| {
        let Some(given) = case.given_mut().next() else { return };
        for (field, values) in &edges {
            fill(given, given.fields.len(), values);
            given.fields.push(field.clone());
        }
    });
    let outputs = match bench.run(&widened, Pace::default()).await {
        Trial::Succeeded { outputs, .. } => outputs,
        Trial::Refused(_) => return Ok(()),
        Trial::Crashed(message) => return Err(format!("{}: {message}", widened.name)),
    };
    for sample in &outputs {
        for (field, values) in &edges {
            let Some(at) = sample.fields.iter().position(|known| known == field) else { continue };
            let given = values.map(|text| compare::cell(Some(text), Some(field)));
            if let Some(row) = sample.rows.iter().find(|row| !row[at].is_null() && !given.contains(&row[at]))
            {
                return Err(format!(
                    "{}: a {} came out as {}, which never went in",
                    widened.name, field.kind, row[at]
                ));
            }
        }
    }
    Ok(())
}

async fn bad_config(bench: &Bench<'_>, case: &Case) -> Verdict {
    let unknown =
        varied(case, "an unknown key", |case| _ = case.config.insert("no_such_key".into(), true.into()));
    if !matches!(bench.run(&unknown, Pace::default()).await, Trial::Refused(_)) {
        return Err(format!(
            "{} was not refused; give the schema `\"additionalProperties\": false`",
            unknown.name
        ));
    }
    let wrong = [json!(null), json!(""), json!("no such thing"), json!(-1), json!(0), json!([]), json!({})];
    for key in case.config.keys() {
        let without = varied(case, format_args!("no `{key}`"), |case| _ = case.config.remove(key));
        let with = |value: &Value| {
            varied(case, format_args!("`{key}: {value}`"), |case| case.config[key] = value.clone())
        };
        survives(bench, wrong.iter().map(with).chain([without])).await?;
    }
    Ok(())
}
