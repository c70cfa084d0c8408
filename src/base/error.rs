//! Errors, which name a file, a place in it and a cause.

use std::collections::TryReserveError;
use std::{fmt, io};

/// The result of a call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What kind of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The caller passed something that the call does not take.
    InvalidArgument,
    /// A file, an archive entry or a named item does not exist.
    NotFound,
    /// Reading or writing failed.
    Io,
    /// The data is in no format that meshbuf knows.
    UnknownFormat,
    /// The data breaks the rules of its format.
    Malformed,
    /// The data or the request is valid, but meshbuf or the GL context cannot serve it.
    Unsupported,
    /// The data exceeds a limit.
    TooLarge,
    /// An allocation failed.
    OutOfMemory,
    /// The progress callback asked to stop.
    Cancelled,
    /// No GL context is current on this thread.
    NoContext,
    /// A GL function is missing or the driver refused something.
    Gl,
    /// A fault in meshbuf itself.
    Internal,
}

/// A place in a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Place {
    /// The file as a whole.
    #[default]
    Whole,
    /// A line of a text file, counted from 1.
    Line(u64),
    /// An offset in a binary file, after any compression is undone.
    Byte(u64),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Message {
    pub(super) file: String,
    pub(super) place: Place,
    pub(super) cause: String,
}

impl fmt::Display for Message {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let file = Printable(&self.file);
        match (self.file.is_empty(), self.place) {
            (true, Place::Whole) => {}
            (true, Place::Line(line)) => write!(out, "line {line}: ")?,
            (true, Place::Byte(offset)) => write!(out, "byte {offset}: ")?,
            (false, Place::Whole) => write!(out, "{file}: ")?,
            (false, Place::Line(line)) => write!(out, "{file}:{line}: ")?,
            (false, Place::Byte(offset)) => write!(out, "{file}: byte {offset}: ")?,
        }
        Printable(&self.cause).fmt(out)
    }
}

/// Shows text with its control characters escaped, so that a file cannot steer a terminal.
pub struct Printable<'a>(pub &'a str);

impl fmt::Display for Printable<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for letter in self.0.chars() {
            if letter.is_control() {
                letter.escape_default().fmt(out)?;
            } else {
                letter.fmt(out)?;
            }
        }
        Ok(())
    }
}

/// Why a call failed. It prints as `file:line: cause` or `file: byte N: cause`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: Box<Message>,
}

// These are cold and out of line, which keeps the code around each call small.
impl Error {
    #[cold]
    #[inline(never)]
    pub(crate) fn new(kind: ErrorKind, cause: impl Into<String>) -> Self {
        let message = Message { file: String::new(), place: Place::Whole, cause: cause.into() };
        Self { kind, message: Box::new(message) }
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn argument(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidArgument, cause)
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn out_of_range(what: &str, index: usize, count: usize) -> Self {
        Self::argument(format!("{what} {index} is out of range; there are {count}"))
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn malformed(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::Malformed, cause)
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn unsupported(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unsupported, cause)
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn too_large(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::TooLarge, cause)
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn out_of_memory() -> Self {
        Self::new(ErrorKind::OutOfMemory, "not enough memory")
    }

    pub(crate) fn at(mut self, place: Place) -> Self {
        self.message.place = place;
        self
    }

    pub(crate) fn at_line(self, line: u64) -> Self {
        self.at(Place::Line(line))
    }

    pub(crate) fn at_byte(self, offset: usize) -> Self {
        self.at(Place::Byte(offset as u64))
    }

    /// Says which part of a file the fault is in.
    #[cold]
    #[inline(never)]
    pub(crate) fn within(mut self, part: impl fmt::Display) -> Self {
        self.message.cause = format!("{part}: {}", self.message.cause);
        self
    }

    pub(crate) fn lacks_feature(name: &str) -> Self {
        Self::unsupported(format!("this build of meshbuf lacks the `{name}` feature"))
    }

    /// Names the file, unless a step closer to the fault already has.
    #[cold]
    #[inline(never)]
    pub(crate) fn in_file(mut self, file: &str) -> Self {
        if self.message.file.is_empty() {
            file.clone_into(&mut self.message.file);
        }
        self
    }

    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The file at fault, or an empty string when no file is.
    pub fn file(&self) -> &str {
        &self.message.file
    }

    /// Where in the file the fault is.
    pub fn place(&self) -> Place {
        self.message.place
    }

    /// The cause, without file and place.
    pub fn cause(&self) -> &str {
        &self.message.cause
    }
}

impl From<TryReserveError> for Error {
    #[cold]
    #[inline(never)]
    fn from(_: TryReserveError) -> Self {
        Self::out_of_memory()
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        match error.kind() {
            ErrorKind::OutOfMemory => io::ErrorKind::OutOfMemory.into(),
            _ => Self::other(error),
        }
    }
}

impl From<io::Error> for Error {
    #[cold]
    #[inline(never)]
    fn from(error: io::Error) -> Self {
        use io::ErrorKind as Io;
        match error.kind() {
            Io::NotFound | Io::NotADirectory => {
                Self::new(ErrorKind::NotFound, "no such file or folder")
            }
            Io::OutOfMemory => Self::out_of_memory(),
            Io::InvalidData | Io::UnexpectedEof => Self::malformed(error.to_string()),
            _ => Self::new(ErrorKind::Io, error.to_string()),
        }
    }
}

/// Quotes text from a file for a message, shortened when it is long.
#[cold]
#[inline(never)]
pub(crate) fn quoted(text: &str) -> String {
    match text.char_indices().nth(200) {
        Some((end, _)) => format!("\"{}...\"", &text[..end]),
        None => format!("\"{text}\""),
    }
}
