//! JSON values that borrow from the text, and whose memory is counted.

use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::base::memory::{self, Temporary};
use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

/// The message with which a list reports a lack of memory through the parser.
const NO_MEMORY: &str = "not enough memory";

/// A string, which is copied only if it has escapes.
#[derive(Default, serde::Deserialize)]
pub(super) struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

/// An index, a count or an offset. The specification lets it be written as `4.0` or `4e0` too.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Whole(pub(super) usize);

impl fmt::Display for Whole {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl<'de> Deserialize<'de> for Whole {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Reader;
        impl Visitor<'_> for Reader {
            type Value = Whole;

            fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.write_str("a whole number from 0 on")
            }

            fn visit_u64<E>(self, value: u64) -> Result<Whole, E> {
                Ok(Whole(usize::try_from(value).unwrap_or(usize::MAX)))
            }

            fn visit_f64<E: de::Error>(self, value: f64) -> Result<Whole, E> {
                if value >= 0.0 && value.fract() == 0.0 {
                    return Ok(Whole(value as usize));
                }
                Err(E::invalid_value(de::Unexpected::Float(value), &self))
            }
        }
        from.deserialize_u64(Reader)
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
    /// `name` is the list's, for the message if it has no such item.
    pub(super) fn item(&self, index: Whole, name: &str) -> Result<&T> {
        self.get(index.0).ok_or_else(|| {
            Error::malformed(format!("{name}[{index}] does not exist; there are {}", self.len()))
        })
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Reader<T>(PhantomData<T>);
        impl<'de, T: Deserialize<'de>> Visitor<'de> for Reader<T> {
            type Value = List<T>;

            fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.write_str("a list")
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<List<T>, A::Error> {
                let mut list = List::default();
                while let Some(item) = items.next_element()? {
                    memory::push(&mut list.0, item).map_err(|_| de::Error::custom(NO_MEMORY))?;
                }
                Ok(list)
            }
        }
        from.deserialize_seq(Reader(PhantomData))
    }
}

/// An object with any names.
pub(super) struct Map<'a, T>(Temporary<(Text<'a>, T)>);

impl<T> Default for Map<'_, T> {
    fn default() -> Self {
        Self(Temporary::new())
    }
}

impl<T> Map<'_, T> {
    /// Of two values with one name, the last counts.
    pub(super) fn get(&self, name: &str) -> Option<&T> {
        self.0.iter().rev().find(|(own, _)| **own == *name).map(|(_, value)| value)
    }

    pub(super) fn entries(&self) -> impl DoubleEndedIterator<Item = (&str, &T)> {
        self.0.iter().map(|(name, value)| (&**name, value))
    }
}

impl<'de: 'a, 'a, T: Deserialize<'de>> Deserialize<'de> for Map<'a, T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Reader<'a, T>(PhantomData<(Text<'a>, T)>);
        impl<'de: 'a, 'a, T: Deserialize<'de>> Visitor<'de> for Reader<'a, T> {
            type Value = Map<'a, T>;

            fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Map<'a, T>, A::Error> {
                let mut map = Map::default();
                while let Some(entry) = entries.next_entry()? {
                    memory::push(&mut map.0, entry).map_err(|_| de::Error::custom(NO_MEMORY))?;
                }
                Ok(map)
            }
        }
        from.deserialize_map(Reader(PhantomData))
    }
}

/// An object whose values stay text until they are asked for. It serves the parts of a document
/// that are few but of many shapes, such as materials and their extensions.
pub(super) type Object<'a> = Map<'a, &'a RawValue>;

impl<'a> Object<'a> {
    /// An object's `extras`, which may be any value. Any other than an object has no fields.
    pub(super) fn of_extras(extras: Option<&'a RawValue>) -> Self {
        extras.and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default()
    }

    /// `None` if the field is missing or null, and an error if it has another type.
    pub(super) fn field<T: Deserialize<'a>>(&self, name: &str) -> Result<Option<T>> {
        let Some(raw) = self.get(name).filter(|raw| raw.get() != "null") else { return Ok(None) };
        serde_json::from_str(raw.get()).map(Some).map_err(|error| fault(&error).within(name))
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
        let Some(values) = self.field::<List<f32>>(name)? else { return Ok([otherwise; N]) };
        let values = <[f32; N]>::try_from(&*values).map_err(|_| {
            Error::malformed(format!("{name} has {} numbers; expected {N}", values.len()))
        })?;
        Ok(values.map(|value| if value.is_finite() { value } else { otherwise }))
    }

    pub(super) fn text(&self, name: &str) -> Result<Option<Text<'a>>> {
        self.field(name)
    }
}

/// A parser's error, without its place.
pub(super) fn fault(error: &serde_json::Error) -> Error {
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
    if cause != NO_MEMORY {
        return Error::malformed(cause);
    }
    limits::check().err().unwrap_or_else(Error::out_of_memory)
}
