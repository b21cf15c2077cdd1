//! Where costs were recorded.

use super::{TextId, typed_id};

typed_id! {
    /// The [`Origin`] of a sample.
    pub OriginId
}

impl OriginId {
    /// Nothing is known.
    pub const UNKNOWN: Self = Self(0);
}

/// The process, thread and part of a run that costs belong to. Unknown names are empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Origin {
    /// The name of the process, which is that of its main thread.
    pub process: TextId,
    /// The process id.
    pub pid: Option<i64>,
    /// The thread id.
    pub thread: Option<i64>,
    /// What the thread calls itself. perf calls this the command.
    pub thread_name: TextId,
    /// The number of a callgrind part.
    pub part: Option<i64>,
}

impl Origin {
    /// The thread's name, or else the process's. Flame graphs show it as the root frame.
    pub fn command(&self) -> TextId {
        if self.thread_name == TextId::EMPTY { self.process } else { self.thread_name }
    }

    /// The process's name or, where the input does not tell that, the thread's.
    pub fn process_name(&self) -> TextId {
        if self.process == TextId::EMPTY { self.thread_name } else { self.process }
    }

    pub(crate) fn is_main_thread(&self) -> bool {
        self.pid.is_some() && self.pid == self.thread
    }

    pub(crate) fn map_texts(self, mut change: impl FnMut(TextId) -> TextId) -> Self {
        Self { process: change(self.process), thread_name: change(self.thread_name), ..self }
    }
}
