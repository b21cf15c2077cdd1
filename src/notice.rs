//! Messages that do not stop a run. The library collects them; only the command prints.

use std::path::{Path, PathBuf};

use indexmap::IndexSet;

/// How much a [`Notice`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Severity {
    /// Worth knowing about a result that is whole.
    Note,
    /// The result may not be what the user expects.
    Warning,
}

/// One message for the user.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Notice {
    pub severity: Severity,
    pub text: String,
}

/// The messages of a run, in the order they arose, each once.
#[derive(Clone, Debug, Default)]
pub struct Notices {
    /// Each with the file whose use would make it untrue.
    all: IndexSet<(Notice, Option<PathBuf>)>,
    used_files: Vec<PathBuf>,
}

impl Notices {
    /// Adds a note.
    pub fn note(&mut self, text: impl Into<String>) {
        self.all.insert((Notice { severity: Severity::Note, text: text.into() }, None));
    }

    /// Adds a warning.
    pub fn warn(&mut self, text: impl Into<String>) {
        self.all.insert((Notice { severity: Severity::Warning, text: text.into() }, None));
    }

    /// The messages so far.
    pub fn iter(&self) -> impl Iterator<Item = &Notice> {
        let is_used = |file: &PathBuf| self.used_files.iter().any(|used| used.starts_with(file));
        self.all
            .iter()
            .filter(move |(_, file)| !file.as_ref().is_some_and(is_used))
            .map(|(notice, _)| notice)
    }

    /// Warns that a file or folder is of no use, unless it is of use for another input.
    pub(crate) fn warn_unused(&mut self, file: &Path, text: String) {
        self.all.insert((Notice { severity: Severity::Warning, text }, Some(file.to_owned())));
    }

    pub(crate) fn mark_used(&mut self, file: &Path) {
        if !self.used_files.iter().any(|used| used == file) {
            self.used_files.push(file.to_owned());
        }
    }

    /// Takes over messages that concern one input, and names it in each.
    pub(crate) fn append_about(&mut self, input: &Path, notices: Notices) {
        notices.used_files.iter().for_each(|file| self.mark_used(file));
        for (mut notice, file) in notices.all {
            if file.is_none() {
                notice.text = format!("{}: {}", input.display(), notice.text);
            }
            self.all.insert((notice, file));
        }
    }
}
