//! What picks among its arguments: `case`, and the functions about null.

use std::cmp::Ordering;

use samovar_rows::{Kind, Value};

use super::Parameter::{Any, Boolean, Text};
use super::comparison::order;
use super::{Function, function};
use crate::bind::condition;
use crate::call::{Call, operation};
use crate::convert::unify;
use crate::node::{Bound, Node, Op};

pub(super) const OPERATORS: &[Function] = &[function(&["case"], &[Any], case).last_repeats()];

pub(super) const FUNCTIONS: &[Function] = &[
    function(&["if"], &[Boolean, Any, Any], case),
    function(&["coalesce", "ifnull", "nvl"], &[Any], |mut call| {
        let field = unify(&mut call)?;
        operation(field, Op::Coalesce, call.args)
    })
    .last_repeats(),
    function(&["nullif"], &[Any, Any], |mut call| {
        let field = unify(&mut call)?;
        call.sees_nulls().gives_field(field, |row| {
            let value = row.value(0);
            Ok(if order(&value, &row.value(1)).is_eq() { Value::Null } else { value })
        })
    }),
    function(&["nullif_empty"], &[Any], |mut call| match call.args[0].kind() {
        Kind::String => {
            call.gives(Kind::String, |row| Ok(Some(row.text(0)).filter(|text| !text.is_empty()).into()))
        }
        _ => Ok(call.args.swap_remove(0)),
    }),
    function(&["field_or_null"], &[Text], |call| Node::literal(call.constant_text(0, "field's name")?)),
    function(&["typeof"], &[Any], |call| Node::literal(call.args[0].type_name())),
    function(&["greatest"], &[Any], |call| extreme(call, Ordering::Greater)).last_repeats(),
    function(&["least"], &[Any], |call| extreme(call, Ordering::Less)).last_repeats(),
];

/// The arguments are conditions and results in turn, then the result for all other rows.
fn case(mut call: Call) -> Bound {
    let last = call.args.len() - 1;
    let mut conditions = Vec::new();
    for (at, arg) in std::mem::take(&mut call.args).into_iter().enumerate() {
        match at % 2 {
            0 if at < last => conditions.push(condition(arg, call.clock)?),
            _ => call.args.push(arg),
        }
    }
    let field = unify(&mut call)?;
    let mut conditions = conditions.into_iter();
    let args = call.args.into_iter().flat_map(|result| conditions.next().into_iter().chain([result]));
    operation(field, Op::Case, args.collect())
}

fn extreme(mut call: Call, better: Ordering) -> Bound {
    let field = unify(&mut call)?;
    call.sees_nulls().gives_field(field, move |row| {
        let values = (0..row.len()).filter(|&arg| !row.is_null(arg)).map(|arg| row.value(arg));
        let best = values.reduce(|best, value| if order(&value, &best) == better { value } else { best });
        Ok(best.unwrap_or(Value::Null))
    })
}
