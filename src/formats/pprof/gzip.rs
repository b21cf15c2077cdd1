//! One gzip member from pieces that were compressed apart, so that all cores can take part.
//!
//! Joining whole members would be simpler, but some viewers stop after the first.

use std::io::Write;

use flate2::write::DeflateEncoder;
use flate2::{Compression, Crc};

use crate::error::Result;

/// Deflate, with no name and no time, so that equal profiles give equal files.
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];
/// An empty deflate block that is marked as the last.
const LAST_BLOCK: [u8; 2] = [0x03, 0x00];

/// Go's runtime writes its profiles so too. Level 3 takes twice as long, for files a quarter smaller.
const LEVEL: Compression = Compression::fast();

/// Deflate blocks that end on a byte boundary.
pub struct Piece {
    compressed: Vec<u8>,
    checksum: Crc,
}

impl Piece {
    pub fn compress(bytes: &[u8]) -> Result<Self> {
        let mut encoder = DeflateEncoder::new(Vec::new(), LEVEL);
        encoder.write_all(bytes)?;
        let mut checksum = Crc::new();
        checksum.update(bytes);
        Ok(Self { compressed: encoder.flush_finish()?, checksum })
    }
}

pub struct Member<'a> {
    out: &'a mut dyn Write,
    checksum: Crc,
}

impl<'a> Member<'a> {
    pub fn start(out: &'a mut dyn Write) -> Result<Self> {
        out.write_all(&HEADER)?;
        Ok(Self { out, checksum: Crc::new() })
    }

    pub fn append(&mut self, piece: Piece) -> Result<()> {
        self.checksum.combine(&piece.checksum);
        Ok(self.out.write_all(&piece.compressed)?)
    }

    pub fn finish(self) -> Result<()> {
        let (sum, length) =
            (self.checksum.sum().to_le_bytes(), self.checksum.amount().to_le_bytes());
        Ok(self.out.write_all(&[&LAST_BLOCK[..], &sum, &length].concat())?)
    }
}
