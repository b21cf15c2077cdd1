//! A binary or a list of symbols, and how an object's addresses relate to it.

use std::path::Path;
use std::sync::Arc;

use super::proof::{PAGE_MASK, Starts};
use super::{Query, Subject};
use crate::debuginfo::{Binary, Declaration, SourceFrame, SymbolList, SymbolTable};
use crate::model::{Address, FrameId, Mapping};

/// Where the names come from.
#[derive(Clone)]
pub enum Names {
    Binary(Arc<Binary>),
    /// A list, and the kernel module whose part of it is meant. Otherwise that is empty.
    List(Arc<SymbolList>, String),
}

/// How a mapping's addresses become linked ones.
#[derive(Clone, Copy)]
pub enum Layout {
    /// Through the offset in the file.
    File,
    /// The mapping's offset is where the symbol with this linked address was at run time.
    Kernel { reference: u64 },
    /// The mapping starts at this linked address.
    From(u64),
}

#[derive(Clone)]
pub struct Source {
    pub names: Names,
    pub layout: Layout,
}

/// What is known of one address.
#[derive(Clone, Default)]
pub struct Answer {
    /// The symbol that holds it.
    pub symbol: Option<Arc<[u8]>>,
    /// For want of a symbol, the offset in the file at which its function starts.
    pub start_offset: Option<u64>,
    /// That of the symbol's function.
    pub declaration: Option<Arc<Declaration>>,
    /// Outermost first. Empty if there is no DWARF for it.
    pub chain: Vec<SourceFrame>,
}

impl Source {
    pub fn binary(binary: Arc<Binary>) -> Self {
        Self { names: Names::Binary(binary), layout: Layout::File }
    }

    pub fn path(&self) -> &Path {
        match &self.names {
            Names::Binary(binary) => binary.path(),
            Names::List(list, _) => &list.path,
        }
    }

    pub fn functions(&self) -> &SymbolTable {
        match &self.names {
            Names::Binary(binary) => binary.functions(),
            Names::List(list, module) => list.functions(module),
        }
    }

    /// The linked address of each query, where it can be told.
    pub fn locate<'a>(&'a self, subject: &Subject<'a>) -> Vec<Option<u64>> {
        let mut starts = Starts::new(self.functions());
        let locate = |query: &Query<'a>| match query.frame.address {
            Address::Unknown => None,
            Address::Linked(address) | Address::InBlock { address, .. } => Some(address),
            Address::FileOffset(offset) => self.at_file_offset(offset),
            Address::Mapped { address, mapping } => {
                self.in_mapping(subject.symbols.mappings[mapping], address)
            }
            Address::Runtime(address) => self.has_fixed_addresses().then_some(address),
            Address::InSymbol { printed, offset } => {
                let start = printed.checked_sub(offset.into())?;
                let guesses = [self.at_file_offset(start), Some(start)].into_iter().flatten();
                starts.find(query.name?, start, guesses)?.checked_add(offset.into())
            }
        };
        subject.queries.iter().map(locate).collect()
    }

    /// Looks up each distinct address once.
    pub fn answers(&self, subject: &Subject) -> Vec<(FrameId, Arc<Answer>)> {
        let located = subject.queries.iter().zip(self.locate(subject));
        let mut located: Vec<_> = located
            .filter_map(|(query, linked)| {
                Some((linked?.checked_sub(query.frame.after_call.into())?, query.id))
            })
            .collect();
        located.sort_unstable();
        let groups = || located.chunk_by(|a, b| a.0 == b.0);
        let addresses: Vec<_> = groups().map(|group| group[0].0).collect();
        let share = |(group, answer): (&[(u64, FrameId)], Answer)| {
            let answer = Arc::new(answer);
            group.iter().map(|&(_, frame)| (frame, answer.clone())).collect::<Vec<_>>()
        };
        groups().zip(self.answers_at(&addresses)).flat_map(share).collect()
    }

    fn answers_at(&self, addresses: &[u64]) -> Vec<Answer> {
        let mut answers = vec![Answer::default(); addresses.len()];
        if let Names::Binary(binary) = &self.names {
            let starts = binary.function_starts();
            let chains = binary.inline_chains(addresses);
            for ((answer, chain), &address) in answers.iter_mut().zip(chains).zip(addresses) {
                answer.declaration = chain.first().and_then(|outermost| outermost.function.clone());
                answer.chain = chain;
                if self.functions().at(address).is_none() {
                    answer.symbol =
                        answer.declaration.as_ref().map(|it| it.symbol.as_bytes().into());
                    answer.start_offset =
                        starts(address).and_then(|it| Some(binary.file_range(it)?.0));
                }
            }
        }
        // All the addresses in a symbol share one name and one declaration.
        let symbols: Vec<_> = addresses.iter().map(|&it| self.functions().at(it)).collect();
        let mut in_symbols: Vec<_> = symbols.into_iter().zip(&mut answers).collect();
        for run in
            in_symbols.chunk_by_mut(|a, b| a.0.map(|it| it.address) == b.0.map(|it| it.address))
        {
            let Some(name) = run[0].0.map(|symbol| Arc::<[u8]>::from(symbol.name)) else {
                continue;
            };
            let declaration = run.iter().find_map(|(_, answer)| answer.declaration.clone());
            for (_, answer) in run {
                (answer.symbol, answer.declaration) = (Some(name.clone()), declaration.clone());
            }
        }
        answers
    }

    fn has_fixed_addresses(&self) -> bool {
        match (&self.names, self.layout) {
            // Where the kernel lay is drawn by lot, so only its own list has the true addresses.
            (Names::Binary(_), Layout::Kernel { .. }) => false,
            (Names::Binary(binary), _) => !binary.is_position_independent(),
            (Names::List(..), _) => true,
        }
    }

    fn at_file_offset(&self, offset: u64) -> Option<u64> {
        match &self.names {
            Names::Binary(binary) => binary.linked_address(offset),
            Names::List(..) => None,
        }
    }

    fn in_mapping(&self, mapping: Mapping, address: u64) -> Option<u64> {
        let inside = address.checked_sub(mapping.start)?;
        match (self.layout, &self.names) {
            (Layout::From(start), _) => start.checked_add(inside),
            // perf writes 0 if the kernel hid its addresses.
            (Layout::Kernel { .. }, _) if mapping.file_offset == 0 => None,
            (Layout::Kernel { reference }, _) => {
                Some(address.wrapping_sub(mapping.file_offset).wrapping_add(reference))
            }
            (Layout::File, Names::Binary(binary)) => {
                binary.linked_address(mapping.file_offset.checked_add(inside)?)
            }
            (Layout::File, Names::List(..)) => self.listed_start(mapping)?.checked_add(inside),
        }
    }

    /// The linked address of a mapping of code, for a list, which has no segments to tell it.
    /// Nothing if the list's functions would not fit in the mapping.
    fn listed_start(&self, mapping: Mapping) -> Option<u64> {
        let (first, last) = self.functions().first_and_last()?;
        let len = mapping.end.checked_sub(mapping.start)?;
        let holds_all = |start: &u64| first >= *start && last - start < len;
        // At fixed addresses, as GNU linkers lay out a library, and as lld does.
        [mapping.start, mapping.file_offset, first & !PAGE_MASK].into_iter().find(holds_all)
    }
}
