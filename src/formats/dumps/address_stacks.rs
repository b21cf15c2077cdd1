//! Stacks of addresses whose objects are known only at the end of a dump.

use std::path::Path;

use foldhash::HashMap;

use super::code_map::CodeMap;
use crate::error::Result;
use crate::model::{Address, Frame, FrameId, IdVec, StackBatch, StackId, StacksBuilder};

/// The builder's stacks hold positions in `frames` until [`Self::into_builder`].
#[derive(Default)]
pub struct AddressStacks {
    pub builder: StacksBuilder,
    frames: IdVec<FrameId, Frame>,
    /// How many of the frames are of dumps that have ended.
    placed: usize,
    /// By address, and whether that is a return address.
    by_address: HashMap<(u64, bool), FrameId>,
    named: HashMap<Frame, FrameId>,
}

impl AddressStacks {
    pub fn new(path: Option<&Path>) -> Self {
        let mut stacks = Self::default();
        stacks.builder.head.metadata.path = path.map(Path::to_owned);
        stacks
    }

    /// Empties a batch of stacks of return addresses.
    pub fn enter<V: Copy>(&mut self, batch: &mut StackBatch<V>) -> Vec<(StackId, V)> {
        batch.enter(|parent, address| self.with_address(parent, address, true))
    }

    /// A stack that goes on to the instruction that was running.
    pub fn with_instruction(&mut self, callers: StackId, address: u64) -> StackId {
        self.with_address(callers, address, false)
    }

    #[inline]
    fn with_address(&mut self, callers: StackId, address: u64, is_return_address: bool) -> StackId {
        let frame = *self.by_address.entry((address, is_return_address)).or_insert_with(|| {
            let address = Address::Runtime(address);
            self.frames.push(Frame { address, is_return_address, ..Frame::default() })
        });
        self.builder.child(callers, frame)
    }

    /// A stack that goes on to a frame which needs no map.
    pub fn with_named(&mut self, callers: StackId, frame: Frame) -> StackId {
        let frame = *self.named.entry(frame).or_insert_with(|| self.frames.push(frame));
        self.builder.child(callers, frame)
    }

    /// Ends a dump, and gives its addresses their objects.
    pub fn place(&mut self, mut map: CodeMap) {
        let head = &mut self.builder.head;
        if let (Some(program), 0) = (map.program_path(), self.placed) {
            head.metadata.command = program.to_owned();
        }
        map.sort();
        let mut are_all_mapped = true;
        for frame in self.frames.iter_mut().skip(self.placed) {
            if let Address::Runtime(address) = frame.address {
                *frame = map.frame(address, frame.is_return_address, head);
                are_all_mapped &= !matches!(frame.address, Address::Runtime(_));
            }
        }
        if !are_all_mapped && !map.is_empty() && !map.reaches_stack() {
            head.remarks.warn("the memory map may be cut short: some addresses lie outside it");
        }
        (self.placed, self.by_address) = (self.frames.len(), HashMap::default());
    }

    /// Every dump must have been [placed](Self::place), and every sample must have a frame.
    pub fn into_builder(self) -> Result<StacksBuilder> {
        let Self { mut builder, frames, .. } = self;
        let ids: IdVec<FrameId, _> =
            frames.iter().map(|&frame| builder.head.symbols.frame(frame)).collect();
        if ids.entries().any(|(position, &id)| position != id) {
            builder.stacks =
                builder.stacks.rebuild(|new, parent, frame| new.child(parent, ids[frame]))?;
        }
        Ok(builder)
    }

    /// The stack itself or, if it has no frame, `[unknown]`.
    pub fn or_unknown(&mut self, stack: StackId) -> StackId {
        if stack != StackId::ROOT {
            return stack;
        }
        let function = self.builder.head.symbols.unknown_function(Default::default());
        self.with_named(stack, Frame { function, ..Frame::default() })
    }
}
