//! Takes parts out of a texture's container, which may be cut.

use crate::base::error::{Error, Result};
use byteorder::ByteOrder;
use bytes::Bytes;

pub(super) fn part(file: &Bytes, start: usize, size: usize) -> Result<Bytes> {
    let end = start.saturating_add(size);
    if end > file.len() {
        let cause = format!("the texture is cut: it has {} bytes of {end}", file.len());
        return Err(Error::malformed(cause));
    }
    Ok(file.slice(start..end))
}

pub(super) fn words<Order: ByteOrder, const N: usize>(
    file: &Bytes,
    start: usize,
) -> Result<[u32; N]> {
    let mut words = [0; N];
    Order::read_u32_into(&part(file, start, 4 * N)?, &mut words);
    Ok(words)
}

pub(super) fn unknown(what: String) -> Error {
    Error::unsupported(format!("{what} is not a format that meshbuf reads"))
}
