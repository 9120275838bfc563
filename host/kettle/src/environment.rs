//! The variables that Kettle and Hop define before they read a file.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::Value;

use crate::xml::{self, Reader, Xml};

const PROJECT_CONFIG: &str = "project-config.json";

/// What a file knows of itself. With `relative`, its folder is `.`, so that its translation can move.
pub fn internal(path: &Path, name: &str, relative: bool) -> HashMap<String, String> {
    let folder =
        path.parent().filter(|_| !relative).map_or(".".into(), |folder| folder.display().to_string());
    let file = path.file_name().unwrap_or_default().display().to_string();
    let facts = [
        ("Internal.Entry.Current.Directory", &*folder),
        ("Internal.Entry.Current.Folder", &folder),
        ("Internal.Transformation.Filename.Directory", &folder),
        ("Internal.Pipeline.Filename.Directory", &folder),
        ("Internal.Transformation.Filename.Name", &file),
        ("Internal.Pipeline.Filename.Name", &file),
        ("Internal.Transformation.Name", name),
        ("Internal.Pipeline.Name", name),
        ("Internal.Step.CopyNr", "0"),
        ("Internal.Transform.CopyNr", "0"),
        ("file.separator", "/"),
        ("line.separator", "\n"),
    ];
    facts.map(|(name, value)| (name.to_owned(), value.to_owned())).into()
}

/// Java's properties, then kettle.properties or the config of the Hop project that holds the file.
pub fn surrounding(path: &Path, is_hop: bool) -> Result<HashMap<String, String>, String> {
    let folders = [
        ("user.home", env::home_dir()),
        ("user.dir", env::current_dir().ok()),
        ("java.io.tmpdir", Some(env::temp_dir())),
    ];
    let folders = folders
        .into_iter()
        .filter_map(|(name, folder)| Some((name.to_owned(), folder?.display().to_string())));
    let mut values: HashMap<_, _> =
        folders.chain(env::var("USER").ok().map(|user| ("user.name".into(), user))).collect();
    if !is_hop {
        values.extend(kettle_properties()?);
    } else if let Some(project) = hop_project(path) {
        values.extend(hop_variables(&project)?);
    }
    Ok(values)
}

/// As in Kettle, a `.kettle` folder in the working folder comes before the one at home.
fn kettle_file(name: &str) -> Option<PathBuf> {
    let homes = env::var_os("KETTLE_HOME")
        .map_or_else(|| vec![env::current_dir().ok(), env::home_dir()], |home| vec![Some(home.into())]);
    homes.into_iter().flatten().map(|home| home.join(".kettle").join(name)).find(|path| path.exists())
}

/// The folder of a file repository that repositories.xml names.
pub fn repository_folder(name: &str) -> Result<PathBuf, String> {
    let path = kettle_file("repositories.xml").ok_or("there is no .kettle/repositories.xml")?;
    let text = fs::read_to_string(&path).map_err(|error| unreadable(&path, error))?;
    let document = xml::parse(&text).map_err(|error| unreadable(&path, error))?;
    let reader = Reader::new(&document, Default::default(), false);
    let repository =
        Xml::root(&document, &reader).all("repository").into_iter().find(|xml| xml.text("name") == name);
    let repository = repository.ok_or_else(|| format!("{} has no repository `{name}`", path.display()))?;
    let folder = repository.get("base_directory").map(|folder| folder.trim_start_matches("file://").into());
    folder.ok_or_else(|| format!("`{name}` is not a file repository; export it to files, and use those"))
}

fn kettle_properties() -> Result<HashMap<String, String>, String> {
    let Some(path) = kettle_file("kettle.properties") else { return Ok(HashMap::new()) };
    let file = fs::File::open(&path).map_err(|error| unreadable(&path, error))?;
    java_properties::read(file).map_err(|error| unreadable(&path, error))
}

/// The nearest folder, from `path` upwards, that has a Hop project's config.
pub fn hop_project(path: &Path) -> Option<PathBuf> {
    std::path::absolute(path)
        .ok()?
        .ancestors()
        .find(|folder| folder.join(PROJECT_CONFIG).is_file())
        .map(Path::to_owned)
}

/// The variables that a Hop project defines. Some refer to others.
pub fn hop_variables(project: &Path) -> Result<Vec<(String, String)>, String> {
    let path = project.join(PROJECT_CONFIG);
    let text = fs::read_to_string(&path).map_err(|error| unreadable(&path, error))?;
    let config: Value = serde_json::from_str(&text).map_err(|error| unreadable(&path, error))?;
    let home = project.display().to_string();
    let folders = [
        ("HOP_METADATA_FOLDER", "metadataBaseFolder", "${PROJECT_HOME}/metadata"),
        ("HOP_UNIT_TESTS_FOLDER", "unitTestsBasePath", "${PROJECT_HOME}"),
        ("HOP_DATASETS_FOLDER", "dataSetsCsvFolder", "${PROJECT_HOME}/datasets"),
    ];
    let folders = folders.map(|(name, key, default)| {
        (name, config[key].as_str().unwrap_or(default).replace("${PROJECT_HOME}", &home))
    });
    let listed = config["config"]["variables"].as_array().into_iter().flatten();
    let listed = listed
        .filter_map(|variable| Some((variable["name"].as_str()?, variable["value"].as_str()?.to_owned())));
    let all = [("PROJECT_HOME", home)].into_iter().chain(folders).chain(listed);
    Ok(all.map(|(name, value)| (name.to_owned(), value)).collect())
}

fn unreadable(path: &Path, error: impl std::fmt::Display) -> String {
    format!("cannot read {}: {error}", path.display())
}
