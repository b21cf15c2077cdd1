//! `cachelines`: the layout of each accessed object with its fields' costs, and what to change.

mod layout;
mod sharing;
mod spread;
mod usage;

use std::io::Write;

use self::layout::{Row, Sheet};
use self::sharing::Sharing;
use self::spread::Spread;
use self::usage::{NEGLIGIBLE, Usage};
use crate::data::events::{UNRESOLVED, names};
use crate::error::{ErrorKind, Result};
use crate::io::printable;
use crate::message::{Setting, message};
use crate::model::{Body, Cost, DataProfile, Layout, Member, Metric};
use crate::reports::Report;
use crate::reports::numbers::{grouped, percent};
use crate::reports::table::{self, Cell, Column, Style};

const DEFAULT_LINE_BYTES: u64 = 64;

/// The functions named for one field, and the falsely shared lines shown for one object.
const MOST_LISTED: usize = 4;

pub fn write(report: &Report, out: &mut dyn Write) -> Result<()> {
    report.views.refuse_difference("cachelines")?;
    let profile = report.profile;
    let (Some(data), Body::Stacks(stacks)) = (&profile.data, &profile.body) else {
        let cause = message!["cachelines needs a profile that was read with ", Setting::ByData];
        return Err(ErrorKind::Unsupported.because(cause));
    };
    let others = [names::READS, names::WRITES, names::MISSES, names::HITM, names::LATENCY];
    let others = others.into_iter().filter(|&name| name != report.metric.event.name);
    let others = others.filter_map(|name| profile.metric(Some(name)).ok());
    let columns: Vec<_> = [report.metric.clone()].into_iter().chain(others).collect();
    let whole = Usage::of(profile, stacks, &columns);
    let line_bytes = report.options.cache_line.unwrap_or(DEFAULT_LINE_BYTES).max(1);
    let shared = sharing::find(data, line_bytes);
    let page = Page { report, data, columns, total: whole.costs[0], line_bytes, shared };

    page.write_heading(&whole, out)?;
    let mut objects = whole.ranked();
    objects.retain(|&(name, usage)| name != UNRESOLVED && usage.weight() > 0);
    let shown = objects.len().min(report.options.limit.unwrap_or(usize::MAX));
    for (position, &(name, usage)) in objects.iter().enumerate() {
        if position < shown || page.lines_shared_by(name).next().is_some() {
            page.write_object(name, usage, out)?;
        }
    }
    if shown < objects.len() {
        writeln!(
            out,
            "\nThere are {} objects in all; -n 0 shows each",
            grouped(objects.len() as u64)
        )?;
    }
    whole.parts.get(UNRESOLVED).map_or(Ok(()), |usage| page.write_object(UNRESOLVED, usage, out))
}

struct Page<'r, 'p> {
    report: &'r Report<'r, 'p>,
    data: &'r DataProfile,
    /// The shown event, and then those of reads, writes and misses that the profile has.
    columns: Vec<Metric>,
    total: Cost,
    line_bytes: u64,
    shared: Vec<Sharing<'r>>,
}

impl Page<'_, '_> {
    fn write_heading(&self, whole: &Usage, out: &mut dyn Write) -> Result<()> {
        let command = &self.report.profile.metadata.command;
        if !command.is_empty() {
            writeln!(out, "Command: {}", printable(command))?;
        }
        let unresolved = whole.parts.get(UNRESOLVED).map_or(0, |usage| usage.costs[0]);
        let (event, total) = (printable(&self.columns[0].event.name), grouped(self.total));
        writeln!(
            out,
            "Total {event}: {total}, of which {:.1}% unresolved",
            percent(unresolved, self.total)
        )?;
        Ok(writeln!(out, "Cache line: {}", counted(self.line_bytes, "byte"))?)
    }

    fn write_object(&self, name: &str, usage: &Usage, out: &mut dyn Write) -> Result<()> {
        let layout = self.data.objects.get(name).copied();
        let sheet =
            layout.map(|layout| Sheet::new(&self.data.types, layout, usage, self.line_bytes));
        let description =
            layout.zip(sheet.as_ref()).map(|(layout, sheet)| self.describe(layout, sheet));
        let share = percent(usage.costs[0], self.total);
        let title = format!(
            "{name}: {}{share:.1}% of {}",
            description.unwrap_or_default(),
            self.columns[0].event.name
        );
        self.write_line(&format!("\n{}", printable(&title)), Style::Bold, out)?;

        let mut rows: Vec<_> = match &sheet {
            Some(sheet) => sheet.rows.iter().map(|row| self.row(row)).collect(),
            None => usage
                .ranked()
                .into_iter()
                .map(|(name, part)| self.cells(None, name.into(), "", Some(part)))
                .collect(),
        };
        rows.push(self.cells(None, "(total)".into(), "", Some(usage)));
        let mut columns = vec![("Offset", Column::Number), ("Size", Column::Number)];
        let headings: Vec<_> =
            self.columns.iter().map(|metric| printable(&metric.event.name)).collect();
        columns.extend(headings.iter().map(|heading| (&**heading, Column::Number)));
        columns.extend(["Field", "Type", "Functions"].map(|heading| (heading, Column::Name)));
        table::write(&columns, &rows, self.report.options, out)?;

        self.write_sharing(name, out)?;
        match sheet {
            Some(sheet) if usage.weight() >= self.total / NEGLIGIBLE => {
                self.write_spread(name, &sheet, out)
            }
            _ => Ok(()),
        }
    }

    fn describe(&self, layout: Layout, sheet: &Sheet) -> String {
        let ty = &self.data.types[layout.ty];
        let lines = ty.size.saturating_add(sheet.phase).div_ceil(self.line_bytes);
        let start = match sheet.phase {
            0 => String::new(),
            phase => format!(" from byte {phase} of the first"),
        };
        match ty.size {
            0 => String::new(),
            size => format!(
                "{}, {} in {}{start}, ",
                ty.name,
                counted(size, "byte"),
                counted(lines, "cache line")
            ),
        }
    }

    fn row(&self, row: &Row) -> Vec<Cell<'static>> {
        let indented = |depth: usize, text: &str| "  ".repeat(depth) + text;
        match *row {
            Row::Field { depth, offset, member, usage } => {
                let place = match member.bits {
                    Some((first, count)) => [format!("{offset}:{first}"), format!(":{count}")],
                    None if member.size == Member::UNBOUNDED => [offset.to_string(), String::new()],
                    None => [offset.to_string(), member.size.to_string()],
                };
                self.cells(Some(place), indented(depth, &member.name), &member.type_name, usage)
            }
            Row::Together { depth, name, usage } => {
                self.cells(None, indented(depth, name), "", Some(usage))
            }
            Row::Remark { depth, ref text } => {
                let cells = self.cells(None, indented(depth, text), "", None);
                cells.into_iter().map(|Cell(text, _)| Cell(text, Style::Dim)).collect()
            }
        }
    }

    fn cells(
        &self,
        place: Option<[String; 2]>,
        name: String,
        type_name: &str,
        usage: Option<&Usage>,
    ) -> Vec<Cell<'static>> {
        let cost =
            |column: usize| usage.map(|usage| grouped(usage.costs[column])).unwrap_or_default();
        let functions = usage.map(Usage::functions).unwrap_or_default();
        let listed = functions.iter().take(MOST_LISTED);
        let mut listed: Vec<_> =
            listed.map(|(name, cost)| format!("{name} {}", grouped(*cost))).collect();
        listed.extend(
            (functions.len() > MOST_LISTED)
                .then(|| format!("{} more", functions.len() - MOST_LISTED)),
        );
        let plain = place
            .unwrap_or_default()
            .into_iter()
            .chain((0..self.columns.len()).map(cost))
            .chain([name]);
        let styled = plain
            .map(|text| (text, Style::Plain))
            .chain([(type_name.to_owned(), Style::Dim), (listed.join("; "), Style::Plain)]);
        styled.map(|(text, style)| Cell(printable(&text).into_owned().into(), style)).collect()
    }

    fn lines_shared_by<'s>(&'s self, object: &'s str) -> impl Iterator<Item = &'s Sharing<'s>> {
        self.shared.iter().filter(move |it| it.accesses.iter().any(|it| &*it.object == object))
    }

    fn write_sharing(&self, object: &str, out: &mut dyn Write) -> Result<()> {
        for sharing in self.lines_shared_by(object).take(MOST_LISTED) {
            self.write_line(&printable(&sharing.headline(object)), Style::Red, out)?;
            for evidence in sharing.evidence() {
                writeln!(out, "    {}", printable(&evidence))?;
            }
        }
        match self.lines_shared_by(object).skip(MOST_LISTED).count() {
            0 => Ok(()),
            more => Ok(writeln!(out, "! and in {}", counted(more as u64, "more line"))?),
        }
    }

    fn write_spread(&self, object: &str, sheet: &Sheet, out: &mut dyn Write) -> Result<()> {
        if self.lines_shared_by(object).next().is_some() {
            return Ok(());
        }
        let Some(Spread { fields, bytes, lines, enough }) =
            spread::find(self.data, object, sheet, self.line_bytes)
        else {
            return Ok(());
        };
        let fields = fields.join(", ");
        let flag = format!(
            "! hot fields spread over {lines} cache lines: {fields} take {bytes} bytes and would fit in {enough}"
        );
        self.write_line(&printable(&flag), Style::Blue, out)
    }

    fn write_line(&self, text: &str, style: Style, out: &mut dyn Write) -> Result<()> {
        if self.report.options.color {
            Ok(writeln!(out, "\x1b[{}m{text}\x1b[0m", style as u8)?)
        } else {
            Ok(writeln!(out, "{text}")?)
        }
    }
}

fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}
