//! The encoding of plain values, stated once for both directions.

use super::chunks::Chunk;
use crate::base::error::{Error, Result};
use crate::base::memory::{self, Temporary};
use byteorder::{ByteOrder, LittleEndian};

/// A value that can be written to a chunk and read from one.
pub(super) trait Wire: Sized {
    fn put(&self, out: &mut Vec<u8>);
    fn take(from: &mut Cursor) -> Result<Self>;
}

/// A place in a chunk that is being read.
#[derive(Clone)]
pub(super) struct Cursor<'a> {
    /// The file, up to the end of the chunk.
    pub(super) bytes: &'a [u8],
    pub(super) at: usize,
    pub(super) chunk: Chunk,
    pub(super) version: u32,
}

impl<'a> Cursor<'a> {
    #[cold]
    pub(super) fn fault(&self, cause: impl std::fmt::Display) -> Error {
        Error::malformed(format!("in {}, {cause}", self.chunk)).at_byte(self.at)
    }

    pub(super) fn require(&self, holds: bool, cause: &str) -> Result<()> {
        if holds { Ok(()) } else { Err(self.fault(cause)) }
    }

    #[inline]
    pub(super) fn bytes(&mut self, count: usize) -> Result<&'a [u8]> {
        let taken = self.bytes[self.at..].get(..count);
        let taken = taken.ok_or_else(|| self.fault(format!("{count} more bytes are needed")))?;
        self.at += count;
        Ok(taken)
    }

    /// Passes the padding up to the next multiple of `alignment` in the file.
    pub(super) fn align(&mut self, alignment: usize) -> Result<()> {
        self.bytes(self.at.next_multiple_of(alignment) - self.at)?;
        Ok(())
    }

    pub(super) fn get<T: Wire>(&mut self) -> Result<T> {
        T::take(self)
    }
}

macro_rules! numbers {
    ($($type:ty: $read:expr),*) => {$(
        impl Wire for $type {
            fn put(&self, out: &mut Vec<u8>) {
                out.extend(self.to_le_bytes());
            }

            fn take(from: &mut Cursor) -> Result<Self> {
                from.bytes(size_of::<Self>()).map($read)
            }
        }
    )*};
}

numbers!(u8: |bytes: &[u8]| bytes[0], u16: LittleEndian::read_u16, u32: LittleEndian::read_u32, u64: LittleEndian::read_u64);

/// A type that is stored as another. Reading gives `None` for a value that has no meaning.
macro_rules! stored_as {
    ($type:ty: $stored:ty, $to:expr, $from:expr) => {
        impl Wire for $type {
            fn put(&self, out: &mut Vec<u8>) {
                let to: fn(&Self) -> $stored = $to;
                to(self).put(out);
            }

            fn take(from: &mut Cursor) -> Result<Self> {
                let (at, back): (_, fn($stored) -> Option<Self>) = (from.at, $from);
                back(from.get()?).ok_or_else(|| {
                    from.fault(concat!("a value is no valid ", stringify!($type))).at_byte(at)
                })
            }
        }
    };
}

/// Declares enums that are stored as one byte.
macro_rules! codes {
    ($($name:ident { $($case:ident = $code:literal),* })*) => {$(
        #[derive(Clone, Copy)]
        pub(super) enum $name {
            $($case = $code,)*
        }

        impl Wire for $name {
            fn put(&self, out: &mut Vec<u8>) {
                out.push(*self as u8);
            }

            fn take(from: &mut Cursor) -> Result<Self> {
                match from.get::<u8>()? {
                    $($code => Ok(Self::$case),)*
                    code => {
                        let cause = format!("{code} is no valid {}", stringify!($name));
                        Err(from.fault(cause).at_byte(from.at - 1))
                    }
                }
            }
        }
    )*};
}

/// Declares structs that are stored as their fields, in order.
macro_rules! records {
    ($($(#[$note:meta])* $name:ident { $($field:ident: $type:ty),* $(,)? })*) => {$(
        $(#[$note])*
        pub(super) struct $name {
            $(pub(super) $field: $type,)*
        }

        impl Wire for $name {
            fn put(&self, out: &mut Vec<u8>) {
                $(self.$field.put(out);)*
            }

            fn take(from: &mut Cursor) -> Result<Self> {
                Ok(Self { $($field: from.get()?,)* })
            }
        }
    )*};
}

pub(super) use {codes, records};

stored_as!(f32: u32, |value| value.to_bits(), |bits| Some(f32::from_bits(bits)).filter(|value| value.is_finite()));
stored_as!(f64: u64, |value| value.to_bits(), |bits| Some(f64::from_bits(bits)).filter(|value| value.is_finite()));
stored_as!(bool: u8, |value| (*value).into(), |byte| (byte < 2).then_some(byte == 1));

impl Wire for String {
    fn put(&self, out: &mut Vec<u8>) {
        (self.len() as u32).put(out);
        out.extend_from_slice(self.as_bytes());
    }

    fn take(from: &mut Cursor) -> Result<Self> {
        let (at, length) = (from.at, from.get::<u32>()?);
        match str::from_utf8(from.bytes(length as usize)?) {
            Ok(text) => memory::text(text),
            Err(_) => Err(from.fault("a value is no valid String").at_byte(at)),
        }
    }
}

impl<T: Wire> Wire for Vec<T> {
    fn put(&self, out: &mut Vec<u8>) {
        (self.len() as u32).put(out);
        self.iter().for_each(|item| item.put(out));
    }

    /// The count may be false, so room is reserved for the first items only, and grows with the data.
    fn take(from: &mut Cursor) -> Result<Self> {
        const FIRST_ITEMS: usize = 256;
        let mut items = Temporary::new();
        let count = from.get::<u32>()? as usize;
        memory::reserve(&mut items, count.min(FIRST_ITEMS), 0)?;
        for _ in 0..count {
            memory::push(&mut items, from.get()?)?;
        }
        items.shrink();
        Ok(items.keep())
    }
}

impl<T: Wire> Wire for Option<T> {
    fn put(&self, out: &mut Vec<u8>) {
        self.is_some().put(out);
        if let Some(value) = self {
            value.put(out);
        }
    }

    fn take(from: &mut Cursor) -> Result<Self> {
        from.get::<bool>()?.then(|| from.get()).transpose()
    }
}

impl<T: Wire + Copy, const N: usize> Wire for [T; N] {
    fn put(&self, out: &mut Vec<u8>) {
        self.iter().for_each(|item| item.put(out));
    }

    fn take(from: &mut Cursor) -> Result<Self> {
        let mut items = [from.get()?; N];
        for item in &mut items[1..] {
            *item = from.get()?;
        }
        Ok(items)
    }
}

impl<A: Wire, B: Wire> Wire for (A, B) {
    fn put(&self, out: &mut Vec<u8>) {
        self.0.put(out);
        self.1.put(out);
    }

    fn take(from: &mut Cursor) -> Result<Self> {
        Ok((from.get()?, from.get()?))
    }
}
