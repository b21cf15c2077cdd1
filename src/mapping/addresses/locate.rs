//! From a frame's address, in whichever form the input gave it, to the linked address in a binary.

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};

use super::subject::{ObjectQueries, Query};
use super::symbol_source::{PAGE_MASK, SymbolSource};
use crate::debuginfo::{Symbol, SymbolTable};
use crate::demangle::{is_name_of, shorten, telling_word};
use crate::model::Address;

/// The linked address of each query, where it can be told.
pub fn locate<'a>(source: &'a SymbolSource, subject: &ObjectQueries<'a>) -> Vec<Option<u64>> {
    let mut starts = Starts::new(source.functions());
    let locate = |starts: &mut Starts<'a>, query: &Query<'a>| match query.frame.address {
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
    let first: Vec<_> = subject.queries.iter().map(|query| locate(&mut starts, query)).collect();
    // The symbols that were found tell how far the binary was moved, which may settle the others.
    starts.known.retain(|_, start| start.is_some());
    starts.moves = starts
        .known
        .iter()
        .filter_map(|(&(_, printed), start)| Some(printed.wrapping_sub((*start)?)))
        .collect();
    subject
        .queries
        .iter()
        .zip(first)
        .map(|(query, found)| found.or_else(|| locate(&mut starts, query)))
        .collect()
}

/// Whether any function of this name could have been moved to where it was printed to start.
pub fn has_candidate(functions: &SymbolTable, name: &str, printed: u64) -> bool {
    functions
        .iter()
        .any(|it| it.address & PAGE_MASK == printed & PAGE_MASK && is_name_of(name, it.name))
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
    /// The distances that the binary is known to have been moved by, in any process.
    moves: HashSet<u64>,
}

impl<'a> Starts<'a> {
    fn new(functions: &'a SymbolTable) -> Self {
        Self {
            functions,
            known: HashMap::default(),
            by_page_offset: None,
            moves: HashSet::default(),
        }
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
                let is_possible = |it: &&Symbol| {
                    self.moves.is_empty() || self.moves.contains(&printed.wrapping_sub(it.address))
                };
                only_start(name, index.get(&(printed & PAGE_MASK))?.iter().filter(is_possible))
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

fn only_start<'a>(name: &str, candidates: impl Iterator<Item = &'a Symbol<'a>>) -> Option<u64> {
    let short = shorten(name);
    let word = telling_word(&short);
    let fits = |it: &&Symbol| it.name.contains_str(word) && is_name_of(name, it.name);
    let mut starts = candidates.filter(fits).map(|symbol| symbol.address);
    starts.next().filter(|&first| starts.all(|other| other == first))
}
