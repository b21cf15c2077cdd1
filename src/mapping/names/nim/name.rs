//! Naming a Nim routine.

use super::declarations::Declaration;
use super::routine::{Kind, Routine};
use super::{is_source, module_of};
use crate::demangle::nim::{
    AsyncPart, Scheme, is_generated_file, is_top_level, lookup_key, same_identifier,
};
use crate::mapping::names::name::{Language, Name, bracketed, line_qualifier};
use crate::mapping::names::paths::file_stem;
use crate::mapping::names::subject::{Context, Subject};
use crate::paths::file_name;

pub fn name(
    subject: &Subject,
    routine: &Routine,
    declaration: Option<Declaration>,
    context: &Context,
) -> Option<Name> {
    let is_written = declaration.as_ref().is_some_and(|it| it.name.is_some());
    let kind = match &routine.kind {
        Kind::ForType(_) if is_written => &Kind::Written,
        kind => kind,
    };
    // A hook's `#line` is that of whatever first needed it.
    let given = routine.declared.clone().filter(|_| !matches!(kind, Kind::ForType(_)));
    let declared = declaration.as_ref().map(|it| it.place.clone()).or(given);
    let is_unplaced = declared.is_none() && !is_placed_by_profile(subject, routine, context);
    if declared.is_none() && !routine.is_mangled() && !matches!(kind, Kind::ForType(Some(_))) {
        return keep_name(subject, routine, is_unplaced);
    }

    let module =
        match (&declared, kind) {
            (Some(place), _) => module_of(&place.file).to_owned(),
            (None, Kind::ForType(Some(ty)))
                if !ty.identifier.is_empty() && !ty.module.is_empty() =>
            {
                if routine.symbol.parameters.is_empty() { String::new() } else { ty.module.clone() }
            }
            // The owner of these is the proc itself, or nothing that the user knows.
            (None, Kind::Async(_) | Kind::ForType(Some(_))) => String::new(),
            (None, _) if has_only_calls(subject) && is_in_own_module(subject, routine) => {
                module_of(subject.file).to_owned()
            }
            (None, _) => routine.symbol.owner_name(),
        };
    let (spelled, scopes, of_enum) =
        declaration.map(|it| (it.name, it.scopes, it.of_enum)).unwrap_or_default();
    let module = [module].into_iter().chain(scopes).collect::<Vec<_>>().join(".");
    let base = match spelled.as_deref().unwrap_or(&routine.name) {
        marker if marker.starts_with("Marker_ty") => "marker",
        base => base,
    };
    let mut name = Name::in_module(&module, base, Language::Nim);
    name.text += &of_enum.map_or_else(|| role(kind), |ty| format!(" ({ty})"));

    let (symbol, signature) = (&routine.symbol, routine.symbol.signature());
    let has_signature = *kind == Kind::Written && !signature.is_empty();
    let qualifiers = vec![
        if has_signature { format!(" ({signature})") } else { String::new() },
        bracketed(&symbol.static_arguments()),
        line_qualifier(declared.as_ref()),
        bracketed(&routine.scheme.module_path(symbol.tag)),
        bracketed(symbol.id),
        bracketed([symbol.owner, " ", &symbol.parameters].concat().trim()),
        bracketed(symbol.tag),
        // Valgrind demangles a routine's symbol, except where that routine is inlined.
        bracketed(match routine.scheme {
            Scheme::Itanium => lookup_key(subject.symbol).1,
            _ => subject.symbol,
        }),
    ];
    let has_no_statements = matches!(kind, Kind::ForType(_));
    Some(Name { declared, is_unplaced, has_no_statements, qualifiers, ..name })
}

/// What always follows the name of a function that was made for another declaration.
fn role(kind: &Kind) -> String {
    match kind {
        Kind::Async(AsyncPart::Body) => bracketed("async"),
        Kind::Async(AsyncPart::Callback) => bracketed("async callback"),
        Kind::Async(AsyncPart::Resumption) => bracketed("async resumption"),
        Kind::ForType(Some(ty)) => format!(" ({})", ty.spelling),
        Kind::ForType(None) | Kind::Written | Kind::Scaffolding => String::new(),
    }
}

/// For a function that keeps its C name, but loses a wrong place or gets the usual clone suffix.
fn keep_name(subject: &Subject, routine: &Routine, is_unplaced: bool) -> Option<Name> {
    let is_c = routine.name == subject.symbol;
    let is_changed = is_unplaced || is_c && !subject.clone.is_empty();
    let has_no_statements = routine.kind != Kind::Written && !is_top_level(&routine.name);
    is_changed.then(|| Name {
        is_unplaced,
        has_no_statements,
        ..Name::new(&routine.name, Language::Demangled)
    })
}

/// Whether the profile has only the few lines on which a function calls others, as a heap profiler
/// prints them. They may all be those of a template or an iterator from another file.
fn has_only_calls(subject: &Subject) -> bool {
    subject.function.is_place_final && subject.function.line == 0
}

/// Whether the profile's file for a routine is that of the module which its symbol names.
fn is_in_own_module(subject: &Subject, routine: &Routine) -> bool {
    let symbol = &routine.symbol;

    let path = routine.scheme.module_path(symbol.tag);
    let named = if symbol.owner.is_empty() { file_name(&path) } else { symbol.owner };
    is_source(subject.file)
        && [module_of(subject.file), file_stem(subject.file)]
            .iter()
            .any(|module| same_identifier(module, named))
}

/// Whether to believe the file that the profile gives for a function. Valgrind gives that of its
/// first instruction, which may be inlined, or under the `#line` of the function before it.
fn is_placed_by_profile(subject: &Subject, routine: &Routine, context: &Context) -> bool {
    if !is_source(subject.file) {
        return subject.file.contains(".nim.") || !is_generated_file(subject.file);
    }
    if has_only_calls(subject) {
        return routine.kind == Kind::Written && is_in_own_module(subject, routine);
    }
    let lines = &context.lines()[subject.id];
    let has_no_directive = routine.definition.is_some_and(|it| !it.unit.directives.is_empty());
    routine.kind == Kind::Written
        && !has_no_directive
        && (subject.function.line > 0
            || lines.iter().all(|&(file, _)| file == subject.function.file)
            || same_identifier(file_stem(subject.file), routine.symbol.owner))
}
