//! From a frame's address, in whichever form the input gave it, to the linked address in a binary.

use bstr::ByteSlice;
use foldhash::HashMap;

use super::subject::{ObjectQueries, Query};
use super::symbol_source::{PAGE_MASK, SymbolSource};
use crate::debuginfo::{Symbol, SymbolTable};
use crate::demangle::{is_name_of, shorten, telling_word};
use crate::model::Address;

/// The linked address of each query, where it can be told.
pub fn locate<'a>(source: &'a SymbolSource, subject: &ObjectQueries<'a>) -> Vec<Option<u64>> {
    let mut starts = Starts::new(source.functions());
    let locate = |query: &Query<'a>| match query.frame.address {
        Address::Unknown => None,
        Address::Linked(address) | Address::InBlock { address, .. } => Some(address),
        Address::FileOffset(offset) => source.at_file_offset(offset),
        Address::Mapped { address, mapping } => {
            source.in_mapping(subject.symbols.mappings[mapping], address)
        }
        Address::Runtime(address) => source.has_fixed_addresses().then_some(address),
        Address::InSymbol { printed, offset } => {
            let start = printed.checked_sub(offset.into())?;
            let mapped = std::iter::once_with(|| in_any_mapping(source, subject, start));
            let guesses = [source.at_file_offset(start), Some(start)].into_iter().chain(mapped);
            starts.find(query.name?, start, guesses.flatten())?.checked_add(offset.into())
        }
    };
    subject.queries.iter().map(locate).collect()
}

/// The linked address of an address in a process, if the object's mappings that hold it agree.
fn in_any_mapping(source: &SymbolSource, subject: &ObjectQueries, address: u64) -> Option<u64> {
    let holders = subject.mappings().iter().filter(|it| (it.start..it.end).contains(&address));
    let mut linked = holders.map(|&mapping| source.in_mapping(mapping, address));
    let first = linked.next()??;
    linked.all(|other| other == Some(first)).then_some(first)
}

/// Finds where the symbols that `perf script` prints start, each once.
struct Starts<'a> {
    functions: &'a SymbolTable,
    known: HashMap<(&'a str, u64), Option<u64>>,
    by_page_offset: Option<HashMap<u64, Vec<Symbol<'a>>>>,
}

impl<'a> Starts<'a> {
    fn new(functions: &'a SymbolTable) -> Self {
        Self { functions, known: HashMap::default(), by_page_offset: None }
    }

    /// The linked address of the symbol that has this name and was `printed` to start at some
    /// address: one of the `guesses`, or else the only one that it may have been moved from.
    fn find(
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
    let short = shorten(name);
    let word = telling_word(&short);
    let fits = |it: &&Symbol| it.name.contains_str(word) && is_name_of(name, it.name);
    let mut starts = candidates.iter().filter(fits).map(|symbol| symbol.address);
    starts.next().filter(|&first| starts.all(|other| other == first))
}
