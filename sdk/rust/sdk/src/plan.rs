use samovar_rows::{Field, same_name};
use serde::Serialize;

/// How the rows of one input reach a step's copies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Spread {
    /// One copy gets every row, in order.
    Single,
    /// Any copy may get any batch: the step keeps nothing between rows.
    Any,
    /// Rows that are equal in these of the port's fields meet in one copy.
    ByKey(Vec<usize>),
    /// Every copy gets every row.
    Broadcast,
}

/// An output's fields, each carried from the first input by the host or produced by the step.
#[derive(Clone, Debug, Default)]
pub struct Fields(pub(crate) Vec<(Field, Option<usize>)>);

impl Fields {
    /// Every input field, unchanged.
    pub fn carried(input: &[Field]) -> Self {
        Self(input.iter().cloned().zip((0..).map(Some)).collect())
    }

    pub fn produced(fields: impl IntoIterator<Item = Field>) -> Self {
        Self(fields.into_iter().map(|field| (field, None)).collect())
    }

    /// Adds the input's field number `from`, perhaps under another name or format.
    #[must_use]
    pub fn carry(mut self, from: usize, field: Field) -> Self {
        self.0.push((field, Some(from)));
        self
    }

    /// Adds a field that the step produces, in the place of one of that name or else at the end.
    #[must_use]
    pub fn produce(mut self, field: Field) -> Self {
        match self.0.iter_mut().find(|(known, _)| same_name(&known.name, &field.name)) {
            Some(slot) => *slot = (field, None),
            None => self.0.push((field, None)),
        }
        self
    }

    /// Every field, in the order that [`Setup::is_used`](crate::Setup::is_used) numbers them.
    pub fn iter(&self) -> impl Iterator<Item = &Field> {
        self.0.iter().map(|(field, _)| field)
    }

    /// The fields whose columns the step emits, in the order that it must emit them.
    pub fn produced_fields(&self) -> impl Iterator<Item = &Field> {
        self.0.iter().filter(|(_, from)| from.is_none()).map(|(field, _)| field)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct PlannedInput {
    pub port: String,
    pub reads: Vec<usize>,
    pub spread: Spread,
}

/// What a step reads and emits, stated before any row moves.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Plan {
    pub(crate) inputs: Vec<PlannedInput>,
    pub(crate) outputs: Vec<(String, Fields)>,
    pub(crate) holds_rows: bool,
    pub(crate) blocks: bool,
    pub(crate) second_stage: Option<(String, String)>,
}

impl Plan {
    pub fn reader(fields: impl IntoIterator<Item = Field>) -> Self {
        Self::default().output("main", Fields::produced(fields))
    }

    /// A writer that is sent these input fields, in order, as one copy.
    pub fn writer(reads: impl IntoIterator<Item = usize>) -> Self {
        Self::default().input("main", reads, Spread::Single)
    }

    /// A transform that is sent these input fields, and has one output.
    pub fn transform(reads: impl IntoIterator<Item = usize>, spread: Spread, output: Fields) -> Self {
        Self::default().input("main", reads, spread).output("main", output)
    }

    /// Adds an input, whose batches hold the columns `reads`, in that order.
    pub fn input(mut self, port: &str, reads: impl IntoIterator<Item = usize>, spread: Spread) -> Self {
        self.inputs.push(PlannedInput { port: port.into(), reads: reads.into_iter().collect(), spread });
        self
    }

    /// Adds an output. A connection leaves by the first unless it names another.
    pub fn output(mut self, port: &str, fields: Fields) -> Self {
        self.outputs.push((port.into(), fields));
        self
    }

    /// The step emits rows after their batch is gone, so it produces every output field.
    pub fn holds_rows(self) -> Self {
        Self { holds_rows: true, ..self }
    }

    /// The step holds rows, and emits nothing until its input ends.
    pub fn blocks(self) -> Self {
        Self { blocks: true, ..self.holds_rows() }
    }

    /// Names a step type of this pack that combines what the copies emit.
    pub fn then(self, step_type: &str, config: &impl Serialize) -> Self {
        Self { second_stage: Some((step_type.into(), serde_json::json!(config).to_string())), ..self }
    }
}
