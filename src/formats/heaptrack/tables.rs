//! The strings, addresses and traces of a recording, which refer to each other by position.

use std::ops::Range;

use super::replay::Replay;
use crate::error::{Error, ErrorKind, Result};
use crate::formats::named_frames::{NamedFrame, as_callers, intern_frames};
use crate::limits::{MAX_INLINE_DEPTH, check_stack_count};
use crate::model::{Cost, FrameId, Sample, StackId, StacksBuilder, Symbols, TextId, check_depth};
use crate::options::Needs;

/// An address on top of another trace.
#[derive(Clone, Copy, Default)]
struct Trace {
    address: u32,
    parent: u32,
    /// The number of addresses.
    length: u32,
    /// The number of frames.
    depth: u32,
}

/// Entry 0 of each table stands for what is not known.
pub struct Tables {
    strings: Vec<TextId>,
    frames: Vec<NamedFrame>,
    /// The positions in `frames` of each address's frames, innermost first.
    addresses: Vec<Range<usize>>,
    traces: Vec<Trace>,
    /// The frames that the traces add to their parents, in all.
    stack_count: usize,
    /// The most addresses in any trace.
    pub longest: u32,
}

impl Default for Tables {
    fn default() -> Self {
        Self {
            strings: vec![TextId::EMPTY],
            frames: vec![NamedFrame::default()],
            addresses: vec![Range { start: 0, end: 1 }],
            traces: vec![Trace::default()],
            stack_count: 0,
            longest: 0,
        }
    }
}

impl Tables {
    pub fn add_string(&mut self, text: TextId) {
        self.strings.push(text);
    }

    /// `places` is empty, a name, or triples of a name, a file and a line.
    pub fn add_address(
        &mut self,
        address: u64,
        object: u64,
        places: &[u64],
        symbols: &mut Symbols,
    ) -> Result<()> {
        if places.len() > 3 * (MAX_INLINE_DEPTH + 1) {
            return Err(ErrorKind::TooLarge.because(format!(
                "more than the limit of {MAX_INLINE_DEPTH} functions are inlined at one address"
            )));
        }
        let string = |index| {
            Ok::<_, Error>(self.strings[position(&self.strings, index, "string")? as usize])
        };
        let path = symbols.texts[string(object)?].to_owned();
        let (object, start) = (symbols.object(path), self.frames.len());
        let frame = NamedFrame { address, object, ..NamedFrame::default() };
        match *places {
            [] => self.frames.push(frame),
            [name] => self.frames.push(NamedFrame { name: string(name)?, ..frame }),
            _ => {
                let (triples, []) = places.as_chunks() else {
                    return Err(Error::new("a function at this address lacks its file or line"));
                };
                for (depth, &[name, file, line]) in triples.iter().enumerate() {
                    let (name, file) = (string(name)?, string(file)?);
                    // heaptrack writes an unknown line as 0 or as -1.
                    let line = i32::try_from(line).map_or(0, i32::cast_unsigned);
                    let inlined = depth + 1 < triples.len();
                    self.frames.push(NamedFrame { name, file, line, inlined, ..frame });
                }
            }
        }
        self.addresses.push(start..self.frames.len());
        Ok(())
    }

    #[inline]
    pub fn add_trace(&mut self, address: u64, parent: u64) -> Result<()> {
        let (address, parent) =
            (position(&self.addresses, address, "address")?, self.trace(parent)?);
        let (frames, callers) =
            (self.addresses[address as usize].len(), self.traces[parent as usize]);
        let (length, depth) = (callers.length + 1, callers.depth + frames as u32);
        self.stack_count += frames;
        self.longest = self.longest.max(length);
        check_depth(depth as usize)?;
        check_stack_count(self.stack_count)?;
        self.traces.push(Trace { address, parent, length, depth });
        Ok(())
    }

    /// The position of a trace that has been defined.
    #[inline]
    pub fn trace(&self, index: u64) -> Result<u32> {
        position(&self.traces, index, "trace")
    }

    /// Adds the costs of all that was allocated, each on the stack of its trace.
    pub fn add_samples(
        &self,
        replay: &Replay,
        needs: Needs,
        builder: &mut StacksBuilder,
    ) -> Result<()> {
        let frames = intern_frames(&self.frames, &mut builder.head.symbols);
        let callers = as_callers(&frames, needs, &builder.head.symbols);
        let extend = |builder: &mut StacksBuilder, stack, trace: Trace, frames: &[FrameId]| {
            let outermost_first =
                frames[self.addresses[trace.address as usize].clone()].iter().rev();
            builder.stacks.descend(stack, outermost_first.copied())
        };
        let mut is_parent = vec![false; self.traces.len()];
        self.traces.iter().for_each(|trace| is_parent[trace.parent as usize] = true);
        let mut parents = vec![StackId::ROOT; self.traces.len()];
        for (index, &trace) in self.traces.iter().enumerate().skip(1) {
            if is_parent[index] {
                parents[index] = extend(builder, parents[trace.parent as usize], trace, &callers);
            }
        }
        replay.for_each_kind(|trace, costs: &[Cost]| {
            let trace = self.traces[trace as usize];
            let stack = extend(builder, parents[trace.parent as usize], trace, &frames);
            builder.add(Sample { stack, ..Sample::default() }, costs)
        })
    }
}

#[inline]
fn position<T>(table: &[T], index: u64, what: &str) -> Result<u32> {
    match u32::try_from(index) {
        Ok(position) if (position as usize) < table.len() => Ok(position),
        _ => Err(Error::new(format!("no earlier line defines the {what} {index:x}"))),
    }
}
