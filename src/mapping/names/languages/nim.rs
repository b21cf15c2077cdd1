//! Naming a Nim routine.

use super::nim_source::Declaration;
use super::{Context, Subject};
use crate::demangle::nim::{Scheme, Symbol, is_generated_file};
use crate::files::file_name;
use crate::mapping::names::files::Generator;
use crate::mapping::names::name::{Language, Name, Place, bracketed, place_qualifier};
use crate::mapping::names::paths::file_stem;

const C_EXTENSIONS: &[&str] = &[".c", ".cc", ".cpp", ".cxx"];

/// A function's symbol in pieces, if it is one that Nim made.
pub fn parse<'s>(subject: &Subject<'s>, context: &Context) -> Option<(Scheme, Symbol<'s>)> {
    let object = subject.function.object;
    if subject.is_from(Generator::Nim) {
        let scheme = *context.bindings.nim_schemes.get(&object)?;
        return Some((scheme, scheme.parse(subject.symbol)?));
    }
    let scheme = context.programs.of(object).nim_scheme?;
    let symbol = scheme.parse(subject.symbol)?;
    // The C or C++ that a Nim program links may have symbols of the same shape.
    let is_foreign = C_EXTENSIONS.iter().any(|end| subject.file.ends_with(end))
        && !is_generated_file(subject.file)
        || scheme == Scheme::Itanium && subject.file.contains("/c++/");
    (symbol.is_telltale || !is_foreign).then_some((scheme, symbol))
}

pub fn name(
    subject: &Subject,
    declaration: Option<&Declaration>,
    context: &Context,
) -> Option<Name> {
    let mut declared = subject.declared().filter(|_| subject.is_from(Generator::Nim));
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
    let text = match declared.as_ref().map_or(symbol.owner, module) {
        "" => name.to_owned(),
        module => format!("{module}.{name}"),
    };
    let signature = symbol.signature();
    let qualifiers = vec![
        if signature.is_empty() { signature } else { format!(" ({signature})") },
        place_qualifier(declared.as_ref()),
        bracketed(&scheme.module_path(symbol.tag)),
        bracketed(symbol.id),
        bracketed(format!("{} {}", symbol.owner, symbol.parameters).trim()),
        bracketed(symbol.tag),
    ];
    Some(Name { declared, qualifiers, ..Name::new(text, Language::Nim) })
}

/// A file's module. The files in the library's `system` folder are all reached as `system`.
fn module(place: &Place) -> &str {
    let folder = &place.file[..place.file.len() - file_name(&place.file).len()];
    if folder.replace('\\', "/").ends_with("lib/system/") {
        "system"
    } else {
        file_stem(&place.file)
    }
}
