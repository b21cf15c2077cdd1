//! The allocation log (`grammars/allocation-log.ebnf`), and the blocks that it tells of.

use std::collections::BTreeMap;
use std::fs::File;

use std::ops::Range;
use std::path::Path;

use foldhash::HashSet;
use nom::Parser;
use nom::bytes::complete::tag;
use nom::character::complete::{space1, u64 as decimal};
use nom::combinator::{all_consuming, rest};
use nom::sequence::preceded;

use crate::error::{Error, Result, quoted};
use crate::io::files::decoded;
use crate::io::lines::for_each_line;
use crate::io::parsers::hex_number;
use crate::model::Remarks;
use crate::model::{TextId, Texts};

/// One line of the log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HeapRecord<'a> {
    Alloc { address: u64, size: u64, type_name: &'a [u8] },
    Free { address: u64 },
}

impl<'a> HeapRecord<'a> {
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        let null = || tag("(nil)").map(|_| 0);
        let address = || preceded(space1, hex_number.or(null()));
        let alloc = (tag("alloc"), address(), space1, decimal, space1, rest);
        let alloc = alloc.map(|(_, address, _, size, _, type_name)| Self::Alloc {
            address,
            size,
            type_name,
        });
        let free = preceded(tag("free"), address()).map(|address| Self::Free { address });
        all_consuming(alloc.or(free)).parse(line).ok().map(|(_, record)| record)
    }
}

/// An allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block {
    pub start: u64,
    pub end: u64,
    pub type_name: TextId,
}

impl Block {
    /// Nothing for a failed or empty allocation.
    fn new(start: u64, size: u64, type_name: &[u8], names: &mut Texts) -> Option<Self> {
        let keywords = ["struct ", "class ", "union ", "enum "];
        let bare = keywords.iter().find_map(|keyword| type_name.strip_prefix(keyword.as_bytes()));
        let type_name = names.intern_bytes(bare.unwrap_or(type_name).trim_ascii());
        (start != 0 && size != 0).then_some(Self {
            start,
            end: start.saturating_add(size),
            type_name,
        })
    }
}

/// Which block each address belongs to.
#[derive(Default)]
pub struct Heap {
    /// Stretches that do not overlap, by their starts: each one's end, and its block.
    stretches: BTreeMap<u64, (u64, Block)>,
    /// No block lies at or above it, which spares most accesses to the stack a search.
    top: u64,
}

impl Heap {
    /// Follows a log in step with the accesses. A new block ends those that it overlaps.
    pub fn apply(&mut self, record: HeapRecord, names: &mut Texts) {
        match record {
            HeapRecord::Free { address } => drop(self.stretches.remove(&address)),
            HeapRecord::Alloc { address, size, type_name } => {
                let Some(block) = Block::new(address, size, type_name, names) else { return };
                while let Some((&start, &(end, _))) = self.stretches.range(..block.end).next_back()
                    && end > block.start
                {
                    self.stretches.remove(&start);
                }
                self.insert(block.start..block.end, block);
            }
        }
    }

    /// Reads a log whose order among the accesses is not known. Only an address that has always
    /// belonged to the same type at the same offset has a block.
    pub fn read(path: &Path, names: &mut Texts, remarks: &mut Remarks) -> Result<Self> {
        let blocks = read_blocks(path, names, remarks).map_err(|error| error.in_file(path))?;
        let blocks: Vec<_> = blocks.into_iter().collect();
        let edges = blocks
            .iter()
            .enumerate()
            .flat_map(|(id, it)| [(it.start, true, id), (it.end, false, id)]);
        let mut edges: Vec<_> = edges.collect();
        edges.sort_unstable();
        let (mut heap, mut open) = (Self::default(), HashSet::default());
        for (&(start, opens, id), &(end, ..)) in edges.iter().zip(edges.iter().skip(1)) {
            let _ = if opens { open.insert(id) } else { open.remove(&id) };
            if start < end && open.len() == 1 {
                open.iter().for_each(|&only| heap.insert(start..end, blocks[only]));
                open.shrink_to_fit();
            }
        }
        Ok(heap)
    }

    /// The block at an address, and the addresses around it that have the same one.
    #[inline]
    pub fn at(&self, address: u64) -> Option<(Range<u64>, Block)> {
        if address >= self.top {
            return None;
        }
        let (&start, &(end, block)) = self.stretches.range(..=address).next_back()?;
        (address < end).then_some((start..end, block))
    }

    fn insert(&mut self, stretch: Range<u64>, block: Block) {
        self.top = self.top.max(stretch.end);
        self.stretches.insert(stretch.start, (stretch.end, block));
    }
}

fn read_blocks(path: &Path, names: &mut Texts, remarks: &mut Remarks) -> Result<HashSet<Block>> {
    let mut blocks = HashSet::default();
    for_each_line(decoded(File::open(path)?), |line| {
        let text = line.text.trim_ascii_start();
        match HeapRecord::parse(text) {
            _ if text.is_empty() || text.starts_with(b"#") => {}
            _ if !line.terminated => {
                remarks
                    .warn(format!("{} is cut short; its last line was left out", path.display()));
            }
            Some(HeapRecord::Alloc { address, size, type_name }) => {
                blocks.extend(Block::new(address, size, type_name, names));
            }
            Some(HeapRecord::Free { .. }) => {}
            None => {
                let expected = "`alloc ADDRESS SIZE TYPE` or `free ADDRESS`";
                return Err(Error::new(format!("expected {expected}, not {}", quoted(text))));
            }
        }
        Ok(())
    })?;
    Ok(blocks)
}
