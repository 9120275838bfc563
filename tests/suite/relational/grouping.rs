use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::hash::Hash;

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::{Row, Trial, decimal, integer, tables};

type Group<'a> = Vec<&'a Row>;

fn groups<K: Hash + Eq>(rows: &[Row], key: impl Fn(&Row) -> K) -> Vec<Group<'_>> {
    let mut groups = IndexMap::<K, Group>::new();
    rows.iter().for_each(|row| groups.entry(key(row)).or_default().push(row));
    groups.into_values().collect()
}

fn runs<K: Eq>(rows: &[Row], key: impl Fn(&Row) -> K) -> Vec<Group<'_>> {
    rows.chunk_by(|a, b| key(a) == key(b)).map(Vec::from_iter).collect()
}

fn count(count: usize) -> Value {
    json!(count.to_string())
}

fn sum(rows: &[&Row]) -> Value {
    decimal(rows.iter().filter_map(|row| row.d).reduce(|a, b| a + b))
}

const AGGREGATES: [&str; 12] = [
    "count(*)",
    "count(distinct s)",
    "sum(d)",
    "sum(f)",
    "sum(id) filter (where f > 0)",
    "min(s)",
    "max(d)",
    "first(d)",
    "last_value(n)",
    "last(id order by n desc)",
    "percentile_disc(d, 0.5)",
    "string_agg(s, '|')",
];

fn totals(group: &Group) -> [Value; 12] {
    let texts: Vec<_> = group.iter().filter_map(|row| row.s.as_deref()).collect();
    let mut amounts: Vec<_> = group.iter().filter_map(|row| row.d).collect();
    let first = amounts.first().copied();
    amounts.sort();
    [
        count(group.len()),
        count(BTreeSet::from_iter(&texts).len()),
        sum(group),
        json!(group.iter().filter_map(|row| row.f).reduce(|a, b| a + b)),
        integer(group.iter().filter(|row| row.f > Some(0.0)).filter_map(|row| row.id).reduce(|a, b| a + b)),
        json!(texts.iter().min()),
        decimal(amounts.last().copied()),
        decimal(first),
        integer(group.last().unwrap().n),
        integer(group.iter().max_by_key(|row| Reverse(row.n)).unwrap().id),
        decimal(amounts.get(amounts.len().saturating_sub(1) / 2).copied()),
        json!((!texts.is_empty()).then(|| texts.join("|"))),
    ]
}

#[test]
fn group_by_totals_each_group_in_first_seen_order() {
    let aggregates = AGGREGATES.map(|expression| json!({ "name": expression, "expression": expression }));
    let aggregates = json!(aggregates);
    for [rows, _] in tables() {
        for (settings, groups, keys) in [
            ("keys: [n]", groups(&rows, |row| row.n), &[1][..]),
            ("keys: [d]", groups(&rows, |row| row.d), &[3]),
            (
                "keys: [{ field: s, ignore_case: true }, n]",
                groups(&rows, |row| (row.folded(), row.n)),
                &[2, 1],
            ),
            ("keys: []", groups(&rows, |_| ()), &[]),
            ("keys: [n], adjacent: true", runs(&rows, |row| row.n), &[1]),
        ] {
            let config = &format!("{{ {settings}, aggregates: {aggregates} }}");
            let row = |group: &Group| {
                keys.iter().map(|&key| group[0].cells().remove(key)).chain(totals(group)).collect()
            };
            Trial { step_type: "group-by", config, inputs: &[("main", &rows)] }.gives(groups.iter().map(row));
        }
    }
}

#[test]
fn unique_parts_first_rows_from_duplicates_and_keeps_the_order_of_both() {
    for [rows, _] in tables() {
        for (settings, groups) in [
            ("keys: [n]", groups(&rows, |row| row.n)),
            ("keys: [s, d]", groups(&rows, |row| (row.s.clone(), row.d))),
            ("keys: [n], adjacent: true", runs(&rows, |row| row.n)),
        ] {
            let mut duplicates: Vec<_> = groups.iter().flat_map(|group| &group[1..]).collect();
            duplicates.sort_by_key(|row| row.id);
            let inputs = &[("main", &rows[..])];
            let plain = Trial { step_type: "unique", config: &format!("{{ {settings} }}"), inputs };
            plain.gives(groups.iter().map(|group| group[0].cells()));
            plain.gives_at("duplicates", duplicates.iter().map(|row| row.cells()));
            let counting = Trial { config: &format!("{{ {settings}, count: times }}"), ..plain };
            counting.gives(groups.iter().map(|group| [group[0].cells(), vec![count(group.len())]].concat()));
        }
    }
}

#[test]
fn window_computes_within_each_group_and_keeps_the_order() {
    const FIELDS: &str = "[{ name: a, expression: row_number() }, { name: b, expression: 'lag(s, 2)' }, \
        { name: c, expression: lead(d) }, { name: e, expression: sum(d) }, \
        { name: g, expression: sum(d), running: true }, { name: h, expression: sum(d), last_rows: 3 }]";
    for [rows, _] in tables() {
        let mut ordered = groups(&rows, |row| row.n);
        ordered.iter_mut().for_each(|group| group.sort_by_key(|row| Reverse(row.d)));
        for (settings, groups) in [
            ("keys: [n], order_by: [{ field: d, descending: true }]", ordered),
            ("keys: [n], adjacent: true", runs(&rows, |row| row.n)),
            ("keys: []", groups(&rows, |_| ())),
        ] {
            let mut expected: Vec<_> = rows.iter().map(Row::cells).collect();
            for group in &groups {
                for (at, row) in group.iter().enumerate() {
                    expected[row.id.unwrap() as usize].extend([
                        count(at + 1),
                        json!(at.checked_sub(2).and_then(|before| group[before].s.clone())),
                        decimal(group.get(at + 1).and_then(|next| next.d)),
                        sum(group),
                        sum(&group[..=at]),
                        sum(&group[at.saturating_sub(2)..=at]),
                    ]);
                }
            }
            let config = &format!("{{ {settings}, fields: {FIELDS} }}");
            Trial { step_type: "window", config, inputs: &[("main", &rows)] }.gives(expected);
        }
    }
}
