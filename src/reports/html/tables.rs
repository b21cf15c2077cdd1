//! A call graph's figures by function, by call and by line, from the views that `top`, `--peek`
//! and `--list` show.

use std::collections::BTreeMap;

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};

use super::catalog::Catalog;
use super::payload::{EdgeTable, FunctionTable, LineTable, Tables};
use crate::error::Result;
use crate::model::{Body, Cost, Frame, FunctionId, IdVec, Metric, Symbols, TextId};
use crate::views::{Extent, GroupCosts, Neighbours, Sides, Summary, Views};

/// A function, a file and a line, which is 0 if it is not known.
pub type Line = (FunctionId, TextId, u32);

type Lines = IndexMap<Line, GroupCosts>;

/// Whether each function has any known line.
pub fn have_lines(symbols: &Symbols) -> IdVec<FunctionId, bool> {
    let mut have_lines = symbols.functions.map(|_| false);
    symbols.frames.iter().for_each(|(_, frame)| have_lines[frame.function] |= frame.line > 0);
    have_lines
}

/// For each side, its tables if it is a call graph. The list is empty if neither is.
pub fn tables(
    views: &Views,
    metrics: &[Metric],
    catalog: &mut Catalog,
) -> Result<Vec<Option<Tables>>> {
    let profile = views.profile();
    let is_graph = |body: &Body| matches!(body, Body::Graph(_));
    if !profile.bodies().any(is_graph) {
        return Ok(Vec::new());
    }
    let symbols = &profile.symbols;
    let (everything, has_lines) = (symbols.functions.map(|_| true), have_lines(symbols));
    let line_of = |frame: &Frame| has_lines[frame.function].then(|| views.line_of(frame));

    let (mut calls, mut lines) = (Vec::new(), Vec::new());
    for metric in metrics {
        calls.push(views.neighbours(metric, &everything)?);
        lines.push(views.groups(metric, Extent::Line, line_of)?);
    }
    let summaries = views.summary()?;
    let of_side = |(side, body)| {
        let summary = *pick(&summaries, side);
        is_graph(body).then(|| Tables {
            functions: function_table(summary, metrics, catalog),
            edges: edge_table(summary, calls.iter().map(|it| pick(it, side)).zip(metrics), catalog),
            lines: line_table(&lines.iter().map(|it| pick(it, side)).collect::<Vec<_>>(), catalog),
        })
    };
    Ok(profile.bodies().enumerate().map(of_side).collect())
}

/// The profile's at 0, and its base's at 1.
fn pick<T>(sides: &Sides<T>, side: usize) -> &T {
    match &sides.base {
        Some(base) if side == 1 => base,
        _ => &sides.current,
    }
}

fn rows_where(marks: impl Iterator<Item = bool>) -> Vec<usize> {
    marks.enumerate().filter(|&(_, is_marked)| is_marked).map(|(row, _)| row).collect()
}

fn function_table(summary: &Summary, metrics: &[Metric], catalog: &mut Catalog) -> FunctionTable {
    let rows = || summary.functions.iter();
    let own = |metric: &Metric| rows().map(|it| metric.of(&it.own)).collect();
    let inclusive = |metric: &Metric| rows().map(|it| metric.of(&it.inclusive)).collect();
    FunctionTable {
        function: rows().map(|it| catalog.function(it.function)).collect(),
        calls: rows().map(|it| it.calls.unwrap_or(0)).collect(),
        own: metrics.iter().map(own).collect(),
        inclusive: metrics.iter().map(inclusive).collect(),
        estimated: rows_where(rows().map(|it| it.is_estimate)),
        inlined: rows_where(rows().map(|it| it.inlined)),
    }
}

fn edge_table<'a>(
    summary: &Summary,
    events: impl Iterator<Item = (&'a Neighbours, &'a Metric)>,
    catalog: &mut Catalog,
) -> EdgeTable {
    let mut edges: Vec<_> = summary.edges.iter().collect();
    edges.sort_by_cached_key(|it| (catalog.function(it.caller), catalog.function(it.callee)));
    let mut table = EdgeTable {
        caller: edges.iter().map(|edge| catalog.function(edge.caller)).collect(),
        callee: edges.iter().map(|edge| catalog.function(edge.callee)).collect(),
        calls: edges.iter().map(|edge| edge.calls.unwrap_or(0)).collect(),
        ..EdgeTable::default()
    };
    for (neighbours, metric) in events {
        let found = edges.iter().map(|edge| neighbours.get(&(edge.caller, edge.callee)));
        let found: Vec<_> = found.map(|costs| costs.copied().unwrap_or_default()).collect();
        let sums = edges.iter().map(|edge| metric.of(&edge.inclusive)).enumerate();
        let recorded: BTreeMap<usize, Cost> =
            sums.filter(|&(row, sum)| sum != found[row].inclusive).collect();
        table.inclusive.push(found.iter().map(|it| it.inclusive).collect());
        table.estimated.push(rows_where(found.iter().map(|it| it.is_estimate)));
        table.recorded.push(recorded);
    }
    table
}

fn line_table(events: &[&Lines], catalog: &mut Catalog) -> LineTable {
    let keys: IndexSet<_, RandomState> = events.iter().flat_map(|lines| lines.keys()).collect();
    let mut table = LineTable::default();
    for &&(function, file, line) in &keys {
        table.function.push(catalog.function(function));
        table.file.push(catalog.file_of_line(function, file, line));
        table.line.push(line);
    }
    for lines in events {
        let found: Vec<_> =
            keys.iter().map(|&key| lines.get(key).copied().unwrap_or_default()).collect();
        table.own.push(found.iter().map(|it| it.own).collect());
        table.inclusive.push(found.iter().map(|it| it.inclusive).collect());
        table.estimated.push(rows_where(found.iter().map(|it| it.is_estimate)));
    }
    table
}
