//! Messages that do not stop a run. The library collects them; only the command prints.

use std::path::Path;

/// How much a [`Notice`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// Worth knowing about a result that is whole.
    Note,
    /// The result may not be what the user expects.
    Warning,
}

/// One message for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Notice {
    pub severity: Severity,
    pub text: String,
}

/// The messages of a run, in the order they arose, each once.
#[derive(Clone, Debug, Default)]
pub struct Notices(Vec<Notice>);

impl Notices {
    /// Adds a note.
    pub fn note(&mut self, text: impl Into<String>) {
        self.add(Severity::Note, text.into());
    }

    /// Adds a warning.
    pub fn warn(&mut self, text: impl Into<String>) {
        self.add(Severity::Warning, text.into());
    }

    /// The messages so far.
    pub fn iter(&self) -> impl Iterator<Item = &Notice> {
        self.0.iter()
    }

    /// Takes over messages that concern one file, and names it in each.
    pub(crate) fn append_about(&mut self, file: &Path, notices: Notices) {
        for Notice { severity, text } in notices.0 {
            self.add(severity, format!("{}: {text}", file.display()));
        }
    }

    fn add(&mut self, severity: Severity, text: String) {
        let notice = Notice { severity, text };
        if !self.0.contains(&notice) {
            self.0.push(notice);
        }
    }
}
