use samovar_engine::Goal;
use samovar_sandbox::Registry;

use super::PipelineArgs;
use crate::console::Console;
use crate::exit::{Exit, print};
use crate::migration;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pipeline: PipelineArgs,
}

pub async fn execute(args: Args, mut registry: Registry) -> Result<(), Exit> {
    if args.pipeline.file.is_dir() {
        let PipelineArgs { file: folder, variables, plugins, .. } = args.pipeline;
        plugins.add_to(&mut registry, Some(&folder), &Console::new(false).log()).await?;
        return migration::report(&folder, variables.values(), &registry);
    }
    let name = args.pipeline.file.display().to_string();
    args.pipeline.plan(registry, &Console::new(false), &Goal::Run).await.map_err(|_| Exit::BadInput)?;
    print(format_args!("{name} is ready to run"))
}
