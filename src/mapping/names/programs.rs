//! Which languages each object of a profile was written in, judged by all its symbols together.

use crate::demangle::nim::{Scheme, Survey};
use crate::demangle::{as_generated, cython, fortran, julia};
use crate::model::{IdVec, ObjectId, Symbols};

/// Where symbols come from.
#[derive(Clone, Copy, PartialEq)]
pub enum SymbolOrigin {
    Profile,
    /// Any text. It has fewer symbols to judge by, and most of its words are none.
    Text,
}

/// The evidence about one object.
#[derive(Clone, Default)]
pub struct Program {
    pub nim: Survey,
    pub nim_scheme: Option<Scheme>,
    pub has_fortran: bool,
    pub has_julia_methods: bool,
}

pub struct Programs<'a> {
    by_object: IdVec<ObjectId, Program>,
    /// Julia's code is spread over many objects.
    pub has_julia: bool,
    pub cython_scopes: cython::Scopes<'a>,
    pub origin: SymbolOrigin,
}

impl<'a> Programs<'a> {
    pub fn survey(symbols: &'a Symbols, origin: SymbolOrigin) -> Self {
        let mut by_object = symbols.objects.map(|_| Program::default());
        let mut cython_scopes = cython::Scopes::default();
        let mut has_julia = symbols
            .objects
            .iter()
            .any(|(_, object)| symbols.texts[object.path].contains("libjulia"));
        for (_, function) in symbols.functions.iter() {
            let symbol = as_generated(&symbols.texts[function.symbol]);
            let file = &symbols.texts[function.file];
            let program = &mut by_object[function.object];
            program.nim.add(symbol, file);
            program.has_fortran |= origin == SymbolOrigin::Profile && fortran::is_evidence(symbol);
            program.has_julia_methods |= julia::is_compiled_method(symbol);
            has_julia |= julia::is_evidence(symbol) || file.ends_with(".jl");
            has_julia |= origin == SymbolOrigin::Text
                && julia::parse(symbol).is_some_and(|it| it.id.len() > 2);
            cython_scopes.learn(symbol);
        }
        for program in by_object.iter_mut() {
            program.nim_scheme = match origin {
                SymbolOrigin::Profile => program.nim.scheme(),
                SymbolOrigin::Text => program.nim.scheme_of_excerpt(),
            };
        }
        // perf names no object for inlined code.
        let any_scheme = by_object.iter().find_map(|program| program.nim_scheme);
        by_object[ObjectId::UNKNOWN].nim_scheme = any_scheme;
        Self { by_object, has_julia, cython_scopes, origin }
    }

    pub fn has_nim(&self) -> bool {
        self.by_object.iter().any(|program| program.nim.is_nim)
    }

    pub fn of(&self, object: ObjectId) -> &Program {
        &self.by_object[object]
    }
}
