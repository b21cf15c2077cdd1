//! Text in aligned columns, fitted to a width.

use std::borrow::Cow;
use std::io::Write;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::error::Result;
use crate::options::WriteOptions;

const GAP: &str = "  ";
const NARROWEST_TEXT: usize = 12;
/// With no width to fit, a longer text sticks out of its column instead of widening all rows.
const WIDEST_PADDING: usize = 80;

/// How a column is aligned, and what gives way when it is too narrow.
#[derive(Clone, Copy, PartialEq)]
pub enum Column {
    /// To the right, and always whole.
    Number,
    /// To the left. It loses its middle.
    Name,
    /// To the left. It loses its start.
    Path,
}

/// A terminal colour, as its SGR parameter.
#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Plain = 0,
    Bold = 1,
    Dim = 2,
    Red = 31,
    Blue = 34,
}

/// Printable text and its colour.
pub struct Cell<'a>(pub Cow<'a, str>, pub Style);

/// Writes the headings and rows. A column with no text in any row is left out.
pub fn write(
    columns: &[(&str, Column)],
    rows: &[Vec<Cell>],
    options: &WriteOptions,
    out: &mut dyn Write,
) -> Result<()> {
    let widest = |column: usize| rows.iter().map(|row| row[column].0.width()).max().unwrap_or(0);
    let width_of = |(column, (heading, _)): (usize, &(&str, _))| match widest(column) {
        0 => 0,
        widest => widest.max(heading.width()),
    };
    let mut widths: Vec<_> = columns.iter().enumerate().map(width_of).collect();
    match options.width {
        Some(available) => narrow(columns, &mut widths, available),
        None => widths.iter_mut().for_each(|width| *width = WIDEST_PADDING.min(*width)),
    }

    let headings: Vec<_> =
        columns.iter().map(|&(heading, _)| Cell(heading.into(), Style::Bold)).collect();
    let mut line = String::new();
    for row in [&headings].into_iter().chain(rows).filter(|_| !rows.is_empty()) {
        line.clear();
        let cells = row.iter().zip(columns).zip(&widths).filter(|(_, width)| **width > 0);
        for ((Cell(text, style), &(_, column)), &width) in cells {
            let text = if options.width.is_some() {
                cut(text, column, width)
            } else {
                Cow::Borrowed(&**text)
            };
            let padding = width.saturating_sub(text.width());
            let (before, after) =
                if column == Column::Number { (padding, 0) } else { (0, padding) };
            line.extend(std::iter::repeat_n(' ', before));
            match *style {
                style if style == Style::Plain || !options.color || text.is_empty() => {
                    line += &text
                }
                style => line += &format!("\x1b[{}m{text}\x1b[0m", style as u8),
            }
            line.extend(std::iter::repeat_n(' ', after));
            line += GAP;
        }
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}

/// Takes width from paths and names until a row fits. A name keeps twice as much as a path.
fn narrow(columns: &[(&str, Column)], widths: &mut [usize], available: usize) {
    widths
        .iter_mut()
        .filter(|width| **width > available)
        .for_each(|width| *width = available.max(20));
    let needed =
        widths.iter().filter(|&&width| width > 0).map(|width| width + GAP.len()).sum::<usize>();
    for _ in available + GAP.len()..needed {
        let can_give =
            |&index: &usize| columns[index].1 != Column::Number && widths[index] > NARROWEST_TEXT;
        let excess =
            |&index: &usize| widths[index] * if columns[index].1 == Column::Path { 2 } else { 1 };
        let Some(index) = (0..widths.len()).filter(can_give).max_by_key(excess) else { return };
        widths[index] -= 1;
    }
}

fn cut(text: &str, column: Column, width: usize) -> Cow<'_, str> {
    if text.width() <= width {
        return text.into();
    }
    let room = width.saturating_sub(1);
    let head_room = if column == Column::Path { 0 } else { room * 2 / 3 };
    let head = bytes_within(text.chars(), head_room);
    let tail = bytes_within(text.chars().rev(), room - head_room);
    format!("{}…{}", &text[..head], &text[text.len() - tail..]).into()
}

/// The length in bytes of as many of the characters as fit in `room` columns.
fn bytes_within(characters: impl Iterator<Item = char>, room: usize) -> usize {
    let mut used = 0;
    let fits = |character: &char| {
        used += character.width().unwrap_or(0);
        used <= room
    };
    characters.take_while(fits).map(char::len_utf8).sum()
}
