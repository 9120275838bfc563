//! Random expressions over random rows, against a plain interpreter that takes a row at a time.

use std::cmp::Ordering;
use std::rc::Rc;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use samovar_rows::bigdecimal::{RoundingMode, ToPrimitive, Zero};
use samovar_rows::{BigDecimal, Field, Kind, Value};

use crate::Table;

struct Fails;
type Outcome<T> = Result<Option<T>, Fails>;
type Model<T> = Rc<dyn Fn(&[Value]) -> Outcome<T>>;

/// An expression's text, and what it should give for a row.
#[derive(Clone)]
struct Term<T> {
    text: String,
    /// The digits after the point, for a bignumber.
    scale: Option<i64>,
    model: Model<T>,
}

impl<T> std::fmt::Debug for Term<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.text)
    }
}

fn term<T>(text: String, scale: Option<i64>, model: impl Fn(&[Value]) -> Outcome<T> + 'static) -> Term<T> {
    Term { text, scale, model: Rc::new(model) }
}

/// The integers `a` and `b`, the bignumbers `p` and `q`, and the strings `s` and `t`.
const NUMBERS: [(&str, Option<i64>); 4] = [("a", None), ("b", None), ("p", Some(2)), ("q", Some(5))];
const STRINGS: [&str; 2] = ["s", "t"];

fn digits() -> impl Strategy<Value = i64> {
    prop_oneof![30 => -3..4_i64, 30 => -1000..1000_i64, 1 => any::<i64>(), 1 => select(&[i64::MIN, i64::MAX, 1 << 31, -1 << 32][..])]
}

/// Many share a prefix as long as the one that the loops compare.
fn string() -> impl Strategy<Value = String> {
    ("(0123456789abcd)?", "[a\u{0}é]{0,3}").prop_map(|(start, end)| start + &end)
}

fn table() -> impl Strategy<Value = Table> {
    let cell = |value: BoxedStrategy<Value<'static>>| prop_oneof![6 => value, 1 => Just(Value::Null)];
    let numbers = NUMBERS.map(|(_, scale)| {
        let number = move |(digits, huge): (i64, bool)| match scale {
            Some(scale) => {
                BigDecimal::new((i128::from(digits) << (40 * u32::from(huge))).into(), scale).into()
            }
            None => digits.into(),
        };
        cell((digits(), prop::bool::weighted(0.03)).prop_map(number).boxed())
    });
    let strings = STRINGS.map(|_| cell(string().prop_map(Value::from).boxed()));
    let row = (numbers, strings).prop_map(|(numbers, strings)| [&numbers[..], &strings].concat());
    prop::collection::vec(row, 1..30).prop_map(|rows| {
        let numbers = NUMBERS.map(|(name, scale)| match scale {
            Some(scale) => Field { precision: Some(scale as u32), ..Field::new(name, Kind::BigNumber) },
            None => Field::new(name, Kind::Integer),
        });
        Table { fields: [&numbers[..], &STRINGS.map(|name| Field::new(name, Kind::String))].concat(), rows }
    })
}

fn decimal(value: &Value) -> Option<BigDecimal> {
    match value {
        Value::Integer(integer) => Some((*integer).into()),
        Value::BigNumber(decimal) => Some(decimal.clone()),
        _ => None,
    }
}

fn text(value: &Value) -> Option<String> {
    if let Value::String(text) = value { Some(text.to_string()) } else { None }
}

fn constant_number() -> impl Strategy<Value = Term<BigDecimal>> {
    (digits(), select(&[None, Some(1), Some(3)][..])).prop_map(|(digits, scale)| {
        let value = BigDecimal::new(digits.max(-i64::MAX).into(), scale.unwrap_or(0));
        term(format!("({})", value.to_plain_string()), scale, move |_| Ok(Some(value.clone())))
    })
}

fn constant_string() -> impl Strategy<Value = Term<String>> {
    string().prop_map(|value| term(format!("'{value}'"), None, move |_| Ok(Some(value.clone()))))
}

fn arithmetic(a: Term<BigDecimal>, operator: &'static str, b: Term<BigDecimal>) -> Term<BigDecimal> {
    let (a_scale, b_scale) = (a.scale.unwrap_or(0), b.scale.unwrap_or(0));
    // Integers divide as floats, which this model leaves out.
    let operator = if operator == "/" && a.scale.or(b.scale).is_none() { "%" } else { operator };
    let scale = a.scale.or(b.scale).map(|_| match operator {
        "*" => a_scale + b_scale,
        "/" => a_scale.max(b_scale) + 6,
        _ => a_scale.max(b_scale),
    });
    term(format!("({} {operator} {})", a.text, b.text), scale, move |row| {
        let Some((a, b)) = (a.model)(row)?.zip((b.model)(row)?) else { return Ok(None) };
        let result = match operator {
            "+" => a + b,
            "-" => a - b,
            "*" => a * b,
            _ if b.is_zero() => return Err(Fails),
            "%" => a % b,
            _ => (a / b).with_scale_round(scale.unwrap(), RoundingMode::HalfUp),
        };
        if scale.is_none() && result.to_i64().is_none() { Err(Fails) } else { Ok(Some(result)) }
    })
}

fn choice<T: Clone + 'static>(
    value: BoxedStrategy<Term<T>>,
    condition: BoxedStrategy<Term<bool>>,
) -> BoxedStrategy<Term<T>> {
    let case = (condition, value.clone(), value.clone()).prop_map(|(when, then, other)| {
        let text = format!("case when {} then {} else {} end", when.text, then.text, other.text);
        term(text, then.scale.max(other.scale), move |row| {
            if (when.model)(row)? == Some(true) { (then.model)(row) } else { (other.model)(row) }
        })
    });
    let coalesce = (value.clone(), value).prop_map(|(a, b)| {
        term(format!("coalesce({}, {})", a.text, b.text), a.scale.max(b.scale), move |row| {
            (a.model)(row)?.map_or_else(|| (b.model)(row), |value| Ok(Some(value)))
        })
    });
    prop_oneof![case, coalesce].boxed()
}

fn tests<T: Clone + Ord + 'static>(
    value: BoxedStrategy<Term<T>>,
    constant: impl Strategy<Value = Term<T>> + 'static,
) -> BoxedStrategy<Term<bool>> {
    type Holds = fn(Ordering) -> bool;
    let operators: Vec<(&str, Holds)> = vec![
        ("=", Ordering::is_eq),
        ("<>", Ordering::is_ne),
        ("<", Ordering::is_lt),
        ("<=", Ordering::is_le),
        (">", Ordering::is_gt),
        (">=", Ordering::is_ge),
    ];
    let compare = (value.clone(), select(operators), value.clone()).prop_map(|(a, (operator, holds), b)| {
        term(format!("({} {operator} {})", a.text, b.text), None, move |row| {
            Ok((a.model)(row)?.zip((b.model)(row)?).map(|(a, b)| holds(a.cmp(&b))))
        })
    });
    let member = (value, prop::collection::vec(constant, 1..12)).prop_map(|(a, items)| {
        let list: Vec<_> = items.iter().map(|item| &*item.text).collect();
        term(format!("({} in ({}))", a.text, list.join(", ")), None, move |row| {
            Ok((a.model)(row)?
                .map(|a| items.iter().any(|item| (item.model)(row).ok() == Some(Some(a.clone())))))
        })
    });
    prop_oneof![2 => compare, 1 => member].boxed()
}

fn logic(a: Term<bool>, settled_by: bool, b: Term<bool>) -> Term<bool> {
    term(
        format!("(not ({} {} {}))", a.text, if settled_by { "or" } else { "and" }, b.text),
        None,
        move |row| {
            let first = (a.model)(row)?;
            let second = if first == Some(settled_by) { first } else { (b.model)(row)? };
            Ok(if second == Some(settled_by) { second } else { first.and(second) }.map(|bit| !bit))
        },
    )
}

type Terms = (BoxedStrategy<Term<BigDecimal>>, BoxedStrategy<Term<String>>, BoxedStrategy<Term<bool>>);

fn terms(depth: u32) -> Terms {
    if depth == 0 {
        let number = (0..4_usize)
            .prop_map(|at| term(NUMBERS[at].0.into(), NUMBERS[at].1, move |row| Ok(decimal(&row[at]))));
        let string =
            (0..2_usize).prop_map(|at| term(STRINGS[at].into(), None, move |row| Ok(text(&row[4 + at]))));
        let numbers = prop_oneof![3 => number, 1 => constant_number()].boxed();
        let strings = prop_oneof![2 => string, 1 => constant_string()].boxed();
        let conditions =
            prop_oneof![tests(numbers.clone(), constant_number()), tests(strings.clone(), constant_string())];
        return (numbers, strings, conditions.boxed());
    }
    let (number, string, condition) = terms(depth - 1);
    let computed = (number.clone(), select(&["+", "-", "*", "/", "%"][..]), number.clone());
    let numbers = prop_oneof![
        1 => number.clone(),
        3 => computed.prop_map(|(a, operator, b)| arithmetic(a, operator, b)),
        1 => choice(number.clone(), condition.clone()),
    ];
    let conditions = prop_oneof![
        2 => (condition.clone(), any::<bool>(), condition.clone()).prop_map(|(a, or, b)| logic(a, or, b)),
        1 => tests(number, constant_number()),
        1 => tests(string.clone(), constant_string()),
        1 => choice(condition.clone(), condition.clone()),
    ];
    (numbers.boxed(), prop_oneof![string.clone(), choice(string, condition)].boxed(), conditions.boxed())
}

fn check<T: PartialEq + std::fmt::Debug>(table: &Table, term: &Term<T>, read: fn(&Value) -> Option<T>) {
    let result = table.evaluate(&term.text).unwrap();
    assert_eq!(result.field.precision.map(i64::from), term.scale);
    for (index, row) in table.rows.iter().enumerate() {
        let failed = result.failures.iter().any(|failure| failure.row == index);
        let actual = (!failed).then(|| read(&result.column.value(&result.field, index)));
        assert_eq!(actual, (term.model)(row).ok(), "{row:?}");
    }
}

proptest! {
    #![proptest_config(Config { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn numbers_match_the_model(table in table(), term in terms(3).0) {
        check(&table, &term, decimal);
    }

    #[test]
    fn strings_match_the_model(table in table(), term in terms(3).1) {
        check(&table, &term, text);
    }

    #[test]
    fn conditions_match_the_model(table in table(), term in terms(3).2) {
        check(&table, &term, |value| (*value != Value::Null).then(|| *value == true.into()));
    }

    #[test]
    fn a_number_rounds_as_its_digits_do(digits in -9_999_999..9_999_999_i64, scale in 0..8_i64, to in 0..6) {
        let table = Table { fields: Vec::new(), rows: vec![Vec::new()] };
        let exact = BigDecimal::new(digits.into(), scale).to_plain_string();
        for function in ["round", "round_even", "trunc", "floor", "ceil"] {
            let result = table.evaluate(&format!("{function}({exact}e0, {to}) = {function}({exact}, {to})")).unwrap();
            assert_eq!(result.column.value(&result.field, 0), true.into(), "{function}");
        }
    }
}
