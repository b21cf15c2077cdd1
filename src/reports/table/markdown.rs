//! A table in GitHub's Markdown.

use std::io::Write;

use super::{Column, Table};
use crate::error::Result;
use crate::reports::markup::code_in_cell;

/// The characters of a name that leave room for the other columns in a pull request.
const MARKDOWN_NAME: usize = 60;

impl Table<'_> {
    /// All text from the profile is in code spans, where it has no meaning.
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
}
