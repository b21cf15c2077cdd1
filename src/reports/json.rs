//! `json`: functions and the calls between them, for scripts. `docs/json.md` is its contract.

use std::io::Write;

use serde::Serialize;

use super::Report;
use crate::error::Result;
use crate::model::{Cost, FunctionId, IdVec, Summary};

/// Raised only when a member changes its meaning or goes. New members do not raise it.
const VERSION: u32 = 1;

#[derive(Serialize)]
struct Document<'a> {
    format: &'static str,
    version: u32,
    command: Option<&'a str>,
    notes: Vec<&'a String>,
    events: Vec<Event<'a>>,
    #[serde(flatten)]
    costs: Costs<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    base: Option<Costs<'a>>,
}

#[derive(Serialize)]
struct Event<'a> {
    name: &'a str,
    unit: &'a str,
}

#[derive(Serialize)]
struct Costs<'a> {
    totals: &'a [Cost],
    functions: Vec<Function<'a>>,
    edges: Vec<Edge<'a>>,
}

#[derive(Serialize)]
struct Function<'a> {
    name: &'a str,
    symbol: &'a str,
    object: Option<&'a str>,
    file: Option<&'a str>,
    line: Option<u32>,
    inlined: bool,
    calls: Option<u64>,
    #[serde(rename = "self")]
    own: &'a [Cost],
    inclusive: &'a [Cost],
}

#[derive(Serialize)]
struct Edge<'a> {
    caller: usize,
    callee: usize,
    calls: Option<u64>,
    inclusive: &'a [Cost],
}

pub fn write(report: &Report, summary: &Summary, out: &mut dyn Write) -> Result<()> {
    write_document(report, None, summary, out)
}

pub fn write_difference(
    report: &Report,
    [base, summary]: [&Summary; 2],
    out: &mut dyn Write,
) -> Result<()> {
    write_document(report, Some(base), summary, out)
}

fn write_document(
    report: &Report,
    base: Option<&Summary>,
    summary: &Summary,
    out: &mut dyn Write,
) -> Result<()> {
    let profile = report.profile;
    let document = Document {
        format: "symconv-profile",
        version: VERSION,
        command: known(&profile.metadata.command),
        notes: report.remarks().collect(),
        events: profile
            .events
            .iter()
            .map(|event| Event { name: &event.name, unit: &event.unit })
            .collect(),
        costs: costs(report, summary),
        base: base.map(|base| costs(report, base)),
    };
    let mut out = std::io::BufWriter::new(out);
    serde_json::to_writer(&mut out, &document).map_err(std::io::Error::from)?;
    out.write_all(b"\n")?;
    Ok(out.flush()?)
}

fn costs<'a>(report: &Report<'a>, summary: &'a Summary) -> Costs<'a> {
    let (symbols, locations) = (&report.profile.symbols, report.locations);
    let mut sorted: Vec<_> = summary.functions.iter().collect();
    sorted
        .sort_by_cached_key(|costs| (-report.metric.of(&costs.own), symbols.name(costs.function)));
    let mut positions = IdVec::<FunctionId, _>::filled(None, symbols.functions.len());
    sorted
        .iter()
        .enumerate()
        .for_each(|(position, costs)| positions[costs.function] = Some(position));

    let functions = sorted.iter().map(|costs| Function {
        name: symbols.name(costs.function),
        symbol: &symbols.texts[symbols.functions[costs.function].symbol],
        object: known(symbols.object_path(costs.function)),
        file: known(&symbols.texts[locations[costs.function].file]),
        line: Some(locations[costs.function].line).filter(|&line| line > 0),
        inlined: costs.inlined,
        calls: costs.calls,
        own: &costs.own,
        inclusive: &costs.inclusive,
    });
    let edges = summary.edges.iter().filter_map(|edge| {
        let (caller, callee) = (positions[edge.caller]?, positions[edge.callee]?);
        Some(Edge { caller, callee, calls: edge.calls, inclusive: &edge.inclusive })
    });
    let mut edges: Vec<_> = edges.collect();
    edges.sort_unstable_by_key(|edge| (edge.caller, edge.callee));
    Costs { totals: &summary.totals, functions: functions.collect(), edges }
}

fn known(text: &str) -> Option<&str> {
    (!text.is_empty()).then_some(text)
}
