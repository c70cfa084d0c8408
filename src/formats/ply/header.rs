//! The header, which declares the elements and their properties.

use crate::assemble::ArrayType;
use crate::base::error::{Place, Result, quoted};
use crate::base::memory::{self, Temporary};
use crate::base::text;
use crate::base::warning::WarningKind;
use crate::formats::job::Job;
use crate::formats::words::Words;

/// Each type's two names.
pub(super) const TYPES: [(ArrayType, [&str; 2]); 8] = [
    (ArrayType::I8, ["char", "int8"]),
    (ArrayType::U8, ["uchar", "uint8"]),
    (ArrayType::I16, ["short", "int16"]),
    (ArrayType::U16, ["ushort", "uint16"]),
    (ArrayType::I32, ["int", "int32"]),
    (ArrayType::U32, ["uint", "uint32"]),
    (ArrayType::F32, ["float", "float32"]),
    (ArrayType::F64, ["double", "float64"]),
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Encoding {
    Text,
    LittleEndian,
    BigEndian,
}

pub(super) struct Property {
    pub(super) name: String,
    pub(super) kind: ArrayType,
    /// The type of the length if the property is a list.
    pub(super) length_kind: Option<ArrayType>,
}

impl Property {
    pub(super) fn is_named(&self, names: &[&str]) -> bool {
        names.iter().any(|name| name.eq_ignore_ascii_case(&self.name))
    }
}

/// A kind of row, such as vertices.
pub(super) struct Element {
    pub(super) name: String,
    pub(super) count: usize,
    pub(super) properties: Temporary<Property>,
    /// Where it is declared.
    pub(super) place: Place,
}

impl Element {
    pub(super) fn is(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }
}

/// An image that a `TextureFile` comment names.
pub(super) struct TextureFile<'a> {
    pub(super) path: &'a [u8],
    pub(super) place: Place,
}

pub(super) struct Header<'a> {
    pub(super) encoding: Encoding,
    pub(super) elements: Temporary<Element>,
    pub(super) textures: Temporary<TextureFile<'a>>,
}

/// Reads the header, and leaves `words` before the line end that closes it.
pub(super) fn read<'a>(words: &mut Words<'a>, job: &mut Job) -> Result<Header<'a>> {
    words.expect("ply")?;
    let (mut encoding, mut elements, mut textures) =
        (None, Temporary::<Element>::new(), Temporary::new());
    while !words.take("end_header") {
        if words.take("comment") || words.take("obj_info") {
            if let Some(path) = texture_path(words.rest_of_line()) {
                memory::push(&mut textures, TextureFile { path, place: words.place() })?;
            }
        } else if words.take("format") {
            encoding = Some(read_encoding(words)?);
            words.rest_of_line();
        } else if words.take("element") {
            let (name, place) = (memory::text(&text::decode(words.word()))?, words.place());
            let (count, properties) = (words.count()?, Temporary::new());
            memory::push(&mut elements, Element { name, count, properties, place })?;
        } else if words.take("property") {
            let element = elements
                .last_mut()
                .ok_or_else(|| words.fault("a property comes before any element"))?;
            memory::push(&mut element.properties, read_property(words)?)?;
        } else if words.peek().first().is_some_and(u8::is_ascii_alphabetic) {
            let cause = format!(
                "the header line {} is skipped",
                quoted(&text::decode(words.rest_of_line()))
            );
            job.warn(WarningKind::UnknownFeature, words.place(), cause);
        } else {
            return Err(words.unexpected("\"end_header\""));
        }
    }
    let encoding = encoding.ok_or_else(|| words.fault("the header has no \"format\" line"))?;
    Ok(Header { encoding, elements, textures })
}

fn texture_path(comment: &[u8]) -> Option<&[u8]> {
    const KEYWORD: &[u8] = b"TextureFile";
    let (start, rest) = comment.split_at_checked(KEYWORD.len())?;
    let has_path = rest.first().is_some_and(u8::is_ascii_whitespace);
    (start.eq_ignore_ascii_case(KEYWORD) && has_path).then(|| rest.trim_ascii())
}

fn read_encoding(words: &mut Words) -> Result<Encoding> {
    let known = [
        ("ascii", Encoding::Text),
        ("binary_little_endian", Encoding::LittleEndian),
        ("binary_big_endian", Encoding::BigEndian),
    ];
    let found = known.into_iter().find(|(name, _)| words.take(name));
    let wanted = "ascii, binary_little_endian or binary_big_endian";
    found.map(|(_, encoding)| encoding).ok_or_else(|| words.unexpected(wanted))
}

fn read_property(words: &mut Words) -> Result<Property> {
    let length_kind = if words.take("list") { Some(read_type(words)?) } else { None };
    let kind = read_type(words)?;
    // A name may hold brackets and slashes, and a comment may follow it.
    let mut parts = words.rest_of_line().split(u8::is_ascii_whitespace);
    let name = parts.next().filter(|name| !name.is_empty());
    let name = name.ok_or_else(|| words.fault("a property has no name"))?;
    Ok(Property { name: memory::text(&text::decode(name))?, kind, length_kind })
}

fn read_type(words: &mut Words) -> Result<ArrayType> {
    let found = TYPES.into_iter().find(|(_, names)| names.iter().any(|name| words.take(name)));
    found.map(|(kind, _)| kind).ok_or_else(|| words.unexpected("a type such as float or uchar"))
}
