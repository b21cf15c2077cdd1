//! The `key: value` lines that describe a file and its parts.

use bstr::ByteSlice;

use super::events::{EventLine, UNIT_DESCRIPTION};
use super::lex::{Kind, Tokens};
use super::numbers::overflowing_number;
use crate::error::{Error, Result, quoted};
use crate::model::{Cost, Positions};

/// How symconv's `creator:` line introduces the tool that recorded the profile.
pub const CONVERTED_FROM: &str = " from ";

/// The note in a file whose `calls=1` lines say nothing about how often a call was made.
pub const COUNTS_NOT_MEASURED: &str = "Call counts are not measured: every call is written as 1.";

/// The keys that are kept as they are, in [`Part::headers`](crate::model::Part::headers).
const KEPT_KEYS: [&str; 7] = ["pid", "cmd", "part", "thread", "desc", "arch", "timeframe (BB)"];

/// A header line.
pub enum Header {
    Version(String),
    Creator(String),
    Positions(Positions),
    Events(Vec<String>),
    Event(EventLine),
    Unit {
        event: String,
        unit: String,
    },
    Summary(Vec<Cost>),
    Totals(Vec<Cost>),
    Note(String),
    Kept(String, String),
    /// The line by which Xdebug separates appended runs.
    NewRun,
}

impl Header {
    /// The header on a line, unless it has no key that the format knows.
    pub fn parse(line: &[u8]) -> Option<Result<Self>> {
        if line.starts_with(b"==== NEW PROFILING FILE") {
            return Some(Ok(Self::NewRun));
        }
        let line = line.to_str_lossy();
        let (key, value) = line.split_once(':').map(|(key, value)| (key, value.trim()))?;
        let malformed = || Error::new(format!("malformed header {}", quoted(line.as_bytes())));
        let words = || value.split_ascii_whitespace().map(str::to_owned);
        Some(match key {
            "version" => Ok(Self::Version(value.to_owned())),
            "creator" => Ok(Self::Creator(value.to_owned())),
            "positions" => positions(value).map(Self::Positions).ok_or_else(malformed),
            "events" if value.is_empty() => Err(Error::new("the `events:` line names no event")),
            "events" => Ok(Self::Events(words().collect())),
            "event" => EventLine::parse(value).map(Self::Event).ok_or_else(malformed),
            "summary" => costs(value).unwrap_or_else(|| Err(malformed())).map(Self::Summary),
            // php-memprof leaves out the `s`.
            "totals" | "total" => {
                costs(value).unwrap_or_else(|| Err(malformed())).map(Self::Totals)
            }
            "desc" if let Some(note) = value.strip_prefix("Note: ") => {
                Ok(Self::Note(note.to_owned()))
            }
            _ if KEPT_KEYS.contains(&key) => Ok(match &words().take(4).collect::<Vec<_>>()[..] {
                [kind, event, unit] if kind == UNIT_DESCRIPTION => {
                    Self::Unit { event: event.clone(), unit: unit.clone() }
                }
                _ => Self::Kept(key.to_owned(), value.to_owned()),
            }),
            _ => return None,
        })
    }
}

fn positions(list: &str) -> Option<Positions> {
    let mut words = list.split_ascii_whitespace().peekable();
    let [instruction, block, line] =
        ["instr", "bb", "line"].map(|name| words.next_if_eq(&name).is_some());
    words.peek().is_none().then_some(Positions { instruction, block, line })
}

fn costs(list: &str) -> Option<Result<Vec<Cost>>> {
    let mut tokens = Tokens::default();
    tokens.lex(list.as_bytes());
    match tokens.iter().next() {
        None => Some(Ok(Vec::new())),
        Some((token, numbers)) if token.kind == Kind::Costs => Some(numbers.clamped()),
        Some((token, _)) => (token.kind == Kind::Overflow).then(|| Err(overflowing_number())),
    }
}
