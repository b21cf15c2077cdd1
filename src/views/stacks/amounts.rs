//! Things that each have an amount of every event, and dividing whole numbers without losing any.

use crate::model::{Cost, Id, add_costs, typed_id};
use crate::views::matrix::Matrix;

/// Rare events would otherwise make a stack of every few misses.
const WEIGHT_OF_LATER_EVENTS: f64 = 0.1;

typed_id! {
    /// A position in [`Amounts`].
    pub Slot
}

/// Keys, each with a row of costs.
#[derive(Clone)]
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

    pub fn iter(&self) -> impl Iterator<Item = (&T, &[Cost])> + Clone {
        self.keys.iter().zip(self.slots().map(|slot| &self.costs[slot]))
    }

    pub fn sum(&self) -> Vec<Cost> {
        let mut sum = vec![0; self.costs.width()];
        self.iter().for_each(|(_, costs)| add_costs(&mut sum, costs));
        sum
    }

    pub fn slots(&self) -> impl Iterator<Item = Slot> + Clone + use<T> {
        (0..self.keys.len()).map(Slot::from_index)
    }

    #[inline]
    pub fn key(&self, slot: Slot) -> &T {
        &self.keys[slot.index()]
    }
}

/// Measures rows of costs against the totals of a whole profile.
pub struct Scale(Vec<f64>);

impl Scale {
    pub fn new(totals: &[Cost]) -> Self {
        Self(totals.iter().map(|&total| 1.0 / total.max(1) as f64).collect())
    }

    pub fn width(&self) -> usize {
        self.0.len()
    }

    pub fn first_total(&self) -> f64 {
        1.0 / self.0[0]
    }

    /// A cost as a share of its event's total.
    #[inline]
    pub fn share(&self, event: usize, cost: Cost) -> f64 {
        cost as f64 * self.0[event]
    }

    /// The largest share that a row has of any event, where those after the first count for less.
    #[inline]
    pub fn size(&self, costs: &[Cost]) -> f64 {
        let later = (1..costs.len())
            .fold(0.0, |most, event| f64::max(most, self.share(event, costs[event])));
        f64::max(self.share(0, costs[0]), later * WEIGHT_OF_LATER_EVENTS)
    }

    /// The slots with their sizes, largest first.
    pub fn ranked<T>(&self, amounts: &Amounts<T>) -> Vec<(Slot, f64)> {
        self.ranked_from(0.0, amounts)
    }

    /// The same for those of at least this size.
    pub fn ranked_from<T>(&self, least: f64, amounts: &Amounts<T>) -> Vec<(Slot, f64)> {
        let mut ranked: Vec<_> =
            amounts.slots().map(|it| (it, self.size(&amounts.costs[it]))).collect();
        ranked.retain(|&(_, size)| size >= least);
        // One number compares without a branch, and sizes order as their bits do.
        let key =
            |&(slot, size): &(Slot, f64)| u128::from(!size.to_bits()) << 64 | slot.index() as u128;
        ranked.sort_unstable_by_key(key);
        ranked
    }
}

/// Shares of `amount` in proportion to `weights`, which add up to it unless all weights are 0.
pub fn apportion(
    amount: Cost,
    weights: impl Iterator<Item = u64> + Clone,
) -> impl Iterator<Item = Cost> {
    apportion_rounding_at(amount, weights, 1 << 15)
}

/// Like [`apportion`], with this many 65,536ths added before each running sum is rounded down.
pub fn apportion_rounding_at(
    amount: Cost,
    weights: impl Iterator<Item = u64> + Clone,
    offset: u16,
) -> impl Iterator<Item = Cost> {
    let whole: u128 = weights.clone().map(u128::from).sum();
    // Leaves room for the product below.
    let shift = (u128::BITS - whole.leading_zeros()).saturating_sub(64);
    let (mut weight_so_far, mut given) = (0, 0);
    weights.map(move |weight| {
        if whole == amount as u128 {
            return weight as Cost;
        }
        weight_so_far += u128::from(weight);
        let due = (amount as u128 * (weight_so_far >> shift)
            + (((whole >> shift) * u128::from(offset)) >> 16))
            .checked_div(whole >> shift)
            .unwrap_or(0) as Cost;
        due - std::mem::replace(&mut given, due)
    })
}

/// A number from 0 to 1 as a weight for [`apportion`].
#[inline]
pub fn as_weight(share: f64) -> u64 {
    (share * (1u64 << 52) as f64) as u64
}
