use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Row, Trial, decimal, integer, tables};

type Pair<'a> = [Option<&'a Row>; 2];

/// Every pair of a full join, by nested loops.
fn full_join<'a>(left: &'a [Row], right: &'a [Row], matches: impl Fn(&Row, &Row) -> bool) -> Vec<Pair<'a>> {
    let mut pairs = Vec::new();
    for a in left {
        let before = pairs.len();
        pairs.extend(right.iter().filter(|b| matches(a, b)).map(|b| [Some(a), Some(b)]));
        pairs.extend((pairs.len() == before).then_some([Some(a), None]));
    }
    let unmatched = right.iter().filter(|b| !left.iter().any(|a| matches(a, b)));
    pairs.into_iter().chain(unmatched.map(|b| [None, Some(b)])).collect()
}

fn cells(row: Option<&Row>) -> Vec<Value> {
    row.unwrap_or(&Row::default()).cells()
}

/// Each type, and whether it keeps the rows that only the left or the right has.
const TYPES: [(&str, [bool; 2]); 4] =
    [("inner", [false, false]), ("left", [true, false]), ("right", [false, true]), ("full", [true, true])];

fn kept<'a>(pairs: &'a [Pair], [left, right]: [bool; 2]) -> impl Iterator<Item = &'a Pair<'a>> {
    pairs.iter().filter(move |[a, b]| (b.is_some() || left) && (a.is_some() || right))
}

#[test]
fn join_gives_what_nested_loops_do() {
    for [left, right] in tables() {
        // An integer matches the bignumber of its value.
        let mixed = |a: &Row, b: &Row| a.n.is_some_and(|n| b.d == Some(i128::from(n) * 100));
        for (settings, pairs) in [
            ("keys: [{ left: n, right: d }]", full_join(&left, &right, mixed)),
            (
                "keys: [{ left: n, right: n }, { left: s, right: s }], nulls_match: true",
                full_join(&left, &right, |a, b| a.n == b.n && a.s == b.s),
            ),
        ] {
            for (kind, keeps) in TYPES {
                let config = &format!("{{ type: {kind}, {settings} }}");
                Trial { step_type: "join", config, inputs: &[("left", &left), ("right", &right)] }
                    .gives(kept(&pairs, keeps).map(|pair| pair.map(cells).concat()));
            }
        }
    }
}

#[test]
fn a_sorted_join_gives_the_same_rows_in_key_order() {
    for mut tables in tables() {
        tables.iter_mut().for_each(|rows| {
            rows.truncate(600);
            rows.sort_by_key(|row| row.n);
        });
        let [left, right] = &tables;
        let key = |pair: &Pair| pair[0].or(pair[1]).unwrap().n;
        for ((kind, keeps), nulls_match) in TYPES.into_iter().zip([true, false, true, false]) {
            let mut pairs = full_join(left, right, |a, b| a.n == b.n && (nulls_match || a.n.is_some()));
            pairs.sort_by_key(key);
            let with_one_key = |pair: &Pair| {
                let mut cells = pair.map(cells).concat();
                cells[1] = integer(key(pair));
                cells.remove(6);
                cells
            };
            let config = &format!("{{ type: {kind}, keys: [n], sorted: true, nulls_match: {nulls_match} }}");
            Trial { step_type: "join", config, inputs: &[("left", left), ("right", right)] }
                .gives(kept(&pairs, keeps).map(with_one_key));
        }
    }
}

#[test]
fn lookup_takes_the_first_or_last_match_or_the_defaults() {
    const VALUES: &str = "values: [{ field: id, name: found }, { field: d, name: amount, default: '-1' }]";
    for [rows, table] in tables() {
        let first = |row: &Row| table.iter().find(|other| row.n.is_some() && other.n == row.n);
        let last = |row: &Row| table.iter().rfind(|other| other.s == row.s);
        for (settings, found) in [
            ("keys: [n]", rows.iter().map(first).collect::<Vec<_>>()),
            ("keys: [s], duplicates: last, nulls_match: true", rows.iter().map(last).collect()),
        ] {
            let added = |found: Option<&Row>| {
                vec![integer(found.and_then(|row| row.id)), decimal(found.map_or(Some(-100), |row| row.d))]
            };
            let config = &format!("{{ {settings}, {VALUES} }}");
            Trial { step_type: "lookup", config, inputs: &[("main", &rows), ("lookup", &table)] }
                .gives(rows.iter().zip(found).map(|(row, found)| [row.cells(), added(found)].concat()));
        }
    }
}

#[test]
fn diff_pairs_the_rows_of_each_key_in_turn() {
    for [old, new] in tables() {
        let mut expected = Vec::new();
        for key in old.iter().chain(&new).map(|row| row.n).collect::<BTreeSet<_>>() {
            let [mut old, mut new] = [&old, &new].map(|rows| rows.iter().filter(move |row| row.n == key));
            loop {
                let (row, flag) = match (old.next(), new.next()) {
                    (Some(old), Some(new)) => (new, if old.s == new.s { "identical" } else { "changed" }),
                    (Some(old), None) => (old, "deleted"),
                    (None, Some(new)) => (new, "new"),
                    (None, None) => break,
                };
                expected.push([row.cells(), vec![json!(flag)]].concat());
            }
        }
        Trial {
            step_type: "diff",
            config: "{ keys: [n], compare: [s] }",
            inputs: &[("old", &old), ("new", &new)],
        }
        .gives(expected);
    }
}
