//! The body of a callgrind profile: self costs and calls, with no stacks.

use std::num::NonZeroU32;

use foldhash::HashMap;

use super::{Cost, FrameId, FunctionId, Origin, Rows, Stacks, Table, TextId, typed_id};

typed_id! {
    /// A [`Node`] of a [`CallGraph`].
    pub NodeId
}

/// A function at one level of recursion and in one calling context: callgrind's `f'2'g'main`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    /// The function.
    pub function: FunctionId,
    /// 1 for the outermost call, and more for a re-entry.
    pub level: u32,
    /// The callers' symbols, innermost first, each after an apostrophe. Usually empty.
    pub context: TextId,
    /// Tells apart functions that were merged after the recording, such as `f<int>` and `f<char>`.
    /// Each has levels of its own, so one may run inside another unmarked.
    pub variant: Option<NonZeroU32>,
}

impl Node {
    /// The outermost level of a function, in no particular context.
    pub fn plain(function: FunctionId) -> Self {
        Self { function, level: 1, context: TextId::EMPTY, variant: None }
    }
}

/// A place in a node. The frame's function is the node's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site {
    /// The function, with its level and context.
    pub node: NodeId,
    /// The line and address.
    pub frame: FrameId,
}

/// Calls from one site to the entry of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Call {
    /// Where it is made.
    pub from: Site,
    /// Where it goes.
    pub to: Site,
    /// 0 if it was not measured.
    pub count: u64,
}

/// A producer's own count for a whole function. Under recursion its calls do not tell as much.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FunctionTotal {
    /// Where the function is entered.
    pub site: Site,
    /// All calls to it, also those with no recorded caller.
    pub calls: u64,
    /// Some of them ran inside others.
    pub recurs: bool,
}

/// Jumps from one site to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Jump {
    /// Where it is made.
    pub from: Site,
    /// Where it goes.
    pub to: Site,
    /// How often it jumped.
    pub taken: u64,
    /// How often a conditional jump was reached. An unconditional one has none.
    pub executed: Option<u64>,
}

/// Which kinds of position the sites of a part have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Positions {
    /// The addresses of instructions.
    pub instruction: bool,
    /// The addresses of basic blocks.
    pub block: bool,
    /// Source lines.
    pub line: bool,
}

impl Default for Positions {
    fn default() -> Self {
        Self { instruction: false, block: false, line: true }
    }
}

/// The costs of one thread or period of a run.
#[derive(Clone, Debug, Default)]
pub struct Part {
    /// Whose costs these are.
    pub origin: Origin,
    /// The lines that describe the part, as keys and values, to be written again as they were.
    pub headers: Vec<(String, String)>,
    /// What its sites tell apart.
    pub positions: Positions,
    /// The producer's own figure for the whole part, which need not be the sum of its costs.
    pub summary: Option<Vec<Cost>>,
    /// Self costs.
    pub costs: Rows<Site>,
    /// Inclusive costs of calls.
    pub calls: Rows<Call>,
    /// The inclusive cost of each function, where the producer measured it.
    pub totals: Rows<FunctionTotal>,
    /// Jumps, where the producer counted them.
    pub jumps: Vec<Jump>,
}

impl Part {
    /// The value of the first header with this key.
    pub fn header(&self, key: &str) -> Option<&str> {
        self.headers.iter().find(|header| header.0 == key).map(|header| &*header.1)
    }

    /// Every site that the part refers to.
    pub(crate) fn sites_mut(&mut self) -> impl Iterator<Item = &mut Site> {
        let calls = self.calls.keys_mut().flat_map(|call| [&mut call.from, &mut call.to]);
        let jumps = self.jumps.iter_mut().flat_map(|jump| [&mut jump.from, &mut jump.to]);
        let totals = self.totals.keys_mut().map(|total| &mut total.site);
        self.costs.keys_mut().chain(calls).chain(totals).chain(jumps)
    }
}

/// The totals of these parts, if every part has them.
pub(crate) fn function_totals(parts: &[Part]) -> impl Iterator<Item = (&FunctionTotal, &[Cost])> {
    let parts = if parts.iter().any(|part| part.totals.is_empty()) { &[] } else { parts };
    parts.iter().flat_map(|part| part.totals.iter())
}

/// Who called whom, and at what cost. The parts add up.
#[derive(Clone, Debug, Default)]
pub struct CallGraph {
    /// The functions, each once for every level and context.
    pub nodes: Table<NodeId, Node>,
    /// The threads and periods of the run.
    pub parts: Vec<Part>,
    /// The producer is Valgrind, in whose files a name may be followed by its callers.
    pub allows_contexts: bool,
    /// The true stacks, where the input gave them as well (Xdebug).
    pub exact_stacks: Option<Stacks>,
    /// For a site's frame that lies in inlined code, the frames that stand for it in a stack,
    /// outermost first.
    pub inline_chains: HashMap<FrameId, Box<[FrameId]>>,
}

impl CallGraph {
    /// The self costs of all parts.
    pub fn costs(&self) -> impl Iterator<Item = (&Site, &[Cost])> {
        self.parts.iter().flat_map(|part| part.costs.iter())
    }

    /// The calls of all parts.
    pub fn calls(&self) -> impl Iterator<Item = (&Call, &[Cost])> {
        self.parts.iter().flat_map(|part| part.calls.iter())
    }

    /// The frames that stand for a site's frame in a stack, outermost first.
    pub fn chain<'a>(&'a self, frame: &'a FrameId) -> &'a [FrameId] {
        self.inline_chains.get(frame).map_or(std::slice::from_ref(frame), |chain| chain)
    }
}

impl super::TallyKey for Site {}
