//! Weighting the routes through a cycle, so that each function has its inclusive cost.

use super::features::{Feature, FeatureId, Features, Traits};
use super::fit::{Problem, Solution};
use super::routes::{EntryId, RouteId, Routes, Turn};
use crate::io::parallel;
use crate::model::{Cost, FunctionId, Id, IdVec, NodeId};
use crate::views::flow::Flow;
use crate::views::matrix::Matrix;
use crate::views::stacks::amounts::{Scale, apportion_rounding_at, as_weight};

/// A fit whose error is above this part of the profile's total is worth another attempt. Events after
/// the first, whose promise is looser, may have three times as much.
const TOLERABLE_ERROR: f64 = 0.0033;

/// The golden ratio of 65,536, whose multiples are spread evenly.
const GOLDEN_STEP: u16 = 40_503;
/// With fewer routes than this in a cycle, threads cost more than they save.
const ROUTES_FOR_THREADS: usize = 20_000;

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
    pub features: &'a Features,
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
    /// For each feature, the odds that cost should have it over the odds that it does.
    pub lack: IdVec<FeatureId, f64>,
}

/// Divides each exit's cost in these events among its routes. Each event comes with the weight that
/// spare routes have in it.
pub fn weigh(
    routes: &Routes,
    exits: &[Exit],
    targets: Targets,
    events: &[(usize, f64)],
) -> Vec<Weighted> {
    let traits = Traits::of(targets.flow, targets.features, routes);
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
    let features = &targets.features.all;
    let shares: Vec<_> = features.iter().map(|it| target(it) as f64 / whole as f64).collect();
    let mut problem = Problem::new(&traits.nodes, &shares);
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
        |feature| matches!(features[FeatureId::from_index(feature)], Feature::EntersAt(_));
    let Solution { fitted, excess, error } = problem.solve(tolerable * 0.6, is_entry);
    let odds = |share: f64| (share.max(0.0) + tolerable) / ((1.0 - share).max(0.0) + tolerable);
    let lack = shares.iter().zip(excess).map(|(&share, excess)| odds(share) / odds(share + excess));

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
    Weighted { costs, error: error / tolerable, lack: lack.collect() }
}
