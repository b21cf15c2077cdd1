//! Text in aligned columns, fitted to a width.

use std::borrow::Cow;
use std::fmt::{Display, Write as _};
use std::io::Write;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::error::Result;
use crate::options::WriteOptions;

const GAP: usize = 2;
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

/// Writes a table whose rows are all at hand.
pub fn write(
    columns: &[(&str, Column)],
    rows: &[Vec<Cell>],
    options: &WriteOptions,
    out: &mut dyn Write,
) -> Result<()> {
    let mut table = Table::new(columns);
    rows.iter().flatten().for_each(|Cell(text, style)| table.push(*style, text));
    table.write(options, out)
}

/// Rows of cells under headings. A column with no text in any row is left out.
pub struct Table<'a> {
    columns: &'a [(&'a str, Column)],
    /// The cells' texts, end to end.
    text: String,
    cells: Vec<Span>,
    widths: Vec<usize>,
}

/// A cell as it is stored.
struct Span {
    end: usize,
    width: u32,
    style: Style,
}

impl<'a> Table<'a> {
    pub fn new(columns: &'a [(&'a str, Column)]) -> Self {
        let mut table = Self {
            columns,
            text: String::new(),
            cells: Vec::new(),
            widths: vec![0; columns.len()],
        };
        columns.iter().for_each(|(heading, _)| table.push(Style::Bold, heading));
        table.widths.fill(0);
        table
    }

    /// Adds the next cell, row by row. Its text must be printable.
    pub fn push(&mut self, style: Style, text: impl Display) {
        let start = self.text.len();
        _ = write!(self.text, "{text}");
        let width = width_of(&self.text[start..]);
        let widest = &mut self.widths[self.cells.len() % self.columns.len()];
        *widest = width.max(*widest);
        self.cells.push(Span { end: self.text.len(), width: width as u32, style });
    }

    pub fn write(self, options: &WriteOptions, out: &mut dyn Write) -> Result<()> {
        let Self { columns, text, cells, mut widths } = self;
        for (width, heading) in widths.iter_mut().zip(&cells).filter(|(width, _)| **width > 0) {
            *width = (*width).max(heading.width as usize);
        }
        match options.width {
            Some(available) => narrow(columns, &mut widths, available),
            None => widths.iter_mut().for_each(|width| *width = WIDEST_PADDING.min(*width)),
        }

        let has_only_headings = cells.len() <= columns.len();
        if has_only_headings {
            return Ok(());
        }
        let (mut line, mut start) = (Vec::new(), 0);
        for row in cells.chunks(columns.len()) {
            line.clear();
            for ((cell, &(_, column)), &width) in row.iter().zip(columns).zip(&widths) {
                let mut shown =
                    Cow::Borrowed(&text[std::mem::replace(&mut start, cell.end)..cell.end]);
                let mut padding = width.saturating_sub(cell.width as usize);
                if width == 0 {
                    continue;
                } else if options.width.is_some() && cell.width as usize > width {
                    shown = cut(&shown, column, width).into();
                    padding = width.saturating_sub(width_of(&shown));
                }
                let before = if column == Column::Number { padding } else { 0 };
                line.resize(line.len() + before, b' ');
                if options.color && cell.style != Style::Plain && !shown.is_empty() {
                    write!(line, "\x1b[{}m{shown}\x1b[0m", cell.style as u8)?;
                } else {
                    line.extend_from_slice(shown.as_bytes());
                }
                line.resize(line.len() + padding - before + GAP, b' ');
            }
            out.write_all(line.trim_ascii_end())?;
            out.write_all(b"\n")?;
        }
        Ok(())
    }
}

fn width_of(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.width() }
}

/// Takes width from paths and names until a row fits. A name keeps twice as much as a path.
fn narrow(columns: &[(&str, Column)], widths: &mut [usize], available: usize) {
    widths
        .iter_mut()
        .filter(|width| **width > available)
        .for_each(|width| *width = available.max(20));
    let needed = widths.iter().filter(|&&width| width > 0).map(|width| width + GAP).sum::<usize>();
    for _ in available + GAP..needed {
        let can_give =
            |&index: &usize| columns[index].1 != Column::Number && widths[index] > NARROWEST_TEXT;
        let excess =
            |&index: &usize| widths[index] * if columns[index].1 == Column::Path { 2 } else { 1 };
        let Some(index) = (0..widths.len()).filter(can_give).max_by_key(excess) else { return };
        widths[index] -= 1;
    }
}

fn cut(text: &str, column: Column, width: usize) -> String {
    let room = width.saturating_sub(1);
    let head_room = if column == Column::Path { 0 } else { room * 2 / 3 };
    let head = bytes_within(text.chars(), head_room);
    let tail = bytes_within(text.chars().rev(), room - head_room);
    format!("{}…{}", &text[..head], &text[text.len() - tail..])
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
