use std::fs;
use std::path::Path;
use std::process::Command;

use crate::{Announce, Error, output, run, tools};

const PACKAGES: [&str; 2] = ["componentize-qjs@0.5.0", "esbuild@0.28.2"];

pub fn build(project: &Path, announce: Announce) -> Result<Vec<u8>, Error> {
    output(Command::new("npm").arg("--version")).ok_or_else(|| Error::Missing {
        tool: "Node.js with npm",
        command: "sudo apt install nodejs npm    # or: brew install node".into(),
    })?;
    let tools = tools::find_or_install(&PACKAGES.join("-").replace('@', "-"), |folder| {
        announce(&format!("installing {} into {} with npm", PACKAGES.join(" "), folder.display()));
        let options =
            ["install", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error", "--prefix"];
        run(Command::new("npm").args(options).arg(folder).args(PACKAGES))
    })?;

    let (mirror, component) = (project.join(".samovar"), project.join(".samovar/build/component.wasm"));
    fs::create_dir_all(mirror.join("build"))?;
    let script = mirror.join("sdk/javascript/build.mjs");
    run(Command::new("node").arg(script).args([&tools, project, &component]))
        .map_err(|_| Error::Component("the project does not build, as it says above".into()))?;
    Ok(fs::read(component)?)
}
