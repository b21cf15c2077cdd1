//! The inferred paths of a whole graph, and how far they are from its inclusive costs.

use foldhash::HashMap;

use super::amounts::Scale;
use super::carry_over::{Carried, Keep, carry_over};
use super::evidence::{EVIDENT_SHARE, Evidence, Relays};
use super::infer::infer;
use super::pairing::pair_up;
use super::part_flow::{PartFlow, PartFlows, Variant};
use super::paths::{PathId, Paths};
use crate::error::Result;
use crate::model::{
    CallGraph, Cost, Deviation, FunctionId, Groups, Part, Profile, Visit, add_costs,
};

use crate::views::matrix::Matrix;
use crate::views::traversal::Inclusive;

/// The largest errors that are promised, as shares of the first event and of the others.
const PROMISED: [f64; 2] = [0.005, 0.015];

/// With this many paths, the two sides follow each other again only for a large misfit.
const MANY_PATHS: usize = 20_000;

/// By event and function, how much the paths have more than the inclusive cost in the graph.
type Errors = HashMap<(usize, Variant), Cost>;

pub struct Reconstruction {
    pub parts: Vec<Paths>,
    /// For each part.
    errors: Vec<Errors>,
    pub scale: Scale,
    /// The largest error of any function in each event, as a share of its total.
    worst: Vec<f64>,
    /// The share of the first event that is in unchanged code, and on other paths than in the guide.
    misfit: f64,
}

/// The other side of a difference.
type Guide<'a> = (&'a CallGraph, &'a Reconstruction);

pub fn reconstruct(profile: &Profile, graph: &CallGraph) -> Result<Reconstruction> {
    Reconstruction::new(profile, graph, None)
}

/// Both sides of a difference. The base follows the profile. Where the profile's paths of unchanged
/// code do not fit the base, they were a bad guess, and the two follow each other in turn.
pub fn reconstruct_both(
    profile: &Profile,
    [current, base]: [&CallGraph; 2],
) -> Result<[Reconstruction; 2]> {
    let first = reconstruct(profile, current)?;
    let second = follow(profile, base, (current, &first))?;
    let (graphs, mut sides) = ([current, base], [first, second]);
    for (side, other) in [(0, 1), (1, 0), (0, 1)] {
        let paths: usize = sides[other].parts.iter().map(|it| it.trie.count()).sum();
        if sides[other].misfit <= if paths < MANY_PATHS { 0.0 } else { PROMISED[0] } {
            break;
        }
        sides[side] = follow(profile, graphs[side], (graphs[other], &sides[other]))?;
    }
    Ok(sides)
}

/// Keeps as many of the guide's paths as the promises allow.
fn follow(profile: &Profile, graph: &CallGraph, guide: Guide) -> Result<Reconstruction> {
    for keep in [Keep::AllThatFit, Keep::Unchanged] {
        let found = Reconstruction::new(profile, graph, Some((guide, keep)))?;
        let is_close = |(event, &worst): (usize, &f64)| {
            worst <= PROMISED[event.min(1)].max(guide.1.worst[event] * 1.1)
        };
        if found.worst.iter().enumerate().all(is_close) {
            return Ok(found);
        }
    }
    reconstruct(profile, graph)
}

impl Reconstruction {
    fn new(profile: &Profile, graph: &CallGraph, guide: Option<(Guide, Keep)>) -> Result<Self> {
        let width = profile.events.len();
        let mut totals = vec![0; width];
        graph.costs().for_each(|(_, costs)| add_costs(&mut totals, costs));
        let mut found = Self {
            parts: Vec::new(),
            errors: Vec::new(),
            scale: Scale::new(&totals),
            worst: vec![0.0; width],
            misfit: 0.0,
        };
        let mut flows = PartFlows::new(graph, width);
        let mut guide = guide.map(|((other, known), keep)| {
            let threads = |graph: &CallGraph| {
                graph.parts.iter().map(|it| it.origin.thread).collect::<Vec<_>>()
            };
            let mut twins = vec![None; graph.parts.len()];
            pair_up(&mut twins, threads(graph), threads(other));
            (other, known, keep, twins, PartFlows::new(other, width))
        });
        for (position, part) in graph.parts.iter().enumerate() {
            let whole = flows.of(part);
            let carried = guide.as_mut().and_then(|(other, known, keep, twins, flows)| {
                let twin = twins[position]?;
                let guide = flows.of(&other.parts[twin]);
                Some((carry_over(&guide, &known.parts[twin], &whole, *keep), &known.errors[twin]))
            });
            found.add_part(profile, part, &whole, carried)?;
        }

        let mut errors = Errors::default();
        found
            .errors
            .iter()
            .flatten()
            .for_each(|(&key, error)| *errors.entry(key).or_default() += error);
        for (&(event, _), error) in &errors {
            found.worst[event] = found.worst[event].max(found.scale.share(event, error.abs()));
        }
        Ok(found)
    }

    fn add_part(
        &mut self,
        profile: &Profile,
        part: &Part,
        whole: &PartFlow,
        carried: Option<(Carried, &Errors)>,
    ) -> Result<()> {
        let wanted = whole.flow.inclusive_by_function();
        let (paths, rest, targets) = match carried {
            Some((carried, errors)) => {
                let targets = still_wanted(&wanted, &carried.paths, errors, whole);
                self.misfit += self.scale.share(0, carried.misfit);
                (carried.paths, Some(carried.rest), Some(targets))
            }
            None => (Paths::new(whole.flow.width), None, None),
        };
        let flow = rest.as_ref().unwrap_or(&whole.flow);
        let relays = Relays::find(flow, self.scale.first_total() * EVIDENT_SHARE);
        let evidence = Evidence { flow, part, symbols: &profile.symbols, relays: &relays };
        let paths =
            infer(evidence, whole, &self.scale, targets.as_ref().unwrap_or(&wanted), paths)?;

        let (got, mut errors) = (inclusive_costs(&paths, whole), Errors::default());
        for (function, &variant) in whole.functions.entries() {
            let excess =
                got[function].iter().zip(&wanted[function]).map(|(got, wanted)| got - wanted);
            errors.extend(
                excess
                    .enumerate()
                    .filter(|it| it.1 != 0)
                    .map(|(event, error)| ((event, variant), error)),
            );
        }
        self.parts.push(paths);
        self.errors.push(errors);
        Ok(())
    }

    /// The worst error in any event, unless there is none.
    pub fn deviation(&self, profile: &Profile) -> Option<Deviation> {
        let (share, event) =
            self.worst.iter().zip(&profile.events).rev().max_by(|a, b| a.0.total_cmp(b.0))?;
        (*share > 0.0)
            .then(|| Deviation { size: (share * 1e5).ceil() as u64, event: event.name.clone() })
    }
}

/// The inclusive costs that kept paths leave over. They repeat the guide's errors, which then make
/// no difference.
fn still_wanted(
    wanted: &Matrix<FunctionId>,
    kept: &Paths,
    errors: &Errors,
    whole: &PartFlow,
) -> Matrix<FunctionId> {
    let mut costs = inclusive_costs(kept, whole);
    for (function, &variant) in whole.functions.entries() {
        for (event, cost) in costs[function].iter_mut().enumerate() {
            let error = errors.get(&(event, variant)).unwrap_or(&0);
            *cost = (wanted[function][event].saturating_add(*error) - *cost).max(0);
        }
    }
    costs
}

/// The cost of the paths that pass each function of a flow.
fn inclusive_costs(paths: &Paths, part: &PartFlow) -> Matrix<FunctionId> {
    let flow = &part.flow;
    let own = Groups::<PathId, _>::new(
        paths.trie.count(),
        paths.own.keys.iter().copied().zip(paths.own.slots()),
    );
    let mut inclusive = Inclusive::new(flow.function_count, flow.width);
    let mut so_far = vec![0; flow.width];
    let function_of = |node| flow.nodes[part.node(node)].function;
    paths.trie.depth_first(
        |path| !own[path].is_empty(),
        |visit| match visit {
            Visit::Enter(path, step) => {
                inclusive.enter(function_of(step.node), &so_far);
                own[path].iter().for_each(|&slot| add_costs(&mut so_far, &paths.own.costs[slot]));
            }
            Visit::Leave(step) => inclusive.leave(function_of(step.node), &so_far),
        },
    );
    inclusive.costs
}
