//! Text for the user that may name options, which each front end spells in its own way.

use std::fmt;

/// An option that a [`Message`] refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Setting {
    /// [`Converter::input_format`](crate::Converter::input_format).
    InputFormat,
    /// [`ReadOptions::by`](crate::ReadOptions::by), set to data.
    ByData,
    /// [`ReadOptions::detail`](crate::ReadOptions::detail).
    Detail,
    /// [`ReadOptions::keep_sleeping`](crate::ReadOptions::keep_sleeping).
    KeepSleeping,
    /// [`ReadOptions::time`](crate::ReadOptions::time).
    Time,
    /// [`MapOptions::maps`](crate::MapOptions::maps).
    Maps,
    /// [`MapOptions::symbols`](crate::MapOptions::symbols).
    Symbols,
    /// [`MapOptions::path_prefixes`](crate::MapOptions::path_prefixes).
    PathPrefixes,
    /// [`FilterOptions::focus`](crate::FilterOptions::focus).
    Focus,
    /// [`FilterOptions::ignore`](crate::FilterOptions::ignore).
    Ignore,
    /// [`FilterOptions::hide`](crate::FilterOptions::hide).
    Hide,
    /// [`FilterOptions::split_threads`](crate::FilterOptions::split_threads).
    SplitThreads,
    /// [`WriteOptions::event`](crate::WriteOptions::event).
    Event,
    /// [`WriteOptions::peek`](crate::WriteOptions::peek).
    Peek,
    /// [`WriteOptions::list`](crate::WriteOptions::list).
    List,
    /// [`WriteOptions::group_by`](crate::WriteOptions::group_by).
    GroupBy,
    /// The base of [`Converter::load_comparison`](crate::Converter::load_comparison).
    Base,
    /// [`FilterOptions::parts`](crate::FilterOptions::parts).
    Parts,
}

impl Setting {
    /// What the library calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::InputFormat => "`input_format`",
            Self::ByData => "`read.by = View::Data`",
            Self::Detail => "`read.detail`",
            Self::KeepSleeping => "`read.keep_sleeping`",
            Self::Time => "`read.time`",
            Self::Maps => "`map.maps`",
            Self::Symbols => "`map.symbols`",
            Self::PathPrefixes => "`map.path_prefixes`",
            Self::Focus => "`filter.focus`",
            Self::Ignore => "`filter.ignore`",
            Self::Hide => "`filter.hide`",
            Self::SplitThreads => "`filter.split_threads`",
            Self::Event => "`write.event`",
            Self::Peek => "`write.peek`",
            Self::List => "`write.list`",
            Self::GroupBy => "`write.group_by`",
            Self::Base => "`load_comparison`",
            Self::Parts => "`filter.parts`",
        }
    }
}

/// The text of an error or a notice. It displays with the library's names for options.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Message(Vec<Piece>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Piece {
    Text(String),
    Setting(Setting),
}

impl Message {
    /// The text, with each option called what `name_of` calls it.
    pub fn worded(&self, name_of: impl Fn(Setting) -> &'static str) -> String {
        let words = self.0.iter().map(|piece| match piece {
            Piece::Text(text) => text,
            Piece::Setting(setting) => name_of(*setting),
        });
        words.collect()
    }

    pub(crate) fn then(mut self, more: impl Into<Self>) -> Self {
        self.0.extend(more.into().0);
        self
    }
}

/// Joins texts, settings and other messages.
macro_rules! message {
    ($($piece:expr),+ $(,)?) => { $crate::message::Message::default()$(.then($piece))+ };
}
pub(crate) use message;

impl From<String> for Message {
    fn from(text: String) -> Self {
        Self(vec![Piece::Text(text)])
    }
}

impl From<&str> for Message {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<Setting> for Message {
    fn from(setting: Setting) -> Self {
        Self(vec![Piece::Setting(setting)])
    }
}

impl fmt::Display for Message {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.worded(Setting::name))
    }
}
