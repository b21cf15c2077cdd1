//! Naming the functions that Julia compiled, and finding the sources that come with Julia.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::name::{Language, Name, bracketed};
use super::paths::local;
use super::source_files::SourceFiles;
use super::subject::{Context, Subject};
use crate::demangle::julia::{self, Role};
use crate::model::{ObjectKind, Symbols};
use crate::options::MapOptions;
use crate::paths::{object_name, without_deleted};

/// Where an installation keeps its sources.
const SHARE: &str = "share/julia/";
/// The folders in it that are recorded by their paths on the machine that built Julia.
const BUILT_IN_PLACE: &[&str] = &["stdlib/", "Compiler/"];
/// How far below the root of an installation its libraries lie, as in `lib/x86_64-linux-gnu/julia`.
const MAX_LIBRARY_DEPTH: usize = 3;

pub fn name(subject: &Subject, context: &Context) -> Option<Name> {
    if !context.programs.has_julia {
        return None;
    }
    let symbol = julia::parse(subject.symbol)?;
    // A C library that Julia calls may have a `j_max_2`.
    if symbol.role == Role::Stub
        && julia::could_be_c(subject.symbol)
        && !context.programs.of(subject.function.object).has_julia_methods
        && !is_julias_own(subject, context.symbols)
    {
        return None;
    }
    let role = match symbol.role {
        Role::Method => "",
        Role::Adapter => "jfptr",
        Role::Stub => "stub",
        Role::CFunction => "cfunction",
        Role::Plt => "plt",
        Role::Trampoline => "trampoline",
    };
    let text = symbol.name + &bracketed(role);
    let qualifiers =
        vec![subject.line_qualifier(), bracketed(symbol.id), bracketed(subject.symbol)];
    Some(Name { qualifiers, ..Name::new(text, Language::Demangled) })
}

fn is_julias_own(subject: &Subject, symbols: &Symbols) -> bool {
    symbols.object_of(subject.id).kind == ObjectKind::Jit
        || is_runtime(symbols.object_path(subject.id))
}

fn is_runtime(object: &str) -> bool {
    let name = object_name(object);
    name.starts_with("libjulia") || name == "sys.so" || name == "sys.dylib"
}

/// Finds the files of Base, the compiler and the standard library in the installation that ran.
pub fn find_sources(symbols: &Symbols, options: &MapOptions, sources: &mut SourceFiles) {
    let objects = symbols.objects.iter().map(|(_, it)| without_deleted(&symbols.texts[it.path]));
    let runtime: Vec<_> = objects.filter(|path| is_runtime(path)).collect();
    if runtime.is_empty() {
        return;
    }
    let share = runtime.iter().find_map(|library| share_folder(&local(library, options)));
    let declaring = symbols.functions.iter().map(|(_, function)| function.file);
    let files: BTreeSet<_> =
        symbols.frames.iter().map(|(_, it)| it.file).chain(declaring).collect();
    for file in files.into_iter().map(|file| &symbols.texts[file]) {
        if !file.ends_with(".jl") {
            continue;
        }
        // Julia records every file by its full path, except those of Base and the compiler.
        let is_relative = Path::new(file).is_relative() && options.remap_path(file).is_none();
        if !is_relative && local(file, options).is_file() {
            continue;
        }
        let copy = share.as_ref().zip(path_in_share(file)).map(|(share, path)| share.join(path));
        match copy {
            Some(copy) if copy.is_file() => sources.add_copy(file, copy),
            // A `sort.jl` in the working folder must not be shown for Base's.
            _ if is_relative && share.is_none() => sources.add_copy(file, PathBuf::new()),
            _ => {}
        }
    }
}

/// The sources of the installation that holds a library.
fn share_folder(library: &Path) -> Option<PathBuf> {
    let library = library.canonicalize().ok()?;
    let roots = library.ancestors().skip(2).take(MAX_LIBRARY_DEPTH);
    roots.map(|root| root.join(SHARE)).find(|share| share.join("base").is_dir())
}

fn path_in_share(file: &str) -> Option<PathBuf> {
    match file.rsplit_once(SHARE) {
        Some((_, path)) if BUILT_IN_PLACE.iter().any(|folder| path.starts_with(folder)) => {
            Some(path.into())
        }
        _ => Path::new(file).is_relative().then(|| Path::new("base").join(file)),
    }
}
