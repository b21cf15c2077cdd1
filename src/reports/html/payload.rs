//! What the page is given, as JSON. `page/payload.js` has the same types.
//!
//! Tables are a list for each column, which is compact and quick to parse. Functions and files are
//! positions in the payload's lists. Every text is already [`printable`](crate::io::printable).

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Not;

use serde::Serialize;

use crate::model::Cost;

/// A column for each event.
pub type Costs = Vec<Vec<Cost>>;

/// The shape of a tree in depth-first order: for each node, how many levels its parent is above
/// the node before it. Node 0 is the root.
pub type Rises = Vec<u32>;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Payload<'a> {
    pub title: Cow<'a, str>,
    pub is_data: bool,
    /// The page opens on the bottom-up view.
    pub is_inverted: bool,
    /// Source text was asked for.
    pub has_source: bool,
    pub main_event: usize,
    pub events: Vec<Event>,
    pub functions: Vec<Function<'a>>,
    pub files: Vec<File<'a>>,
    pub processes: Vec<Choice>,
    pub threads: Vec<Choice>,
    pub timeline: Option<TimeSlots>,
    /// The first is of the whole profile.
    pub datasets: Vec<Dataset>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Event {
    pub name: String,
    /// The name with the unit.
    pub label: String,
    pub description: String,
    pub scale: Option<Scale>,
    /// Sums of its costs may be too large for the page to hold exactly.
    pub is_rounded: bool,
    pub sampling: Option<Sampling>,
    /// The [factors](crate::reports::noise::Noise::factors) of a difference of sampled runs.
    pub noise: Option<[f64; 2]>,
}

/// A cost of 1 is so many nanoseconds of `time`, or bytes of `size`.
#[derive(Serialize)]
pub struct Scale {
    pub kind: &'static str,
    pub factor: Cost,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Sampling {
    pub samples: u64,
    pub weight: Cost,
    pub is_exact: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Function<'a> {
    pub name: Cow<'a, str>,
    /// Its scopes and its own name, unless that is just the name.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<String>,
    /// It labels boxes and is in no table, as a command does.
    #[serde(skip_serializing_if = "Not::not")]
    pub is_heading: bool,
    /// It is of a shared library, a toolchain or an installed package.
    #[serde(skip_serializing_if = "Not::not")]
    pub is_library: bool,
    pub file: u32,
    pub line: u32,
    pub object: Cow<'a, str>,
    /// Hue, saturation and lightness.
    pub color: [u32; 3],
}

#[derive(Serialize)]
pub struct File<'a> {
    pub path: Cow<'a, str>,
    pub short: Cow<'a, str>,
    /// Some of its lines, by their numbers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<BTreeMap<u32, String>>,
    /// Why it has no text, or why that may be the wrong one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

/// A process, a thread or a pool of threads.
#[derive(Serialize)]
pub struct Choice {
    /// No other has it.
    pub label: String,
    /// The values of [`Samples::thread`] that belong to it.
    pub threads: Vec<u32>,
    pub dataset: usize,
}

/// In nanoseconds.
#[derive(Serialize)]
pub struct TimeSlots {
    pub start: u64,
    pub duration: u64,
    pub width: u64,
    pub slots: usize,
}

#[derive(Serialize)]
pub struct Dataset {
    /// For each event.
    pub notes: Vec<Vec<String>>,
    pub tree: Tree,
    /// The profile, and then its base if it has one.
    pub sides: Vec<Side>,
}

/// The stacks of functions of both sides.
#[derive(Serialize)]
pub struct Tree {
    pub rise: Rises,
    pub function: Vec<u32>,
    /// Nodes, as is the next.
    pub inlined: Vec<u32>,
    pub uncertain: Vec<u32>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Side {
    pub samples: Samples,
    /// For samples that have lines.
    pub line_tree: Option<LineTree>,
    /// For a call graph.
    pub tables: Option<Tables>,
    /// For inferred stacks, in each event.
    pub forced: Vec<Option<BothWays>>,
    pub estimated: Estimated,
}

/// Which kinds of figure are estimates throughout.
#[derive(Clone, Copy, Serialize)]
pub struct Estimated {
    /// The widths of boxes.
    pub stacks: bool,
    pub own: bool,
    /// Those of functions.
    pub inclusive: bool,
}

#[derive(Default, Serialize)]
pub struct Samples {
    /// How much further on its node in the tree is than the last sample's.
    pub step: Vec<u32>,
    /// Empty unless the page is to choose by it, as is the next.
    pub thread: Vec<u32>,
    /// -1 for a sample with no time.
    pub slot: Vec<i32>,
    pub costs: Costs,
}

/// The stacks of lines.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct LineTree {
    pub rise: Rises,
    pub function: Vec<u32>,
    pub file: Vec<u32>,
    pub line: Vec<u32>,
    /// Each sample's node.
    pub of_sample: Vec<u32>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct BothWays {
    pub from_roots: Forced,
    pub from_leaves: Forced,
}

/// The stacks of names whose cost a call graph bounds.
#[derive(Serialize)]
pub struct Forced {
    pub rise: Rises,
    /// Any function that has the name.
    pub function: Vec<u32>,
    pub least: Vec<Cost>,
    pub most: Vec<Cost>,
}

#[derive(Default, Serialize)]
pub struct Tables {
    pub functions: FunctionTable,
    pub edges: EdgeTable,
    pub lines: LineTable,
}

/// In each table, `estimated` has the rows whose inclusive cost is an estimate, and a number of
/// calls is 0 if they were not counted.
#[derive(Default, Serialize)]
pub struct FunctionTable {
    pub function: Vec<u32>,
    pub calls: Vec<u64>,
    pub own: Costs,
    pub inclusive: Costs,
    pub estimated: Vec<usize>,
    pub inlined: Vec<usize>,
}

#[derive(Default, Serialize)]
pub struct EdgeTable {
    pub caller: Vec<u32>,
    pub callee: Vec<u32>,
    pub calls: Vec<u64>,
    pub inclusive: Costs,
    /// For each event, as is the next.
    pub estimated: Vec<Vec<usize>>,
    /// By row, the sum in the graph where that counts calls inside each other again.
    pub recorded: Vec<BTreeMap<usize, Cost>>,
}

#[derive(Default, Serialize)]
pub struct LineTable {
    pub function: Vec<u32>,
    pub file: Vec<u32>,
    pub line: Vec<u32>,
    pub own: Costs,
    pub inclusive: Costs,
    /// For each event.
    pub estimated: Vec<Vec<usize>>,
}
