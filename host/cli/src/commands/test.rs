use std::path::PathBuf;

use samovar_sandbox::Registry;
use walkdir::WalkDir;

use super::VariableArgs;
use crate::console::Console;
use crate::exit::Exit;
use crate::plugins::PluginArgs;
use crate::testing::Tally;
use crate::unit_tests::{self, Runner};

#[derive(clap::Args)]
pub struct Args {
    /// A `.test.yaml` file or a Hop unit test, or a folder to search for both
    #[arg(default_value = ".")]
    path: PathBuf,
    #[command(flatten)]
    variables: VariableArgs,
    #[command(flatten)]
    plugins: PluginArgs,
}

pub async fn execute(args: Args, mut registry: Registry) -> Result<(), Exit> {
    let folder = if args.path.is_dir() { Some(&*args.path) } else { args.path.parent() };
    args.plugins.add_to(&mut registry, folder, &Console::new(false).log()).await?;
    let runner = Runner { registry: &registry, variables: args.variables.values() };
    let (mut tally, mut has_tests) = (Tally::default(), false);
    for entry in WalkDir::new(&args.path).sort_by_file_name() {
        let path = entry.map_err(|error| Exit::BadInput.because(error))?.into_path();
        if unit_tests::native::is_test(&path) {
            unit_tests::native::run(&path, &runner, &mut tally).await?;
        } else if unit_tests::hop::is_test(&path) {
            tally.record(&path.display().to_string(), unit_tests::hop::run(&path, &runner).await)?;
        } else {
            continue;
        }
        has_tests = true;
    }
    if !has_tests {
        return Err(Exit::BadInput.because(format_args!(
            "{} has no `.test.yaml` files and no Hop unit tests",
            args.path.display()
        )));
    }
    tally.finish()
}
