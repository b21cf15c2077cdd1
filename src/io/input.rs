//! Opening an input: decompression, byte order marks, and a look at its start.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek};
use std::path::{Path, PathBuf};

use crate::error::{Error, ErrorKind, Result};
use crate::io::files::decoded;

/// How much of an input its format is told from.
const HEAD_BYTES: u64 = 64 << 10;

const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];
const ZSTD_MAGIC: &[u8] = &[0x28, 0xb5, 0x2f, 0xfd];

type Stream<'a> = Box<dyn Read + Send + 'a>;

/// The content of a profile: decompressed, and in UTF-8 if it had a byte order mark.
///
/// A compressed stream that stops short ends like any other, and sets [`Input::is_cut_short`].
pub struct Input<'a> {
    head: Cursor<Vec<u8>>,
    rest: Stream<'a>,
    path: Option<PathBuf>,
    compressed: bool,
    cut_short: bool,
}

impl<'a> Input<'a> {
    /// Reads from `source`, which is the file at `path` if it has one.
    pub fn new(source: impl Read + Send + 'a, path: Option<&Path>) -> Result<Self> {
        let mut source: Stream = Box::new(source);
        let mut magic = Vec::new();
        source.by_ref().take(ZSTD_MAGIC.len() as u64).read_to_end(&mut magic)?;
        // pzstd starts with a frame that decoders skip.
        let is_skippable_frame = matches!(magic[..], [0x50..=0x5f, 0x2a, 0x4d, 0x18]);
        let (gzip, zstd) =
            (magic.starts_with(GZIP_MAGIC), magic == ZSTD_MAGIC || is_skippable_frame);
        source = Box::new(Cursor::new(magic).chain(source));
        if gzip {
            let buffered = BufReader::with_capacity(HEAD_BYTES as usize, source);
            source = Box::new(flate2::bufread::MultiGzDecoder::new(buffered));
        } else if zstd {
            source = Box::new(zstd::Decoder::new(source)?);
        }
        let text = decoded(source);

        let mut input = Self {
            head: Cursor::default(),
            rest: Box::new(text),
            path: path.map(Path::to_owned),
            compressed: gzip || zstd,
            cut_short: false,
        };
        let mut head = Vec::with_capacity(HEAD_BYTES as usize);
        input.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
        if has_only_carriage_returns(&head) {
            return Err(Error::new("lines end in CR alone; convert them with `tr '\\r' '\\n'`"));
        }
        input.head = Cursor::new(head);
        Ok(input)
    }

    /// The start of the content, however much has been read.
    pub fn head(&self) -> &[u8] {
        self.head.get_ref()
    }

    /// Whether there is nothing but white space.
    pub fn is_empty(&self) -> bool {
        (self.head().len() as u64) < HEAD_BYTES && self.head().trim_ascii().is_empty()
    }

    /// The file that this is, beside which its companions may lie.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Whether reading met the end of a compressed stream too early.
    pub fn is_cut_short(&self) -> bool {
        self.cut_short
    }

    /// The content as a file to seek in: the input itself, or else a temporary copy.
    pub fn seekable(&mut self) -> Result<File> {
        if let Some(path) = self.path().filter(|path| !self.compressed && path.is_file()) {
            return Ok(File::open(path)?);
        }
        let mut copy = tempfile::tempfile().map_err(|error| {
            let folder = std::env::temp_dir();
            ErrorKind::Io.because(format!(
                "cannot make a temporary copy in {}: {error}; set TMPDIR",
                folder.display()
            ))
        })?;
        io::copy(&mut BufReader::with_capacity(1 << 20, self), &mut copy)?;
        copy.rewind()?;
        Ok(copy)
    }
}

impl Read for Input<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.head.read(buffer)? {
            0 if !self.cut_short => match self.rest.read(buffer) {
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                    self.cut_short = true;
                    Ok(0)
                }
                result => result,
            },
            count => Ok(count),
        }
    }
}

/// Such a text would read as one long line, which some formats would accept.
fn has_only_carriage_returns(head: &[u8]) -> bool {
    head.iter().all(|&byte| byte >= b' ' || byte == b'\t' || byte == b'\r')
        && head.trim_ascii().contains(&b'\r')
}
