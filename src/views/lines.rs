//! One event's costs by source line.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::matrix::Columns;
use super::side::Derived;
use super::stacks::BodyStacks;
use super::traversal::{Step, traverse};
use crate::error::Result;
use crate::model::{
    CallGraph, Caveat, Cost, Frame, FunctionId, IdVec, Metric, Remarks, Stacks, Symbols, TextId,
};

#[derive(Clone, Copy, Default, PartialEq)]
pub struct LineCosts {
    pub own: Cost,
    /// The cost of the stacks that hold a call made here, other than to a function that is already
    /// running. A stack counts once, however many such calls it holds.
    pub calls: Cost,
}

#[derive(Default)]
pub struct FileCosts {
    pub own: Cost,
    pub lines: BTreeMap<u32, LineCosts>,
    /// The self cost that has no line.
    pub functions: BTreeMap<FunctionId, Cost>,
}

type Line = (TextId, u32);

/// What stacks say of the calls made from one line.
#[derive(Default)]
struct Calls {
    cost: Cost,
    /// The calls that are under way.
    open: u32,
    is_nested: bool,
}

pub fn lines_of(
    source: &BodyStacks,
    metric: &Metric,
) -> Result<Derived<HashMap<TextId, FileCosts>>> {
    let symbols = &source.profile.symbols;
    let mut remarks = Remarks::default();
    let mut own = IdVec::filled(0, symbols.frames.len());
    let calls = match source.recorded() {
        Err(graph) if graph.inline_chains.is_empty() => {
            graph.costs().for_each(|(site, costs)| own[site.frame] += metric.of(costs));
            calls_in_graph(source, graph, metric, &mut remarks)?
        }
        _ => {
            let stacks = source.with_all_events()?.used_for(&mut remarks);
            stacks.self_costs().for_each(|(frame, costs)| own[frame] += metric.of(costs));
            calls_in_stacks(symbols, stacks, metric)
                .into_iter()
                .map(|(line, it)| (line, it.cost))
                .collect()
        }
    };

    let mut files = HashMap::<_, FileCosts>::default();
    for (id, frame) in symbols.frames.iter().filter(|&(id, _)| own[id] != 0) {
        let file = files.entry(frame.file).or_default();
        file.own += own[id];
        match frame.line {
            0 => *file.functions.entry(frame.function).or_default() += own[id],
            line => file.lines.entry(line).or_default().own += own[id],
        }
    }
    for ((file, line), cost) in calls.into_iter().filter(|&(_, cost)| cost != 0) {
        files.entry(file).or_default().lines.entry(line).or_default().calls = cost;
    }
    Ok(Derived { value: files, remarks })
}

fn line_of(frame: &Frame) -> Option<Line> {
    (frame.line > 0).then_some((frame.file, frame.line))
}

fn calls_in_stacks(symbols: &Symbols, stacks: &Stacks, metric: &Metric) -> HashMap<Line, Calls> {
    let mut lines = HashMap::<_, Calls>::default();
    let mut running = symbols.functions.map(|_| 0_u32);
    // For each frame on the stack its own line, and the line that its call counts for.
    let mut path: Vec<(Option<Line>, Option<Line>)> = Vec::new();
    traverse(stacks, Columns::One(metric), |step, so_far| match step {
        Step::Enter(frame) => {
            let frame = &symbols.frames[frame];
            running[frame.function] += 1;
            let is_recursive = running[frame.function] > 1;
            let call = if is_recursive { None } else { path.last().and_then(|&(line, _)| line) };
            if let Some(line) = call {
                let calls = lines.entry(line).or_default();
                calls.open += 1;
                if calls.open == 1 { calls.cost -= so_far[0] } else { calls.is_nested = true }
            }
            path.push((line_of(frame), call));
        }
        Step::Costs(_) => {}
        Step::Leave(frame) => {
            running[symbols.frames[frame].function] -= 1;
            if let Some((_, Some(line))) = path.pop() {
                let calls = lines.entry(line).or_default();
                calls.open -= 1;
                if calls.open == 0 {
                    calls.cost += so_far[0];
                }
            }
        }
    });
    lines
}

/// The graph's own figures, except for lines whose calls run inside each other. Only stacks tell
/// which those are, and only a line in several nodes or in unmarked recursion can be one.
fn calls_in_graph(
    source: &BodyStacks,
    graph: &CallGraph,
    metric: &Metric,
    remarks: &mut Remarks,
) -> Result<HashMap<Line, Cost>> {
    let (symbols, total) = (&source.profile.symbols, metric.of(source.totals()));
    let (mut lines, mut first_callers) = (HashMap::<_, Cost>::default(), HashMap::default());
    let (mut may_nest, mut in_cycles) = (false, HashSet::default());
    for (call, costs) in graph.calls() {
        let (caller, callee) = (graph.nodes[call.from.node], graph.nodes[call.to.node]);
        let is_recursive = callee.level > 1 || caller.function == callee.function;
        if let (Some(line), false) = (line_of(&symbols.frames[call.from.frame]), is_recursive) {
            let sum = lines.entry(line).or_default();
            *sum = sum.saturating_add(metric.of(costs));
            may_nest |= *first_callers.entry(line).or_insert(call.from.node) != call.from.node;
            may_nest |= sum.unsigned_abs() > total.unsigned_abs();
            if source
                .unmarked_recursion()
                .is_some_and(|it| it.holds(caller.function, callee.function))
            {
                in_cycles.insert(line);
            }
        }
    }
    if may_nest || !in_cycles.is_empty() {
        let in_stacks = calls_in_stacks(symbols, &source.with_all_events()?.value, metric);
        for line in in_cycles {
            lines.insert(line, in_stacks.get(&line).map_or(0, |calls| calls.cost));
            remarks.caveat(Caveat::NestedCalls);
        }
        for (line, calls) in in_stacks {
            let is_above_total = |sum: &Cost| sum.unsigned_abs() > total.unsigned_abs();
            if calls.is_nested || lines.get(&line).is_some_and(is_above_total) {
                lines.insert(line, calls.cost);
                remarks.caveat(Caveat::NestedCalls);
            }
        }
    }
    Ok(lines)
}
