//! What a source of symbols knows of each address.

use std::sync::Arc;

use super::locate::locate;
use super::subject::ObjectQueries;
use super::symbol_source::{Names, SymbolSource};
use crate::debuginfo::{Declaration, SourceFrame};
use crate::model::{FrameId, ObjectId};

/// What is known of one address.
#[derive(Clone, Default)]
pub struct Answer {
    /// The object that holds it, if the input named none.
    pub object: Option<ObjectId>,
    /// The symbol that holds it.
    pub symbol: Option<Arc<[u8]>>,
    /// For want of a symbol, the offset in the file at which its function starts.
    pub start_offset: Option<u64>,
    /// That of the symbol's function.
    pub declaration: Option<Arc<Declaration>>,
    /// Outermost first. Empty if there is no DWARF for it.
    pub chain: Vec<SourceFrame>,
}

impl SymbolSource {
    /// Looks up each distinct address once.
    pub fn answers(&self, subject: &ObjectQueries) -> Vec<(FrameId, Arc<Answer>)> {
        let located = subject.queries.iter().zip(locate(self, subject));
        let mut located: Vec<_> = located
            .filter_map(|(query, linked)| {
                Some((linked?.checked_sub(query.frame.is_return_address.into())?, query.id))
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
}
