//! From positions to frames, mostly without hashing.
//!
//! A function's lines come in much the same order in each of its contexts and calls, so what
//! followed a place last time is tried first.

use foldhash::HashMap;

use crate::model::{Address, Frame, FrameId, FunctionId, Positions, Symbols, TextId};

/// The numbers at the start of a line. Those that the part does not have are 0.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Position {
    pub address: u64,
    pub block: u64,
    pub line: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place {
    pub position: Position,
    pub function: FunctionId,
    pub file: TextId,
}

/// Which end of a record a place is.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Where a cost, call or jump is.
    Source,
    /// Where a call or jump goes.
    Target,
}

struct Known {
    place: Place,
    frame: FrameId,
    /// The place that came next in each role, when this was the last source.
    next: [u32; 2],
}

#[derive(Default)]
pub struct Places {
    known: Vec<Known>,
    positions: HashMap<Place, u32>,
    last_source: u32,
}

impl Places {
    #[inline(always)]
    pub fn frame(
        &mut self,
        place: Place,
        role: Role,
        has: Positions,
        symbols: &mut Symbols,
    ) -> FrameId {
        let last = self.last_source as usize;
        let index = match self
            .known
            .get(last)
            .map(|known| (known.next[role as usize], known.place == place))
        {
            Some((next, _)) if self.known[next as usize].place == place => next,
            Some((_, true)) => self.last_source,
            _ => {
                let index = self.look_up(place, has, symbols);
                self.known[last].next[role as usize] = index;
                index
            }
        };
        if role == Role::Source {
            self.last_source = index;
        }
        self.known[index as usize].frame
    }

    #[inline(never)]
    fn look_up(&mut self, place: Place, has: Positions, symbols: &mut Symbols) -> u32 {
        *self.positions.entry(place).or_insert_with(|| {
            let Place { position: Position { address, block, line }, function, file } = place;
            let address = match (has.instruction, has.block) {
                (true, true) => {
                    Address::InBlock { address, offset: address.wrapping_sub(block) as i32 }
                }
                (true, false) => Address::Linked(address),
                (false, true) => Address::Linked(block),
                (false, false) => Address::Unknown,
            };
            let line = u32::try_from(line).unwrap_or(0);
            let frame =
                symbols.frames.intern(Frame { function, file, line, address, ..Frame::default() });
            self.known.push(Known { place, frame, next: [0; 2] });
            self.known.len() as u32 - 1
        })
    }
}
