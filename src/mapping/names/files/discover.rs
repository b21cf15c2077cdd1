//! Following the paths in a profile to mapping files. What is found has yet to prove that it fits.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{Generator, MappingFiles, ScriptMap, files_below, source_map};
use crate::demangle::as_generated;
use crate::demangle::nim::is_generated_file;
use crate::error::Result;
use crate::files::{file_name, read_regular};
use crate::mapping::names::paths::{absolute, file_stem, local};
use crate::mapping::names::programs::Programs;
use crate::model::Symbols;
use crate::notice::Notices;
use crate::options::MapOptions;

/// The part of a nimcache's `PROJECT.json` that ties it to a program.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct NimProject {
    output_file: String,
}

impl MappingFiles {
    /// Looks for the C that Nim and Cython wrote, unless the user has named it.
    pub fn discover(
        &mut self,
        symbols: &Symbols,
        programs: &Programs,
        options: &MapOptions,
        notices: &mut Notices,
    ) -> Result<()> {
        let wants_nim = !self.builds.iter().any(|build| build.generator == Generator::Nim);
        let mut nimcaches = Vec::new();
        for (id, function) in symbols.functions.iter() {
            let (symbol, file) = (&symbols.texts[function.symbol], &symbols.texts[function.file]);
            if as_generated(symbol).starts_with("__pyx_") && self.is_first_visit(file) {
                self.discover_cython(local(file, options), notices)?;
            } else if wants_nim && programs.of(function.object).nim_scheme.is_some() {
                if is_generated_file(file) && file.contains(".nim.") && self.is_first_visit(file) {
                    let path = Some(local(file, options)).filter(|path| path.is_file());
                    nimcaches.extend(path.map(|path| path.with_file_name("")));
                }
                if self.is_first_visit(symbols.object_path(id)) {
                    nimcaches.extend(nimcaches_of(symbols.object_path(id), options));
                }
            }
        }
        let mut nimcaches: Vec<_> = nimcaches.iter().map(|folder| absolute(folder)).collect();
        nimcaches.sort();
        nimcaches.dedup();
        for folder in nimcaches {
            let mut paths = files_below(&folder, 1).unwrap_or_default();
            paths.retain(|path| {
                path.extension().is_some_and(|end| end == "c" || end == "cpp" || end == "ndi")
            });
            self.add_all(&paths, false, notices)?;
        }
        Ok(())
    }

    fn is_first_visit(&mut self, path: &str) -> bool {
        !path.is_empty() && !self.followed.contains(path) && self.followed.insert(path.into())
    }

    fn discover_cython(&mut self, path: PathBuf, notices: &mut Notices) -> Result<()> {
        let is_c = path.extension().is_some_and(|end| end == "c" || end == "cpp");
        let name = path.to_string_lossy();
        let mut units =
            self.builds.iter().filter(|build| build.is_named).flat_map(|build| &build.units);
        if is_c
            && path.is_file()
            && !units.any(|unit| unit.is_c() && unit.generated == file_name(&name))
        {
            self.add_all(&[path], false, notices)?;
        }
        Ok(())
    }
}

impl ScriptMap {
    /// The map that a script on this machine points to.
    pub fn discover(script: &Path, text: &[u8], notices: &mut Notices) -> Option<Self> {
        let found = source_map::read_from_script(script, text);
        found.inspect_err(|error| notices.warn(format!("{error}; the file is not used"))).ok()?
    }
}

/// The usual places for a program's nimcache, where one there says that it built the program.
fn nimcaches_of(program: &str, options: &MapOptions) -> Vec<PathBuf> {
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
