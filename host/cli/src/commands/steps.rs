use samovar_rows::did_you_mean;
use samovar_sandbox::{Registry, StepType};

use crate::console::{Console, printable};
use crate::exit::{Exit, print};
use crate::plugins::PluginArgs;
use crate::reference;
use crate::table::table;

#[derive(clap::Args)]
pub struct Args {
    /// The step type whose reference to show
    #[arg(value_name = "TYPE")]
    step_type: Option<String>,
    /// Show every step type's reference, as Markdown
    #[arg(long, conflicts_with = "step_type")]
    all: bool,
    #[command(flatten)]
    plugins: PluginArgs,
}

pub async fn execute(args: Args, mut registry: Registry) -> Result<(), Exit> {
    args.plugins.add_to(&mut registry, None, &Console::new(false).log()).await?;
    let registry = &registry;
    if let Some(name) = &args.step_type {
        return print(printable(&reference::page(&describe(registry, name).await?)));
    }
    let mut names: Vec<_> = registry.step_types().collect();
    names.sort_unstable();
    let mut step_types = Vec::new();
    for name in names {
        step_types.push(describe(registry, name).await?);
    }
    if args.all {
        let pages: Vec<_> = step_types.iter().map(reference::page).collect();
        let preface = "# Steps\n\nGenerated from each step's schema by `samovar steps --all`.";
        return print(printable(&format!("{preface}\n\n{}", pages.join("\n\n"))));
    }
    let rows = step_types.iter().map(|step| vec![step.name.clone(), step.role.to_string(), step.summary()]);
    print(table(&["type", "role", "summary"], rows, |_| false))
}

async fn describe(registry: &Registry, name: &str) -> Result<StepType, Exit> {
    let plugin = registry.plugin(name, &Console::new(false).log()).await.transpose();
    let plugin =
        plugin.map_err(|error| Exit::Failed.because(format_args!("the plugin for `{name}`: {error}")))?;
    plugin.and_then(|plugin| plugin.step_type(name).cloned()).ok_or_else(|| {
        Exit::BadInput.because(format_args!(
            "there is no step type `{name}`; {}",
            did_you_mean(name, registry.step_types())
        ))
    })
}
