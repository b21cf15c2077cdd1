//! The title, totals, remarks and legend above a flame graph.

use std::io::Write;

use super::style::{MARGIN, amount, text};
use crate::error::Result;
use crate::io::printable;
use crate::reports::Report;
use crate::reports::color::LEGEND;
use crate::reports::label::cut;
use crate::reports::numbers::event_with_unit;
use crate::views::CallTree;

const FIRST_BASELINE: u32 = 47;
const LINE_HEIGHT: u32 = 16;
/// About the most characters that fit a line.
const LINE_LENGTH: usize = 170;

pub struct Header<'a> {
    title: &'a str,
    lines: Vec<String>,
    has_legend: bool,
}

impl<'a> Header<'a> {
    /// The legend explains hatched boxes.
    pub fn new(report: &'a Report, tree: &CallTree, has_legend: bool) -> Self {
        let command = Some(&report.profile.metadata.command).filter(|command| !command.is_empty());
        let title = report.options.title.as_ref().or(command).map_or("Flame graph", |title| title);
        let mut summary = format!(
            "{} {}",
            amount(tree.base_total, tree.total),
            event_with_unit(&report.metric.event)
        );
        if report.views.caveats().inference().is_some_and(|it| it.is_filtered) {
            summary += " (estimate)";
        }
        if tree.base_total.is_some() {
            summary += " · red grew, blue shrank";
        }
        if report.options.inverted {
            summary += " · leaves first";
        }
        let mut lines = vec![summary];
        report.remarks().iter().for_each(|remark| lines.extend(by_sentences(remark)));
        Self { title, lines, has_legend }
    }

    pub fn height(&self) -> u32 {
        FIRST_BASELINE - 1 + LINE_HEIGHT * (self.lines.len() as u32 + u32::from(self.has_legend))
    }

    pub fn write(&self, out: &mut dyn Write) -> Result<()> {
        let paper = self.height() - 6;
        writeln!(
            out,
            r#"<g id="header"><rect class="paper" width="100%" height="{paper}" fill="white"/>"#
        )?;
        writeln!(
            out,
            r#"<text id="title" x="{MARGIN}" y="27">{}</text>"#,
            text(&cut(&printable(self.title), 90))
        )?;
        let mut y = FIRST_BASELINE;
        for line in &self.lines {
            writeln!(out, r#"<text class="remark" x="{MARGIN}" y="{y}">{}</text>"#, text(line))?;
            y += LINE_HEIGHT;
        }
        if self.has_legend {
            for fill in [&LEGEND.to_string(), "url(#hatch)"] {
                writeln!(
                    out,
                    r#"<rect x="{MARGIN}" y="{}" width="28" height="12" rx="2" fill="{fill}"/>"#,
                    y - 10
                )?;
            }
            let meaning =
                "A hatched box is inferred: it may be far smaller, or never have happened.";
            writeln!(
                out,
                r#"<text id="legend" class="remark" x="{}" y="{y}">{meaning}</text>"#,
                MARGIN + 34
            )?;
        }
        Ok(writeln!(out, "</g>")?)
    }
}

/// A remark as lines that each have whole sentences.
fn by_sentences(remark: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for sentence in remark.split_inclusive(". ") {
        match lines.last_mut() {
            Some(line) if line.len() + sentence.len() <= LINE_LENGTH => *line += sentence,
            _ => lines.push(sentence.to_owned()),
        }
    }
    lines
}
