//! JSON values that borrow from the text, and whose memory is counted.

use super::cursor::{Cursor, Lapses};
use crate::base::error::{Error, Result};
use crate::base::memory::{self, Temporary};
use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;

/// A type that the schema can ask for.
pub(super) trait FromJson<'a>: Sized {
    fn read(from: &mut Cursor<'a>) -> Result<Self>;

    /// What a field of this type is when it is missing or null, or `None` if it must be there.
    fn absent() -> Option<Self> {
        None
    }

    /// What stands for a null in a list, so that the other items keep their places. With `None`, the
    /// null is dropped.
    fn blank() -> Option<Self> {
        Self::absent()
    }

    /// Passes a value that stands for none, if that is next.
    #[inline(always)]
    fn take_absent(from: &mut Cursor<'a>) -> bool {
        from.take_null()
    }
}

/// Declares structs that are read from objects. Each field is followed by its name there, and other
/// names are skipped.
macro_rules! records {
    ($($record:ident $(<$own:lifetime>)? { $($(#[$note:meta])* $field:ident: $kind:ty = $name:literal,)+ })+) => {$(
        #[derive(Default)]
        pub(super) struct $record $(<$own>)? {
            $($(#[$note])* pub(super) $field: $kind,)+
        }

        impl<'a> FromJson<'a> for $record $(<$own>)? {
            #[inline]
            fn read(from: &mut Cursor<'a>) -> Result<Self> {
                $(let mut $field: Option<$kind> = None;)+
                from.object(|from, name| {
                    match &*name {
                        $($name => $field = FromJson::read(from)?,)+
                        _ => drop(from.skip()?),
                    }
                    Ok(())
                })?;
                Ok(Self { $($field: $field.or_else(<$kind>::absent).ok_or_else(|| missing($name))?,)+ })
            }

            fn blank() -> Option<Self> {
                Some(Self::default())
            }
        }
    )+};
}

pub(super) use records;

#[cold]
pub(super) fn missing(name: &str) -> Error {
    Error::malformed(format!("an object has no \"{name}\""))
}

impl<'a, T: FromJson<'a>> FromJson<'a> for Option<T> {
    #[inline(always)]
    fn read(from: &mut Cursor<'a>) -> Result<Self> {
        if T::take_absent(from) { Ok(None) } else { T::read(from).map(Some) }
    }

    #[inline(always)]
    fn take_absent(from: &mut Cursor<'a>) -> bool {
        T::take_absent(from)
    }

    fn absent() -> Option<Self> {
        Some(None)
    }
}

impl FromJson<'_> for bool {
    fn read(from: &mut Cursor) -> Result<Self> {
        let is_true = from.take_word("true");
        if is_true || from.take_word("false") {
            Ok(is_true)
        } else {
            Err(from.unexpected("true or false"))
        }
    }

    fn absent() -> Option<Self> {
        Some(false)
    }
}

impl FromJson<'_> for f32 {
    fn read(from: &mut Cursor) -> Result<Self> {
        // JavaScript writes null for a number that is not finite.
        if from.take_null() { Ok(f32::NAN) } else { from.number().map(|value| value as f32) }
    }

    fn blank() -> Option<Self> {
        Some(f32::NAN)
    }
}

impl<const N: usize> FromJson<'_> for [f32; N] {
    fn read(from: &mut Cursor) -> Result<Self> {
        let (mut values, mut count) = ([0.0; N], 0);
        from.list(|from| {
            values[count.min(N - 1)] = f32::read(from)?;
            count += 1;
            Ok(())
        })?;
        if count != N {
            return Err(Error::malformed(format!("a list has {count} numbers; expected {N}")));
        }
        Ok(values)
    }
}

/// Any value, as it is written.
#[derive(Clone, Copy)]
pub(super) struct Raw<'a>(pub(super) &'a str);

impl<'a> Raw<'a> {
    pub(super) fn parse<T: FromJson<'a>>(self) -> Result<T> {
        self.parse_noting(None)
    }

    fn parse_noting<T: FromJson<'a>>(self, lapses: Option<&'a Lapses>) -> Result<T> {
        let mut cursor = Cursor::new(self.0, lapses);
        let value = T::read(&mut cursor)?;
        cursor.expect_end().map(|()| value)
    }
}

impl<'a> FromJson<'a> for Raw<'a> {
    fn read(from: &mut Cursor<'a>) -> Result<Self> {
        from.skip().map(Self)
    }
}

/// A string, which is copied only if it has escapes.
#[derive(Default)]
pub(super) struct Text<'a>(Cow<'a, str>);

impl<'a> FromJson<'a> for Text<'a> {
    #[inline(always)]
    fn read(from: &mut Cursor<'a>) -> Result<Self> {
        from.string().map(Self)
    }

    fn blank() -> Option<Self> {
        Some(Self::default())
    }
}

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

/// An index, a count or a code. Where the value is optional, -1 counts as missing.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Whole(pub(super) usize);

impl fmt::Display for Whole {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl FromJson<'_> for Whole {
    #[inline(always)]
    fn read(from: &mut Cursor) -> Result<Self> {
        from.whole_number().map(Self)
    }

    #[inline(always)]
    fn take_absent(from: &mut Cursor) -> bool {
        from.take_null() || from.take_minus_one()
    }
}

/// An offset in bytes. Here -1 is a fault, since taking it for 0 would read the wrong data.
#[derive(Clone, Copy, Default)]
pub(super) struct Offset(pub(super) usize);

impl FromJson<'_> for Offset {
    #[inline(always)]
    fn read(from: &mut Cursor) -> Result<Self> {
        from.whole_number().map(Self)
    }

    fn absent() -> Option<Self> {
        Some(Self(0))
    }
}

pub(super) struct List<T>(Temporary<T>);

impl<T> Default for List<T> {
    fn default() -> Self {
        Self(Temporary::new())
    }
}

impl<T> Deref for List<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> List<T> {
    /// The item at `index`, or an error that calls the list `name`.
    pub(super) fn item(&self, index: Whole, name: &str) -> Result<&T> {
        self.get(index.0).ok_or_else(|| {
            Error::malformed(format!("{name}[{index}] does not exist; there are {}", self.len()))
        })
    }
}

impl<'a, T: FromJson<'a>> FromJson<'a> for List<T> {
    fn read(from: &mut Cursor<'a>) -> Result<Self> {
        let mut list = Self::default();
        from.list(|from| {
            if T::take_absent(from) {
                return memory::extend(&mut list.0, T::blank());
            }
            memory::push(&mut list.0, T::read(from)?)
        })?;
        Ok(list)
    }

    fn absent() -> Option<Self> {
        Some(Self::default())
    }
}

/// An object with any names. A value that is null counts as missing.
pub(super) struct Map<'a, T> {
    entries: Temporary<(Text<'a>, T)>,
    lapses: Option<&'a Lapses>,
}

impl<T> Default for Map<'_, T> {
    fn default() -> Self {
        Self { entries: Temporary::new(), lapses: None }
    }
}

impl<T> Map<'_, T> {
    /// Of two values with one name, the last counts.
    pub(super) fn get(&self, name: &str) -> Option<&T> {
        self.entries.iter().rev().find(|(key, _)| **key == *name).map(|(_, value)| value)
    }

    pub(super) fn entries(&self) -> impl DoubleEndedIterator<Item = (&str, &T)> {
        self.entries.iter().map(|(name, value)| (&**name, value))
    }
}

impl<'a, T: FromJson<'a>> FromJson<'a> for Map<'a, T> {
    fn read(from: &mut Cursor<'a>) -> Result<Self> {
        let mut map = Self { entries: Temporary::new(), lapses: from.lapses };
        from.object(|from, name| match Option::<T>::read(from)? {
            Some(value) => memory::push(&mut map.entries, (Text(name), value)),
            None => Ok(()),
        })?;
        Ok(map)
    }

    fn absent() -> Option<Self> {
        Some(Self::default())
    }
}

/// An object whose values stay text until they are asked for. It serves the parts of a document
/// that are few but of many shapes, such as materials and their extensions.
pub(super) type Object<'a> = Map<'a, Raw<'a>>;

impl<'a> Object<'a> {
    /// The fields of an `extras` or `extensions` value. A value that is not an object has none.
    pub(super) fn of_any(value: Option<Raw<'a>>) -> Self {
        value.and_then(|raw| raw.parse().ok()).unwrap_or_default()
    }

    /// `None` if the field is missing or null, and an error if it has another type.
    pub(super) fn field<T: FromJson<'a>>(&self, name: &str) -> Result<Option<T>> {
        let Some(raw) = self.get(name) else { return Ok(None) };
        raw.parse_noting(self.lapses).map_err(|error| error.within(name))
    }

    /// An object within this one. A missing one has no fields.
    pub(super) fn object(&self, name: &str) -> Result<Self> {
        Ok(self.field(name)?.unwrap_or_default())
    }

    pub(super) fn extension(&self, name: &str) -> Result<Option<Self>> {
        self.object("extensions")?.field(name)
    }

    pub(super) fn number(&self, name: &str, otherwise: f32) -> Result<f32> {
        Ok(self.field(name)?.filter(|value: &f32| value.is_finite()).unwrap_or(otherwise))
    }

    pub(super) fn numbers<const N: usize>(&self, name: &str, otherwise: f32) -> Result<[f32; N]> {
        let values: [f32; N] = self.field(name)?.unwrap_or([otherwise; N]);
        Ok(values.map(|value| if value.is_finite() { value } else { otherwise }))
    }

    pub(super) fn text(&self, name: &str) -> Result<Option<Text<'a>>> {
        self.field(name)
    }
}
