//! Reading the numbers of a binary stream one after another.

use std::io::{self, BufRead, BufReader, Read};

use crate::error::{Error, Result};

/// A stream that knows its offset. Reading past its end gives an error that [`is_end`] tells.
pub struct Words<R> {
    source: BufReader<R>,
    offset: u64,
}

impl<R: Read> Words<R> {
    pub fn new(source: R) -> Self {
        Self { source: BufReader::with_capacity(128 << 10, source), offset: 0 }
    }

    /// That of the next byte.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    pub fn is_empty(&mut self) -> Result<bool> {
        Ok(self.source.fill_buf()?.is_empty())
    }

    #[inline]
    pub fn bytes<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.source.read_exact(&mut bytes)?;
        self.offset += N as u64;
        Ok(bytes)
    }

    pub fn skip(&mut self, mut count: u64) -> Result<()> {
        while count > 0 {
            let step = count.min(self.source.fill_buf()?.len() as u64);
            if step == 0 {
                return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
            }
            self.source.consume(step as usize);
            (self.offset, count) = (self.offset + step, count - step);
        }
        Ok(())
    }

    /// What has not been read.
    pub fn into_rest(self) -> impl Read {
        self.source
    }
}

/// Whether an error of [`Words`] says that the stream ended.
pub fn is_end(error: &Error) -> bool {
    error.io_kind() == Some(io::ErrorKind::UnexpectedEof)
}
