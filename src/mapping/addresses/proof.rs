//! Whether a binary is the one that a profile was recorded from, when no build id tells.

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};

use super::Subject;
use super::source::{Layout, Names, Source};
use crate::debuginfo::{Symbol, SymbolTable};
use crate::demangle::{demangle, shorten};
use crate::model::Address;

/// Comparing names takes demangling, so only this many are compared.
const NAMES_COMPARED: usize = 200;

/// The share of names that may differ. Producers have names of their own, such as `(below main)`.
const TOLERATED_MISMATCHES: f64 = 0.1;

/// A loader moves code by whole pages, which leaves these bits of an address alone.
pub const PAGE_MASK: u64 = 0xfff;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Agrees,
    Contradicts,
    /// The profile has no names to compare.
    NoEvidence,
}

/// Compares the addresses and names in a profile with a source's code and symbols.
pub fn verdict(source: &Source, subject: &Subject) -> Verdict {
    let located = source.locate(subject);
    if misses_the_code(source, subject, &located) {
        return Verdict::Contradicts;
    }
    let (functions, mut seen, mut mismatches) = (source.functions(), HashSet::default(), 0);
    for (query, linked) in subject.queries.iter().zip(located) {
        let Some(name) = query.name.filter(|name| is_a_symbol(name)) else { continue };
        let start = match (query.frame.address, linked) {
            (Address::InSymbol { offset, .. }, Some(linked)) => Some(linked - u64::from(offset)),
            (Address::InSymbol { .. }, None) => return Verdict::Contradicts,
            (_, Some(linked)) => {
                let instruction = linked.wrapping_sub(query.frame.after_call.into());
                functions.at(instruction).map(|symbol| symbol.address)
            }
            (_, None) => continue,
        };
        // Valgrind books the stubs of the linkage table to their callers.
        let mut symbols =
            start.into_iter().flat_map(|start| functions.starting_at(start)).peekable();
        let is_stub = symbols.peek().is_some_and(|symbol| symbol.name.ends_with(b"@plt"));
        if !is_stub && seen.len() < NAMES_COMPARED && seen.insert((query.frame.function, start)) {
            mismatches += usize::from(!symbols.any(|symbol| are_one_name(name, symbol.name)));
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

/// Whether many of the addresses in mappings lie where a binary has no code.
fn misses_the_code(source: &Source, subject: &Subject, located: &[Option<u64>]) -> bool {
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

/// False for the names that producers make up.
fn is_a_symbol(name: &str) -> bool {
    !name.ends_with("@plt") && name != "(below main)"
}

/// Whether a name from a profile stands for a symbol. Demanglers differ in their punctuation and
/// in how they print templates, and perf leaves out parameters and return types.
fn are_one_name(name: &str, symbol: &[u8]) -> bool {
    let symbol = symbol.to_str_lossy();
    let [name, symbol] = [name, &symbol].map(|it| it.split('@').next().unwrap_or_default());
    let letters = |name: &str| shorten(name).replace(|c: char| !c.is_alphanumeric(), "");
    name == symbol || demangle(symbol).is_some_and(|whole| letters(&whole).contains(&letters(name)))
}

/// Finds where the symbols that `perf script` prints start, each once.
pub struct Starts<'a> {
    functions: &'a SymbolTable,
    known: HashMap<(&'a str, u64), Option<u64>>,
    by_page_offset: Option<HashMap<u64, Vec<Symbol<'a>>>>,
}

impl<'a> Starts<'a> {
    pub fn new(functions: &'a SymbolTable) -> Self {
        Self { functions, known: HashMap::default(), by_page_offset: None }
    }

    /// The linked address of the symbol that has this name and was `printed` to start at some
    /// address: one of the `guesses`, or else the only one that it may have been moved from.
    pub fn find(
        &mut self,
        name: &'a str,
        printed: u64,
        mut guesses: impl Iterator<Item = u64>,
    ) -> Option<u64> {
        let functions = self.functions;
        *self.known.entry((name, printed)).or_insert_with(|| {
            guesses.find(|&guess| functions.starting_at(guess).next().is_some()).or_else(|| {
                let index = self.by_page_offset.get_or_insert_with(|| by_page_offset(functions));
                only_start(name, index.get(&(printed & PAGE_MASK))?)
            })
        })
    }
}

fn by_page_offset(functions: &SymbolTable) -> HashMap<u64, Vec<Symbol<'_>>> {
    let mut index = HashMap::<_, Vec<_>>::default();
    functions
        .iter()
        .for_each(|symbol| index.entry(symbol.address & PAGE_MASK).or_default().push(symbol));
    index
}

fn only_start(name: &str, candidates: &[Symbol]) -> Option<u64> {
    // The longest word of a name is in its mangled form too, and is quick to look for.
    let short = shorten(name);
    let words = short.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let words =
        words.filter(|word| !matches!(*word, "operator" | "anonymous" | "namespace" | "std"));
    let word = words.max_by_key(|word| word.len()).unwrap_or_default();
    let fits = |it: &&Symbol| it.name.contains_str(word) && are_one_name(name, it.name);
    let mut starts = candidates.iter().filter(fits).map(|symbol| symbol.address);
    starts.next().filter(|&first| starts.all(|other| other == first))
}
