//! Writing a call graph for KCachegrind and callgrind_annotate.

use std::borrow::Cow;
use std::io::Write;

use super::blocks::BlockWriter;
use super::events::{UNIT_DESCRIPTION, implied_unit};
use super::header::{CONVERTED_FROM, COUNTS_NOT_MEASURED};
use super::{stack_comments, variant_comments};
use crate::error::Result;
use crate::formats::formula::Formula;
use crate::io::printable;
use crate::model::{Cost, Event, Metric, Part, Positions, Profile};
use crate::reports::Report;
use crate::views::GraphView;

/// The events of a file.
struct FileEvents<'p> {
    /// Those that have a cost on every line. The main one comes first, since viewers open on that.
    columns: Vec<Metric>,
    /// The derived events that an `event:` line can define.
    declared: Vec<&'p Metric>,
}

impl<'p> FileEvents<'p> {
    fn of(profile: &'p Profile) -> Result<Self> {
        let is_main = |metric: &Metric| Some(&metric.event.name) == profile.main_event.as_ref();
        let can_be_declared = |metric: &&Metric| {
            let terms = metric.terms.iter().map(|&(column, _)| &profile.events[column]);
            !is_main(metric) && terms.chain([&metric.event]).all(has_plain_name)
        };
        let declared: Vec<_> = profile.derived.iter().filter(can_be_declared).collect();
        let mut columns: Vec<_> = profile.metrics().filter(|it| !declared.contains(&it)).collect();
        columns.iter().try_for_each(|metric| profile.check_range(metric))?;
        columns.sort_by_key(|metric| !is_main(metric));
        Ok(Self { columns, declared })
    }

    fn list(&self, costs: &[Cost]) -> String {
        self.columns.iter().map(|metric| format!(" {}", metric.of(costs))).collect()
    }
}

pub fn write(report: &Report, out: &mut dyn Write) -> Result<()> {
    let profile = report.profile;
    let GraphView { symbols, graph } = report.views.graph("callgrind")?;
    let events = FileEvents::of(profile)?;
    write!(out, "# callgrind format\nversion: 1\ncreator: symconv-{}", env!("CARGO_PKG_VERSION"))?;
    match &*profile.metadata.creator {
        "" => writeln!(out)?,
        creator if creator.starts_with("symconv") => writeln!(out)?,
        creator => writeln!(out, "{CONVERTED_FROM}{}", printable(creator))?,
    }
    let rearranged = (!profile.keeps_rows(&events.columns)).then_some(&*events.columns);
    let blocks = BlockWriter::new(symbols, graph, rearranged);
    for (index, part) in graph.parts.iter().enumerate() {
        write_header(report, &events, part, index == 0, out)?;
        if index == 0 {
            variant_comments::write(graph, out)?;
        }
        blocks.write(part, out)?;
        // No cost is negative, or it would have been refused, so a column's magnitude is its sum.
        let totals: Vec<_> = part.costs.magnitudes().iter().map(|&sum| sum as Cost).collect();
        writeln!(out, "\ntotals:{}\n", events.list(&totals))?;
    }
    stack_comments::write(symbols, graph, &events.columns, out)
}

fn write_header(
    report: &Report,
    events: &FileEvents,
    part: &Part,
    is_first: bool,
    out: &mut dyn Write,
) -> Result<()> {
    let profile = report.profile;
    if is_first && part.header("cmd").is_none() && !profile.metadata.command.is_empty() {
        writeln!(out, "cmd: {}", printable(&profile.metadata.command))?;
    }
    for (key, number) in [("pid", part.origin.pid), ("thread", part.origin.thread)] {
        if let (Some(number), true) = (number, part.headers.is_empty()) {
            writeln!(out, "{key}: {number}")?;
        }
    }
    for (key, value) in &part.headers {
        writeln!(out, "{key}: {}", printable(value))?;
    }
    if is_first {
        let dumped = profile.metadata.dumped.iter().map(ToString::to_string);
        for remark in report.remarks().into_iter().chain(dumped) {
            writeln!(out, "desc: Note: {}", printable(&remark))?;
        }
        write_event_declarations(profile, events, out)?;
    }
    if !part.calls.is_empty() && part.calls.iter().all(|(call, _)| call.count == 0) {
        writeln!(out, "desc: Note: {COUNTS_NOT_MEASURED}")?;
    }

    let Positions { instruction, block, line } = part.positions;
    let positions = [(instruction, " instr"), (block, " bb"), (line, " line")];
    let positions: String = positions.iter().filter(|kind| kind.0).map(|kind| kind.1).collect();
    let names: Vec<_> = events.columns.iter().map(|metric| word(&metric.event)).collect();
    writeln!(out, "\npositions:{positions}\nevents: {}", names.join(" "))?;
    if let Some(summary) = &part.summary {
        writeln!(out, "summary:{}", events.list(summary))?;
    }
    Ok(())
}

fn write_event_declarations(
    profile: &Profile,
    events: &FileEvents,
    out: &mut dyn Write,
) -> Result<()> {
    for Metric { event, .. } in &events.columns {
        let unit = event.unit.as_str();
        if event.unit != implied_unit(event, &profile.metadata.creator) && !unit.is_empty() {
            let unit = printable(unit).replace(' ', "_");
            writeln!(out, "desc: {UNIT_DESCRIPTION} {} {unit}", word(event))?;
        }
    }
    for Metric { event, .. } in &events.columns {
        if has_plain_name(event) && !event.description.is_empty() {
            writeln!(out, "event: {} : {}", event.name, printable(&event.description))?;
        }
    }
    for Metric { event, terms } in &events.declared {
        let term =
            |&(column, factor): &(usize, Cost)| format!("{factor} {}", profile.events[column].name);
        let formula = terms.iter().map(term).collect::<Vec<_>>().join(" + ");
        let colon = if event.description.is_empty() { "" } else { " : " };
        writeln!(out, "event: {} = {formula}{colon}{}", event.name, printable(&event.description))?;
    }
    for derived in profile.derived.iter().filter(|derived| !events.declared.contains(derived)) {
        writeln!(out, "{}", Formula::comment(profile, derived, |event| word(event).into_owned()))?;
    }
    Ok(())
}

/// An `event:` line can hold only names that are identifiers.
fn has_plain_name(event: &Event) -> bool {
    event.name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// An event's name as one word.
fn word(event: &Event) -> Cow<'_, str> {
    match printable(&event.name) {
        name if name.is_empty() => "cost".into(),
        name if name.contains(' ') => name.replace(' ', "_").into(),
        name => name,
    }
}
