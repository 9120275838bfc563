//! `in`.

use std::hash::Hash;

use rustc_hash::FxHashSet;
use samovar_rows::{Bitmap, Kind, Value, Values};

use super::Parameter::Any;
use super::comparison::{float_rank, order};
use super::{Function, function};
use crate::call::{Call, operation};
use crate::convert::unify;
use crate::loops::{self, Head};
use crate::node::{Bound, Node, Op};
use crate::operand::Operand;
use crate::types;

pub(super) const OPERATORS: &[Function] = &[function(&["in"], &[Any, Any], is_in).last_repeats()];

fn is_in(mut call: Call) -> Bound {
    let kind = unify(&mut call)?.kind;
    if call.args[1..].iter().any(|item| item.as_column().is_none()) {
        return call.sees_nulls().gives(Kind::Boolean, |row| {
            let value = row.value(0);
            let found = (1..row.len()).any(|item| order(&value, &row.value(item)).is_eq());
            let known = !row.is_null(0) && (found || !(1..row.len()).any(|item| row.is_null(item)));
            Ok(known.then_some(found).into())
        });
    }
    let items = call.args.split_off(1);
    let mut values: Vec<_> = items.iter().filter_map(Node::as_value).map(Value::into_owned).collect();
    values.sort_unstable_by(order);
    let has_null = values.contains(&Value::Null);
    let set = Set::new(&items, kind);
    let found = call.cheap().columns(move |args, rows| set.find(&args[0], rows).map(Values::Bits)).gives(
        Kind::Boolean,
        move |row| {
            let value = row.value(0);
            Ok(values.binary_search_by(|item| order(item, &value)).is_ok().into())
        },
    )?;
    if !has_null {
        return Ok(found);
    }
    let unknown = Node::constant(types::plain(Kind::Boolean), &Value::Null)?;
    operation(types::plain(Kind::Boolean), Op::Logic { settled_by: true }, vec![found, unknown])
}

/// A list's constants, as a column's buffers hold them.
#[derive(Default)]
struct Set {
    /// A bignumber may ride as either integers or text, so its column's layout must match all.
    mixed: bool,
    ints: FxHashSet<i64>,
    heads: FxHashSet<Head>,
    long: FxHashSet<Vec<u8>>,
}

impl Set {
    fn new(items: &[Node], kind: Kind) -> Self {
        let mut set = Self::default();
        for item in items.iter().filter_map(Node::as_column).filter(|item| !item.is_null(0)) {
            match &item.values {
                Values::Ints(ints) => set.ints.extend(ints),
                Values::Floats(floats) => set.ints.extend([float_rank(floats[0])]),
                Values::Spans(spans) if kind != Kind::BigNumber => {
                    let head = Head::of(&spans.data);
                    set.heads.insert(head);
                    set.long.extend((!head.is_whole()).then(|| spans.data.clone()));
                }
                _ => set.mixed = true,
            }
        }
        set
    }

    fn find(&self, values: &Operand, rows: usize) -> Option<Bitmap> {
        match &values.column.values {
            _ if self.mixed || values.constant => None,
            Values::Ints(ints) => Some(find(ints, &self.ints)),
            Values::Floats(floats) => Some(find(&loops::map(floats, float_rank), &self.ints)),
            Values::Spans(spans) if self.ints.is_empty() => {
                let heads = Head::of_each(spans);
                let mut found = find(&heads, &self.heads);
                if !self.long.is_empty() {
                    for row in (0..rows).filter(|&row| !heads[row].is_whole()) {
                        found.set(row, found.get(row) && self.long.contains(spans.get(row)));
                    }
                }
                Some(found)
            }
            _ => None,
        }
    }
}

fn find<T: Copy + Eq + Hash>(values: &[T], set: &FxHashSet<T>) -> Bitmap {
    /// Up to this many, a pass for each item beats hashing.
    const FEW: usize = 6;
    if set.len() > FEW {
        return loops::bits(values, |value| set.contains(&value));
    }
    set.iter().fold(Bitmap::filled(values.len(), false), |found, &item| {
        found.zip(&loops::bits(values, |value| value == item), |a, b| a | b)
    })
}
