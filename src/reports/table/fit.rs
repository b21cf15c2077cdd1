//! Fitting a table to a width, so that no two of its rows read alike.

use std::borrow::Cow;

use foldhash::HashMap;
use unicode_width::UnicodeWidthChar;

use super::{Column, GAP, Table, names, width_of};
use crate::paths::SEPARATORS;

const NARROWEST_TEXT: usize = 12;
/// With no width to fit, a longer text sticks out of its column instead of widening all rows.
const WIDEST_PADDING: usize = 80;

impl Table<'_> {
    /// The table with widths that fit, and texts that fit those but for functions' own names.
    pub(super) fn fitted(mut self, available: Option<usize>) -> Self {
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
            if matches!(column, Column::Name | Column::Source | Column::Path) {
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

    pub(super) fn fit_names(&mut self, width: usize, limit: usize) {
        let Some(index) = self.function_column() else { return };
        let whole: Vec<_> = (1..self.rows()).map(|row| self.cell(row, index)).collect();
        let labels = names::fit(&whole, width, limit).into_iter().map(Cow::into_owned).collect();
        self.replace(index, labels);
    }

    /// Numbers the functions, or else the paths, of rows whose texts still read alike.
    pub(super) fn number_lookalikes(&mut self) {
        let path = self.columns.iter().position(|&(_, column)| column == Column::Path);
        let Some(index) = self.function_column().or(path) else { return };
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
    let head_room = match column {
        Column::Path => 0,
        Column::Source => room,
        _ => room * 2 / 3,
    };
    let head = bytes_within(text.chars(), head_room);
    let mut tail = &text[text.len() - bytes_within(text.chars().rev(), room - head_room)..];
    if column == Column::Path {
        tail = &tail[tail.find(SEPARATORS).unwrap_or(0)..];
    }
    format!("{}…{tail}", &text[..head]).into()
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
