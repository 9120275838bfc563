use std::collections::VecDeque;
use std::mem;

use samovar_rows::{Batch, ColumnBuilder, Field, Value};

use crate::{Culprit, Error, Plan, Reject, Result, Setup};

pub(crate) enum Event {
    Rows { port: usize, batch: Batch, continues: Option<Vec<u32>> },
    Rejects(Vec<Reject>),
    Position(Vec<u8>),
}

/// Rows given one at a time, on their way to being a batch.
struct Pending {
    columns: Vec<ColumnBuilder>,
    rows: usize,
    continues: Vec<u32>,
}

/// Takes what a step emits, and holds it until the host pulls it.
pub struct Output {
    events: VecDeque<Event>,
    pending: Vec<Pending>,
    batch_bytes: usize,
    /// For each input, the fields of the columns that it is sent.
    pub(crate) read_fields: std::rc::Rc<[Vec<Field>]>,
    pub(crate) open_inputs: Vec<usize>,
    pub(crate) holds_rows: bool,
}

impl Output {
    pub(crate) fn new(plan: &Plan, setup: &Setup) -> Self {
        let pending = plan.outputs.iter().map(|(_, fields)| Pending {
            columns: fields.produced_fields().map(ColumnBuilder::new).collect(),
            rows: 0,
            continues: Vec::new(),
        });
        let read_fields = plan.inputs.iter().map(|input| {
            let fields = setup.fields_at(&input.port);
            input.reads.iter().map(|&index| fields[index].clone()).collect()
        });
        Self {
            events: VecDeque::new(),
            pending: pending.collect(),
            batch_bytes: setup.context.batch_bytes,
            read_fields: read_fields.collect(),
            open_inputs: (0..plan.inputs.len()).collect(),
            holds_rows: plan.holds_rows,
        }
    }

    /// Emits the produced columns of an output: from a reader, from a step that holds rows, or
    /// one for one with the batch just pushed.
    pub fn emit(&mut self, port: usize, batch: Batch) {
        self.queue_rows(port, batch, None);
    }

    /// Emits produced columns whose rows continue these rows of the batch just pushed.
    pub fn emit_continuing(&mut self, port: usize, rows: Vec<u32>, columns: Vec<samovar_rows::Column>) {
        self.queue_rows(port, Batch { rows: rows.len(), columns }, Some(rows));
    }

    fn queue_rows(&mut self, port: usize, batch: Batch, continues: Option<Vec<u32>>) {
        self.seal(port);
        if batch.rows > 0 {
            self.events.push_back(Event::Rows { port, batch, continues });
        }
    }

    /// Emits one row's produced values. If any does not fit its field, none is emitted.
    #[inline]
    pub fn emit_row(&mut self, port: usize, continues: Option<usize>, values: &[Value]) -> Result<()> {
        let pending = &mut self.pending[port];
        if values.len() != pending.columns.len() {
            let (given, planned) = (values.len(), pending.columns.len());
            return Err(Error::fatal(format!(
                "the step emitted {given} values for {planned} produced fields"
            )));
        }
        for (column, value) in pending.columns.iter().zip(values) {
            column.check(value).map_err(|bad| Error::bad_value(&column.field().name, bad))?;
        }
        let mut size = 4 * pending.rows;
        for (column, value) in pending.columns.iter_mut().zip(values) {
            column.push_checked(value);
            size += column.size();
        }
        pending.rows += 1;
        pending.continues.extend(continues.map(|row| row as u32));
        if size >= self.batch_bytes {
            self.seal(port);
        }
        Ok(())
    }

    pub fn reject(&mut self, culprit: Culprit, error: Error) {
        const MOST_AT_ONCE: usize = 1024;
        let reject = Reject { culprit, error };
        match self.events.back_mut() {
            Some(Event::Rejects(rejects)) if rejects.len() < MOST_AT_ONCE => rejects.push(reject),
            _ => self.events.push_back(Event::Rejects(vec![reject])),
        }
    }

    /// From a reader: every row so far lies before this position.
    pub fn position(&mut self, position: Vec<u8>) {
        self.seal_all();
        self.events.push_back(Event::Position(position));
    }

    pub(crate) fn has_events(&self) -> bool {
        !self.events.is_empty()
    }

    pub(crate) fn next_event(&mut self) -> Option<Event> {
        if self.events.is_empty() {
            self.seal_all();
        }
        self.events.pop_front()
    }

    fn seal_all(&mut self) {
        (0..self.pending.len()).for_each(|port| self.seal(port));
    }

    fn seal(&mut self, port: usize) {
        let pending = &mut self.pending[port];
        if pending.rows > 0 {
            let columns = pending.columns.iter_mut().map(ColumnBuilder::finish).collect();
            let batch = Batch { rows: mem::take(&mut pending.rows), columns };
            let continues = Some(mem::take(&mut pending.continues)).filter(|rows| !rows.is_empty());
            self.events.push_back(Event::Rows { port, batch, continues });
        }
    }
}
