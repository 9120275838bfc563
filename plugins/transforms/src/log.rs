use samovar_sdk::rows::text::Formatter;
use samovar_sdk::{Batch, Error, Fields, Input, Output, Plan, Port, Result, Setup, Spread, Step, Transform};
use samovar_sdk::{Field, Value, host};
use schemars::JsonSchema;
use serde::Deserialize;

/// The most characters of one value that are logged.
const MOST_SHOWN: usize = 200;

/// Writes the first rows to the run's log, and passes every row on.
///
/// ```yaml
/// type: log
/// config:
///   message: after pricing
///   fields: [order_id, total]
///   limit: 5
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Config {
    /// The fields to show, each up to 200 characters. Without it, all are shown.
    fields: Option<Vec<String>>,
    /// The most rows to log.
    #[serde(default = "ten")]
    limit: u64,
    /// Text to put before each row.
    message: Option<String>,
    /// The level of the log's lines. Without it, `info`.
    level: Option<Level>,
}

fn ten() -> u64 {
    10
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Level {
    Debug,
    Info,
    Warn,
    Error,
}

pub struct Log {
    fields: Vec<(Field, Formatter)>,
    prefix: String,
    level: host::Level,
    limit: u64,
    logged: u64,
}

impl Step for Log {
    type Config = Config;

    const OUTPUTS: &[Port] = &[Port::optional("main")];

    fn new(config: Config, setup: &Setup) -> Result<(Plan, Self)> {
        let find = |(at, name): (usize, &String)| setup.field(name, &format!("/fields/{at}"));
        let reads = match &config.fields {
            Some(names) => Error::collect(names.iter().enumerate().map(find))?,
            None => (0..setup.fields().len()).collect(),
        };
        let fields = reads.iter().map(|&at| &setup.fields()[at]);
        let log = Self {
            fields: fields.map(|field| (field.clone(), Formatter::iso(field))).collect(),
            prefix: config.message.map_or_else(String::new, |message| message + ": "),
            level: match config.level {
                Some(Level::Debug) => host::Level::Debug,
                Some(Level::Info) | None => host::Level::Info,
                Some(Level::Warn) => host::Level::Warn,
                Some(Level::Error) => host::Level::Error,
            },
            limit: config.limit,
            logged: 0,
        };
        Ok((Plan::transform(reads, Spread::Single, Fields::carried(setup.fields())), log))
    }
}

impl Log {
    fn line(&self, batch: &Batch, row: usize) -> String {
        let values = self.fields.iter().zip(&batch.columns).map(|((field, formatter), column)| {
            let value = column.value(field, row);
            let text = formatter.to_string(&value);
            let shown: String = text.chars().take(MOST_SHOWN).collect();
            let cut = if shown.len() < text.len() { "..." } else { "" };
            match value {
                Value::Null => format!("{} = null", field.name),
                // Quoted and escaped, so that a value cannot pass for another line of the log.
                Value::String(_) => format!("{} = {shown:?}{cut}", field.name),
                _ => format!("{} = {shown}{cut}", field.name),
            }
        });
        format!("{}row {}: {}", self.prefix, self.logged + 1, values.collect::<Vec<_>>().join(", "))
    }
}

impl Transform for Log {
    fn push(&mut self, Input { batch, .. }: Input, output: &mut Output) -> Result<()> {
        for row in 0..self.limit.saturating_sub(self.logged).min(batch.rows as u64) {
            host::log(self.level, &self.line(&batch, row as usize));
            self.logged += 1;
        }
        output.emit(0, Batch { rows: batch.rows, columns: Vec::new() });
        Ok(())
    }

    fn snapshot(&mut self) -> Result<Option<Vec<u8>>> {
        Ok(Some(self.logged.to_le_bytes().into()))
    }

    fn restore(&mut self, state: &[u8]) -> Result<()> {
        self.logged = u64::from_le_bytes(state.try_into().map_err(Error::fatal)?);
        Ok(())
    }
}
