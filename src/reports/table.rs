//! Text in aligned columns, fitted to a width.

use std::borrow::Cow;
use std::fmt::{Display, Write as _};
use std::io::Write;

use foldhash::HashMap;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::markup::code_in_cell;
use super::names;
use crate::error::Result;
use crate::options::WriteOptions;

const GAP: usize = 2;
const NARROWEST_TEXT: usize = 12;
/// With no width to fit, a longer text sticks out of its column instead of widening all rows.
const WIDEST_PADDING: usize = 80;
/// The characters of a name that leave room for the other columns in a pull request.
const MARKDOWN_NAME: usize = 60;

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

    /// The same table in GitHub's Markdown. All text is in code spans, where it has no meaning.
    pub fn write_markdown(mut self, out: &mut dyn Write) -> Result<()> {
        self.fit_names(MARKDOWN_NAME, 2 * MARKDOWN_NAME);
        self.number_lookalikes();
        let is_shown = |&index: &usize| self.widths[index] > 0;
        let shown: Vec<_> = (0..self.columns.len()).filter(is_shown).collect();
        if self.rows() == 1 {
            return Ok(());
        }
        for row in 0..self.rows() {
            for &index in &shown {
                match self.cell(row, index) {
                    text if row == 0
                        || matches!(self.columns[index].1, Column::Number | Column::Word) =>
                    {
                        write!(out, "| {} ", text.replace('~', "\\~"))?;
                    }
                    text => write!(out, "| {} ", code_in_cell(text))?,
                }
            }
            writeln!(out, "|")?;
            if row == 0 {
                let rule = |&index: &usize| match self.columns[index].1 {
                    Column::Number => "|--:",
                    _ => "|:--",
                };
                writeln!(out, "{}|", shown.iter().map(rule).collect::<String>())?;
            }
        }
        Ok(())
    }

    fn rows(&self) -> usize {
        self.cells.len() / self.columns.len()
    }

    fn cell(&self, row: usize, column: usize) -> &str {
        let index = row * self.columns.len() + column;
        let start = index.checked_sub(1).map_or(0, |before| self.cells[before].end);
        &self.text[start..self.cells[index].end]
    }

    /// The table with widths that fit, and texts that fit those but for functions' own names.
    fn fitted(mut self, available: Option<usize>) -> Self {
        for (width, heading) in self.widths.iter_mut().zip(&self.cells).filter(|it| *it.0 > 0) {
            *width = (*width).max(heading.width as usize);
        }
        let Some(available) = available else {
            self.widths.iter_mut().for_each(|width| *width = WIDEST_PADDING.min(*width));
            return self;
        };
        narrow(self.columns, &mut self.widths, available);
        let widths = self.widths.clone();
        let function = self.function_column();
        function.into_iter().for_each(|index| self.fit_names(widths[index], available));
        for (index, &(_, column)) in self.columns.iter().enumerate() {
            if matches!(column, Column::Name | Column::Path) {
                let fit = |row| {
                    // A function's own name takes what more it needs from the column after it.
                    let before = function.filter(|&it| it < index);
                    let excess =
                        before.map(|it| width_of(self.cell(row, it)).saturating_sub(widths[it]));
                    let room = widths[index].saturating_sub(excess.unwrap_or(0));
                    cut(self.cell(row, index), column, room).into_owned()
                };
                self.replace(index, (1..self.rows()).map(fit).collect());
            }
        }
        self.number_lookalikes();
        Self { widths, ..self }
    }

    fn function_column(&self) -> Option<usize> {
        self.columns.iter().position(|&(_, column)| column == Column::Function)
    }

    fn fit_names(&mut self, width: usize, limit: usize) {
        let Some(index) = self.function_column() else { return };
        let whole: Vec<_> = (1..self.rows()).map(|row| self.cell(row, index)).collect();
        let labels = names::fit(&whole, width, limit).into_iter().map(Cow::into_owned).collect();
        self.replace(index, labels);
    }

    /// Numbers the functions of rows whose texts still read alike.
    fn number_lookalikes(&mut self) {
        let Some(index) = self.function_column() else { return };
        let is_text = |&other: &usize| self.columns[other].1 != Column::Number;
        let mut seen = HashMap::<Vec<_>, usize>::default();
        let number = |row| {
            let texts = (0..self.columns.len()).filter(is_text).map(|it| self.cell(row, it));
            let count = seen.entry(texts.collect()).or_default();
            *count += 1;
            let name = self.cell(row, index);
            if *count == 1 { name.to_owned() } else { format!("{name} #{count}") }
        };
        let labels = (1..self.rows()).map(number).collect();
        self.replace(index, labels);
    }

    /// Gives a column other texts below its heading.
    fn replace(&mut self, column: usize, texts: Vec<String>) {
        let mut new = Self::new(self.columns);
        for (row, text) in (1..).zip(&texts) {
            for index in 0..self.columns.len() {
                let style = self.cells[row * self.columns.len() + index].style;
                new.push(style, if index == column { text } else { self.cell(row, index) });
            }
        }
        *self = new;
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

fn cut(text: &str, column: Column, width: usize) -> Cow<'_, str> {
    if width_of(text) <= width {
        return text.into();
    }
    let Some(room) = width.checked_sub(1) else { return "".into() };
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
