//! The one error type: a cause, and the file and place it concerns.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use crate::message::{Message, message};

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

/// The sort of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Reading or writing failed. [`Error::io_kind`] says how.
    Io,
    /// The input is in no format that symconv knows.
    UnknownFormat,
    /// An input or a profile is damaged, or does not keep to its format.
    Invalid,
    /// The input has no samples.
    Empty,
    /// The input is past a limit, or its costs overflow.
    TooLarge,
    /// The profile lacks what was asked for: an event, a thread, data addresses or a binary.
    NotFound,
    /// Profiles cannot be added or compared.
    Incompatible,
    /// The input is of a variant that is not read, or the output cannot show this profile.
    Unsupported,
}

/// What went wrong and where. It displays as `file:line: cause`.
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    cause: Message,
    file: Option<PathBuf>,
    place: Option<Place>,
    io_kind: Option<io::ErrorKind>,
}

impl ErrorKind {
    /// An error of this kind. The cause says what to do where that is not obvious.
    #[cold]
    pub fn because(self, cause: impl Into<Message>) -> Error {
        let (kind, cause) = (self, cause.into());
        Error(Box::new(Details { kind, cause, file: None, place: None, io_kind: None }))
    }
}

impl Error {
    /// An error of the kind [`ErrorKind::Invalid`].
    #[cold]
    pub fn new(cause: impl Into<String>) -> Self {
        ErrorKind::Invalid.because(cause.into())
    }

    /// The sort of failure, for a program to act on.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The whole text, for a front end that has names of its own for options.
    pub fn message(&self) -> Message {
        let place = match (self.file().map(Path::display), self.place()) {
            (Some(file), Some(Place::Line(line))) => format!("{file}:{line}: "),
            (Some(file), Some(Place::Offset(at))) => format!("{file}: offset {at}: "),
            (Some(file), None) => format!("{file}: "),
            (None, Some(Place::Line(line))) => format!("line {line}: "),
            (None, Some(Place::Offset(at))) => format!("offset {at}: "),
            (None, None) => String::new(),
        };
        message![place, self.0.cause.clone()]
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
        let is_too_large = cause.kind() == io::ErrorKind::OutOfMemory;
        let kind = if is_too_large { ErrorKind::TooLarge } else { ErrorKind::Io };
        let mut error = kind.because(cause.to_string());
        error.0.io_kind = Some(cause.kind());
        error
    }
}

impl std::error::Error for Error {}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.message().fmt(out)
    }
}

/// The start of a piece of input, in quotes, short enough for a message.
pub(crate) fn quoted(input: &[u8]) -> String {
    const SHOWN_BYTES: usize = 80;
    let shown = String::from_utf8_lossy(&input[..input.len().min(SHOWN_BYTES)]);
    let more = if input.len() > SHOWN_BYTES { "…" } else { "" };
    format!("`{shown}{more}`")
}
