//! Drawing routes through a cycle at random: from a node back to where cost enters or waits,
//! choosing callers by weight.

use std::collections::VecDeque;

use fastrand::Rng;

use super::routes::{RouteId, Routes, Turn};
use super::sources::{Source, Sources};
use crate::model::{FunctionId, IdVec, Node, NodeId};
use crate::views::flow::{ComponentId, EdgeId, Flow};

/// Past this many steps a walk takes the shortest way out.
const MAX_FREE_STEPS: usize = 400;
/// How often a step is drawn again because no real stack could have taken it.
const REDRAWS: usize = 8;

#[derive(Clone, Default)]
struct AtNode {
    /// Its place in [`Walker::sources`].
    sources: std::ops::Range<u32>,
    /// The last step on a shortest way from an entry.
    way_in: Option<Source>,
    /// The length of [`Walker::calls`] when a walk last met it.
    steps_to: usize,
    /// A route to it that a light walk may join, and the trunk which that route is on.
    joinable: Option<(RouteId, usize)>,
}

pub struct Walker<'a> {
    flow: &'a Flow,
    /// Always seeded alike, so that output is the same from run to run.
    random: Rng,
    nodes: IdVec<NodeId, AtNode>,
    sources: Sources,
    /// The last walk to pass each function's outermost level.
    left_in: IdVec<FunctionId, u32>,
    /// The length of `calls` when the walk last passed a function for the first time.
    last_new_function: usize,
    walks: u32,
    /// The share of the total that rests on each trunk.
    trunk_loads: Vec<f64>,
    /// Those of the walk so far, each with its callee.
    calls: Vec<(EdgeId, NodeId)>,
}

impl<'a> Walker<'a> {
    pub fn new(flow: &'a Flow) -> Self {
        Self {
            flow,
            random: Rng::with_seed(1),
            nodes: IdVec::filled(AtNode::default(), flow.nodes.len()),
            sources: Sources::default(),
            left_in: IdVec::filled(0, flow.function_count),
            last_new_function: 0,
            walks: 0,
            trunk_loads: Vec::new(),
            calls: Vec::new(),
        }
    }

    /// Prepares for walks in a cycle. `enter` makes an entry at a node that no other leads to.
    pub fn enter(
        &mut self,
        component: ComponentId,
        entries: &[(NodeId, RouteId)],
        mut enter: impl FnMut(NodeId) -> RouteId,
    ) {
        let members = &self.flow.members[component];

        self.random = Rng::with_seed(1);
        self.spread_from(entries);
        for &node in members {
            if self.nodes[node].way_in.is_none() {
                self.spread_from(&[(node, enter(node))]);
            }
        }
    }

    /// Sets the weights by which walks choose: of each call, and of the routes that `add_routes`
    /// lists for a node.
    pub fn choose_by(
        &mut self,
        component: ComponentId,
        of_call: impl Fn(EdgeId) -> f64,
        add_routes: impl Fn(NodeId, &mut Vec<(RouteId, f64)>),
    ) {
        let (flow, mut routes) = (self.flow, Vec::new());
        self.sources.clear();
        for &node in &flow.members[component] {
            let calls = flow.incoming[node].iter().filter(|&&edge| flow.is_internal(edge));
            let calls = calls.map(|&edge| (Source::call(flow, edge), of_call(edge)));
            add_routes(node, &mut routes);
            let routes = routes.drain(..).map(|(route, weight)| (Source::Route(route), weight));
            let (sources, way_in) =
                (self.sources.add(calls.chain(routes)), self.nodes[node].way_in);
            self.nodes[node] = AtNode { sources, way_in, ..AtNode::default() };
        }
    }

    fn spread_from(&mut self, entries: &[(NodeId, RouteId)]) {
        let mut queue: VecDeque<_> =
            entries.iter().map(|&(node, route)| (node, Source::Route(route))).collect();
        while let Some((node, way_in)) = queue.pop_front() {
            if self.nodes[node].way_in.is_none() {
                self.nodes[node].way_in = Some(way_in);
                let calls =
                    self.flow.outgoing[node].iter().filter(|&&edge| self.flow.is_internal(edge));
                queue.extend(
                    calls.map(|&edge| (self.flow.edges[edge].to, Source::call(self.flow, edge))),
                );
            }
        }
    }

    /// Adds routes to `end` for a share of the total, if the total gets so many walks. A share that
    /// is worth less than a third of a walk joins the first earlier light route that has room.
    pub fn draw(
        &mut self,
        routes: &mut Routes,
        end: NodeId,
        share: f64,
        walks: f64,
        drawn: &mut Vec<RouteId>,
    ) {
        let light = 0.3 / walks;
        if share < light {
            return drawn.push(self.walk(routes, end, Some((share, light))));
        }
        drawn.extend((0..(share * walks) as usize + 2).map(|_| self.walk(routes, end, None)));
    }

    /// `light` has the share of a light walk, and the most that may rest on one trunk.
    fn walk(&mut self, routes: &mut Routes, end: NodeId, light: Option<(f64, f64)>) -> RouteId {
        self.walks += 1;
        self.last_new_function = 0;
        let (mut node, mut steps) = (end, 0);
        let (mut route, trunk) = loop {
            self.arrive(node);
            steps += 1;
            let is_long = steps > MAX_FREE_STEPS;
            let has_room = |&(_, trunk): &(_, usize)| {
                light.is_some_and(|(share, capacity)| self.trunk_loads[trunk] + share <= capacity)
            };
            if let Some(joined) =
                self.nodes[node].joinable.filter(|found| is_long || has_room(found))
            {
                break joined;
            }
            let drawn = if is_long { None } else { self.choose_source(routes, node) };
            match drawn.or(self.nodes[node].way_in).expect("every node has a way in") {
                Source::Call { edge, from, .. } => {
                    self.calls.push((edge, node));
                    node = from;
                }
                Source::Route(route) => {
                    self.trunk_loads.push(0.0);
                    break (route, self.trunk_loads.len() - 1);
                }
            }
        };
        self.trunk_loads[trunk] += light.map_or(0.0, |(share, _)| share);
        let is_joinable = light.is_some() || steps > MAX_FREE_STEPS;
        while let Some((edge, callee)) = self.calls.pop() {
            route = routes.child(route, Turn::Call(edge));
            if is_joinable {
                self.nodes[callee].joinable = Some((route, trunk));
            }
        }
        route
    }

    /// Notes that the walk is at `node`. A loop through no function's outermost level is erased: it
    /// changes no inclusive cost, and only makes stacks deep.
    #[inline]
    fn arrive(&mut self, node: NodeId) {
        let Node { function, level, .. } = self.flow.nodes[node];
        if level == 1 && std::mem::replace(&mut self.left_in[function], self.walks) != self.walks {
            self.last_new_function = self.calls.len();
        }
        let earlier = self.nodes[node].steps_to;
        let is_recent = (self.last_new_function..self.calls.len()).contains(&earlier);
        if is_recent && self.calls[earlier].1 == node {
            self.calls.truncate(earlier);
        }
        self.nodes[node].steps_to = self.calls.len();
    }

    #[inline]
    fn choose_source(&mut self, routes: &Routes, node: NodeId) -> Option<Source> {
        let (flow, sources) = (self.flow, self.nodes[node].sources.clone());
        if sources.len() <= 1 {
            return (!sources.is_empty()).then(|| self.sources.at(sources, 0.0));
        }
        // Nothing above a function's outermost level is that function.
        let is_left = |function: FunctionId| self.left_in[function] == self.walks;
        let is_impossible = |source: Source| match source {
            Source::Call { function, .. } => is_left(function),
            Source::Route(route) => routes
                .items(route)
                .skip(1)
                .any(|turn| is_left(flow.nodes[turn.node(flow)].function)),
        };
        let mut chosen = self.sources.at(sources.clone(), self.random.f64());
        for _ in 0..REDRAWS {
            if !(flow.marks_reentry && is_impossible(chosen)) {
                break;
            }
            chosen = self.sources.at(sources.clone(), self.random.f64());
        }
        Some(chosen)
    }
}
