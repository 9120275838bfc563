//! A join's keys and fields.

use samovar_sdk::rows::find_field;
use samovar_sdk::{Batch, Column, Error, Field, Fields, Plan, Result, Setup, Spread};

use super::{JoinKey, JoinKind};
use crate::config::{NameOr, each, key, paired};
use crate::key::{Key, Keys};

pub struct Layout {
    pub left: Vec<Field>,
    pub left_keys: Keys,
    /// The fields that `right` adds, under their names in the output.
    pub added: Vec<Field>,
    /// Its batches hold the added columns, and then its keys.
    pub right_reads: Vec<usize>,
    pub right_keys: Keys,
    pub keeps_left: bool,
    pub keeps_right: bool,
    /// The keys that both sides share one field for, as indices into the keys.
    shared: Vec<usize>,
}

impl Layout {
    pub(super) fn new(
        kind: JoinKind,
        keys: Vec<NameOr<JoinKey>>,
        utf16: bool,
        setup: &Setup,
    ) -> Result<Self> {
        let (left, right) = (setup.fields_at("left"), setup.fields_at("right"));
        let keeps_right = matches!(kind, JoinKind::Right | JoinKind::Full);
        let shared: Vec<_> = (0..keys.len()).filter(|&at| matches!(keys[at], NameOr::Name(_))).collect();
        let pairs = each(keys, "/keys", |entry, pointer| {
            let is_shared = matches!(entry, NameOr::Name(_));
            let JoinKey { left: a, right: b, ignore_case } = entry.settings();
            let keys = [key(left, &a, pointer)?, key(right, &b, pointer)?];
            if is_shared && keeps_right && !keys[0].field.shares_layout(&keys[1].field) {
                let message =
                    format!("`{a}` differs in type between the inputs; write `{{ left: {a}, right: {b} }}`");
                return Err(Error::config(pointer, message));
            }
            paired(keys.map(|key| Key { ignore_case, utf16, ..key }), pointer)
        })?;
        let (left_keys, right_keys): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();

        let is_added = |column: &usize| shared.iter().all(|&key| right_keys[key].column != *column);
        let mut right_reads: Vec<_> = (0..right.len()).filter(is_added).collect();
        let mut fields = left.to_vec();
        for &column in &right_reads {
            let mut field = right[column].clone();
            for number in 1.. {
                if find_field(&fields, &field.name).is_err() {
                    break;
                }
                field.name = format!("{}_{number}", right[column].name);
            }
            fields.push(field);
        }
        let (added, right_keys) = (fields.split_off(left.len()), Keys(right_keys));
        right_reads.extend(right_keys.columns());
        Ok(Self {
            left: fields,
            left_keys: Keys(left_keys),
            right_keys: right_keys.packed(added.len()),
            added,
            right_reads,
            keeps_left: matches!(kind, JoinKind::Left | JoinKind::Full),
            keeps_right,
            shared,
        })
    }

    /// The plan of one copy that reads every column, and so can emit rows that `left` never had.
    pub fn holding_plan(&self) -> Plan {
        Plan::default()
            .input("left", 0..self.left.len(), Spread::Single)
            .input("right", self.right_reads.clone(), Spread::Single)
            .output("main", Fields::produced([&self.left[..], &self.added].concat()))
            .holds_rows()
    }

    /// Puts whole rows side by side. Where `left` has none, a shared key comes from `right`.
    pub fn combine(&self, mut left: Batch, mut right: Batch, has_left: impl Fn(usize) -> bool) -> Batch {
        let rows = left.rows;
        for &key in self.shared.iter().filter(|_| !(0..rows).all(&has_left)) {
            let (ours, theirs) = (&self.left_keys.0[key], &self.right_keys.0[key]);
            let parts = [(&left.columns[ours.column], rows), (&right.columns[theirs.column], rows)];
            let chosen: Vec<_> =
                (0..rows).map(|row| if has_left(row) { row } else { rows + row } as u32).collect();
            left.columns[ours.column] = Column::concat(&ours.field, &parts).take(&chosen);
        }
        left.columns.extend(right.columns.drain(..self.added.len()));
        left
    }
}
