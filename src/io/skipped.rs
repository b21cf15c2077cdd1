//! Keeping account of the lines that a text reader could not use.

use crate::error::{Error, ErrorKind, quoted};

/// How many lines were skipped, and which came first.
#[derive(Default)]
pub struct SkippedLines {
    count: u64,
    first: Option<(u64, String)>,
    /// The reader has met a sample, so what is skipped from here on is no banner.
    pub has_begun: bool,
    pub has_gap: bool,
}

impl SkippedLines {
    pub fn add(&mut self, number: u64, text: &[u8]) {
        self.add_run(number, 1, || quoted(text));
    }

    /// Adds `count` lines from line `number` on, which `describe` tells of.
    pub fn add_run(&mut self, number: u64, count: usize, describe: impl FnOnce() -> String) {
        self.count += count as u64;
        self.has_gap |= self.has_begun;
        if self.first.as_ref().is_none_or(|&(first, _)| number < first) {
            self.first = Some((number, describe()));
        }
    }

    /// What to say of the lines, if there are any. `expected` is what each should have been.
    pub fn warning(&self, expected: &str) -> Option<String> {
        let (number, text) = self.first.as_ref()?;
        Some(match self.count {
            1 => format!("skipped line {number}, which is not {expected}: {text}"),
            count => format!(
                "skipped {count} lines that are not {expected}; the first is line {number}: {text}"
            ),
        })
    }

    /// The error for an input with no samples: its first skipped line, or else `hint`.
    pub fn no_samples(&self, expected: &str, hint: &str) -> Error {
        match &self.first {
            Some((number, text)) => {
                Error::new(format!("no samples: {text} is not {expected}")).at_line(*number)
            }
            None => ErrorKind::Empty.because(format!("no samples: {hint}")),
        }
    }
}
