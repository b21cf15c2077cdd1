//! Turning printed call chains into the model's frames and stacks.

use bstr::ByteSlice;
use foldhash::HashMap;

use super::addresses::Addresses;
use super::chain::{FrameLine, SourceLine};
use crate::error::Result;
use crate::model::{
    Frame, FrameId, Function, FunctionKind, IdVec, ObjectKind, PrefixCache, StackId, StacksBuilder,
    Symbols, Table, TextId, is_kernel_address, typed_id,
};

typed_id! {
    /// One frame of a call chain as it was printed, whatever stands around it.
    pub Link
}
typed_id! {
    /// What a source line says.
    pub Source
}

/// What is kept at hand about each link.
#[derive(Clone, Copy)]
struct Facts {
    in_kernel: bool,
    /// perf marked it so, which [`Links::is_inlined`] checks.
    marked_inlined: bool,
    /// Its frame, once it has been in a stack without being inlined.
    frame: Option<FrameId>,
    /// The same link at the instruction that was running, once it has been there.
    running: Option<Link>,
}

/// Every distinct link. Each is taken for a return address until it proves otherwise.
#[derive(Default)]
struct Links {
    printed: Table<Link, Frame>,
    facts: IdVec<Link, Facts>,
}

/// The symbols and stacks read so far.
#[derive(Default)]
pub struct Frames {
    pub builder: StacksBuilder,
    pub addresses: Addresses,
    links: Links,
    /// The file, the line, and whether the frame was inlined.
    sources: Table<Source, (TextId, u32, bool)>,
    sourced_links: HashMap<(Link, Source), Link>,
    prefixes: PrefixCache<Link>,
}

impl Frames {
    pub fn link(&mut self, line: &FrameLine, in_chain: bool) -> Link {
        let symbols = &mut self.builder.head.symbols;
        let path = line.object.unwrap_or_default().to_str_lossy();
        let kind = ObjectKind::at_address(&path, line.address);
        let object = symbols.object_of_kind(&path, "", kind);
        let function = if line.symbol.is_empty() {
            symbols.unknown_function(object)
        } else {
            let function = Function::new(object, symbols.text(line.symbol), TextId::EMPTY);
            symbols.add_function(Function { kind: FunctionKind::Abbreviated, ..function })
        };
        let (address, inlined) = (self.addresses.of(line, kind, in_chain), line.inlined);
        let frame =
            Frame { function, address, inlined, is_return_address: true, ..Frame::default() };
        self.links.intern(frame, kind.is_kernel() || is_kernel_address(line.address))
    }

    /// What stands for a frame that is missing or cannot be read.
    pub fn unknown_link(&mut self) -> Link {
        self.link(&FrameLine::default(), false)
    }

    pub fn source(&mut self, line: &SourceLine) -> Source {
        self.sources.intern((self.builder.head.symbols.text(line.file), line.line, line.inlined))
    }

    /// A link together with the source line below it.
    pub fn with_source(&mut self, link: Link, source: Source) -> Link {
        *self.sourced_links.entry((link, source)).or_insert_with(|| {
            let (file, line, inlined) = self.sources[source];
            self.links.vary(link, |old| Frame {
                file,
                line,
                inlined: inlined || old.inlined,
                ..old
            })
        })
    }

    /// The stack of a call chain, which is innermost first and not empty.
    pub fn stack(&mut self, chain: &mut [Link]) -> Result<StackId> {
        let Self { builder, links, prefixes, .. } = self;
        let (symbols, stacks) = (&mut builder.head.symbols, &mut builder.stacks);
        links.mark_running(chain);
        // The kernel was entered at an instruction of the program, not by a call.
        if let Some(first_user @ 1..) = chain.iter().position(|&link| !links.facts[link].in_kernel)
        {
            links.mark_running(&mut chain[first_user..]);
        }
        prefixes.follow(chain, |parent, depth| {
            let link = chain[depth];
            let host = links.is_inlined(&chain[depth..]).then(|| stacks.link(parent));
            let frame = match host.flatten() {
                Some((_, host)) => inlined_frame(links.printed[link], host, symbols),
                None => *links.facts[link].frame.get_or_insert_with(|| {
                    symbols.frames.intern(Frame { inlined: false, ..links.printed[link] })
                }),
            };
            Ok(stacks.child(parent, frame))
        })
    }

    /// Whether a frame has had a caller every time that it occurred so far, and did occur.
    pub fn always_has_caller(&self, link: Link) -> bool {
        let wanted = self.links.printed[link];
        let symbols = &self.builder.head.symbols;
        let is_wanted = symbols.frames.map(|frame| {
            let has_symbol = symbols.functions[frame.function].symbol
                == symbols.functions[wanted.function].symbol;
            has_symbol && frame.address == wanted.address
        });
        let mut uses =
            self.builder.stacks.links().filter(|&(.., frame)| is_wanted[frame]).peekable();
        uses.peek().is_some() && uses.all(|(_, parent, _)| parent != StackId::ROOT)
    }
}

impl Links {
    fn intern(&mut self, frame: Frame, in_kernel: bool) -> Link {
        let link = self.printed.intern(frame);
        if self.facts.len() < self.printed.len() {
            self.facts.push(Facts {
                in_kernel,
                marked_inlined: frame.inlined,
                frame: None,
                running: None,
            });
        }
        link
    }

    fn vary(&mut self, link: Link, change: impl FnOnce(Frame) -> Frame) -> Link {
        self.intern(change(self.printed[link]), self.facts[link].in_kernel)
    }

    /// Whether the first of these links is inlined into the second. perf also marks a function
    /// whose name in DWARF is not its symbol, and that has no frame at its address below it.
    #[inline]
    fn is_inlined(&self, chain: &[Link]) -> bool {
        let address = |link: Link| self.printed[link].address.value();
        matches!(*chain, [inner, outer, ..] if self.facts[inner].marked_inlined && address(inner) == address(outer))
    }

    /// Marks the first link, and those that it is inlined into, as no return address.
    #[inline]
    fn mark_running(&mut self, chain: &mut [Link]) {
        for depth in 0..chain.len() {
            let (link, is_inlined) = (chain[depth], self.is_inlined(&chain[depth..]));
            chain[depth] = self.facts[link].running.unwrap_or_else(|| {
                let running = self.vary(link, |frame| Frame { is_return_address: false, ..frame });
                *self.facts[link].running.insert(running)
            });
            if !is_inlined {
                break;
            }
        }
    }
}

/// perf prints no object for an inlined frame, which lies in its host's.
fn inlined_frame(printed: Frame, host: FrameId, symbols: &mut Symbols) -> FrameId {
    let object = symbols.functions[symbols.frames[host].function].object;
    let function =
        symbols.functions.intern(Function { object, ..symbols.functions[printed.function] });
    symbols.frames.intern(Frame { function, ..printed })
}
