//! Setting a profile against its base.

use foldhash::HashMap;

use super::matching::make_comparable;
use super::sum::translate_graph;
use super::translate::{EventOrder, Translation};
use crate::error::Result;
use crate::model::{
    Body, Cost, Function, FunctionId, IdVec, Label, LabelValue, Profile, Stacks, SymbolEdit,
};
use crate::model::{keep_events, rewrite_costs};
use crate::paths::file_name;

/// Gives both profiles the same events and symbol tables, in which a name is one function.
///
/// Hashes, load addresses and build folders differ between builds; names do not.
pub fn align(base: &mut Profile, profile: &mut Profile) -> Result<()> {
    keep_common_events(base, profile)?;
    make_comparable([base, profile])?;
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

/// With none in common, both stay as they are, and so fail to match.
fn keep_common_events(base: &mut Profile, profile: &mut Profile) -> Result<()> {
    let shared = |own: &Profile, other: &Profile| {
        let is_shared = |column: &usize| {
            other.events.iter().any(|event| event.is_same_as(&own.events[*column]))
        };
        (0..own.events.len()).filter(is_shared).collect::<Vec<_>>()
    };
    let (in_base, in_profile) = (shared(base, profile), shared(profile, base));
    if in_profile.is_empty() {
        return Ok(());
    }
    keep_events(base, &in_base)?;
    keep_events(profile, &in_profile)
}

fn merge_by_name(edit: &mut SymbolEdit) {
    let mut by_name = HashMap::default();
    let first = |function: &Function| *by_name.entry(function.name).or_insert(*function);
    let merged: IdVec<FunctionId, _> = edit.functions.iter().map(first).collect();
    // pprof would otherwise show a function once for each folder that it was built in.
    for frame in edit.frames.iter_mut() {
        let (file, base_name) = (merged[frame.function].file, |file| file_name(&edit.texts[file]));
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
    let totals = &profile.totals();
    rewrite_costs(&mut profile.body, || {
        // Rounding running sums instead of rows lets many small rows keep their total.
        let mut so_far = vec![0i128; totals.len()];
        move |costs: &[Cost]| {
            let scale = |(event, &cost): (usize, &Cost)| {
                let (total, wanted) = (i128::from(totals[event]), i128::from(wanted[event]));
                let scaled = |sum: i128| {
                    (sum.saturating_mul(wanted).saturating_add(total / 2))
                        .checked_div(total)
                        .unwrap_or(0)
                };
                let before = so_far[event];
                so_far[event] += i128::from(cost);
                Cost::try_from(scaled(so_far[event]) - scaled(before)).unwrap_or(Cost::MAX)
            };
            costs.iter().enumerate().map(scale).collect()
        }
    })
}
