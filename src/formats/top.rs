//! `top`: a table of the costliest functions, or of those that changed most.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::io::Write;

use super::numbers::{event_with_unit, grouped, percent};
use super::table::{self, Cell, Column, Style};
use super::{Report, printable};
use crate::error::Result;
use crate::model::{Cost, FunctionCosts, FunctionId, IdVec, Summary};

/// A function with the costs of the shown event.
struct Row<'a> {
    name: &'a str,
    own: Cost,
    inclusive: Cost,
    costs: &'a FunctionCosts,
}

pub fn write(report: &Report, summary: &Summary, out: &mut dyn Write) -> Result<()> {
    const COLUMNS: [(&str, Column); 7] = [
        ("Self", Column::Number),
        ("%", Column::Number),
        ("Inclusive", Column::Number),
        ("%", Column::Number),
        ("Calls", Column::Number),
        ("Function", Column::Name),
        ("Location", Column::Path),
    ];
    let total = report.metric.of(&summary.totals);
    let mut rows = rows(report, summary);
    let left_out = keep_first(report, &mut rows, |row| (row.own.into(), row.inclusive.into()));

    let share = |cost: Cost| Cell(format!("{:.2}%", percent(cost, total)).into(), Style::Dim);
    let cells = |row: &Row<'_>| {
        let calls = Cell(row.costs.calls.map(grouped).unwrap_or_default().into(), Style::Plain);
        let [name, place] = describe(report, row.costs);
        vec![
            number(row.own),
            share(row.own),
            number(row.inclusive),
            share(row.inclusive),
            calls,
            name,
            place,
        ]
    };
    write_heading(report, &grouped(total), out)?;
    table::write(&COLUMNS, &rows.iter().map(cells).collect::<Vec<_>>(), report.options, out)?;
    write_footer(report, left_out, out)
}

/// The change from `before` to `after`, two summaries over the same symbols.
pub fn write_difference(
    report: &Report,
    [before, after]: [&Summary; 2],
    out: &mut dyn Write,
) -> Result<()> {
    const COLUMNS: [(&str, Column); 7] = [
        ("Self change", Column::Number),
        ("% of base", Column::Number),
        ("Before", Column::Number),
        ("After", Column::Number),
        ("Incl. change", Column::Number),
        ("Function", Column::Name),
        ("Location", Column::Path),
    ];
    let mut pairs: IdVec<FunctionId, [Option<Row>; 2]> =
        report.profile.symbols.functions.map(|_| [None, None]);
    for (side, summary) in [before, after].into_iter().enumerate() {
        for row in rows(report, summary) {
            let function = row.costs.function;
            pairs[function][side] = Some(row);
        }
    }
    let own = |row: &Option<Row>| row.as_ref().map_or(0, |row| row.own);
    let inclusive = |row: &Option<Row>| row.as_ref().map_or(0, |row| row.inclusive);
    let changes = |[old, new]: &&[Option<Row>; 2]| {
        (
            i128::from(own(new)) - i128::from(own(old)),
            i128::from(inclusive(new)) - i128::from(inclusive(old)),
        )
    };
    let mut changed: Vec<_> = pairs.iter().filter(|pair| changes(pair) != (0, 0)).collect();
    changed.sort_by_key(|pair| pair.iter().flatten().next().map(|row| row.name));
    let left_out = keep_first(report, &mut changed, changes);

    let [old_total, new_total] = [before, after].map(|summary| report.metric.of(&summary.totals));
    let cells = |pair: &&[Option<Row>; 2]| {
        let ([old, new], (own_change, inclusive_change)) = (pair, changes(pair));
        let share = Cell(format!("{:+.2}%", percent(own_change, old_total)).into(), Style::Dim);
        let mut cells = vec![
            change(own_change),
            share,
            number(own(old)),
            number(own(new)),
            change(inclusive_change),
        ];
        cells.extend(new.iter().chain(old).take(1).flat_map(|row| describe(report, row.costs)));
        cells
    };
    let growth = i128::from(new_total) - i128::from(old_total);
    let (old, new, share) = (grouped(old_total), grouped(new_total), percent(growth, old_total));
    write_heading(
        report,
        &format!("{old} before, {new} after ({}, {share:+.2}%)", change(growth).0),
        out,
    )?;
    table::write(&COLUMNS, &changed.iter().map(cells).collect::<Vec<_>>(), report.options, out)?;
    if changed.is_empty() {
        writeln!(out, "No function changed.")?;
    }
    write_footer(report, left_out, out)
}

/// The functions that have any cost, by name.
fn rows<'a>(report: &Report<'a>, summary: &'a Summary) -> Vec<Row<'a>> {
    let row = |costs: &'a FunctionCosts| Row {
        name: report.profile.symbols.name(costs.function),
        own: report.metric.of(&costs.own),
        inclusive: report.metric.of(&costs.inclusive),
        costs,
    };
    let mut rows: Vec<_> = summary
        .functions
        .iter()
        .map(row)
        .filter(|row| (row.own, row.inclusive) != (0, 0))
        .collect();
    rows.sort_by_key(|row| row.name);
    rows
}

/// Sorts by the size of the self or inclusive cost, and returns how many rows the limit drops.
fn keep_first<T>(report: &Report, rows: &mut Vec<T>, costs: impl Fn(&T) -> (i128, i128)) -> usize {
    rows.sort_by_key(|row| {
        let (own, inclusive) = costs(row);
        Reverse(if report.options.by_inclusive {
            (inclusive.abs(), own.abs())
        } else {
            (own.abs(), inclusive.abs())
        })
    });
    let left_out = rows.len().saturating_sub(report.options.limit.unwrap_or(usize::MAX));
    rows.truncate(rows.len() - left_out);
    left_out
}

fn number(cost: Cost) -> Cell<'static> {
    Cell(grouped(cost).into(), Style::Plain)
}

fn change(amount: i128) -> Cell<'static> {
    match amount {
        1.. => Cell(format!("+{}", grouped(amount)).into(), Style::Red),
        0 => number(0),
        _ => Cell(grouped(amount).into(), Style::Blue),
    }
}

/// A function's name, and its file and line or else its object.
fn describe<'a>(report: &Report<'a>, costs: &FunctionCosts) -> [Cell<'a>; 2] {
    let symbols = &report.profile.symbols;
    let name = printable(symbols.name(costs.function));
    let name = if costs.inlined { Cow::Owned(format!("{name} (inlined)")) } else { name };
    let place = symbols.describe_place(costs.function, report.locations[costs.function]);
    [Cell(name, Style::Plain), Cell(printable(&place).into_owned().into(), Style::Dim)]
}

fn write_heading(report: &Report, total: &str, out: &mut dyn Write) -> Result<()> {
    let command = &report.profile.metadata.command;
    if !command.is_empty() {
        writeln!(out, "Command: {}", printable(command))?;
    }
    Ok(writeln!(out, "Total {}: {total}\n", printable(&event_with_unit(&report.metric.event)))?)
}

fn write_footer(report: &Report, left_out: usize, out: &mut dyn Write) -> Result<()> {
    if left_out > 0 {
        writeln!(out, "… and {} more; -n 0 shows all", grouped(left_out as u64))?;
    }
    for remark in report.remarks() {
        writeln!(out, "\n{}", printable(remark))?;
    }
    Ok(())
}
