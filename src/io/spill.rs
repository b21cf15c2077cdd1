//! Records that are written once and read back once, in bounded memory.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use tempfile::SpooledTempFile;

use crate::error::{Error, ErrorKind, Result};

/// Records beyond this many bytes move to a temporary file.
const BYTES_IN_MEMORY: usize = 1 << 20;
const BUFFER_BYTES: usize = 64 << 10;

/// Records of `N` words each.
#[derive(Debug)]
pub struct Spill<const N: usize> {
    file: BufWriter<SpooledTempFile>,
    records: u64,
}

impl<const N: usize> Default for Spill<N> {
    fn default() -> Self {
        let file = BufWriter::with_capacity(BUFFER_BYTES, SpooledTempFile::new(BYTES_IN_MEMORY));
        Self { file, records: 0 }
    }
}

impl<const N: usize> Spill<N> {
    pub fn push(&mut self, record: [u64; N]) -> Result<()> {
        self.records += 1;
        self.file.write_all(record.map(u64::to_ne_bytes).as_flattened()).map_err(no_temporary_file)
    }

    pub fn is_empty(&self) -> bool {
        self.records == 0
    }

    /// Visits the records in the order that they were pushed.
    pub fn drain(self, mut visit: impl FnMut([u64; N]) -> Result<()>) -> Result<()> {
        let mut file = self.file.into_inner().map_err(|it| no_temporary_file(it.into_error()))?;
        file.rewind()?;
        let (mut file, mut record) = (BufReader::with_capacity(BUFFER_BYTES, file), [[0; 8]; N]);
        for _ in 0..self.records {
            file.read_exact(record.as_flattened_mut())?;
            visit(record.map(u64::from_ne_bytes))?;
        }
        Ok(())
    }
}

/// Chunks of bytes that are taken back last first.
#[derive(Default)]
pub struct ChunkStack {
    first: Vec<Vec<u8>>,
    bytes: usize,
    /// The later ones, and where each lies in it.
    file: Option<(File, Vec<Range<u64>>)>,
}

impl ChunkStack {
    /// Chunks beyond this many bytes go to a temporary file.
    const BYTES_IN_MEMORY: usize = 32 << 20;

    /// All must be pushed before any is popped.
    pub fn push(&mut self, chunk: &[u8]) -> Result<()> {
        self.bytes += chunk.len();
        if self.bytes <= Self::BYTES_IN_MEMORY {
            self.first.push(chunk.to_vec());
            return Ok(());
        }
        let (file, ranges) = match &mut self.file {
            Some(file) => file,
            None => {
                self.file.insert((tempfile::tempfile().map_err(no_temporary_file)?, Vec::new()))
            }
        };
        let start = ranges.last().map_or(0, |last| last.end);
        ranges.push(start..start + chunk.len() as u64);
        file.write_all(chunk).map_err(no_temporary_file)
    }

    pub fn pop(&mut self) -> Result<Option<Vec<u8>>> {
        if let Some((file, ranges)) = &mut self.file
            && let Some(range) = ranges.pop()
        {
            let mut chunk = vec![0; (range.end - range.start) as usize];
            file.seek(SeekFrom::Start(range.start))?;
            file.read_exact(&mut chunk)?;
            return Ok(Some(chunk));
        }
        Ok(self.first.pop())
    }
}

fn no_temporary_file(error: io::Error) -> Error {
    let folder = std::env::temp_dir();
    ErrorKind::Io.because(format!(
        "cannot write a temporary file in {}: {error}; set TMPDIR",
        folder.display()
    ))
}

#[cfg(test)]
mod tests {
    use super::ChunkStack;

    #[test]
    fn chunks_come_back_last_first_from_the_file_and_from_memory() {
        let chunk =
            |number: u8| vec![number; ChunkStack::BYTES_IN_MEMORY / 3 + usize::from(number)];
        let mut stack = ChunkStack::default();
        (0..5).for_each(|number| stack.push(&chunk(number)).unwrap());
        assert_eq!(stack.first.len(), 2);
        for number in (0..5).rev() {
            assert!(stack.pop().unwrap() == Some(chunk(number)), "chunk {number}");
        }
        assert!(stack.pop().unwrap().is_none());
    }
}
