//! Telling the symbols that Nim made from others of the same shape.

use crate::demangle::nim::{Scheme, Symbol, is_generated_file};
use crate::mapping::names::generated_c::Generator;
use crate::mapping::names::subject::{Context, Subject};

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
