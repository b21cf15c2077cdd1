//! The costs of each object and field, gathered from the stacks.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::data::events::names;
use crate::model::{Cost, FrameId, LabelValue, Metric, Profile, Stacks, Symbols, add_costs};

/// A count plays a part beside another if it is at least this fraction of it. That leaves out a
/// thread that merely sets a field up.
pub const MINOR: Cost = 10;

/// Nothing is to be gained from a count that is less than this fraction of another.
pub const NEGLIGIBLE: Cost = 100;

/// An object or a field, with all that lies in it.
#[derive(Default)]
pub struct Usage<'p> {
    /// One for each column of the report. The first orders everything.
    pub costs: Vec<Cost>,
    /// The reads and the writes, where the profile has them.
    reads: Cost,
    writes: Cost,
    /// The first cost by function, for accesses to this and to no part of it.
    functions: BTreeMap<&'p str, Cost>,
    pub parts: BTreeMap<String, Usage<'p>>,
}

impl<'p> Usage<'p> {
    /// The whole profile, whose parts are the objects.
    pub fn of(profile: &'p Profile, stacks: &'p Stacks, columns: &[Metric]) -> Self {
        let symbols = &profile.symbols;
        let function_key = symbols.texts.find(names::FUNCTION);
        let mut whole = Self { costs: vec![0; columns.len()], ..Self::default() };
        let directions = [names::READS, names::WRITES].map(|name| profile.metric(Some(name)).ok());
        for (sample, costs) in stacks.rows().iter() {
            let [reads, writes] =
                directions.each_ref().map(|it| it.as_ref().map_or(0, |it| it.of(costs)));
            let costs: Vec<_> = columns.iter().map(|metric| metric.of(costs)).collect();
            let Some((_, leaf)) = stacks.link(sample.stack) else { continue };
            add_costs(&mut whole.costs, &costs);
            let innermost =
                members_to(leaf, symbols).into_iter().fold(&mut whole, |outer, name| {
                    let part = outer.parts.entry(name).or_default();
                    part.costs.resize(costs.len(), 0);
                    add_costs(&mut part.costs, &costs);
                    part.reads = part.reads.saturating_add(reads);
                    part.writes = part.writes.saturating_add(writes);
                    part
                });
            if let Some(LabelValue::Text(function)) =
                function_key.and_then(|key| stacks.label(sample.labels, key))
            {
                *innermost.functions.entry(&symbols.texts[function]).or_default() += costs[0];
            }
        }
        whole
    }

    pub fn weight(&self) -> Cost {
        self.costs[0].abs()
    }

    /// Whether it is written more often than setting it up would explain.
    pub fn is_rewritten(&self) -> bool {
        self.writes > self.reads / NEGLIGIBLE
    }

    /// The first cost by function, for accesses to this and to its parts.
    pub fn functions_within(&self) -> Vec<(&'p str, Cost)> {
        let parts = self.parts.values().flat_map(Self::functions_within);
        self.functions().into_iter().chain(parts).collect()
    }

    /// The parts, the hottest first.
    pub fn ranked(&self) -> Vec<(&str, &Self)> {
        let mut parts: Vec<_> = self.parts.iter().map(|(name, part)| (&**name, part)).collect();
        parts.sort_by_key(|(_, part)| Reverse(part.weight()));
        parts
    }

    /// The functions that access this, the busiest first.
    pub fn functions(&self) -> Vec<(&'p str, Cost)> {
        let functions = self.functions.iter().map(|(&name, &cost)| (name, cost));
        let mut functions: Vec<_> = functions.filter(|&(_, cost)| cost != 0).collect();
        functions.sort_by_key(|&(_, cost)| Reverse(cost.abs()));
        functions
    }
}

/// The object and the members on the way to a frame's field, whichever of them a filter has hidden.
/// `pts` and `pts[]` are one member.
fn members_to(frame: FrameId, symbols: &Symbols) -> Vec<String> {
    let function = symbols.frames[frame].function;
    let Some(field) = symbols.functions[function].field() else {
        return vec![symbols.name(function).to_owned()];
    };
    let mut path: Vec<_> =
        symbols.field_and_owners(field).map(|it| it.name(&symbols.texts)).collect();
    path.reverse();
    path
}

/// The sum of the costs of each key.
pub fn sums<K: Ord>(costs: impl IntoIterator<Item = (K, Cost)>) -> BTreeMap<K, Cost> {
    let mut sums = BTreeMap::<K, Cost>::new();
    for (key, cost) in costs {
        let sum = sums.entry(key).or_default();
        *sum = sum.saturating_add(cost);
    }
    sums
}
