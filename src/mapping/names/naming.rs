//! The name of each function, from whichever language claims it.

use super::decoded::Claims;
use super::javascript::Scripts;
use super::name::{Language, Name, Names, bracketed, line_qualifier};
use super::programs::SymbolOrigin;
use super::rules::Rules;
use super::source_files::SourceFiles;
use super::subject::{Context, Subject};
use super::{cython, fortran, julia, mangled, nim, python, translators};
use crate::demangle::{as_generated_and_clone, d, demangle, shorten, split_clone};
use crate::io::parallel::{self, Awaited};
use crate::model::{FunctionId, Symbols};

/// Fewer mangled symbols than this are read sooner than threads start.
const PARALLEL_SYMBOLS: usize = 500;

/// What each function's name demangles to, if no language claims it.
pub type Demangled<'a> = Awaited<'a, Vec<Option<String>>>;

/// Demangling needs no evidence, so other threads do it while `work` weighs that.
pub fn while_demangling<T>(symbols: &Symbols, work: impl FnOnce(Demangled) -> T) -> T {
    let names: Vec<_> = symbols.functions.iter().map(|(id, _)| symbols.name(id)).collect();
    let is_large =
        names.iter().filter(|name| name.starts_with('_')).nth(PARALLEL_SYMBOLS).is_some();
    parallel::map_with_head_start(&names, is_large, |name| demangle(name), work)
}

impl Context<'_> {
    /// The names, not yet told apart.
    pub fn names(
        &self,
        demangled: Demangled,
        rules: &[Rules],
        scripts: &Scripts,
        sources: &mut SourceFiles,
    ) -> Names {
        let subjects: Vec<_> =
            self.symbols.functions.iter().map(|(id, _)| self.subject(id)).collect();
        let mut claims = Claims::default();
        nim::claim(&subjects, self, sources, &mut claims);
        translators::claim(&subjects, self, sources, &mut claims);
        mangled::claim(&subjects, self.programs.origin, &mut claims);
        let python = python::Modules::find(self.symbols, self.options);
        let by_language = |subject: &Subject| {
            let name = scripts.name(subject.id).or_else(|| python.name(subject));
            name.or_else(|| self.by_language(subject, claims.remove(&subject.id)))
        };
        let mut names: Names = subjects.iter().map(by_language).collect();
        for ((subject, name), demangled) in subjects.iter().zip(names.iter_mut()).zip(demangled()) {
            let own = name.take().or_else(|| self.by_symbol(subject, demangled));
            *name = self.by_rule(subject, own, rules);
        }
        names
    }

    fn subject(&self, id: FunctionId) -> Subject<'_> {
        let function = &self.symbols.functions[id];
        let whole = &self.symbols.texts[function.symbol];
        let (symbol, clone) = as_generated_and_clone(whole);
        // In a text, `alloc` is more likely a word than a function that Nim exported.
        let is_word = self.programs.origin == SymbolOrigin::Text
            && symbol.bytes().all(|byte| byte.is_ascii_lowercase());
        let matches = if is_word { &[] } else { self.bindings.of(id) };
        Subject { id, function, symbol, clone, file: &self.symbols.texts[function.file], matches }
    }

    fn by_language(&self, subject: &Subject, claim: Option<Name>) -> Option<Name> {
        let name = claim
            .or_else(|| cython::name(subject, self))
            .or_else(|| julia::name(subject, self))
            .or_else(|| d::demangle(subject.symbol).map(|text| subject.demangled_as(text)))
            .or_else(|| fortran::name(subject, self))?;
        if self.may_rename(subject) {
            Some(Name { clone: subject.clone.into(), ..name })
        } else {
            name.as_part_of(self.symbols.name(subject.id))
        }
    }

    /// For a function that no language has claimed.
    fn by_symbol(&self, subject: &Subject, demangled: Option<String>) -> Option<Name> {
        let shown = self.symbols.name(subject.id);
        match subject.declared() {
            None => demangled.map(|text| Name::new(text, Language::RustOrCpp)),
            declared => Some(Name {
                declared,
                ..Name::new(demangled.unwrap_or(shown.into()), Language::Mapped)
            }),
        }
    }

    /// A name that the profile came with is kept, unless it is no more than the C++ reading.
    fn may_rename(&self, subject: &Subject) -> bool {
        let (shown, symbol) =
            (self.symbols.name(subject.id), &self.symbols.texts[subject.function.symbol]);
        shown == symbol
            || subject.declared().is_some()
            || symbol.starts_with("_Z")
                && demangle(symbol).is_some_and(|name| shorten(&name) == shorten(shown))
    }

    /// The user's rules have the last word.
    fn by_rule(&self, subject: &Subject, own: Option<Name>, rules: &[Rules]) -> Option<Name> {
        if rules.is_empty() {
            return own;
        }
        let symbol = split_clone(&self.symbols.texts[subject.function.symbol]).0;
        let shown =
            split_clone(own.as_ref().map_or(self.symbols.name(subject.id), |it| &it.text)).0;
        let Some(target) = rules.iter().find_map(|rules| rules.function(&[symbol, shown])) else {
            return own;
        };
        let name = Name::new(target.name.unwrap_or_else(|| shown.to_owned()), Language::Mapped);
        let declared = target.declared.or_else(|| own.as_ref()?.declared.clone());
        let qualifiers = vec![line_qualifier(declared.as_ref()), bracketed(symbol)];
        Some(Name { declared, qualifiers, clone: subject.clone.into(), ..name })
    }
}
