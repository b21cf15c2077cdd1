//! Nim: its nimcache, with C and `.ndi` tables, and the names of its routines.

pub mod c_markers;
mod declarations;
pub mod fit;
pub mod lines;
mod made_up;
mod name;
pub mod ndi;
pub mod nimcache;
mod routine;
mod source;

use self::routine::Routine;
use super::decoded::Claims;
use super::name::Gaps;
use super::paths::file_stem;
use super::source_files::SourceFiles;
use super::subject::{Context, Subject};
use crate::demangle::nim::is_generated_file;
use crate::message::{Message, Setting, message};
use crate::model::{FunctionId, Id};
use crate::paths::file_name;

/// Names Nim's functions. `subjects` has every function, in the order of their ids.
pub fn claim(
    subjects: &[Subject],
    context: &Context,
    sources: &mut SourceFiles,
    claims: &mut Claims,
) {
    let routine = |subject| Routine::of(subject, context).map(|routine| (subject.id, routine));
    let mut routines = Vec::with_capacity(subjects.len());
    routines.extend(subjects.iter().filter_map(routine));
    let mut declarations = declarations::read(&routines, context, sources);
    let name = |(id, routine): &(FunctionId, Routine)| {
        Some((*id, name::name(&subjects[id.index()], routine, declarations.remove(id), context)?))
    };
    claims.reserve(routines.len());
    claims.extend(routines.iter().filter_map(name));
}

pub fn is_source(path: &str) -> bool {
    path.ends_with(".nim")
}

/// A file's module. The files in the library's `system` folder are all reached as `system`.
pub fn module_of(file: &str) -> &str {
    let folder = &file[..file.len() - file_name(file).len()];
    let folder = folder.replace('\\', "/");
    let is_system = folder.ends_with("lib/system/") || folder.ends_with("lib/system/mm/");
    if is_system { "system" } else { file_stem(file) }
}

/// Whether a file that a routine has cost in is C whose lines are of no use to the user. They are
/// of some while nothing better is known, if the file's name tells its module.
pub fn is_opaque_c(file: &str, is_declared: bool) -> bool {
    is_generated_file(file) && (is_declared || !file.contains(".nim."))
}

/// How to get more of a profile mapped.
pub fn advice(gaps: Gaps) -> Option<Message> {
    let Gaps { lacks_declarations, lacks_lines, has_mapping_file, is_sampled } = gaps;
    // A plain release build's own nimcache has no lines, and a debug build's has other symbols.
    Some(if lacks_declarations && (has_mapping_file || lacks_lines) {
        message![
            "for more, repeat the build with `-c --lineDir:on --nimcache:twin` and pass `twin` to ",
            Setting::Maps
        ]
    } else if lacks_declarations {
        message!["for the declarations, pass this build's nimcache to ", Setting::Maps]
    } else if lacks_lines && is_sampled {
        "for lines, build with --debugger:native and read perf.data, or `perf script -F +srcline`"
            .into()
    } else if lacks_lines {
        "for lines, build with --debugger:native".into()
    } else {
        return None;
    })
}
