//! Allocation that can fail, and counts against the load's limit, for sizes that a file controls.
//!
//! What these functions allocate stays counted until the reader ends, which is right for what goes
//! into the model. A list that is dropped sooner is held as a [`Temporary`], which gives its count
//! back.

use super::error::{Error, Result};
use super::limits::{self, Resource};
use super::parallel;
use bytemuck::Zeroable;
use std::io::{self, Read, Write};
use std::ops::{Deref, DerefMut};

const HUGE_PAGE: usize = 2 << 20;
/// The capacity with which a list starts that is filled one value at a time.
const FIRST_ROOM: usize = 4;

fn charge<T>(count: usize) -> Result<()> {
    limits::spend(Resource::Memory, count.saturating_mul(size_of::<T>()) as u64)
}

/// Counts a value that was allocated elsewhere, such as a name.
pub(crate) fn count<T: ?Sized>(value: &T) -> Result<()> {
    charge::<u8>(size_of_val(value))
}

/// A counted copy of a text. Many records of a short file may repeat one long name.
#[inline(never)]
pub(crate) fn text(text: &str) -> Result<String> {
    let mut copy = String::new();
    if text.is_empty() {
        return Ok(copy);
    }
    count(text)?;
    copy.try_reserve_exact(text.len())?;
    copy.push_str(text);
    Ok(copy)
}

/// A list from this module that stops counting against the load when it is dropped.
pub(crate) struct Temporary<T> {
    values: Vec<T>,
}

impl<T> Temporary<T> {
    pub(crate) fn new() -> Self {
        Vec::new().into()
    }

    /// Gives back the room that is not used.
    pub(crate) fn shrink(&mut self) {
        let before = self.values.capacity();
        self.values.shrink_to_fit();
        limits::refund_memory((before - self.values.capacity()) * size_of::<T>());
    }

    /// Returns the plain list, which stays counted against the load.
    pub(crate) fn keep(mut self) -> Vec<T> {
        std::mem::take(&mut self.values)
    }
}

impl<T> Default for Temporary<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> From<Vec<T>> for Temporary<T> {
    fn from(values: Vec<T>) -> Self {
        Self { values }
    }
}

impl<T> Deref for Temporary<T> {
    type Target = Vec<T>;

    fn deref(&self) -> &Vec<T> {
        &self.values
    }
}

impl<T> DerefMut for Temporary<T> {
    fn deref_mut(&mut self) -> &mut Vec<T> {
        &mut self.values
    }
}

impl<T: bytemuck::Pod> AsRef<[u8]> for Temporary<T> {
    fn as_ref(&self) -> &[u8] {
        bytemuck::cast_slice(&self.values)
    }
}

impl<T> Drop for Temporary<T> {
    fn drop(&mut self) {
        if self.values.capacity() > 0 {
            limits::refund_memory(self.values.capacity() * size_of::<T>());
        }
    }
}

/// Memory that a crate is about to take for itself, counted until this is dropped.
pub(crate) struct Lease {
    bytes: usize,
}

impl Lease {
    /// Counts `bytes` and checks that they can be allocated, since other crates cannot report a
    /// lack of memory.
    pub(crate) fn new(bytes: usize) -> Result<Self> {
        let lease = Self::taken(bytes)?;
        require_room(bytes).map(|()| lease)
    }

    /// Counts memory that a crate has already taken.
    pub(crate) fn taken(bytes: usize) -> Result<Self> {
        charge::<u8>(bytes).map(|()| Self { bytes })
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        limits::refund_memory(self.bytes);
    }
}

/// Returns `len` zeroed values without touching their pages.
pub(crate) fn zeroed<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    charge::<T>(len)?;
    let mut values = bytemuck::try_zeroed_vec(len).map_err(|()| Error::out_of_memory())?;
    advise_huge_pages(&mut values);
    Ok(values)
}

pub(crate) fn filled<T: Clone>(value: T, len: usize) -> Result<Vec<T>> {
    let mut values = with_room(len)?;
    values.resize(len, value);
    Ok(values)
}

pub(crate) fn with_room<T>(len: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    reserve(&mut values, len, 0).map(|()| values)
}

pub(crate) fn copied<T: Clone>(from: &[T]) -> Result<Vec<T>> {
    let mut values = with_room(from.len())?;
    values.extend_from_slice(from);
    Ok(values)
}

/// Makes room for `additional` values. The first call reserves `expected` if it can: untouched
/// capacity costs only address space, whereas growing a large array copies it.
#[inline]
pub(crate) fn reserve<T>(values: &mut Vec<T>, additional: usize, expected: usize) -> Result<()> {
    if values.capacity() - values.len() >= additional {
        return Ok(());
    }
    grow(values, additional, expected)
}

#[cold]
#[inline(never)]
fn grow<T>(values: &mut Vec<T>, additional: usize, expected: usize) -> Result<()> {
    let (before, needed) = (values.capacity(), values.len().saturating_add(additional));
    let guess = if before == 0 { affordable_guess(expected, size_of::<T>()) } else { 0 };
    if guess > needed && values.try_reserve_exact(guess).is_ok() {
        charge::<T>(guess)?;
    } else {
        values.try_reserve_exact(charge_growth(before, needed, size_of::<T>())? - values.len())?;
    }
    advise_huge_pages(values);
    Ok(())
}

/// Caps a guessed capacity, so that most of the budget is left for sizes that are certain.
fn affordable_guess(expected: usize, item_bytes: usize) -> usize {
    if expected <= FIRST_ROOM {
        return expected;
    }
    let spare = limits::left(Resource::Memory) / 32 / item_bytes.max(1) as u64;
    expected.min(usize::try_from(spare).unwrap_or(usize::MAX))
}

/// Chooses a list's next capacity, and counts what that adds.
#[inline(never)]
fn charge_growth(before: usize, needed: usize, item_bytes: usize) -> Result<usize> {
    // Room that is never used counts too, so a large list grows by half and does not double.
    let step = if before * item_bytes < 1 << 16 { before } else { before / 2 };
    let room = needed.max(before.saturating_add(step));
    charge::<u8>((room - before).saturating_mul(item_bytes)).map(|()| room)
}

#[inline]
pub(crate) fn push<T>(values: &mut Vec<T>, value: T) -> Result<()> {
    reserve(values, 1, FIRST_ROOM)?;
    values.push(value);
    Ok(())
}

#[inline]
pub(crate) fn extend<T>(values: &mut Vec<T>, more: impl IntoIterator<Item = T>) -> Result<()> {
    let mut more = more.into_iter();
    let (least, most) = more.size_hint();
    reserve(values, least, 0)?;
    if most == Some(least) {
        values.extend(more);
        return Ok(());
    }
    more.try_for_each(|value| push(values, value))
}

/// A byte vector to write into, for which a lack of memory is an error.
#[derive(Default)]
pub struct GrowingBytes(pub Vec<u8>);

impl Write for GrowingBytes {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        reserve(&mut self.0, bytes.len(), 0)?;
        self.0.extend_from_slice(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// `collect`, for lists that grow with the file.
pub(crate) trait Gather: Iterator + Sized {
    fn gather(self) -> Result<Vec<Self::Item>> {
        let mut values = Vec::new();
        extend(&mut values, self).map(|()| values)
    }

    fn gather_temporary(self) -> Result<Temporary<Self::Item>> {
        self.gather().map(Temporary::from)
    }
}

impl<I: Iterator> Gather for I {}

/// Checks that `bytes` can be allocated, before a step that cannot report a lack of memory. It
/// counts nothing against the load.
#[inline(never)]
pub(crate) fn require_room(bytes: usize) -> Result<()> {
    // If so small an allocation fails, the next ordinary one fails anyway.
    if bytes < 1 << 16 {
        return Ok(());
    }
    let mut room = Vec::<u8>::new();
    room.try_reserve_exact(bytes)?;
    std::hint::black_box(room);
    Ok(())
}

/// Appends the rest of a stream that is expected to hold `expected` bytes.
pub(crate) fn read_to_end(from: impl Read, expected: u64, into: &mut Vec<u8>) -> Result<()> {
    charge::<u8>(usize::try_from(expected).unwrap_or(usize::MAX))?;
    // The size is only a claim, so a refusal is left to the read that really needs the room.
    let _ = into.try_reserve_exact(usize::try_from(expected).unwrap_or(0));
    let most = limits::left(Resource::Memory).saturating_add(expected);
    let read = from.take(most.saturating_add(1)).read_to_end(into)?;
    limits::spend(Resource::Memory, (read as u64).saturating_sub(expected))
}

/// Has the kernel supply the pages for `additional` more values now, on several threads.
pub(crate) fn touch<T: Zeroable + Send>(values: &mut Vec<T>, additional: usize, threads: usize) {
    let [page, share] = [4096, HUGE_PAGE].map(|bytes| bytes / size_of::<T>());
    if threads > 1 && additional > 2 * share {
        let shares = values.spare_capacity_mut()[..additional].chunks_mut(share);
        parallel::for_each(threads, shares, |share| {
            for value in share.iter_mut().step_by(page) {
                value.write(T::zeroed());
            }
        });
    }
}

/// Page faults take a third of the time of a large load; huge pages remove most of them.
fn advise_huge_pages<T>(values: &mut Vec<T>) {
    let bytes = values.capacity() * size_of::<T>();
    if bytes >= HUGE_PAGE {
        advise(values.as_mut_ptr().cast(), bytes);
    }
}

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
#[inline(never)]
fn advise(start: *mut u8, bytes: usize) {
    let skipped = start.addr().next_multiple_of(HUGE_PAGE) - start.addr();
    let whole_pages = (bytes - skipped) / HUGE_PAGE * HUGE_PAGE;
    // SAFETY: this advice leaves the contents of any range alone. A kernel without huge pages refuses
    // it, which is harmless.
    unsafe { libc::madvise(start.wrapping_add(skipped).cast(), whole_pages, libc::MADV_HUGEPAGE) };
}

#[cfg(not(target_os = "linux"))]
fn advise(_: *mut u8, _: usize) {}
