//! Which binaries the traced process ran, and where they were loaded.

use std::ops::Range;
use std::path::Path;

use iced_x86::FlowControl;

use crate::data::resolver::Resolver;
use crate::data::target::ModuleId;

const PAGE_BYTES: u64 = 4096;

/// The most instructions at an entry point that are compared with the trace, and the fewest that
/// are enough to recognise it.
const ENTRY_INSTRUCTIONS: Range<usize> = 6..16;

struct Loaded {
    module: ModuleId,
    bias: u64,
    addresses: Range<u64>,
}

/// The start of a position-independent program. It has run when instructions of these lengths
/// follow one another from the same offset in some page.
struct Entry {
    module: ModuleId,
    linked: u64,
    lengths: Vec<u64>,
    /// Where the current run of matching instructions began, and how many there are.
    start: u64,
    matched: usize,
}

/// The address space of the traced process.
#[derive(Default)]
pub struct Process {
    loaded: Vec<Loaded>,
    awaited: Option<Entry>,
    /// The binaries that nothing but their path ties to the trace.
    pub unproved: Vec<ModuleId>,
}

impl Process {
    /// Notes a binary that Valgrind says it has loaded.
    pub fn load(&mut self, path: &str, bias: u64, resolver: &mut Resolver) {
        if let Some(module) = self.open(path, resolver) {
            self.place(module, bias, resolver);
        }
    }

    pub fn unload(&mut self, address: u64) {
        self.loaded.retain(|loaded| !loaded.addresses.contains(&address));
    }

    /// Finds the program of a trace that does not say where anything was loaded: in `--symbols`,
    /// beside the trace, or where its command line says.
    pub fn load_program(&mut self, command: &str, trace: Option<&Path>, resolver: &mut Resolver) {
        let path = first_word(command);
        let named = resolver.open_named();
        let mut named = named.into_iter().map(|module| (module, resolver[module].binary));
        let program_name = Path::new(&path).file_name();
        let namesake = named.clone().find(|(_, binary)| binary.path().file_name() == program_name);
        let named = namesake.or_else(|| named.find(|(_, binary)| !binary.is_library()));
        let named = named.map(|(module, _)| module);
        let beside = trace.and_then(Path::parent).map(|folder| folder.join(&path));
        let path = beside.filter(|it| it.is_file()).map_or(path, |it| it.display().to_string());
        let recorded = || if path.is_empty() { None } else { self.open(&path, resolver) };
        let Some(module) = named.or_else(recorded) else { return };
        if !resolver[module].binary.is_position_independent() {
            return self.place(module, 0, resolver);
        }
        let linked = resolver[module].entry_point();
        let instructions = resolver[module].instructions(linked).take(ENTRY_INSTRUCTIONS.end);
        let straight = instructions.take_while(|it| it.flow_control() == FlowControl::Next);
        let lengths: Vec<_> = straight.map(|instruction| instruction.len() as u64).collect();
        let is_distinct = lengths.len() >= ENTRY_INSTRUCTIONS.start;
        self.awaited =
            is_distinct.then_some(Entry { module, linked, lengths, start: 0, matched: 0 });
    }

    /// Sees an instruction run.
    #[inline]
    pub fn watch(&mut self, address: u64, length: u64, resolver: &Resolver) {
        let Some(entry) = &mut self.awaited else { return };
        if address % PAGE_BYTES == entry.linked % PAGE_BYTES {
            (entry.start, entry.matched) = (address, 0);
        }
        let expected = entry.start.wrapping_add(entry.lengths[..entry.matched].iter().sum());
        let fits = address == expected && length == entry.lengths[entry.matched];
        entry.matched = if fits { entry.matched + 1 } else { 0 };
        if entry.matched == entry.lengths.len() {
            let (module, bias) = (entry.module, entry.start.wrapping_sub(entry.linked));
            self.awaited = None;
            self.place(module, bias, resolver);
        }
    }

    /// The binary at an address, and how far above its linked addresses it lies.
    #[inline]
    pub fn at(&self, address: u64) -> Option<(ModuleId, u64)> {
        let after = self.loaded.partition_point(|loaded| loaded.addresses.start <= address);
        let loaded = self.loaded[..after].last().filter(|loaded| address < loaded.addresses.end)?;
        Some((loaded.module, loaded.bias))
    }

    fn open(&mut self, path: &str, resolver: &mut Resolver) -> Option<ModuleId> {
        let (module, is_unproved) = resolver.open(path, "", true)?;
        self.unproved.extend(is_unproved.then_some(module));
        Some(module)
    }

    fn place(&mut self, module: ModuleId, bias: u64, resolver: &Resolver) {
        let addresses = resolver[module].extent(bias);
        self.loaded.retain(|it| {
            it.addresses.end <= addresses.start || addresses.end <= it.addresses.start
        });
        let position = self.loaded.partition_point(|it| it.addresses.start < addresses.start);
        self.loaded.insert(position, Loaded { module, bias, addresses });
    }
}

/// Valgrind writes a backslash before a space that belongs to a word.
fn first_word(command: &str) -> String {
    let mut characters = command.chars();
    let next = || match characters.next()? {
        ' ' => None,
        '\\' => characters.next(),
        other => Some(other),
    };
    std::iter::from_fn(next).collect()
}
