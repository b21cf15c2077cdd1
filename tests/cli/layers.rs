//! Imports run one way.

use std::path::Path;

use crate::support::project;

/// Each module may import only those in later layers.
const LAYERS: [&[&str]; 5] = [
    &["pipeline"],
    &["formats", "mapping", "transform"],
    &["debuginfo"],
    &["demangle"],
    &["model"],
];

fn sources_in(folder: &Path) -> Vec<(String, String)> {
    let files =
        walkdir::WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().path().to_owned());
    let sources = files.filter(|path| path.extension().is_some_and(|ending| ending == "rs"));
    sources
        .map(|path| (path.display().to_string(), std::fs::read_to_string(&path).unwrap()))
        .collect()
}

#[test]
fn no_module_imports_its_own_layer_or_one_above() {
    for (depth, module) in LAYERS
        .iter()
        .enumerate()
        .flat_map(|(depth, layer)| layer.iter().map(move |module| (depth, module)))
    {
        let sources = sources_in(&project().join("src").join(module));
        assert!(!sources.is_empty());
        for (path, text) in sources {
            for other in LAYERS[..=depth].concat().iter().filter(|other| *other != module) {
                assert!(!text.contains(&format!("crate::{other}")), "{path} imports {other}");
            }
        }
    }
}

#[test]
fn no_format_imports_another() {
    let names = symconv::InputFormat::ALL.iter().map(|format| format.name());
    let names = names.chain(symconv::OutputFormat::ALL.iter().map(|format| format.name()));
    let modules: Vec<_> = names.map(|name| name.replace('-', "_")).collect();
    for (path, text) in sources_in(&project().join("src/formats")) {
        for module in modules.iter().filter(|module| !path.contains(&format!("formats/{module}"))) {
            assert!(!text.contains(&format!("formats::{module}::")), "{path} imports {module}");
        }
    }
}
