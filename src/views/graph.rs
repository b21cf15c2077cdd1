//! From stacks to a call graph.

use std::borrow::Cow;

use super::inline_calls::with_inline_calls;
use super::matrix::Columns;
use super::side::Derived;
use super::traversal::{Inclusive, Step, traverse};
use crate::error::Result;
use crate::model::{
    Address, Body, Call, CallGraph, Caveat, Cost, Frame, FrameId, FunctionId, IdVec, Node, NodeId,
    Part, Positions, Profile, Remarks, Site, Stacks, Symbols, Table, Tally, typed_id,
};

typed_id!(CallId);

/// The caller given to all stacks when a function is both outermost in one and called in another.
/// Viewers take a called function's inclusive cost from its callers alone.
const COMMON_ROOT: &str = "(root)";

/// A call graph with no inline chains. Its symbols are the profile's, with any frames that it added.
pub struct GraphView<'a> {
    pub symbols: Cow<'a, Symbols>,
    pub graph: Cow<'a, CallGraph>,
}

/// The profile as a call graph, in which inlined functions are called like any others.
pub fn graph_of(profile: &Profile) -> Result<Derived<GraphView<'_>>> {
    let mut symbols = Cow::Borrowed(&profile.symbols);
    let (graph, has_inlined) = match &profile.body {
        Body::Graph(graph) if graph.inline_chains.is_empty() => (Cow::Borrowed(graph), false),
        Body::Graph(graph) => (Cow::Owned(with_inline_calls(graph, symbols.to_mut())?), true),
        Body::Stacks(stacks) => {
            let has_inlined = stacks.links().any(|(.., frame)| symbols.frames[frame].inlined);
            let columns = Columns::All(profile.events.len());
            (Cow::Owned(from_stacks(stacks, symbols.to_mut(), columns)?), has_inlined)
        }
    };
    let mut remarks = Remarks::default();
    if has_inlined {
        remarks.caveat(Caveat::InlinedAsCalls);
    }
    Ok(Derived { value: GraphView { symbols, graph }, remarks })
}

/// A function that is already on the stack enters at level 2, so level 1 has the true inclusive
/// cost. A call that recurs in a stack is charged for it once.
fn from_stacks(stacks: &Stacks, symbols: &mut Symbols, columns: Columns) -> Result<CallGraph> {
    let mut builder = Builder::new(symbols, stacks, columns);
    let mut result = Ok(());
    traverse(stacks, columns, |step, so_far| match step {
        Step::Enter(frame) => builder.enter(frame, so_far),
        Step::Costs(costs) if result.is_ok() => result = builder.add_costs(costs),
        Step::Costs(_) => {}
        Step::Leave(frame) => builder.leave(frame, so_far),
    });
    result?;
    builder.finish(symbols)
}

struct Builder {
    /// For each frame its function, and the frame with only what a site keeps of it.
    places: IdVec<FrameId, (FunctionId, FrameId)>,
    has_addresses: bool,
    nodes: Table<NodeId, Node>,
    /// Each function's nodes at levels 1 and 2, and how many times it is on the stack.
    functions: IdVec<FunctionId, ([Option<NodeId>; 2], u32)>,
    path: Vec<(Site, CallId)>,
    costs: Tally<Site>,
    /// A call with no site starts a stack.
    calls: Table<CallId, (Option<Site>, NodeId)>,
    inclusive: Inclusive<CallId>,
}

impl Builder {
    fn new(symbols: &mut Symbols, stacks: &Stacks, columns: Columns) -> Self {
        // KCachegrind disassembles the object, so only its own addresses mean anything there.
        let is_linked = |frame: &Frame| matches!(frame.address, Address::Linked(_));
        let has_addresses = stacks.links().all(|(_, _, frame)| is_linked(&symbols.frames[frame]));
        let frames = symbols.frames.map(|&frame| frame);
        let place = |frame: &Frame| {
            let address = if has_addresses { frame.address } else { Address::Unknown };
            let file = symbols.file_of(frame);
            (
                frame.function,
                symbols.frames.intern(Frame {
                    file,
                    address,
                    column: 0,
                    inlined: false,
                    is_return_address: false,
                    is_uncertain: false,
                    ..*frame
                }),
            )
        };
        Self {
            places: frames.iter().map(place).collect(),
            has_addresses,
            nodes: Table::default(),
            functions: IdVec::filled(([None; 2], 0), symbols.functions.len()),
            path: Vec::new(),
            costs: Tally::default(),
            calls: Table::default(),
            inclusive: Inclusive::new(0, columns.width()),
        }
    }

    fn enter(&mut self, frame: FrameId, so_far: &[Cost]) {
        let (function, frame) = self.places[frame];
        let (nodes, depth) = &mut self.functions[function];
        *depth += 1;
        let level = 2.min(*depth);
        let node = *nodes[level as usize - 1]
            .get_or_insert_with(|| self.nodes.intern(Node { level, ..Node::plain(function) }));
        let call = self.calls.intern((self.path.last().map(|&(site, _)| site), node));
        self.inclusive.enter(call, so_far);
        self.path.push((Site { node, frame }, call));
    }

    fn add_costs(&mut self, costs: &[Cost]) -> Result<()> {
        self.path.last().map_or(Ok(()), |&(site, _)| self.costs.add(site, costs).map(drop))
    }

    fn leave(&mut self, frame: FrameId, so_far: &[Cost]) {
        self.functions[self.places[frame].0].1 -= 1;
        if let Some((_, call)) = self.path.pop() {
            self.inclusive.leave(call, so_far);
        }
    }

    fn finish(mut self, symbols: &mut Symbols) -> Result<CallGraph> {
        let mut is_called = IdVec::<NodeId, _>::filled(false, self.nodes.len());
        self.calls.iter().for_each(|(_, &(from, to))| is_called[to] |= from.is_some());
        let needs_root = self.calls.iter().any(|(_, &(from, to))| from.is_none() && is_called[to]);
        let root = needs_root.then(|| {
            let frame = symbols.synthetic_frame(COMMON_ROOT);
            Site { node: self.nodes.intern(Node::plain(symbols.frames[frame].function)), frame }
        });

        let positions = Positions { instruction: self.has_addresses, ..Positions::default() };
        let mut part = Part { positions, costs: self.costs.into_rows(), ..Part::default() };
        for (id, &(from, node)) in self.calls.iter() {
            let Some(from) = from.or(root) else { continue };
            let function = self.nodes[node].function;
            let (file, line) =
                (symbols.functions[function].home(), symbols.functions[function].line);
            let to = Site {
                node,
                frame: symbols.frames.intern(Frame { function, file, line, ..Frame::default() }),
            };
            part.calls.push(Call { from, to, count: 0 }, &self.inclusive.costs[id])?;
        }
        Ok(CallGraph { nodes: self.nodes, parts: vec![part], ..CallGraph::default() })
    }
}
