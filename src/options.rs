//! What the user asks for, a group for each step of the pipeline.

use std::path::PathBuf;

use regex::Regex;

use crate::time_range::TimeRange;
use crate::verdict::Verdict;

/// Everything that steers a conversion. Start from the default and set what you need.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// How inputs are read.
    pub read: ReadOptions,
    /// Where names and lines come from.
    pub map: MapOptions,
    /// What is kept.
    pub filter: FilterOptions,
    /// How outputs look.
    pub write: WriteOptions,
}

/// What a stack is made of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum View {
    /// Functions and their callers.
    #[default]
    Code,
    /// The data object that was accessed, and its fields.
    Data,
}

/// How much of a profile an output shows, from least to most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// Costs by function and by pair of functions.
    Functions,
    /// Costs by stack of functions.
    Stacks,
    /// Lines and addresses too.
    #[default]
    Everything,
    /// All that, and the [slot of time](crate::model::TimeSlot) of each sample that has a time.
    Timeline,
}

/// What a reader may leave out to save time and memory, unless a later step needs it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Needs {
    /// The callers that Valgrind appends to a function's name.
    pub callers: bool,
    /// The line and address of each cost, and jumps.
    pub positions: bool,
    /// When each sample was taken. An output does without, so this is never counted as left out.
    pub times: bool,
}

impl Needs {
    pub(crate) const NONE: Self = Self { callers: false, positions: false, times: false };
    pub(crate) const CALLERS: Self = Self { callers: true, ..Self::NONE };
    pub(crate) const ALL: Self = Self { positions: true, ..Self::CALLERS };

    /// What either needs.
    pub(crate) fn and(self, other: Self) -> Self {
        Self {
            callers: self.callers || other.callers,
            positions: self.positions || other.positions,
            times: self.times || other.times,
        }
    }

    pub(crate) fn overlaps(self, other: Self) -> bool {
        self.callers && other.callers || self.positions && other.positions
    }
}

impl Detail {
    pub(crate) fn needs(self) -> Needs {
        match self {
            Self::Functions => Needs::NONE,
            Self::Stacks => Needs::CALLERS,
            Self::Everything => Needs::ALL,
            Self::Timeline => Needs { times: true, ..Needs::ALL },
        }
    }
}

impl ReadOptions {
    pub(crate) fn needs(&self) -> Needs {
        if self.by == View::Data { Needs::ALL } else { self.detail.needs() }
    }
}

impl FilterOptions {
    pub(crate) fn needs(&self) -> Needs {
        // Functions whose names are shortened merge, and only stacks tell how they overlap.
        if self.needs_stacks() || self.short_names { Needs::CALLERS } else { Needs::NONE }
    }

    pub(crate) fn has_expressions(&self) -> bool {
        self.focus.is_some() || self.ignore.is_some() || self.hide.is_some()
    }

    fn needs_stacks(&self) -> bool {
        self.has_expressions() || self.fold_recursion || self.split_threads
    }
}

impl WriteOptions {
    /// How much of a profile an output shows under these options, for [`ReadOptions::detail`].
    /// `of_format` is the [`detail`](crate::OutputFormat::detail) of its format.
    pub fn detail(&self, of_format: Detail) -> Detail {
        let of_rows = match self.group_by {
            GroupBy::Line | GroupBy::File => Detail::Everything,
            GroupBy::Object => Detail::Stacks,
            GroupBy::Function | GroupBy::Thread | GroupBy::Process => Detail::Functions,
        };
        let of_peek = self.peek.as_ref().map(|_| Detail::Stacks);
        let of_list = self.list.as_ref().map(|_| Detail::Everything);
        of_peek.into_iter().chain(of_list).fold(of_format.max(of_rows), Detail::max)
    }
}

/// What a row of a table is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum GroupBy {
    /// A function.
    #[default]
    Function,
    /// A line of a source file.
    Line,
    /// A source file.
    File,
    /// A program or a library.
    Object,
    /// A thread. In a difference, the threads of one name or pool.
    Thread,
    /// A process. In a difference, the processes of one name.
    Process,
}

/// Options of the readers.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// Whether stacks are made of code or of data.
    pub by: View,
    /// The most that any output will need. With less, a large callgrind file takes much less time
    /// and memory.
    pub detail: Detail,
    /// Keep the samples of sleeping threads, where the input marks them (Julia).
    pub keep_sleeping: bool,
    /// A log of the heap blocks that the program allocated, for [`View::Data`].
    pub allocation_log: Option<PathBuf>,
    /// Keep only this part of each input's run.
    pub time: Option<TimeRange>,
}

/// Options of the step that gives back names and lines.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct MapOptions {
    /// Leave names as they were read: no demangling, mapping or symbol look-up.
    pub raw: bool,
    /// Mapping files, or folders of them.
    pub maps: Vec<PathBuf>,
    /// Binaries, debug files, symbol lists, or folders of them.
    pub symbols: Vec<PathBuf>,
    /// Path prefixes as recorded, each with its replacement on this machine.
    pub path_prefixes: Vec<(String, String)>,
    /// Book inlined code to the function that it was inlined into.
    pub no_inline: bool,
}

impl MapOptions {
    pub(crate) fn needs(&self) -> Needs {
        if self.symbols.is_empty() { Needs::NONE } else { Needs::ALL }
    }

    /// The path with the first matching prefix replaced. A prefix matches whole components.
    pub(crate) fn remap_path(&self, path: &str) -> Option<String> {
        self.path_prefixes.iter().find_map(|(old, new)| {
            let rest = path.strip_prefix(old.trim_end_matches(['/', '\\']))?;
            let whole_components = rest.is_empty() || rest.starts_with(['/', '\\']);
            whole_components.then(|| match new.trim_end_matches('/') {
                _ if new.is_empty() => rest.trim_start_matches(['/', '\\']).to_owned(),
                new => format!("{new}{rest}"),
            })
        })
    }
}

/// Which part of a profile to keep. The expressions see mapped names.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FilterOptions {
    /// Keep only stacks with a frame that matches.
    pub focus: Option<Regex>,
    /// Drop stacks with a frame that matches.
    pub ignore: Option<Regex>,
    /// Take matching frames out of every stack.
    pub hide: Option<Regex>,
    /// Keep only these processes, each a command name or a process id.
    pub processes: Vec<String>,
    /// Keep only these thread ids, and the threads in `thread_names`.
    pub threads: Vec<i64>,
    /// Keep only the threads with these names. `worker-N` or `worker` stands for a whole pool.
    pub thread_names: Vec<String>,
    /// Keep only samples with these labels: for each key, any of its values.
    pub labels: Vec<(String, String)>,
    /// Keep only these callgrind parts.
    pub parts: Vec<i64>,
    /// Show a function that calls itself as one frame.
    pub fold_recursion: bool,
    /// Drop template and parameter lists from names.
    pub short_names: bool,
    /// Give each thread a root frame of its own.
    pub split_threads: bool,
}

/// Options of the writers.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct WriteOptions {
    /// The event for outputs that show one. By default, the profile's main event.
    pub event: Option<String>,
    /// Rows in a table, or files or types in a report. By default, all.
    pub limit: Option<usize>,
    /// Columns that text is fitted to. By default, names stay whole.
    pub width: Option<usize>,
    /// Write times and sizes in fitting units, and paths without toolchains' and packages' folders.
    pub rounded: bool,
    /// The output is shown together with the notices, which then leave out what it says itself.
    pub beside_notices: bool,
    /// What a row of `top` or `markdown` is.
    pub group_by: GroupBy,
    /// In `top` and `markdown`, show the callers and callees of the functions that match.
    pub peek: Option<Regex>,
    /// In `top` and `markdown`, show the source of the functions that match, with costs by line.
    pub list: Option<Regex>,
    /// What `markdown` begins with, from [`Comparison::judge`](crate::Comparison::judge).
    pub verdicts: Vec<Verdict>,
    /// Use terminal colours in text.
    pub color: bool,
    /// Order `top` by inclusive cost instead of self cost.
    pub by_inclusive: bool,
    /// Start a flame graph from the leaves and hang it from the top.
    pub inverted: bool,
    /// The heading of a flame graph. By default, the profiled command.
    pub title: Option<String>,
    /// Put the text of the lines that have a cost into the HTML page.
    pub with_source: bool,
    /// Bytes in a cache line. By default, 64.
    pub cache_line: Option<u64>,
}
