//! Naming a Nim routine.

use super::declarations::Declaration;
use super::symbol::parse;
use crate::demangle::nim::{Scheme, Symbol};
use crate::mapping::names::generated_c::Generator;
use crate::mapping::names::name::{Language, Name, SourceLine, bracketed, line_qualifier};
use crate::mapping::names::paths::file_stem;
use crate::mapping::names::subject::{Context, Subject};
use crate::paths::file_name;

pub fn name(
    subject: &Subject,
    declaration: Option<&Declaration>,
    context: &Context,
) -> Option<Name> {
    let mut declared = if subject.is_from(Generator::Nim) { subject.declared() } else { None };
    let (scheme, symbol) = match parse(subject, context) {
        Some(parsed) => parsed,
        // An exported routine, or a module's top level.
        None => {
            declared.as_ref()?;
            (
                Scheme::V2,
                Symbol { name: subject.symbol.into(), id: subject.symbol, ..Symbol::default() },
            )
        }
    };
    if let (Some(place), Some(declaration)) = (&mut declared, declaration) {
        place.line = declaration.line;
    }
    let name = subject.recorded_name().or(declaration.map(|it| &*it.name)).unwrap_or(&symbol.name);
    let name = Name::in_module(declared.as_ref().map_or(symbol.owner, module), name, Language::Nim);
    let signature = symbol.signature();
    let qualifiers = vec![
        if signature.is_empty() { signature } else { format!(" ({signature})") },
        line_qualifier(declared.as_ref()),
        bracketed(&scheme.module_path(symbol.tag)),
        bracketed(symbol.id),
        bracketed(format!("{} {}", symbol.owner, symbol.parameters).trim()),
        bracketed(symbol.tag),
    ];
    Some(Name { declared, qualifiers, ..name })
}

/// A file's module. The files in the library's `system` folder are all reached as `system`.
fn module(place: &SourceLine) -> &str {
    let folder = &place.file[..place.file.len() - file_name(&place.file).len()];
    if folder.replace('\\', "/").ends_with("lib/system/") {
        "system"
    } else {
        file_stem(&place.file)
    }
}
