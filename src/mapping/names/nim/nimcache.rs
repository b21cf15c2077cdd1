//! Following the paths in a profile to nimcaches.

use std::path::PathBuf;

use serde::Deserialize;

use crate::demangle::nim::is_generated_file;
use crate::io::files::read_regular;
use crate::mapping::names::paths::{file_stem, local};
use crate::options::MapOptions;

/// The kinds of file in a nimcache that have names in them.
pub const EXTENSIONS: &[&str] = &["c", "cpp", "ndi"];

/// The part of a nimcache's `PROJECT.json` that ties it to a program.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct NimProject {
    output_file: String,
}

/// The folder of a file of Nim's C, if that is on this machine.
pub fn holding(file: &str, options: &MapOptions) -> Option<PathBuf> {
    if !is_generated_file(file) || !file.contains(".nim.") {
        return None;
    }
    let path = local(file, options);
    path.is_file().then(|| path.with_file_name(""))
}

/// The usual places for a program's nimcache, where one there says that it built the program.
pub fn of_program(program: &str, options: &MapOptions) -> Vec<PathBuf> {
    let project = file_stem(program);
    let cache = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let cache = cache.or_else(|| Some(std::env::home_dir()?.join(".cache")));
    let defaults = cache
        .iter()
        .flat_map(|cache| ["r", "d"].map(|mode| cache.join(format!("nim/{project}_{mode}"))));
    let built_it = |folder: &PathBuf| {
        let text = read_regular(&folder.join(format!("{project}.json"))).unwrap_or_default();
        serde_json::from_slice(&text).is_ok_and(|found: NimProject| found.output_file == program)
    };
    let beside = local(program, options).with_file_name("nimcache");
    [beside].into_iter().chain(defaults).filter(built_it).collect()
}
