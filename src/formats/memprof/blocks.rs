//! The costs of a dump, while they wait for their stacks.

use std::collections::VecDeque;

use foldhash::HashMap;

use crate::error::Result;
use crate::model::{Cost, overflow};

/// The bytes, the allocations and the accesses of one stack.
pub type Costs = [Cost; 3];

/// The runtime writes stacks in the order of their blocks, which spares looking them up.
#[derive(Default)]
pub struct Blocks {
    in_order: VecDeque<(u64, Costs)>,
    /// Where all go once a stack comes out of order.
    by_id: HashMap<u64, Costs>,
}

impl Blocks {
    pub fn push(&mut self, id: u64, costs: Costs) {
        self.in_order.push_back((id, costs));
    }

    /// The costs of the stack with this id, unless they have been taken.
    pub fn take(&mut self, id: u64) -> Result<Option<Costs>> {
        if let Some((_, costs)) = self.in_order.pop_front_if(|(first, _)| *first == id) {
            return Ok(Some(costs));
        }
        for (id, costs) in self.in_order.drain(..) {
            for (sum, cost) in self.by_id.entry(id).or_default().iter_mut().zip(costs) {
                *sum = sum.checked_add(cost).ok_or_else(overflow)?;
            }
        }
        Ok(self.by_id.remove(&id))
    }

    /// Those that have not been taken.
    pub fn into_costs(self) -> impl Iterator<Item = Costs> {
        self.in_order.into_iter().chain(self.by_id).map(|(_, costs)| costs)
    }
}
