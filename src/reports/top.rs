//! `top`: a table of what costs most or changed most, or the answer to a question on some functions.

use std::io::Write;

use foldhash::HashMap;

use super::numbers::{Hundredths, grouped};
use super::page::{Markup, Page, about};
use super::ranking::{Row, Subject, function_name, functions_of_lines, ranked};
use super::table::{Column, Style, Table};
use super::{Report, list, peek};
use crate::error::Result;
use crate::io::printable;
use crate::model::{FunctionId, TextId};
use crate::options::GroupBy;
use crate::paths::object_name;
use crate::views::Location;

const COSTS: [(&str, Column); 5] = [
    ("Self", Column::Number),
    ("%", Column::Number),
    ("Inclusive", Column::Number),
    ("%", Column::Number),
    ("Calls", Column::Number),
];

const CHANGES: [(&str, Column); 5] = [
    ("Self change", Column::Number),
    ("% of base", Column::Number),
    ("Before", Column::Number),
    ("After", Column::Number),
    ("Incl. change", Column::Number),
];

pub fn write(report: &Report, out: &mut dyn Write) -> Result<()> {
    let page = Page::new(report, Markup::Plain);
    let mut head = String::new();
    if !report.profile.metadata.command.is_empty() {
        head += &format!("Command: {}\n", page.quoted(&report.profile.metadata.command));
    }
    head.extend(page.describe_excerpt().map(|excerpt| excerpt + "\n"));
    head += &page.describe_total(report.metric);
    write_answer(&page, &head, out)
}

/// `head` comes first, once it is known that there is an answer.
pub fn write_answer(page: &Page, head: &str, out: &mut dyn Write) -> Result<()> {
    let options = page.report.options;
    if options.peek.is_none() && options.list.is_none() {
        let (rows, left_out) = ranked(&page.report)?;
        writeln!(out, "{head}{}", if page.markup == Markup::Plain { "\n" } else { "" })?;
        write_rows(page, &rows, out)?;
        page.write_left_out(left_out, out)?;
    } else {
        let mut answer = Vec::new();
        options.peek.iter().try_for_each(|wanted| peek::write(page, wanted, &mut answer))?;
        options.list.iter().try_for_each(|wanted| list::write(page, wanted, &mut answer))?;
        writeln!(out, "{head}")?;
        out.write_all(&answer)?;
    }
    page.write_remarks(out)
}

fn write_rows<'p>(page: &Page<'_, 'p>, rows: &[Row<'p>], out: &mut dyn Write) -> Result<()> {
    let group_by = page.report.options.group_by;
    let (noun, subject_columns) = match group_by {
        GroupBy::Function => {
            ("function", [("Function", Column::Function), ("Location", Column::Path)])
        }
        GroupBy::Line => ("line", [("Line", Column::Path), ("Function", Column::Function)]),
        GroupBy::File => ("file", [("File", Column::Path), ("", Column::Name)]),
        GroupBy::Object => ("object", [("Object", Column::Path), ("", Column::Name)]),
        GroupBy::Thread => ("thread", [("Id", Column::Number), ("Thread", Column::Name)]),
        GroupBy::Process => ("process", [("Id", Column::Number), ("Process", Column::Name)]),
    };
    let is_difference = page.totals.base.is_some();
    let columns = [if is_difference { &CHANGES[..] } else { &COSTS }, &subject_columns].concat();
    let mut table = Table::new(&columns);
    let subjects = Subjects::new(page, rows);
    for row in rows {
        // All of a thread's cost is its own.
        let has_inclusive = !matches!(row.subject, Subject::Task { .. });
        if is_difference {
            push_changes(page, row, has_inclusive, &mut table);
        } else {
            push_costs(page, row, has_inclusive, &mut table);
        }
        subjects.push(row, &mut table);
    }
    page.write_table(table, out)?;
    if is_difference && rows.is_empty() {
        page.write_line(&format!("No {noun} changed."), out)?;
    }
    Ok(())
}

fn push_costs(page: &Page, row: &Row, has_inclusive: bool, table: &mut Table) {
    let mut push = |cost: i128, is_estimate| {
        table.push(Style::Plain, page.cost(cost));
        table.push(
            Style::Dim,
            format_args!("{}{}%", about(is_estimate), Hundredths(page.share(cost))),
        );
    };
    push(row.own(), page.is_estimate);
    if has_inclusive {
        push(row.inclusive(), row.is_estimate());
    } else {
        table.skip(2);
    }
    table.push(Style::Plain, row.calls.map(grouped).unwrap_or_default());
}

fn push_changes(page: &Page, row: &Row, has_inclusive: bool, table: &mut Table) {
    let (mark, style) = page.mark_change(row.in_base.own, row.costs.own, page.is_estimate);
    table.push(style, page.change(row.own()));
    table.push(Style::Dim, format_args!("{mark}{:+.2}%", page.share(row.own())));
    table.push(Style::Plain, page.cost(row.in_base.own));
    table.push(Style::Plain, page.cost(row.costs.own));
    if has_inclusive {
        page.push_change(row.in_base.inclusive, row.costs.inclusive, row.is_estimate(), table);
    } else {
        table.skip(1);
    }
}

/// Names what each row stands for, in two cells.
struct Subjects<'r, 'p> {
    page: &'r Page<'r, 'p>,
    functions_of_lines: HashMap<Subject<'p>, (FunctionId, bool)>,
    /// How many of the rows' functions have each name and location.
    namesakes: HashMap<(TextId, Location), u32>,
}

impl<'r, 'p> Subjects<'r, 'p> {
    fn new(page: &'r Page<'r, 'p>, rows: &[Row]) -> Self {
        let mut subjects =
            Self { page, functions_of_lines: HashMap::default(), namesakes: HashMap::default() };
        if page.report.options.group_by == GroupBy::Line {
            subjects.functions_of_lines = functions_of_lines(&page.report);
        }
        for row in rows {
            if let Subject::Function(function) = row.subject {
                *subjects.namesakes.entry(subjects.looks(function)).or_default() += 1;
            }
        }
        subjects
    }

    fn looks(&self, function: FunctionId) -> (TextId, Location) {
        let Report { profile, views, .. } = self.page.report;
        (profile.symbols.functions[function].name, views.location(function))
    }

    fn push(&self, row: &Row<'p>, table: &mut Table) {
        let (page, symbols) = (self.page, &self.page.report.profile.symbols);
        match row.subject {
            Subject::Function(function) => {
                let (looks, mut location) = (self.looks(function), page.location(function));
                let object = object_name(symbols.object_path(function));
                if self.namesakes[&looks] > 1 && looks.1.file != TextId::EMPTY && !object.is_empty()
                {
                    location += &format!(" in {}", printable(object));
                }
                table.push(Style::Plain, function_name(row, function, symbols));
                table.push(Style::Dim, location);
            }
            Subject::Line { file, line } => {
                let (function, has_others) = self.functions_of_lines[&row.subject];
                let others = if has_others { " (and others)" } else { "" };
                table
                    .push(Style::Plain, format_args!("{}:{line}", page.path(&symbols.texts[file])));
                table.push(
                    Style::Dim,
                    format_args!("{}{others}", printable(symbols.name(function))),
                );
            }
            Subject::NoLine(function) => {
                let file = &symbols.texts[symbols.functions[function].file];
                let place =
                    if file.is_empty() { object_name(symbols.object_path(function)) } else { file };
                table.push(Style::Plain, format_args!("{}:?", page.path(place)));
                table.push(Style::Dim, printable(symbols.name(function)));
            }
            Subject::Path(path) => {
                table.push(
                    Style::Plain,
                    if path.is_empty() { "(unknown)".into() } else { page.path(path) },
                );
                table.skip(1);
            }
            Subject::Task { name, id } => {
                table.push(Style::Plain, id.map(|id| id.to_string()).unwrap_or_default());
                table.push(Style::Plain, printable(name));
            }
        }
    }
}
