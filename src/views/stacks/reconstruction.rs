//! The inferred paths of a whole graph, or of both sides of a difference.

use std::sync::OnceLock;

use super::amounts::Scale;
use super::audit::{Audit, Errors, Wanted};
use super::carry_over::{Carried, Keep, carry_over};
use super::evidence::{EVIDENT_SHARE, Evidence, Relays};
use super::infer::infer;
use super::pairing::pair_up;
use super::part_flow::{PartFlow, PartFlows};
use super::paths::Paths;
use crate::error::Result;
use crate::model::{CallGraph, Cost, Deviation, Event, Part, Profile};

/// The largest errors that are promised, as shares of the first event and of the others.
const PROMISED: [f64; 2] = [0.005, 0.015];

/// With this many paths, the two sides follow each other again only for a large misfit.
const MANY_PATHS: usize = 20_000;

pub struct Reconstruction {
    pub parts: Vec<Paths>,
    pub scale: Scale,
    /// For each part.
    wanted: Vec<Wanted>,
    audit: OnceLock<Audit>,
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
            worst <= PROMISED[event.min(1)].max(guide.1.audit().worst[event] * 1.1)
        };
        if found.audit().worst.iter().enumerate().all(is_close) {
            return Ok(found);
        }
    }
    reconstruct(profile, graph)
}

impl Reconstruction {
    fn new(profile: &Profile, graph: &CallGraph, guide: Option<(Guide, Keep)>) -> Result<Self> {
        let width = profile.events.len();
        let magnitude =
            |part: &Part, event| part.costs.magnitudes().get(event).map_or(0, |&it| it as Cost);
        let total = |event| graph.parts.iter().map(|part| magnitude(part, event)).sum();
        let totals: Vec<Cost> = (0..width).map(total).collect();
        let mut found = Self {
            parts: Vec::new(),
            scale: Scale::new(&totals),
            wanted: Vec::new(),
            audit: OnceLock::new(),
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
                let carried = carry_over(&guide, &known.parts[twin], &whole, *keep);
                Some((carried, &known.audit().errors[twin]))
            });
            found.add_part(profile, part, &whole, carried)?;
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
        let wanted = Wanted::of(whole);
        let (paths, rest, targets) = match carried {
            Some((carried, errors)) => {
                let targets = wanted.left_by(&carried.paths, errors, whole);
                self.misfit += self.scale.share(0, carried.misfit);
                (carried.paths, Some(carried.rest), Some(targets))
            }
            None => (Paths::new(whole.flow.width), None, None),
        };
        let flow = rest.as_ref().unwrap_or(&whole.flow);
        let relays = Relays::find(flow, self.scale.first_total() * EVIDENT_SHARE);
        let evidence = Evidence { flow, part, symbols: &profile.symbols, relays: &relays };
        let targets = targets.as_ref().unwrap_or(&wanted.costs);
        self.parts.push(infer(evidence, whole, &self.scale, targets, paths)?);
        self.wanted.push(wanted);
        Ok(())
    }

    fn audit(&self) -> &Audit {
        self.audit.get_or_init(|| Audit::new(&self.parts, &self.wanted, &self.scale))
    }

    /// The worst error in any event, unless there is none.
    pub fn deviation(&self, events: &[Event]) -> Option<Deviation> {
        let (share, event) =
            self.audit().worst.iter().zip(events).rev().max_by(|a, b| a.0.total_cmp(b.0))?;
        (*share > 0.0)
            .then(|| Deviation { size: (share * 1e5).ceil() as u64, event: event.name.clone() })
    }
}
