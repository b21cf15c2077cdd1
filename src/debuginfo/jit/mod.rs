//! The names of generated code, from the files that a runtime writes for perf.

pub(super) mod dump;
mod julia;
pub(super) mod perf_map;

use std::path::Path;
use std::sync::Arc;

use rangemap::RangeMap;

use crate::model::{Address, Frame, FrameId, Function, ObjectKind, Symbols, TextId};
use crate::paths::{is_jitdump_name, perf_map_pid};

/// LLVM and V8 add this to the address of every line, because an old `perf inject` put the code
/// behind an ELF header of this size and did not move the lines.
pub(super) const INJECT_OFFSET: u64 = 0x40;

/// One function, from the time that it was generated.
#[derive(Clone, Debug, Default)]
pub(super) struct Load {
    /// 0 if not known.
    pub time: u64,
    start: u64,
    size: u64,
    name: Box<[u8]>,
    /// Sorted by offset.
    lines: Vec<Line>,
    /// Where the function is declared, if its producer tells.
    declaration: Option<Line>,
    /// An `.eh_frame` with one function.
    unwind_table: Option<Arc<[u8]>>,
}

/// The source of the code from an offset in a function up to the next such offset.
#[derive(Clone, Debug)]
struct Line {
    offset: u64,
    file: Arc<[u8]>,
    line: u32,
    /// 0 if not known.
    column: u32,
}

/// The generated code of one process, as it is at one time. New code replaces what it overlaps.
/// A copy shares all with the original until either advances past more code.
#[derive(Clone, Debug, Default)]
pub struct JitCode {
    /// The object that its frames belong to.
    object: String,
    /// Sorted by time.
    loads: Arc<Vec<Load>>,
    /// How many of them have happened.
    loaded: usize,
    current: Arc<RangeMap<u64, usize>>,
}

impl JitCode {
    pub(super) fn new(object: String, loads: Vec<Load>) -> Self {
        Self { object, loads: loads.into(), ..Self::default() }
    }

    /// The same code in another object.
    pub(super) fn in_object(&self, object: String) -> Self {
        Self { object, ..self.clone() }
    }

    pub fn is_empty(&self) -> bool {
        self.loads.is_empty()
    }

    /// Moves on to a later time, and says whether any code came with it.
    #[inline]
    pub fn advance(&mut self, time: u64) -> bool {
        let before = self.loaded;
        while let Some(load) = self.loads.get(self.loaded).filter(|load| load.time <= time) {
            let range = load.start..load.start.saturating_add(load.size);
            if !range.is_empty() {
                Arc::make_mut(&mut self.current).insert(range, self.loaded);
            }
            self.loaded += 1;
        }
        self.loaded != before
    }

    pub fn has_code_at(&self, address: u64) -> bool {
        self.current.contains_key(&address)
    }

    /// The unwind table of the function at an address, and the address's offset in the function.
    pub fn unwind_table(&self, address: u64) -> Option<(&Arc<[u8]>, u64)> {
        let load = &self.loads[*self.current.get(&address)?];
        Some((load.unwind_table.as_ref()?, address - load.start))
    }

    /// The frame at an address, if a function is there.
    pub fn frame(
        &self,
        address: u64,
        is_return_address: bool,
        symbols: &mut Symbols,
    ) -> Option<FrameId> {
        let instruction = address.wrapping_sub(is_return_address.into());
        let load = &self.loads[*self.current.get(&instruction)?];
        let passed = load.lines.partition_point(|line| line.offset <= instruction - load.start);
        let (file, line, column) = match load.lines[..passed].last() {
            Some(line) => (symbols.texts.intern_bytes(&line.file), line.line, line.column),
            None => (TextId::EMPTY, 0, 0),
        };
        let object = symbols.object_of_kind(&self.object, "", ObjectKind::Jit);
        let mut function = Function::new(object, symbols.text(&load.name), TextId::EMPTY);
        if let Some(declaration) = &load.declaration {
            (function.file, function.line) = (symbols.text(&declaration.file), declaration.line);
        }
        let function = symbols.add_function(function);
        let address = Address::Runtime(address);
        Some(symbols.frames.intern(Frame {
            function,
            file,
            line,
            column,
            address,
            is_return_address,
            ..Frame::default()
        }))
    }
}

/// Whether a file is a perf map or a jitdump, by its name or by its content.
pub(super) fn is_jit_file(path: &Path, bytes: &[u8]) -> bool {
    let name = path.to_string_lossy();
    is_jitdump_name(&name) || perf_map_pid(&name).is_some() || !loads_in(bytes).is_empty()
}

pub(super) fn loads_in(bytes: &[u8]) -> Vec<Load> {
    Some(dump::loads(bytes)).filter(|it| !it.is_empty()).unwrap_or_else(|| perf_map::loads(bytes))
}
