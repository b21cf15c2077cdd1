//! From positions to frames, mostly without hashing.
//!
//! A function's lines come in much the same order in each of its contexts and calls, so what
//! followed a place last time is tried first.

use crate::model::{Address, Frame, FrameId, FunctionId, Id, Positions, Symbols, TextId};

/// The numbers at the start of a line. Those that the part does not have are 0.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Position {
    pub address: u64,
    pub block: u64,
    pub line: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FrameKey {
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

#[derive(Clone, Copy, Default)]
struct Known {
    /// Missing for a frame from before the kinds of position changed.
    place: Option<FrameKey>,
    /// The frame that came next in each role, when this was the last source.
    next: [FrameId; 2],
}

#[derive(Default)]
pub struct Places {
    /// By frame.
    known: Vec<Known>,
    last_source: FrameId,
}

impl Places {
    #[inline(always)]
    pub fn frame(
        &mut self,
        place: FrameKey,
        role: Role,
        has: Positions,
        symbols: &mut Symbols,
    ) -> FrameId {
        let frame = match self.known.get(self.last_source.index()) {
            Some(last) if last.place == Some(place) => self.last_source,
            Some(&Known { next, .. })
                if self.known[next[role as usize].index()].place == Some(place) =>
            {
                next[role as usize]
            }
            _ => self.look_up(place, role, has, symbols),
        };
        if role == Role::Source {
            self.last_source = frame;
        }
        frame
    }

    #[inline(never)]
    fn look_up(
        &mut self,
        place: FrameKey,
        role: Role,
        has: Positions,
        symbols: &mut Symbols,
    ) -> FrameId {
        let FrameKey { position: Position { address, block, line }, function, file } = place;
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
        self.known.resize(symbols.frames.len(), Known::default());
        self.known[frame.index()].place = Some(place);
        self.known[self.last_source.index()].next[role as usize] = frame;
        frame
    }
}
