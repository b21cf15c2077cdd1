//! Drawing plausible paths through a cycle: from a node back to an entry, callers by their weight.

use std::collections::VecDeque;

use fastrand::Rng;

use crate::model::{FunctionId, IdVec, NodeId, Trie, typed_id};
use crate::views::flow::{ComponentId, EdgeId, Flow};

/// Past this many steps a walk takes the shortest way out.
const MAX_FREE_STEPS: usize = 400;
/// How often a step is drawn again because no real stack could have taken it.
const REDRAWS: usize = 8;

typed_id!(pub PathId);

/// One step of a path through a component. A path starts with its entry.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Turn {
    Enter(NodeId),
    Call(EdgeId),
}

impl Default for Turn {
    fn default() -> Self {
        Self::Enter(NodeId::default())
    }
}

pub type Paths = Trie<PathId, Turn>;

pub struct Walker<'a> {
    pub flow: &'a Flow,
    /// Always seeded alike, so that output is the same from run to run.
    random: Rng,
    /// For each event, running sums of the weights in `flow.incoming`, node by node.
    cumulative: Vec<Vec<f64>>,
    /// For each event, all that flows into a node: its callers' weights and its surplus.
    inflow: Vec<IdVec<NodeId, f64>>,
    /// The last call on a shortest way from an entry to each node. An entry has none.
    way_in: IdVec<NodeId, Option<EdgeId>>,
    is_reached: IdVec<NodeId, bool>,
    /// Whether the current component has nodes for re-entry, as in Valgrind's files.
    pub marks_reentry: bool,
    /// The last walk to pass each function's outermost level.
    left_in: IdVec<FunctionId, u32>,
    /// The last walk to meet each function.
    met_in: IdVec<FunctionId, u32>,
    /// The length of `calls` when each node was last met, and when a function was last new.
    steps_to: IdVec<NodeId, usize>,
    last_new_function: usize,
    walks: u32,
    /// For each node, a path to it that a light walk may join, and the trunk that path is on.
    joinable: IdVec<NodeId, Option<(PathId, usize)>>,
    /// The share of the total that rests on each trunk.
    trunk_loads: Vec<f64>,
    calls: Vec<EdgeId>,
}

impl<'a> Walker<'a> {
    pub fn new(flow: &'a Flow) -> Self {
        let (mut cumulative, mut inflow) = (Vec::new(), Vec::new());
        for event in 0..flow.width {
            let mut sums = Vec::with_capacity(flow.edges.len());
            let sum_up = |node| {
                let mut sum = 0.0;
                for &edge in &flow.incoming[node] {
                    sum += flow.weights[edge][event] as f64;
                    sums.push(sum);
                }
                sum + flow.surplus(node, event) as f64
            };
            inflow.push(flow.incoming.ids().map(sum_up).collect());
            cumulative.push(sums);
        }
        Self {
            flow,
            random: Rng::with_seed(1),
            cumulative,
            inflow,
            way_in: IdVec::filled(None, flow.nodes.len()),
            is_reached: IdVec::filled(false, flow.nodes.len()),
            marks_reentry: false,
            left_in: IdVec::filled(0, flow.function_count),
            met_in: IdVec::filled(0, flow.function_count),
            steps_to: IdVec::filled(0, flow.nodes.len()),
            last_new_function: 0,
            walks: 0,
            joinable: IdVec::filled(None, flow.nodes.len()),
            trunk_loads: Vec::new(),
            calls: Vec::new(),
        }
    }

    /// Prepares for walks in a component.
    pub fn enter(&mut self, component: ComponentId) {
        let (flow, members) = (self.flow, &self.flow.members[component]);
        self.marks_reentry = members.iter().any(|&node| flow.nodes[node].level > 1);
        let is_called_from_outside =
            |node: &NodeId| flow.incoming[*node].iter().any(|&edge| !flow.is_internal(edge));
        let is_root = |node: &NodeId| (0..flow.width).any(|event| flow.surplus(*node, event) > 0);
        self.spread_from(members.iter().copied().filter(is_called_from_outside).collect());
        self.spread_from(
            members.iter().copied().filter(|node| flow.incoming[*node].is_empty()).collect(),
        );
        self.spread_from(members.iter().copied().filter(is_root).collect());
        members.iter().for_each(|&node| self.spread_from([node].into()));
    }

    /// Prepares for walks into a new set of paths.
    pub fn forget_paths(&mut self, component: ComponentId) {
        self.flow.members[component].iter().for_each(|&node| self.joinable[node] = None);
    }

    fn spread_from(&mut self, mut queue: VecDeque<NodeId>) {
        queue.retain(|&node| !std::mem::replace(&mut self.is_reached[node], true));
        while let Some(node) = queue.pop_front() {
            for &edge in
                self.flow.outgoing[node].iter().filter(|&&edge| self.flow.is_internal(edge))
            {
                let callee = self.flow.edges[edge].to;
                if !std::mem::replace(&mut self.is_reached[callee], true) {
                    self.way_in[callee] = Some(edge);
                    queue.push_back(callee);
                }
            }
        }
    }

    /// A path to `end` of its own.
    pub fn draw(&mut self, paths: &mut Paths, end: NodeId, event: usize) -> PathId {
        self.walk(paths, end, event, None)
    }

    /// A path to `end` for a small share of the total. It joins the first earlier light path that it
    /// meets, unless that would put more than `capacity` on one trunk.
    pub fn draw_light(
        &mut self,
        paths: &mut Paths,
        end: NodeId,
        event: usize,
        share: f64,
        capacity: f64,
    ) -> PathId {
        self.walk(paths, end, event, Some((share, capacity)))
    }

    fn walk(
        &mut self,
        paths: &mut Paths,
        end: NodeId,
        event: usize,
        light: Option<(f64, f64)>,
    ) -> PathId {
        self.walks += 1;
        let mut node = end;
        let mut steps = 0;
        let (mut path, trunk) = loop {
            self.arrive(node);
            steps += 1;
            let is_long = steps > MAX_FREE_STEPS;
            let has_room = |&(_, trunk): &(_, usize)| {
                light.is_some_and(|(share, capacity)| self.trunk_loads[trunk] + share <= capacity)
            };
            if let Some(joined) = self.joinable[node].filter(|found| is_long || has_room(found)) {
                break joined;
            }
            match if is_long { self.way_in[node] } else { self.choose_caller(node, event) } {
                Some(edge) => {
                    self.calls.push(edge);
                    node = self.flow.edges[edge].from;
                }
                None => {
                    self.trunk_loads.push(0.0);
                    break (
                        paths.child(PathId::default(), Turn::Enter(node)),
                        self.trunk_loads.len() - 1,
                    );
                }
            }
        };
        self.trunk_loads[trunk] += light.map_or(0.0, |(share, _)| share);
        let is_joinable = light.is_some() || steps > MAX_FREE_STEPS;
        while let Some(edge) = self.calls.pop() {
            path = paths.child(path, Turn::Call(edge));
            if is_joinable {
                self.joinable[self.flow.edges[edge].to] = Some((path, trunk));
            }
        }
        path
    }

    /// Notes that the walk is at `node`. A loop that brought no new function is erased: it changes
    /// no inclusive cost, and only makes stacks deep.
    #[inline]
    fn arrive(&mut self, node: NodeId) {
        let function = self.flow.nodes[node].function;
        if std::mem::replace(&mut self.met_in[function], self.walks) != self.walks {
            self.last_new_function = self.calls.len();
        }
        let earlier = self.steps_to[node];
        let was_here =
            earlier < self.calls.len() && self.flow.edges[self.calls[earlier]].to == node;
        if was_here && earlier >= self.last_new_function {
            self.calls.truncate(earlier);
        }
        self.steps_to[node] = self.calls.len();
    }

    /// A call into `node` from inside the component, or none if the walk enters the component here.
    #[inline]
    fn choose_caller(&mut self, node: NodeId, event: usize) -> Option<EdgeId> {
        let flow = self.flow;
        let inflow = self.inflow[event][node];
        if inflow == 0.0 {
            return self.way_in[node];
        }
        // Nothing above a function's outermost level is that function.
        if self.marks_reentry && flow.nodes[node].level == 1 {
            self.left_in[flow.nodes[node].function] = self.walks;
        }
        let (callers, sums) =
            (&flow.incoming[node], &self.cumulative[event][flow.incoming.range(node)]);
        let mut chosen = None;
        for _ in 0..=REDRAWS {
            let drawn = self.random.f64() * inflow;
            chosen = callers
                .get(sums.partition_point(|&sum| sum <= drawn))
                .copied()
                .filter(|&edge| flow.is_internal(edge));
            if chosen.is_none_or(|edge| {
                self.left_in[flow.nodes[flow.edges[edge].from].function] != self.walks
            }) {
                break;
            }
        }
        chosen
    }
}
