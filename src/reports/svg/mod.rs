//! A flame graph as one SVG file. It is a whole picture as it stands; its script adds zoom, search
//! and tooltips, and fits it to the window.

mod color;
mod layout;

use std::borrow::Cow;
use std::fmt::Write as _;
use std::io::Write;

use quick_xml::escape::escape;

use self::color::{Color, NEUTRAL};
use self::layout::{Layout, Placed};
use super::numbers::{Hundredths, event_with_unit, grouped, percent};
use crate::error::Result;
use crate::io::printable;
use crate::limits::check_repeated_frames;
use crate::model::Cost;
use crate::reports::Report;
use crate::views::{CallTree, TreeNode};

const WIDTH: u32 = 1200;
const MARGIN: u32 = 12;
const ROW_HEIGHT: u32 = 18;
const HEADER_HEIGHT: u32 = 62;
const REMARK_HEIGHT: u32 = 16;
/// The width of a character in a box's label.
const CHARACTER_WIDTH: f64 = 6.7;

pub fn write(report: &Report, out: &mut dyn Write) -> Result<()> {
    let tree = report.call_tree()?;
    let layout = if report.options.inverted {
        check_repeated_frames(tree.repeated_frames(), "an inverted graph")?;
        Layout::from_leaves(tree)
    } else {
        Layout::from_roots(tree)
    };
    let top = HEADER_HEIGHT + REMARK_HEIGHT * report.remarks().len() as u32;
    let rows = layout.boxes.iter().map(|placed| placed.node.depth + 2).max().unwrap_or(1);
    let picture = Picture { report, tree, layout: &layout, top, rows };
    let height = top + rows * ROW_HEIGHT + MARGIN;

    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(
        out,
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}">"#
    )?;
    writeln!(out, "<style>\n{}</style>", include_str!("style.css"))?;
    writeln!(out, r#"<rect class="paper" width="100%" height="100%" fill="white"/>"#)?;
    picture.write_boxes(out)?;
    picture.write_header(out)?;
    Ok(writeln!(out, "<script><![CDATA[\n{}]]></script>\n</svg>", include_str!("script.js"))?)
}

struct Picture<'a, 'p> {
    report: &'a Report<'a, 'p>,
    tree: &'a CallTree<'a>,
    layout: &'a Layout<'a>,
    /// Where the boxes start.
    top: u32,
    rows: u32,
}

impl Picture<'_, '_> {
    fn write_header(&self, out: &mut dyn Write) -> Result<()> {
        let Self { report, tree, top, .. } = self;
        let command = Some(&report.profile.metadata.command).filter(|command| !command.is_empty());
        let title = report.options.title.as_ref().or(command).map_or("Flame graph", |title| title);
        let mut summary = format!(
            "{} {}",
            self.amount(tree.base_total.unwrap_or(0), tree.total),
            event_with_unit(&report.metric.event)
        );
        if tree.base_total.is_some() {
            summary += " · red grew, blue shrank";
        }
        if report.options.inverted {
            summary += " · leaves first";
        }

        writeln!(
            out,
            r#"<g id="header"><rect class="paper" width="100%" height="{}" fill="white"/>"#,
            top - 6
        )?;
        writeln!(
            out,
            r#"<text id="title" x="{MARGIN}" y="27">{}</text>"#,
            text(&shortened(&printable(title), 90))
        )?;
        for (row, line) in (0..).zip([summary].into_iter().chain(report.remarks())) {
            writeln!(
                out,
                r#"<text class="remark" x="{MARGIN}" y="{}">{}</text>"#,
                47 + row * REMARK_HEIGHT,
                text(&line)
            )?;
        }
        Ok(writeln!(out, "</g>")?)
    }

    fn write_boxes(&self, out: &mut dyn Write) -> Result<()> {
        let Self { tree, layout, report, .. } = self;
        let (inverted, omissions) = (report.options.inverted, layout.has_omissions);
        writeln!(
            out,
            r#"<g id="boxes" data-margin="{MARGIN}" data-inverted="{inverted}" data-omissions="{omissions}">"#
        )?;
        let all = TreeNode {
            name: "all",
            total: tree.total,
            base_total: tree.base_total.unwrap_or(0),
            ..TreeNode::default()
        };
        let mut markup = String::new();
        self.draw(&Placed { node: all, start: 0, width: layout.width }, 0, NEUTRAL, &mut markup);
        for placed in &layout.boxes {
            let color = match tree.base_total {
                Some(_) => Color::of_change(placed),
                None => Color::of_frame(&report.profile.symbols, placed),
            };
            self.draw(placed, placed.node.depth + 1, color, &mut markup);
            out.write_all(markup.as_bytes())?;
            markup.clear();
        }
        Ok(writeln!(out, "{markup}</g>")?)
    }

    fn draw(&self, placed: &Placed, row: u32, color: Color, markup: &mut String) {
        let Placed { node, start, width } = placed;
        let scale = f64::from(WIDTH - 2 * MARGIN) / self.layout.width.max(1) as f64;
        let (x, pixels) = (f64::from(MARGIN) + *start as f64 * scale, *width as f64 * scale);
        let y = self.top
            + ROW_HEIGHT * if self.report.options.inverted { row } else { self.rows - 1 - row };
        let (name, class) =
            (printable(node.name), if node.inlined { r#" class="inlined""# } else { "" });

        _ = write!(
            markup,
            r#"<g{class} data-at="{row} {start} {width}"><title>{}"#,
            escape(&*name)
        );
        self.describe(node, markup);
        // A hairline between neighbours, where they are wide enough to spare it.
        let (x_text, inner) = (Hundredths(x), Hundredths(pixels - (pixels / 4.0).min(0.6)));
        _ = write!(
            markup,
            r#"</title><rect x="{x_text}" y="{y}" width="{inner}" height="{}" rx="2" fill="{color}"/>"#,
            ROW_HEIGHT - 1
        );
        let room = ((pixels - 7.0) / CHARACTER_WIDTH) as usize;
        if room >= 3 {
            _ = write!(
                markup,
                r#"<text x="{}" y="{}">{}</text>"#,
                Hundredths(x + 4.0),
                y + 12,
                escape(&*shortened(&name, room))
            );
        }
        *markup += "</g>\n";
    }

    /// The lines of a tooltip that follow the name.
    fn describe(&self, node: &TreeNode, markup: &mut String) {
        let event = text(&self.report.metric.event.name);
        _ = write!(markup, "\n{} {event}", self.amount(node.base_total, node.total));
        if self.tree.base_total.is_none() {
            _ = write!(markup, " ({}%)", Hundredths(percent(node.total, self.tree.total)));
        }
        if node.is_sampled() {
            _ = write!(markup, "\nself: {}", self.amount(node.base_own, node.own));
        }
        let place = node.function.map(|function| self.report.describe_location(function));
        if let Some(place) = place.filter(|place| !place.is_empty()) {
            _ = write!(markup, "\n{}", text(&place));
        }
        if node.inlined {
            *markup += "\n(inlined)";
        }
    }

    /// A cost or, in a difference, both costs and the change.
    fn amount(&self, before: Cost, after: Cost) -> String {
        let change = match (self.tree.base_total, before, after) {
            (None, ..) => return grouped(after),
            _ if before == after => "unchanged".to_owned(),
            (_, 0, _) => "new".to_owned(),
            (_, _, 0) => "gone".to_owned(),
            _ => format!("{:+.1}%", percent(i128::from(after) - i128::from(before), before)),
        };
        format!("{} → {} ({change})", grouped(before), grouped(after))
    }
}

/// Text from a profile as XML character data.
fn text(text: &str) -> Cow<'_, str> {
    escape(printable(text))
}

fn shortened(text: &str, characters: usize) -> Cow<'_, str> {
    let mut rest = text.char_indices().skip(characters - 1);
    match (rest.next(), rest.next()) {
        (Some((end, _)), Some(_)) => format!("{}…", &text[..end]).into(),
        _ => text.into(),
    }
}
