//! Costs by function and by pair of functions.

use super::flow::Flow;
use super::matrix::{Columns, Matrix, is_zero};
use super::side::Derived;
use super::stacks::BodyStacks;
use super::traversal::{Inclusive, Step, traverse};
use crate::error::Result;
use crate::model::{
    Body, CallGraph, Cost, FunctionId, Id, IdVec, Inference, Metric, Remarks, Site, Stacks,
    Symbols, Table, function_totals, typed_id,
};

typed_id!(PairId);

/// What one function costs, with a value for every event.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FunctionCosts {
    /// The function, in the profile's symbols.
    pub function: FunctionId,
    /// Spent in the function itself.
    pub own: Vec<Cost>,
    /// Spent while the function was on the stack, however many times.
    pub inclusive: Vec<Cost>,
    /// How often it was called, where that was measured.
    pub calls: Option<u64>,
    /// It only ever ran inlined.
    pub inlined: bool,
    /// Its inclusive cost is an upper bound in unmarked recursion, or is taken from inferred stacks
    /// with no recorded figure to bound the error.
    pub is_estimate: bool,
}

/// What one function costs in one metric.
#[derive(Clone, Copy)]
pub struct FunctionRow {
    pub function: FunctionId,
    pub own: Cost,
    pub inclusive: Cost,
    pub facts: Facts,
}

/// The fields of [`FunctionCosts`] that are the same for every event.
#[derive(Clone, Copy)]
pub struct Facts {
    pub calls: Option<u64>,
    pub inlined: bool,
    pub is_estimate: bool,
}

/// What the calls from one function to another cost, with a value for every event.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EdgeCosts {
    /// The function that calls.
    pub caller: FunctionId,
    /// The function that is called.
    pub callee: FunctionId,
    /// Spent in these calls.
    pub inclusive: Vec<Cost>,
    /// Their number, where that was measured.
    pub calls: Option<u64>,
}

/// A profile by function.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    /// The total of each event.
    pub totals: Vec<Cost>,
    /// A filter went by inferred stacks, so the totals and self costs are estimates too.
    pub is_estimate: bool,
    /// Those that have any cost, in the order of their ids.
    pub functions: Vec<FunctionCosts>,
    /// Each pair of a caller and a callee.
    pub edges: Vec<EdgeCosts>,
}

/// The functions of a body and the calls between them, in every event.
pub fn summarize(source: &BodyStacks) -> Result<Derived<Summary>> {
    let profile = source.profile;
    let (symbols, columns) = (&profile.symbols, Columns::All(profile.events.len()));
    let mut remarks = Remarks::default();
    let costs = ByFunction::of(source, columns, &mut remarks)?;
    let describe = |(function, facts): (FunctionId, Facts)| FunctionCosts {
        function,
        own: costs.own[function].to_vec(),
        inclusive: costs.inclusive[function].to_vec(),
        calls: facts.calls,
        inlined: facts.inlined,
        is_estimate: facts.is_estimate,
    };
    let edges = match source.body {
        Body::Graph(graph) if graph.inline_chains.is_empty() => edges_of_graph(graph, columns),
        _ => edges_of_stacks(symbols, &source.with_all_events()?.value, columns),
    };
    let summary = Summary {
        totals: source.totals().to_vec(),
        is_estimate: inference(source, &remarks).is_some_and(|it| it.is_filtered),
        functions: costs.with_cost(source, &remarks).map(describe).collect(),
        edges,
    };
    Ok(Derived { value: summary, remarks })
}

/// The functions of a body that have any of one metric, in the order of their ids.
pub fn function_rows(source: &BodyStacks, metric: &Metric) -> Result<Derived<Vec<FunctionRow>>> {
    let mut remarks = Remarks::default();
    let costs = ByFunction::of(source, Columns::One(metric), &mut remarks)?;
    let describe = |(function, facts): (FunctionId, Facts)| FunctionRow {
        function,
        own: costs.own[function][0],
        inclusive: costs.inclusive[function][0],
        facts,
    };
    Ok(Derived { value: costs.with_cost(source, &remarks).map(describe).collect(), remarks })
}

fn inference<'a>(source: &'a BodyStacks, remarks: &'a Remarks) -> Option<&'a Inference> {
    remarks.inference().or(source.profile.remarks.inference())
}

/// Self and inclusive cost of every function.
struct ByFunction {
    own: Matrix<FunctionId>,
    inclusive: Matrix<FunctionId>,
    /// Whether a function was met in a frame of its own, and not only inlined.
    is_physical: IdVec<FunctionId, bool>,
    /// Whether a function's inclusive cost is the sum of its stacks, and not a graph's figure.
    is_from_stacks: IdVec<FunctionId, bool>,
}

impl ByFunction {
    fn of(source: &BodyStacks, columns: Columns, remarks: &mut Remarks) -> Result<Self> {
        match source.recorded() {
            Err(graph) if graph.inline_chains.is_empty() => {
                Self::of_graph(source, graph, columns, remarks)
            }
            // A graph has no edges into inlined functions.
            _ => {
                let stacks = source.with_all_events()?.used_for(remarks);
                Ok(Self::of_stacks(&source.profile.symbols, stacks, columns))
            }
        }
    }

    fn of_stacks(symbols: &Symbols, stacks: &Stacks, columns: Columns) -> Self {
        let (count, function_of) =
            (symbols.functions.len(), symbols.frames.map(|frame| frame.function));
        let mut own = Matrix::zeroed(count, columns.width());
        let mut inclusive = Inclusive::new(count, columns.width());
        let (mut is_met, mut current) =
            (IdVec::filled(false, function_of.len()), FunctionId::default());
        traverse(stacks, columns, |step, so_far| match step {
            Step::Enter(frame) => {
                (is_met[frame], current) = (true, function_of[frame]);
                inclusive.enter(current, so_far);
            }
            Step::Costs(costs) => columns.add(&mut own[current], costs),
            Step::Leave(frame) => inclusive.leave(function_of[frame], so_far),
        });
        let mut is_physical = IdVec::filled(false, count);
        for (id, frame) in symbols.frames.iter() {
            is_physical[frame.function] |= is_met[id] && !frame.inlined;
        }
        Self {
            own,
            inclusive: inclusive.costs,
            is_physical,
            is_from_stacks: IdVec::filled(true, count),
        }
    }

    fn of_graph(
        source: &BodyStacks,
        graph: &CallGraph,
        columns: Columns,
        remarks: &mut Remarks,
    ) -> Result<Self> {
        let profile = source.profile;
        let (nodes, width) = (graph.nodes.map(|&node| node), profile.events.len());
        let flow =
            Flow::new(nodes, |node| node, &graph.parts, profile.symbols.functions.len(), width);
        let mut inclusive = flow.inclusive_by_function();

        // Only stacks tell how much of one variant's cost lies inside another's.
        let mut is_nested = IdVec::filled(false, flow.function_count);
        flow.nested_variants().for_each(|function| is_nested[function] = true);
        if is_nested.contains(&true) {
            let stacks = source.with_all_events()?.used_for(remarks);
            let by_stacks =
                Self::of_stacks(&profile.symbols, stacks, Columns::All(width)).inclusive;
            for (function, _) in is_nested.entries().filter(|(_, is_nested)| **is_nested) {
                inclusive[function].copy_from_slice(&by_stacks[function]);
            }
        }
        Ok(Self {
            own: columns.select(flow.own_by_function()),
            inclusive: columns.select(inclusive),
            is_physical: IdVec::filled(true, flow.function_count),
            is_from_stacks: is_nested,
        })
    }

    /// The functions that have any cost.
    fn with_cost(
        &self,
        source: &BodyStacks,
        remarks: &Remarks,
    ) -> impl Iterator<Item = (FunctionId, Facts)> {
        let functions = &source.profile.symbols.functions;
        let inference = inference(source, remarks);
        let is_filtered = inference.is_some_and(|it| it.is_filtered);
        let has_merged = inference.is_some_and(|it| it.has_merged_functions);
        let recursion = source.unmarked_recursion();

        // Stacks do not say which of their functions were merged.
        let mut is_merged = functions.map(|_| matches!(source.body, Body::Stacks(_)));
        let mut calls = functions.map(|_| 0);
        if let Body::Graph(graph) = source.body {
            for (_, node) in graph.nodes.iter() {
                is_merged[node.function] |= node.variant.is_some();
            }
            calls = count_calls(graph, functions.len());
        }
        let has_cost = |&id: &FunctionId| !is_zero(&self.own[id]) || !is_zero(&self.inclusive[id]);
        calls.ids().filter(has_cost).map(move |id| {
            let facts = Facts {
                // Producers that sample write 0 for all counts.
                calls: Some(calls[id]).filter(|&count| count > 0),
                inlined: !self.is_physical[id],
                is_estimate: is_filtered
                    || has_merged && is_merged[id] && self.is_from_stacks[id]
                    || recursion.is_some_and(|it| it.is_upper_bound[id]),
            };
            (id, facts)
        })
    }
}

/// The calls to each function. Its total, where there is one, also has those with no recorded caller.
fn count_calls(graph: &CallGraph, functions: usize) -> IdVec<FunctionId, u64> {
    let add_up = |counts: &mut dyn Iterator<Item = (Site, u64)>| {
        let mut sums = IdVec::<FunctionId, u64>::filled(0, functions);
        for (site, count) in counts {
            let sum = &mut sums[graph.nodes[site.node].function];
            *sum = sum.saturating_add(count);
        }
        sums
    };
    let by_calls = add_up(&mut graph.calls().map(|(call, _)| (call.to, call.count)));
    let by_totals = add_up(&mut function_totals(&graph.parts).map(|(it, _)| (it.site, it.calls)));
    by_calls.iter().zip(by_totals.iter()).map(|(&one, &other)| one.max(other)).collect()
}

fn edges_of_graph(graph: &CallGraph, columns: Columns) -> Vec<EdgeCosts> {
    let (mut pairs, mut edges) = (Table::<PairId, _>::default(), Vec::new());
    for (call, costs) in graph.calls() {
        let [caller, callee] = [call.from, call.to].map(|site| graph.nodes[site.node].function);
        let index = pairs.intern((caller, callee)).index();
        if index == edges.len() {
            edges.push(EdgeCosts {
                caller,
                callee,
                inclusive: vec![0; columns.width()],
                calls: None,
            });
        }
        let edge = &mut edges[index];
        columns.add(&mut edge.inclusive, costs);
        edge.calls =
            Some(call.count.saturating_add(edge.calls.unwrap_or(0))).filter(|&count| count > 0);
    }
    edges
}

fn edges_of_stacks(symbols: &Symbols, stacks: &Stacks, columns: Columns) -> Vec<EdgeCosts> {
    let (mut pairs, mut inclusive) =
        (Table::<PairId, _>::default(), Inclusive::new(0, columns.width()));
    let mut path: Vec<(FunctionId, Option<PairId>)> = Vec::new();
    traverse(stacks, columns, |step, so_far| match step {
        Step::Enter(frame) => {
            let callee = symbols.frames[frame].function;
            let pair = path.last().map(|&(caller, _)| pairs.intern((caller, callee)));
            if let Some(pair) = pair {
                inclusive.enter(pair, so_far);
            }
            path.push((callee, pair));
        }
        Step::Costs(_) => {}
        Step::Leave(_) => {
            if let Some((_, Some(pair))) = path.pop() {
                inclusive.leave(pair, so_far);
            }
        }
    });
    let describe = |(pair, &(caller, callee))| EdgeCosts {
        caller,
        callee,
        inclusive: inclusive.costs[pair].to_vec(),
        calls: None,
    };
    pairs.iter().map(describe).collect()
}
