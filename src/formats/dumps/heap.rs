//! The records of one heap dump, scaled from a sample to the whole heap.

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::address_stacks::AddressStacks;
use super::syntax::{Blocks, Counts};
use crate::error::Result;
use crate::model::{
    Cost, HeapEvent, OriginId, Sample, StackBatch, StackId, StacksBuilder, overflow,
};

/// In the order of the columns.
pub const EVENTS: [HeapEvent; 4] = [
    HeapEvent::InuseSpace,
    HeapEvent::InuseObjects,
    HeapEvent::AllocSpace,
    HeapEvent::AllocObjects,
];

/// Amounts are in fixed point, so that exact ones stay exact and scaled ones keep their fractions.
type Amount = u128;
const ONE: Amount = 1 << 32;

#[derive(Default)]
pub struct Heap {
    /// The mean number of bytes between samples. At most 1 if every block is there.
    pub interval: u64,
    /// Whether any record has a cumulative count.
    pub has_cumulative: bool,
    batch: StackBatch<Counts>,
    stacks: IndexMap<StackId, [Amount; 4], RandomState>,
}

impl Heap {
    pub fn new(interval: u64) -> Self {
        Self { interval, ..Self::default() }
    }

    pub fn is_sampled(&self) -> bool {
        self.interval > 1
    }

    /// Adds a record whose stack is these return addresses, innermost first.
    pub fn push(
        &mut self,
        addresses: &[u64],
        counts: Counts,
        stacks: &mut AddressStacks,
    ) -> Result<()> {
        if self.batch.is_full() {
            self.enter_batch(stacks);
        }
        self.batch.push(addresses, counts)
    }

    /// Must follow the last record.
    pub fn enter_batch(&mut self, stacks: &mut AddressStacks) {
        let entered = stacks.enter(&mut self.batch);
        self.stacks.reserve(entered.len());
        for (stack, counts) in entered {
            self.add(stacks.or_unknown(stack), counts);
        }
    }

    pub fn add(&mut self, stack: StackId, counts: Counts) {
        let amounts = [self.unsampled(counts.live), self.unsampled(counts.cumulative)];
        if amounts == [[0; 2]; 2] {
            return;
        }
        self.has_cumulative |= counts.cumulative != Blocks::default();
        let sums = self.stacks.entry(stack).or_default();
        for (sum, &amount) in sums.iter_mut().zip(amounts.as_flattened()) {
            *sum = sum.saturating_add(amount);
        }
    }

    /// The bytes and the blocks that these stand for. A block of `s` bytes is sampled with the
    /// probability `1 - exp(-s / interval)`.
    fn unsampled(&self, Blocks { count, bytes }: Blocks) -> [Amount; 2] {
        if !self.is_sampled() || count == 0 || bytes == 0 {
            return [bytes, count].map(|exact| Amount::from(exact) * ONE);
        }
        let probability = -(-(bytes as f64 / count as f64) / self.interval as f64).exp_m1();
        [bytes, count].map(|sampled| (sampled as f64 / probability * ONE as f64) as Amount)
    }

    /// Each stack's bytes are rounded alone, so that a stack which is the same in two dumps shows no
    /// change. Counts are too small for that: what rounding takes from one goes to the next.
    pub fn add_to(self, builder: &mut StacksBuilder, origin: OriginId) -> Result<()> {
        let (mut live_fraction, mut cumulative_fraction) = (ONE / 2, ONE / 2);
        for (stack, [live_bytes, live, all_bytes, all]) in self.stacks {
            let costs = [
                whole_part(live_bytes, &mut (ONE / 2))?,
                whole_part(live, &mut live_fraction)?,
                whole_part(all_bytes, &mut (ONE / 2))?,
                whole_part(all, &mut cumulative_fraction)?,
            ];
            let columns = if self.has_cumulative { costs.len() } else { 2 };
            builder.add(Sample { stack, origin, ..Sample::default() }, &costs[..columns])?;
        }
        Ok(())
    }
}

/// That of an amount plus a fraction, which becomes what is left over.
fn whole_part(amount: Amount, fraction: &mut Amount) -> Result<Cost> {
    let sum = amount.saturating_add(*fraction);
    *fraction = sum % ONE;
    Cost::try_from(sum / ONE).map_err(|_| overflow())
}
