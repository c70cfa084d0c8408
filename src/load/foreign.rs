//! Formats that people will try and that meshbuf does not read, so that a refusal can name them.

use crate::base::error::Error;
use crate::base::text;
use crate::source::path;

const SIGNATURES: [(&[u8], &str); 23] = [
    (b"# Inter-Quake Export", "IQM's text form, IQE"),
    (b"BLENDER", "a Blender file (.blend)"),
    (b"#usda ", "a USD scene"),
    (b"PXR-USDC", "a USD scene"),
    (b"Ogawa", "an Alembic cache"),
    (b"//Maya ASCII", "a Maya scene"),
    (b"FOR4", "a Maya scene"),
    (b"FOR8", "a Maya scene"),
    (b"\xD0\xCF\x11\xE0", "a compound document, such as a 3ds Max scene"),
    (b"#VRML ", "a VRML scene"),
    (b"#X3D ", "an X3D scene"),
    (b"xof 03", "a DirectX model"),
    (b"ISO-10303-21", "a STEP model"),
    (b"DRACO", "bare Draco data, without a glTF file around it"),
    (b"\x89PNG", "a PNG image"),
    (b"\xFF\xD8\xFF", "a JPEG image"),
    (b"\x1F\x8B\x08", "a gzip file, such as a compressed Blender file (.blend)"),
    (b"7z\xBC\xAF", "a 7z archive"),
    (b"Rar!\x1A", "a RAR archive"),
    (b"<!DOCTYPE html", "a web page"),
    (b"<!doctype html", "a web page"),
    (b"<html", "a web page"),
    (b"%PDF-", "a PDF document"),
];

/// What XML holds, by its outer element.
const XML_ELEMENTS: [(&[u8], &str); 5] = [
    (b"<COLLADA", "a COLLADA scene"),
    (b"<X3D", "an X3D scene"),
    (b"<amf", "an AMF model"),
    (b"<model", "a 3MF model"),
    (b"<?xml", "an XML document"),
];

/// What the files of an archive are, by their ending. USDZ and 3MF files are zip archives.
const ENDINGS: [(&str, &str); 7] = [
    ("usd", "a USD scene"),
    ("usda", "a USD scene"),
    ("usdc", "a USD scene"),
    ("model", "a 3MF model"),
    ("dae", "a COLLADA scene"),
    ("blend", "a Blender file (.blend)"),
    ("3ds", "a 3DS model"),
];

/// The refusal for a file with this start, if it is in one of these formats.
pub(super) fn refusal(prefix: &[u8]) -> Option<Error> {
    let what = describe(prefix)?;
    Some(Error::unsupported(format!("this is {what}, which meshbuf does not load")))
}

/// The refusal for an archive or folder that holds these files, and no model that meshbuf reads.
pub(super) fn refusal_of_files(files: &[Vec<u8>]) -> Option<Error> {
    let describe = |file: &Vec<u8>| {
        let ending = path::split_ending(file).1;
        ENDINGS.iter().find(|(own, _)| own.as_bytes().eq_ignore_ascii_case(ending))
    };
    let (_, what) = files.iter().find_map(describe)?;
    Some(Error::unsupported(format!("it holds {what}, which meshbuf does not load")))
}

fn describe(prefix: &[u8]) -> Option<&'static str> {
    let letters = prefix.strip_prefix(text::UTF8_MARK).unwrap_or(prefix).trim_ascii_start();
    if let Some((_, what)) = SIGNATURES.iter().find(|(start, _)| letters.starts_with(start)) {
        return Some(what);
    }
    if letters.starts_with(b"<") {
        let has = |element| memchr::memmem::find(letters, element).is_some();
        return XML_ELEMENTS.iter().find(|(element, _)| has(element)).map(|&(_, what)| what);
    }
    match prefix {
        // The main chunk holds the version, the editor's data or the keys.
        [b'M', b'M', _, _, _, _, 2, 0, ..] | [b'M', b'M', _, _, _, _, b'=', b'=', ..] => {
            Some("a 3DS model")
        }
        _ => None,
    }
}
