//! The ways that cost takes through a cycle, from where it enters to where it leaves.

use rayon::prelude::*;

use super::fit::{Problem, Trait};
use super::split::apportion;
use super::walks::{PathId, Paths, Turn, Walker};
use crate::error::Result;
use crate::limits::check_reconstructed_stacks;
use crate::model::{Cost, FunctionId, Id, IdVec, NodeId, Table, Tally, Visit, typed_id};
use crate::transform::flow::{ComponentId, Flow};
use crate::transform::matrix::Matrix;

/// How many walks an event's whole total is spread over.
const WALKS: f64 = 8192.0;
/// With fewer paths than this in a cycle, threads cost more than they save.
const PATHS_FOR_THREADS: usize = 20_000;

typed_id!(pub FeatureId);

/// Something whose share of the cost is known, and that a path has or lacks.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Feature {
    Passes(FunctionId),
    EntersAt(NodeId),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Route {
    pub entry: NodeId,
    pub path: PathId,
    pub exit: NodeId,
}

pub struct Routes {
    pub paths: Paths,
    costs: Tally<Route>,
}

/// The paths drawn for the cost of one event that leaves at one node.
struct Choice {
    exit: NodeId,
    amount: Cost,
    /// Distinct paths, each with the number of times it was drawn.
    paths: Vec<(PathId, u32)>,
}

/// The paths of one event.
#[derive(Default)]
struct Drawn {
    choices: Vec<Choice>,
    /// Amounts too small for more than one path.
    fixed: Vec<(NodeId, PathId, Cost)>,
}

impl Routes {
    /// Routes that deliver exactly `demand` to each node, and pass each function with close to its
    /// inclusive cost.
    pub fn find(
        walker: &mut Walker,
        component: ComponentId,
        demand: &Matrix<NodeId>,
        inclusive: &Matrix<FunctionId>,
    ) -> Result<Self> {
        let (flow, mut paths) = (walker.flow, Paths::default());
        let drawn = draw(walker, component, demand, &mut paths)?;
        let traits = Traits::of(flow, &paths);
        let [leaving, _] = flow.throughput(component);

        let share_out = |(event, drawn): (usize, &Drawn)| {
            let target = |&feature: &Feature| match feature {
                Feature::Passes(function) => inclusive[function][event] as f64,
                Feature::EntersAt(node) => {
                    let outside =
                        flow.incoming[node].iter().filter(|&&edge| !flow.is_internal(edge));
                    outside.map(|&edge| flow.weights[edge][event] as f64).sum::<f64>()
                        + flow.surplus(node, event) as f64
                }
            };
            let targets =
                traits.features.map(|feature| target(feature) / leaving[event].max(1) as f64);
            drawn.share_out(&traits, targets)
        };
        let amounts: Vec<_> = match flow.width > 1 && paths.count() > PATHS_FOR_THREADS {
            true => drawn.par_iter().enumerate().map(share_out).collect(),
            false => drawn.iter().enumerate().map(share_out).collect(),
        };

        let entries = paths.inherit(NodeId::default(), |&entry, turn| {
            if let Turn::Enter(node) = turn { node } else { entry }
        });
        let mut costs = Tally::default();
        for (event, amounts) in amounts.iter().enumerate() {
            for &(exit, path, amount) in
                amounts.iter().chain(&drawn[event].fixed).filter(|share| share.2 > 0)
            {
                let mut row = [0].repeat(flow.width);
                row[event] = amount;
                costs.add(Route { entry: entries[path], path, exit }, &row)?;
            }
        }
        Ok(Self { paths, costs })
    }

    /// Each route with its cost in every event.
    pub fn iter(&self) -> impl Iterator<Item = (&Route, &[Cost])> {
        self.costs.rows().iter()
    }
}

/// Draws paths to each node in proportion to its demand. Small demands of all events share one.
fn draw(
    walker: &mut Walker,
    component: ComponentId,
    demand: &Matrix<NodeId>,
    paths: &mut Paths,
) -> Result<Vec<Drawn>> {
    let flow = walker.flow;
    let tune =
        |name: &str, default: f64| std::env::var(name).map_or(default, |v| v.parse().unwrap());
    let (walks, heavy, least, capacity) =
        (tune("WALKS", WALKS), tune("HEAVY", 1.0), tune("LEAST", 2.0), tune("CAP", 1.0));
    walker.enter(component);
    let mut drawn: Vec<Drawn> = (0..flow.width).map(|_| Drawn::default()).collect();
    for &exit in &flow.members[component] {
        let share = |event: usize| demand[exit][event] as f64 / flow.totals[event] as f64;
        let events = || (0..flow.width).filter(|&event| demand[exit][event] > 0);
        let is_light = |event: &usize| share(*event) * walks < heavy;

        if let Some(main) = events().filter(is_light).max_by(|&a, &b| share(a).total_cmp(&share(b)))
        {
            let path = walker.draw_light(paths, exit, main, share(main), capacity / walks);
            events()
                .filter(is_light)
                .for_each(|event| drawn[event].fixed.push((exit, path, demand[exit][event])));
        }
        for event in events().filter(|event| !is_light(event)) {
            let count = (share(event) * walks + least) as usize;
            let mut found: Vec<_> = (0..count).map(|_| walker.draw(paths, exit, event)).collect();
            found.sort_unstable();
            let paths =
                found.chunk_by(|a, b| a == b).map(|same| (same[0], same.len() as u32)).collect();
            drawn[event].choices.push(Choice { exit, amount: demand[exit][event], paths });
        }
        check_reconstructed_stacks(paths.count())?;
    }
    Ok(drawn)
}

/// The features of every path, as a tree in which each node adds one that the path lacked.
struct Traits {
    features: Table<FeatureId, Feature>,
    /// Node 0 is the root.
    nodes: Vec<Trait>,
    of_path: IdVec<PathId, u32>,
}

impl Traits {
    fn of(flow: &Flow, paths: &Paths) -> Self {
        let mut traits = Self {
            features: Table::default(),
            nodes: vec![Trait::default()],
            of_path: IdVec::filled(0, paths.count()),
        };
        let function_of = |turn| match turn {
            Turn::Enter(node) => flow.nodes[node].function,
            Turn::Call(edge) => flow.nodes[flow.edges[edge].to].function,
        };
        let (mut depths, mut open) = (foldhash::HashMap::<FunctionId, u32>::default(), Vec::new());
        paths.depth_first(
            |_| true,
            |visit| match visit {
                Visit::Enter(path, turn) => {
                    let mut node = open.last().copied().unwrap_or(0);
                    if let Turn::Enter(entry) = turn {
                        node = traits.add(node, Feature::EntersAt(entry));
                    }
                    let depth = depths.entry(function_of(turn)).or_default();
                    *depth += 1;
                    if *depth == 1 {
                        node = traits.add(node, Feature::Passes(function_of(turn)));
                    }
                    traits.of_path[path] = node;
                    open.push(node);
                }
                Visit::Leave(turn) => {
                    depths.entry(function_of(turn)).and_modify(|depth| *depth -= 1);
                    open.pop();
                }
            },
        );
        traits
    }

    fn add(&mut self, parent: u32, feature: Feature) -> u32 {
        self.nodes.push(Trait { parent, feature: self.features.intern(feature).index() as u32 });
        self.nodes.len() as u32 - 1
    }
}

impl Drawn {
    /// Divides each choice's amount among its paths, so that each feature gets close to its target
    /// share of the whole.
    fn share_out(
        &self,
        traits: &Traits,
        targets: IdVec<FeatureId, f64>,
    ) -> Vec<(NodeId, PathId, Cost)> {
        let amounts = self
            .choices
            .iter()
            .map(|choice| choice.amount)
            .chain(self.fixed.iter().map(|fixed| fixed.2));
        let whole = amounts.sum::<Cost>().max(1) as f64;
        let mut problem = Problem::new(&traits.nodes, targets.to_vec());
        for &(_, path, amount) in &self.fixed {
            problem.add_fixed(traits.of_path[path], amount as f64 / whole);
        }
        for choice in &self.choices {
            let candidates =
                choice.paths.iter().map(|&(path, times)| (traits.of_path[path], f64::from(times)));
            problem.add_choice(choice.amount as f64 / whole, candidates);
        }

        let mut fitted = problem.solve().into_iter();
        let mut amounts = Vec::new();
        for choice in &self.choices {
            // Paths with the same features have the same score, and rounding keeps their sum.
            let mut paths: Vec<_> =
                choice.paths.iter().map(|&(path, _)| path).zip(fitted.by_ref()).collect();
            paths.sort_by(|a, b| a.1.score.total_cmp(&b.1.score));
            let weights =
                paths.iter().map(|(_, fitted)| (fitted.share * (1u64 << 52) as f64) as u64);
            let shares = paths.iter().zip(apportion(choice.amount, weights));
            amounts.extend(shares.map(|(&(path, _), amount)| (choice.exit, path, amount)));
        }
        amounts
    }
}
