//! Compares what a case expects with what happened.

use samovar_engine::Sample;
use samovar_rows::text::{Formatter, Parser};
use samovar_rows::{Field, did_you_mean};
use serde_json::Value;

use super::case::{Case, Expected, ExpectedReject};
use super::trial::Trial;

pub fn verdict(case: &Case, trial: &Trial) -> Result<(), String> {
    let (outputs, files) = match (trial, &case.error) {
        (Trial::Succeeded { outputs, files }, None) => (outputs, files),
        (Trial::Succeeded { .. }, Some(wanted)) => {
            return Err(format!("expected an error with {wanted:?}, but it succeeded"));
        }
        (Trial::Refused(message), Some(wanted)) if message.contains(wanted) => return Ok(()),
        (Trial::Refused(message), Some(wanted)) => {
            return Err(format!("expected an error with {wanted:?}, got: {message}"));
        }
        (Trial::Refused(message) | Trial::Crashed(message), _) => return Err(message.clone()),
    };
    let (rejected, outputs) = outputs.split_last().ok_or("the step was not observed")?;
    rejects(&case.rejects, rejected)?;
    if let Some(expected) = &case.output {
        rows(expected, outputs.first().ok_or("the step has no output")?)?;
    }
    for (port, expected) in &case.outputs {
        let unknown = || {
            format!(
                "there is no output `{port}`; {}",
                did_you_mean(port, outputs.iter().map(|sample| &sample.port))
            )
        };
        let sample = outputs.iter().find(|sample| sample.port == *port).ok_or_else(unknown)?;
        rows(expected, sample).map_err(|difference| format!("at `{port}`: {difference}"))?;
    }
    for (name, expected) in &case.written {
        let actual =
            String::from_utf8_lossy(files.get(name).ok_or_else(|| format!("{name} was not written"))?);
        if actual != *expected {
            return Err(format!("{name} differs\nexpected: {expected:?}\n  actual: {actual:?}"));
        }
    }
    Ok(())
}

pub fn rows(expected: &Expected, sample: &Sample) -> Result<(), String> {
    let spell = |fields: &[Field]| {
        fields.iter().map(|field| format!("{}: {}", field.name, field.kind)).collect::<Vec<_>>().join(", ")
    };
    if let Some(wanted) =
        expected.fields.as_deref().map(spell).filter(|wanted| *wanted != spell(&sample.fields))
    {
        return Err(format!("the fields differ\nexpected: {wanted}\n  actual: {}", spell(&sample.fields)));
    }
    let expected_row = |row: &Vec<Option<String>>| {
        Value::from_iter(
            row.iter().enumerate().map(|(at, text)| cell(text.as_deref(), sample.fields.get(at))),
        )
    };
    for number in 0..expected.rows.len().max(sample.rows.len()) {
        let (wanted, actual) =
            (expected.rows.get(number).map(expected_row), sample.rows.get(number).cloned().map(Value::Array));
        if wanted != actual {
            let [wanted, actual] =
                [wanted, actual].map(|row| row.map_or("no more rows".into(), |row| row.to_string()));
            return Err(format!("row {} differs\nexpected: {wanted}\n  actual: {actual}", number + 1));
        }
    }
    Ok(())
}

/// An expected value, spelled as a sample would hold it, so that `1.5` matches `1.50`.
pub fn cell(text: Option<&str>, field: Option<&Field>) -> Value {
    let respelled = text.zip(field).and_then(|(text, field)| {
        let plain = Field { format: None, decimal: None, grouping: None, ..field.clone() };
        Some(Sample::cell(&Parser::new(&plain).ok()?.parse(text).ok()?, &Formatter::iso(field)))
    });
    respelled.unwrap_or_else(|| text.into())
}

fn rejects(expected: &[ExpectedReject], rejected: &Sample) -> Result<(), String> {
    for (number, row) in rejected.rows.iter().enumerate() {
        let [.., field, code, message] = &row[..] else { continue };
        let fits = expected.get(number).is_some_and(|wanted| {
            wanted.field.as_ref().is_none_or(|wanted| field == wanted)
                && wanted.code.as_ref().is_none_or(|wanted| code == wanted)
                && wanted
                    .message
                    .as_ref()
                    .is_none_or(|wanted| message.as_str().is_some_and(|text| text.contains(wanted)))
        });
        if !fits {
            return Err(format!(
                "reject {} was not expected: {{ field: {field}, code: {code}, message: {message} }}",
                number + 1
            ));
        }
    }
    match (expected.len(), rejected.rows.len()) {
        (wanted, actual) if wanted > actual => Err(format!("expected {wanted} rejected rows, got {actual}")),
        _ => Ok(()),
    }
}
