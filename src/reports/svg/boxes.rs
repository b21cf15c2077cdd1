//! The boxes of a flame graph, with their labels and tooltips.

use std::fmt::Write as _;
use std::io::Write;

use quick_xml::escape::escape;

use super::layout::{Layout, Placed};
use super::style::{MARGIN, ROW_HEIGHT, WIDTH, amount, text};
use crate::error::Result;
use crate::io::printable;
use crate::model::Cost;
use crate::reports::Report;
use crate::reports::color::{Color, NEUTRAL};
use crate::reports::label::{fitted, parts};
use crate::reports::numbers::{Hundredths, grouped, percent};
use crate::views::{Bounds, CallTree, Direction, Range, TreeNode};

/// The width of a character in a box's label.
const CHARACTER_WIDTH: f64 = 6.7;

pub struct Boxes<'a, 'p> {
    report: &'a Report<'a, 'p>,
    tree: &'a CallTree<'a>,
    layout: Layout<'a>,
    /// What each box can really cost, where a call graph is there to tell.
    ranges: Vec<Option<Range>>,
    /// Whether the stacks are inferred.
    are_inferred: bool,
}

impl<'a, 'p> Boxes<'a, 'p> {
    pub fn new(
        report: &'a Report<'a, 'p>,
        tree: &'a CallTree<'a>,
        layout: Layout<'a>,
        direction: Direction,
    ) -> Self {
        let (ranges, are_inferred) =
            (vec![None; layout.boxes.len()], report.views.caveats().inference().is_some());
        let mut boxes = Self { report, tree, layout, ranges, are_inferred };
        if let Some(bounds) = report.views.bounds(report.metric, direction) {
            boxes.find_ranges(&bounds);
        }
        boxes
    }

    /// The tree is judged from the roots and in the first event. This does so for what is shown.
    fn find_ranges(&mut self, bounds: &Bounds) {
        let symbols = &self.report.profile.symbols;
        let mut path = vec![(bounds.start(), false)];
        for (Placed { node, .. }, range) in self.layout.boxes.iter_mut().zip(&mut self.ranges) {
            path.truncate(node.depth as usize + 1);
            let (Some(function), Some((outer, is_in_doubt))) =
                (node.function, path.get(node.depth as usize))
            else {
                continue;
            };
            let reach = bounds.step(outer, symbols.functions[function].name);
            let is_in_doubt = *is_in_doubt || reach.range.leaves_doubt(node.total);
            if node.total > 0 {
                node.is_uncertain = is_in_doubt;
            }
            *range = Some(reach.range);
            path.push((reach, is_in_doubt));
        }
    }

    pub fn has_uncertain(&self) -> bool {
        self.layout.boxes.iter().any(|placed| placed.node.is_uncertain)
    }

    /// With that of the box for the whole profile.
    pub fn rows(&self) -> u32 {
        self.layout.boxes.iter().map(|placed| placed.node.depth + 2).max().unwrap_or(1)
    }

    /// The rows start at `top`, with the first if the graph `hangs` and otherwise with the last.
    pub fn write(&self, top: u32, hangs: bool, out: &mut dyn Write) -> Result<()> {
        let Self { tree, layout, report, .. } = self;
        let (omissions, last_row) = (layout.has_omissions, self.rows() - 1);
        writeln!(
            out,
            r#"<g id="boxes" data-margin="{MARGIN}" data-hangs="{hangs}" data-omissions="{omissions}">"#
        )?;
        let at_row = |row| (row, top + ROW_HEIGHT * if hangs { row } else { last_row - row });
        let (total, base_total) = (tree.total, tree.base_total.unwrap_or(0));
        let all = TreeNode { name: "all", total, base_total, ..TreeNode::default() };
        let mut markup = String::new();
        self.draw(
            &Placed { node: all, width: layout.width, ..Placed::default() },
            None,
            at_row(0),
            NEUTRAL,
            &mut markup,
        );
        for (placed, &range) in layout.boxes.iter().zip(&self.ranges) {
            let color = match tree.base_total {
                Some(_) if !placed.is_summary => Color::of_change(&placed.node),
                _ => Color::of_frame(&report.profile.symbols, &placed.node),
            };
            self.draw(placed, range, at_row(placed.node.depth + 1), color, &mut markup);
            out.write_all(markup.as_bytes())?;
            markup.clear();
        }
        Ok(writeln!(out, "{markup}</g>")?)
    }

    fn draw(
        &self,
        placed: &Placed,
        range: Option<Range>,
        (row, y): (u32, u32),
        color: Color,
        markup: &mut String,
    ) {
        let Placed { node, start, width, is_summary, .. } = placed;
        let scale = f64::from(WIDTH - 2 * MARGIN) / self.layout.width.max(1) as f64;
        let (x, pixels) = (f64::from(MARGIN) + *start as f64 * scale, *width as f64 * scale);
        let name = printable(node.name);
        let parts = parts(&name);

        *markup += match (node.inlined, node.is_uncertain) {
            _ if *is_summary => r#"<g class="summary""#,
            (true, true) => r#"<g class="inlined uncertain""#,
            (true, false) => r#"<g class="inlined""#,
            (false, true) => r#"<g class="uncertain""#,
            (false, false) => "<g",
        };

        if parts != [&*name] {
            _ = write!(
                markup,
                r#" data-parts="{}""#,
                parts.iter().map(escape).collect::<Vec<_>>().join("&#9;")
            );
        }
        _ = write!(markup, r#" data-at="{row} {start} {width}"><title>{}"#, escape(&*name));
        if *is_summary {
            _ = write!(
                markup,
                "\n{}% in boxes too small to draw",
                Hundredths(100.0 * pixels / f64::from(WIDTH - 2 * MARGIN))
            );
        } else {
            self.describe(node, range, markup);
        }
        // A hairline between neighbours, where they are wide enough to spare it.
        let (left, inner, height) =
            (Hundredths(x), Hundredths(pixels - (pixels / 4.0).min(0.6)), ROW_HEIGHT - 1);
        _ = write!(
            markup,
            r#"</title><rect x="{left}" y="{y}" width="{inner}" height="{height}" rx="2" fill="{color}"/>"#
        );
        if node.is_uncertain {
            _ = write!(
                markup,
                r#"<rect x="{left}" y="{y}" width="{inner}" height="{height}" fill="url(#hatch)"/>"#
            );
        }
        let room = ((pixels - 7.0) / CHARACTER_WIDTH) as usize;
        if room >= 3 {
            let label = fitted(&name, &parts, room);
            _ = write!(
                markup,
                r#"<text x="{}" y="{}">{}</text>"#,
                Hundredths(x + 4.0),
                y + 12,
                escape(&*label)
            );
        }
        *markup += "</g>\n";
    }

    /// The lines of a tooltip that follow the name.
    fn describe(&self, node: &TreeNode, range: Option<Range>, markup: &mut String) {
        let before = |cost: Cost| self.tree.base_total.map(|_| cost);
        let event = text(&self.report.metric.event.name);
        _ = write!(markup, "\n{} {event}", amount(before(node.base_total), node.total));
        if self.tree.base_total.is_none() {
            _ = write!(markup, " ({}%)", Hundredths(percent(node.total, self.tree.total)));
        }
        match range {
            Some(Range { least, most }) if (least, most) != (node.total, node.total) => {
                _ = write!(
                    markup,
                    "\nestimate; really {} to {}",
                    grouped(least.min(most)),
                    grouped(most)
                );
            }
            None if self.are_inferred && node.function.is_some() => *markup += "\nestimate",
            _ => {}
        }
        if node.is_sampled() {
            _ = write!(markup, "\nself: {}", amount(before(node.base_own), node.own));
        }
        let place = node.function.map(|function| self.report.describe_location(function));
        if let Some(place) = place.filter(|place| !place.is_empty()) {
            _ = write!(markup, "\n{}", text(&place));
        }
        if node.inlined {
            *markup += "\n(inlined)";
        }
    }
}
