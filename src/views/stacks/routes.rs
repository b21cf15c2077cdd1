//! The ways that cost takes through a cycle, from where it enters to where it leaves.

use foldhash::HashMap;

use super::fit::{Problem, Trait, sum_by_feature};
use super::split::{Amounts, apportion};
use super::walks::{PathId, Paths, Turn, Walker};
use crate::error::Result;
use crate::io::parallel;
use crate::limits::check_stack_count;
use crate::model::{Cost, FunctionId, Id, IdVec, NodeId, Table, Visit, typed_id};
use crate::views::flow::{ComponentId, Flow};
use crate::views::matrix::Matrix;

/// How many walks an event's whole total is spread over.
const WALKS: f64 = 6000.0;
const WALKS_IN_RETRY: f64 = 30_000.0;
/// The error, as a part of the total, past which a cycle is tried again with more walks.
const TOLERABLE_ERROR: f64 = 0.003;
/// A demand below this part of a walk's share gets one path, which is not weighted.
const LIGHT: f64 = 0.3;
/// With fewer paths than this in a cycle, threads cost more than they save.
const PATHS_FOR_THREADS: usize = 20_000;

typed_id!(pub FeatureId);

/// Something whose share of the cost is known, and that a path has or lacks.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Feature {
    Passes(FunctionId),
    EntersAt(NodeId),
}

#[derive(Clone, Copy)]
pub struct Route {
    pub entry: NodeId,
    pub path: PathId,
    pub exit: NodeId,
}

pub struct Routes {
    pub paths: Paths,
    costs: Amounts<Route>,
    /// A function, an event, and the cost on the routes that pass the function.
    pub passing: Vec<(FunctionId, usize, Cost)>,
}

/// The cost of one event on one path.
#[derive(Clone, Copy)]
struct Share {
    exit: NodeId,
    path: PathId,
    amount: Cost,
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
    fixed: Vec<Share>,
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
        walker.enter(component);
        let mut best = Attempt::new(walker, component, demand, inclusive, WALKS)?;
        // Where re-entry is not marked the targets are only bounds, and more walks do not help.
        if best.error > TOLERABLE_ERROR && walker.marks_reentry {
            walker.forget_paths(component);
            let second = Attempt::new(walker, component, demand, inclusive, WALKS_IN_RETRY)?;
            best = if second.error < best.error { second } else { best };
        }

        let Attempt { paths, shares, traits, .. } = best;
        let entry_of =
            |&entry: &NodeId, turn| if let Turn::Enter(node) = turn { node } else { entry };
        let entries = paths.inherit(NodeId::default(), entry_of);
        let (mut costs, mut row_of) =
            (Amounts::new(shares.len()), IdVec::filled(None, paths.count()));
        for (event, shares) in shares.iter().enumerate() {
            for &Share { exit, path, amount } in shares.iter().filter(|share| share.amount > 0) {
                let slot = *row_of[path]
                    .get_or_insert_with(|| costs.push(Route { entry: entries[path], path, exit }));
                costs.costs[slot][event] += amount;
            }
        }
        let passing = shares.iter().enumerate().flat_map(|(event, shares)| {
            traits.passing(shares).map(move |(function, cost)| (function, event, cost))
        });
        Ok(Self { paths, costs, passing: passing.collect() })
    }

    /// Each route with its cost in every event.
    pub fn iter(&self) -> impl Iterator<Item = (&Route, &[Cost])> {
        self.costs.iter()
    }
}

/// Paths, and each event's cost divided among them.
struct Attempt {
    paths: Paths,
    traits: Traits,
    shares: Vec<Vec<Share>>,
    /// The worst error in a feature, as a part of the profile's total. Events after the first, whose
    /// promise is looser, count for less.
    error: f64,
}

impl Attempt {
    fn new(
        walker: &mut Walker,
        component: ComponentId,
        demand: &Matrix<NodeId>,
        inclusive: &Matrix<FunctionId>,
        walks: f64,
    ) -> Result<Self> {
        let (flow, mut paths) = (walker.flow, Paths::default());
        let drawn = draw(walker, component, demand, &mut paths, walks)?;
        let traits = Traits::of(flow, &paths);
        let [leaving, _] = flow.throughput(component);

        let share_out = |&(event, drawn): &(usize, &Drawn)| {
            let target = |&feature: &Feature| match feature {
                Feature::Passes(function) => inclusive[function][event] as f64,
                Feature::EntersAt(node) => {
                    let outside =
                        flow.incoming[node].iter().filter(|&&edge| !flow.is_internal(edge));
                    let called: f64 = outside.map(|&edge| flow.weights[edge][event] as f64).sum();
                    called + flow.surplus(node, event) as f64
                }
            };
            let whole = leaving[event].max(1) as f64;
            let (shares, error) =
                drawn.share_out(&traits, &traits.features.map(|feature| target(feature) / whole));
            let importance = if event == 0 { 1.0 } else { 1.0 / 3.0 };
            (shares, error * importance * whole / flow.totals[event].max(1) as f64)
        };
        let is_large = flow.width > 1 && paths.count() > PATHS_FOR_THREADS;
        let by_event: Vec<_> = drawn.iter().enumerate().collect();
        let (shares, errors): (_, Vec<_>) =
            parallel::map(&by_event, is_large, share_out).into_iter().unzip();
        Ok(Self { paths, traits, shares, error: errors.into_iter().fold(0.0, f64::max) })
    }
}

/// Draws paths to each node in proportion to its demand. Small demands of all events share one.
fn draw(
    walker: &mut Walker,
    component: ComponentId,
    demand: &Matrix<NodeId>,
    paths: &mut Paths,
    walks: f64,
) -> Result<Vec<Drawn>> {
    let flow = walker.flow;
    let mut drawn: Vec<Drawn> = (0..flow.width).map(|_| Drawn::default()).collect();
    for &exit in &flow.members[component] {
        let share = |event: usize| demand[exit][event] as f64 / flow.totals[event] as f64;
        let events = || (0..flow.width).filter(|&event| demand[exit][event] > 0);
        let is_light = |event: &usize| share(*event) * walks < LIGHT;

        if let Some(main) = events().filter(is_light).max_by(|&a, &b| share(a).total_cmp(&share(b)))
        {
            let path = walker.draw_light(paths, exit, main, share(main), LIGHT / walks);
            events().filter(is_light).for_each(|event| {
                drawn[event].fixed.push(Share { exit, path, amount: demand[exit][event] })
            });
        }
        for event in events().filter(|event| !is_light(event)) {
            let count = (share(event) * walks) as usize + 2;
            let mut found: Vec<_> = (0..count).map(|_| walker.draw(paths, exit, event)).collect();
            found.sort_unstable();
            let paths =
                found.chunk_by(|a, b| a == b).map(|same| (same[0], same.len() as u32)).collect();
            drawn[event].choices.push(Choice { exit, amount: demand[exit][event], paths });
        }
        check_stack_count(paths.count())?;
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
        let (mut depths, mut open) = (HashMap::<FunctionId, u32>::default(), Vec::new());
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

    /// The cost of the shares whose paths pass each function.
    fn passing(&self, shares: &[Share]) -> impl Iterator<Item = (FunctionId, Cost)> {
        let (mut by_node, mut sums) = (vec![0; self.nodes.len()], vec![0; self.features.len()]);
        shares.iter().for_each(|share| by_node[self.of_path[share.path] as usize] += share.amount);
        sum_by_feature(&self.nodes, &mut by_node, &mut sums);
        self.features.iter().zip(sums).filter_map(|((_, &feature), cost)| match feature {
            Feature::Passes(function) => Some((function, cost)),
            Feature::EntersAt(_) => None,
        })
    }

    fn add(&mut self, parent: u32, feature: Feature) -> u32 {
        self.nodes.push(Trait { parent, feature: self.features.intern(feature).index() as u32 });
        self.nodes.len() as u32 - 1
    }
}

impl Drawn {
    /// Divides each choice's amount among its paths, so that each feature gets close to its target
    /// share of the whole. Also returns the largest distance from a target.
    fn share_out(&self, traits: &Traits, targets: &[f64]) -> (Vec<Share>, f64) {
        let (choices, mut shares) = (&self.choices, self.fixed.clone());
        let amounts = choices
            .iter()
            .map(|choice| choice.amount)
            .chain(shares.iter().map(|share| share.amount));
        let whole = amounts.sum::<Cost>().max(1) as f64;
        let mut problem = Problem::new(&traits.nodes, targets.to_vec());
        for share in &shares {
            problem.add_fixed(traits.of_path[share.path], share.amount as f64 / whole);
        }
        for choice in choices {
            let candidates =
                choice.paths.iter().map(|&(path, times)| (traits.of_path[path], f64::from(times)));
            problem.add_choice(choice.amount as f64 / whole, candidates);
        }

        let (fitted, error) = problem.solve();
        let mut fitted = fitted.into_iter();
        for &Choice { exit, amount, ref paths } in choices {
            // Paths with the same features have the same score, and rounding keeps their sum.
            let mut paths: Vec<_> =
                paths.iter().map(|&(path, _)| path).zip(fitted.by_ref()).collect();
            paths.sort_by(|a, b| a.1.score.total_cmp(&b.1.score));
            let weights =
                paths.iter().map(|(_, fitted)| (fitted.share * (1u64 << 52) as f64) as u64);
            let amounts = paths.iter().zip(apportion(amount, weights));
            shares.extend(amounts.map(|(&(path, _), amount)| Share { exit, path, amount }));
        }
        (shares, error)
    }
}
