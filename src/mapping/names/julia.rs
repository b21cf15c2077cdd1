//! Naming the functions that Julia compiled.

use super::name::{Language, Name, bracketed};
use super::subject::{Context, Subject};
use crate::demangle::julia;

pub fn name(subject: &Subject, context: &Context) -> Option<Name> {
    if !context.programs.has_julia {
        return None;
    }
    let symbol = julia::parse(subject.symbol)?;
    let text = if symbol.is_adapter { symbol.name + " [jfptr]" } else { symbol.name };
    let qualifiers =
        vec![subject.line_qualifier(), bracketed(symbol.id), bracketed(subject.symbol)];
    Some(Name { qualifiers, ..Name::new(text, Language::Demangled) })
}
