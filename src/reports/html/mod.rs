//! `html`: one page on which a profile can be explored, with no network and no server.
//!
//! The page is the files in `page/` and a `payload`. That has a `dataset` of stacks, from which the
//! page's script adds up what is chosen. A call graph's figures are not sums of stacks, so it also
//! has `tables`, and a dataset for each of its `origins`.

mod catalog;
mod dataset;
mod document;
mod flat;
mod forced;
mod origins;
mod payload;
mod tables;

use std::io::Write;

use self::catalog::Catalog;
use self::dataset::Builder;
use self::origins::{Group, Origins};
use self::payload::{Choice, Event, Payload, Sampling, Scale, TimeSlots};
use super::Report;
use super::noise::Noise;
use super::numbers::event_with_unit;
use crate::error::Result;
use crate::io::printable;
use crate::model::{Body, Metric, Profile, Timeline, Unit};
use crate::views::Views;

/// A call graph has a dataset for each process and thread, and so only for this many of each.
const MAX_GRAPH_CHOICES: usize = 64;
/// From here on, JavaScript's numbers skip whole ones.
const FIRST_UNSAFE_INTEGER: u128 = 1 << 53;

pub fn write(report: &Report, out: &mut dyn Write) -> Result<()> {
    let Report { profile, options, .. } = *report;
    let metrics: Vec<_> = profile.metrics().collect();
    metrics.iter().try_for_each(|metric| profile.check_range(metric))?;
    let main_event = metrics.iter().position(|metric| metric == report.metric).unwrap_or(0);
    let mut origins = Origins::of(profile, report.metric);
    let has_graph = profile.bodies().any(|body| matches!(body, Body::Graph(_)));
    let has_more_origins = has_graph && origins.truncate(MAX_GRAPH_CHOICES);
    let timeline = time_slots(profile);

    let mut catalog = Catalog::new(report);
    let mut builder = Builder {
        catalog: &mut catalog,
        metrics: &metrics,
        main_event,
        threads: (!has_graph && origins.has_choices()).then_some(&origins),
        has_times: timeline.is_some(),
    };
    let mut datasets = vec![builder.dataset(report.views, 1.0)?];
    if has_more_origins {
        let note =
            format!("Only the {MAX_GRAPH_CHOICES} costliest processes and threads can be chosen.");
        datasets[0].notes.iter_mut().for_each(|notes| notes.push(note.clone()));
    }

    let mut narrowed = None;
    let mut choice = |group: &Group| -> Result<Choice> {
        let mut dataset = 0;
        if has_graph {
            let narrowed = narrowed.get_or_insert_with(|| profile.clone());
            origins.narrow(profile, group, narrowed)?;
            dataset = datasets.len();
            datasets.push(builder.dataset(&Views::of(narrowed), group.share)?);
        }
        Ok(Choice { label: group.label.clone(), threads: group.members.clone(), dataset })
    };
    let processes = origins.processes.iter().map(&mut choice).collect::<Result<_>>()?;
    let threads = origins.threads.iter().map(&mut choice).collect::<Result<_>>()?;

    let command = Some(&profile.metadata.command).filter(|command| !command.is_empty());
    let title = options.title.as_ref().or(command).map_or("Profile", |title| title);
    let (functions, files) = catalog.finish();
    let payload = Payload {
        title: printable(title),
        is_data: profile.data.is_some(),
        is_inverted: options.inverted,
        has_source: options.with_source,
        main_event,
        events: metrics.iter().map(|metric| event(profile, metric)).collect(),
        functions,
        files,
        processes,
        threads,
        timeline,
        datasets,
    };
    document::write(&payload, out)
}

fn event(profile: &Profile, metric: &Metric) -> Event {
    let event = &metric.event;
    let scale = |kind, unit| Some(Scale { kind, factor: event.unit.in_terms_of(&unit)? });
    let mut magnitude = 0;
    for body in profile.bodies() {
        body.for_each_self_cost(|_, costs| {
            magnitude += u128::from(metric.of(costs).unsigned_abs())
        });
    }
    Event {
        name: printable(&event.name).into_owned(),
        label: printable(&event_with_unit(event)).into_owned(),
        description: printable(&event.description).into_owned(),
        scale: scale("time", Unit::Nanoseconds).or(scale("size", Unit::Bytes)),
        is_rounded: magnitude >= FIRST_UNSAFE_INTEGER,
        noise: Noise::of(profile, metric).map(Noise::factors),
        sampling: profile.sampling(metric).map(|it| Sampling {
            samples: it.samples,
            weight: it.weight,
            is_exact: it.is_exact,
        }),
    }
}

/// The slots of the longer side, if every side has some and they are alike.
fn time_slots(profile: &Profile) -> Option<TimeSlots> {
    let timeline = |body: &Body| match body {
        Body::Stacks(stacks) => stacks.timeline,
        Body::Graph(_) => None,
    };
    let timelines: Vec<Timeline> = profile.bodies().map(timeline).collect::<Option<_>>()?;
    let longest = *timelines.iter().max_by_key(|it| it.duration_nanos())?;
    let are_alike = timelines.iter().all(|it| it.slot_nanos() == longest.slot_nanos());
    (are_alike && longest.slots() > 1).then(|| TimeSlots {
        start: timelines[0].start_nanos(),
        duration: longest.duration_nanos(),
        width: longest.slot_nanos(),
        slots: longest.slots(),
    })
}
