//! The language, through the crate's public interface.

mod cases;
mod limits;
mod model;

use samovar_expression::{Evaluation, Failure, Scope, aggregate_names, function_names};
use samovar_rows::{Batch, Column, ColumnBuilder, Field, Value};

/// 2024-03-30 23:30 in UTC, which in Paris is already the day that the clocks go forward.
const NOW: i64 = 1_711_841_400_000_000;

#[derive(Debug)]
struct Table {
    fields: Vec<Field>,
    rows: Vec<Vec<Value<'static>>>,
}

struct Evaluated {
    field: Field,
    column: Column,
    failures: Vec<Failure>,
}

impl Table {
    fn scope(&self) -> Scope {
        Scope::new(&self.fields, "Europe/Paris", NOW)
    }

    fn batch(&self, scope: &Scope) -> Batch {
        let column = |at: usize| {
            let mut column = ColumnBuilder::new(&self.fields[at]);
            self.rows.iter().for_each(|row| column.push(&row[at]).unwrap());
            column.finish()
        };
        Batch { rows: self.rows.len(), columns: scope.reads().into_iter().map(column).collect() }
    }

    fn evaluate(&self, text: &str) -> Result<Evaluated, String> {
        let mut scope = self.scope();
        let expression = scope.compile(text)?;
        let batch = self.batch(&scope);
        let mut evaluation = Evaluation::new(&batch);
        evaluation.define(&expression);
        let (mut columns, failures) = evaluation.finish().unwrap();
        let (field, column) = (expression.field().clone(), columns.remove(0));
        assert_null_slots_are_empty(&field, &column, batch.rows);
        Ok(Evaluated { field, column, failures })
    }
}

fn assert_null_slots_are_empty(field: &Field, column: &Column, rows: usize) {
    use samovar_rows::Values::*;
    for row in (0..rows).filter(|&row| column.is_null(row)) {
        let empty = match &column.values {
            Ints(ints) => ints[row] == 0,
            Floats(floats) => floats[row].to_bits() == 0,
            Bits(bits) => !bits.get(row),
            Spans(spans) => spans.get(row).is_empty(),
            Skipped => false,
        };
        assert!(empty, "row {row} of {field:?} is null, but its slot is not empty");
    }
}

#[test]
fn every_function_is_documented_and_has_a_case() {
    let (page, cases) = (include_str!("../../../../docs/expressions.md"), include_str!("cases.txt"));
    for name in function_names() {
        assert!(page.contains(&format!("`{name}(")), "{name} is not in docs/expressions.md");
        assert!(cases.contains(&format!("{name}(")), "{name} is not in cases.txt");
    }
    for name in aggregate_names() {
        assert!(page.contains(&format!("`{name}(")), "{name} is not in docs/expressions.md");
    }
}
