//! Naming in the languages that are told by their symbols, and where C has the like, by evidence.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};

use super::decoded::Claims;
use super::name::{Language, Name};
use super::programs::SymbolOrigin;
use super::subject::Subject;
use crate::demangle::decoded::Decoded;
use crate::demangle::{ada, haskell, jni, ocaml, pascal};

/// Whether the profile has a symbol.
type IsKnown<'a> = &'a dyn Fn(&str) -> bool;

struct Mangling {
    parse: fn(&str, IsKnown) -> Option<Decoded>,
    /// For the symbols that are not evident, unless there are none.
    evidence: Option<Evidence>,
}

/// What shows that a function is in a language: its file or, if it has none, its object.
struct Evidence {
    extensions: &'static [&'static str],
    is_runtime: fn(&str) -> bool,
}

const MANGLINGS: &[Mangling] = &[
    Mangling { parse: |symbol, _| ocaml::parse(symbol), evidence: None },
    Mangling { parse: |symbol, _| jni::parse(symbol), evidence: None },
    Mangling { parse: pascal::parse, evidence: None },
    Mangling {
        parse: |symbol, _| haskell::parse(symbol),
        evidence: Some(Evidence {
            extensions: haskell::EXTENSIONS,
            is_runtime: haskell::is_runtime,
        }),
    },
    Mangling {
        parse: |symbol, _| ada::parse(symbol),
        evidence: Some(Evidence { extensions: ada::EXTENSIONS, is_runtime: ada::is_runtime }),
    },
];

const C_EXTENSIONS: &[&str] = &["c", "h", "cc", "cpp", "cxx", "hpp", "m", "s"];

pub fn claim(subjects: &[Subject], origin: SymbolOrigin, claims: &mut Claims) {
    let symbols = OnceCell::<HashSet<_>>::new();
    let is_known = |symbol: &str| {
        symbols.get_or_init(|| subjects.iter().map(|it| it.symbol).collect()).contains(symbol)
    };
    let unclaimed: Vec<_> = subjects.iter().filter(|it| !claims.contains_key(&it.id)).collect();
    for mangling in MANGLINGS {
        let parse =
            |subject| Some((subject, (mangling.parse)(mangling.symbol(subject), &is_known)?));
        let mut found: Vec<_> = unclaimed.iter().copied().filter_map(parse).collect();
        if let Some(evidence) = &mangling.evidence {
            evidence.drop_lookalikes(&mut found, subjects, origin);
        }
        add_claims(&found, claims);
    }
}

/// A clone or an inlined copy is no namesake of its function, so it gets the same qualifiers.
fn add_claims(found: &[(&Subject, Decoded)], claims: &mut Claims) {
    let name = |(subject, decoded): &(&Subject, Decoded)| {
        let mut name = Name::decoded(decoded, None, subject, Language::Demangled);
        name.text += split_stub(subject).1;
        name.qualifiers[0] = subject.line_qualifier();
        name
    };
    let names: Vec<_> = found.iter().map(|it| (it.0, name(it))).collect();
    let (mut by_symbol, mut by_declaration) = (HashMap::default(), HashMap::default());
    for (subject, name) in names.iter().filter(|(subject, _)| !is_inlined_copy(subject)) {
        if subject.clone.is_empty() {
            by_symbol.insert(subject.symbol, name);
        }
        by_declaration.insert((&name.text, subject.file, subject.function.line), name);
    }
    for (subject, name) in &names {
        let original = if is_inlined_copy(subject) {
            by_declaration.get(&(&name.text, subject.file, subject.function.line))
        } else if subject.clone.is_empty() {
            None
        } else {
            by_symbol.get(subject.symbol)
        };
        claims.entry(subject.id).or_insert_with(|| original.copied().unwrap_or(name).clone());
    }
}

/// A nested function that has no symbol is named from DWARF, as `outer::outer__inner`.
fn is_inlined_copy(subject: &Subject) -> bool {
    subject.symbol.contains("::")
}

impl Mangling {
    fn symbol<'a>(&self, subject: &Subject<'a>) -> &'a str {
        let symbol = split_stub(subject).0;
        match &self.evidence {
            Some(evidence) if has_extension(subject.file, evidence.extensions) => {
                symbol.rsplit_once("::").map_or(symbol, |(_, own)| own)
            }
            _ => symbol,
        }
    }
}

impl Evidence {
    fn drop_lookalikes(
        &self,
        found: &mut Vec<(&Subject, Decoded)>,
        subjects: &[Subject],
        origin: SymbolOrigin,
    ) {
        found.retain(|(subject, _)| !has_extension(subject.file, C_EXTENSIONS));
        if found.is_empty() || origin == SymbolOrigin::Text {
            return found.retain(|(_, decoded)| decoded.is_evident);
        }
        let is_proven = |(subject, decoded): &(&Subject, Decoded)| {
            decoded.is_evident || has_extension(subject.file, self.extensions)
        };
        // A stub shows only that the object calls the language.
        let proven = found.iter().filter(|it| is_proven(it) && split_stub(it.0).1.is_empty());
        let runtime = subjects.iter().filter(|it| (self.is_runtime)(it.symbol));
        let witnesses = proven.map(|&(subject, _)| subject).chain(runtime);
        let objects: HashSet<_> = witnesses.map(|subject| subject.function.object).collect();
        found.retain(|it| {
            is_proven(it) || it.0.file.is_empty() && objects.contains(&it.0.function.object)
        });
    }
}

/// Splits off `@plt`.
fn split_stub<'a>(subject: &Subject<'a>) -> (&'a str, &'static str) {
    subject.symbol.strip_suffix("@plt").map_or((subject.symbol, ""), |symbol| (symbol, "@plt"))
}

pub fn has_extension(path: &str, extensions: &[&str]) -> bool {
    let Some((_, extension)) = path.rsplit_once('.') else { return false };
    extensions.iter().any(|known| known.eq_ignore_ascii_case(extension))
}
