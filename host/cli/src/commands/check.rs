use samovar_engine::Goal;
use samovar_sandbox::Registry;

use super::PipelineArgs;
use crate::console::Console;
use crate::exit::{Exit, print};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pipeline: PipelineArgs,
}

pub async fn execute(args: Args, registry: Registry) -> Result<(), Exit> {
    let name = args.pipeline.file.display().to_string();
    args.pipeline.plan(registry, &Console::new(false), &Goal::Run).await.map_err(|_| Exit::BadInput)?;
    print(format_args!("{name} is ready to run"))
}
