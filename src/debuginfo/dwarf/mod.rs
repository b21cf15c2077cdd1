//! From addresses to source lines and inline chains, through DWARF.
//!
//! All the addresses of a binary are resolved together. Each unit that holds some is read once,
//! from start to end, with no table built of it. Other units are not read at all. Damaged DWARF
//! leaves its addresses without an answer.

mod declaration;
mod file_paths;
mod line_table;
mod nesting;
mod scopes;
mod split;
mod units;

use std::ops::Range;
use std::sync::Arc;

use gimli::SectionId;

pub use declaration::Declaration;
use declaration::Declarations;
pub use split::SplitFiles;
pub use units::{Die, Unit, Units};

use crate::io::parallel;

/// Fewer bytes of DWARF than this are not worth starting threads for.
const PARALLEL_BYTES: usize = 1 << 20;

/// One function of an inline chain, and the place in it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SourceFrame {
    /// Missing where only the line is known.
    pub function: Option<Arc<Declaration>>,
    /// Empty if not known.
    pub file: Arc<str>,
    /// 0 if not known.
    pub line: u32,
}

/// The sections that lines and inline chains need. The others need not be decompressed.
pub const SECTIONS: [SectionId; 10] = [
    SectionId::DebugInfo,
    SectionId::DebugAbbrev,
    SectionId::DebugAddr,
    SectionId::DebugAranges,
    SectionId::DebugStrOffsets,
    SectionId::DebugLine,
    SectionId::DebugLineStr,
    SectionId::DebugRanges,
    SectionId::DebugRngLists,
    SectionId::DebugStr,
];

/// The chain at each of the sorted addresses, outermost first.
pub fn inline_chains(
    units: &Units,
    split: &SplitFiles,
    addresses: &[u64],
) -> Vec<Vec<SourceFrame>> {
    let groups = units.group(addresses);
    let resolve = |(unit, members): &(usize, Vec<usize>)| {
        let addresses: Vec<_> = members.iter().map(|&member| addresses[member]).collect();
        units.get(*unit).and_then(|unit| chains_in(unit, split, &addresses)).unwrap_or_default()
    };
    let bytes: usize = groups.iter().map(|(unit, _)| units.size(*unit)).sum();
    let resolved = parallel::map(&groups, bytes >= PARALLEL_BYTES, resolve);
    let mut chains = vec![Vec::new(); addresses.len()];
    for ((_, members), found) in groups.iter().zip(resolved) {
        members.iter().zip(found).for_each(|(&member, chain)| chains[member] = chain);
    }
    chains
}

fn chains_in(unit: Unit, split: &SplitFiles, addresses: &[u64]) -> Option<Vec<Vec<SourceFrame>>> {
    let lines = line_table::lines_at(unit, addresses).ok()?;
    let from_entries = |entries: Unit| chains_from(entries, &lines, addresses);
    Some(split.with_entries(unit, from_entries).unwrap_or_else(|| from_entries(unit)))
}

/// Joins the scopes around each address to its line: a function is at the line where the next
/// one was inlined, and the last is at the address's own line.
fn chains_from(unit: Unit, lines: &[SourceFrame], addresses: &[u64]) -> Vec<Vec<SourceFrame>> {
    let mut declarations = Declarations::default();
    let chain = |(scopes, own): (Vec<scopes::Scope>, &SourceFrame)| {
        let places = scopes.iter().skip(1).map(|scope| scope.call.frame(unit)).chain([own.clone()]);
        let frames = places.enumerate().map(|(depth, place)| SourceFrame {
            function: scopes.get(depth).and_then(|scope| declarations.of(unit, scope.entry)),
            ..place
        });
        frames.collect()
    };
    let scopes = scopes::around(unit, addresses).unwrap_or_default();
    scopes.into_iter().zip(lines).map(chain).collect()
}

/// The positions of the sorted addresses that lie in a range. A linker moves the ranges of the
/// code that it discards to 0, where they may seem to cover real code.
fn within(addresses: &[u64], range: gimli::Range) -> Range<usize> {
    if range.begin == 0 {
        return 0..0;
    }
    let first = addresses.partition_point(|&address| address < range.begin);
    first..first + addresses[first..].partition_point(|&address| address < range.end)
}
