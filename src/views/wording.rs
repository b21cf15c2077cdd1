//! Putting a caveat in words, with figures from the profile as it finally is.

use crate::model::{Caveat, Deviation, Inference, Metric, Profile, Remarks};

/// With this much of the cost on uncertain stacks, another recording is worth its time.
const MUCH_IN_PERCENT: u8 = 34;

/// `event` is the one that is shown, unless that is the main one.
pub fn caveat_text(caveat: &Caveat, profile: &Profile, event: Option<&str>) -> String {
    match caveat {
        Caveat::Reconstructed(inference) => describe_inference(inference, profile),
        Caveat::NestedCalls => {
            "Some lines make calls that run inside each other; their cost in calls is inferred."
                .into()
        }
        Caveat::AddressesDropped(limit) => format!(
            "The graph has more than {limit} self costs, so they are by line, with no addresses, and a \
             function's callers share its lines."
        ),
        Caveat::InlinedAsCalls => Remarks::INLINED_AS_CALLS.into(),
        Caveat::OneSidedInlining => "Inline frames that only one side has are left out.".into(),
        Caveat::Normalized => "Costs are scaled to the base's totals.".into(),
        Caveat::LevelsAdded(level) => format!(
            "{level} is a reading at one moment: its sum holds only if the inputs are of different processes."
        ),
        Caveat::SampledHeap => Remarks::SAMPLED_HEAP.into(),
        Caveat::UnresolvedData => match profile.metric(event) {
            Ok(metric) => unresolved_share(profile, &metric),
            Err(_) => "Some accesses could not be resolved".into(),
        },
        Caveat::OfBase(caveat) => format!("In the base: {}", caveat_text(caveat, profile, event)),
    }
}

/// Whether whoever runs the conversion is told too. The others are of what they asked for.
pub fn is_also_a_note(caveat: &Caveat) -> bool {
    !matches!(caveat, Caveat::InlinedAsCalls | Caveat::OneSidedInlining | Caveat::Normalized)
}

fn describe_inference(inference: &Inference, profile: &Profile) -> String {
    let Inference {
        deviation,
        uncertain_percent,
        has_merged_functions,
        has_unmarked_cycles,
        lacks_contexts,
        is_filtered,
    } = inference;
    let mut text = "Stacks are reconstructed from a call graph".to_owned();
    if *uncertain_percent > 0 {
        let event = &profile.events[0].name;
        text +=
            &format!("; {uncertain_percent}% of {event} is on ones that may never have happened");
    }
    if *is_filtered {
        text += ". All figures are estimates, since the filter goes by those stacks.";
    } else {
        text += ". Self costs are exact, and ";
        text += &match deviation {
            Some(Deviation { size, event }) => {
                format!("inclusive costs within {:.3}% of total {event}", *size as f64 / 1e3)
            }
            None => "so are inclusive costs".to_owned(),
        };
        text += match (has_merged_functions, has_unmarked_cycles) {
            (false, false) => ".",
            (true, false) => "; those of merged functions are estimates.",
            (false, true) => "; those of functions in cycles are estimates.",
            (true, true) => "; those of merged functions and in cycles are estimates.",
        };
    }
    if *lacks_contexts && *uncertain_percent >= MUCH_IN_PERCENT {
        text += " Valgrind's --separate-callers=4 records real callers.";
    }
    text
}

fn unresolved_share(profile: &Profile, metric: &Metric) -> String {
    let symbols = &profile.symbols;
    let (mut unresolved, mut total) = (0, 0);
    profile.body.for_each_self_cost(|frame, costs| {
        let field = symbols.functions[symbols.frames[frame].function].field();
        if field.is_some_and(|field| symbols.fields[field].is_unresolved) {
            unresolved += metric.of(costs);
        }
        total += metric.of(costs);
    });
    let share = 100.0 * unresolved as f64 / total.max(1) as f64;
    format!("{share:.1}% of {} could not be resolved ({unresolved} of {total})", metric.event.name)
}
