use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Announce, Error, output, run, tools};

const COMPONENTIZE: &str = "componentize-py==0.25.1";
/// The Python that componentize-py puts in a component.
const GUEST_VERSION: &str = "3.14";
/// Exported interfaces are served by modules of these names, which leave `step.py` to the author.
const EXPORTS: [&str; 2] = [
    "--export-interface-name=samovar:plugin/step@1.0.0=samovar_step",
    "--export-interface-name=samovar:plugin/data-connector@1.0.0=samovar_connector",
];

pub fn build(project: &Path, announce: Announce) -> Result<Vec<u8>, Error> {
    let environment = environment(COMPONENTIZE, announce)?;
    let (mirror, packages) = (project.join(".samovar"), project.join(".samovar/build/packages"));
    install_requirements(&environment, project, &packages)?;

    let component = mirror.join("build/component.wasm");
    let mut command = Command::new(environment.join("bin/componentize-py"));
    // Otherwise it would also take packages from whichever Python the user has active.
    command.env("VIRTUAL_ENV", &environment);
    // Its own backtrace would bury the project's traceback.
    command.env("RUST_BACKTRACE", "0");
    command.args(["--quiet", "--world=plugin"]).args(EXPORTS).arg("--wit-path").arg(mirror.join("wit"));
    command.args(["componentize", "samovar_pack", "--output"]).arg(&component);
    // The SDK tells the author's frames in a traceback by the project's coming first.
    for folder in [project, &mirror.join("sdk/python"), &mirror.join("sdk/python/exports"), &packages] {
        command.arg("--python-path").arg(folder);
    }
    run(&mut command).map_err(|_| Error::Component("componentize-py failed, as it says above".into()))?;
    Ok(fs::read(component)?)
}

/// A virtual environment that holds one package, given as `name==version`.
pub fn environment(package: &str, announce: Announce) -> Result<PathBuf, Error> {
    tools::find_or_install(&package.replace("==", "-"), |folder| {
        output(Command::new("python3").args(["-c", "import ensurepip"])).ok_or_else(|| Error::Missing {
            tool: "Python 3 with venv",
            command: "sudo apt install python3-venv    # or: brew install python".into(),
        })?;
        announce(&format!("installing {package} into {} with pip", folder.display()));
        run(Command::new("python3").args(["-m", "venv"]).arg(folder))?;
        run(pip_install(folder).arg(package))
    })
}

/// Makes `packages` hold just what the project's `requirements.txt` lists.
fn install_requirements(environment: &Path, project: &Path, packages: &Path) -> Result<(), Error> {
    if packages.exists() {
        fs::remove_dir_all(packages)?;
    }
    fs::create_dir_all(packages)?;
    if !project.join("requirements.txt").exists() {
        return Ok(());
    }
    // Native code cannot run in the sandbox, so only pure wheels will do.
    let pure = ["--platform=any", "--only-binary=:all:", "--no-compile", "--python-version", GUEST_VERSION];
    let listed = ["--requirement=requirements.txt", "--target"];
    run(pip_install(environment).current_dir(project).args(pure).args(listed).arg(packages))
}

fn pip_install(environment: &Path) -> Command {
    let mut pip = Command::new(environment.join("bin/python"));
    pip.args(["-m", "pip", "install", "--quiet", "--disable-pip-version-check"]);
    pip
}
