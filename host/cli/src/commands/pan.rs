//! The command line of Kettle's pan.sh.

use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Parser;
use samovar_engine::Goal;
use samovar_kettle::repository_folder;
use samovar_sandbox::Registry;

use super::{PipelineArgs, run, variable};
use crate::console::{Console, LOG_FILE};
use crate::exit::{Exit, print};

const USAGE: &str = "usage: pan -file=FILE | -rep=NAME [-dir=FOLDER] -trans=NAME, \
    then [-param:NAME=VALUE]... [-level=LEVEL] [-logfile=FILE] [ARGUMENT]...";
const FLAGS: [&str; 8] = ["file", "rep", "dir", "trans", "level", "logfile", "log", "version"];
/// They concern a login that a file repository lacks, and the log that Kettle keeps in memory.
const NEEDLESS: [&str; 5] = ["user", "pass", "norep", "maxloglines", "maxlogtimeout"];
const LEVELS: [&str; 7] = ["nothing", "error", "minimal", "basic", "detailed", "debug", "rowlevel"];

#[derive(clap::Args)]
pub struct Args {
    #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
    words: Vec<String>,
}

impl Args {
    /// The arguments, if the program was called through a link named `pan` or `pan.sh`.
    pub fn of_link() -> Option<Self> {
        let mut words = std::env::args_os().map(|word| word.to_string_lossy().into_owned());
        let is_pan = Path::new(&words.next()?).file_stem()?.eq_ignore_ascii_case("pan");
        is_pan.then(|| Self { words: words.collect() })
    }
}

#[derive(Parser)]
struct Run {
    #[command(flatten)]
    pipeline: PipelineArgs,
}

#[derive(Default)]
struct Call {
    flags: HashMap<String, String>,
    variables: Vec<(String, String)>,
}

impl Call {
    /// A flag starts with `-` or `/`, and its value follows `=`, `:` or a space.
    fn parse(words: Vec<String>) -> Result<Self, String> {
        let (mut call, mut arguments, mut words) = (Self::default(), 0, words.into_iter());
        while let Some(word) = words.next() {
            let flag =
                word.strip_prefix(['-', '/']).map(|flag| flag.trim_start_matches('-')).unwrap_or_default();
            let (name, value) =
                flag.split_once(['=', ':']).map_or((flag, None), |(name, value)| (name, Some(value)));
            let name = name.to_lowercase();
            let mut value =
                || value.map(str::to_owned).or_else(|| words.next()).ok_or(format!("`{word}` needs a value"));
            match &*name {
                "param" => call.variables.push(variable(&value()?)?),
                "version" | "norep" => _ = call.flags.insert(name, String::new()),
                known if FLAGS.contains(&known) || NEEDLESS.contains(&known) => {
                    _ = call.flags.insert(name.clone(), value()?)
                }
                _ if word.starts_with('-') && name.starts_with(char::is_alphabetic) => {
                    return Err(format!("the flag `-{name}` is not supported"));
                }
                _ => {
                    arguments += 1;
                    call.variables.push((format!("argument.{arguments}"), word));
                }
            }
        }
        Ok(call)
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.flags.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    fn console(&self) -> Result<Console, String> {
        let written = self.get("level").unwrap_or("basic");
        let level = LEVELS.iter().position(|level| level.eq_ignore_ascii_case(written));
        let level = level
            .ok_or_else(|| format!("there is no level `{written}`; use one of {}", LEVELS.join(", ")))?;
        let (basic, mut console) = (3, Console::new(level < 3));
        console.shows_debug = level > basic;
        if let Some(path) = self.get("logfile").or(self.get("log")) {
            let file = File::options().create(true).append(true).open(path);
            _ = LOG_FILE.set(file.map_err(|error| format!("cannot write {path}: {error}"))?);
        }
        Ok(console)
    }

    fn pipeline(&self) -> Result<PipelineArgs, Exit> {
        let repository = self
            .get("rep")
            .map(repository_folder)
            .transpose()
            .map_err(|error| Exit::Unloaded.because(error))?;
        let folder = self.get("dir").unwrap_or_default().trim_start_matches('/');
        let file = match (&repository, self.get("trans"), self.get("file")) {
            (Some(repository), Some(name), _) => repository.join(folder).join(format!("{name}.ktr")),
            (_, _, Some(file)) => PathBuf::from(file.trim_start_matches("file://")),
            _ => return Err(Exit::Usage.because(USAGE)),
        };
        let mut words = vec!["pan".to_owned()];
        words.extend(self.variables.iter().map(|(name, value)| format!("--var={name}={value}")));
        words.extend(repository.map(|folder| format!("--repository={}", folder.display())));
        words.extend(["--".to_owned(), file.display().to_string()]);
        Run::try_parse_from(words).map(|run| run.pipeline).map_err(|error| Exit::Usage.because(error))
    }
}

pub async fn execute(args: Args, registry: Registry) -> Result<(), Exit> {
    let (started, misused) = (Instant::now(), |error| Exit::Usage.because(format_args!("{error}\n{USAGE}")));
    let call = Call::parse(args.words).map_err(misused)?;
    if call.flags.contains_key("version") {
        return print(concat!("samovar ", env!("CARGO_PKG_VERSION")));
    }
    let console = call.console().map_err(misused)?;
    let plan = call.pipeline()?.plan(registry, &console, &Goal::Run).await;
    let plan =
        plan.map_err(|exit| if matches!(exit, Exit::BadInput) { Exit::Unloaded } else { Exit::Unprepared })?;
    run::follow(plan, &console, started).await
}
