//! The source of some functions, with the cost of each line.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

use bstr::ByteSlice;
use foldhash::HashMap;
use regex::Regex;

use super::numbers::Hundredths;
use super::page::{Page, about};
use super::ranking::paired;
use super::selected::{Selected, write_heading};
use super::source_text::{HOT_PERCENT, SourceTexts, line_or_end};
use super::table::{Column, Style, Table};
use crate::error::Result;
use crate::io::printable;
use crate::message::Setting;
use crate::model::{Frame, FunctionId, TextId};
use crate::views::{Extent, GroupCosts};

/// Lines shown before and after those with a cost.
const CONTEXT_LINES: u32 = 2;
/// A longer stretch with no cost is left out. It may lie between the function and inlined code.
const LONGEST_GAP: u32 = 24;

const COSTS: [(&str, Column); 4] = [
    ("Self", Column::Number),
    ("%", Column::Number),
    ("Inclusive", Column::Number),
    ("%", Column::Number),
];

const CHANGES: [(&str, Column); 4] = [
    ("Self change", Column::Number),
    ("Before", Column::Number),
    ("After", Column::Number),
    ("Incl. change", Column::Number),
];

const SOURCE: [(&str, Column); 2] = [("Line", Column::Number), ("Source", Column::Source)];

/// The costs of a function's lines in one file, and those in the base. Line 0 is no known line.
type Lines = BTreeMap<u32, (GroupCosts, GroupCosts)>;

pub fn write(page: &Page, wanted: &Regex, out: &mut dyn Write) -> Result<()> {
    let (report, symbols) = (&page.report, &page.report.profile.symbols);
    let selected = Selected::by(page, wanted, Setting::List)?;
    let key =
        |frame: &Frame| selected.is_selected[frame.function].then(|| report.views.line_of(frame));
    let mut files = HashMap::<FunctionId, HashMap<TextId, Lines>>::default();
    for ((function, file, line), costs) in
        paired(report.views.groups(report.metric, Extent::Line, key)?)
    {
        files.entry(function).or_default().entry(file).or_default().insert(line, costs);
    }
    for (function, row) in &selected.functions {
        write_heading(page, *function, row, out)?;
        let home = report.views.location(*function).file;
        let mut files: Vec<_> = files.remove(function).into_iter().flatten().collect();
        files.sort_by_key(|(file, _)| (*file != home, &symbols.texts[*file]));
        for (file, lines) in &files {
            write_file(page, *function, *file, lines, out)?;
        }
    }
    page.write_left_out(selected.left_out, out)?;
    if page.totals.base.is_some() {
        page.write_line(
            "\nThe base's lines are counted from the start of their function, so those below an edit in it are off.",
            out,
        )?;
    }
    Ok(())
}

fn write_file(
    page: &Page,
    function: FunctionId,
    file: TextId,
    lines: &Lines,
    out: &mut dyn Write,
) -> Result<()> {
    let (report, symbols) = (&page.report, &page.report.profile.symbols);
    let (path, location) = (&symbols.texts[file], report.views.location(function));
    if lines.keys().all(|&line| line == 0) {
        return page.write_line(
            "The profile has no lines for it; they need debug information or a mapping.",
            out,
        );
    }
    let sources = SourceTexts(&report.profile.metadata);
    let text = sources.text(path);
    if file != location.file {
        page.write_line(&format!("\nInlined from {}:", page.quoted(&page.path(path))), out)?;
    }
    match text {
        Some(_) => report.check_age_of_source(path, symbols.object_path(function)),
        None if sources.is_withheld(path) => {
            page.write_line(
                "The source is withheld: it is private, or not named like source code.",
                out,
            )?;
        }
        None => {
            let option = page.quoted("--remap-path OLD=NEW");
            page.write_line(&format!("Source not found; if it has moved, pass {option}."), out)?;
        }
    }
    let source: Option<Vec<_>> = text.as_ref().map(|text| text.lines().collect());
    let mut marked: BTreeSet<_> = lines.keys().copied().collect();
    if let Some(source) = &source {
        marked.extend(Some(location.line).filter(|&line| line > 0 && file == location.file));
        marked = with_context(&marked, source.len() as u32, file == location.file);
    }

    let columns =
        [if page.totals.base.is_some() { &CHANGES[..] } else { &COSTS }, &SOURCE].concat();
    let (mut table, mut previous) = (Table::new(&columns), 0);
    for line in marked {
        if source.is_some() && previous > 0 && line - previous > 1 {
            table.skip(COSTS.len());
            table.push(Style::Dim, "⋮");
            table.skip(1);
        }
        let style = match lines.get(&line) {
            Some(&(costs, in_base)) => push_costs(page, costs, in_base, &mut table),
            None => {
                table.skip(COSTS.len());
                Style::Plain
            }
        };
        let (number, text) = match &source {
            _ if line == 0 => ("?".to_owned(), "(line unknown)".to_owned()),
            Some(source) => (line.to_string(), line_or_end(source, line)),
            None => (line.to_string(), String::new()),
        };
        table.push(Style::Dim, number);
        table.push(style, printable(text.trim_end()));
        previous = line;
    }
    page.write_table(table, out)
}

/// The marked lines with those around them and, in a function's own file, those between.
fn with_context(marked: &BTreeSet<u32>, last: u32, is_own_file: bool) -> BTreeSet<u32> {
    let mut shown = marked.clone();
    let known: Vec<_> = marked.iter().copied().filter(|line| (1..=last).contains(line)).collect();
    let gap = if is_own_file { LONGEST_GAP } else { 2 * CONTEXT_LINES };
    for run in known.chunk_by(|before, after| after - before <= gap) {
        let (first, end) = (run[0], run[run.len() - 1]);
        shown.extend(first.saturating_sub(CONTEXT_LINES).max(1)..=last.min(end + CONTEXT_LINES));
    }
    shown
}

/// Returns the style for the line's text.
fn push_costs(page: &Page, costs: GroupCosts, in_base: GroupCosts, table: &mut Table) -> Style {
    let is_estimate = costs.is_estimate || in_base.is_estimate;
    if page.totals.base.is_some() {
        page.push_change(in_base.own, costs.own, page.is_estimate, table);
        table.push(Style::Plain, page.cost(in_base.own));
        table.push(Style::Plain, page.cost(costs.own));
        page.push_change(in_base.inclusive, costs.inclusive, is_estimate, table);
        return Style::Plain;
    }
    let (own, inclusive, mark) = (costs.own, costs.inclusive, about(is_estimate));
    let style = if page.share(own).abs() >= HOT_PERCENT { Style::Red } else { Style::Plain };
    for (cost, mark, style) in
        [(own, about(page.is_estimate), style), (inclusive, mark, Style::Plain)]
    {
        if cost == 0 {
            table.skip(2);
        } else {
            table.push(style, page.cost(cost));
            table.push(Style::Dim, format_args!("{mark}{}%", Hundredths(page.share(cost))));
        }
    }
    style
}
