//! `source`: the costliest files, with the cost of each line beside its text.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

use bstr::ByteSlice;
use foldhash::HashMap;

use super::numbers::percent;
use super::page::{Markup, Page};
use super::source_text::{HOT_PERCENT, SourceTexts, line_or_end};
use super::table::{self, Cell, Column, Style};
use crate::error::{ErrorKind, Result};

use crate::io::printable;
use crate::model::Cost;
use crate::reports::Report;
use crate::views::{FileCosts, LineCosts};

/// Lines shown before and after each one with a cost.
const CONTEXT_LINES: u32 = 3;

/// The share below which a line is left out of a listing that has a limit.
const NEGLIGIBLE_PERCENT: f64 = 0.01;
const MISSING_FILES_NAMED: usize = 10;

const COLUMNS: [(&str, Column); 5] = [
    ("Self", Column::Number),
    ("%", Column::Number),
    ("In calls", Column::Number),
    ("Line", Column::Number),
    ("Source", Column::Source),
];

pub fn write(report: &Report, out: &mut dyn Write) -> Result<()> {
    if report.profile.data.is_some() {
        let cause = "a profile of data has no source lines; write cachelines instead";
        return Err(ErrorKind::Unsupported.because(cause));
    }
    let texts = &report.profile.symbols.texts;
    report.views.refuse_difference("source")?;
    let mut files: Vec<_> = report.views.lines(report.metric)?.current.into_iter().collect();
    files.sort_by_key(|(file, costs)| (Reverse(costs.own.unsigned_abs()), &texts[*file]));
    let page = Page::new(report, Markup::Plain);
    let total = page.totals.current;
    let listing = Listing { sources: SourceTexts(&report.profile.metadata), page, total };
    let limit = report.options.limit.unwrap_or(usize::MAX);
    if limit < usize::MAX {
        let matters = |cost: Cost| percent(cost, total).abs() >= NEGLIGIBLE_PERCENT;
        files.retain_mut(|(_, costs)| {
            costs.lines.retain(|_, line| matters(line.own) || matters(line.calls));
            costs.functions.retain(|_, &mut cost| matters(cost));
            !costs.lines.is_empty() || !costs.functions.is_empty()
        });
    }
    writeln!(out, "{}", listing.page.describe_total(report.metric))?;
    let symbols = &report.profile.symbols;
    let objects: HashMap<_, _> =
        symbols.frames.iter().map(|(_, it)| (it.file, it.function)).collect();

    let (mut room, mut left_out, mut missing) = (limit, 0, Vec::new());
    for (file, costs) in &files {
        let path = &texts[*file];
        if room == 0 {
            left_out += usize::from(listing.sources.exists(path));
        } else if let Some(text) = listing.sources.text(path) {
            report.check_age_of_source(path, symbols.object_path(objects[file]));
            listing.write_file(path, &text, costs, out)?;
            room -= 1;
        } else if costs.own != 0 {
            missing.push((path, costs.own));
        }
    }
    if limit < usize::MAX {
        let files =
            if left_out > 0 { format!("{left_out} more files and ") } else { String::new() };
        writeln!(out, "\n… and {files}any lines under {NEGLIGIBLE_PERCENT}%; -n 0 shows all")?;
    }
    listing.write_missing(&missing, out)?;
    listing.page.write_remarks(out)
}

struct Listing<'a, 'p> {
    sources: SourceTexts<'a>,
    page: Page<'a, 'p>,
    total: Cost,
}

impl Listing<'_, '_> {
    fn write_file(
        &self,
        path: &str,
        text: &[u8],
        costs: &FileCosts,
        out: &mut dyn Write,
    ) -> Result<()> {
        let symbols = &self.page.report.profile.symbols;
        let source: Vec<_> = text.lines().collect();
        // A cost with no line is shown above its function's declaration, or else at the top.
        let mut unplaced = BTreeMap::<u32, Vec<_>>::new();
        for (&id, &cost) in &costs.functions {
            let function = &symbols.functions[id];
            let line = if symbols.texts[function.file] == *path { function.line } else { 0 };
            unplaced.entry(line).or_default().push((symbols.name(id), cost));
        }
        let marked = costs.lines.keys().chain(unplaced.keys()).copied();
        let around = |line: u32| {
            line.saturating_sub(CONTEXT_LINES).max(1)
                ..=line.saturating_add(CONTEXT_LINES).min(source.len() as u32)
        };
        let shown: BTreeSet<_> =
            marked.clone().filter(|&line| line > 0).flat_map(around).chain(marked).collect();

        let (mut rows, mut previous) = (Vec::new(), 0);
        for line in shown {
            if line.saturating_sub(previous) > 1 && previous > 0 {
                rows.push(self.row(LineCosts::default(), "⋮".into(), String::new()));
            }
            for &(name, own) in unplaced.get(&line).into_iter().flatten() {
                rows.push(self.row(
                    LineCosts { own, calls: 0 },
                    "?".into(),
                    format!("(in {name}, line unknown)"),
                ));
            }
            if line > 0 {
                let text = line_or_end(&source, line);
                rows.push(self.row(
                    costs.lines.get(&line).copied().unwrap_or_default(),
                    line.to_string(),
                    text,
                ));
            }
            previous = line;
        }
        let (path, own) = (self.page.path(path), self.page.cost(costs.own));
        let heading = format!("{path}: {own} ({:.2}%)", percent(costs.own, self.total));
        self.page.write_heading(&heading, out)?;
        table::write(&COLUMNS, &rows, self.page.report.options, out)
    }

    fn row(
        &self,
        LineCosts { own, calls }: LineCosts,
        line: String,
        text: String,
    ) -> Vec<Cell<'static>> {
        let share = percent(own, self.total);
        let style = if share.abs() >= HOT_PERCENT { Style::Red } else { Style::Plain };
        let unless_zero =
            |cost: Cost, text: String| if cost == 0 { "".into() } else { text.into() };
        vec![
            Cell(unless_zero(own, self.page.cost(own)), style),
            Cell(unless_zero(own, format!("{share:.2}%")), Style::Dim),
            Cell(unless_zero(calls, self.page.cost(calls)), Style::Plain),
            Cell(line.into(), Style::Dim),
            Cell(printable(text.trim_end()).into_owned().into(), style),
        ]
    }

    fn write_missing(&self, missing: &[(&str, Cost)], out: &mut dyn Write) -> Result<()> {
        if missing.is_empty() {
            return Ok(());
        }
        let row = |path: String, cost: Cost| {
            let share = format!("{:.2}%", percent(cost, self.total));
            vec![
                Cell(self.page.cost(cost).into(), Style::Plain),
                Cell(share.into(), Style::Dim),
                Cell(path.into(), Style::Plain),
            ]
        };
        let (named, others) = missing.split_at(missing.len().min(MISSING_FILES_NAMED));
        let name = |path: &str| {
            if path.is_empty() {
                "(code with no file: compile with -g)".into()
            } else if self.sources.is_withheld(path) {
                format!("{} (withheld: private, or not named like source code)", printable(path))
            } else {
                printable(path).into_owned()
            }
        };
        let mut rows: Vec<_> = named.iter().map(|&(path, cost)| row(name(path), cost)).collect();
        if !others.is_empty() {
            rows.push(row(
                format!("({} more files)", others.len()),
                others.iter().map(|(_, cost)| cost).sum(),
            ));
        }
        writeln!(out, "\nSource not found; if it has moved, pass --remap-path OLD=NEW:")?;
        table::write(
            &[COLUMNS[0], COLUMNS[1], ("File", Column::Path)],
            &rows,
            self.page.report.options,
            out,
        )
    }
}
