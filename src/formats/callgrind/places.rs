//! From positions to frames.

use crate::io::recent::Recent;
use crate::model::{Address, Frame, FrameId, FunctionId, Positions, Symbols, TextId};

/// The numbers at the start of a line. Those that the part does not have are 0.
#[derive(Clone, Copy, Default)]
pub struct Position {
    pub address: u64,
    pub block: u64,
    pub line: u64,
}

/// What tells frames apart in a file.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct FrameKey {
    /// That of the instruction, or else of the block.
    address: u64,
    offset_in_block: i32,
    line: u32,
    function: FunctionId,
    file: TextId,
}

impl FrameKey {
    #[inline(always)]
    pub fn new(function: FunctionId, file: TextId, position: Position, has: Positions) -> Self {
        let (address, offset_in_block) = match (has.instruction, has.block) {
            (true, true) => {
                (position.address, position.address.wrapping_sub(position.block) as i32)
            }
            (true, false) => (position.address, 0),
            (false, true) => (position.block, 0),
            (false, false) => (0, 0),
        };
        let line = u32::try_from(position.line).unwrap_or(0);
        Self { address, offset_in_block, line, function, file }
    }
}

/// The frames of recent places. A function has the same ones in each of its contexts and calls.
#[derive(Default)]
pub struct Places(Recent<FrameKey, FrameId, { 1 << 13 }>);

impl Places {
    #[inline(always)]
    pub fn frame(&mut self, key: FrameKey, has: Positions, symbols: &mut Symbols) -> FrameId {
        match self.0.get(key) {
            Some(frame) => frame,
            None => self.look_up(key, has, symbols),
        }
    }

    #[inline(never)]
    fn look_up(&mut self, key: FrameKey, has: Positions, symbols: &mut Symbols) -> FrameId {
        let FrameKey { address, offset_in_block: offset, line, function, file } = key;
        let address = match (has.instruction, has.block) {
            (true, true) => Address::InBlock { address, offset },
            (false, false) => Address::Unknown,
            _ => Address::Linked(address),
        };
        let frame = Frame { function, file, line, address, ..Frame::default() };
        self.0.insert(key, symbols.frames.intern(frame))
    }
}
