//! The dictionary that `pstats.Stats` keeps: each function's figures and callers.

use std::ops::Range;

use super::code::skip_code;
use super::marshal::{Slot, Token, Unmarshaller, Value};
use crate::error::{Error, Result};
use crate::model::{Cost, Table, TextId, Texts, overflow, typed_id};

typed_id!(pub KeyId);

/// What Python knows a function by. A built-in one has the file `~`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key {
    pub file: TextId,
    pub line: u32,
    pub name: TextId,
}

/// Calls, with their times in nanoseconds.
#[derive(Clone, Copy)]
pub struct Figures {
    pub calls: u64,
    /// Some of the calls ran inside others of them.
    pub recurs: bool,
    pub own: Cost,
    pub cumulative: Cost,
}

/// What was measured of a function.
pub struct Entry {
    pub key: KeyId,
    pub figures: Figures,
    /// Positions in [`Stats::callers`].
    pub callers: Range<usize>,
}

/// The calls from one function.
#[derive(Clone, Copy)]
pub struct Caller {
    pub key: KeyId,
    pub calls: u64,
    /// Only `cProfile` measures it.
    pub cumulative: Option<Cost>,
}

#[derive(Default)]
pub struct Stats {
    pub keys: Table<KeyId, Key>,
    pub entries: Vec<Entry>,
    pub callers: Vec<Caller>,
    /// Counts are of samples, and a key's line is the one that was running.
    pub is_sampled: bool,
    /// The input ends before the dictionary does.
    pub is_cut_short: bool,
}

/// The containers that a profile may have more than once.
#[derive(Clone, Copy)]
enum Shared {
    Key(KeyId),
    /// A caller's calls and cumulative time.
    Figures(u64, Cost),
    NoCallers,
}

/// What stands where a key should.
enum Next {
    Function(KeyId),
    /// `("__sampled__",)`.
    Marker,
    End,
}

struct Parser<'a> {
    values: Unmarshaller<'a, Shared>,
    stats: Stats,
}

impl Stats {
    /// Of an input that is cut short, the whole entries.
    pub fn parse(bytes: &[u8], texts: &mut Texts) -> Result<Self> {
        let mut parser = Parser { values: Unmarshaller::new(bytes, texts), stats: Self::default() };
        let result = parser.dictionary();
        let Parser { values, mut stats } = parser;
        match result {
            Ok(()) if values.rest().trim_ascii().is_empty() => {}
            Ok(()) => {
                let cause = "more follows the end of the profile; keep each in its own file";
                return Err(Error::new(cause).at_offset(values.offset()));
            }
            Err(_) if values.is_cut_short && !stats.entries.is_empty() => stats.is_cut_short = true,
            Err(error) => return Err(error.at_offset(values.token_offset)),
        }
        Ok(stats)
    }
}

impl Parser<'_> {
    fn dictionary(&mut self) -> Result<()> {
        let Token::Dictionary(_) = self.values.token()? else {
            return Err(expected("a marshalled dictionary"));
        };
        loop {
            match self.key()? {
                Next::Function(key) => self.entry(key)?,
                Next::Marker => {
                    self.stats.is_sampled = true;
                    self.values.token()?;
                }
                Next::End => return Ok(()),
            }
        }
    }

    #[inline]
    fn key(&mut self) -> Result<Next> {
        match self.values.token()? {
            Token::Value(Value::Container(Shared::Key(key))) => Ok(Next::Function(key)),
            Token::Tuple(3, slot) => self.new_key(slot).map(Next::Function),
            Token::Tuple(1, _) if Some(self.text()?) == self.values.texts.find("__sampled__") => {
                Ok(Next::Marker)
            }
            Token::End => Ok(Next::End),
            _ => Err(expected("a function's file, line and name")),
        }
    }

    fn new_key(&mut self, slot: Slot) -> Result<KeyId> {
        let file = self.text()?;
        let line = match self.values.token()? {
            Token::Value(Value::Integer(line)) => line.try_into().unwrap_or(0),
            Token::Value(Value::Other) => 0,
            _ => return Err(expected("a line")),
        };
        let name = self.text()?;
        let key = self.stats.keys.intern(Key { file, line, name });
        self.values.fill(slot, Value::Container(Shared::Key(key)));
        Ok(key)
    }

    fn entry(&mut self, key: KeyId) -> Result<()> {
        let Token::Tuple(5, _) = self.values.token()? else {
            return Err(expected("a function's four figures and its callers"));
        };
        let figures = self.figures()?;
        let start = self.stats.callers.len();
        match self.values.token()? {
            Token::Value(Value::Container(Shared::NoCallers)) => {}
            Token::Dictionary(slot) => {
                self.callers()?;
                if self.stats.callers.len() == start {
                    self.values.fill(slot, Value::Container(Shared::NoCallers));
                }
            }
            _ => return Err(expected("a dictionary of callers")),
        }
        let callers = start..self.stats.callers.len();
        self.stats.entries.push(Entry { key, figures, callers });
        Ok(())
    }

    fn callers(&mut self) -> Result<()> {
        loop {
            let key = match self.key()? {
                Next::Function(key) => key,
                Next::Marker => return Err(expected("a caller")),
                Next::End => return Ok(()),
            };
            let (calls, cumulative) = match self.values.token()? {
                Token::Tuple(4, slot) => {
                    let Figures { calls, cumulative, .. } = self.figures()?;
                    self.values.fill(slot, Value::Container(Shared::Figures(calls, cumulative)));
                    (calls, Some(cumulative))
                }
                Token::Value(Value::Container(Shared::Figures(calls, cumulative))) => {
                    (calls, Some(cumulative))
                }
                Token::Value(Value::Integer(calls)) => (calls.try_into().unwrap_or(0), None),
                _ => return Err(expected("a caller's figures")),
            };
            self.stats.callers.push(Caller { key, calls, cumulative });
        }
    }

    /// The counts of all calls and of those that are not recursive come in either order.
    #[inline]
    fn figures(&mut self) -> Result<Figures> {
        let (one, other) = (self.count()?, self.count()?);
        let (own, cumulative) = (self.nanoseconds()?, self.nanoseconds()?);
        Ok(Figures { calls: one.max(other), recurs: one != other, own, cumulative })
    }

    /// Producers that count no calls write -1.
    #[inline]
    fn count(&mut self) -> Result<u64> {
        match self.values.token()? {
            Token::Value(Value::Integer(count)) => Ok(count.try_into().unwrap_or(0)),
            Token::Value(Value::Float(count)) => Ok(count as u64),
            _ => Err(expected("a number of calls")),
        }
    }

    /// A calibrated profiler can come to a negative time, which counts as 0.
    #[inline]
    fn nanoseconds(&mut self) -> Result<Cost> {
        let seconds = match self.values.token()? {
            Token::Value(Value::Float(seconds)) if !seconds.is_nan() => seconds,
            Token::Value(Value::Integer(seconds)) => seconds as f64,
            _ => return Err(expected("a time")),
        };
        let nanoseconds = seconds.max(0.0) * 1e9 + 0.5;
        if nanoseconds < Cost::MAX as f64 { Ok(nanoseconds as Cost) } else { Err(overflow()) }
    }

    #[inline]
    fn text(&mut self) -> Result<TextId> {
        match self.values.token()? {
            Token::Value(Value::Text(text)) => Ok(text),
            Token::Code => skip_code(&mut self.values).map(|()| self.values.texts.intern("<code>")),
            _ => Err(expected("a string")),
        }
    }
}

#[cold]
fn expected(what: &str) -> Error {
    Error::new(format!("expected {what}"))
}
