//! mypyc: its C, and the names of its functions.

mod c_markers;
mod name;

use std::path::Path;

use foldhash::HashSet;

pub use self::c_markers::{detect, read};
pub use self::name::claim;
use super::generated_c::PythonModules;
use super::trial::Trial;
use crate::demangle::mypyc::{is_evidence, unescape};
use crate::model::Symbols;
use crate::paths::{file_name, object_name};

/// How the name of a library that holds a group of modules ends.
const GROUP_SUFFIX: &str = "__mypyc";

/// The module or group that a library is named after.
fn library_name(object: &str) -> Option<&str> {
    let name = object_name(object);
    let is_extension = name.ends_with(".so") || name.ends_with(".pyd");
    name.split('.').next().filter(|_| is_extension)
}

/// The files of the functions or, without those, the C in the `build` folder beside the library.
pub fn expected_c(symbols: &Symbols) -> Vec<String> {
    let own = symbols.functions.iter().filter(|(_, it)| is_evidence(&symbols.texts[it.symbol]));
    let places: HashSet<_> =
        own.map(|(id, it)| (symbols.object_path(id), &symbols.texts[it.file])).collect();
    let path = |(object, file): (&str, &str)| {
        if !file.is_empty() {
            return Some(file.to_owned());
        }
        let group = library_name(object)?.strip_suffix(GROUP_SUFFIX);
        let name = group.map_or("build/__native.c".into(), |it| format!("build/__native_{it}.c"));
        Some(Path::new(object).with_file_name(name).to_str()?.to_owned())
    };
    let mut paths: Vec<_> = places.into_iter().filter_map(path).collect();
    paths.sort_unstable();
    paths
}

/// Every module that is compiled on its own overwrites one `__native.c`.
pub fn check(trial: &Trial, modules: &PythonModules) -> Result<(), String> {
    let library = library_name(&trial.symbols.texts[trial.symbols.objects[trial.object].path]);
    if let (Some(library), Some(module)) = (library, modules.by_prefix.get(""))
        && !library.ends_with(GROUP_SUFFIX)
        && module.name.rsplit('.').next() != Some(library)
    {
        return Err(format!("it is of the module `{}`", module.name));
    }
    let is_expected = |&function: &_| {
        let symbol = trial.symbol(function);
        let Some(path) = symbol.strip_prefix("CPyDef_").and_then(unescape) else { return false };
        // The outline of C knows only ASCII names.
        symbol.is_ascii()
            && match file_name(&trial.symbols.texts[trial.symbols.functions[function].file]) {
                "" => modules.split(&path).is_some(),
                file => file == trial.build.units[0].generated,
            }
    };
    trial.missing().find(is_expected).map_or(Ok(()), |function| Err(trial.lacks(function)))
}
