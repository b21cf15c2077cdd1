//! `--peek`, `--list`, `--group-by`, threads and labels, and tables that people read.

mod callers_and_lines;
mod pull_requests;
mod readability;
mod threads;

use crate::support::Run;

impl Run {
    /// The lines of standard output, with each run of spaces as one.
    fn rows(&self) -> Vec<String> {
        let squeezed = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
        self.stdout.lines().map(squeezed).collect()
    }

    #[track_caller]
    fn has_rows(&self, expected: &[&str]) {
        let rows = self.rows();
        let is_there = rows.windows(expected.len()).any(|window| window == expected);
        assert!(is_there, "no {expected:#?} in:\n{}{}", self.stdout, self.stderr);
    }
}

/// `perf script` text with so many samples of a millisecond for each thread and stack of names,
/// which is innermost first.
fn script(samples: &[(&str, &str, usize)]) -> String {
    let mut text = String::new();
    for &(thread, stack, count) in samples {
        let frames: String =
            stack.split(' ').map(|name| format!("\t 1000 {name} (/gone/app)\n")).collect();
        text += &format!("{thread} 1.000000: 1000000 cpu-clock:\n{frames}\n").repeat(count);
    }
    text
}
