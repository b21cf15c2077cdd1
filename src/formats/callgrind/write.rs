//! Writing a call graph for KCachegrind and callgrind_annotate.

use std::borrow::Cow;
use std::io::Write;

use super::blocks::BlockWriter;
use super::events::{UNIT_DESCRIPTION, implied_unit};
use super::header::{CONVERTED_FROM, COUNTS_NOT_MEASURED};
use crate::error::Result;
use crate::io::printable;
use crate::model::{CallGraph, Cost, Event, Metric, Part, Positions, Profile};
use crate::reports::Report;

pub fn write(report: &Report, graph: &CallGraph, out: &mut dyn Write) -> Result<()> {
    let profile = report.profile;
    write!(out, "# callgrind format\nversion: 1\ncreator: symconv-{}", env!("CARGO_PKG_VERSION"))?;
    match &*profile.metadata.creator {
        "" => writeln!(out)?,
        creator if creator.starts_with("symconv") => writeln!(out)?,
        creator => writeln!(out, "{CONVERTED_FROM}{}", printable(creator))?,
    }
    let blocks = BlockWriter::new(&profile.symbols, graph);
    for (index, part) in graph.parts.iter().enumerate() {
        write_header(report, part, index == 0, out)?;
        blocks.write(part, out)?;
        // No cost is negative, or it would have been refused, so a column's magnitude is its sum.
        let sum = |column| part.costs.magnitudes().get(column).map_or(0, |&sum| sum as Cost);
        let totals: Vec<_> = (0..profile.events.len()).map(sum).collect();
        writeln!(out, "\ntotals:{}\n", list(&totals))?;
    }
    Ok(())
}

fn write_header(report: &Report, part: &Part, is_first: bool, out: &mut dyn Write) -> Result<()> {
    let profile = report.profile;
    if is_first && part.header("cmd").is_none() && !profile.metadata.command.is_empty() {
        writeln!(out, "cmd: {}", printable(&profile.metadata.command))?;
    }
    for (key, value) in &part.headers {
        writeln!(out, "{key}: {}", printable(value))?;
    }
    if is_first {
        for remark in report.remarks() {
            writeln!(out, "desc: Note: {}", printable(remark))?;
        }
        write_event_declarations(profile, out)?;
    }
    if !part.calls.is_empty() && part.calls.iter().all(|(call, _)| call.count == 0) {
        writeln!(out, "desc: Note: {COUNTS_NOT_MEASURED}")?;
    }

    let Positions { instruction, block, line } = part.positions;
    let positions = [(instruction, " instr"), (block, " bb"), (line, " line")];
    let positions: String = positions.iter().filter(|kind| kind.0).map(|kind| kind.1).collect();
    let names: Vec<_> = profile.events.iter().map(word).collect();
    writeln!(out, "\npositions:{positions}\nevents: {}", names.join(" "))?;
    if let Some(summary) = &part.summary {
        writeln!(out, "summary:{}", list(summary))?;
    }
    Ok(())
}

fn write_event_declarations(profile: &Profile, out: &mut dyn Write) -> Result<()> {
    for event in &profile.events {
        if event.unit != implied_unit(event, &profile.metadata.creator) && !event.unit.is_empty() {
            writeln!(
                out,
                "desc: {UNIT_DESCRIPTION} {} {}",
                word(event),
                printable(&event.unit).replace(' ', "_")
            )?;
        }
    }
    // An `event:` line can hold only names that are identifiers.
    let can_declare =
        |event: &Event| event.name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    for event in
        profile.events.iter().filter(|event| can_declare(event) && !event.description.is_empty())
    {
        writeln!(out, "event: {} : {}", event.name, printable(&event.description))?;
    }
    for Metric { event, terms } in &profile.derived {
        if can_declare(event)
            && terms.iter().all(|&(column, _)| can_declare(&profile.events[column]))
        {
            let term = |&(column, factor): &(usize, Cost)| {
                format!("{factor} {}", profile.events[column].name)
            };
            let formula = terms.iter().map(term).collect::<Vec<_>>().join(" + ");
            let long_name = Some(&event.description).filter(|name| !name.is_empty());
            let long_name = long_name.map(|name| format!(" : {}", printable(name)));
            writeln!(out, "event: {} = {formula}{}", event.name, long_name.unwrap_or_default())?;
        }
    }
    Ok(())
}

/// An event's name as one word.
fn word(event: &Event) -> Cow<'_, str> {
    match printable(&event.name) {
        name if name.is_empty() => "cost".into(),
        name if name.contains(' ') => name.replace(' ', "_").into(),
        name => name,
    }
}

fn list(costs: &[Cost]) -> String {
    costs.iter().map(|cost| format!(" {cost}")).collect()
}
