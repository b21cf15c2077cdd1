//! The costs of each object and field, gathered from the stacks.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::data::events::names;
use crate::model::{Cost, FrameId, LabelValue, Metric, Profile, Stacks, Symbols, add_costs};

/// An object or a field, with all that lies in it.
#[derive(Default)]
pub struct Usage<'p> {
    /// One for each column of the report. The first orders everything.
    pub costs: Vec<Cost>,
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
        for (sample, costs) in stacks.rows().iter() {
            let costs: Vec<_> = columns.iter().map(|metric| metric.of(costs)).collect();
            let Some((_, leaf)) = stacks.link(sample.stack) else { continue };
            add_costs(&mut whole.costs, &costs);
            let innermost =
                members_to(leaf, symbols).into_iter().fold(&mut whole, |outer, name| {
                    let part = outer.parts.entry(name).or_default();
                    part.costs.resize(costs.len(), 0);
                    add_costs(&mut part.costs, &costs);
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
