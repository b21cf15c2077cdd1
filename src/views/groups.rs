//! One event's costs by any property of frames, such as their line, file or object.

use std::hash::Hash;

use indexmap::IndexMap;

use super::matrix::Columns;
use super::side::Derived;
use super::stacks::BodyStacks;
use super::traversal::{Nesting, Step, traverse};
use crate::error::Result;
use crate::model::{
    CallGraph, Cost, Frame, FrameId, IdVec, Metric, Remarks, Stacks, Table, typed_id,
};

typed_id!(GroupId);

/// How much code the frames of one group span.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    /// At most a line, which every call from it leaves.
    Line,
    /// Whole functions, which may call each other.
    Functions,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GroupCosts {
    pub own: Cost,
    /// The cost of the stacks that have a frame of the group, however many.
    pub inclusive: Cost,
    /// The inclusive cost is taken from inferred stacks, or is an upper bound in unmarked recursion.
    pub is_estimate: bool,
}

type GroupOfFrame = IdVec<FrameId, Option<GroupId>>;

/// The groups that have any cost. A frame with no key is in none.
pub fn group_frames<K: Copy + Eq + Hash>(
    source: &BodyStacks,
    metric: &Metric,
    extent: Extent,
    key_of: impl Fn(&Frame) -> Option<K>,
) -> Result<Derived<IndexMap<K, GroupCosts>>> {
    let mut keys = Table::<GroupId, K>::default();
    let group_of = source.profile.symbols.frames.map(|frame| Some(keys.intern(key_of(frame)?)));
    let mut remarks = Remarks::default();
    let stacks = source.with_all_events()?.used_for(&mut remarks);
    let (mut groups, nesting) = of_stacks(stacks, metric, &group_of, keys.len());

    let is_filtered = source.profile.remarks.inference().is_some();
    let is_inferred = is_filtered || source.recorded().is_err();
    groups.iter_mut().for_each(|group| group.is_estimate = is_inferred);
    if let Err(graph) = source.recorded()
        && graph.inline_chains.is_empty()
    {
        let recorded = of_graph(graph, metric, &group_of, keys.len());
        let total = metric.of(source.totals());
        let limits = limits_in_recursion(source, graph, metric, &group_of, keys.len());
        let mut has_estimates = false;
        for (id, &recorded) in recorded.entries() {
            // The graph counts a call that runs inside another from the same line twice.
            let is_counted_once = extent == Extent::Line
                && !nesting.is_nested(id)
                && recorded.inclusive.unsigned_abs() <= total.unsigned_abs();
            let is_exact =
                recorded.inclusive == recorded.own || is_counted_once && limits[id].is_none();
            if is_exact {
                groups[id] = recorded;
                continue;
            }
            has_estimates = true;
            groups[id].own = recorded.own;
            if let Some(limit) = limits[id].filter(|_| is_counted_once) {
                groups[id].inclusive = recorded.inclusive.min(limit.max(groups[id].inclusive));
            }
        }
        if !has_estimates {
            remarks = Remarks::default();
        }
    }
    let groups = keys.iter().map(|(id, &key)| (key, groups[id]));
    let value = groups.filter(|(_, it)| (it.own, it.inclusive) != (0, 0)).collect();
    Ok(Derived { value, remarks })
}

fn of_stacks(
    stacks: &Stacks,
    metric: &Metric,
    group_of: &GroupOfFrame,
    count: usize,
) -> (IdVec<GroupId, GroupCosts>, Nesting<GroupId>) {
    let mut groups = IdVec::filled(GroupCosts::default(), count);
    let (mut nesting, mut innermost) = (Nesting::new(count), None);
    traverse(stacks, Columns::One(metric), |step, so_far| match step {
        Step::Enter(frame) => {
            innermost = group_of[frame];
            innermost.into_iter().for_each(|group| nesting.enter(group, so_far));
        }
        Step::Costs(costs) => {
            innermost.into_iter().for_each(|group| groups[group].own += metric.of(costs));
        }
        Step::Leave(frame) => {
            group_of[frame].into_iter().for_each(|group| nesting.leave(group, so_far));
        }
    });
    for id in groups.ids() {
        groups[id].inclusive = nesting.cost(id);
    }
    (groups, nesting)
}

/// Self costs, and those plus the cost of every call that is made from the group.
fn of_graph(
    graph: &CallGraph,
    metric: &Metric,
    group_of: &GroupOfFrame,
    count: usize,
) -> IdVec<GroupId, GroupCosts> {
    let mut groups = IdVec::filled(GroupCosts::default(), count);
    for (site, costs) in graph.costs() {
        if let Some(group) = group_of[site.frame] {
            groups[group].own += metric.of(costs);
            groups[group].inclusive = groups[group].own;
        }
    }
    for (call, costs) in graph.calls() {
        if let Some(group) = group_of[call.from.frame] {
            groups[group].inclusive = groups[group].inclusive.saturating_add(metric.of(costs));
        }
    }
    groups
}

/// For each group that makes calls in unmarked recursion, the most that its function can cost.
fn limits_in_recursion(
    source: &BodyStacks,
    graph: &CallGraph,
    metric: &Metric,
    group_of: &GroupOfFrame,
    count: usize,
) -> IdVec<GroupId, Option<Cost>> {
    let mut limits = IdVec::filled(None, count);
    let Some(recursion) = source.unmarked_recursion() else { return limits };
    for (call, _) in graph.calls() {
        let [caller, callee] = [call.from, call.to].map(|site| graph.nodes[site.node].function);
        if let Some(group) = group_of[call.from.frame]
            && recursion.holds(caller, callee)
        {
            limits[group] = limits[group].max(Some(recursion.limit(caller, metric)));
        }
    }
    limits
}
