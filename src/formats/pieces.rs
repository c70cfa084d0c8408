//! A file that grows in memory until its header can be written.

use crate::base::error::Result;
use crate::base::memory;
use std::borrow::Cow;
use std::io::{self, Write};

/// Bytes in a list of pieces, so that large ones are never copied and little room lies unused.
#[derive(Default)]
pub(super) struct Pieces<'a> {
    finished: Vec<Cow<'a, [u8]>>,
    /// The piece that small additions go into. It never grows past its capacity.
    open: Vec<u8>,
    len: usize,
}

impl<'a> Pieces<'a> {
    const SMALLEST_PIECE: usize = 64;
    const LARGEST_PIECE: usize = 1 << 20;

    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// Copies bytes to the end.
    #[inline]
    pub(super) fn extend(&mut self, bytes: &[u8]) -> Result<()> {
        if self.open.capacity() - self.open.len() < bytes.len() {
            self.close_piece()?;
            let room = (self.len / 8).clamp(Self::SMALLEST_PIECE, Self::LARGEST_PIECE);
            self.open = memory::with_room(room.max(bytes.len()))?;
        }
        self.open.extend_from_slice(bytes);
        self.len += bytes.len();
        Ok(())
    }

    /// Adds bytes to the end without copying them.
    pub(super) fn add(&mut self, piece: impl Into<Cow<'a, [u8]>>) -> Result<()> {
        let piece = piece.into();
        if piece.len() <= self.open.capacity() - self.open.len() {
            return self.extend(&piece);
        }
        self.close_piece()?;
        self.len += piece.len();
        memory::push(&mut self.finished, piece)
    }

    pub(super) fn append(&mut self, other: Self) -> Result<()> {
        for piece in other.finished {
            self.add(piece)?;
        }
        self.add(other.open)
    }

    /// Adds `filler` until the length is a multiple of `alignment`.
    pub(super) fn pad(&mut self, alignment: usize, filler: u8) -> Result<()> {
        while !self.len.is_multiple_of(alignment) {
            self.extend(&[filler])?;
        }
        Ok(())
    }

    pub(super) fn write_to(&self, out: &mut impl Write) -> io::Result<()> {
        for piece in &self.finished {
            out.write_all(piece)?;
        }
        out.write_all(&self.open)
    }

    fn close_piece(&mut self) -> Result<()> {
        let mut piece = std::mem::take(&mut self.open);
        if piece.is_empty() {
            return Ok(());
        }
        piece.shrink_to_fit();
        memory::push(&mut self.finished, piece.into())
    }
}

impl Write for Pieces<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.extend(bytes)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
