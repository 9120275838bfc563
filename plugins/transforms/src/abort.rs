use samovar_sdk::{Batch, Error, Fields, Input, Output, Plan, Port, Result, Setup, Spread, Step, Transform};
use schemars::JsonSchema;
use serde::Deserialize;

/// Fails the run when a row reaches it, or more rows than it allows. Nothing is then written.
///
/// ```yaml
/// type: abort
/// config:
///   allow: 100
///   message: too many orders have no customer
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Abort {
    /// The rows that may pass.
    #[serde(default)]
    allow: u64,
    /// The reason to give.
    message: Option<String>,
}

impl Step for Abort {
    type Config = Self;
    const OUTPUTS: &[Port] = &[Port::optional("main")];

    fn new(config: Self, setup: &Setup) -> Result<(Plan, Self)> {
        Ok((Plan::transform([], Spread::Single, Fields::carried(setup.fields())), config))
    }
}

impl Transform for Abort {
    fn push(&mut self, input: Input, output: &mut Output) -> Result<()> {
        if input.row_number(input.batch.rows - 1) >= self.allow {
            let reason = self.message.as_ref().map(|message| format!(": {message}")).unwrap_or_default();
            return Err(
                Error::fatal(format!("aborted at row {}{reason}", self.allow + 1)).with_code("aborted")
            );
        }
        output.emit(0, Batch { rows: input.batch.rows, columns: Vec::new() });
        Ok(())
    }
}
