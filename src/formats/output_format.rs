//! The table of output formats, and the view of a profile that each one needs.

use std::fmt;
use std::io::Write;
use std::path::Path;

use super::{callgrind, folded, pprof, speedscope};
use crate::data::cachelines;
use crate::error::Result;
use crate::options::Detail;
use crate::reports::{Report, html, json, markdown, source, svg, top};

/// How many of a profile's events an output has.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Events {
    One,
    All,
}

/// A format that symconv writes.
#[derive(Clone, Copy)]
pub struct OutputFormat {
    name: &'static str,
    endings: &'static [&'static str],
    detail: Detail,
    pub(crate) events: Events,
    pub(crate) write: fn(&Report, &mut dyn Write) -> Result<()>,
}

impl OutputFormat {
    /// For Go's pprof: every event, with lines and addresses.
    pub const PPROF: Self = Self {
        name: "pprof",
        endings: &[".pprof", ".pb.gz"],
        detail: Detail::Everything,
        events: Events::All,
        write: pprof::write,
    };
    /// For KCachegrind and callgrind_annotate: every event, as a call graph.
    pub const CALLGRIND: Self = Self {
        name: "callgrind",
        endings: &[".callgrind"],
        detail: Detail::Everything,
        events: Events::All,
        write: callgrind::write,
    };
    /// A line for each stack, for other flame graph tools.
    pub const FOLDED: Self = Self {
        name: "folded",
        endings: &[".folded", ".collapsed"],
        detail: Detail::Stacks,
        events: Events::One,
        write: folded::write,
    };
    /// A table of the costliest functions.
    pub const TOP: Self = Self {
        name: "top",
        endings: &[".txt"],
        detail: Detail::Functions,
        events: Events::One,
        write: top::write,
    };
    /// The same in Markdown, for a pull request.
    pub const MARKDOWN: Self = Self {
        name: "markdown",
        endings: &[".md", ".markdown"],
        detail: Detail::Functions,
        events: Events::One,
        write: markdown::write,
    };
    /// A flame graph that zooms and searches.
    pub const SVG: Self = Self {
        name: "svg",
        endings: &[".svg"],
        detail: Detail::Stacks,
        events: Events::One,
        write: svg::write,
    };
    /// One page on which to explore flame graphs, functions, callers and lines, with every event.
    pub const HTML: Self = Self {
        name: "html",
        endings: &[".html", ".htm"],
        detail: Detail::Timeline,
        events: Events::All,
        write: html::write,
    };
    /// For speedscope.
    pub const SPEEDSCOPE: Self = Self {
        name: "speedscope",
        endings: &[".speedscope.json"],
        detail: Detail::Stacks,
        events: Events::One,
        write: speedscope::write,
    };
    /// Functions and calls with every event, for scripts.
    pub const JSON: Self = Self {
        name: "json",
        endings: &[".json"],
        detail: Detail::Functions,
        events: Events::All,
        write: json::write,
    };
    /// The costliest source files, with the cost of each line.
    pub const SOURCE: Self = Self {
        name: "source",
        endings: &[],
        detail: Detail::Everything,
        events: Events::One,
        write: source::write,
    };
    /// The layouts of the most accessed types and objects.
    pub const CACHELINES: Self = Self {
        name: "cachelines",
        endings: &[],
        detail: Detail::Everything,
        events: Events::All,
        write: cachelines::write,
    };

    /// Every output format. A file name is matched against them in this order.
    pub const ALL: &[Self] = &[
        Self::PPROF,
        Self::CALLGRIND,
        Self::FOLDED,
        Self::SVG,
        Self::HTML,
        Self::TOP,
        Self::MARKDOWN,
        Self::SOURCE,
        Self::SPEEDSCOPE,
        Self::JSON,
        Self::CACHELINES,
    ];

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
        self.detail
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
