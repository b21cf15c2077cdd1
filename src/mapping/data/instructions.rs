//! Finding the instruction behind each frame, in a binary that belongs to the profile.

use foldhash::{HashMap, HashSet};

use crate::debuginfo::Binary;
use crate::debuginfo::data::{Evidence, ModuleId, Resolver, symbol_name};
use crate::model::{Address, Frame, FrameId, FunctionId, IdVec, Mapping, ObjectId, Symbols};

pub const PAGE_BYTES: u64 = 4096;

/// An instruction in a binary.
#[derive(Clone, Copy, Debug)]
pub struct Located {
    pub module: ModuleId,
    pub linked: u64,
    /// How far above its linked addresses the binary was loaded, if the frame tells.
    pub bias: Option<u64>,
}

/// The binaries of a profile's objects, and the instructions of some of its frames.
pub struct Instructions {
    pub modules: IdVec<ObjectId, Option<ModuleId>>,
    frames: HashMap<FrameId, Located>,
}

impl Instructions {
    /// Opens the binaries, and rejects those that the frames contradict or do not prove.
    pub fn find(
        symbols: &Symbols,
        frames: impl Iterator<Item = FrameId>,
        resolver: &mut Resolver,
    ) -> Self {
        let mut frames: Vec<_> = frames.collect();
        frames.sort_unstable();
        frames.dedup();
        let sampled: HashSet<_> = frames
            .iter()
            .map(|&it| symbols.functions[symbols.frames[it].function].object)
            .collect();
        let opened = symbols.objects.iter().map(|(id, it)| {
            // An input that names no objects at all is of the one binary that the user names.
            if symbols.objects.len() == 1
                && let [only] = resolver.open_named()[..]
            {
                return Some((only, false));
            }
            resolver.open(
                &symbols.texts[it.path],
                &symbols.texts[it.build_id],
                sampled.contains(&id),
            )
        });
        let opened: IdVec<ObjectId, _> = opened.collect();
        let (mut located, mut starts) = (HashMap::default(), HashMap::default());
        let mut evidence = HashMap::<_, Evidence>::default();
        for id in frames {
            let frame = &symbols.frames[id];
            let function = &symbols.functions[frame.function];
            let Some((module, _)) = opened[function.object] else { continue };
            let binary = resolver[module].binary;
            let Some((linked, bias)) = locate(frame, symbols, binary, &mut starts) else {
                continue;
            };
            let evidence = evidence.entry(module).or_default();
            evidence.add(resolver[module].instruction_around(linked).map(|it| it.ip() == linked));
            let holder = binary.functions().at(linked);
            evidence.has_symbol |=
                holder.is_some_and(|it| is_called(it.name, &symbols.texts[function.symbol]));
            located.insert(id, Located { module, linked, bias });
        }
        for &(module, is_unproved) in opened.iter().flatten() {
            resolver.judge(module, evidence.get(&module).copied().unwrap_or_default(), is_unproved);
        }
        located.retain(|_, it| !resolver[it.module].is_rejected);
        let modules =
            opened.iter().map(|it| it.map(|it| it.0).filter(|&it| !resolver[it].is_rejected));
        Self { modules: modules.collect(), frames: located }
    }

    pub fn of(&self, frame: FrameId) -> Option<Located> {
        self.frames.get(&frame).copied()
    }
}

/// A frame's linked address, and its binary's bias if that shows.
fn locate(
    frame: &Frame,
    symbols: &Symbols,
    binary: &Binary,
    starts: &mut HashMap<(FunctionId, u64), Option<u64>>,
) -> Option<(u64, Option<u64>)> {
    let object = symbols.functions[frame.function].object;
    let in_process = |address: u64, linked: u64| (linked, Some(address.wrapping_sub(linked)));
    let mapped = |address: u64, mapping: &Mapping| {
        let offset = address.checked_sub(mapping.start)?.checked_add(mapping.file_offset)?;
        Some(in_process(address, binary.linked_address(offset)?))
    };
    let running = |address: u64| {
        if !binary.is_position_independent() {
            return binary.functions().at(address).map(|_| in_process(address, address));
        }
        let holders = symbols.mappings.iter().map(|(_, mapping)| mapping);
        let mut holders =
            holders.filter(|it| it.object == object && (it.start..it.end).contains(&address));
        let first = mapped(address, holders.next()?)?;
        holders.all(|other| mapped(address, other) == Some(first)).then_some(first)
    };
    match frame.address {
        Address::Unknown => None,
        Address::Linked(address) | Address::InBlock { address, .. } => Some((address, None)),
        Address::FileOffset(offset) => Some((binary.linked_address(offset)?, None)),
        Address::Mapped { address, mapping } => mapped(address, &symbols.mappings[mapping]),
        Address::Runtime(address) => running(address),
        Address::InSymbol { printed, offset } => running(printed).or_else(|| {
            let in_page = printed.wrapping_sub(offset.into()) % PAGE_BYTES;
            let name = &symbols.texts[symbols.functions[frame.function].symbol];
            let start = starts
                .entry((frame.function, in_page))
                .or_insert_with(|| function_start(binary, name, in_page));
            let linked = (*start)?.checked_add(offset.into())?;
            // In a call chain perf prints an offset in the file, which is no greater.
            Some((linked, printed.checked_sub(linked).filter(|&bias| bias > 0)))
        }),
    }
}

/// The one function of a name that starts at this offset in a page.
fn function_start(binary: &Binary, name: &str, in_page: u64) -> Option<u64> {
    let functions = binary.functions().iter().filter(|it| it.address % PAGE_BYTES == in_page);
    let mut starts = functions.filter(|it| is_called(it.name, name)).map(|it| it.address);
    let first = starts.next()?;
    starts.all(|other| other == first).then_some(first)
}

/// Profilers print a symbol as it is, or demangled, with or without its parameters.
fn is_called(symbol: &[u8], name: &str) -> bool {
    let is_whole_name = |rest: &str| rest.is_empty() || rest.starts_with('(');
    symbol == name.as_bytes() || symbol_name(symbol).strip_prefix(name).is_some_and(is_whole_name)
}
