//! Deriving the view that a writer needs, and calling it.

use std::borrow::Cow;
use std::io::Write;

use crate::error::{Error, Result};
use crate::formats::{OutputFormat, Writer};
use crate::model::{Body, Metric, Profile, TextId};
use crate::notice::Notices;
use crate::options::WriteOptions;
use crate::reports::Report;
use crate::transform::difference;
use crate::views::{call_tree, graph_of, stacks_of, summarize};

/// Writes a profile or, given a base that is aligned with it, the difference.
pub fn write(
    base: Option<&Profile>,
    profile: &Profile,
    format: OutputFormat,
    options: &WriteOptions,
    out: &mut dyn Write,
    notices: &mut Notices,
) -> Result<()> {
    let metric = profile.metric(options.event.as_deref())?;
    if format.writer.shows_one_event() && options.event.is_none() {
        note_other_events(profile, &metric, notices);
    }
    let mut caveats = Vec::new();
    let shaped = match (format.writer, base) {
        (Writer::Stacks(_), _) => stacks(base, profile, None, &mut caveats)?,
        (Writer::Tree(_), _) => stacks(base, profile, Some(&metric), &mut caveats)?,
        (Writer::Summary { .. }, _) | (Writer::Data(_), None) => Cow::Borrowed(profile),
        (Writer::Lines(_), _) if profile.data.is_some() => {
            return Err(Error::new(
                "a profile of data has no source lines; write cachelines instead",
            ));
        }
        (Writer::Graph(_) | Writer::Lines(_), None) => graph_of(profile)?,
        (Writer::Graph(_) | Writer::Lines(_) | Writer::Data(_), Some(_)) => {
            let name = format.name();
            return Err(Error::new(format!(
                "{name} cannot show a difference; write top, svg, folded, pprof or json"
            )));
        }
    };
    let summaries = match format.writer {
        Writer::Summary { is_complete, .. } => base
            .into_iter()
            .chain([profile])
            .map(|side| summarize(side, is_complete, &mut caveats))
            .collect::<Result<_>>()?,
        _ => Vec::new(),
    };
    caveats.dedup();
    caveats.iter().for_each(|caveat| notices.note(caveat));
    if !caveats.is_empty() && lacks_contexts(profile) {
        notices.note("an inferred stack may never have happened; Valgrind's --separate-callers=12 records real ones");
    }

    let metric = shaped.metric(Some(&metric.event.name))?;
    let locations = profile.locations(base);
    let report = Report {
        locations: &locations,
        profile: &shaped,
        metric: &metric,
        options,
        caveats: &caveats,
    };
    match (format.writer, &shaped.body, &summaries[..]) {
        (Writer::Graph(write) | Writer::Lines(write), Body::Graph(graph), _) => {
            write(&report, graph, out)
        }
        (Writer::Stacks(write), Body::Stacks(stacks), _) => write(&report, stacks, out),
        (Writer::Tree(write), Body::Stacks(stacks), _) => {
            write(&report, &call_tree(&shaped.symbols, stacks, &metric), out)
        }
        (Writer::Summary { one, .. }, _, [summary]) => one(&report, summary, out),
        (Writer::Summary { difference, .. }, _, [base, summary]) => {
            difference(&report, [base, summary], out)
        }
        (Writer::Data(write), ..) => write(&report, out),
        _ => unreachable!("the profile was given the writer's shape"),
    }
}

/// The profile as stacks, less those of its base. With `only`, other events may be left out.
fn stacks<'a>(
    base: Option<&Profile>,
    profile: &'a Profile,
    only: Option<&Metric>,
    caveats: &mut Vec<String>,
) -> Result<Cow<'a, Profile>> {
    let Some(base) = base else { return stacks_of(profile, only, caveats) };
    // Both sides must end up with the same events.
    let only = only.filter(|_| base.needs_reconstruction() && profile.needs_reconstruction());
    let profile = stacks_of(profile, only, caveats)?.into_owned();
    let mut of_base = Vec::new();
    let base = stacks_of(base, only, &mut of_base)?;
    of_base.retain(|caveat| !caveats.contains(caveat));
    caveats.extend(of_base.iter().map(|caveat| format!("In the base: {caveat}")));
    difference(&base, profile).map(Cow::Owned)
}

fn note_other_events(profile: &Profile, shown: &Metric, notices: &mut Notices) {
    let others: Vec<_> = profile
        .metrics()
        .map(|metric| metric.event.name)
        .filter(|name| *name != shown.event.name)
        .collect();
    if !others.is_empty() {
        notices.note(format!(
            "showing {}; --event picks one of {}",
            shown.event.name,
            others.join(", ")
        ));
    }
}

/// Whether Valgrind recorded the profile, and without the callers of each function.
fn lacks_contexts(profile: &Profile) -> bool {
    let Body::Graph(graph) = &profile.body else { return false };
    profile.metadata.creator.starts_with("callgrind")
        && graph.nodes.iter().all(|(_, node)| node.context == TextId::EMPTY)
}
