//! Cuts a stream of OBJ text into blocks of whole statements, which parse independently.

use super::line;
use super::parsed::Parsed;
use crate::base::error::Result;
use crate::base::memory;
use std::io::{ErrorKind, Read};

/// The offset of a block's text. The scanner reads this far back from the end of a number.
pub(super) const START: usize = 8;
/// The scanner reads this far past the start of any line, whatever the line's length.
pub(super) const MARGIN: usize = 256 + 16;
/// The most text that the scanner takes at once, so that 16 bits reach all of it.
pub(super) const BLOCK_BYTES: usize = (1 << 16) - 256;

/// Parsing cannot fail, and text can take this much to hold and to split.
const BYTES_PER_CHARACTER: usize = 24;

/// A piece of the file and what was made of it. It is reused, and small enough to stay in cache.
#[derive(Default)]
pub(super) struct Block {
    /// The text is `buffer[START..end]`, and ends with a line end.
    pub(super) buffer: Vec<u8>,
    pub(super) end: usize,
    pub(super) parsed: Parsed,
}

pub(super) struct BlockReader<'a> {
    stream: &'a mut (dyn Read + Send),
    block_bytes: usize,
    /// The start of a statement that did not fit the last block.
    carried: Vec<u8>,
    finished: bool,
}

impl<'a> BlockReader<'a> {
    pub(super) fn new(stream: &'a mut (dyn Read + Send), block_bytes: usize) -> Self {
        Self { stream, block_bytes, carried: Vec::new(), finished: false }
    }

    /// Returns false at the end of the stream. A block grows when one statement needs it to.
    pub(super) fn fill(&mut self, block: &mut Block) -> Result<bool> {
        if self.finished {
            return Ok(false);
        }
        let mut filled = self.carried.len();
        let mut wanted = self.block_bytes;
        loop {
            while wanted <= filled {
                wanted *= 2;
            }
            let size = START + wanted + 2 + MARGIN;
            if block.buffer.len() < size {
                let missing = size - block.buffer.len();
                memory::reserve(&mut block.buffer, missing, 0)?;
                block.buffer.resize(size, 0);
            }
            let text = &mut block.buffer[START..];
            text[..self.carried.len()].copy_from_slice(&self.carried);
            self.carried.clear();
            filled += self.read(&mut text[filled..wanted])?;

            let end = if filled < wanted {
                self.finished = true;
                let end = line::trim_file_end(&text[..filled]).len();
                text[end] = b'\n';
                end + 1
            } else if let Some(end) = last_statement_end(&text[..filled]) {
                self.carried.try_reserve(filled - end)?;
                self.carried.extend_from_slice(&text[end..filled]);
                end
            } else {
                continue;
            };
            // A last line that ends in CR must not seem to go on with a stale LF.
            text[end] = 0;
            block.end = START + end;
            let scratch = end.saturating_mul(BYTES_PER_CHARACTER);
            memory::require_room(scratch)?;
            return Ok(true);
        }
    }

    fn read(&mut self, into: &mut [u8]) -> Result<usize> {
        let mut filled = 0;
        while filled < into.len() {
            match self.stream.read(&mut into[filled..]) {
                Ok(0) => break,
                Ok(count) => filled += count,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(filled)
    }
}

/// The offset after the last line end that no backslash continues and no LF may yet complete.
fn last_statement_end(text: &[u8]) -> Option<usize> {
    // Padding is only ignored in the last block, so a block does not end in what may be padding.
    let text = line::trim_file_end(text);
    memchr::memrchr2_iter(b'\n', b'\r', text).map(|at| at + 1).find(|&end| {
        let line = text[..end].strip_suffix(b"\r\n").unwrap_or(&text[..end - 1]);
        !text[end - 1..].starts_with(b"\r\n") && !line::trim_end(line).ends_with(b"\\")
    })
}
