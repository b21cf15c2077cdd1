//! The callers and callees of chosen functions, in one event.

use indexmap::IndexMap;

use super::matrix::Columns;
use super::side::Derived;
use super::stacks::BodyStacks;
use super::summary::Summary;
use super::traversal::{Nesting, Step, traverse};
use crate::error::Result;
use crate::model::{
    Body, CallGraph, Cost, FunctionId, IdVec, Metric, Remarks, Stacks, Symbols, Table, typed_id,
};

typed_id!(PairId);

/// A caller and its callee.
type Pair = (FunctionId, FunctionId);

/// The calls from one function to another. Those of a function to itself have only their number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CallCosts {
    /// The cost of the stacks that have such a call, however many.
    pub inclusive: Cost,
    pub calls: Option<u64>,
    /// The cost is taken from inferred stacks, or is an upper bound in unmarked recursion.
    pub is_estimate: bool,
}

pub type Neighbours = IndexMap<Pair, CallCosts>;

/// The pairs with a wanted function in them. `summary` gives that of the same body.
pub fn neighbours<'s>(
    source: &BodyStacks,
    summary: impl FnOnce() -> Result<&'s Summary>,
    metric: &Metric,
    is_wanted: &IdVec<FunctionId, bool>,
) -> Result<Derived<Neighbours>> {
    let symbols = &source.profile.symbols;
    let has_wanted = |(caller, callee): Pair| is_wanted[caller] || is_wanted[callee];
    let mut pairs = match source.body {
        Body::Graph(graph) if graph.inline_chains.is_empty() => of_graph(graph, metric, has_wanted),
        _ => Neighbours::default(),
    };
    let has_graphs_costs = source.recorded().is_err_and(|graph| graph.inline_chains.is_empty());
    let mut has_estimates = false;
    if let Some(recursion) = source.unmarked_recursion() {
        for (&(caller, callee), costs) in &mut pairs {
            if caller != callee && recursion.holds(caller, callee) {
                let limit = recursion.limit(caller, metric).min(recursion.limit(callee, metric));
                (costs.inclusive, costs.is_estimate) = (costs.inclusive.min(limit), true);
                has_estimates = true;
            }
        }
    }
    if has_graphs_costs && !has_estimates && adds_up(&pairs, summary()?, metric, is_wanted) {
        return Ok(Derived::exact(pairs));
    }

    let Derived { value, remarks } = source.with_all_events()?;
    let is_inferred = source.recorded().is_err() || source.profile.remarks.inference().is_some();
    let (in_stacks, nesting) = of_stacks(value, symbols, metric, has_wanted);
    let total = metric.of(source.totals());
    for (id, &pair) in in_stacks.iter() {
        let costs = pairs.entry(pair).or_default();
        // The graph counts a call that runs inside another of the same pair twice.
        let is_counted_twice =
            nesting.is_nested(id) || costs.inclusive.unsigned_abs() > total.unsigned_abs();
        if !has_graphs_costs || is_counted_twice {
            (costs.inclusive, costs.is_estimate) = (nesting.cost(id), is_inferred);
            has_estimates = true;
        }
    }
    let remarks = if has_estimates { remarks.clone() } else { Remarks::default() };
    Ok(Derived { value: pairs, remarks })
}

fn of_graph(graph: &CallGraph, metric: &Metric, has_wanted: impl Fn(Pair) -> bool) -> Neighbours {
    let mut pairs = Neighbours::default();
    for (call, costs) in graph.calls() {
        let [caller, callee] = [call.from, call.to].map(|site| graph.nodes[site.node].function);
        if has_wanted((caller, callee)) {
            let sums = pairs.entry((caller, callee)).or_default();
            if caller != callee {
                sums.inclusive = sums.inclusive.saturating_add(metric.of(costs));
            }
            if call.count > 0 {
                sums.calls = Some(call.count.saturating_add(sums.calls.unwrap_or(0)));
            }
        }
    }
    pairs
}

/// Whether each wanted function's own cost and callees make up its inclusive cost. Then it is
/// never re-entered through another function, and none of its calls runs inside a like one.
fn adds_up(
    pairs: &Neighbours,
    summary: &Summary,
    metric: &Metric,
    is_wanted: &IdVec<FunctionId, bool>,
) -> bool {
    let mut in_callees = IdVec::<FunctionId, i128>::filled(0, is_wanted.len());
    pairs.iter().for_each(|(&(caller, _), it)| in_callees[caller] += i128::from(it.inclusive));
    summary.functions.iter().filter(|it| is_wanted[it.function]).all(|it| {
        i128::from(metric.of(&it.own)) + in_callees[it.function] == metric.of(&it.inclusive).into()
    })
}

fn of_stacks(
    stacks: &Stacks,
    symbols: &Symbols,
    metric: &Metric,
    has_wanted: impl Fn(Pair) -> bool,
) -> (Table<PairId, Pair>, Nesting<PairId>) {
    let (mut pairs, mut nesting) = (Table::default(), Nesting::new(0));
    let mut path: Vec<(FunctionId, Option<PairId>)> = Vec::new();
    traverse(stacks, Columns::One(metric), |step, so_far| match step {
        Step::Enter(frame) => {
            let callee = symbols.frames[frame].function;
            let pair = path.last().map(|&(caller, _)| (caller, callee));
            let pair = pair.filter(|&pair| pair.0 != pair.1 && has_wanted(pair));
            let id = pair.map(|pair| pairs.intern(pair));
            id.into_iter().for_each(|id| nesting.enter(id, so_far));
            path.push((callee, id));
        }
        Step::Costs(_) => {}
        Step::Leave(_) => {
            if let Some((_, Some(id))) = path.pop() {
                nesting.leave(id, so_far);
            }
        }
    });
    (pairs, nesting)
}
