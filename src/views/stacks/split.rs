//! Dividing whole numbers without losing any.

use std::cmp::Reverse;

use foldhash::HashMap;

use crate::model::{Cost, Id, typed_id};
use crate::views::matrix::Matrix;

/// A pair's share is proportional if it is more than this part of the profile's total.
const SIGNIFICANT_PART: Cost = 10_000;

/// Shares of `amount` in proportion to `weights`, which add up to it unless all weights are 0.
pub fn apportion(
    amount: Cost,
    weights: impl Iterator<Item = u64> + Clone,
) -> impl Iterator<Item = Cost> {
    let whole: u128 = weights.clone().map(u128::from).sum();
    // Leaves room for the product below.
    let shift = (u128::BITS - whole.leading_zeros()).saturating_sub(64);
    let (mut weight_so_far, mut given) = (0, 0);
    weights.map(move |weight| {
        weight_so_far += u128::from(weight);
        let due = (amount as u128 * (weight_so_far >> shift) + (whole >> shift) / 2)
            .checked_div(whole >> shift)
            .unwrap_or(0) as Cost;
        due - std::mem::replace(&mut given, due)
    })
}

typed_id! {
    /// A position in [`Amounts`].
    pub Slot
}

/// Things that each have an amount of every event.
pub struct Amounts<T> {
    pub keys: Vec<T>,
    pub costs: Matrix<Slot>,
}

impl<T> Amounts<T> {
    pub fn new(width: usize) -> Self {
        Self { keys: Vec::new(), costs: Matrix::zeroed(0, width) }
    }

    /// Adds a key with no amounts.
    #[inline]
    pub fn push(&mut self, key: T) -> Slot {
        let slot = Slot::from_index(self.keys.len());
        self.keys.push(key);
        self.costs.grow_to(slot);
        slot
    }

    #[inline]
    pub fn push_with(&mut self, key: T, costs: &[Cost]) {
        self.keys.push(key);
        self.costs.push(costs);
    }

    pub fn clear(&mut self) {
        self.keys.clear();
        self.costs.clear();
    }

    pub fn iter(&self) -> impl Iterator<Item = (&T, &[Cost])> {
        self.keys.iter().zip(self.slots().map(|slot| &self.costs[slot]))
    }

    fn slots(&self) -> impl Iterator<Item = Slot> + use<T> {
        (0..self.keys.len()).map(Slot::from_index)
    }

    /// The slots, largest first, by their largest share of any event.
    fn by_size(&self, totals: &[Cost]) -> Vec<Slot> {
        let share = |(&cost, &total): (&Cost, &Cost)| (cost as f32 / total.max(1) as f32).to_bits();
        let mut slots: Vec<_> = self.slots().collect();
        slots.sort_by_cached_key(|&slot| {
            Reverse(self.costs[slot].iter().zip(totals).map(share).max())
        });
        slots
    }

    /// The slots in `order` that have any of an event, with their amounts.
    fn column(&self, order: &[Slot], event: usize) -> Vec<(Slot, Cost)> {
        order
            .iter()
            .map(|&slot| (slot, self.costs[slot][event]))
            .filter(|&(_, cost)| cost > 0)
            .collect()
    }
}

/// Divides the sources among the outlets, which have the same sum in every event. `give` is called
/// once for each pair with a share, source by source.
///
/// Shares are proportional where they are significant, and the rest is matched largest to largest,
/// so there are few more pairs than sources and outlets.
pub fn split<S: Copy, O: Copy, E>(
    sources: &Amounts<S>,
    outlets: &Amounts<O>,
    totals: &[Cost],
    mut give: impl FnMut(S, O, &[Cost]) -> Result<(), E>,
) -> Result<(), E> {
    match (&sources.keys[..], &outlets.keys[..]) {
        (&[source], _) => {
            return outlets.iter().try_for_each(|(&outlet, costs)| give(source, outlet, costs));
        }
        (_, &[outlet]) => {
            return sources.iter().try_for_each(|(&source, costs)| give(source, outlet, costs));
        }
        _ => {}
    }
    let (source_order, outlet_order) = (sources.by_size(totals), outlets.by_size(totals));
    let (mut shares, mut slots) = (Amounts::new(totals.len()), HashMap::default());
    for (event, total) in totals.iter().enumerate() {
        let (mut sources, mut outlets) =
            (sources.column(&source_order, event), outlets.column(&outlet_order, event));
        let mut record = |pair: (Slot, Slot), share: Cost| {
            let slot = *slots.entry(pair).or_insert_with(|| shares.push(pair));
            shares.costs[slot][event] += share;
        };
        share_in_proportion(
            &mut sources,
            &mut outlets,
            (total / SIGNIFICANT_PART).max(1),
            &mut record,
        );
        share_in_order(&mut sources, &mut outlets, &mut record);
    }
    let mut order: Vec<_> = shares.slots().collect();
    order.sort_unstable_by_key(|slot| shares.keys[slot.index()]);
    order.into_iter().try_for_each(|slot| {
        let (source, outlet) = shares.keys[slot.index()];
        give(sources.keys[source.index()], outlets.keys[outlet.index()], &shares.costs[slot])
    })
}

fn share_in_proportion(
    sources: &mut [(Slot, Cost)],
    outlets: &mut [(Slot, Cost)],
    least: Cost,
    record: &mut impl FnMut((Slot, Slot), Cost),
) {
    let whole: i128 = sources.iter().map(|source| i128::from(source.1)).sum();
    let mut large: Vec<_> = outlets
        .iter_mut()
        .filter(|outlet| outlet.1 >= least)
        .map(|outlet| (outlet.1, outlet))
        .collect();
    large.sort_by_key(|&(size, _)| Reverse(size));
    for (source, left) in sources.iter_mut().filter(|source| source.1 >= least) {
        let source_size = i128::from(*left);
        for (outlet_size, (outlet, room)) in &mut large {
            let share = (source_size * i128::from(*outlet_size) / whole) as Cost;
            if share < least {
                break;
            }
            record((*source, *outlet), share);
            *left -= share;
            *room -= share;
        }
    }
}

fn share_in_order(
    sources: &mut [(Slot, Cost)],
    outlets: &mut [(Slot, Cost)],
    record: &mut impl FnMut((Slot, Slot), Cost),
) {
    let mut outlets = outlets.iter_mut().filter(|outlet| outlet.1 > 0).peekable();
    for (source, left) in sources {
        while *left > 0
            && let Some((outlet, room)) = outlets.peek_mut()
        {
            let share = (*left).min(*room);
            record((*source, *outlet), share);
            *left -= share;
            *room -= share;
            outlets.next_if(|outlet| outlet.1 == 0);
        }
    }
}
