use samovar_sdk::rows::Bitmap;
use samovar_sdk::{
    Batch, Field, Fields, Flow, Input, Kind, Output, Plan, Port, Result, Setup, Spread, Step, Transform,
};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::BUSY;
use crate::batches::{NONE, concat, integers, numbered, numbered_fields, slice, split, unnumbered};
use crate::config::{GroupKey, NameOr, check_unused, group_keys};
use crate::key::{Key, KeyTable, Keys, Runs, first_seen};
use crate::spill::{Budget, Sorter};

/// Keeps the first row of each key, and sends the others to `duplicates`.
///
/// The input need not be sorted, and both outputs keep its order. Null equals null.
///
/// ```yaml
/// type: unique
/// config:
///   keys: [{ field: email, ignore_case: true }]
/// connections: [load, { from: duplicates, to: review }]
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Config {
    /// The fields that make two rows the same, each a name or settings. By default, all.
    #[serde(default)]
    keys: Vec<NameOr<GroupKey>>,
    /// Compares each row only with the one before it.
    #[serde(default)]
    adjacent: bool,
    /// Adds a field of this name: how many rows had the key.
    #[schemars(length(min = 1))]
    count: Option<String>,
}

/// Rows go through a hash table while it has room. After that, or if they must be counted, those with
/// new keys are sorted by key and compared as neighbours, and each output is sorted back into order.
pub struct Unique {
    keys: Keys,
    table: KeyTable,
    table_room: usize,
    neighbours: Neighbours,
    is_adjacent: bool,
    by_key: Option<Sorter>,
    /// For each output.
    late: [Sorter; 2],
    has_ended: bool,
}

impl Step for Unique {
    type Config = Config;
    const OUTPUTS: &[Port] = &[Port::new("main"), Port::optional("duplicates")];

    fn new(config: Config, setup: &Setup) -> Result<(Plan, Self)> {
        let fields = setup.fields();
        let keys = match config.keys.is_empty() {
            true => Keys(fields.iter().enumerate().map(|(column, field)| Key::new(column, field)).collect()),
            false => group_keys(config.keys, fields)?,
        };
        let mut kept = fields.to_vec();
        if let Some(name) = &config.count {
            check_unused(fields, name, "/count")?;
            kept.push(Field::new(name, Kind::Integer));
        }
        let plan = Plan::transform(0..fields.len(), Spread::Single, Fields::produced(kept.clone()))
            .output("duplicates", Fields::produced(fields.to_vec()));
        let (counts, quarter) = (config.count.is_some(), Budget::of(setup).share(4));
        let (fields, kept) = (numbered_fields(fields), numbered_fields(&kept));
        let unique = Self {
            table: KeyTable::default(),
            table_room: if counts { 0 } else { quarter.memory },
            is_adjacent: config.adjacent,
            by_key: (!config.adjacent).then(|| Sorter::new(&fields, &keys, quarter)),
            late: [&kept, &fields].map(|fields| Sorter::new(fields, &Keys::default(), quarter)),
            has_ended: false,
            neighbours: Neighbours { runs: Runs::new(keys.clone()), fields, counts, open: None },
            keys,
        };
        Ok((if counts && !config.adjacent { plan.blocks() } else { plan.holds_rows() }, unique))
    }
}

impl Unique {
    /// Passes on the rows of each output that comparing neighbours gave.
    fn deliver(&mut self, batches: impl IntoIterator<Item = Batch>, output: &mut Output) -> Result<()> {
        for (port, batch) in batches.into_iter().enumerate() {
            if self.is_adjacent {
                output.emit(port, unnumbered(batch))
            } else {
                self.late[port].push(batch)?
            }
        }
        Ok(())
    }
}

impl Transform for Unique {
    fn push(&mut self, input: Input, output: &mut Output) -> Result<()> {
        let Some(by_key) = &mut self.by_key else {
            let batches = self.neighbours.compare(&numbered(input));
            return self.deliver(batches, output);
        };
        if self.table.size() < self.table_room {
            let known = self.table.len();
            let (new, old) =
                split(&input.batch, &first_seen(&self.table.insert(&self.keys, &input.batch), known));
            output.emit(0, new);
            output.emit(1, old);
            return Ok(());
        }
        let numbers = self.table.find(&self.keys, &input.batch);
        let (new, old) = split(&numbered(input), &Bitmap::from_fn(numbers.len(), |row| numbers[row] == NONE));
        by_key.push(new)?;
        self.late[1].push(old)
    }

    fn close(&mut self, _: usize, output: &mut Output) -> Result<()> {
        (self.has_ended, self.table) = (true, KeyTable::default());
        let last = self.neighbours.close();
        self.deliver(last, output)
    }

    fn advance(&mut self, output: &mut Output) -> Result<Flow> {
        if !self.has_ended {
            return Ok(Flow::AnyInput);
        } else if let Some(by_key) = &mut self.by_key {
            let batches = match by_key.next()? {
                Some(batch) => self.neighbours.compare(&batch).into(),
                None => {
                    self.by_key = None;
                    Vec::from_iter(self.neighbours.close())
                }
            };
            self.deliver(batches, output)?;
            return Ok(BUSY);
        }
        for (port, late) in self.late.iter_mut().enumerate() {
            if let Some(batch) = late.next()? {
                output.emit(port, unnumbered(batch));
                return Ok(BUSY);
            }
        }
        Ok(Flow::End)
    }
}

/// Tells the first row of each run of equal keys from the rest.
struct Neighbours {
    runs: Runs,
    fields: Vec<Field>,
    counts: bool,
    /// If it counts: the first row of the latest run, and that run's rows so far.
    open: Option<(Batch, i64)>,
}

impl Neighbours {
    /// The first rows, each once its count is known, and the duplicates.
    fn compare(&mut self, batch: &Batch) -> [Batch; 2] {
        let starts = self.runs.starts(batch);
        let (firsts, duplicates) = split(batch, &starts);
        if !self.counts {
            return [firsts, duplicates];
        }
        let (open, count) = self.open.take().unzip();
        let mut counts = Vec::from_iter(count);
        for is_start in starts.iter() {
            counts.extend(is_start.then_some(0));
            counts.last_mut().into_iter().for_each(|count| *count += 1);
        }
        let firsts = concat(&self.fields, &open.into_iter().chain([firsts]).collect::<Vec<_>>());
        self.open = counts.pop().map(|count| (slice(&firsts, counts.len()..firsts.rows), count));
        [counted(slice(&firsts, 0..counts.len()), counts), duplicates]
    }

    fn close(&mut self) -> Option<Batch> {
        self.open.take().map(|(first, count)| counted(first, vec![count]))
    }
}

fn counted(mut numbered: Batch, counts: Vec<i64>) -> Batch {
    numbered.columns.insert(numbered.columns.len() - 1, integers(counts));
    numbered
}
