//! Naming the functions of Python code by the module that Python would import them from.

use std::path::Path;

use foldhash::{HashMap, HashSet};

use super::name::{Language, Name, SourceLine, bracketed, line_qualifier};
use super::paths::{common_suffix, local};
use super::subject::Subject;
use crate::demangle::python;
use crate::model::{Function, FunctionKind, Symbols};
use crate::options::MapOptions;

const PACKAGE_FILE: &str = "__init__.py";
/// What makes a folder a package. Cython takes the others too.
const PACKAGE_FILES: &[&str] = &[PACKAGE_FILE, "__init__.pyx", "__init__.pxd"];
/// No package is nested deeper, so a longer path needs no more looks at the disk.
const MAX_PACKAGE_DEPTH: usize = 32;
/// So many files of one module name are told apart by the ends of their paths, and more by all.
const MAX_COMPARED_FILES: usize = 64;

/// The module of each file that has frames.
pub struct Modules<'a> {
    symbols: &'a Symbols,
    by_file: HashMap<&'a str, Module>,
}

struct Module {
    /// Empty for code that came from no file, such as `<string>`.
    name: String,
    /// Enough of the file's path to tell it from the others of this module name.
    qualifier: String,
}

impl<'a> Modules<'a> {
    pub fn find(symbols: &'a Symbols, options: &MapOptions) -> Self {
        let functions = symbols.functions.iter();
        let files: HashSet<_> =
            functions.filter_map(|(_, it)| Some(python_symbol(it, symbols)?.file)).collect();
        let mut namesakes = HashMap::<_, Vec<_>>::default();
        for &file in &files {
            namesakes.entry(module_name(file, &files, options)).or_default().push(file);
        }
        let mut by_file = HashMap::default();
        for (name, files) in &namesakes {
            for &file in files {
                let qualifier = format!(" ({})", distinct_end(file, files));
                by_file.insert(file, Module { name: name.clone(), qualifier });
            }
        }
        Self { symbols, by_file }
    }

    pub fn name(&self, subject: &Subject) -> Option<Name> {
        // Not `subject.symbol`, which would take the end of `a.part.py` for a clone's suffix.
        let symbol = &self.symbols.texts[subject.function.symbol];
        let python::Symbol { name, file } = python_symbol(subject.function, self.symbols)?;
        let module = &self.by_file[file];
        let name = Name::in_module(&module.name, &name, Language::Demangled);
        let shown = self.symbols.name(subject.id);
        if shown != symbol {
            return name.as_part_of(shown);
        }
        let is_from_perf = subject.function.kind != FunctionKind::Python;
        let line = if is_from_perf { 0 } else { subject.function.line };
        let declared = Some(SourceLine { file: file.into(), line });
        let qualifiers =
            vec![module.qualifier.clone(), line_qualifier(declared.as_ref()), bracketed(symbol)];
        Some(Name { declared, qualifiers, ..name })
    }
}

/// The name and the file of a function from one of Python's own profilers, or from perf.
fn python_symbol<'a>(function: &Function, symbols: &'a Symbols) -> Option<python::Symbol<'a>> {
    let (symbol, file) = (&symbols.texts[function.symbol], &symbols.texts[function.file]);
    if function.kind == FunctionKind::Python {
        return Some(python::Symbol { name: symbol.into(), file });
    }
    python::parse(symbol)
}

/// `files` are all that have frames, which may show that a folder is a package.
fn module_name(file: &str, files: &HashSet<&str>, options: &MapOptions) -> String {
    if let Some(description) = file.strip_prefix('<').and_then(|it| it.strip_suffix('>')) {
        return description.strip_prefix("frozen ").unwrap_or_default().to_owned();
    }
    let (folder, name) = file.rsplit_once('/').unwrap_or(("", file));
    let is_package = |folder: &str| {
        let is_here = |name: &&str| local(&format!("{folder}/{name}"), options).is_file();
        files.contains(&*format!("{folder}/{PACKAGE_FILE}")) || PACKAGE_FILES.iter().any(is_here)
    };
    let mut path = installed_packages(folder).unwrap_or_else(|| packages(folder, is_package));
    if name != PACKAGE_FILE || path.is_empty() {
        path.push(name.strip_suffix(".py").unwrap_or(name));
    }
    path.join(".")
}

/// The folders below one that Python imports from by itself. They need no `__init__.py`.
fn installed_packages(folder: &str) -> Option<Vec<&str>> {
    let mut packages = Vec::new();
    for name in folder.rsplit('/') {
        if is_import_root(name, folder) {
            packages.reverse();
            return Some(packages);
        }
        if !python::is_identifier(name) {
            return None;
        }
        packages.push(name);
    }
    None
}

fn is_import_root(name: &str, path: &str) -> bool {
    let is_archive = Path::new(name)
        .extension()
        .is_some_and(|end| ["zip", "egg", "whl", "pyz"].iter().any(|known| end == *known));
    let is_standard_library = name.starts_with("python3.")
        && ["/lib/", "/lib64/"].iter().any(|lib| path.contains(&format!("{lib}{name}")));
    matches!(name, "site-packages" | "dist-packages") || is_archive || is_standard_library
}

/// The packages that a folder is or lies in, the outermost first.
fn packages(mut folder: &str, is_package: impl Fn(&str) -> bool) -> Vec<&str> {
    let mut packages = Vec::new();
    while packages.len() < MAX_PACKAGE_DEPTH {
        let (parent, name) = folder.rsplit_once('/').unwrap_or(("", folder));
        if !python::is_identifier(name) || !is_package(folder) {
            break;
        }
        packages.push(name);
        folder = parent;
    }
    packages.reverse();
    packages
}

/// The shortest end of a path that none of the others has.
fn distinct_end<'a>(file: &'a str, files: &[&str]) -> &'a str {
    if files.len() > MAX_COMPARED_FILES {
        return file;
    }
    let others = files.iter().filter(|&&other| other != file);
    let shared = others.map(|other| common_suffix(file, other)).max().unwrap_or(0);
    file.rmatch_indices('/').nth(shared).map_or(file, |(at, _)| &file[at + 1..])
}
