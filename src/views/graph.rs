//! From stacks to a call graph.

use std::borrow::Cow;

use super::matrix::Columns;
use super::traversal::{Inclusive, Step, traverse};
use crate::error::Result;
use crate::model::keep_events;
use crate::model::{
    Address, Body, Call, CallGraph, Cost, Frame, FrameId, FunctionId, IdVec, Node, NodeId,
    ObjectId, Part, Positions, Profile, Site, Stacks, Symbols, Table, Tally, typed_id,
};

typed_id!(CallId);

/// The caller given to all stacks when a function is both outermost in one and called in another.
/// Viewers take a called function's inclusive cost from its callers alone.
const COMMON_ROOT: &str = "(root)";

/// The profile as a call graph: itself if it is one.
///
/// A function that is already on the stack enters at level 2, so level 1 has the true inclusive
/// cost. A call that recurs in a stack is charged for it once.
pub fn graph_of(profile: &Profile) -> Result<Cow<'_, Profile>> {
    let Body::Stacks(stacks) = &profile.body else { return Ok(Cow::Borrowed(profile)) };
    let mut symbols = profile.symbols.clone();
    let columns = Columns::All(profile.events.len());
    let mut builder = Builder::new(&mut symbols, stacks, columns);
    let mut result = Ok(());
    traverse(stacks, columns, |step, so_far| match step {
        Step::Enter(frame) => builder.enter(frame, so_far),
        Step::Costs(costs) => {
            result = std::mem::replace(&mut result, Ok(())).and_then(|()| builder.add_costs(costs))
        }
        Step::Leave(frame) => builder.leave(frame, so_far),
    });
    result?;
    let graph = builder.finish(&mut symbols)?;
    let mut result = profile.with_body(symbols, Body::Graph(graph));

    // The viewers of call graphs open on the first event.
    let mut order: Vec<_> = (0..profile.events.len()).collect();
    order.sort_by_key(|&column| Some(&profile.events[column].name) != profile.main_event.as_ref());
    keep_events(&mut result, &order)?;
    Ok(Cow::Owned(result))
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
            let has_place = frame.line != 0 || frame.file != Default::default();
            let file = if has_place { frame.file } else { symbols.functions[frame.function].file };
            (
                frame.function,
                symbols.frames.intern(Frame {
                    file,
                    address,
                    inlined: false,
                    is_return_address: false,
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
            let function = symbols.function(ObjectId::UNKNOWN, COMMON_ROOT.as_bytes());
            Site {
                node: self.nodes.intern(Node::plain(function)),
                frame: symbols.bare_frame(function),
            }
        });

        let positions = Positions { instruction: self.has_addresses, ..Positions::default() };
        let mut part = Part { positions, costs: self.costs.into_rows(), ..Part::default() };
        for (id, &(from, node)) in self.calls.iter() {
            let Some(from) = from.or(root) else { continue };
            let function = self.nodes[node].function;
            let (file, line) = (symbols.functions[function].file, symbols.functions[function].line);
            let to = Site {
                node,
                frame: symbols.frames.intern(Frame { function, file, line, ..Frame::default() }),
            };
            part.calls.push(Call { from, to, count: 0 }, &self.inclusive.costs[id])?;
        }
        Ok(CallGraph { nodes: self.nodes, parts: vec![part], ..CallGraph::default() })
    }
}
