//! Weighting the routes through a cycle, so that each function has its inclusive cost.

use super::fit::{Problem, Trait};
use super::routes::{EntryId, RouteId, Routes, Turn};
use crate::io::parallel;
use crate::model::{Cost, FunctionId, Id, IdVec, NodeId, Table, Visit, typed_id};
use crate::views::flow::{ComponentId, Flow};
use crate::views::matrix::Matrix;
use crate::views::stacks::amounts::{Scale, apportion_rounding_at, as_weight};

/// A fit whose error is above this part of the profile's total is worth another attempt. Events after
/// the first, whose promise is looser, may have three times as much.
const TOLERABLE_ERROR: f64 = 0.0033;

/// The golden ratio of 65,536, whose multiples are spread evenly.
const GOLDEN_STEP: u16 = 40_503;
/// With fewer routes than this in a cycle, threads cost more than they save.
const ROUTES_FOR_THREADS: usize = 20_000;

typed_id!(pub FeatureId);

/// Something whose cost is known, and that a route has or lacks.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Feature {
    Passes(FunctionId),
    EntersAt(EntryId),
}

/// The cost that leaves a cycle at one node, and the routes that may bring it there.
pub struct Exit<'a> {
    pub node: NodeId,
    pub costs: &'a [Cost],
    /// With the part of the cost that the plan gives each.
    pub planned: Vec<(RouteId, f64)>,
    /// The part that the drawn routes share equally.
    pub unplanned: f64,
    pub drawn: Vec<RouteId>,
    /// Drawn with no regard to the plan, for events whose costs the others cannot meet.
    pub spare: Vec<RouteId>,
}

/// The costs that routes should add up to.
#[derive(Clone, Copy)]
pub struct Targets<'a> {
    pub flow: &'a Flow,
    pub component: ComponentId,
    pub scale: &'a Scale,
    pub inclusive: &'a Matrix<FunctionId>,
    pub entered: &'a IdVec<EntryId, Vec<Cost>>,
}

impl Exit<'_> {
    /// The distinct routes, each with its weight. The spare ones have `spare` against 1 for the others.
    fn candidates(&self, spare: f64, is_possible: &IdVec<RouteId, bool>) -> Vec<(RouteId, f64)> {
        let each = self.unplanned.max(1e-9) / self.drawn.len().max(1) as f64;
        let mut all = self.planned.clone();
        all.extend(self.drawn.iter().map(|&route| (route, each)));

        all.extend(self.spare.iter().map(|&route| (route, spare / self.spare.len() as f64)));
        if all.iter().any(|&(route, _)| is_possible[route]) {
            all.retain(|&(route, _)| is_possible[route]);
        }
        all.sort_by_key(|&(route, _)| route);
        let add_up = |same: &[(RouteId, f64)]| (same[0].0, same.iter().map(|it| it.1).sum());
        all.chunk_by(|a, b| a.0 == b.0).map(add_up).collect()
    }
}

/// One event's costs by route.
pub struct Weighted {
    pub costs: Vec<(RouteId, Cost)>,
    /// The worst in a target, as a multiple of what is tolerable.
    pub error: f64,
}

/// Divides each exit's cost in these events among its routes. Each event comes with the weight that
/// spare routes have in it.
pub fn weigh(
    routes: &Routes,
    exits: &[Exit],
    targets: Targets,
    events: &[(usize, f64)],
) -> Vec<Weighted> {
    let Targets { flow, component, .. } = targets;
    let mut traits = Traits::of(flow, routes);
    // A function that no route passes has a target too.
    for &node in &flow.members[component] {
        traits.features.intern(Feature::Passes(flow.nodes[node].function));
    }
    let is_large = events.len() > 1 && routes.count() > ROUTES_FOR_THREADS;
    parallel::map(events, is_large, |&event| weigh_event(routes, &traits, exits, targets, event))
}

fn weigh_event(
    routes: &Routes,
    traits: &Traits,
    exits: &[Exit],
    targets: Targets,
    (event, spare): (usize, f64),
) -> Weighted {
    let whole = exits.iter().map(|exit| exit.costs[event]).sum::<Cost>().max(1);
    let target = |&feature: &Feature| match feature {
        Feature::Passes(function) => targets.inclusive[function][event],
        Feature::EntersAt(entry) => targets.entered[entry][event],
    };
    let shares = traits.features.map(|feature| target(feature) as f64 / whole as f64);
    let mut problem = Problem::new(&traits.nodes, shares.to_vec());
    // No cost takes a call that had none of this event.
    let is_possible = routes.inherit(true, |&so_far, turn| match turn {
        Turn::Enter(entry, _) => targets.entered[entry][event] > 0,
        Turn::Call(edge) => so_far && targets.flow.weights[edge][event] > 0,
    });
    let (mut costs, mut choices) = (Vec::new(), Vec::new());
    for exit in exits.iter().filter(|exit| exit.costs[event] > 0) {
        let (cost, routes) = (exit.costs[event], exit.candidates(spare, &is_possible));
        let weight = cost as f64 / whole as f64;
        if let [(only, _)] = routes[..] {
            problem.add_fixed(traits.of_route[only], weight);
            costs.push((only, cost));
        } else {
            problem.add_choice(
                weight,
                routes.iter().map(|&(route, prior)| (traits.of_route[route], prior)),
            );
            choices.push((cost, routes));
        }
    }
    // The errors of several cycles add up, so a small one gets only a part.
    let share = targets.scale.share(event, whole);
    let tolerable =
        TOLERABLE_ERROR * if event == 0 { 1.0 } else { 3.0 } * (share * 2.0).clamp(0.3, 1.0)
            / share;
    let is_entry =
        |feature| matches!(traits.features[FeatureId::from_index(feature)], Feature::EntersAt(_));
    let (fitted, error) = problem.solve(tolerable * 0.6, is_entry);

    let mut fitted = fitted.into_iter();
    // Costs of one or two would all go to their likeliest routes if they were rounded alike.
    let offsets =
        std::iter::successors(Some(1_u16 << 15), |offset| Some(offset.wrapping_add(GOLDEN_STEP)));
    for ((cost, routes), offset) in choices.into_iter().zip(offsets) {
        let mut routes: Vec<_> =
            routes.into_iter().map(|(route, _)| route).zip(&mut fitted).collect();
        // Routes with the same features have the same score, and rounding keeps their sum.
        routes.sort_by(|a, b| a.1.score.total_cmp(&b.1.score));
        let amounts = apportion_rounding_at(
            cost,
            routes.iter().map(|(_, fitted)| as_weight(fitted.share)),
            offset,
        );
        costs.extend(
            routes.iter().map(|&(route, _)| route).zip(amounts).filter(|&(_, amount)| amount > 0),
        );
    }
    Weighted { costs, error: error / tolerable }
}

/// The features of every route, as a tree in which each node adds one that the path lacked.
struct Traits {
    features: Table<FeatureId, Feature>,
    /// Node 0 is the root.
    nodes: Vec<Trait>,
    of_route: IdVec<RouteId, u32>,
}

impl Traits {
    fn of(flow: &Flow, paths: &Routes) -> Self {
        let mut traits = Self {
            features: Table::default(),
            nodes: vec![Trait::default()],
            of_route: IdVec::filled(0, paths.count()),
        };
        // How often the route so far has each feature, and its turns with their nodes and features.
        let (mut counts, mut open) = (IdVec::<FeatureId, u32>::default(), Vec::new());
        paths.depth_first(
            |_| true,
            |visit| match visit {
                Visit::Enter(path, turn) => {
                    let mut node = open.last().map_or(0, |&(node, _)| node);
                    if let Turn::Enter(entry, _) = turn {
                        let enters = traits.features.intern(Feature::EntersAt(entry));
                        node = traits.add(node, enters);
                    }
                    let passes = traits
                        .features
                        .intern(Feature::Passes(flow.nodes[turn.node(flow)].function));
                    counts.grow_to(traits.features.len());
                    counts[passes] += 1;
                    if counts[passes] == 1 {
                        node = traits.add(node, passes);
                    }
                    traits.of_route[path] = node;
                    open.push((node, passes));
                }
                Visit::Leave(_) => {
                    let (_, passes) = open.pop().expect("it was entered");
                    counts[passes] -= 1;
                }
            },
        );
        traits
    }

    fn add(&mut self, parent: u32, feature: FeatureId) -> u32 {
        self.nodes.push(Trait { parent, feature: feature.index() as u32 });
        self.nodes.len() as u32 - 1
    }
}
