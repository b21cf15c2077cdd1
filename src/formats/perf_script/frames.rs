//! Turning printed call chains into the model's frames and stacks.

use std::ops::Range;

use foldhash::HashMap;

use super::addresses::Addresses;
use super::chain::{FrameLine, SourceLine};
use crate::formats::perf_events::unknown_frame_name;
use crate::formats::trail::Trail;
use crate::model::{
    Address, Frame, FrameId, Function, FunctionId, ObjectId, StackId, Stacks, Symbols, Table,
    TextId, typed_id,
};

typed_id! {
    /// A [`Printed`] in [`Frames`].
    PrintedId
}
typed_id! {
    /// A file and line in [`Frames`]. The default is none.
    SourceId
}

/// What a frame's line says, whatever stands around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Printed {
    function: FunctionId,
    address: Address,
    in_kernel: bool,
}

/// One frame of a call chain, with what the line below it adds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Link {
    printed: PrintedId,
    source: Source,
}

/// The meaning of a source line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Source {
    place: SourceId,
    inlined: bool,
}

impl Link {
    pub fn set_source(&mut self, source: Source) {
        self.source = Source { inlined: source.inlined || self.source.inlined, ..source };
    }
}

/// A link with what its neighbours add. It stands for one [`Frame`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Placed {
    printed: PrintedId,
    place: SourceId,
    /// The frame that this one is inlined into.
    host: Option<PrintedId>,
    after_call: bool,
}

/// The symbols and stacks read so far.
pub struct Frames {
    pub symbols: Symbols,
    pub stacks: Stacks,
    pub addresses: Addresses,
    printed: Table<PrintedId, Printed>,
    places: Table<SourceId, (TextId, u32)>,
    ids: HashMap<Placed, FrameId>,
    trail: Trail<Placed>,
}

impl Default for Frames {
    fn default() -> Self {
        let mut places = Table::default();
        places.intern(Default::default());
        let (symbols, stacks, addresses, printed, ids, trail) = Default::default();
        Self { symbols, stacks, addresses, printed, places, ids, trail }
    }
}

impl Frames {
    pub fn link(&mut self, line: &FrameLine, in_chain: bool) -> Link {
        let path = line.object.unwrap_or_default();
        let object = self.symbols.object(path);
        let function = match line.symbol {
            [] => self.symbols.function(object, &unknown_frame_name(path)),
            symbol => self.symbols.function(object, symbol),
        };
        let address = self.addresses.of(line, in_chain);
        let in_kernel = Addresses::in_kernel(line);
        Link {
            printed: self.printed.intern(Printed { function, address, in_kernel }),
            source: Source { inlined: line.inlined, ..Source::default() },
        }
    }

    /// What stands for a frame that is missing or cannot be read.
    pub fn unknown_link(&mut self) -> Link {
        self.link(&FrameLine::default(), false)
    }

    pub fn source(&mut self, line: &SourceLine) -> Source {
        let file = self.symbols.texts.intern_bytes(line.file);
        Source { place: self.places.intern((file, line.line)), inlined: line.inlined }
    }

    /// The stack of a call chain, which is innermost first.
    pub fn stack(&mut self, chain: &[Link]) -> StackId {
        let sampled = self.instruction(chain, 0);
        let is_user = |link: &Link| !self.printed[link.printed].in_kernel;
        let interrupted = self.instruction(chain, chain.iter().position(is_user).unwrap_or(0));

        let Self { symbols, stacks, printed, places, ids, trail, .. } = self;
        let mut outer = None;
        let keys = chain.iter().enumerate().rev().map(|(depth, link)| {
            let host = outer.filter(|&outer| is_inlined_into(printed, link, outer));
            outer = host.or(Some(link.printed));
            let after_call = depth >= sampled.end && !interrupted.contains(&depth);
            Placed { printed: link.printed, place: link.source.place, host, after_call }
        });
        trail.follow(stacks, keys, |placed| {
            *ids.entry(placed).or_insert_with(|| {
                let Printed { mut function, address, .. } = printed[placed.printed];
                if let Some(host) = placed.host {
                    let object = symbols.functions[printed[host].function].object;
                    function = move_to_object(symbols, function, object);
                }
                let ((file, line), after_call) = (places[placed.place], placed.after_call);
                let inlined = placed.host.is_some();
                symbols.frames.intern(Frame { function, file, line, address, inlined, after_call })
            })
        })
    }

    /// Whether a frame has had a caller every time that it occurred so far, and did occur.
    pub fn always_has_caller(&self, link: Link) -> bool {
        let wanted = self.printed[link.printed];
        let mut parents = self.stacks.links().filter_map(|(_, parent, frame)| {
            let Frame { function, address, .. } = self.symbols.frames[frame];
            (function == wanted.function && address == wanted.address).then_some(parent)
        });
        parents.next().is_some_and(|first| first != StackId::ROOT)
            && parents.all(|parent| parent != StackId::ROOT)
    }

    /// The links, from `start` on, that are inlined into one another at one instruction.
    fn instruction(&self, chain: &[Link], start: usize) -> Range<usize> {
        let is_inlined = |pair: &&[Link]| is_inlined_into(&self.printed, &pair[0], pair[1].printed);
        start..start + 1 + chain[start..].windows(2).take_while(is_inlined).count()
    }
}

/// perf also says `(inlined)` of a function whose name in DWARF is not its symbol. That one has
/// no frame with the same address below it.
#[inline]
fn is_inlined_into(printed: &Table<PrintedId, Printed>, link: &Link, outer: PrintedId) -> bool {
    link.source.inlined && printed[link.printed].address.value() == printed[outer].address.value()
}

fn move_to_object(symbols: &mut Symbols, function: FunctionId, object: ObjectId) -> FunctionId {
    symbols.functions.intern(Function { object, ..symbols.functions[function] })
}
