use std::time::Instant;

use samovar_engine::{Goal, Plan};
use samovar_sandbox::Registry;

use super::{PipelineArgs, interrupted};
use crate::console::Console;
use crate::exit::Exit;
use crate::source::report_failure;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pipeline: PipelineArgs,
    /// Show only warnings and errors
    #[arg(long, short)]
    quiet: bool,
    /// Show the debug log too
    #[arg(long, short, conflicts_with = "quiet")]
    verbose: bool,
}

pub async fn execute(args: Args, registry: Registry) -> Result<(), Exit> {
    let (started, mut console) = (Instant::now(), Console::new(args.quiet));
    console.shows_debug = args.verbose;
    let plan = args.pipeline.plan(registry, &console, &Goal::Run).await?;
    follow(plan, &console, started).await
}

pub async fn follow(plan: Plan, console: &Console, started: Instant) -> Result<(), Exit> {
    let progress = plan.progress();
    console.follow(&progress, plan.run(interrupted()?)).await.map_err(|error| report_failure(&error))?;
    console.summarise(&progress, started.elapsed());
    Ok(())
}
