//! What the name of a profile tells: its thread and, in symconv's own files, its event and remarks.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::{Origin, Symbols};

/// speedscope opens on a view that it calls "Time Order", which has the samples as they are written.
pub const ORDER: &str = "heaviest first, not in time order";
pub const SEPARATOR: &str = " · ";

/// `server (pid 7), worker (thread 9)`, or any part of that.
static OWN_THREAD: LazyLock<Regex> = LazyLock::new(|| {
    let process = r"(?:(?<process>.*?) \()?pid (?<pid>-?[0-9]+)\)?(?:, |$)";
    let thread = r"(?:(?<name>.*) \()?thread (?<thread>-?[0-9]+)\)?";
    Regex::new(&format!("^(?:{process})?(?:{thread})?$")).expect("the pattern is valid")
});

/// The parts of `thread · event · ORDER · remark · remark`.
pub struct OwnName<'a> {
    pub thread: &'a str,
    pub event: &'a str,
    pub remarks: Vec<&'a str>,
}

impl<'a> OwnName<'a> {
    pub fn parse(name: &'a str) -> Option<Self> {
        let (before, after) = name.split_once(ORDER)?;
        let before = before.strip_suffix(SEPARATOR)?;
        let (thread, event) = before.rsplit_once(SEPARATOR).unwrap_or(("", before));
        Some(Self { thread, event, remarks: after.split(SEPARATOR).skip(1).collect() })
    }

    pub fn origin(&self, symbols: &mut Symbols) -> Origin {
        let parts = if self.thread.is_empty() { None } else { OWN_THREAD.captures(self.thread) };
        let Some(parts) = parts else { return named_thread(self.thread, symbols) };
        let text = |group| parts.name(group).map_or("", |found| found.as_str());
        let pid = text("pid").parse().ok();
        Origin {
            process: symbols.text(text("process")),
            pid,
            thread: text("thread").parse().ok().or(pid),
            thread_name: symbols.text(text("name")),
            ..Origin::default()
        }
    }
}

/// py-spy's `Process 7 Thread 9 "worker"` or `Thread 9 ""`, and dotnet-trace's `Thread (9)`.
pub fn numbered_thread(name: &str, symbols: &mut Symbols) -> Option<Origin> {
    let (pid, rest) = match name.strip_prefix("Process ").and_then(|it| it.split_once(' ')) {
        Some((pid, rest)) => (Some(pid.parse().ok()?), rest),
        None => (None, name),
    };
    let rest = rest.strip_prefix("Thread ")?;
    let (number, name) = rest.split_once(' ').unwrap_or((rest, ""));
    let thread = Some(number.trim_matches(['(', ')']).parse().ok()?);
    Some(Origin { pid, thread, ..named_thread(name.trim_matches('"'), symbols) })
}

pub fn named_thread(name: &str, symbols: &mut Symbols) -> Origin {
    Origin { thread_name: symbols.text(name), ..Origin::default() }
}
