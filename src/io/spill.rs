//! Records that are written once and read back once, in bounded memory.

use std::io::{self, BufReader, BufWriter, Read, Seek, Write};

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

fn no_temporary_file(error: io::Error) -> Error {
    let folder = std::env::temp_dir();
    ErrorKind::Io.because(format!(
        "cannot write a temporary file in {}: {error}; set TMPDIR",
        folder.display()
    ))
}
