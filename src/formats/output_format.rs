//! The table of output formats, and the view of a profile that each one needs.

use std::fmt;
use std::io::Write;
use std::path::Path;

use super::{callgrind, folded, pprof, speedscope};
use crate::data::cachelines;
use crate::error::Result;
use crate::model::{CallGraph, CallTree, Stacks, Summary};
use crate::options::Detail;
use crate::reports::{Report, json, source, svg, top};

type WriteView<View> = fn(&Report, &View, &mut dyn Write) -> Result<()>;

/// A writer, by the view that it takes.
#[derive(Clone, Copy)]
pub(crate) enum Writer {
    Graph(WriteView<CallGraph>),
    /// A call graph, of which one event is shown.
    Lines(WriteView<CallGraph>),
    Stacks(WriteView<Stacks>),
    Tree(fn(&Report, &CallTree, &mut dyn Write) -> Result<()>),
    Summary {
        one: WriteView<Summary>,
        /// Takes the base and then the profile.
        difference: fn(&Report, [&Summary; 2], &mut dyn Write) -> Result<()>,
        /// The output has every event and the calls between functions.
        is_complete: bool,
    },
    Data(fn(&Report, &mut dyn Write) -> Result<()>),
}

impl Writer {
    pub fn shows_one_event(self) -> bool {
        matches!(self, Self::Lines(_) | Self::Tree(_) | Self::Summary { is_complete: false, .. })
    }
}

/// A format that symconv writes.
#[derive(Clone, Copy)]
pub struct OutputFormat {
    name: &'static str,
    endings: &'static [&'static str],
    pub(crate) writer: Writer,
}

impl OutputFormat {
    /// For Go's pprof: every event, with lines and addresses.
    pub const PPROF: Self = Self::new("pprof", &[".pprof", ".pb.gz"], Writer::Stacks(pprof::write));
    /// For KCachegrind and callgrind_annotate: every event, as a call graph.
    pub const CALLGRIND: Self =
        Self::new("callgrind", &[".callgrind"], Writer::Graph(callgrind::write));
    /// A line for each stack, for other flame graph tools.
    pub const FOLDED: Self =
        Self::new("folded", &[".folded", ".collapsed"], Writer::Tree(folded::write));
    /// A table of the costliest functions.
    pub const TOP: Self = Self::new(
        "top",
        &[".txt"],
        Writer::Summary { one: top::write, difference: top::write_difference, is_complete: false },
    );
    /// A flame graph that zooms and searches.
    pub const SVG: Self = Self::new("svg", &[".svg"], Writer::Tree(svg::write));
    /// For speedscope.
    pub const SPEEDSCOPE: Self =
        Self::new("speedscope", &[".speedscope.json"], Writer::Tree(speedscope::write));
    /// Functions and calls with every event, for scripts.
    pub const JSON: Self = Self::new(
        "json",
        &[".json"],
        Writer::Summary { one: json::write, difference: json::write_difference, is_complete: true },
    );
    /// The costliest source files, with the cost of each line.
    pub const SOURCE: Self = Self::new("source", &[], Writer::Lines(source::write));
    /// The layouts of the most accessed types and objects.
    pub const CACHELINES: Self = Self::new("cachelines", &[], Writer::Data(cachelines::write));

    /// Every output format. A file name is matched against them in this order.
    pub const ALL: &[Self] = &[
        Self::PPROF,
        Self::CALLGRIND,
        Self::FOLDED,
        Self::SVG,
        Self::TOP,
        Self::SOURCE,
        Self::SPEEDSCOPE,
        Self::JSON,
        Self::CACHELINES,
    ];

    const fn new(name: &'static str, endings: &'static [&'static str], writer: Writer) -> Self {
        Self { name, endings, writer }
    }

    /// The format that `--to` calls by this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|format| format.name == name)
    }

    /// The format that a file's name implies.
    pub fn for_path(path: impl AsRef<Path>) -> Option<Self> {
        let name = path.as_ref().file_name()?.to_string_lossy().to_lowercase();
        let fits = |format: &Self| format.endings.iter().any(|ending| name.ends_with(ending));
        let by_ending = Self::ALL.iter().copied().find(fits);
        by_ending.or(name.starts_with("callgrind.out").then_some(Self::CALLGRIND))
    }

    /// How much of a profile the output shows, for [`ReadOptions::detail`](crate::ReadOptions::detail).
    pub fn detail(self) -> Detail {
        match self.writer {
            Writer::Summary { .. } => Detail::Functions,
            Writer::Tree(_) => Detail::Stacks,
            _ => Detail::Everything,
        }
    }

    /// The format's name for `--to`.
    pub fn name(self) -> &'static str {
        self.name
    }
}

impl PartialEq for OutputFormat {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl fmt::Debug for OutputFormat {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.name)
    }
}
