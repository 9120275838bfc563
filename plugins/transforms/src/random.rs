use samovar_sdk::{
    Field, Fields, Kind, Plan, Result, Row, RowOutput, RowTransform, Setup, Spread, Step, Value, host,
};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::naming;

const BYTES_AT_ONCE: u32 = 1 << 16;

/// Adds fields with random values, fit for keys.
///
/// ```yaml
/// type: random
/// config:
///   fields:
///     - { name: id, value: uuid }
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Config {
    /// The fields to add.
    fields: Vec<Drawn>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Drawn {
    /// The field's name.
    #[schemars(length(min = 1))]
    name: String,
    /// What it holds.
    value: Draw,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Draw {
    /// A number from 0 to below 1.
    Number,
    /// An integer of 32 bits, which may be negative.
    Integer,
    /// A string of 13 digits and small letters.
    Word,
    /// A version 4 UUID, as a string.
    Uuid,
}

impl Draw {
    fn value(self, bits: u128) -> Value<'static> {
        match self {
            Self::Number => ((bits >> 75) as f64 / (1_u64 << 53) as f64).into(),
            Self::Integer => i64::from(bits as i32).into(),
            Self::Word => (0..13)
                .filter_map(|at| char::from_digit((bits >> (5 * at)) as u32 % 32, 32))
                .collect::<String>()
                .into(),
            Self::Uuid => {
                let mut text = format!("{:032x}", bits & !(0xf << 76 | 0x3 << 62) | 0x4 << 76 | 0x2 << 62);
                [20, 16, 12, 8].into_iter().for_each(|at| text.insert(at, '-'));
                text.into()
            }
        }
    }
}

pub struct Random {
    draws: Vec<Draw>,
    pool: Vec<u128>,
}

impl Step for Random {
    type Config = Config;

    fn new(config: Config, setup: &Setup) -> Result<(Plan, Self)> {
        let field =
            |Drawn { name, value }: &Drawn| Field::new(name, value.value(0).kind().unwrap_or(Kind::String));
        let fields = config.fields.iter().map(field).fold(Fields::carried(setup.fields()), naming::add);
        let draws = config.fields.iter().map(|drawn| drawn.value).collect();
        Ok((Plan::transform([], Spread::Any, fields), Self { draws, pool: Vec::new() }))
    }
}

impl RowTransform for Random {
    fn row(&mut self, _: Row, output: &mut RowOutput) -> Result<()> {
        while self.pool.len() < self.draws.len() {
            self.pool
                .extend(host::random(BYTES_AT_ONCE).as_chunks().0.iter().copied().map(u128::from_le_bytes));
        }
        let bits = self.pool.drain(self.pool.len() - self.draws.len()..);
        output.emit(&self.draws.iter().zip(bits).map(|(draw, bits)| draw.value(bits)).collect::<Vec<_>>())
    }
}
