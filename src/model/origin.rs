//! Where costs were recorded.

use super::{LabelValue, TextId, typed_id};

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
    /// What the numbered threads that it is one of are called together, such as `worker-N`.
    pub pool: TextId,
    /// The number of a callgrind part.
    pub part: Option<i64>,
}

impl Origin {
    pub(crate) const PROCESS: &str = "process";
    pub(crate) const PID: &str = "pid";
    pub(crate) const THREAD: &str = "thread";
    /// Only a thread that has another name than its process has this label.
    pub(crate) const THREAD_NAME: &str = "thread_name";

    /// The name of the thread's pool, or else its own. Flame graphs show it as the root frame.
    pub fn command(&self) -> TextId {
        if self.pool == TextId::EMPTY { self.own_name() } else { self.pool }
    }

    /// The thread's name, or else the process's.
    pub fn own_name(&self) -> TextId {
        if self.thread_name == TextId::EMPTY { self.process } else { self.thread_name }
    }

    /// The process's name or, where the input does not tell that, the thread's.
    pub fn process_name(&self) -> TextId {
        if self.process == TextId::EMPTY { self.thread_name } else { self.process }
    }

    /// What is known of it, as the keys and values of labels.
    pub(crate) fn labels<'k>(&self) -> impl Iterator<Item = (&'k str, LabelValue)> + use<'k> {
        let text = |text| (text != TextId::EMPTY).then_some(LabelValue::Text(text));
        let has_own_name = self.own_name() != self.process_name();
        let values = [
            (Self::PROCESS, text(self.process_name())),
            (Self::PID, self.pid.map(LabelValue::number)),
            (Self::THREAD, self.thread.map(LabelValue::number)),
            (Self::THREAD_NAME, if has_own_name { text(self.thread_name) } else { None }),
        ];
        values.into_iter().filter_map(|(key, value)| Some((key, value?)))
    }

    pub(crate) fn is_main_thread(&self) -> bool {
        self.pid.is_some() && self.pid == self.thread
    }

    pub(crate) fn map_texts(self, mut change: impl FnMut(TextId) -> TextId) -> Self {
        let [process, thread_name, pool] =
            [self.process, self.thread_name, self.pool].map(&mut change);
        Self { process, thread_name, pool, ..self }
    }
}
