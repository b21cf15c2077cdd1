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
use std::collections::BTreeMap;

use foldhash::HashMap;

use super::flow::Flow;
use super::matrix::{Columns, Matrix};
use crate::error::Result;
use crate::model::{
    Address, Body, CallGraph, Cost, Frame, FrameId, FunctionId, Id, IdVec, Label, LabelValue,
    Metric, Node, NodeId, Profile, Stacks, Symbols, add_costs,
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

/// The profile as stacks: itself if it has them, or else reconstructed, with caveats that say so.
///
/// With `only`, a reconstruction has that one event and no lines, which is all a flame graph needs.
pub fn stacks_of<'a>(
    profile: &'a Profile,
    only: Option<&Metric>,
    caveats: &mut Vec<String>,
) -> Result<Cow<'a, Profile>> {
    let Body::Graph(graph) = &profile.body else { return Ok(Cow::Borrowed(profile)) };
    let mut symbols = profile.symbols.clone();
    if let Some(stacks) = &graph.exact_stacks {
        return Ok(Cow::Owned(profile.with_body(symbols, Body::Stacks(stacks.clone()))));
    }
    let columns = only.map_or(Columns::All(profile.events.len()), Columns::One);
    let (stacks, outcome) = reconstruct(&mut symbols, graph, columns)?;

    let mut result = profile.with_body(symbols, Body::Stacks(stacks));
    if let Some(metric) = only {
        (result.events, result.derived, result.main_event) =
            (vec![metric.event.clone()], Vec::new(), None);
    }
    caveats.extend(outcome.caveats(&result));
    Ok(Cow::Owned(result))
}

/// Takes a profile's stacks out of it, reconstructed if need be. Caveats go into its comments.
pub fn into_stacks(profile: Profile) -> Result<(Profile, Stacks)> {
    let mut caveats = Vec::new();
    let mut profile = match profile.body {
        Body::Stacks(_) => profile,
        Body::Graph(_) => stacks_of(&profile, None, &mut caveats)?.into_owned(),
    };
    profile.metadata.comments.extend(caveats);
    match std::mem::take(&mut profile.body) {
        Body::Stacks(stacks) => Ok((profile, stacks)),
        Body::Graph(_) => unreachable!("`stacks_of` gives stacks"),
    }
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

    fn caveats(self, profile: &Profile) -> impl Iterator<Item = String> + use<> {
        let shares = self
            .errors
            .iter()
            .map(|(&(event, _), error)| (error.abs() as f64 / self.totals[event] as f64, event));
        let (share, event) =
            shares.max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(&a.1))).unwrap_or_default();
        let inclusive = match share > 0.0 {
            true => format!(
                "inclusive costs are within {:.3}% of the total (the worst is in {})",
                (share * 1e5).ceil() / 1e3,
                profile.events[event].name
            ),
            false => "so are inclusive costs".to_owned(),
        };
        let stacks = format!(
            "Stacks are reconstructed from a call graph: self costs are exact, and {inclusive}."
        );
        let addresses = format!(
            "Costs are by line, with no addresses: the graph has more than {MAX_INSTRUCTION_SITES} costs by instruction."
        );
        let variants =
            "Some functions are several that were merged; how much those overlap is inferred."
                .to_owned();
        [
            (self.has_calls, stacks),
            (self.has_calls && self.has_variants, variants),
            (self.dropped_addresses, addresses),
        ]
        .into_iter()
        .filter_map(|(applies, text)| applies.then_some(text))
    }
}

/// The stacks of a graph. With all events they are labelled by thread, where parts have one.
fn reconstruct(
    symbols: &mut Symbols,
    graph: &CallGraph,
    columns: Columns,
) -> Result<(Stacks, Outcome)> {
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
        threads.entry(part.thread().filter(|_| detail != Detail::Function)).or_default().push(part);
    }

    let (nodes, function_count) = with_variants_apart(graph, symbols.functions.len());
    let mut stacks = Stacks::default();
    let mut outcome = Outcome {
        dropped_addresses: detail == Detail::Line,
        has_variants: function_count > symbols.functions.len(),
        ..Outcome::default()
    };
    for (thread, parts) in &threads {
        let label = thread.map(|thread| Label {
            key: symbols.texts.intern(Label::THREAD),
            value: LabelValue::number(thread),
        });
        let labels = stacks.label_sets.intern(label.into_iter().collect());
        let flow = Flow::new(nodes.clone(), parts, function_count, columns);
        let wanted = flow.inclusive_by_function();
        let settled = settle::settle(&flow, &wanted)?;
        emit::emit_stacks(
            &flow,
            &settled,
            emit::Sites { graph, parts, columns, places: &places },
            labels,
            &mut stacks,
        )?;
        outcome.add(&flow, &wanted, &settled.inclusive);
    }
    Ok((stacks, outcome))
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

/// For each frame, the one that stands for it at this level of detail.
fn coarsen(symbols: &mut Symbols, graph: &CallGraph, detail: Detail) -> IdVec<FrameId, FrameId> {
    let frames = symbols.frames.map(|&frame| frame);
    let coarse = |(id, frame): (FrameId, &Frame)| match detail {
        _ if graph.inline_chains.contains_key(&id) => id,
        Detail::Instruction => id,
        Detail::Line => symbols.frames.intern(Frame { address: Address::Unknown, ..*frame }),
        Detail::Function => symbols.bare_frame(frame.function),
    };
    frames.entries().map(coarse).collect()
}
