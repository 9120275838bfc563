use std::cmp::Reverse;

use super::{Row, Trial, tables};

fn sorted_by<K: Ord>(rows: &[Row], key: impl Fn(&Row) -> K) -> Vec<Row> {
    let mut rows = rows.to_vec();
    rows.sort_by_key(key);
    rows
}

#[test]
fn sort_is_a_stable_sort() {
    let utf16 = |row: &Row| row.s.as_ref().map(|text| text.encode_utf16().collect::<Vec<_>>());
    for [rows, _] in tables() {
        let mut by_float = rows.clone();
        by_float.sort_by(|a, b| (a.f.is_none(), a.f).partial_cmp(&(b.f.is_none(), b.f)).unwrap());
        for (config, expected) in [
            ("{ by: [n] }", sorted_by(&rows, |row| (row.n.is_none(), row.n))),
            ("{ by: [f] }", by_float),
            (
                "{ by: [{ field: s, descending: true }, { field: d, nulls: first }] }",
                sorted_by(&rows, |row| (Reverse(row.s.clone()), row.d)),
            ),
            (
                "{ by: [{ field: d, descending: true, nulls: first }, { field: s, ignore_case: true }] }",
                sorted_by(&rows, |row| (row.d.map(Reverse), row.s.is_none(), row.folded())),
            ),
            ("{ by: [{ field: s, nulls: first }], utf16: true }", sorted_by(&rows, utf16)),
        ] {
            Trial { step_type: "sort", config, inputs: &[("main", &rows)] }
                .gives(expected.iter().map(Row::cells));
        }
    }
}

#[test]
fn merge_is_a_stable_sort_of_its_inputs_end_to_end() {
    for tables in tables() {
        let [a, b] = tables.map(|rows| sorted_by(&rows, |row| Reverse(row.n)));
        let expected = sorted_by(&[&b[..], &a].concat(), |row| Reverse(row.n));
        let config = "{ inputs: [b, a], by: [{ field: n, descending: true }] }";
        Trial { step_type: "merge", config, inputs: &[("a", &a), ("b", &b)] }
            .gives(expected.iter().map(Row::cells));
    }
}
