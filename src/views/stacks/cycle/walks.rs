//! Drawing routes through a cycle at random: from a node back to where cost enters or waits,
//! choosing callers by weight.

use std::collections::VecDeque;

use fastrand::Rng;

use super::routes::{RouteId, Routes, Turn};
use crate::model::{FunctionId, IdVec, Node, NodeId};
use crate::views::flow::{ComponentId, EdgeId, Flow};

/// Past this many steps a walk takes the shortest way out.
const MAX_FREE_STEPS: usize = 400;
/// How often a step is drawn again because no real stack could have taken it.
const REDRAWS: usize = 8;

/// Where the cost at a node comes from.
#[derive(Clone, Copy)]
enum Source {
    Call(EdgeId),
    Route(RouteId),
}

#[derive(Clone, Default)]
struct AtNode {
    /// Its place in [`Walker::sources`].
    sources: std::ops::Range<usize>,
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
    /// Each with the running sum of the weights at its node.
    sources: Vec<(Source, f64)>,

    /// The last walk to pass each function's outermost level.
    left_in: IdVec<FunctionId, u32>,
    /// The length of `calls` when the walk last passed a function for the first time.
    last_new_function: usize,
    walks: u32,
    /// The share of the total that rests on each trunk.
    trunk_loads: Vec<f64>,
    calls: Vec<EdgeId>,
}

impl<'a> Walker<'a> {
    pub fn new(flow: &'a Flow) -> Self {
        Self {
            flow,
            random: Rng::with_seed(1),
            nodes: IdVec::filled(AtNode::default(), flow.nodes.len()),
            sources: Vec::new(),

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
            let calls = calls.map(|&edge| (Source::Call(edge), of_call(edge)));
            add_routes(node, &mut routes);
            let routes = routes.drain(..).map(|(route, weight)| (Source::Route(route), weight));
            let (start, mut sum) = (self.sources.len(), 0.0);
            for (source, weight) in calls.chain(routes).filter(|it| it.1 > 0.0) {
                sum += weight;
                self.sources.push((source, sum));
            }
            let way_in = self.nodes[node].way_in;
            self.nodes[node] =
                AtNode { sources: start..self.sources.len(), way_in, ..AtNode::default() };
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
                queue.extend(calls.map(|&edge| (self.flow.edges[edge].to, Source::Call(edge))));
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
                Source::Call(edge) => {
                    self.calls.push(edge);
                    node = self.flow.edges[edge].from;
                }
                Source::Route(route) => {
                    self.trunk_loads.push(0.0);
                    break (route, self.trunk_loads.len() - 1);
                }
            }
        };
        self.trunk_loads[trunk] += light.map_or(0.0, |(share, _)| share);
        let is_joinable = light.is_some() || steps > MAX_FREE_STEPS;
        while let Some(edge) = self.calls.pop() {
            route = routes.child(route, Turn::Call(edge));
            if is_joinable {
                self.nodes[self.flow.edges[edge].to].joinable = Some((route, trunk));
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
        let was_here =
            earlier < self.calls.len() && self.flow.edges[self.calls[earlier]].to == node;
        if was_here && earlier >= self.last_new_function {
            self.calls.truncate(earlier);
        }
        self.nodes[node].steps_to = self.calls.len();
    }

    #[inline]
    fn choose_source(&mut self, routes: &Routes, node: NodeId) -> Option<Source> {
        let (flow, sources) = (self.flow, &self.sources[self.nodes[node].sources.clone()]);
        let &(mut chosen, whole) = sources.last()?;
        if sources.len() == 1 {
            return Some(chosen);
        }
        // Nothing above a function's outermost level is that function.
        let is_left = |node: NodeId| self.left_in[flow.nodes[node].function] == self.walks;
        for _ in 0..=REDRAWS {
            let drawn = self.random.f64() * whole;
            chosen =
                sources[sources.partition_point(|&(_, sum)| sum <= drawn).min(sources.len() - 1)].0;
            let is_impossible = flow.marks_reentry
                && match chosen {
                    Source::Call(edge) => is_left(flow.edges[edge].from),
                    Source::Route(route) => {
                        routes.items(route).skip(1).any(|turn| is_left(turn.node(flow)))
                    }
                };
            if !is_impossible {
                break;
            }
        }
        Some(chosen)
    }
}
