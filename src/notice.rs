//! Messages that do not stop a run. The library collects them; only the command prints.

use crate::message::Message;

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
    /// How much it matters.
    pub severity: Severity,
    /// The message, with the library's names for options.
    pub text: String,
    /// The same, for a front end that has names of its own for options.
    pub message: Message,
}

/// The messages of a run, in the order they arose, each once.
#[derive(Clone, Debug, Default)]
pub struct Notices(Vec<Notice>);

impl Notices {
    pub(crate) fn new(messages: impl IntoIterator<Item = (Severity, Message)>) -> Self {
        let notice = |(severity, message): (_, Message)| Notice {
            severity,
            text: message.to_string(),
            message,
        };
        let distinct: indexmap::IndexSet<_> = messages.into_iter().collect();
        Self(distinct.into_iter().map(notice).collect())
    }

    /// Each message.
    pub fn iter(&self) -> impl Iterator<Item = &Notice> {
        self.0.iter()
    }
}
