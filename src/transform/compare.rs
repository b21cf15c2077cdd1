//! Setting a profile against its base.

use foldhash::HashMap;

use super::sum::translate_graph;
use super::translate::{EventOrder, Translation};
use crate::error::Result;
use crate::model::{
    Body, Cost, Function, FunctionId, IdVec, Label, LabelValue, Profile, Rows, Stacks, SymbolEdit,
    Tally,
};

/// Gives both profiles the same events and symbol tables, in which a name is one function.
///
/// Hashes, load addresses and build folders differ between builds; names do not.
pub fn align(base: &mut Profile, profile: &mut Profile) -> Result<()> {
    let order = EventOrder::matching(("the base", &base.events), ("the input", &profile.events))?;
    let translation = Translation::new(&base.symbols, &mut profile.symbols, order);
    let body = match &base.body {
        Body::Graph(graph) => Body::Graph(translate_graph(graph, &translation)?),
        Body::Stacks(stacks) => {
            let mut moved = Stacks::default();
            translation.add_stacks(stacks, &mut moved, 1, None)?;
            Body::Stacks(moved)
        }
    };
    let metadata = std::mem::take(&mut base.metadata);
    *base = Profile { metadata, ..profile.with_body(profile.symbols.clone(), body) };
    base.edit_symbols(merge_by_name)?;
    profile.edit_symbols(merge_by_name)
}

fn merge_by_name(edit: &mut SymbolEdit) {
    let mut by_name = HashMap::default();
    let first = |function: &Function| *by_name.entry(function.name).or_insert(*function);
    let merged: IdVec<FunctionId, _> = edit.functions.iter().map(first).collect();
    // pprof would otherwise show a function once for each folder that it was built in.
    for frame in edit.frames.iter_mut() {
        let (file, base_name) =
            (merged[frame.function].file, |file| edit.texts[file].rsplit('/').next());
        if base_name(frame.file) == base_name(file) {
            frame.file = file;
        }
    }
    edit.functions = merged;
}

/// The profile's samples and the base's, negated and labelled as Go's pprof does. Both must be
/// aligned, and have stacks.
pub fn difference(base: &Profile, mut profile: Profile) -> Result<Profile> {
    let (Body::Stacks(before), Body::Stacks(after)) = (&base.body, &mut profile.body) else {
        unreachable!("a difference is taken between stacks");
    };
    let order = EventOrder((0..base.events.len()).collect());
    let translation = Translation::new(&base.symbols, &mut profile.symbols, order);
    let texts = &mut profile.symbols.texts;
    let label =
        Label { key: texts.intern(Label::BASE), value: LabelValue::Text(texts.intern("true")) };
    // A base with no samples still makes this a difference.
    after.label_sets.intern([label].into());
    translation.add_stacks(before, after, -1, Some(label))?;
    Ok(profile)
}

/// Scales each event of a profile so that its total is the one in `wanted`.
pub fn normalize(profile: &mut Profile, wanted: &[Cost]) -> Result<()> {
    let totals = profile.totals();
    let scaler = || Scaler { totals: &totals, wanted, so_far: vec![0; totals.len()] };
    let scale_stacks = |stacks: &mut Stacks| {
        let (mut scaler, mut samples) = (scaler(), Tally::default());
        stacks
            .rows()
            .iter()
            .try_for_each(|(&sample, costs)| samples.add(sample, &scaler.next(costs)).map(drop))?;
        stacks.samples = samples;
        Ok(())
    };
    match &mut profile.body {
        Body::Stacks(stacks) => scale_stacks(stacks),
        Body::Graph(graph) => {
            let (mut costs, mut calls) = (scaler(), scaler());
            for part in &mut graph.parts {
                (part.costs, part.calls) = (costs.rows(&part.costs)?, calls.rows(&part.calls)?);
            }
            graph.exact_stacks.as_mut().map_or(Ok(()), scale_stacks)
        }
    }
}

/// Rounds running sums instead of rows, so that many small rows keep their total.
struct Scaler<'a> {
    totals: &'a [Cost],
    wanted: &'a [Cost],
    so_far: Vec<i128>,
}

impl Scaler<'_> {
    fn next(&mut self, costs: &[Cost]) -> Vec<Cost> {
        let scale = |(event, &cost): (usize, &Cost)| {
            let (total, wanted) = (i128::from(self.totals[event]), i128::from(self.wanted[event]));
            let scaled = |sum: i128| {
                (sum.saturating_mul(wanted) + total / 2).checked_div(total).unwrap_or(0)
            };
            let before = self.so_far[event];
            self.so_far[event] += i128::from(cost);
            Cost::try_from(scaled(self.so_far[event]) - scaled(before)).unwrap_or(Cost::MAX)
        };
        costs.iter().enumerate().map(scale).collect()
    }

    fn rows<K: Copy>(&mut self, rows: &Rows<K>) -> Result<Rows<K>> {
        let mut scaled = Rows::default();
        rows.iter().try_for_each(|(&key, costs)| scaled.push(key, &self.next(costs)))?;
        Ok(scaled)
    }
}
