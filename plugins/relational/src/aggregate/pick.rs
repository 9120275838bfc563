//! Aggregates that choose one of a group's values: the least, greatest, first or last.

use std::cmp::Ordering;
use std::mem;
use std::ops::Range;

use samovar_expression::Choice;
use samovar_sdk::rows::Values;
use samovar_sdk::{Column, Field, Result, Value};

use super::fold::{Fold, Members};

pub struct Pick {
    choice: Choice,
    field: Field,
    state: State,
}

enum State {
    /// While every value has been a machine integer, and none null.
    Ints {
        chosen: Vec<i64>,
        seen: Vec<bool>,
    },
    Values {
        chosen: Vec<Option<Value<'static>>>,
        heap: usize,
    },
}

impl Pick {
    pub fn new(choice: Choice, field: &Field) -> Self {
        Self { choice, field: field.clone(), state: State::Ints { chosen: Vec::new(), seen: Vec::new() } }
    }

    fn widen(&mut self) {
        if let State::Ints { seen, .. } = &self.state {
            let value = |(group, &seen): (usize, &bool)| seen.then(|| self.value(group).into_owned());
            self.state = State::Values { chosen: seen.iter().enumerate().map(value).collect(), heap: 0 };
        }
    }
}

impl Fold for Pick {
    fn grow(&mut self, groups: usize) {
        match &mut self.state {
            State::Ints { chosen, seen } => {
                chosen.resize(groups, if self.choice == Choice::Least { i64::MAX } else { i64::MIN });
                seen.resize(groups, false);
            }
            State::Values { chosen, .. } => chosen.resize(groups, None),
        }
    }

    fn add(&mut self, values: &Column, members: Members) -> Result<()> {
        let has_nulls = values.validity.is_some() && members.iter().any(|(row, _)| values.is_null(row));
        if let (State::Ints { chosen, seen }, Values::Ints(ints), false) =
            (&mut self.state, &values.values, has_nulls)
        {
            match self.choice {
                Choice::Least => choose(chosen, seen, ints, members, |old, new, _| old.min(new)),
                Choice::Greatest => choose(chosen, seen, ints, members, |old, new, _| old.max(new)),
                Choice::First => {
                    choose(chosen, seen, ints, members, |old, new, seen| if seen { old } else { new })
                }
                Choice::Last => choose(chosen, seen, ints, members, |_, new, _| new),
            }
            return Ok(());
        }
        self.widen();
        let State::Values { chosen, heap } = &mut self.state else { unreachable!("it was just widened") };
        for (row, group) in members.iter() {
            let new = values.value(&self.field, row);
            let replaces = chosen[group].as_ref().is_none_or(|old| match self.choice {
                Choice::Least => compare(&new, old).is_lt(),
                Choice::Greatest => compare(&new, old).is_gt(),
                Choice::First => false,
                Choice::Last => true,
            });
            if replaces {
                *heap += heap_size(&new);
                let old = chosen[group].replace(new.into_owned());
                *heap = heap.saturating_sub(old.as_ref().map_or(0, heap_size));
            }
        }
        Ok(())
    }

    fn value(&self, group: usize) -> Value<'_> {
        match &self.state {
            State::Ints { chosen, seen } if seen[group] => {
                Column::from(Values::Ints(vec![chosen[group]])).value(&self.field, 0).into_owned()
            }
            State::Ints { .. } => Value::Null,
            State::Values { chosen, .. } => chosen[group].clone().unwrap_or(Value::Null),
        }
    }

    fn quick_column(&self, groups: Range<usize>) -> Option<Column> {
        let State::Ints { chosen, seen } = &self.state else { return None };
        let is_whole = !groups.is_empty() && !seen[groups.clone()].contains(&false);
        is_whole.then(|| Values::Ints(chosen[groups].to_vec()).into())
    }

    fn size(&self) -> usize {
        match &self.state {
            State::Ints { chosen, seen } => size_of_val(&chosen[..]) + seen.len(),
            State::Values { chosen, heap } => size_of_val(&chosen[..]) + heap,
        }
    }
}

#[inline]
fn choose(
    chosen: &mut [i64],
    seen: &mut [bool],
    ints: &[i64],
    members: Members,
    rule: impl Fn(i64, i64, bool) -> i64,
) {
    for (row, group) in members.iter() {
        chosen[group] = rule(chosen[group], ints[row], mem::replace(&mut seen[group], true));
    }
}

fn heap_size(value: &Value) -> usize {
    match value {
        Value::String(text) => 16 + text.len(),
        Value::Binary(bytes) => 16 + bytes.len(),
        Value::BigNumber(_) => 32,
        _ => 0,
    }
}

/// Orders two values of one field, as `sort` does.
fn compare(a: &Value, b: &Value) -> Ordering {
    match (a, b) {
        (Value::String(a), Value::String(b)) => a.cmp(b),
        (Value::Number(a), Value::Number(b)) => {
            a.partial_cmp(b).unwrap_or_else(|| a.is_nan().cmp(&b.is_nan()))
        }
        (Value::BigNumber(a), Value::BigNumber(b)) => a.cmp(b),
        (Value::Boolean(a), Value::Boolean(b)) => a.cmp(b),
        (Value::Binary(a), Value::Binary(b)) => a.cmp(b),
        _ => unreachable!("other types ride as machine integers, and nulls are never compared"),
    }
}
