//! Keeping the paths of one side of a difference for the other, as far as they fit it.
//!
//! Two sides that are inferred apart differ wherever the inference had a choice. So the paths of the
//! guide are offered to the other side, those of unchanged code first, and each is cut down to the
//! room that its calls and its self cost have there. Only what is left over is inferred anew.

use foldhash::HashMap;

use super::amounts::Slot;
use super::pairing::{Way, twin_ways};
use super::part_flow::PartFlow;
use super::paths::{PathId, Paths, Step};
use crate::model::{Cost, Id, IdVec, NodeId};
use crate::views::flow::Flow;
use crate::views::matrix::{Matrix, is_zero};

/// How often the paths that still have room are offered, after those of unchanged code.
const ROUNDS: usize = 4;

/// Which of the guide's paths are offered.
#[derive(Clone, Copy, PartialEq)]
pub enum Keep {
    Unchanged,
    AllThatFit,
}

/// The guide's paths, in the terms of both flows.
struct Offer<'a> {
    paths: &'a Paths,
    /// The position of each path's last way in the guide's flow.
    ways: IdVec<PathId, usize>,
    /// For each way of the guide.
    twins: Vec<Option<Way>>,
    /// For each self cost, its node in the other flow if its whole path is there.
    ends: Vec<Option<NodeId>>,
    /// For each self cost, whether it or a call on its path is the same on both sides.
    is_unchanged: Vec<bool>,
}

/// What a part has from the guide.
pub struct Carried {
    pub paths: Paths,
    /// The flow that they leave over.
    pub rest: Flow,
    /// The cost in the first event that had no room, though it is on paths of unchanged code.
    pub misfit: Cost,
}

pub fn carry_over(guide: &PartFlow, paths: &Paths, part: &PartFlow, keep: Keep) -> Carried {
    let offer = Offer::new(guide, paths, part);
    let (mut rest, mut kept) =
        (part.flow.clone(), Matrix::<Slot>::zeroed(paths.own.keys.len(), part.flow.width));
    for event in 0..rest.width {
        let costs: Vec<_> = paths.own.iter().map(|(_, costs)| costs[event]).collect();
        let used = offer.by_way(&costs);
        let room = |((way, twin), &used): ((Way, &Option<Way>), &Cost)| {
            room_in_twin(
                used,
                way.cost(&guide.flow, event),
                twin.map_or(0, |it| it.cost(&part.flow, event)),
            )
        };
        let mut room: Vec<_> =
            Way::all(&guide.flow).zip(&offer.twins).zip(&used).map(room).collect();
        let mut own: IdVec<NodeId, _> =
            rest.nodes.ids().map(|node| rest.own[node][event]).collect();
        let left = offer.fill(costs.clone(), &mut room, &mut own, keep);

        paths
            .own
            .slots()
            .for_each(|slot| kept[slot][event] = costs[slot.index()] - left[slot.index()]);
        own.entries().for_each(|(node, &cost)| rest.own[node][event] = cost);
        for (twin, room) in offer.twins.iter().zip(room) {
            if let Some(Way::Call(edge)) = *twin {
                rest.weights[edge][event] = room;
            }
        }
    }
    for edge in part.flow.edges.ids() {
        let part_left = rest.weights[edge][0] as f64 / part.flow.weights[edge][0].max(1) as f64;
        rest.edges[edge].calls = (rest.edges[edge].calls as f64 * part_left).ceil() as u64;
    }
    let unchanged = paths.own.slots().filter(|slot| offer.is_unchanged[slot.index()]);
    let misfit = unchanged.map(|slot| paths.own.costs[slot][0] - kept[slot][0]).sum();
    Carried { paths: offer.copy(&kept, part), rest, misfit }
}

/// The paths through a cycle need not put a call's recorded cost on it. So a call's twin has room for
/// what they do put there, changed as the recorded cost is.
fn room_in_twin(used: Cost, recorded: Cost, in_twin: Cost) -> Cost {
    if in_twin >= recorded {
        used.saturating_add(in_twin - recorded)
    } else {
        part_of(used, in_twin, recorded)
    }
}

/// A cost times a fraction, rounded down.
fn part_of(cost: Cost, numerator: Cost, denominator: Cost) -> Cost {
    (i128::from(cost) * i128::from(numerator) / i128::from(denominator)) as Cost
}

impl<'a> Offer<'a> {
    fn new(guide: &PartFlow, paths: &'a Paths, part: &PartFlow) -> Self {
        let (flow, twins) = (&guide.flow, twin_ways(guide, part));
        let edges: HashMap<_, _> = flow.edges.entries().map(|(id, edge)| (edge.row, id)).collect();
        let way = |step: Step| {
            step.call.map_or(Way::Root(guide.node(step.node)), |row| Way::Call(edges[&row]))
        };
        let is_same = |way, twin| match (way, twin) {
            (Way::Call(edge), Way::Call(twin)) => {
                flow.edges[edge].calls == part.flow.edges[twin].calls
                    && flow.weights[edge] == part.flow.weights[twin]
            }
            _ => false,
        };
        // For a path that the other flow has: its last node there, and whether it has an unchanged call.
        let found = paths.trie.inherit(Some((NodeId::default(), false)), |&outer, step| {
            let (way, (_, has_same)) = (way(step), outer?);
            let twin = twins[way.position(flow)]?;
            Some((twin.node(&part.flow), has_same || is_same(way, twin)))
        });
        let is_unchanged = |&path: &PathId| {
            let has_same_cost =
                |twin| flow.own[guide.node(paths.last_node(path))] == part.flow.own[twin];
            found[path].is_some_and(|(twin, has_same_call)| has_same_call || has_same_cost(twin))
        };
        Self {
            paths,
            ways: paths.trie.inherit(0, |_, step| way(step).position(flow)),
            ends: paths.own.keys.iter().map(|&path| found[path].map(|(node, _)| node)).collect(),
            is_unchanged: paths.own.keys.iter().map(is_unchanged).collect(),
            twins,
        }
    }

    /// Takes self costs out of `left` and out of the room for them. Returns those that do not fit.
    fn fill(
        &self,
        mut left: Vec<Cost>,
        room: &mut [Cost],
        own: &mut IdVec<NodeId, Cost>,
        keep: Keep,
    ) -> Vec<Cost> {
        let ends = || self.paths.own.keys.iter().zip(&self.ends);
        for round in 0..=ROUNDS {
            let is_open = self.least_on_path(|way| if room[way] > 0 { 1.0 } else { 0.0 });
            let offered = |(at, (&path, end)): (usize, (&PathId, &Option<NodeId>))| {
                let has_turn = round > 0 || self.is_unchanged[at];
                if has_turn && end.is_some() && is_open[path] > 0.0 { left[at] } else { 0 }
            };
            let mut taken: Vec<_> = ends().enumerate().map(offered).collect();

            let mut at_node = IdVec::<NodeId, Cost>::filled(0, own.len());
            self.ends
                .iter()
                .zip(&taken)
                .for_each(|(end, cost)| end.iter().for_each(|&node| at_node[node] += cost));
            for (cost, node) in
                taken.iter_mut().zip(&self.ends).filter_map(|(cost, end)| Some((cost, (*end)?)))
            {
                if at_node[node] > own[node] {
                    *cost = part_of(*cost, own[node], at_node[node]);
                }
            }
            let needed = self.by_way(&taken);
            let fitting = self.least_on_path(|way| room[way] as f64 / needed[way].max(1) as f64);
            for (cost, &path) in
                taken.iter_mut().zip(&self.paths.own.keys).filter(|(_, path)| fitting[**path] < 1.0)
            {
                *cost = ((*cost as f64 * fitting[path]) as Cost).min(*cost);
            }

            room.iter_mut()
                .zip(self.by_way(&taken))
                .for_each(|(room, used)| *room = (*room - used).max(0));
            for ((left, &cost), end) in left.iter_mut().zip(&taken).zip(&self.ends) {
                *left -= cost;
                end.iter().for_each(|&node| own[node] -= cost);
            }
            if keep == Keep::Unchanged || is_zero(&left) || (round > 0 && is_zero(&taken)) {
                break;
            }
        }
        left
    }

    /// What these self costs put on each way.
    fn by_way(&self, costs: &[Cost]) -> Vec<Cost> {
        let mut inclusive = IdVec::<PathId, Cost>::filled(0, self.ways.len());
        self.paths.own.keys.iter().zip(costs).for_each(|(&path, cost)| inclusive[path] += cost);
        let mut sums = vec![0 as Cost; self.twins.len()];
        for (path, outer, _) in self.paths.trie.links().rev() {
            inclusive[outer] += inclusive[path];
            sums[self.ways[path]] = sums[self.ways[path]].saturating_add(inclusive[path]);
        }
        sums
    }

    /// The least value of any way on each path, and at most 1.
    fn least_on_path(&self, of_way: impl Fn(usize) -> f64) -> IdVec<PathId, f64> {
        let mut least = IdVec::filled(1.0, self.ways.len());
        for (path, outer, _) in self.paths.trie.links() {
            least[path] = f64::min(least[outer], of_way(self.ways[path]));
        }
        least
    }

    /// The paths that have these self costs, as paths of the other flow.
    fn copy(&self, costs: &Matrix<Slot>, part: &PartFlow) -> Paths {
        let (guide, mut paths) = (self.paths, Paths::new(part.flow.width));
        let mut copies = IdVec::<PathId, _>::filled(PathId::default(), self.ways.len());
        for (path, outer, _) in guide.trie.links() {
            let has_outer = outer == PathId::default() || copies[outer] != PathId::default();
            if let Some(way) = self.twins[self.ways[path]].filter(|_| has_outer) {
                let call =
                    if let Way::Call(edge) = way { Some(part.flow.edges[edge].row) } else { None };
                let step = Step { node: part.graph_nodes[way.node(&part.flow)], call };
                copies[path] = paths.trie.append(copies[outer], step);
            }
        }
        for slot in guide.own.slots().filter(|&slot| !is_zero(&costs[slot])) {
            paths.own.push_with(copies[*guide.own.key(slot)], &costs[slot]);
        }
        paths
    }
}
