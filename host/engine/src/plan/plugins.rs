//! A pipeline's `plugins` list.

use samovar_model::schema::{Access, Mark};
use samovar_model::{Grants, Pipeline, PluginFile, Pointer, Problem, Syntax, Variables};
use samovar_sandbox::{Granted, Registry, Role, digest};

use crate::Options;

/// The registry with the listed plugins added.
pub async fn add_listed(
    pipeline: &Pipeline,
    registry: &Registry,
    options: &Options,
    variables: &Variables,
) -> Result<Registry, Problem> {
    let mut registry = registry.clone();
    for (index, listed) in pipeline.plugins.iter().enumerate() {
        let at = Pointer::default().child("plugins").child(index);
        let (path, pinned) = match listed {
            PluginFile::Path(path) => (path, None),
            PluginFile::Pinned { path, sha256 } => (path, sha256.as_ref()),
        };
        let path = variables.expand(path, Syntax::Plain).map_err(|message| Problem::mistake(&at, message))?;
        // The file must be one that a step could be granted.
        let mark = Mark { access: Access::Read, at: at.clone(), text: path.clone() };
        let granted = Granted::new(&options.folder, &options.ceiling).resolve(
            Role::Reader,
            vec![mark],
            &Grants::default(),
            &at,
            variables,
        );
        granted.map_err(|mut problems| problems.swap_remove(0))?;

        let unusable =
            |reason: &dyn std::fmt::Display| Problem::mistake(&at, format!("cannot load {path}: {reason}"));
        let wasm = tokio::fs::read(options.folder.join(&path)).await.map_err(|error| unusable(&error))?;
        if let Some(pinned) = pinned {
            let actual = digest(&wasm);
            if !actual.eq_ignore_ascii_case(pinned) {
                return Err(unusable(&format!("its sha256 is {actual}, not the one given here")));
            }
        }
        let plugin = registry.load(&path, &wasm, &options.log).await.map_err(|error| unusable(&error))?;
        registry.add(&path, plugin).map_err(|error| unusable(&error))?;
    }
    Ok(registry)
}
