//! The names of generated code, from the files that a runtime writes for perf.

mod dump;
mod perf_map;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rangemap::RangeMap;

use super::{Binaries, SymbolList, object_name};
use crate::files::read_regular;
use crate::model::{Address, Frame, FrameId, Function, Symbols, TextId};

/// LLVM and V8 add this to the address of every line, because an old `perf inject` put the code
/// behind an ELF header of this size and did not move the lines.
pub(super) const INJECT_OFFSET: u64 = 0x40;

/// One function, from the time that it was generated.
#[derive(Clone, Debug, Default)]
struct Load {
    /// 0 if not known.
    time: u64,
    start: u64,
    size: u64,
    name: Box<[u8]>,
    /// Sorted by offset.
    lines: Vec<Line>,
}

/// The source of the code from an offset in a function up to the next such offset.
#[derive(Clone, Debug)]
struct Line {
    offset: u64,
    file: Arc<[u8]>,
    line: u32,
}

/// The generated code of one process, as it is at one time. New code replaces what it overlaps.
#[derive(Clone, Debug, Default)]
pub struct JitCode {
    /// The object that its frames belong to.
    object: String,
    /// Sorted by time.
    loads: Vec<Load>,
    /// How many of them have happened.
    loaded: usize,
    current: RangeMap<u64, usize>,
}

impl JitCode {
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
                self.current.insert(range, self.loaded);
            }
            self.loaded += 1;
        }
        self.loaded != before
    }

    /// The frame at an address, if a function is there.
    pub fn frame(&self, address: u64, after_call: bool, symbols: &mut Symbols) -> Option<FrameId> {
        let instruction = address.wrapping_sub(after_call.into());
        let load = &self.loads[*self.current.get(&instruction)?];
        let passed = load.lines.partition_point(|line| line.offset <= instruction - load.start);
        let (file, line) = match load.lines[..passed].last() {
            Some(line) => (symbols.texts.intern_bytes(&line.file), line.line),
            None => (TextId::EMPTY, 0),
        };
        let object = symbols.object(self.object.as_bytes());
        let symbol = symbols.texts.intern_bytes(&load.name);
        let function = symbols.functions.intern(Function::new(object, symbol, TextId::EMPTY));
        let address = Address::Runtime(address);
        Some(symbols.frames.intern(Frame {
            function,
            file,
            line,
            address,
            after_call,
            inlined: false,
        }))
    }
}

impl Binaries {
    /// The code of a process, from the jitdump that it announced and from its perf map. Each is
    /// looked for in `--symbols`, beside the profile, and where it was written.
    ///
    /// A file of another process with the same id names nothing, since the kernel gives each
    /// process other addresses.
    pub fn jit_code(&self, pid: i32, jitdump: Option<&str>, profile: Option<&Path>) -> JitCode {
        let read = |recorded: &str| {
            let mut paths = self.search.offered_for(recorded);
            paths.extend(profile.map(|profile| profile.with_file_name(object_name(recorded))));
            paths.push(PathBuf::from(recorded));
            paths.iter().find_map(|path| read_regular(path))
        };
        let map = perf_map_path(pid);
        let dumped = jitdump.and_then(read).map(|bytes| dump::loads(&bytes)).unwrap_or_default();
        let (object, mut loads) = match jitdump.filter(|_| !dumped.is_empty()) {
            Some(path) => (path.to_owned(), dumped),
            None => (map.clone(), read(&map).map(|it| perf_map::loads(&it)).unwrap_or_default()),
        };
        // A process in a container calls its files by another id than perf sees.
        if loads.is_empty() {
            let named =
                self.search.supplied().iter().filter(|it| it.named && it.build_id.is_none());
            let named = named.filter(|file| SymbolList::read(&file.path).is_none());
            loads = named.flat_map(|file| loads_in(&file.path)).collect();
            loads.sort_by_key(|load| load.time);
        }
        JitCode { object, loads, ..JitCode::default() }
    }
}

/// Whether a file is a perf map or a jitdump, by its name or by its content.
pub(super) fn is_jit_file(path: &Path) -> bool {
    let name = path.to_string_lossy();
    is_jitdump_name(&name) || perf_map_pid(&name).is_some() || !loads_in(path).is_empty()
}

fn loads_in(path: &Path) -> Vec<Load> {
    let bytes = read_regular(path).unwrap_or_default();
    Some(dump::loads(&bytes)).filter(|it| !it.is_empty()).unwrap_or_else(|| perf_map::loads(&bytes))
}

/// Where a process writes its perf map. perf also gives this path to all its generated code.
pub fn perf_map_path(pid: i32) -> String {
    format!("/tmp/perf-{pid}.map")
}

/// The process whose perf map has this path.
pub fn perf_map_pid(path: &str) -> Option<i32> {
    object_name(path).strip_prefix("perf-")?.strip_suffix(".map")?.parse().ok()
}

/// Whether a path ends in `jit-PID.dump`.
pub fn is_jitdump_name(path: &str) -> bool {
    let name = object_name(path);
    name.starts_with("jit-") && name.ends_with(".dump")
}
