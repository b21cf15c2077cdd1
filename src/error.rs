//! The one error type: a cause, and the file and place it concerns.

use std::path::{Path, PathBuf};
use std::{fmt, io};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A position in an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// A line of a text file, counted from 1.
    Line(u64),
    /// A byte of a binary file after decompression, counted from 0.
    Offset(u64),
}

/// What went wrong and where. It displays as `file:line: cause`.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Error(Box<Details>);

#[derive(Debug, thiserror::Error)]
struct Details {
    cause: String,
    file: Option<PathBuf>,
    place: Option<Place>,
    io_kind: Option<io::ErrorKind>,
}

impl Error {
    /// An error with this cause, which says what to do where that is not obvious.
    #[cold]
    pub fn new(cause: impl Into<String>) -> Self {
        let cause = cause.into();
        Self(Box::new(Details { cause, file: None, place: None, io_kind: None }))
    }

    /// Names the line, unless a place is already named.
    pub fn at_line(mut self, line: u64) -> Self {
        self.0.place.get_or_insert(Place::Line(line));
        self
    }

    /// Names the offset, unless a place is already named.
    pub fn at_offset(mut self, offset: u64) -> Self {
        self.0.place.get_or_insert(Place::Offset(offset));
        self
    }

    /// Names the file, unless one is already named.
    pub fn in_file(mut self, file: impl AsRef<Path>) -> Self {
        self.0.file.get_or_insert_with(|| file.as_ref().to_owned());
        self
    }

    /// The file at fault.
    pub fn file(&self) -> Option<&Path> {
        self.0.file.as_deref()
    }

    /// The line or offset at fault.
    pub fn place(&self) -> Option<Place> {
        self.0.place
    }

    /// The kind of the I/O failure behind this error, if that is what it is.
    pub fn io_kind(&self) -> Option<io::ErrorKind> {
        self.0.io_kind
    }
}

impl From<io::Error> for Error {
    fn from(cause: io::Error) -> Self {
        let mut error = Self::new(cause.to_string());
        error.0.io_kind = Some(cause.kind());
        error
    }
}

impl fmt::Display for Details {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match (self.file.as_deref().map(Path::display), self.place) {
            (Some(file), Some(Place::Line(line))) => write!(out, "{file}:{line}: ")?,
            (Some(file), Some(Place::Offset(at))) => write!(out, "{file}: offset {at}: ")?,
            (Some(file), None) => write!(out, "{file}: ")?,
            (None, Some(Place::Line(line))) => write!(out, "line {line}: ")?,
            (None, Some(Place::Offset(at))) => write!(out, "offset {at}: ")?,
            (None, None) => {}
        }
        out.write_str(&self.cause)
    }
}

/// The start of a piece of input, in quotes, short enough for a message.
pub(crate) fn quoted(input: &[u8]) -> String {
    const SHOWN_BYTES: usize = 80;
    let shown = String::from_utf8_lossy(&input[..input.len().min(SHOWN_BYTES)]);
    let more = if input.len() > SHOWN_BYTES { "…" } else { "" };
    format!("`{shown}{more}`")
}
