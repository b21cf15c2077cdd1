//! `top`: a table of the costliest functions, or of those that changed most.

use std::cmp::Reverse;
use std::io::Write;

use super::numbers::{Hundredths, event_with_unit, grouped, percent};
use super::table::{Column, Style, Table};
use crate::error::Result;
use crate::io::printable;
use crate::model::{FunctionId, IdVec};
use crate::reports::Report;
use crate::views::{FunctionCosts, Summary};

const COLUMNS: [(&str, Column); 7] = [
    ("Self", Column::Number),
    ("%", Column::Number),
    ("Inclusive", Column::Number),
    ("%", Column::Number),
    ("Calls", Column::Number),
    ("Function", Column::Name),
    ("Location", Column::Path),
];

const DIFFERENCE_COLUMNS: [(&str, Column); 7] = [
    ("Self change", Column::Number),
    ("% of base", Column::Number),
    ("Before", Column::Number),
    ("After", Column::Number),
    ("Incl. change", Column::Number),
    ("Function", Column::Name),
    ("Location", Column::Path),
];

/// A function with its costs in the shown event, or their changes.
struct Row<'a> {
    function: &'a FunctionCosts,
    own: i128,
    inclusive: i128,
}

pub fn write(report: &Report, out: &mut dyn Write) -> Result<()> {
    let summaries = report.views.functions()?;
    match summaries.base {
        Some(base) => write_difference(report, base, summaries.current, out),
        None => write_costs(report, summaries.current, out),
    }
}

fn write_costs(report: &Report, summary: &Summary, out: &mut dyn Write) -> Result<()> {
    let total = report.metric.of(&summary.totals);
    let (rows, left_out) =
        arrange(report, summary.functions.iter().map(|function| row(report, function)));
    let mut table = Table::new(&COLUMNS);
    for Row { function, own, inclusive } in rows {
        for (cost, is_estimate) in [(own, summary.is_estimate), (inclusive, function.is_estimate)] {
            table.push(Style::Plain, grouped(cost));
            table.push(
                Style::Dim,
                format_args!("{}{}%", about(is_estimate), Hundredths(percent(cost, total))),
            );
        }
        table.push(Style::Plain, function.calls.map(grouped).unwrap_or_default());
        push_function(report, function, &mut table);
    }
    write_heading(report, &grouped(total), summary.is_estimate, out)?;
    table.write(report.options, out)?;
    write_footer(report, left_out, out)
}

/// The change from `before` to `after`, two summaries over the same symbols.
fn write_difference(
    report: &Report,
    before: &Summary,
    after: &Summary,
    out: &mut dyn Write,
) -> Result<()> {
    let mut changes: IdVec<FunctionId, Option<Row>> =
        report.profile.symbols.functions.map(|_| None);
    let mut own_before = IdVec::<FunctionId, _>::filled(0, changes.len());
    for function in &after.functions {
        changes[function.function] = Some(row(report, function));
    }
    for Row { function, own, inclusive } in
        before.functions.iter().map(|function| row(report, function))
    {
        let change =
            changes[function.function].get_or_insert(Row { function, own: 0, inclusive: 0 });
        (change.own, change.inclusive) = (change.own - own, change.inclusive - inclusive);
        own_before[function.function] = own;
    }
    let (rows, left_out) = arrange(report, changes.iter_mut().filter_map(Option::take));

    let (old_total, new_total) =
        (report.metric.of(&before.totals), report.metric.of(&after.totals));
    let mut table = Table::new(&DIFFERENCE_COLUMNS);
    for Row { function, own, inclusive } in &rows {
        table.push(style_of(*own), signed(*own));
        table.push(
            Style::Dim,
            format_args!("{}{:+.2}%", about(after.is_estimate), percent(*own, old_total)),
        );
        table.push(Style::Plain, grouped(own_before[function.function]));
        table.push(Style::Plain, grouped(own_before[function.function] + own));
        table.push(
            style_of(*inclusive),
            format_args!("{}{}", about(function.is_estimate), signed(*inclusive)),
        );
        push_function(report, function, &mut table);
    }
    let growth = i128::from(new_total) - i128::from(old_total);
    let (old, new, share) = (grouped(old_total), grouped(new_total), percent(growth, old_total));
    write_heading(
        report,
        &format!("{old} before, {new} after ({}, {share:+.2}%)", signed(growth)),
        after.is_estimate,
        out,
    )?;
    table.write(report.options, out)?;
    if rows.is_empty() {
        writeln!(out, "No function changed.")?;
    }
    write_footer(report, left_out, out)
}

fn row<'a>(report: &Report, function: &'a FunctionCosts) -> Row<'a> {
    let [own, inclusive] =
        [&function.own, &function.inclusive].map(|costs| report.metric.of(costs).into());
    Row { function, own, inclusive }
}

/// The rows that are not 0, largest first, and the number that the limit leaves out.
fn arrange<'a>(report: &Report, rows: impl Iterator<Item = Row<'a>>) -> (Vec<Row<'a>>, usize) {
    let mut rows: Vec<_> = rows.filter(|row| (row.own, row.inclusive) != (0, 0)).collect();
    rows.sort_by_cached_key(|row| {
        let mut sizes = [row.own, row.inclusive].map(|cost| cost.unsigned_abs() as u64);
        sizes.rotate_left(report.options.by_inclusive.into());
        (Reverse(sizes), report.profile.symbols.name(row.function.function))
    });
    let left_out = rows.len().saturating_sub(report.options.limit.unwrap_or(usize::MAX));
    rows.truncate(rows.len() - left_out);
    (rows, left_out)
}

fn signed(change: i128) -> String {
    if change > 0 { format!("+{}", grouped(change)) } else { grouped(change) }
}

/// What stands before a figure that is an estimate.
fn about(is_estimate: bool) -> &'static str {
    if is_estimate { "~" } else { "" }
}

fn style_of(change: i128) -> Style {
    match change {
        1.. => Style::Red,
        0 => Style::Plain,
        _ => Style::Blue,
    }
}

/// A function's name, and its file and line or else its object.
fn push_function(report: &Report, costs: &FunctionCosts, table: &mut Table) {
    let (symbols, function) = (&report.profile.symbols, costs.function);
    let mark = if costs.inlined { " (inlined)" } else { "" };
    table.push(Style::Plain, format_args!("{}{mark}", printable(symbols.name(function))));
    table.push(Style::Dim, printable(&report.describe_location(function)));
}

fn write_heading(
    report: &Report,
    total: &str,
    is_estimate: bool,
    out: &mut dyn Write,
) -> Result<()> {
    let command = &report.profile.metadata.command;
    if !command.is_empty() {
        writeln!(out, "Command: {}", printable(command))?;
    }
    let mark = if is_estimate { " (estimate)" } else { "" };
    Ok(writeln!(
        out,
        "Total {}: {total}{mark}\n",
        printable(&event_with_unit(&report.metric.event))
    )?)
}

fn write_footer(report: &Report, left_out: usize, out: &mut dyn Write) -> Result<()> {
    if left_out > 0 {
        writeln!(out, "… and {} more; -n 0 shows all", grouped(left_out as u64))?;
    }
    for remark in report.remarks() {
        writeln!(out, "\n{}", printable(&remark))?;
    }
    Ok(())
}
