//! Matches fields to the names above a table's columns, in the same way for every reader.

use std::collections::{HashMap, HashSet};

use crate::{Field, Kind, did_you_mean};

/// A name for each cell of a header: trimmed, never blank and never repeated.
pub fn names<S: AsRef<str>>(cells: impl IntoIterator<Item = S>) -> Vec<String> {
    let given: Vec<String> = cells.into_iter().map(|cell| cell.as_ref().trim().to_owned()).collect();
    let reserved: HashSet<String> = given.iter().map(|name| name.to_lowercase()).collect();
    let mut repeats: HashMap<String, usize> = HashMap::new();
    let name = |(index, given): (usize, String)| {
        let stem = if given.is_empty() { format!("column_{}", index + 1) } else { given.clone() };
        let count = repeats.entry(stem.to_lowercase()).or_default();
        loop {
            *count += 1;
            let name = if *count == 1 { stem.clone() } else { format!("{stem}_{count}") };
            if name == given || !reserved.contains(&name.to_lowercase()) {
                return name;
            }
        }
    };
    given.into_iter().enumerate().map(name).collect()
}

/// The column of each field, if it has one. Letter case never matters; spaces, hyphens and
/// underscores matter only where they tell two columns apart.
pub fn locate(fields: &[Field], names: &[String]) -> Vec<Option<usize>> {
    let loosely =
        |name: &str| name.to_lowercase().replace(|c: char| c.is_whitespace() || c == '-' || c == '_', "");
    let mut columns = vec![None; fields.len()];
    for key in [str::to_lowercase, loosely] {
        let taken: HashSet<usize> = columns.iter().flatten().copied().collect();
        let mut free = HashMap::new();
        for (column, name) in names.iter().enumerate().filter(|(column, _)| !taken.contains(column)) {
            free.entry(key(name)).and_modify(|only| *only = None).or_insert(Some(column));
        }
        for (column, field) in columns.iter_mut().zip(fields) {
            *column = column.or_else(|| free.remove(&key(&field.name)).flatten());
        }
    }
    columns
}

/// A field for each column: the listed one of its name, or else a string. The error has a message
/// for each listed field that has no column, with its index.
pub fn fields(listed: &[Field], names: &[String]) -> Result<Vec<Field>, Vec<(usize, String)>> {
    let mut fields: Vec<Field> = names.iter().map(|name| Field::new(name, Kind::String)).collect();
    let mut faults = Vec::new();
    for (index, (field, column)) in listed.iter().zip(locate(listed, names)).enumerate() {
        match column {
            Some(column) => fields[column] = field.clone(),
            None => faults.push((index, missing(field, names))),
        }
    }
    if faults.is_empty() { Ok(fields) } else { Err(faults) }
}

/// The column of each field in a later table, which must have just these columns, in any order.
pub fn arrange(fields: &[Field], names: &[String]) -> Result<Vec<usize>, String> {
    let located = locate(fields, names).into_iter().zip(fields);
    let columns: Vec<usize> = located
        .map(|(column, field)| column.ok_or_else(|| missing(field, names)))
        .collect::<Result<_, _>>()?;
    match (0..names.len()).find(|column| names.len() > fields.len() && !columns.contains(column)) {
        Some(extra) => Err(format!("the header has a column `{}`, which the first file lacks", names[extra])),
        None => Ok(columns),
    }
}

fn missing(field: &Field, names: &[String]) -> String {
    format!("the header has no column `{}`; {}", field.name, did_you_mean(&field.name, names))
}
