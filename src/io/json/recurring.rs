//! Small objects and arrays whose text comes again and again, such as a frame or a stack.

use foldhash::HashMap;
use jiter::Peek;

use super::Json;
use crate::error::Result;

/// Longer values, and those after so many, are parsed each time that they come.
const MAX_BYTES: usize = 1024;
const MAX_VALUES: usize = 1 << 16;

/// What was made of each text.
pub struct Recurring<T>(HashMap<Box<[u8]>, T>);

impl<T> Default for Recurring<T> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

impl<T: Copy> Recurring<T> {
    /// Takes the next object or array, with `read` unless the same text has been taken before.
    #[inline]
    pub fn take(
        &mut self,
        json: &mut Json,
        read: impl FnOnce(&mut Json) -> Result<T>,
    ) -> Result<T> {
        let bracket = if json.peek()? == Peek::Array { b']' } else { b'}' };
        let unread = json.window.unread();
        let end = memchr::memchr(bracket, &unread[..unread.len().min(MAX_BYTES)]);
        let Some(length) = end.map(|at| at + 1) else { return read(json) };
        if let Some(&value) = self.0.get(&unread[..length]) {
            json.window.advance(length);
            return Ok(value);
        } else if self.0.len() == MAX_VALUES {
            return read(json);
        }
        let (text, start) = (unread[..length].into(), json.window.offset());
        let value = read(json)?;
        // The first bracket may be in a string, or end an inner value.
        if json.window.offset() - start == length as u64 {
            self.0.insert(text, value);
        }
        Ok(value)
    }
}
