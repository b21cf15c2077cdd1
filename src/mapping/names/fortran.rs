//! Naming Fortran's procedures.

use super::mangled::has_extension;
use super::name::Name;
use super::subject::{Context, Subject};
use crate::demangle::fortran;

pub fn name(subject: &Subject, context: &Context) -> Option<Name> {
    if let Some(text) = fortran::module_procedure(subject.symbol) {
        return Some(subject.demangled_as(text));
    }
    // Other procedures only end in `_`, as functions of any language may.
    let text = fortran::other_procedure(subject.symbol)?;
    let is_fortran = match subject.file {
        "" => context.programs.of(subject.function.object).has_fortran,
        file => has_extension(file, fortran::EXTENSIONS),
    };
    is_fortran.then(|| subject.demangled_as(text.to_owned()))
}
