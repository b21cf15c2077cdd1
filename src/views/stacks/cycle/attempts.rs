//! Drawing and weighting routes in turn, until each function has its inclusive cost.

use foldhash::HashMap;

use super::features::FeatureId;
use super::routes::{EntryId, Routes};
use super::weights::{Exit, Targets, Weighted, weigh};
use super::{Cycles, Entry};
use crate::error::Result;
use crate::limits::check_stack_count;
use crate::model::{Cost, IdVec};
use crate::views::flow::{ComponentId, EdgeId};
use crate::views::stacks::evidence::Evidence;

/// The number of walks that the whole profile's cost would get: at first, and then for each event
/// that is still off, in each further attempt.
const FIRST_WALKS: f64 = 2_000.0;
const SPARE_WALKS: [f64; 4] = [400.0, 1_500.0, 4_000.0, 30_000.0];
/// The weight of spare routes is this times the error without them.
const SPARE_WEIGHT: f64 = 0.06;

/// One attempt to draw the routes that a fit was missing.
struct Attempt<'a> {
    /// Those that are still off.
    events: &'a [usize],
    /// For each of them.
    walks: f64,
    /// That of the last fit, in the event that was furthest off.
    lack: &'a IdVec<FeatureId, f64>,
}

impl Cycles<'_> {
    /// Draws the routes that the plan lacks, weights all in each event, and draws more while any
    /// event is off.
    pub(super) fn meet_targets(
        &mut self,
        component: ComponentId,
        entries: &IdVec<EntryId, Entry>,
        exits: &mut [Exit],
        routes: &mut Routes,
    ) -> Result<Vec<Weighted>> {
        let (flow, width) = (self.evidence.flow, self.scale.width());
        let entered: IdVec<EntryId, _> = entries.iter().map(|it| it.packets.sum()).collect();
        self.features.enter(flow, component, entries.ids());
        self.draw_unplanned(component, exits, routes)?;
        let events: Vec<_> = (0..width).map(|event| (event, 0.0)).collect();
        let mut weighted = weigh(routes, exits, self.targets(&entered), &events);
        let first_errors: Vec<_> = weighted.iter().map(|it| it.error).collect();
        let mut lack = lack_of_worst(&weighted);

        // Where re-entry is not marked the targets are only bounds, and many walks do not help.
        let is_exact = flow.marks_reentry || flow.recorded.is_some();
        for walks in SPARE_WALKS.into_iter().take(if is_exact { SPARE_WALKS.len() } else { 1 }) {
            let off: Vec<_> = (0..width).filter(|&it| weighted[it].error > 1.0).collect();
            if off.is_empty() {
                break;
            }
            let attempt = Attempt { events: &off, walks, lack: &lack };
            self.draw_spare(component, entries, exits, routes, attempt)?;
            // The further off the plan is, the less it counts.
            let events: Vec<_> = off
                .iter()
                .map(|&event| (event, (first_errors[event] * SPARE_WEIGHT).min(1.0)))
                .collect();
            let fits = weigh(routes, exits, self.targets(&entered), &events);
            lack = lack_of_worst(&fits);
            for (&event, new) in off.iter().zip(fits) {
                if new.error < weighted[event].error {
                    weighted[event] = new;
                }
            }
        }
        Ok(weighted)
    }

    fn targets<'t>(&'t self, entered: &'t IdVec<EntryId, Vec<Cost>>) -> Targets<'t> {
        let Self { evidence: Evidence { flow, .. }, scale, inclusive, features, .. } = self;
        Targets { flow, features, scale, inclusive, entered }
    }

    /// Draws routes to each node in proportion to the cost that the plan does not bring there.
    fn draw_unplanned(
        &mut self,
        component: ComponentId,
        exits: &mut [Exit],
        routes: &mut Routes,
    ) -> Result<()> {
        let Self { scale, plan, walker, .. } = self;
        walker.choose_by(
            component,
            |edge| plan.left[edge].cost,
            |node, sources| {
                sources
                    .extend(plan.nodes[node].waiting.iter().map(|it| (it.route, it.arrival.cost)));
                sources.extend(&plan.nodes[node].stalled);
            },
        );
        for exit in exits.iter_mut().filter(|exit| exit.planned.is_empty() || exit.unplanned > 0.01)
        {
            walker.draw(
                routes,
                exit.node,
                exit.unplanned * scale.share(0, exit.costs[0]),
                FIRST_WALKS,
                &mut exit.drawn,
            );
            check_stack_count(routes.count())?;
        }
        Ok(())
    }

    /// Adds routes by the recorded costs of some events. The walks lean toward the functions that
    /// lack cost, and so find a rare route with a tenth of the number that it takes by chance.
    fn draw_spare(
        &mut self,
        component: ComponentId,
        entries: &IdVec<EntryId, Entry>,
        exits: &mut [Exit],
        routes: &mut Routes,
        Attempt { events, walks, lack }: Attempt,
    ) -> Result<()> {
        let Self { evidence: Evidence { flow, .. }, scale, walker, features, .. } = self;
        let size = |costs: &[Cost]| {
            events.iter().map(|&event| scale.share(event, costs[event])).sum::<f64>()
        };
        let mut at_node = HashMap::<_, Vec<_>>::default();
        entries.iter().for_each(|it| {
            at_node.entry(it.node).or_default().push((it.route, size(&it.packets.sum())))
        });
        let add_entries =
            |node, sources: &mut Vec<_>| sources.extend(at_node.get(&node).into_iter().flatten());
        let lean = |edge: EdgeId| lack[features.of_node[flow.edges[edge].from]].powi(2);
        walker.choose_by(component, |edge| size(&flow.weights[edge]) * lean(edge), add_entries);
        for exit in exits.iter_mut().filter(|exit| size(exit.costs) > 0.0) {
            walker.draw(routes, exit.node, size(exit.costs), walks, &mut exit.spare);
            check_stack_count(routes.count())?;
        }
        Ok(())
    }
}

fn lack_of_worst(events: &[Weighted]) -> IdVec<FeatureId, f64> {
    let worst = events.iter().max_by(|a, b| a.error.total_cmp(&b.error));
    worst.map(|it| it.lack.clone()).unwrap_or_default()
}
