//! Dividing sources among outlets where nothing tells which belong together.

use foldhash::HashMap;

use super::amounts::{Amounts, Scale, Slot};
use crate::model::{Cost, Id, add_costs};
use crate::views::matrix::{Matrix, is_zero};

/// A share of the profile that is worth a stack of its own.
const SIGNIFICANT: f64 = 1e-4;
/// How many of the largest are tried for one that has room in every event.
const TRIES: usize = 8;

/// Calls `give` once for each pair of a source and an outlet that has a share. Both sides must have
/// the same sum in every event.
///
/// Shares are proportional where they are significant. Of the rest the smallest goes whole to the
/// largest, so that there are few more pairs than sources and outlets, and the events share them.
pub fn split<S: Copy, O: Copy>(
    sources: &Amounts<S>,
    outlets: &Amounts<O>,
    scale: &Scale,
    mut give: impl FnMut(S, O, &[Cost]),
) {
    match (&sources.keys[..], &outlets.keys[..]) {
        (&[source], _) => {
            return outlets.iter().for_each(|(&outlet, costs)| give(source, outlet, costs));
        }
        (_, &[outlet]) => {
            return sources.iter().for_each(|(&source, costs)| give(source, outlet, costs));
        }
        _ => {}
    }
    let (mut from, mut to) = (Unshared::new(sources, scale), Unshared::new(outlets, scale));
    let (mut shares, mut significant) = (Amounts::new(scale.width()), HashMap::default());
    share_in_proportion(&mut from, &mut to, scale, |pair, costs| {
        significant.insert(pair, Slot::from_index(shares.keys.len()));
        shares.push_with(pair, costs);
    });
    let mut record = |pair: (Slot, Slot), costs: &[Cost]| match significant.get(&pair) {
        Some(&slot) => add_costs(&mut shares.costs[slot], costs),
        None => give(*sources.key(pair.0), *outlets.key(pair.1), costs),
    };
    let mut share = vec![0; scale.width()];
    while let (Some(&(_, source)), Some(&(_, outlet))) = (from.ranked.last(), to.ranked.last()) {
        if source <= outlet {
            from.give_smallest(&mut to, &mut share, |source, outlet, costs| {
                record((source, outlet), costs)
            });
        } else {
            to.give_smallest(&mut from, &mut share, |outlet, source, costs| {
                record((source, outlet), costs)
            });
        }
    }
    for (&(source, outlet), costs) in shares.iter() {
        give(*sources.key(source), *outlets.key(outlet), costs);
    }
}

/// What is left of one side.
struct Unshared {
    /// With the sizes that they had at first, largest first.
    ranked: Vec<(Slot, f64)>,
    costs: Matrix<Slot>,
    /// For each event, a position in `ranked` before which nothing has any of it left.
    open: Vec<usize>,
}

impl Unshared {
    fn new<T>(amounts: &Amounts<T>, scale: &Scale) -> Self {
        Self {
            ranked: scale.ranked(amounts),
            costs: amounts.costs.clone(),
            open: vec![0; scale.width()],
        }
    }

    fn significant(&self) -> Amounts<Slot> {
        let mut significant = Amounts::new(self.costs.width());
        for &(slot, _) in self.ranked.iter().take_while(|&&(_, size)| size >= SIGNIFICANT) {
            significant.push_with(slot, &self.costs[slot]);
        }
        significant
    }

    fn take(&mut self, slot: Slot, costs: &[Cost]) {
        self.costs[slot].iter_mut().zip(costs).for_each(|(left, cost)| *left -= cost);
    }

    /// Gives all of the smallest to as few of the other side as it can. `share` is room for a row.
    fn give_smallest(
        &mut self,
        other: &mut Self,
        share: &mut [Cost],
        mut record: impl FnMut(Slot, Slot, &[Cost]),
    ) {
        let Some((item, _)) = self.ranked.pop() else { return };
        while !is_zero(&self.costs[item]) {
            let taker = other.find_room(&self.costs[item]);
            for ((share, &cost), &room) in
                share.iter_mut().zip(&self.costs[item]).zip(&other.costs[taker])
            {
                *share = cost.min(room);
            }
            record(item, taker, share);
            self.take(item, share);
            other.take(taker, share);
        }
    }

    /// A large one that has room for these costs in as many events as any, and for some in one.
    fn find_room(&mut self, costs: &[Cost]) -> Slot {
        let mut start = (0, 0);
        for event in (0..costs.len()).filter(|&event| costs[event] > 0) {
            while self.costs[self.ranked[self.open[event]].0][event] == 0 {
                self.open[event] += 1;
            }
            start = start.max((self.open[event], event));
        }
        let (mut best, (position, scarce)) = (None, start);
        for &(slot, _) in self.ranked[position..].iter().take(TRIES) {
            let room = &self.costs[slot];
            let fits = costs.iter().zip(room).filter(|(cost, room)| cost <= room).count();
            if fits == costs.len() {
                return slot;
            }
            if room[scarce] > 0 && best.is_none_or(|(most, _)| fits > most) {
                best = Some((fits, slot));
            }
        }
        best.expect("the first has room in the scarce event").1
    }
}

fn share_in_proportion(
    sources: &mut Unshared,
    outlets: &mut Unshared,
    scale: &Scale,
    mut record: impl FnMut((Slot, Slot), &[Cost]),
) {
    let (large_sources, large_outlets) = (sources.significant(), outlets.significant());
    if large_sources.keys.is_empty() || large_outlets.keys.is_empty() {
        return;
    }
    let (mut wholes, mut share) = (vec![0; scale.width()], vec![0; scale.width()]);
    outlets.ranked.iter().for_each(|&(outlet, _)| add_costs(&mut wholes, &outlets.costs[outlet]));
    for (&source, has) in large_sources.iter() {
        for (&outlet, takes) in large_outlets.iter() {
            for event in 0..share.len() {
                let fair = has[event] as f64 * takes[event] as f64 / wholes[event].max(1) as f64;
                let left = sources.costs[source][event].min(outlets.costs[outlet][event]);
                share[event] = left.min(fair as Cost);
            }
            if scale.size(&share) < SIGNIFICANT {
                break;
            }
            record((source, outlet), &share);
            sources.take(source, &share);
            outlets.take(outlet, &share);
        }
    }
}
