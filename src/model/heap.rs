//! What heap profilers have in common.

use std::fmt;

use super::{Event, ObjectKind, Unit};
use crate::paths::object_name;

/// The events that heap profiles share. Each reader adds those that its format has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum HeapEvent {
    AllocSpace,
    AllocObjects,
    InuseSpace,
    InuseObjects,
    PeakSpace,
    PeakObjects,
}

impl HeapEvent {
    pub fn event(self) -> Event {
        let (name, unit) = match self {
            Self::AllocSpace => ("alloc_space", Unit::Bytes),
            Self::AllocObjects => ("alloc_objects", Unit::Count),
            Self::InuseSpace => ("inuse_space", Unit::Bytes),
            Self::InuseObjects => ("inuse_objects", Unit::Count),
            Self::PeakSpace => ("peak_space", Unit::Bytes),
            Self::PeakObjects => ("peak_objects", Unit::Count),
        };
        Event::by_convention(name, unit)
    }
}

/// A tool whose own frames, and those of the allocator, may end the stacks that it records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum HeapProfiler {
    /// jemalloc's own profiler.
    Jemalloc,
    /// tcmalloc's heap profiler or sampler.
    Gperftools,
    /// KDE's heaptrack.
    Heaptrack,
    /// Massif or DHAT.
    Valgrind,
    /// Rust's `dhat` crate.
    RustDhat,
    /// LLVM's `-fmemory-profile`.
    MemProf,
}

/// Whether all the code in an object belongs to an allocator or to a heap profiler.
pub(crate) fn is_allocator_library(path: &str) -> bool {
    let stem = object_name(path).split(['.', '-']).next().unwrap_or_default();
    let is_known = match stem.split_once('_').unwrap_or((stem, "")) {
        ("libjemalloc", "") | ("libheaptrack", "preload" | "inject") | ("vgpreload", _) => true,
        ("libtcmalloc", kind) => {
            matches!(kind, "" | "minimal" | "debug" | "minimal_debug" | "and_profiler")
        }
        _ => object_name(path).starts_with("libclang_rt.memprof"),
    };
    is_known && ObjectKind::of_path(path) == ObjectKind::Library
}

/// What is known of the process that wrote a heap dump. Dumps of one process cannot be added.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct DumpedProcess {
    /// A hash of where its program, loader and stack lay. A forked child has its parent's.
    pub layout: Option<u32>,
    /// What the names of all its dumps have in common: its id, or a prefix of its own.
    pub series: Option<String>,
}

impl DumpedProcess {
    const COMMENT: &str = "symconv dumped process:";

    /// The process in a comment that displaying one has made.
    pub(crate) fn parse(comment: &str) -> Option<Self> {
        let rest = comment.strip_prefix(Self::COMMENT)?;
        let (layout, series) = match rest.split_once(" series ") {
            Some((layout, series)) => (layout, Some(series.to_owned())),
            None => (rest, None),
        };
        let layout = match layout {
            "" => None,
            _ => Some(u32::from_str_radix(layout.strip_prefix(" layout ")?, 16).ok()?),
        };
        Some(Self { layout, series })
    }
}

/// The comment that carries it through pprof and callgrind files.
impl fmt::Display for DumpedProcess {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(Self::COMMENT)?;
        self.layout.iter().try_for_each(|layout| write!(out, " layout {layout:08x}"))?;
        self.series.iter().try_for_each(|series| write!(out, " series {series}"))
    }
}

/// The processes of the dumps that have been met.
#[derive(Default)]
pub(crate) struct DumpedProcesses {
    /// Each with the number of the input that it came from.
    exact: foldhash::HashMap<DumpedProcess, usize>,
    by_layout: foldhash::HashMap<u32, usize>,
    by_series: foldhash::HashMap<String, usize>,
}

impl DumpedProcesses {
    /// An input whose process agrees with this one in all that is known of both, if anything is.
    pub fn find(&self, process: &DumpedProcess) -> Option<usize> {
        let found = match process {
            DumpedProcess { layout: None, series: None } => None,
            DumpedProcess { layout: Some(layout), series: None } => self.by_layout.get(layout),
            DumpedProcess { layout: None, series: Some(series) } => self.by_series.get(series),
            _ => (self.exact.get(process))
                .or_else(|| self.exact.get(&DumpedProcess { layout: None, ..process.clone() }))
                .or_else(|| self.exact.get(&DumpedProcess { series: None, ..process.clone() })),
        };
        found.copied()
    }

    pub fn add(&mut self, process: &DumpedProcess, input: usize) {
        self.by_layout.extend(process.layout.map(|layout| (layout, input)));
        self.by_series.extend(process.series.clone().map(|series| (series, input)));
        self.exact.insert(process.clone(), input);
    }
}
