//! From a call graph to stacks. `docs/stacks.md` states what is promised.
//!
//! Two passes run over the graph's components. `settle` goes from callees to callers and fixes how
//! much cost each call carries, so that the flow balances. In a cycle it also needs the `routes`
//! that cost takes from where it enters to where it leaves: random `walks`, weighted by `fit` until
//! inclusive costs match. `emit` then goes from callers to callees and `split`s the stacks that
//! reach a node among its self costs and calls.

mod emit;
mod fit;
mod routes;
mod settle;
mod split;
mod walks;

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::BTreeMap;

use foldhash::HashMap;

use super::flow::Flow;
use super::matrix::{Columns, Matrix};
use super::side::{Derived, Sides, cached};
use crate::error::Result;
use crate::model::{
    Address, Body, CallGraph, Caveat, Cost, Deviation, Frame, FrameId, FunctionId, Id, IdVec,
    Metric, Node, NodeId, Origin, Profile, Remarks, Stacks, Symbols, add_costs,
};

/// With more self costs than this, those of a line's instructions are added up.
const MAX_INSTRUCTION_SITES: usize = 1_000_000;

/// How finely the stacks tell places in a function apart.
#[derive(Clone, Copy, PartialEq)]
enum Detail {
    Function,
    Line,
    Instruction,
}

/// The stacks of one of a profile's bodies: its own, or else reconstructed ones.
pub struct BodyStacks<'a> {
    pub profile: &'a Profile,
    pub body: &'a Body,
    with_all_events: OnceCell<Derived<Cow<'a, Stacks>>>,
}

impl<'a> BodyStacks<'a> {
    pub fn new(profile: &'a Profile, body: &'a Body) -> Self {
        Self { profile, body, with_all_events: OnceCell::new() }
    }

    /// The stacks that the input had, or else the graph that they must be inferred from.
    pub fn recorded(&self) -> Result<&'a Stacks, &'a CallGraph> {
        match self.body {
            Body::Stacks(stacks) => Ok(stacks),
            Body::Graph(graph) => graph.exact_stacks.as_ref().ok_or(graph),
        }
    }

    pub fn with_all_events(&self) -> Result<&Derived<Cow<'a, Stacks>>> {
        cached(&self.with_all_events, || match self.recorded() {
            Ok(stacks) => Ok(Derived::exact(Cow::Borrowed(stacks))),
            Err(graph) => reconstruct(self.profile, graph, Columns::All(self.profile.events.len())),
        })
    }

    /// Stacks of functions, and the metric that gives one event's costs from their rows.
    pub fn with_one_event(&self, metric: &Metric) -> Result<(Derived<Cow<'a, Stacks>>, Metric)> {
        match self.recorded() {
            Ok(stacks) => Ok((Derived::exact(Cow::Borrowed(stacks)), metric.clone())),
            Err(graph) => {
                let first_column = Metric { terms: vec![(0, 1)], ..metric.clone() };
                Ok((reconstruct(self.profile, graph, Columns::One(metric))?, first_column))
            }
        }
    }
}

/// Takes the stacks out of a profile, for a step that changes them and then puts them back.
/// A call graph is reconstructed, which the profile's caveats then say.
pub fn take_stacks(profile: &mut Profile) -> Result<Sides<Stacks>> {
    let current = into_stacks(std::mem::take(&mut profile.body), profile)?;
    let base = profile.base.take().map(|body| into_stacks(body, profile)).transpose()?;
    profile.remarks.append(current.remarks);
    if let Some(base) = &base {
        profile.remarks.append_of_base(&base.remarks);
    }
    Ok(Sides { current: current.value, base: base.map(|base| base.value) })
}

impl Sides<Stacks> {
    pub(crate) fn put_into(self, profile: &mut Profile) {
        (profile.body, profile.base) = (Body::Stacks(self.current), self.base.map(Body::Stacks));
    }
}

fn into_stacks(body: Body, profile: &mut Profile) -> Result<Derived<Stacks>> {
    let graph = match body {
        Body::Stacks(stacks) | Body::Graph(CallGraph { exact_stacks: Some(stacks), .. }) => {
            return Ok(Derived::exact(stacks));
        }
        Body::Graph(graph) => graph,
    };
    let Derived { value, remarks } =
        reconstruct(profile, &graph, Columns::All(profile.events.len()))?;
    let mut stacks = value.into_owned();
    if lacks_addresses(&remarks) {
        let frames =
            profile.symbols.frames.map(|&frame| Frame { address: Address::Unknown, ..frame });
        let by_line: IdVec<FrameId, _> =
            frames.iter().map(|&frame| profile.symbols.frame(frame)).collect();
        stacks = stacks.rebuild(|new, parent, frame| new.child(parent, by_line[frame]))?;
    }
    Ok(Derived { value: stacks, remarks })
}

/// Whether each frame of stacks with these caveats stands for all the instructions of its line.
pub fn lacks_addresses(remarks: &Remarks) -> bool {
    let dropped = Caveat::AddressesDropped(MAX_INSTRUCTION_SITES);
    remarks.has(&dropped) || remarks.has(&Caveat::OfBase(Box::new(dropped)))
}

/// What a reconstruction gave up.
#[derive(Default)]
struct Outcome {
    has_calls: bool,
    dropped_addresses: bool,
    has_variants: bool,
    totals: Vec<Cost>,
    /// How far each function's inclusive cost is from the graph's, by event.
    errors: HashMap<(usize, FunctionId), Cost>,
}

impl Outcome {
    fn add(&mut self, flow: &Flow, wanted: &Matrix<FunctionId>, got: &Matrix<FunctionId>) {
        self.has_calls |= !flow.edges.is_empty();
        self.totals.resize(flow.width, 0);
        add_costs(&mut self.totals, &flow.totals);
        for function in (0..flow.function_count).map(FunctionId::from_index) {
            for (event, (got, wanted)) in
                got[function].iter().zip(&wanted[function]).enumerate().filter(|(_, (a, b))| a != b)
            {
                *self.errors.entry((event, function)).or_default() += got - wanted;
            }
        }
    }

    fn caveats(self, profile: &Profile, columns: Columns) -> Remarks {
        let shares = self
            .errors
            .iter()
            .map(|(&(event, _), error)| (error.abs() as f64 / self.totals[event] as f64, event));
        let (share, column) =
            shares.max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(&a.1))).unwrap_or_default();
        let deviation = (share > 0.0).then(|| {
            let event = match columns {
                Columns::All(_) => &profile.events[column],
                Columns::One(metric) => &metric.event,
            };
            Deviation { size: (share * 1e5).ceil() as u64, event: event.name.clone() }
        });
        let mut remarks = Remarks::default();
        if self.has_calls {
            remarks.caveat(Caveat::Reconstructed(deviation));
        }
        if self.has_calls && self.has_variants {
            remarks.caveat(Caveat::MergedFunctions);
        }
        if self.dropped_addresses {
            remarks.caveat(Caveat::AddressesDropped(MAX_INSTRUCTION_SITES));
        }
        remarks
    }
}

/// The stacks of a graph. With all events they have a thread, where parts have one.
fn reconstruct(
    profile: &Profile,
    graph: &CallGraph,
    columns: Columns,
) -> Result<Derived<Cow<'static, Stacks>>> {
    let symbols = &profile.symbols;
    let by_instruction =
        graph.parts.iter().filter(|part| part.positions.instruction || part.positions.block);
    let detail = match columns {
        Columns::One(_) => Detail::Function,
        _ if by_instruction.map(|part| part.costs.len()).sum::<usize>() > MAX_INSTRUCTION_SITES => {
            Detail::Line
        }
        _ => Detail::Instruction,
    };
    let places = coarsen(symbols, graph, detail);
    let mut threads = BTreeMap::<_, Vec<_>>::new();
    for part in &graph.parts {
        let thread = if detail == Detail::Function { None } else { part.origin.thread };
        threads.entry(thread).or_default().push(part);
    }

    let (nodes, function_count) = with_variants_apart(graph, symbols.functions.len());
    let mut stacks = Stacks::default();
    let mut outcome = Outcome {
        dropped_addresses: detail == Detail::Line,
        has_variants: function_count > symbols.functions.len(),
        ..Outcome::default()
    };
    for (&thread, parts) in &threads {
        let origin = stacks.origins.intern(Origin { thread, ..Origin::default() });
        let flow = Flow::new(nodes.clone(), parts, function_count, columns);
        let wanted = flow.inclusive_by_function();
        let settled = settle::settle(&flow, &wanted)?;
        emit::emit_stacks(
            &flow,
            &settled,
            emit::Sites { graph, parts, columns, places: &places },
            origin,
            &mut stacks,
        )?;
        outcome.add(&flow, &wanted, &settled.inclusive);
    }
    Ok(Derived { value: Cow::Owned(stacks), remarks: outcome.caveats(profile, columns) })
}

/// The nodes with each variant as a function of its own, and the number of functions that makes.
fn with_variants_apart(graph: &CallGraph, functions: usize) -> (IdVec<NodeId, Node>, usize) {
    let mut ids = HashMap::default();
    let nodes = graph.nodes.map(|&node| {
        let next = FunctionId::from_index(functions + ids.len());
        let function =
            node.variant.map(|variant| *ids.entry((node.function, variant)).or_insert(next));
        Node { function: function.unwrap_or(node.function), ..node }
    });
    (nodes, functions + ids.len())
}

/// For each frame, the one that stands for it at this level of detail: the first that is alike.
fn coarsen(symbols: &Symbols, graph: &CallGraph, detail: Detail) -> IdVec<FrameId, FrameId> {
    let mut by_line = HashMap::default();
    let mut by_function = symbols.functions.map(|_| None);
    let coarse = |(id, frame): (FrameId, &Frame)| match detail {
        Detail::Instruction => id,
        _ if graph.inline_chains.contains_key(&id) => id,
        Detail::Line => *by_line.entry(Frame { address: Address::Unknown, ..*frame }).or_insert(id),
        Detail::Function => *by_function[frame.function].get_or_insert(id),
    };
    symbols.frames.iter().map(coarse).collect()
}
