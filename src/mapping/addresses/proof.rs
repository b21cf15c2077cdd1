//! Whether a binary is the one that a profile was recorded from, when no build id tells.

use foldhash::HashSet;

use super::locate::{has_candidate, locate};
use super::subject::{ObjectQueries, Query};
use super::symbol_source::{Layout, Names, SymbolSource};
use crate::demangle::is_name_of;
use crate::model::{Address, FunctionKind};

/// Comparing names takes demangling, so only this many are compared.
const NAMES_COMPARED: usize = 200;

/// The share of names that may differ. Producers have names of their own, such as `(below main)`.
const TOLERATED_MISMATCHES: f64 = 0.1;

/// What the profile says about a binary or a list of symbols.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// The profile has nothing to compare.
    #[default]
    NoEvidence,
    Agrees,
    Contradicts,
}

/// Whether a source of symbols may be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Belief {
    Believed,
    Contradicted,
    Unproved,
}

impl Verdict {
    /// Two kinds of evidence together, of which a contradiction outweighs an agreement.
    pub fn and(self, other: Self) -> Self {
        self.max(other)
    }

    /// What the user named is believed unless it is contradicted. What was merely found at a
    /// recorded path `needs_proof`.
    pub fn belief(self, needs_proof: bool) -> Belief {
        match self {
            Self::Contradicts => Belief::Contradicted,
            Self::NoEvidence if needs_proof => Belief::Unproved,
            Self::NoEvidence | Self::Agrees => Belief::Believed,
        }
    }
}

/// How many of a profile's addresses are the starts of instructions in a binary.
#[derive(Clone, Copy, Debug, Default)]
pub struct InstructionFit {
    fitting: u64,
    misfitting: u64,
}

impl InstructionFit {
    pub fn add(&mut self, fits: bool) {
        if fits { self.fitting += 1 } else { self.misfitting += 1 }
    }

    /// Data between instructions can mislead a decoder, so a few may misfit. In another build,
    /// about one address in four would fit by chance.
    pub fn verdict(self) -> Verdict {
        if self.misfitting > self.fitting / 100 {
            Verdict::Contradicts
        } else if self.fitting >= 8 {
            Verdict::Agrees
        } else {
            Verdict::NoEvidence
        }
    }
}

/// Compares the addresses and names in a profile with a source's code and symbols.
pub fn verdict(source: &SymbolSource, subject: &ObjectQueries) -> Verdict {
    let located = locate(source, subject);
    if misses_the_code(source, subject, &located) || misses_the_calls(source, subject, &located) {
        return Verdict::Contradicts;
    }
    let (functions, mut seen, mut mismatches) = (source.functions(), HashSet::default(), 0);
    for (query, linked) in subject.queries.iter().zip(located) {
        let Some(name) = query.name else { continue };
        // Producers make these names up.
        if query.kind == FunctionKind::Synthetic || name.ends_with("@plt") {
            continue;
        }
        let start = match (query.frame.address, linked) {
            (Address::InSymbol { offset, .. }, Some(linked)) => Some(linked - u64::from(offset)),
            (Address::InSymbol { printed, offset }, None) => {
                // Overloads that lie alike in their pages may leave it open which one is meant.
                if has_candidate(functions, name, printed.wrapping_sub(offset.into())) {
                    continue;
                }
                return Verdict::Contradicts;
            }
            (_, Some(linked)) => {
                let instruction = linked.wrapping_sub(query.frame.is_return_address.into());
                functions.at(instruction).map(|symbol| symbol.address)
            }
            (_, None) => continue,
        };
        // Valgrind books the stubs of the linkage table to their callers.
        let mut symbols =
            start.into_iter().flat_map(|start| functions.starting_at(start)).peekable();
        let is_stub = symbols.peek().is_some_and(|symbol| symbol.name.ends_with(b"@plt"));
        if !is_stub && seen.len() < NAMES_COMPARED && seen.insert((query.frame.function, start)) {
            mismatches += usize::from(!symbols.any(|symbol| is_name_of(name, symbol.name)));
        }
    }
    match seen.len() {
        0 => Verdict::NoEvidence,
        compared if mismatches as f64 > compared as f64 * TOLERATED_MISMATCHES => {
            Verdict::Contradicts
        }
        _ => Verdict::Agrees,
    }
}

/// Whether many return addresses follow no call in a binary, as when its objects were linked in
/// another order. A chain through code without frame pointers may also hold pointers to functions.
fn misses_the_calls(
    source: &SymbolSource,
    subject: &ObjectQueries,
    located: &[Option<u64>],
) -> bool {
    let (misfits, calls) = call_fit(source, subject, located);
    misfits * 3 > calls
}

/// How many unnamed return addresses follow no call in a binary, and how many could be tested.
pub fn call_fit(
    source: &SymbolSource,
    subject: &ObjectQueries,
    located: &[Option<u64>],
) -> (usize, usize) {
    let (Names::Binary(binary), Layout::File) = (&source.names, source.layout) else {
        return (0, 0);
    };
    let is_bare = |query: &Query| query.frame.is_return_address && query.name.is_none();
    let returns = subject.queries.iter().zip(located).filter(|(query, _)| is_bare(query));
    let returns = returns.filter_map(|(_, linked)| {
        linked.filter(|&it| source.functions().starting_at(it).next().is_none())
    });
    let fits: Vec<_> = returns.filter_map(|address| binary.follows_call(address)).collect();
    (fits.iter().filter(|&&fits| !fits).count(), fits.len())
}

/// Whether many of the addresses in mappings lie where a binary has no code.
fn misses_the_code(
    source: &SymbolSource,
    subject: &ObjectQueries,
    located: &[Option<u64>],
) -> bool {
    let (Names::Binary(binary), Layout::File) = (&source.names, source.layout) else {
        return false;
    };
    let is_code = |address: u64| {
        let mut code = binary.segments().iter().filter(|segment| segment.executable);
        code.any(|segment| address.wrapping_sub(segment.address) <= segment.memory_size)
    };
    let misses = subject.queries.iter().zip(located).filter(|(query, linked)| {
        matches!(query.frame.address, Address::Mapped { .. }) && !linked.is_some_and(is_code)
    });
    misses.count() as f64 > located.len() as f64 * TOLERATED_MISMATCHES
}
