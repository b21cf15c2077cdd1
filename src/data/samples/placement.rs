//! Which binary lay at a data address in a sampled process.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use crate::data::instructions::{Instructions, Located};
use crate::data::resolver::Resolver;
use crate::data::target::ModuleId;
use crate::model::Symbols;

const PAGE_BYTES: u64 = 4096;

/// A binary, and how far above its linked addresses it was loaded.
pub type Placement = (ModuleId, u64);

/// Where binaries lay in any of the processes.
pub struct Placements {
    /// In order of their starts, each with the processes that were sampled in it.
    all: Vec<(Range<u64>, Placement, BTreeSet<Option<i64>>)>,
    longest: u64,
}

impl Placements {
    /// A sample shows for certain where its binary lay. A mapping does not say which segment it
    /// holds, so each that may be a binary's code gives a candidate.
    pub fn new(
        symbols: &Symbols,
        instructions: &Instructions,
        sampled: impl Iterator<Item = (Located, Option<i64>)>,
        resolver: &Resolver,
    ) -> Self {
        let mut found = BTreeMap::<Placement, BTreeSet<_>>::new();
        for (Located { module, bias, .. }, pid) in sampled {
            bias.into_iter()
                .for_each(|bias| _ = found.entry((module, bias)).or_default().insert(pid));
        }
        for (_, mapping) in symbols.mappings.iter() {
            let Some(module) = instructions.modules[mapping.object] else { continue };
            for code in resolver[module].binary.segments().iter().filter(|it| it.executable) {
                let in_page = code.file_offset % PAGE_BYTES;
                if mapping.file_offset == code.file_offset - in_page {
                    let bias = mapping.start.wrapping_add(in_page).wrapping_sub(code.address);
                    found.entry((module, bias)).or_default();
                }
            }
        }
        let all = found
            .into_iter()
            .map(|(placement, pids)| (resolver[placement.0].extent(placement.1), placement, pids));
        let mut all: Vec<_> = all.collect();
        all.sort_by_key(|(addresses, ..)| addresses.start);
        let longest = all.iter().map(|(it, ..)| it.end.saturating_sub(it.start)).max().unwrap_or(0);
        Self { all, longest }
    }

    /// The one placement at an address: that of the accessing instruction, or else one that the
    /// process was sampled in, or else one that no process was.
    pub fn at(&self, address: u64, pid: Option<i64>, own: Option<Placement>) -> Option<Placement> {
        let below = &self.all[..self.all.partition_point(|(it, ..)| it.start <= address)];
        let near = below.iter().rev().take_while(|(it, ..)| address - it.start < self.longest);
        let holders = near.filter(|(addresses, ..)| addresses.contains(&address));
        let ranked = holders.filter_map(|(_, placement, pids)| {
            let reasons = [own == Some(*placement), pids.contains(&pid), pids.is_empty()];
            Some((reasons.iter().position(|&holds| holds)?, *placement))
        });
        let mut ranked: Vec<_> = ranked.collect();
        ranked.sort_unstable();
        match ranked[..] {
            [(best, _), (second, _), ..] if best == second => None,
            _ => ranked.first().map(|&(_, placement)| placement),
        }
    }
}
