use samovar_engine::{Goal, Sample};
use samovar_rows::Kind;
use samovar_sandbox::Registry;

use super::{PipelineArgs, interrupted};
use crate::console::Console;
use crate::exit::{Exit, print};
use crate::source::report_failure;
use crate::table::table;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pipeline: PipelineArgs,
    /// The step whose output to show; for a writer, its input
    #[arg(long, value_name = "NAME")]
    step: String,
    /// The output to show, such as `error` [default: the first]
    #[arg(long, value_name = "PORT")]
    from: Option<String>,
    /// The most rows to show; 0 is every row
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: usize,
    /// Print the fields and rows as JSON
    #[arg(long)]
    json: bool,
}

pub async fn execute(args: Args, registry: Registry) -> Result<(), Exit> {
    let goal = Goal::Preview { step: args.step, port: args.from };
    let plan = args.pipeline.plan(registry, &Console::new(false), &goal).await?;
    let limit = if args.limit == 0 { usize::MAX } else { args.limit };
    let preview = plan.preview(limit, interrupted()?).await.map_err(|error| report_failure(&error))?;
    if args.json { print(serde_json::json!(preview)) } else { print(as_table(&preview)) }
}

fn as_table(preview: &Sample) -> String {
    let header: Vec<_> =
        preview.fields.iter().map(|field| format!("{}\n{}", field.name, field.kind)).collect();
    let cell = |value: &serde_json::Value| match value.as_str() {
        Some(text) if text.is_empty() || text == "null" || text.trim() != text => value.to_string(),
        Some(text) => text.to_owned(),
        None => value.to_string(),
    };
    let rows = preview.rows.iter().map(|row| row.iter().map(cell).collect());
    table(&header, rows, |column| {
        matches!(preview.fields[column].kind, Kind::Integer | Kind::Number | Kind::BigNumber)
    })
}
