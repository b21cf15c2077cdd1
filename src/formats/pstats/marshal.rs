//! The part of Python's `marshal` format that a profile needs.
//!
//! The shape of a profile is fixed, so the caller asks for each value by its kind and nothing recurses.

use crate::error::{Error, Result};
use crate::model::{TextId, Texts};

/// Enters a value in the table that later values may refer to.
const FLAG_REFERENCE: u8 = 0x80;
/// A `long` has digits of 15 bits, of which this many fit into 63.
const MAX_LONG_DIGITS: usize = 4;

/// A value that may be referred to. `T` is what the caller made of a tuple or a dictionary.
#[derive(Clone, Copy)]
pub enum Value<T> {
    Integer(i64),
    Float(f64),
    Text(TextId),
    /// `None`, `True`, or anything else whose content is of no use.
    Other,
    Container(T),
}

/// What comes next.
pub enum Token<T> {
    Value(Value<T>),
    /// So many values follow, as they do for a set or a slice.
    Tuple(usize, Slot),
    /// Keys and values follow, until [`Token::End`].
    Dictionary(Slot),
    End,
    /// The parts of a code object follow.
    Code,
}

/// A container's place in the table, which it has before its contents have theirs.
#[derive(Clone, Copy)]
pub struct Slot(Option<usize>);

pub struct Unmarshaller<'a, T> {
    rest: &'a [u8],
    size: usize,
    pub texts: &'a mut Texts,
    /// A container that has not been [filled in](Self::fill) is `None`.
    references: Vec<Option<Value<T>>>,
    /// Python 2 refers only to strings, by a table of their own.
    interned: Vec<TextId>,
    /// The offset of the last token.
    pub token_offset: u64,
    /// A value has run into the end of the input.
    pub is_cut_short: bool,
}

impl<'a, T: Copy> Unmarshaller<'a, T> {
    pub fn new(bytes: &'a [u8], texts: &'a mut Texts) -> Self {
        let (references, interned, token_offset, is_cut_short) = Default::default();
        Self {
            rest: bytes,
            size: bytes.len(),
            texts,
            references,
            interned,
            token_offset,
            is_cut_short,
        }
    }

    pub fn offset(&self) -> u64 {
        (self.size - self.rest.len()) as u64
    }

    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// Gives later references to a container something to stand for.
    #[inline]
    pub fn fill(&mut self, slot: Slot, value: Value<T>) {
        if let Slot(Some(index)) = slot {
            self.references[index] = Some(value);
        }
    }

    #[inline(always)]
    pub fn token(&mut self) -> Result<Token<T>> {
        self.token_offset = self.offset();
        let [code] = self.array()?;
        let value = match code & !FLAG_REFERENCE {
            b'r' => return self.reference().map(Token::Value),
            b'0' => return Ok(Token::End),
            b'{' => return Ok(Token::Dictionary(self.reserve(code))),
            b')' => return Ok(Token::Tuple(self.short_length()?, self.reserve(code))),
            b'(' | b'>' => return Ok(Token::Tuple(self.length()?, self.reserve(code))),
            b':' => return Ok(Token::Tuple(3, self.reserve(code))),
            b'c' => {
                let slot = self.reserve(code);
                self.fill(slot, Value::Other);
                return Ok(Token::Code);
            }
            b'i' => Value::Integer(i32::from_le_bytes(self.array()?).into()),
            b'g' => Value::Float(f64::from_le_bytes(self.array()?)),
            other => self.rarer_value(other)?,
        };
        if code & FLAG_REFERENCE != 0 {
            self.references.push(Some(value));
        }
        Ok(Token::Value(value))
    }

    fn rarer_value(&mut self, code: u8) -> Result<Value<T>> {
        Ok(match code {
            b'z' | b'Z' => {
                let length = self.short_length()?;
                Value::Text(self.text(length)?)
            }
            b'a' | b'A' | b'u' | b's' | b't' => {
                let length = self.length()?;
                let text = self.text(length)?;
                if code == b't' {
                    self.interned.push(text);
                }
                Value::Text(text)
            }
            b'R' => {
                let index = self.length()?;
                Value::Text(*self.interned.get(index).ok_or_else(|| bad_reference(index))?)
            }
            b'I' => Value::Integer(i64::from_le_bytes(self.array()?)),
            b'l' => self.long()?,
            b'y' => self.array::<16>().map(|_| Value::Other)?,
            b'N' | b'T' | b'F' | b'.' => Value::Other,
            _ => return Err(Error::new(format!("no profile has a value of the type {code:#04x}"))),
        })
    }

    #[inline]
    fn reserve(&mut self, code: u8) -> Slot {
        if code & FLAG_REFERENCE == 0 {
            return Slot(None);
        }
        self.references.push(None);
        Slot(Some(self.references.len() - 1))
    }

    #[inline]
    fn reference(&mut self) -> Result<Value<T>> {
        let index = self.length()?;
        self.references.get(index).copied().flatten().ok_or_else(|| bad_reference(index))
    }

    fn long(&mut self) -> Result<Value<T>> {
        let length = i32::from_le_bytes(self.array()?);
        let (digits, _) = self.take(2 * length.unsigned_abs() as usize)?.as_chunks();
        if digits.len() > MAX_LONG_DIGITS {
            return Ok(Value::Other);
        }
        let append = |value, &digit| value << 15 | i64::from(u16::from_le_bytes(digit) & 0x7fff);
        Ok(Value::Integer(digits.iter().rev().fold(0, append) * i64::from(length.signum())))
    }

    fn text(&mut self, length: usize) -> Result<TextId> {
        self.take(length).map(|bytes| self.texts.intern_bytes(bytes))
    }

    #[inline]
    fn short_length(&mut self) -> Result<usize> {
        self.array().map(|[length]| length.into())
    }

    #[inline]
    fn length(&mut self) -> Result<usize> {
        self.array().map(|bytes| u32::from_le_bytes(bytes) as usize)
    }

    #[inline]
    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (bytes, rest) = self.rest.split_first_chunk().ok_or_else(|| self.cut_short())?;
        self.rest = rest;
        Ok(*bytes)
    }

    pub fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        self.rest.split_off(..length).ok_or_else(|| self.cut_short())
    }

    #[cold]
    fn cut_short(&mut self) -> Error {
        self.is_cut_short = true;
        Error::new("the input ends inside a value")
    }
}

#[cold]
fn bad_reference(index: usize) -> Error {
    Error::new(format!("a reference leads to value {index}, which cannot stand here"))
}
