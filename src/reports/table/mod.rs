//! Text in aligned columns, fitted to a width.

mod fit;
mod markdown;
mod names;

use std::borrow::Cow;
use std::fmt::{Display, Write as _};
use std::io::Write;

use unicode_width::UnicodeWidthStr;

use crate::error::Result;
use crate::options::WriteOptions;

const GAP: usize = 2;

/// How a column is aligned, and what gives way when it is too narrow.
#[derive(Clone, Copy, PartialEq)]
pub enum Column {
    /// To the right, and always whole.
    Number,
    /// To the left, and always whole. It is not from the profile.
    Word,
    /// To the left. It loses its middle.
    Name,
    /// To the left. It loses its lists and scopes, and no two rows are left to read alike.
    Function,
    /// To the left. It loses its end.
    Source,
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

    /// Leaves so many cells empty.
    pub fn skip(&mut self, cells: usize) {
        (0..cells).for_each(|_| self.push(Style::Plain, ""));
    }

    pub fn write(self, options: &WriteOptions, out: &mut dyn Write) -> Result<()> {
        self.fitted(options.width).write_fitted(options, out)
    }

    fn rows(&self) -> usize {
        self.cells.len() / self.columns.len()
    }

    fn cell(&self, row: usize, column: usize) -> &str {
        let index = row * self.columns.len() + column;
        let start = index.checked_sub(1).map_or(0, |before| self.cells[before].end);
        &self.text[start..self.cells[index].end]
    }

    fn write_fitted(self, options: &WriteOptions, out: &mut dyn Write) -> Result<()> {
        let Self { columns, text, cells, widths } = self;
        let has_only_headings = cells.len() <= columns.len();
        if has_only_headings {
            return Ok(());
        }
        let (mut line, mut start) = (Vec::new(), 0);
        for row in cells.chunks(columns.len()) {
            line.clear();
            for ((cell, &(_, column)), &width) in row.iter().zip(columns).zip(&widths) {
                let shown = &text[std::mem::replace(&mut start, cell.end)..cell.end];
                let padding = width.saturating_sub(cell.width as usize);
                if width == 0 {
                    continue;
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
