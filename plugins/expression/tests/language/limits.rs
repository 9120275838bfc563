use samovar_expression::{Evaluation, MAX_LENGTH, TooLarge};
use samovar_rows::{Field, Kind, Value};

use crate::Table;

fn numbers(rows: i64) -> Table {
    Table { fields: vec![Field::new("n", Kind::Integer)], rows: (0..rows).map(|n| vec![n.into()]).collect() }
}

/// The value where `n` is 199. An unoptimised parser needs more stack than a test's thread has.
fn last(text: String) -> Result<Value<'static>, String> {
    let evaluate = move || {
        numbers(200).evaluate(&text).map(|result| result.column.value(&result.field, 199).into_owned())
    };
    std::thread::Builder::new().stack_size(64 << 20).spawn(evaluate).unwrap().join().unwrap()
}

fn joined(count: usize, separator: &str, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(separator)
}

#[test]
fn large_expressions_work() {
    assert_eq!(last(format!("n in ({})", joined(20_000, ", ", |n| n.to_string()))), Ok(true.into()));
    let branches = joined(500, " ", |n| format!("when n = {n} then 'v{n}'"));
    assert_eq!(last(format!("case {branches} end")), Ok("v199".into()));
    assert_eq!(last(joined(900, " or ", |n| format!("n = {n}"))), Ok(true.into()));
    assert_eq!(last(joined(250, " + ", |_| "n".into())), Ok((250 * 199).into()));
    assert_eq!(last(format!("{}n{}", "abs(".repeat(60), ")".repeat(60))), Ok(199.into()));
}

#[test]
fn larger_ones_are_refused() {
    let doubling = (0..40).fold("true".to_owned(), |inner, _| format!("({inner} between false and true)"));
    for (text, message) in [
        (" ".repeat(MAX_LENGTH + 1), "bytes long"),
        (format!("{}n{}", "(".repeat(1000), ")".repeat(1000)), "nests over 64"),
        (format!("{}true", "not ".repeat(1000)), "nests over 64"),
        (joined(100_000, "+", |_| "n".into()), "over 2000 operators"),
        (joined(300, "+", |_| "n".into()), "chains over 256"),
        (doubling, "over 100000 terms"),
    ] {
        let refusal = last(text).unwrap_err();
        assert!(refusal.contains(message), "{refusal}");
    }
}

#[test]
fn rows_that_make_too_much_text_together_fit_alone() {
    for text in ["repeat('x', 10000000 + n)", "repeat('x', 10000000)", "if(n < 0, '', repeat('x', 10000000))"]
    {
        for (rows, expected) in [(1000, Err(TooLarge)), (1, Ok(1))] {
            let table = numbers(rows);
            let mut scope = table.scope();
            let expression = scope.compile(text).unwrap();
            let batch = table.batch(&scope);
            let mut evaluation = Evaluation::new(&batch);
            evaluation.define(&expression);
            assert_eq!(evaluation.finish().map(|(columns, _)| columns.len()), expected, "{text}");
        }
    }
}
