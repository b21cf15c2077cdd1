//! One function that is to be named, and what a language may consult for that.

use std::cell::OnceCell;

use super::bindings::{Bindings, Lines, Match, lines};
use super::generated_c::Generator;
use super::name::{Language, Name, SourceLine, bracketed, line_qualifier};
use super::programs::Programs;
use crate::model::{Function, FunctionId, Symbols};
use crate::options::MapOptions;

pub struct Context<'a> {
    pub symbols: &'a Symbols,
    pub programs: &'a Programs<'a>,
    pub bindings: &'a Bindings<'a>,
    pub options: &'a MapOptions,
    pub lines: &'a OnceCell<Lines>,
}

impl<'a> Context<'a> {
    pub fn lines(&self) -> &'a Lines {
        self.lines.get_or_init(|| lines(self.symbols))
    }
}

/// One function to be named.
pub struct Subject<'a> {
    pub id: FunctionId,
    pub function: &'a Function,
    /// As generated C spells it.
    pub symbol: &'a str,
    pub clone: &'a str,
    pub file: &'a str,
    pub matches: &'a [Match<'a>],
}

impl Subject<'_> {
    pub fn is_from(&self, generator: Generator) -> bool {
        self.matches.iter().any(|found| found.unit.generator == generator)
    }

    /// The name in the mapping files, if they agree on one.
    pub fn recorded_name(&self) -> Option<&str> {
        let mut names = self.matches.iter().filter_map(|found| found.definition.name.as_deref());
        names.next().filter(|first| names.all(|name| name == *first))
    }

    /// The declaration in the mapping files, as far as they agree. C is believed before a table.
    pub fn declared(&self) -> Option<SourceLine> {
        let declaring =
            self.matches.iter().filter_map(|found| Some((found.unit, found.definition.declared?)));
        let is_c = declaring.clone().next()?.0.is_c();
        let mut places =
            declaring.filter(|(unit, _)| unit.is_c() == is_c).map(|(unit, spot)| unit.place(spot));
        let first = places.next()?;
        places.try_fold(first, |agreed, place| {
            let line = if place.line == agreed.line { place.line } else { 0 };
            (place.file == agreed.file).then_some(SourceLine { line, ..agreed })
        })
    }

    /// A name that the symbol alone gave, and that another function may have too.
    pub fn demangled_as(&self, text: String) -> Name {
        let qualifiers = vec![self.line_qualifier(), bracketed(self.symbol)];
        Name { qualifiers, ..Name::new(text, Language::Demangled) }
    }

    /// The qualifier for the declaration that the profile came with.
    pub fn line_qualifier(&self) -> String {
        line_qualifier(Some(&SourceLine { file: self.file.into(), line: self.function.line }))
    }
}
