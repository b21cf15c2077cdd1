//! Headings, figures and tables, as plain text or as Markdown.

use std::borrow::Cow;
use std::cell::Cell;
use std::cmp::Ordering;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::markup::{code, escaped};
use super::noise::Noise;
use super::numbers::{event_with_unit, grouped, percent, with_unit};
use super::report::Report;
use super::table::{Style, Table};
use crate::error::Result;
use crate::io::printable;
use crate::model::{Cost, Event, FunctionId, Metric, Sampling, Unit};
use crate::paths::shorten_path;
use crate::time_range::Excerpt;
use crate::views::Sides;

#[derive(Clone, Copy, PartialEq)]
pub enum Markup {
    Plain,
    Markdown,
}

/// How a report words what it shows.
pub struct Page<'a, 'p> {
    pub report: Report<'a, 'p>,
    pub markup: Markup,
    /// The total of the shown event.
    pub totals: Sides<Cost>,
    /// A filter went by inferred stacks, so that every figure is an estimate.
    pub is_estimate: bool,
    is_rounded: bool,
    noise: Option<Noise>,
    has_marked_noise: Cell<bool>,
    working_folder: Option<PathBuf>,
}

impl<'a, 'p> Page<'a, 'p> {
    pub fn new(report: &Report<'a, 'p>, markup: Markup) -> Self {
        let Report { profile, metric, options, .. } = *report;
        let is_rounded = options.rounded || markup == Markup::Markdown;
        Self {
            report: *report,
            markup,
            totals: report.views.totals().map(|totals| metric.of(totals)),
            is_estimate: profile.remarks.inference().is_some_and(|it| it.is_filtered),
            is_rounded,
            noise: Noise::of(profile, metric),
            has_marked_noise: Cell::new(false),
            working_folder: std::env::current_dir().ok().filter(|it| it.parent().is_some()),
        }
    }

    pub fn cost(&self, cost: impl Into<i128>) -> String {
        self.cost_of(&self.report.metric.event, cost.into())
    }

    pub fn cost_of(&self, event: &Event, cost: i128) -> String {
        let rounded = if self.is_rounded { with_unit(cost, &event.unit) } else { None };
        rounded.unwrap_or_else(|| grouped(cost))
    }

    pub fn change(&self, change: i128) -> String {
        format!("{}{}", if change > 0 { "+" } else { "" }, self.cost(change))
    }

    /// What stands before a change, and its colour.
    pub fn mark_change(
        &self,
        before: Cost,
        after: Cost,
        is_estimate: bool,
    ) -> (&'static str, Style) {
        if self.noise.is_some_and(|noise| noise.explains(before, after)) {
            self.has_marked_noise.set(true);
            return ("≈", Style::Dim);
        }
        let style = match after.cmp(&before) {
            Ordering::Greater => Style::Red,
            Ordering::Equal => Style::Plain,
            Ordering::Less => Style::Blue,
        };
        (about(is_estimate), style)
    }

    /// Adds a cell with the change from one cost to another.
    pub fn push_change(&self, before: Cost, after: Cost, is_estimate: bool, table: &mut Table) {
        let (mark, style) = self.mark_change(before, after, is_estimate);
        let change = self.change(i128::from(after) - i128::from(before));
        table.push(style, format_args!("{mark}{change}"));
    }

    /// A cost as a percentage of the total or, in a difference, of the base's.
    pub fn share(&self, cost: impl Into<i128>) -> f64 {
        percent(cost, self.totals.base.unwrap_or(self.totals.current))
    }

    /// A path, or a text that starts with one.
    pub fn path<'t>(&self, path: &'t str) -> Cow<'t, str> {
        if !self.is_rounded {
            return printable(path);
        }
        let short = shorten_path(path);
        let inside = |folder| Path::new(short).strip_prefix(folder).ok()?.to_str();
        printable(self.working_folder.as_ref().and_then(inside).unwrap_or(short))
    }

    pub fn location(&self, function: FunctionId) -> String {
        self.path(&self.report.describe_location(function)).into_owned()
    }

    /// A name from the profile, for use in a sentence.
    pub fn quoted(&self, name: &str) -> String {
        match self.markup {
            Markup::Plain => printable(name).into_owned(),
            Markup::Markdown => code(&printable(name)),
        }
    }

    /// A sentence of symconv's own.
    pub fn prose(&self, text: &str) -> String {
        match self.markup {
            Markup::Plain => printable(text).into_owned(),
            Markup::Markdown => escaped(&printable(text)),
        }
    }

    pub fn write_heading(&self, heading: &str, out: &mut dyn Write) -> Result<()> {
        Ok(match self.markup {
            Markup::Markdown => writeln!(out, "\n#### {heading}"),
            Markup::Plain if self.report.options.color => {
                writeln!(out, "\n\x1b[1m{heading}\x1b[0m")
            }
            Markup::Plain => writeln!(out, "\n{heading}"),
        }?)
    }

    /// In Markdown a line is a paragraph.
    pub fn write_line(&self, line: &str, out: &mut dyn Write) -> Result<()> {
        Ok(match self.markup {
            Markup::Plain => writeln!(out, "{line}"),
            Markup::Markdown => writeln!(out, "\n{}", line.trim_start_matches('\n')),
        }?)
    }

    pub fn write_table(&self, table: Table, out: &mut dyn Write) -> Result<()> {
        match self.markup {
            Markup::Plain => table.write(self.report.options, out),
            Markup::Markdown => {
                writeln!(out)?;
                table.write_markdown(out)
            }
        }
    }

    /// `Total Ir: 1,200`, or how the total changed.
    pub fn describe_total(&self, metric: &Metric) -> String {
        let (profile, event) = (self.report.profile, &metric.event);
        let totals = self.report.views.totals().map(|totals| metric.of(totals));
        let has_units = self.is_rounded && with_unit(0, &event.unit).is_some();
        let name = if has_units { event.name.clone() } else { event_with_unit(event) };
        let describe = |total: Cost, sampling: Option<Sampling>| {
            let cost = self.cost_of(event, total.into());
            match sampling.filter(|_| self.is_rounded) {
                // A total of samples is their number.
                Some(it) if it.weight.unsigned_abs() != it.samples => {
                    let about = if it.is_exact { "" } else { "about " };
                    let plural = if it.samples == 1 { "" } else { "s" };
                    format!("{cost} in {about}{} sample{plural}", grouped(it.samples))
                }
                _ => cost,
            }
        };
        let after = describe(totals.current, profile.sampling(metric));
        let figures = match totals.base {
            None => after,
            Some(base) => {
                let growth = i128::from(totals.current) - i128::from(base);
                let (sign, share) = (if growth > 0 { "+" } else { "" }, percent(growth, base));
                let before = describe(base, profile.base_sampling(metric));
                let change = self.cost_of(event, growth);
                let is_noise =
                    Noise::of(profile, metric).is_some_and(|it| it.explains(base, totals.current));
                let noise = if is_noise { ", within sampling noise" } else { "" };
                format!("{before} before, {after} after ({sign}{change}, {share:+.2}%{noise})")
            }
        };
        let mark = if self.is_estimate { " (estimate)" } else { "" };
        format!("Total {}: {figures}{mark}", self.quoted(&name))
    }

    /// The part of the run that the figures are of, unless that is all of it.
    pub fn describe_excerpt(&self) -> Option<String> {
        let Excerpt { nanos, run_nanos } = self.report.profile.metadata.excerpt.as_ref()?;
        let [from, to, whole] =
            [nanos.start, nanos.end, *run_nanos].map(|it| with_unit(it.into(), &Unit::Nanoseconds));
        Some(format!("Time: from {} to {} of {}", from?, to?, whole?))
    }

    pub fn write_left_out(&self, count: usize, out: &mut dyn Write) -> Result<()> {
        if count == 0 {
            return Ok(());
        }
        let line =
            format!("… and {} more; {} shows all", grouped(count as u64), self.quoted("-n 0"));
        self.write_line(&line, out)
    }

    /// The input's comments, and all that limits what the figures mean.
    pub fn write_remarks(&self, out: &mut dyn Write) -> Result<()> {
        if self.has_marked_noise.get() {
            writeln!(out, "\n≈ marks a change that is within sampling noise.")?;
        }
        for remark in self.report.state_remarks() {
            let is_comment = self.report.profile.metadata.comments.contains(&remark);
            let text = if is_comment { self.quoted(&remark) } else { self.prose(&remark) };
            writeln!(out, "\n{text}")?;
        }
        Ok(())
    }
}

/// What stands before a figure that is an estimate.
pub fn about(is_estimate: bool) -> &'static str {
    if is_estimate { "~" } else { "" }
}
