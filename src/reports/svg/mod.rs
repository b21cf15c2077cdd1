//! A flame graph as one SVG file. It is a whole picture as it stands; its script adds zoom, search
//! and tooltips, and fits it to the window.

mod boxes;
mod header;
mod layout;
mod style;

use std::io::Write;

use self::boxes::Boxes;
use self::header::Header;
use self::layout::Layout;
pub(super) use self::layout::SMALL_CALLS;
use self::style::{MARGIN, ROW_HEIGHT, WIDTH};
use crate::error::Result;
use crate::limits::check_repeated_frames;
use crate::reports::Report;
use crate::views::Direction;

/// A taller graph hangs from the top, so that its widest boxes are on the first screen.
const MAX_STANDING_ROWS: u32 = 36;
/// About the most bytes for uncertain boxes, the smallest of which say little.
const BYTES_FOR_UNCERTAIN: usize = 1_500_000;
/// What a box takes besides its name, at most.
const BYTES_PER_BOX: usize = 330;

pub fn write(report: &Report, out: &mut dyn Write) -> Result<()> {
    let tree = report.call_tree()?;
    let (mut layout, direction) = if report.options.inverted {
        check_repeated_frames(tree.repeated_frames(), "an inverted graph")?;
        (Layout::from_leaves(tree), Direction::FromLeaves)
    } else {
        (Layout::from_roots(tree), Direction::FromRoots)
    };
    layout.fit_into(BYTES_FOR_UNCERTAIN, |placed| BYTES_PER_BOX + 2 * placed.node.name.len());
    let boxes = Boxes::new(report, tree, layout, direction);
    let header = Header::new(report, tree, boxes.has_uncertain());
    let hangs = report.options.inverted || boxes.rows() > MAX_STANDING_ROWS;
    let height = header.height() + boxes.rows() * ROW_HEIGHT + MARGIN;

    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(
        out,
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}">"#
    )?;
    writeln!(out, "<style>\n{}</style>", include_str!("style.css"))?;
    writeln!(out, r#"<rect class="paper" width="100%" height="100%" fill="white"/>"#)?;
    if boxes.has_uncertain() {
        writeln!(out, "{}", style::HATCH_PATTERN)?;
    }
    boxes.write(header.height(), hangs, out)?;
    header.write(out)?;
    Ok(writeln!(out, "<script><![CDATA[\n{}]]></script>\n</svg>", include_str!("script.js"))?)
}
