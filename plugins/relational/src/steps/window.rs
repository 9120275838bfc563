use std::mem;
use std::num::NonZero;

use samovar_expression::{Aggregate, Aggregation};
use samovar_sdk::rows::{Bitmap, same_name};
use samovar_sdk::{
    Batch, Error, Fields, Flow, Input, Output, Plan, Result, Setup, Spread, Sql, Step, Transform,
};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::BUSY;
use crate::aggregate::{Draft, Formulas, Frame, compute_windows, needs_whole_group};
use crate::batches::{concat, numbered_fields, rows_within, slice, unnumbered};
use crate::config::{GroupKey, NameOr, OrderKey, each, group_keys, order_keys};
use crate::key::{Keys, Runs};
use crate::spill::{Budget, Sorter};

/// Adds fields that depend on other rows of the same group: a row's number, the value before it, a
/// running total, its share of the whole.
///
/// The input need not be sorted, and rows keep their order. Each group must fit in memory.
///
/// ```yaml
/// type: window
/// config:
///   keys: [customer_id]
///   order_by: [ordered_at]
///   fields:
///     - { name: visit, expression: row_number() }
///     - { name: change, expression: price - lag(price) }
///     - { name: share, expression: price / sum(price) }
///     - { name: so_far, expression: sum(price), running: true }
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Config {
    /// The fields that make a group, each a name or settings. With none, all rows are one group.
    #[serde(default)]
    keys: Vec<NameOr<GroupKey>>,
    /// The order within a group, as for `sort`. By default, the order that the rows come in.
    #[serde(default)]
    order_by: Vec<NameOr<OrderKey>>,
    /// Groups only neighbouring rows, and emits each group as soon as the keys change.
    #[serde(default)]
    adjacent: bool,
    /// The fields to add.
    fields: Vec<Calculation>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Calculation {
    /// The field's name. One that exists is replaced where it stands; a new one goes last.
    #[schemars(length(min = 1))]
    name: String,
    /// Its value, from the row's fields, aggregates of the group, `row_number()`, `rank()`,
    /// `dense_rank()`, `lag(x, n)` and `lead(x, n)`.
    expression: Sql,
    /// Its aggregates take the group's rows only up to this one.
    #[serde(default)]
    running: bool,
    /// Its aggregates take only this many rows, ending with this one.
    last_rows: Option<NonZero<u32>>,
}

impl Calculation {
    /// Adds it to the draft, and a frame for each of its calls.
    fn add(&self, draft: &mut Draft, frames: &mut Vec<Frame>, pointer: &str) -> Result<usize> {
        let frame = match (self.last_rows, self.running) {
            (Some(_), true) => return Err(Error::config(pointer, "give `running` or `last_rows`, not both")),
            (Some(rows), false) => Frame::Last(rows.get() as usize),
            (None, true) => Frame::Running,
            (None, false) => Frame::Group,
        };
        let earlier = draft.scope.aggregates().len();
        let added = draft.add(&self.name, &self.expression, &format!("{pointer}/expression"))?;
        let calls: &[Aggregate] = &draft.scope.aggregates()[earlier..];
        if frame != Frame::Group && calls.iter().any(needs_whole_group) {
            let message =
                "`running` and `last_rows` do not apply to positions, percentiles, `distinct` or `order by`";
            return Err(Error::config(pointer, message));
        }
        frames.resize(earlier + calls.len(), frame);
        Ok(added)
    }
}

pub struct Window {
    formulas: Formulas,
    frames: Vec<Frame>,
    order: Keys,
    runs: Runs,
    budget: Budget,
    /// Brings each group's rows together, and afterwards puts them back. None if they come together.
    gatherer: Option<Sorter>,
    restorer: Option<Sorter>,
    /// The rows of the group that has not ended yet.
    open: Vec<Batch>,
    /// Rows with their aggregates, and how many of them have been passed on.
    computed: (Batch, usize),
    has_ended: bool,
}

impl Step for Window {
    type Config = Config;

    fn new(config: Config, setup: &Setup) -> Result<(Plan, Self)> {
        if config.adjacent && !config.order_by.is_empty() {
            return Err(Error::config("/order_by", "`adjacent` takes rows in the order that they come"));
        }
        let fields = setup.fields();
        let keys = group_keys(config.keys, fields)?;
        let order = order_keys(config.order_by, fields, false, "/order_by")?;
        let mut layout: Vec<_> = (0..fields.len()).collect();
        let (mut draft, mut frames) = (Draft::new(setup, layout.clone(), Aggregation::EachRow), Vec::new());
        each(config.fields, "/fields", |calculation, pointer| {
            let added = calculation.add(&mut draft, &mut frames, pointer)?;
            match layout.iter_mut().find(|at| same_name(&draft.fields[**at].name, &calculation.name)) {
                Some(replaced) => *replaced = added,
                None => layout.push(added),
            }
            Ok(())
        })?;
        let formulas = draft.finish(layout);

        let plan = Plan::transform(
            formulas.reads.clone(),
            Spread::Single,
            Fields::produced(formulas.output.clone()),
        );
        let (keys, order) = (keys.shifted(formulas.first_passed()), order.shifted(formulas.first_passed()));
        let gathering = Keys([&keys.0[..], &order.0].concat());
        let (sorts, budget) = (!config.adjacent && !gathering.0.is_empty(), Budget::of(setup).share(3));
        let window = Self {
            gatherer: sorts.then(|| Sorter::new(&formulas.prepared, &gathering, budget)),
            restorer: sorts
                .then(|| Sorter::new(&numbered_fields(&formulas.output), &Keys::default(), budget)),
            runs: Runs::new(keys),
            open: Vec::new(),
            computed: (Batch::default(), 0),
            has_ended: false,
            formulas,
            frames,
            order,
            budget,
        };
        Ok((if config.adjacent { plan.holds_rows() } else { plan.blocks() }, window))
    }
}

impl Window {
    /// Takes rows whose groups come together, and computes the groups that they end.
    fn add(&mut self, batch: Batch) -> Result<()> {
        let starts = self.runs.starts(&batch);
        let Some(last) = starts.ones().last().map(|&last| last as usize) else {
            self.open.extend(Some(batch).filter(|batch| batch.rows > 0));
            return Ok(());
        };
        self.open.push(slice(&batch, 0..last));
        self.compute(starts.iter().take(last).collect())?;
        self.open.push(slice(&batch, last..batch.rows));
        Ok(())
    }

    /// Computes the open rows. `starts` says which of the latest of them begin further groups.
    fn compute(&mut self, starts: Bitmap) -> Result<()> {
        let mut batch = concat(&self.formulas.prepared, &mem::take(&mut self.open));
        let starts = (0..batch.rows - starts.len()).map(|row| row == 0).chain(starts.iter()).collect();
        let results =
            compute_windows(&self.formulas, &self.frames, &self.order, &batch, &starts, self.budget)?;
        let numbers = batch.columns.pop();
        batch.columns.drain(..self.formulas.first_passed());
        batch.columns.extend(results.into_iter().chain(numbers));
        self.computed = (batch, 0);
        Ok(())
    }
}

impl Transform for Window {
    fn push(&mut self, input: Input, output: &mut Output) -> Result<()> {
        let batch = self.formulas.prepare(input, output);
        match &mut self.gatherer {
            Some(gatherer) => gatherer.push(batch),
            None => self.add(batch),
        }
    }

    fn close(&mut self, _: usize, _: &mut Output) -> Result<()> {
        self.has_ended = true;
        Ok(())
    }

    fn advance(&mut self, output: &mut Output) -> Result<Flow> {
        let (computed, passed) = &mut self.computed;
        if *passed < computed.rows {
            let end =
                computed.rows.min(*passed + rows_within(self.budget.batch, std::slice::from_ref(computed)));
            let results = slice(computed, mem::replace(passed, end)..end);
            let batch = self.formulas.conclude(&results, output);
            match &mut self.restorer {
                Some(restorer) => restorer.push(batch)?,
                None => output.emit(0, unnumbered(batch)),
            }
        } else if !self.has_ended {
            return Ok(Flow::AnyInput);
        } else if let Some(gatherer) = &mut self.gatherer {
            match gatherer.next()? {
                Some(batch) => self.add(batch)?,
                None => self.gatherer = None,
            }
        } else if !self.open.is_empty() {
            self.compute(Bitmap::default())?;
        } else {
            let Some(batch) = self.restorer.as_mut().map_or(Ok(None), Sorter::next)? else {
                return Ok(Flow::End);
            };
            output.emit(0, unnumbered(batch));
        }
        Ok(BUSY)
    }
}
