//! What a call graph forces: the least and the most cost that a stack of names can really have.
//!
//! A stack that has at least `L` of a node's cost `C` has at least `L + d - C` of a call from there
//! that costs `d`, and at most `d`. The same holds from callees to callers. A node's calls to
//! itself are passed over, as they are in reconstructed stacks.

use std::collections::{BTreeSet, BinaryHeap};

use foldhash::HashMap;

use super::flow::Flow;
use crate::model::{
    Body, CallGraph, Cost, Groups, Id, IdVec, Metric, NodeId, Part, Site, Symbols, TextId, Trie,
    typed_id,
};

typed_id! {
    /// A node in one part of the graph, or a function that is inlined into one.
    VertexId
}

typed_id! {
    /// A stack of names in [`Bounds::forced_stacks`].
    pub ForcedId
}

/// How much less a cost that a stack may have counts than one that it must have.
const WEIGHT_OF_CERTAINTY: Cost = 64;

/// How many names are weighed, on average, for each stack that is taken. Without a limit, a function
/// with thousands of callers and of callees would have them all weighed in pairs.
const NAMES_PER_STACK: usize = 50;

/// Where the stacks start: above the roots, or below all self costs.
const START: VertexId = VertexId(0);

/// The end at which stacks are taken to start.
#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    FromRoots,
    FromLeaves,
}

#[derive(Clone, Copy, Default)]
struct Vertex {
    name: TextId,
    own: Cost,
    inflow: Cost,
    /// Its self cost and its calls.
    outflow: Cost,
    /// The cost of the stacks that start here, where calls overlap and so do not tell it.
    rooted: Option<Cost>,
}

/// The cost that goes from one vertex to another, which has this name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Link {
    from: VertexId,
    name: TextId,
    to: VertexId,
    cost: Cost,
}

/// The least and the most that a cost can be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Range {
    pub least: Cost,
    pub most: Cost,
}

impl Range {
    /// Whether a box that is drawn with this cost may really be far smaller, or not there at all.
    pub fn leaves_doubt(self, drawn: Cost) -> bool {
        self.least == 0 || self.least < drawn / 4
    }
}

/// The cost of one stack of names, and how that may lie on the vertices that have its last name.
#[derive(Clone, Default)]
pub struct Reach {
    pub range: Range,
    /// In the order of their ids.
    vertices: Vec<(VertexId, Range)>,
}

impl Reach {
    /// Drops what only upper bounds need.
    pub fn for_lower_bounds(mut self) -> Self {
        self.vertices.retain(|(_, range)| range.least > 0);
        self
    }
}

/// The flow of one metric, which has no negative term.
pub struct Bounds {
    vertices: IdVec<VertexId, Vertex>,
    /// The links from each vertex. They are sorted, and there is at most one to each other vertex.
    links: Groups<VertexId, Link>,
    /// For each name, the vertices that have a link to it, in order.
    linked_from: Groups<TextId, VertexId>,
}

impl Bounds {
    pub fn new(
        symbols: &Symbols,
        graph: &CallGraph,
        metric: &Metric,
        direction: Direction,
    ) -> Self {
        let mut builder = Builder::new(symbols, graph);
        for part in &graph.parts {
            builder.first_of_part = builder.vertices.len();
            for (site, costs) in part.costs.iter() {
                let cost = metric.of(costs);
                let vertex = builder.vertex_at(site, cost);
                builder.vertices[vertex].own += cost;
            }
            for (call, costs) in part.calls.iter() {
                builder.add_call(&call.from, call.to.node, metric.of(costs));
            }
            builder.add_roots(part, metric);
        }
        builder.finish(direction)
    }

    /// There are bounds where stacks are reconstructed and no cost is negative.
    pub fn of_body(
        symbols: &Symbols,
        body: &Body,
        metric: &Metric,
        direction: Direction,
    ) -> Option<Self> {
        let only_adds = metric.terms.iter().all(|&(_, factor)| factor >= 0);
        match body {
            Body::Graph(graph) if graph.exact_stacks.is_none() && only_adds => {
                Some(Self::new(symbols, graph, metric, direction))
            }
            _ => None,
        }
    }

    /// The stacks that must have happened and those that go one name further, with their ranges.
    /// Of more than `limit`, the costliest.
    pub fn forced_stacks(&self, limit: usize) -> (Trie<ForcedId, TextId>, IdVec<ForcedId, Range>) {
        let (mut names, mut ranges) = (Trie::default(), IdVec::<ForcedId, _>::default());
        // Stacks that may yet be taken, and their positions by how much they matter.
        let (mut candidates, mut queue) = (Vec::new(), BinaryHeap::new());
        let mut reach = self.start();
        loop {
            let stack = ranges.push(reach.range);
            let has_room = candidates.len() < self.vertices.len() + NAMES_PER_STACK * limit;
            for name in if has_room { self.names_after(&reach) } else { BTreeSet::new() } {
                let next = self.step(&reach, name);
                let weight = next.range.least.max(next.range.most / WEIGHT_OF_CERTAINTY);
                queue.push((weight, candidates.len()));
                candidates.push((stack, name, next));
            }
            let Some((_, best)) = queue.pop() else { break };
            if ranges.len() >= limit {
                break;
            }
            let (outer, name, next) = std::mem::take(&mut candidates[best]);
            names.append(outer, name);
            reach = next;
        }
        (names, ranges)
    }

    /// If a stack must have happened, the names that can follow it.
    fn names_after(&self, stack: &Reach) -> BTreeSet<TextId> {
        if stack.range.least == 0 {
            return BTreeSet::new();
        }
        stack.vertices.iter().flat_map(|&(from, _)| &self.links[from]).map(|it| it.name).collect()
    }

    /// The empty stack.
    pub fn start(&self) -> Reach {
        let total = self.vertices[START].outflow;
        let range = Range { least: total, most: total };
        Reach { range, vertices: vec![(START, range)] }
    }

    /// A stack with one more name.
    pub fn step(&self, stack: &Reach, name: TextId) -> Reach {
        let mut next = Reach::default();
        let mut leave = |&(from, has): &(VertexId, Range)| {
            let whole = self.vertices[from].inflow.max(self.vertices[from].outflow);
            let through = |cost: Cost| Range {
                least: (has.least - (whole - cost)).max(0),
                most: has.most.min(cost),
            };
            let links = &self.links[from];
            let links = &links[links.partition_point(|link| link.name < name)..];
            let links = links.iter().take_while(|link| link.name == name);
            next.vertices.extend(links.clone().map(|link| (link.to, through(link.cost))));
            next.range = sum([
                next.range,
                through(links.fold(0, |sum, link| link.cost.saturating_add(sum))),
            ]);
        };
        // A stack has a vertex in each thread and context, of which few may lead to the name.
        let sources = &self.linked_from[name];
        if sources.len() < stack.vertices.len() {
            let find = |from| stack.vertices.binary_search_by_key(from, |&(vertex, _)| vertex).ok();
            sources.iter().filter_map(find).for_each(|position| leave(&stack.vertices[position]));
        } else {
            stack.vertices.iter().for_each(leave);
        }
        next.range.most = next.range.most.min(stack.range.most);
        next.vertices.sort_unstable_by_key(|&(vertex, _)| vertex);
        next.vertices.dedup_by(|later, first| {
            let is_same = later.0 == first.0;
            first.1 = if is_same { sum([first.1, later.1]) } else { first.1 };
            is_same
        });
        next
    }
}

fn sum([a, b]: [Range; 2]) -> Range {
    Range { least: a.least.saturating_add(b.least), most: a.most.saturating_add(b.most) }
}

struct Builder<'a> {
    symbols: &'a Symbols,
    graph: &'a CallGraph,
    vertices: IdVec<VertexId, Vertex>,
    /// From callers to callees.
    calls: Vec<(VertexId, VertexId, Cost)>,
    /// Each node's latest vertex, which is of this part if it is not before `first_of_part`.
    of_node: IdVec<NodeId, VertexId>,
    first_of_part: usize,
    /// The position in `calls` of the one that stands for a name's being inlined into a vertex.
    inlined: HashMap<(VertexId, TextId), usize>,
}

impl<'a> Builder<'a> {
    fn new(symbols: &'a Symbols, graph: &'a CallGraph) -> Self {
        Self {
            symbols,
            graph,
            vertices: IdVec::filled(Vertex::default(), 1),
            calls: Vec::new(),
            of_node: graph.nodes.map(|_| START),
            first_of_part: 0,
            inlined: HashMap::default(),
        }
    }

    #[inline]
    fn vertex_of(&mut self, node: NodeId) -> VertexId {
        if self.of_node[node].index() < self.first_of_part {
            let name = self.symbols.functions[self.graph.nodes[node].function].name;
            self.of_node[node] = self.vertices.push(Vertex { name, ..Vertex::default() });
        }
        self.of_node[node]
    }

    /// The innermost vertex at a site. `cost` goes there through the functions that are inlined.
    #[inline]
    fn vertex_at(&mut self, site: &Site, cost: Cost) -> VertexId {
        let mut vertex = self.vertex_of(site.node);
        for &frame in &self.graph.chain(&site.frame)[1..] {
            let name = self.symbols.functions[self.symbols.frames[frame].function].name;
            let position = *self.inlined.entry((vertex, name)).or_insert_with(|| {
                self.calls.push((
                    vertex,
                    self.vertices.push(Vertex { name, ..Vertex::default() }),
                    0,
                ));
                self.calls.len() - 1
            });
            let (_, inner, sum) = &mut self.calls[position];
            (vertex, *sum) = (*inner, sum.saturating_add(cost));
        }
        vertex
    }

    fn add_call(&mut self, from: &Site, to: NodeId, cost: Cost) {
        if from.node != to && cost > 0 {
            let call = (self.vertex_at(from, cost), self.vertex_of(to), cost);
            self.calls.push(call);
        }
    }

    fn add_roots(&mut self, part: &Part, metric: &Metric) {
        if part.totals.is_empty() {
            return;
        }
        let width = metric.terms.iter().map(|&(column, _)| column + 1).max().unwrap_or(0);
        let (nodes, parts) = (self.graph.nodes.map(|&node| node), std::slice::from_ref(part));
        let flow = Flow::new(nodes, |node| node, parts, self.symbols.functions.len(), width);
        for node in part.totals.iter().map(|(total, _)| total.site.node) {
            let costs: Vec<_> = (0..width).map(|event| flow.surplus(node, event)).collect();
            let vertex = self.vertex_of(node);
            self.vertices[vertex].rooted = Some(metric.of(&costs));
        }
    }

    fn finish(self, direction: Direction) -> Bounds {
        let Self { symbols, mut vertices, calls, .. } = self;
        vertices.iter_mut().for_each(|vertex| vertex.outflow = vertex.own);
        for &(from, to, cost) in &calls {
            vertices[from].outflow = vertices[from].outflow.saturating_add(cost);
            vertices[to].inflow = vertices[to].inflow.saturating_add(cost);
        }
        let starts = vertices.entries().map(|(id, vertex)| match direction {
            Direction::FromRoots => {
                (START, id, vertex.rooted.unwrap_or(vertex.outflow.saturating_sub(vertex.inflow)))
            }
            Direction::FromLeaves => (id, START, vertex.own),
        });
        let link = |(caller, callee, cost)| {
            let (from, to) =
                if direction == Direction::FromRoots { (caller, callee) } else { (callee, caller) };
            Link { from, name: vertices[to].name, to, cost }
        };
        let mut links: Vec<_> = starts.filter(|it| it.2 > 0).chain(calls).map(link).collect();
        links.sort_unstable();
        links.dedup_by(|later, first| {
            let is_same = (later.from, later.to) == (first.from, first.to);
            first.cost = first.cost.saturating_add(if is_same { later.cost } else { 0 });
            is_same
        });
        let from_start = links.iter().take_while(|link| link.from == START);
        vertices[START].outflow = from_start.fold(0, |sum, link| link.cost.saturating_add(sum));
        let alike = links.chunk_by(|a, b| (a.from, a.name) == (b.from, b.name));
        Bounds {
            linked_from: Groups::new(
                symbols.texts.count(),
                alike.map(|it| (it[0].name, it[0].from)),
            ),
            links: Groups::new(vertices.len(), links.into_iter().map(|link| (link.from, link))),
            vertices,
        }
    }
}
