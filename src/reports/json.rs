//! `json`: functions and the calls between them, for scripts. `docs/json.md` is its contract.

use std::io::Write;
use std::ops::Not;

use serde::Serialize;

use super::Report;
use crate::error::Result;
use crate::model::{Cost, FunctionId, IdVec};
use crate::views::Summary;

/// Raised only when a member changes its meaning or goes. New members do not raise it.
const VERSION: u32 = 1;

#[derive(Serialize)]
struct Document<'a> {
    format: &'static str,
    version: u32,
    command: Option<&'a str>,
    notes: Vec<String>,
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
    /// For a derived event, the position of each event in it, and its factor.
    #[serde(skip_serializing_if = "Option::is_none")]
    terms: Option<&'a [(usize, Cost)]>,
}

#[derive(Serialize)]
struct Costs<'a> {
    totals: Vec<Cost>,
    #[serde(skip_serializing_if = "Not::not")]
    estimate: bool,
    functions: Vec<Function<'a>>,
    edges: Vec<Edge>,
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
    own: Vec<Cost>,
    inclusive: Vec<Cost>,
    #[serde(skip_serializing_if = "Not::not")]
    estimate: bool,
}

#[derive(Serialize)]
struct Edge {
    caller: usize,
    callee: usize,
    calls: Option<u64>,
    inclusive: Vec<Cost>,
}

pub fn write(report: &Report, out: &mut dyn Write) -> Result<()> {
    let (profile, summaries) = (report.profile, report.views.summary()?);
    profile.derived.iter().try_for_each(|metric| profile.check_range(metric))?;
    let recorded = profile.events.iter().map(|event| (event, None));
    let derived = profile.derived.iter().map(|metric| (&metric.event, Some(&*metric.terms)));
    let events = recorded.chain(derived);
    let document = Document {
        format: "symconv-profile",
        version: VERSION,
        command: known(&profile.metadata.command),
        notes: report.remarks(),
        events: events
            .map(|(it, terms)| Event { name: &it.name, unit: it.unit.as_str(), terms })
            .collect(),
        costs: costs(report, summaries.current),
        base: summaries.base.map(|base| costs(report, base)),
    };
    let mut out = std::io::BufWriter::new(out);
    serde_json::to_writer(&mut out, &document).map_err(std::io::Error::from)?;
    out.write_all(b"\n")?;
    Ok(out.flush()?)
}

fn costs<'a>(report: &Report<'_, 'a>, summary: &Summary) -> Costs<'a> {
    let (symbols, location) = (&report.profile.symbols, |function| report.views.location(function));
    let with_derived = |costs: &[Cost]| {
        let derived = report.profile.derived.iter().map(|metric| metric.of(costs));
        costs.iter().copied().chain(derived).collect()
    };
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
        file: known(&symbols.texts[location(costs.function).file]),
        line: Some(location(costs.function).line).filter(|&line| line > 0),
        inlined: costs.inlined,
        calls: costs.calls,
        own: with_derived(&costs.own),
        inclusive: with_derived(&costs.inclusive),
        estimate: costs.is_estimate,
    });
    let edges = summary.edges.iter().filter_map(|edge| {
        let (caller, callee) = (positions[edge.caller]?, positions[edge.callee]?);
        Some(Edge { caller, callee, calls: edge.calls, inclusive: with_derived(&edge.inclusive) })
    });
    let mut edges: Vec<_> = edges.collect();
    edges.sort_unstable_by_key(|edge| (edge.caller, edge.callee));
    Costs {
        totals: with_derived(&summary.totals),
        estimate: summary.is_estimate,
        functions: functions.collect(),
        edges,
    }
}

fn known(text: &str) -> Option<&str> {
    (!text.is_empty()).then_some(text)
}
