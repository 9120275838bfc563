//! Runs each line of `cases.txt`.

use samovar_rows::text::{Formatter, Parser};
use samovar_rows::{Field, Kind, Value};

use crate::Table;

/// Enough alike rows for the loops' blocks of eight and their remainder, and then one of nulls.
fn table() -> Table {
    let money = Field { length: Some(10), precision: Some(2), ..Field::new("price", Kind::BigNumber) };
    let cells = [
        (Field::new("n", Kind::Integer), "7"),
        (Field::new("zero", Kind::Integer), "0"),
        (Field::new("most", Kind::Integer), "9223372036854775807"),
        (Field::new("nothing", Kind::Integer), ""),
        (Field::new("x", Kind::Number), "2.5"),
        (Field::new("nan", Kind::Number), "NaN"),
        (money, "19.99"),
        (Field::new("free", Kind::BigNumber), "1.50"),
        (Field::new("s", Kind::String), "Tea for Two"),
        (Field::new("größe", Kind::String), "Straße 茶"),
        (Field::new("unit price", Kind::String), " 12 "),
        (Field::new("position", Kind::String), "a string of over fifteen bytes"),
        (Field::new("yes", Kind::Boolean), "true"),
        (Field::new("date", Kind::Date), "2024-01-31"),
        (Field { format: Some("dd.MM.yyyy".into()), ..Field::new("masked", Kind::Date) }, "29.02.2024"),
        (Field::new("t", Kind::Timestamp), "2024-03-30 09:05:07.25"),
        (
            Field { zone: Some("America/New_York".into()), ..Field::new("i", Kind::Timestamp) },
            "2024-03-09 22:00:00",
        ),
    ];
    let row: Vec<_> =
        cells.iter().map(|(field, text)| Parser::new(field).unwrap().parse(text).unwrap()).collect();
    let mut rows = vec![row; 10];
    rows.push(vec![Value::Null; cells.len()]);
    Table { fields: cells.map(|(field, _)| field).into(), rows }
}

fn outcome(table: &Table, text: &str) -> String {
    let evaluated = match table.evaluate(text) {
        Ok(evaluated) => evaluated,
        Err(message) => return format!("refused {message}"),
    };
    let [first, last] =
        [0, 9].map(|row| match evaluated.failures.iter().find(|failure| failure.row == row) {
            Some(failure) => format!("rejected {}: {}", failure.field, failure.error),
            None => match evaluated.column.value(&evaluated.field, row) {
                Value::Null => format!("{} null", evaluated.field.kind),
                Value::String(text) => format!("'{text}'"),
                Value::Boolean(bit) => bit.to_string(),
                value => {
                    format!("{} {}", evaluated.field.kind, Formatter::iso(&evaluated.field).to_string(&value))
                }
            },
        });
    assert_eq!(first, last, "{text}");
    first
}

#[test]
fn each_case_gives_its_outcome() {
    let table = table();
    let lines = include_str!("cases.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let wrong = lines.filter_map(|line| {
        let (text, expected) = line.split_once("  => ").unwrap();
        let actual = outcome(&table, text);
        let matches = match expected.split_once(" ... ") {
            Some((start, part)) => actual.starts_with(start) && actual.contains(part),
            None => actual == expected,
        };
        (!matches).then(|| format!("{line}\n    gave {actual}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}
