//! Setting a profile against its base.

use super::evening::{even_out_inlining, even_out_names, even_out_processes};
use super::events::{CommonEvents, disagreement};
use super::translate::Translation;
use crate::error::{ErrorKind, Result};
use crate::model::{
    Body, Caveat, Cost, FrameId, FunctionId, IdVec, Presence, Profile, Stacks, Timeline,
};

/// The profile with this base. Both have the events that they share, and one set of symbols in
/// which a name is one function.
pub fn compare(mut base: Profile, mut profile: Profile) -> Result<Profile> {
    if base.base.is_some() || profile.base.is_some() {
        let cause = "a saved difference already has a base, and cannot be compared with another";
        return Err(ErrorKind::Incompatible.because(cause));
    }
    let common = CommonEvents::of(&mut profile, &mut base);
    if common.of_first.is_empty() {
        return Err(disagreement(("the input", &profile), ("the base", &base)));
    }
    common.apply(&mut profile, &mut base)?;
    profile.main_event = profile.main_event.or(base.main_event.take());
    even_out_inlining(&mut base, &mut profile)?;

    let translation = Translation::new(&base.symbols, &mut profile.symbols);
    profile.base = Some(match base.body {
        Body::Graph(graph) => Body::Graph(translation.graph(graph)?),
        Body::Stacks(stacks) => Body::Stacks(translation.stacks(&stacks)?),
    });
    for caveat in base.remarks.caveats() {
        match caveat {
            Caveat::InlinedAsCalls | Caveat::UnresolvedData => {}
            Caveat::OneSidedInlining => profile.remarks.caveat(caveat.clone()),
            _ => profile.remarks.caveat_of_base(caveat),
        }
    }
    profile.ending = profile.ending.max(base.ending);
    profile.left_out = profile.left_out.and(base.left_out);

    even_out_processes(&mut profile)?;
    even_out_slots(&mut profile)?;
    match_functions(&mut profile)?;
    Ok(profile)
}

/// Gives both sides slots of one width. Each keeps its own duration.
fn even_out_slots(profile: &mut Profile) -> Result<()> {
    let timelines = profile.stacks_mut().filter_map(|stacks| stacks.timeline);
    let Some(coarsest) = timelines.reduce(Timeline::as_coarse_as) else { return Ok(()) };
    profile.stacks_mut().try_for_each(|stacks| {
        stacks.set_timeline(stacks.timeline.map(|timeline| timeline.as_coarse_as(coarsest)))
    })
}

/// Makes one function of those that have the same name on the two sides.
pub fn match_functions(profile: &mut Profile) -> Result<()> {
    let presence = presence_of_functions(profile);
    profile.edit_symbols(|edit| {
        even_out_names(edit, &presence);
        edit.merge_across_builds(&presence);
    })
}

/// The tables also hold functions that look-up or a filter has replaced. Those are on neither side.
fn presence_of_functions(profile: &Profile) -> IdVec<FunctionId, Presence> {
    let symbols = &profile.symbols;
    let mut presence = symbols.functions.map(|_| Presence::default());
    let sides = [
        Presence { in_profile: true, in_base: false },
        Presence { in_profile: false, in_base: true },
    ];
    for (body, side) in profile.bodies().zip(sides) {
        let mut mark = |frame: FrameId| presence[symbols.frames[frame].function].add(side);
        match body {
            Body::Stacks(stacks) => stacks.links().for_each(|(.., frame)| mark(frame)),
            Body::Graph(graph) => {
                graph.inline_chains.values().flatten().copied().for_each(mark);
                graph.nodes.iter().for_each(|(_, node)| presence[node.function].add(side));
            }
        }
    }
    presence
}

/// Scales each event of a profile so that its total is that of its base.
pub fn normalize(profile: &mut Profile) -> Result<()> {
    let Some(base) = &profile.base else { return Ok(()) };
    let (totals, wanted) = (&profile.totals(), &base.totals(profile.events.len()));
    profile.remarks.caveat(Caveat::Normalized);
    profile.stacks_mut().for_each(Stacks::settle_counts);
    profile.body.rewrite_costs(|| {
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
    })?;
    if let Body::Stacks(stacks) = &mut profile.body {
        stacks.reweigh_counts();
    }
    Ok(())
}
