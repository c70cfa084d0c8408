//! Turns C's pointers and integers into checked Rust values, and handles back into pointers.

use super::constants::MESHBUF_TYPE_NORMALIZED;
use super::status::{MeshbufStatus, getter, status};
use crate::assemble::ArrayType;
use crate::base::error::{Error, Result};
use crate::base::memory;
use crate::model::{AttributeId, Extras, TextureSlot};
use libc::c_char;
use std::ffi::CStr;
use std::path::Path;
use std::{ptr, slice};

fn null(name: &str) -> Error {
    Error::argument(format!("`{name}` is NULL"))
}

/// # Safety
/// `pointer` is NULL or valid for `'a`.
pub(super) unsafe fn required<'a, T>(pointer: *const T, name: &str) -> Result<&'a T> {
    // SAFETY: the caller's promise.
    unsafe { pointer.as_ref() }.ok_or_else(|| null(name))
}

/// # Safety
/// `pointer` is NULL, or valid and not aliased for `'a`.
pub(super) unsafe fn required_mut<'a, T>(pointer: *mut T, name: &str) -> Result<&'a mut T> {
    // SAFETY: the caller's promise.
    unsafe { pointer.as_mut() }.ok_or_else(|| null(name))
}

pub(super) fn not_null<T>(pointer: *const T, name: &str) -> Result<()> {
    if pointer.is_null() { Err(null(name)) } else { Ok(()) }
}

fn check_array<T>(pointer: *const T, count: usize, name: &str) -> Result<()> {
    not_null(pointer, name)?;
    if !pointer.is_aligned() {
        return Err(Error::argument(format!("`{name}` is not aligned")));
    }
    if count > isize::MAX as usize / size_of::<T>() {
        return Err(Error::argument(format!("`{name}` cannot hold {count} items")));
    }
    Ok(())
}

/// # Safety
/// `pointer` is NULL or points at `count` values that are valid for `'a`.
pub(super) unsafe fn array<'a, T>(pointer: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    check_array(pointer, count, name)?;
    // SAFETY: the caller's promise, and the checks above.
    Ok(unsafe { slice::from_raw_parts(pointer, count) })
}

/// The first `needed` values of the caller's buffer.
///
/// # Safety
/// `pointer` is NULL or has room for `capacity` values that nothing else uses during `'a`.
pub(super) unsafe fn output<'a, T>(
    pointer: *mut T,
    capacity: usize,
    needed: usize,
) -> Result<&'a mut [T]> {
    if needed == 0 {
        return Ok(&mut []);
    }
    check_array(pointer, needed, "out")?;
    if capacity < needed {
        return Err(Error::argument(format!(
            "`out` has room for {capacity} values; {needed} are needed"
        )));
    }
    // SAFETY: the caller's promise, and the checks above.
    Ok(unsafe { slice::from_raw_parts_mut(pointer, needed) })
}

/// # Safety
/// `pointer` is NULL or a C string that is valid for `'a`.
pub(super) unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<Option<&'a str>> {
    // SAFETY: the caller's promise.
    let text = (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_str());
    text.transpose().map_err(|_| Error::argument(format!("`{name}` is not UTF-8")))
}

/// A path, or `None` for NULL. On Unix it may be any bytes; elsewhere it must be UTF-8.
///
/// # Safety
/// As for [`text`].
pub(super) unsafe fn path<'a>(pointer: *const c_char, name: &str) -> Result<Option<&'a Path>> {
    #[cfg(unix)]
    if !pointer.is_null() {
        use std::os::unix::ffi::OsStrExt;
        // SAFETY: the caller's promise.
        let bytes = unsafe { CStr::from_ptr(pointer) }.to_bytes();
        return Ok(Some(std::ffi::OsStr::from_bytes(bytes).as_ref()));
    }
    // SAFETY: the caller's promise.
    Ok(unsafe { text(pointer, name) }?.map(Path::new))
}

/// The value of an argument that must not be NULL.
pub(super) fn present<T>(value: Option<T>, name: &str) -> Result<T> {
    value.ok_or_else(|| null(name))
}

/// A struct that a C program fills in, and that later versions may make longer.
///
/// # Safety
/// It is `repr(C)`, starts with its size as a `u32`, and is valid with any bytes. No header has ever
/// declared it with fewer than `FIRST_SIZE` bytes.
pub(super) unsafe trait Input: Default {
    const NAME: &str;
    /// Its size in the version that introduced it.
    const FIRST_SIZE: usize;
}

/// Declares an [`Input`], with the last field that it had when it was introduced.
macro_rules! input_struct {
    ($name:ident, first ended with $field:ident) => {
        // SAFETY: each field of such a struct is a number or a nullable pointer, `build.rs` gives it
        // an initialiser that starts with its size, and `tests/releases` holds its first layout.
        unsafe impl $crate::ffi::arguments::Input for $name {
            const NAME: &str = stringify!($name);
            const FIRST_SIZE: usize = std::mem::offset_of!($name, $field)
                + $crate::ffi::arguments::field_size(|whole: &$name| &whole.$field);
        }
    };
}

pub(super) use input_struct;

pub(super) const fn field_size<Whole, Field>(_: fn(&Whole) -> &Field) -> usize {
    size_of::<Field>()
}

/// Copies a struct that starts with its own size, from a program built with any header.
///
/// # Safety
/// `pointer` is NULL, or points at a struct of some version with as many bytes as its size says.
pub(super) unsafe fn sized<T: Input>(pointer: *const T) -> Result<T> {
    // SAFETY: the caller's promise.
    unsafe { sized_up_to(pointer, usize::MAX) }
}

/// As [`sized`], but it reads at most `most` bytes. A program's copy of a description has the library's
/// `structSize`, though an older program has fewer bytes than that.
///
/// # Safety
/// As for [`sized`].
pub(super) unsafe fn sized_up_to<T: Input>(pointer: *const T, most: usize) -> Result<T> {
    const LARGEST: usize = 4096;
    let mut value = T::default();
    if pointer.is_null() {
        return Ok(value);
    }
    // SAFETY: the struct starts with its size.
    let size = unsafe { pointer.cast::<u32>().read_unaligned() } as usize;
    // A struct that is all zero asks for the defaults. It does not say which header it is from, so
    // only the bytes that every version has may be looked at.
    // SAFETY: the struct has at least the size of its first version.
    let oldest_part = || unsafe { slice::from_raw_parts(pointer.cast::<u8>(), T::FIRST_SIZE) };
    if size == 0 && oldest_part().iter().all(|&byte| byte == 0) {
        return Ok(value);
    }
    let name = T::NAME;
    // A size within a field would leave half a pointer.
    let is_whole = size == 4 || size == T::FIRST_SIZE || size.is_multiple_of(align_of::<T>());
    if size == 0 || size > LARGEST || !is_whole {
        return Err(Error::argument(format!(
            "{name}.structSize is {size}; expected {} (start from the struct's _INIT macro)",
            size_of::<T>()
        )));
    }
    // SAFETY: the caller's struct has at least so many bytes.
    let bytes = unsafe { slice::from_raw_parts(pointer.cast::<u8>(), size.min(most)) };
    let (known, tail) = bytes.split_at(bytes.len().min(size_of::<T>()));
    if tail.iter().any(|&byte| byte != 0) {
        return Err(Error::unsupported(format!(
            "{name} sets fields that this version of meshbuf lacks: its structSize is {size}, \
             and ours is {}",
            size_of::<T>()
        )));
    }
    // SAFETY: `known` is no longer than `T`, which is valid with any bytes.
    unsafe { ptr::copy_nonoverlapping(known.as_ptr(), (&raw mut value).cast(), known.len()) };
    Ok(value)
}

/// Copies each struct of an array. The caller's header, not ours, decides how far apart they are.
///
/// # Safety
/// `first` is NULL, or points at `count` structs as [`sized`] takes them, valid while they are read.
pub(super) unsafe fn each_sized<T: Input>(
    first: *const T,
    count: usize,
    name: &str,
) -> impl Iterator<Item = Result<T>> + Clone {
    let mut next = first;
    (0..count).map(move |number| {
        not_null(next, name)?;
        // SAFETY: the caller's promise; the struct starts with its size.
        let (given, size) = unsafe { (sized(next)?, next.cast::<u32>().read_unaligned()) };
        if size == 0 {
            return Err(Error::argument(format!("{name}[{number}].structSize is 0")));
        }
        next = next.wrapping_byte_add(size as usize);
        Ok(given)
    })
}

/// Converts each struct of an array. A failure names the struct.
///
/// # Safety
/// As for [`each_sized`].
pub(super) unsafe fn converted<T: Input, U>(
    first: *const T,
    count: u32,
    name: &str,
    convert: impl Fn(T) -> Result<U>,
) -> Result<Vec<U>> {
    let mut all = Vec::new();
    // SAFETY: the caller's promise.
    for (number, given) in unsafe { each_sized(first, count as usize, name) }.enumerate() {
        let item = convert(given?).map_err(|error| error.within(format!("{name}[{number}]")))?;
        memory::push(&mut all, item)?;
    }
    Ok(all)
}

/// A name, which NULL leaves empty.
///
/// # Safety
/// As for [`text`].
pub(super) unsafe fn name(pointer: *const c_char, field: &str) -> Result<String> {
    // SAFETY: the caller's promise.
    memory::text(unsafe { text(pointer, field) }?.unwrap_or_default())
}

/// Custom properties, of which NULL and "" mean none.
///
/// # Safety
/// As for [`text`].
pub(super) unsafe fn extras(pointer: *const c_char) -> Result<Option<Extras>> {
    // SAFETY: the caller's promise.
    unsafe { text(pointer, "extras") }?.filter(|json| !json.is_empty()).map(Extras::new).transpose()
}

/// Splits a MESHBUF_TYPE_* value into its type, and whether it is normalised.
pub(super) fn array_type(value: u32, name: &str) -> Result<(ArrayType, bool)> {
    if value == 0 {
        return Ok((ArrayType::F32, false));
    }
    let kind = ArrayType::from_code(value & !MESHBUF_TYPE_NORMALIZED);
    let kind =
        kind.ok_or_else(|| Error::argument(format!("{name} has the unknown value {value}")))?;
    Ok((kind, value & MESHBUF_TYPE_NORMALIZED != 0))
}

pub(super) fn attribute_id(id: u32) -> Result<AttributeId> {
    u8::try_from(id)
        .map(AttributeId)
        .map_err(|_| Error::out_of_range("attribute id", id as usize, 256))
}

/// Checks that a reserved field is 0. A later version may give the field a meaning, which an old
/// program must not ask for by chance.
pub(super) fn reserved(value: u32) -> Result<()> {
    if value == 0 { Ok(()) } else { Err(Error::argument("a reserved field is not 0")) }
}

/// Checks that only `known` flags are set, and returns a function that tells whether a flag is set.
pub(super) fn flags(flags: u32, known: u32, name: &str) -> Result<impl Fn(u32) -> bool + use<>> {
    match flags & !known {
        0 => Ok(move |flag| flags & flag != 0),
        unknown => Err(Error::argument(format!("{name} has unknown flags {unknown:#x}"))),
    }
}

/// The mask of `last` and every flag below it.
pub(super) const fn flags_up_to(last: u32) -> u32 {
    2 * last - 1
}

/// Looks a C constant up in a table of its meanings.
pub(super) fn choice<T: Copy>(value: u32, table: &[(u32, T)], name: &str) -> Result<T> {
    let found = table.iter().find(|&&(code, _)| code == value).map(|&(_, meaning)| meaning);
    found.ok_or_else(|| Error::argument(format!("{name} has the unknown value {value}")))
}

/// As [`choice`], but 0 leaves the choice open.
pub(super) fn optional_choice<T: Copy>(
    value: u32,
    table: &[(u32, T)],
    name: &str,
) -> Result<Option<T>> {
    (value != 0).then(|| choice(value, table, name)).transpose()
}

/// The C constant for a meaning.
pub(super) fn constant<T: PartialEq>(meaning: T, table: &[(u32, T)]) -> u32 {
    table.iter().find(|(_, other)| *other == meaning).map_or(0, |&(code, _)| code)
}

/// A MESHBUF_SLOT_*, which is the slot's place in its table.
pub(super) fn slot(number: u32) -> Result<TextureSlot> {
    TextureSlot::with_number(number as usize)
        .ok_or_else(|| Error::argument(format!("slot has the unknown value {number}")))
}

pub(super) fn index(number: i32, what: &str) -> Result<usize> {
    let hint = if number == -1 { "; a search gives -1 for an unknown name" } else { "" };
    usize::try_from(number)
        .map_err(|_| Error::argument(format!("{what} {number} is out of range{hint}")))
}

/// As [`index`], but -1 stands for none.
pub(super) fn optional_index(number: i32, what: &str) -> Result<Option<usize>> {
    (number != -1).then(|| index(number, what)).transpose()
}

pub(super) fn nonzero(value: u32) -> Option<u32> {
    (value != 0).then_some(value)
}

/// Runs the body of a call that makes a handle.
///
/// # Safety
/// `out` is NULL or writable.
pub(super) unsafe fn create<T>(
    out: *mut *mut T,
    body: impl FnOnce() -> Result<T>,
) -> MeshbufStatus {
    status(|| {
        // SAFETY: the caller's promise.
        let out = unsafe { required_mut(out, "out") }?;
        *out = ptr::null_mut();
        *out = Box::into_raw(Box::new(body()?));
        Ok(())
    })
}

/// # Safety
/// `handle` is NULL or came from [`create`], and is not used again.
pub(super) unsafe fn free<T>(handle: *mut T) {
    // SAFETY: the caller's promise.
    getter(|| (!handle.is_null()).then(|| drop(unsafe { Box::from_raw(handle) })));
}

/// Runs the body of a getter on a handle.
///
/// # Safety
/// `handle` is NULL or live.
pub(super) unsafe fn get<H, T: Default>(handle: *const H, body: impl FnOnce(&H) -> Option<T>) -> T {
    // SAFETY: the caller's promise.
    getter(|| body(unsafe { handle.as_ref() }?))
}

/// As [`get`], for a getter that points into its handle.
///
/// # Safety
/// As for [`get`].
pub(super) unsafe fn lend<H, T>(handle: *const H, body: impl FnOnce(&H) -> Option<&T>) -> *const T {
    // SAFETY: the caller's promise.
    unsafe { get(handle, |handle| body(handle).map(ptr::from_ref)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A struct that has gained a field, and that field a wider alignment.
    #[repr(C)]
    #[derive(Default)]
    struct Grown {
        struct_size: u32,
        flags: u32,
        count: u32,
        added: u64,
    }

    input_struct!(Grown, first ended with count);

    /// Reads an old caller's three fields, which have other data behind them.
    fn read_old(fields: [u32; 3]) -> Result<Grown> {
        let memory = [fields, [u32::MAX; 3]];
        // SAFETY: the memory starts with a struct of the first version.
        unsafe { sized(memory.as_ptr().cast()) }
    }

    #[test]
    fn nothing_behind_an_old_struct_is_read_whatever_size_it_states() {
        for (fields, count) in [([0, 0, 0], 0), ([12, 0, 7], 7)] {
            let read = read_old(fields).unwrap();
            assert_eq!((read.count, read.added), (count, 0));
        }
        assert!(read_old([0, 0, 7]).is_err());
    }
}
