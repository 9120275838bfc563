use std::fs;
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use samovar_sandbox::Registry;
use samovar_toolchain::{LANGUAGES, Language};

use super::variable;
use crate::console::{Console, note, printable};
use crate::exit::{Exit, print};
use crate::plugins::{self, BUILT_PLUGIN, PluginArgs};
use crate::{reference, scaffold, testing};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write a working project, with a transform, a reader and a writer
    New {
        /// The language to write it in
        #[arg(long, value_parser = languages())]
        lang: Language,
        /// A new or empty folder, which names the steps
        #[arg(value_name = "DIR")]
        project: PathBuf,
    },
    /// Build a project into DIR/plugin.wasm
    Build {
        #[arg(value_name = "DIR", default_value = ".")]
        project: PathBuf,
    },
    /// Run a project's tests.yaml, and the conformance suite
    Test {
        /// A project, which is rebuilt if its code has changed, or a file of cases
        #[arg(value_name = "DIR", default_value = ".")]
        path: PathBuf,
        /// Set a variable for the cases' configs
        #[arg(long = "var", value_name = "NAME=VALUE", value_parser = variable)]
        variables: Vec<(String, String)>,
        #[command(flatten)]
        plugins: PluginArgs,
    },
    /// Show a plugin's step types, config, contract version and imports
    Inspect {
        #[arg(value_name = "WASM")]
        file: PathBuf,
    },
}

fn languages() -> impl TypedValueParser<Value = Language> {
    let named = |name: String| {
        LANGUAGES.iter().find(|language| language.name == name).copied().ok_or("no such language")
    };
    PossibleValuesParser::new(LANGUAGES.iter().map(|language| language.name)).try_map(named)
}

pub async fn execute(command: Command, mut registry: Registry) -> Result<(), Exit> {
    let log = Console::new(false).log();
    match command {
        Command::New { lang, project } => new(&lang, &project, &registry),
        Command::Build { project } => build(&project),
        Command::Test { path, variables, plugins } => {
            plugins.add_to(&mut registry, None, &log).await?;
            if !path.is_dir() {
                return testing::test(&path, &registry, None, variables).await;
            }
            if language_of(&path).is_some() && scaffold::is_stale(&path) {
                build(&path)?;
            }
            let plugin = plugins::add(&mut registry, &path.join(BUILT_PLUGIN), &log).await?;
            testing::test(&path.join("tests.yaml"), &registry, Some(&plugin), variables).await
        }
        Command::Inspect { file } => {
            let plugin = plugins::load(&registry, &file, &log).await?;
            let imports: String = plugin.imports().iter().map(|import| format!("\n  {import}")).collect();
            let (digest, version) = (plugin.digest(), plugin.contract_version());
            let head = format!("sha256: {digest}\ncontract: samovar:plugin@{version}\nimports:{imports}");
            let pages: Vec<_> = plugin.public_step_types().map(reference::page).collect();
            print(printable(&format!("{head}\n\n{}", pages.join("\n\n"))))
        }
    }
}

fn new(language: &Language, project: &Path, registry: &Registry) -> Result<(), Exit> {
    let shown = project.display();
    let failed = |error| Exit::Failed.because(format_args!("cannot write in {shown}: {error}"));
    if project
        .read_dir()
        .is_ok_and(|mut entries| entries.any(|entry| entry.is_ok_and(|entry| entry.file_name() != ".git")))
    {
        return Err(Exit::BadInput.because(format_args!("{shown} is not empty")));
    }
    fs::create_dir_all(project).map_err(failed)?;
    let mut name = scaffold::step_name(
        &project.canonicalize().map_err(failed)?.file_name().unwrap_or_default().to_string_lossy(),
    );
    if registry
        .step_types()
        .any(|built_in| ["", "-input", "-output"].iter().any(|end| built_in == format!("{name}{end}")))
    {
        name.insert_str(0, "my-");
    }
    scaffold::write_template(project, language, &name)
        .and_then(|()| scaffold::write_sdk(project, language))
        .map_err(failed)?;
    print(format_args!(
        "wrote the steps `{name}`, `{name}-input` and `{name}-output`. Next:\n\n  samovar plugin build {shown}\n  \
         samovar plugin test {shown}\n  samovar run {}",
        project.join("pipeline.yaml").display()
    ))
}

fn language_of(project: &Path) -> Option<&'static Language> {
    LANGUAGES.iter().find(|language| project.join(language.marker).exists())
}

fn build(project: &Path) -> Result<(), Exit> {
    let language = language_of(project).ok_or_else(|| {
        let markers: Vec<_> = LANGUAGES.iter().map(|language| language.marker).collect();
        Exit::BadInput.because(format_args!(
            "{} is not a plugin project: it has none of {}",
            project.display(),
            markers.join(", ")
        ))
    })?;
    let built = project.join(BUILT_PLUGIN);
    let build = || -> Result<(), samovar_toolchain::Error> {
        scaffold::write_sdk(project, language)?;
        Ok(fs::write(&built, (language.build)(&project.canonicalize()?, &|message| note(message))?)?)
    };
    build().map_err(|error| Exit::Failed.because(error))?;
    print(format_args!("built {}", built.display()))
}
