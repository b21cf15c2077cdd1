//! Following a settled flow from its roots, and emitting the stacks that it takes.

use foldhash::HashMap;

use super::routes::Routes;
use super::settle::Settled;
use super::split::{Amounts, Slot, split};
use super::walks::{PathId, Turn};
use crate::error::Result;
use crate::limits::check_stack_count;
use crate::model::{
    CallGraph, Cost, FrameId, Groups, Id, IdVec, NodeId, OriginId, Part, Run, Sample, StackId,
    Stacks, runs,
};
use crate::views::flow::{EdgeId, Flow};
use crate::views::matrix::{Columns, is_zero};

/// Where the self costs lie, and the frames that show a site in a stack.
#[derive(Clone, Copy)]
pub struct Sites<'a> {
    pub graph: &'a CallGraph,
    pub parts: &'a [&'a Part],
    pub columns: Columns<'a>,
    pub places: &'a IdVec<FrameId, FrameId>,
}

/// Where cost goes from a node.
#[derive(Clone, Copy)]
enum Outlet {
    Own(FrameId),
    Call(EdgeId),
}

/// The stacks of callers that have reached each node, with the cost that each brings.
type Arrivals = IdVec<NodeId, Option<Amounts<StackId>>>;

struct Emitter<'a> {
    flow: &'a Flow,
    sites: Sites<'a>,
    stacks: &'a mut Stacks,
    arrivals: Arrivals,
}

pub fn emit_stacks(
    flow: &Flow,
    settled: &Settled,
    sites: Sites,
    origin: OriginId,
    stacks: &mut Stacks,
) -> Result<()> {
    let mut emitter =
        Emitter { flow, sites, stacks, arrivals: flow.nodes.iter().map(|_| None).collect() };
    let mut outlets = Outlets::new(flow, sites);
    for component in flow.members.ids().rev() {
        let members = &flow.members[component];
        for &node in members.iter().filter(|&&node| !is_zero(&settled.rooted[node])) {
            emitter.arrive(node, StackId::ROOT, &settled.rooted[node]);
        }
        if let Some(routes) = settled.routes.get(&component) {
            emitter.follow(routes, members)?;
        }
        for &node in members {
            let Some(callers) = emitter.arrivals[node].take() else { continue };
            split(&callers, outlets.of(node, settled), &flow.totals, |stack, outlet, costs| {
                match outlet {
                    Outlet::Own(place) => {
                        let (stacks, frames) = (&mut emitter.stacks, sites.graph.chain(&place));
                        let stack =
                            frames.iter().fold(stack, |stack, &frame| stacks.append(stack, frame));
                        stacks.samples.append(Sample { stack, origin, ..Sample::default() }, costs)
                    }
                    Outlet::Call(edge) => {
                        let stack = emitter.call(stack, edge);
                        emitter.arrive(flow.edges[edge].to, stack, costs);
                        Ok(())
                    }
                }
            })?;
            check_stack_count(emitter.stacks.count())?;
        }
    }
    Ok(())
}

impl Emitter<'_> {
    #[inline]
    fn call(&mut self, stack: StackId, edge: EdgeId) -> StackId {
        let place = self.sites.places[self.flow.edges[edge].site];
        self.stacks.descend(stack, self.sites.graph.chain(&place).iter().copied())
    }

    #[inline]
    fn arrive(&mut self, node: NodeId, stack: StackId, costs: &[Cost]) {
        let arrived = self.arrivals[node].get_or_insert_with(|| Amounts::new(costs.len()));
        arrived.push_with(stack, costs);
    }

    /// Moves what has arrived at a component's entries along its routes to where it leaves.
    fn follow(&mut self, routes: &Routes, members: &[NodeId]) -> Result<()> {
        let mut by_entry: HashMap<NodeId, Amounts<(PathId, NodeId)>> = HashMap::default();
        for (route, costs) in routes.iter() {
            let from_entry =
                by_entry.entry(route.entry).or_insert_with(|| Amounts::new(costs.len()));
            from_entry.push_with((route.path, route.exit), costs);
        }
        let entered: Vec<_> = members
            .iter()
            .filter_map(|node| Some((self.arrivals[*node].take()?, by_entry.remove(node)?)))
            .collect();

        let mut paths = routes.paths.copier();
        for (callers, routes_from_here) in &entered {
            split(callers, routes_from_here, &self.flow.totals, |caller, (path, exit), costs| {
                let stack = paths.copy(path, caller, |stack, turn| match turn {
                    Turn::Enter(_) => stack,
                    Turn::Call(edge) => self.call(stack, edge),
                });
                self.arrive(exit, stack, costs);
                check_stack_count(self.stacks.count())
            })?;
        }
        Ok(())
    }
}

/// Lists the outlets of one node at a time.
struct Outlets<'a> {
    flow: &'a Flow,
    sites: Sites<'a>,
    /// The self costs of each node.
    rows: Groups<NodeId, (&'a Part, Run)>,
    /// The slot that each place last had.
    slots: IdVec<FrameId, Slot>,
    current: Amounts<Outlet>,
}

impl<'a> Outlets<'a> {
    fn new(flow: &'a Flow, sites: Sites<'a>) -> Self {
        let runs_of = |&part: &&'a Part| {
            let runs = runs(part.costs.iter().map(|(site, _)| site.node));
            runs.into_iter().map(move |(node, run)| (node, (part, run)))
        };
        let rows = Groups::new(flow.nodes.len(), sites.parts.iter().flat_map(runs_of));
        let places = sites.places.iter().max().map_or(0, |last| last.index() + 1);
        Self {
            flow,
            sites,
            rows,
            slots: IdVec::filled(Slot::default(), places),
            current: Amounts::new(flow.width),
        }
    }

    fn of(&mut self, node: NodeId, settled: &Settled) -> &Amounts<Outlet> {
        let Self { current, slots, sites, .. } = self;
        current.clear();
        for &(part, run) in &self.rows[node] {
            for (site, costs) in run.positions().map(|row| part.costs.row(row)) {
                if sites.columns.is_zero(costs) {
                    continue;
                }
                let place = sites.places[site.frame];
                if !matches!(current.keys.get(slots[place].index()), Some(&Outlet::Own(known)) if known == place)
                {
                    slots[place] = current.push(Outlet::Own(place));
                }
                sites.columns.add(&mut current.costs[slots[place]], costs);
            }
        }
        for &edge in
            self.flow.outgoing[node].iter().filter(|&&edge| !is_zero(&settled.carried[edge]))
        {
            current.push_with(Outlet::Call(edge), &settled.carried[edge]);
        }
        current
    }
}
