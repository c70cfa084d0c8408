//! Allocation that can fail, for sizes that a file controls.

use crate::error::{Error, Result};
use bytemuck::Zeroable;
use std::io::Read;

/// Returns `len` zeroed values without touching their pages.
pub(crate) fn zeroed<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    let mut values = bytemuck::try_zeroed_vec(len).map_err(|()| Error::out_of_memory())?;
    advise_huge_pages(&mut values);
    Ok(values)
}

/// Makes room for `additional` values. The first call reserves `expected` if it can: untouched
/// capacity costs only address space, whereas growing a large array copies it.
pub(crate) fn reserve<T>(values: &mut Vec<T>, additional: usize, expected: usize) -> Result<()> {
    if values.capacity() - values.len() >= additional {
        return Ok(());
    }
    if values.capacity() > 0 || values.try_reserve_exact(expected.max(additional)).is_err() {
        values.try_reserve(additional)?;
    }
    advise_huge_pages(values);
    Ok(())
}

/// Appends the rest of a stream that is expected to hold `expected` bytes.
pub(crate) fn read_to_end(mut from: impl Read, expected: u64, into: &mut Vec<u8>) -> Result<()> {
    // The size is only a claim, so a refusal is left to the read that really needs the room.
    let _ = into.try_reserve_exact(usize::try_from(expected).unwrap_or(0));
    from.read_to_end(into)?;
    Ok(())
}

/// Page faults take a third of the time of a large load; huge pages remove most of them.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn advise_huge_pages<T>(values: &mut Vec<T>) {
    const HUGE_PAGE: usize = 2 << 20;
    let start = values.as_mut_ptr().cast::<u8>();
    let skipped = start.addr().next_multiple_of(HUGE_PAGE) - start.addr();
    let bytes = (values.capacity() * size_of::<T>()).saturating_sub(skipped);
    if bytes >= HUGE_PAGE {
        let whole_pages = bytes / HUGE_PAGE * HUGE_PAGE;
        // SAFETY: the range lies inside the vector's allocation, and this advice leaves its
        // contents alone. A kernel without huge pages refuses it, which is harmless.
        unsafe { libc::madvise(start.add(skipped).cast(), whole_pages, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn advise_huge_pages<T>(_: &mut Vec<T>) {}
