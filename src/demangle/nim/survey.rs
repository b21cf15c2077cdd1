//! Telling from all of a program's symbols whether it is Nim, and in which scheme.

use super::Scheme;
use crate::demangle::as_exported;

/// Unmangled symbols that only a Nim program has.
const RUNTIME: &[&str] = &[
    "NimMain",
    "NimMainInner",
    "NimMainModule",
    "PreMainInner",
    "nimFrame",
    "nimNewObj",
    "nimRawDispose",
    "nimZeroMem",
    "nimGC_setStackBottom",
    "newSeqPayload",
    "rawNewString",
];

/// C has `load__le_u32` too.
const INTEGER_WIDTHS: &[&str] = &["u8", "u16", "u24", "u32", "u64", "u128", "u256"];

/// This many symbols that are each unlikely in C are taken for Nim.
const ENOUGH_HINTS: u32 = 3;

/// The evidence in the symbols seen so far.
#[derive(Clone, Debug, Default)]
pub struct Survey {
    votes: [Votes; Scheme::ALL.len()],
    /// There is a function of Nim's runtime, or a Nim file.
    pub is_nim: bool,
    /// Demangled names have their parameters, so one without any has none.
    pub shows_parameters: bool,
}

/// Counts of the symbols that a scheme can read, from the strongest evidence to the weakest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Votes {
    telltale: u32,
    hints: u32,
    fitting: u32,
}

impl Survey {
    /// Counts a symbol that has no clone suffix. Its file may be empty.
    pub fn add(&mut self, symbol: &str, file: &str) {
        self.is_nim = self.is_nim
            || RUNTIME.contains(&as_exported(symbol))
            || file.ends_with(".nim")
            || is_generated_file(file);
        for (scheme, votes) in Scheme::ALL.into_iter().zip(&mut self.votes) {
            let Some(parsed) = scheme.parse(symbol) else { continue };
            votes.fitting += 1;
            votes.telltale += u32::from(parsed.is_telltale);
            votes.hints += u32::from(scheme == Scheme::V2 && !INTEGER_WIDTHS.contains(&parsed.id));
            self.shows_parameters |= symbol.ends_with(')');
        }
    }

    /// The scheme that the evidence shows, if it shows one.
    pub fn scheme(&self) -> Option<Scheme> {
        self.best(ENOUGH_HINTS)
    }

    /// The same for a scrap of text, which may hold a single symbol.
    pub fn scheme_of_excerpt(&self) -> Option<Scheme> {
        self.best(1)
    }

    fn best(&self, enough_hints: u32) -> Option<Scheme> {
        let is_shown = |(scheme, votes): &(Scheme, Votes)| match scheme {
            // `open_system_2` is ordinary C.
            Scheme::V1_6_0 => self.is_nim && votes.telltale > 0,
            _ => {
                votes.telltale > 0
                    || votes.hints >= enough_hints
                    || self.is_nim && votes.fitting > 0
            }
        };
        let shown = Scheme::ALL.into_iter().zip(self.votes).filter(is_shown);
        shown.rev().max_by_key(|&(_, votes)| votes).map(|(scheme, _)| scheme)
    }
}

/// Whether a path names C that Nim wrote, or the stand-in for code that has no Nim line.
pub fn is_generated_file(path: &str) -> bool {
    [".nim.c", ".nim.cpp", ".nim.m", "generated_not_to_break_here"]
        .iter()
        .any(|end| path.ends_with(end))
}

/// Whether a function of a Nim program is one of those that start it, which no Nim line declares.
pub fn is_scaffolding(name: &str) -> bool {
    ["main", "NimMain", "NimMainInner", "PreMain", "PreMainInner"].contains(&name)
        || is_top_level(name)
}

/// Whether a function holds what a module runs when the program starts.
pub fn is_top_level(name: &str) -> bool {
    name == "NimMainModule" || name.ends_with("Init000")
}
