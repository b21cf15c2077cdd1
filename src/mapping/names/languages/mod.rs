//! The name of each function, from whichever language claims it.

mod cython;
mod javascript;
mod nim;
mod nim_source;

pub use self::javascript::{JitSymbol, Position, Scripts};
use super::bind::{Bindings, Match};
use super::files::{Generator, Rules};
use super::name::{Language, Name, Names, Place, bracketed, place_qualifier};
use super::programs::{Programs, Setting};
use super::sources::Sources;
use crate::demangle::{self, as_generated_and_clone, d, fortran, julia, shorten, split_clone};
use crate::model::{Function, FunctionId, Symbols};
use crate::options::MapOptions;

pub struct Context<'a> {
    pub symbols: &'a Symbols,
    pub programs: &'a Programs<'a>,
    pub bindings: &'a Bindings<'a>,
    pub rules: &'a [Rules],
    pub scripts: &'a Scripts,
    pub options: &'a MapOptions,
}

/// One function to be named.
struct Subject<'a> {
    id: FunctionId,
    function: Function,
    /// As generated C spells it.
    symbol: &'a str,
    clone: &'a str,
    file: &'a str,
    matches: &'a [Match<'a>],
}

impl Context<'_> {
    /// The names, not yet told apart.
    pub fn names(&self, sources: &mut Sources) -> Names {
        let subjects: Vec<_> =
            self.symbols.functions.iter().map(|(id, _)| self.subject(id)).collect();
        let declarations = nim_source::read_declarations(&subjects, self, sources);
        let name = |subject: &Subject| {
            let own = self.scripts.name(subject.symbol, sources);
            let own = own.or_else(|| self.own_name(subject, declarations.get(&subject.id)));
            self.by_rule(subject, own)
        };
        subjects.iter().map(name).collect()
    }

    fn subject(&self, id: FunctionId) -> Subject<'_> {
        let function = self.symbols.functions[id];
        let whole = &self.symbols.texts[function.symbol];
        let (symbol, clone) = as_generated_and_clone(whole);
        // In a text, `alloc` is more likely a word than a function that Nim exported.
        let is_word = self.programs.setting == Setting::Text
            && symbol.bytes().all(|byte| byte.is_ascii_lowercase());
        let matches = if is_word { &[] } else { self.bindings.of(id) };
        Subject { id, function, symbol, clone, file: &self.symbols.texts[function.file], matches }
    }

    fn own_name(
        &self,
        subject: &Subject,
        declaration: Option<&nim_source::Declaration>,
    ) -> Option<Name> {
        let shown = self.symbols.name(subject.id);
        let whole_symbol = &self.symbols.texts[subject.function.symbol];
        // A name that the profile came with is kept, unless it is no more than the C++ reading.
        let demangled_alike = || {
            demangle::demangle(whole_symbol).is_some_and(|name| shorten(&name) == shorten(shown))
        };
        let is_open = subject.function.name == subject.function.symbol
            || subject.declared().is_some()
            || whole_symbol.starts_with("_Z") && demangled_alike();
        let name = is_open.then(|| {
            nim::name(subject, declaration, self)
                .or_else(|| cython::name(subject, self))
                .or_else(|| self.julia_name(subject))
                .or_else(|| self.fortran_or_d_name(subject))
        });
        if let Some(name) = name.flatten() {
            return Some(Name { clone: subject.clone.into(), ..name });
        }
        let demangled = demangle::demangle(shown);
        match subject.declared() {
            None => demangled.map(|text| Name::new(text, Language::RustOrCpp)),
            declared => Some(Name {
                declared,
                ..Name::new(demangled.unwrap_or(shown.into()), Language::Mapped)
            }),
        }
    }

    fn julia_name(&self, subject: &Subject) -> Option<Name> {
        let symbol = julia::parse(subject.symbol).filter(|_| self.programs.has_julia)?;
        let text = if symbol.is_adapter { symbol.name + " [jfptr]" } else { symbol.name };
        let qualifiers =
            vec![subject.place_qualifier(), bracketed(symbol.id), bracketed(subject.symbol)];
        Some(Name { qualifiers, ..Name::new(text, Language::Demangled) })
    }

    fn fortran_or_d_name(&self, subject: &Subject) -> Option<Name> {
        let is_fortran = || match subject.file {
            "" => self.programs.of(subject.function.object).has_fortran,
            file => fortran::is_source(file),
        };
        let text = d::demangle(subject.symbol)
            .or_else(|| fortran::module_procedure(subject.symbol))
            .or_else(|| {
                fortran::other_procedure(subject.symbol).filter(|_| is_fortran()).map(str::to_owned)
            })?;
        let qualifiers = vec![subject.place_qualifier(), bracketed(subject.symbol)];
        Some(Name { qualifiers, ..Name::new(text, Language::Demangled) })
    }

    /// The user's rules have the last word.
    fn by_rule(&self, subject: &Subject, own: Option<Name>) -> Option<Name> {
        let shown = own.as_ref().map_or(self.symbols.name(subject.id), |name| &name.text);
        let spellings =
            [split_clone(&self.symbols.texts[subject.function.symbol]).0, split_clone(shown).0];
        let Some(target) = self.rules.iter().find_map(|rules| rules.function(&spellings)) else {
            return own;
        };
        let text = target.name.unwrap_or_else(|| spellings[1].to_owned());
        let declared = target.declared.or_else(|| own.as_ref()?.declared.clone());
        let qualifiers = vec![place_qualifier(declared.as_ref()), bracketed(spellings[0])];
        Some(Name {
            text,
            language: Language::Mapped,
            declared,
            qualifiers,
            clone: subject.clone.into(),
        })
    }
}

impl Subject<'_> {
    fn is_from(&self, generator: Generator) -> bool {
        self.matches.iter().any(|found| found.unit.generator == generator)
    }

    /// The name in the mapping files, if they agree on one.
    fn recorded_name(&self) -> Option<&str> {
        let mut names = self.matches.iter().filter_map(|found| found.definition.name.as_deref());
        names.next().filter(|first| names.all(|name| name == *first))
    }

    /// The declaration in the mapping files, as far as they agree. C is believed before a table.
    fn declared(&self) -> Option<Place> {
        let declaring =
            self.matches.iter().filter_map(|found| Some((found.unit, found.definition.declared?)));
        let is_c = declaring.clone().next()?.0.is_c();
        let mut places =
            declaring.filter(|(unit, _)| unit.is_c() == is_c).map(|(unit, spot)| unit.place(spot));
        let first = places.next()?;
        places.try_fold(first, |agreed, place| {
            let line = if place.line == agreed.line { place.line } else { 0 };
            (place.file == agreed.file).then_some(Place { line, ..agreed })
        })
    }

    /// The qualifier for the declaration that the profile came with.
    fn place_qualifier(&self) -> String {
        place_qualifier(Some(&Place { file: self.file.into(), line: self.function.line }))
    }
}
