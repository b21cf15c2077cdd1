//! Reading JSON of any size and depth, a value at a time: jiter's pull parser over a window that
//! refills.
//!
//! [`read_document`] hands a reader a [`Json`]. The reader opens an object or an array, steps
//! through it, and takes or skips each value. Nothing here recurses.

mod recurring;
mod strings;
#[cfg(test)]
mod tests;
mod window;

use std::io::Read;

use bstr::ByteSlice;
use jiter::{
    Jiter, JiterError, JiterErrorType, JiterResult, JsonErrorType, NumberAny, NumberInt, Peek,
};

pub use self::recurring::Recurring;
use self::window::Window;
use crate::error::{Error, ErrorKind, Result};
use crate::limits::MAX_STACK_DEPTH;

/// A tree of calls takes an object and an array for each frame.
const MAX_SKIPPED_DEPTH: usize = 2 * MAX_STACK_DEPTH;

/// How a document ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Document {
    Whole,
    /// The input stopped after this many bytes, inside a value.
    CutShort(u64),
}

impl Document {
    /// The warning for a document that is cut short.
    pub fn warning(self) -> Option<String> {
        let Self::CutShort(bytes) = self else { return None };
        Some(format!("the JSON is cut short after {bytes} bytes; its whole records were read"))
    }
}

/// Lets `read` take the one value that `source` holds. Its errors get the place that it had reached.
///
/// If the input stops short, the step that meets the end fails, `read` passes that on, and the
/// result is [`Document::CutShort`]. So `read` should put each whole record somewhere outside itself.
pub fn read_document(
    source: &mut dyn Read,
    read: impl FnOnce(&mut Json) -> Result<()>,
) -> Result<Document> {
    let mut json = Json::new(source);
    match read(&mut json).and_then(|()| json.finish()) {
        Ok(()) => Ok(Document::Whole),
        Err(_) if json.is_cut_short => Ok(Document::CutShort(json.window.bytes_read())),
        Err(error) => Err(json.window.locate(error)),
    }
}

/// Whether the start of a document shows these keys, each inside the value of the one before.
/// An array stands for its first item.
pub fn has_path(mut head: &[u8], path: &[&str]) -> bool {
    let is_json = matches!(head.trim_ascii_start().first(), Some(b'{' | b'['));
    if !is_json || !path.iter().all(|key| head.contains_str(key)) {
        return false;
    }
    let mut json = Json::new(&mut head);
    path.iter().all(|key| json.find(key.as_bytes()).unwrap_or(false))
}

/// A position in a JSON document.
pub struct Json<'a> {
    window: Window<'a>,
    /// Whether the window starts with the bracket of an object or array that has been opened.
    is_at_bracket: bool,
    is_cut_short: bool,
    /// The last string, if it is not in the window as it stands.
    decoded: Vec<u8>,
}

impl<'a> Json<'a> {
    fn new(source: &'a mut dyn Read) -> Self {
        let window = Window::new(source);
        Self { window, is_at_bracket: false, is_cut_short: false, decoded: Vec::new() }
    }

    /// Opens an object. Call [`Self::next_key`] until it gives `None`.
    #[inline]
    pub fn object(&mut self) -> Result<()> {
        self.open(Peek::Object, "expected an object")
    }

    /// The next key of the open object, as it is written. Its value must be taken or skipped.
    #[inline]
    pub fn next_key(&mut self) -> Result<Option<&[u8]>> {
        let is_first = std::mem::take(&mut self.is_at_bracket);
        let found = self.step(|jiter| {
            let key = if is_first { jiter.next_object_bytes()? } else { jiter.next_key_bytes()? };
            Ok(key.map(<[u8]>::len).map(|length| (length, jiter.current_index())))
        })?;
        Ok(found.map(|(length, passed)| {
            let mut text = &self.window.passed(passed)[..passed - 1];
            if !text.ends_with(b"\"") {
                text = text.trim_ascii_end();
            }
            &text[text.len() - 1 - length..text.len() - 1]
        }))
    }

    /// Opens an array. Call [`Self::next_item`] until it gives false.
    #[inline]
    pub fn array(&mut self) -> Result<()> {
        self.open(Peek::Array, "expected an array")
    }

    /// Whether the open array has another item, which must then be taken or skipped.
    #[inline]
    pub fn next_item(&mut self) -> Result<bool> {
        let is_first = std::mem::take(&mut self.is_at_bracket);
        self.step(|jiter| if is_first { jiter.known_array() } else { jiter.array_step() })
            .map(|item| item.is_some())
    }

    /// Takes an array, with `take` for each item.
    #[inline]
    pub fn for_each_item(&mut self, mut take: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.array()?;
        while self.next_item()? {
            take(self)?;
        }
        Ok(())
    }

    /// Takes an array of integers, faster than one by one.
    #[inline]
    pub fn for_each_integer(&mut self, visit: impl FnMut(i64) -> Result<()>) -> Result<()> {
        let plain = |jiter: &mut Jiter, peek| match jiter.known_int(peek) {
            Ok(NumberInt::Int(value)) => Some(value),
            _ => None,
        };
        self.for_each_of(Self::integer, plain, visit)
    }

    /// Takes an array of numbers, faster than one by one.
    #[inline]
    pub fn for_each_number(&mut self, visit: impl FnMut(f64) -> Result<()>) -> Result<()> {
        let plain = |jiter: &mut Jiter, peek| {
            jiter.known_number(peek).ok().map(f64::from).filter(|value| value.is_finite())
        };
        self.for_each_of(Self::number, plain, visit)
    }

    /// One parser runs over the items that `plain` accepts. `take` is for those that need more care.
    #[inline]
    fn for_each_of<T>(
        &mut self,
        take: impl Fn(&mut Self) -> Result<T>,
        plain: impl Fn(&mut Jiter, Peek) -> Option<T>,
        mut visit: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        self.array()?;
        while self.next_item()? {
            visit(take(self)?)?;
            let (mut jiter, mut passed, mut result) = (Jiter::new(self.window.unread()), 0, Ok(()));
            while result.is_ok()
                && let Ok(Some(peek)) = jiter.array_step()
                && let Some(value) = plain(&mut jiter, peek)
            {
                (passed, result) = (jiter.current_index(), visit(value));
            }
            self.window.advance(passed);
            result?;
        }
        Ok(())
    }

    /// Takes a whole number, which may be written as `5.0`.
    #[inline]
    pub fn integer(&mut self) -> Result<i64> {
        match self.step(|jiter| jiter.next_number())? {
            NumberAny::Int(NumberInt::Int(value)) => Ok(value),
            other => whole_number(other.into()),
        }
    }

    /// Takes a whole number that is not negative.
    #[inline]
    pub fn count(&mut self) -> Result<i64> {
        match self.integer()? {
            value @ 0.. => Ok(value),
            value => Err(Error::new(format!("expected a count but found {value}"))),
        }
    }

    /// Takes any finite number.
    #[inline]
    pub fn number(&mut self) -> Result<f64> {
        let value = self.step(|jiter| jiter.next_float())?;
        if value.is_finite() { Ok(value) } else { Err(Error::new("a number is out of range")) }
    }

    /// Takes `null` if that is next.
    #[inline]
    pub fn take_null(&mut self) -> Result<bool> {
        if self.peek()? != Peek::Null {
            return Ok(false);
        }
        self.step(|jiter| jiter.known_null()).map(|()| true)
    }

    /// Takes a string and decodes its escapes. The result need not be valid UTF-8.
    #[inline]
    pub fn string(&mut self) -> Result<&[u8]> {
        if self.peek()? != Peek::String {
            return Err(Error::new("expected a string"));
        }
        let plain = match Jiter::new(self.window.unread()).known_bytes() {
            Ok(content) if memchr::memchr(b'\\', content).is_none() => content.len(),
            _ => return self.decode_string(),
        };
        self.window.advance(plain + 2);
        Ok(&self.window.passed(plain + 1)[..plain])
    }

    /// Passes over a value of any kind.
    pub fn skip(&mut self) -> Result<()> {
        let mut open = Vec::new();
        loop {
            match self.peek()? {
                // Only the outermost items are tried in one go, so nothing is parsed more than twice.
                Peek::Object | Peek::Array if open.len() == 1 && self.skip_in_window() => {}
                bracket @ (Peek::Object | Peek::Array) => {
                    self.is_at_bracket = true;
                    open.push(bracket);
                    if open.len() > MAX_SKIPPED_DEPTH {
                        return Err(ErrorKind::TooLarge.because(format!(
                            "the JSON is nested deeper than the limit of {MAX_SKIPPED_DEPTH}"
                        )));
                    }
                }
                Peek::String => drop(self.string()?),
                _ => self.step(|jiter| jiter.next_skip())?,
            }
            loop {
                let has_more = match open.last() {
                    None => return Ok(()),
                    Some(&Peek::Object) => self.next_key()?.is_some(),
                    Some(_) => self.next_item()?,
                };
                if has_more {
                    break;
                }
                open.pop();
            }
        }
    }

    /// Passes over a value if it is shallow, plain and all in the window.
    fn skip_in_window(&mut self) -> bool {
        let mut jiter = Jiter::new(self.window.unread());
        let is_skipped = jiter.next_skip().is_ok();
        self.window.advance(if is_skipped { jiter.current_index() } else { 0 });
        is_skipped
    }

    /// Moves to the value of `wanted` in the next object.
    fn find(&mut self, wanted: &[u8]) -> Result<bool> {
        while self.peek()? == Peek::Array {
            self.array()?;
            if !self.next_item()? {
                return Ok(false);
            }
        }
        self.object()?;
        while let Some(key) = self.next_key()? {
            if key == wanted {
                return Ok(true);
            }
            self.skip()?;
        }
        Ok(false)
    }

    fn finish(&mut self) -> Result<()> {
        if self.window.is_exhausted()? {
            return Ok(());
        }
        Err(Error::new("more text follows the end of the JSON; keep each profile in its own file"))
    }

    #[inline]
    fn open(&mut self, bracket: Peek, otherwise: &str) -> Result<()> {
        self.is_at_bracket = self.peek()? == bracket;
        if self.is_at_bracket { Ok(()) } else { Err(Error::new(otherwise)) }
    }

    /// Moves to the first byte of the next value.
    #[inline(always)]
    fn peek(&mut self) -> Result<Peek> {
        match self.window.unread().first() {
            Some(&byte) if byte > b' ' => Ok(Peek::new(byte)),
            _ => self.step(|jiter| jiter.peek()),
        }
    }

    /// Passes what `parse` accepts. It starts again whenever the window ends too soon for it.
    #[inline(always)]
    fn step<T>(&mut self, parse: impl Fn(&mut Jiter) -> JiterResult<T>) -> Result<T> {
        loop {
            let mut jiter = Jiter::new(self.window.unread());
            match parse(&mut jiter) {
                Ok(value) => {
                    self.window.advance(jiter.current_index());
                    return Ok(value);
                }
                Err(error) => self.recover(error)?,
            }
        }
    }

    #[cold]
    fn recover(&mut self, error: JiterError) -> Result<()> {
        if let JiterErrorType::JsonError(
            JsonErrorType::EofWhileParsingList
            | JsonErrorType::EofWhileParsingObject
            | JsonErrorType::EofWhileParsingString
            | JsonErrorType::EofWhileParsingValue,
        ) = error.error_type
        {
            return self.read_more();
        }
        self.window.advance(error.index.min(self.window.unread().len()));
        Err(Error::new(format!("bad JSON: {}", error.error_type)))
    }

    fn decode_string(&mut self) -> Result<&[u8]> {
        loop {
            match strings::decode(self.window.unread()) {
                Ok((content, length)) => {
                    self.window.advance(length);
                    self.decoded = content;
                    return Ok(&self.decoded);
                }
                Err(error) if error.is_eof() => self.read_more()?,
                Err(_) => return Err(Error::new("bad JSON: a string has an invalid escape")),
            }
        }
    }

    fn read_more(&mut self) -> Result<()> {
        self.is_cut_short = !self.window.refill()?;
        if self.is_cut_short { Err(Error::new("the JSON is cut short")) } else { Ok(()) }
    }
}

#[cold]
fn whole_number(value: f64) -> Result<i64> {
    if value.fract() == 0.0 && value.abs() < i64::MAX as f64 {
        return Ok(value as i64);
    }
    Err(Error::new(format!("expected a whole number below 2^63 but found {value:?}")))
}
