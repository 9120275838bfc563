use std::path::PathBuf;

use samovar_kettle::Settings;
use samovar_sandbox::Registry;

use super::VariableArgs;
use crate::console::Console;
use crate::exit::{Exit, print};
use crate::imported::Translation;
use crate::plugins::PluginArgs;
use crate::source::folder_of;

#[derive(clap::Args)]
pub struct Args {
    /// Kettle's .ktr or Hop's .hpl
    file: PathBuf,
    #[command(flatten)]
    variables: VariableArgs,
    #[command(flatten)]
    plugins: PluginArgs,
}

pub async fn execute(args: Args, mut registry: Registry) -> Result<(), Exit> {
    args.plugins.add_to(&mut registry, Some(&folder_of(&args.file)?), &Console::new(false).log()).await?;
    let settings =
        Settings { variables: args.variables.values(), keeps_references: true, ..Settings::default() };
    let translation =
        Translation::read(&args.file, &settings, &registry).map_err(|error| Exit::BadInput.because(error))?;
    translation.report_findings()?;
    print(translation.pipeline.to_yaml())
}
